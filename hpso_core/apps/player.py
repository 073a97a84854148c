"""Hear a recording on a page or in a lesson."""

from collections.abc import Sequence
from typing import Any

import anywidget
import traitlets

from hpso_core.apps.assets import asset
from hpso_core.speech.audio import Audio
from hpso_core.speech.corpus.sources import load_audio

MAX_SAMPLES = 4_000_000  # 8 MB to send: about four minutes at 16 kHz


class Player(anywidget.AnyWidget):
    """The browser's own player for `audio`, which is anything that `load_audio` takes. Of a long recording it
    plays the start.

    `tracks` are parts of the figure on the same page, in shares of its size, for a playhead to sweep.
    """

    _esm = asset("player.js")
    wav = traitlets.Bytes().tag(sync=True)
    seconds = traitlets.Float().tag(sync=True)
    tracks = traitlets.List(traitlets.List(traitlets.Float())).tag(sync=True)

    def __init__(self, audio: Any = None, tracks: Sequence[Sequence[float]] = ()) -> None:
        super().__init__(tracks=list(map(list, tracks)))
        if audio is not None:
            self.load(audio)

    def load(self, audio: Any) -> None:
        audio = load_audio(audio)
        with self.hold_sync():
            self.wav, self.seconds = Audio(audio.signal[:MAX_SAMPLES], audio.rate).wav_bytes(), audio.seconds
