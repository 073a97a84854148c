"""Run a lesson so that its outputs work without Python, and make it a page of the site."""

import re
from pathlib import Path

import nbformat
from nbformat.v4 import new_code_cell

from scripts.refresh_notebooks import execute, tidy

ROOT = Path(__file__).parents[2]
START = """import sys; sys.path.append({root!r})
from scripts.website.outputs import StaticOutputs
_outputs = StaticOutputs({folder!r}, "../../media", {most})"""
CLAIM = re.compile(r"<!--.*?-->", re.S)
SETTING = re.compile(r"(?:= ?|\b[Aa]t |\bto )\$?(-?\d+(?:\.\d+)?)")  # as in "w = 0.7" and "At 50 frames"
CELL_SECONDS = 600


def write_lesson(path: Path, target: Path, media: Path, most: int) -> None:
    """A live figure gets `most` pictures. With 0, the lesson is not run and keeps its saved ones."""
    notebook = nbformat.read(path, 4)
    cells = notebook.cells
    for cell in cells:
        if cell.cell_type == "markdown":
            cell.source = _as_page(cell.source)
        elif "opening" in cell.metadata.get("tags", ()):
            cell.metadata.tags = ["hide-input"]
    notebook.cells = [new_code_cell(START.format(root=str(ROOT), folder=str(media), most=most))]
    for cell, after in zip(cells, [*cells[1:], cells[-1]], strict=True):
        mentioned = [float(number) for number in SETTING.findall(after.source)]
        if "live(" in cell.source and after.cell_type == "markdown":
            notebook.cells.append(new_code_cell(f"_outputs.mentioned = {mentioned}"))
        notebook.cells.append(cell)
    if most:
        execute(notebook, CELL_SECONDS)
    notebook.cells = cells
    tidy(notebook)
    for cell in cells:
        if cell.cell_type == "code":
            cell.outputs = [output for output in cell.outputs if output.get("name") != "stderr"]
    target.parent.mkdir(parents=True, exist_ok=True)
    nbformat.write(notebook, target)


def _as_page(text: str) -> str:
    """The dashboards need Python, so a link to one leads to its part of the manual."""
    text = CLAIM.sub("", text).replace("[← Home](../dashboards/home.ipynb)\n", "")
    text = text.replace("../dashboards/home.ipynb", "../../index.md").replace(
        "studio.ipynb", "speaker-studio.ipynb"
    )
    return re.sub(r"\.\./dashboards/([\w-]+)\.ipynb", r"../../docs/dashboards.md#\1", text)
