"""Record in the browser. The sound arrives as plain samples, and stays in memory."""

from collections.abc import Callable
from typing import Any

import anywidget
import numpy as np
import traitlets

from hpso_core.apps.assets import asset
from hpso_core.apps.text import Status
from hpso_core.errors import HPSOError
from hpso_core.speech.audio import Audio

# By the name of the browser's error.
FAULTS = {
    "InsecureContext": "Browsers allow the microphone only on localhost or HTTPS, and this page is on "
    "neither. Upload a recording instead.",
    "NotAllowedError": "The microphone was denied. Allow it in the browser's address bar and record again, "
    "or upload a recording.",
    "NotFoundError": "The browser found no microphone. Plug one in, or upload a recording.",
}
OTHER_FAULT = "The microphone could not be started ({}). Close other programs that use it, and try again."


class Microphone(anywidget.AnyWidget):
    """A button that opens a recorder, with words to read and a level meter, and calls `receive(audio)`.

    Recording ends after `seconds`, or sooner on Done. Each recording shows the next of `scripts`.
    """

    _esm = asset("microphone.js")
    label = traitlets.Unicode().tag(sync=True)
    seconds = traitlets.Int().tag(sync=True)
    scripts = traitlets.List(traitlets.Unicode()).tag(sync=True)

    def __init__(
        self, label: str, receive: Callable[[Audio], object], status: Status, seconds: int, scripts: list[str]
    ) -> None:
        super().__init__(label=label, seconds=seconds, scripts=scripts)

        @status.catching()
        def on_message(_: Any, message: dict[str, Any], buffers: list[memoryview]) -> None:
            if fault := message.get("fault"):
                raise HPSOError(FAULTS.get(fault, OTHER_FAULT.format(fault)))
            receive(Audio.from_array(np.frombuffer(buffers[0], "<i2"), message["rate"]))

        self.on_msg(on_message)
