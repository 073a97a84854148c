"""The Convergence dashboard: the paper's Figure 3, live."""

from hpso_core.apps.controls import SEED_SLIDER, SWARM_SLIDERS, Controls, choice
from hpso_core.apps.convergence.views import ErrorsView, RaceView, SeedsView
from hpso_core.apps.convergence.words import GUIDE
from hpso_core.apps.dashboard import Dashboard
from hpso_core.apps.frame import Page
from hpso_core.apps.result import Inputs
from hpso_core.experiments.race import RUNNERS
from hpso_core.experiments.settings import LABELS
from hpso_core.settings import Spec
from hpso_core.speech.bundled import voices
from hpso_core.training.settings import COMPONENTS, SEED, HPSOSettings

SECONDS = Spec(20, "Training speech (s)", "Less speech overfits sooner.", int, low=1, high=30)
GUESTS = ("hpso-ensemble", "ga-em", "de", "random-swap", "annealing")
SPECS = {"seconds": SECONDS, "n_components": COMPONENTS, "seed": SEED, **HPSOSettings.specs()}
SLIDERS = {
    "seconds": (SECONDS.low, SECONDS.high),
    "n_components": (1, 64),
    "covariance_type": (),
    "seed": SEED_SLIDER,
    **SWARM_SLIDERS,
}


class Convergence(Dashboard):
    title, guide = "Convergence", GUIDE
    question = "Does the swarm find a better model than EM, and at what cost?"

    def __init__(self) -> None:
        super().__init__(Controls(SPECS, SLIDERS))
        self.speaker = choice("Speaker", voices().speakers, help="Whose speech the mixtures are fitted to.")
        guests = {"Nobody": "", **{LABELS[name]: name for name in GUESTS}}
        self.guest = choice("Also race", guests, help="One more method, for no more work than HPSO's.")
        self.follow(self.speaker, self.guest)
        self.status.reword = lambda message: self.controls.worded(message.replace("X has", "The speech has"))
        self.tabbed(
            {
                "One race": RaceView(self),
                "Many seeds": SeedsView(self),
                "Identify all speakers": ErrorsView(self),
            }
        )

    def inputs(self) -> Inputs:
        """The arguments of `voice_frames`, and the keywords of `Race`."""
        settings = self.controls.changed
        settings |= {"methods": (*RUNNERS, self.guest.value)} if self.guest.value else {}
        return {"voice": (self.speaker.value, settings.pop("seconds", SECONDS.default)), "settings": settings}

    def build(self) -> Page:
        return self.lay_out([self.speaker, self.guest, self.controls], [self.tabs, self.status])


def convergence_page() -> Page:
    return Convergence().build()
