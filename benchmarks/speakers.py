"""Features, enrolment and identification, in Python and at the command line.

    python -m benchmarks.speakers [CORPUS]

The peer is what one would write instead: librosa's features and a scikit-learn mixture for each speaker.
"""

import os
import subprocess
import sys
import tempfile
import time
from itertools import cycle, islice
from pathlib import Path

import librosa
import numpy as np
import psutil
from sklearn.mixture import GaussianMixture

from benchmarks.scale import retake
from benchmarks.sizes import megabytes, peer_seconds, seconds
from hpso_core import SpeakerID, extract_features
from hpso_core.speech.audio import Audio
from hpso_core.speech.corpus import load_corpus

SPEAKERS, CLIPS = (2, 50, 500), 200


def peer_features(audio: Audio) -> np.ndarray:
    window = audio.rate // 40
    cepstra = librosa.feature.mfcc(
        y=librosa.effects.preemphasis(audio.signal),
        sr=audio.rate,
        n_mfcc=13,
        n_mels=26,
        n_fft=1 << (window - 1).bit_length(),
        win_length=window,
        hop_length=audio.rate // 100,
    )[1:]
    return np.vstack([cepstra, librosa.feature.delta(cepstra, width=5, mode="nearest")]).T


def in_python(voices: list[list[Audio]], clips: list[Audio], count: int) -> None:
    """The corpus's speakers are repeated to make up `count`."""
    speakers = {str(index): [*map(retake, own)] for index, own in enumerate(islice(cycle(voices), count))}
    models = []

    def peer_enrol() -> None:
        models[:] = [
            GaussianMixture(16, covariance_type="diag", reg_covar=1e-3).fit(
                np.vstack([*map(peer_features, own)])
            )
            for own in speakers.values()
        ]

    def peer_identify() -> None:
        frames = np.vstack([*map(peer_features, clips)])
        for model in models:
            model.score_samples(frames)

    theirs = peer_seconds(peer_enrol), peer_seconds(peer_identify)
    for method in ("em", "committee"):
        system = SpeakerID(method)
        peak = megabytes(lambda system=system: system.enrol(speakers))
        enrol = seconds(lambda method=method: SpeakerID(method).enrol(speakers))
        identify = seconds(lambda system=system: system.identify(clips))
        print(
            f"{count:4} speakers, {method:10} enrol {enrol:6.2f} s {theirs[0] / enrol:5.1f}x {peak:5.0f} MB"
            f"   identify {len(clips)} clips {identify:5.2f} s {theirs[1] / identify:5.1f}x",
            flush=True,
        )


def command(label: str, *arguments: object, compiled: bool = True) -> None:
    """The median time of `hpso`, and its peak resident memory."""
    peak = 0

    def run() -> None:
        nonlocal peak
        with tempfile.TemporaryDirectory() as empty:
            process = psutil.Popen(
                [sys.executable, "-m", "hpso_core", *map(str, arguments)],
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                env=os.environ | ({} if compiled else {"NUMBA_CACHE_DIR": empty}),
            )
            while process.poll() is None:
                peak = max(peak, process.memory_info().rss)
                time.sleep(0.005)
        if process.returncode:
            raise SystemExit(f"{label} failed")

    print(f"{label:40} {seconds(run):6.2f} s {peak / 1e6:5.0f} MB", flush=True)


if __name__ == "__main__":
    corpus = sys.argv[1] if sys.argv[1:] else "voices"
    train, test = load_corpus(corpus).split()
    voices = [[one.load() for one in own] for own in train.by_speaker().values()]
    clips = [one.load() for one in islice(cycle(test), CLIPS)]
    peer_features(clips[0])  # librosa compiles on its first call
    ours = seconds(lambda: [extract_features(clip.signal, clip.rate) for clip in clips])
    ratio = peer_seconds(lambda: [*map(peer_features, clips)]) / ours
    print(
        f"Features: {sum(clip.seconds for clip in clips) / ours:,.0f} times real time, {ratio:.1f}x librosa"
    )
    for count in SPEAKERS:
        in_python(voices, clips, count)

    with tempfile.TemporaryDirectory() as folder:
        model, clip = Path(folder, "voices.npz"), Path(folder, "clip.wav")
        clip.write_bytes(clips[0].wav_bytes())
        command("hpso --help", "--help")
        command(f"hpso enrol, {len(voices)} speakers", "enrol", corpus, "-o", model, "--overwrite")
        command("hpso identify, one clip", "identify", model, clip)
        command("hpso compare, the defaults", "compare", "-o", Path(folder, "report"), "--overwrite")
        first = ("enrol", "voices", "-o", model, "--overwrite", "--method", "hpso+")
        command("hpso enrol by hpso+", *first)
        command("the same, compiling everything first", *first, compiled=False)
