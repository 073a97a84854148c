"""The Speaker studio: enrol voices, then see who is speaking in a clip."""

from collections import deque
from collections.abc import Callable
from functools import partial
from html import escape
from typing import Any

import anywidget
import ipywidgets as widgets
import pandas as pd
import traitlets

from hpso_core.apps.assets import asset
from hpso_core.apps.canvas import Canvas
from hpso_core.apps.controls import Controls, button, choice, row
from hpso_core.apps.dashboard import Dashboard
from hpso_core.apps.frame import Page
from hpso_core.apps.microphone import Microphone
from hpso_core.apps.player import Player
from hpso_core.apps.studio import edits, words
from hpso_core.apps.studio.clips import Clip, ClipChooser
from hpso_core.apps.studio.roster import Loaded, Recorded, Roster, bundled_names, bundled_voice, seconds
from hpso_core.apps.text import Status, heading
from hpso_core.apps.transfer import Download, Upload, figure_downloads, table_download
from hpso_core.errors import HPSOError
from hpso_core.experiments.settings import LABELS
from hpso_core.plots.speakers import TIMELINES, plot_clip
from hpso_core.plots.style import series_colour
from hpso_core.speakers.clip import ClipResult
from hpso_core.speakers.system import SpeakerID
from hpso_core.speech.corpus.recording import Recording
from hpso_core.speech.settings import SPEAKER_LEVEL, SPEAKER_PATTERN
from hpso_core.training.settings import COMPONENTS, METHODS, SEED

FIRST_VOICES = ("English", "French", "Italian man", "Italian woman")  # the fifth is left to be the stranger
FIRST_CLIP = "French"
ENROL_SECONDS = 20


class _List(anywidget.AnyWidget):
    """The enrolled voices. It sends {name} to remove one, and {name, to} to rename it."""

    _esm = asset("roster.js")
    rows = traitlets.List(traitlets.Dict()).tag(sync=True)


