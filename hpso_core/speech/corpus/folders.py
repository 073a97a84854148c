"""Find the audio files in a folder or a zip. A zip is read in place, never unpacked."""

import io
import os
import re
import threading
import zipfile
import zlib
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from hpso_core.errors import HPSOError
from hpso_core.speech.decoding import MAX_FILE_BYTES, read_rate

AUDIO_SUFFIXES = (
    *(".wav", ".wave", ".w64", ".rf64", ".flac", ".sph", ".nist", ".aif", ".aiff", ".aifc", ".au", ".snd"),
    *(".caf", ".wv", ".mp3", ".mp2", ".ogg", ".oga", ".opus", ".m4a", ".m4b", ".mp4", ".mov", ".aac"),
    *(".3gp", ".3gpp", ".amr", ".webm", ".weba", ".mka", ".mkv", ".wma"),
)
# Files with any other ending are tried, to see whether they decode.
OTHER_SUFFIXES = (
    *(".txt", ".md", ".csv", ".tsv", ".xlsx", ".json", ".xml", ".html", ".pdf", ".docx", ".ini", ".db"),
    *(".phn", ".wrd", ".lab", ".textgrid", ".srt", ".png", ".jpg", ".jpeg", ".py", ".ipynb", ".npy", ".npz"),
    ".zip",
)
CLUTTER = (".", "__MACOSX", "$RECYCLE.BIN", "@eaDir")
MAX_ZIP_BYTES = 100 * 10**9
MAX_ZIP_RATIO = 100  # speech packs to about half its size; far more than this is a zip bomb
SMALL_ZIP_BYTES = 100 * 10**6  # below this, any ratio is harmless
ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, OSError, EOFError, KeyError, RuntimeError, UnicodeError)

Parts = tuple[str, ...]  # a file's folders below the source, then its name


class Archive:
    """A zip that is opened once per process, however many of its members are read."""

    def __init__(self, source: Path | bytes) -> None:
        self.source = source
        self.lock = threading.Lock()  # in some Pythons, threads that share a ZipFile lose their place
        self._by_process: dict[int, zipfile.ZipFile] = {}  # forks must not share a position in the file

    def __reduce__(self) -> tuple[Any, ...]:
        return Archive, (self.source,)

    def opened(self) -> zipfile.ZipFile:
        if os.getpid() not in self._by_process:
            file = io.BytesIO(self.source) if isinstance(self.source, bytes) else self.source
            try:  # macOS writes UTF-8 names without saying so
                self._by_process[os.getpid()] = zipfile.ZipFile(file, metadata_encoding="utf-8")
            except UnicodeDecodeError:
                self._by_process[os.getpid()] = zipfile.ZipFile(file)
        return self._by_process[os.getpid()]


@dataclass(frozen=True)
class ZipMember:
    archive: Archive
    member: str

    def read(self, name: str) -> bytes:
        try:
            with self.archive.lock, (archive := self.archive.opened()).open(self.member) as file:
                return file.read(archive.getinfo(self.member).file_size)  # no further, if the size is a lie
        except ZIP_ERRORS as error:
            raise HPSOError(f"{name}: It is damaged or locked inside its zip. Make the zip again.") from error


def is_workbook(content: bytes) -> bool:
    """Excel's .xlsx is a zip too."""
    return content[:2] == b"PK" and b"xl/workbook.xml" in content[-65536:]


def is_zip(source: Path | bytes) -> bool:
    return (
        source[:2] == b"PK" and not is_workbook(source)
        if isinstance(source, bytes)
        else source.suffix.lower() == ".zip"
    )


class Listing(NamedTuple):
    audio: list[tuple[Parts, Path | ZipMember]]  # in the order of their names
    unreadable: list[Parts]  # files of unknown kinds that do not decode
    folders: set[Parts]


def list_audio(source: Path | bytes, name: str) -> Listing:
    """What a folder or zip holds. Audio is known by its ending or, failing that, by its content."""
    found = _in_folder(source, ()) if isinstance(source, Path) and source.is_dir() else _in_zip(source, name)
    listing = Listing([], [], set())
    for parts, file in sorted(found, key=lambda entry: entry[0]):
        if any(part.startswith(CLUTTER) for part in parts):
            continue
        listing.folders.update(parts[:depth] for depth in range(1, len(parts) + (file is None)))
        if file is None or parts[-1].lower().endswith(OTHER_SUFFIXES):
            continue
        if parts[-1].lower().endswith(AUDIO_SUFFIXES) or _decodes(file):
            listing.audio.append((parts, file))
        else:
            listing.unreadable.append(parts)
    if not listing.audio:
        raise HPSOError(
            f"{name}: It holds no audio files of a kind that can be read, such as WAV, FLAC or MP3."
        )
    return listing


def _decodes(file: Path | ZipMember) -> bool:
    with suppress(HPSOError):
        return bool(read_rate(file.read("") if isinstance(file, ZipMember) else file))
    return False


def _in_folder(folder: Path, parts: Parts, above: tuple[Path, ...] = ()) -> list[tuple[Parts, Any]]:
    """Each file with its path, and each folder with None."""
    real = folder.resolve()
    if any(seen.is_relative_to(real) for seen in above):  # a link that leads back up
        return []
    found: list[tuple[Parts, Any]] = [(parts, None)]
    try:
        with os.scandir(folder) as entries:
            for entry in entries:
                if entry.is_dir() and not entry.name.startswith(CLUTTER):
                    found += _in_folder(folder / entry.name, (*parts, entry.name), (*above, real))
                else:
                    found.append(((*parts, entry.name), folder / entry.name))
    except OSError as error:
        raise HPSOError(f"{folder}: {error.strerror}. Check the folder's permissions.") from error
    return found


def _in_zip(source: Path | bytes, name: str) -> list[tuple[Parts, Any]]:
    archive = Archive(source if isinstance(source, bytes) else source.absolute())
    try:
        members = archive.opened().infolist()
    except ZIP_ERRORS as error:
        raise HPSOError(f"{name}: This zip is missing, cut off or damaged. Make or copy it again.") from error
    packed = len(source) if isinstance(source, bytes) else source.stat().st_size
    limit = min(MAX_ZIP_BYTES, max(SMALL_ZIP_BYTES, MAX_ZIP_RATIO * packed))
    sizes = [member.file_size for member in members]
    if sum(sizes) > limit or max(sizes, default=0) > MAX_FILE_BYTES:
        raise HPSOError(
            f"{name}: It unpacks to {sum(sizes) / 1e6:,.0f} MB, past the limit for this zip of "
            f"{limit / 1e6:,.0f} MB in all and {MAX_FILE_BYTES / 1e6:,.0f} MB a file. Pass a folder instead."
        )
    found: dict[Parts, ZipMember | None] = {}
    for member in members:
        parts = tuple(part for part in re.split(r"[/\\]", member.filename) if part not in ("", "."))
        if ".." in parts or re.match(r"[/\\].|[A-Za-z]:[/\\]", member.filename):
            raise HPSOError(f"{name}: The path {member.filename} leads outside the zip. Make the zip again.")
        if member.is_dir() or not parts or parts[-1].lower().endswith(OTHER_SUFFIXES):
            found[parts if member.is_dir() else parts[:-1]] = None
            continue
        if member.flag_bits & 1 or member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise HPSOError(
                f"{name}: It has a password or unusual compression. Unpack it and pass the folder."
            )
        if parts in found:
            raise HPSOError(f"{name}: It holds two files called {member.filename}. Make the zip again.")
        found[parts] = ZipMember(archive, member.filename)
    return list(found.items())
