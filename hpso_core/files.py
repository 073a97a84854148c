"""Where the shipped files are, and how a file is written safely."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from filelock import FileLock, UnixFileLock

from hpso_core.errors import HPSOError


def shipped(folder: str) -> Path:
    """The `data` or `notebooks` folder: inside the package in a wheel, beside it in a checkout."""
    package = Path(__file__).parent
    return package / folder if (package / folder).is_dir() else package.parent / folder


def make_folder(folder: Path) -> None:
    """Make a folder and those above it, unless it is there."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise HPSOError(f"Could not make {folder}: {error.strerror}. Choose another folder.") from error


def explain(error: OSError, remedy: str) -> str:
    """A file's fault and what to do. Windows denies access to any file that Excel has open."""
    if isinstance(error, PermissionError):
        remedy = "If it is open in Excel or another program, close it there. Otherwise check its permissions."
    return f"{error.strerror}. {remedy}"


@contextmanager
def editing(path: str | Path) -> Iterator[None]:
    """Wait until no other thread or program is editing this file, and keep them waiting meanwhile."""
    target = user_path(path).resolve()
    try:
        target.parent.stat()  # or the lock would make a mistyped folder
        held = FileLock(target.with_name(f".{target.name}.lock"), is_singleton=True)
        held.acquire()
    except OSError as error:
        raise HPSOError(f"Could not write {path}: {explain(error, 'Check the folder.')}") from error
    try:
        yield
    finally:
        if held.lock_counter == 1 and isinstance(held, UnixFileLock):
            Path(held.lock_file).unlink(missing_ok=True)  # whoever waits on it notices, and makes a new one
        held.release()


@contextmanager
def atomic_write(path: str | Path) -> Iterator[BinaryIO]:
    """Write a file whole or not at all: a kill or a full disk leaves the old one intact."""
    target = user_path(path).resolve()
    draft = target.with_name(f".{secrets.token_hex(8)}.part")
    try:
        with draft.open("xb") as file:
            if target.exists():
                draft.chmod(target.stat().st_mode)
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    except OSError as error:
        raise HPSOError(
            f"Could not write {path}: {explain(error, 'Check the folder and its space.')}"
        ) from error
    finally:
        if draft.exists():
            draft.unlink()


def user_path(path: str | os.PathLike[str]) -> Path:
    """A path as a user types it, in which ~ is their home folder."""
    return Path(os.path.expanduser(path))  # noqa: PTH111 - pathlib's fails on a name such as "~draft"


def looked_in(path: str | os.PathLike[str]) -> str:
    """Words that name the folder in which a relative path was sought. In a notebook, it often surprises."""
    return "" if user_path(path).is_absolute() else f" in {Path.cwd()}"
