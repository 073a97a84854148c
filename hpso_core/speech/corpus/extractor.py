"""One recording to frames, always in the same band, so that no speaker is told from another by bandwidth."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from hpso_core.errors import HPSOError
from hpso_core.mixture.checks import frame_array
from hpso_core.speech.audio import Audio
from hpso_core.speech.corpus.file_names import some_of
from hpso_core.speech.corpus.recording import Recording
from hpso_core.speech.features import (
    Analysis,
    analyse,
    frame_samples,
    mel_filters,
    own_features,
    with_cepstra,
)
from hpso_core.speech.settings import FrontEnd
from hpso_core.speech.telephone import TELEPHONE_RATE, is_telephone, lacks_bass, telephone_band
from hpso_core.user_code import function_name

SPEECH_RATE = 16_000
USABLE_BAND = 0.95  # resamplers and codecs each treat the last of the band in their own way


class NarrowBandError(HPSOError):
    """A recording lacks part of the band that the others have."""


@dataclass(frozen=True)
class Extractor:
    front_end: FrontEnd
    rate: int | None  # None where the recordings are ready-made features
    n_features: int
    columns: tuple[str, ...] = ()  # the features' names, where they came from a table
    needs_bass: bool = False  # whether a clip without it is too narrow

    @classmethod
    def for_features(cls, recordings: Sequence[Recording], front_end: FrontEnd) -> Extractor:
        """For ready-made features, with the columns that most of these recordings have."""
        tables = [
            (one.source.shape[-1], one.columns) for one in recordings if isinstance(one.source, np.ndarray)
        ]
        width, columns = Counter(tables).most_common()[0][0] if tables else (front_end.n_features, ())
        return cls(front_end, None, width, columns)

    @classmethod
    def at(cls, rate: int, front_end: FrontEnd) -> Extractor:
        front_end = replace(front_end, high_hz=front_end.high_hz or USABLE_BAND * rate / 2)
        front_end = with_cepstra(front_end, rate)
        # Impossible settings fail here, once, and not for every file.
        mel_filters(rate, frame_samples(rate, front_end)[2], front_end)
        if not front_end.function:
            return cls(front_end, rate, front_end.n_features)
        noise = 0.1 * np.random.default_rng(0).standard_normal(3 * rate, np.float32)
        short, long = (own_features(front_end.function, Audio(x, rate)).shape for x in (noise[:rate], noise))
        if short[1] != long[1]:
            raise HPSOError(
                f"{function_name(front_end.function)} returns shape {short} for 1 s, and {long} for 3 s. "
                "It must give a row for each frame, so transpose its result with .T."
            )
        hop_ms = float(np.clip(2000 / max(long[0] - short[0], 1), 2, 200))
        return cls(replace(front_end, hop_ms=hop_ms), rate, long[1])

    @property
    def is_narrow(self) -> bool:
        """Whether sound at a telephone's rate has all the treble that it uses."""
        return self.front_end.is_mel and (self.front_end.high_hz or 0) <= TELEPHONE_RATE / 2

    @property
    def telephone(self) -> Extractor | None:
        """For the part of this band that a telephone passes, if that is another one."""
        narrow = self.rate and telephone_band(self.rate, self.front_end)
        return Extractor(narrow[1], self.rate, narrow[1].n_features) if narrow else None

    def with_function(self, function: Any) -> Extractor:
        """As read from a model file, with the user's function that the file could only name."""
        if not (self.front_end.function and self.rate and callable(function)):
            raise HPSOError(
                "A model file keeps its front end. Only a function that it was enrolled with is given again."
            )
        whole = Extractor.at(self.rate, replace(self.front_end, function=function))
        if whole.n_features != self.n_features:
            raise HPSOError(
                f"{function_name(function)} gives {whole.n_features} features, but the voices have "
                f"{self.n_features}. Give {function_name(self.front_end.function)} as it was at enrolment."
            )
        return whole

    def analyse(self, audio: Audio) -> Analysis:
        if self.rate is None:
            raise HPSOError("This is sound, but the speakers were enrolled from features. Pass features.")
        remedy = "Record at a higher rate, or enrol the speakers from audio like this."
        if audio.rate < (min(self.rate, TELEPHONE_RATE) if self.is_narrow else self.rate):
            raise NarrowBandError(
                f"Its rate is {audio.rate} Hz and the speakers were enrolled at {self.rate} Hz, "
                f"so the missing band would decide. {remedy}"
            )
        found = analyse(audio := audio.resampled(self.rate), self.front_end)
        if is_telephone(audio, found):
            raise NarrowBandError(
                f"It holds nothing above 4 kHz, like a telephone call, so that would decide. {remedy}"
            )
        if self.needs_bass and lacks_bass(found.power, self.rate, self.front_end):
            raise NarrowBandError(
                "It holds nothing below 300 Hz, like a telephone call, so that would decide."
            )
        return found

    def extract(self, recording: Recording) -> Utterance:
        """Read a recording and find its speech frames. Raises `HPSOError`, naming the recording."""
        content = recording.load()
        try:
            if isinstance(content, Audio):
                analysis = self.analyse(content)
                return Utterance(recording, content, analysis.frames, analysis)
            if self.columns and recording.columns and self.columns != recording.columns:
                if odd := set(self.columns) - set(recording.columns):
                    raise HPSOError(
                        f"It lacks the feature columns {some_of(sorted(odd))}. Use the same names."
                    )
                content = content[:, [recording.columns.index(name) for name in self.columns]]
            frames = frame_array(content, self.n_features)
            if np.abs(frames).max() > 1e15:
                raise HPSOError("Its features pass ±1e15. Rescale them.")
            return Utterance(replace(recording, source=frames, columns=()), frames, frames, None)
        except HPSOError as error:
            cause = f" {content.shortfall}" if isinstance(content, Audio) and content.shortfall else ""
            raise type(error)(f"{recording.name}: {error}{cause}") from None


class Utterance(NamedTuple):
    """A recording that has been read."""

    recording: Recording
    content: Audio | np.ndarray  # the sound, or ready-made features in the extractor's order of columns
    frames: np.ndarray  # (T, L)
    analysis: Analysis | None  # of sound only
