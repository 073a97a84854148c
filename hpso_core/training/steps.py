"""The steps that every trainer shares, each for a whole batch of models. Lesson 2 derives the M-step."""

from typing import NamedTuple

import numpy as np

from hpso_core.mixture.batch import Batch
from hpso_core.mixture.engine import Statistics

EMPTY = 1e-10  # a component that holds less of a frame than this has nothing to learn from


class Floors(NamedTuple):
    """The least that a weight or a variance may be. Without them a component could shrink to a spike."""

    weight: float  # C_min
    variance: np.ndarray  # (L,)


def maximise(models: Batch, statistics: Statistics, floors: Floors) -> Batch:
    """The M-step of EM: equations (5) to (7), then the repair.

    The statistics measure each frame from the component's old mean, which loses fewer digits.
    """
    counts, gaps, squared_gaps = statistics
    weights = counts[..., 0] / counts.sum(axis=1)  # (5)
    if counts.min() <= EMPTY:  # such a component keeps its mean and variance
        empty = counts <= EMPTY
        counts, gaps = np.where(empty, 1, counts), np.where(empty, 0, gaps)
        squared_gaps = np.where(empty, models.variances, squared_gaps)
    shifts = gaps / counts
    means = models.means + shifts  # (6)
    variances = squared_gaps / counts - shifts * shifts  # (7)
    return repair(weights, means, variances, floors)


def repair(weights: np.ndarray, means: np.ndarray, variances: np.ndarray, floors: Floors) -> Batch:
    """Make valid models: raise weights and variances to their floors, and let the weights add up to 1."""
    weights = np.maximum(weights, floors.weight)
    weights /= weights.sum(axis=1, keepdims=True)  # (10)
    return Batch.of(weights, means, np.maximum(variances, floors.variance))


def keep_better(
    p_i: Batch, p_i_fitness: np.ndarray, z: Batch, fitness: np.ndarray
) -> tuple[Batch, np.ndarray]:
    """Each particle's best position and its fitness, now that it has reached `z`."""
    improved = fitness > p_i_fitness  # never true of NaN
    values = np.where(improved[:, None, None], z.values, p_i.values)
    return Batch(values), np.where(improved, fitness, p_i_fitness)
