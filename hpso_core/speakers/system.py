"""Who is speaking? Enrol speakers, then score, identify and verify recordings. Lesson 6 teaches it."""

import threading
from collections.abc import Callable
from dataclasses import asdict, replace
from functools import wraps
from pathlib import Path
from typing import Any, Self, cast
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd

from hpso_core.errors import HPSOError
from hpso_core.files import atomic_write, editing, user_path
from hpso_core.mixture.batch import Batch
from hpso_core.mixture.model import Mixture
from hpso_core.progress import Progress, Watcher, watching
from hpso_core.settings import lists_settings
from hpso_core.speakers import storage
from hpso_core.speakers.enrolment import for_enrolment
from hpso_core.speakers.mixtures import closest_speaker
from hpso_core.speakers.scoring import score_files
from hpso_core.speakers.settings import (
    MAX_SPEAKERS,
    SMALL_COMMITTEE,
    CommitteeSettings,
    front_end_for,
    settings_for,
    trainer_for,
)
from hpso_core.speakers.voices import Voices
from hpso_core.speech.corpus import load_corpus
from hpso_core.speech.corpus.collection import Corpus
from hpso_core.speech.corpus.layout import speaker_name
from hpso_core.speech.corpus.loading import FeatureLoader
from hpso_core.speech.corpus.report import Report, warn_of
from hpso_core.speech.corpus.sources import load_audio
from hpso_core.training.methods import Method, method_of
from hpso_core.training.run import fit
from hpso_core.training.settings import COMPONENTS, SEED

# The locks are kept here, so that a system can be copied and pickled.
_locks: WeakKeyDictionary[Any, threading.Lock] = WeakKeyDictionary()


def _one_at_a_time[Edit: Callable[..., Any]](edit: Edit) -> Edit:
    """Threads that change one system take turns, or the last to finish would undo the others' changes."""

    @wraps(edit)
    def locked(system: SpeakerID, *arguments: Any, **keywords: Any) -> Any:
        with _locks.setdefault(system, threading.Lock()):
            return edit(system, *arguments, **keywords)

    return cast(Edit, locked)


