"""Data augmentation: a degraded copy of enrolment speech, so that noise is not taken for another voice."""

from functools import lru_cache

import numpy as np

from hpso_core.speech.audio import Audio
from hpso_core.speech.features import Analysis, features_from_mel, mel_edges, mel_power
from hpso_core.speech.settings import FrontEnd

STRETCH = 100  # frames that share one kind of damage
CHANCE = 0.5  # of each kind, in each stretch
NOISE_DB = (5, 30)  # below the speech, after pre-emphasis
CUT_OFF = (0.65, 1.0)  # as a share of the band
KEEP_EVERY = 2  # the clean frames stay in the majority


@lru_cache(maxsize=8)
def _white_noise(rate: int, front_end: FrontEnd) -> np.ndarray:
    seconds = (4 * STRETCH * front_end.hop_ms + front_end.window_ms) / 1000
    return mel_power(
        Audio(np.random.default_rng(0).standard_normal(int(seconds * rate), "f4"), rate), front_end
    )


def degraded_frames(analysis: Analysis, rng: np.random.Generator) -> np.ndarray:
    """Some of the speech frames, after noise and low-pass filters that change every second or so."""
    rate, front_end = analysis.rate, analysis.front_end
    power, white = analysis.power.copy(), _white_noise(rate, front_end)
    edges, level = mel_edges(rate, front_end), power.sum(axis=1)[analysis.speech].mean()
    hz = edges[1:-1]
    for start in range(0, len(power), STRETCH):
        stretch = power[start : start + STRETCH]
        if rng.random() < CHANCE:
            colour = (hz / 1000 + 0.1) ** rng.uniform(-2, 0)  # from brown to white
            noise = white[rng.integers(len(white) - STRETCH) :][: len(stretch)] * colour
            stretch += noise * (level * 10 ** (-rng.uniform(*NOISE_DB) / 10) * len(noise) / noise.sum())
        if rng.random() < CHANCE:
            stretch /= 1 + (hz / (edges[-1] * rng.uniform(*CUT_OFF))) ** 60
    return features_from_mel(power, analysis.speech, front_end)[analysis.speech][::KEEP_EVERY]
