"""The Swarm page's two views that play, pause, step and scrub."""

import time
from collections.abc import Generator
from dataclasses import replace
from math import ceil
from typing import Any

import ipywidgets as widgets

from hpso_core.apps.controls import button, slider
from hpso_core.apps.dashboard import Dashboard, Steps, View
from hpso_core.apps.result import Inputs
from hpso_core.apps.swarm.results import LandscapeResult, PlayerResult
from hpso_core.experiments import landscape
from hpso_core.experiments.presets import start_at
from hpso_core.experiments.replay import Replay
from hpso_core.plots.swarm import positions

SEEDS, FEWEST_SEEDS, SEEDS_SECONDS = 20, 5, 4  # slow settings get fewer seeds
FIXED_BY_LANDSCAPE = ("n_components", "covariance_type")  # it has two components, on one feature
Training = Generator[str | None, None, Replay]


def _train(replay: Replay) -> Training:
    for _ in replay.advance():
        yield None
    return replay


def train_replay(inputs: Inputs) -> Training:
    yield "Training…"
    X = inputs["points"].load()
    with inputs["points"].naming():
        return (yield from _train(Replay(X, method=inputs["method"], **inputs["options"])))


class PlayerView(View):
    """A replay with its transport controls. `index` is the shot that is to be on show."""

    def __init__(self, page: Dashboard, *tools: widgets.Widget) -> None:
        self.index = 1
        self.scrubber = slider("Time", 1, 0, 1, help="Drag through every stage of the run.")
        self.scrubber.add_class("hpso-scrubber").observe(self._scrubbed, "value")
        super().__init__(
            page,
            button("Play", lambda: page.start(self.play), help="Watch from here", primary=True),
            button("Pause", page.stop),
            button("Back", lambda: self.step(-1), help="One stage back"),
            button("Step", lambda: self.step(1), help="One stage on. From the end, back to the seed"),
            self.scrubber,
            *tools,
        )

    def inputs(self) -> Inputs:
        return self.page.inputs()

    def train(self, inputs: Inputs) -> Generator[str | None, None, PlayerResult]:
        return PlayerResult(inputs, (yield from train_replay(inputs)))

    def run(self, inputs: Inputs) -> Steps:
        result = yield from self._loaded(inputs)
        yield (result := replace(result, finished=True))
        if self.index == self.scrubber.max and not result.gains:
            gains, deadline = list[float](), time.perf_counter() + SEEDS_SECONDS
            while len(gains) < (SEEDS if time.perf_counter() < deadline else FEWEST_SEEDS):
                gains.append((yield from _train(result.value.from_seed(len(gains)))).gain)
            yield replace(result, gains=gains)

    def play(self, inputs: Inputs) -> Steps:
        result = yield from self._loaded(inputs)
        start = self.index % self.scrubber.max
        for position in (start, *positions(result.value, start)):
            self._move(ceil(position))
            yield replace(result, position=position, finished=False)
            self.page.canvas.pace()
            yield None
        yield from self.run(inputs)

    def showing(self, result: PlayerResult) -> PlayerResult:
        at_rest = result.finished or result.stopped
        return replace(result, position=min(self.index, len(result.value.shots) - 1)) if at_rest else result

    def step(self, by: int) -> None:
        self._move((self.index + by) % (self.scrubber.max + 1))
        self.page.refresh()

    def _loaded(self, inputs: Inputs) -> Generator[str | None, None, PlayerResult]:
        """A paused player keeps its place, so that a control shows what it does to that very stage."""
        result = self.last(inputs) or (yield from self.train(inputs))
        last, ended = len(result.value.shots) - 1, self.index == self.scrubber.max
        self.scrubber.max = last
        self._move(last if ended else min(last, self.index))
        return result

    def _move(self, index: int) -> None:
        self.index = self.scrubber.value = index

    def _scrubbed(self, change: Any) -> None:
        if change.new != self.index:
            self.index = change.new
            self.page.refresh()


class LandscapeView(PlayerView):
    """HPSO on the tiny problem. A click on the map starts both trainers there."""

    def __init__(self, page: Dashboard) -> None:
        self.means: list[list[float]] | None = None
        forget = button(
            "K-means start", lambda: self._start_at(None), help="Forget the start that you clicked"
        )
        super().__init__(page, forget)

    def inputs(self) -> Inputs:
        return {
            "options": landscape.FLOOR | self.page.controls.changed_but(FIXED_BY_LANDSCAPE),
            "means": self.means,
        }

    def train(self, inputs: Inputs) -> Generator[str | None, None, PlayerResult]:
        yield "Training…"
        X, means = landscape.points(), inputs["means"]
        replay = Replay(X, 2, init=means and start_at(X, means), **inputs["options"])
        return LandscapeResult(inputs, (yield from _train(replay)))

    def clicked(self, axes: Any, x: float, y: float) -> None:
        if axes is axes.figure.target:
            self._start_at([[round(x, 2)], [round(y, 2)]])

    def _start_at(self, means: list[list[float]] | None) -> None:
        self.means = means
        self._move(self.scrubber.max)
        self.page.start(self.play)
