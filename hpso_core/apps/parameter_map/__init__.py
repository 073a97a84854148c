"""The Parameter map dashboard: HPSO's gain over EM for any two of its settings."""

import time
from dataclasses import replace
from typing import Any

from hpso_core.apps.controls import SWARM_SLIDERS, button, choice, swarm_controls
from hpso_core.apps.dashboard import Dashboard, Steps, View
from hpso_core.apps.frame import Page
from hpso_core.apps.parameter_map.result import MapResult
from hpso_core.apps.result import Inputs
from hpso_core.experiments.parameter_map import AXES, EQUAL_WORK, SEEDS, Cell, ParameterMap
from hpso_core.experiments.presets import PRESETS, WHOLE_VOICE, preset

BETWEEN_PICTURES = 0.12  # seconds: drawing more often would slow the filling
FIRST_CELLS = 21  # those around the paper's, so that the page does not open on an empty map
GUIDE = (
    "Each cell runs HPSO from the same few seeds, and shows its mean gain in training log-likelihood over "
    "the paper's EM. The star marks the paper's values on the two axes. Click a cell to see its runs, one "
    "line for each seed: the model shown is the bold line's. The perturbation s is that of the weights and "
    "means, and the variances get 1.5 s. A larger population or more EM steps cost more passes, unless you "
    "ask for equal work. Among 49 noisy cells one must come first, so the sentence tests its lead on the "
    "paper's cell, seed by seed. The clusters were designed to trap EM, except the separate ones, so they "
    "illustrate and are not evidence."
)


def settings_on(across: str, up: str) -> tuple[str, ...]:
    return AXES[across].settings + AXES[up].settings


class MapView(View):
    def __init__(self, page: Dashboard) -> None:
        self.chosen: dict[object, Cell] = {}  # the cell that was clicked, by the map's two axes
        run = button("Run", page.refresh, help="Go on filling the map", primary=True)
        super().__init__(page, run, button("Stop", page.stop))

    def inputs(self) -> Inputs:
        page = self.page
        axes = page.across.value, page.up.value
        return {
            "data": page.data.value,
            "axes": axes,
            "options": page.controls.changed_but(settings_on(*axes)),
        }

    def run(self, inputs: Inputs) -> Steps:
        """Fill the map, or go on filling it."""
        (across, up), last = inputs["axes"], self.last(inputs)
        X = preset(inputs["data"]).X
        grid = last.value if last else ParameterMap(X, across=across, up=up, **inputs["options"])
        cell = self.chosen.get(inputs["axes"], grid.paper)
        yield last or "Mapping…"
        drawn, due = grid.done, 0.0
        for _ in grid.advance(cell):
            if grid.done > drawn and time.perf_counter() > due:
                yield MapResult(inputs, grid, grid.so_far(), cell, finished=False)
                drawn, due = grid.done, time.perf_counter() + BETWEEN_PICTURES
            yield None
        yield MapResult(inputs, grid, grid, cell)

    def showing(self, result: MapResult) -> MapResult:
        return replace(result, cell=self.chosen.get(result.inputs["axes"], result.cell))

    def opens_on(self, result: MapResult) -> bool:
        return result.seen.done >= FIRST_CELLS

    def clicked(self, axes: Any, x: float, y: float) -> None:
        if axes is axes.figure.target and (cell := (round(x), round(y))) in self.result.seen.runs:
            self.chosen[self.result.inputs["axes"]] = cell
            (self.page.redraw if self.result.stopped else self.page.refresh)()


class MapPage(Dashboard):
    title, guide = "Parameter map", GUIDE
    question = "Which of the swarm's settings matter, and did the paper choose well?"

    def __init__(self) -> None:
        shown = {"seeds": (1, 30), **SWARM_SLIDERS, "equal_work": ()}
        super().__init__(swarm_controls(shown, seeds=SEEDS, equal_work=EQUAL_WORK))
        names = {label: name for name, label in (PRESETS | WHOLE_VOICE).items()}
        self.data = choice("Data", names, help="The points to model.")
        axes = {axis.label: name for name, axis in AXES.items()}
        self.across = choice("Across", axes, "em_steps", help="The setting that changes from left to right.")
        self.up = choice("Up", axes, "perturbation", help="The setting that changes from bottom to top.")
        self.view = MapView(self)
        self.data.observe(self._choose_data, "value")
        self.across.observe(lambda change: self._choose_axis(change, self.up), "value")
        self.up.observe(lambda change: self._choose_axis(change, self.across), "value")
        self._choose_data()

    def refresh(self, *_: object) -> None:
        self.controls.hide(settings_on(self.across.value, self.up.value))
        super().refresh()

    def build(self) -> Page:
        self.refresh()
        return self.lay_out([self.data, self.across, self.up, self.controls], [self.status])

    def _choose_data(self, _: Any = None) -> None:
        self.controls.suggest(**preset(self.data.value).settings)

    def _choose_axis(self, change: Any, other: Any) -> None:
        if change.new == other.value:
            other.value = change.old  # the axes swap
        else:
            self.refresh()


def parameter_map_page() -> Page:
    return MapPage().build()
