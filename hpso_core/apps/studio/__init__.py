"""The Speaker studio: enrol voices, then see who is speaking in a clip."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from html import escape

import ipywidgets as widgets

from hpso_core.apps.controls import Controls, choice, row
from hpso_core.apps.dashboard import Dashboard, Steps, View
from hpso_core.apps.frame import Page
from hpso_core.apps.player import Player
from hpso_core.apps.result import Inputs, Result
from hpso_core.apps.studio import edits, words
from hpso_core.apps.studio.clips import Clip, ClipChooser, first_clip
from hpso_core.apps.studio.history import History
from hpso_core.apps.studio.presence import Presence
from hpso_core.apps.studio.result import StudioResult
from hpso_core.apps.studio.roster import Loaded, Recorded, Roster, first_roster
from hpso_core.apps.studio.voices import VoiceList
from hpso_core.apps.text import Status, heading
from hpso_core.apps.transfer import Upload
from hpso_core.apps.worker import Job
from hpso_core.experiments.settings import label_of
from hpso_core.speech.settings import CHANNEL_NAMES, SPEAKER_LEVEL, SPEAKER_PATTERN
from hpso_core.training.methods import METHODS
from hpso_core.training.settings import COMPONENTS, SEED


class StudioView(View):
    def inputs(self) -> Inputs:
        """A file of voices fixes the system, and the committee sizes itself."""
        page = self.page
        inputs = {"roster": page.roster, "clip": page.clip, "options": {}}
        if isinstance(page.roster, Recorded):
            values, method = page.controls.values, page.method.value
            size = {"n_components": values["n_components"]} if method in METHODS else {}
            inputs["options"] = {"method": method, **size, "seed": values["seed"]}
        return inputs

    def run(self, inputs: Inputs) -> Steps:
        if not (result := self.last(inputs)):
            same_voices = self.result and self.last(inputs | {"clip": self.result.inputs["clip"]})
            yield "Listening…" if same_voices else "Enrolling…"
            result = StudioResult.of(inputs)
        yield result


class Studio(Dashboard):
    """One visitor's voices and clip. Only the worker's thread changes them."""

    title, guide = "Speaker studio", words.GUIDE
    question = "Who is speaking? A demonstration for teaching: this is not access control."

    def __init__(self) -> None:
        layout = {"speaker_level": SPEAKER_LEVEL, "speaker_pattern": SPEAKER_PATTERN}
        controls = Controls({"n_components": COMPONENTS, "seed": SEED, **layout}, {})
        super().__init__(controls, panels=("verdict", "notice"))
        self.voices, self.clips = VoiceList(self.change, controls), ClipChooser(self._choose)
        self.player, self.caption = Player(), widgets.HTML()  # a Label would typeset a file called $x_$
        self.presence = Presence(lambda: self.change(self._forget))
        systems = {"EM": "em", "HPSO": "hpso", "Ensemble": "hpso-ensemble", "Committee": "committee"}
        about = (
            "EM and HPSO train a mixture for each speaker, and the ensemble averages all that a swarm finds. "
            "The committee adapts shared background models."
        )
        self.method = choice("System", systems, "committee", help=about)
        about = "Play the clip through a simulated room, microphone, fan, all three (laptop), line or codec."
        self.channel = choice(
            "Clip's channel", {name.capitalize(): name for name in CHANNEL_NAMES}, help=about
        )
        self.channel.observe(lambda _: self.change(lambda: self._set_clip(self._chosen_clip)), "value")
        self.follow(self.method)
        self.fixed, self.system_box = (
            Status().add_class("hpso-notice"),
            widgets.VBox().add_class("hpso-system"),
        )
        self.view = StudioView(self, self.player, self.caption.add_class("hpso-caption"))
        self.save = self.download("Save voices", "voices.npz", self._voices_file)
        self.load = Upload(
            "Load voices", partial(self.voices.edit, edits.load), self.voices.notice, accept=".npz"
        )
        self._set_clip(first_clip())
        self._show_roster()

    @property
    def roster(self) -> Roster:
        return self.voices.history.present

    def build(self) -> Page:
        files = row(self.save, self.load).add_class("hpso-files")
        return self.lay_out(
            [self.voices, self.system_box, files, self.panels["notice"]],
            [self.clips, widgets.Box([self.panels["verdict"], self.status]).add_class("hpso-answer")],
            saves=[self.download("Clip", "clip.wav", StudioResult.clip_file)],
            below=[heading("Its limits", words.LIMITS), self.presence],
        ).add_class("hpso-studio")

    def result(self) -> Result:
        """Without the sound, which a notebook's variable would keep after the page has closed."""
        result = super().result()
        roster, clip = result.inputs["roster"], replace(result.inputs["clip"], audio=None)
        if isinstance(roster, Recorded) and roster.has_recordings:
            roster = Recorded(dict.fromkeys(roster.names, ()))
        return replace(result, inputs=result.inputs | {"roster": roster, "clip": clip})

    def change(self, action: Job) -> None:
        """Change the voices or the clip, after all the changes already asked for."""

        def apply() -> None:
            before = self.roster
            action()
            # It stays so until a file is saved, since Undo can bring back recordings that are not on show.
            self.presence.unsaved |= self.roster is not before and self.roster.has_recordings
            self._show_roster()
            self.refresh()

        self.worker.errand(apply)

    def _choose(self, read: Callable[[], Clip]) -> None:
        self.change(lambda: self._set_clip(read()))

    def _set_clip(self, clip: Clip) -> None:
        self._chosen_clip, clip = clip, clip.through(self.channel.value)
        self.clip, self.caption.value = clip, escape(clip.name)
        if clip.audio:
            self.player.load(clip.audio)
        else:
            self.player.unload()

    def _show_roster(self) -> None:
        roster = self.roster
        self.voices.show()
        if isinstance(roster, Loaded):
            self.fixed.say(words.FROM_FILE.format(label_of(roster.loaded.method)))
        settings = [self.method, self.channel, self.controls]
        self.system_box.children = [self.fixed, self.channel] if isinstance(roster, Loaded) else settings

    def _voices_file(self, result: StudioResult) -> bytes:
        content, self.presence.unsaved = result.voices_file(), False
        return content

    def _forget(self) -> None:
        """Drop everything that was made from the visitor's sound."""
        self.voices.history, self.presence.unsaved = History(first_roster()), False
        self.voices.notice.say("")
        self._set_clip(first_clip())
        self.view.result, self.view.drawn = None, (None, None)


def studio_page() -> Page:
    return Studio().build()
