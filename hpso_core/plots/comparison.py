"""The figures of a comparison's errors. Each takes `Results`, whole or partial, and returns a new figure."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.colors import PowerNorm
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from scipy.special import ndtri

from hpso_core.errors import HPSOError
from hpso_core.experiments.results import NOISE, Results, condition_label, entry_label, size_label
from hpso_core.experiments.settings import CONDITION, label_of
from hpso_core.plots.style import (
    COLOURS,
    FAINT,
    INK,
    MUTED,
    SEQUENTIAL,
    Sheet,
    method_colours,
    new_figure,
    shortened,
)

WIDTH = 1000
MARKERS = "osD^v<>"
MAX_PANELS, MAX_ROWS, MAX_LINES, MAX_NAMED = 6, 24, 8, 12
DET_TICKS = np.array([0.1, 0.5, 2, 5, 10, 20, 50])


def colours_of(results: Results) -> dict[str, str]:
    return method_colours({name: each["colour"] for name, each in results.about["own_methods"].items()})


def plot_errors(results: Results, width: int = WIDTH) -> Figure:
    """The paper's Table 2 as a picture, `width` pixels wide: each error with its 95% interval."""
    figure = plot_intervals(
        _by_condition(results.errors),
        "error",
        "Identification error (%), with its 95% interval",
        width,
        colours_of(results),
    )
    figure.axes[0].set_xlim(left=0)
    return figure


def plot_differences(results: Results, width: int = WIDTH) -> Figure:
    """Each method's error minus the baseline's on the same clips. Hollow marks are within the noise."""
    tests = baseline_tests(results, "error")
    if tests.empty:
        raise HPSOError("These results have only one method, so there is no difference to draw.")
    sizes = tests[["components", "rival_components"]].max(axis=1)
    label = f"Error minus that of {label_of(tests.rival.iloc[0])} (points)."
    label += " Left is better; hollow marks are within the noise"
    panels = _by_condition(tests.assign(components=sizes, hollow=tests.verdict == NOISE))
    return plot_intervals(panels, "difference", label, width, colours_of(results))


def _by_condition(table: pd.DataFrame) -> dict[str, pd.DataFrame]:
    groups = table.groupby(table.apply(condition_label, axis=1), sort=False)
    return {title[0].upper() + title[1:]: rows for title, rows in list(groups)[:MAX_PANELS]}


def baseline_tests(results: Results, measure: str) -> pd.DataFrame:
    """The tests of every other method against the first."""
    tests, baseline = results.tests, results.about["settings"]["methods"][0]
    if tests.empty:
        return tests
    return tests[(tests.measure == measure) & (tests.rival == baseline) & (tests.method != baseline)]


