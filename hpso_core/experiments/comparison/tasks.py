"""The units of work, and the folder that keeps finished ones. A task's result is a dictionary of arrays."""

import hashlib
import re
import time
import warnings
import zipfile
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import product
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from hpso_core.errors import HPSOError, HPSOWarning
from hpso_core.experiments.comparison.clips import at_rate, first_seconds
from hpso_core.experiments.comparison.entries import Entry
from hpso_core.experiments.comparison.prepared import Condition, PreparedCorpus, clips_of
from hpso_core.experiments.warming import load_trainers
from hpso_core.files import atomic_write, make_folder
from hpso_core.mixture.engine.threads import limit_threads, thread_map
from hpso_core.speakers.scoring import score_files
from hpso_core.speakers.system import SpeakerID
from hpso_core.speakers.voices import ClipScores
from hpso_core.speech.audio import Audio
from hpso_core.speech.corpus.extractor import Extractor
from hpso_core.speech.corpus.loading import Speech
from hpso_core.speech.corpus.recording import content_hash
from hpso_core.speech.settings import FrontEnd
from hpso_core.training.run import Record, fit
from hpso_core.user_code import UserCode

Arrays = dict[str, np.ndarray]

# The recordings are already checked. Only the end of one, cut off by the training length, can lack speech.
warnings.filterwarnings("ignore", category=HPSOWarning, module=__name__)


@cache
def code_hash(sources: tuple[str, ...]) -> str:
    """A hash of the code that decides a task's result, so that an edited trainer is fitted afresh."""
    package, digest = Path(__file__).parents[2], hashlib.sha256()
    for pattern in sources:
        for file in sorted(package.glob(f"{pattern}.py")):
            digest.update(file.read_text("utf-8").encode())
    return digest.hexdigest()


def _recipe(entry: Entry) -> tuple[str, str | None, str]:
    """All that decides which code runs."""
    method = entry.code.value
    return entry.method, None if isinstance(method, str) else method.base, entry.code.fingerprint


@dataclass(frozen=True, eq=False)
class Task:
    SOURCES: ClassVar[tuple[str, ...]] = ("mixture/**/*", "training/**/*", "experiments/comparison/tasks")

    entry: Entry
    seed: int
    code: str  # the caller's `code_hash` of SOURCES

    def _key(self, *inputs: Any) -> str:
        entry = self.entry
        named = (
            self.code,
            _recipe(entry),
            entry.components,
            sorted(entry.options.items()),
            self.seed,
            inputs,
        )
        return hashlib.sha256(repr(named).encode()).hexdigest()[:32]

    def _check_code(self) -> None:
        if self.code != code_hash(self.SOURCES):
            raise HPSOError("A worker runs another version of hpso-core. Install this one, and restart it.")


@dataclass(frozen=True, eq=False)
class FitTask(Task):
    """Train one speaker's mixture."""

    speaker: str
    frames: np.ndarray

    @classmethod
    def plan(cls, entry: Entry, seed: int, prepared: PreparedCorpus) -> list[FitTask]:
        tasks, code = [], code_hash(cls.SOURCES)
        for telephone, (name, variants) in product(prepared.bands, prepared.train.speakers.items()):
            frames = variants[entry.front_end, entry.train_seconds, telephone]
            if len(frames) < entry.components:
                raise HPSOError(
                    f"{name} has {len(frames)} frames of training speech, too few for "
                    f"{entry.components} components. Use fewer, or more speech."
                )
            tasks.append(cls(entry, seed, code, name, frames))
        return tasks

    def key(self) -> str:
        return self._key(content_hash(self.frames))

    def __call__(self) -> Arrays:
        self._check_code()
        entry, method = self.entry, self.entry.code.value
        load_trainers(self.frames.dtype, [method], entry.options["covariance_type"])
        try:
            run = fit(self.frames, entry.components, method=method, seed=self.seed, **entry.options)
        except HPSOError as error:
            raise HPSOError(f"Could not train {self.speaker} by {entry.method}. {error}") from None
        return {
            "model": run.model.batch.values,
            "covariance_type": np.array(run.model.covariance_type),
            "history": np.array(run.records, [(name, float) for name in Record._fields]),
        }


