"""What every dashboard is built on: one worker, one sentence, the Python lines, and perhaps several views."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import ipywidgets as widgets
import pandas as pd

from hpso_core.apps.canvas import Canvas
from hpso_core.apps.controls import Controls, tabs
from hpso_core.apps.frame import Page
from hpso_core.apps.text import Code, Status, heading
from hpso_core.apps.transfer import toolbar
from hpso_core.apps.worker import Worker


class Dashboard:
    """One visitor's page. A subclass makes its controls, `follow`s them, and does its work in `run`."""

    title = question = guide = ""

    def __init__(self) -> None:
        self.status, self.code = Status(), Code()
        self.worker = Worker(self.status)
        self.view: Any = None  # the tabs of a page with several views

    def run(self) -> object:
        """The worker's job, which shows the result for the present settings. By default it is the view's."""
        return self.view.value.run()

    def refresh(self, *_: object) -> None:
        self.worker.start(self.run)

    def follow(self, *controls: widgets.Widget) -> None:
        """Refresh the page whenever one of these changes."""
        for control in controls:
            if isinstance(control, Controls):
                control.on_change(self.refresh)
            else:
                control.observe(self.refresh, "value")

    def tabbed(self, views: Mapping[str, "View"]) -> list[widgets.Widget]:
        """The main column for these views: their tabs, the sentence, and the chosen view."""
        self.view, stage = tabs(views), widgets.VBox()
        widgets.dlink((self.view, "value"), (stage, "children"), lambda view: [view])
        self.follow(self.view)
        return [self.view, self.status, stage]

    def page(
        self,
        side: Sequence[widgets.Widget],
        main: Sequence[widgets.Widget],
        below: Sequence[widgets.Widget] = (),
    ) -> Page:
        below = [heading("How to read this", self.guide), *below, self.code]
        return Page(self.title, self.question, side=side, main=main, below=below)


class View(widgets.VBox):
    """A figure over its `tools`, and buttons that save the figure and the `table` behind it."""

    name = about = ""  # of its downloads, and of its figure for those who cannot see it

    def __init__(self, page: Dashboard, *tools: widgets.Widget) -> None:
        self.worker, self.status, self.code = page.worker, page.status, page.code
        self.canvas = Canvas(about=self.about)
        super().__init__([self.canvas, toolbar(self.canvas, self.table, self.name, self.status, *tools)])

    def run(self) -> Iterator[Any]:
        """Show the result for the present settings, as soon as possible."""
        raise NotImplementedError

    def table(self) -> pd.DataFrame:
        raise NotImplementedError
