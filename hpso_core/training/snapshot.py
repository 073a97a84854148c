"""What a trainer shows of itself after each iteration."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from hpso_core.mixture.batch import Batch
from hpso_core.mixture.model import Mixture


@dataclass(frozen=True, eq=False)
class Stage:
    """The particles part-way through an iteration. `fitness` (P,) is None where they were not evaluated."""

    name: str
    particles: Batch
    fitness: np.ndarray | None = None


@dataclass(eq=False, repr=False)
class Snapshot:
    """A trainer's state after one iteration. It never changes once `train` has yielded it, so it may be kept.

    Attributes
    ----------
    model, log_likelihood
        The best mixture so far, and its log-likelihood in nats per frame.
    particles, fitness
        Every model in play, as a `Batch`, and the log-likelihood of each. EM has only one.
    particle_best, particle_best_fitness
        The best that each particle has reached, which the paper calls p_i.
    stages
        The particles part-way through this iteration, such as after the move and after each EM step.
    iteration, passes, seconds
        The work so far. `seconds` leaves out any time for which the caller kept the trainer waiting.
    """

    particles: Batch  # every model in play
    fitness: np.ndarray  # (P,) nats per frame
    particle_best: Batch  # p_i
    particle_best_fitness: np.ndarray  # (P,)
    best: Batch  # p_g, as a batch of one
    log_likelihood: float  # the fitness of p_g
    stages: tuple[Stage, ...] = ()  # how this iteration got here, in order
    stop_reason: str | None = None  # set on the last snapshot only

    # `train` fills these in.
    iteration: int = 0
    passes: float = 0
    seconds: float = 0  # spent training, without the time that the caller kept the trainer waiting

    def __repr__(self) -> str:
        return (
            f"<Snapshot: iteration {self.iteration}, {len(self.particles)} particles, "
            f"best {self.log_likelihood:.4f} nats per frame after {self.passes:,.0f} passes>"
        )

    @cached_property
    def model(self) -> Mixture:
        """The best model so far."""
        return Mixture.from_batch(self.best)

    @cached_property
    def diversity(self) -> float:
        """How far the particles' means lie from the nearest mean of the best model, on average.

        The unit is that model's standard deviation per feature. The order of components does not matter, and
        0 means that the swarm has collapsed. A single model has no diversity.
        """
        if len(self.particles) == 1:
            return 0.0
        weights, means = self.best.weights[0], self.best.means[0]
        centre, unit = weights @ means, 1 / np.sqrt(weights @ self.best.variances[0] * means.shape[1])
        best, others = (
            (means - centre) * unit,
            ((self.particles.means - centre) * unit).reshape(-1, len(unit)),
        )
        half_norms = 0.5 * np.einsum("ml,ml->m", best, best)
        parts = (others[first : first + 1024] for first in range(0, len(others), 1024))
        gaps = others - best[np.concatenate([(part @ best.T - half_norms).argmax(axis=1) for part in parts])]
        return float(np.sqrt(np.einsum("ml,ml->m", gaps, gaps)).mean())
