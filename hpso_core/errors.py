"""The one error that bad input raises, and the one warning."""

from collections.abc import Sequence


class HPSOError(ValueError):
    """Bad input. The message names the input, the cause and the remedy."""


class HPSOWarning(UserWarning):
    """The job was done, but some of the input was left out. The message says what, and why."""

    notes: Sequence[str] = ()  # all that was used only in part, or passed over without being a recording
