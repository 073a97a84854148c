"""Find the audio files in a folder or a zip. A zip is read in place, never unpacked."""

import io
import os
import re
import zipfile
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from hpso_core.errors import HPSOError
from hpso_core.speech.decoding import MAX_FILE_BYTES

AUDIO_SUFFIXES = (
    *(".wav", ".wave", ".w64", ".rf64", ".flac", ".sph", ".nist", ".aif", ".aiff", ".aifc", ".au", ".snd"),
    *(".caf", ".wv", ".mp3", ".mp2", ".ogg", ".oga", ".opus", ".m4a", ".m4b", ".mp4", ".mov", ".aac"),
    *(".3gp", ".amr", ".webm", ".weba", ".mka", ".mkv", ".wma"),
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
            archive = self.archive.opened()
            with archive.open(self.member) as file:
                return file.read(archive.getinfo(self.member).file_size)  # no further, if the size is a lie
        except ZIP_ERRORS as error:
            raise HPSOError(f"{name}: It is damaged or locked inside its zip. Make the zip again.") from error


def is_zip(source: Path | bytes) -> bool:
    return source[:2] == b"PK" if isinstance(source, bytes) else source.suffix.lower() == ".zip"


def list_audio(source: Path | bytes, name: str) -> list[tuple[Parts, Path | ZipMember]]:
    """Every audio file in a folder or zip, in the order of their names."""
    found = _in_folder(source, ()) if isinstance(source, Path) and source.is_dir() else _in_zip(source, name)
    if not found:
        raise HPSOError(f"{name}: It holds no audio files. They must end in .wav, .flac, .mp3 or the like.")
    return sorted(found, key=lambda entry: entry[0])


def _is_audio(parts: Parts) -> bool:
    return parts[-1].lower().endswith(AUDIO_SUFFIXES) and not any(part.startswith(CLUTTER) for part in parts)


def _in_folder(folder: Path, parts: Parts, above: tuple[Path, ...] = ()) -> list[tuple[Parts, Any]]:
    real = folder.resolve()
    if any(seen.is_relative_to(real) for seen in above):  # a link that leads back up
        return []
    found: list[tuple[Parts, Any]] = []
    try:
        with os.scandir(folder) as entries:
            for entry in entries:
                if entry.is_dir() and not entry.name.startswith(CLUTTER):
                    found += _in_folder(folder / entry.name, (*parts, entry.name), (*above, real))
                elif _is_audio((entry.name,)):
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
    found: dict[Parts, ZipMember] = {}
    for member in members:
        parts = tuple(part for part in re.split(r"[/\\]", member.filename) if part not in ("", "."))
        if ".." in parts or re.match(r"[/\\].|[A-Za-z]:[/\\]", member.filename):
            raise HPSOError(f"{name}: The path {member.filename} leads outside the zip. Make the zip again.")
        if member.is_dir() or not parts or not _is_audio(parts):
            continue
        if member.flag_bits & 1 or member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise HPSOError(
                f"{name}: It has a password or unusual compression. Unpack it and pass the folder."
            )
        if parts in found:
            raise HPSOError(f"{name}: It holds two files called {member.filename}. Make the zip again.")
        found[parts] = ZipMember(archive, member.filename)
    return list(found.items())
