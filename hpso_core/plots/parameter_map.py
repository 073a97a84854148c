"""A parameter map as a heat map, beside the runs of one chosen cell."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from matplotlib.collections import LineCollection, PathCollection
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from matplotlib.path import Path
from matplotlib.textpath import TextPath
from matplotlib.transforms import IdentityTransform

from hpso_core.experiments.parameter_map import Axis, Cell, ParameterMap
from hpso_core.experiments.presets import AXIS_LABELS
from hpso_core.plots.mixtures import Ellipses, add_points
from hpso_core.plots.style import AGAINST, COLOURS, GAIN, INK, MUTED, Sheet, gain_ticks, number, round_up
from hpso_core.training.run import Run

SIZE = (940, 506)
# Tints of EM's and HPSO's colours, pale enough for dark numbers.
SHADES = LinearSegmentedColormap.from_list("gain", ["#5aa3cd", "#faf8f5", "#e3873f"]).with_extremes(
    bad="#f1f3f7"
)


@lru_cache(maxsize=1024)
def _lettering(text: str, size: float) -> Path:
    """Text as a centred outline. A collection of these draws ten times as fast as `Text`."""
    path = TextPath((0, 0), text, size=size)
    return Path(path.vertices - (path.vertices[:, 0].max() / 2, 3.5), path.codes)


def _series(run: Run, measure: str, less: float = 0) -> np.ndarray:
    """Passes and a measure, as the two columns of a line."""
    return np.array([(record.passes, getattr(record, measure) - less) for record in run.records])


def cell_name(grid: ParameterMap, cell: Cell) -> str:
    return ", ".join(
        f"{axis.symbol} = {axis.values[place]:g}"
        for axis, place in zip((grid.across, grid.up), cell, strict=True)
    )


class _MapFigure(Sheet):
    """`move_to` changes only animated artists, and changes limits only in round steps."""

    def __init__(self, X: np.ndarray, axis_labels: Sequence[str], across: Axis, up: Axis) -> None:
        super().__init__(*SIZE)
        self.map = self.add_subplot(position=(0.072, 0.10, 0.435, 0.835))
        self.scale = self.add_subplot(position=(0.515, 0.10, 0.011, 0.835))
        self.progress = self.add_subplot(position=(0.665, 0.595, 0.315, 0.34))
        self.diversity = self.add_subplot(position=(0.665, 0.10, 0.14, 0.31))
        self.model = self.add_subplot(position=(0.83, 0.10, 0.15, 0.31))
        self.target, self.target_steps = self.map, len(across.values)
        self._draw_map(across, up)

        self.progress.set(xlabel=AGAINST["passes"], ylabel="Gain (nats)")
        self.diversity.set(title="Diversity", xlabel="Passes", ylabel="Spread (σ)")
        gain_ticks(self.progress.yaxis, 4)
        self.diversity.locator_params("x", nbins=2)
        self.diversity.locator_params("y", nbins=3)
        self.progress.axhline(0, color=COLOURS["em"], linewidth=1.6, label="EM")
        self._converged = self.progress.axhline(0, color=COLOURS["em-converged"], zorder=1.9, animated=True)
        self.progress.plot([], [], color=COLOURS["em-converged"], label="Converged")
        self.progress.plot([], [], color=COLOURS["hpso"], label="HPSO")
        self.progress.legend(
            loc="lower right",
            ncols=3,
            fontsize=9,
            columnspacing=0.8,
            handlelength=0.8,
            handletextpad=0.4,
            borderaxespad=0.1,
        )
        self._lines = [LineCollection([], colors=COLOURS["hpso"], animated=True, zorder=3) for _ in range(2)]
        for axes, lines in zip((self.progress, self.diversity), self._lines, strict=True):
            axes.add_collection(lines, autolim=False)
        heading: dict[str, Any] = {"fontsize": 10.5, "weight": "bold", "color": INK, "animated": True}
        self._name = self.progress.annotate("", (0, 1), (0, 7), "axes fraction", "offset points", **heading)
        add_points(self.model, X[:, :2], (axis_labels[0], ""), size=3)
        self.model.set(title="Model", xticks=[], yticks=[])
        self._ellipses = Ellipses(self.model, COLOURS["hpso"], animated=True, scale=0.6)

    def stack_panels(self, width: float) -> None:
        self.scale.set_visible(False)  # the cells need the room, and their numbers say the same
        super().stack_panels(width)
        self._star.set_text("★")
        self._write_numbers()

    def _write_numbers(self) -> None:
        texts = [re.sub(r"(?<=[+−])0", "", text) for text in self._texts] if self.stack else self._texts
        sizes = [7.5 if "/" in text else 8 if self.stack else 9.5 if len(text) < 6 else 8.5 for text in texts]
        self._numbers.set_paths(list(map(_lettering, texts, sizes, strict=True)))

    def _draw_map(self, across: Axis, up: Axis) -> None:
        columns, rows = len(across.values), len(up.values)
        self._cells = self.map.pcolormesh(
            range(columns),
            range(rows),
            np.zeros((rows, columns)),
            cmap=SHADES,
            ec="white",
            lw=1.5,
            animated=True,
        )
        self._numbers = PathCollection(
            [],
            sizes=[1],
            facecolors=INK,
            offset_transform=self.map.transData,
            linewidths=0,
            animated=True,
            zorder=2,
        )
        self._numbers.set_transform(IdentityTransform())
        self.map.add_collection(self._numbers, autolim=False)
        self.map.set(title=GAIN, xlabel=across.label, ylabel=up.label)
        for axis, side in ((self.map.xaxis, across), (self.map.yaxis, up)):
            axis.set_ticks(range(len(side.values)), [f"{value:g}" for value in side.values])
            axis.get_ticklabels()[side.paper].set(weight="bold", color=INK)
        marks: dict[str, Any] = {"animated": True, "zorder": 4, "clip_on": False}
        self._star = self.map.text(
            across.paper, up.paper + 0.2, "★ paper", ha="center", fontsize=8, color=INK, **marks
        )
        self._chosen = Rectangle((0, 0), 1, 1, fill=False, ec=INK, lw=2, **marks)
        self.map.add_patch(self._chosen)
        self.scale.imshow(np.linspace(0, 1, 64)[:, None], cmap=SHADES, origin="lower", aspect="auto")
        self.scale.set(xticks=[], yticks=[])
        for words, height, end in (("EM ahead", 0, "bottom"), ("HPSO ahead", 1, "top")):
            self.scale.text(
                1.5,
                height,
                words,
                rotation=90,
                va=end,
                color=MUTED,
                fontsize=9.5,
                transform=self.scale.transAxes,
            )
        for axes in (self.map, self.scale):
            axes.grid(False)
            axes.spines[:].set_visible(False)

    def move_to(self, grid: ParameterMap, cell: Cell) -> None:
        gains = grid.gains()
        rows, columns = np.nonzero(~np.isnan(gains))
        known = gains[rows, columns]
        # Cells without EM steps can fall far behind, and must not wash out the others.
        limit = max(0.02, known.max(initial=0))
        self._cells.set(array=np.ma.masked_invalid(gains), clim=(-limit, limit))
        digits = 3 if limit < 0.1 else 2
        self._texts = [number(gain, f"+.{digits}f") if round(gain, digits) else "0" for gain in known]
        places: list[tuple[float, float]] = list(zip(columns, rows, strict=True))
        for (column, row), runs in grid.runs.items():
            if 0 < len(runs) < len(grid.seeds):  # its mean is over fewer seeds than the others' may be
                self._texts.append(f"{len(runs)}/{len(grid.seeds)}")
                places.append((column, row - 0.3))
        self._write_numbers()
        self._numbers.set_offsets(np.reshape(places, (-1, 2)))
        self._chosen.set_xy((cell[0] - 0.5, cell[1] - 0.5))
        self._name.set_text(cell_name(grid, cell))
        self._show_runs(grid, grid.runs[cell], limit)

    def _show_runs(self, grid: ParameterMap, runs: list[Run], limit: float) -> None:
        for lines in self._lines:
            lines.set_visible(bool(runs))
        if not runs:
            self._ellipses.show(None)
            return
        bases = zip(runs, grid.baselines["em"], strict=False)
        progress = [_series(run, "log_likelihood", em.log_likelihood) for run, em in bases]
        diversity = [_series(run, "diversity") for run in runs]
        for lines, series in zip(self._lines, (progress, diversity), strict=True):
            lines.set(
                segments=series, linewidth=[2.2, *[1] * (len(runs) - 1)], alpha=[1, *[0.4] * (len(runs) - 1)]
            )
        self._converged.set_ydata([grid.over_em(grid.baselines["em-converged"]).mean()] * 2)
        ends = grid.over_em(runs)
        high = round_up(max(0.05, limit, 1.1 * ends.max()))
        self.progress.set_ylim(-round_up(max(high, -1.4 * ends.min())), high)
        self.diversity.set_ylim(0, round_up(max(1, *(series[:, 1].max() for series in diversity))))
        for axes in (self.progress, self.diversity):
            axes.set_xlim(0, max(run.passes for run in runs))
        self._ellipses.show(runs[0].model)


def plot_map(
    grid: ParameterMap,
    cell: Cell | None = None,
    axis_labels: Sequence[str] = AXIS_LABELS,
    *,
    reuse: Any = None,
) -> Figure:
    """The map `grid` (of two or more features), and the runs of one `cell`: by default, the paper's."""
    figure = reuse or _MapFigure(grid.X, axis_labels, grid.across, grid.up)
    figure.move_to(grid, cell or grid.paper)
    return figure
