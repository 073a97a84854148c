"""Start a trainer and record it: `train` yields its snapshots, and a `Recorder` turns them into a `Run`."""

import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
lazy import pandas as pd
lazy from matplotlib.figure import Figure

from hpso_core import plots
from hpso_core.errors import HPSOError
from hpso_core.mixture.checks import frame_array
from hpso_core.mixture.engine import Frames, evaluate, serial_blas
from hpso_core.mixture.model import Mixture
from hpso_core.settings import lists_settings
from hpso_core.training.methods import METHODS, Method, method_of
from hpso_core.training.problem import Problem, training_frames
from hpso_core.training.selection import best_by_bic
from hpso_core.training.settings import COMPONENTS, SEED, TrainerSettings
from hpso_core.training.snapshot import Snapshot
from hpso_core.training.supervision import supervised

_SETTINGS = {"Options of every method": TrainerSettings} | {
    f"Options of {name}": method.settings for name, method in METHODS.items() if method.base == name
}


class Record(NamedTuple):
    """One row of a run's history. Likelihoods are in nats per frame."""

    iteration: int
    passes: float  # the work so far. A pass evaluates one model on all frames
    seconds: float  # the time that has elapsed inside the trainer
    log_likelihood: float  # of the best model so far
    mean_fitness: float  # of all the models in play
    diversity: float  # see `Snapshot.diversity`
    held_out: float = np.nan  # the best model's log-likelihood on held-out frames, where it was measured


@dataclass(frozen=True, eq=False)
class Run:
    """A finished training run, as `fit` returns it.

    Attributes
    ----------
    model : Mixture
        The best model that was found.
    log_likelihood : float
        Its mean log-likelihood on the training frames, in nats per frame.
    iterations, passes, seconds
        The work that it took. A pass evaluates one model on all frames. A process's first run also spends
        seconds on loading or compiling the inner loops.
    stop_reason : str
        "converged", "max_iter", "max_passes", or "stopped" if the snapshots ended early.
    history : DataFrame
        A row for each iteration.
    """

    model: Mixture
    log_likelihood: float
    iterations: int
    passes: float
    seconds: float
    stop_reason: str
    records: list[Record]

    @classmethod
    def of(cls, snapshots: Iterable[Snapshot]) -> Run:
        """Record all these `snapshots`, such as those of `train`."""
        return Recorder(snapshots).finish()

    @cached_property
    def history(self) -> pd.DataFrame:
        """A row for each iteration. `log_likelihood` is the best so far."""

        return pd.DataFrame(self.records).dropna(axis="columns", how="all")

    def plot(self, against: str = "passes") -> Figure:
        """The log-likelihood as training went on, `against` "passes", "iteration" or "seconds"."""
        return plots.plot_run(self, against)

    def __repr__(self) -> str:
        return (
            f"Run({self.log_likelihood:.4f} nats per frame after {self.passes:,.0f} passes "
            f"and {self.seconds:.3f} s, stop_reason={self.stop_reason!r})"
        )

    def _repr_html_(self) -> str:
        last = self.history.tail(1)[["log_likelihood", "iteration", "passes", "seconds"]]
        return last.assign(stop_reason=self.stop_reason, model=repr(self.model)).to_html(
            index=False, border=0
        )


class Recorder(Iterator[Snapshot]):
    """Hands on a trainer's snapshots, and keeps a `Record` of each. Every history comes from here.

    Scoring `held_out` frames takes time, so it is done at the end, and before that only when the work has
    doubled or has grown by `held_out_gap` passes.
    """

    def __init__(
        self, snapshots: Iterable[Snapshot], held_out: Frames | None = None, held_out_gap: float = 0
    ) -> None:
        self.records: list[Record] = []
        self.fitness: list[np.ndarray] = []  # of each particle, for each record
        self.finished = False
        self._snapshots, self._held_out, self._gap, self._due = iter(snapshots), held_out, held_out_gap, 0.0

    def __next__(self) -> Snapshot:
        self._last = now = next(self._snapshots)
        held_out, mean = np.nan, float(now.fitness.sum()) / len(now.fitness)
        if self._held_out and (now.stop_reason or now.passes >= self._due):
            self._due = now.passes + min(now.passes, self._gap)
            held_out = float(evaluate(now.best, self._held_out).fitness[0])
        self.fitness.append(now.fitness)
        self.records.append(
            Record(now.iteration, now.passes, now.seconds, now.log_likelihood, mean, now.diversity, held_out)
        )
        self.finished = now.stop_reason is not None
        return now

    @property
    def passes(self) -> float:
        return self.records[-1].passes if self.records else 0

    def finish(self) -> Run:
        """Record the snapshots that are left, and return the whole run."""
        with serial_blas:  # once for the whole run is quicker than once for each pass
            for _ in self:
                pass
        last, reason = self._last, self._last.stop_reason or "stopped"
        return Run(
            last.model, last.log_likelihood, last.iteration, last.passes, last.seconds, reason, self.records
        )


