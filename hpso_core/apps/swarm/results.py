"""What the Swarm page's three views show. The `value` of each is a `Replay`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import ceil

import pandas as pd
from matplotlib.figure import Figure

from hpso_core.apps.result import Inputs, Result
from hpso_core.apps.swarm import words
from hpso_core.apps.text import call
from hpso_core.plots.landscape import plot_landscape
from hpso_core.plots.swarm import plot_challenge, plot_swarm
from hpso_core.training.snapshot import Snapshot


def replay_code(inputs: Inputs, imports: list[str], *lines: str) -> list[str]:
    sources, points = inputs["points"].code()
    replay = call("Replay", "X", method=inputs["method"], **inputs["options"])
    imports = sorted([*sources, *imports, "from hpso_core import Replay"])
    return [*imports, "", points, f"replay = {replay}.run()", *lines]


@dataclass(frozen=True, eq=False, repr=False)
class PlayerResult(Result):
    """The replay at the shot with the index `position`, or between two. It is unfinished while it plays."""

    position: float = 0
    gains: Sequence[float] = ()  # from other seeds

    name, about = "swarm", "EM's ellipses beside the swarm's"

    @property
    def index(self) -> int:
        return ceil(self.position)

    @property
    def scene(self) -> object:
        return self.inputs["points"], self.inputs["method"]

    def sentence(self) -> str:
        if not (self.finished or self.stopped):
            return words.playing_sentence(self.value, self.index)
        if self.index < len(self.value.shots) - 1:
            return words.stage_sentence(self.value, self.index)
        return self.verdict()

    def verdict(self) -> str:
        return words.result_sentence(self.value, self.gains)

    def figure(self, reuse: Figure | None = None) -> Figure:
        return plot_swarm(self.value, self.position, self.inputs["points"].axis_labels, reuse=reuse)

    def table(self) -> pd.DataFrame:
        return self.value.history()

    def code(self) -> list[str]:
        return replay_code(
            self.inputs, ["from hpso_core.plots import plot_swarm"], f"plot_swarm(replay, {self.index})"
        )


class LandscapeResult(PlayerResult):
    name, about = "landscape", "Particles on the likelihood of two means"

    @property
    def scene(self) -> object:
        return None

    def verdict(self) -> str:
        return f"{super().verdict()} Click the map to start elsewhere."

    def figure(self, reuse: Figure | None = None) -> Figure:
        return plot_landscape(self.value, self.position, reuse=reuse)

    def code(self) -> list[str]:
        start = [f"init=start_at(X, {means})"] if (means := self.inputs["means"]) else []
        return [
            "from hpso_core.experiments.landscape import points",
            *["from hpso_core.experiments.presets import start_at"] * len(start),
            "from hpso_core import Replay",
            "from hpso_core.plots import plot_landscape",
            "",
            "X = points()",
            f"replay = {call('Replay', 'X', '2', *start, **self.inputs['options'])}.run()",
            f"plot_landscape(replay, {self.index})",
        ]


@dataclass(frozen=True, eq=False, repr=False)
class ChallengeResult(Result):
    """EM's `steps` so far from the visitor's means, and where each of their `tries` has ended."""

    tries: Mapping[str, float]
    steps: Sequence[Snapshot] = ()

    name, about = "tries", "EM from your own starting means, beside the swarm's result"

    @property
    def scene(self) -> object:
        return self.inputs["points"], self.inputs["method"]

    def sentence(self) -> str:
        if len(means := self.inputs["means"]) < self.value.n_components:
            return words.placing_sentence(len(means), self.value.n_components)
        if self.finished:
            return words.try_sentence(self.value, self.steps)
        return "Stopped while EM was climbing." if self.stopped else "EM is climbing from your start…"

    def figure(self, reuse: Figure | None = None) -> Figure:
        step, labels = self.steps[-1] if self.steps else None, self.inputs["points"].axis_labels
        return plot_challenge(
            self.value, self.inputs["means"], step, list(self.tries.values()), labels, reuse=reuse
        )

    def table(self) -> pd.DataFrame:
        table = pd.DataFrame(self.tries.items(), columns=["means", "log_likelihood"])
        return table.assign(em=self.value.baseline, swarm=self.value.records[-1].log_likelihood)

    def code(self) -> list[str]:
        swarm = "replay.records[-1].log_likelihood"
        if not self.steps:
            return replay_code(self.inputs, [], f"print({swarm})")
        attempt = f"*_, yours = replay.attempt({self.inputs['means']})"
        return replay_code(self.inputs, [], attempt, f"print(yours.log_likelihood, {swarm})")
