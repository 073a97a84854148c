"""One training job: its frames, start and floors, and the count of work done on it."""

from typing import Any

import numpy as np

from hpso_core.errors import HPSOError
from hpso_core.mixture.batch import Batch, numbers_per_component
from hpso_core.mixture.checks import LARGEST, frame_array, frame_weights
from hpso_core.mixture.covariance import COVARIANCES, as_type
from hpso_core.mixture.engine import Evaluation, Frames, evaluate, for_each_part
from hpso_core.mixture.model import Mixture
from hpso_core.settings import CORRELATED
from hpso_core.training.floors import choose_floors, reference_variance
from hpso_core.training.regularisation import regularise
from hpso_core.training.seeding import clusters_of_type, k_means, lloyd
from hpso_core.training.settings import TrainerSettings
from hpso_core.training.steps import maximise, repair

MAX_SWARM_NUMBERS = 50_000_000
MAX_STATES = 10


class BudgetSpentError(Exception):
    """A trainer has asked for more work than is left. Its run ends at the last state that it yielded."""


def training_frames(x: np.ndarray, sample_weight: Any) -> Frames:
    """Without the rows that weigh nothing, so that they have no say in the start or the floors either."""
    if sample_weight is None:
        return Frames.of(x)
    weights = frame_weights(sample_weight, len(x))
    return Frames.of(x[weights > 0], weights=weights[weights > 0])


class Problem:
    """Everything that the trainers share. With one seed, all methods get the same start and floors.

    The parameters are those of `fit`, with the method's settings as one object. A trainer reads `frames`,
    `start` (a batch of one model), `floors` and `rng`, and works through `evaluate` and `refine`, which count
    the passes that it spends. Models that it has changed need `repair` first.
    """

    def __init__(
        self,
        X: Any,
        n_components: int,
        settings: TrainerSettings,
        seed: int | None,
        init: Mixture | None,
        sample_weight: Any = None,
    ) -> None:
        self.frames = training_frames(frame_array(X, init.n_features if init else None), sample_weight)
        self.covariance_type = kind = settings.covariance_type
        self.n_components = n_components
        self.passes = 0.0
        self.max_passes = settings.max_passes or np.inf
        self.stops_at_budget = False
        self._check(getattr(settings, "population", None) or 1)
        seeding_rng, self.rng = np.random.default_rng(seed).spawn(2)

        if init is None:
            sample, clusters = self.frames, k_means(self.frames, n_components, seeding_rng)
        else:  # only the floor needs clusters, and a rough estimate serves
            sample = self.frames.take(
                np.arange(0, len(self.frames), len(self.frames) // (32 * n_components) + 1)
            )
            clusters = lloyd(sample, init.means[None], max_steps=4)
        clusters = clusters_of_type(clusters, sample, kind)
        self.reference = reference_variance(clusters, self.frames)
        self.floors = choose_floors(settings, clusters, self.frames)

        if init is not None:
            start = as_type(init.batch, kind)
        elif settings.seeding == "random":
            rows = seeding_rng.choice(len(self.frames), n_components, replace=False)
            start = self.models_around(self.frames.values[rows][None])
        else:
            start = self._regularised(clusters)
        self.start = self.repair(start)

    def _regularised(self, clusters: Batch) -> Batch:
        """As an M-step would leave them. Whole matrices of a few frames would otherwise start singular."""
        weights, means, moments = clusters.parameters
        # Diagonal trainers differ in the guard, and must still share their start.
        floors = self.floors if self.covariance_type in CORRELATED else self.floors._replace(few_frames=0)
        moments = regularise(weights, weights[..., None] * self.frames.mass, moments, floors)
        return Batch.of(weights, means, moments, self.covariance_type)

    def _check(self, population: int) -> None:
        T, L = self.frames.values.shape
        widths = self.frames.high - self.frames.low
        if self.n_components > T:
            raise HPSOError(
                f"X has {T} frames, fewer than the {self.n_components} components. "
                "Use more frames or fewer components."
            )
        if not widths.any():
            raise HPSOError("All frames of X are identical, so it has no variance to model. Use varied data.")
        if widths[widths > 0].min() < 1 / LARGEST:
            raise HPSOError(f"A column of X varies by less than {1 / LARGEST}. Rescale it.")
        numbers = numbers_per_component(L, self.covariance_type)
        if population * self.n_components * numbers > MAX_SWARM_NUMBERS:
            raise HPSOError(
                f"{population} models of {self.n_components} components on {L} features exceed the limit of "
                f"{MAX_SWARM_NUMBERS:,} numbers. Use a smaller population or fewer components."
            )

    def models_around(self, means: np.ndarray) -> Batch:
        """Models with these means (P, M, L), equal weights and the reference variance."""
        weights = np.full(means.shape[:2], 1 / means.shape[1])
        kind = COVARIANCES[self.covariance_type]
        moments = kind.share(weights, kind.from_variances(np.broadcast_to(self.reference, means.shape)))
        return Batch.of(weights, means, moments, self.covariance_type)

    def random_models(self, count: int) -> Batch:
        """Models whose means are on random frames."""
        rows = [self.rng.choice(len(self.frames), self.n_components, replace=False) for _ in range(count)]
        return self.models_around(self.frames.values[np.array(rows)])

    @property
    def most_models(self) -> int:
        """The largest population that a trainer should choose by itself."""
        return int(np.clip(MAX_SWARM_NUMBERS // 25 // self.start.values.size, 2, 256))

    @property
    def passes_left(self) -> float:
        return self.max_passes - self.passes

    def charge(self, components: int, frames: int) -> None:
        """Count work: a pass over a share of the frames or components counts as that share."""
        cost = components * frames / (self.n_components * len(self.frames))
        if self.stops_at_budget and cost > self.passes_left + 1e-6:
            raise BudgetSpentError
        self.passes += cost

    def repair(self, models: Batch) -> Batch:
        """Valid models: weights and variances are raised to the floors, and the weights add up to 1."""
        return repair(*models.parameters, self.floors)

    def evaluate(self, models: Batch, *, statistics: bool = False) -> Evaluation:
        """One counted pass for each model. With `statistics`, it also gathers what an M-step needs."""
        self.charge(len(models) * models.n_components, len(self.frames))
        return evaluate(models, self.frames, statistics=statistics)

    def refine(self, models: Batch, steps: int) -> list[tuple[Batch, np.ndarray]]:
        """Take EM steps on every model, for `steps` + 1 passes each.

        Returns the models and their fitness at the start and after each step. Of many steps, only the first
        `MAX_STATES` and the last are kept.
        """
        self.charge((steps + 1) * len(models) * models.n_components, len(self.frames))

        def em_steps(part: Batch) -> list[np.ndarray]:
            states = []
            for step in range(steps):
                evaluation = evaluate(part, self.frames, statistics=True)
                if step < MAX_STATES:
                    states += [part.values, evaluation.fitness]
                part = maximise(part, evaluation.statistics, self.floors)
            return [*states, part.values, evaluate(part, self.frames).fitness]

        states = for_each_part(em_steps, models, self.frames, steps + 1)
        return list(zip(map(models.like, states[::2]), states[1::2], strict=True))
