"""Audio files to `Audio`, with PyAV. A file is read by its content, whatever its name."""

import io
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import groupby
from math import inf
from pathlib import Path
from typing import Any, BinaryIO

import av
import numpy as np

from hpso_core.errors import HPSOError
from hpso_core.files import explain, looked_in
from hpso_core.speech.audio import BLOCK_VALUES, Audio, check_size, to_mono

MAX_FILE_BYTES = 4 * 10**9
OPTIONS = {
    # No playlist or script is on this list, and with no protocol FFmpeg can open nothing by itself.
    "format_whitelist": "wav,w64,flac,nistsphere,aiff,au,wv,mp3,aac,ogg,mov,matroska,caf,asf,amr",
    "protocol_whitelist": "none",
    # The default looks 5 MB ahead, which takes four times as long as decoding a short WAV file.
    "probesize": "32",
}
SIGNATURES = {b"fLaC": "flac", b"WAVE": "wav"}  # these need not wait while FFmpeg tries every format
REMEDY = "Save it again as WAV, FLAC, MP3, Ogg, M4A or WebM."
LARGE_SHORTFALL = 0.1, 0.3  # as a share and in seconds: lossy encoders alone pad by less
UNTIMED = ("aac", "amr", "asf")  # formats whose length and times FFmpeg only guesses
LEAD_IN = 0.5  # seconds that a lossy decoder needs before a segment