@lists_settings({"Options of committee and ubm": CommitteeSettings})
class SpeakerID:
    """A speaker recognition system. It is for teaching and research, not for controlling access.

    Its methods take `files`, which is one or many of: a path, a folder, a zip, a file's bytes,
    `(signal, rate)`, a corpus, a table or an array of features. Their `progress` is True for a bar on long
    jobs, False for none, or a function that is given an object with the `stage`, `done` and `total`.

    Parameters
    ----------
    method : str or Method
        "committee" adapts several universal background models (UBMs) to each speaker, and "ubm" adapts one.
        Any method of `fit`, such as "em" or "hpso", trains a mixture for each speaker, as the paper does.
    n_components : int, "bic" or None
        M. By default a speaker's own mixture has 16, and a UBM is sized to the data. "bic" chooses it for
        each speaker's own mixture.
    seed : int or None
        The same seed repeats an enrolment. None draws a fresh one.
    front_end : FrontEnd, dict, function or None
        The settings of the features, changes to the method's own, or your own `function(signal, rate)`.
    telephone : bool
        Whether to model the telephone's band as well, so that clips which have no more get an answer.
    **options
        The method's settings: those of `fit` for a trainer, such as `covariance_type`, or else those below.
    """

    def __init__(
        self,
        method: str | Method = "committee",
        n_components: int | str | None = None,
        seed: int | None = SEED.default,
        front_end: Any = None,
        *,
        telephone: bool = True,
        **options: Any,
    ) -> None:
        self.options = asdict(settings_for(method, options))  # every setting of the method
        self.trainer = trainer_for(method)
        self.method = self.trainer.name if self.trainer else str(method)
        automatic = n_components is None or (self.trainer and n_components == "bic")
        self.n_components: Any = n_components if automatic else COMPONENTS.check("n_components", n_components)
        self.seed = None if seed is None else SEED.check("seed", seed)
        self.front_end = front_end_for(method, front_end)
        self.telephone = bool(telephone)
        self.report: Report | None = None  # of the last enrolment
        self._file: tuple[Path, str] | None = None  # the model file as this system last saw it
        self._voices: Voices | None = None

    def __repr__(self) -> str:
        return f"<SpeakerID {self.method}: {len(self.speakers)} speakers>"

    @property
    def speakers(self) -> list[str]:
        return list(self._voices.names) if self._voices else []

    @property
    def skipped(self) -> dict[str, str]:
        """The recordings and speakers that the last enrolment could not use, each with the reason."""
        return self.report.skipped if self.report else {}

    @property
    def voices(self) -> Voices:
        """The models themselves."""
        if self._voices is None:
            raise HPSOError("Nobody is enrolled. Call enrol() with a folder of speakers first.")
        return self._voices

    @property
    def models(self) -> dict[str, Mixture]:
        """Each speaker's own mixture. It is empty for the systems that adapt a background."""
        mixtures = self.voices.mixtures
        if not mixtures:
            return {}
        used = (
            mixtures.like(values[None, values[:, 0] > 0]) for values in mixtures.values
        )  # sizes may differ
        return dict(zip(self.speakers, map(Mixture.from_batch, used), strict=True))

    @_one_at_a_time
    def enrol(
        self,
        corpus: Any,
        background: Any = None,
        progress: Watcher = True,
        *,
        extend: bool = False,
        **reading: Any,
    ) -> Self:
        """Learn the speakers of a corpus. A later call adds speakers, and needs nobody else's audio.

        Afterwards, `report` says what was used and what was left out. A warning tells of the latter.

        Parameters
        ----------
        corpus
            Anything that `load_corpus` takes. Recordings that it marks for testing are not used.
        background
            A corpus of other people, whose speech also trains the UBMs. Only the first call takes one.
        progress : bool or function
            Whether a long enrolment shows a bar, or a function to tell instead.
        extend : bool
            Whether a name that is already enrolled gets more speech, such as that of a second microphone.
            Otherwise it is refused, since it may be somebody else's. Recordings that the voice has already
            are passed over. A speaker's own mixture gains the components of a second one.
        **reading
            `speaker_level`, `speaker_pattern` or `features`, as in `load_corpus`.
        """
        voices = self._voices
        if self.trainer and self.trainer.trainer is storage.absent_trainer:
            raise HPSOError(
                f"These voices were trained by {self.method}, whose code a model file does not hold. "
                "To enrol more, give it again: SpeakerID.load(FILE, method=...), or --method MODULE:NAME."
            )
        corpus = self._corpus(corpus, reading).for_training()
        if not extend:
            self._check_new(set(corpus.speakers), "pass extend=True (--extend) to add to that voice")
        if len({*corpus.speakers, *self.speakers}) > MAX_SPEAKERS:
            raise HPSOError(f"That would pass the limit of {MAX_SPEAKERS} speakers. Enrol fewer.")
        if voices and background is not None:
            raise HPSOError("The background models are already trained. Give the background to a new system.")
        # Beside per-speaker mixtures, a small committee detects impostors.
        settings, size = CommitteeSettings(members=SMALL_COMMITTEE), None
        if not self.trainer:
            settings, size = CommitteeSettings(**self.options), self.n_components
        corpora = [corpus]
        if background is not None:
            corpora.append(load_corpus(background, features=corpus.feature_names or None))
        telephone = bool(voices.telephone) if voices else self.telephone
        enrolled = voices.fingerprints_by_name() if voices else {}
        own, *others = parts = [for_enrolment(each, telephone, enrolled) for each in corpora]
        loader = FeatureLoader(parts, voices.extractor if voices else self.front_end)
        with watching(progress) as show:
            for now in loader.load():
                show(now)
            report = loader.report()
            if not all(part.speakers for part in parts):
                if not report.skipped:
                    raise HPSOError("Every recording is enrolled already. Give new ones.")
                raise HPSOError(f"No speaker has usable speech. {next(iter(report.skipped.values()))}")
            show(Progress("Training", 0, 2))
            if voices is None:
                extra = [data for part in others for data in part.speakers.values()]
                voices = Voices.prepare(
                    list(own.speakers.values()), extra, loader.extractor, settings, size, self.seed
                )
            show(Progress("Training", 1, 2))
            self._voices = voices.adding(own.speakers, self._own_mixture if self.trainer else None, self.seed)
        if voices.telephone and not self._voices.telephone:
            note = "Some speech came as features, so telephone calls no longer get an answer."
            report = replace(report, notes=[*report.notes, note])
        self.report = report
        warn_of(list(report.skipped.values()), report.notes, "the system's .report", stacklevel=4)
        return self

    def _corpus(self, source: Any, reading: dict[str, Any]) -> Corpus:
        """A table is read by the columns that the speakers were enrolled from."""
        if self._voices and not reading.get("features"):
            reading = reading | {"features": self._voices.extractor.columns or None}
        return load_corpus(source, **reading)

    def _own_mixture(self, frames: np.ndarray) -> Batch:
        size = self.n_components or COMPONENTS.default
        assert self.trainer
        return fit(frames, size, method=self.trainer, seed=self.seed, **self.options).model.batch

    def _check_new(self, names: set[str], remedy: str) -> None:
        if taken := sorted(names & set(self.speakers)):
            raise HPSOError(f"{taken[0]} is already enrolled. Use another name, or {remedy}.")

    def _index(self, name: str) -> int:
        if speaker_name(str(name)) not in self.voices.names:
            raise HPSOError(f"{name!r} is not enrolled. The speakers are: {', '.join(self.speakers[:20])}.")
        return self.voices.names.index(speaker_name(str(name)))

    @_one_at_a_time
    def remove(self, name: str) -> Self:
        """Forget the speaker `name`. Their share in the UBMs stays until everyone is enrolled afresh."""
        rest = self.voices.without(self._index(name))
        self._voices = rest if rest.names else None
        return self

    @_one_at_a_time
    def rename(self, old: str, new: str) -> Self:
        """Give the speaker called `old` the name `new`."""
        names, index, new = self.speakers, self._index(old), speaker_name(str(new))
        if not new.strip():
            raise HPSOError("The new name is empty. Type a name.")
        self._check_new({new} - {names[index]}, "remove that speaker first")
        names[index] = new
        self._voices = self.voices.named(names)
        return self

    def scores(self, files: Any, progress: Watcher = True) -> pd.DataFrame:
        """A row for each of `files` and a column for each speaker, in nats per frame. NaN if it is unusable.

        A speaker's own mixture gives the log-likelihood, and an adapted one its ratio to the UBM's.
        """
        table, found = score_files(voices := self.voices, files, progress)
        warn_of(table.error.dropna().tolist(), [], "the error column of identify")
        return pd.DataFrame(found.scores, pd.Index(table.file), voices.names)

    def identify(self, files: Any, progress: Watcher = True) -> pd.DataFrame:
        """Open-set identification: who speaks in each of `files`, if it is anybody who is enrolled?

        The columns are file, speaker (the closest), score, known (False for an impostor), probability and
        error. The probability is that of this speaker, if about half of all clips are strangers'.
        """
        table, found = score_files(voices := self.voices, files, progress)
        closest = np.arange(len(table)), closest_speaker(found.scores)
        table["speaker"] = [voices.names[s] if s >= 0 else None for s in closest[1]]
        table["score"], table["known"] = found.scores[closest], found.known
        table["probability"] = found.probability
        return table[["file", "speaker", "score", "known", "probability", "error"]]

    def verify(self, files: Any, speaker: str, progress: Watcher = True) -> pd.DataFrame:
        """Verification: is each of `files` the claimed `speaker`?

        The columns are file, match, threshold, accepted and error. The committee's match is a calibrated
        log-likelihood ratio. The other systems' is the score less the mean of the other speakers', and
        they accept a claim just when `identify` would name that speaker.
        """
        claimed = self._index(speaker)
        table, found = score_files(self.voices, files, progress)
        table["match"], table["threshold"] = found.claims[:, claimed], found.claim_thresholds[:, claimed]
        table["accepted"] = table.match >= table.threshold
        return table[["file", "match", "threshold", "accepted", "error"]]

    def trials(self, corpus: Any, progress: Watcher = True, **reading: Any) -> tuple[np.ndarray, np.ndarray]:
        """The matches of all target and all non-target trials, as `verify` gives them and `eer` takes them.

        `corpus` and `reading` are as in `enrol`. If the corpus marks a test set, only that is used.
        """
        recordings = self._corpus(corpus, reading).for_testing()
        table, found = score_files(voices := self.voices, recordings, progress)
        for error in table.error.dropna():
            raise HPSOError(f"Every trial needs a score. {error}")
        is_target = np.array([[one.speaker == name for name in voices.names] for one in recordings])
        return found.claims[is_target], found.claims[~is_target]

    def features(self, audio: Any) -> np.ndarray:
        """The speech frames (T, L) that this system scores for one recording, `audio`."""
        return self.voices.analyse(load_audio(audio))[1].frames

    def evidence(self, audio: Any, steps: int = 200) -> pd.DataFrame:
        """Each speaker's summed score as one recording, `audio`, goes on: about `steps` rows, by seconds."""
        voices, found = self.voices.analyse(load_audio(audio))
        count = max(min(steps, found.speech.sum()), found.speech.sum() // 1000, 1)
        ends = np.arange(1, count + 1) * found.speech.sum() // count
        times = pd.Index(found.times[found.speech][ends - 1], name="seconds")
        return pd.DataFrame(voices.evidence(found.frames, ends), times, self.speakers)

    def expected_errors(self, changed: bool = False) -> pd.DataFrame:
        """Thresholds and error rates by seconds of speech, from held-out parts of the enrolment audio.

        They are for recordings like that audio, or with `changed`, for simulated other rooms, noise and
        microphones. That table is empty unless the features come from mel bands.
        Only the committee has the columns for claims.
        """
        table = self.voices.calibration.error_rates(changed)
        if not self.voices.calibrates_claims:
            table[["claim_threshold", "true_claims_rejected", "false_claims_accepted"]] = np.nan
        return table.set_axis((table.index * self.voices.extractor.front_end.hop_ms / 1000).rename("seconds"))

    def to_bytes(self) -> bytes:
        """The content of a model file. It holds no code."""
        options = {"method": self.method, "n_components": self.n_components, "seed": self.seed}
        if self.trainer and not self.trainer.is_built_in:
            options["method"] = {"name": self.method, "base": self.trainer.base}
        return storage.pack(options | self.options, self.voices)

    def save(self, path: str | Path) -> None:
        """Write a model file to `path`, whole or not at all. It describes voices, so it is personal data."""
        content, place = self.to_bytes(), user_path(path).resolve()
        with editing(path):
            if self._file and self._file[0] == place and storage.stamp(place) not in (self._file[1], ""):
                raise HPSOError(
                    f"{path} has changed since it was opened. Load it again, or save under another name."
                )
            with atomic_write(path) as file:
                file.write(content)
            self._file = place, storage.stamp(place)

    @classmethod
    def load(cls, source: str | Path | bytes, *, method: Method | None = None, front_end: Any = None) -> Self:
        """Open a model file. `source` is its path, or its content as bytes.

        A file holds no code. So if it was enrolled with a function of your own as its `front_end`, give that
        again. Your own `method` is needed only to enrol more speakers.
        """
        seen = None
        if not isinstance(source, bytes):
            seen = (place := user_path(source).resolve()), storage.stamp(place)
        with storage.opened(source) as (options, voices):
            trainer, size, seed = (options.pop(key) for key in ("method", "n_components", "seed"))
            lacks_code = isinstance(trainer, Method) and trainer.base is None
            system = cls(trainer, size, seed, voices.extractor.front_end, **({} if lacks_code else options))
            if bool(system.trainer) != (voices.mixtures is not None):
                raise ValueError("its models do not belong to its method")
        system.options = options if lacks_code else system.options
        if method is not None:
            if method_of(method).name != system.method:
                raise HPSOError(
                    f"These voices were trained by {system.method}. Give that method, or enrol afresh."
                )
            system.trainer, system.options = method_of(method), asdict(settings_for(method, options))
        if front_end is not None:
            voices = replace(voices, extractor=voices.extractor.with_function(front_end))
        system.telephone = voices.telephone is not None
        system._voices, system._file, system.front_end = voices, seen, voices.extractor.front_end
        return system
