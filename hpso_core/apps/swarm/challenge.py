"""The Swarm page's game."""

from typing import Any

import numpy as np

from hpso_core.apps.controls import button
from hpso_core.apps.dashboard import Dashboard, Steps, View
from hpso_core.apps.result import Inputs
from hpso_core.apps.swarm.player import train_replay
from hpso_core.apps.swarm.results import ChallengeResult

CLIMB_FRAMES = 30
Means = list[list[float]]


class ChallengeView(View):
    """The visitor places the means, and EM climbs from them."""

    def __init__(self, page: Dashboard) -> None:
        self._game: object = None  # the points and the M that the means were placed for
        self._history: list[Means] = []  # the means after each change
        super().__init__(
            page,
            button("Undo", self.undo, help="Take back the last change to the crosses"),
            button("Clear", lambda: self._place([]), help="Take all the means away"),
        )

    def inputs(self) -> Inputs:
        return self.page.inputs() | {"means": self._means()}

    def run(self, inputs: Inputs) -> Steps:
        last = self.result and self.last(inputs | {"means": self.result.inputs["means"]})
        replay, tries = (last.value, last.tries) if last else ((yield from train_replay(inputs)), {})
        if len(means := inputs["means"]) < replay.n_components:
            yield ChallengeResult(inputs, replay, tries)
            return
        yield ChallengeResult(inputs, replay, tries, finished=False)
        steps = []
        for step in replay.attempt(means):
            steps.append(step)
            yield None
        # EM does most of its moving early.
        for count in np.unique(np.geomspace(1, len(steps), CLIMB_FRAMES).astype(int)):
            for _ in range(3 if count <= 5 else 1):
                self.page.canvas.pace()
                yield ChallengeResult(inputs, replay, tries, steps[:count], finished=False)
        yield ChallengeResult(inputs, replay, {**tries, str(means): steps[-1].log_likelihood}, steps)

    def clicked(self, axes: Any, x: float, y: float) -> None:
        if axes is not axes.figure.target:
            return
        means, sizes = list(self._means()), np.ptp([axes.get_xlim(), axes.get_ylim()], axis=1)
        if len(means) == self._present_game()[1]:
            means.pop(int(np.square((np.array(means) - (x, y)) / sizes).sum(axis=1).argmin()))
        digits = 3 - np.floor(np.log10(sizes)).astype(int)  # finer than a pixel
        self._place([*means, [round(x, digits[0]), round(y, digits[1])]])

    def undo(self) -> None:
        self._history = self._history[:-1]
        self.page.refresh()

    def _present_game(self) -> tuple[object, int]:
        return self.page.data.points, self.page.controls.by_name["n_components"].value

    def _means(self) -> Means:
        history = self._history
        return history[-1] if history and self._game == self._present_game() else []

    def _place(self, means: Means) -> None:
        if means != self._means():
            earlier = self._history if self._game == self._present_game() else []
            self._history, self._game = [*earlier, means], self._present_game()
            self.page.refresh()
