"""What a visitor can do to the studio's voices. Each edit returns the new roster, and what it did."""

from collections.abc import Mapping, Sequence
from itertools import count

from hpso_core.apps.studio.roster import (
    MIN_SECONDS,
    MIN_SPEECH,
    VOICE_MINUTES,
    Loaded,
    Recorded,
    Roster,
    Sounds,
    bundled_voice,
    checked_name,
    joined,
    seconds,
    speech_seconds,
)
from hpso_core.errors import HPSOError
from hpso_core.speakers.system import SpeakerID
from hpso_core.speech.audio import Audio
from hpso_core.speech.corpus import load_corpus
from hpso_core.speech.corpus.file_names import speakers_by_pattern
from hpso_core.speech.corpus.folders import is_zip
from hpso_core.speech.corpus.recording import Recording
from hpso_core.speech.corpus.sources import load_audio

Files = Sequence[tuple[str, bytes]]
Edited = tuple[Roster, str]


class PartlyDone(HPSOError):
    """Some recordings were unusable, and `edited` has the rest."""

    def __init__(self, message: str, edited: Edited) -> None:
        super().__init__(message)
        self.edited = edited


def record(roster: Roster, typed: str, audio: Audio) -> Edited:
    spare = next(name for number in count(1) if (name := f"Voice {number}") not in roster.names)
    return _add(roster, [Recording("The recording", audio, typed.strip() or spare)])


def upload(
    roster: Roster, typed: str, files: Files, speaker_level: int | None, speaker_pattern: str | None = None
) -> Edited:
    """A zip names its own speakers. Other files go to the typed name, or else by their own names."""
    recordings: list[Recording] = []
    faults: list[str] = []
    for name, content in files:
        if is_zip(content):
            corpus = load_corpus(
                content, speaker_level=speaker_level, speaker_pattern=speaker_pattern, name=name
            )
            recordings += corpus.for_training()
            faults += [*dict(corpus.skipped).values(), *corpus.notes]
        else:
            speaker = typed.strip() or speakers_by_pattern([name], speaker_pattern or "{speaker}", "Files")[0]
            recordings.append(Recording(name, content, speaker))
    return _add(roster, recordings, faults)


def add_bundled(roster: Roster, name: str) -> Edited:
    _need_free(roster, name)
    return roster.adding({name: bundled_voice(name)}), f"Added {name}."


def remove(roster: Roster, name: str) -> Edited:
    return roster.without(name) if name in roster.names else roster, f"Removed {name}."


def clear(roster: Roster) -> Edited:
    return Recorded({}) if roster.names else roster, "Removed everyone."


def rename(roster: Roster, old: str, typed: str) -> Edited:
    if old not in roster.names:
        raise HPSOError(f"{old} is no longer enrolled.")
    if (new := checked_name(typed)) != old:
        _need_free(roster, new)
    return roster.renamed(old, new), f"Renamed {old}."


def load(roster: Roster, files: Files) -> Edited:
    ((name, content),) = files
    try:
        system = SpeakerID.load(content)
    except HPSOError as error:
        raise HPSOError(f"{name}: {error}") from None
    if system.voices.extractor.rate is None:
        raise HPSOError(f"{name} was enrolled from features, so it cannot score sound. Load another file.")
    return Loaded(system), f"Loaded {name}. Undo brings back the last voices."


def _need_free(roster: Roster, name: str) -> None:
    if name in roster.names:
        raise HPSOError(f"{name} is already enrolled. Remove or rename that voice first.")


def _add(roster: Roster, recordings: Sequence[Recording], earlier_faults: Sequence[str] = ()) -> Edited:
    grown: dict[str, Sounds] = {}
    faults = list(earlier_faults)
    for recording in recordings:
        try:
            audio = load_audio(recording)
            name = checked_name(recording.speaker)
            grown[name] = joined({**roster.sounds, **grown}, name, audio)
        except HPSOError as error:
            faults.append(f"{recording.name}: {str(error).removeprefix(f'{recording.name}: ')}")
        else:
            faults += [f"{recording.name}: {audio.shortfall}"] if audio.shortfall else []
            Recorded({}).adding(grown)  # refuses a huge zip before it is all decoded
    for name, sounds in list(grown.items()):
        if seconds(sounds) < MIN_SECONDS:
            faults.append(
                f"{name} has {seconds(grown.pop(name)):.1f} s, and needs {MIN_SECONDS}. Record more."
            )
        elif name not in roster.names and (speech := speech_seconds(sounds)) < MIN_SPEECH:
            del grown[name]
            faults.append(f"{name} has {speech:.1f} s of speech between the pauses. Read a whole sentence.")
    fault = " ".join(faults[:1]) + f" ({len(faults) - 1} more could not be used.)" * (len(faults) > 1)
    if not grown:
        raise HPSOError(fault)
    edited = roster.adding(grown), _enrolled(roster, grown)
    if faults:
        raise PartlyDone(fault, edited)
    return edited


def _enrolled(before: Roster, grown: Mapping[str, Sounds]) -> str:
    who = next(iter(grown)) if len(grown) == 1 else f"{len(grown)} voices"
    full = max(map(seconds, grown.values())) > 60 * VOICE_MINUTES - 1
    done = "Added to" if set(grown) <= set(before.names) else "Enrolled"
    return f"{done} {who}" + f", from the first {VOICE_MINUTES} minutes" * full + "."
