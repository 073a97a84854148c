"""The entries of a comparison: each method with its settings worked out, and which to test against which."""

from dataclasses import asdict, dataclass, field, replace
from itertools import product
from math import prod
from typing import Any

from hpso_core.errors import HPSOError
from hpso_core.experiments.fairness import fair_options, is_search, trainers_of
from hpso_core.experiments.settings import CONTROLS, ENTRY, Comparison, name_of
from hpso_core.speakers.settings import ADAPTED, settings_for
from hpso_core.speech.settings import FrontEnd
from hpso_core.training.methods import Method
from hpso_core.training.settings import COMPONENTS
from hpso_core.user_code import UserCode

MAX_POINTS = 400
Changes = tuple[tuple[str, Any], ...]


@dataclass(frozen=True)
class Entry:
    """One way to train every speaker."""

    method: str
    variant: str  # the swept values that bear on it, such as "w=0.5"
    components: int  # 0 where the method sizes itself
    train_seconds: float
    front_end: Changes  # the swept settings of the features
    options: dict[str, Any] = field(compare=False)
    code: UserCode = field(compare=False)  # its value is the `Method`, or the name of a built-in one
    swept: dict[str, Any] = field(compare=False)

    def columns(self) -> dict[str, Any]:
        """How the result tables name this entry."""
        return {name: getattr(self, name) for name in ENTRY} | self.swept


def rivals(settings: Comparison) -> list[tuple[str, str]]:
    """Each method is tested against the baseline, each search against HPSO and the controls, an ensemble
    against that of EM, and the committee against GMM-UBM."""
    trainers = trainers_of(settings.methods)
    searches = [name for name, method in trainers.items() if is_search(method) and name not in CONTROLS]
    own = [name for name, method in trainers.items() if not (method.is_built_in or name in searches)]
    pairs = [
        *product(settings.names, settings.names[:1]),
        *product(searches + own, CONTROLS),
        *product(searches + own, ["hpso"]),
        ("hpso-ensemble", "em-ensemble"),
        ("committee", "ubm"),
    ]
    return [pair for pair in pairs if set(pair) <= set(settings.names)]


def list_entries(settings: Comparison) -> tuple[list[Entry], list[tuple[Entry, Entry]]]:
    """The entries, and the pairs to test: the `rivals`, and each point of a sweep against its first."""
    if (count := prod(map(len, settings.sweep.values()))) > MAX_POINTS:
        raise HPSOError(f"The sweep has {count:,} points, and the limit is {MAX_POINTS}. Use fewer values.")
    points = [dict(zip(settings.sweep, values, strict=True)) for values in product(*settings.sweep.values())]
    resolved = [_resolve(settings, point) for point in points]
    bearing = {name: _bearing(points, [each[name] for each in resolved]) for name in settings.names}
    codes = {name_of(method): _code(method) for method in settings.methods}

    entries: list[Entry] = []
    pairs = []
    for seconds, size in product(settings.train_seconds, settings.components):
        first: dict[str, Entry] = {}
        for point, options in zip(points, resolved, strict=True):
            here = {}
            for method, code in codes.items():
                swept = {name: point[name] for name in bearing[method]}
                variant = ", ".join(f"{name}={value}" for name, value in swept.items())
                own_size = 0 if method in ADAPTED else size
                here[method] = Entry(method, variant, own_size, seconds, *options[method], code, swept)
            first = first or here
            entries += here.values()
            pairs += [(here[one], here[other]) for one, other in rivals(settings)]
            pairs += [(here[method], first[method]) for method in here]
    distinct: dict[frozenset[Entry], tuple[Entry, Entry]] = {}
    for one, other in pairs:
        if one != other:
            distinct.setdefault(frozenset((one, other)), (one, other))
    return sorted(dict.fromkeys(entries), key=lambda entry: not entry.components), list(distinct.values())


def _bearing(points: list[dict[str, Any]], options: list[Any]) -> list[str]:
    """The swept settings that, changed alone, change a method's options."""

    def bears(name: str) -> bool:
        seen: dict[str, Any] = {}
        rests = (repr({**point, name: None}) for point in points)
        return any(seen.setdefault(rest, each) != each for rest, each in zip(rests, options, strict=True))

    return [name for name in points[0] if bears(name)]


def _code(method: str | Method) -> UserCode:
    return UserCode(method, [] if isinstance(method, str) else [method.move, method.trainer])


def _resolve(settings: Comparison, point: dict[str, Any]) -> dict[str, tuple[Changes, dict[str, Any]]]:
    """At one point of a sweep, each method's changes to the front end and all its settings, checked."""
    trainers = trainers_of(settings.methods)
    of_trainers = {name for trainer in trainers.values() for name in trainer.specs()}
    changes = {name: point[name] for name in point if name in FrontEnd.specs().keys() - of_trainers}
    shared = {"covariance_type": settings.covariance_type} if trainers else {}
    given = {**shared, **settings.options, **{name: point[name] for name in point if name not in changes}}
    resolved = {}
    for name, options in fair_options(settings.methods, given).items():
        method, size = options.pop("method"), {}
        if name in ADAPTED:
            size["n_components"] = replace(COMPONENTS, default=None).check(
                "n_components", options.pop("n_components", None)
            )
        settings.front_end_of(method).updated(changes, "sweep")
        resolved[name] = tuple(changes.items()), asdict(settings_for(method, options)) | size
    return resolved
