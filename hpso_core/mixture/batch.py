"""Many mixtures in one array: a swarm, a set of restarts, or all the enrolled speakers."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np


@dataclass(frozen=True, eq=False, repr=False)
class Batch:
    """P mixtures of M components on L features, in the layout of the paper's Figure 1.

    `values` has shape (P, M, 2L + 1): each component is its weight, its L means, then its L variances.
    So `values[p].ravel()` is particle p.
    """

    values: np.ndarray

    @classmethod
    def of(cls, weights: np.ndarray, means: np.ndarray, variances: np.ndarray) -> "Batch":
        """From weights (P, M), means (P, M, L) and variances (P, M, L)."""
        return cls(np.concatenate([weights[..., None], means, variances], axis=-1, dtype=float))

    @classmethod
    def join(cls, batches: Sequence["Batch"]) -> "Batch":
        return cls(np.concatenate([batch.values for batch in batches]))

    @property
    def n_components(self) -> int:
        return self.values.shape[1]

    @property
    def n_features(self) -> int:
        return self.values.shape[2] // 2

    @property
    def weights(self) -> np.ndarray:
        return self.values[..., 0]

    @property
    def means(self) -> np.ndarray:
        return self.values[..., 1 : 1 + self.n_features]

    @property
    def variances(self) -> np.ndarray:
        return self.values[..., 1 + self.n_features :]

    @property
    def parameters(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        return self.weights, self.means, self.variances

    def __repr__(self) -> str:
        return (
            f"<Batch: {len(self)} mixtures of {self.n_components} components on {self.n_features} features>"
        )

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, index: Any) -> "Batch":
        """The chosen mixtures, still as a batch."""
        return Batch(self.values[index].reshape(-1, *self.values.shape[1:]))
