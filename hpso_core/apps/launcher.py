"""The two tiles in JupyterLab's launcher, which is how a JupyterHub or Binder offers the course.

Every Jupyter server in the environment loads this, so it imports little until a tile is pressed.
"""

import secrets
import sys
from pathlib import Path
from typing import Any

from jupyter_server.base.handlers import JupyterHandler
from jupyter_server.utils import url_path_join
from tornado import web

from hpso_core.apps.assets import STATIC
from hpso_core.errors import HPSOError
lazy from hpso_core.apps.home import first_lesson
lazy from hpso_core.apps.server.copies import RECORD, copy_notebooks
lazy from hpso_core.apps.server.kernels import compile_behind

DASHBOARDS, LESSONS = "hpso", "open-hpso-lessons"  # addresses, the first as in pyproject.toml
FOLDER = "hpso-notebooks"
START_SECONDS = 120  # a whole class may press the tile at once


def dashboards_tile() -> dict[str, Any]:
    """For jupyter-server-proxy, which starts the server and lets only its owner through.

    The machine's other users can reach its port, so it also wants a token that the proxy alone adds.
    """
    token = secrets.token_hex(24)
    # A spare process for every student would add a third to the memory that a class needs.
    options = ["--port={port}", f"--prefix={{base_url}}{DASHBOARDS}", "--no-browser", "--no-spare"]
    return {
        "command": [sys.executable, "-P", "-m", "hpso_core", "dashboard", *options],
        "environment": {"HPSO_DASHBOARD_TOKEN": token},
        "request_headers_override": {"Authorization": f"token {token}"},
        "absolute_url": True,
        "timeout": START_SECONDS,
        "launcher_entry": _entry("HPSO dashboards", f"{DASHBOARDS}/", "dashboards.svg"),
    }


def lessons_tile() -> dict[str, Any]:
    """The proxy draws a tile only for a server, but this one leads to `Lessons`."""
    return dashboards_tile() | {"launcher_entry": _entry("HPSO lessons", LESSONS, "lessons.svg")}


def _entry(title: str, address: str, icon: str) -> dict[str, str]:
    return {"title": title, "path_info": address, "icon_path": str(STATIC / icon)}


class Lessons(JupyterHandler):
    """Does what `hpso lab` does, in the JupyterLab that is running."""

    @web.authenticated
    def get(self) -> None:

        root = Path(self.contents_manager.root_dir)
        folder = "" if (root / RECORD).exists() else FOLDER
        try:
            copy_notebooks(root / folder)
        except HPSOError as error:
            raise web.HTTPError(500, "%s", str(error)) from error
        compile_behind()
        self.redirect(url_path_join(self.base_url, "lab/tree", folder, first_lesson().path))


def _load_jupyter_server_extension(server: Any) -> None:
    server.web_app.add_handlers(".*", [(url_path_join(server.base_url, LESSONS), Lessons)])


def _jupyter_server_extension_points() -> list[dict[str, str]]:
    return [{"module": __name__}]
