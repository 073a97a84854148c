"""Hear a recording on a page or in a lesson."""

from typing import Any

import anywidget
import traitlets

from hpso_core.apps.assets import PLAYER_TEXT, asset
from hpso_core.speech.audio import Audio
from hpso_core.speech.corpus.sources import load_audio

MAX_SAMPLES = 4_000_000  # 8 MB to send: about four minutes at 16 kHz


class Player(anywidget.AnyWidget):
    """The browser's own player for `audio`, which is anything that `load_audio` takes. Of a long recording it
    plays the start. On a dashboard, a playhead sweeps the figure's `timelines`.
    """

    _esm = asset("player.js")
    wav = traitlets.Bytes().tag(sync=True)
    seconds = traitlets.Float().tag(sync=True)

    def __init__(self, audio: Any = None) -> None:
        super().__init__()
        if audio is not None:
            self.load(audio)

    def load(self, audio: Any) -> None:
        audio = load_audio(audio)
        with self.hold_sync():
            self.wav, self.seconds = Audio(audio.signal[:MAX_SAMPLES], audio.rate).wav_bytes(), audio.seconds

    def unload(self) -> None:
        self.wav, self.seconds = b"", 0

    def __repr__(self) -> str:
        return PLAYER_TEXT  # a notebook saves this, so it must not hold the sound
