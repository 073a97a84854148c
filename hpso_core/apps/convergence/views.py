"""The Convergence page's views. Each has a canvas, its own buttons, and a `run` job that fills them."""

import time
from collections.abc import Iterator
from contextlib import closing
from math import inf
from typing import Any

import ipywidgets as widgets

from hpso_core.apps.controls import button, choice, slider
from hpso_core.apps.convergence.model import Convergence
from hpso_core.apps.convergence.words import errors_sentence, race_sentence, seeds_sentence
from hpso_core.apps.dashboard import View
from hpso_core.apps.text import call
from hpso_core.experiments.fairness import for_swarm, swarm_passes
from hpso_core.experiments.race import Race, Seeds, voice_frames
from hpso_core.experiments.stream import comparing
from hpso_core.plots.comparison import plot_speaker_errors
from hpso_core.plots.convergence import plot_race, plot_seeds

PLAY_FRAMES = 120
FEWEST_SEEDS = 5
CLIP_SECONDS, MAIN_CLIP = (0.2, 0.5, 1, 2), 0.5
BETWEEN_GLIMPSES = 0.2  # seconds: drawing more often would delay the result
QUICK_RACE = 0.6  # seconds: a race that ends by then is shown only at its start and its end


class _Runnable(View):
    """A view with Run and Stop."""

    def __init__(self, page: Convergence, *tools: widgets.Widget) -> None:
        self.page = page
        run = button("Run", lambda: self.worker.start(self.play), help="Watch it happen", primary=True)
        super().__init__(page, run, button("Stop", lambda: self.worker.stop(self.stopped)), *tools)

    def play(self) -> Iterator[Any]:
        return self.run()

    def stopped(self) -> None:
        self.status.say("Stopped. Press Run to start again.")


