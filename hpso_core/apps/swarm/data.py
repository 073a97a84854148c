"""Where the Swarm page's points come from: a preset, or two columns of an uploaded table."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import islice
from typing import Any

import ipywidgets as widgets
import numpy as np
import pandas as pd

from hpso_core.apps.controls import choice, row
from hpso_core.apps.dashboard import Dashboard
from hpso_core.apps.transfer import Upload
from hpso_core.errors import HPSOError
from hpso_core.experiments.presets import MOST_ROWS, PRESETS, preset, sample_rows
from hpso_core.plots.style import shortened
from hpso_core.speech.corpus.tables import TABLE_SUFFIXES, Table, point_columns, read_table

TABLE, TABLE_COMPONENTS = "table", 4
LONGEST_LABEL = 28


@dataclass(frozen=True)
class Points:
    """A preset's `name`, or the name of a `table` and two of its `columns`."""

    name: str
    table: Table | None = None
    columns: tuple[str, str] = ("", "")

    @property
    def axis_labels(self) -> Sequence[str]:
        own = [shortened(column, LONGEST_LABEL) for column in self.columns]
        return own if self.table else preset(self.name).axis_labels

    def load(self) -> np.ndarray:
        """Only these two columns are read, so a fault in another does not matter."""
        if not self.table:
            return preset(self.name).X
        if self.columns[0] == self.columns[1]:
            raise HPSOError(f"Across and Up are both {self.columns[0]}. Choose two different columns.")
        return sample_rows(pd.DataFrame(self.table.numbers(list(self.columns)))).to_numpy()

    def code(self) -> tuple[list[str], str]:
        """The imports, and the line that makes `X`."""
        if not self.table:
            return ["from hpso_core import preset"], f"X = preset({self.name!r}).X"
        imports = [
            "from hpso_core.experiments.presets import sample_rows",
            "from hpso_core.speech.corpus.tables import read_points",
        ]
        return imports, f"X = sample_rows(read_points({self.name!r}, columns={list(self.columns)!r}))"

    @contextmanager
    def naming(self) -> Iterator[None]:
        """Trainers complain of "X" and its frames. Say that of the visitor's file and its rows."""
        try:
            yield
        except HPSOError as error:
            words = {"X": self.name, "frames": "rows"} if self.table else {}
            raise HPSOError(
                re.sub(r"\b(X|frames)\b", lambda word: words.get(word[0], word[0]), str(error))
            ) from None


def _is_whole(table: Table, column: str) -> bool:
    with suppress(HPSOError):
        return len(table.numbers([column])) > 0
    return False


class DataChooser(widgets.VBox):
    def __init__(self, page: Dashboard) -> None:
        self.page = page
        self.menu = choice(
            "Data", {label: name for name, label in PRESETS.items()}, help="The points to model."
        )
        self.across, self.up = (
            choice(label, [], help="A column of your table.") for label in ("Across", "Up")
        )
        self._note = widgets.Label().add_class("hpso-note")
        columns = row(self.across, self.up).add_class("hpso-pair")
        self._own = widgets.VBox([columns, self._note], layout={"display": "none"})
        self._table: Table | None = None
        self.upload = Upload(
            "Upload a CSV table", self._receive, page.status, accept=",".join(TABLE_SUFFIXES), limit_mb=100
        )
        super().__init__([self.menu, self._own, self.upload])
        self.add_class("hpso-controls")
        self.menu.observe(self._choose, "value")
        page.follow(self.across, self.up)

    @property
    def points(self) -> Points:
        if self.menu.value != TABLE or self._table is None:
            return Points(self.menu.value)
        return Points(self._table.name, self._table, (self.across.value, self.up.value))

    def _choose(self, _: Any = None) -> None:
        own = self.menu.value == TABLE
        self._own.layout.display = None if own else "none"
        self.page.controls.suggest(
            **{"n_components": TABLE_COMPONENTS} if own else preset(self.menu.value).settings
        )

    def _receive(self, files: list[tuple[str, bytes]]) -> None:
        self.page.stop()  # or the run's next sentence would replace a refusal
        self.page.worker.errand(lambda: self._load(*files[0]), ready=lambda: False)

    def _load(self, name: str, content: bytes) -> None:
        self.page.status.say(f"Reading {name}…")
        table = read_table(content, name)
        if len(columns := point_columns(table)) < 2:
            raise HPSOError(f"{name} has only one column of numbers. This page needs two: across and up.")
        whole = list(islice((column for column in columns if _is_whole(table, column)), 2))
        first = whole if len(whole) == 2 else columns[:2]
        self._table, rows = table, len(table.lines)
        self._note.value = f"{rows:,} rows" + f", sampled to {MOST_ROWS:,}" * (rows > MOST_ROWS)
        for menu, column in zip((self.across, self.up), first, strict=True):
            menu.options = columns
            menu.value = column
        self.menu.options = [*self.menu.options[: len(PRESETS)], ("Your table", TABLE)]
        self.menu.value = TABLE
        self._choose()
