"""What a process can do before its visitor comes: load the libraries, and work out the opening results."""

from importlib import import_module

import ipywidgets as widgets

from hpso_core.apps.dashboard import prepared
from hpso_core.experiments.warming import load_trainers
from hpso_core.plots.style import new_figure
from hpso_core.speech.features import extract_features

DASHBOARDS = ("convergence", "swarm", "studio", "parameter_map", "experiment")


def warm_up() -> None:
    """Compile the inner loops and list the fonts, or load them if that has been done before."""
    for dtype in ("float32", "float64"):  # of speech features, and of other data
        load_trainers(dtype)
    extract_features([0.0, 1.0, -1.0] * 1000, 8000)
    new_figure()


def prepare(name: str) -> None:
    """Open one of the `DASHBOARDS` unseen, and keep only its result."""
    dashboard = getattr(import_module(f"hpso_core.apps.{name}"), f"{name}_page")().dashboard
    prepared[dashboard.title] = dashboard.shown
    widgets.Widget.close_all()
