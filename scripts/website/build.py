"""Lay out the lessons and the manual as they are in the repository, so that their links hold, for Sphinx."""

import re
import shutil
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from os import cpu_count
from pathlib import Path

from sphinx.cmd.build import main as sphinx

from hpso_core.apps.assets import asset
from hpso_core.apps.home import TITLE, entries
from hpso_core.apps.warm import warm_up
from scripts.website.front import FILM_FRAMES, front_page
from scripts.website.grid import MOST_PICTURES
from scripts.website.lessons import ROOT, write_lesson
from scripts.website.pictures import Media
from scripts.website.reference import reference_pages

COPIED = ("README.md", "CHANGELOG.md", "data/README.md", "LICENSE", "CITATION.cff")
LESSONS = [entry.name for entry in entries(ROOT / "notebooks") if entry.section == "lessons"]


def build(target: Path, run: list[str] = LESSONS, most: int = MOST_PICTURES) -> None:
    """Replace the folder `target`. Lessons other than those to `run` keep their saved pictures."""
    with tempfile.TemporaryDirectory() as scratch:
        source, site = Path(scratch, "source"), Path(scratch, "site")
        for folder in ("docs", "notebooks/lessons"):
            shutil.copytree(ROOT / folder, source / folder, ignore=shutil.ignore_patterns(".*"))
        for name in COPIED:
            # The README's animation outweighs a page, and the front page has it as a film.
            _write(source / name, (ROOT / name).read_text("utf-8").replace("swarm.gif", "swarm.png"))
        shutil.copytree(source / "notebooks", site / "notebooks")  # to download
        reference = reference_pages()
        for name, text in reference.items():
            _write(source / f"python/{name}.rst", text)
        _write(source / "index.md", _contents(list(reference)))
        _write(site / "_static/style.css", asset("style.css"))

        def write(name: str) -> None:
            path = f"notebooks/lessons/{name}.ipynb"
            write_lesson(ROOT / path, source / path, site / "media", most if name in run else 0)

        warm_up()  # or each lesson's process would compile for itself
        with ThreadPoolExecutor(cpu_count()) as pool:
            front = pool.submit(front_page, Media(site / "media", "media"), min(most, FILM_FRAMES))
            list(pool.map(write, LESSONS))
        _write(source / "_templates/front.html", front.result())
        options = ["--conf-dir", str(Path(__file__).parent), "--doctree-dir", f"{scratch}/doctrees"]
        options += ["--define", f"templates_path={source / '_templates'}", "--quiet", "--fail-on-warning"]
        if sphinx([*options, str(source), str(site)]):
            sys.exit("Sphinx found the faults above.")
        shutil.rmtree(target, ignore_errors=True)
        shutil.move(site, target)


def _contents(reference: list[str]) -> str:
    manual = re.findall(r"^\| \[.*?\]\((docs/.*?)\.md\)", (ROOT / "README.md").read_text("utf-8"), re.M)
    parts = {
        "Lessons": [f"notebooks/lessons/{name}" for name in LESSONS],
        "Manual": ["Install and start <README>", *manual, "data/README", "CHANGELOG"],
        "Python reference": [f"python/{name}" for name in reference],
    }
    trees = [["```{toctree}", f":caption: {caption}", *pages, "```"] for caption, pages in parts.items()]
    return "\n".join([f"# {TITLE}", *(line for tree in trees for line in tree)])


def _write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, "utf-8")
