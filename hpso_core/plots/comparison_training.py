"""The figures of a comparison's training: the paper's Figure 3 over all speakers, and sweeps."""

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter

from hpso_core.errors import HPSOError
from hpso_core.experiments.results import MEASURES, Results, entry_label
from hpso_core.experiments.settings import ENTRY
from hpso_core.plots.comparison import WIDTH, choose, lines, setting_label
from hpso_core.plots.style import AGAINST, FAINT, MUTED, new_figure

SWEEP_UNITS = {
    "train_likelihood": "Nats per frame",
    "held_out_likelihood": "Nats per frame",
    "error": "Percent, with its 95% interval",
}


def convergence_figure(
    results: Results, width: int = WIDTH, axes: tuple[str, ...] = tuple(AGAINST), **wanted: float
) -> Figure:
    """The paper's Figure 3: the best likelihood so far, as a mean over speakers with its 95% band.

    Zero is where the first method ends. `wanted` picks M or a training length.
    """
    if results.curves.empty:
        raise HPSOError("These results have no training curves. Compare a method that trains each speaker.")
    table, figure = choose(results.curves, **wanted), new_figure(width, 400)
    panels = figure.subplots(1, len(axes), sharey=True, squeeze=False)[0]
    for panel, axis in zip(panels, axes, strict=True):
        panel.axhline(0, color=FAINT, linewidth=1)
        for rows, style in lines(table[table.axis == axis], results):
            panel.fill_between(rows.x, rows.low, rows.high, color=style["color"], alpha=0.15, linewidth=0)
            panel.plot(rows.x, rows.gain, marker="o", markevery=[-1], markersize=4, **style)
        if axis == "iteration":
            panel.set_xscale("symlog", linthresh=1, linscale=0.3)
            panel.set_xlim(left=0)
        else:
            panel.set_xscale("log")
        panel.xaxis.set_major_formatter(FuncFormatter(lambda x, _: f"{x:,g}"))
        panel.minorticks_off()
        panel.set_xlabel(AGAINST[axis])
    # Runs start far below zero, and what matters is where they end.
    ends = table.groupby(["method", "variant", "axis"]).last()
    low, high = min(ends.low.min(), 0), max(ends.high.max(), 0)
    span = high - low or -table.gain.min() or 1
    panels[0].set_ylim(low - 0.8 * span, high + 0.1 * span)
    panels[0].set_ylabel(f"Gain over {entry_label(table.iloc[0])} (nats per frame)")
    panels[0].set_title(f"Training likelihood, {setting_label(table)}")
    _legend_below(figure)
    return figure


def sweep_table(results: Results, **wanted: float) -> pd.DataFrame:
    """The errors of one M and condition, with the likelihoods beside them."""
    likelihoods = results.training[[*ENTRY, "train_likelihood", "held_out_likelihood"]]
    return choose(results.errors, **wanted).merge(likelihoods, on=ENTRY)


def plot_sweep(results: Results, width: int = WIDTH, **wanted: float) -> Figure:
    """Likelihoods and error against the first swept setting, with a line for each value of the others."""
    swept = [name for name in results.about["settings"]["sweep"] if name in results.errors]
    if not swept:
        raise HPSOError("These results have no sweep. Compare with one, such as sweep={'w': [0.1, 0.5]}.")
    name, table = swept[0], sweep_table(results, **wanted)
    table["variant"] = [
        ", ".join(part for part in each.split(", ") if not part.startswith(f"{name}="))
        for each in table.variant
    ]
    values = list(dict.fromkeys(results.about["settings"]["sweep"][name]))
    figure = new_figure(width, 400)
    for panel, (measure, unit) in zip(figure.subplots(1, 3), SWEEP_UNITS.items(), strict=True):
        for rows, style in lines(table, results):
            if rows[name].isna().all():
                panel.axhline(rows[measure].iloc[0], linewidth=1.2, **style)
                continue
            x = pd.Index(values).get_indexer(rows[name])
            panel.plot(x, rows[measure], marker="o", markersize=5, **style)
            if measure == "error":
                panel.fill_between(x, rows.low, rows.high, color=style["color"], alpha=0.1, linewidth=0)
        step = len(values) // 7 + 1
        panel.set_xticks(range(0, len(values), step), [str(value) for value in values[::step]])
        panel.set(xlabel=name, ylabel=unit)
        panel.ticklabel_format(axis="y", useOffset=False)
        panel.set_title(MEASURES[measure])
    figure.suptitle(setting_label(table), color=MUTED, fontsize=9.5, x=0.99, ha="right")
    _legend_below(figure)
    return figure


def _legend_below(figure: Figure) -> None:
    handles, labels = figure.axes[0].get_legend_handles_labels()
    columns = max(1, int(figure.bbox.width // (60 + 9 * max(map(len, labels)))))
    figure.legend(handles, labels, loc="outside lower center", ncols=columns)
