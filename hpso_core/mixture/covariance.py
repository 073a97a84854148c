"""The four types of covariance. The paper has only the diagonal one.

Each says how frames become second moments, which moments are allowed, and how to draw from them. `moments`
always has shape (..., M, S): a component's L variances, and then any covariances, as in a `Batch`.
"""

from functools import cache
from math import isqrt

import numpy as np

from hpso_core.mixture import engine
from hpso_core.mixture.batch import Batch
from hpso_core.settings import CORRELATED


class Diagonal:
    """A variance for each feature of each component, so every ellipse lies along the axes."""

    def n_features(self, moments: np.ndarray) -> int:
        return moments.shape[-1]

    def products(self, gaps: np.ndarray) -> np.ndarray:
        """The products (..., S) whose means are the second moments, from gaps x - μ of shape (..., L)."""
        return gaps * gaps

    def from_variances(self, variances: np.ndarray) -> np.ndarray:
        """The moments of features that are uncorrelated."""
        return variances

    def share(self, weights: np.ndarray, moments: np.ndarray) -> np.ndarray:
        """The M-step's moments once those that must be equal have been averaged."""
        return moments

    def repair(self, weights: np.ndarray, moments: np.ndarray, floor: np.ndarray) -> np.ndarray:
        """The nearest moments that are allowed. The `floor` (S,) has those of the narrowest Gaussian."""
        return np.maximum(moments, floor)

    def draw(self, moments: np.ndarray, noise: np.ndarray) -> np.ndarray:
        """Gaps (..., L) that have these moments, from standard normal `noise`."""
        return np.sqrt(moments) * noise

    def matrices(self, moments: np.ndarray) -> np.ndarray:
        """The covariance matrices, with shape (..., L, L)."""
        return moments[..., None] * np.eye(moments.shape[-1])

    def log_determinants(self, moments: np.ndarray) -> np.ndarray:
        return np.log(moments).sum(axis=-1)

    def shape(self, M: int, L: int) -> tuple[int, ...]:
        """Of one model's covariances, as scikit-learn and `Mixture` hold them."""
        return M, L

    def pack(self, covariances: np.ndarray, M: int, L: int) -> np.ndarray:
        return covariances

    def unpack(self, moments: np.ndarray) -> np.ndarray:
        return moments

    def n_parameters(self, M: int, L: int) -> int:
        return M * L


class Spherical(Diagonal):
    """One variance for each component, so every ellipse is a circle."""

    def share(self, weights: np.ndarray, moments: np.ndarray) -> np.ndarray:
        return np.broadcast_to(moments.mean(axis=-1, keepdims=True), moments.shape)

    def repair(self, weights: np.ndarray, moments: np.ndarray, floor: np.ndarray) -> np.ndarray:
        return np.maximum(self.share(weights, moments), floor.mean())

    def shape(self, M: int, L: int) -> tuple[int, ...]:
        return (M,)

    def pack(self, covariances: np.ndarray, M: int, L: int) -> np.ndarray:
        return np.repeat(covariances[:, None], L, axis=1)

    def unpack(self, moments: np.ndarray) -> np.ndarray:
        return moments[:, 0]

    def n_parameters(self, M: int, L: int) -> int:
        return M


@cache
def _pairs(L: int) -> tuple[np.ndarray, np.ndarray]:
    """The row and the column of each moment: the diagonal, and then what is below it."""
    rows, columns = np.tril_indices(L, -1)
    return np.r_[:L, rows], np.r_[:L, columns]


class Full(Diagonal):
    """A whole matrix for each component, so an ellipse may tilt."""

    def n_features(self, moments: np.ndarray) -> int:
        return isqrt(2 * moments.shape[-1])

    def products(self, gaps: np.ndarray) -> np.ndarray:
        rows, columns = _pairs(gaps.shape[-1])
        return gaps.take(rows, axis=-1) * gaps.take(columns, axis=-1)

    def from_variances(self, variances: np.ndarray) -> np.ndarray:
        *others, L = variances.shape
        return np.concatenate([variances, np.zeros((*others, L * (L - 1) // 2))], axis=-1)

    def repair(self, weights: np.ndarray, moments: np.ndarray, floor: np.ndarray) -> np.ndarray:
        """A component may in no direction be narrower than the floor."""
        return engine.raise_to_floor(moments, self.matrices(floor))

    def draw(self, moments: np.ndarray, noise: np.ndarray) -> np.ndarray:
        return (np.linalg.cholesky(self.matrices(moments)) @ noise[..., None])[..., 0]

    def matrices(self, moments: np.ndarray) -> np.ndarray:
        L = self.n_features(moments)
        rows, columns = _pairs(L)
        matrices = np.empty((*moments.shape[:-1], L, L))
        matrices[..., rows, columns] = matrices[..., columns, rows] = moments
        return matrices

    def log_determinants(self, moments: np.ndarray) -> np.ndarray:
        return np.linalg.slogdet(self.matrices(moments))[1]

    def shape(self, M: int, L: int) -> tuple[int, ...]:
        return M, L, L

    def pack(self, covariances: np.ndarray, M: int, L: int) -> np.ndarray:
        return np.broadcast_to(covariances, (M, L, L))[:, *_pairs(L)]

    def unpack(self, moments: np.ndarray) -> np.ndarray:
        return self.matrices(moments)

    def n_parameters(self, M: int, L: int) -> int:
        return M * L * (L + 1) // 2


class Tied(Full):
    """One whole matrix that all components share, so the ellipses are alike."""

    def share(self, weights: np.ndarray, moments: np.ndarray) -> np.ndarray:
        return np.broadcast_to(weights[:, None] @ moments, moments.shape)

    def repair(self, weights: np.ndarray, moments: np.ndarray, floor: np.ndarray) -> np.ndarray:
        shared = super().repair(weights, self.share(weights, moments)[:, :1], floor)
        return np.broadcast_to(shared, moments.shape)

    def shape(self, M: int, L: int) -> tuple[int, ...]:
        return L, L

    def unpack(self, moments: np.ndarray) -> np.ndarray:
        return self.matrices(moments[0])

    def n_parameters(self, M: int, L: int) -> int:
        return L * (L + 1) // 2


COVARIANCES = {"diag": Diagonal(), "full": Full(), "tied": Tied(), "spherical": Spherical()}


def as_type(models: Batch, covariance_type: str) -> Batch:
    """The models in another type's layout. They may need a repair to be of that type."""
    same_layout = (covariance_type in CORRELATED) == (models.covariance_type in CORRELATED)
    moments = models.moments if same_layout else COVARIANCES[covariance_type].from_variances(models.variances)
    return Batch.of(models.weights, models.means, moments, covariance_type)
