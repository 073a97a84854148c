"""HPSO as published by Xue, Yao, Wang and Zhou (2013). Lesson 4 walks through it."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from hpso_core.errors import HPSOError
from hpso_core.mixture.batch import Batch
from hpso_core.mixture.covariance import COVARIANCES
from hpso_core.training.beyond.variants import informants, scheduled
from hpso_core.training.problem import Problem
from hpso_core.training.settings import HPSOSettings, SwarmSettings
from hpso_core.training.snapshot import Snapshot, Stage
from hpso_core.training.steps import keep_better
from hpso_core.training.swarm import Move, Mover, Swarm


def perturb(seed: Batch, settings: SwarmSettings, rng: np.random.Generator) -> Batch:
    """The first swarm: the seed, then copies with each number multiplied by its own draw of G(1, s)."""
    counts = 1, seed.n_features, seed.moments.shape[2]
    spread = np.repeat([settings.weight_spread, settings.mean_spread, settings.variance_spread], counts)
    deviation = np.sqrt(spread) if settings.spread_is == "variance" else spread
    draws = rng.normal(1.0, deviation, (settings.population - 1, *seed.values.shape[1:]))
    return Batch.join([seed, seed.like(seed.values * draws)])


def bounds(problem: Problem, margin: float) -> tuple[np.ndarray, np.ndarray]:
    """z_min and z_max for one component's numbers, each of shape (2L + 1,) in the paper."""
    frames, floors = problem.frames, problem.floors
    extra = margin * (frames.high - frames.low)
    low, high = frames.low - extra, frames.high + extra
    widest, L = COVARIANCES[floors.covariance_type].products(high - low), len(low)
    z_min = np.concatenate([[floors.weight], low, floors.variance[:L], -widest[L:]])
    z_max = np.concatenate([[1.0], high, np.maximum(widest, floors.variance)[:L], widest[L:]])
    return z_min, z_max


def velocity(
    v: np.ndarray,
    z: np.ndarray,
    p_i: np.ndarray,
    p_g: np.ndarray,
    settings: HPSOSettings,
    rng: np.random.Generator,
) -> np.ndarray:
    """Equation (8), for positions `z` with one particle along the first axis. Lesson 3 teaches it."""
    shape = z.shape if settings.draws == "dimension" else (len(z),) + (1,) * (z.ndim - 1)
    r1, r2 = rng.random((2, *shape))
    return settings.w * v + settings.c1 * r1 * (p_i - z) + settings.c2 * r2 * (p_g - z)


def paper_move(swarm: Swarm, rng: np.random.Generator, settings: HPSOSettings) -> np.ndarray:
    """Equations (8) and (9)."""
    z, p_i, v = swarm.positions, swarm.best_positions, swarm.velocities
    v_max = settings.max_velocity * (swarm.high - swarm.low)
    if settings.first_velocity and not swarm.progress:
        v = settings.first_velocity * rng.uniform(-v_max, v_max, v.shape)
    p_g = p_i[informants(swarm.best_fitness, settings.topology)]
    v = velocity(v, z, p_i, p_g, scheduled(settings, swarm.progress), rng).clip(-v_max, v_max)  # (8)
    swarm.velocities = v
    return z + v  # (9)


def hpso(problem: Problem, settings: HPSOSettings) -> Iterator[Snapshot]:
    return swarm_search(problem, settings, partial(paper_move, settings=settings))


def swarm_search(problem: Problem, settings: SwarmSettings, move: Move) -> Iterator[Snapshot]:
    """The paper's Figure 2, for any `move`. Yield the first swarm, then that after each iteration."""
    if problem.passes_left < settings.population:
        raise HPSOError(
            f"max_passes is {problem.max_passes:g}, too few for {settings.population} particles. "
            "Raise it, or lower the population."
        )
    z_min, z_max = bounds(problem, settings.margin)
    perturbed = perturb(problem.start, settings, problem.rng)
    z = problem.repair(perturbed.like(perturbed.values.clip(z_min, z_max)))
    fitness = problem.evaluate(z).fitness  # (4)
    stages = [Stage("seed", problem.start), Stage("perturb", perturbed), Stage("repair", z, fitness)]
    p_i, p_i_fitness = z, np.full(len(z), -np.inf)
    mover = Mover(move, settings, z_min, z_max, problem.rng)

    for iteration in range(settings.moves + 1):
        p_i, p_i_fitness = keep_better(p_i, p_i_fitness, z, fitness)
        p_g = p_i[p_i_fitness.argmax()]

        reason = None
        if iteration == settings.moves:
            reason = "max_iter" if iteration == settings.max_iter else "max_passes"
        yield Snapshot(z, fitness, p_i, p_i_fitness, p_g, float(p_i_fitness.max()), tuple(stages), reason)
        if reason:
            return

        moved = mover(z, fitness, p_i, p_i_fitness, iteration / max(settings.moves - 1, 1))  # (8) and (9)
        states = problem.refine(problem.repair(moved), settings.em_steps)  # (10), then (5) to (7)
        stages = [Stage("move", moved), Stage("repair", *states[0]), *(Stage("em", *s) for s in states[1:])]
        z, fitness = states[-1]
