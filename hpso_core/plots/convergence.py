"""Training as it goes on: one run, a race between trainers, and races from many seeds."""

from collections.abc import Mapping
from functools import partial
from math import ceil
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from hpso_core.errors import HPSOError
from hpso_core.experiments.race import Race, Seeds
from hpso_core.experiments.settings import label_of
from hpso_core.plots.charts import plot_curves
from hpso_core.plots.style import (
    AGAINST,
    COLOURS,
    GAIN,
    INK,
    MUTED,
    Sheet,
    gain_ticks,
    method_colours,
    round_up,
    shortened,
    signed,
)
from hpso_core.training.methods import Method
from hpso_core.training.run import Record, Run

MOST_COLUMNS = 6  # of the scoreboard


def _colours(methods: Mapping[str, Method]) -> dict[str, str]:
    return method_colours({name: method.colour for name, method in methods.items()})


def _swarms(race: Race) -> list[str]:
    """The runners whose diversity is drawn: those that have a population."""
    return [name for name, method in race.methods.items() if "population" in method.specs()]


def _gain_limits(gains: Any, below: float, above: float) -> tuple[float, float]:
    """Limits that hold `gains` and reach at least this far each side of 0."""
    return -round_up(max(below, -1.2 * np.nanmin(gains))), round_up(max(above, 1.1 * np.nanmax(gains)))


