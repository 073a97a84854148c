"""The paper's baseline: K-means, then EM. Lesson 2 teaches it."""

from collections.abc import Iterator

import numpy as np

from hpso_core.training.problem import Problem
from hpso_core.training.settings import EMSettings
from hpso_core.training.snapshot import Snapshot
from hpso_core.training.steps import maximise

ROUNDING = 1e-5  # nats per frame


def em(problem: Problem, settings: EMSettings) -> Iterator[Snapshot]:
    """Yield the start, then the model after each EM step."""
    tol = settings.tol / (len(problem.frames) if settings.tol_unit == "total" else 1)
    model = best = problem.start
    previous = record = -np.inf
    for iteration in range(settings.max_iter + 1):
        last = iteration == settings.max_iter
        evaluation = problem.evaluate(model, statistics=not last)  # the E-step
        fitness = float(evaluation.fitness[0])
        if fitness > record - ROUNDING:  # of two models that tie, the later is nearer the optimum
            best, record = model, max(record, fitness)

        reason = None
        if abs(fitness - previous) < tol:
            reason = "converged"
        elif last:
            reason = "max_iter"
        elif problem.passes_left < 1:
            reason = "max_passes"
        yield Snapshot(model, evaluation.fitness, best, np.array([record]), best, record, stop_reason=reason)
        if reason:
            return
        model, previous = maximise(model, evaluation.statistics, problem.floors), fitness
