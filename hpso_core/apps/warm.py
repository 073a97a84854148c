"""What a process can do before its visitor comes: load the libraries, and work out the opening results."""

import threading
from collections.abc import Callable
from functools import partial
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


def warming_steps() -> list[Callable[[], object]]:
    """Compile the inner loops and list the fonts, or load them. What most pages need comes first."""
    sound = partial(extract_features, [0.0, 1.0, -1.0] * 1000, 8000)
    trainers = [
        partial(load_trainers, dtype, [method], covariance_type)
        for covariance_type in ("diag", "full")
        for method in ("hpso", "hpso+", "restarts")
        for dtype in ("float32", "float64")  # of speech features, and of other data
    ]
    return [new_figure, sound, *trainers]


def warm_up() -> None:
    for step in warming_steps():
        step()


class Preparation(threading.Thread):
    """Opens each dashboard unseen, and keeps only its result."""

    def __init__(self) -> None:
        super().__init__(daemon=True)
        self._ended = False
        self._page: Any = None

    def run(self) -> None:
        for step in warming_steps():
            if not self._ended:
                step()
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
