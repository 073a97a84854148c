"""Run a comparison as a stream of partial results. Break out of the loop to stop early."""

import hashlib
import json
import platform
from collections import defaultdict
from collections.abc import Generator, Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from importlib.metadata import version
from itertools import chain
from math import ceil, inf
from pathlib import Path
from typing import Any

import numpy as np

from hpso_core import __version__
from hpso_core.errors import HPSOError
from hpso_core.experiments.comparison.entries import Entry, list_entries
from hpso_core.experiments.comparison.outcomes import Outcome, score_mixtures, score_system
from hpso_core.experiments.comparison.prepared import PreparedCorpus
from hpso_core.experiments.comparison.tables import ResultTables
from hpso_core.experiments.comparison.tasks import Arrays, FitTask, Store, SystemTask, code_hash
from hpso_core.experiments.comparison.workers import connect, on_cluster, on_cores
from hpso_core.experiments.fairness import uneven
from hpso_core.experiments.results import Results
from hpso_core.experiments.settings import JOBS, READING, Comparison
from hpso_core.files import user_path
from hpso_core.mixture.engine import thread_count
from hpso_core.mixture.engine.threads import limit_threads
from hpso_core.progress import Progress
from hpso_core.speakers.settings import ADAPTED
from hpso_core.speech.audio import Audio
from hpso_core.speech.corpus import load_corpus
from hpso_core.speech.corpus.collection import Corpus
from hpso_core.speech.corpus.recording import content_hash
from hpso_core.speech.corpus.sources import load_audio
from hpso_core.speech.features import SILENCE
from hpso_core.training.methods import Method
from hpso_core.user_code import function_name, reference_to

MAX_FITS = 500_000
LIBRARIES = ("numpy", "scipy", "numba", "pandas", "av", "soxr", "librosa")

Round = tuple[Entry, int]  # an entry and a seed


@dataclass(frozen=True)
class Step(Progress):
    """How far a comparison has come. Its `stage` is "Reading" recordings, and then "Training"."""

    about: dict[str, Any] | None = None  # as in `Results`, once the corpus has been read
    scored: ResultTables | None = None  # the same object until another entry and seed is scored

    @property
    def results(self) -> Results | None:
        """The tables so far, built when first asked for."""
        return self.scored.results if self.scored else None


