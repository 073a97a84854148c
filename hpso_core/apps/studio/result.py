"""What the Speaker studio shows."""

from dataclasses import dataclass

import pandas as pd
from matplotlib.figure import Figure

from hpso_core.apps.result import Inputs, Result
from hpso_core.apps.studio import words
from hpso_core.apps.studio.roster import Loaded
from hpso_core.errors import HPSOError
from hpso_core.plots.speakers import plot_clip
from hpso_core.speakers.clip import ClipResult
from hpso_core.speech.corpus.extractor import NarrowBandError


@dataclass(frozen=True, eq=False, repr=False)
class StudioResult(Result):
    """`value` is the `SpeakerID`, if anybody is enrolled. It has an `answer` for the clip, or an `excuse`."""

    answer: ClipResult | None = None
    excuse: str = ""

    name, about = "speakers", "The clip's spectrogram, and each speaker's score"
    moves = False

    @classmethod
    def of(cls, inputs: Inputs) -> StudioResult:
        roster, clip = inputs["roster"], inputs["clip"]
        system = roster.system(inputs["options"]) if roster.names else None
        if clip.fault or not system:
            return cls(inputs, system, excuse=clip.fault or words.NOBODY)
        try:
            return cls(inputs, system, ClipResult.of(system, clip.audio, roster.names))
        except NarrowBandError:
            return cls(inputs, system, excuse=words.too_narrow(clip.name, system))

    @property
    def is_error(self) -> bool:
        return bool(self.inputs["clip"].fault)

    def sentence(self) -> str:
        return words.sentence(self.answer) if self.answer else self.excuse

    def figure(self, reuse: Figure | None = None) -> Figure | None:
        clip = self.answer or self.inputs["clip"].plain
        return plot_clip(clip, reuse=reuse) if clip else None

    def table(self) -> pd.DataFrame:
        if not (answer := self.answer):
            raise HPSOError(f"There are no scores to save. {self.excuse}")
        table = answer.scores.sort_values(ascending=False).rename_axis("speaker").reset_index(name="score")
        return table.assign(named=(table.speaker == answer.closest) & answer.known)

    def code(self) -> list[str]:
        roster = self.inputs["roster"]
        if not self.value:
            return []
        bundled = [] if roster.has_recordings or isinstance(roster, Loaded) else roster.names
        return words.python_lines(self.value.method, self.inputs["options"], bundled)

    def html(self, panel: str) -> str:
        if panel == "verdict":
            return words.headline(self.answer)
        front_end = self.answer.analysis.front_end if self.answer else None
        return f"<p>Compared {words.band(front_end)}</p>" if front_end else ""

    def voices_file(self) -> bytes:
        if not self.value:
            raise HPSOError(words.NOBODY)
        return self.value.to_bytes()

    def clip_file(self) -> bytes:
        if not (audio := self.inputs["clip"].audio):
            raise HPSOError(f"There is no clip to save. {self.excuse}")
        return audio.wav_bytes()
