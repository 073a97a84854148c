"""From sound to frames of MFCCs (mel-frequency cepstral coefficients, or cepstra) and their deltas.

Lesson 5 takes each step in turn, and arrives at the same numbers as `librosa.feature.mfcc`.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import librosa.filters
import numpy as np
import scipy.fft

from hpso_core.errors import HPSOError
from hpso_core.mixture.checks import real_array
from hpso_core.mixture.engine.compiling import compiled
from hpso_core.settings import lists_settings
from hpso_core.speech.audio import Audio
from hpso_core.speech.lpc import lpc_cepstra
from hpso_core.speech.settings import FrontEnd
from hpso_core.user_code import function_name

MIN_SPEECH_SECONDS = 0.1
SILENCE = 3e-4  # peak to peak: ten steps of 16-bit audio
CLICK_SECONDS = 0.06  # the speech's level is the loudest that lasts longer than this
CLICK_DB = 20  # frames this far above that level are not speech
LOUD_DB, ABOVE_ROOM_DB = 15, 6  # a frame this near that level, or this far above the room's, is speech
MELS_PER_CEPSTRUM = 2  # on Slaney's scale, which has 45 up to 8 kHz
CHUNK_VALUES = 1 << 15  # spectra are taken a cache-full at a time
DEFAULT = FrontEnd()


@dataclass(frozen=True, eq=False)
class Analysis:
    """Every frame of one recording, speech or not."""

    times: np.ndarray  # (T,) the middle of each frame, in seconds
    power: np.ndarray  # (T, n_mels)
    features: np.ndarray  # (T, L)
    speech: np.ndarray  # (T,) bool
    rate: int
    front_end: FrontEnd

    @property
    def log_mel(self) -> np.ndarray:
        return np.log(self.power)

    @property
    def frames(self) -> np.ndarray:
        """The features of the speech frames."""
        return self.features[self.speech]


@lru_cache(maxsize=32)
def mel_edges(rate: int, front_end: FrontEnd) -> np.ndarray:
    """The n_mels + 2 corners of the filters in Hz, evenly spaced on Slaney's mel scale."""
    low, high = front_end.low_hz, front_end.high_hz or rate / 2
    if not low < high <= rate / 2:
        raise HPSOError(
            f"The mel bands span {low:g} to {high:g} Hz, but audio at {rate} Hz ends at {rate / 2:g} Hz. "
            "Lower low_hz or high_hz."
        )
    return librosa.mel_frequencies(front_end.n_mels + 2, fmin=low, fmax=high)


def emphasis_gains(rate: int, front_end: FrontEnd) -> np.ndarray:
    """By how much pre-emphasis multiplies the power in each mel band."""
    delay = np.exp(-2j * np.pi * mel_edges(rate, front_end)[1:-1] / rate)
    return np.abs(1 - front_end.pre_emphasis * delay) ** 2


