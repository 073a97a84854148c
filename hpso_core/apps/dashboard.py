"""The one model of every dashboard: controls give inputs, a view runs them, and its result is shown.

Only the worker's thread writes to the page. A result whose inputs are not the present ones is dimmed and
labelled, and nothing of it can be downloaded.
"""

from collections.abc import Callable, Generator, Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import replace
from functools import partial
from typing import Any

import ipywidgets as widgets

from hpso_core.apps.canvas import Canvas
from hpso_core.apps.controls import Controls, row, tabs
from hpso_core.apps.frame import Page
from hpso_core.apps.result import Inputs, Result
from hpso_core.apps.text import Code, Status, heading
from hpso_core.apps.transfer import Download
from hpso_core.apps.worker import Worker
from hpso_core.errors import HPSOError
from hpso_core.speech.corpus.tables import csv_bytes

# A run yields a result to show, a line of progress, or None. It can be cancelled at each of them.
Steps = Generator[Result | str | None]
STALE = '<p class="hpso-stale-label">From earlier settings</p>'
NOTHING_YET = "Stopped before there was a result for these settings."
NO_RESULT = "There is no result for these settings, so there is nothing to save."

prepared: dict[str, Result] = {}  # opening results by title, if this process was started ahead of its visitor


class View:
    """One thing that a page can compute, with the `tools` that go under its figure."""

    clicked: Callable[..., object] | None = None  # a view may define `clicked(axes, x, y)`

    def __init__(self, page: Any, *tools: widgets.Widget) -> None:
        self.page, self.tools = page, tools
        self.result: Any = None  # the last that was shown
        self.drawn: tuple[object, Any] = None, None  # its scene, and its figure

    def inputs(self) -> Inputs:
        """All that the result depends on. Raises `HPSOError` for an impossible setting."""
        raise NotImplementedError

    def run(self, inputs: Inputs) -> Steps:
        """Yield better and better results for these inputs, going on from `self.last(inputs)` if it can."""
        raise NotImplementedError

    def last(self, inputs: Inputs) -> Any:
        """The last result, if it was for these inputs."""
        return replace(self.result, stopped=False) if self.result and self.result.inputs == inputs else None

    def showing(self, result: Any) -> Result:
        """The result as the view's own controls want it shown, such as against seconds."""
        return result

    def opens_on(self, result: Any) -> bool:
        """Whether this result will do for the page's first picture."""
        return result.finished


