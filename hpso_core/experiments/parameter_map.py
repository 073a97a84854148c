"""HPSO's gain over EM on a grid of any two of its settings, from several seeds."""

from collections import deque
from collections.abc import Iterator
from copy import copy
from dataclasses import dataclass
from itertools import product
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from hpso_core.errors import HPSOError
from hpso_core.experiments.fairness import fair_options, for_swarm
from hpso_core.experiments.statistics import ALPHA, paired_test
from hpso_core.mixture.checks import frame_array
from hpso_core.settings import Spec
from hpso_core.training.run import Recorder, Run, train
from hpso_core.training.settings import COMPONENTS, PAPER_PASSES, SEED, HPSOSettings
from hpso_core.training.snapshot import Snapshot

SEEDS = Spec(5, "Seeds per cell", "Each cell is the mean over this many starts.", int, low=1, high=100)
EQUAL_WORK = Spec(False, "Equal work", f"Stop every cell at the paper's {PAPER_PASSES:,} passes.", bool)
ROUNDING = 1e-4  # nats per frame
_SPECS = HPSOSettings.specs()
Cell = tuple[int, int]  # column and row


def _paper(name: str) -> float:
    """The paper has no schedule, so a setting ends as it starts."""
    return _SPECS[name.removesuffix("_end")].default


@dataclass(frozen=True)
class Axis:
    """The values that one side of the map takes. Further `settings` keep their proportion to the first."""

    settings: tuple[str, ...]
    values: tuple[float, ...]
    label: str
    symbol: str  # or a short name

    @property
    def paper(self) -> int:
        """Where the paper's value is."""
        return self.values.index(_paper(self.settings[0]))

    def options(self, place: int) -> dict[str, Any]:
        scale = self.values[place] / self.values[self.paper]
        return {name: _SPECS[name].kind(round(scale * _paper(name), 9)) for name in self.settings}


_PULLS = (0, 0.25, 0.5, 1, 2, 3, 4)
AXES = {
    "w": Axis(("w",), (0, 0.1, 0.3, 0.5, 0.7, 0.9, 1.2), "Inertia w", "w"),
    "w_end": Axis(("w_end",), (0, 0.1, 0.3, 0.5, 0.7, 0.9, 1.2), "Last inertia", "last w"),
    "c1": Axis(("c1",), _PULLS, "Own pull c₁", "c₁"),
    "c2": Axis(("c2",), _PULLS, "Swarm pull c₂", "c₂"),
    "population": Axis(("population",), (1, 2, 3, 5, 10, 15, 25), "Population N", "N"),
    "em_steps": Axis(("em_steps",), (0, 1, 2, 3, 5, 7, 10), "EM steps", "EM steps"),
    "perturbation": Axis(
        ("mean_spread", "weight_spread", "variance_spread"),
        (0, 0.01, 0.05, 0.2, 0.5, 2, 5),
        "Perturbation s",
        "s",
    ),
}


class Lead(NamedTuple):
    """The cell with the highest mean gain, and whether its lead on the paper's cell is more than noise."""

    cell: Cell
    clear: bool


