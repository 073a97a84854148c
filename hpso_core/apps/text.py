"""What a page says in words: its sentence, its headings and its Python lines. All of it is escaped."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from html import escape
from typing import Any

import ipywidgets as widgets

from hpso_core.errors import HPSOError

TIE = 0.001  # nats per frame: two scores that are any closer may print alike


class Status(widgets.HTML):
    """The one sentence that says what happened, or what went wrong."""

    def __init__(self) -> None:
        super().__init__()
        self.text, self.is_error = "", False
        self.reword: Callable[[str], str] = str  # puts the package's messages into a page's own terms
        self.add_class("hpso-status")

    def say(self, text: str, *, error: bool = False) -> None:
        self.text, self.is_error = text, error
        role = 'role="alert" class="hpso-error"' if error else 'role="status"'
        self.value = f"<p {role}>{escape(text)}</p>" if text else ""

    @contextmanager
    def catching(self) -> Iterator[None]:
        """Show any exception here, since one raised in a callback or a thread appears nowhere.

        Use it as `with status.catching():`, or wrap a callback as `status.catching()(callback)`.
        """
        try:
            yield
        except HPSOError as error:
            self.say(self.reword(str(error)), error=True)
        except Exception as error:
            logging.getLogger(__name__).exception("A page failed")
            self.say(f"Something went wrong ({type(error).__name__}: {error}).", error=True)


class Code(widgets.HTML):
    """The Python lines that repeat the run on show. One click selects them all."""

    def __init__(self) -> None:
        super().__init__()
        self.text = ""
        self.add_class("hpso-code")

    def show(self, *lines: str) -> None:
        self.text = "\n".join(lines)
        self.value = f"<h2>Repeat this run in Python</h2><pre>{escape(self.text)}</pre>" if lines else ""


def call(function: str, *arguments: str, **keywords: Any) -> str:
    """A call as source text. `arguments` are source already; keywords are values, written with `repr`.

    >>> call("fit", "X", "16", method="em")
    "fit(X, 16, method='em')"
    """
    return (
        f"{function}({', '.join([*arguments, *(f'{name}={value!r}' for name, value in keywords.items())])})"
    )


def heading(title: str, note: str = "") -> widgets.HTML:
    """A section's title, with a line of explanation."""
    return widgets.HTML(f"<h2>{escape(title)}</h2><p>{escape(note)}</p>").add_class("hpso-heading")


def gap_words(gain: float, unit: str = " nats per frame") -> str:
    """Such as "0.020 nats per frame above", to stand between two names."""
    if abs(gain) < TIE:
        return "level with"
    return f"{abs(gain):.3f}{unit} {'above' if gain > 0 else 'below'}"


def times_words(ratio: float) -> str:
    """Such as "2.5 times" or "52 times"."""
    return f"{ratio:,.{0 if ratio >= 10 else 1}f} times"
