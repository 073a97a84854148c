"""The Convergence page's controls, and the settings that they stand for."""

from typing import Any

from hpso_core.apps.controls import SEED_SLIDER, SWARM_SLIDERS, Controls, choice
from hpso_core.apps.dashboard import Dashboard
from hpso_core.settings import Spec
from hpso_core.speech.bundled import voices
from hpso_core.training.settings import COMPONENTS, SEED, HPSOSettings

SECONDS = Spec(20, "Training speech (s)", "Less speech overfits sooner.", int, low=1, high=30)
SPECS = {"seconds": SECONDS, "n_components": COMPONENTS, "seed": SEED, **HPSOSettings.specs()}
SLIDERS = {
    "seconds": (SECONDS.low, SECONDS.high),
    "n_components": (1, 64),
    "seed": SEED_SLIDER,
    **SWARM_SLIDERS,
}
GUIDE = (
    "Every trainer fits a mixture to the same speech. EM is the paper's baseline, and stops when a "
    "step gains under 0.001. Converged EM carries on to the top of the same hill. Restarts spends HPSO's "
    "work on EM from many starts, and HPSO+ spends it on a stronger swarm. "
    "A pass evaluates one model on all frames. Held-out speech is from other "
    "recordings of the voice: a gain that vanishes there is overfitting. Diversity is how far the particles' "
    "means lie from the best model's, in standard deviations: at 0 the swarm has collapsed."
)


class Convergence(Dashboard):
    title, question, guide = (
        "Convergence",
        "Does the swarm find a better model than EM, and at what cost?",
        GUIDE,
    )

    def __init__(self) -> None:
        super().__init__()
        self.speaker = choice("Speaker", voices().speakers, help="Whose speech the mixtures are fitted to.")
        self.controls = Controls(SPECS, SLIDERS)

    @property
    def swarm(self) -> HPSOSettings:
        changed = self.controls.changed
        return HPSOSettings(**{name: changed[name] for name in changed.keys() & HPSOSettings.specs()})

    @property
    def voice(self) -> tuple[str, int]:
        """The arguments of `voice_frames`."""
        return self.speaker.value, self.controls.values["seconds"]

    @property
    def settings(self) -> dict[str, Any]:
        """The keywords of `Race`."""
        return {name: value for name, value in self.controls.changed.items() if name != "seconds"}

    def show_code(self, *lines: str) -> None:
        """`lines` may use `X` and `held_out`."""
        speaker, seconds = self.voice
        imports = "from hpso_core.experiments.race import Race, Seeds, voice_frames"
        self.code.show(imports, "", f"X, held_out = voice_frames({speaker!r}, seconds={seconds})", *lines)
