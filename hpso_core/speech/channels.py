"""What happens to a voice on its way to a file: a room, noise, a microphone, a telephone line or a codec.

Each channel takes a signal and its rate, and draws a new room or device from `rng`. They are for testing and
for listening. Enrolment never uses them: it has its own model, in `speakers/ubm/augment.py`.
"""

import io
from collections.abc import Callable
from typing import Any

import av
import numpy as np
import scipy.fft

from hpso_core.errors import HPSOError
from hpso_core.speech.audio import Audio
from hpso_core.speech.corpus.sources import load_audio
from hpso_core.speech.settings import CHANNEL_NAMES
from hpso_core.speech.telephone import TELEPHONE_RATE

Random = np.random.Generator

REVERBERATION_SECONDS = (0.25, 0.7)  # to fall by 60 dB
DIRECT_DB = (2, 12)  # how far the direct sound is above the reverberation
FAN_DB = 15  # below the signal
LINE_HZ = (300, 3400)
CODEC_RATE, CODEC_BITS = 16_000, 12_000  # a second


def _filtered(x: np.ndarray, rate: int, response: Callable[[np.ndarray, int], np.ndarray]) -> np.ndarray:
    """`response(hz, size)` is the gain at each frequency of an FFT, which is padded so that nothing wraps."""
    size = scipy.fft.next_fast_len(len(x) + rate, real=True)
    hz = np.maximum(scipy.fft.rfftfreq(size, 1 / rate), 1)
    return scipy.fft.irfft(scipy.fft.rfft(x, size) * response(hz, size), size)[: len(x)]


def room(x: np.ndarray, rate: int, rng: Random) -> np.ndarray:
    """The direct sound, then reflections that die away."""
    seconds = np.arange(rate) / rate
    impulse = rng.standard_normal(rate) * 1000 ** (-seconds / rng.uniform(*REVERBERATION_SECONDS))
    impulse[seconds < 0.004] = 0
    impulse *= 10 ** (-rng.uniform(*DIRECT_DB) / 20) / np.linalg.norm(impulse)
    impulse[0] = 1
    return _filtered(x, rate, lambda _, size: scipy.fft.rfft(impulse, size))


def microphone(x: np.ndarray, rate: int, rng: Random) -> np.ndarray:
    """A tilt, a gain of its own in each octave, and less bass."""
    octaves = np.arange(-4, 6)  # from 1 kHz
    gains_db = rng.normal(0, 1.3) * octaves + rng.normal(0, 2.5, len(octaves))
    bass = rng.uniform(60, 280)

    def response(hz: np.ndarray, _: int) -> np.ndarray:
        return 10 ** (np.interp(np.log2(hz / 1000), octaves, gains_db) / 20) / np.hypot(1, (bass / hz) ** 2)

    return _filtered(x, rate, response)


def fan(x: np.ndarray, rate: int, rng: Random, snr_db: float = FAN_DB) -> np.ndarray:
    """A steady noise, from nearly white to brown."""
    fall = rng.uniform(0.2, 1)
    noise = _filtered(rng.standard_normal(len(x)), rate, lambda hz, _: (hz + 100) ** -fall)
    return x + noise * (x.std() / noise.std() * 10 ** (-snr_db / 20))


def laptop(x: np.ndarray, rate: int, rng: Random) -> np.ndarray:
    """A room, a quieter fan and a microphone, in that order."""
    return microphone(fan(room(x, rate, rng), rate, rng, FAN_DB + 10), rate, rng)


def telephone(x: np.ndarray, rate: int, rng: Random) -> np.ndarray:
    """The band of a landline, in 8-bit μ-law samples at 8 kHz."""
    low, high = LINE_HZ
    band = _filtered(x, rate, lambda hz, _: 1 / np.hypot(1, (low / hz) ** 8 + (hz / high) ** 24))
    line = Audio(band.astype(np.float32), rate).resampled(TELEPHONE_RATE)
    return _coded(line, "wav", "pcm_mulaw").resampled(rate).signal


def codec(x: np.ndarray, rate: int, rng: Random) -> np.ndarray:
    """Opus at a low bit rate, as in a voice message or a poor call."""
    sound = Audio(x, rate).resampled(CODEC_RATE)
    return _coded(sound, "ogg", "libopus", bit_rate=CODEC_BITS).resampled(rate).signal


def _coded(sound: Audio, container: str, name: str, **settings: Any) -> Audio:
    loudest = np.abs(sound.signal).max(initial=1e-9)
    frame = av.AudioFrame.from_ndarray(sound.signal[None] / (2 * loudest), "flt", "mono")
    frame.rate, file = sound.rate, io.BytesIO()
    with av.open(file, "w", container) as output:
        stream: Any = output.add_stream(name, sound.rate, layout="mono", **settings)
        output.mux([*stream.encode(frame), *stream.encode(None)])
    return load_audio(file.getvalue())


def unchanged(x: np.ndarray, rate: int, rng: Random) -> np.ndarray:
    return x


CHANNELS = dict(zip(CHANNEL_NAMES, (unchanged, microphone, room, fan, laptop, telephone, codec), strict=True))


def through_channel(audio: Any, channel: str, seed: int | Random = 0) -> Audio:
    """A recording as it would sound through another channel, with its length, rate and peak unchanged.

    Parameters
    ----------
    audio
        One recording: a path, a file's bytes, or `(signal, rate)`.
    channel : str
        "microphone", "room", "fan", "laptop" (all three), "telephone", "codec" or "unchanged".
    seed : int or Generator
        Each seed gives another room, microphone and fan.
    """
    if channel not in CHANNEL_NAMES:
        raise HPSOError(f"There is no channel {channel!r}. Choose from: {', '.join(CHANNELS)}.")
    sound = load_audio(audio)
    if channel == "unchanged" or not sound.signal.any():
        return sound
    changed = CHANNELS[channel](sound.signal, sound.rate, np.random.default_rng(seed))[: len(sound.signal)]
    changed = np.pad(changed, (0, len(sound.signal) - len(changed)))
    scale = np.abs(sound.signal).max() / np.abs(changed).max(initial=1e-20)
    return Audio((changed * scale).astype(np.float32), sound.rate)
