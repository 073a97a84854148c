"""Files to and from the visitor's computer. They pass through memory and never touch the server's disk."""

from collections.abc import Callable
from functools import partial
from typing import Any

import anywidget
import traitlets

from hpso_core.apps.assets import asset
from hpso_core.apps.canvas import Canvas
from hpso_core.apps.text import Status
from hpso_core.apps.worker import Job
from hpso_core.errors import HPSOError

UPLOAD_MB = 200
PIECE_BYTES = 2**22  # of a download: a JupyterHub's proxy drops a message of over 10 MB


class Download(anywidget.AnyWidget):
    """A button that saves `make()` as `filename`. The bytes are made only on a click.

    They are made on the thread that serves the controls, unless the job is handed to `start`, such as a
    `Worker`'s `errand`. `filename` may be a function too.
    """

    _esm = asset("download.js")
    label = traitlets.Unicode().tag(sync=True)

    def __init__(
        self,
        label: str,
        filename: str | Callable[[], str],
        make: Callable[[], bytes],
        status: Status,
        start: Callable[[Job], object] | None = None,
    ) -> None:
        super().__init__(label=label)

        def save() -> None:
            content, name = memoryview(make()), filename() if callable(filename) else filename
            while len(content) > PIECE_BYTES:
                self.send({}, [content[:PIECE_BYTES]])
                content = content[PIECE_BYTES:]
            self.send({"filename": name}, [content])

        self.on_msg(status.catching()(lambda *_: start(save) if start else save()))


def figure_downloads(
    canvas: Canvas, name: str, status: Status, start: Callable[[Job], object] | None = None
) -> list[Download]:
    """Buttons that save the canvas's figure as `name`.png and `name`.pdf."""
    return [
        Download(kind.upper(), f"{name}.{kind}", partial(canvas.export, kind), status, start)
        for kind in ("png", "pdf")
    ]


class Upload(anywidget.AnyWidget):
    """A button that takes chosen or dropped files, and calls `receive([(name, content), ...])`.

    `accept` is the browser's filter, such as "audio/*,.zip". More than `limit_mb` at once is refused before
    it is sent. `receive` runs on the thread that serves the controls, so hand slow work to a `Worker`.
    """

    _esm = asset("upload.js")
    label = traitlets.Unicode().tag(sync=True)
    accept = traitlets.Unicode().tag(sync=True)
    multiple = traitlets.Bool().tag(sync=True)
    limit_mb = traitlets.Int().tag(sync=True)

    def __init__(
        self,
        label: str,
        receive: Callable[[list[tuple[str, bytes]]], object],
        status: Status,
        *,
        accept: str = "",
        multiple: bool = False,
        limit_mb: int = UPLOAD_MB,
    ) -> None:
        super().__init__(label=label, accept=accept, multiple=multiple, limit_mb=limit_mb)
        self._receive, self._limit = receive, limit_mb
        self._files: list[tuple[str, list[bytes]]] = []
        self._size = 0
        self.on_msg(status.catching()(self._on_message))

    def _on_message(self, _: Any, message: dict[str, Any], buffers: list[memoryview]) -> None:
        """Files come in pieces, because a websocket drops a large message without a word."""
        step = message["step"]
        if step == "begin":
            self._files, self._size = [], 0
            self._check(message["size"])
        elif step == "file":
            self._files.append((str(message["name"]), []))
        elif step == "piece":
            self._size += buffers[0].nbytes
            self._check(self._size)
            self._files[-1][1].append(bytes(buffers[0]))
        else:
            files, self._files = self._files, []
            if step == "failed":
                raise HPSOError(f"The browser could not read {message['name']}. Choose files, not a folder.")
            self._check(self._size)
            self._receive([(name, b"".join(pieces)) for name, pieces in files])

    def _check(self, size: int) -> None:
        if size > self._limit * 10**6:
            raise HPSOError(
                f"That upload is {size / 1e6:,.1f} MB, over the limit of {self._limit} MB. "
                "Choose fewer or smaller files."
            )
