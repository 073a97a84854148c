"""The paper's Figure 3: HPSO against EM on one speaker, beside the controls that make the race fair."""

import os
import threading
from collections import deque
from collections.abc import Generator, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing
from contextvars import copy_context
from copy import copy
from dataclasses import dataclass
from functools import cache
from typing import Any, Self

import numpy as np
import pandas as pd
lazy from matplotlib.figure import Figure

from hpso_core import plots
from hpso_core.errors import HPSOError
from hpso_core.experiments.fairness import fair_options, for_swarm
from hpso_core.experiments.settings import distinct_methods, label_of, name_of
from hpso_core.experiments.statistics import ALPHA, spread_test
from hpso_core.experiments.warming import load_trainers
from hpso_core.mixture.checks import frame_array
from hpso_core.mixture.engine import Frames, thread_map
from hpso_core.mixture.engine.threads import limit_threads
from hpso_core.speech.bundled import voices
from hpso_core.speech.corpus.sources import load_audio
from hpso_core.speech.features import DEFAULT, analyse
from hpso_core.training.methods import method_of
from hpso_core.training.run import Record, Recorder, train
from hpso_core.training.settings import COMPONENTS, SEED, HPSOSettings
from hpso_core.training.snapshot import Snapshot

RUNNERS = ("em", "em-converged", "hpso", "restarts", "hpso+")
MOST_RUNNERS = 10
MEASUREMENTS = 32  # the held-out likelihood costs time, so it is taken about this often


@cache
def _frames(speaker: str, split: str) -> np.ndarray:
    recordings = voices().part(split).by_speaker()
    if speaker not in recordings:
        raise HPSOError(f"There is no bundled voice {speaker!r}. Choose from: {', '.join(recordings)}.")
    return np.vstack([analyse(load_audio(recording), DEFAULT).frames for recording in recordings[speaker]])


def voice_frames(speaker: str, seconds: float = np.inf) -> tuple[np.ndarray, np.ndarray]:
    """The features of a bundled voice: its training frames and its held-out frames, each of shape (T, 24).

    Parameters
    ----------
    speaker : str
        "English", "French", "Italian man", "Italian woman" or "Russian".
    seconds : float
        The most training speech to return. There are about 28 s.
    """
    training = _frames(speaker, "train")
    count = round(min(len(training), 1000 * seconds / DEFAULT.hop_ms))
    return training[:count].copy(), _frames(speaker, "test").copy()


def _when_asked(X: np.ndarray, options: dict[str, Any]) -> Iterator[Snapshot]:
    """`train`, but even its K-means start waits for the first step, which is taken in the background."""
    yield from train(X, **options)


@cache
def _background_thread(process_id: int) -> ThreadPoolExecutor:
    """Races take turns here, so that abandoned ones cannot pile up. Threads do not survive a fork."""
    return ThreadPoolExecutor(1, "hpso-race")


