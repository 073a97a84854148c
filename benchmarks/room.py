"""Two voices from one room, with and without the bundled ones: `python -m benchmarks.room CORPUS`."""

import sys
import warnings
from typing import Any

import numpy as np

from hpso_core import SpeakerID
from hpso_core.apps.studio.roster import FIRST_VOICES, bundled_voice
from hpso_core.speech.audio import Audio
from hpso_core.speech.corpus import load_corpus

PAIRS, STRANGERS = 12, 10
ENROL_SECONDS, CLIP_SECONDS = 15, 5


def opening(recordings: list[Any], seconds: int, parts: int = 1) -> list[Audio]:
    """A speaker's first seconds, cut into equal parts."""
    sounds = [recording.load() for recording in recordings]
    signal = np.concatenate([sound.signal for sound in sounds])[: parts * seconds * sounds[0].rate]
    return [Audio(part, sounds[0].rate) for part in np.array_split(signal, parts)]


def main(corpus: str) -> None:
    train, test = (half.by_speaker() for half in load_corpus(corpus).split())
    bundled = {name: list(bundled_voice(name)) for name in FIRST_VOICES}
    rng, found = np.random.default_rng(1), {"alone": [], "with bundled voices": []}
    for _ in range(PAIRS):
        names = list(rng.permutation(list(test)))
        pair = {name: opening(train[name], ENROL_SECONDS) for name in names[:2]}
        friends = [opening(test[name], CLIP_SECONDS, 2) for name in pair]
        strangers = [opening(test[name], CLIP_SECONDS) for name in names[2 : 2 + STRANGERS]]
        for rates, others in zip(found.values(), ({}, bundled), strict=True):
            with warnings.catch_warnings(action="ignore"):  # that the bundled voices narrow the band
                system = SpeakerID().enrol(others | pair)
            answers = system.identify(friends)
            right = answers.known & (answers.speaker == np.repeat(names[:2], 2))
            rates.append([right.mean(), 1 - system.identify(strangers).known.mean()])
    for name, rates in found.items():
        right, unknown = np.mean(rates, axis=0)
        print(f"{name:20} named rightly {right:.0%}, strangers called unknown {unknown:.0%}")


if __name__ == "__main__":
    main(sys.argv[1])
