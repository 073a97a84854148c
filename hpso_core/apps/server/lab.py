"""`hpso lab`: JupyterLab on the user's own copy of the notebooks."""

from pathlib import Path
from typing import Any

from jupyter_server.services.contents.largefilemanager import AsyncLargeFileManager
from jupyterlab.labapp import LabApp

from hpso_core.apps.assets import PICTURE_TEXT, PLAYER_TEXT, WIDGET
from hpso_core.apps.home import first_lesson
from hpso_core.apps.server import ENCRYPTION, MESSAGE_BYTES, use_own_jupyter_files
from hpso_core.apps.server.copies import copy_notebooks
from hpso_core.apps.server.kernels import compile_behind


class Notebooks(AsyncLargeFileManager):
    """A widget dies with its kernel, and JupyterLab would show an error in place of its saved picture."""

    async def get(self, *arguments: Any, **options: Any) -> dict[str, Any]:
        return without_widgets(await super().get(*arguments, **options))

    async def save(self, model: dict[str, Any], path: str = "") -> dict[str, Any]:
        return await super().save(without_widgets(model), path)


def without_widgets(model: dict[str, Any]) -> dict[str, Any]:
    """Leave only the picture or the text of our own widgets, unless the notebook holds their state."""
    notebook = model.get("content") if model.get("type") == "notebook" else None
    if notebook and "widgets" not in notebook.get("metadata", {}):
        for output in (output for cell in notebook.get("cells", ()) for output in cell.get("outputs", ())):
            data = output.get("data", {})
            if "".join(data.get("text/plain", "")).startswith(
                (PICTURE_TEXT, PLAYER_TEXT, "<hpso_core.", "Player(")
            ):
                data.pop(WIDGET, None)
    return model


def open_lab(folder: Path, *, browser: bool = True) -> None:
    """Copy the notebooks to `folder`, and serve it on loopback with the first lesson open."""
    folder = folder.expanduser().resolve()
    print(f"Your notebooks are in {folder}.", *copy_notebooks(folder), sep="\n", flush=True)
    compile_behind()
    use_own_jupyter_files()
    LabApp.launch_instance(
        [
            f"--ServerApp.root_dir={folder}",
            f"--LabApp.default_url=/lab/tree/{first_lesson().path}",
            f"--ServerApp.open_browser={browser}",
            "--ServerApp.allow_root=True",  # as in a container; the token still guards it
            f"--ServerApp.tornado_settings={ {'websocket_max_message_size': MESSAGE_BYTES} }",
            f"--MappingKernelManager.transport_encryption={ENCRYPTION}",
            "--ZMQChannelsWebsocketConnection.limit_rate=False",
            "--LabApp.extension_manager=readonly",
            f"--ServerApp.contents_manager_class={__name__}.Notebooks",
        ]
    )
