"""What a comparison runs: methods × M × seeds × conditions, and any settings to change or sweep."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from math import inf
from typing import Any

from hpso_core.errors import HPSOError
from hpso_core.settings import COVARIANCE_TYPE, Settings, Spec, plain, setting
from hpso_core.speakers.settings import ADAPTED, SPEAKER_FRONT_END, front_end_for, trainer_for
from hpso_core.speech.settings import CHANNEL_NAMES, FrontEnd
from hpso_core.training.methods import METHODS, Method
from hpso_core.training.settings import COMPONENTS, SEED

LABELS = {name: method.label for name, method in METHODS.items()} | ADAPTED
SWARMS = ("hpso", "hpso+")
CONTROLS = ("em-converged", "restarts", "plain-restarts")
# Infinity stands for these words, so that the result tables hold only numbers.
UNLIMITED = {"test_seconds": "whole", "train_seconds": "all", "snr_db": "clean"}
ENTRY = ["method", "variant", "components", "train_seconds"]  # the columns that every table starts with
CONDITION = ["test_seconds", "snr_db", "channel"]
VERIFICATION = ["eer", "min_dcf", "cllr", "min_cllr"]
ERROR_COLUMNS = (*CONDITION, "error", "low", "high", *VERIFICATION, "seeds", "speakers", "clips")
READING = ("speaker_level", "speaker_pattern", "features")  # what `load_corpus` may need to be told
MAX_VALUES = 50
JOBS = Spec(None, "Jobs", "How many cores to use. The default is all.", int, low=1, high=1024)


@dataclass(frozen=True, kw_only=True)
class Comparison(Settings):
    """The settings of `compare`, whose help lists them. A tuple may be given as one value."""

    methods: tuple[str | Method, ...] = setting(
        ("em", "em-converged", "hpso", "restarts"),
        "Methods",
        "The methods to compare, by name or as a Method. The first is the baseline.",
        kind=str,
        choices=tuple(LABELS),
    )
    components: tuple[int, ...] = setting(
        (8, 16),
        "Components",
        "Gaussians in each speaker's mixture. GMM-UBM and the committee size themselves.",
        kind=int,
        symbol="M",
        low=COMPONENTS.low,
        high=COMPONENTS.high,
    )
    covariance_type: str = field(default="diag", metadata={"spec": COVARIANCE_TYPE})
    seeds: int = setting(3, "Seeds", "Train everything this many times, from other starts.", low=1, high=100)
    first_seed: int = setting(0, "First seed", "Seeds count up from this one.", high=SEED.high // 2)
    test_seconds: tuple[float, ...] = setting(
        (),
        "Test length (s)",
        "Seconds in a test clip, or 'whole' recordings. The default is 0.5 and 1, or whole for features.",
        kind=float,
        low=0.2,
        high=3600,
    )
    train_seconds: tuple[float, ...] = setting(
        (inf,),
        "Training length (s)",
        "Train on each speaker's first seconds, or on 'all'.",
        kind=float,
        low=0.5,
        high=10**6,
    )
    snr_db: tuple[float, ...] = setting(
        (inf,),
        "Noise (dB SNR)",
        "Add noise to the test clips, this far below the speech, or leave them 'clean'.",
        kind=float,
        low=-20,
        high=100,
    )
    channel: tuple[str, ...] = setting(
        ("unchanged",),
        "Channel",
        "Play the test clips through a simulated room, microphone, fan, all three (laptop), line or codec.",
        kind=str,
        choices=CHANNEL_NAMES,
    )
    test_share: float = setting(
        1 / 3,
        "Test share",
        "The share of recordings held out where no test set is given.",
        low=0.01,
        high=0.99,
    )
    same_features: bool = setting(
        False, "Same features", "Give the committee the other methods' features, in place of its own."
    )
    # Trainers' settings by name, such as {"w": 0.5}, or for one method, such as {"em.tol": 1e-4}.
    options: Mapping[str, Any] = field(default_factory=dict)
    sweep: Mapping[str, Any] = field(default_factory=dict)  # those names or the front end's, with values
    # Changes to each method's own front end, or a function. A whole `FrontEnd` sets `same_features`.
    front_end: Any = None

    def __post_init__(self) -> None:
        for name, spec in self.specs().items():
            given = getattr(self, name)
            object.__setattr__(
                self, name, distinct_methods(given) if name == "methods" else _checked(name, spec, given)
            )
        for name in ("options", "sweep"):
            if not isinstance(getattr(self, name), Mapping):
                raise HPSOError(f"{name} must be a dictionary from the names of settings, such as w.")
        object.__setattr__(self, "options", {name: plain(value) for name, value in self.options.items()})
        object.__setattr__(self, "sweep", {name: _values(name, each) for name, each in self.sweep.items()})
        if both := self.options.keys() & self.sweep.keys():
            raise HPSOError(f"{min(both)} is both set and swept. Do one or the other.")
        if taken := self.sweep.keys() & {*ENTRY, *ERROR_COLUMNS}:
            raise HPSOError(
                f"The tables already have a column {min(taken)!r}. Sweep it as METHOD.{min(taken)}."
            )
        if isinstance(self.front_end, FrontEnd):
            object.__setattr__(self, "same_features", True)
            object.__setattr__(
                self, "front_end", dict(vars(self.front_end).items() - vars(SPEAKER_FRONT_END).items())
            )
        elif callable(self.front_end):
            object.__setattr__(self, "front_end", {"function": self.front_end})
        for method in self.methods:
            self.front_end_of(method)  # which checks the changes
        changes = {name: plain(value) for name, value in (self.front_end or {}).items()}
        object.__setattr__(self, "front_end", changes or None)

    @property
    def names(self) -> tuple[str, ...]:
        """Of the methods."""
        return tuple(map(name_of, self.methods))

    def front_end_of(self, method: str | Method) -> FrontEnd:
        return front_end_for("em" if self.same_features else method, self.front_end)

    def keywords(self) -> dict[str, Any]:
        """Every setting as a plain value, fit for JSON. Of a user's own code, there is only the name."""
        values = {name: getattr(self, name) for name in self.specs()} | {"methods": self.names}
        for name, word in UNLIMITED.items():
            values[name] = tuple(word if value == inf else value for value in values[name])
        front_end = self.front_end and {
            name: self.front_end_of("em").described()[name] for name in sorted(self.front_end)
        }
        return values | {"options": self.options, "sweep": self.sweep, "front_end": front_end}


