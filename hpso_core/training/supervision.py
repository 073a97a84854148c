"""Run any `Method`: keep it within its budget, remember its best, and check what a user's own one reports."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from hpso_core.errors import HPSOError
from hpso_core.mixture.batch import Batch
from hpso_core.mixture.engine import evaluate
from hpso_core.training.hpso import swarm_search
from hpso_core.training.methods import Method
from hpso_core.training.problem import BudgetSpentError, Problem
from hpso_core.training.settings import PAPER_PASSES
from hpso_core.training.snapshot import Snapshot

MOST_IDLE = 1000  # yields in a row without counted work: such a trainer would never spend its budget
TOLERANCE = 1e-3  # nats per frame


def supervised(method: Method, problem: Problem, settings: Any) -> Iterator[Snapshot]:
    """The method's snapshots. The last one has a `stop_reason`, and none comes from beyond the budget."""
    if method.move:
        yield from swarm_search(problem, settings, lambda swarm, rng: method.call(swarm, rng, settings))
        return
    problem.stops_at_budget, is_own = True, method.base is None
    if is_own and not settings.max_passes:
        problem.max_passes = PAPER_PASSES
    last, reason, idle, spent = None, "converged", 0, 0.0
    try:
        states = method.call(problem, settings, settings)
        if not isinstance(states, Iterator):
            raise HPSOError(f"The trainer of {method.name} must `yield` its models and their fitness.")
        for state in states:
            now = state if isinstance(state, Snapshot) else _snapshot(state, last, problem)
            if is_own and (last is None or now.stop_reason):
                _verify(now, problem)
            idle, spent = idle + 1 if problem.passes == spent else 0, problem.passes
            if idle > MOST_IDLE:
                raise HPSOError(
                    f"{method.name} goes on without counted work. Use problem.evaluate or problem.refine."
                )
            yield (last := now)
            if now.stop_reason:
                return
    except BudgetSpentError:
        reason = "max_passes"
    if last is None:
        raise HPSOError(
            f"{method.name} yielded nothing within its {problem.max_passes:g} passes. "
            "Raise max_passes, or let it yield sooner."
        )
    if is_own:
        _verify(last, problem)
    reason = "max_passes" if problem.passes_left < 1 else reason
    yield replace(last, stages=(), stop_reason=reason)


def _snapshot(state: Any, last: Snapshot | None, problem: Problem) -> Snapshot:
    """From a yielded pair of models and their fitness."""
    if not (isinstance(state, tuple) and len(state) == 2 and isinstance(state[0], Batch)):
        raise HPSOError("A trainer must yield a pair, `models, fitness`, in which the models are a Batch.")
    # Copies, since the trainer may go on to change its own.
    models, fitness = problem.start.like(state[0].values.copy()), np.array(state[1], float, ndmin=1)
    wanted = (len(fitness), *problem.start.values.shape[1:])
    if models.values.shape != wanted or fitness.ndim > 1 or not len(fitness):
        raise HPSOError(
            f"The trainer's models have values of shape {models.values.shape}, and their fitness has shape "
            f"{fitness.shape}. For P models they must be (P, {wanted[1]}, {wanted[2]}) and (P,)."
        )
    if not (np.isfinite(models.values).all() and np.isfinite(fitness).all()):
        raise HPSOError(
            "The trainer's models or their fitness hold NaN or infinity. Look for a division by zero, and "
            "pass changed models through problem.repair before they are evaluated."
        )
    best, record = models[fitness.argmax()], float(fitness.max())
    if last and last.log_likelihood >= record:
        best, record = last.best, last.log_likelihood
    return Snapshot(models, fitness, models, fitness, best, record)


def _verify(snapshot: Snapshot, problem: Problem) -> None:
    """An invalid model, or a fitness from other frames, would win a contest unfairly. This pass is free."""
    true = float(evaluate(problem.repair(snapshot.best), problem.frames).fitness[0])
    if not np.isclose(true, snapshot.log_likelihood, rtol=1e-5, atol=TOLERANCE):
        raise HPSOError(
            f"The trainer gave its best model a fitness of {snapshot.log_likelihood:.4f}, but under the "
            f"shared floors it has {true:.4f}. Pass changed models through problem.repair, and yield them "
            "with the fitness that problem.evaluate or problem.refine gave."
        )
