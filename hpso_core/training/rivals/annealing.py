"""Deterministic annealing EM (Ueda and Nakano 1998). A power β flattens the posteriors, and rises to 1."""

from collections.abc import Iterator

import numpy as np

from hpso_core.mixture.batch import Batch
from hpso_core.mixture.covariance import COVARIANCES
from hpso_core.training.beyond.momentum import FINAL_PASSES, climb, finish
from hpso_core.training.beyond.settings import AnnealingSettings
from hpso_core.training.problem import Problem
from hpso_core.training.steps import maximise

RUNS = 4  # cooled side by side
SETTLE_PASSES = 15  # at β = 1, before a run is judged
JITTER = 0.1  # standard deviations: components that have met at a low β could otherwise never part


def tempered(models: Batch, beta: np.ndarray) -> Batch:
    """Models whose posteriors are proportional to (C_i N_i)^β, with a β (P, 1) for each.

    N(μ, Σ)^β is a constant times |Σ|^((1 - β)/2) N(μ, Σ/β), so the usual pass serves.
    """
    volumes = COVARIANCES[models.covariance_type].log_determinants(models.moments)
    log_weights = beta * np.log(models.weights) + (1 - beta) / 2 * volumes
    weights = np.exp(log_weights - log_weights.max(axis=1, keepdims=True)).clip(1e-30)
    weights /= weights.sum(axis=1, keepdims=True)
    return Batch.of(weights, models.means, models.moments / beta[..., None], models.covariance_type)


def annealing(problem: Problem, settings: AnnealingSettings) -> Iterator[tuple[Batch, np.ndarray]]:
    """One cooling costs little, so the budget is spent on heating the best model again and again."""
    best, record = problem.start, problem.evaluate(problem.start).fitness[0]
    yield best, np.array([record])
    cost = settings.cooling_steps + SETTLE_PASSES
    while count := int(np.clip((problem.passes_left - FINAL_PASSES) // cost, 0, RUNS)):
        models = Batch.join([best] * count)
        first = settings.least_beta ** problem.rng.random((count, 1))
        for step in range(settings.cooling_steps):
            models.means[:] += (
                JITTER * np.sqrt(models.variances) * problem.rng.normal(size=models.means.shape)
            )
            found = problem.evaluate(
                tempered(models, first ** (1 - step / settings.cooling_steps)), statistics=True
            )
            models = maximise(models, found.statistics, problem.floors)
        reached = climb(problem, models, SETTLE_PASSES, settings.inertia)
        if reached.fitness.max() > record:
            best, record = reached.stepped[reached.fitness.argmax()], reached.fitness.max()
        yield reached.models, reached.fitness
    yield from finish(problem, best, settings.inertia)