def name_of(method: str | Method) -> str:
    return method if isinstance(method, str) else method.name


def label_of(name: str) -> str:
    """What a table or figure calls the method of this name."""
    return LABELS.get(name, name)


def distinct_methods(given: Any) -> tuple[str | Method, ...]:
    """The methods of a contest, checked. Those that are built in become their names."""
    methods = []
    for method in _values("methods", given):
        trainer = trainer_for(method)
        methods.append(trainer.name if trainer and trainer.is_built_in else method)
    methods = list(dict.fromkeys(methods))
    labels = [label_of(name_of(method)) for method in methods]
    for method in methods:
        if isinstance(method, Method) and (method.name in LABELS or labels.count(method.name) > 1):
            raise HPSOError(f"Two methods are called {method.name!r}. Give yours a name of its own.")
    return tuple(methods)


def _checked(name: str, spec: Spec, given: Any) -> Any:
    if not isinstance(spec.default, tuple):
        return spec.check(name, given)
    if not spec.default and isinstance(given, tuple | list) and not given:
        return ()
    values = [
        inf if name in UNLIMITED and value in (inf, UNLIMITED[name]) else spec.check(name, value)
        for value in _values(name, given)
    ]
    return tuple(dict.fromkeys(values))


def _values(name: str, given: Any) -> tuple[Any, ...]:
    values = list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    if not 0 < len(values) <= MAX_VALUES:
        raise HPSOError(f"{name} has {len(values)} values. Give it from 1 to {MAX_VALUES}.")
    return tuple(map(plain, values))
