"""The Parameter map dashboard: HPSO's gain over EM for any two of its settings."""

import time
from collections.abc import Iterator
from typing import Any

from matplotlib.axes import Axes

from hpso_core.apps.canvas import Canvas
from hpso_core.apps.controls import SWARM_SLIDERS, button, choice, swarm_controls
from hpso_core.apps.dashboard import Dashboard
from hpso_core.apps.frame import Page
from hpso_core.apps.text import TIE, call, gap_words
from hpso_core.apps.transfer import toolbar
from hpso_core.experiments.parameter_map import AXES, EQUAL_WORK, SEEDS, Cell, ParameterMap
from hpso_core.experiments.presets import PRESETS, WHOLE_VOICE, preset
from hpso_core.plots.parameter_map import cell_name, plot_map
from hpso_core.plots.style import signed

BETWEEN_PICTURES = 0.12  # seconds: drawing more often would slow the filling
FIRST_CELLS = 21
OPENING = 1.2  # seconds
GUIDE = (
    "Each cell runs HPSO from the same few seeds, and shows its mean gain in training log-likelihood over "
    "the paper's EM. The star marks the paper's values on the two axes. Click a cell to see its runs, one "
    "line for each seed: the model shown is the bold line's. The perturbation s is that of the weights and "
    "means, and the variances get 1.5 s. A larger population or more EM steps cost more passes, unless you "
    "ask for equal work. Among 49 noisy cells one must come first, so the sentence tests its lead on the "
    "paper's cell, seed by seed. The clusters were designed to trap EM, except the separate ones, so they "
    "illustrate and are not evidence."
)


def map_sentence(grid: ParameterMap) -> str:
    """What the paper's values gain, and whether any cell does clearly better."""
    gains, (cell, clear) = grid.gains(), grid.lead()
    paper, best, work = gains[grid.paper[::-1]], gains[cell[::-1]], grid.runs[cell][0].passes
    first = (
        f"At the paper's values HPSO ends {gap_words(paper)} EM, "
        f"for {grid.runs[grid.paper][0].passes:,.0f} passes."
    )
    seeds = f"{len(grid.seeds)} seed{'s' * (len(grid.seeds) > 1)}"
    if best - paper < TIE:
        return f"{first} Over {seeds}, no cell does better."
    verdict = (
        f"a lead that holds over {seeds}" if clear else f"but with {seeds} that lead is within the noise"
    )
    return f"{first} The best cell ({cell_name(grid, cell)}) has {signed(best)} for {work:,.0f}, {verdict}."


class MapPage(Dashboard):
    title, guide = "Parameter map", GUIDE
    question = "Which of the swarm's settings matter, and did the paper choose well?"

    def __init__(self) -> None:
        super().__init__()
        self.canvas = Canvas(about="HPSO's gain over EM for each pair of values, and one cell's runs")
        names = {label: name for name, label in (PRESETS | WHOLE_VOICE).items()}
        self.data = choice("Data", names, help="The points to model.")
        axes = {axis.label: name for name, axis in AXES.items()}
        self.across = choice("Across", axes, "em_steps", help="The setting that changes from left to right.")
        self.up = choice("Up", axes, "perturbation", help="The setting that changes from bottom to top.")
        shown = {"seeds": (1, 30), **SWARM_SLIDERS, "equal_work": ()}
        self.controls = swarm_controls(shown, seeds=SEEDS, equal_work=EQUAL_WORK)
        self.grid: Any = None
        self.figure: Any = None  # kept for as long as the scene stands
        self.cell: Cell = (0, 0)
        self._mapped: Any = None
        self._scene: Any = None

        self.follow(self.controls)
        self.data.observe(self._choose_data, "value")
        self.across.observe(lambda change: self._choose_axis(change, self.up), "value")
        self.up.observe(lambda change: self._choose_axis(change, self.across), "value")
        self.canvas.on_click(self._clicked)

    def refresh(self, *_: object) -> None:
        self.controls.hide(AXES[self.across.value].settings + AXES[self.up.value].settings)
        super().refresh()

    def run(self) -> Iterator[Any]:
        """Fill the map for the present settings, or go on filling it."""
        self.status.say("Mapping…")
        self._prepare()
        grid, drawn, due = self.grid, -1, 0.0
        for _ in grid.advance(self.cell):
            if time.perf_counter() > due and grid.done > drawn and grid.runs[self.cell]:
                self._draw(
                    f"Mapping: {grid.done:,} of {grid.total:,} runs are done. Click a cell to see its runs."
                )
                drawn, due = grid.done, time.perf_counter() + BETWEEN_PICTURES
            yield
        self._draw(map_sentence(grid))

    def first_look(self) -> None:
        """The cells around the paper's, so that the page does not open on an empty map."""
        self._prepare()
        for _ in self.grid.advance():
            if self.grid.done == FIRST_CELLS:
                break
        self._draw("Mapping…")

    def fill_once_open(self) -> Iterator[Any]:
        """Work in the kernel would hold back the browser's first picture."""
        until = time.perf_counter() + OPENING
        while time.perf_counter() < until:
            time.sleep(0.02)
            yield
        yield from self.run()

    def stopped(self) -> None:
        self._prepare()
        self._draw(f"Stopped after {self.grid.done:,} of {self.grid.total:,} runs. Press Run to go on.")

    def _prepare(self) -> None:
        name, across, up = scene = self.data.value, self.across.value, self.up.value
        options = self.controls.changed
        if (scene, options) == self._mapped:
            return
        self.grid = ParameterMap(preset(name).X, across=across, up=up, **options)
        if scene != self._scene:
            self.figure, self.cell = None, self.grid.paper
        self._mapped, self._scene = (scene, options), scene

    def _draw(self, sentence: str) -> None:
        (name, across, up), options = self._mapped
        self.figure = plot_map(self.grid, self.cell, preset(name).axis_labels, reuse=self.figure)
        self.canvas.update(self.figure)
        self.status.say(sentence)
        cell = {"seed": self.grid.seeds[0], **self.grid.options(self.cell)}
        self.code.show(
            "from hpso_core import ParameterMap, fit, preset",
            "from hpso_core.plots import plot_map",
            "",
            f"X = preset({name!r}).X",
            f"print({call('fit', 'X', str(self.grid.n_components), **cell)})  # the chosen cell's first run",
            f"grid = {call('ParameterMap', 'X', across=across, up=up, **options)}.run()",
            f"plot_map(grid, {self.cell})",
        )

    def _choose_data(self, _: Any) -> None:
        self.status.say("Mapping…")
        self.controls.suggest(n_components=preset(self.data.value).n_components)

    def _choose_axis(self, change: Any, other: Any) -> None:
        if change.new == other.value:
            other.value = change.old  # the axes swap
        else:
            self.refresh()

    def _clicked(self, axes: Axes, x: float, y: float) -> None:
        if axes is self.canvas.figure.map and (cell := (round(x), round(y))) in self.grid.runs:
            self.cell = cell
            self.refresh()


def parameter_map_page() -> Page:
    page = MapPage()
    page.controls.suggest(n_components=preset(page.data.value).n_components)
    page.worker.start(page.first_look)
    page.worker.wait()
    page.worker.start(page.fill_once_open)
    buttons = (
        button("Run", page.refresh, help="Go on filling the map", primary=True),
        button("Stop", lambda: page.worker.stop(page.stopped)),
    )
    tools = toolbar(page.canvas, lambda: page.grid.table(), "map", page.status, *buttons)
    return page.page([page.data, page.across, page.up, page.controls], [page.status, page.canvas, tools])
