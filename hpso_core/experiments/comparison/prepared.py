"""A corpus made ready for a comparison: the training frames and the test clips of each speaker."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import product
from math import inf
from typing import NamedTuple

import numpy as np

from hpso_core.errors import HPSOError
from hpso_core.experiments.comparison.clips import Content, at_rate, cut_clips, first_seconds
from hpso_core.experiments.comparison.entries import Changes, Entry
from hpso_core.experiments.settings import Comparison
from hpso_core.progress import Progress
from hpso_core.speech.audio import Audio
from hpso_core.speech.corpus.collection import Corpus
from hpso_core.speech.corpus.extractor import Extractor, Utterance
from hpso_core.speech.corpus.loading import FeatureLoader, Part, Speech
from hpso_core.speech.features import analyse


class Condition(NamedTuple):
    test_seconds: float
    snr_db: float
    channel: str


def clips_of(
    contents: list[Content], speech: Speech, condition: Condition, extractor: Extractor, noise: Audio | None
) -> list[Content]:
    """One speaker's clips. Their noise is seeded by the sound, so every method and rerun gets the same."""
    seconds, snr_db, channel = condition
    contents, seed = at_rate(contents, extractor.rate), int(speech.hashes[0], 16)
    return cut_clips(
        contents, seconds, snr_db, extractor.front_end.hop_ms, seed, channel=channel, noise=noise
    )


class HeldOut(NamedTuple):
    whole: np.ndarray  # of all the clean recordings
    clips: dict[Condition, list[np.ndarray]]


class PreparedCorpus:
    """Once it is `read`, `train.speakers` has each speaker's frames by the swept changes to the front end,
    the training length and the band, and `test.speakers` has their `HeldOut` by those changes."""

    def __init__(
        self,
        train: Corpus,
        test: Corpus,
        settings: Comparison,
        entries: list[Entry],
        jobs: int | None,
        background: Corpus | None = None,
        noise: Audio | None = None,
    ) -> None:
        self.front_ends = list(dict.fromkeys(each.front_end for each in entries if each.components)) or [()]
        self.name = train.name if train.name == test.name else f"{train.name} and {test.name}"
        self.train = Part(train, _without_analysis, self._training_frames)
        self.test = Part(test, _without_analysis, self._test_frames, tests=self.train)
        self.background = None if background is None else Part(background, lambda _: None, lambda *_: None)
        # As in `SpeakerID`, a telephone's clips are scored by mixtures that are trained in its band.
        self.noise, self.bands = noise, [False, True] if "telephone" in settings.channel else [False]
        # The committee takes its features from the sound again, so these are the other methods' own.
        self._front_end = front_end = settings.front_end_of(min(settings.names, key="committee".__eq__))
        self.loader = FeatureLoader(
            list(filter(None, [self.train, self.test, self.background])), front_end, jobs
        )
        is_sound = self.loader.extractor.rate is not None
        if not is_sound and settings.snr_db != (inf,):
            raise HPSOError(f"{train.name} holds features, and noise is added to sound. Leave out snr_db.")
        if not is_sound and settings.channel != ("unchanged",):
            raise HPSOError(f"{train.name} holds features, and a channel changes sound. Leave out channel.")
        if not is_sound and any(each.front_end for each in entries):
            raise HPSOError(f"{train.name} holds features, so it has no front end to sweep. Give it sound.")
        self.settings = replace(
            settings, test_seconds=settings.test_seconds or ((0.5, 1.0) if is_sound else (inf,))
        )
        self.conditions = [
            Condition(seconds, snr, channel)
            for channel, snr, seconds in product(
                settings.channel, settings.snr_db, self.settings.test_seconds
            )
        ]

    def read(self) -> Iterator[Progress]:
        for changes in self.front_ends:  # impossible ones fail here, and not as every speaker's fault
            self._all_frames([], self.loader.extractor, changes)
        yield from self.loader.load()
        if len(self.train.speakers) < 2 or not self.test.speakers:
            raise HPSOError(
                f"{self.name} has usable training speech from {len(self.train.speakers)} speaker(s), and "
                f"test speech from {len(self.test.speakers)} of them. A comparison needs at least 2 and 1. "
                + " ".join(list(self.loader.report().skipped.values())[:2])
            )
        if self.background and not self.background.speech:
            raise HPSOError(f"The background, {self.background.corpus.name}, has no usable speech.")
        for condition in self.conditions:
            if not len(self.truth(condition)):
                raise HPSOError(
                    f"{self.name}: No speaker has {condition[0]:g} s of test speech. Lower test_seconds."
                )

    def truth(self, condition: Condition) -> np.ndarray:
        """The speaker of each clip, as a position among the training speakers."""
        tested = self.test.speakers
        clips = {name: own[self.front_ends[0]].clips[condition] for name, own in tested.items()}
        counts = [len(clips.get(name, ())) for name in self.train.speakers]
        return np.repeat(np.arange(len(counts)), counts)

    def _training_frames(
        self, own: list[Utterance], _: Speech, extractor: Extractor
    ) -> dict[tuple[Changes, float, bool], np.ndarray]:
        found = {}
        for changes, seconds, telephone in product(self.front_ends, self.settings.train_seconds, self.bands):
            kept = first_seconds([each.content for each in own], seconds, extractor.front_end.hop_ms)
            found[changes, seconds, telephone] = np.concatenate(
                self._all_frames(kept, extractor, changes, telephone)
                if changes or seconds < inf or telephone
                else [each.frames for each in own]
            )
        return found

    def _test_frames(
        self, own: list[Utterance], speech: Speech, extractor: Extractor
    ) -> dict[Changes, HeldOut]:
        contents, found = [each.content for each in own], {}
        clips = {
            condition: clips_of(contents, speech, condition, extractor, self.noise)
            for condition in self.conditions
        }
        for changes in self.front_ends:
            whole = (
                self._all_frames(contents, extractor, changes) if changes else [each.frames for each in own]
            )
            cut = {
                condition: self._all_frames(each, extractor, changes, condition.channel == "telephone")
                for condition, each in clips.items()
            }
            found[changes] = HeldOut(np.concatenate(whole), cut)
        return found

    def _all_frames(
        self, clips: list[Content], extractor: Extractor, changes: Changes, telephone: bool = False
    ) -> list[np.ndarray]:
        """At the extractor's rate, with a sweep's changes to the front end, and perhaps in a narrow band."""
        if changes and extractor.rate:
            extractor = Extractor.at(extractor.rate, replace(self._front_end, **dict(changes)))
        extractor = (telephone and extractor.telephone) or extractor
        return [_frames(clip, extractor) for clip in clips]


def _without_analysis(utterance: Utterance) -> Utterance:
    return utterance._replace(analysis=None)


def _frames(clip: Content, extractor: Extractor) -> np.ndarray:
    """A clip's frames. If it has no speech there are none, and it will count as an error."""
    if not isinstance(clip, Audio):
        return clip
    with suppress(HPSOError):
        return analyse(clip.resampled(extractor.rate or clip.rate), extractor.front_end).frames
    return np.empty((0, extractor.n_features), np.float32)
