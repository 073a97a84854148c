"""Audio files to `Audio`, with PyAV. A file is read by its content, whatever its name."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain, groupby
from pathlib import Path
from typing import Any, BinaryIO

import av
import numpy as np

from hpso_core.errors import HPSOError
from hpso_core.speech.audio import BLOCK_VALUES, Audio, check_size, to_mono

MAX_FILE_BYTES = 4 * 10**9
LOSSLESS = {"wav", "w64", "flac", "nistsphere", "aiff", "au", "wv"}
OPTIONS = {
    # No playlist or script is on this list, and with no protocol FFmpeg can open nothing by itself.
    "format_whitelist": ",".join([*sorted(LOSSLESS), "mp3,aac,ogg,mov,matroska,caf,asf,amr"]),
    "protocol_whitelist": "none",
    # The default looks 5 MB ahead, which takes four times as long as decoding a short WAV file.
    "probesize": "32",
}
SIGNATURES = {b"fLaC": "flac", b"WAVE": "wav"}  # these need not wait while FFmpeg tries every format
REMEDY = "Save it again as WAV, FLAC, MP3, Ogg, M4A or WebM."
# Tags are often not UTF-8. PyAV 18, the last for Python 3.11, must be told to bear that; 19 always does.
ANY_TAGS: dict[str, Any] = {"metadata_errors": "replace"} if int(av.__version__.split(".")[0]) < 19 else {}


def read_audio(source: str | Path | bytes, name: str | None = None) -> Audio:
    """Decode a file, or a file's bytes, and mix it to mono. Errors call it `name`."""
    with _opened(source, name) as (container, stream):
        rate, promised = stream.rate, _promised_seconds(container, stream)
        check_size(promised * rate, rate)
        mono = bytearray()  # grows in place, where joining the blocks would take twice the memory
        for block in _blocks(container, stream):
            rate = rate if mono else block.rate
            mono += np.ascontiguousarray(block.resampled(rate).signal).data
            check_size(len(mono) // 4, rate)
        audio = Audio(np.frombuffer(mono, np.float32), rate)
        slack = 0.001 if container.format.name in LOSSLESS else 0.25  # lossy encoders pad both ends
        if audio.seconds < promised - slack:
            raise HPSOError(
                f"The file is cut off: it holds {audio.seconds:.2f} s of {promised:.2f} s. Copy it again."
            )
        return audio


def read_rate(source: str | Path | bytes, name: str | None = None) -> int:
    """The sample rate, from the start of the file alone."""
    with _opened(source, name) as (_, stream):
        check_size(0, stream.rate)
        return stream.rate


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
    except OSError as error:
        raise HPSOError(f"{name}: {error.strerror}. Check the path and its permissions.") from error


@contextmanager
def _opened(source: str | Path | bytes, name: str | None) -> Iterator[tuple[Any, Any]]:
    with opened_file(source, name) as file:
        head = file.read(12)
        _check_framing(file, head)
        kind = SIGNATURES.get(head[:4]) or SIGNATURES.get(head[8:])
        with av.open(file, "r", kind, container_options=OPTIONS, **ANY_TAGS) as container:
            if not container.streams.audio:
                raise HPSOError("The file has no sound track. Choose an audio file.")
            stream = container.streams.audio[0]
            if stream.codec_context is None or not stream.rate:
                raise HPSOError(f"Its samples are in an encoding that cannot be read. {REMEDY}")
            stream.codec_context.thread_count = 1  # callers spread whole files over the cores
            yield container, stream


def _check_framing(file: BinaryIO, head: bytes) -> None:
    """FFmpeg reads a cut-off WAV or Ogg file as a shorter one, and big-endian WAV as noise."""
    size = file.seek(0, io.SEEK_END)
    if head[:4] == b"OggS":
        file.seek(max(0, size - 2**16))
        page = file.read().rpartition(b"OggS")[2]  # byte 22 counts the segments, whose lengths follow
        if len(page) < 23 or len(page) < 23 + page[22] + sum(page[23 : 23 + page[22]]):
            raise HPSOError("The file is cut off in its last page. Copy it again.")
    file.seek(0)
    if head[:4] == b"RIFX":
        raise HPSOError(f"Big-endian WAV cannot be read. {REMEDY}")
    # Streaming writers leave a length near 2 or 4 GB, and careless ones count the header twice.
    promised = int.from_bytes(head[4:8], "little")
    if head[:4] == b"RIFF" and size + 64 < promised < 0x7FFF0000:
        raise HPSOError(f"The file is cut off: it has {size:,} of {promised + 8:,} bytes. Copy it again.")


def _promised_seconds(container: Any, stream: Any) -> float:
    """The length that the header states, or 0 where FFmpeg has only guessed it from the bit rate."""
    kind = container.format.name
    if kind in ("aac", "amr", "asf") or (kind == "mp3" and not stream.start_time):
        return 0
    if stream.duration:
        return float(stream.duration * stream.time_base)
    if len(container.streams) > 1:
        return 0
    return ((container.duration or 0) - max(0, container.start_time or 0)) / av.time_base


def _frames(container: Any, stream: Any) -> Iterator[av.AudioFrame]:
    damaged = 0
    for packet in container.demux(stream):
        try:
            yield from packet.decode()
        except av.InvalidDataError:
            damaged += 1
            if damaged > 2:  # a tag after the last frame looks like a bad packet or two
                raise HPSOError("The file is damaged. Copy or record it again.") from None


def _blocks(container: Any, stream: Any) -> Iterator[Audio]:
    """Mono stretches of the stream. Joined files may change rate and channels on the way."""
    for (_, channels, rate), frames in groupby(
        _frames(container, stream), lambda frame: (frame.format.name, frame.layout.nb_channels, frame.rate)
    ):
        check_size(0, rate)
        to_floats = av.AudioResampler("flt", frame_size=BLOCK_VALUES // channels)
        for frame in chain(frames, [None]):  # None flushes the last block
            for block in to_floats.resample(frame):
                yield Audio(to_mono(block.to_ndarray().reshape(-1, channels).T), rate)
