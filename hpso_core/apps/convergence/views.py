"""The Convergence page's views: how each is computed, and its own buttons."""

import time
from collections.abc import Callable
from contextlib import closing
from dataclasses import replace
from itertools import islice
from math import inf
from typing import Any

import ipywidgets as widgets

from hpso_core.apps.controls import button, choice, slider
from hpso_core.apps.convergence.results import (
    CLIP_SECONDS,
    FEWEST_SEEDS,
    ErrorsResult,
    RaceResult,
    SeedsResult,
)
from hpso_core.apps.dashboard import Dashboard, Steps, View
from hpso_core.apps.result import Inputs
from hpso_core.apps.worker import in_background
from hpso_core.experiments.fairness import for_swarm
from hpso_core.experiments.race import Race, Seeds, voice_frames
from hpso_core.experiments.stream import comparing
from hpso_core.speech.bundled import voices
from hpso_core.training.settings import SEED, HPSOSettings

PLAY_FRAMES = 120
BETWEEN_GLIMPSES = 0.2  # seconds: drawing more often would delay the result
QUICK_RACE = 0.6  # seconds: a race that ends by then is shown only at its start and its end


def swarm_of(settings: dict[str, Any]) -> HPSOSettings:
    return HPSOSettings(**{name: settings[name] for name in settings.keys() & HPSOSettings.specs()})


def run_and_stop(page: Dashboard, run: Callable[[Inputs], Steps]) -> list[widgets.Button]:
    start = button("Run", lambda: page.start(run), help="Watch it happen", primary=True)
    return [start, button("Stop", page.stop)]


class RaceView(View):
    """One race. Run, Step and Reset move `until`, the work at which the picture is to stand."""

    def __init__(self, page: Dashboard) -> None:
        self.until = inf
        options = {"Passes": "passes", "Iterations": "iteration", "Seconds": "seconds"}
        about = "A pass evaluates one model on all frames. Iterations hide HPSO's cost."
        self.against = choice("Against", options, buttons=True, help=about)
        self.against.observe(page.redraw, "value")
        super().__init__(
            page,
            *run_and_stop(page, self.play),
            button("Step", self.step, help="One move of the swarm, and as much work for the others"),
            button("Reset", self.reset, help="Back to the start"),
            self.against,
        )

    def inputs(self) -> Inputs:
        return self.page.inputs()

    def run(self, inputs: Inputs) -> Steps:
        self.until = inf
        return self._go(inputs)

    def play(self, inputs: Inputs) -> Steps:
        race = self._race(inputs)
        self.until = max(self.until if self.until < race.budget else 0, race.swarm.population)
        while (until := self.until + race.budget / PLAY_FRAMES) < race.budget:
            if race.behind(until):
                yield from race.advance(until)
            self.page.canvas.pace()
            self.until = until
            yield RaceResult(inputs, race, race.so_far(), until, finished=False)
        yield from self.run(inputs)

    def step(self) -> None:
        with self.page.status.catching():
            swarm = swarm_of(self.inputs()["settings"])
            first, each = swarm.population, swarm.population * (swarm.em_steps + 1)
            done = max(0, (self.until - first) // each) if self.until < swarm.passes else 0
            self.until = first + each * (done + 1)
            self.page.start(self._go)

    def reset(self) -> None:
        self.until = 0
        self.page.start(self._go)

    def showing(self, result: RaceResult) -> RaceResult:
        if result.stopped:  # it stands where HPSO has got to, and Step goes on from there
            self.until = min(result.until, result.seen.traces["hpso"].passes)
            result = replace(result, until=self.until, rescale=True)
        return replace(result, against=self.against.value)

    def _race(self, inputs: Inputs) -> Race:
        if last := self.last(inputs):
            return last.value
        earlier = self.result and self.result.value
        return Race(*voice_frames(*inputs["voice"]), earlier=earlier, **inputs["settings"])

    def _go(self, inputs: Inputs) -> Steps:
        race = self._race(inputs)
        self.until = until = max(self.until, race.swarm.population) if self.until < race.budget else inf
        if race.behind(until):
            glimpse = time.perf_counter() + QUICK_RACE
            yield RaceResult(inputs, race, race.so_far(), until, rescale=False, finished=False)  # a quick one
            with closing(race.advance(until)) as steps:
                for _ in steps:
                    yield None
                    if time.perf_counter() > glimpse:
                        yield RaceResult(inputs, race, race.so_far(), until, finished=False)
                        glimpse = time.perf_counter() + BETWEEN_GLIMPSES
        yield RaceResult(inputs, race, race.so_far(), until)


class SeedsView(View):
    """The same race from many seeds."""

    def __init__(self, page: Dashboard) -> None:
        about = "How many seeds, counting up from the chosen one."
        self.count = slider("Seeds", 20, FEWEST_SEEDS, 100, 5, help=about)
        page.follow(self.count)
        super().__init__(page, *run_and_stop(page, self.run), self.count)

    def inputs(self) -> Inputs:
        return self.page.inputs() | {"count": self.count.value}

    def run(self, inputs: Inputs) -> Steps:
        """The seeds that are done are kept, if no more than their count has changed."""
        count, settings = inputs["count"], inputs["settings"]
        last = self.result and self.last(inputs | {"count": self.result.inputs["count"]})
        done = dict(islice(last.value.results.items(), count)) if last else {}
        if done:
            yield SeedsResult(inputs, Seeds(done), finished=len(done) == count)
        else:
            yield f"Racing from {count} seeds…"
        rest = settings | {"seed": settings.get("seed", SEED.default) + len(done)}
        for seeds in Seeds.stream(*voice_frames(*inputs["voice"]), count - len(done), **rest):
            if seeds.results.keys() - done.keys():
                done = done | seeds.results
                yield SeedsResult(inputs, Seeds(done), finished=len(done) == count)
            yield None


class ErrorsView(View):
    """Every bundled voice trained by EM, HPSO and the guest or the ensemble, then asked who is speaking."""

    def __init__(self, page: Dashboard) -> None:
        super().__init__(page, *run_and_stop(page, self.run))

    def inputs(self) -> Inputs:
        """The keywords of `compare`."""
        values = self.page.controls.values
        return {
            "methods": tuple(dict.fromkeys(("em", "hpso", self.page.guest.value or "hpso-ensemble"))),
            "components": values["n_components"],
            "seeds": 1,
            "first_seed": values["seed"],
            "train_seconds": values["seconds"],
            "test_seconds": CLIP_SECONDS,
            "options": for_swarm("hpso", swarm_of(values).changed()),
        }

    def run(self, inputs: Inputs) -> Steps:
        if not (result := self.last(inputs)):
            yield "Reading the voices…"
            with closing(in_background(comparing(voices(), settings=inputs, jobs=2))) as steps:
                for step in steps:
                    yield step and f"{step.stage}: {step.done} of {step.total}…"
            result = ErrorsResult(inputs, step.results)
        yield result
