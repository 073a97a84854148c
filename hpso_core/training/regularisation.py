"""What keeps a component from shrinking to a spike: the paper's floors, and our additions to the M-step."""

from typing import NamedTuple

import numpy as np

from hpso_core.mixture.covariance import COVARIANCES

PLENTY = 5  # times `Floors.few_frames`: a component with more is left alone


class Floors(NamedTuple):
    """The least that a weight or a variance may be. Without them a component could shrink to a spike.

    The first two are the paper's. The rest are ours, and do nothing unless a setting asks for them.
    """

    weight: float  # C_min
    variance: np.ndarray  # (L,), and then any covariances, as in a `Batch`
    covariance_type: str = "diag"
    few_frames: float = 0  # a component of so many has moments half way between its own and the `usual` ones
    usual: np.ndarray = np.empty(0)  # the moments within the K-means clusters
    shrinkage: float = 0  # in frames
    added: np.ndarray | None = None  # to the moments


def regularise(weights: np.ndarray, counts: np.ndarray, moments: np.ndarray, floors: Floors) -> np.ndarray:
    """Draw each component's moments towards the pooled ones, and add to its variances, if settings say so."""
    if counts.min() < PLENTY * floors.few_frames:
        moments = _guarded(counts, moments, floors)
    if floors.shrinkage:
        moments = moments + (weights[:, None] @ moments - moments) * floors.shrinkage / (
            counts + floors.shrinkage
        )
    return moments if floors.added is None else moments + floors.added


def _guarded(counts: np.ndarray, moments: np.ndarray, floors: Floors) -> np.ndarray:
    """Moments between a thin component's own and the usual ones.

    Variances meet on a logarithmic scale, so that a real cluster stays tight however wide the others are.
    """
    kind = COVARIANCES[floors.covariance_type]
    L = kind.n_features(moments)
    doubt = np.maximum(1 / (1 + (counts / floors.few_frames) ** 4) - 1 / (1 + PLENTY**4), 0)
    own, usual = np.maximum(moments[..., :L], floors.variance[:L]), floors.usual[:L]
    variances = own * (usual / own) ** doubt
    if moments.shape[2] == L:
        return variances
    correlations = (1 - doubt) * moments / kind.products(np.sqrt(own)) + doubt * floors.usual / kind.products(
        np.sqrt(usual)
    )
    correlations[..., :L] = 1
    return correlations * kind.products(np.sqrt(variances))
