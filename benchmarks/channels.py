"""The default system through other channels: `python -m benchmarks.channels TRAIN TEST [CHANNEL ...]`.

The clips last 3 s. The error is with everyone enrolled, and the rest with every second speaker.
"""

import sys

import numpy as np

from hpso_core import SpeakerID, cut_clips, load_corpus
from hpso_core.speech.settings import CHANNEL_NAMES

SECONDS, MOST_CLIPS = 3, 8


def main(train: str, test: str, *channels: str) -> None:
    speakers = load_corpus(train).by_speaker()
    everyone, half = (SpeakerID().enrol(dict(list(speakers.items())[::step])) for step in (1, 2))
    sounds = {name: [one.load() for one in own] for name, own in load_corpus(test).by_speaker().items()}
    for channel in channels or CHANNEL_NAMES:
        cut = {
            name: cut_clips(own, SECONDS, seed=seed, channel=channel)[:MOST_CLIPS]
            for seed, (name, own) in enumerate(sounds.items())
        }
        truth, clips = np.repeat(list(cut), list(map(len, cut.values()))), list(cut.values())
        answers, enrolled = half.identify(clips), np.isin(truth, half.speakers)
        error = (everyone.identify(clips).speaker != truth).mean()
        named, rejected = (answers.known & (answers.speaker == truth))[enrolled], ~answers.known[~enrolled]
        print(f"{channel:12} error {error:5.1%}, named {named.mean():4.0%}, rejected {rejected.mean():4.0%}")
    for changed in (False, True):
        rates = 1 - half.expected_errors(changed).loc[2:].mean()
        named, rejected = rates.enrolled_rejected, rates.strangers_accepted
        print(f"forecast, {changed=}: named {named:.0%}, rejected {rejected:.0%}")


if __name__ == "__main__":
    main(*sys.argv[1:])
