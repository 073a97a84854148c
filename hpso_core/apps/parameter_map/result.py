"""What the Parameter map page shows."""

from dataclasses import dataclass

import pandas as pd
from matplotlib.figure import Figure

from hpso_core.apps.result import Result
from hpso_core.apps.text import TIE, call, gap_words
from hpso_core.experiments.parameter_map import Cell, ParameterMap
from hpso_core.experiments.presets import preset
from hpso_core.plots.parameter_map import cell_name, plot_map
from hpso_core.plots.style import signed
from hpso_core.training.settings import PAPER_PASSES, HPSOSettings


@dataclass(frozen=True, eq=False, repr=False)
class MapResult(Result):
    """The map as it was `seen`, and the runs of one `cell`."""

    seen: ParameterMap
    cell: Cell

    name, about = "map", "HPSO's gain over EM for each pair of values, and one cell's runs"

    @property
    def scene(self) -> object:
        return self.inputs["data"], self.inputs["axes"]

    def sentence(self) -> str:
        runs = f"{self.seen.done:,} of {self.seen.total:,} runs"
        if self.finished:
            return map_sentence(self.seen)
        if self.stopped:
            return f"Stopped after {runs}. Cells that lack some seeds say how many they have. Run goes on."
        return f"Mapping: {runs} are done. Click a cell to see its runs."

    def figure(self, reuse: Figure | None = None) -> Figure:
        return plot_map(self.seen, self.cell, preset(self.inputs["data"]).axis_labels, reuse=reuse)

    def table(self) -> pd.DataFrame:
        return self.seen.table()

    def code(self) -> list[str]:
        grid, (across, up) = self.seen, self.inputs["axes"]
        cell = {"seed": grid.seeds[0], **grid.options(self.cell)}
        return [
            "from hpso_core import ParameterMap, fit, preset",
            "from hpso_core.plots import plot_map",
            "",
            f"X = preset({self.inputs['data']!r}).X",
            f"print({call('fit', 'X', str(grid.n_components), **cell)})  # the chosen cell's first run",
            f"grid = {call('ParameterMap', 'X', across=across, up=up, **self.inputs['options'])}.run()",
            f"plot_map(grid, {self.cell})",
        ]


def map_sentence(grid: ParameterMap) -> str:
    """What the paper's values gain, and whether any cell does clearly better."""
    gains, (cell, clear) = grid.gains(), grid.lead()
    paper, best, work = gains[grid.paper[::-1]], gains[cell[::-1]], grid.runs[cell][0].passes
    passes = grid.runs[grid.paper][0].passes
    first = f"{_starred(grid)} HPSO ends {gap_words(paper)} EM, for {passes:,.0f} passes."
    seeds = f"{len(grid.seeds)} seed{'s' * (len(grid.seeds) > 1)}"
    if best - paper < TIE:
        return f"{first} Over {seeds}, no cell does better."
    verdict = (
        f"a lead that holds over {seeds}" if clear else f"but with {seeds} that lead is within the noise"
    )
    return f"{first} The best cell ({cell_name(grid, cell)}) has {signed(best)} for {work:,.0f}, {verdict}."


def _starred(grid: ParameterMap) -> str:
    """What the starred cell is. It is the paper's method only if nothing off the axes was changed."""
    settings = HPSOSettings(**grid.settings).changed().items()
    changed = {
        name: value for name, value in settings if value != PAPER_PASSES
    }  # Equal work sets the limits so
    if not changed:
        return "At the paper's values"
    first, *more = (f"{HPSOSettings.specs()[name].label} = {value}" for name, value in changed.items())
    others = f" and {len(more)} more" if more else ""
    return f"At the star, with other settings than the paper's ({first}{others}),"
