"""What a process can do before its visitor comes: load the libraries, and work out the opening results."""

import threading
from pkgutil import resolve_name
from typing import Any

import ipywidgets as widgets

from hpso_core.apps.dashboard import prepared
from hpso_core.experiments.warming import load_trainers
from hpso_core.plots.style import new_figure
from hpso_core.speech.features import extract_features

DASHBOARDS = (
    "convergence:Convergence",
    "swarm:Swarm",
    "studio:Studio",
    "parameter_map:MapPage",
    "experiment:Experiment",
)


def warm_up() -> None:
    """Compile the inner loops and list the fonts, or load them if that has been done before."""
    for dtype in ("float32", "float64"):  # of speech features, and of other data
        load_trainers(dtype)
        load_trainers(dtype, covariance_type="full")
    extract_features([0.0, 1.0, -1.0] * 1000, 8000)
    new_figure()


class Preparation(threading.Thread):
    """Opens each dashboard unseen, and keeps only its result."""

    def __init__(self) -> None:
        super().__init__(daemon=True)
        self._ended = False
        self._page: Any = None

    def run(self) -> None:
        warm_up()
        for name in DASHBOARDS:
            if self._ended:
                break
            self._page = page = resolve_name(f"hpso_core.apps.{name}")()
            page.build()
            if page.shown:
                prepared[page.title] = page.shown
            widgets.Widget.close_all()
        self._page = None

    def end(self) -> None:
        """The visitor has come, so give up the page in hand."""
        self._ended = True
        while self.is_alive():
            if page := self._page:
                page.worker.stop()
            self.join(0.01)
