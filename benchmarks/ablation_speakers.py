"""How much of the committee's gain comes from features, from adaptation and from the committee itself.

    python benchmarks/ablation_speakers.py [TRAIN TEST] [--seconds 0.5] [--speakers N] [--seeds 3]
        [--channel NAME]

Each row adds one thing to the row above. With --speakers, each seed draws that many speakers.
"""

import argparse

import numpy as np

from hpso_core import SpeakerID, through_channel
from hpso_core.speakers.settings import RICH_FRONT_END, SPEAKER_FRONT_END, CommitteeSettings
from hpso_core.speech.audio import Audio
from hpso_core.speech.corpus import load_corpus
from hpso_core.speech.corpus.collection import Corpus

ADDITIONS = {
    "GMM-UBM: adapted means": CommitteeSettings.plain()
    | {"method": "committee", "front_end": SPEAKER_FRONT_END},
    "+ richer features": {"front_end": RICH_FRONT_END},
    "+ adapted weights": {"adapt_weights": True, "relevance": CommitteeSettings().relevance},
    "+ correlations": {"correlations": True},
    "+ 8 members": {"members": 8},
    "+ different features": {"views": True},
    "+ degraded copies": {"augment": True},
    "+ session subspace": {"sessions": True},
    "+ saturated counts": {"saturate": True},
}


def loud_clips(corpus: Corpus, seconds: float) -> list[tuple[str, Audio]]:
    """Every window within 15 dB of its recording's loudest."""
    clips = []
    for recording in corpus:
        audio = recording.load()
        size = int(seconds * audio.rate)
        windows = audio.signal[: len(audio.signal) // size * size].reshape(-1, size)
        power = np.square(windows).mean(axis=1)
        loud = windows[power > power.max(initial=0) * 10**-1.5]
        clips += [(recording.speaker, Audio(window, audio.rate)) for window in loud]
    return clips


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="*", metavar="TRAIN TEST")
    parser.add_argument("--seconds", type=float, default=0.5)
    parser.add_argument("--speakers", type=int)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--channel", default="unchanged")
    args = parser.parse_args()
    train, test = map(load_corpus, args.folders) if args.folders else load_corpus("voices").split()
    recordings, clips = train.by_speaker(), loud_clips(test, args.seconds)
    clips = [(name, through_channel(clip, args.channel, seed)) for seed, (name, clip) in enumerate(clips)]

    systems, options = {"One mixture per speaker (EM, M=16)": {"method": "em"}}, {}
    for label, addition in ADDITIONS.items():
        systems[label] = options = options | addition
    for label, options in systems.items():
        wrong = []
        for seed in range(args.seeds):
            chosen = np.random.default_rng(seed).permutation(train.speakers)[: args.speakers].tolist()
            system = SpeakerID(seed=seed, telephone=args.channel == "telephone", **options).enrol(
                {name: recordings[name] for name in chosen}
            )
            names, sounds = zip(*(clip for clip in clips if clip[0] in chosen), strict=True)
            wrong += list(system.identify(list(sounds)).speaker != list(names))
        print(f"{label:36} {np.mean(wrong):6.1%} of {len(wrong)} clips", flush=True)