def with_cepstra(front_end: FrontEnd, rate: int) -> FrontEnd:
    """With their number chosen, if it is 0. In a narrow band, as many would resolve a high voice's pitch."""
    if front_end.n_cepstra:
        return front_end
    mels = np.ptp(librosa.hz_to_mel(mel_edges(rate, front_end)))
    return replace(front_end, n_cepstra=int(np.clip(mels // MELS_PER_CEPSTRUM, 1, front_end.n_mels - 1)))


@lru_cache(maxsize=32)
def mel_filters(rate: int, n_fft: int, front_end: FrontEnd) -> np.ndarray:
    """librosa's triangular filters of unit area, with shape (n_fft / 2 + 1, n_mels)."""
    edges, hz = mel_edges(rate, front_end), np.fft.rfftfreq(n_fft, 1 / rate)
    if (hz.searchsorted(edges[:-2], "right") >= hz.searchsorted(edges[2:])).any():
        raise HPSOError(
            f"{front_end.n_mels} mel bands are more than a {n_fft}-point FFT can fill at {rate} Hz. "
            "Lower n_mels, or raise window_ms."
        )
    return librosa.filters.mel(sr=rate, n_fft=n_fft, n_mels=front_end.n_mels, fmin=edges[0], fmax=edges[-1]).T


@lru_cache(maxsize=32)
def _hamming(size: int) -> np.ndarray:
    return np.hamming(size + 1)[:-1].astype(np.float32)


@lru_cache(maxsize=32)
def _cosines(n_mels: int, n_cepstra: int) -> np.ndarray:
    return scipy.fft.dct(np.eye(n_mels, dtype=np.float32), norm="ortho")[:, 1 : n_cepstra + 1].copy()


def frame_samples(rate: int, front_end: FrontEnd) -> tuple[int, int, int]:
    """The window, the hop and the size of the FFT, in samples."""
    window = round(front_end.window_ms * rate / 1000)
    return window, round(front_end.hop_ms * rate / 1000), 1 << (window - 1).bit_length()


@compiled()
def _cut_frames(
    signal: np.ndarray, hop: int, pre_emphasis: np.float32, taper: np.ndarray, out: np.ndarray
) -> None:
    """Start each row of `out` with one frame: pre-emphasised, without its DC offset, and tapered."""
    for t in range(len(out)):
        samples, frame, total = signal[t * hop :], out[t], np.float32(0)
        for n in range(len(taper)):
            frame[n] = samples[n + 1] - pre_emphasis * samples[n]
            total += frame[n]
        offset = total / np.float32(len(taper))
        for n in range(len(taper)):
            frame[n] = (frame[n] - offset) * taper[n]


def _tapered_frames(audio: Audio, front_end: FrontEnd) -> Iterator[np.ndarray]:
    """Every whole frame as a row, padded for the FFT. They come a few at a time, and in the same array."""
    window, hop, n_fft = frame_samples(audio.rate, front_end)
    count, chunk = max(0, (len(audio.signal) - 1 - window) // hop + 1), max(1, CHUNK_VALUES // n_fft)
    padded = np.zeros((min(chunk, count), n_fft), np.float32)
    signal = real_array(np.asarray(audio.signal, np.float32), "The signal")
    for first in range(0, count, chunk):
        frames = padded[: count - first]
        _cut_frames(signal[first * hop :], hop, np.float32(front_end.pre_emphasis), _hamming(window), frames)
        yield frames


def mel_power(audio: Audio, front_end: FrontEnd) -> np.ndarray:
    """The power in each mel band of each whole frame, shape (T, n_mels)."""
    # Each row twice, for the squares of the real and the imaginary part.
    filters = mel_filters(audio.rate, frame_samples(audio.rate, front_end)[2], front_end).repeat(2, axis=0)
    spectra = (scipy.fft.rfft(frames).view(np.float32) for frames in _tapered_frames(audio, front_end))
    powers = [np.square(spectrum, out=spectrum) @ filters for spectrum in spectra]
    return np.concatenate([np.empty((0, front_end.n_mels), np.float32), *powers])


def compress(power: np.ndarray, root: float) -> np.ndarray:
    """The logarithm, or a root of each band's share of its frame. A small root is nearly the logarithm."""
    if not root:
        return np.log(power)
    return np.exp(root * np.log(power / power.mean(axis=1, keepdims=True))) / root


def cepstra(log_mel: np.ndarray, n_cepstra: int) -> np.ndarray:
    """The cosine transform across bands, without c₀, so that loudness does not count."""
    return log_mel @ _cosines(log_mel.shape[1], n_cepstra)


def deltas(features: np.ndarray) -> np.ndarray:
    """Each feature's least-squares slope over five frames."""
    x = np.concatenate([features[:1], features[:1], features, features[-1:], features[-1:]])
    return (x[3:-1] - x[1:-3] + 2 * (x[4:] - x[:-4])) / 10


def find_speech(energy: np.ndarray, front_end: FrontEnd) -> np.ndarray:
    """Voice activity from each frame's energy. A click neither sets the speech's level nor counts."""
    if not front_end.vad_db:
        return np.ones(len(energy), bool)
    ordered = np.sort(energy)
    level = float(ordered[max(0, len(energy) - 1 - round(CLICK_SECONDS * 1000 / front_end.hop_ms))])
    quietest = level * 10 ** (-front_end.vad_db / 10)
    in_range = (energy > quietest) & (energy < level * 10 ** (CLICK_DB / 10))
    # A long pause tells of the room and not of the voice, so quiet frames count only beside louder ones.
    quiet = min(int(ordered.searchsorted(quietest)), len(energy) - 1)
    room = float(ordered[quiet + (len(energy) - quiet) // 10])
    active = in_range & (energy > min(level * 10 ** (-LOUD_DB / 10), room * 10 ** (ABOVE_ROOM_DB / 10)))
    reach = round(front_end.pause_ms / front_end.hop_ms)
    return in_range & (np.convolve(active, np.ones(2 * reach + 1))[reach : reach + len(energy)] > 0)


def features_from_mel(power: np.ndarray, speech: np.ndarray, front_end: FrontEnd) -> np.ndarray:
    """The features (T, L) of every frame, from its mel bands."""
    return _from_cepstra(cepstra(compress(power, front_end.root), front_end.n_cepstra), speech, front_end)


def _from_lpc(audio: Audio, speech: np.ndarray, front_end: FrontEnd) -> np.ndarray:
    window, order = frame_samples(audio.rate, front_end)[0], front_end.n_cepstra
    if 2 * order > window:
        raise HPSOError(f"A frame of {window} samples is too short for {order} LPCCs. Lower n_cepstra.")
    parts = [lpc_cepstra(frames[:, :window], order) for frames in _tapered_frames(audio, front_end)]
    return _from_cepstra(np.concatenate(parts), speech, front_end)


def _from_cepstra(values: np.ndarray, speech: np.ndarray, front_end: FrontEnd) -> np.ndarray:
    parts = [values]
    for _ in range(front_end.deltas):
        parts.append(deltas(parts[-1][:, : front_end.n_deltas]))
    return _normalised(np.hstack(parts), speech, front_end)


def _normalised(features: np.ndarray, speech: np.ndarray, front_end: FrontEnd) -> np.ndarray:
    if front_end.normalise != "none":
        features -= features[speech].mean(axis=0)
    if front_end.normalise == "mean-variance":
        features /= features[speech].std(axis=0) + 1e-6
    return features


def own_features(function: Callable[[np.ndarray, int], Any], audio: Audio) -> np.ndarray:
    """What a user's function makes of some sound, as an array (T, L)."""
    name = f"What {function_name(function)} returned"
    features = real_array(function(audio.signal.copy(), audio.rate), name)
    if features.ndim != 2 or not features.shape[1]:
        raise HPSOError(f"{name} has shape {features.shape}, but must have a row of features for each frame.")
    if not (np.abs(features) < 1e15).all():
        raise HPSOError(f"{name} holds NaN, infinity or a huge number. Look for the logarithm of silence.")
    return features.astype(np.float32)


def _own_analysis(audio: Audio, power: np.ndarray, front_end: FrontEnd) -> Analysis:
    """Its frames are taken to be evenly spaced, and each is shown with the mel bands of its time."""
    assert front_end.function
    if not len(features := own_features(front_end.function, audio)):
        raise HPSOError(f"No speech: {function_name(front_end.function)} returned no frames.")
    places, speech = (np.arange(len(features)) + 0.5) / len(features), np.ones(len(features), bool)
    bands = power[(places * len(power)).astype(int)]
    return Analysis(
        places * audio.seconds, bands, _normalised(features, speech, front_end), speech, audio.rate, front_end
    )


def analyse(audio: Audio, front_end: FrontEnd) -> Analysis:
    """Run the front end. Raises `HPSOError` if there is too little speech."""
    front_end = with_cepstra(front_end, audio.rate)
    power = mel_power(audio, front_end)
    if audio.seconds < MIN_SPEECH_SECONDS or not len(power):
        shortest = max(MIN_SPEECH_SECONDS, front_end.window_ms / 1000)
        raise HPSOError(
            f"No speech: the sound lasts {audio.seconds:.2f} s, and at least {shortest} s is needed."
        )
    energy = np.einsum("tb->t", power)
    speech = find_speech(energy, front_end)
    if np.ptp(audio.signal) < SILENCE or speech.sum() * front_end.hop_ms < MIN_SPEECH_SECONDS * 1000:
        raise HPSOError(
            f"No speech: it is silent, or sounds for under {MIN_SPEECH_SECONDS} s. Check the recording."
        )

    power += max(1e-12 * energy[speech].max(), 1e-37)  # no band is ever quite empty
    if front_end.function:
        return _own_analysis(audio, power, front_end)
    features = (
        features_from_mel(power, speech, front_end)
        if front_end.is_mel
        else _from_lpc(audio, speech, front_end)
    )
    window, hop, _ = frame_samples(audio.rate, front_end)
    times = (np.arange(len(power)) * hop + window / 2) / audio.rate
    return Analysis(times, power, features, speech, audio.rate, front_end)


@lists_settings({"Options": FrontEnd})
def extract_features(signal: Any, rate: int, front_end: Any = None, **options: Any) -> np.ndarray:
    """Turn sound into features: an array of shape (T, L), with a row for each frame that holds speech.

    Parameters
    ----------
    signal : array of shape (samples,) or (samples, channels)
        The sound. Channels are mixed, and integers are scaled to ±1.
    rate : int
        Samples per second.
    front_end : FrontEnd, dict, function or None
        The settings, or changes to the default ones, which give 12 MFCCs and their deltas every 10 ms.
        `SpeakerID` has richer ones: its `features` gives those.
    **options
        Changes to single settings, which are listed below.

    Examples
    --------
    >>> extract_features(np.random.default_rng(0).normal(size=8000), 8000, deltas=0).shape
    (98, 12)
    """
    front_end = DEFAULT.updated(front_end, "front_end").updated(options, "options")
    return analyse(Audio.from_array(signal, rate), front_end).frames


def feature_variance(frames: np.ndarray) -> float:
    """How much a sound changes over time: speech changes a lot, and a hum or a hiss hardly at all.

    Frames are first averaged in blocks of five, which removes most of the flicker of noise.
    """
    blocks = frames[: len(frames) // 5 * 5].reshape(-1, 5, frames.shape[1])
    return float(blocks.mean(axis=1).var(axis=0, ddof=1).sum()) if len(blocks) > 1 else np.inf
