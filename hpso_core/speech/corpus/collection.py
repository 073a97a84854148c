"""A corpus: labelled recordings, and how they are split for training and testing."""

import random
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from hpso_core.errors import HPSOError
from hpso_core.speech.corpus.layout import SPLIT
from hpso_core.speech.corpus.recording import Recording


@dataclass(frozen=True, eq=False, repr=False)
class Corpus:
    """Some `recordings`, each with its speaker, and the `name` that messages use. `load_corpus` makes one.

    `skipped` and `notes` say what was passed over in listing them.
    """

    recordings: Sequence[Recording]
    name: str = "corpus"
    skipped: tuple[tuple[str, str], ...] = ()  # what looked like a speaker and had no audio, and why
    notes: tuple[str, ...] = ()  # on anything else that was passed over, such as a column

    def __iter__(self) -> Iterator[Recording]:
        return iter(self.recordings)

    def __len__(self) -> int:
        return len(self.recordings)

    def __repr__(self) -> str:
        return f"<Corpus {self.name}: {len(self.speakers)} speakers, {len(self)} recordings>"

    @property
    def speakers(self) -> list[str]:
        return sorted({recording.speaker for recording in self})

    @property
    def feature_names(self) -> tuple[str, ...]:
        """The names of the features, if they came from a table."""
        return self.recordings[0].columns if self.recordings else ()

    def by_speaker(self) -> dict[str, list[Recording]]:
        found: dict[str, list[Recording]] = {speaker: [] for speaker in self.speakers}
        for recording in self:
            found[recording.speaker].append(recording)
        return found

    def part(self, split: str) -> Corpus:
        """The recordings that are marked as one split, such as "train" or "dev"."""
        chosen = [recording for recording in self if recording.split == split]
        if not chosen:
            raise HPSOError(f"{self.name} has no split called {split!r}. It has {self._splits() or 'none'}.")
        return replace(self, recordings=chosen)

    def for_training(self) -> Corpus:
        """The recordings that are marked for training, or all of them if there is only one split."""
        if len(splits := self._checked_splits()) < 2:
            return self
        if not any(map(_is_training, splits)):
            raise HPSOError(f"{self.name} has the splits {splits}. Call one train and one test.")
        return replace(self, recordings=[recording for recording in self if _is_training(recording.split)])

    def for_testing(self) -> Corpus:
        """The recordings that are marked for testing, or all of them if there is only one split."""
        if len(splits := self._checked_splits()) < 2:
            return self
        testing = ["test"] if "test" in splits else [split for split in splits if not _is_training(split)]
        if len(testing) != 1:
            raise HPSOError(f"{self.name} has the splits {splits}. Call one train and one test.")
        return self.part(testing[0])

    def split(self, test_share: float = 1 / 3, seed: int = 0) -> tuple[Corpus, Corpus]:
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

    def _checked_splits(self) -> list[str]:
        examples = {recording.split: recording for recording in reversed(self.recordings)}
        for split, recording in examples.items():
            if len(examples) > 1 and not SPLIT.fullmatch(split):  # or a typing slip would drop it unseen
                raise HPSOError(
                    f"{self.name}: The split of {recording.name} is {split!r}. Use train, test or dev."
                )
        return sorted(examples)

    def _given_split(self) -> tuple[Corpus, Corpus]:
        train, test = self.for_training(), self.for_testing()
        if not set(train.speakers) & set(test.speakers):
            raise HPSOError(
                f"{self.name}: No test speaker is in the training set, so none could be identified. "
                "Pass one half alone, and it will be split by recording."
            )
        return train, test


def _is_training(split: str) -> bool:
    return split.startswith(("train", "enrol"))


def _hold_out(recordings: list[Recording], share: float, rng: random.Random) -> list[Recording]:
    """Whole groups, or whole utterances, that come near the share and leave some for training."""
    groups, utterances = defaultdict(list), defaultdict(list)
    for recording in recordings:
        groups[recording.group].append(recording)
        utterances[recording.utterance].append(recording)
    units = list((groups if len(groups) > 1 else utterances).values())
    if len(units) < 2:
        return []
    units.sort(key=lambda _: rng.random())  # unlike shuffle, random() is the same in every Python version
    wanted = share * len(recordings)
    chosen: list[Recording] = []
    for unit in units:
        if len(chosen) + len(unit) / 2 < wanted and len(chosen) + len(unit) < len(recordings):
            chosen += unit
    return chosen or min(units, key=len)