class Dashboard:
    """One visitor's page. A subclass makes its controls and its views, and lays them out in `build`."""

    title = question = guide = ""

    def __init__(self, controls: Controls, panels: Sequence[str] = ()) -> None:
        self.controls, self.status, self.code, self.canvas = controls, Status(), Code(), Canvas()
        self.panels = {name: widgets.HTML().add_class(f"hpso-{name}") for name in panels}
        self.worker = Worker(self.status)
        self.view: Any = None
        self.frame: Any = None
        self.tabs: Any = None
        self.shown: Result | None = None
        self._arrived = False
        self.status.reword = controls.worded
        self.status.observe(lambda _: controls.complain(self.status.text * self.status.is_error), "value")
        self.canvas.on_resize(self._resized)
        controls.on_change(self.refresh)

    # What the visitor can do

    def refresh(self, *_: object) -> None:
        """Compute and show the result for the present inputs."""
        if self.frame:
            self.start(self.view.run)

    def follow(self, *controls: widgets.Widget) -> None:
        for control in controls:
            control.observe(self.refresh, "value")

    def start(self, run: Callable[[Inputs], Steps]) -> None:
        """Cancel what is going on, and show what `run` yields for the present inputs."""
        self.worker.start(partial(self._work, self.view, run))

    def stop(self) -> None:
        self.worker.stop(partial(self._work, self.view, self._stopped))

    def redraw(self, *_: object) -> None:
        """Show the same result in another way, and let the run go on."""
        self.worker.errand(self._redraw)

    def download(self, label: str, filename: str, make: Callable[[Any], bytes]) -> Download:
        """A button that saves `make(result)`. In `filename`, {} is the result's name."""

        def named() -> str:
            result = self.current()
            return filename.format(result.name).replace(".", "." if result.finished else "-unfinished.")

        return Download(
            label,
            named,
            lambda: make(self.current()),
            self.status,
            partial(self.worker.errand, ready=lambda: self.is_current),
        )

    # The result

    @property
    def is_current(self) -> bool:
        """Whether what is on show is for the present inputs."""
        with suppress(HPSOError):
            return self.shown is self.view.result and bool(self.view.last(self.view.inputs()))
        return False

    def current(self) -> Result:
        if not (self.shown and self.is_current):
            raise HPSOError(NO_RESULT)
        return self.shown

    def result(self) -> Result:
        """The result on show, once the run in progress has ended."""
        self._arrive()
        self.worker.wait()
        if not self.is_current:
            raise HPSOError(f"The page has no result for its settings. It says: {self.status.text}")
        return self.current()

    # The layout

    def build(self) -> Page:
        raise NotImplementedError

    def tabbed(self, views: Mapping[str, View]) -> widgets.Widget:
        """Tabs that choose among these views."""
        self.tabs = tabs(views)
        self.view = self.tabs.value
        self.tabs.observe(self._choose_view, "value")
        return self.tabs

    def lay_out(
        self,
        side: Sequence[widgets.Widget],
        above: Sequence[widgets.Widget],
        *,
        stage: Sequence[widgets.Widget] = (),
        under: Sequence[widgets.Widget] = (),
        saves: Sequence[widgets.Widget] = (),
        below: Sequence[widgets.Widget] = (),
    ) -> Page:
        """The page, open on its first result. The `stage` goes with the figure, and is dimmed with it."""
        saves = [
            *saves,
            self.download("PNG", "{}.png", lambda _: self.canvas.export("png")),
            self.download("PDF", "{}.pdf", lambda _: self.canvas.export("pdf")),
            self.download("CSV", "{}.csv", lambda result: csv_bytes(result.table())),
        ]
        self._saves = row(*saves).add_class("hpso-saves")
        self._tools = row(*self.view.tools, self._saves).add_class("hpso-tools")
        scene = widgets.VBox([*stage, self.canvas, widgets.HTML(STALE)]).add_class("hpso-stage")
        self.frame = Page(
            self.title,
            self.question,
            side=side,
            main=[*above, scene, *under, self._tools],
            below=[heading("How to read this", self.guide), *below, self.code],
            dashboard=self,
        )
        self.view.result = prepared.get(self.title)
        self.start(self._opening)
        self.worker.wait()
        return self.frame

    def _choose_view(self, change: Any) -> None:
        self.view = change.new
        self._tools.children = [*self.view.tools, self._saves]
        self.refresh()

    def _resized(self) -> None:
        self.worker.errand(self._refit)
        self._arrive()

    def _arrive(self) -> None:
        """The opening run goes on only now, since a browser drops changes while it is building a page."""
        if not self._arrived:
            self._arrived = True
            self.refresh()

    # On the worker's thread

    def _opening(self, inputs: Inputs) -> Steps:
        with closing(self.view.run(inputs)) as steps:
            for step in steps:
                if isinstance(step, Result) and self.view.opens_on(step):
                    yield step
                    return
                yield None

    def _stopped(self, inputs: Inputs) -> Steps:
        last = self.view.last(inputs)
        yield replace(last, stopped=not last.finished) if last else NOTHING_YET

    def _work(self, view: View, run: Callable[[Inputs], Steps]) -> Generator[None]:
        if self.shown is not view.result:  # another tab
            self._show(view, view.result)
        self._mark_stale(not self.is_current)
        with closing(run(view.inputs())) as steps:
            for step in steps:
                if isinstance(step, Result):
                    self._show(view, step)
                    self._mark_stale(False)
                    self.status.say(view.result.sentence(), error=step.is_error)
                elif step:
                    self.status.say(step)
                yield
                self.canvas.sharpen()
        yield from self.canvas.rest()

    def _redraw(self) -> None:
        self._show(self.view, self.view.result, draft=False)
        if self.shown and self.is_current:
            self.status.say(self.shown.sentence(), error=self.shown.is_error)

    def _refit(self) -> None:
        if not self.canvas.is_fitted:
            self._show(self.view, self.view.result, draft=False)

    def _mark_stale(self, stale: bool) -> None:
        (self.frame.add_class if stale and self.shown else self.frame.remove_class)("hpso-stale")

    def _show(self, view: View, result: Result | None, draft: bool = True) -> None:
        self.shown = view.result = result = result and view.showing(result)
        scene, figure = view.drawn
        reuse = figure if result and scene == result.scene and self.canvas.suits(figure) else None
        if result and (figure := result.figure(reuse)):
            view.drawn = result.scene, figure
            self.canvas.on_click(view.clicked)
            self.canvas.screen.about = result.about
            (self.canvas.update if result.moves else self.canvas.show)(figure, draft=draft)
        else:
            self.canvas.clear()
        for name, panel in self.panels.items():
            panel.value = self.controls.worded(result.html(name)) if result else ""
        self.code.show(*result.code() if result else ())