class ParameterMap:
    """HPSO's gain over EM in every cell of a 7 × 7 grid of two of its settings. Call `run` to fill it.

    Parameters
    ----------
    X, n_components
        As in `fit`.
    across, up : str
        The two axes, from "w", "w_end", "c1", "c2", "population", "em_steps" and "perturbation".
    seeds, seed : int
        How many seeds each cell gets, and the first. All cells share them, and so differ by settings alone.
    equal_work : bool
        Whether every cell gets the paper's 1,810 passes.
    **settings
        HPSO's other options, as in `fit`.

    Examples
    --------
    >>> ParameterMap([[0.0], [0.2], [5.0], [5.2]], 2, "w", "c2", seeds=1, max_iter=1).run().gains().shape
    (7, 7)
    """

    def __init__(
        self,
        X: Any,
        n_components: int = COMPONENTS.default,
        across: str = "em_steps",
        up: str = "perturbation",
        *,
        seeds: int = SEEDS.default,
        seed: int = SEED.default,
        equal_work: bool = EQUAL_WORK.default,
        **settings: Any,
    ) -> None:
        if across == up or not {across, up} <= AXES.keys():
            raise HPSOError(f"The axes are {across!r} and {up!r}. Choose two of: {', '.join(AXES)}.")
        self.across, self.up = AXES[across], AXES[up]
        if mapped := settings.keys() & {*self.across.settings, *self.up.settings}:
            raise HPSOError(f"{min(mapped)} is both set and on an axis. Do one or the other.")
        if EQUAL_WORK.check("equal_work", equal_work):
            settings = {"max_passes": PAPER_PASSES, "max_iter": PAPER_PASSES} | settings
        self.X, self.n_components, self.settings = frame_array(X), n_components, settings
        self._fair = fair_options(["em", "em-converged", "hpso"], for_swarm("hpso", settings))
        self.seeds = range(SEED.check("seed", seed), seed + SEEDS.check("seeds", seeds))
        self.paper: Cell = (self.across.paper, self.up.paper)
        cells = product(range(len(self.across.values)), range(len(self.up.values)))
        # The map fills outwards from the paper's cell.
        order = sorted(cells, key=lambda cell: np.hypot(*np.subtract(cell, self.paper)))
        self.runs: dict[Cell, list[Run]] = {cell: [] for cell in order}  # one for each seed so far
        self.baselines: dict[str, list[Run]] = {"em": [], "em-converged": []}

    def options(self, cell: Cell) -> dict[str, Any]:
        """`fit`'s keywords for a cell."""
        return self.settings | self.across.options(cell[0]) | self.up.options(cell[1])

    def advance(self, first: Cell | None = None) -> Iterator[Snapshot]:
        """Finish the `first` cell, then fill the map seed by seed, yielding after each iteration.

        It takes up where an abandoned call left off.
        """
        for cell, count in [
            *([(first, len(self.seeds))] if first else []),
            *((cell, count + 1) for count in range(len(self.seeds)) for cell in self.runs),
        ]:
            while (done := len(self.runs[cell])) < count:
                for runner, runs in self.baselines.items():
                    if len(runs) == done:
                        yield from self._add(runs, self._fair[runner])
                yield from self._add(self.runs[cell], self.options(cell))

    def _add(self, runs: list[Run], options: dict[str, Any]) -> Iterator[Snapshot]:
        recorder = Recorder(train(self.X, self.n_components, seed=self.seeds[len(runs)], **options))
        yield from recorder
        runs.append(recorder.finish())

    def run(self) -> Self:
        """Fill the whole map."""
        deque(self.advance(), maxlen=0)
        return self

    def so_far(self) -> ParameterMap:
        """A copy to read, which stays as it is while the map fills."""
        made = copy(self)
        made.runs = {cell: runs[:] for cell, runs in self.runs.items()}
        made.baselines = {runner: runs[:] for runner, runs in self.baselines.items()}
        return made

    @property
    def done(self) -> int:
        return sum(map(len, self.runs.values()))

    @property
    def total(self) -> int:
        return len(self.runs) * len(self.seeds)

    def over_em(self, runs: list[Run]) -> np.ndarray:
        """Each run's gain over EM from the same seed, in nats per frame."""
        pairs = zip(runs, self.baselines["em"], strict=False)
        return np.array([run.log_likelihood - em.log_likelihood for run, em in pairs])

    def gains(self) -> np.ndarray:
        """The mean gain of each cell, indexed [row, column]. NaN where none has been run."""
        gains = np.full((len(self.up.values), len(self.across.values)), np.nan)
        for (column, row), runs in self.runs.items():
            if runs:
                gains[row, column] = self.over_em(runs).mean()
        return gains

    def lead(self) -> Lead:
        """Of a finished map, by a one-sided paired t-test. Bonferroni's correction allows for the picking."""
        cell = max(self.runs, key=lambda cell: self.over_em(self.runs[cell]).mean())
        gaps = self.over_em(self.runs[cell]) - self.over_em(self.runs[self.paper])
        _, p = paired_test(gaps[None], ROUNDING**2)
        return Lead(cell, p / 2 * (len(self.runs) - 1) < ALPHA)

    def table(self) -> pd.DataFrame:
        """A row for each run."""
        return pd.DataFrame(
            self.options(cell)
            | {"seed": seed, "passes": run.passes, "log_likelihood": run.log_likelihood, "gain": gain}
            for cell, runs in sorted(self.runs.items())
            for seed, run, gain in zip(self.seeds, runs, self.over_em(runs), strict=False)
        )
