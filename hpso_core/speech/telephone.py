"""The telephone's band: the part of a front end that lies in it, and how to tell a clip that has no more."""

from dataclasses import replace
from functools import lru_cache

import numpy as np

from hpso_core.speech.audio import Audio
from hpso_core.speech.features import Analysis, emphasis_gains, mel_edges, mel_power
from hpso_core.speech.settings import FrontEnd

TELEPHONE_RATE = 8_000
SHARED_HZ = (280, 3450)  # where a mel filter must lie, for every line to pass it
FEWEST_BANDS = 4
SUSPECT_DB, CLIFF_DB, SHORTEST_SECONDS = 15, 30, 0.4
BASS_HZ, NO_BASS_DB = 240, 12
BAND_PROBE = FrontEnd(hop_ms=25)


@lru_cache(maxsize=32)
def telephone_band(rate: int, front_end: FrontEnd) -> tuple[slice, FrontEnd] | None:
    """The mel bands that a telephone passes, and the front end that has just those, in the same detail.

    There is none if the features do not come from mel bands, or are a telephone's already.
    """
    edges = mel_edges(rate, front_end)
    inside = np.flatnonzero((edges >= SHARED_HZ[0]) & (edges <= SHARED_HZ[1]))
    n_mels = len(inside) - 2
    has_more = edges[-1] > TELEPHONE_RATE / 2 or edges[2] <= BASS_HZ
    if not (front_end.is_mel and has_more and n_mels >= FEWEST_BANDS):
        return None
    n_cepstra = int(np.clip(round(front_end.n_cepstra * n_mels / front_end.n_mels), 1, n_mels - 1))
    low, high = edges[inside[[0, -1]]].tolist()
    narrow = replace(front_end, low_hz=low, high_hz=high, n_mels=n_mels, n_cepstra=n_cepstra)
    return slice(inside[0], inside[0] + n_mels), narrow


def is_telephone(audio: Audio, found: Analysis) -> bool:
    """Whether the spectrum falls off a cliff at 4 kHz. In a very short clip, a vowel might do that.

    With other settings, the bass may leak into an empty treble. So a suspect is judged by fixed ones.
    """
    if audio.seconds < SHORTEST_SECONDS or audio.rate <= TELEPHONE_RATE:
        return False
    if _fall(found.power, audio.rate, found.front_end) < SUSPECT_DB:
        return False
    return _fall(mel_power(audio, BAND_PROBE), audio.rate, BAND_PROBE) > CLIFF_DB


def lacks_bass(power: np.ndarray, rate: int, front_end: FrontEnd) -> bool:
    """Whether frames of mel `power` hold next to nothing below a telephone's band."""
    edges = mel_edges(rate, front_end)
    spectrum = power.mean(axis=0, dtype=float) / emphasis_gains(rate, front_end) + 1e-37
    bass, middle = spectrum[edges[2:] <= BASS_HZ][-3:], spectrum[(edges[1:-1] > 350) & (edges[1:-1] < 900)]
    return bool(len(bass) and len(middle) and 10 * np.log10(middle.mean() / bass.max()) > NO_BASS_DB)


def _fall(power: np.ndarray, rate: int, front_end: FrontEnd) -> float:
    """In dB, from the bands just below 4 kHz to the loudest above. It is 0 if there are none to compare."""
    edges, spectrum = mel_edges(rate, front_end), power.mean(axis=0, dtype=float) + 1e-37
    below, above = spectrum[(edges[1:-1] > 2700) & (edges[1:-1] < 3500)], spectrum[edges[:-2] > 4200]
    return 10 * np.log10(below.mean() / above.max()) if len(below) and len(above) else 0
