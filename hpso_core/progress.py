"""How a long job says how far it has come: a bar in a terminal or a notebook, or a function of your own."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from tqdm import tqdm

QUIET_SECONDS = 1  # a quicker job shows no bar


@dataclass(frozen=True)
class Progress:
    stage: str  # such as "Reading" or "Training"
    done: int
    total: int


Watcher = bool | Callable[[Any], object] | None  # what a `progress` argument takes


@contextmanager
def watching(progress: Watcher) -> Iterator[Callable[[Progress], object]]:
    """A function to call with each `Progress`: the user's own, or a bar if `progress` is True."""
    if callable(progress) or not progress:
        yield progress or (lambda _: None)
        return
    # A bar of text leaves no dead widget in a saved notebook. Elsewhere it is drawn only on a terminal.
    in_notebook = type(sys.stdout).__module__.startswith("ipykernel")
    where: dict[str, Any] = {"file": sys.stdout} if in_notebook else {"disable": None}
    with tqdm(leave=False, delay=QUIET_SECONDS, unit="", **where) as bar:

        def show(now: Progress) -> None:
            if not bar.disable and (now.stage, now.total) != (bar.desc, bar.total):
                bar.set_description_str(now.stage, refresh=False)
                bar.total, bar.n, bar.last_print_n = now.total, 0, 0
            bar.update(now.done - bar.n)

        yield show