class RaceView(_Runnable):
    """One race. Run, Step and Reset move `until`, the work at which the picture stands."""

    name, about = "race", "Each trainer's log-likelihood as it works"

    def __init__(self, page: Convergence) -> None:
        self.until = inf
        self.race: Any = None
        self._racing: object = None
        options = {"Passes": "passes", "Iterations": "iteration", "Seconds": "seconds"}
        about = "A pass evaluates one model on all frames. Iterations hide HPSO's cost."
        self.against = choice("Against", options, buttons=True, help=about)
        self.against.observe(lambda _: page.worker.start(self._go), "value")
        super().__init__(
            page,
            button("Step", self._step, help="One move of the swarm, and as much work for the others"),
            button("Reset", self._reset, help="Back to the start"),
            self.against,
        )

    def run(self) -> Iterator[Any]:
        self.until = inf
        return self._go()

    def play(self) -> Iterator[Any]:
        race = self._current_race()
        self.until = self.until if self.until < race.budget else race.swarm.population
        while self.until < race.budget:
            self.until += race.budget / PLAY_FRAMES
            if race.behind(self.until):
                yield from race.advance(self.until)
            self.canvas.pace()
            self._draw(race)
            yield
        yield from self.run()

    def stopped(self) -> None:
        race = self._current_race()
        if race.behind(self.until):
            self.until = max(
                race.swarm.population, min(self.until, race.traces["hpso"].passes, race.budget - 1)
            )
        self._draw(race, "Stopped. ")

    def table(self) -> Any:
        history = self.race.history()
        return history[history.passes <= self.until]

    def _step(self) -> None:
        with self.status.catching():
            swarm = self.page.swarm
            first, each = swarm.population, swarm.population * (swarm.em_steps + 1)
            done = max(0, (self.until - first) // each) if self.until < swarm_passes(swarm) else 0
            self.until = first + each * (done + 1)
            self.worker.start(self._go)

    def _reset(self) -> None:
        self.until = 0
        self.worker.start(self._go)

    def _current_race(self) -> Race:
        voice, settings = wanted = self.page.voice, self.page.settings
        if not self.race or wanted != self._racing:
            self.race, self._racing = Race(*voice_frames(*voice), earlier=self.race, **settings), wanted
            race = call("Race", "X", "held_out", **settings)
            self.page.show_code(f"race = {race}.run()", "print(race.history())", "race.plot()")
        return self.race

    def _go(self) -> Iterator[Any]:
        self.status.say("Racing…")
        race = self._current_race()
        self.until = until = max(self.until, race.swarm.population) if self.until < race.budget else inf
        if race.behind(until):
            glimpse = time.perf_counter() + QUICK_RACE
            self._glimpse(race, rescale=False)  # on the old axes, which is quick
            with closing(race.advance(until)) as steps:
                for _ in steps:
                    yield
                    if time.perf_counter() > glimpse:
                        self._glimpse(race, rescale=True)
                        glimpse = time.perf_counter() + BETWEEN_GLIMPSES
        self._draw(race)

    def _glimpse(self, race: Race, *, rescale: bool) -> None:
        """Show the race so far, unless the page is still opening."""
        if self.canvas.picture():
            self.canvas.update(
                plot_race(race, self.against.value, self.until, reuse=self.canvas.figure, rescale=rescale)
            )

    def _draw(self, race: Race, prefix: str = "") -> None:
        self.canvas.update(plot_race(race, self.against.value, self.until, reuse=self.canvas.figure))
        self.status.say(prefix + race_sentence(race, self.until))


class SeedsView(_Runnable):
    """The same race from many seeds."""

    name, about = "seeds", "Each trainer's final log-likelihood from many seeds"

    def __init__(self, page: Convergence) -> None:
        self.seeds, self._summary = Seeds({}), ""
        self.count = slider(
            "Seeds", 20, FEWEST_SEEDS, 100, 5, help="How many seeds, counting up from the chosen one."
        )
        self.count.observe(lambda _: page.worker.start(self.run), "value")
        super().__init__(page, self.count)

    def run(self) -> Iterator[Any]:
        count, settings, drawn = self.count.value, self.page.settings, 0
        self._summary = ""
        self.status.say(f"Racing from {count} seeds…")
        stream = call("Seeds.stream", "X", "held_out", str(count), **settings)
        self.page.show_code(f"*_, seeds = {stream}", "print(seeds.table())")
        for seeds in Seeds.stream(*voice_frames(*self.page.voice), count, **settings):
            if len(seeds.results) > drawn:
                self.seeds, drawn = seeds, len(seeds.results)
                self.canvas.show(plot_seeds(seeds))
                self._summary = seeds_sentence(seeds) if drawn >= FEWEST_SEEDS else ""
                self.status.say(self._summary if drawn == count else f"Seed {drawn} of {count}…")
            yield

    def stopped(self) -> None:
        self.status.say(f"Stopped. {self._summary}")

    def table(self) -> Any:
        return self.seeds.table()


class ErrorsView(_Runnable):
    """Every bundled voice trained by EM and by HPSO, then asked who is speaking."""

    name, about = "errors", "Identification errors of EM and HPSO"
    results: Any = None

    def run(self) -> Iterator[Any]:
        self.status.say("Reading the voices…")
        values, methods = self.page.controls.values, ("em", "hpso")
        chosen = {
            "methods": methods,
            "components": values["n_components"],
            "seeds": 1,
            "first_seed": values["seed"],
        }
        chosen |= {"train_seconds": values["seconds"], "test_seconds": CLIP_SECONDS}
        chosen["options"] = for_swarm("hpso", self.page.swarm.changed())
        settings = [f"    {name}={value!r}," for name, value in chosen.items() if value != {}]
        self.code.show(
            "from hpso_core import compare", "", "results = compare(", "    'voices',", *settings, ")"
        )
        for step in comparing("voices", settings=chosen, jobs=2):
            yield
            self.status.say(f"{step.stage}: {step.done} of {step.total}…")
        self.results = step.results
        self.canvas.show(plot_speaker_errors(self.results, MAIN_CLIP))
        self.status.say(errors_sentence(self.results, MAIN_CLIP))

    def table(self) -> Any:
        return self.results.errors
