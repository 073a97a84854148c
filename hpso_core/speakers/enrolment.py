"""What each speaker is enrolled from: their frames, and perhaps a degraded copy of them."""

import zlib
from dataclasses import dataclass

import numpy as np

from hpso_core.errors import HPSOError
from hpso_core.speakers.ubm.augment import KEEP_EVERY, degraded_frames
from hpso_core.speech.corpus.collection import Corpus
from hpso_core.speech.corpus.extractor import Utterance
from hpso_core.speech.corpus.loading import Part

MIN_FRAMES = 48  # enough for calibration to cut a clip in each of its folds


@dataclass(frozen=True, eq=False)
class EnrolmentData:
    """One speaker's clean frames, then any degraded ones, both in the order in which they were spoken."""

    frames: np.ndarray
    n_clean: int

    def folds(self, count: int, most: int) -> list[tuple[np.ndarray, np.ndarray]]:
        """The first `most` clean frames in `count` parts, each with the degraded frames of the same time."""
        clean, degraded = (
            self.frames[: self.n_clean][:most],
            self.frames[self.n_clean :][: most // KEEP_EVERY],
        )
        return list(zip(np.array_split(clean, count), np.array_split(degraded, count), strict=True))


def for_enrolment(corpus: Corpus, augment: bool) -> Part:
    """A part for `FeatureLoader`, which will hold each speaker's `EnrolmentData`."""

    def clean_and_degraded(utterance: Utterance) -> tuple[np.ndarray, np.ndarray]:
        if not (augment and utterance.analysis and utterance.analysis.front_end.is_mel):
            return utterance.frames, utterance.frames[:0]
        # Seeded by the sound, so that neither a file's name nor its neighbours matter.
        rng = np.random.default_rng(zlib.crc32(utterance.analysis.speech.tobytes()))
        return utterance.frames, degraded_frames(utterance.analysis, rng)

    def combine(pairs: list[tuple[np.ndarray, np.ndarray]], *_: object) -> EnrolmentData:
        clean, degraded = zip(*pairs, strict=True)
        if (count := sum(map(len, clean))) < MIN_FRAMES:
            raise HPSOError(
                f"There are {count} frames of speech, and enrolling needs {MIN_FRAMES}. Record more."
            )
        return EnrolmentData(np.vstack([*clean, *degraded]), count)

    return Part(corpus, clean_and_degraded, combine)
