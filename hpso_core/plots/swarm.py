"""A replay as a figure: the swarm beside EM, or beside a start that a visitor placed by hand."""

from collections.abc import Iterator, Sequence
from math import ceil
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.text import Text
from matplotlib.transforms import ScaledTranslation

from hpso_core.experiments.presets import AXIS_LABELS
from hpso_core.experiments.replay import Replay, ReplayFrame
from hpso_core.experiments.settings import LABELS
from hpso_core.plots.mixtures import Ellipses, add_points
from hpso_core.plots.style import COLOURS, GRID, INDIGO, MUTED, Sheet, gain_ticks, round_up, signed
from hpso_core.training.snapshot import Snapshot

STAGES = {
    "hpso": {"seed": "Seed", "perturb": "Perturb", "move": "Move", "repair": "Repair", "em": "EM steps"},
    "hpso+": {"seed": "Seed", "grow": "Grow", "try": "Try", "merge": "Merge", "em": "EM steps"},
}
BEAD, WORD = 0.047, 0.14  # where the list of stages has them, in shares of its width


def positions(replay: Replay, start: int = 0) -> Iterator[float]:
    """Where each frame of an animation stands. It lingers over the first iterations, and then speeds up."""
    for index in range(start + 1, len(replay.shots)):
        shot = replay.shots[index]
        frames = ceil((12 if shot.stage in ("em", "repair") else 26) / max(1, shot.iteration))
        yield from (index - 1 + frame / frames for frame in range(1, frames + 1))


def nats(value: float) -> str:
    return "" if np.isnan(value) else signed(value).lstrip("+")


class _TwoPanels(Sheet):
    """Two large panels, each with a score after its title, and a narrow column for a small chart."""

    def __init__(self, chart_height: float) -> None:
        super().__init__()
        self.left = self.add_subplot(position=(0.066, 0.105, 0.333, 0.825))
        self.right = self.add_subplot(position=(0.417, 0.105, 0.333, 0.825))
        self.chart = self.add_subplot(position=(0.825, 0.105, 0.168, chart_height))
        self.scores: list[Any] = []
        self.chart.axhline(0, color=COLOURS["em"], linewidth=1.6)
        self.chart.locator_params("x", nbins=3, integer=True)
        gain_ticks(self.chart.yaxis, 4)
        self.chart.set_title("Gain over EM (nats)", x=-0.28)

    def add_score(self, axes: Axes, name: Text) -> None:
        """A moving number that follows a fixed name."""
        width = name.get_window_extent().width * 72 / self.dpi
        after = name.get_transform() + ScaledTranslation((width + 7) / 72, 0, self.dpi_scale_trans)
        style: dict[str, Any] = {"color": name.get_color(), "fontsize": name.get_fontsize(), "animated": True}
        self.scores.append(axes.text(*name.get_position(), "", transform=after, **style))

    def add_data(self, X: np.ndarray, axis_labels: Sequence[str], titles: dict[str, str]) -> None:
        for axes, (title, colour) in zip((self.left, self.right), titles.items(), strict=True):
            add_points(axes, X, axis_labels)
            self.add_score(axes, axes.set_title(title, color=colour))
        self.right.sharey(self.left)
        self.right.set(ylabel="")
        self.right.tick_params(labelleft=False)
        self.right.yaxis.get_offset_text().set_visible(False)

    def fit_chart(self, gains: Any) -> None:
        high = round_up(max(0.25, 1.1 * np.max(gains)))
        self.chart.set_ylim(-round_up(max(high / 2, -1.1 * np.min(gains))), high)


class ReplayFigure(_TwoPanels):
    """What every picture of a replay has: the stages, the present one marked, and the progress."""

    def __init__(self, method: str) -> None:
        self.colour, self._stages = COLOURS[method], STAGES[method]
        super().__init__(0.36)
        self.stages = self.add_subplot(position=(0.778, 0.585, 0.215, 0.345))
        self.chart.set_xlabel("Iteration")
        self.stages.set(title="Stage", xlim=(0, 1), ylim=(len(self._stages) - 0.5, -0.6))
        self.stages.set_axis_off()
        self._heights = {stage: place for place, stage in enumerate(self._stages)}
        words: dict[str, Any] = {"va": "center_baseline", "fontsize": 10.5}
        self.stages.plot([BEAD] * len(self._stages), range(len(self._stages)), "-o", ms=9, lw=2, color=GRID)
        for stage, height in self._heights.items():
            self.stages.text(WORD, height, self._stages[stage], color=MUTED, **words)
        cover = {"facecolor": "white", "linewidth": 0}
        self._stage = self.stages.text(
            WORD, 0, "", color=self.colour, weight="bold", bbox=cover, zorder=4, animated=True, **words
        )
        (self._bead,) = self.stages.plot([], [], "o", ms=11, animated=True, color=self.colour)
        moving: dict[str, Any] = {"color": self.colour, "animated": True}
        (self._record,) = self.chart.plot([], [], linewidth=2, **moving)
        (self._fitness,) = self.chart.plot([], [], "o", markersize=4.5, alpha=0.45, mew=0, **moving)

    def reading_order(self) -> list[Axes]:
        return [self.left, self.right, self.stages, self.chart]

    def move_to(self, replay: Replay, position: float) -> Figure:
        """Draw the replay at the shot with this index, or between two. Only animated artists change."""
        position += len(replay.shots) if position < 0 else 0
        shot, step = replay.at(position)
        height = self._heights[shot.stage]
        self._stage.set(text=self._stages[shot.stage], y=height)
        self._bead.set_data([BEAD], [height])
        self.fit_chart([replay.gain, -0.4])  # low enough to see the swarm set out
        width = round_up(max(3, len(replay.records) - 1))
        self.chart.set_xlim(-0.05 * width, 1.05 * width)
        record = [*(each.log_likelihood for each in replay.records[: shot.iteration]), shot.log_likelihood]
        self._record.set_data(range(len(record)), np.subtract(record, replay.baseline))
        fitness = np.empty(0) if shot.fitness is None else shot.fitness
        self._fitness.set_data([shot.iteration] * len(fitness), fitness - replay.baseline)
        for score, value in zip(self.scores, (step.log_likelihood, shot.log_likelihood), strict=True):
            score.set_text(nats(value))
        self.show_models(replay, position, shot, step)
        return self

    def show_models(self, replay: Replay, position: float, shot: ReplayFrame, step: Snapshot) -> None:
        raise NotImplementedError


