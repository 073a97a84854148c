"""`hpso dashboard`: Voila with a token, serving the shipped notebooks and nothing else."""

import errno
import logging
import os
import re
import secrets
import socket
import sys
import threading
import webbrowser
from contextlib import suppress
from ipaddress import ip_address
from pathlib import Path
from typing import Any

import psutil
import zmq
from jupyter_server.base.handlers import JupyterHandler
from jupyter_server.utils import url_path_join
from tornado import httpserver, ioloop, netutil
from traitlets.config import Config
from voila.app import Voila
from voila.configuration import VoilaConfiguration

from hpso_core.apps.assets import asset
from hpso_core.apps.server.handlers import Cells, Channels, Home, Locked
from hpso_core.apps.server.kernels import Client, Kernels
from hpso_core.errors import HPSOError
from hpso_core.files import shipped

MESSAGE_BYTES = 64 * 2**20  # uploads come in pieces, but a recording comes whole
# Of the traffic to each kernel, so that this computer's other users cannot listen.
ENCRYPTION = "auto" if zmq.has("curve") else "disabled"
ORPHAN_SECONDS = 60  # how long a kernel outlives a browser that vanished without a word
OPEN_FILES = 10_240  # the most that macOS allows
_BROWSING = ("/voila/tree", "/voila/files", "/voila/api/contents")


class _Server(Voila):
    spare = announce = True

    def init_handlers(self) -> list[Any]:
        handlers: list[Any] = [
            ("/?", Home),
            ("/voila/render/dashboards/home.ipynb", Home),
            ("/login", Locked),
        ]
        prefix = self.base_url.rstrip("/")
        for address, handler, *rest in super().init_handlers():
            pattern = address.removeprefix(prefix)
            if pattern.startswith("/voila/render"):
                # A lesson shows its text at once, and its figures as they come. A dashboard is one figure.
                whole = VoilaConfiguration(parent=self)
                whole.progressive_rendering = False
                for section, changes in (("lessons", {}), ("dashboards", {"voila_configuration": whole})):
                    handlers.append((rf"/voila/render/({section}/[^/]+\.ipynb)", handler, rest[0] | changes))
            elif not pattern.startswith(_BROWSING):
                own = next((each for each in (Channels, Cells) if handler in each.__bases__), handler)
                handlers.append((pattern, own, *rest))
        return [(re.escape(prefix) + pattern, *rest) for pattern, *rest in handlers]

    def listen(self) -> None:
        """Voila's own leaves the token out of the address that it opens."""
        self.ioloop = ioloop.IOLoop.current()  # a signal to stop may come as soon as the address is out
        try:
            sockets = _bind(self.ip, self.port)
            httpserver.HTTPServer(self.app).add_sockets(sockets)
            bound, port = sockets[0].getsockname()[:2]
            everywhere = bound in ("0.0.0.0", "::")
            here = self._address("localhost" if everywhere else self.ip, port)
            if self.announce:
                print(f"The dashboards are at {here}")
                if everywhere:
                    print("Others on your network can open one of these:")
                    print(*(f"  {self._address(host, port)}" for host in own_addresses()), sep="\n")
                print("Press Ctrl-C to stop.", flush=True)
            if self.spare:
                self.ioloop.add_callback(self.kernel_manager.keep_a_spare)
            if self.open_browser:
                threading.Thread(target=webbrowser.open, args=[here], daemon=True).start()
            with suppress(KeyboardInterrupt):
                self.ioloop.start()
        finally:
            self.stop()

    def _address(self, host: str, port: int) -> str:
        return f"http://{f'[{host}]' if ':' in host else host}:{port}{self.base_url}?token={self.token}"


def own_addresses() -> list[str]:
    """This computer's IP addresses on its networks, and then its name, which a phone may not find."""
    found = [
        link.address
        for links in psutil.net_if_addrs().values()
        for link in links
        if link.family == socket.AF_INET
    ]
    usable = [each for each in map(ip_address, found) if not (each.is_loopback or each.is_link_local)]
    return [*map(str, usable), socket.gethostname()]


def allow_open_files() -> None:
    """A visitor takes about 13 files, and macOS starts a program with a limit of 256 that it may raise."""
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        wanted = OPEN_FILES if hard == resource.RLIM_INFINITY else min(OPEN_FILES, hard)
        if soft != resource.RLIM_INFINITY and soft < wanted:
            resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))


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
    # The other cells of a dashboard's notebook are for those who open it in JupyterLab.
    notebook.cells = [
        cell for cell in notebook.cells if "page" in cell.metadata.get("tags", ())
    ] or notebook.cells


def use_own_jupyter_files() -> None:
    """Let Jupyter find our template and settings, and a `python3` kernel that is this very Python."""
    for name in ("JUPYTER_PATH", "JUPYTER_CONFIG_PATH"):
        folders = [str(Path(__file__).parent / "jupyter"), os.environ.get(name)]
        os.environ[name] = os.pathsep.join(filter(None, folders))


def serve(
    notebooks: Path | None = None,
    *,
    host: str = "127.0.0.1",
    port: int = 8866,
    browser: bool = True,
    spare: bool = True,
    prefix: str = "/",
    token: str | None = None,
) -> None:
    """Serve the shipped notebooks, or another folder laid out like them, until interrupted.

    With `spare`, one process is always ready for the next visitor. All addresses begin with the `prefix`.
    A `token` that is given is never printed.
    """
    allow_open_files()
    use_own_jupyter_files()
    config, base_url = Config(), url_path_join("/", prefix, "/")
    config.VoilaConfiguration.update(
        template="hpso",
        allow_template_override="NO",
        allow_theme_override="NO",
        strip_sources=False,
        progressive_rendering=True,
        multi_kernel_manager_class=Kernels,
        file_allowlist=[],
        prelaunch_hook=_prepare,
        resources={"stylesheet": asset("style.css")},
        extension_denylist=["jupyterlab_pygments", "@jupyterhub/jupyter-server-proxy"],
    )
    config.MappingKernelManager.update(cull_idle_timeout=ORPHAN_SECONDS, cull_interval=ORPHAN_SECONDS // 6)
    config.AsyncKernelManager.client_class = f"{Client.__module__}.Client"
    config.MappingKernelManager.transport_encryption = ENCRYPTION
    config.VoilaExecutor.cell_error_instruction = "Run this notebook with `hpso lab` to see why."
    logging.getLogger("tornado").setLevel(logging.ERROR)
    config.ZMQChannelsWebsocketConnection.limit_rate = False  # it drops the last frame too; canvases pace
    server = _Server(
        config=config,
        config_file_paths=[],  # a stray voila.json must not loosen any of this
        root_dir=str(notebooks or shipped("notebooks")),
        ip=host or "127.0.0.1",
        port=port,
        base_url=base_url,
        token=token or secrets.token_hex(24),
        open_browser=browser,
        log_level=logging.ERROR,
        tornado_settings={
            "websocket_max_message_size": MESSAGE_BYTES,
            "xsrf_cookie_kwargs": {"path": base_url},
        },
    )
    server.spare, server.announce = spare, token is None
    server.initialize([])
    server.start()