class Race:
    """EM, converged EM, HPSO, restarts and HPSO+ on the same frames and seed. Call `run` to finish it.

    Parameters
    ----------
    X, held_out : arrays of shape (T, L)
        The frames to train on, and other frames of the same voice that show whether a gain carries over.
    n_components, seed
        As in `fit`.
    methods : list of str or Method
        Who runs. EM and HPSO always do, since the others are measured from the one and get the other's work.
    earlier : Race or None
        A race on the same frames, whose finished runs are kept if no change touches them.
    **settings
        HPSO's options, as in `fit`. Its rivals share its start, its floors and its work.

    Examples
    --------
    >>> Race(*voice_frames("French"), n_components=4, max_iter=2).run().results()["hpso"].passes
    130.0
    """

    def __init__(
        self,
        X: Any,
        held_out: Any,
        n_components: int = COMPONENTS.default,
        seed: int = SEED.default,
        *,
        methods: Any = RUNNERS,
        earlier: Race | None = None,
        **settings: Any,
    ) -> None:
        self.swarm = HPSOSettings.from_options(settings)
        self.budget = self.swarm.passes
        self.X = frame_array(X)
        given = distinct_methods(methods)
        runners = distinct_methods([*(each for each in ("em", "hpso") if each not in given), *given])
        self.methods = {name_of(each): method_of(each) for each in runners}
        if len(runners) > MOST_RUNNERS:
            raise HPSOError(f"A race has at most {MOST_RUNNERS} methods. For more, use compare.")
        load_trainers(self.X.dtype, runners, self.swarm.covariance_type)
        self.held_out = Frames.of(frame_array(held_out, self.X.shape[1]))
        self.options: dict[str, dict[str, Any]] = {}
        self.traces: dict[str, Recorder] = {}  # each runner's progress
        for runner, options in fair_options(runners, for_swarm("hpso", self.swarm.changed())).items():
            self.options[runner] = options = {"n_components": n_components, "seed": seed, **options}
            if earlier and self._repeats(earlier, runner):
                self.traces[runner] = earlier.traces[runner]
            else:
                self.traces[runner] = Recorder(
                    _when_asked(self.X, options), self.held_out, self.budget / MEASUREMENTS
                )
        with limit_threads(1):  # as for every step, so that all runners' seconds mean the same
            self.traces["em"].finish()  # it is quick, and the others are measured from its result
            if not self.traces["hpso"].records:  # impossible settings fail here, and not half-way
                next(self.traces["hpso"])

    def _repeats(self, other: Race, runner: str) -> bool:
        # A user's function may have changed since.
        if not (self.methods[runner].base and runner in other.traces and other.traces[runner].finished):
            return False
        same_frames = np.array_equal(self.X, other.X) and np.array_equal(
            self.held_out.values, other.held_out.values
        )
        return same_frames and self.options[runner] == other.options[runner]

    def behind(self, passes: float) -> list[Recorder]:
        """The runs that have neither finished nor spent this much work."""
        return [trace for trace in self.traces.values() if not trace.finished and trace.passes < passes]

    def advance(self, passes: float = np.inf) -> Generator[None]:
        """Run until everyone has spent `passes` or finished, yielding often.

        Closing this pauses the race at once. Steps in progress end in the background, before any other race.
        """
        paused = threading.Event()
        work = _background_thread(os.getpid()).submit(copy_context().run, self._work, passes, paused)
        try:
            while not wait([work], 0.01).done:
                yield
        finally:
            paused.set()
        work.result()

    def _work(self, passes: float, paused: threading.Event) -> None:
        waiting, lock = self.behind(passes), threading.Lock()

        def step_whoever_is_behind(_: int) -> None:
            while not paused.is_set():
                with lock:
                    if not waiting:
                        return
                    waiting.remove(trace := min(waiting, key=lambda trace: trace.passes))
                with limit_threads(1):
                    next(trace)
                if trace in self.behind(passes):
                    waiting.append(trace)

        thread_map(step_whoever_is_behind, range(len(waiting)))

    def run(self) -> Self:
        """Run the race to its end."""
        deque(self.advance(), maxlen=0)
        return self

    def so_far(self) -> Race:
        """A copy to read, which stays as it is while the race goes on."""
        made = copy(self)
        made.traces = {runner: copy(trace) for runner, trace in self.traces.items()}
        for trace in made.traces.values():
            trace.records = trace.records[:]
        return made

    def results(self, passes: float = np.inf) -> dict[str, Record]:
        """Where each runner stands after this many `passes`. One with nothing to show yet is left out."""
        return {
            runner: record
            for runner, trace in self.traces.items()
            for record in trace.records
            if record.passes <= passes
        }

    def history(self) -> pd.DataFrame:
        """A row for each iteration of each runner."""
        rows = [(runner, *record) for runner, trace in self.traces.items() for record in trace.records]
        return pd.DataFrame(rows, columns=["method", *Record._fields])

    def plot(self, against: str = "passes") -> Figure:
        """The paper's Figure 3, `against` "passes", "iteration" or "seconds"."""
        return plots.plot_race(self, against)

    def __repr__(self) -> str:
        return self._standings().to_string()

    def _repr_html_(self) -> str:
        return self._standings().to_html(border=0)

    def _standings(self) -> pd.DataFrame:
        ends = self.results()
        table = pd.DataFrame(ends.values(), [label_of(runner) for runner in ends])
        return table[["log_likelihood", "held_out", "passes", "seconds"]].round(3)


@dataclass
class Seeds:
    """Finished races from one seed after another, to show how much each trainer depends on its start."""

    results: dict[int, dict[str, Record]]

    @classmethod
    def stream(cls, X: Any, held_out: Any, count: int, seed: int = 0, **options: Any) -> Iterator[Self]:
        """Race from `count` seeds, counting up from `seed`. Yields the growing results often."""
        found = cls({})
        for each in range(seed, seed + count):
            race = Race(X, held_out, seed=each, **options)
            with closing(race.advance()) as steps:
                yield from (found for _ in steps)
            found.results[each] = race.results()
            yield found

    def values(self, runner: str, measure: str = "log_likelihood") -> np.ndarray:
        return np.array([getattr(result[runner], measure) for result in self.results.values()])

    def spread(self, runner: str) -> float:
        """The standard deviation of the final training likelihood."""
        return float(self.values(runner).std(ddof=1))

    def steadier(self, first: str, second: str) -> str | None:
        """The runner with the smaller spread, or None if the gap is within the noise."""
        if spread_test(self.values(first), self.values(second)) > ALPHA:
            return None
        return min(first, second, key=self.spread)

    def table(self) -> pd.DataFrame:
        rows = [(seed, runner, *end) for seed, ends in self.results.items() for runner, end in ends.items()]
        return pd.DataFrame(rows, columns=["seed", "method", *Record._fields])
