"""HPSO that keeps its whole swarm: the model is the average of all the particles' densities. See lesson 8.

Averaging pays only if the members differ. So after each move, a particle takes its EM steps on its own random
share of the frames. Neighbouring frames are nearly alike, and are therefore drawn in blocks.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from hpso_core.errors import HPSOError
from hpso_core.mixture.batch import Batch
from hpso_core.mixture.engine import evaluate, thread_map
from hpso_core.training.beyond.settings import EnsembleSettings
from hpso_core.training.floors import paper_floor
from hpso_core.training.hpso import bounds, paper_move, perturb
from hpso_core.training.problem import MAX_SWARM_NUMBERS, Problem
from hpso_core.training.regularisation import Floors
from hpso_core.training.snapshot import Snapshot, Stage
from hpso_core.training.steps import keep_better, maximise
from hpso_core.training.swarm import Mover

LEAST_BLOCKS = 60  # few frames are cut into shorter blocks, so that a share of them is still a fair sample
LEAST_FRAMES = 10  # for each component of a member, if there are as many


def member_floors(problem: Problem, settings: EnsembleSettings) -> Floors:
    """A member sees few frames, so its floor is higher, except where a tight cluster has lowered it."""
    floor, reference = problem.floors.variance.copy(), problem.reference
    own = floor[: len(reference)]
    if settings.variance_floor is None and len(floor) == len(reference):  # whole matrices have the guard
        usual = own >= 0.999 * paper_floor(problem.n_components) * reference
        own[usual] = np.maximum(own, settings.member_floor * reference)[usual]
    return problem.floors._replace(variance=floor)


def share_size(problem: Problem, settings: EnsembleSettings) -> int:
    T = len(problem.frames)
    return min(max(round(settings.share * T), LEAST_FRAMES * problem.n_components), T)


def draw_share(problem: Problem, settings: EnsembleSettings) -> np.ndarray:
    """The rows of a random share of the frames, in whole blocks but for one."""
    T = len(problem.frames)
    length = max(1, min(settings.block_frames, T // LEAST_BLOCKS))
    blocks = problem.rng.permutation(-(-T // length))[:, None] * length + np.arange(length)
    rows = (blocks[blocks < T] + problem.rng.integers(length)) % T
    return np.sort(rows[: share_size(problem, settings)])


def averaged(members: Batch) -> Batch:
    """One mixture of all the members' components, whose density is the mean of theirs."""
    whole = members.like(members.values.reshape(1, -1, members.values.shape[2]).copy())
    whole.weights[:] /= len(members)
    # Tied members each have a matrix of their own.
    return Batch(whole.values, "full") if members.covariance_type == "tied" else whole


def first_swarm(problem: Problem, settings: EnsembleSettings) -> Batch:
    """The usual start, and others that differ from it."""
    if settings.first_swarm == "perturbed":
        perturbed = perturb(problem.start, settings, problem.rng)
        return perturbed.like(perturbed.values.clip(*bounds(problem, settings.margin)))
    return Batch.join([problem.start, problem.random_models(settings.population)[1:]])


def ensemble(problem: Problem, settings: EnsembleSettings) -> Iterator[Snapshot]:
    """Yield the ensemble after each round, which adds every particle's new position to it."""
    settings = replace(settings, population=int(min(settings.population, problem.passes_left)))
    N, M, frames = settings.population, problem.n_components, problem.frames
    rounds, steps = _affordable(problem, settings)
    floors, (z_min, z_max) = member_floors(problem, settings), bounds(problem, settings.margin)
    mover = Mover(partial(paper_move, settings=settings), settings, z_min, z_max, problem.rng)

    def train_member(start: Batch, rows: np.ndarray) -> Batch:
        share, model = frames.take(rows), start
        for _ in range(steps):
            model = maximise(model, evaluate(model, share, statistics=True).statistics, floors)
        return model

    z = p_i = first_swarm(problem, settings)
    p_i_fitness, log_sum, members = np.full(N, -np.inf), np.full(len(frames), -np.inf), []
    for done in range(1, rounds + 1):
        shares = [draw_share(problem, settings) for _ in range(N)]
        starts = problem.repair(z)
        problem.charge(N * M, steps * len(shares[0]) + len(frames))
        z = Batch.join(thread_map(lambda job: train_member(*job), [(starts[n], shares[n]) for n in range(N)]))
        members.append(z)

        found = evaluate(z, frames, per_frame=True)
        log_sum = np.logaddexp(log_sum, np.logaddexp.reduce(found.per_frame))
        mean = np.average(log_sum, weights=frames.weights if frames.weights.size else None) - np.log(N * done)
        p_i, p_i_fitness = keep_better(p_i, p_i_fitness, z, found.fitness)
        reason = None if done < rounds else "max_iter" if rounds > settings.max_iter else "max_passes"
        stages = Stage("repair", starts), Stage("em", z, found.fitness)
        yield Snapshot(
            z, found.fitness, p_i, p_i_fitness, averaged(Batch.join(members)), float(mean), stages, reason
        )
        if settings.independent:
            z = problem.random_models(N)
        elif not reason:
            z = mover(z, found.fitness, p_i, p_i_fitness, (done - 1) / max(rounds - 2, 1))


def _affordable(problem: Problem, settings: EnsembleSettings) -> tuple[int, int]:
    """The rounds and their EM steps. A small budget gets fewer rounds, and then fewer steps."""
    each, step = (
        problem.passes_left / settings.population,
        share_size(problem, settings) / len(problem.frames),
    )
    steps = int(min(settings.em_steps, (each - 1) / step))
    rounds = int(max(1, min(settings.max_iter + 1, each / (steps * step + 1))))
    if rounds * settings.population * problem.start.values.size > MAX_SWARM_NUMBERS:
        raise HPSOError(
            f"An ensemble of {rounds * settings.population:,} members exceeds the limit of "
            f"{MAX_SWARM_NUMBERS:,} numbers. Lower max_iter, the population or the components."
        )
    return rounds, steps
