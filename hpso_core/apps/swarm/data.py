"""Where the Swarm page's points come from: a preset, or two columns of an uploaded table."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import ipywidgets as widgets
import pandas as pd

from hpso_core.apps.controls import choice, row
from hpso_core.apps.transfer import Upload
from hpso_core.apps.worker import Worker
from hpso_core.errors import HPSOError
from hpso_core.experiments.presets import MOST_ROWS, PRESETS, Preset, preset, sample_rows
from hpso_core.plots.style import shortened
from hpso_core.speech.corpus.tables import TABLE_SUFFIXES, read_points

TABLE, TABLE_COMPONENTS = "table", 4
LONGEST_LABEL = 28


class DataChooser(widgets.VBox):
    """`changed(n_components=...)` is called for new points, with the number of components to start from."""

    def __init__(self, worker: Worker, changed: Callable[..., object]) -> None:
        self.worker, self.changed = worker, changed
        self.menu = choice(
            "Data", {label: name for name, label in PRESETS.items()}, help="The points to model."
        )
        self.across, self.up = (
            choice(label, [], help="A column of your table.") for label in ("Across", "Up")
        )
        self._columns, self._note = row(self.across, self.up).add_class("hpso-pair"), widgets.Label()
        self._table: pd.DataFrame | None = None
        self._filename, self._loading = "", False
        self._chosen: tuple[Any, Preset] | None = None
        self._upload = Upload(
            "Upload a CSV table", self._receive, worker.status, accept=",".join(TABLE_SUFFIXES), limit_mb=100
        )
        super().__init__([self.menu, self._upload])
        self.add_class("hpso-controls")
        self._note.add_class("hpso-note")
        for menu in (self.menu, self.across, self.up):
            menu.observe(self._choose, "value")

    @property
    def points(self) -> Preset:
        """The same object for as long as the choice stands. Raises `HPSOError`, so read this inside a job."""
        if self.menu.value != TABLE or self._table is None:
            return preset(self.menu.value)
        columns = [self.across.value, self.up.value]
        if columns[0] == columns[1]:
            raise HPSOError(f"Across and Up are both {columns[0]}. Choose two different columns.")
        if not self._chosen or self._chosen[0] != columns:
            across, up = (shortened(name, LONGEST_LABEL) for name in columns)
            self._chosen = columns, Preset(self._table[columns].to_numpy(), TABLE_COMPONENTS, (across, up))
        return self._chosen[1]

    @contextmanager
    def naming(self) -> Iterator[None]:
        """Trainers complain of "X" and its frames. Say that of the visitor's file and its rows."""
        try:
            yield
        except HPSOError as error:
            if self.menu.value != TABLE:
                raise
            words = {"X": self._filename, "frames": "rows"}
            raise HPSOError(re.sub(r"\b(X|frames)\b", lambda word: words[word[0]], str(error))) from None

    def code(self) -> tuple[list[str], str]:
        """The imports, and the line that makes `X`."""
        if self.menu.value != TABLE:
            return ["from hpso_core import preset"], f"X = preset({self.menu.value!r}).X"
        imports = [
            "from hpso_core.experiments.presets import sample_rows",
            "from hpso_core.speech.corpus.tables import read_points",
        ]
        return (
            imports,
            f"X = sample_rows(read_points({self._filename!r}))[{[self.across.value, self.up.value]!r}]",
        )

    def _choose(self, _: Any = None) -> None:
        if self._loading:
            return
        own = self.menu.value == TABLE
        self.children = [self.menu, *[self._columns, self._note] * own, self._upload]
        self.worker.status.say("Training…")
        self.changed(n_components=TABLE_COMPONENTS if own else preset(self.menu.value).n_components)

    def _receive(self, files: list[tuple[str, bytes]]) -> None:
        self.worker.status.say(f"Reading {files[0][0]}…")
        self.worker.start(lambda: self._load(*files[0]))

    def _load(self, name: str, content: bytes) -> None:
        table = read_points(content, name)
        if table.shape[1] < 2:
            raise HPSOError(f"{name} has only one column of numbers. This page needs two: across and up.")
        self._table, self._filename, self._chosen = sample_rows(table), name, None
        self._note.value = f"{len(table):,} rows" + f", sampled to {MOST_ROWS:,}" * (len(table) > MOST_ROWS)
        self._loading = True
        try:
            for place, menu in enumerate((self.across, self.up)):
                menu.options = list(table.columns)
                menu.index = place
            self.menu.options = [*self.menu.options[: len(PRESETS)], ("Your table", TABLE)]
            self.menu.value = TABLE
        finally:
            self._loading = False
        self._choose()
