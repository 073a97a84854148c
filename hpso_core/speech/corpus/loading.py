"""The one way from a corpus to frames. It goes on past what cannot be used, and says what that was."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np

from hpso_core.errors import HPSOError
from hpso_core.mixture.engine import batches, thread_count, thread_map
from hpso_core.mixture.engine.threads import limit_threads
from hpso_core.progress import Progress
from hpso_core.speech.audio import Audio
from hpso_core.speech.corpus import Corpus
from hpso_core.speech.corpus.extractor import TELEPHONE_RATE, Extractor, NarrowBandError, Utterance
from hpso_core.speech.corpus.recording import Recording, content_hash
from hpso_core.speech.settings import FrontEnd


@dataclass(frozen=True, eq=False)
class Speech:
    """The recordings of one speaker that were used, in one part of a corpus."""

    recordings: list[Recording]
    hashes: list[str]  # of their decoded content
    seconds: float

    @cached_property
    def portable(self) -> "Speech":
        return replace(self, recordings=[recording.portable() for recording in self.recordings])

    def contents(self) -> list[Audio | np.ndarray]:
        return [recording.load() for recording in self.recordings]


@dataclass(eq=False)
class Part:
    """A part of a corpus, such as its training set, and what to make of it. Loading fills in the mappings.

    A corpus's sound may not fit in memory, so `keep(utterance)` returns what is needed of each
    recording. `combine(kept, speech, extractor)` then joins those of one speaker, or raises `HPSOError`.
    """

    corpus: Corpus
    keep: Callable[[Utterance], Any]
    combine: Callable[[list[Any], Speech, Extractor], Any]
    tests: "Part | None" = None  # the part that this one is the test set for
    speakers: dict[str, Any] = field(default_factory=dict)  # what `combine` returned
    speech: dict[str, Speech] = field(default_factory=dict)


class _Usable(NamedTuple):
    recording: Recording
    hash: str
    seconds: float
    kept: Any


class FeatureLoader:
    """Loads `parts` by an `Extractor`, or by a front end in the widest band that serves every speaker."""

    def __init__(
        self, parts: Sequence[Part], features: Extractor | FrontEnd, jobs: int | None = None
    ) -> None:
        self.parts, self._jobs, self._chooses_band = (
            parts,
            jobs or thread_count(),
            isinstance(features, FrontEnd),
        )
        self._recordings = [recording for part in parts for recording in part.corpus]
        self.extractor = (
            Extractor.for_recordings(self._recordings, features)
            if isinstance(features, FrontEnd)
            else features
        )
        self.skipped: dict[str, str] = {}  # why each recording or speaker was left out, by name
        self._front_end = features if isinstance(features, FrontEnd) else features.front_end

    def load(self) -> Iterator[Progress]:
        """Fill in the parts, yielding every few recordings."""
        try:
            yield from self._load_parts()
        except NarrowBandError:  # somebody has only telephone speech, though the files claim a higher rate
            self.extractor, self._chooses_band = Extractor.at(TELEPHONE_RATE, self._front_end), False
            yield from self._load_parts()

    def _load_parts(self) -> Iterator[Progress]:
        self.skipped, done = {}, 0
        for part in self.parts:
            part.speakers, part.speech = {}, {}
            for count in self._load_part(part):
                yield Progress("Reading", done := done + count, len(self._recordings))

    def _load_part(self, part: Part) -> Iterator[int]:
        """Yields how many more recordings have been read."""
        trained = {
            digest: recording.name
            for speech in (part.tests.speech.values() if part.tests else ())
            for digest, recording in zip(speech.hashes, speech.recordings, strict=True)
        }
        for speakers in batches(list(part.corpus.by_speaker().items()), 2 * self._jobs):
            outcomes: dict[Recording, _Usable | HPSOError] = {}
            for recordings in batches([one for _, own in speakers for one in own], 16 * self._jobs):
                outcomes.update(
                    zip(recordings, self._map(partial(self._read, part, trained), recordings), strict=True)
                )
                yield len(recordings)
            usable = [(name, self._usable(own, outcomes)) for name, own in speakers]
            for (name, own), combined in zip(
                usable, self._map(partial(self._combine, part), usable), strict=True
            ):
                if isinstance(combined, HPSOError):
                    self._skip(name, f"{name}: {combined}")
                else:
                    part.speakers[name], part.speech[name] = combined, _speech(own)

    def _read(self, part: Part, trained: Mapping[str, str], recording: Recording) -> _Usable | HPSOError:
        try:
            if self._chooses_band and self.extractor.rate and isinstance(recording.source, np.ndarray):
                raise HPSOError(f"{recording.name}: These are features, but the rest is sound. Use one kind.")
            utterance = self.extractor.extract(recording)
            if (digest := content_hash(content := utterance.content)) in trained:
                raise HPSOError(
                    f"{recording.name}: The same as the training recording {trained[digest]}. "
                    "Testing on it would fake a good result, so it is left out."
                )
        except HPSOError as error:
            return type(error)(str(error))  # without the traceback, which holds the sound
        seconds = (
            content.seconds if isinstance(content, Audio) else len(content) * self._front_end.hop_ms / 1000
        )
        return _Usable(utterance.recording, digest, seconds, part.keep(utterance))

    def _usable(
        self, recordings: list[Recording], outcomes: Mapping[Recording, _Usable | HPSOError]
    ) -> list[_Usable]:
        usable, errors = [], []
        for recording in recordings:
            if isinstance(outcome := outcomes[recording], HPSOError):
                errors.append(outcome)
                self._skip(recording.name, str(outcome))
            else:
                usable.append(outcome)
        if self._chooses_band and not usable and any(isinstance(error, NarrowBandError) for error in errors):
            raise NarrowBandError
        return usable

    def _combine(self, part: Part, speaker: tuple[str, list[_Usable]]) -> Any:
        name, usable = speaker
        try:
            if part.tests and name not in part.tests.speakers:
                raise HPSOError("This speaker has no training speech, and so is not tested.")
            if not usable:
                raise HPSOError(
                    f"No {'test' if part.tests else 'training'} recording is usable, so they are left out."
                )
            return part.combine([each.kept for each in usable], _speech(usable), self.extractor)
        except HPSOError as error:
            return error

    def _skip(self, name: str, reason: str) -> None:
        self.skipped[name if name not in self.skipped else f"{name} ({len(self.skipped) + 1})"] = reason

    def _map(self, function: Callable[[Any], Any], items: Sequence[Any]) -> list[Any]:
        with limit_threads(self._jobs):
            return thread_map(function, items)


def _speech(usable: list[_Usable]) -> Speech:
    recordings, hashes, seconds, _ = zip(*usable, strict=True)
    return Speech(list(recordings), list(hashes), sum(seconds))
