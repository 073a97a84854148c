"""What the Convergence page's three views show."""

from dataclasses import dataclass

import pandas as pd
from matplotlib.figure import Figure

from hpso_core.apps.convergence.words import errors_sentence, race_sentence, seeds_sentence
from hpso_core.apps.result import Inputs, Result
from hpso_core.apps.text import call
from hpso_core.experiments.race import Race
from hpso_core.plots.comparison import plot_speaker_errors
from hpso_core.plots.convergence import plot_race, plot_seeds

FEWEST_SEEDS = 5
CLIP_SECONDS, MAIN_CLIP = (0.2, 0.5, 1, 2), 0.5


def _with_frames(inputs: Inputs, *lines: str) -> list[str]:
    speaker, seconds = inputs["voice"]
    imports = "from hpso_core.experiments.race import Race, Seeds, voice_frames"
    return [imports, "", f"X, held_out = voice_frames({speaker!r}, seconds={seconds})", *lines]


@dataclass(frozen=True, eq=False, repr=False)
class RaceResult(Result):
    """The race as it was `seen`, at the point where the runners had spent `until` passes."""

    seen: Race
    until: float
    against: str = "passes"
    rescale: bool = True

    name, about = "race", "Each trainer's log-likelihood as it works"

    def sentence(self) -> str:
        if self.seen.behind(self.until) and not self.stopped:
            return "Racing…"
        return "Stopped. " * self.stopped + race_sentence(self.seen, self.until)

    def figure(self, reuse: Figure | None = None) -> Figure:
        return plot_race(self.seen, self.against, self.until, reuse=reuse, rescale=self.rescale)

    def table(self) -> pd.DataFrame:
        history = self.seen.history()
        return history[history.passes <= self.until]

    def code(self) -> list[str]:
        race = call("Race", "X", "held_out", **self.inputs["settings"])
        plot = "race.plot()" if self.against == "passes" else f"race.plot({self.against!r})"
        return _with_frames(self.inputs, f"race = {race}.run()", "print(race.history())", plot)


class SeedsResult(Result):
    name, about = "seeds", "Each trainer's final log-likelihood from many seeds"

    def sentence(self) -> str:
        done, count = len(self.value.results), self.inputs["count"]
        if self.finished:
            return seeds_sentence(self.value)
        if not self.stopped:
            return f"Seed {done} of {count}…"
        enough = f" {seeds_sentence(self.value)}" if done >= FEWEST_SEEDS else ""
        return f"Stopped after {done} of {count} seeds.{enough}"

    def figure(self, reuse: Figure | None = None) -> Figure:
        return plot_seeds(self.value)

    def table(self) -> pd.DataFrame:
        return self.value.table()

    def code(self) -> list[str]:
        stream = call(
            "Seeds.stream", "X", "held_out", str(len(self.value.results)), **self.inputs["settings"]
        )
        return _with_frames(self.inputs, f"*_, seeds = {stream}", "print(seeds.table())")


class ErrorsResult(Result):
    name, about = "errors", "Identification errors of EM and HPSO"

    def sentence(self) -> str:
        return errors_sentence(self.value, MAIN_CLIP)

    def figure(self, reuse: Figure | None = None) -> Figure:
        return plot_speaker_errors(self.value, MAIN_CLIP)

    def table(self) -> pd.DataFrame:
        return self.value.errors

    def code(self) -> list[str]:
        settings = [f"    {name}={value!r}," for name, value in self.inputs.items() if value != {}]
        return [
            "from hpso_core import compare, voices",
            "",
            "results = compare(",
            "    voices(),",
            *settings,
            ")",
        ]
