"""HPSO+: a swarm whose particles move by gaining and losing whole components. Lesson 8 takes it apart."""

from collections.abc import Iterator

import numpy as np

from hpso_core.mixture.batch import Batch
from hpso_core.mixture.engine import Frames
from hpso_core.training.beyond.momentum import climb
from hpso_core.training.beyond.moves import borrow, merge, split
from hpso_core.training.beyond.settings import HPSOPlusSettings
from hpso_core.training.problem import Problem
from hpso_core.training.settings import PAPER_PASSES
from hpso_core.training.snapshot import Snapshot, Stage
from hpso_core.training.steps import keep_better

START_STEPS = 8  # EM steps of a new particle, before it is merged down to M components
GROWN_STEPS = 4  # of a particle that has grown, before it is merged again
SETTLE_STEPS = 5  # after a merge, before the particle is judged
FINAL_STEPS = 8  # the least that is kept for the best particle at the end
GROWTH = 0.25  # the share of M that a move adds
BORROWERS = 0.6  # the share of particles that borrow; the others split
FINALISTS = 4  # particles left at the end of a race
# A search without a budget stops by itself.
OPEN_ENDED_SWARM = 8  # particles
LEAST_MOVES = 0.6  # for each component, unless the swarm agrees sooner
PAYING = 0.01  # nats for each parameter, over all frames: a fiftieth of what a parameter gains by chance
SETTLED = 1e-4  # nats per frame: its leader then climbs until a few steps gain less
SAMPLE = 64  # frames per component in a sample, unless that is under a quarter of them all


def population(problem: Problem, settings: HPSOPlusSettings) -> int:
    """How many particles start. Their first steps may take about half the budget."""
    affordable = int(problem.max_passes / 2 / (2 * START_STEPS + SETTLE_STEPS)) + 1
    usual = round(problem.max_passes**0.6 / 6) if settings.max_passes else OPEN_ENDED_SWARM
    wanted = settings.population or min(usual, problem.most_models)
    return min(wanted, affordable) if problem.n_components > 1 else 1  # one Gaussian has one optimum


def sample_size(problem: Problem, settings: HPSOPlusSettings) -> int:
    T = len(problem.frames)
    return min(max(SAMPLE * problem.n_components, T // 4), T) if settings.subsample else T


def sample(problem: Problem, settings: HPSOPlusSettings) -> Frames:
    """Frames to try a move on. A sample is cheaper, and its noise shakes particles out of shallow optima."""
    return problem.frames.sample(sample_size(problem, settings), problem.rng)


def first_swarm(problem: Problem, settings: HPSOPlusSettings) -> Batch:
    """The seed, then particles that start on random frames, with surplus components that they merge."""
    M, x, N = problem.n_components, problem.frames.values, population(problem, settings)
    if N < 2:
        return problem.start
    width = min(2 * M, len(x)) if settings.wide_start else M
    rows = np.array([problem.rng.choice(len(x), width, replace=False) for _ in range(N - 1)])
    wide = climb(
        problem, problem.models_around(x[rows]), START_STEPS, settings.inertia, sample(problem, settings)
    )
    return Batch.join([problem.start, merge(wide.stepped, M)])


def grow(p_i: Batch, count: int, settings: HPSOPlusSettings, rng: np.random.Generator) -> Batch:
    """Give each particle `count` more components: halves of its own, or loans from another particle."""
    N = len(p_i)
    crossover = settings.crossover and N > 1
    if not (crossover or settings.split_merge):
        return p_i
    grown = split(p_i, count, rng)
    if crossover:
        takers = np.flatnonzero(rng.random(N) < (BORROWERS if settings.split_merge else 1))
        donors = (takers + rng.integers(1, N, len(takers))) % N
        grown.values[takers] = borrow(p_i[takers], p_i[donors], count, rng).values
    return grown


def movers(problem: Problem, settings: HPSOPlusSettings, started: int, cost: float) -> int:
    """How many particles the budget lets make the next move, at `cost` passes each. 0 ends the search."""
    affordable = max(0, int((problem.passes_left - FINAL_STEPS) // cost))
    if not settings.racing:
        return started if started <= affordable else 0
    racers = FINALISTS + (started - FINALISTS) * problem.passes_left / problem.max_passes
    return min(2 * round(racers / 2), started, affordable)  # an odd particle would leave a thread idle


def has_stalled(problem: Problem, records: list[float], p_i_fitness: np.ndarray) -> bool:
    """Whether the last half of the moves have not paid. `records` has the best fitness after each, from 0."""
    moves, worthwhile = len(records) - 1, PAYING * problem.start.values.size / problem.frames.mass
    agreed = np.mean(p_i_fitness > records[-1] - worthwhile) > 0.5
    patient = moves >= (1 if agreed else LEAST_MOVES * problem.n_components)
    return patient and records[-1] - records[moves // 2] < worthwhile


def hpso_plus(problem: Problem, settings: HPSOPlusSettings) -> Iterator[Snapshot]:
    """Yield the first swarm, the swarm after each move, and last the leader's final EM steps."""
    M, T, inertia = problem.n_components, len(problem.frames), settings.inertia
    problem.max_passes = settings.max_passes or PAPER_PASSES
    count = max(1, round(GROWTH * M))
    cost = GROWN_STEPS * (1 + count / M) * sample_size(problem, settings) / T + SETTLE_STEPS

    first = first_swarm(problem, settings)
    z, fitness, _ = climb(problem, first, min(SETTLE_STEPS, int(problem.passes_left)), inertia)
    stages = [Stage("seed", first)]
    p_i, p_i_fitness = z, fitness
    records, stalled = [], False

    while True:
        p_i, p_i_fitness = keep_better(p_i, p_i_fitness, z, fitness)
        leader = p_i_fitness.argmax()
        records.append(float(p_i_fitness[leader]))
        settled = M == 1 or (stalled and records[-1] - records[-2] < SETTLED)
        reason = "max_passes" if problem.passes_left < 1 else "converged" if settled else None
        shown = (*stages, Stage("em", z, fitness))
        yield Snapshot(z, fitness, p_i, p_i_fitness, p_i[leader], records[-1], shown, reason)
        if reason:
            return

        stalled = stalled or (not settings.max_passes and has_stalled(problem, records, p_i_fitness))
        if not stalled and (places := movers(problem, settings, len(first), cost)):
            kept = np.sort(np.argsort(-p_i_fitness)[:places])
            p_i, p_i_fitness = p_i[kept], p_i_fitness[kept]
            grown = grow(p_i, count, settings, problem.rng)
            tried = climb(problem, grown, GROWN_STEPS, inertia, sample(problem, settings)).stepped
            merged = merge(tried, M)
            z, fitness, _ = climb(problem, merged, SETTLE_STEPS, inertia)
            stages = [Stage("grow", grown), Stage("try", tried), Stage("merge", merged)]
        else:  # no move is left, so the leader climbs on alone
            steps = min(problem.passes_left, FINAL_STEPS) if stalled else problem.passes_left
            final = climb(problem, p_i[leader], int(steps), inertia)
            z, fitness, stages = p_i.like(p_i.values.copy()), p_i_fitness.copy(), []
            z.values[leader], fitness[leader] = final.models.values[0], final.fitness[0]
