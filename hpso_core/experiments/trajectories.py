"""A plain particle swarm on any function of two numbers, with every position kept. Lesson 3 uses it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from hpso_core.errors import HPSOError
from hpso_core.experiments.landscape import LIMIT, SIDE, Landscape, height, landscape
from hpso_core.training.beyond.variants import informants, scheduled
from hpso_core.training.hpso import velocity
from hpso_core.training.settings import HPSOSettings


@dataclass(frozen=True, eq=False)
class Surface:
    """What a swarm searches: `function(x, y)` of two arrays, each within ± `limit`. Higher is better."""

    function: Callable[[np.ndarray, np.ndarray], Any]
    limit: float = LIMIT

    def heights(self, places: np.ndarray) -> np.ndarray:
        """At each pair of numbers along the last axis."""
        x, y = places.reshape(-1, 2).T.copy()
        found = np.asarray(self.function(x, y), float)
        if found.shape != x.shape or not np.isfinite(found).all():
            raise HPSOError(
                f"The function must return a finite height for each x and y within ±{self.limit:g}, as an "
                "array of their shape."
            )
        return found.reshape(places.shape[:-1])

    @cached_property
    def map(self) -> Landscape:
        if self is SURFACES["mixture"]:
            return landscape()  # which saves half the work
        sides = np.linspace(-self.limit, self.limit, SIDE)
        return Landscape(sides, self.heights(np.stack(np.meshgrid(sides, sides), axis=-1)))


def rastrigin(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    return 20 + x**2 + y**2 - 10 * (np.cos(2 * np.pi * x) + np.cos(2 * np.pi * y))


def rosenbrock(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    return (1 - x) ** 2 + 100 * (y - x**2) ** 2


def ackley(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    ripples = np.exp((np.cos(2 * np.pi * x) + np.cos(2 * np.pi * y)) / 2)
    return 20 + np.exp(1) - 20 * np.exp(-0.2 * np.sqrt((x**2 + y**2) / 2)) - ripples


# The standard test functions are to be minimised, so they are turned over. The summit of each is then 0.
SURFACES = {
    "mixture": Surface(lambda x, y: height(np.c_[x, y])),
    "rastrigin": Surface(lambda x, y: -rastrigin(x, y), 5.12),
    "rosenbrock": Surface(lambda x, y: -rosenbrock(x, y), 2),
    "ackley": Surface(lambda x, y: -ackley(x, y), 5),
}


@dataclass(frozen=True, eq=False)
class SwarmTrajectory:
    """Where N particles were at the start and after each of K moves."""

    positions: np.ndarray  # (K + 1, N, 2)
    best: np.ndarray  # (K + 1, 2): p_g
    record: np.ndarray  # (K + 1,): the height of p_g
    surface: Surface

    @property
    def stride(self) -> np.ndarray:
        """The mean length of each move, shape (K,)."""
        return np.linalg.norm(np.diff(self.positions, axis=0), axis=-1).mean(axis=1)


def _surface(function: Any) -> Surface:
    if isinstance(function, Surface):
        return function
    if not (callable(function) or function in list(SURFACES)):
        raise HPSOError(f"function is {function!r}. Give a function(x, y), or one of: {', '.join(SURFACES)}.")
    return Surface(function) if callable(function) else SURFACES[function]


def swarm_trajectories(
    count: int, seed: int = 0, function: Any = "mixture", **options: Any
) -> list[SwarmTrajectory]:
    """`count` swarms that follow equations (8) and (9), each from rest at places that `seed` decides.

    `function` is "mixture", "rastrigin", "rosenbrock", "ackley", your own `function(x, y)` or a `Surface`.
    `options` are those of `HPSOSettings`. The swarms move in step, so that one call serves them all.
    """
    settings, rng, surface = (
        HPSOSettings.from_options(options),
        np.random.default_rng(seed),
        _surface(function),
    )
    v_max, swarms = settings.max_velocity * 2 * surface.limit, np.arange(count)
    z = p_i = rng.uniform(-surface.limit, surface.limit, (count, settings.population, 2))
    v, p_i_height, states = np.zeros_like(z), np.full(z.shape[:2], -np.inf), []
    for move in range(settings.max_iter + 1):
        found = surface.heights(z)
        p_i, p_i_height = np.where((found > p_i_height)[..., None], z, p_i), np.maximum(found, p_i_height)
        states.append((z, p_i[swarms, p_i_height.argmax(axis=1)], p_i_height.max(axis=1)))
        p_g = p_i[swarms[:, None], [informants(each, settings.topology) for each in p_i_height]]
        now = scheduled(settings, min(move / max(settings.max_iter - 1, 1), 1))
        # `velocity` wants a row for each particle.
        v = velocity(v.reshape(-1, 2), z.reshape(-1, 2), p_i.reshape(-1, 2), p_g.reshape(-1, 2), now, rng)
        v = v.reshape(z.shape).clip(-v_max, v_max)
        z = (z + v).clip(-surface.limit, surface.limit)
    histories = [np.stack(history, axis=1) for history in zip(*states, strict=True)]
    return [
        SwarmTrajectory(positions, best, record, surface)
        for positions, best, record in zip(*histories, strict=True)
    ]


def swarm_trajectory(seed: int = 0, function: Any = "mixture", **options: Any) -> SwarmTrajectory:
    """One swarm. `seed`, `function` and `options` are those of `swarm_trajectories`.

    >>> swarm_trajectory(function="ackley", population=4, max_iter=9).positions.shape
    (10, 4, 2)
    """
    return swarm_trajectories(1, seed, function, **options)[0]