class _SwarmFigure(ReplayFigure):
    """EM's ellipses beside those of every particle, with the swarm's best in bold."""

    def __init__(self, X: np.ndarray, axis_labels: Sequence[str], method: str) -> None:
        super().__init__(method)
        self.add_data(X, axis_labels, {"EM": COLOURS["em"], LABELS[method]: self.colour})
        self._em = Ellipses(self.left, COLOURS["em"], animated=True)
        self._swarm = Ellipses(self.right, self.colour, faint=True, animated=True)
        self._best = Ellipses(self.right, self.colour, animated=True)

    def show_models(self, replay: Replay, position: float, shot: ReplayFrame, step: Snapshot) -> None:
        self._em.show(step.particles)
        self._swarm.show(shot.particles)
        self._best.show(shot.particles if shot.best is None and len(shot.particles) == 1 else shot.best)


def plot_swarm(
    replay: Replay, index: float = -1, axis_labels: Sequence[str] = AXIS_LABELS, *, reuse: Any = None
) -> Figure:
    """A finished `replay` on two features, at the shot with this `index`. A fraction lies between two."""
    return (reuse or _SwarmFigure(replay.X, axis_labels, replay.method)).move_to(replay, index)


class _ChallengeFigure(_TwoPanels):
    """A visitor's start and what EM makes of it, beside the swarm's result, with the score of every try."""

    def __init__(self, X: np.ndarray, axis_labels: Sequence[str], method: str) -> None:
        super().__init__(0.822)
        self.add_data(X, axis_labels, {"EM from your start": INDIGO, LABELS[method]: COLOURS[method]})
        self.chart.set_xlabel("Your tries")
        self.target = self.left
        self._yours = Ellipses(self.left, INDIGO, animated=True)
        self._best = Ellipses(self.right, COLOURS[method], animated=True)
        marks: dict[str, Any] = {"color": INDIGO, "mec": "white", "animated": True, "zorder": 5}
        (self._means,) = self.left.plot([], [], "X", markersize=11, **marks)
        (self._tries,) = self.chart.plot([], [], "o", markersize=9, **marks)
        self._target = self.chart.axhline(0, color=COLOURS[method], linewidth=2, animated=True)
        where: dict[str, Any] = {
            "xycoords": self.chart.get_yaxis_transform(),
            "textcoords": "offset points",
            "ha": "right",
        }
        self._name = self.chart.annotate(
            LABELS[method], (1, 0), (0, 4), color=COLOURS[method], animated=True, **where
        )
        self.chart.annotate("EM", (1, 0), (0, -13), color=COLOURS["em"], **where)

    def move_to(
        self, replay: Replay, means: Sequence[Any], step: Snapshot | None, tries: Sequence[float]
    ) -> None:
        """`step` is where EM has got to from `means`, and `tries` are the final log-likelihoods so far."""
        self._best.show(replay.shots[-1].best)
        self._yours.show(step.particles if step else None)
        self._means.set_data(*np.reshape(means, (-1, 2)).T)
        self.scores[0].set_text(nats(step.log_likelihood) if step else "")
        self.scores[1].set_text(nats(replay.records[-1].log_likelihood))
        gains = np.subtract(tries, replay.baseline)
        self._tries.set_data(np.arange(len(gains)) + 1, gains)
        self._target.set_ydata([replay.gain] * 2)
        self._name.xy = (1, max(0, replay.gain))
        self.fit_chart([replay.gain, *gains])
        self.chart.set_xlim(0.3, round_up(max(5, len(gains))) + 0.7)


def plot_challenge(
    replay: Replay,
    means: Sequence[Any],
    step: Snapshot | None,
    tries: Sequence[float],
    axis_labels: Sequence[str] = AXIS_LABELS,
    *,
    reuse: Any = None,
) -> Figure:
    """EM's `step` from a visitor's `means`, beside the swarm's result and the scores of all `tries`."""
    figure = reuse or _ChallengeFigure(replay.X, axis_labels, replay.method)
    figure.move_to(replay, means, step, tries)
    return figure
