"""What a swarm's move is given, and what it must give back."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from hpso_core.errors import HPSOError
from hpso_core.mixture.batch import Batch
from hpso_core.training.beyond.variants import matching
from hpso_core.training.settings import SwarmSettings


@dataclass(eq=False)
class Swarm:
    """P particles, each a whole mixture of D numbers, in the order of the paper's Figure 1.

    The arrays are copies, so a move may change them freely. Only `velocities` and `memory` are kept for the
    next move. Positions that it returns are clipped to `low` and `high`, and then repaired.

    Attributes
    ----------
    positions, best_positions : arrays of shape (P, D)
        Where each particle is, z, and the best place where it has been, p_i.
    fitness, best_fitness : arrays of shape (P,)
        The log-likelihoods of those, in nats per frame. Higher is better.
    low, high : arrays of shape (D,)
        The bounds, z_min and z_max.
    progress : float
        0 in the first move, and 1 in the last.
    n_components : int
        M. `positions.reshape(P, M, -1)` has a row for each component: its weight, means and variances.
    velocities : array of shape (P, D)
        Zero at first. They are for the move's own use.
    memory : dict
        Empty at first, for anything else that the move must remember.
    """

    positions: np.ndarray
    best_positions: np.ndarray
    fitness: np.ndarray
    best_fitness: np.ndarray
    low: np.ndarray
    high: np.ndarray
    progress: float
    n_components: int
    velocities: np.ndarray
    memory: dict[str, Any] = field(default_factory=dict)

    @property
    def leader(self) -> np.ndarray:
        """p_g, the best place where any particle has been, with shape (D,)."""
        return self.best_positions[self.best_fitness.argmax()]


Move = Callable[[Swarm, np.random.Generator], np.ndarray]


@dataclass(eq=False)
class Mover:
    """Makes one `move` after another on a batch of models, and keeps the move's state between them."""

    move: Move
    settings: SwarmSettings
    z_min: np.ndarray  # for one component's numbers
    z_max: np.ndarray
    rng: np.random.Generator
    velocities: np.ndarray | None = None  # in the shape of the models' values
    memory: dict[str, Any] = field(default_factory=dict)

    def __call__(
        self, z: Batch, fitness: np.ndarray, p_i: Batch, p_i_fitness: np.ndarray, progress: float
    ) -> Batch:
        """The particles after the move: within the bounds, and not yet repaired."""
        shape = P, M, _ = z.values.shape
        v = np.zeros(shape) if self.velocities is None else self.velocities
        positions, bests = z.values, p_i.values
        if self.settings.match_components:
            order = matching(z, p_g := p_i[p_i_fitness.argmax()])
            positions, v, bests = positions[order], v[order], bests[matching(p_i, p_g)]
        swarm = Swarm(
            positions.reshape(P, -1).copy(),
            bests.reshape(P, -1).copy(),
            fitness.copy(),
            p_i_fitness.copy(),
            np.tile(self.z_min, M),
            np.tile(self.z_max, M),
            progress,
            M,
            v.reshape(P, -1),
            self.memory,
        )
        moved = _checked(self.move(swarm, self.rng), "The move's positions", shape)
        self.velocities, self.memory = _checked(swarm.velocities, "swarm.velocities", shape), swarm.memory
        return z.like(moved.clip(self.z_min, self.z_max))


def _checked(given: Any, name: str, shape: tuple[int, ...]) -> np.ndarray:
    """A (P, D) array from a move, as (P, M, D / M)."""
    wanted = shape[0], shape[1] * shape[2]
    if not (isinstance(given, np.ndarray | list) and (values := np.asarray(given)).dtype.kind in "fiu"):
        raise HPSOError(
            f"{name} are {type(given).__name__}, but must be real numbers in an array of shape {wanted}."
            + " Does the move end with `return`?" * (given is None)
        )
    if values.shape != wanted:
        raise HPSOError(f"{name} have shape {values.shape}, but must have {wanted}: a row for each particle.")
    if not np.isfinite(values).all():
        raise HPSOError(
            f"{name} hold NaN or infinity, first for particle {np.isfinite(values).all(axis=1).argmin()}. "
            "Look for a division by zero, or the root or logarithm of a negative number."
        )
    return values.astype(float, copy=False).reshape(shape)