def plot_intervals(
    panels: Mapping[str, pd.DataFrame],
    value: str,
    xlabel: str,
    width: int = 880,
    colours: Mapping[str, str] | None = None,
) -> Figure:
    """Titled `panels`, each of some rows of a results table: the column `value`, on a line from low to high.

    Each method has a row, with a mark for each M.
    """
    table = pd.concat(panels.values())
    names = list(table.apply(entry_label, axis=1).unique()[:MAX_ROWS])
    colours = colours or method_colours(dict.fromkeys(name for name in table.method if name not in COLOURS))
    sizes = [size for size in table.components.unique() if size]
    columns = _columns(len(panels), 3)
    rows = -(-len(panels) // columns)
    figure = new_figure(width, 70 + rows * (60 + len(names) * (16 + 13 * max(len(sizes), 1))))
    grid = figure.subplots(rows, columns, sharex=True, sharey=True, squeeze=False).ravel()
    for panel, (title, own) in zip(grid, panels.items(), strict=False):
        for row in (row for row in own.to_dict("records") if entry_label(row) in names):
            rank = sizes.index(row["components"]) if row["components"] else max(len(sizes) - 1, 0) / 2
            y = names.index(entry_label(row)) + 0.6 * ((rank + 0.5) / max(len(sizes), 1) - 0.5)
            colour = colours[row["method"]]
            marker = MARKERS[int(rank) % len(MARKERS)] if row["components"] else "P"
            panel.plot([row["low"], row["high"]], [y, y], color=colour, linewidth=2)
            panel.plot(
                row[value],
                y,
                marker,
                color=colour,
                mfc="white" if row.get("hollow") else colour,
                ms=7,
                clip_on=False,
            )
        panel.axvline(0, color=INK, linewidth=1, zorder=1)
        panel.set_title(title)
        panel.grid(False, axis="y")
    for panel in grid[len(panels) :]:
        panel.remove()
    grid[0].set_yticks(range(len(names)), names)
    grid[0].set_ylim(len(names) - 0.5, -0.5)
    figure.supxlabel(xlabel)
    marks = [
        Line2D([], [], marker=MARKERS[rank % len(MARKERS)], linestyle="", color=MUTED, label=f"M={size}")
        for rank, size in enumerate(sizes)
    ]
    if marks:
        figure.legend(handles=marks, ncols=min(len(marks), 8))
    return figure


def _columns(panels: int, most: int) -> int:
    """Panels go in one row, or in two of equal length."""
    return panels if panels <= most else (panels + 1) // 2


def choose(table: pd.DataFrame, **wanted: Any) -> pd.DataFrame:
    """The rows of one M and condition: those `wanted`, or else the last M and the first condition."""
    for name in ("train_seconds", *CONDITION, "components"):
        if name in table:
            usual = table[name].max() if name == "components" else table[name].iloc[0]
            value = wanted.get(name, usual)
            if not (table[name] == value).any():
                raise HPSOError(
                    f"These results have no {name} of {value}. They have {table[name].unique().tolist()}."
                )
            table = table[(table[name] == value) | ((table[name] == 0) & (name == "components"))]
    return table


def lines(table: pd.DataFrame, results: Results) -> list[tuple[pd.DataFrame, dict[str, Any]]]:
    """The rows of each method and variant, with its label and colour. Of a long sweep, only some."""
    found, colours = [], colours_of(results)
    for method, rows in table.groupby("method", sort=False):
        variants = rows.variant.unique()
        shown = np.unique(np.linspace(0, len(variants) - 1, 4).round().astype(int))
        for index, dashes in zip(shown, ("-", "--", "-.", ":"), strict=False):
            own = rows[rows.variant == variants[index]]
            found.append(
                (own, {"label": entry_label(own.iloc[0]), "color": colours[method], "linestyle": dashes})
            )
    return found


def setting_label(table: pd.DataFrame) -> str:
    """The M and condition of rows that `choose` picked."""
    return ", ".join(filter(None, (size_label(table.components.max()), condition_label(table.iloc[0]))))


def plot_det(results: Results, width: int = 640, **wanted: Any) -> Figure:
    """Verification: misses against false accepts as the threshold moves. `wanted` picks M and a condition."""
    table, figure = choose(results.det, **wanted), new_figure(width, 440)
    panel = figure.subplots()
    ends = ndtri(np.array([0.001, 0.5]))
    panel.plot(ends, ends, color=FAINT, linewidth=1)
    for rows, style in lines(table, results):
        panel.plot(ndtri(rows.false_accept / 100), ndtri(rows.miss.clip(0.01, 99.99) / 100), **style)
    for axis in (panel.xaxis, panel.yaxis):
        axis.set_ticks(ndtri(DET_TICKS / 100), [f"{tick:g}" for tick in DET_TICKS])
    top = ndtri(np.clip(table.miss.max() / 100, 0.5, 0.99))
    panel.set(
        xlim=ends,
        ylim=(ends[0], top),
        xlabel="Other speakers accepted (%)",
        ylabel="True speakers missed (%)",
    )
    panel.set_title(f"Detection error trade-off: {setting_label(table)}")
    panel.legend(loc="upper right", frameon=True, edgecolor="none", framealpha=1)
    return figure


def plot_confusion(results: Results, width: int = WIDTH, **wanted: Any) -> Figure:
    """Who was named as whom, as a share of each speaker's clips. `wanted` picks M and a condition."""
    if results.confusion.empty:
        raise HPSOError(
            "Loaded results hold no confusion matrices. Run the comparison, or read confusion.csv."
        )
    table = choose(results.confusion, **wanted)
    names, shown = pd.Index(results.fits.speaker.unique()), lines(table, results)[:MAX_LINES]
    columns = _columns(len(shown), 4)
    rows, side = -(-len(shown) // columns), min(width // columns, 380)
    few = len(names) <= MAX_NAMED
    figure = new_figure(min(width, side * columns + 220), rows * (side - 15) + 80 + 50 * few)
    panels = figure.subplots(rows, columns, squeeze=False).ravel()
    short = [shortened(name) for name in names]
    for index, (panel, (cells, style)) in enumerate(zip(panels, shown, strict=False)):
        counts = np.zeros((len(names), len(names) + 1))  # the last column is for clips without speech
        counts[names.get_indexer(cells.speaker), names.get_indexer(cells.named)] = cells.clips
        shares = 100 * counts[:, :-1] / counts.sum(axis=1, keepdims=True).clip(1)
        image = panel.imshow(shares, colormaps[SEQUENTIAL], PowerNorm(0.4, 0, 100), interpolation="nearest")
        panel.set_title(style["label"])
        panel.grid(False)
        ticks = range(len(names) * few)
        panel.set_xticks(ticks, short if few else [], rotation=45, ha="right", rotation_mode="anchor")
        panel.set_yticks(ticks, short if few else [])
        panel.tick_params(labelleft=index % columns == 0)
        for (y, x), share in np.ndenumerate(shares if side / len(names) >= 36 else np.empty((0, 0))):
            if share >= 0.5:
                panel.text(
                    x,
                    y,
                    f"{share:.0f}",
                    ha="center",
                    va="center",
                    size=8.5,
                    color=INK if share > 30 else "white",
                )
    for panel in panels[len(shown) :]:
        panel.remove()
    bar = figure.colorbar(
        image, ax=list(panels[: len(shown)]), ticks=[0, 5, 20, 50, 100], shrink=0.8, pad=0.02
    )
    bar.set_label("Share of clips (%)", color=MUTED, size=9.5)
    figure.supxlabel(f"Rows are speakers, and columns the names given. {setting_label(table)}")
    return figure


def plot_speaker_errors(results: Results, seconds: float) -> Figure:
    """Identification errors by clip length with 95% intervals, and for each speaker on clips of `seconds`."""
    figure = Sheet()
    figure.subplots_adjust(left=0.065, right=0.985, bottom=0.105, top=0.93, wspace=0.45)
    lengths, speakers = figure.subplots(1, 2, width_ratios=(4, 3))
    methods = results.errors.method.unique()
    for place, method in enumerate(methods):
        shift, colour = 0.72 * ((place + 0.5) / len(methods) - 0.5), colours_of(results)[method]
        width = 0.68 / len(methods)
        rows = results.errors[results.errors.method == method]
        x = np.arange(len(rows)) + shift
        lengths.bar(x, rows.error, width, color=colour, label=label_of(method))
        lengths.vlines(x, rows.low, rows.high, color=INK, linewidth=1)
        for each, row in zip(x, rows.itertuples(), strict=True):
            lengths.text(
                each, row.high, f"{row.error:.1f}", ha="center", va="bottom", color=colour, fontsize=9
            )
        own = results.by_speaker.query("method == @method and test_seconds == @seconds")
        bars = speakers.barh(np.arange(len(own)) + shift, 100 * own.errors / own.clips, width, color=colour)
        counts = [f"{row.errors} of {row.clips}" for row in own.itertuples()]
        speakers.bar_label(bars, counts, padding=3, color=INK, fontsize=9)
    lengths.set_xticks(range(len(rows)), [f"{each:g}" for each in rows.test_seconds])
    lengths.set(
        title="All speakers, with 95% intervals", xlabel="Length of a test clip (s)", ylabel="Error (%)"
    )
    lengths.set_ylim(0, 1.25 * results.errors.high.max())
    lengths.grid(False, axis="x")
    lengths.legend(loc="upper right", ncols=len(methods))
    speakers.set_yticks(range(len(own)), [shortened(name) for name in own.speaker], color=INK)
    speakers.set(
        title=f"Each speaker, on {seconds:g} s clips", xlabel="Error (%)", ylim=(len(own) - 0.5, -0.5)
    )
    speakers.set_xlim(0, max(1, 1.25 * speakers.get_xlim()[1]))
    speakers.grid(False, axis="y")
    return figure
