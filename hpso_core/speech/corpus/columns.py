"""What each column of a table is for: a label, a segment's times, a feature, or mere bookkeeping."""

import re
from collections.abc import Sequence
from itertools import product

import numpy as np

from hpso_core.errors import HPSOError
from hpso_core.speech.corpus.file_names import some_of
from hpso_core.speech.corpus.tables import Table, heading, is_row_number

# The headings that each role answers to, best first.
ROLES = {
    "speaker": ("speaker", "speakerid", "speakername", "spk", "spkid", "label"),
    "file": (
        *("file", "path", "filename", "filepath", "audio", "wav"),
        *("audiofile", "audiopath", "wavfile", "wavpath"),
    ),
    "recording": (
        *("recording", "recordingid", "utterance", "utteranceid", "utt", "uttid"),
        *("fileid", "clip", "clipid"),
    ),
    "group": ("group", "chapter", "chapterid", "session", "sessionid"),
    "split": ("split", "set", "subset", "partition"),
}
TIMES = {
    "start": re.compile(r"(?:seg(?:ment)?)?(?:start|begin|onset|offset|from)(?:time)?(.*)"),
    "end": re.compile(r"(?:seg(?:ment)?)?(?:end|stop|finish|to)(?:time)?(.*)"),
    "duration": re.compile(r"(?:duration|dur|length)(.*)"),
}
SECONDS = {"": 1, "s": 1, "sec": 1, "secs": 1, "seconds": 1, "ms": 1e-3, "msec": 1e-3, "milliseconds": 1e-3}
SAMPLES = ("sample", "samples")
# A heading such as frame, frame_id, Time (s) or speakerID.
POSITION = re.compile(
    r"(frame|row|time|timestamp|seconds|index|idx|id)[\W_]*(index|idx|no|number|s|sec|ms)?\W*|.*[\W_]id|(?-i:.*[a-z]I[Dd])",
    re.I,
)
LEAST_STEPS = 10  # from one row to the next, before a column's pattern counts as more than chance


def role_column(table: Table, role: str) -> str | None:
    for wanted in ROLES[role]:
        found = [column for column in table.columns if heading(column) == wanted]
        if len(found) > 1:
            raise HPSOError(f"{table.name} has the columns {' and '.join(found)}. Rename or remove one.")
        if found:
            return found[0]
    return None


def time_columns(table: Table) -> dict[str, tuple[str, str]]:
    """The column and unit of the start, the end and the duration, where the table has them."""
    found: dict[str, tuple[str, str]] = {}
    for column, (role, pattern) in product(table.columns, TIMES.items()):
        named = pattern.fullmatch(re.sub(r"[][()/.]", "", heading(column)))
        if named and named[1] in (*SECONDS, *SAMPLES):
            is_offset = heading(column).startswith("offset")  # which is the end, beside an onset
            found.setdefault(
                "end" if role == "start" and role in found and is_offset else role, (column, named[1])
            )
    return found


def named_features(table: Table, wanted: Sequence[str]) -> list[str]:
    """The table's own spellings of the `wanted` columns."""
    own = {column.strip().casefold(): column for column in table.columns}
    if missing := [name for name in wanted if name.strip().casefold() not in own]:
        raise HPSOError(
            f"{table.name} lacks the feature columns {some_of(missing)}. It has {', '.join(table.columns)}."
        )
    return [own[name.strip().casefold()] for name in wanted]


def candidate_features(table: Table) -> tuple[list[str], dict[str, str]]:
    """The columns of numbers whose headings allow them to be features, and why the others are not."""
    labels = {role_column(table, role) for role in ROLES}
    times = {column for column, _ in time_columns(table).values()}
    numeric = [
        column for column in table.numeric_columns() if column not in labels and not is_row_number(column)
    ]
    reserved = {name for names in ROLES.values() for name in names}
    left_out = {
        column: "is a label, a position or a time"
        for column in numeric
        if column in times or heading(column) in reserved or POSITION.fullmatch(column.strip())
    }
    return [column for column in numeric if column not in left_out], left_out


def bookkeeping(values: np.ndarray, recordings: np.ndarray) -> str | None:
    """Why a column is no feature, or None. `recordings` numbers each row's recording.

    Such a column tells which recording a frame came from, and so fakes a good result.
    """
    in_one = np.diff(np.sort(recordings)) == 0
    steps = np.diff(values[np.argsort(recordings, kind="stable")])[in_one]
    if len(steps) < LEAST_STEPS:  # about a row for each recording, so the table as a whole must show it
        return "counts up" if len(values) > LEAST_STEPS and (np.diff(values) > 0).all() else None
    if not steps.any():
        return "is constant within each recording"
    sorted_steps = np.diff(values[np.lexsort((values, recordings))])[in_one]  # in case the rows are shuffled
    if (steps >= 0).all() or _are_even(steps, 0.8) or _are_even(sorted_steps, 0.99):
        return "counts up"
    # An id that changes now and then, and never returns to a value that it has left.
    if np.mean(steps != 0) < 0.2 and np.count_nonzero(steps) == np.count_nonzero(sorted_steps):
        return "is constant for long stretches, as an id is"
    return None


def _are_even(steps: np.ndarray, share: float) -> bool:
    usual = np.median(steps)
    return bool(usual > 0 and np.mean(np.abs(steps - usual) < 0.01 * usual) >= share)
