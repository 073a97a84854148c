"""Many mixtures in one array: a swarm, a set of restarts, or all the enrolled speakers."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import isqrt
from typing import Any

import numpy as np

from hpso_core.settings import CORRELATED


def numbers_per_component(L: int, covariance_type: str) -> int:
    return 1 + L + (L * (L + 1) // 2 if covariance_type in CORRELATED else L)


@dataclass(frozen=True, eq=False, repr=False)
class Batch:
    """P mixtures of M components on L features, in the layout of the paper's Figure 1.

    `values` has shape (P, M, 2L + 1): each component is its weight, its L means, then its L variances.
    So `values[p].ravel()` is particle p. If the `covariance_type` is "full" or "tied", a component goes on
    with its L(L - 1)/2 covariances, row by row below the diagonal. A shared number is repeated in each place.
    """

    values: np.ndarray
    covariance_type: str = "diag"

    @classmethod
    def of(
        cls, weights: np.ndarray, means: np.ndarray, variances: np.ndarray, covariance_type: str = "diag"
    ) -> Batch:
        """From weights (P, M), means (P, M, L), and variances (P, M, L) followed by any covariances."""
        return cls(
            np.concatenate([weights[..., None], means, variances], axis=-1, dtype=float), covariance_type
        )

    @classmethod
    def join(cls, batches: Sequence[Batch]) -> Batch:
        """One with fewer components than another is filled up with components that weigh nothing."""
        M = max(batch.n_components for batch in batches)
        return batches[0].like(np.concatenate([batch._filled(M) for batch in batches]))

    def _filled(self, n_components: int) -> np.ndarray:
        if n_components == self.n_components:
            return self.values
        values = self.values[:, np.arange(n_components) % self.n_components]
        values[:, self.n_components :, 0] = 0
        return values

    def like(self, values: np.ndarray) -> Batch:
        """Other numbers, for models of the same type."""
        return Batch(values, self.covariance_type)

    @property
    def n_components(self) -> int:
        return self.values.shape[1]

    @property
    def n_features(self) -> int:
        D = self.values.shape[2]
        return (isqrt(8 * D + 1) - 3) // 2 if self.covariance_type in CORRELATED else D // 2

    @property
    def weights(self) -> np.ndarray:
        return self.values[..., 0]

    @property
    def means(self) -> np.ndarray:
        return self.values[..., 1 : 1 + self.n_features]

    @property
    def variances(self) -> np.ndarray:
        return self.moments[..., : self.n_features]

    @property
    def moments(self) -> np.ndarray:
        """The second moments about the means, which are the variances, and then any covariances."""
        return self.values[..., 1 + self.n_features :]

    @property
    def parameters(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        return self.weights, self.means, self.moments

    def __repr__(self) -> str:
        return (
            f"<Batch: {len(self)} mixtures of {self.n_components} components on {self.n_features} features>"
        )

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, index: Any) -> Batch:
        """The chosen mixtures, still as a batch."""
        return self.like(self.values[index].reshape(-1, *self.values.shape[1:]))
