"""The fair control: EM from many independent starts, for the same work as a swarm."""

from collections.abc import Iterator

import numpy as np

from hpso_core.mixture.batch import Batch
from hpso_core.training.beyond.momentum import ascent
from hpso_core.training.beyond.settings import RestartsSettings
from hpso_core.training.problem import Problem
from hpso_core.training.seeding import greedy_trials, k_means_plus_plus
from hpso_core.training.snapshot import Snapshot
from hpso_core.training.steps import keep_better

STEPS_PER_CUT = 8  # EM steps, after which the worse starts are dropped
MANY_STARTS = 30  # so many take long enough over each step to get a snapshot after it
FULL_RUN = 50  # about as many EM steps as a start needs to converge
FINAL = 30  # passes set aside for the last few starts, which run on alone
SETTLED = 1e-4  # nats per frame: a start that gains less between two cuts has converged
SAMPLE = 32  # frames per component, from which a start's means are chosen


def affordable_starts(problem: Problem, settings: RestartsSettings) -> int:
    """How many new starts the budget can take to the end. One Gaussian has one optimum, so it needs none."""
    M, T = problem.n_components, len(problem.frames)
    cost = greedy_trials(M) * min(SAMPLE * M / T, 1) + (2 * STEPS_PER_CUT if settings.racing else FULL_RUN)
    return int(np.clip((problem.passes_left - FINAL) // cost, 0, problem.most_models)) if M > 1 else 0


def new_starts(problem: Problem, settings: RestartsSettings) -> list[Batch]:
    """Greedy k-means++ starts, each on its own sample of the frames, and charged for its distances."""
    M, x, starts = problem.n_components, problem.frames.values, []
    for _ in range(affordable_starts(problem, settings)):
        few = x[problem.rng.choice(len(x), min(SAMPLE * M, len(x)), replace=False)]
        starts.append(problem.models_around(k_means_plus_plus(few, M, problem.rng)[None]))
        problem.charge(greedy_trials(M) * M, len(few))
    return starts


def restarts(problem: Problem, settings: RestartsSettings) -> Iterator[Snapshot]:
    """Run rounds of new starts until the budget is spent. The first round includes the K-means model.

    Starts share nothing. Every few EM steps, a cut drops those that have converged and, with `racing`, the
    worse half.
    """
    best, record = problem.start, -np.inf
    starts = [problem.start, *new_starts(problem, settings)]
    while starts:
        z = p_i = Batch.join(starts)
        previous = p_i_fitness = np.full(len(z), -np.inf)
        while len(z):
            steps = min(STEPS_PER_CUT, int(problem.passes_left // len(z)))
            for step, state in enumerate(
                ascent(z, problem.frames, problem.floors, steps, settings.inertia), 1
            ):
                problem.charge(len(z) * z.n_components, len(problem.frames))
                z, fitness, stepped = state
                p_i, p_i_fitness = keep_better(p_i, p_i_fitness, z, fitness)
                if fitness.max() > record:
                    best, record = z[fitness.argmax()], float(fitness.max())
                if step < steps and len(z) >= MANY_STARTS:
                    yield Snapshot(z, fitness, p_i, p_i_fitness, best, record)

            places = min((len(z) + 1) // 2 if settings.racing else len(z), int(problem.passes_left))
            leaders = np.sort(np.argsort(-fitness)[:places])
            kept = leaders[np.abs(fitness - previous)[leaders] >= SETTLED]
            reason = None
            if not len(kept) and not affordable_starts(problem, settings):
                reason = "max_passes" if problem.passes_left < 1 else "converged"
            yield Snapshot(z, fitness, p_i, p_i_fitness, best, record, stop_reason=reason)
            z, previous, p_i, p_i_fitness = stepped[kept], fitness[kept], p_i[kept], p_i_fitness[kept]
        starts = new_starts(problem, settings)
