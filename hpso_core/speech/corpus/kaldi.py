"""Kaldi's data folders: wav.scp lists the files, utt2spk the speakers, and segments any parts of files."""

import os
from collections import Counter
from math import inf
from pathlib import Path

from hpso_core.errors import HPSOError
from hpso_core.speech.corpus.layout import check_spellings, speaker_name, split_name
from hpso_core.speech.corpus.manifest import find_file, segment
from hpso_core.speech.corpus.recording import Recording
from hpso_core.speech.corpus.tables import MAX_TABLE_BYTES
from hpso_core.speech.decoding import opened_file


def kaldi_folders(source: Path) -> dict[str, Path]:
    """The data folder that `source` is or lies in, or else those of its splits, each under its split."""
    folder = source.parent if source.name in ("wav.scp", "utt2spk", "segments") else source
    if os.path.isfile(folder / "wav.scp"):  # noqa: PTH113 - never raises
        return {"": folder}
    found = sorted(listed.parent for listed in folder.glob("*/wav.scp")) if os.path.isdir(folder) else []  # noqa: PTH112
    return {split_name(each.name) if len(found) > 1 else "": each for each in found}


def kaldi_recordings(folder: Path, split: str) -> list[Recording]:
    files, speakers = _pairs(folder / "wav.scp"), _pairs(folder / "utt2spk")
    parts = _pairs(folder / "segments") if (folder / "segments").exists() else None
    check_spellings(speakers.values(), lambda _: str(folder / "utt2spk"))
    recordings = []
    for utterance in dict.fromkeys([*(files if parts is None else parts), *speakers]):
        try:
            file, *times = [utterance] if parts is None else parts[utterance].split()
            label, listed = (speaker_name(speakers[utterance]), "", split), files[file]
            span = (float(times[0]), inf if times[1] == "-1" else float(times[1])) if parts else None
        except LookupError, ValueError:
            raise HPSOError(
                f"{folder}: {utterance} is missing from one of its lists, or its line is incomplete."
            ) from None
        recordings.append(segment(file, _source(folder, file, listed), label, span))
    return recordings


def _source(folder: Path, file: str, listed: str) -> Path | HPSOError:
    if listed.endswith("|"):
        return HPSOError(
            f"{file}: wav.scp gives a command, which is never run. List the audio file's path instead."
        )
    # Kaldi's paths start from the recipe's folder, which is usually above the data folder.
    places = [find_file(start, listed) for start in (folder, *folder.parents[:2], Path.cwd())]
    return next(filter(os.path.exists, places), places[0])


def _pairs(path: Path) -> dict[str, str]:
    """Each line's first word, and the rest of it."""
    with opened_file(path, None, MAX_TABLE_BYTES) as file:
        lines = file.read().decode("utf-8-sig", "surrogateescape").splitlines()
    rows = [[*line.split(None, 1), ""] for line in lines if line.strip()]
    for key, count in Counter(row[0] for row in rows).items():
        if count > 1:
            raise HPSOError(f"{path} lists {key} {count} times. Remove all but one.")
    return {row[0]: row[1].strip() for row in rows}
