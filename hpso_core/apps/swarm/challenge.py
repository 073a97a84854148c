"""The Swarm page's game."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from hpso_core.apps.controls import button
from hpso_core.apps.swarm import words
from hpso_core.apps.swarm.model import ReplayView, Swarm
from hpso_core.plots.swarm import plot_challenge

CLIMB_FRAMES = 30


class ChallengeView(ReplayView):
    """The visitor places the means, and EM climbs from them."""

    name, about = "tries", "EM from your own starting means, beside the swarm's result"

    def __init__(self, page: Swarm) -> None:
        self.means: list[list[float]] = []
        self.tries: dict[str, float] = {}  # the final log-likelihood from each set of means
        self._game: Any = None
        super().__init__(
            page,
            button("Undo", lambda: self._place(self.means[:-1]), help="Take the last mean away"),
            button("Clear", lambda: self._place([]), help="Take all the means away"),
        )
        self.canvas.on_click(self._clicked)

    def restart(self) -> None:
        game = self._scene[0], self.replay.n_components
        self.means, self.tries, self._game = self.means if game == self._game else [], {}, game

    def present(self) -> Iterator[Any]:
        means, scores = self.means, list(self.tries.values())
        if len(means) < self.replay.n_components:
            self.paint(plot_challenge, means, None, scores)
            self.show_code([], "print(replay.records[-1].log_likelihood)")
            return self.status.say(words.placing_sentence(len(means), self.replay.n_components))
        self.status.say("EM is climbing from your start…")
        steps = []
        for step in self.replay.attempt(means):
            steps.append(step)
            yield
        # EM does most of its moving early.
        for index in np.unique(np.geomspace(1, len(steps), CLIMB_FRAMES).astype(int)) - 1:
            for _ in range(3 if index < 5 else 1):
                self.canvas.pace()
                self.paint(plot_challenge, means, steps[index], scores)
                yield
        self.tries[str(means)] = steps[-1].log_likelihood
        self.paint(plot_challenge, means, steps[-1], list(self.tries.values()))
        self.show_code(
            [],
            f"*_, yours = replay.attempt({means})",
            "print(yours.log_likelihood, replay.records[-1].log_likelihood)",
        )
        self.status.say(words.try_sentence(self.replay, steps))

    def table(self) -> Any:
        table = pd.DataFrame(self.tries.items(), columns=["means", "log_likelihood"])
        return table.assign(em=self.replay.baseline, swarm=self.replay.records[-1].log_likelihood)

    def _clicked(self, axes: Axes, x: float, y: float) -> None:
        if axes is not self.canvas.figure.left:
            return
        means, sizes = list(self.means), np.ptp([axes.get_xlim(), axes.get_ylim()], axis=1)
        if len(means) == self.replay.n_components:
            means.pop(int(np.square((np.array(means) - (x, y)) / sizes).sum(axis=1).argmin()))
        digits = 3 - np.floor(np.log10(sizes)).astype(int)  # finer than a pixel
        self._place([*means, [round(x, digits[0]), round(y, digits[1])]])

    def _place(self, means: list[list[float]]) -> None:
        self.means = means
        self.page.refresh()
