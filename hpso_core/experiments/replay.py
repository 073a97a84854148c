"""A swarm's run kept stage by stage, beside EM's from the same start, to be played in either direction."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from math import ceil
from typing import Any, Self

import numpy as np
import pandas as pd

from hpso_core.errors import HPSOError
from hpso_core.experiments.fairness import fair_options, for_swarm
from hpso_core.experiments.presets import start_at
from hpso_core.experiments.settings import SWARMS
from hpso_core.mixture.batch import Batch
from hpso_core.mixture.checks import frame_array
from hpso_core.mixture.covariance import as_type
from hpso_core.settings import CORRELATED
from hpso_core.training.em import em
from hpso_core.training.problem import Problem
from hpso_core.training.run import Record, Recorder, train
from hpso_core.training.settings import SEED, EMSettings
from hpso_core.training.snapshot import Snapshot
from hpso_core.training.steps import repair

MOST_SHOTS, MOST_NUMBERS = 5000, 20_000_000


@dataclass(frozen=True, eq=False)
class ReplayFrame:
    """The swarm at one stage of one iteration."""

    iteration: int
    stage: str
    particles: Batch
    fitness: np.ndarray | None  # (P,), where the particles were evaluated
    best: Batch | None  # p_g, once there is one
    log_likelihood: float  # of `best`, or NaN


def blend(before: Batch, after: Batch, share: float) -> Batch:
    """Part of the way between two states, for smooth motion. Those of different sizes have no way between."""
    if before.values.shape != after.values.shape:
        return after if share >= 0.5 else before
    return before.like(before.values + share * (after.values - before.values))


class Replay:
    """A swarm's run, kept stage by stage, beside EM's from the same start. Call `run` to train both.

    Parameters
    ----------
    X, n_components, seed, **options
        As in `fit`. EM shares the swarm's seed, start and floors, and runs until it converges. HPSO+ gets
        the paper's 1,810 passes unless it is given others.
    method : "hpso" or "hpso+"

    Attributes
    ----------
    shots : list of ReplayFrame
        The swarm at every stage of every iteration.
    em : list of Snapshot
        Every step of EM.
    gain : float
        How far the swarm ends above EM, in nats per frame.

    Examples
    --------
    >>> replay = Replay([[0.0], [0.2], [5.0], [5.2]], 2, max_iter=1, em_steps=1).run()
    >>> [shot.stage for shot in replay.shots]
    ['seed', 'perturb', 'repair', 'move', 'repair', 'em']
    """

    def __init__(
        self, X: Any, n_components: int, *, method: str = "hpso", seed: int = SEED.default, **options: Any
    ) -> None:
        if method not in SWARMS:
            raise HPSOError(f"method is {method!r}, but a replay needs a swarm: {' or '.join(SWARMS)}.")
        self.X, self.n_components, self.method, self.seed = frame_array(X), n_components, method, seed
        self.options = options
        self.shots: list[ReplayFrame] = []
        self.em: list[Snapshot] = []
        self.records: list[Record] = []  # the swarm's history
        self._init = options.get("init")
        contest = for_swarm(method, {name: value for name, value in options.items() if name != "init"})
        fair = fair_options(["em-converged", method], contest)
        self._em_options, self._swarm_options = fair["em-converged"], fair[method]

    def advance(self) -> Iterator[object]:
        """Train, yielding after each iteration. Call it once."""
        start = partial(train, self.X, self.n_components, seed=self.seed)
        swarm = Recorder(start(init=self._init, **self._swarm_options))
        self.records = swarm.records
        for snapshot in start(init=self._init, **self._em_options):
            self.em.append(snapshot)
            yield snapshot
        best, record, numbers = None, np.nan, 0
        for now in swarm:
            for stage in now.stages:
                if stage is now.stages[-1]:
                    best, record = now.best, now.log_likelihood
                self.shots.append(
                    ReplayFrame(now.iteration, stage.name, stage.particles, stage.fitness, best, record)
                )
                numbers += stage.particles.values.size
            if len(self.shots) > MOST_SHOTS or numbers > MOST_NUMBERS:
                raise HPSOError(
                    f"This run is too long to replay: the limit is {MOST_SHOTS:,} steps or {MOST_NUMBERS:,} "
                    "numbers. Lower the iterations, the budget or the population."
                )
            yield now

    def run(self) -> Self:
        """Train both to their end."""
        deque(self.advance(), maxlen=0)
        return self

    @property
    def baseline(self) -> float:
        """The log-likelihood at which EM ends."""
        return self.em[-1].log_likelihood

    @property
    def gain(self) -> float:
        return self.records[-1].log_likelihood - self.baseline

    def em_step(self, index: int) -> int:
        """The step of EM to show beside a shot: one for one, and faster later if EM has more to take."""
        steps, shots = len(self.em) - 1, len(self.shots) - 1
        if index == shots:
            return steps
        return min(steps, index + ceil(max(0, steps - shots) * (index / shots) ** 3))

    def at(self, position: float) -> tuple[ReplayFrame, Snapshot]:
        """The swarm and EM at the shot with this index. A fraction gives them on their way to the next."""
        index = ceil(position)
        shot, step = self.shots[index], self.em[self.em_step(index)]
        if position == index:
            return shot, step
        (last, last_step), share = self.at(index - 1), position % 1
        share *= share * (3 - 2 * share)  # eases in and out
        return (
            replace(
                shot,
                particles=blend(last.particles, shot.particles, share),
                best=last.best,
                log_likelihood=last.log_likelihood,
            ),
            replace(step, particles=blend(last_step.particles, step.particles, share)),
        )

    def attempt(self, means: Any) -> Iterator[Snapshot]:
        """EM's steps from these means (M, L), under the very floors that the swarm had."""
        settings = EMSettings(**{name: value for name, value in self._em_options.items() if name != "method"})
        problem = Problem(self.X, self.n_components, settings, self.seed, self._init)
        start = start_at(self.X, means)
        if start.n_components != self.n_components:
            raise HPSOError(
                f"There are {start.n_components} means. Give {self.n_components}, as the swarm has."
            )
        problem.start = repair(*as_type(start.batch, settings.covariance_type).parameters, problem.floors)
        return em(problem, settings)

    def from_seed(self, seed: int) -> Replay:
        """The same contest from another seed, not yet run."""
        return Replay(self.X, self.n_components, method=self.method, seed=seed, **self.options)

    def history(self) -> pd.DataFrame:
        """A row for each component of each particle at each stage."""
        features = range(1, self.X.shape[1] + 1)
        names = ["weight", *(f"{kind}_{feature}" for kind in ("mean", "variance") for feature in features)]
        if self.shots[0].particles.covariance_type in CORRELATED:
            names += [f"covariance_{row}_{column}" for row in features for column in range(1, row)]
        labels = [
            (step, shot.iteration, shot.stage, particle + 1, fitness, component + 1)
            for step, shot in enumerate(self.shots)
            for particle in range(len(shot.particles))
            for fitness in [np.nan if shot.fitness is None else shot.fitness[particle]]
            for component in range(shot.particles.n_components)
        ]
        table = pd.DataFrame(
            labels, columns=["step", "iteration", "stage", "particle", "fitness", "component"]
        )
        table[names] = np.vstack([shot.particles.values.reshape(-1, len(names)) for shot in self.shots])
        return table
