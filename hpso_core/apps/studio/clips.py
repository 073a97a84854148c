"""The clip that the Speaker studio is asked about, and the row of buttons that chooses it."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import cycle

import ipywidgets as widgets

from hpso_core.apps.controls import button, row
from hpso_core.apps.microphone import Microphone
from hpso_core.apps.studio.roster import narrowed
from hpso_core.apps.studio.words import SENTENCES
from hpso_core.apps.text import Status
from hpso_core.apps.transfer import Upload
from hpso_core.errors import HPSOError
from hpso_core.speech.audio import Audio
from hpso_core.speech.bundled import other_language, voices
from hpso_core.speech.corpus.recording import Recording
from hpso_core.speech.corpus.sources import load_audio
from hpso_core.speech.features import DEFAULT, Analysis, analyse

CLIP_SECONDS = 6
SPANISH = "English, in Spanish"


@dataclass(frozen=True, eq=False)
class Clip:
    name: str
    audio: Audio
    plain: Analysis  # for a spectrogram when no system can score it

    @classmethod
    def of(cls, recording: Recording) -> "Clip":
        audio = load_audio(recording)
        try:
            return cls(recording.name, audio, analyse(narrowed(audio), DEFAULT))
        except HPSOError as error:
            raise HPSOError(f"{recording.name}: {error}") from None


class ClipChooser(widgets.VBox):
    """Calls `choose(recording)`. Each press of a bundled voice's button gives another of its test clips."""

    def __init__(self, choose: Callable[[Recording], object], status: Status) -> None:
        clips = voices().part("test").by_speaker() | {SPANISH: list(other_language())}
        self._turns = {name: cycle(enumerate(each, 1)) for name, each in clips.items()}
        about = "A recording that was not used to enrol. Press again for another."
        samples = [button(name, lambda name=name: choose(self.sample(name)), help=about) for name in clips]  # type: ignore[misc]
        own = [
            Microphone(
                "Record a clip",
                lambda audio: choose(Recording("Your recording", audio)),
                status,
                CLIP_SECONDS,
                SENTENCES,
            ),
            Upload("Upload a clip", lambda files: choose(Recording(*files[0])), status),
        ]
        bundled = row(widgets.Label("or"), *samples).add_class("hpso-samples")
        super().__init__([row(*own, bundled).add_class("hpso-tools")])

    def sample(self, name: str) -> Recording:
        number, recording = next(self._turns[name])
        return Recording(f"{name}, test clip {number}", recording.source)
