"""What each speaker is enrolled from: their frames, and the spectra from which to make changed copies."""

import zlib
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from hpso_core.errors import HPSOError
from hpso_core.speakers.ubm.augment import Spectra
from hpso_core.speech.corpus.collection import Corpus
from hpso_core.speech.corpus.extractor import Extractor, Utterance
from hpso_core.speech.corpus.loading import Part, Speech
from hpso_core.speech.features import features_from_mel
from hpso_core.speech.telephone import telephone_band

MIN_FRAMES = 48  # so that the held-out part has a clip to calibrate on
HELD_OUT_SHARE, MOST_HELD_OUT = 0.25, 1200  # frames
SHIFT_PER_WARP = 4  # standard deviations: a warp of 0.1 is about as far as a shift of 0.4


@dataclass(frozen=True, eq=False)
class EnrolmentData:
    """One speaker's speech frames, in the order in which they were spoken."""

    frames: np.ndarray
    spectra: Spectra | None = None  # of the same frames, if the features follow from the mel bands
    telephone: EnrolmentData | None = None  # the same speech in the telephone's band
    fingerprints: frozenset[str] = frozenset()  # of its recordings

    def __getitem__(self, rows: int | slice | np.ndarray) -> EnrolmentData:
        spectra = self.spectra and self.spectra.like(self.spectra.power[rows])
        return EnrolmentData(self.frames[rows], spectra)

    def split(self) -> tuple[EnrolmentData, EnrolmentData]:
        """The part that may train the background models, and the last part, which tests them."""
        held_out = min(int(HELD_OUT_SHARE * len(self.frames)), MOST_HELD_OUT)
        return self[:-held_out], self[-held_out:]

    def random(self, seed: int | None) -> np.random.Generator:
        """Seeded by the sound too, so that neither a speaker's name nor their turn matters."""
        return np.random.default_rng([seed or 0, zlib.crc32(self.frames[:MIN_FRAMES].round(1).tobytes())])

    def stretches(self, count: int, length: int) -> EnrolmentData:
        """With shape (count, length, ·). They start at even steps, and wrap round at the end."""
        starts = np.arange(count) * len(self.frames) // count
        return self[(starts[:, None] + np.arange(length)) % len(self.frames)]

    def degraded(self, count: int, length: int, rng: np.random.Generator) -> np.ndarray:
        """The frames of those `stretches`, each through a random channel."""
        spectra = self.stretches(count, length).spectra
        assert spectra
        return spectra.degraded(rng).features()

    def pseudo_speaker(self, warp: float, rng: np.random.Generator) -> EnrolmentData:
        """The same words in another voice, whose frequencies are exp(`warp`) times these.

        Features that do not come from mel bands are shifted in a random direction instead.
        """
        if self.spectra:
            spectra = self.spectra.warped(np.exp(warp))
            return EnrolmentData(spectra.features(), spectra)
        shift = SHIFT_PER_WARP * warp * self.frames.std(axis=0) * rng.standard_normal(self.frames.shape[1])
        return EnrolmentData(self.frames + shift.astype(self.frames.dtype))


def for_enrolment(
    corpus: Corpus, telephone: bool = False, enrolled: Mapping[str, frozenset[str]] | None = None
) -> Part:
    """A part for `FeatureLoader`, which will hold each speaker's `EnrolmentData`."""

    def keep(utterance: Utterance) -> tuple[np.ndarray, np.ndarray | None, np.ndarray | None]:
        found = utterance.analysis
        if not (found and found.front_end.is_mel):
            return utterance.frames, None, None
        narrow_frames = None
        if narrow := telephone and telephone_band(found.rate, found.front_end):
            bands, front_end = narrow
            narrow_frames = features_from_mel(found.power[:, bands], found.speech, front_end)[found.speech]
        power = found.power[found.speech]
        return utterance.frames, power / power.mean(), narrow_frames

    def combine(kept: list[tuple[np.ndarray, ...]], speech: Speech, extractor: Extractor) -> EnrolmentData:
        frames, power, narrow_frames = (
            None if any(part is None for part in parts) else np.vstack(parts)
            for parts in zip(*kept, strict=True)
        )
        assert frames is not None
        if len(frames) < MIN_FRAMES:
            raise HPSOError(
                f"There are {len(frames)} frames of speech, and enrolling needs {MIN_FRAMES}. Record more."
            )
        if power is None or extractor.rate is None:
            return EnrolmentData(frames, fingerprints=speech.fingerprints)
        spectra, narrow = Spectra(power, extractor.rate, extractor.front_end), None
        if narrow_frames is not None:
            narrow = EnrolmentData(narrow_frames, replace(spectra, telephone=True))
        return EnrolmentData(frames, spectra, narrow, speech.fingerprints)

    return Part(corpus, keep, combine, enrolled=enrolled or {})
