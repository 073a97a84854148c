"""Cut one speaker's recordings to length, and add noise and a channel. Every method hears the same clips."""

from math import inf

import numpy as np

from hpso_core.mixture.engine import batches
from hpso_core.speech.audio import Audio
from hpso_core.speech.channels import through_channel

Content = Audio | np.ndarray  # sound, or ready-made features

BLOCK_SECONDS = 0.02
LEVEL = 0.05  # recordings are joined with their speech at this deviation
CHANNEL_SECONDS = 3  # short clips share a room and a microphone for about this long
PAUSE_DB = 10  # a clip this far below the speech's level is a pause


def at_rate(contents: list[Content], rate: int | None) -> list[Content]:
    return [each.resampled(rate) if rate and isinstance(each, Audio) else each for each in contents]


def first_seconds(contents: list[Content], seconds: float, hop_ms: float) -> list[Content]:
    """The recordings in order, as far as `seconds`. Features count as one frame every `hop_ms`."""
    kept: list[Content] = []
    for content in contents:
        values, rate = (
            (content.signal, content.rate) if isinstance(content, Audio) else (content, 1000 / hop_ms)
        )
        part = values[: round(min(seconds * rate, len(values)))]
        if len(part):
            kept.append(Audio(part, content.rate) if isinstance(content, Audio) else part)
        seconds = max(0, seconds - len(values) / rate)
    return kept


def cut_clips(
    contents: list[Content],
    seconds: float,
    snr_db: float = inf,
    hop_ms: float = 10,
    seed: int = 0,
    *,
    channel: str = "unchanged",
    noise: Audio | None = None,
) -> list[Content]:
    """Join one speaker's recordings and cut test clips that do not overlap. Pauses are left out.

    Parameters
    ----------
    contents : list of Audio, or of arrays of features
        The recordings, which share a rate.
    seconds : float
        The length of a clip. Infinity keeps each recording whole.
    snr_db : float
        Noise is added this far below the speech. Infinity adds none.
    hop_ms : float
        The time between two frames of features.
    seed : int
        Of the noise and the channel.
    channel : str
        What the clips then pass through, as in `through_channel`.
    noise : Audio or None
        A recording of noise, of which each clip gets a random part. The default is white noise.
    """
    sounds = [content for content in contents if isinstance(content, Audio)]
    if not sounds:
        frames = [np.asarray(content) for content in contents]
        size = seconds * 1000 / hop_ms
        return contents if seconds == inf else list(_windows(np.concatenate(frames), max(1, round(size))))
    if seconds == snr_db == inf and channel == "unchanged":
        return contents
    rate, signals = sounds[0].rate, [_levelled(sound) for sound in sounds]
    if seconds < inf:
        windows = _windows(np.concatenate(signals), round(seconds * rate))
        signals = [window for window in windows if window.var() > LEVEL**2 * 10 ** (-PAUSE_DB / 10)]
    rng, deviation = np.random.default_rng(seed), LEVEL * 10 ** (-snr_db / 20)
    if snr_db < inf:
        signals = [each + deviation * _noise(noise, len(each), rate, rng) for each in signals]
    if channel != "unchanged":
        groups = batches(signals, max(1, round(CHANNEL_SECONDS / seconds)))
        played = [through_channel((np.concatenate(group), rate), channel, rng).signal for group in groups]
        signals = [part for x, group in zip(played, groups, strict=True) for part in np.split(x, len(group))]
    return [Audio(signal, rate) for signal in signals]


def _noise(recorded: Audio | None, size: int, rate: int, rng: np.random.Generator) -> np.ndarray:
    """With a variance of 1, which an excerpt that is silent cannot have."""
    if recorded is None:
        return rng.standard_normal(size, np.float32)
    samples = rng.integers(len(recorded.signal)) + np.arange(size * recorded.rate // rate + 1)
    excerpt = Audio(recorded.signal.take(samples, mode="wrap"), recorded.rate).resampled(rate).signal
    excerpt = np.resize(excerpt, size)
    return (excerpt - excerpt.mean()) / max(excerpt.std(), np.float32(1e-6))


def _windows(values: np.ndarray, size: int) -> np.ndarray:
    return values[: len(values) // size * size].reshape(-1, size, *values.shape[1:])


def _levelled(sound: Audio) -> np.ndarray:
    """The signal with its speech at `LEVEL`. Neither pauses nor a click count towards the speech's power."""
    signal = sound.signal - sound.signal.mean()
    powers = np.sort(_windows(signal, round(BLOCK_SECONDS * sound.rate)).var(axis=1))
    loud = powers[-min(4, len(powers))]
    speech = powers[(powers >= loud / 1000) & (powers <= loud * 10)]
    return signal * np.float32(LEVEL / np.sqrt(speech.mean() + 1e-20))
