"""The systems that `SpeakerID` offers, and their settings."""

from dataclasses import dataclass
from typing import Any

from hpso_core.errors import HPSOError
from hpso_core.settings import Settings, setting
from hpso_core.speech.settings import FrontEnd
from hpso_core.training.methods import METHODS, Method, method_of

MAX_SPEAKERS = 5000
SMALL_COMMITTEE = 2  # members that detect impostors beside per-speaker mixtures
FULL_SHRINKAGE = 100  # frames: a speaker has too few for a whole matrix in each component
WIDE = 128  # features


@dataclass(frozen=True, kw_only=True)
class CommitteeSettings(Settings):
    members: int = setting(
        8, "Members", "Universal background models (UBMs) in the committee.", symbol="K", low=1, high=64
    )
    relevance: float = setting(
        10.0,
        "Relevance",
        "MAP adaptation moves a mean half way to the speaker's after this many frames.",
        symbol="r",
        low=0.01,
        high=1e6,
    )
    adapt_weights: bool = setting(
        True, "Adapt weights", "Also learn how often a speaker uses each component."
    )
    correlations: bool | None = setting(
        None,
        "Use correlations",
        "Give each component a full covariance: that of frames about their own speaker's mean. "
        f"Its cost grows with the square of the features, so by default it is on for up to {WIDE} of them.",
        kind=bool,
    )
    saturate: bool = setting(
        True, "Saturate counts", "A sound that a clip holds or repeats counts for less than a new one."
    )
    views: bool = setting(True, "Different features", "Each member sees a different number of cepstra.")
    augment: bool = setting(
        True,
        "Degraded copies",
        "Half the members also learn from the speech in simulated rooms, noise and microphones.",
    )
    sessions: bool = setting(
        True,
        "Session subspace",
        "Discount a microphone's colour, and in those members the ways in which such copies differ.",
    )

    @classmethod
    def plain(cls) -> dict[str, float | bool]:
        """The options that leave GMM-UBM: one diagonal background model, with its means adapted."""
        switches = {name: False for name, spec in cls.specs().items() if spec.kind is bool}
        return {"members": 1, "relevance": 16, **switches}


# The systems that adapt background models, with their names in a table. The rest train a mixture per speaker.
ADAPTED = {"ubm": "GMM-UBM", "committee": "Committee"}
SYSTEMS = ("committee", "ubm", *METHODS)
SPEAKER_FRONT_END = FrontEnd(pre_emphasis=0.8, n_mels=64, n_cepstra=0, n_deltas=4, vad_db=60)
RICH_FRONT_END = FrontEnd(n_mels=64, root=0.15, n_cepstra=40, n_deltas=6, vad_db=60)


def trainer_for(method: str | Method) -> Method | None:
    """What trains each speaker's own mixture. The systems that adapt background models have none."""
    if isinstance(method, str) and method not in SYSTEMS:
        raise HPSOError(
            f"There is no method {method!r}. Choose from: {', '.join(SYSTEMS)}, or pass a Method."
        )
    return None if isinstance(method, str) and method in ADAPTED else method_of(method)


def settings_for(method: str | Method, options: dict[str, object]) -> Settings:
    if not (trainer := trainer_for(method)):
        return CommitteeSettings.from_options(
            (CommitteeSettings.plain() if method == "ubm" else {}) | options
        )
    options = trainer.options | options
    usual = {"shrinkage": FULL_SHRINKAGE} if options.get("covariance_type") == "full" else {}
    return trainer.configure(usual | options)


def front_end_for(method: str | Method, changes: Any = None) -> FrontEnd:
    """A method's front end, with a user's `changes`. The committee has its own, and the rest share one."""
    return (RICH_FRONT_END if method == "committee" else SPEAKER_FRONT_END).updated(changes, "front_end")
