"""Sound in memory: one channel of float32 samples, and its rate."""

import io
import wave
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
import soxr

from hpso_core.errors import HPSOError

MIN_RATE, MAX_RATE = 4_000, 384_000
MAX_CHANNELS = 64
MAX_HOURS = 3  # at up to 48 kHz; higher rates get as many samples, not as many hours
BLOCK_VALUES = 1 << 20  # channels are mixed this many samples at a time, so only the mix is ever held whole
QUIET_CHANNEL = 0.1  # a channel 20 dB below the loudest would add only its noise


@dataclass(frozen=True, eq=False)
class Audio:
    """Mono sound: a `signal`, its `rate` in samples per second, and any `shortfall` in decoding it."""

    signal: np.ndarray  # (N,) float32, with full scale at ±1
    rate: int
    shortfall: str = ""  # says so if much of its file could not be decoded

    @classmethod
    def from_array(cls, signal: Any, rate: Any) -> Audio:
        """Check samples of shape (N,), (N, channels) or (channels, N). Integers are scaled to ±1."""
        try:
            samples = np.asarray(signal)
        except ValueError as error:
            raise HPSOError("The signal's channels differ in length. Pass one array of samples.") from error
        if samples.dtype.kind not in "iuf" or samples.ndim not in (1, 2):
            raise HPSOError(
                f"The signal has shape {samples.shape} and type {samples.dtype}. "
                "Pass real numbers of shape (samples,) or (samples, channels)."
            )
        channels = np.atleast_2d(samples)
        if len(channels) > channels.shape[1] > 0:
            channels = channels.T
        if len(channels) > MAX_CHANNELS:
            raise HPSOError(f"The signal has shape {samples.shape}: pass at most {MAX_CHANNELS} channels.")
        check_size(channels.shape[1], rate)
        if samples.dtype.kind != "f" and samples.dtype.itemsize > 2 and samples.size:
            # Lists and NumPy arithmetic widen 16-bit samples, which would then pass for silence.
            for narrow in (np.int16, np.int32):
                if np.iinfo(narrow).min <= samples.min() and samples.max() <= np.iinfo(narrow).max:
                    channels = channels.astype(narrow)
                    break
        if len(channels) == 1:
            return cls(to_mono(channels), int(rate))
        mono, step = np.empty(channels.shape[1], np.float32), BLOCK_VALUES // max(1, len(channels))
        for first in range(0, len(mono) if len(channels) else 0, step):
            mono[first : first + step] = to_mono(channels[:, first : first + step])
        return cls(mono if len(channels) else mono[:0], int(rate))

    @property
    def seconds(self) -> float:
        return len(self.signal) / self.rate

    def resampled(self, rate: int) -> Audio:
        return self if rate == self.rate else Audio(soxr.resample(self.signal, self.rate, rate), rate)

    def wav_bytes(self) -> bytes:
        """A 16-bit WAV file. Sound beyond full scale is turned down, not clipped."""
        scale = 32768 / float(np.abs(self.signal).max(initial=1))
        file = io.BytesIO()
        with wave.open(file, "wb") as writer:
            writer.setparams((1, 2, self.rate, len(self.signal), "NONE", ""))
            writer.writeframes(np.rint(self.signal * scale).clip(-32768, 32767).astype(np.int16).tobytes())
        return file.getvalue()


def check_size(samples: float, rate: Any) -> None:
    """Refuse a rate or a length beyond the limits."""
    if not isinstance(rate, Real) or not MIN_RATE <= float(rate) <= MAX_RATE or float(rate) % 1:
        raise HPSOError(
            f"The sample rate is {rate!r}, but it must be a whole number of hertz "
            f"from {MIN_RATE:,} to {MAX_RATE:,}. Resample the sound."
        )
    hz = float(rate)
    most = MAX_HOURS * 3600 * min(hz, 48_000)
    if samples > most:
        raise HPSOError(
            f"The sound lasts longer than the limit, {most / hz / 3600:.2g} hours at {hz:g} Hz. "
            "Cut it into shorter recordings."
        )


def to_mono(channels: np.ndarray) -> np.ndarray:
    """The mean of the rows of (channels, N), without the silent ones and with inverted ones turned over."""
    samples = channels.astype(np.float32, copy=False)
    if channels.dtype.kind != "f":
        samples *= np.float32(2.0 ** (1 - 8 * channels.dtype.itemsize))
        if channels.dtype.kind == "u":
            samples -= 1
    elif not -1e12 < samples.min(initial=0) <= samples.max(initial=0) < 1e12:
        raise HPSOError("The sound holds NaN, infinite or enormous samples. Repair or replace it.")
    if len(samples) == 1:
        return samples[0]
    samples = np.ascontiguousarray(samples)
    centred = samples - samples.mean(axis=1, keepdims=True)
    levels = np.sqrt(np.einsum("cn,cn->c", centred, centred))
    live = levels >= QUIET_CHANNEL * levels.max()
    lead = live.argmax()
    inverted = np.einsum("cn,n->c", centred, centred[lead]) < -0.5 * levels * levels[lead]
    weights = np.where(inverted, -1, 1) * live / live.sum()
    return np.einsum("c,cn->n", weights.astype(np.float32), samples)
