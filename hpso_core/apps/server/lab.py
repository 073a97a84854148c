"""`hpso lab`: JupyterLab on the user's own copy of the notebooks."""

from pathlib import Path

from jupyterlab.labapp import LabApp

from hpso_core.apps.home import entries
from hpso_core.apps.server import MESSAGE_BYTES, use_own_jupyter_files, warm_up
from hpso_core.apps.server.copies import copy_notebooks
from hpso_core.files import shipped


def open_lab(folder: Path, *, browser: bool = True) -> None:
    """Copy the notebooks to `folder`, and serve it on loopback with the first lesson open."""
    folder = folder.expanduser().resolve()
    print(f"Your notebooks are in {folder}.", *copy_notebooks(folder), sep="\n", flush=True)
    warm_up()
    use_own_jupyter_files()
    first = min(entries(shipped("notebooks")), key=lambda entry: entry.section != "lessons")
    LabApp.launch_instance(
        [
            f"--ServerApp.root_dir={folder}",
            f"--LabApp.default_url=/lab/tree/{first.path}",
            f"--ServerApp.open_browser={browser}",
            "--ServerApp.allow_root=True",  # as in a container; the token still guards it
            f"--ServerApp.tornado_settings={ {'websocket_max_message_size': MESSAGE_BYTES} }",
            "--ZMQChannelsWebsocketConnection.limit_rate=False",
            "--LabApp.extension_manager=readonly",
        ]
    )
