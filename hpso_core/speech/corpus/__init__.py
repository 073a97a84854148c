"""Labelled recordings: where they come from, and how they are split for training and testing."""

import os
import random
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from hpso_core.errors import HPSOError
from hpso_core.files import shipped, user_path
from hpso_core.speech.corpus.download import librispeech_dev_clean
from hpso_core.speech.corpus.folders import AUDIO_SUFFIXES, is_zip, list_audio
from hpso_core.speech.corpus.layout import SPLIT, label_files, speaker_name
from hpso_core.speech.corpus.manifest import table_recordings
from hpso_core.speech.corpus.recording import Recording, content_hash
from hpso_core.speech.corpus.sources import find_recordings

BUNDLED = {"voices": "voices", "japanese-vowels": "japanese-vowels.csv"}  # each name's place in `data`
DOWNLOADED = "librispeech-dev-clean"


@dataclass(frozen=True, eq=False, repr=False)
class Corpus:
    """Some `recordings`, each with its speaker, and the `name` that messages use. `load_corpus` makes one."""

    recordings: Sequence[Recording]
    name: str = "corpus"

    def __iter__(self) -> Iterator[Recording]:
        return iter(self.recordings)

    def __len__(self) -> int:
        return len(self.recordings)

    def __repr__(self) -> str:
        return f"<Corpus {self.name}: {len(self.speakers)} speakers, {len(self)} recordings>"

    @property
    def speakers(self) -> list[str]:
        return sorted({recording.speaker for recording in self})

    def by_speaker(self) -> dict[str, list[Recording]]:
        found: dict[str, list[Recording]] = {speaker: [] for speaker in self.speakers}
        for recording in self:
            found[recording.speaker].append(recording)
        return found

    def part(self, split: str) -> "Corpus":
        """The recordings that are marked as one split, such as "train" or "dev"."""
        chosen = [recording for recording in self if recording.split == split]
        if not chosen:
            raise HPSOError(f"{self.name} has no split called {split!r}. It has {self._splits() or 'none'}.")
        return replace(self, recordings=chosen)

    def for_training(self) -> "Corpus":
        """The recordings without those that are marked for testing."""
        marked = [one for one in self if one.split.startswith(("train", "enrol")) or not one.split]
        return replace(self, recordings=marked or self.recordings)

    def split(self, test_share: float = 1 / 3, seed: int = 0) -> tuple["Corpus", "Corpus"]:
        """Training and test sets: the given ones, or else about `test_share` of each speaker's recordings.

        `seed` decides which are held out. A speaker's groups, such as chapters, stay whole if there are
        several. A speaker with one recording is trained on, and not tested.
        """
        if not 0 < test_share < 1:
            raise HPSOError(f"test_share is {test_share}, but it must lie between 0 and 1.")
        if len({recording.split for recording in self}) > 1:
            return self._given_split()
        held_out = set()
        for speaker, recordings in self.by_speaker().items():
            held_out.update(_hold_out(recordings, test_share, random.Random(f"{seed} {speaker}")))
        if not held_out:
            raise HPSOError(
                f"{self.name} has one recording for each speaker, and frames of one recording are never "
                "split between training and test. Add recordings, or a recording column to a feature table."
            )
        train = [replace(recording, split="train") for recording in self if recording not in held_out]
        test = [replace(recording, split="test") for recording in self if recording in held_out]
        return replace(self, recordings=train), replace(self, recordings=test)

    def _splits(self) -> list[str]:
        return sorted({recording.split for recording in self} - {""})

    def _given_split(self) -> tuple["Corpus", "Corpus"]:
        for recording in self:
            if not SPLIT.fullmatch(recording.split):  # or a slip of the keyboard would drop it unseen
                raise HPSOError(
                    f"{self.name}: The split of {recording.name} is {recording.split!r}. "
                    "Use train, test or dev."
                )
        splits = self._splits()
        training = [split for split in splits if split.startswith(("train", "enrol"))]
        testing = ["test"] if "test" in splits else [split for split in splits if split not in training]
        if not training or len(testing) != 1:
            raise HPSOError(f"{self.name} has the splits {splits}. Call one train and one test.")
        train = replace(self, recordings=[recording for recording in self if recording.split in training])
        test = self.part(testing[0])
        if not set(train.speakers) & set(test.speakers):
            raise HPSOError(
                f"{self.name}: No test speaker is in the training set, so none could be identified. "
                "Pass one half alone, and it will be split by recording."
            )
        return train, test


