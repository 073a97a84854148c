"""Imports run one way, and the light entry points stay light."""

import ast
import re
import subprocess
import sys
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

import hpso_core

PACKAGE = Path(hpso_core.__file__).parent
LAYERS = [
    *("errors", "settings", "files", "progress", "user_code"),
    *("mixture", "training", "speech", "speakers", "experiments", "plots", "apps"),
    *("estimator", "cli", "__main__"),
]
MODULES = {
    ".".join(file.relative_to(PACKAGE.parent).with_suffix("").parts).removesuffix(".__init__"): file
    for file in PACKAGE.rglob("*.py")
}
FRONT_DOORS = {"hpso_core", "hpso_core.plots", "hpso_core.apps"}  # their lazy imports only offer names
# `.plot()` and `.save()` hand a result up to the figures. `hpso_core.plots` loads nothing until it is used.
OFFER_FIGURES = {"hpso_core.training.run", "hpso_core.experiments.race", "hpso_core.experiments.results"}


def imported(module):
    """The package's modules that this one imports, anywhere in its file."""
    for node in ast.walk(ast.parse(MODULES[module].read_text("utf-8"))):
        if isinstance(node, ast.ImportFrom):
            assert not node.level, f"{module} has a relative import"
            if node.is_lazy and module in FRONT_DOORS:
                continue
            names = (f"{node.module}.{alias.name}" for alias in node.names)
            yield from {name if name in MODULES else node.module for name in names} & MODULES.keys()
        elif isinstance(node, ast.Import):
            yield from {alias.name for alias in node.names} & MODULES.keys()


def test_a_layer_imports_only_from_those_before_it():
    upward = {
        (module, other)
        for module in MODULES.keys() - {"hpso_core"}
        for other in set(imported(module)) - {"hpso_core"}
        if LAYERS.index(other.split(".")[1]) > LAYERS.index(module.split(".")[1])
    }
    assert upward == {(module, "hpso_core.plots") for module in OFFER_FIGURES}


def test_no_imports_form_a_cycle_even_inside_functions():
    assert len(list(TopologicalSorter({module: imported(module) for module in MODULES}).static_order())) > 100


def test_the_small_core_reaches_the_engine_by_its_door():
    core = [module for module in MODULES if re.fullmatch(r"hpso_core\.(mixture|training)\.\w+", module)]
    behind = {other for module in core if "engine" not in module for other in imported(module)}
    assert len(core) > 10
    assert {other for other in behind if ".engine" in other} == {"hpso_core.mixture.engine"}


@pytest.mark.parametrize(
    ("code", "heavy"),
    [
        ("import hpso_core.cli", "numpy pandas numba"),
        ("import hpso_core.apps.launcher", "voila numba matplotlib"),
        ("import hpso_core.apps.server.lab", "numba matplotlib pandas"),
        ("from hpso_core import fit", "matplotlib pandas librosa"),
        ("from hpso_core import Race, SpeakerID, compare, extract_features", "matplotlib ipywidgets sklearn"),
    ],
)
def test_an_import_loads_only_what_it_needs(code, heavy):
    script = f"{code}; import sys; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert not set(loaded.split()) & set(heavy.split())
