"""The Swarm page's controls, and what its views share: a replay that follows those controls."""

from collections.abc import Callable, Iterator
from typing import Any

import ipywidgets as widgets
from matplotlib.figure import Figure

from hpso_core.apps.controls import SEED_SLIDER, SWARM_SLIDERS, choice, swarm_controls
from hpso_core.apps.dashboard import Dashboard, View
from hpso_core.apps.swarm.data import DataChooser
from hpso_core.apps.swarm.words import GUIDE
from hpso_core.apps.text import call
from hpso_core.experiments.replay import Replay
from hpso_core.experiments.settings import LABELS, SWARMS
from hpso_core.training.settings import HPSOSettings, TrainerSettings

HPSO_ONLY = HPSOSettings.specs().keys() - TrainerSettings.specs()


class Swarm(Dashboard):
    title, question, guide = "Swarm", "Where does EM get stuck, and how does a swarm get out?", GUIDE

    def __init__(self) -> None:
        super().__init__()
        self.controls = swarm_controls({"seed": SEED_SLIDER, **SWARM_SLIDERS})
        self.data = DataChooser(self.worker, self.controls.suggest)
        about = "HPSO is the paper's method. HPSO+ sizes and steers its own swarm, for the same work."
        self.method = choice("Swarm", {LABELS[name]: name for name in SWARMS}, buttons=True, help=about)
        self.follow(self.controls, self.method)

    def refresh(self, *_: object) -> None:
        own_data = self.view.value.has_own_data
        self.controls.hide(["n_components"] if own_data else HPSO_ONLY if self.method.value != "hpso" else [])
        self.data.layout.display = self.method.layout.display = "none" if own_data else None
        super().refresh()


class ReplayView(View):
    """`run` trains the swarm if its data or settings have changed, and then `present`s it."""

    has_own_data = False

    def __init__(self, page: Swarm, *tools: widgets.Widget) -> None:
        self.page = page
        self.replay: Any = None
        self.figure: Any = None  # kept for as long as the scene stands
        self._scene: Any = None
        self._options: Any = None
        super().__init__(page, *tools)

    def scene(self) -> tuple[Any, ...]:
        """What the figure's fixed parts depend on."""
        return self.page.data.points, self.page.method.value

    def prepare(self, scene: tuple[Any, ...], options: dict[str, Any]) -> Replay:
        return Replay(scene[0].X, method=scene[1], **options)

    def options(self) -> dict[str, Any]:
        return self.page.controls.changed

    def restart(self) -> None:
        """Forget what belonged to the last replay."""

    def present(self) -> Iterator[Any]:
        raise NotImplementedError

    def table(self) -> Any:
        return self.replay.history()

    def train(self) -> Iterator[Any]:
        scene, options = self.scene(), self.options()
        if (scene, options) == (self._scene, self._options):
            return
        self.status.say("Training…")
        with self.page.data.naming():
            replay = self.prepare(scene, options)
            yield from replay.advance()
        if scene != self._scene:
            self.figure = None
        self.replay, self._scene, self._options = replay, scene, options
        self.restart()

    def run(self) -> Iterator[Any]:
        yield from self.train()
        yield from self.present()

    def paint(self, plot: Callable[..., Figure], *state: Any) -> None:
        self.figure = plot(
            self.replay, *state, *(points.axis_labels for points in self._scene[:1]), reuse=self.figure
        )
        self.canvas.update(self.figure)

    def show_code(self, imports: list[str], *lines: str) -> None:
        sources, points = self.page.data.code()
        replay = call("Replay", "X", method=self.replay.method, **self._options)
        imports = sorted([*sources, *imports, "from hpso_core import Replay"])
        self.code.show(*imports, "", points, f"replay = {replay}.run()", *lines)
