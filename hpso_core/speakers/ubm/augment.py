"""Data augmentation: speech as it would be in other rooms and microphones, and from other throats.

It works on mel powers, where a microphone is a gain in each band, noise is a sum, and a room smears each
frame over the next ones. That is far quicker than filtering the sound and analysing it again.
"""

from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from hpso_core.speech.audio import Audio
from hpso_core.speech.features import emphasis_gains, features_from_mel, mel_edges, mel_power
from hpso_core.speech.settings import FrontEnd
from hpso_core.speech.telephone import TELEPHONE_RATE, telephone_band

Random = np.random.Generator

ROOM_CHANCE, MICROPHONE_CHANCE = 0.5, 0.7
REVERBERATION_MS, DIRECT_DB = (150, 800), (0, 15)
TILT_DB, BUMP_DB = 1.5, 2.0  # standard deviations: per octave, and of each resonance
BASS_HZ = (40, 350)
TREBLE_SHARE = (0.65, 1.0)  # of the band
FIXED_FEATURE_DB = 5  # a step in the mean spectrum that is steeper than a voice makes
NOISE_FRAMES = 1000
FLOOR = 1e-10  # of the mean power, which is 1


class Severity(NamedTuple):
    noise_chance: float
    snr_db: tuple[float, float]
    muffled_chance: float


# Models learn from worse than they are likely to meet, but are calibrated on what is likely.
HARSH, EVERYDAY = Severity(0.9, (7, 27), 0.08), Severity(0.6, (12, 32), 0)


@dataclass(frozen=True, eq=False)
class Spectra:
    """Frames of mel power, (T, bands), or (stretches, T, bands) where each stretch has its own channel."""

    power: np.ndarray
    rate: int
    front_end: FrontEnd
    telephone: bool = False  # whether the features are of that band alone

    @property
    def hz(self) -> np.ndarray:
        return mel_edges(self.rate, self.front_end)[1:-1]

    @property
    def band(self) -> str:
        return "telephone" if self.telephone else "narrow" if self.hz[-1] < TELEPHONE_RATE / 2 else "wide"

    def like(self, power: np.ndarray) -> Spectra:
        return Spectra(power, self.rate, self.front_end, self.telephone)

    def features(self) -> np.ndarray:
        narrow = self.telephone and telephone_band(self.rate, self.front_end)
        bands, front_end = narrow or (slice(None), self.front_end)
        power = self.power.reshape(-1, len(self.hz))[:, bands] + np.float32(FLOOR)
        features = features_from_mel(power, np.ones(len(power), bool), front_end)
        return features.reshape(*self.power.shape[:-1], -1)

    def warped(self, factor: float) -> Spectra:
        """Every frequency times `factor`, as from a shorter or longer vocal tract.

        A codec's cut-off or a machine's whine would not move with the voice, so the bands round it stay.
        """
        bands, level = np.arange(len(self.hz)), 10 * np.log10(self.power + FLOOR).mean(axis=0)
        sources = np.interp(self.hz / factor, self.hz, bands)
        is_fixed = np.abs(np.interp(sources, bands, level) - level) > FIXED_FEATURE_DB
        sources = np.where(is_fixed, bands, sources)
        return self.like(self.power @ np.maximum(1 - np.abs(sources - bands[:, None]), 0, dtype=np.float32))

    def degraded(self, rng: Random, severity: Severity = HARSH) -> Spectra:
        """Each stretch in a room, with noise and through a microphone, each of which it may escape."""
        power, count = self.power.copy(), len(self.power)
        echoing, noisy = rng.random(count) < ROOM_CHANCE, rng.random(count) < severity.noise_chance
        power[echoing] += _reverberation(power[echoing], self.front_end.hop_ms, rng)
        noise = self._noise(int(noisy.sum()), rng)
        unemphasised = 1 / emphasis_gains(self.rate, self.front_end)
        ratio = (power.mean(axis=(0, 1)) @ unemphasised) / (noise.mean(axis=1) @ unemphasised)
        power[noisy] += noise * _column(ratio * _from_db(-rng.uniform(*severity.snr_db, len(ratio))))
        power *= _microphones(self.hz, count, severity, rng)[:, None]
        return self.like(power)

    def _noise(self, count: int, rng: Random) -> np.ndarray:
        """`count` stretches of steady noise as long as these, from white to brown and with resonances."""
        white = _white_noise(self.rate, self.front_end)
        rows = rng.integers(len(white), size=(count, 1)) + np.arange(self.power.shape[1])
        octaves = np.log2(self.hz + 100)
        colours = _from_db(rng.uniform(-7, 1, (count, 1)) * (octaves - 10) + _bumps(octaves, count, rng))
        return white[rows % len(white)] * colours[:, None]


def _from_db(decibels: np.ndarray) -> np.ndarray:
    return (10 ** (decibels / 10)).astype(np.float32)


def _column(values: np.ndarray) -> np.ndarray:
    return values.astype(np.float32)[:, None, None]


@lru_cache(maxsize=8)
def _white_noise(rate: int, front_end: FrontEnd) -> np.ndarray:
    samples = int((NOISE_FRAMES * front_end.hop_ms + front_end.window_ms) * rate / 1000)
    return mel_power(Audio(np.random.default_rng(0).standard_normal(samples, "f4"), rate), front_end)


def _reverberation(power: np.ndarray, hop_ms: float, rng: Random) -> np.ndarray:
    """The sum of all earlier frames, each decayed by its age. Every step doubles the frames that it spans."""
    decay = _column(_from_db(-60 * hop_ms / rng.uniform(*REVERBERATION_MS, len(power))))
    tail = np.zeros_like(power)
    tail[:, 1:] = power[:, :-1] * (1 - decay) * _column(_from_db(-rng.uniform(*DIRECT_DB, len(power))))
    for span in (1, 2, 4, 8, 16, 32):
        tail[:, span:] += tail[:, :-span] * decay**span
    return tail


def _bumps(octaves: np.ndarray, count: int, rng: Random) -> np.ndarray:
    """In dB, (count, bands): a smooth random curve, with a resonance or a dip about every half octave."""
    centres = np.arange(octaves[0], octaves[-1] + 0.5, 0.5)[:, None]
    return rng.normal(0, BUMP_DB, (count, len(centres))) @ np.exp(-0.5 * ((octaves - centres) / 0.35) ** 2)


def _microphones(hz: np.ndarray, count: int, severity: Severity, rng: Random) -> np.ndarray:
    """Power gains, (count, bands)."""
    octaves, each = np.log2(hz / 1000), (count, 1)
    gains = _from_db(rng.normal(0, TILT_DB, each) * octaves + _bumps(octaves, count, rng))
    bass_cut = 1 / (1 + (rng.uniform(*BASS_HZ, each) / hz) ** rng.uniform(2, 6, each))
    treble_cut = 1 / (1 + (hz / (hz[-1] * rng.uniform(*TREBLE_SHARE, each))) ** 60)
    gains = np.where(rng.random(each) < MICROPHONE_CHANCE, gains * bass_cut, 1)
    return (gains * np.where(rng.random(each) < severity.muffled_chance, treble_cut, 1)).astype(np.float32)
