"""The clip that the Speaker studio is asked about, and the row of buttons that chooses it."""

import zlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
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
from hpso_core.speech.channels import through_channel
from hpso_core.speech.corpus.recording import Recording
from hpso_core.speech.corpus.sources import load_audio
from hpso_core.speech.features import DEFAULT, Analysis, analyse

FIRST_CLIP = "French"
CLIP_SECONDS = 6
SPANISH = "English, in Spanish"


@dataclass(frozen=True, eq=False)
class Clip:
    """A clip, or the `fault` that it had. Either takes the place of the last, and of its answer."""

    name: str
    audio: Audio | None = None
    plain: Analysis | None = None  # for a spectrogram when no system can score it
    fault: str = ""

    @classmethod
    def of(cls, recording: Recording) -> Clip:
        try:
            audio = load_audio(recording)
            return cls(recording.name, audio, analyse(narrowed(audio), DEFAULT))
        except HPSOError as error:
            return cls(
                recording.name, fault=f"{recording.name}: {str(error).removeprefix(f'{recording.name}: ')}"
            )

    def through(self, channel: str) -> Clip:
        if channel == "unchanged" or not self.audio:
            return self
        # Seeded by the sound, so each clip has its own room, and keeps it.
        seed = zlib.crc32(self.audio.signal.tobytes())
        return Clip.of(
            Recording(f"{self.name}, {channel}", through_channel(narrowed(self.audio), channel, seed))
        )


@cache
def bundled_clips() -> dict[str, list[Recording]]:
    clips = voices().part("test").by_speaker() | {SPANISH: list(other_language())}
    return {
        name: [Recording(f"{name}, test clip {number}", one.source) for number, one in enumerate(each, 1)]
        for name, each in clips.items()
    }


@cache
def first_clip() -> Clip:
    return Clip.of(bundled_clips()[FIRST_CLIP][0])


class _Faults(Status):
    """What goes wrong before there is a clip to read, such as a denied microphone, is a clip's fault too."""

    def __init__(self, choose: Callable[[Callable[[], Clip]], object]) -> None:
        super().__init__()
        self._choose = choose

    def say(self, text: str, *, error: bool = False) -> None:
        self._choose(lambda: Clip("", fault=text))


class ClipChooser(widgets.VBox):
    """Calls `choose(read)`, where `read()` makes the clip. A sample's button gives another each time."""

    def __init__(self, choose: Callable[[Callable[[], Clip]], object]) -> None:
        self._choose, faults = choose, _Faults(choose)
        self._turns = {name: cycle(each) for name, each in bundled_clips().items()}
        next(self._turns[FIRST_CLIP])  # the page opens on that one
        about = "A recording that was not used to enrol. Press again for another."
        samples = [button(name, partial(self.sample, name), help=about) for name in self._turns]
        self.microphone = Microphone(
            "Record a clip",
            lambda audio: self.take(Recording("Your recording", audio)),
            faults,
            CLIP_SECONDS,
            SENTENCES,
        )
        self.upload = Upload("Upload a clip", lambda files: self.take(Recording(*files[0])), faults)
        bundled = row(widgets.Label("or"), *samples).add_class("hpso-samples")
        super().__init__([row(self.microphone, self.upload, bundled).add_class("hpso-tools")])

    def take(self, recording: Recording) -> None:
        self._choose(partial(Clip.of, recording))

    def sample(self, name: str) -> None:
        self.take(next(self._turns[name]))
