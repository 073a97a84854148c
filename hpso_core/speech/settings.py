"""The settings of the front end, which turns sound into frames."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

from hpso_core.errors import HPSOError
from hpso_core.settings import Settings, Spec, lists_settings, setting
from hpso_core.user_code import function_name

CHANNEL_NAMES = ("unchanged", "microphone", "room", "fan", "laptop", "telephone", "codec")
SPEAKER_LEVEL = Spec(
    None,
    "Speaker level",
    "Which level of folders names the speakers: 1 is the top.",
    int,
    low=1,
    high=99,
)
SPEAKER_PATTERN = Spec(
    None,
    "Speaker pattern",
    "Where the speaker is in each file's name, such as {speaker}_* for ann_01.wav. "
    "A * stands for any text, and a # for a number.",
    str,
)


@dataclass(frozen=True, kw_only=True)
class FrontEnd(Settings):
    """How sound becomes features. The defaults are the classic 12 MFCCs and their deltas, every 10 ms.

    Give any of the settings by keyword, as in `FrontEnd(n_cepstra=19, deltas=0)`.

    `function(signal, rate)` is your own way from sound to features. It returns an array with a row for each
    frame, all of which are used, and of the settings only `normalise` then applies.
    """

    pre_emphasis: float = setting(0.97, "Pre-emphasis", "Subtract this share of the previous sample.", high=1)
    window_ms: float = setting(25.0, "Window (ms)", "The length of a frame.", low=5, high=200)
    hop_ms: float = setting(10.0, "Hop (ms)", "The time between frames.", low=2, high=200)
    n_mels: int = setting(26, "Mel bands", "Triangular filters on the mel scale.", low=2, high=256)
    low_hz: float = setting(0.0, "Lowest frequency (Hz)", "Where the mel bands start.", high=96_000)
    high_hz: float | None = setting(
        None,
        "Highest frequency (Hz)",
        "Where they end. The default is half the rate.",
        kind=float,
        low=100,
        high=192_000,
    )
    root: float = setting(
        0.0,
        "Compression",
        "0 takes each band's logarithm. A small power gives faint bands less weight.",
        high=1,
    )
    cepstrum: str = setting(
        "mel",
        "Cepstrum",
        "MFCCs from the mel bands, or LPCCs from a linear predictor whose order is the number of cepstra.",
        choices=("mel", "lpc"),
    )
    n_cepstra: int = setting(
        12,
        "Cepstra",
        "Those kept, without the loudness c₀. 0 suits them to the band: 22 at 16 kHz, and 17 at 8 kHz.",
        high=255,
    )
    deltas: int = setting(1, "Deltas", "0: none. 1: slopes over five frames. 2: their slopes too.", high=2)
    n_deltas: int = setting(255, "Cepstra with deltas", "Only the first so many get deltas.", low=1, high=255)
    vad_db: float = setting(
        40.0, "Speech range (dB)", "Keep the frames within this of the speech's level. 0 keeps all.", high=200
    )
    pause_ms: float = setting(
        150.0,
        "Pause kept (ms)",
        "Keep this much of the room's own sound on each side of speech.",
        high=10_000,
    )
    normalise: str = setting(
        "none",
        "Normalisation",
        "CMVN: remove each recording's mean, or its mean and variance.",
        choices=("none", "mean", "mean-variance"),
    )
    function: Callable[[Any, int], Any] | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if not (self.function is None or callable(self.function)):
            raise HPSOError(f"function is {self.function!r}, but it must be a function(signal, rate).")
        if self.is_mel and self.n_cepstra >= self.n_mels:
            raise HPSOError(f"n_cepstra is {self.n_cepstra}, but it must be below n_mels ({self.n_mels}).")
        if self.high_hz is not None and self.low_hz >= self.high_hz:
            raise HPSOError(f"low_hz is {self.low_hz:g}, but it must be below high_hz ({self.high_hz:g}).")

    def updated(self, changes: Any, name: str) -> Self:
        return super().updated({"function": changes} if callable(changes) else changes, name)

    def described(self) -> dict[str, Any]:
        """Every setting, fit for JSON. Of a function, there is only its name."""
        return vars(self) | {"function": self.function and function_name(self.function)}

    @property
    def is_mel(self) -> bool:
        """Whether the features follow from the mel bands alone."""
        return self.cepstrum == "mel" and self.function is None

    @property
    def n_features(self) -> int:
        """Unless they come from a `function`, or depend on the band."""
        return self.n_cepstra + min(self.n_deltas, self.n_cepstra) * self.deltas


lists_settings({"Parameters": FrontEnd})(FrontEnd)
