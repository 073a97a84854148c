"""The one way from a corpus to frames. It goes on past what cannot be used, and says what that was."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np

from hpso_core.errors import HPSOError
from hpso_core.mixture.engine import batches, thread_count, thread_map
from hpso_core.mixture.engine.threads import limit_threads
from hpso_core.progress import Progress
from hpso_core.speech.audio import Audio
from hpso_core.speech.corpus.band import Band
from hpso_core.speech.corpus.collection import Corpus
from hpso_core.speech.corpus.extractor import Extractor, NarrowBandError, Utterance
from hpso_core.speech.corpus.recording import Recording, content_hash
from hpso_core.speech.corpus.report import Report
from hpso_core.speech.settings import FrontEnd

FINGERPRINT = 16  # hexadecimal digits


@dataclass(frozen=True, eq=False)
class Speech:
    """The recordings of one speaker that were used, in one part of a corpus."""

    recordings: list[Recording]
    hashes: list[str]  # of their decoded content
    seconds: float

    @cached_property
    def portable(self) -> Speech:
        return replace(self, recordings=[recording.portable() for recording in self.recordings])

    @property
    def fingerprints(self) -> frozenset[str]:
        """Short hashes, by which these recordings are known again."""
        own = zip(self.hashes, self.recordings, strict=True)
        return frozenset(digest[:FINGERPRINT] for digest, recording in own if not _is_one_frame(recording))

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
    tests: Part | None = None  # the part that this one is the test set for
    enrolled: Mapping[str, frozenset[str]] = field(default_factory=dict)  # `fingerprints` to pass over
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
        self.parts, self._jobs = parts, jobs or thread_count()
        self._recordings = [recording for part in parts for recording in part.corpus]
        self._barred: dict[Recording, HPSOError] = {}  # what an earlier look at the corpus ruled out
        self._band: Band | None = None  # where there is sound, and its band is ours to choose
        if isinstance(features, Extractor):
            self.extractor = features
            return
        rates = zip(self._recordings, self._map(_rate_of, self._recordings), strict=True)
        if sound := {recording: rate for recording, rate in rates if rate}:
            self._band = Band(sound, features)
            self.extractor = self._band.widest(self._barred)
        else:
            self.extractor = Extractor.for_features(self._recordings, features)

    def load(self) -> Iterator[Progress]:
        """Fill in the parts, yielding every few recordings. What it finds may make it start again."""
        while True:
            self._skipped = {name: why for part in self.parts for name, why in part.corpus.skipped}
            self._notes, done = [note for part in self.parts for note in part.corpus.notes], 0
            try:
                for part in self.parts:
                    for count in self._load_part(part):
                        yield Progress("Reading", done := done + count, len(self._recordings))
                if not (self._bar_shared_audio() or self._bar_needless_low_rates()):
                    return
            except NarrowBandError:
                assert self._band
                self._band.telephone = True
            if self._band:
                self.extractor = self._band.widest(self._barred)

    def report(self) -> Report:
        """Of a finished `load`."""
        used, extractor = self._used(), self.extractor
        speakers = len({recording.speaker for recording in used})
        seconds = sum(speech.seconds for part in self.parts for speech in part.speech.values())
        notes = self._notes + (self._band.notes(used, extractor.rate or 0) if self._band else [])
        return Report(
            speakers, len(used), seconds, extractor.rate, extractor.columns, self._skipped, sorted(set(notes))
        )

    def _used(self) -> list[Recording]:
        return [one for part in self.parts for speech in part.speech.values() for one in speech.recordings]

    def _load_part(self, part: Part) -> Iterator[int]:
        """Yields how many more recordings have been read."""
        part.speakers, part.speech = {}, {}
        trained = {
            key: recording.name
            for speech in (part.tests.speech.values() if part.tests else ())
            for digest, recording in zip(speech.hashes, speech.recordings, strict=True)
            for key in filter(None, (digest, recording.microphone_twin))
        }
        for speakers in batches(list(part.corpus.by_speaker().items()), 2 * self._jobs):
            yield from self._load_speakers(part, speakers, trained)

    def _load_speakers(
        self, part: Part, speakers: list[tuple[str, list[Recording]]], trained: Mapping[str, str]
    ) -> Iterator[int]:
        """A few at a time, since their features are held twice while they are combined."""
        outcomes: dict[Recording, _Usable | HPSOError] = {}
        for recordings in batches([one for _, own in speakers for one in own], 16 * self._jobs):
            read = self._map(partial(self._read, part, trained), recordings)
            outcomes.update(zip(recordings, read, strict=True))
            yield len(recordings)
        fresh = [(name, self._not_enrolled(part, own, outcomes)) for name, own in speakers]
        usable = [(name, self._usable(own, outcomes)) for name, own in fresh if own]
        made = self._map(partial(self._combine, part), usable)
        for (name, own), combined in zip(usable, made, strict=True):
            if isinstance(combined, HPSOError):
                self._skip(name, f"{name}: {combined}")
            else:
                part.speakers[name], part.speech[name] = combined, _speech(own)

    def _read(self, part: Part, trained: Mapping[str, str], recording: Recording) -> _Usable | HPSOError:
        if recording in self._barred:
            return self._barred[recording]
        if self._band and isinstance(recording.source, np.ndarray):
            return HPSOError(f"{recording.name}: These are features, but the rest is sound. Use one kind.")
        try:
            utterance = self.extractor.extract(recording)
        except HPSOError as error:
            return type(error)(str(error))  # without the traceback, which holds the sound
        digest = content_hash(content := utterance.content)
        if twin := trained.get(digest) or trained.get(recording.microphone_twin or ""):
            return HPSOError(
                f"{recording.name}: The same as the training recording {twin}. "
                "Testing on it would fake a good result, so it is left out."
            )
        if not isinstance(content, Audio):
            seconds = len(content) * self.extractor.front_end.hop_ms / 1000
            return _Usable(utterance.recording, digest, seconds, part.keep(utterance))
        if content.shortfall:
            self._notes.append(f"{recording.name}: {content.shortfall}")
        return _Usable(recording, digest, content.seconds, part.keep(utterance))

    def _not_enrolled(
        self, part: Part, recordings: list[Recording], outcomes: Mapping[Recording, _Usable | HPSOError]
    ) -> list[Recording]:
        """Of one speaker. A folder that has grown is often given again whole, which is no fault."""
        speaker, enrolled = recordings[0].speaker, part.enrolled.get(recordings[0].speaker, ())
        fresh = [
            one
            for one in recordings
            if isinstance(read := outcomes[one], HPSOError) or read.hash[:FINGERPRINT] not in enrolled
        ]
        if repeats := len(recordings) - len(fresh):
            self._notes.append(
                f"{speaker}: {repeats} of the recordings had been enrolled before. Each counts once."
            )
        return fresh

    def _usable(
        self, recordings: list[Recording], outcomes: Mapping[Recording, _Usable | HPSOError]
    ) -> list[_Usable]:
        """One speaker's recordings that can be used. Identical ones count once."""
        usable, first_with, narrow = [], dict[str, Recording](), False
        for recording in recordings:
            if isinstance(outcome := outcomes[recording], HPSOError):
                narrow |= isinstance(outcome, NarrowBandError)
                self._skip(recording.name, str(outcome))
                continue
            first = first_with.setdefault(outcome.hash, recording)
            if first is recording or _is_one_frame(recording):
                usable.append(outcome)
            else:
                self._skip(recording.name, f"{recording.name}: The same as {first.name}, so it counts once.")
        if narrow and not usable and self._band and not self._band.telephone:
            raise NarrowBandError
        return usable

    def _combine(self, part: Part, speaker: tuple[str, list[_Usable]]) -> Any:
        name, usable = speaker
        if part.tests and name not in part.tests.speakers:
            return HPSOError("This speaker has no training speech, and so is not tested.")
        if not usable:
            return HPSOError(
                f"No {'test' if part.tests else 'training'} recording is usable, so they are left out."
            )
        try:
            return part.combine([each.kept for each in usable], _speech(usable), self.extractor)
        except HPSOError as error:
            return error

    def _bar_shared_audio(self) -> bool:
        """Audio under two speakers is wrong for one of them. Both lose it, unless it is all they have."""
        before = len(self._barred)
        for part in self.parts:
            shared = _shared_between_speakers(part.speech)
            counts = Counter(speaker for speaker, _ in shared)
            for one in part.corpus:
                if not (other := shared.get((one.speaker, one.name))):
                    continue
                fault = f"{one.name}: The same as {other.name}, which is filed under {other.speaker}."
                if counts[one.speaker] < len(part.speech[one.speaker].recordings):
                    self._barred[one] = HPSOError(f"{fault} It is left out: keep it under one speaker.")
                else:
                    self._notes.append(f"{fault} {one.speaker} has nothing else, so they may be one person.")
        return len(self._barred) > before

    def _bar_needless_low_rates(self) -> bool:
        low = self._band.needless(self._used(), self.extractor.rate or 0) if self._band else []
        fresh = [one for one in low if one not in self._barred]
        for one in fresh:
            reason = self._skipped.get(one.name) or f"{one.name}: {self._skipped[one.speaker]}"
            self._barred[one] = HPSOError(reason)
        return bool(fresh)

    def _skip(self, name: str, reason: str) -> None:
        self._skipped[name if name not in self._skipped else f"{name} ({len(self._skipped) + 1})"] = reason

    def _map(self, function: Callable[[Any], Any], items: Sequence[Any]) -> list[Any]:
        with limit_threads(self._jobs):
            return thread_map(function, items)


def _shared_between_speakers(speech: Mapping[str, Speech]) -> dict[tuple[str, str], Recording]:
    """By speaker and name, each recording that another speaker has too, with the other's copy."""
    owners = defaultdict(list)
    for own in speech.values():
        for digest, recording in zip(own.hashes, own.recordings, strict=True):
            if not _is_one_frame(recording):
                owners[digest].append(recording)
    return {
        (one.speaker, one.name): copies[1] if one is copies[0] else copies[0]
        for copies in owners.values()
        for one in copies
        if len(copies) > 1
    }


def _rate_of(recording: Recording) -> int | None:
    with suppress(HPSOError):  # reading it will name the fault
        return recording.rate()
    return None


def _is_one_frame(recording: Recording) -> bool:
    """Single rows of a table may be equal by chance."""
    return isinstance(recording.source, np.ndarray) and len(recording.source) == 1


def _speech(usable: list[_Usable]) -> Speech:
    recordings, hashes, seconds, _ = zip(*usable, strict=True)
    return Speech(list(recordings), list(hashes), sum(seconds))
