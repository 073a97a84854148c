"""Whether a page is still open. In JupyterLab the kernel outlives it, and must not keep its sound."""

from collections.abc import Callable
from typing import Any

import anywidget
import traitlets
from tornado.ioloop import PeriodicCallback

from hpso_core.apps.assets import asset

CALL_SECONDS = 2
# The calls that may go unanswered, by what the page last said. Closing a tab of JupyterLab says nothing.
# A page that is "away" is hidden or showing a dialog, and the browser may have paused it.
PATIENCE = {"closed": 1, "open": 10, "away": 1800}


class Presence(anywidget.AnyWidget):
    """Calls `closed()` once the page has gone. While `unsaved`, the browser asks before it leaves.

    It counts unanswered calls, and not time, so a busy kernel or a sleeping computer loses nothing.
    """

    _esm = asset("presence.js")
    unsaved = traitlets.Bool().tag(sync=True)

    def __init__(self, closed: Callable[[], object]) -> None:
        super().__init__()
        self._closed, self._patience = closed, PATIENCE["open"]
        self._calls = PeriodicCallback(self.call, 1000 * CALL_SECONDS)
        self.on_msg(self._on_message)

    def call(self) -> None:
        self._patience -= 1
        if self._patience >= 0:
            self.send({})
        else:
            self._calls.stop()
            self._closed()

    def _on_message(self, _: Any, message: dict[str, str], __: Any) -> None:
        self._patience = PATIENCE[message["state"]]
        if not self._calls.is_running():
            self._calls.start()  # on this thread, which takes the answers too
