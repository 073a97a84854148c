"""Plain charts of a few named series, for lessons. A method's key gives its label and colour."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.colors import Normalize
from matplotlib.figure import Figure

from hpso_core.experiments.settings import label_of
from hpso_core.plots.style import COLOURS, DIVERGING, INK, MUTED, SEQUENTIAL, new_figure, series_colour

FEW = 12  # a table with no more rows has each one named


def plot_curves(x: Any, curves: Mapping[str, Any], **axes_options: Any) -> Figure:
    """Each named curve against `x`. One with several columns is a bundle of thin lines.

    The keywords go to `Axes.set`: `xlabel`, `ylim` and so on.
    """
    figure = new_figure(880, 330)
    axes = figure.subplots()
    for place, (name, y) in enumerate(curves.items()):
        style: dict[str, Any] = {"linewidth": 1, "alpha": 0.5} if np.ndim(y) > 1 else {"linewidth": 2.2}
        lines = axes.plot(x, y, color=series_colour(place, name), **style)
        lines[0].set_label(label_of(name))
    axes.set(**axes_options)
    figure.legend(ncols=len(curves))
    return figure


def plot_dots(panels: Mapping[str, Mapping[str, Any]], xlabel: str, *, sharex: bool = False) -> Figure:
    """A titled panel for each set of named rows. A row has a dot for each value, and a bar at their mean."""
    names = list(next(iter(panels.values())))
    figure = new_figure(880, 100 + 44 * len(names))
    grid = figure.subplots(1, len(panels), sharex=sharex, sharey=True, squeeze=False)[0]
    for axes, (title, rows) in zip(grid, panels.items(), strict=True):
        for row, name in enumerate(names):
            values = np.asarray(rows[name])
            heights = row + np.linspace(-0.25, 0.25, len(values))  # so that equal values can be counted
            axes.plot(values, heights, "o", color=COLOURS.get(name, MUTED), ms=5.5, mew=0, alpha=0.65)
            axes.vlines(values.mean(), row - 0.36, row + 0.36, color=INK, linewidth=1.6, zorder=1.9)
        axes.set(title=title, ylim=(len(names) - 0.5, -0.5))
        axes.grid(False, axis="y")
    grid[0].set_yticks(range(len(names)), [label_of(name) for name in names], color=INK, fontsize=10)
    figure.supxlabel(xlabel)
    return figure


def plot_histograms(
    groups: Mapping[str, Any], limits: tuple[float, float], mark: float = 0, **axes_options: Any
) -> Figure:
    """Each group's values, with a line at `mark`. Values beyond the `limits` count in the end bins."""
    figure = new_figure(880, 300)
    axes = figure.subplots()
    for name, values in groups.items():
        shares = np.full(len(values), 100 / len(values))
        style: dict[str, Any] = {"histtype": "stepfilled", "alpha": 0.6, "label": name}
        axes.hist(np.clip(values, *limits), bins=60, range=limits, weights=shares, **style)
    axes.axvline(mark, color=INK, linewidth=1.5)
    axes.set(ylabel="Share (%)", xlim=limits, **axes_options)
    figure.legend(ncols=len(groups))
    return figure


def plot_grids(panels: Mapping[str, pd.DataFrame], xlabel: str, ylabel: str, unit: str) -> Figure:
    """Each table as coloured cells, on one scale. If any number is negative, zero is white."""
    values = np.concatenate([table.to_numpy().ravel() for table in panels.values()])
    top, signed = np.abs(values).max(), values.min() < 0
    figure, scale = new_figure(880, 340), Normalize(-top * signed, top)
    grid = figure.subplots(1, len(panels), squeeze=False)[0]
    for axes, (title, table) in zip(grid, panels.items(), strict=True):
        image = axes.imshow(table, DIVERGING if signed else SEQUENTIAL, scale, aspect="auto")
        step = 1 if len(table) <= FEW else 5
        across = max(step, table.shape[1] // 6)  # or the numbers run together on a phone
        axes.set_xticks(range(0, table.shape[1], across), table.columns[::across])
        axes.set_yticks(range(0, len(table), step), table.index[::step])
        axes.set(title=title, xlabel=xlabel, ylabel=ylabel)
        axes.grid(False)
        for (y, x), value in np.ndenumerate(table if len(table) <= FEW and not signed else []):
            axes.text(x, y, f"{value:.0f}", ha="center", va="center", c=INK if value > top / 2 else "white")
    bar = figure.colorbar(image, ax=list(grid), pad=0.02)
    bar.set_label(unit, color=MUTED, size=9.5)
    bar.ax.tick_params(labelsize=9, labelcolor=MUTED)
    return figure
