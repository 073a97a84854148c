"""Run the notebooks and save their outputs: `python -m scripts.refresh_notebooks [NAME...]`.

A NAME is the start of a file's name, such as 02. Each widget is saved as its picture, so a notebook reads
well without running. Widget state, sound and times are left out.
"""

import io
import re
import shutil
import sys
import tempfile
import time
from base64 import b64decode, b64encode
from pathlib import Path

import nbformat
from nbclient import NotebookClient
from nbformat import NotebookNode
from PIL import Image
from traitlets.config import Config

from hpso_core.apps.assets import WIDGET
from hpso_core.apps.server import ENCRYPTION, use_own_jupyter_files
from hpso_core.files import atomic_write, shipped

KEPT = ("image/png", "text/html", "text/markdown", "text/plain")


def notebook_paths() -> list[Path]:
    return sorted(shipped("notebooks").glob("[!.]*/*.ipynb"))


def execute(notebook: NotebookNode, cell_seconds: int = 120) -> None:
    """Run every cell in a new kernel, in an empty folder beside copies of the other notebooks."""
    use_own_jupyter_files()
    with tempfile.TemporaryDirectory() as parent:
        shutil.copytree(shipped("notebooks"), parent, dirs_exist_ok=True)
        (folder := Path(parent, "empty")).mkdir()
        options = {"record_timing": False, "store_widget_state": False, "coalesce_streams": True}
        config = Config(KernelManager={"transport_encryption": ENCRYPTION})
        NotebookClient(
            notebook,
            config=config,
            timeout=cell_seconds,
            resources={"metadata": {"path": str(folder)}},
            **options,
        ).execute()


def _smaller(png: str) -> str:
    image, file = Image.open(io.BytesIO(b64decode(png))).convert("RGB"), io.BytesIO()
    image.quantize(256, Image.Quantize.MAXCOVERAGE, kmeans=1).save(file, "png", optimize=True)
    return b64encode(file.getvalue()).decode()


def tidy(notebook: NotebookNode) -> None:
    """Keep only the outputs that can be read without a kernel."""
    notebook.metadata.pop("widgets", None)
    notebook.metadata["language_info"] = {"name": "python", "pygments_lexer": "ipython3"}
    for cell in notebook.cells:
        for output in cell.get("outputs", ()):
            if "text" in output:  # a progress bar returns to the start of its line, and erases itself
                output["text"] = re.sub(r".*\r", "", output["text"])
        if cell.get("outputs"):
            cell.outputs = [output for output in cell.outputs if output.get("text") != ""]
    for output in (output for cell in notebook.cells for output in cell.get("outputs", ())):
        if data := output.get("data"):
            if "image/png" in data:
                data["image/png"], data["text/plain"] = _smaller(data["image/png"]), "A figure"
            elif WIDGET in data:
                data["text/plain"] = "Run the notebook to use this control."
            output["data"] = {kind: data[kind] for kind in KEPT if kind in data}


def main(names: list[str]) -> None:
    paths = notebook_paths()
    for name in names:
        if not any(path.name.startswith(name) for path in paths):
            sys.exit(f"No notebook's name starts with {name}. Choose from {[path.stem for path in paths]}.")
    for path in paths:
        if path.name.startswith(tuple(names) or ""):
            notebook, start = nbformat.read(path, 4), time.perf_counter()
            execute(notebook)
            tidy(notebook)
            with atomic_write(path) as file:
                file.write(f"{nbformat.writes(notebook)}\n".encode())
            print(f"{path.name}: {time.perf_counter() - start:.1f} s, {path.stat().st_size / 1000:.0f} kB")


if __name__ == "__main__":
    main(sys.argv[1:])
