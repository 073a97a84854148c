"""Score many recordings against the enrolled voices, a batch at a time, on all cores."""

from typing import Any

import numpy as np
import pandas as pd

from hpso_core.errors import HPSOError
from hpso_core.mixture.engine import batches, thread_count, thread_map
from hpso_core.progress import Progress, Watcher, watching
from hpso_core.speakers.voices import ClipScores, Voices
from hpso_core.speech.audio import Audio
from hpso_core.speech.corpus.report import warn_of
from hpso_core.speech.corpus.sources import find_recordings

FRAMES_AT_ONCE = 20_000


def score_files(voices: Voices, files: Any, progress: Watcher) -> tuple[pd.DataFrame, ClipScores]:
    """Each recording's `file` and `error`, and its scores. An unusable one has NaN for those."""
    recordings = find_recordings(files, features=voices.extractor.columns or None)
    C, S = len(recordings), len(voices.names)
    scores = ClipScores(*(np.full(shape, np.nan) for shape in [(C, S)] * 3 + [(C,)] * 2))
    errors: list[str | None] = [None] * C
    notes = []

    def score_rows(rows: range) -> None:
        clips = {}
        for row in rows:
            try:
                _, content, clips[row], _ = voices.extractor.extract(recordings[row])
            except HPSOError as error:
                errors[row] = str(error)
            else:
                if isinstance(content, Audio) and content.shortfall:
                    notes.append(f"{recordings[row].name}: {content.shortfall}")
            if clips and (row == rows[-1] or sum(map(len, clips.values())) > FRAMES_AT_ONCE):
                for whole, part in zip(scores, voices.score(list(clips.values())), strict=True):
                    whole[list(clips)] = part
                clips = {}

    groups = batches(range(C), int(np.clip(C // 8, 1, 128)))
    with watching(progress) as show:
        for some in batches(groups, 4 * thread_count()):
            thread_map(score_rows, some)
            show(Progress("Scoring", some[-1].stop, C))
    for note in sorted(notes):
        warn_of([], [note], "", stacklevel=4)
    return pd.DataFrame({"file": [recording.name for recording in recordings], "error": errors}), scores
