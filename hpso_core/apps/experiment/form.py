"""The Experiment page's controls: a corpus, and the settings of a `Comparison`."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import ipywidgets as widgets

from hpso_core.apps.controls import Controls, choice
from hpso_core.apps.text import Status
from hpso_core.apps.transfer import Upload
from hpso_core.errors import HPSOError
from hpso_core.experiments.settings import LABELS, UNLIMITED, Comparison
from hpso_core.settings import Spec
from hpso_core.speech.corpus import load_corpus
from hpso_core.speech.corpus.tables import TABLE_SUFFIXES
from hpso_core.speech.settings import SPEAKER_LEVEL, SPEAKER_PATTERN
from hpso_core.training.settings import HPSOSettings

BUNDLED = {"Five voices": "voices", "Japanese Vowels": "japanese-vowels"}
PAPER_METHODS = ("em", "hpso")
SWARM_SPECS = {
    name: HPSOSettings.specs()[name] for name in ("population", "max_iter", "w", "c1", "c2", "em_steps")
}
SEVERAL = " Type several to compare them."
FEATURES = Spec(None, "Feature columns", "A table's feature columns, with commas between them.", str)
READING = {"speaker_level": SPEAKER_LEVEL, "speaker_pattern": SPEAKER_PATTERN, "features": FEATURES}
MOST_SEEDS = 10
UPLOADS_KEPT = 3


class Form(widgets.VBox):
    """Calls `changed()` whenever the visitor asks for another comparison."""

    def __init__(self, changed: Callable[[], object], status: Status) -> None:
        self._uploads: dict[str, bytes] = {}
        self._changed, self._relisting = changed, False
        self.corpus = choice("Corpus", BUNDLED, help="The speech to train and test on.")
        self.corpus.observe(lambda _: self._relisting or changed(), "value")
        upload = Upload(
            "Upload a zip or CSV", self._receive, status, accept=",".join([".zip", *TABLE_SUFFIXES])
        )

        own, defaults = Comparison.specs(), Comparison().keywords()
        methods = {
            method: Spec(method in PAPER_METHODS, label, "The first one ticked is the baseline.", bool)
            for method, label in LABELS.items()
        }
        lists = {name: own[name] for name in ("components", *UNLIMITED)} | SWARM_SPECS
        boxes = {
            name: replace(spec, default=defaults.get(name, (spec.default,)), help=spec.help + SEVERAL)
            for name, spec in lists.items()
        }
        single = {"seeds": replace(own["seeds"], default=1), "first_seed": own["first_seed"]}
        single |= {"test_share": replace(own["test_share"], default=None), **READING}
        shown = dict.fromkeys([*methods, "components", "test_seconds"], ()) | {"seeds": (1, MOST_SEEDS)}
        self.controls = Controls(methods | single | boxes, shown)
        self.controls.on_change(changed)
        super().__init__([self.corpus, upload, self.controls])
        self.add_class("hpso-form")

    def arguments(self) -> dict[str, Any]:
        """For `comparing`. Raises `HPSOError` for impossible settings or a bad upload."""
        values = self.controls.values
        if not (methods := [method for method in LABELS if values.pop(method)]):
            raise HPSOError("No method is ticked. Tick at least one.")
        reading, name = {key: values.pop(key) for key in READING}, self.corpus.value
        reading["features"] = reading["features"] and reading["features"].split(",")
        swarm = {
            key: each
            for key, spec in SWARM_SPECS.items()
            if (each := values.pop(key)) != (spec.default,) and "hpso" in methods
        }
        settings = Comparison(
            methods=tuple(methods),
            options={key: each[0] for key, each in swarm.items() if len(each) == 1},
            sweep={key: each for key, each in swarm.items() if len(each) != 1},
            **{key: value for key, value in values.items() if value is not None},
        )
        if name in BUNDLED.values():
            return {"train": name, "settings": settings}
        corpus = load_corpus(self._uploads[name], name=name, **reading)
        return {"train": corpus, "settings": settings, **reading}

    def _receive(self, files: list[tuple[str, bytes]]) -> None:
        ((name, content),) = files
        name = f"{name} (yours)" if name in (*BUNDLED, *BUNDLED.values()) else name
        earlier = [item for item in self._uploads.items() if item[0] != name]
        self._uploads = dict([*earlier, (name, content)][-UPLOADS_KEPT:])
        self._relisting = True
        self.corpus.options = [*BUNDLED.items(), *((each, each) for each in self._uploads)]
        self.corpus.value = name
        self._relisting = False
        self._changed()
