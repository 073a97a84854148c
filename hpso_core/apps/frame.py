"""The frame that every dashboard shares."""

from collections.abc import Sequence
from html import escape
from typing import Any

import ipywidgets as widgets

from hpso_core.apps.assets import asset
from hpso_core.apps.canvas import Pictured
from hpso_core.apps.result import Result

HOME = "../dashboards/home.ipynb"  # JupyterLab would reload itself, so there a notebook has the link instead


def stylesheet() -> widgets.HTML:
    """An invisible widget that brings the stylesheet along, as JupyterLab needs."""
    return widgets.HTML(f"<style>{asset('style.css')}</style>", layout={"display": "none"})


class Page(Pictured):
    """A title bar with the link home, then `side` (the controls) beside `main`, then `below`.

    On a 1280×720 projector, `main` has 940×640 pixels in view: a `Status`, a 940×500 `Canvas` and a row of
    buttons. On a phone, the three stand one under another.
    """

    def __init__(
        self,
        title: str,
        question: str,
        *,
        side: Sequence[widgets.Widget],
        main: Sequence[widgets.Widget],
        below: Sequence[widgets.Widget] = (),
        dashboard: Any = None,
    ) -> None:
        self.dashboard = dashboard
        bar = f'<header><h1>{escape(title)}</h1><p>{escape(question)}</p><a href="{HOME}">← Home</a></header>'
        parts = {"side": side, "main": main, "below": below}
        columns = [widgets.VBox(part).add_class(f"hpso-{name}") for name, part in parts.items()]
        super().__init__([stylesheet(), widgets.HTML(bar), widgets.Box(columns).add_class("hpso-columns")])
        self.add_class("hpso").add_class("hpso-page")

    def result(self) -> Result:
        """What the dashboard shows, once its run has ended. Its `value` is the package's own object."""
        return self.dashboard.result()