def train(
    X: Any,
    n_components: int = COMPONENTS.default,
    *,
    method: str | Method = "hpso",
    seed: int | None = SEED.default,
    init: Mixture | None = None,
    sample_weight: Any = None,
    **options: Any,
) -> Iterator[Snapshot]:
    """Train as `fit` does, with the same parameters, but yield a `Snapshot` after each iteration.

    Break out of the loop to stop early.
    """
    started = time.perf_counter()
    method = method_of(method)
    like_init = {"covariance_type": init.covariance_type} if isinstance(init, Mixture) else {}
    settings = method.configure(like_init | method.options | options)
    n_components = COMPONENTS.check("n_components", n_components)
    if init is not None and not (isinstance(init, Mixture) and init.n_components == n_components):
        raise HPSOError(f"init must be a Mixture of {n_components} components, the same as n_components.")
    with serial_blas:
        seed = None if seed is None else SEED.check("seed", seed)
        problem = Problem(X, n_components, settings, seed, init, sample_weight)
    return _timed(supervised(method, problem, settings), problem, time.perf_counter() - started)


def _timed(snapshots: Iterator[Snapshot], problem: Problem, seconds: float) -> Iterator[Snapshot]:
    resumed = time.perf_counter()
    for iteration, snapshot in enumerate(snapshots):
        seconds += time.perf_counter() - resumed
        snapshot.iteration, snapshot.passes, snapshot.seconds = iteration, problem.passes, seconds
        yield snapshot
        resumed = time.perf_counter()


@lists_settings(_SETTINGS)
def fit(
    X: Any,
    n_components: int | str = COMPONENTS.default,
    *,
    method: str | Method = "hpso",
    seed: int | None = SEED.default,
    init: Mixture | None = None,
    sample_weight: Any = None,
    **options: Any,
) -> Run:
    """Train a Gaussian mixture, and return the `Run`, whose `model` is the result.

    Parameters
    ----------
    X : array of shape (T, L)
        The data: a row for each of T frames, and a column for each of L features.
    n_components : int or "bic"
        M, the number of Gaussians. "bic" tries several, and keeps the best by Bayes' information criterion.
    method : str or Method
        "em" is expectation-maximisation, "hpso" the paper's swarm, "restarts" the best of many EM runs, and
        "hpso+" our stronger swarm. "hpso-ensemble" keeps all its particles, in 40 M components.
        "ga-em", "de", "random-swap" and "annealing" are published rivals. A `Method` is your own.
    seed : int or None
        The same seed repeats a run on any number of cores. None draws a fresh one.
    init : Mixture or None
        A model to start from, in place of the K-means one.
    sample_weight : array of shape (T,), or None
        How many frames each row stands for.
    **options
        The method's settings, which are listed below.

    Examples
    --------
    >>> fit([[0.0], [0.2], [5.0], [5.2]], 2).model.weights
    array([0.5, 0.5])
    """

    def run(size: Any) -> Run:
        return Run.of(
            train(X, size, method=method, seed=seed, init=init, sample_weight=sample_weight, **options)
        )

    if not (isinstance(n_components, str) and n_components == "bic"):
        return run(n_components)
    if init is not None:
        raise HPSOError(
            'A given start fixes the number of components. Leave it out, or do not ask for "bic".'
        )
    frames = training_frames(frame_array(X), sample_weight)
    return best_by_bic(run, len(frames), frames.mass)
