"""The results folder: what a comparison writes there, and what it may replace."""

import hashlib
import json
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from hpso_core.errors import HPSOError
from hpso_core.files import atomic_write, explain, make_folder

FITS = "finished-fits"
RECORD = ".written.json"  # which comparison wrote the files, and the hashes of what it wrote
TABLES = ("errors", "training", "tests", "curves", "det", "by_speaker", "fits", "confusion")
FIGURE_NAMES = ("errors", "differences", "convergence", "sweep", "confusion", "det")
OUTPUTS = (
    "report.html",
    "table.tex",
    "settings.json",
    *(f"{table}.csv" for table in TABLES),
    *(f"{figure}.{kind}" for figure in FIGURE_NAMES for kind in ("png", "pdf")),
)


def check_folder(folder: Path, about: Mapping[str, Any] | None, overwrite: bool) -> None:
    """Refuse a folder where anything would be lost. `about` describes the comparison, once that is known.

    A comparison may replace its own unedited files, and those of a smaller run that it includes.
    """
    scope, hashes = _record(folder)
    remedy = "Choose another folder, or pass overwrite (--overwrite)."
    for name, digest in _present(folder).items():
        if overwrite:
            continue
        if digest not in hashes.get(name, ()):
            why = "has been edited" if name in hashes else "this comparison did not write"
            raise HPSOError(f"{folder} holds a {name} that {why}, and it would be lost. {remedy}")
        if about and not _includes(_scope(about), scope):
            raise HPSOError(f"{folder} holds the results of another corpus or other settings. {remedy}")


def write_folder(folder: Path, files: Mapping[str, bytes], about: Mapping[str, Any], overwrite: bool) -> None:
    check_folder(folder, about, overwrite)
    make_folder(folder)
    _, earlier = _record(folder)
    own = {name: digest for name, digest in _present(folder).items() if digest in earlier.get(name, ())}
    # Written first, and with the hashes of both runs, so that it holds if the rest is interrupted.
    hashes = {name: [digest] for name, digest in own.items()}
    for name, content in files.items():
        hashes.setdefault(name, []).append(_hash(content))
    record = json.dumps({"scope": _scope(about), "hashes": hashes}).encode()
    for name, content in {RECORD: record, **files}.items():
        with atomic_write(folder / name) as file:
            file.write(content)
    for name in own.keys() - files.keys():  # left by an earlier run, it would pass for part of this one
        (folder / name).unlink()


def _hash(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _present(folder: Path) -> dict[str, str]:
    """The hash of each output that is there. Each is opened for writing, to fail now if Excel has it."""
    found = {}
    for name in OUTPUTS:
        try:
            with suppress(FileNotFoundError, NotADirectoryError), (folder / name).open("r+b") as file:
                found[name] = _hash(file.read())
        except OSError as error:
            raise HPSOError(f"Could not write {folder / name}: {explain(error, 'Move it away.')}") from error
    return found


def _record(folder: Path) -> tuple[Any, dict[str, list[str]]]:
    try:
        record = json.loads((folder / RECORD).read_bytes())
        return record["scope"], dict(record["hashes"])
    except OSError, ValueError, KeyError, TypeError:
        return None, {}


def _scope(about: Mapping[str, Any]) -> dict[str, Any]:
    """The corpus and the settings, with the seeds as a list like the others."""
    settings = dict(about["settings"])
    first = settings.pop("first_seed")
    return settings | {"seeds": list(range(first, first + settings["seeds"])), "corpus": about["corpus_hash"]}


def _includes(new: Any, old: Any) -> bool:
    if isinstance(new, dict) and isinstance(old, dict):
        return new.keys() == old.keys() and all(_includes(new[name], old[name]) for name in new)
    if isinstance(new, list) and isinstance(old, list):
        return all(value in new for value in old)
    return bool(new == old)
