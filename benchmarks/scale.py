"""How a comparison and an enrolment scale, on any corpus.

    python -m benchmarks.scale [CORPUS] [--only table|growth|memory]

table    The paper's Table 2 (EM and HPSO, M=8 and 16, one seed), from `hpso compare` starting to its report.
growth   The same comparison on ten times the audio, as longer speech and as more speakers, without start-up.
memory   The peak memory of enrolling ten hours, made by repeating CORPUS, as few speakers and as many.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from itertools import cycle, islice
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import psutil

from benchmarks.sizes import seconds
from hpso_core import SpeakerID, compare
from hpso_core.speech.audio import Audio
from hpso_core.speech.corpus import load_corpus
from hpso_core.speech.corpus.recording import Recording

Row = tuple[str, float, float, str]  # what was measured, its value, its limit and their unit
NOISE = np.random.default_rng(0)
HOURS, FEW_SPEAKERS, MANY_SPEAKERS = 10, 4, 500


def retake(sound: Audio) -> Audio:
    """With a little fresh noise, since identical recordings would count once."""
    return Audio(sound.signal + 1e-4 * NOISE.standard_normal(len(sound.signal), np.float32), sound.rate)


def table(corpus: str) -> Iterator[Row]:
    command = [sys.executable, "-m", "hpso_core", "compare", corpus, "--method", "em,hpso", "--seeds", "1"]
    with tempfile.TemporaryDirectory() as folder:
        command += ["-o", folder, "--overwrite"]
        taken = seconds(lambda: subprocess.run(command, check=True, stdout=subprocess.DEVNULL))
        yield f"Table 2, {len(load_corpus(corpus).speakers)} speakers", taken, 20, "s"


def growth(corpus: str) -> Iterator[Row]:
    halves = [half.by_speaker() for half in load_corpus(corpus).split()]
    names = sorted(halves[0].keys() & halves[1].keys())[:FEW_SPEAKERS]

    def comparing(longer: int, more: int) -> float:
        corpora = [
            {
                f"{name} {copy}": [retake(each.load()).wav_bytes() for each in half[name] * longer]
                for name in names
                for copy in range(more)
            }
            for half in halves
        ]
        return seconds(lambda: compare(*corpora, methods=["em", "hpso"], seeds=1))

    once = comparing(1, 1)
    yield "Ten times the speech", comparing(10, 1) / once, 12, "times"
    yield "Ten times the speakers", comparing(1, 10) / once, 12, "times"


def _enrol(folder: str) -> None:
    SpeakerID().enrol(folder)


def memory(corpus: str) -> Iterator[Row]:
    voices = list(load_corpus(corpus).by_speaker().values())
    lengths = {recording: recording.load().seconds for voice in voices for recording in voice}

    def lasting(voice: list[Recording], length: float) -> list[Recording]:
        repeated = voice * int(length / sum(lengths[each] for each in voice) + 1)
        return repeated[: np.cumsum([lengths[each] for each in repeated]).searchsorted(length) + 1]

    for count in (min(len(voices), 20), MANY_SPEAKERS):
        chosen = enumerate(islice(cycle(voices), count))
        with tempfile.TemporaryDirectory() as folder, ProcessPoolExecutor(1, get_context("spawn")) as pool:
            for speaker, voice in chosen:
                Path(folder, str(speaker)).mkdir()
                for take, recording in enumerate(lasting(voice, HOURS * 3600 / count)):
                    Path(folder, str(speaker), f"{take}.wav").write_bytes(
                        retake(recording.load()).wav_bytes()
                    )
            started, job, peak = time.perf_counter(), pool.submit(_enrol, folder), 0
            children = psutil.Process().children()
            while not job.done():
                peak = max(peak, *(child.memory_info().rss for child in children))
                time.sleep(0.01)
            job.result()
        yield (
            f"{HOURS} hours of {count} speakers, in {time.perf_counter() - started:.0f} s",
            peak / 1e9,
            2,
            "GB",
        )


if __name__ == "__main__":
    parts = {part.__name__: part for part in (table, growth, memory)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpus", nargs="?", default="voices")
    parser.add_argument("--only", choices=parts)
    arguments = parser.parse_args()
    for name in [arguments.only] if arguments.only else parts:
        for title, value, limit, unit in parts[name](arguments.corpus):
            verdict = "met" if value <= limit else "MISSED"
            print(f"{title:42}{value:7.2f} {unit:6} target {limit} {unit}: {verdict}", flush=True)
