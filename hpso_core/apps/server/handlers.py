"""The addresses that `hpso dashboard` answers in its own way."""

import asyncio
from contextlib import suppress
from html import escape
from pathlib import Path
from typing import Any

from jupyter_server.base.handlers import JupyterHandler
from nbclient.exceptions import CellExecutionError, DeadKernelError
from tornado import web
from tornado.websocket import WebSocketClosedError
from voila.execute import VoilaExecutor, strip_code_cell_warnings
from voila.tornado.execution_request_handler import ExecutionRequestHandler
from voila.tornado.kernel_websocket_handler import VoilaKernelWebsocketHandler

from hpso_core.apps.assets import WIDGET
from hpso_core.apps.home import TITLE, home_html

OPENING = "import hpso_core.apps.live as _live; _live.start_served_lesson()"


class Home(JupyterHandler):
    """The home page needs no kernel, so it opens at once."""

    @web.authenticated
    def get(self) -> None:
        self.finish(
            f'<!doctype html><html lang="en"><meta charset="utf-8"><title>{TITLE}</title>'
            '<meta name="viewport" content="width=device-width, initial-scale=1">'
            f'<link rel="icon" href="data:,"><base href="{escape(self.base_url)}voila/render/dashboards/">'
            f"{home_html(Path(self.contents_manager.root_dir))}</html>"
        )


class Locked(web.RequestHandler):
    """Where a visitor without the token ends up."""

    def get(self) -> None:
        self.set_status(403)
        self.set_header("Content-Type", "text/plain; charset=utf-8")
        self.finish("Open the whole address that `hpso dashboard` printed, with its ?token=… at the end.")


class Channels(VoilaKernelWebsocketHandler):
    """A page that reconnects to a process that has ended is refused, and not with a page of Jupyter's."""

    def write_error(self, status_code: int, **_: Any) -> None:
        self.finish()

    def on_close(self) -> None:
        if hasattr(self, "connection"):
            super().on_close()


class Cells(ExecutionRequestHandler):
    """Runs a lesson while it is on show, and sends each output as it comes."""

    _executor = None

    def on_message(self, message: str | bytes) -> None:
        if lesson := self._execution_data.pop(self._kernel_id, None):
            self._running = asyncio.ensure_future(self._run(lesson["nb"], lesson["config"]))

    async def _run(self, notebook: Any, config: Any) -> None:
        executor = VoilaExecutor(notebook, km=self.kernel_manager.get_kernel(self._kernel_id), config=config)
        client = await executor.async_start_new_kernel_client()
        with suppress(DeadKernelError, WebSocketClosedError):  # the visitor has moved on
            client.execute(OPENING, silent=True)
            for index, cell in enumerate(notebook.cells):
                with suppress(CellExecutionError):
                    await executor.execute_cell(cell, None, index, store_history=False)
                outputs = strip_code_cell_warnings(executor.strip_code_cell_errors(cell)).get("outputs", [])
                # Voila's page drops a cell's later outputs if a widget is still loading, so each goes alone.
                for part in [[output] for output in outputs] or [[]]:
                    payload = {"output_cell": {"outputs": part}, "cell_index": index}
                    await self.write_message({"action": "execution_result", "payload": payload})
                if any(WIDGET in output.get("data", ()) for output in outputs):
                    await client.step_aside()
        client.stop_channels()
        self.close()
