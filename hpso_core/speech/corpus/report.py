"""What was read from a corpus, and what was left out and why. Every interface shows these same facts."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass

from hpso_core.errors import HPSOWarning

MOST_SHOWN = 3  # in a warning
MOST_COLUMNS = 40


@dataclass(frozen=True)
class Report:
    speakers: int
    recordings: int
    seconds: float
    rate: int | None  # None for ready-made features
    columns: tuple[str, ...]  # the features' names, where a table gave them
    skipped: dict[str, str]  # why each recording or speaker could not be used, by name
    notes: list[str]  # on whatever else was left out, or used only in part

    def summary(self) -> str:
        used = f"Used {self.recordings:,} recording(s) of {self.speakers:,} speaker(s)"
        if self.rate:
            return f"{used}: {self.seconds:,.1f} s, at {self.rate / 1000:g} kHz."
        names = ", ".join(self.columns[:MOST_COLUMNS]) + ", …" * (len(self.columns) > MOST_COLUMNS)
        return f"{used}, as features{f' in {len(self.columns)} columns: {names}' if names else ''}."

    def __str__(self) -> str:
        return "\n".join([self.summary(), *self.skipped.values(), *self.notes])


def warn_of(skipped: Sequence[str], notes: Sequence[str], listed_in: str, stacklevel: int = 3) -> None:
    """One warning for all that was left out, at the line of the user's call."""
    if lines := [*skipped, *notes]:
        count = f"Skipped {len(skipped)} item(s). " if skipped else ""
        more = f"\n…and {len(lines) - MOST_SHOWN} more: see {listed_in}." if len(lines) > MOST_SHOWN else ""
        warning = HPSOWarning(count + "\n".join(lines[:MOST_SHOWN]) + more)
        warning.notes = notes
        warnings.warn(warning, stacklevel=stacklevel)
