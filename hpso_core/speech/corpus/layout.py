"""Read speaker, group and split from the folders that a corpus's files lie in."""

import re
import unicodedata
from collections import defaultdict

from hpso_core.errors import HPSOError
from hpso_core.speech.corpus.folders import Parts

SPLIT = re.compile(
    r"(train(ing)?|enroll?(ment)?|test(ing)?|dev|val(id(ation)?)?|eval(uation)?)([-_ ].*|set)?", re.I
)
SESSION = re.compile(
    r"(ch|chap|chapter|book|ses|sess|session|take|day|visit|mic)[-_ ]?\d+|\d{4}-\d\d-\d\d", re.I
)
CATEGORY = re.compile(r"dr\d|(dialect|region|accent)[-_ ]?\d+|(fe)?males?|(wo)?men", re.I)
CONTAINER = re.compile(r"wavs?\d*|flac|mp3|audio|data(set)?|corpus|recordings|speakers|voices", re.I)
SPEAKER = re.compile(r"(speaker|spk|actor)[-_ ]?\d+|id\d{5}", re.I)


def speaker_name(text: str) -> str:
    """macOS spells é as two characters, and a keyboard as one."""
    return unicodedata.normalize("NFC", text)


def split_name(text: str) -> str:
    """One spelling for each of "train" and "test"; other splits keep their own names."""
    name = unicodedata.normalize("NFKC", text).strip().lower()
    if re.fullmatch(r"(train(ing)?|enroll?(ment)?)([-_ ]?(set|data))?", name):
        return "train"
    return "test" if re.fullmatch(r"test(ing)?([-_ ]?(set|data))?", name) else name


def label_files(
    files: list[Parts], name: str, speaker_level: int | None, zipped: bool
) -> list[tuple[str, str, str]]:
    """Each file's speaker, group and split. `speaker_level` counts folders from 1, at the top."""
    shallowest, deepest = min(files, key=len), max(files, key=len)
    levels = [sorted({parts[level] for parts in files}) for level in range(len(shallowest) - 1)]
    splits = [  # Dev and Val may be people
        level
        for level, names in enumerate(levels)
        if _all(SPLIT, names) and (level < len(levels) - 1 or "train" in map(split_name, names))
    ]
    if speaker_level is not None and speaker_level < 1:
        raise HPSOError(f"speaker_level is {speaker_level}, but the top folders are level 1.")
    if len(levels) < (speaker_level or len(splits) + 1):
        raise HPSOError(
            f"{name}: {'/'.join(shallowest)} is in no speaker's folder"
            f"{f' at level {speaker_level}' if speaker_level else ''}. "
            "Give each speaker a folder, as in SPEAKER/FILE, or list the files in a CSV manifest."
        )
    speaker = speaker_level - 1 if speaker_level else _speaker_level(files, levels, splits, zipped)
    if speaker is None:
        choices = "; ".join(
            f"{level} for {', '.join(names[:3])}{', …' * (len(names) > 3)}"
            for level, names in enumerate(levels, 1)
        )
        raise HPSOError(
            f"{name}: Which level of folders names the speakers in {'/'.join(deepest)}? "
            f"Set speaker_level (--speaker-level) to {choices}."
        )
    splits = [level for level in splits if level != speaker and len(levels[level]) > 1]
    categories = [level for level in range(speaker) if _all(CATEGORY, levels[level])]
    homes = defaultdict(set)
    for parts in files:
        homes[parts[speaker]].add(tuple(parts[level] for level in categories))
    if all(len(home) == 1 for home in homes.values()):  # otherwise male/01 and female/01 are two people
        categories = []
    no_group = {speaker, *splits, *(level for level, names in enumerate(levels) if len(names) == 1)}
    return [
        (
            speaker_name("/".join(parts[level] for level in [*categories, speaker])),
            "/".join(part for level, part in enumerate(parts[:-1]) if level not in no_group),
            split_name(parts[splits[0]]) if splits else "",
        )
        for parts in files
    ]


def _all(pattern: re.Pattern[str], names: list[str]) -> bool:
    return all(pattern.fullmatch(name) for name in names)


def _speaker_level(
    files: list[Parts], levels: list[list[str]], splits: list[int], zipped: bool
) -> int | None:
    """The level that must be the speakers', or None if more than one could be."""
    if len(levels) > 1 and all(
        len(parts) == len(levels) + 1 and re.fullmatch(r"(\d+)/(\d+)/\1-\2-\d+\.\w+", "/".join(parts[-3:]))
        for parts in files
    ):
        return len(levels) - 2  # LibriSpeech repeats SPEAKER-CHAPTER in each file's name
    possible = [
        level
        for level, names in enumerate(levels)
        if level not in splits and not any(_all(pattern, names) for pattern in (SESSION, CATEGORY, CONTAINER))
    ]
    named = [level for level in possible if _all(SPEAKER, levels[level])]
    if len(named) == 1:
        return named[0]
    # A lone folder round everything may be one speaker's, unless it holds the splits or is the zipped folder.
    while len(possible) > 1 and len(levels[possible[0]]) == 1:
        if not ((zipped and possible[0] == 0) or any(split > possible[0] for split in splits)):
            return None
        possible.pop(0)
    if len(possible) != 1 or (zipped and possible == [0] and len(levels[0]) == 1):
        return None
    # Where only some files lie deeper, a stray file may be hiding the speakers' level.
    deeper = {part for parts in files for part in parts[len(levels) : -1]}
    return (
        possible[0] if all(SESSION.fullmatch(part) or CONTAINER.fullmatch(part) for part in deeper) else None
    )
