"""A problem so small that its likelihood can be drawn: two components on one feature. Lesson 3 uses it."""

from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from hpso_core.mixture.batch import Batch
from hpso_core.mixture.engine import Frames, evaluate, log_densities
from hpso_core.mixture.model import Mixture
from hpso_core.training.regularisation import Floors
from hpso_core.training.settings import TrainerSettings
from hpso_core.training.steps import maximise, repair

CLUSTERS = Mixture([4 / 9, 2 / 9, 3 / 9], [[-3.5], [0.0], [3.0]], [[0.5], [0.3], [0.15]])
LIMIT = 5.5  # of each mean on the map
# Keywords for `fit` on this problem, so that its models obey the same floor as the map.
FLOOR: dict[str, Any] = {"variance_floor": 0.15, "floor_unit": "absolute"}
STEPS = 12
SIDE = 81  # points along each side of the map
_FLOORS = Floors(TrainerSettings().weight_floor, np.array([FLOOR["variance_floor"]]))


@cache
def points() -> np.ndarray:
    """Three clusters (T, 1). Two components cannot cover them, and each way of sharing them out is a peak."""
    X = CLUSTERS.sample(160, seed=0)[0]
    X.flags.writeable = False
    return X


def height(means: Any) -> np.ndarray:
    """The log-likelihood (P,) of each pair of means (P, 2), with the weights and variances that suit it best.

    Those come from EM with the means held still, once with each component starting as the narrow one.

    >>> height([[-3, 2], [0, 0]]).round(1)
    array([-2.3, -2.5])
    """
    means, frames = np.asarray(means, float).reshape(-1, 2, 1), Frames.of(points())
    heights = []
    for variances in ([[0.3], [9.0]], [[9.0], [0.3]]):
        models = Batch.of(np.full(means.shape[:2], 0.5), means, np.broadcast_to(variances, means.shape))
        for _ in range(STEPS):
            found = evaluate(models, frames, statistics=True)
            found.statistics.gaps[:] = 0  # no pull on the means
            models = maximise(models, found.statistics, _FLOORS)
        heights.append(found.fitness)
    return np.max(heights, axis=0)


def density(models: Batch, x: np.ndarray) -> np.ndarray:
    """Each model's density (P, T) at `x` (T,). Weights and variances are repaired first."""
    return np.exp(log_densities(repair(*models.parameters, _FLOORS), x[:, None]))


@dataclass(frozen=True, eq=False)
class Landscape:
    """`heights[row, column]` is the `height` of μ₁ = `means[column]` and μ₂ = `means[row]`."""

    means: np.ndarray
    heights: np.ndarray


@cache
def landscape() -> Landscape:
    means, heights = np.linspace(-LIMIT, LIMIT, SIDE), np.empty((SIDE, SIDE))
    rows, columns = np.triu_indices(SIDE)  # swapping the components changes nothing
    heights[rows, columns] = heights[columns, rows] = height(np.c_[means[columns], means[rows]])
    return Landscape(means, heights)
