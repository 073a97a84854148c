"""The steps that every trainer shares, each for a whole batch of models. Lesson 2 derives the M-step."""

import numpy as np

from hpso_core.mixture.batch import Batch
from hpso_core.mixture.covariance import COVARIANCES
from hpso_core.mixture.engine import Statistics
from hpso_core.training.regularisation import Floors, regularise

EMPTY = 1e-10  # a component that holds less of a frame than this has nothing to learn from


def maximise(models: Batch, statistics: Statistics, floors: Floors) -> Batch:
    """The M-step of EM: equations (5) to (7), then the repair.

    The statistics measure each frame from the component's old mean, which loses fewer digits.
    """
    (counts, gaps, squared_gaps), kind = statistics, COVARIANCES[models.covariance_type]
    weights = counts[..., 0] / counts.sum(axis=1)  # (5)
    if counts.min() <= EMPTY:  # such a component keeps its mean and variance
        empty = counts <= EMPTY
        counts, gaps = np.where(empty, 1, counts), np.where(empty, 0, gaps)
        squared_gaps = np.where(empty, models.moments, squared_gaps)
    shifts = gaps / counts
    means = models.means + shifts  # (6)
    moments = squared_gaps / counts - kind.products(shifts)  # (7)
    return repair(weights, means, regularise(weights, counts, moments, floors), floors)


def repair(weights: np.ndarray, means: np.ndarray, moments: np.ndarray, floors: Floors) -> Batch:
    """Make valid models: raise weights and variances to their floors, and let the weights add up to 1."""
    weights = np.maximum(weights, floors.weight)
    weights /= weights.sum(axis=1, keepdims=True)  # (10)
    moments = COVARIANCES[floors.covariance_type].repair(weights, moments, floors.variance)
    return Batch.of(weights, means, moments, floors.covariance_type)


def keep_better(
    p_i: Batch, p_i_fitness: np.ndarray, z: Batch, fitness: np.ndarray
) -> tuple[Batch, np.ndarray]:
    """Each particle's best position and its fitness, now that it has reached `z`."""
    improved = fitness > p_i_fitness  # never true of NaN
    values = np.where(improved[:, None, None], z.values, p_i.values)
    return z.like(values), np.where(improved, fitness, p_i_fitness)
