"""EM with momentum: each step keeps a share of the one before, as a particle does in equation (8)."""

from collections import deque
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from hpso_core.mixture.batch import Batch
from hpso_core.mixture.engine import Frames, evaluate, for_each_part
from hpso_core.mixture.engine.compiling import compiled
from hpso_core.settings import CORRELATED
from hpso_core.training.problem import Problem
from hpso_core.training.regularisation import Floors
from hpso_core.training.steps import maximise, repair

FINAL_PASSES = 20  # what a search sets aside for `finish`


class Climb(NamedTuple):
    models: Batch  # as the last pass found them
    fitness: np.ndarray  # (P,) of `models`
    stepped: Batch  # one EM step further, which that pass gave for nothing


def momentum_step(models: Batch, before: Batch, inertia: float, floors: Floors) -> Batch:
    """Carry on past `models` by a share `inertia` of the step that led there from `before`."""
    values = models.values.copy()
    # A whole matrix keeps its place: carried on, it might soon be no covariance matrix at all.
    moving = 1 + models.n_features * (1 if models.covariance_type in CORRELATED else 2)
    _extrapolate(values, before.values, inertia, models.n_features, moving)
    return repair(*models.like(values).parameters, floors)


@compiled(reorder=False)
def _extrapolate(z: np.ndarray, before: np.ndarray, inertia: float, L: int, moving: int) -> None:
    P, M, _ = z.shape
    for p in range(P):
        for i in range(M):
            for d in range(moving):
                step = inertia * (z[p, i, d] - before[p, i, d])
                if 1 <= d <= L:
                    z[p, i, d] += step
                else:  # a weight or variance changes by a bounded factor, so it stays positive
                    z[p, i, d] *= 1 + step / (z[p, i, d] if step > 0 else before[p, i, d] - step)


def ascent(models: Batch, frames: Frames, floors: Floors, passes: int, inertia: float) -> Iterator[Climb]:
    """The models after each pass, which the caller counts. Momentum can overshoot, so the last has none."""
    before = stepped = models
    for step in range(passes):
        with_momentum = inertia and 2 <= step < passes - 1
        models = momentum_step(stepped, before, inertia, floors) if with_momentum else stepped
        evaluation = evaluate(models, frames, statistics=True)
        before, stepped = stepped, maximise(models, evaluation.statistics, floors)
        yield Climb(models, evaluation.fitness, stepped)


def climb(
    problem: Problem, models: Batch, passes: int, inertia: float, sample: Frames | None = None
) -> Climb:
    """Spend `passes` counted passes on each model, on all frames or on a `sample` of them."""
    frames = problem.frames if sample is None else sample
    problem.charge(passes * len(models) * models.n_components, len(frames))

    def last_state(part: Batch) -> list[np.ndarray]:
        (last,) = deque(ascent(part, frames, problem.floors, passes, inertia), maxlen=1)
        return [last.models.values, last.fitness, last.stepped.values]

    values, fitness, stepped = for_each_part(last_state, models, frames, passes)
    return Climb(models.like(values), fitness, models.like(stepped))


def finish(problem: Problem, best: Batch, inertia: float) -> Iterator[tuple[Batch, np.ndarray]]:
    """End a search: its `best` model climbs on alone with the passes that are left, if any are."""
    if passes := int(problem.passes_left):
        yield climb(problem, best, passes, inertia)[:2]