class _RaceFigure(Sheet):
    """A race's training likelihood, held-out likelihood and diversity."""

    def __init__(self, race: Race) -> None:
        super().__init__()
        self.runners = list(race.traces)
        self._colours = _colours(race.methods)
        # A second row of the scoreboard takes its room from the panels.
        columns = len(self.runners) if len(self.runners) <= MOST_COLUMNS else ceil(len(self.runners) / 2)
        more = 0.1 * (columns < len(self.runners))
        self.training = self.add_subplot(position=(0.085, 0.105, 0.555, 0.70 - more))
        self.held_out = self.add_subplot(position=(0.725, 0.535 - more / 2, 0.255, 0.27 - more / 2))
        self.diversity = self.add_subplot(position=(0.725, 0.105, 0.255, 0.27 - more / 2))
        self.scoreboard = self.add_subplot(position=(0.012, 0.895 - more, 0.988, 0.1 + more))
        self.scoreboard.set_axis_off()
        self.training.set(title="Log-likelihood of the training speech", ylabel=GAIN)
        self.held_out.set(title="Held-out speech", ylabel="Gain (nats)")
        self.diversity.set(title="Swarm diversity", ylabel="Spread (σ)")
        gain_ticks(self.training.yaxis, 7)
        gain_ticks(self.held_out.yaxis, 4)
        for axes in (self.held_out, self.diversity):
            axes.locator_params("x", nbins=3)
        self.diversity.locator_params("y", nbins=3)

        self._lines: dict[tuple[str, str], Any] = {}
        self._scores: dict[str, Any] = {}
        self._entries: list[list[Any]] = []  # each runner's texts on the scoreboard
        for runner in self.runners:
            self._add_runner(runner)
        self._set_columns(columns)
        (self._particles,) = self.training.plot(
            [], [], ".", color=COLOURS["hpso"], alpha=0.35, markersize=6, mew=0, animated=True, zorder=1.9
        )
        self.training.legend([self._particles], ["HPSO's particles"], loc="lower right", handletextpad=0)

    def _add_runner(self, runner: str) -> None:
        order = {"em-converged": 2, "em": 2.1, "hpso": 2.3}.get(runner, 2.2)
        style: dict[str, Any] = {
            "color": self._colours[runner],
            "animated": True,
            "zorder": order,
            "mec": "white",
        }
        for measure, axes in self._panels().items():
            size: dict[str, Any] = (
                {"linewidth": 2, "markersize": 7} if axes is self.training else {"markersize": 6}
            )
            (self._lines[runner, measure],) = axes.plot([], [], "-o", markevery=[-1], **style, **size)
        write = partial(
            self.scoreboard.annotate, xy=(0, 1), xycoords="axes fraction", textcoords="offset points"
        )
        self._scores[runner] = write("", xytext=(0, -27.5), color=MUTED, fontsize=9, animated=True)
        dot = write("●", xytext=(0, -12.5), color=self._colours[runner], fontsize=12)
        name = write(shortened(label_of(runner)), xytext=(13, -12.5), color=INK, fontsize=10.5, weight="bold")
        self._entries.append([dot, name, self._scores[runner]])

    def _set_columns(self, columns: int) -> None:
        rows = ceil(len(self.runners) / columns)
        for place, texts in enumerate(self._entries):
            for text in texts:
                text.xy = place % columns / columns, 1 - place // columns / rows

    def reading_order(self) -> list[Axes]:
        return [self.scoreboard, *self._panels().values()]

    def stack_panels(self, width: float) -> None:
        self._set_columns(2)
        if not self.stack:
            self.scoreboard.set_position((0, 0, 1, 0.097 * ceil(len(self.runners) / 2)))
        super().stack_panels(width)

    def _panels(self) -> dict[str, Axes]:
        return {"log_likelihood": self.training, "held_out": self.held_out, "diversity": self.diversity}

    def fit_axes(self, race: Race, against: str = "passes", until: float = np.inf) -> None:
        """Set limits for all that has been run so far, and low enough to show HPSO after `until` passes."""
        ends = race.results()
        base, furthest = ends["em"], max(getattr(end, against) for end in ends.values())
        # A runner that is still far behind EM may yet catch up, so it does not stretch the axes.
        counted = [end for runner, end in ends.items() if race.traces[runner].finished]
        counted.append(race.results(until)["hpso"])
        highest = max(ends.values(), key=lambda end: end.log_likelihood)
        gains = [end.log_likelihood - base.log_likelihood for end in (*counted, highest)]
        low, high = _gain_limits(gains, 0.1, 0.2)
        self.training.set_ylim(low, high)
        self.held_out.set_ylim(_gain_limits([end.held_out - base.held_out for end in counted], 0.3, 0.3))
        spreads = [record.diversity for runner in _swarms(race) for record in race.traces[runner].records]
        top = round_up(max([0.5, *spreads]))
        self.diversity.set_ylim(-0.05 * top, top)
        width = 1.03 * max(race.budget, furthest) if against == "passes" else round_up(1.03 * furthest + 1e-3)
        for axes in self._panels().values():
            axes.set_xlim(-0.015 * width, width)
        for axes in (self.training, self.diversity):
            axes.set_xlabel(AGAINST[against])

    def move_to(self, race: Race, against: str, until: float) -> None:
        base, reached, swarms = race.results()["em"], race.results(until), _swarms(race)
        for runner, trace in race.traces.items():
            table = np.reshape(trace.records, (-1, len(Record._fields)))
            columns = dict(zip(Record._fields, table.T, strict=True))
            for measure in self._panels():
                known = ~np.isnan(columns[measure]) & (measure != "diversity" or runner in swarms)
                passes, x, y = (columns[name][known] for name in ("passes", against, measure))
                line = self._lines[runner, measure]
                line.set_data(_cut(x, passes, until), _cut(y, passes, until) - getattr(base, measure))
                line.set_visible(len(line.get_xdata()) > 0)
            self._scores[runner].set_text(
                _score(runner, reached[runner], base) if runner in reached else "starting"
            )
        hpso = race.traces["hpso"]
        dots = [
            (getattr(record, against), each - base.log_likelihood)
            for record, fitness in zip(hpso.records, hpso.fitness, strict=False)
            if record.passes <= until and not np.isnan(record.held_out)  # those records are evenly spread
            for each in fitness
        ]
        self._particles.set_data(*np.reshape(dots, (-1, 2)).T)


