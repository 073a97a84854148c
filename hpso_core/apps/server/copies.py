"""Keep a student's copy of the notebooks up to date, without ever touching one that they have edited."""

import hashlib
import json
from contextlib import suppress
from itertools import chain, count
from pathlib import Path

from hpso_core.files import atomic_write, make_folder, shipped

RECORD = ".hpso-copies.json"  # in the student's folder: the fingerprint of each notebook as it was handed out
FIRST_RELEASE = Path(__file__).with_name("first_release.json")  # the same for 0.1.0, which kept no record


def fingerprint(path: Path) -> str:
    """A hash of a notebook's cells, without their outputs, so that merely running it is not an edit."""
    try:
        cells = [
            (cell["cell_type"], "".join(cell["source"])) for cell in json.loads(path.read_bytes())["cells"]
        ]
    except OSError, ValueError, KeyError, TypeError:
        return "not a notebook"
    # JupyterLab adds an empty cell when the last one is run.
    return hashlib.sha256(json.dumps([cell for cell in cells if cell[1].strip()]).encode()).hexdigest()[:16]


def copy_notebooks(folder: Path) -> list[str]:
    """Copy what `folder` lacks, and update or accompany each outdated notebook. Returns what to say."""
    source, said = shipped("notebooks"), []
    handed_out = json.loads(FIRST_RELEASE.read_bytes())
    with suppress(OSError, ValueError, TypeError):  # without its record, a copy can only seem edited
        handed_out |= json.loads((folder / RECORD).read_bytes())
    for path in sorted([*source.glob("*/[!.]*.ipynb"), *source.glob("thumbnails/*.png")]):
        name = path.relative_to(source).as_posix()
        target, newest = folder / name, fingerprint(path)
        if not target.exists():
            _write(target, path.read_bytes())
        elif path.suffix == ".ipynb" and newest not in (handed_out.get(name), fingerprint(target)):
            others = (target.with_stem(f"{target.stem} (new{f' {n}' * (n > 1)})") for n in count(1))
            unedited = (handed_out.get(name), newest)
            place = next(
                each for each in chain([target], others) if not each.exists() or fingerprint(each) in unedited
            )
            _write(place, path.read_bytes())
            said.append(
                f"Updated {name}, which you had not edited."
                if place == target
                else f"You edited {name}, so it is unchanged. The newer version is beside it: {place.name}"
            )
        if path.suffix == ".ipynb":
            handed_out[name] = newest
    _write(folder / RECORD, json.dumps(handed_out, indent=1).encode())
    return said


def _write(path: Path, content: bytes) -> None:
    make_folder(path.parent)
    with atomic_write(path) as file:  # a new file, so it is writable even if the original is not
        file.write(content)