@dataclass(frozen=True, eq=False)
class SystemTask(Task):
    """Enrol all speakers in a system that adapts them from shared models, and score the test clips."""

    SOURCES = (*Task.SOURCES, "speech/**/*", "speakers/**/*", "experiments/comparison/*")

    train: dict[str, Speech]
    test: dict[str, Speech]
    background: dict[str, Speech]
    conditions: list[Condition]
    noise: Audio | None
    extractor: Extractor  # for its rate and hop
    front_end: UserCode  # its value is the `FrontEnd`
    threads: int  # for testing. Enrolment is timed beside the fits, so it has one as they do

    @classmethod
    def plan(cls, entry: Entry, seed: int, prepared: PreparedCorpus, threads: int) -> list[SystemTask]:
        train, test, background = (
            {name: each.portable for name, each in part.speech.items()} if part else {}
            for part in (prepared.train, prepared.test, prepared.background)
        )
        front_end = replace(prepared.settings.front_end_of(entry.method), **dict(entry.front_end))
        extractor = prepared.loader.extractor
        extractor = replace(extractor, front_end=FrontEnd(hop_ms=extractor.front_end.hop_ms))
        rest = prepared.conditions, prepared.noise, extractor, UserCode(front_end, [front_end.function])
        return [cls(entry, seed, code_hash(cls.SOURCES), train, test, background, *rest, threads)]

    def key(self) -> str:
        parts = self.train, self.test, self.background
        hashes = [{name: speech.hashes for name, speech in part.items()} for part in parts]
        features = self.extractor, self.front_end.value.described(), self.front_end.fingerprint
        return self._key(
            hashes,
            self.entry.train_seconds,
            self.conditions,
            features,
            self.noise and content_hash(self.noise),
        )

    def __call__(self) -> Arrays:
        self._check_code()
        entry, started = self.entry, time.perf_counter()
        system = SpeakerID(entry.method, seed=self.seed, front_end=self.front_end.value, **entry.options)
        speakers = {name: self._enrolment(speech) for name, speech in self.train.items()}
        others = {
            name: at_rate(each.contents(), self.extractor.rate) for name, each in self.background.items()
        }
        system.enrol(speakers, others or None, progress=False)
        seconds = time.perf_counter() - started
        if system.speakers != list(self.train):
            raise HPSOError(
                f"Not every speaker can be enrolled by {entry.method}. {max(system.skipped.values())}"
            )
        found = {"seconds": np.array(seconds), "calibrated": np.array(system.voices.calibrates_claims)}
        with limit_threads(self.threads):
            tested = thread_map(partial(self._test, system), list(self.test.values()))
        for index, name in product(range(len(self.conditions)), ("scores", "claims")):
            parts = [getattr(own[index], name) for own in tested if index in own]
            found[f"{name}{index}"] = np.concatenate(parts, dtype=np.float32)
        return found

    def _test(self, system: SpeakerID, speech: Speech) -> dict[int, ClipScores]:
        """One speaker's scores, in each condition that leaves them a clip."""
        contents = speech.contents()
        return {
            index: score_files(system.voices, clips, progress=False)[1]
            for index, condition in enumerate(self.conditions)
            if (clips := clips_of(contents, speech, condition, self.extractor, self.noise))
        }

    def _enrolment(self, speech: Speech) -> list[Any]:
        contents = first_seconds(speech.contents(), self.entry.train_seconds, self.extractor.front_end.hop_ms)
        return at_rate(contents, self.extractor.rate)


@dataclass(frozen=True)
class Store:
    """Finished tasks, each in a file named by a hash of all its inputs. Without a folder, nothing is kept."""

    folder: Path | None

    def __post_init__(self) -> None:
        if self.folder is not None:
            make_folder(self.folder)

    def get(self, key: str) -> Arrays | None:
        if self.folder is None:
            return None
        try:
            with (self.folder / f"{key}.npz").open("rb") as file:
                return dict(np.load(file))
        except OSError, ValueError, EOFError, zipfile.BadZipFile:
            return None  # missing or damaged, so it is fitted again

    def put(self, key: str, arrays: Arrays) -> None:
        if self.folder is not None:
            with atomic_write(self.folder / f"{key}.npz") as file:
                np.savez(file, **arrays)  # type: ignore[arg-type]

    def clear(self) -> None:
        """Delete the kept tasks and any half-written ones, and the folder unless it holds anything else."""
        if self.folder is not None:
            with suppress(OSError):
                for file in self.folder.iterdir():
                    if re.fullmatch(r"[0-9a-f]{32}\.npz|\.[0-9a-f]{16}\.part", file.name):
                        file.unlink()
                self.folder.rmdir()
