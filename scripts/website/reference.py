"""The pages of the Python reference, which Sphinx fills from the docstrings."""

from importlib import import_module
from inspect import isclass

import hpso_core
from hpso_core import plots
from hpso_core.training.snapshot import Snapshot

# Each page takes the public names that are defined in these parts of the package.
PAGES = {
    "mixtures": ("Mixtures and their training", ("mixture", "training", "errors")),
    "estimator": ("The scikit-learn estimator", ("estimator",)),
    "speech": ("Sound and features", ("speech",)),
    "speakers": ("Speaker recognition", ("speakers",)),
    "experiments": ("Races and comparisons", ("experiments",)),
    "plots": ("Figures", ("plots",)),
    "lessons": ("Live figures and exercises", ("apps",)),
}


def reference_pages() -> dict[str, str]:
    """Their reStructuredText, by name."""
    apps = import_module("hpso_core.apps")
    public = {
        f"{each.__name__}.{name}": getattr(each, name)
        for each in (hpso_core, plots, apps)
        for name in each.__all__
    }
    public[f"{Snapshot.__module__}.Snapshot"] = Snapshot
    public["hpso_core.apps.live.live"] = import_module("hpso_core.apps.live").live
    pages = {}
    for page, (title, parts) in PAGES.items():
        entries = [
            f".. autoclass:: {name}\n   :members:" if isclass(found) else f".. autofunction:: {name}"
            for name, found in public.items()
            if callable(found) and found.__module__.split(".")[1] in parts
        ]
        pages[page] = "\n\n".join([f"{title}\n{'=' * len(title)}", *entries])
    return pages
