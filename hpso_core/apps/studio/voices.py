"""The Speaker studio's list of voices, with the controls that change it."""

from collections.abc import Callable
from functools import partial
from typing import Any

import anywidget
import ipywidgets as widgets
import traitlets

from hpso_core.apps.assets import asset
from hpso_core.apps.controls import Controls, button, choice, row
from hpso_core.apps.microphone import Microphone
from hpso_core.apps.studio import edits, words
from hpso_core.apps.studio.history import History
from hpso_core.apps.studio.roster import Roster, bundled_names, first_roster, seconds
from hpso_core.apps.text import Status, heading
from hpso_core.apps.transfer import Upload
from hpso_core.apps.worker import Job
from hpso_core.errors import HPSOError
from hpso_core.plots.style import series_colour

ENROL_SECONDS = 20


class _List(anywidget.AnyWidget):
    """The enrolled voices. It sends {name} to remove one, and {name, to} to rename it."""

    _esm = asset("roster.js")
    rows = traitlets.List(traitlets.Dict()).tag(sync=True)


class VoiceList(widgets.VBox):
    """`change(action)` must run each action in its turn. What an edit did, or why it failed, is said here."""

    def __init__(self, change: Callable[[Job], object], controls: Controls) -> None:
        self._change, self._controls = change, controls
        self.history = History(first_roster())
        self.notice, self.list = Status().add_class("hpso-notice"), _List()
        self.notice.reword = controls.worded
        self.list.on_msg(self._list_changed)
        self.name = widgets.Text(description="Name of a new voice", placeholder="Name of a new voice")
        self.name.add_class("hpso-name").add_class("hpso-unlabelled")
        names = {"Add a bundled voice…": ""} | {name: name for name in bundled_names()}
        self.menu = choice("Add a bundled voice", names).add_class("hpso-unlabelled")
        self.menu.observe(self._menu_changed, "value")
        self.undo = button("Undo", partial(self._travel, History.undo, "Undone."), help="Take back a change")
        self.redo = button("Redo", partial(self._travel, History.redo, "Redone."), help="Make it again")
        self.clear = button("Remove all", partial(self.edit, edits.clear))
        record = partial(self.enrol, edits.record)
        self.microphone = Microphone("Record a voice", record, self.notice, ENROL_SECONDS, words.PASSAGES)
        self.upload = Upload("Files", self._upload, self.notice, multiple=True)
        quiet = [each.add_class("hpso-quiet") for each in (self.undo, self.redo, self.clear)]
        top, add = row(heading("Voices"), *quiet), row(self.microphone, self.upload)
        top, add = (each.add_class("hpso-between") for each in (top, add))
        super().__init__([top, self.list, self.notice, self.name, add, self.menu])
        self.add_class("hpso-voices")
        self.show()

    def edit(self, edit: Callable[..., edits.Edited], *arguments: Any) -> None:
        """Apply `edit(roster, *arguments)` after the edits already asked for."""

        @self.notice.catching()
        def apply() -> None:
            try:
                roster, said = edit(self.history.present, *arguments)
            except edits.PartlyDone as partly:
                self.history.keep(partly.edited[0])
                raise HPSOError(f"{partly} {partly.edited[1]}") from None
            self.history.keep(roster)
            self.notice.say(said)

        self._change(apply)

    def enrol(self, edit: Callable[..., edits.Edited], *arguments: Any) -> None:
        """An edit that uses the typed name, then clears it so that the next voice does not join this one."""
        typed = self.name.value

        def named(roster: Roster) -> edits.Edited:
            edited = edit(roster, typed, *arguments)
            if self.name.value == typed:
                self.name.value = ""
            return edited

        self.edit(named)

    def show(self) -> None:
        roster = self.history.present
        self.list.rows = [
            {
                "name": name,
                "colour": series_colour(index),
                "note": f"{seconds(roster.sounds[name]):.0f} s" if roster.sounds else "",
            }
            for index, name in enumerate(roster.names)
        ]
        self.undo.disabled, self.redo.disabled = not self.history.past, not self.history.undone

    def _travel(self, way: Callable[[History], None], said: str) -> None:
        def travel() -> None:
            way(self.history)
            self.notice.say(said)

        self._change(travel)

    def _upload(self, files: edits.Files) -> None:
        layout = self._controls.changed_but(("n_components", "seed"))
        self.enrol(edits.upload, files, layout.get("speaker_level"), layout.get("speaker_pattern"))

    def _list_changed(self, _: Any, message: dict[str, str], __: Any) -> None:
        if "to" in message:
            self.edit(edits.rename, message["name"], message["to"])
        else:
            self.edit(edits.remove, message["name"])

    def _menu_changed(self, _: Any) -> None:
        if name := self.menu.value:
            self.edit(edits.add_bundled, name)
            self.menu.index = 0
