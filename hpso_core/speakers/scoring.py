"""Score many recordings against the enrolled voices, a batch at a time, on all cores."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from hpso_core.errors import HPSOError
from hpso_core.mixture.engine import batches, thread_count, thread_map
from hpso_core.progress import Progress, Watcher, watching
from hpso_core.speakers.voices import ClipScores, Voices
from hpso_core.speech.audio import Audio
from hpso_core.speech.corpus.extractor import Extractor
from hpso_core.speech.corpus.report import warn_of
from hpso_core.speech.corpus.sources import find_recordings

FRAMES_AT_ONCE = 20_000


def score_files(voices: Voices, files: Any, progress: Watcher) -> tuple[pd.DataFrame, ClipScores]:
    """Each recording's `file` and `error`, and its scores. An unusable one has NaN for those."""
    recordings = find_recordings(files, features=voices.extractor.columns or None)
    C, S = len(recordings), len(voices.names)
    scores = ClipScores(*(np.full(shape, np.nan) for shape in [(C, S)] * 3 + [(C,)] * 3))
    errors: list[str | None] = [None] * C
    notes = []

    def score_rows(rows: range) -> None:
        waiting: dict[Voices, dict[int, np.ndarray]] = {}  # clips by the band that serves them, and by row
        frames = 0
        for row in rows:
            try:
                band, read = voices.in_band(partial(Extractor.extract, recording=recordings[row]))
            except HPSOError as error:
                errors[row] = str(error)
            else:
                waiting.setdefault(band, {})[row] = read.frames
                frames += len(read.frames)
                if isinstance(read.content, Audio) and read.content.shortfall:
                    notes.append(f"{recordings[row].name}: {read.content.shortfall}")
            if row == rows[-1] or frames > FRAMES_AT_ONCE:
                for band, clips in waiting.items():
                    for whole, part in zip(scores, band.score(list(clips.values())), strict=True):
                        whole[list(clips)] = part
                waiting, frames = {}, 0

    groups = batches(range(C), int(np.clip(C // 8, 1, 128)))
    with watching(progress) as show:
        for some in batches(groups, 4 * thread_count()):
            thread_map(score_rows, some)
            show(Progress("Scoring", some[-1].stop, C))
    for note in sorted(notes):
        warn_of([], [note], "", stacklevel=4)
    return pd.DataFrame({"file": [recording.name for recording in recordings], "error": errors}), scores
