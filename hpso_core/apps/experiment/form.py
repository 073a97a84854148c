"""The Experiment page's controls: a corpus, and the settings of a `Comparison`."""

from collections.abc import Generator
from dataclasses import replace

import ipywidgets as widgets

from hpso_core.apps.controls import Controls, choice
from hpso_core.apps.dashboard import Dashboard
from hpso_core.apps.result import Inputs
from hpso_core.apps.transfer import Upload
from hpso_core.errors import HPSOError
from hpso_core.experiments.comparison.workers import FEW_THREADS
from hpso_core.experiments.settings import LABELS, UNLIMITED, Comparison
from hpso_core.experiments.stream import Step, comparing
from hpso_core.mixture.engine import thread_count
from hpso_core.settings import Spec
from hpso_core.speech.corpus import bundled_corpus, load_corpus
from hpso_core.speech.corpus.tables import TABLE_SUFFIXES
from hpso_core.speech.settings import SPEAKER_LEVEL, SPEAKER_PATTERN
from hpso_core.training.settings import HPSOSettings

BUNDLED = {"Five voices": "voices", "Japanese Vowels": "japanese-vowels"}
PAPER_METHODS = ("em", "hpso")
FOLDED = ("plain-restarts", "em-ensemble", "ga-em", "de", "random-swap", "annealing")  # under More settings
SWARM_SPECS = {
    name: HPSOSettings.specs()[name] for name in ("population", "max_iter", "w", "c1", "c2", "em_steps")
}
SEVERAL = " Type several to compare them."
FEATURES = Spec(None, "Feature columns", "A table's feature columns, with commas between them.", str)
READING = {"speaker_level": SPEAKER_LEVEL, "speaker_pattern": SPEAKER_PATTERN, "features": FEATURES}
MOST_SEEDS = 10
UPLOADS_KEPT = 3


def comparison_controls() -> Controls:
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
    single["covariance_type"] = own["covariance_type"]
    single["channel"] = replace(own["channel"], default="unchanged")
    single |= {"test_share": replace(own["test_share"], default=None), **READING}
    shown = dict.fromkeys(
        [*(name for name in methods if name not in FOLDED), "components", "test_seconds"], ()
    ) | {"seeds": (1, MOST_SEEDS)}
    return Controls(methods | single | boxes, shown)


def comparison_steps(inputs: Inputs) -> Generator[Step]:
    """Run what a `Form` asked for."""
    name, reading = inputs["corpus"], inputs["reading"]
    corpus = load_corpus(inputs["content"], name=name, **reading) if reading else bundled_corpus(name)
    jobs = min(thread_count(), FEW_THREADS)  # more would be processes, which take seconds to start
    yield from comparing(corpus, settings=inputs["settings"], jobs=jobs, **reading)


class Form(widgets.VBox):
    def __init__(self, page: Dashboard) -> None:
        self._uploads: dict[str, bytes] = {}
        self.page = page
        self.corpus = choice("Corpus", BUNDLED, help="The speech to train and test on.")
        page.follow(self.corpus)
        accept = ",".join([".zip", *TABLE_SUFFIXES])
        self.upload = Upload("Upload a zip or CSV", self._receive, page.status, accept=accept)
        super().__init__([self.corpus, self.upload, page.controls])
        self.add_class("hpso-form")

    def inputs(self) -> Inputs:
        """Raises `HPSOError` for impossible settings."""
        values = self.page.controls.values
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
        content = self._uploads.get(name)
        reading = {} if content is None else reading
        return {"corpus": name, "content": content, "reading": reading, "settings": settings}

    def _receive(self, files: list[tuple[str, bytes]]) -> None:
        ((name, content),) = files
        name = f"{name} (yours)" if name in (*BUNDLED, *BUNDLED.values()) else name

        def choose() -> None:  # on the worker's thread, so that no run starts from a half-changed menu
            earlier = [item for item in self._uploads.items() if item[0] != name]
            self._uploads = dict([*earlier, (name, content)][-UPLOADS_KEPT:])
            self.corpus.options = [*BUNDLED.items(), *((each, each) for each in self._uploads)]
            self.corpus.value = name
            self.page.refresh()

        self.page.worker.errand(choose)