class Studio(Dashboard):
    """One visitor's voices and clip. Only the worker's thread changes them."""

    title, guide = "Speaker studio", words.GUIDE
    question = "Who is speaking? A demonstration for teaching: this is not access control."

    def __init__(self) -> None:
        super().__init__()
        self.notice = Status().add_class("hpso-notice")
        self._waiting: deque[Callable[[], object]] = deque()  # the worker drops jobs, but no edit may be lost
        self.roster: Roster = Recorded(
            {name: bundled_voice(name) for name in FIRST_VOICES}, frozenset(FIRST_VOICES)
        )
        self._before: Roster = self.roster
        self.result: ClipResult | None = None

        self.canvas = Canvas(about="The clip's spectrogram, and each speaker's score")
        self.headline = widgets.HTML().add_class("hpso-verdict")
        self.player, self.caption = Player(tracks=TIMELINES), widgets.HTML()
        self.caption.add_class("hpso-caption")  # a Label would typeset a file called $x_$
        self.clips = ClipChooser(lambda recording: self._do(partial(self._choose, recording)), self.status)
        self.list, self.band = _List(), widgets.Label().add_class("hpso-notice")
        self.list.on_msg(self._list_changed)
        self.name = widgets.Text(placeholder="Name of a new voice").add_class("hpso-name")
        self.menu = choice("", {"Add a bundled voice…": ""} | {name: name for name in bundled_names()})
        self.menu.observe(self._menu_changed, "value")
        undo = partial(self.edit, lambda _: (self._before, "Undone."))
        self.undo = button("Undo", undo, help="Take back the last change to the voices").add_class(
            "hpso-quiet"
        )
        systems = {LABELS[method]: method for method in ("em", "hpso", "committee")}
        about = "EM and HPSO train a mixture for each speaker. The committee adapts shared background models."
        self.method = choice("System", systems, "committee", help=about, buttons=True)
        layout = {"level": SPEAKER_LEVEL, "pattern": SPEAKER_PATTERN}
        self.controls = Controls({"n_components": COMPONENTS, "seed": SEED, **layout}, {})
        self.follow(self.method, self.controls)
        self.fixed, self.system_box = Status().add_class("hpso-notice"), widgets.VBox()

        self._choose(self.clips.sample(FIRST_CLIP))
        self.refresh()

    def build(self) -> Page:
        status = self.status

        def upload(files: edits.Files) -> None:
            values = self.controls.values
            self._enrol(edits.upload, files, values["level"], values["pattern"])

        add = row(
            Microphone(
                "Record a voice",
                partial(self._enrol, edits.record),
                status,
                ENROL_SECONDS,
                words.PASSAGES,
            ),
            Upload("Files", upload, status, multiple=True),
        )
        files = row(
            Download("Save voices", "voices.npz", lambda: self.system().to_bytes(), status, self._do),
            Upload("Load voices", partial(self.edit, edits.load), status, accept=".npz"),
        )
        clear = button("Remove all", partial(self.edit, edits.clear)).add_class("hpso-quiet")
        saves = row(
            Download("Clip", "clip.wav", lambda: self.clip.audio.wav_bytes(), status),
            *figure_downloads(self.canvas, "speakers", status),
            table_download(self.table, "speakers", status),
        )
        self.worker.wait()
        return self.page(
            side=[
                row(heading("Voices"), self.undo, clear).add_class("hpso-between"),
                *(self.list, self.notice, self.name, add.add_class("hpso-between"), self.menu),
                *(self.system_box, files.add_class("hpso-files"), self.band),
            ],
            main=[
                self.clips,
                widgets.Box([self.headline, status]).add_class("hpso-answer"),
                self.canvas,
                row(self.player, self.caption, saves).add_class("hpso-tools"),
            ],
            below=[heading("Its limits", words.LIMITS)],
        ).add_class("hpso-studio")

    @property
    def options(self) -> dict[str, Any]:
        """The arguments of `SpeakerID`. The committee sizes itself."""
        values, method = self.controls.values, self.method.value
        size = {"n_components": values["n_components"]} if method in METHODS else {}
        return {"method": method, **size, "seed": values["seed"]}

    def system(self) -> SpeakerID:
        return self.roster.system(self.options, self.clip.audio)

    def table(self) -> pd.DataFrame:
        if not (result := self.result):
            raise HPSOError("There are no scores to save. Enrol a voice, and choose a clip.")
        table = result.scores.sort_values(ascending=False).rename_axis("speaker").reset_index(name="score")
        return table.assign(named=(table.speaker == result.closest) & result.known)

    def edit(self, change: Callable[..., edits.Edited], *arguments: Any) -> None:
        """Apply `change(roster, *arguments)` after the edits already asked for."""

        def apply() -> None:
            try:
                self._keep(*change(self.roster, *arguments))
            except edits.PartlyDone as partly:
                self._keep(*partly.edited)
                raise

        self._do(apply)

    def _do(self, action: Callable[[], object]) -> None:
        self._waiting.append(action)
        self.refresh()

    def _enrol(self, change: Callable[..., edits.Edited], *arguments: Any) -> None:
        """An edit that uses the typed name, then clears it so that the next voice does not join this one."""
        typed = self.name.value

        def named(roster: Roster) -> edits.Edited:
            edited = change(roster, typed, *arguments)
            if self.name.value == typed:
                self.name.value = ""
            return edited

        self.edit(named)

    def _list_changed(self, _: Any, message: dict[str, str], __: Any) -> None:
        if "to" in message:
            self.edit(edits.rename, message["name"], message["to"])
        else:
            self.edit(edits.remove, message["name"])

    def _menu_changed(self, _: Any) -> None:
        if name := self.menu.value:
            self.edit(edits.add_bundled, name)
            self.menu.index = 0

    def _keep(self, roster: Roster, said: str) -> None:
        self._before, self.roster = self.roster, roster
        self.notice.say(said)

    def _choose(self, recording: Recording) -> None:
        self.clip = Clip.of(recording)
        self.player.load(self.clip.audio)
        self.caption.value = escape(self.clip.name)

    def run(self) -> None:
        faults = []
        while self._waiting:
            try:
                self._waiting.popleft()()
            except HPSOError as error:
                faults.append(str(error))
        self._show_roster()
        try:
            self.result = self._identify()
        except HPSOError as error:
            self.result, self.band.value = None, ""
            faults.append(str(error))
        self.headline.value = words.headline(self.result)
        if self.result and not faults:
            self.status.say(words.sentence(self.result))
        else:
            self.status.say(faults[0], error=len(faults) > 1 or bool(self.roster.names))
        self.canvas.show(plot_clip(self.result or self.clip.plain, reuse=self.canvas.figure))

    def _identify(self) -> ClipResult:
        roster, options = self.roster, self.options
        if roster.names and not roster.is_ready(options):
            self.headline.value = words.headline(None, "Enrolling…")
            self.status.say(f"{LABELS[options['method']]}: training on {len(roster.names)} voices…")
        system = roster.system(options, self.clip.audio)
        self.band.value = f"Compared up to {system.voices.extractor.front_end.high_hz / 1000:g} kHz"  # type: ignore[operator]
        plain = isinstance(roster, Recorded) and len(roster.bundled) == len(roster.names)
        self.code.show(*words.python_lines(system.method, options, roster.names if plain else []))
        return ClipResult.of(system, self.clip.audio, roster.names)

    def _show_roster(self) -> None:
        roster = self.roster
        self.list.rows = [
            {
                "name": name,
                "colour": series_colour(index),
                "note": f"{seconds(roster.sounds[name]):.0f} s" if roster.sounds else "",
            }
            for index, name in enumerate(roster.names)
        ]
        self.undo.disabled = self._before is roster
        if isinstance(roster, Loaded):
            self.fixed.say(words.FROM_FILE.format(LABELS[roster.loaded.method]))
        self.system_box.children = (
            [self.fixed] if isinstance(roster, Loaded) else [self.method, self.controls]
        )


def studio_page() -> Page:
    return Studio().build()
