"""Check a student's function, and say what is wrong with it without giving the answer away."""

from collections.abc import Callable, Iterator
from copy import deepcopy
from dataclasses import dataclass
from html import escape
from typing import Any

import numpy as np

from hpso_core.plots.style import FAINT, GREEN, ORANGE

Case = tuple[tuple[Any, ...], Any]  # a function's arguments, and what it should return


@dataclass(frozen=True, repr=False)
class Feedback:
    """What `check` found. It is true if the function passed."""

    verdict: str
    reason: str

    def __bool__(self) -> bool:
        return self.verdict == "Correct"

    def __repr__(self) -> str:
        return f"{self.verdict}. {self.reason}"

    def _repr_html_(self) -> str:
        colour = {"Correct": GREEN, "Not yet": ORANGE}.get(self.verdict, FAINT)
        style = f"border-left: 4px solid {colour}; padding: 4px 12px; margin: 8px 0; font-size: 16px"
        return f'<p style="{style}"><b>{self.verdict}.</b> {escape(self.reason)}</p>'


def check(function: Callable[..., Any], *cases: Case, hint: str = "", tolerance: float = 1e-3) -> Feedback:
    """Try `function` on each case. Nothing is raised, so an unsolved exercise does not stop "Run All".

    `tolerance` is the relative error allowed. A `hint` follows a wrong attempt. It can be read in the cell
    before that, so the lessons fold theirs under the exercise instead.

    >>> check(abs, ((-2,), 2), ((3,), 3))
    Correct. abs gives the expected answer.
    """
    name, answers = function.__name__, [_attempt(function, arguments) for arguments, _ in cases]
    expected = [wanted for _, wanted in cases]
    for number, (answer, wanted) in enumerate(zip(answers, expected, strict=True)):
        if answer is None or answer is ...:
            return Feedback("Your turn", f"Make {name} return its answer, and run this cell again.")
        if fault := _fault(answer, wanted, tolerance, list(zip(answers, expected, strict=True))):
            progress = f"It passes {number} of {len(cases)} cases, then fails. " if number else ""
            return Feedback("Not yet", f"{progress}{fault}" + f" Hint: {hint}" * bool(hint))
    return Feedback("Correct", f"{name} gives the expected answer.")


def _attempt(function: Callable[..., Any], arguments: tuple[Any, ...]) -> Any:
    """The answer, or the exception in its place."""
    try:
        with np.errstate(all="ignore"):
            return function(*deepcopy(arguments))  # a wrong attempt must not spoil the lesson's data
    except Exception as error:
        return error


def _fault(answer: Any, expected: Any, tolerance: float, every_case: list[tuple[Any, Any]]) -> str:
    """What is wrong with an answer, or "" if nothing is. `every_case` pairs each answer with its own."""
    if isinstance(answer, Exception):
        return f"It raised {type(answer).__name__}: {str(answer).strip().rstrip('.')}."
    if isinstance(expected, tuple):
        if not _has_parts(answer, expected):
            return f"It should return {len(expected)} things, separated by commas."
        for place in range(len(expected)):
            parts = [
                (got[place], right[place]) if _has_parts(got, right, len(expected)) else (None, 0)
                for got, right in every_case
            ]
            if fault := _fault(answer[place], expected[place], tolerance, parts):
                return f"Look at result {place + 1}. {fault}"
        return ""
    if isinstance(expected, str):
        return "" if isinstance(answer, str) and answer == expected else f"It returned {answer!r}."
    try:
        got = np.asarray(answer, dtype=float)
    except TypeError, ValueError:
        return f"It returned a {type(answer).__name__}, where numbers were expected."
    wanted = np.asarray(expected, dtype=float)
    if got.shape != wanted.shape:
        return f"It returned {_shape(got)}, but {_shape(wanted)} was expected. Check each sum and its axis."
    right = _close(got, wanted, tolerance)
    if right.all():
        return ""
    if not np.isfinite(got[~right]).all():
        return "It returned nan or inf. Look for a division by zero, or the logarithm of zero or less."
    first = np.unravel_index(np.argmin(right), right.shape)
    where = f" at {list(map(int, first))}" if first else ""
    return (
        _slip(every_case, tolerance)
        or f"It returned {got[first]:.5g}{where}, but {wanted[first]:.5g} was expected."
    )


def _has_parts(answer: Any, expected: Any, count: int = 0) -> bool:
    return (
        isinstance(answer, tuple | list)
        and isinstance(expected, tuple)
        and len(answer) == len(expected) >= count
    )


def _shape(array: np.ndarray) -> str:
    return f"an array of shape {array.shape}" if array.ndim else "one number"


def _close(got: np.ndarray, wanted: np.ndarray, tolerance: float) -> np.ndarray:
    slack = 1e-3 * tolerance * np.abs(wanted[np.isfinite(wanted)]).max(initial=1e-6)
    return np.isclose(got, wanted, rtol=tolerance, atol=slack)


def _slip(every_case: list[tuple[Any, Any]], tolerance: float) -> str:
    """The common slip that explains every number of every case, if one does."""
    try:
        got, wanted = (
            np.concatenate([np.ravel(each).astype(float) for each in side])
            for side in zip(*every_case, strict=True)
        )
    except TypeError, ValueError:
        return ""
    if got.shape == wanted.shape and len(np.unique(wanted)) > 1:  # one number fits many slips by chance
        with np.errstate(all="ignore"):
            for mended, advice in _common_slips(got, wanted):
                if _close(mended, wanted, tolerance).all():
                    return advice
    return ""


def _common_slips(got: np.ndarray, wanted: np.ndarray) -> Iterator[tuple[np.ndarray, str]]:
    """The answer with each common slip undone, and what to say if that makes it right."""
    yield -got, "The sign is the wrong way round."
    yield np.log(got), "A logarithm is missing."
    yield np.exp(got), "There is one logarithm too many."
    yield got**2, "That is the square root of the answer."
    yield np.sqrt(got), "That is the square of the answer."
    factor, offset = np.abs(got).sum() / np.abs(wanted).sum(), np.mean(got - wanted)
    yield got / factor, f"Every number is {factor:.4g} times what it should be."
    yield got - offset, f"Every number is off by {offset:+.4g}."
