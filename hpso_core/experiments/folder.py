"""The results folder: what a comparison writes there, and what it may replace."""

from collections.abc import Mapping
from pathlib import Path

from hpso_core.errors import HPSOError
from hpso_core.files import atomic_write, make_folder

FITS = "finished-fits"  # this subfolder also marks a folder as a comparison's
TABLES = ("errors", "training", "tests", "curves", "det", "by_speaker", "fits", "confusion")
FIGURE_NAMES = ("errors", "differences", "convergence", "sweep", "confusion", "det")
OUTPUTS = (
    "report.html",
    "table.tex",
    "settings.json",
    *(f"{table}.csv" for table in TABLES),
    *(f"{figure}.{kind}" for figure in FIGURE_NAMES for kind in ("png", "pdf")),
)


def check_folder(folder: Path) -> None:
    """A rerun replaces its own report, but never another file of the same name."""
    for name in OUTPUTS:
        if (folder / name).exists() and not (folder / FITS).is_dir():
            raise HPSOError(f"{folder} already holds a {name}, which would be lost. Choose another folder.")


def write_folder(folder: Path, files: Mapping[str, bytes]) -> None:
    check_folder(folder)
    make_folder(folder / FITS)
    for name in OUTPUTS:
        if name in files:
            with atomic_write(folder / name) as file:
                file.write(files[name])
        else:  # left by an earlier run, it would pass for part of this one
            (folder / name).unlink(missing_ok=True)