def read_audio(
    source: str | Path | bytes, name: str | None = None, span: tuple[float, float] | None = None
) -> Audio:
    """Decode a file, or a file's bytes, and mix it to mono. Errors call it `name`.

    `span` gives the first and last second to decode. Whatever decodes is used, and a large loss is noted.
    """
    with _opened(source, name) as (container, stream, promised):
        frames: Iterable[av.AudioFrame]
        frames, wanted, skip = _frames(container, stream), promised, 0.0
        if span:
            frames, skip = _frames_within(container, stream, *span)
            wanted = span[1] - span[0] if span[1] < inf else 0
        rate = stream.codec_context.sample_rate
        check_size(wanted * rate, rate)
        mono = bytearray()  # grows in place, where joining blocks would take twice the memory
        for block in _blocks(frames):
            rate = rate if mono else block.rate
            mono += np.ascontiguousarray(block.resampled(rate).signal).data
            check_size(len(mono) // 4, rate)
        signal = np.frombuffer(mono, np.float32)
        if span:
            signal = signal[round(skip * rate) :][: round(wanted * rate) or None]
        if not len(signal) and (wanted or span):
            raise HPSOError(
                "The file has no sound there. Check the times, which are in seconds."
                if span
                else "The file is cut off before its sound. Copy it again."
            )
        missing = wanted - len(signal) / rate
        if missing > max(LARGE_SHORTFALL[0] * wanted, LARGE_SHORTFALL[1]):
            note = f"Only {wanted - missing:.1f} s of {wanted:.1f} s could be decoded."
            return Audio(signal, rate, note)
        return Audio(signal, rate)


def read_rate(source: str | Path | bytes, name: str | None = None) -> int:
    """The sample rate, from the start of the file alone."""
    with _opened(source, name) as (_, stream, _):
        check_size(0, stream.codec_context.sample_rate)
        return stream.codec_context.sample_rate


@contextmanager
def opened_file(
    source: str | Path | bytes, name: str | None, limit: int = MAX_FILE_BYTES
) -> Iterator[BinaryIO]:
    """A file or bytes, within the size limit. Whatever goes wrong while it is open is reported by name."""
    name = name or ("The audio" if isinstance(source, bytes) else str(source))
    try:
        if not isinstance(source, bytes) and "\0" in str(source):
            raise HPSOError("No file's name can hold a null character. Check the path.")
        size = len(source) if isinstance(source, bytes) else Path(source).stat().st_size
        if size > limit:
            raise HPSOError(f"The file is over the limit of {limit // 10**6:,} MB. Cut it into parts.")
        if not size:  # pipes and devices too, which might never end
            raise HPSOError("The file is empty. Save or copy it again.")
        with io.BytesIO(source) if isinstance(source, bytes) else io.FileIO(source) as file:
            file.name = ""  # or FFmpeg would take the extension as a hint
            yield file
    except HPSOError as error:
        raise HPSOError(f"{name}: {error}") from None
    except av.FFmpegError as error:
        raise HPSOError(f"{name}: Not audio of a kind that can be read, or cut off. {REMEDY}") from error
    except FileNotFoundError as error:
        raise HPSOError(f"{name}: {error.strerror}{looked_in(error.filename)}. Check the path.") from error
    except OSError as error:
        raise HPSOError(f"{name}: {explain(error, 'Check the path.')}") from error


@contextmanager
def _opened(source: str | Path | bytes, name: str | None) -> Iterator[tuple[Any, Any, float]]:
    """The container, its first sound track, and the seconds that the file claims to hold."""
    with opened_file(source, name) as file:
        head, size = file.read(1024), file.seek(0, io.SEEK_END)
        file.seek(0)
        if head[:4] == b"RIFX":  # FFmpeg would read it as noise
            raise HPSOError(f"Big-endian WAV cannot be read. {REMEDY}")
        if head[:4] == b"NIST" and re.search(rb"law\S*,embedded-shorten", head):
            raise HPSOError(
                "This SPHERE file is shorten-coded µ-law. Convert it first: sph2pipe -p -f wav IN OUT.wav"
            )
        kind = SIGNATURES.get(head[:4]) or SIGNATURES.get(head[8:12])
        with av.open(file, "r", kind, container_options=OPTIONS) as container:
            if not container.streams.audio:
                raise HPSOError("The file has no sound track. Choose an audio file.")
            stream = container.streams.audio[0]
            if stream.codec_context is None or not stream.codec_context.sample_rate:
                raise HPSOError(f"Its samples are in an encoding that cannot be read. {REMEDY}")
            stream.codec_context.thread_count = 1  # callers spread whole files over the cores
            # FFmpeg shortens a cut-off WAV file's length to fit. A streaming writer leaves 2 or 4 GB there.
            stated = int.from_bytes(head[4:8], "little") if head[:4] == b"RIFF" else 0
            whole = stated / size if size < stated < 0x7FFF0000 else 1
            yield container, stream, _seconds(container, stream) * whole


def _seconds(container: Any, stream: Any) -> float:
    """The length that the header states, or 0 where FFmpeg has only guessed it from the bit rate."""
    kind = container.format.name
    if kind in UNTIMED or (kind == "mp3" and not stream.start_time):
        return 0
    if stream.duration:
        return float(stream.duration * stream.time_base)
    if len(container.streams) > 1:
        return 0
    return ((container.duration or 0) - max(0, container.start_time or 0)) / av.time_base


def _frames(container: Any, stream: Any) -> Iterator[av.AudioFrame]:
    """As a player would: past any packet that does not decode, and up to where the file breaks off."""
    with suppress(av.InvalidDataError, av.EOFError):
        for packet in container.demux(stream):
            with suppress(av.FFmpegError):
                yield from packet.decode()


def _frames_within(
    container: Any, stream: Any, start: float, end: float
) -> tuple[list[av.AudioFrame], float]:
    """The frames that cover these seconds, and how early the first begins. It seeks where it can."""
    origin, now, early = float((stream.start_time or 0) * stream.time_base), 0.0, 0.0
    kept: list[av.AudioFrame] = []
    if sought := start > LEAD_IN and container.format.name not in UNTIMED:
        with suppress(av.FFmpegError):  # past the end, which the caller reports
            container.seek(int((origin + start - LEAD_IN) / stream.time_base), stream=stream)
    for frame in _frames(container, stream):
        now, sought = (frame.time or origin) - origin if sought else now, False
        if now >= end:
            break
        if now + frame.samples / frame.rate > start:
            early = early if kept else max(0, start - now)
            kept.append(frame)
            check_size((now - start) * frame.rate, frame.rate)
        now += frame.samples / frame.rate
    return kept, early


def _blocks(decoded: Iterable[av.AudioFrame]) -> Iterator[Audio]:
    """Mono stretches of the stream. Joined files may change rate and channels on the way."""
    for (_, channels, rate), frames in groupby(
        decoded, lambda frame: (frame.format.name, frame.layout.nb_channels, frame.rate)
    ):
        check_size(0, rate)
        waiting = av.AudioFifo()
        for frame in frames:
            frame.pts = None  # or the queue would refuse a gap
            waiting.write(frame)
            if waiting.samples * channels >= BLOCK_VALUES:
                yield _mono(waiting.read())
        if waiting.samples:
            yield _mono(waiting.read())


def _mono(block: Any) -> Audio:
    channels = block.layout.nb_channels
    # Only rare formats are converted: a resampler takes longer to start than a short file to decode.
    if channels > 2 or block.format.bits > 32:
        (block,) = av.AudioResampler("flt").resample(block)
    samples = block.to_ndarray()
    return Audio(to_mono(samples if block.format.is_planar else samples.reshape(-1, channels).T), block.rate)