def _hold_out(recordings: list[Recording], share: float, rng: random.Random) -> list[Recording]:
    """Whole groups, or whole recordings, that come near the share and leave some for training."""
    groups = defaultdict(list)
    for recording in recordings:
        groups[recording.group].append(recording)
    units = list(groups.values()) if len(groups) > 1 else [[recording] for recording in recordings]
    if len(units) < 2:
        return []
    units.sort(key=lambda _: rng.random())  # unlike shuffle, random() is the same in every Python version
    wanted = share * len(recordings)
    chosen: list[Recording] = []
    for unit in units:
        if len(chosen) + len(unit) / 2 < wanted and len(chosen) + len(unit) < len(recordings):
            chosen += unit
    return chosen or min(units, key=len)


def shared_recordings(train: Corpus, test: Corpus) -> list[tuple[Recording, Recording]]:
    """Pairs of a training and a test recording with the same samples, whatever their names and formats."""
    from hpso_core.mixture.engine import thread_map

    def decoded_hash(recording: Recording) -> str | None:
        try:
            return content_hash(recording.load())
        except HPSOError:
            return None  # whoever uses it will report it

    trained = dict(zip(thread_map(decoded_hash, train.recordings), train, strict=True))
    tested = zip(thread_map(decoded_hash, test.recordings), test, strict=True)
    return [(trained[key], recording) for key, recording in tested if key and key in trained]


def load_corpus(source: Any, *, speaker_level: int | None = None, name: str = "") -> Corpus:
    """List the recordings of a corpus, each with its speaker. No audio is decoded yet.

    Parameters
    ----------
    source
        A folder or zip with a folder for each speaker; a CSV manifest; a table of features, as a file or a
        DataFrame; a dictionary from each speaker to their recordings; or one of the names "voices",
        "japanese-vowels" and "librispeech-dev-clean". A folder of yours with the same name comes first.
    speaker_level : int or None
        Which level of folders names the speakers, from 1 at the top. It is needed only where that is unclear.
    name : str
        What messages and reports call a corpus that comes as bytes or as a DataFrame.
    """
    if isinstance(source, Corpus):
        return source
    if isinstance(source, Mapping):
        return _from_mapping(source)
    if isinstance(source, bytes | bytearray | memoryview):
        return _from_file(bytes(source), name or "upload", speaker_level)
    if hasattr(source, "columns"):
        return Corpus(table_recordings(source, name or "table"), name or "table")
    if not isinstance(source, str | os.PathLike):
        raise HPSOError(
            f"A {type(source).__name__} is not a corpus. Pass a folder, a zip, a CSV file, "
            "or a dictionary from each speaker to their recordings."
        )
    name = os.fspath(source)
    if name and os.path.exists(user_path(name)):  # noqa: PTH110 - never raises
        return _from_file(user_path(name).absolute(), name, speaker_level)
    if name in BUNDLED:
        return bundled_corpus(name)
    if name == DOWNLOADED:
        return replace(load_corpus(librispeech_dev_clean()), name=name)
    raise HPSOError(
        f"{name}: No such file or folder. Check the path, or name one of {', '.join(BUNDLED)}, {DOWNLOADED}."
    )


def bundled_corpus(name: str) -> Corpus:
    """A corpus in the package's `data`. Its recordings' names leave out where that is installed."""
    place = BUNDLED.get(name, name)
    return replace(_from_file(shipped("data") / place, place, None), name=name)


def _from_file(source: Path | bytes, name: str, speaker_level: int | None) -> Corpus:
    folder = isinstance(source, Path) and source.is_dir()
    if not folder and name.lower().endswith(AUDIO_SUFFIXES):
        raise HPSOError(f"{name} is one recording. Pass a folder that holds a folder for each speaker.")
    if not folder and not is_zip(source):
        return Corpus(table_recordings(source, name), name)
    files = list_audio(source, name)
    labels = label_files([parts for parts, _ in files], name, speaker_level, zipped=not folder)
    recordings = [
        Recording(Path(name, *parts).as_posix(), file, *label)
        for (parts, file), label in zip(files, labels, strict=True)
    ]
    return Corpus(recordings, name)


def _from_mapping(speakers: Mapping[Any, Any]) -> Corpus:
    recordings = []
    for key, sources in speakers.items():
        speaker = speaker_name(str(key))
        found = find_recordings(sources, f"{speaker}, recording")
        if not speaker.strip() or not found:
            raise HPSOError(f"The speaker {speaker!r} needs both a name and at least one recording.")
        recordings += [replace(recording, speaker=speaker) for recording in found]
    if not recordings:
        raise HPSOError("The corpus has no speakers. Map each speaker's name to their recordings.")
    return Corpus(recordings)
