"""The Swarm dashboard: every stage of HPSO, on data that can be seen whole."""

from hpso_core.apps.controls import SEED_SLIDER, SWARM_SLIDERS, choice, swarm_controls
from hpso_core.apps.dashboard import Dashboard
from hpso_core.apps.frame import Page
from hpso_core.apps.result import Inputs
from hpso_core.apps.swarm.challenge import ChallengeView
from hpso_core.apps.swarm.data import DataChooser
from hpso_core.apps.swarm.player import FIXED_BY_LANDSCAPE, LandscapeView, PlayerView
from hpso_core.apps.swarm.words import GUIDE
from hpso_core.experiments.presets import preset
from hpso_core.experiments.settings import LABELS, SWARMS
from hpso_core.training.settings import HPSOSettings, TrainerSettings

UNUSED = {"hpso": set(), "hpso+": HPSOSettings.specs().keys() - TrainerSettings.specs()}  # of the controls


class Swarm(Dashboard):
    title, question, guide = "Swarm", "Where does EM get stuck, and how does a swarm get out?", GUIDE

    def __init__(self) -> None:
        super().__init__(swarm_controls({"covariance_type": (), "seed": SEED_SLIDER, **SWARM_SLIDERS}))
        self.data = DataChooser(self)
        about = "HPSO is the paper's method. HPSO+ sizes and steers its own swarm, for the same work."
        self.method = choice("Swarm", {LABELS[name]: name for name in SWARMS}, buttons=True, help=about)
        self.follow(self.method)
        self.tabbed(
            {
                "Watch the swarm": PlayerView(self),
                "Beat the swarm": ChallengeView(self),
                "The landscape": LandscapeView(self),
            }
        )
        self.controls.suggest(**preset(self.data.menu.value).settings)

    def inputs(self) -> Inputs:
        method = self.method.value
        return {
            "points": self.data.points,
            "method": method,
            "options": self.controls.changed_but(UNUSED[method]),
        }

    def refresh(self, *_: object) -> None:
        own_data = isinstance(self.view, LandscapeView)
        self.controls.hide(FIXED_BY_LANDSCAPE if own_data else UNUSED[self.method.value])
        self.data.layout.display = self.method.layout.display = "none" if own_data else None
        super().refresh()

    def build(self) -> Page:
        return self.lay_out([self.data, self.method, self.controls], [self.tabs, self.status])


def swarm_page() -> Page:
    return Swarm().build()
