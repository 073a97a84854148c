"""Where labelled recordings come from. `loading.py` then turns them into frames."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from hpso_core.errors import HPSOError
from hpso_core.files import looked_in, shipped, user_path
from hpso_core.mixture.engine import thread_map
from hpso_core.speech.corpus.collection import Corpus as Corpus
from hpso_core.speech.corpus.download import librispeech_dev_clean
from hpso_core.speech.corpus.file_names import some_of
from hpso_core.speech.corpus.folders import AUDIO_SUFFIXES, is_zip, list_audio
from hpso_core.speech.corpus.kaldi import kaldi_folders, kaldi_recordings
from hpso_core.speech.corpus.layout import label_files, speaker_name
from hpso_core.speech.corpus.manifest import table_recordings
from hpso_core.speech.corpus.recording import Recording, content_hash
from hpso_core.speech.corpus.sources import find_recordings

BUNDLED = {"voices": "voices", "japanese-vowels": "japanese-vowels.csv"}  # each name's place in `data`
DOWNLOADED = "librispeech-dev-clean"


def shared_recordings(train: Corpus, test: Corpus) -> list[tuple[Recording, Recording]]:
    """Pairs of a training and a test recording with the same samples, whatever their names and formats."""

    def decoded_hash(recording: Recording) -> str | None:
        try:
            return content_hash(recording.load())
        except HPSOError:
            return None  # whoever uses it will report it

    trained = dict(zip(thread_map(decoded_hash, train.recordings), train, strict=True))
    tested = zip(thread_map(decoded_hash, test.recordings), test, strict=True)
    return [(trained[key], recording) for key, recording in tested if key and key in trained]


def load_corpus(
    source: Any,
    *,
    speaker_level: int | None = None,
    speaker_pattern: str | None = None,
    features: Sequence[str] | None = None,
    name: str = "",
) -> Corpus:
    """List the recordings of a corpus, each with its speaker. No audio is decoded yet.

    Parameters
    ----------
    source
        A folder or zip with a folder for each speaker; a manifest of files or segments; a Kaldi data folder;
        a table of features, as a file or a DataFrame;
        a dictionary from each speaker to their recordings; or one of the names "voices",
        "japanese-vowels" and "librispeech-dev-clean". A folder of yours with the same name comes first.
    speaker_level : int or None
        Which level of folders names the speakers, from 1 at the top. It is needed only where that is unclear.
    speaker_pattern : str or None
        Where the speaker is in each file's name, such as "{speaker}_*" for ann_01.wav. A * stands for any
        text, and a # for a number.
    features : list of str or None
        The feature columns of a table. By default they are its columns of numbers, without any that count
        up or are constant within each recording.
    name : str
        What messages and reports call a corpus that comes as bytes or as a DataFrame.
    """
    if features is not None:
        features = [features] if isinstance(features, str) else list(map(str, features))
    reading = partial(
        _from_file, speaker_level=speaker_level, speaker_pattern=speaker_pattern, features=features
    )
    if isinstance(source, Corpus):
        return source
    if isinstance(source, Mapping):
        return _from_mapping(source, features)
    if isinstance(source, bytes | bytearray | memoryview):
        return reading(bytes(source), name or "upload")
    if hasattr(source, "columns"):
        return _from_table(source, name or "table", features)
    if not isinstance(source, str | os.PathLike):
        raise HPSOError(
            f"A {type(source).__name__} is not a corpus. Pass a folder, a zip, a CSV file, "
            "or a dictionary from each speaker to their recordings."
        )
    name = os.fspath(source)
    if name and os.path.exists(user_path(name)):  # noqa: PTH110 - never raises
        return reading(user_path(name).absolute(), name)
    if name in BUNDLED:
        return bundled_corpus(name, features)
    if name == DOWNLOADED:
        return replace(load_corpus(librispeech_dev_clean()), name=name)
    raise HPSOError(
        f"{name}: No such file or folder{looked_in(name)}. "
        f"Check the path, or name one of {', '.join(BUNDLED)}, {DOWNLOADED}."
    )


def bundled_corpus(name: str, features: Sequence[str] | None = None) -> Corpus:
    """A corpus in the package's `data`. Its recordings' names leave out where that is installed."""
    place = BUNDLED.get(name, name)
    return replace(
        _from_file(shipped("data") / place, place, 2 if name == "voices" else 1, None, features), name=name
    )


def _from_file(
    source: Path | bytes,
    name: str,
    speaker_level: int | None,
    speaker_pattern: str | None,
    features: Sequence[str] | None,
) -> Corpus:
    if isinstance(source, Path) and (folders := kaldi_folders(source)):
        return Corpus(
            [each for split, folder in folders.items() for each in kaldi_recordings(folder, split)], name
        )
    folder = isinstance(source, Path) and source.is_dir()
    if not folder and name.lower().endswith(AUDIO_SUFFIXES):
        raise HPSOError(f"{name} is one recording. Pass a folder that holds a folder for each speaker.")
    if not folder and not is_zip(source):
        return _from_table(source, name, features)
    listing = list_audio(source, name)
    labels, level = label_files(
        [parts for parts, _ in listing.audio], name, speaker_level, speaker_pattern, zipped=not folder
    )
    recordings = [
        Recording(Path(name, *parts).as_posix(), file, *label)
        for (parts, file), label in zip(listing.audio, labels, strict=True)
    ]
    depth = 0 if level is None else level + 1
    used = {parts[:depth] for parts, _ in listing.audio}
    beside = {parts[:-1] for parts in used}
    empty = [
        Path(name, *parts).as_posix()
        for parts in sorted(listing.folders - used)
        if len(parts) == depth and parts[:-1] in beside
    ]
    skipped = tuple(
        (each, f"{each}: This folder holds no audio that can be read, so it is no speaker.") for each in empty
    )
    others = ["/".join(parts) for parts in listing.unreadable if len(parts) > depth and parts[:depth] in used]
    notes = (
        [f"{name}: {len(others)} file(s) are not audio that can be read: {some_of(others)}"] if others else []
    )
    return Corpus(recordings, name, skipped, tuple(notes))


def _from_table(source: Any, name: str, features: Sequence[str] | None) -> Corpus:
    recordings, notes = table_recordings(source, name, features)
    return Corpus(recordings, name, notes=tuple(notes))


def _from_mapping(speakers: Mapping[Any, Any], features: Sequence[str] | None) -> Corpus:
    recordings = []
    for key, sources in speakers.items():
        speaker = speaker_name(str(key))
        found = find_recordings(sources, f"{speaker}, recording", features)
        if not speaker.strip() or not found:
            raise HPSOError(f"The speaker {speaker!r} needs both a name and at least one recording.")
        recordings += [replace(recording, speaker=speaker) for recording in found]
    if not recordings:
        raise HPSOError("The corpus has no speakers. Map each speaker's name to their recordings.")
    _check_orientation(recordings)
    if splits := {recording.split for recording in recordings} - {""}:  # some came from a corpus with splits
        usual = min(splits) if len(splits) == 1 else "train"
        recordings = [replace(recording, split=recording.split or usual) for recording in recordings]
    return Corpus(recordings)


def _check_orientation(recordings: list[Recording]) -> None:
    """librosa gives arrays of shape (features, frames), and here they must be the other way round."""
    arrays = [one.source for one in recordings if isinstance(one.source, np.ndarray) and not one.columns]
    arrays = [array for array in arrays if array.size and np.isfinite(array).all()]
    rows, widths = {len(array) for array in arrays}, {array.shape[1] for array in arrays}
    if len(rows) != 1 or not 1 < min(rows) < max(widths):
        return
    # Features differ in their means, and frames hardly do. A few rows might by chance.
    by_row, by_column = (np.mean([array.mean(axis).var() for array in arrays]) for axis in (1, 0))
    if len(widths) > 1 or (min(rows) >= 8 and by_row > 3 * by_column):
        raise HPSOError(
            f"The arrays have shapes such as {arrays[0].shape}, like librosa's (features, frames). "
            "Transpose each with .T. If the rows really are frames, pass DataFrames with named columns."
        )
