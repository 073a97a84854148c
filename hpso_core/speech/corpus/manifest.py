"""A corpus as a table: a row for each file or segment (a manifest), or for each frame (a feature table)."""

import os
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from hpso_core.errors import HPSOError
from hpso_core.speech.corpus.columns import (
    ROLES,
    SAMPLES,
    SECONDS,
    bookkeeping,
    candidate_features,
    named_features,
    role_column,
    time_columns,
)
from hpso_core.speech.corpus.layout import check_spellings, speaker_name, split_name
from hpso_core.speech.corpus.recording import Recording
from hpso_core.speech.corpus.tables import Table, heading, read_table
from hpso_core.speech.decoding import read_rate

LEAST_SEGMENT = 0.2  # seconds: shorter rows with numbers beside them are frames
Label = tuple[str, str, str]  # a speaker, a group and a split


def table_recordings(
    source: Path | bytes | pd.DataFrame,
    name: str,
    features: Sequence[str] | None = None,
    *,
    labelled: bool = True,
) -> tuple[list[Recording], list[str]]:
    """The recordings that a table lists or holds, and a note on each column of numbers that is not used.

    `features` names the feature columns, where they are known. Unless `labelled`, it needs no speakers.
    """
    if isinstance(source, Path | bytes):
        others = () if labelled else (*ROLES["file"], *map(heading, features or ()))
        table = read_table(source, name, frozenset((*ROLES["speaker"], *others)))
    else:
        table = Table.from_frame(source, name)
    text = _labels(table, labelled)
    splits = {split: split_name(split) for split in set(text["split"])}
    speakers, marks = map(speaker_name, text["speaker"]), map(splits.__getitem__, text["split"])
    labels = list(zip(speakers, text["group"], marks, strict=True))
    columns, left_out = (named_features(table, features), {}) if features else candidate_features(table)
    folder = source.parent if isinstance(source, Path) else Path.cwd()
    if any(text["file"]) and not features and _lists_audio(table, text["file"], columns, folder):
        if isinstance(source, bytes):
            raise HPSOError(
                f"{name} lists files, which did not come with it. Upload a zip of the speakers' folders."
            )
        return _listed(table, text["file"], labels, folder), []

    rows = defaultdict(list)
    recording_names = text["recording" if any(text["recording"]) else "file"]
    for row, key in enumerate(zip(recording_names, labels, strict=True)):
        rows[key].append(row)
    values = dict(zip(columns, table.numbers(columns).T, strict=True)) if columns else {}
    if labelled and not features:
        owners = np.empty(len(labels), int)
        for number, own in enumerate(rows.values()):
            owners[own] = number
        left_out |= {column: why for column in columns if (why := bookkeeping(values[column], owners))}
    advice = "To use it, name every feature column in features (--features)."
    notes = [
        f"{name}: The column {column} {why}, so it is not a feature. {advice}"
        for column, why in left_out.items()
    ]
    if not (columns := [column for column in columns if column not in left_out]):
        fault = f"{name} has the columns {', '.join(table.columns)}."
        raise HPSOError(" ".join([fault, "Add one called file, or columns of numbers.", *notes[:1]]))
    frames = np.column_stack([values[column] for column in columns])
    names = tuple(column.strip().casefold() for column in columns)
    return [
        Recording(
            "/".join(filter(None, [label[2], label[0], label[1], recording])) or name,
            frames[own],
            *label,
            names,
        )
        for (recording, label), own in rows.items()
    ], notes


def _labels(table: Table, labelled: bool) -> dict[str, list[str]]:
    """The text of each role's column, which is empty if there is none."""
    columns = {role: role_column(table, role) for role in ROLES}
    if not table.lines:
        raise HPSOError(f"{table.name} has no rows. Add them below its header.")
    if labelled and not columns["speaker"]:
        raise HPSOError(
            f"{table.name} has no speaker column. Give it a header such as file,speaker or speaker,c1,c2."
        )
    text = {
        role: table.text(column) if column else [""] * len(table.lines) for role, column in columns.items()
    }
    for role in ("speaker", "file", "recording", "split") if labelled else ("file", "recording"):
        if "" in text[role] and (role == "speaker" or any(text[role])):
            line = table.lines[text[role].index("")]
            raise HPSOError(
                f"{table.name}, line {line}: The {columns[role]} is empty. Fill it in, or remove the row."
            )
    if labelled:
        check_spellings(
            text["speaker"], lambda given: f"{table.name}, line {table.lines[text['speaker'].index(given)]}"
        )
    return text


def _lists_audio(table: Table, files: list[str], numeric: list[str], folder: Path) -> bool:
    """A manifest may carry numbers too, such as ages, but it does not repeat each file for every frame."""
    if not numeric or len(files) <= 2 * len(set(files)):
        return True
    if not {"end", "duration"} & time_columns(table).keys():
        return False
    spans = _spans(table, files, folder)
    return spans[0] is not None and bool(np.median(np.diff(np.array(spans))) >= LEAST_SEGMENT)


def _spans(table: Table, files: list[str], folder: Path) -> list[Any]:
    """Each row's first and last second, or None where the files are listed whole."""
    times = {}
    for role, (column, unit) in time_columns(table).items():
        if role == "duration" and time_columns(table).keys() != {"start", "duration"}:
            continue  # it only describes the file or segment
        times[role] = table.numbers([column])[:, 0] * SECONDS.get(unit, 1)
        if unit in SAMPLES:
            rates = {file: read_rate(find_file(folder, file), file) for file in set(files)}
            times[role] /= [rates[file] for file in files]
    if not times:
        return [None] * len(files)
    starts = times.get("start", np.zeros(len(files)))
    ends = times.get("end", starts + times.get("duration", np.inf))
    for row in np.flatnonzero((starts < 0) | (ends <= starts)).tolist():
        raise HPSOError(
            f"{table.name}, line {table.lines[row]}: It must start at 0 or later, and end after that."
        )
    return list(zip(starts.tolist(), ends.tolist(), strict=True))


def find_file(folder: Path, text: str) -> Path:
    """A listed file. Either slash will do, and either of Unicode's spellings of é."""
    if os.path.exists(path := folder / text.replace("\\", "/")):  # noqa: PTH110 - never raises
        return path
    found = Path()
    for part in path.parts:
        spellings = (found / unicodedata.normalize(form, part) for form in ("NFC", "NFD"))
        found = next(filter(os.path.exists, spellings), found / part)
    return found


def segment(file: str, source: Path | HPSOError, label: Label, span: tuple[float, float] | None) -> Recording:
    """A file, or a part of one. The parts of one file are a group, so that a split keeps them together."""
    if not span:
        return Recording(file, source, *label)
    speaker, group, split = label
    name = f"{file} [{span[0]:.10g} to {span[1]:.10g} s]"
    return Recording(name, source, speaker, group or file, split, span=span)


def _listed(table: Table, files: list[str], labels: list[Label], folder: Path) -> list[Recording]:
    """Paths start from the manifest's folder. A repeated row counts once."""
    recordings: dict[Any, Recording] = {}
    for line, file, label, span in zip(table.lines, files, labels, _spans(table, files, folder), strict=True):
        path = find_file(folder, file)
        first = recordings.setdefault((path, span, label[2]), segment(file, path, label, span))
        if first.speaker != label[0]:
            raise HPSOError(
                f"{table.name}, line {line}: {first.name} is listed for both {first.speaker} and {label[0]}. "
                "Remove one of the rows."
            )
    return list(recordings.values())
