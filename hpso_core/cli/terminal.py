"""What the commands share: options from settings, progress bars, tables and exit codes."""

import sys
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from inspect import isgeneratorfunction
from typing import Annotated, Any

import typer
lazy import pandas as pd

from hpso_core.errors import HPSOError, HPSOWarning
from hpso_core.settings import COVARIANCE_TYPE
from hpso_core.speech.settings import SPEAKER_LEVEL, SPEAKER_PATTERN, FrontEnd
from hpso_core.training.methods import Method
from hpso_core.user_code import import_named, remember

SOME_SKIPPED, FAILED = 1, 2
EXIT_CODES = "Exit code 0: done. 1: done, but some files could not be used. 2: failed. 130: interrupted."
CORPUS = (
    "A folder or zip of SPEAKER/FILE, a manifest, a Kaldi data folder, a feature table, or one of the names "
    "voices, japanese-vowels and librispeech-dev-clean."
)

CovarianceType = Annotated[
    str | None,
    typer.Option(metavar="TYPE", help=f"One of {', '.join(COVARIANCE_TYPE.choices)}. {COVARIANCE_TYPE.help}"),
]
SpeakerLevel = Annotated[
    int | None,
    typer.Option(min=SPEAKER_LEVEL.low, metavar="N", help=SPEAKER_LEVEL.help),
]
SpeakerPattern = Annotated[str | None, typer.Option(metavar="PATTERN", help=SPEAKER_PATTERN.help)]
Background = Annotated[
    str | None, typer.Option(metavar="CORPUS", help="Other people's speech, for the background models.")
]
Features = Annotated[
    str | None,
    typer.Option(metavar="A,B", help="A table's feature columns. By default, ids and times are left out."),
]
FrontEndOptions = Annotated[
    list[str] | None,
    typer.Option(
        "--front-end",
        metavar="NAME=VALUE",
        help="Change the features, as in n_cepstra=19, or give your own: function=MODULE:NAME.",
    ),
]


def parse(text: str) -> Any:
    """A number, true, false or none, or else the word itself."""
    text = text.strip()
    for kind in (int, float):
        with suppress(ValueError):
            return kind(text)
    return {"true": True, "false": False, "none": None}.get(text.lower(), text)


def parse_list(*texts: str) -> list[Any]:
    return [parse(part) for text in texts for part in text.split(",")]


def parse_pairs(texts: list[str] | None, read: Callable[[str], Any] = parse) -> dict[str, Any]:
    pairs = {}
    for text in texts or []:
        name, equals, value = text.partition("=")
        if not equals or name.strip() in pairs:
            raise HPSOError(f"Cannot use {text!r}. Give each setting once, as NAME=VALUE, such as w=0.5.")
        pairs[name.strip()] = read(value)
    return pairs


def parse_front_end(texts: list[str] | None) -> dict[str, Any]:
    changes = {name: _worded(name, value) for name, value in parse_pairs(texts).items()}
    if isinstance(reference := changes.get("function"), str):
        changes["function"] = remember(import_named(reference), reference)
    return changes


def parse_sweep(texts: list[str] | None) -> dict[str, list[Any]]:
    return {
        name: [_worded(name, each) for each in values]
        for name, values in parse_pairs(texts, parse_list).items()
    }


def _worded(name: str, value: Any) -> Any:
    """None is the word none where that is one of a front-end setting's choices."""
    spec = FrontEnd.specs().get(name)
    return "none" if value is None and spec and "none" in spec.choices else value


def parse_method(text: Any) -> Any:
    """A built-in method's name as it is, or the `Method` or the move that MODULE:NAME stands for."""
    if ":" not in str(text):
        return text
    found = import_named(text)
    if not isinstance(found, Method):
        found = Method(trainer=found) if isgeneratorfunction(found) else Method(move=found)
    return remember(found, text)


def printable(text: str) -> str:
    """A name may hold control characters, which a terminal would obey."""
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text)


def warn(message: str) -> None:
    print(printable(message), file=sys.stderr)


@contextmanager
def printing_notes() -> Iterator[None]:
    """Our warnings become plain lines. They leave out what was skipped, which `finish` names."""
    with warnings.catch_warnings():
        show_other = warnings.showwarning

        def show(message: Any, *where: Any) -> None:
            if isinstance(message, HPSOWarning):
                for note in message.notes:
                    warn(f"Note: {note}")
            else:
                show_other(message, *where)

        warnings.showwarning = show  # type: ignore[assignment]
        warnings.filterwarnings("always", category=HPSOWarning, module="hpso_core.cli")
        yield


def print_table(table: pd.DataFrame) -> None:
    """Text to the left and numbers to the right, with nothing cut short."""
    columns = []
    for name, values in table.items():
        numbers = values.dtype.kind == "f"
        cells = [
            printable(str(name)),
            *(f"{each:.3f}" if numbers else printable(str(each)) for each in values),
        ]
        width = max(map(len, cells))
        columns.append([cell.rjust(width) if numbers else cell.ljust(width) for cell in cells])
    for row in zip(*columns, strict=True):
        print("  ".join(row).rstrip())


def finish(skipped: Iterable[str], code: int = SOME_SKIPPED) -> None:
    """Name whatever could not be used, and exit to match."""
    reasons = list(skipped)
    for reason in reasons:
        warn(f"Skipped {reason}")
    if reasons:
        raise typer.Exit(code)
