"""How low a variance may go. The paper says 1/(30M), and leaves the unit open."""

import numpy as np

from hpso_core.mixture.batch import Batch
from hpso_core.mixture.covariance import COVARIANCES
from hpso_core.mixture.engine import Frames
from hpso_core.settings import CORRELATED
from hpso_core.training.regularisation import Floors
from hpso_core.training.seeding import pooled_variance
from hpso_core.training.settings import TrainerSettings

LEAST_FLOOR = 1e-12  # of the reference variance: a floor of 0 would let a density become infinite
SAMPLE_FRAMES, SAMPLE_VALUES = 1024, 20_000  # dense spots are sought in a sample of at least both
FEW_FRAMES = 10  # a guarded component with so few believes its own spread only by half
SLENDEREST = 1e-6  # of the reference: the floor under a whole matrix that has many frames
MANY_FRAMES = 16  # fewer might lie close together by chance, and so must not lower a floor


def paper_floor(n_components: int) -> float:
    return 1 / (30 * n_components)


def choose_floors(settings: TrainerSettings, clusters: Batch, frames: Frames) -> Floors:
    """The floors that every method gets, from the K-means `clusters`."""
    reference, correlated = reference_variance(clusters, frames), settings.covariance_type in CORRELATED
    share = paper_floor(clusters.n_components) if settings.variance_floor is None else settings.variance_floor
    floor = share * reference if settings.floor_unit == "cluster" else np.full(len(reference), share)
    if settings.variance_floor is None and settings.floor_unit == "cluster":
        # The floor is there to stop spikes on a few frames. It must not widen a real cluster of many.
        if (
            correlated and settings.is_guarded
        ):  # such a cluster may be thin in any direction, and the guard stops spikes
            floor = SLENDEREST * reference
        floor = _below_dense_spots(_below_tight_clusters(floor, clusters, frames), frames)
    floor, usual, kind = (
        np.maximum(floor, LEAST_FLOOR * reference),
        reference,
        COVARIANCES[settings.covariance_type],
    )
    if correlated:
        correlations = _correlations(clusters, frames, reference)
        usual = correlations * kind.products(np.sqrt(reference))
        absolute = settings.floor_unit == "absolute"
        floor = kind.from_variances(floor) if absolute else correlations * kind.products(np.sqrt(floor))
    # A full matrix needs more frames than features, and all the frames support a tied one.
    few_frames = {"full": FEW_FRAMES + len(reference) / 2, "tied": 0}.get(
        settings.covariance_type, FEW_FRAMES
    )
    added = kind.from_variances(np.full(len(reference), settings.reg_covar)) if settings.reg_covar else None
    weight = max(settings.weight_floor, 1e-30)
    return Floors(
        weight,
        floor,
        settings.covariance_type,
        few_frames * settings.is_guarded,
        usual,
        settings.shrinkage,
        added,
    )


def _correlations(clusters: Batch, frames: Frames, reference: np.ndarray) -> np.ndarray:
    """Between features within the clusters. With few frames for so many features, they are not believed."""
    within = clusters.weights[0] @ clusters.moments[0]
    doubt = np.clip((len(reference) / max(frames.mass - clusters.n_components, 1)) ** 4, 1e-6, 1)
    correlations = (1 - doubt) * within / COVARIANCES["full"].products(np.sqrt(reference))
    correlations[: len(reference)] = 1
    return correlations


def reference_variance(clusters: Batch, frames: Frames) -> np.ndarray:
    """The unit of the variance floor (L,): the variance within clusters, wherever there is any."""
    within, width = pooled_variance(clusters)[0], frames.high - frames.low
    # A feature that takes only a few values may vary between clusters alone, and a constant one not at all.
    reference = np.where(within > _rounding(frames), within, np.square(width / clusters.n_components))
    return np.where(width > 0, reference, reference[width > 0].mean())


def _rounding(frames: Frames) -> np.ndarray:
    """The variance (L,) that rounding alone can give to equal numbers."""
    return np.square(1e-14 * np.maximum(np.abs(frames.low), np.abs(frames.high)))


def _below_tight_clusters(floor: np.ndarray, clusters: Batch, frames: Frames) -> np.ndarray:
    """Where a K-means cluster of many frames is narrower than the floor, a tenth of its variance instead."""
    variances = clusters.variances[0, clusters.weights[0] * frames.mass >= MANY_FRAMES]
    tightest = np.where(variances > _rounding(frames), variances, np.inf).min(axis=0, initial=np.inf)
    return np.where(tightest < floor, tightest / 10, floor)


def _below_dense_spots(floor: np.ndarray, frames: Frames) -> np.ndarray:
    """The same for a tight cluster that K-means did not single out, such as one inside a wide cluster.

    It shows as a spot where a feature's values lie much closer together than they do a little way off.
    """
    x, most = frames.values, max(SAMPLE_FRAMES, SAMPLE_VALUES // len(floor))
    x = np.sort(
        (x[np.random.default_rng(0).choice(len(x), most, replace=False)] if len(x) > most else x).T.copy()
    )
    if x.shape[1] <= MANY_FRAMES:
        return floor
    widths = x[:, MANY_FRAMES:] - x[:, :-MANY_FRAMES]
    densest = np.where(widths > 0, widths, np.inf).argmin(axis=1) + MANY_FRAMES // 2
    distances = np.abs(x - x[np.arange(len(x)), densest, None])
    distances[distances == 0] = np.inf  # a repeated value is the very spike that the floor is there for
    deviation, floor = np.sqrt(floor), floor.copy()
    near, around = ((distances < reach * deviation[:, None]).sum(axis=1) for reach in (0.4, 3))
    for feature in np.flatnonzero(near > 0.2 * around + MANY_FRAMES):  # an even spread gives 0.13 around
        # A quarter of a Gaussian lies within 0.32 deviations, so this is a tenth of the cluster's variance.
        floor[feature] = np.sort(distances[feature])[around[feature] // 4].astype(float) ** 2
    return floor
