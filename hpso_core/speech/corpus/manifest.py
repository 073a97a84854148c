"""A corpus as a table: a manifest has a row per file, and a feature table a row per frame."""

import unicodedata
from collections import defaultdict
from pathlib import Path

import pandas as pd

from hpso_core.errors import HPSOError
from hpso_core.speech.corpus.layout import speaker_name, split_name
from hpso_core.speech.corpus.recording import Recording
from hpso_core.speech.corpus.tables import Table, heading, is_row_number, read_table

# The headings that each role answers to, best first.
ROLES = {
    "speaker": ("speaker", "speakerid", "speakername", "spk", "spkid", "label"),
    "file": ("file", "path", "filename", "filepath", "audio", "wav"),
    "recording": ("recording", "recordingid", "utterance", "utteranceid", "utt", "uttid"),
    "group": ("group", "chapter", "chapterid", "session", "sessionid"),
    "split": ("split", "set", "subset", "partition"),
}
POSITIONS = {"frame", "frameindex", "index", "id", "row", "time", "seconds"}  # numbers, but not features
SEGMENTS = {"start", "end", "offset", "starttime", "endtime"}


def table_recordings(source: Path | bytes | pd.DataFrame, name: str) -> list[Recording]:
    """The recordings that a CSV file or a DataFrame lists or holds."""
    if isinstance(source, Path | bytes):
        table = read_table(source, name, frozenset(ROLES["speaker"]))
    else:
        table = Table.from_frame(source, name)
    columns = {role: _column(table, headings) for role, headings in ROLES.items()}
    if not columns["speaker"] or not table.lines:
        raise HPSOError(f"{name} needs a column called speaker, and at least one row.")
    text = {
        role: table.text(column) if column else [""] * len(table.lines) for role, column in columns.items()
    }
    for role, column in columns.items():
        if column and role != "group" and "" in text[role] and (role == "speaker" or any(text[role])):
            line = table.lines[text[role].index("")]
            raise HPSOError(f"{name}, line {line}: The {column} is empty. Fill it in, or remove the row.")
    _check_spellings(text["speaker"], table)
    splits = {split: split_name(split) for split in set(text["split"])}
    labels = list(
        zip(
            map(speaker_name, text["speaker"]),
            text["group"],
            map(splits.__getitem__, text["split"]),
            strict=True,
        )
    )

    reserved = POSITIONS.union(*ROLES.values())
    features = [
        each for each in table.numeric_columns() if heading(each) not in reserved and not is_row_number(each)
    ]
    if any(text["file"]) and any(heading(column) in SEGMENTS for column in table.columns):
        raise HPSOError(f"{name} has start or end times, but files are used whole. Save each part as a file.")
    # A manifest may carry numbers too, such as ages, but it does not repeat each file for every frame.
    if any(text["file"]) and not (features and len(labels) > 2 * len(set(text["file"]))):
        if isinstance(source, bytes):
            raise HPSOError(
                f"{name} lists files, which did not come with it. Upload a zip of the speakers' folders."
            )
        return _listed(table, text["file"], labels, source.parent if isinstance(source, Path) else Path.cwd())
    if not features:
        raise HPSOError(
            f"{name} has the columns {', '.join(table.columns)}. Add one called file, or columns of numbers."
        )
    values, rows = table.numbers(features), defaultdict(list)
    for row, key in enumerate(
        zip(text["recording" if columns["recording"] else "file"], labels, strict=True)
    ):
        rows[key].append(row)
    names = tuple(each.strip().casefold() for each in features)
    return [
        Recording(
            "/".join(filter(None, [label[2], label[0], label[1], recording])), values[frames], *label, names
        )
        for (recording, label), frames in rows.items()
    ]


def _check_spellings(speakers: list[str], table: Table) -> None:
    """Refuse names that differ only as a slip in typing would, or one person would become two."""
    first: dict[str, str] = {}
    for given in dict.fromkeys(speakers):
        name = speaker_name(given)
        earlier = first.setdefault(unicodedata.normalize("NFKC", name).casefold().rstrip("."), name)
        if earlier != name:
            raise HPSOError(
                f"{table.name}, line {table.lines[speakers.index(given)]}: The speaker {name!r} looks like "
                f"{earlier!r}. Spell them alike if they are one person, or further apart if not."
            )


def _column(table: Table, headings: tuple[str, ...]) -> str | None:
    for wanted in headings:
        found = [column for column in table.columns if heading(column) == wanted]
        if len(found) > 1:
            raise HPSOError(f"{table.name} has the columns {' and '.join(found)}. Rename or remove one.")
        if found:
            return found[0]
    return None


def _listed(
    table: Table, files: list[str], labels: list[tuple[str, str, str]], folder: Path
) -> list[Recording]:
    """Paths start from the manifest's folder, with either kind of slash. A repeated row counts once."""
    recordings: dict[tuple[Path, str], Recording] = {}
    for line, file, (speaker, group, split) in zip(table.lines, files, labels, strict=True):
        path = folder / file.replace("\\", "/")
        first = recordings.setdefault((path, split), Recording(file, path, speaker, group, split))
        if first.speaker != speaker:
            raise HPSOError(
                f"{table.name}, line {line}: {file} is listed for both {first.speaker} and {speaker}. "
                "Remove one of the rows."
            )
    return list(recordings.values())
