"""Who is enrolled in the studio. An edit gives a new roster, so one that fails loses nothing."""

import warnings
from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any

import numpy as np

from hpso_core.errors import HPSOError
from hpso_core.speakers.system import SpeakerID
from hpso_core.speech.audio import Audio
from hpso_core.speech.bundled import voices
from hpso_core.speech.corpus.extractor import SPEECH_RATE
from hpso_core.speech.corpus.layout import speaker_name
from hpso_core.speech.corpus.sources import load_audio
from hpso_core.speech.features import DEFAULT, extract_features, feature_variance
from hpso_core.speech.telephone import TELEPHONE_RATE

MIN_SECONDS, VOICE_MINUTES = 2, 5  # of each voice
MIN_SPEECH = 1  # seconds, without the pauses: twice what enrolling needs, so every system can do it
MAX_VOICES, TOTAL_MINUTES = 100, 120
FIRST_VOICES = ("English", "French", "Italian man", "Italian woman")  # the fifth is left to be the stranger
NAME_LETTERS = 60
SYSTEMS_KEPT = 4
STEADY_NOISE = 3  # a `feature_variance` of the default features

Sounds = tuple[Audio, ...]


def seconds(sounds: Sequence[Audio]) -> float:
    return sum(sound.seconds for sound in sounds)


def speech_seconds(sounds: Sequence[Audio]) -> float:
    return sum(len(extract_features(sound.signal, sound.rate)) for sound in sounds) * DEFAULT.hop_ms / 1000


def narrowed(audio: Audio, rate: int = SPEECH_RATE) -> Audio:
    return audio.resampled(min(audio.rate, rate))


@cache
def bundled_names() -> list[str]:
    return voices().speakers


@cache
def bundled_voice(name: str) -> Sounds:
    return tuple(map(load_audio, voices().part("train").by_speaker()[name]))


def checked_name(text: str) -> str:
    name = speaker_name(text).strip()
    if not 0 < len(name) <= NAME_LETTERS:
        raise HPSOError(f"A name needs from 1 to {NAME_LETTERS} letters. Type another.")
    return name


def joined(everyone: Mapping[str, Sounds], name: str, audio: Audio) -> Sounds:
    """The voice `name` with one more recording, or with as much of it as there is room for."""
    sounds = everyone.get(name, ())
    room = round((60 * VOICE_MINUTES - seconds(sounds)) * audio.rate)
    if room < audio.rate:
        raise HPSOError(f"The voice has its limit of {VOICE_MINUTES} minutes. Remove it to start again.")
    audio = narrowed(Audio(audio.signal[:room].copy(), audio.rate))
    for owner, own in everyone.items():
        if any(np.array_equal(audio.signal, each.signal) for each in own):
            raise HPSOError(f"This very sound is already enrolled, for {owner}. It counts once.")
    if feature_variance(extract_features(audio.signal, audio.rate)) < STEADY_NOISE:
        raise HPSOError("No speech: there is only a steady noise. Speak louder, or nearer the microphone.")
    return (*sounds, audio)


@dataclass(frozen=True, eq=False)
class Recorded:
    """Voices whose sound the page holds. Any system can be enrolled from them, and calibrated, afresh."""

    sounds: Mapping[str, Sounds]
    _systems: dict[Any, SpeakerID] = field(default_factory=dict)

    @property
    def names(self) -> list[str]:
        return list(self.sounds)

    @property
    def has_recordings(self) -> bool:
        """Whether it holds any sound but that of the bundled voices, under their own names."""
        return len(self.bundled) < len(self.sounds)

    @property
    def bundled(self) -> list[str]:
        return [
            name
            for name in bundled_names()
            if name in self.sounds and self.sounds[name] is bundled_voice(name)
        ]

    def adding(self, new: Mapping[str, Sounds]) -> Recorded:
        """`new` has the whole sound of each voice that is new or has grown."""
        sounds = {**self.sounds, **new}
        if len(sounds) > MAX_VOICES or sum(map(seconds, sounds.values())) > 60 * TOTAL_MINUTES:
            raise HPSOError(
                f"The studio holds {MAX_VOICES} voices and {TOTAL_MINUTES} minutes of sound. "
                "Remove some, or use `hpso enrol` and load its file."
            )
        return Recorded(sounds)

    def without(self, name: str) -> Recorded:
        sounds = {other: each for other, each in self.sounds.items() if other != name}
        return Recorded(sounds)

    def renamed(self, old: str, new: str) -> Recorded:
        sounds = {new if name == old else name: each for name, each in self.sounds.items()}
        systems = {key: copy(system).rename(old, new) for key, system in self._systems.items()}
        return Recorded(sounds, systems)

    def system(self, options: Mapping[str, Any]) -> SpeakerID:
        """Everyone, in the widest band that they share. No clip has a say, so a saved file answers alike."""
        rate = min(one.rate for each in self.sounds.values() for one in each)
        system = self._enrolled(options, rate)
        # Only a narrow band gets a checked recording skipped.
        return self._enrolled(options, min(rate, TELEPHONE_RATE)) if system.skipped else system

    def _enrolled(self, options: Mapping[str, Any], rate: int) -> SpeakerID:
        key = tuple(options.items()), rate
        if not (system := self._systems.pop(key, None)):
            corpus = {name: [narrowed(one, rate) for one in each] for name, each in self.sounds.items()}
            system = _enrol(SpeakerID(**options), corpus)
        self._systems[key] = system
        if len(self._systems) > SYSTEMS_KEPT:
            del self._systems[next(iter(self._systems))]
        return system


@dataclass(frozen=True, eq=False)
class Loaded:
    """Voices from a model file. It holds no sound, so they keep its system, band and background."""

    loaded: SpeakerID
    has_recordings: bool = False  # whether the visitor has added a voice that the file lacks
    sounds: Mapping[str, Sounds] = field(default_factory=dict)

    @property
    def names(self) -> list[str]:
        return self.loaded.speakers

    def adding(self, new: Mapping[str, Sounds]) -> Loaded:
        return Loaded(_enrol(copy(self.loaded), {name: list(each) for name, each in new.items()}), True)

    def without(self, name: str) -> Roster:
        return replace(self, loaded=copy(self.loaded).remove(name)) if len(self.names) > 1 else Recorded({})

    def renamed(self, old: str, new: str) -> Loaded:
        return replace(self, loaded=copy(self.loaded).rename(old, new))

    def system(self, options: Mapping[str, Any]) -> SpeakerID:
        return self.loaded


Roster = Recorded | Loaded


@cache
def first_roster() -> Recorded:
    return Recorded({name: bundled_voice(name) for name in FIRST_VOICES})


def _enrol(system: SpeakerID, corpus: Mapping[str, list[Audio]]) -> SpeakerID:
    """Enrol everyone or fail: nobody may be on the page's list and missing from its models."""
    try:
        with warnings.catch_warnings(action="ignore"):
            system.enrol(corpus, progress=False, extend=True)
    except HPSOError as error:
        raise HPSOError(str(error).removeprefix("No speaker has usable speech. ")) from None
    if set(corpus) & set(system.skipped):
        raise HPSOError(next(iter(system.skipped.values())))
    return system
