"""Random swap EM (Zhao, Hautamäki, Kärkkäinen and Fränti 2012)."""

from collections.abc import Iterator

import numpy as np

from hpso_core.mixture.batch import Batch
from hpso_core.training.beyond.momentum import FINAL_PASSES, climb, finish
from hpso_core.training.beyond.settings import SwapSettings
from hpso_core.training.problem import Problem


def swapped(problem: Problem, models: Batch) -> Batch:
    """Each model with one random component moved to a random frame. It keeps its weight and covariance."""
    (P, M), x, rng = models.weights.shape, problem.frames.values, problem.rng
    changed = models.like(models.values.copy())
    changed.means[np.arange(P), rng.integers(M, size=P)] = x[rng.integers(len(x), size=P)]
    return changed


def random_swap(problem: Problem, settings: SwapSettings) -> Iterator[tuple[Batch, np.ndarray]]:
    """Swap, take EM steps, and keep the result if it is better."""
    best, record = problem.start, problem.evaluate(problem.start).fitness
    yield best, record
    trial, passes = best, settings.em_steps + 1
    while problem.passes_left >= passes + FINAL_PASSES:
        reached = climb(problem, trial, passes, settings.inertia)
        if reached.fitness[0] > record[0]:
            best, record = reached.stepped, reached.fitness
        yield reached.models, reached.fitness
        trial = swapped(problem, best)
    yield from finish(problem, best, settings.inertia)
