"""The Swarm page's two views that play, pause, step and scrub."""

import time
from collections.abc import Callable, Iterator
from math import ceil
from typing import Any

import ipywidgets as widgets
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from hpso_core.apps.controls import button, slider
from hpso_core.apps.swarm import words
from hpso_core.apps.swarm.model import ReplayView, Swarm
from hpso_core.apps.text import call
from hpso_core.experiments import landscape
from hpso_core.experiments.presets import start_at
from hpso_core.experiments.replay import Replay
from hpso_core.plots.landscape import plot_landscape
from hpso_core.plots.swarm import plot_swarm, positions

SEEDS, FEWEST_SEEDS, SEEDS_SECONDS = 20, 5, 4  # slow settings get fewer seeds


class PlayerView(ReplayView):
    """A replay with its transport controls. `index` is the shot on show."""

    name, about = "swarm", "EM's ellipses beside the swarm's"
    plot: Callable[..., Figure] = staticmethod(plot_swarm)

    def __init__(self, page: Swarm, *tools: widgets.Widget) -> None:
        self.index, self.gains = 1, list[float]()
        self.survey = False  # whether to try other seeds, which the first picture must not wait for
        self.scrubber = slider("Time", 1, 0, 1, help="Drag through every stage of the run.").add_class(
            "hpso-scrubber"
        )
        self.scrubber.observe(self._scrubbed, "value")
        super().__init__(
            page,
            button("Play", lambda: page.worker.start(self.play), help="Watch from here", primary=True),
            button("Pause", self._pause),
            button("Back", lambda: self._step(-1), help="One stage back"),
            button("Step", lambda: self._step(1), help="One stage on. From the end, back to the seed"),
            self.scrubber,
            *tools,
        )

    def restart(self) -> None:
        """A paused player keeps its place, so that a control shows what it does to that very stage."""
        self.gains, last = [], len(self.replay.shots) - 1
        ended = self.index == self.scrubber.max
        self._move(min(last, self.index))  # or the slider would report being pushed by its own end
        self.scrubber.max = last
        self._move(last if ended else self.index)

    def present(self) -> Iterator[Any]:
        index = self.index
        self.paint(self.plot, index)
        self.explain(index)
        if index < len(self.replay.shots) - 1:
            return self.status.say(words.stage_sentence(self.replay, index))
        self.status.say(self.verdict())
        if self.survey and not self.gains:
            gains, deadline = list[float](), time.perf_counter() + SEEDS_SECONDS
            while len(gains) < (SEEDS if time.perf_counter() < deadline else FEWEST_SEEDS):
                other = self.replay.from_seed(len(gains))
                yield from other.advance()
                gains.append(other.gain)
            self.gains = gains
            self.status.say(self.verdict())

    def verdict(self) -> str:
        return words.result_sentence(self.replay, self.gains)

    def explain(self, index: int) -> None:
        self.show_code(["from hpso_core.plots import plot_swarm"], f"plot_swarm(replay, {index})")

    def play(self) -> Iterator[Any]:
        yield from self.train()
        start = self.index % (len(self.replay.shots) - 1)
        for position in (start, *positions(self.replay, start)):
            self.canvas.pace()
            yield
            self._move(ceil(position))
            self.paint(self.plot, position)
            self.status.say(words.playing_sentence(self.replay, ceil(position)))
        yield from self.present()

    def _move(self, index: int) -> None:
        self.index = self.scrubber.value = index

    def _pause(self) -> None:
        def paused() -> Iterator[Any]:
            if self._options != self.options() or self._scene != self.scene():
                self.status.say("Stopped before the swarm had finished. Press Play to train it.")
            elif self.index == len(self.replay.shots) - 1:
                self.paint(self.plot, self.index)
                self.status.say(self.verdict())
            else:
                yield from self.present()

        self.worker.stop(paused)

    def _step(self, by: int) -> None:
        self._move((self.index + by) % (self.scrubber.max + 1))
        self.page.refresh()

    def _scrubbed(self, change: Any) -> None:
        if change.new != self.index:
            self.index = change.new
            self.page.refresh()


class LandscapeView(PlayerView):
    """HPSO on the tiny problem. A click on the map starts both trainers there."""

    name, about = "landscape", "Particles on the likelihood of two means"
    plot, has_own_data = staticmethod(plot_landscape), True

    def __init__(self, page: Swarm) -> None:
        self.means: list[list[float]] | None = None
        forget = button(
            "K-means start", lambda: self._start_at(None), help="Forget the start that you clicked"
        )
        super().__init__(page, forget)
        self.canvas.on_click(self._clicked)

    def scene(self) -> tuple[Any, ...]:
        return ()

    def options(self) -> dict[str, Any]:
        return landscape.FLOOR | self.page.controls.changed | {"init": self.means}

    def prepare(self, scene: tuple[Any, ...], options: dict[str, Any]) -> Replay:
        X, means = landscape.points(), options["init"]
        start: dict[str, Any] = {"init": means and start_at(X, means)}
        return Replay(X, 2, **options | start)

    def verdict(self) -> str:
        return f"{super().verdict()} Click the map to start elsewhere."

    def explain(self, index: int) -> None:
        options = dict(self._options)
        start = [f"init=start_at(X, {means})"] if (means := options.pop("init")) else []
        self.code.show(
            "from hpso_core.experiments.landscape import points",
            *["from hpso_core.experiments.presets import start_at"] * len(start),
            "from hpso_core import Replay",
            "from hpso_core.plots import plot_landscape",
            "",
            "X = points()",
            f"replay = {call('Replay', 'X', '2', *start, **options)}.run()",
            f"plot_landscape(replay, {index})",
        )

    def _clicked(self, axes: Axes, x: float, y: float) -> None:
        if axes is self.canvas.figure.left:
            self._start_at([[round(x, 2)], [round(y, 2)]])

    def _start_at(self, means: list[list[float]] | None) -> None:
        self.means = means
        self._move(self.scrubber.max)
        self.worker.start(self.play)