def comparing(
    train: Any = "voices",
    test: Any = None,
    *,
    settings: Comparison | Mapping[str, Any] | None = None,
    background: Any = None,
    noise: Any = None,
    speaker_level: int | None = None,
    speaker_pattern: str | None = None,
    features: Sequence[str] | None = None,
    keep: str | Path | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> Generator[Step]:
    """Run a comparison, and yield a `Step` after each fit. The last step has the full results.

    The parameters are those of `compare`, with its settings as one `Comparison` or dictionary. Nothing is
    written unless `keep` names a folder for the finished fits. Other cores work ahead of the caller until the
    generator is closed or dropped.
    """
    settings, jobs = Comparison().updated(settings, "settings"), JOBS.check("jobs", jobs)
    if jobs and scheduler:
        raise HPSOError(
            "jobs counts this machine's cores, and a scheduler has its own. Give only one of them."
        )
    entries, pairs = list_entries(settings)
    with ExitStack() as stack:
        client = stack.enter_context(connect(scheduler)) if scheduler else None
        reading = dict(zip(READING, (speaker_level, speaker_pattern, features), strict=True))
        halves = _halves(train, test, settings, reading)
        if (count := len(entries) * settings.seeds * len(halves[0].speakers)) > MAX_FITS:
            raise HPSOError(
                f"That is {count:,} fits, and the limit is {MAX_FITS:,}. Use fewer seeds or values."
            )
        others = _background(background, halves[0], settings)
        noise_name, noise_sound = _noise(noise, settings)
        prepared = PreparedCorpus(*halves, settings, entries, jobs, others, noise_sound)
        for now in prepared.read():
            yield Step(now.stage, now.done, now.total)

        tasks, keys = _tasks(prepared, entries, 1 if client else jobs or thread_count())
        sources = [half.name for half in halves[: 1 + (test is not None)]]
        extras = {"background": None if others is None else others.name, "noise": noise_name}
        about = _about(prepared, entries, {"sources": sources, **extras, **reading})
        yield Step("Training", 0, len(tasks), about)
        store = Store(None if keep is None else user_path(keep))
        kept = {key: found for key in tasks if (found := store.get(key)) is not None}
        left = {key: task for key, task in tasks.items() if key not in kept}
        fresh = stack.enter_context(closing(on_cluster(left, client) if client else on_cores(left, jobs)))
        about = about | {"fits": len(tasks), "reused_fits": len(kept)}

        rounds = defaultdict(list)
        for each, wanted in keys.items():
            for key in set(wanted):
                rounds[key].append(each)
        missing = {each: len(set(wanted)) for each, wanted in keys.items()}
        finished: dict[str, Arrays] = {}
        outcomes: dict[Round, Outcome] = {}
        scored = None
        for key, found in chain(kept.items(), fresh):
            finished[key] = found
            if key not in kept:
                store.put(key, found)
            for each in rounds[key]:
                missing[each] -= 1
                if not missing[each]:
                    with limit_threads(jobs or thread_count()):
                        outcomes[each] = _score(each[0], [finished[key] for key in keys[each]], prepared)
                    complete = {"complete": len(outcomes) == len(keys)}
                    scored = ResultTables(prepared, _in_order(outcomes, keys), pairs, about | complete)
            yield Step("Training", len(finished), len(tasks), about, scored)


def _halves(train: Any, test: Any, settings: Comparison, reading: dict[str, Any]) -> tuple[Corpus, Corpus]:
    corpus = load_corpus(train, **reading)
    if test is None:
        return corpus.split(settings.test_share)
    reading = reading | {"features": corpus.feature_names or None}
    other = load_corpus(test, **reading)
    return corpus.for_training(), other.for_testing()  # either may have splits of its own


def _background(source: Any, train: Corpus, settings: Comparison) -> Corpus | None:
    if source is None:
        return None
    if not set(settings.names) & set(ADAPTED):
        raise HPSOError(
            "A background trains the UBMs of ubm and committee. Compare one of them, or leave it out."
        )
    return load_corpus(source, features=train.feature_names or None).for_training()


def _noise(source: Any, settings: Comparison) -> tuple[str | None, Audio | None]:
    """Its name, and its sound."""
    if source is None:
        return None, None
    if min(settings.snr_db) == inf:
        raise HPSOError("A noise needs a level. Give snr_db (--snr-db) too, such as 10.")
    name, sound = str(source) if isinstance(source, str | Path) else "noise", load_audio(source)
    if not len(sound.signal) or np.ptp(sound.signal) < SILENCE:
        raise HPSOError(f"{name} is silent. Give a recording of noise.")
    return name, sound


def _tasks(
    prepared: PreparedCorpus, entries: list[Entry], cores: int
) -> tuple[dict[str, Any], dict[Round, list[str]]]:
    """Each task by its key, seed after seed so that the table fills in early, and the keys of each round."""
    settings = prepared.settings
    tasks: dict[str, Any] = {}
    keys = {}
    systems = settings.seeds * sum(entry.method in ADAPTED for entry in entries)
    for seed in range(settings.first_seed, settings.first_seed + settings.seeds):
        for entry in entries:
            made = (
                SystemTask.plan(entry, seed, prepared, threads=ceil(cores / systems))
                if entry.method in ADAPTED
                else FitTask.plan(entry, seed, prepared)
            )
            keys[entry, seed] = [task.key() for task in made]
            tasks.update(zip(keys[entry, seed], made, strict=True))
    return tasks, keys


def _score(entry: Entry, found: list[Arrays], prepared: PreparedCorpus) -> Outcome:
    if entry.method in ADAPTED:
        return score_system(found[0], prepared)
    return score_mixtures(found, prepared, entry.front_end)


def _in_order(outcomes: dict[Round, Outcome], order: dict[Round, Any]) -> dict[Entry, dict[int, Outcome]]:
    """By entry and seed, in the planned order, whichever finished first."""
    nested: dict[Entry, dict[int, Outcome]] = {entry: {} for entry, _ in order}
    for entry, seed in order:
        if (entry, seed) in outcomes:
            nested[entry][seed] = outcomes[entry, seed]
    return {entry: seeds for entry, seeds in nested.items() if seeds}


def _references(settings: Comparison) -> dict[str, str]:
    """For each of a user's own methods and front ends that a command could load, its "module:name"."""
    function = (settings.front_end or {}).get("function")
    own = {each.name: each for each in settings.methods if isinstance(each, Method)}
    own |= {function_name(function): function} if function else {}
    return {name: found for name, each in own.items() if (found := reference_to(each))}


def _about(prepared: PreparedCorpus, entries: list[Entry], source: dict[str, Any]) -> dict[str, Any]:
    """What a reader needs in order to judge the run, and to repeat it."""
    halves = {"train": prepared.train.speech, "test": prepared.test.speech}
    hashes = [[speech.hashes for speech in half.values()] for half in halves.values()]
    hashes += (
        [[speech.hashes for speech in prepared.background.speech.values()]] if prepared.background else []
    )
    hashes += [[[content_hash(prepared.noise)]]] if prepared.noise else []
    report, settings = prepared.loader.report(), prepared.settings
    about = {
        "corpus": prepared.name,
        **source,
        "corpus_hash": hashlib.sha256(repr(hashes).encode()).hexdigest(),
        "rate": prepared.loader.extractor.rate,
        **{
            name: {
                "speakers": len(half),
                "recordings": sum(len(speech.recordings) for speech in half.values()),
                "median_seconds": round(float(np.median([speech.seconds for speech in half.values()])), 1),
            }
            for name, half in halves.items()
        },
        "read": report.summary(),
        "skipped": sorted(report.skipped.values()),
        "notes": report.notes,
        "settings": settings.keywords(),
        "front_end": prepared.loader.extractor.front_end.described(),
        "method_settings": {f"{each.method} {each.variant}".strip(): each.options for each in entries},
        "rows": list(dict.fromkeys((each.method, each.variant) for each in entries)),
        "own_methods": {
            each.method: {
                "python": repr(method),
                "colour": method.colour,
                "fingerprint": each.code.fingerprint,
            }
            for each in entries
            if isinstance(method := each.code.value, Method)
        },
        "references": _references(settings),
        "uneven": uneven(settings.methods, [*settings.options, *settings.sweep]),
        "versions": {"hpso-core": __version__, "python": platform.python_version()}
        | {name: version(name) for name in LIBRARIES},
        "code_hash": code_hash(SystemTask.SOURCES),
    }
    return json.loads(json.dumps(about, default=list))  # as it will read when saved and loaded
