"""The many ways in which a user may name some recordings."""

import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from hpso_core.errors import HPSOError
from hpso_core.files import user_path
from hpso_core.speech.audio import Audio
from hpso_core.speech.corpus.folders import is_zip, list_audio
from hpso_core.speech.corpus.kaldi import kaldi_folders, kaldi_recordings
from hpso_core.speech.corpus.manifest import table_recordings
from hpso_core.speech.corpus.recording import Recording
from hpso_core.speech.corpus.tables import TABLE_SUFFIXES


def find_recordings(
    sources: Any, label: str = "recording", features: Sequence[str] | None = None
) -> list[Recording]:
    """One or many of: path, folder, zip, bytes, `Audio`, (signal, rate), features, `Recording`, `Corpus`.

    A path may also be a manifest or a feature table, whose columns `features` are used if those are given.
    The order is kept. A source that is missing or bad
    still has an entry, which fails when it is loaded. Sources without a name are numbered after `label`.
    """
    found: list[Recording] = []

    def add(source: Any) -> None:
        if isinstance(source, Recording):
            found.append(source)
        elif _is_collection(source):
            for item in source:
                add(item)
        else:
            name = os.fspath(source) if isinstance(source, str | os.PathLike) else f"{label} {len(found) + 1}"
            try:
                found.extend(_recordings(source, name, features))
            except HPSOError as error:
                found.append(Recording(name, error))

    add(sources)
    return found


def load_audio(source: Any) -> Audio:
    """The sound of one recording. `source` is a path, a file's bytes, `(signal, rate)` or a `Recording`."""
    found = find_recordings(source)
    if len(found) != 1 or not isinstance(audio := found[0].load(), Audio):
        raise HPSOError(
            "This needs the sound of one recording. Pass a path, a file's bytes or (signal, rate)."
        )
    return audio


def _is_signal_and_rate(source: Any) -> bool:
    return (
        isinstance(source, tuple)
        and len(source) == 2
        and isinstance(source[0], np.ndarray | list)
        and isinstance(source[1], int | float | np.number)
    )


def _is_collection(source: Any) -> bool:
    if hasattr(source, "dtype") and source.dtype.kind in "iuf":
        return source.ndim == 3
    if isinstance(source, list) and source:  # numbers in nested lists are one array
        first = source[0][0] if isinstance(source[0], list) and source[0] else source[0]
        if isinstance(first, int | float | np.number):
            return False
    single = isinstance(source, str | bytes | bytearray | memoryview | Mapping) or _is_signal_and_rate(source)
    return isinstance(source, Iterable) and not (
        single or hasattr(source, "columns") or hasattr(source, "read")
    )


def _recordings(source: Any, name: str, features: Sequence[str] | None) -> list[Recording]:
    if isinstance(source, str | os.PathLike):
        if not name:
            raise HPSOError("A file name is empty. Name a file or a folder.")
        source = user_path(name).absolute()
    elif isinstance(source, bytearray | memoryview):
        source = bytes(source)
    elif isinstance(source, pd.DataFrame) and not all(isinstance(each, int) for each in source.columns):
        return table_recordings(source, name, features, labelled=False)[0]
    elif not isinstance(source, bytes):
        return [Recording(name, _in_memory(source, name))]
    if isinstance(source, Path) and source.suffix.lower() in TABLE_SUFFIXES:
        return table_recordings(source, name, features, labelled=False)[0]
    if isinstance(source, Path) and (folders := kaldi_folders(source)):
        return [each for split, folder in folders.items() for each in kaldi_recordings(folder, split)]
    if is_zip(source) or (isinstance(source, Path) and os.path.isdir(source)):  # noqa: PTH112 - never raises
        return [Recording(str(Path(name, *parts)), file) for parts, file in list_audio(source, name).audio]
    return [Recording(name, source)]


def _in_memory(source: Any, name: str) -> Audio | np.ndarray:
    if isinstance(source, Audio):
        return source
    if _is_signal_and_rate(source):
        try:
            return Audio.from_array(*source)
        except HPSOError as error:
            raise HPSOError(f"{name}: {error}") from None
    problem = HPSOError(
        f"{name}: This {type(source).__name__} is not a recording. Pass a path, a file's bytes, "
        "(signal, rate), or numbers of shape (frames, features)."
    )
    try:
        features = np.asarray(source, dtype=None if isinstance(source, np.ndarray) else float)
    except TypeError, ValueError:
        raise problem from None
    if features.ndim != 2 or features.dtype.kind not in "iuf":
        raise problem
    return features