def _cut(values: np.ndarray, passes: np.ndarray, until: float) -> np.ndarray:
    """A curve as far as `until`. It ends part-way along a segment, so that a replay moves smoothly."""
    reached = values[passes <= until]
    return np.append(reached, np.interp(until, passes, values)) if 0 < len(reached) < len(values) else reached


def _score(runner: str, point: Record, base: Record) -> str:
    """EM's own log-likelihood, or another runner's gain over it, and the work spent."""
    value = point.log_likelihood - (0 if runner == "em" else base.log_likelihood)
    return f"{signed(value)}, {point.passes:,.0f} passes"


def plot_race(
    race: Race, against: str = "passes", until: float = np.inf, *, reuse: Any = None, rescale: bool = True
) -> Figure:
    """The paper's Figure 3: a `race` after `until` passes, `against` "passes", "iteration" or "seconds".

    Without `rescale`, the figure to `reuse` keeps its limits, and so is quicker to repaint.
    """
    figure = reuse if reuse and reuse.runners == list(race.traces) else _RaceFigure(race)
    if rescale or figure is not reuse or figure.training.get_xlabel() != AGAINST[_checked(against)]:
        figure.fit_axes(race, _checked(against), until)
    figure.move_to(race, against, until)
    return figure


def plot_run(run: Run, against: str = "passes") -> Figure:
    """The log-likelihood of a `run` as it went on, `against` "passes", "iteration" or "seconds"."""
    history, curves = run.history, {"The best model": run.history.log_likelihood}
    if history.diversity.any():
        curves["The mean of all models"] = history.mean_fitness
    return plot_curves(
        history[_checked(against)], curves, xlabel=AGAINST[against], ylabel="Log-likelihood (nats per frame)"
    )


def _checked(against: str) -> str:
    if against not in AGAINST:
        raise HPSOError(f"against is {against!r}, but it must be one of {list(AGAINST)}.")
    return against


def plot_seeds(seeds: Seeds) -> Figure:
    """Where each trainer ends from each seed: a dot per seed, over the mean and one deviation each way."""
    figure = Sheet()
    figure.subplots_adjust(left=0.135, right=0.985, bottom=0.105, top=0.93, wspace=0.07)
    panels = figure.subplots(1, 2, sharey=True, width_ratios=(3, 2))
    runners = list(next(iter(seeds.results.values())))
    colours = method_colours(dict.fromkeys(runner for runner in runners if runner not in COLOURS))
    offsets = (np.arange(len(seeds.results)) * 0.618 + 0.5) % 1 * 0.44 - 0.22  # evenly, whatever the count
    titles = {"log_likelihood": "Final log-likelihood: a dot for each seed", "held_out": "Held-out speech"}
    for axes, (measure, title) in zip(panels, titles.items(), strict=True):
        base = seeds.values("em", measure).mean()
        for row, runner in enumerate(runners):
            gains, colour = seeds.values(runner, measure) - base, colours[runner]
            mean, spread = gains.mean(), gains.std(ddof=len(gains) > 1)
            axes.barh(row, 2 * spread, 0.56, mean - spread, color=colour, alpha=0.15, linewidth=0)
            axes.plot(gains, row + offsets, "o", color=colour, markersize=5.5, mec="white", mew=0.5)
            axes.plot([mean, mean], [row - 0.28, row + 0.28], color=INK, linewidth=1.3)
            where = {"transform": axes.get_yaxis_transform(), "ha": "right", "color": MUTED, "fontsize": 9}
            axes.text(0.99, row - 0.33, f"{signed(mean)} ± {spread:.3f}", **where)
        axes.use_sticky_edges = False
        axes.set(title=title, xlabel="Gain over EM's mean (nats per frame)", ylim=(len(runners) - 0.6, -0.6))
        axes.grid(False, axis="y")
        gain_ticks(axes.xaxis, 5)
    panels[0].set_yticks(
        range(len(runners)), [shortened(label_of(runner)) for runner in runners], color=INK, fontsize=10
    )
    return figure
