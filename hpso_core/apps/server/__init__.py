"""`hpso dashboard`: Voila with a token, serving the shipped notebooks and nothing else."""

import errno
import logging
import os
import secrets
import socket
import threading
import webbrowser
from contextlib import suppress
from pathlib import Path
from typing import Any

import ipykernel
import zmq
from jupyter_server.base.handlers import JupyterHandler
from tornado import httpserver, ioloop, netutil, web
from traitlets.config import Config
from voila.app import Voila

from hpso_core.apps.assets import asset
from hpso_core.apps.home import SECTIONS, TITLE, home_html, read_entry, thumbnail_html
from hpso_core.errors import HPSOError
from hpso_core.experiments.warming import load_trainers
from hpso_core.files import shipped
from hpso_core.plots.style import new_figure
from hpso_core.speech.features import extract_features

MESSAGE_BYTES = 64 * 2**20  # uploads come in pieces, but a recording comes whole
ORPHAN_SECONDS = 60  # how long a kernel outlives a browser that vanished without a word
_BROWSING = ("/voila/tree", "/voila/files", "/voila/api/contents")


class _Home(JupyterHandler):
    """The home page needs no kernel, so it opens at once."""

    @web.authenticated
    def get(self) -> None:
        self.finish(
            f'<!doctype html><html lang="en"><meta charset="utf-8"><title>{TITLE}</title>'
            '<meta name="viewport" content="width=device-width, initial-scale=1">'
            '<link rel="icon" href="data:,"><base href="/voila/render/dashboards/">'
            f"{home_html(Path(self.contents_manager.root_dir))}</html>"
        )


class _Locked(web.RequestHandler):
    """Where a visitor without the token ends up."""

    def get(self) -> None:
        self.set_status(403)
        self.set_header("Content-Type", "text/plain; charset=utf-8")
        self.finish("Open the whole address that `hpso dashboard` printed, with its ?token=… at the end.")


class _Server(Voila):
    def init_handlers(self) -> list[Any]:
        handlers: list[Any] = [
            ("/", _Home),
            ("/voila/render/dashboards/home.ipynb", _Home),
            ("/login", _Locked),
        ]
        for pattern, *rest in super().init_handlers():
            if pattern.startswith("/voila/render"):
                handlers.append((rf"/voila/render/((?:{'|'.join(SECTIONS)})/[^/]+\.ipynb)", *rest))
            elif not pattern.startswith(_BROWSING):
                handlers.append((pattern, *rest))
        return handlers

    def listen(self) -> None:
        """Voila's own leaves the token out of the address that it opens."""
        self.ioloop = ioloop.IOLoop.current()  # a signal to stop may come as soon as the address is out
        try:
            sockets = _bind(self.ip, self.port)
            httpserver.HTTPServer(self.app).add_sockets(sockets)
            bound, port = sockets[0].getsockname()[:2]
            everywhere = bound in ("0.0.0.0", "::")
            here = self._address("localhost" if everywhere else self.ip, port)
            print(f"The dashboards are at {here}", flush=True)
            if everywhere:
                print(f"Others on your network can open {self._address(socket.gethostname(), port)}")
            print("Press Ctrl-C to stop.", flush=True)
            if self.open_browser:
                threading.Thread(target=webbrowser.open, args=[here], daemon=True).start()
            with suppress(KeyboardInterrupt):
                self.ioloop.start()
        finally:
            self.stop()

    def _address(self, host: str, port: int) -> str:
        return f"http://{f'[{host}]' if ':' in host else host}:{port}/?token={self.token}"


def _bind(host: str, port: int) -> list[socket.socket]:
    try:
        return netutil.bind_sockets(port, host)
    except OSError as error:
        if error.errno == errno.EADDRINUSE and port:
            print(f"Port {port} is in use, so this takes a free one.")
            return _bind(host, 0)
        raise HPSOError(
            f"Cannot listen on {host}, port {port}: {error.strerror}. Choose another --host or --port."
        ) from error


def _prepare(handler: JupyterHandler, notebook: Any, cwd: str) -> None:
    # Reading this sets the cookie without which a closing page cannot ask for its kernel to be shut down.
    handler.xsrf_token  # noqa: B018
    notebook.metadata["is_lesson"] = cwd == "lessons"
    if notebook.metadata["is_lesson"]:  # it runs for some seconds, and shows this meanwhile
        notebooks = Path(handler.contents_manager.root_dir)
        notebook.metadata["poster"] = thumbnail_html(read_entry(notebooks / handler.path_args[0]), notebooks)


def warm_up() -> None:
    """Compile the inner loops and list the fonts now, so that the first visitor does not wait for it."""
    for dtype in ("float32", "float64"):  # of speech features, and of other data
        load_trainers(dtype)
    extract_features([0.0, 1.0, -1.0] * 1000, 8000)
    new_figure()


def use_own_jupyter_files() -> None:
    """Let Jupyter find our template and settings, and a `python3` kernel that is this very Python."""
    for name in ("JUPYTER_PATH", "JUPYTER_CONFIG_PATH"):
        folders = [str(Path(__file__).parent / "jupyter"), os.environ.get(name)]
        os.environ[name] = os.pathsep.join(filter(None, folders))


def serve(
    notebooks: Path | None = None, *, host: str = "127.0.0.1", port: int = 8866, browser: bool = True
) -> None:
    """Serve the shipped notebooks, or another folder laid out like them, until interrupted."""
    warm_up()
    use_own_jupyter_files()
    config = Config()
    config.VoilaConfiguration.update(
        template="hpso",
        allow_template_override="NO",
        allow_theme_override="NO",
        strip_sources=False,
        file_allowlist=[],
        prelaunch_hook=_prepare,
        resources={"stylesheet": asset("style.css")},
        extension_denylist=["jupyterlab_pygments"],
    )
    config.MappingKernelManager.update(cull_idle_timeout=ORPHAN_SECONDS, cull_interval=ORPHAN_SECONDS // 6)
    # Encryption keeps this computer's other users from listening. An older kernel would never answer.
    if zmq.has("curve") and ipykernel.version_info >= (7, 3):
        config.MappingKernelManager.transport_encryption = "auto"
    config.VoilaExecutor.cell_error_instruction = "Run this notebook with `hpso lab` to see why."
    logging.getLogger("tornado").setLevel(logging.ERROR)
    config.ZMQChannelsWebsocketConnection.limit_rate = False  # it drops the last frame too; canvases pace
    server = _Server(
        config=config,
        config_file_paths=[],  # a stray voila.json must not loosen any of this
        root_dir=str(notebooks or shipped("notebooks")),
        ip=host or "127.0.0.1",
        port=port,
        token=secrets.token_hex(24),
        open_browser=browser,
        log_level=logging.ERROR,
        tornado_settings={"websocket_max_message_size": MESSAGE_BYTES},
    )
    server.initialize([])
    server.start()
