"""Speakers that are named in their files' names, as in ann_01.wav or 7_bo_32.wav."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import PurePath

from hpso_core.errors import HPSOError
from hpso_core.speech.corpus.folders import AUDIO_SUFFIXES

WILDCARDS = {"{speaker}": "(.+?)", "*": ".*?", "#": r"\d+"}
MOST_PARTS = 4  # of a name, for which a message suggests a pattern


def some_of(names: Sequence[str]) -> str:
    return ", ".join(names[:3]) + ", …" * (len(names) > 3)


def speakers_by_pattern(file_names: list[str], pattern: str, corpus: str) -> list[str]:
    """Each file's speaker. The pattern is for the name without its ending: * is any text, and # a number."""
    if str(pattern).count("{speaker}") != 1:
        raise HPSOError(
            f"speaker_pattern is {pattern!r}, but it must hold {{speaker}} once, as in '{{speaker}}_*'."
        )
    if pattern.lower().endswith(AUDIO_SUFFIXES):
        pattern = pattern.rpartition(".")[0]
    pieces = re.split(r"(\{speaker\}|[*#])", pattern)
    expression = re.compile("".join(WILDCARDS.get(piece, re.escape(piece)) for piece in pieces))
    speakers = []
    for name in file_names:
        if not (found := expression.fullmatch(PurePath(name).stem)):
            raise HPSOError(
                f"{corpus}: {name} does not fit the pattern {pattern!r}. Rename it, or change the pattern."
            )
        speakers.append(found[1])
    return speakers


def _candidates(file_names: list[str]) -> Iterator[tuple[str, list[str]]]:
    """The usual patterns that fit every name, each with the speakers that it would give."""
    patterns = [
        f"{f'*{mark}' * place}{{speaker}}{end}"
        for mark in "_- ."
        for place in range(MOST_PARTS)
        for end in (f"{mark}*", "")
        if place or end
    ]
    seen = []
    for pattern in [*patterns, "{speaker}_#", "{speaker}#", "{speaker} (#)", "{speaker}"]:
        with suppress(HPSOError):
            if (speakers := sorted(set(speakers_by_pattern(file_names, pattern, "")))) not in seen:
                seen.append(speakers)
                yield pattern, speakers


def pattern_advice(file_names: list[str]) -> str:
    """How to say that the files' names hold the speakers, with the patterns that suit these names."""
    found = list(_candidates(file_names))
    repeated = [each for each in found if 1 < len(each[1]) < len(file_names)] or found
    choices = "; ".join(f"'{pattern}' for {some_of(speakers)}" for pattern, speakers in repeated[:MOST_PARTS])
    return f"If the files' names hold the speakers, set speaker_pattern (--speaker-pattern) to {choices}."


def may_name_speakers(file_names: list[str], folder: str) -> bool:
    """Whether some part of these names takes a few values over and over, as several speakers' names would."""
    if all(folder.casefold() in name.casefold() for name in file_names):
        return False
    return any(1 < len(speakers) <= len(file_names) / 2 for _, speakers in _candidates(file_names))
