"""Read speaker, group and split from the folders that a corpus's files lie in."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import NamedTuple

from hpso_core.errors import HPSOError
from hpso_core.speech.corpus.file_names import may_name_speakers, pattern_advice, some_of, speakers_by_pattern
from hpso_core.speech.corpus.folders import Parts
from hpso_core.speech.corpus.recording import MICROPHONE

SPLIT = re.compile(
    r"(train(ing)?|enroll?(ment)?|test(ing)?|dev|val(id(ation)?)?|eval(uation)?)([-_ ].*|set)?", re.I
)
SESSION = re.compile(
    r"(ch|chap|chapter|book|ses|sess|session|take|day|week|visit|mic|room|part|round|trial)[-_ ]?\d+"
    r"|\d{4}-\d\d-\d\d"
    r"|(mon|tues|wednes|thurs|fri|satur|sun|yester|to)day|mon|tue|wed|thu|fri|morning|afternoon|evening|night"
    r"|clean|quiet|noisy|(tele)?phone|laptop|headset|backups?|copy|old|originals?",
    re.I,
)
CATEGORY = re.compile(r"dr\d|(dialect|region|accent)[-_ ]?\d+|(fe)?males?|(wo)?men", re.I)
CONTAINER = re.compile(r"wavs?\d*|flac|mp3|audio|data(set)?|corpus|recordings|speakers|voices", re.I)
# Words that make a folder's name that of a collection, and not of a person.
COLLECTION = re.compile(
    r"audio|wav|flac|mp3|clip|sample|sound|record|speech|voice|speaker|data|corp(us|ora)|file|folder"
    r"|archive|upload|class|course|student|people|group|team|project|study|experiment|train|test|enrol"
    r"|(^|[^a-z])(set|lab|db)\b",
    re.I,
)
FEW_FOLDERS = 4  # so few inside one folder might be one person's sittings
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


def check_spellings(speakers: Iterable[str], where: Callable[[str], str]) -> None:
    """Refuse names that differ only as a slip in typing would, or one person would become two."""
    first: dict[str, str] = {}
    for given in dict.fromkeys(speakers):
        name = speaker_name(given)
        visible = "".join(filter(str.isprintable, unicodedata.normalize("NFKC", name)))
        earlier = first.setdefault(visible.casefold().strip(". "), name)
        if earlier != name:
            raise HPSOError(
                f"{where(given)}: The speaker {name!r} looks like {earlier!r}. "
                "Spell them alike if they are one person, or further apart if not."
            )


class Labels(NamedTuple):
    files: list[tuple[str, str, str]]  # each file's speaker, group and split
    level: int | None  # of the folders that name the speakers, from 0, unless the files' names do


def label_files(
    files: list[Parts], name: str, speaker_level: int | None, speaker_pattern: str | None, zipped: bool
) -> Labels:
    """Read each file's labels from its folders or, with `speaker_pattern`, its speaker from its name."""
    levels = [sorted({parts[level] for parts in files}) for level in range(min(map(len, files)) - 1)]
    splits = [  # Dev and Val may be people
        level
        for level, names in enumerate(levels)
        if _all(SPLIT, names) and (level < len(levels) - 1 or "train" in map(split_name, names))
    ]
    if speaker_pattern:
        if speaker_level:
            raise HPSOError("speaker_level and speaker_pattern both say where the speaker is. Give only one.")
        speaker, speakers = None, speakers_by_pattern([parts[-1] for parts in files], speaker_pattern, name)
    else:
        speaker = _chosen_level(files, levels, splits, name, speaker_level, zipped)
        speakers = _folder_speakers(files, levels, speaker)
    # Beside a folder called train or test, one called trian is a split too, which `Corpus` will question.
    splits = [
        level
        for level, names in enumerate(levels)
        if level != speaker
        and len(names) > 1
        and (level in splits or {"train", "test"} & set(map(split_name, names)))
    ]
    no_group = {speaker, *splits, *(level for level, names in enumerate(levels) if len(names) == 1)}
    check_spellings(speakers, lambda _: name)
    groups = (
        "/".join(
            part
            for level, part in enumerate(parts[:-1])
            if level not in no_group and not MICROPHONE.fullmatch(part)
        )
        for parts in files
    )
    marks = (split_name(parts[splits[0]]) if splits else "" for parts in files)
    return Labels(list(zip(map(speaker_name, speakers), groups, marks, strict=True)), speaker)


def _chosen_level(
    files: list[Parts], levels: list[list[str]], splits: list[int], name: str, given: int | None, zipped: bool
) -> int:
    """The level of the speakers' folders, from 0, or an error that asks for it."""
    if given is not None and given < 1:
        raise HPSOError(f"speaker_level is {given}, but the top folders are level 1.")
    shallowest, deepest = min(files, key=len), max(files, key=len)
    by_name = pattern_advice([parts[-1] for parts in files])
    if len(levels) < (given or len(splits) + 1):
        where = f" at level {given}" if given else ""
        raise HPSOError(
            f"{name}: {'/'.join(shallowest)} is in no speaker's folder{where}. "
            f"Give each speaker a folder, as in SPEAKER/FILE, or list the files in a CSV manifest. {by_name}"
        )
    level = given - 1 if given else _speaker_level(files, levels, splits, zipped)
    if level is None:
        choices = "; ".join(f"{number} for {some_of(names)}" for number, names in enumerate(levels, 1))
        raise HPSOError(
            f"{name}: Which level of folders names the speakers in {'/'.join(deepest)}? "
            f"Set speaker_level (--speaker-level) to {choices}. {by_name}"
        )
    return level


def _folder_speakers(files: list[Parts], levels: list[list[str]], speaker: int) -> list[str]:
    categories = [level for level in range(speaker) if _all(CATEGORY, levels[level])]
    homes = defaultdict(set)
    for parts in files:
        homes[parts[speaker]].add(tuple(parts[level] for level in categories))
    if all(len(home) == 1 for home in homes.values()):  # otherwise male/01 and female/01 are two people
        categories = []
    return ["/".join(parts[level] for level in [*categories, speaker]) for parts in files]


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
    # A lone folder round everything may be one speaker's, unless it holds the splits or is a zipped corpus.
    while len(possible) > 1 and len(levels[possible[0]]) == 1:
        lone, inside = levels[possible[0]][0], levels[possible[1]]
        is_corpus = zipped and possible[0] == 0 and (COLLECTION.search(lone) or len(inside) > FEW_FOLDERS)
        if not (is_corpus or any(split > possible[0] for split in splits)):
            return None
        possible.pop(0)
    if len(possible) != 1:
        return None
    lone, *others = levels[possible[0]]
    if not others and (
        (zipped and possible == [0])
        or COLLECTION.search(lone)
        or may_name_speakers([parts[-1] for parts in files], lone)
    ):
        return None
    # Where only some files lie deeper, a stray file may be hiding the speakers' level.
    deeper = {part for parts in files for part in parts[len(levels) : -1]}
    return (
        possible[0] if all(SESSION.fullmatch(part) or CONTAINER.fullmatch(part) for part in deeper) else None
    )
