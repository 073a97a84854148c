"""The entries of a comparison: each method with its settings worked out, and which to test against which."""

from dataclasses import asdict, dataclass, field, replace
from itertools import product
from math import prod
from typing import Any

from hpso_core.errors import HPSOError
from hpso_core.experiments.fairness import fair_options
from hpso_core.experiments.settings import ADAPTED, CONTROLS, ENTRY, SWARMS, Comparison
from hpso_core.speakers.settings import settings_for
from hpso_core.training.settings import COMPONENTS

MAX_POINTS = 400


@dataclass(frozen=True)
class Entry:
    """One way to train every speaker."""

    method: str
    variant: str  # the swept values that bear on it, such as "w=0.5"
    components: int  # 0 where the method sizes itself
    train_seconds: float
    options: dict[str, Any] = field(compare=False)
    swept: dict[str, Any] = field(compare=False)

    def columns(self) -> dict[str, Any]:
        """How the result tables name this entry."""
        return {name: getattr(self, name) for name in ENTRY} | self.swept


def list_entries(settings: Comparison) -> tuple[list[Entry], list[tuple[Entry, Entry]]]:
    """The entries, and the pairs to test: each method against the baseline, each swarm against the controls,
    the committee against GMM-UBM, and each point of a sweep against its first."""
    if (count := prod(map(len, settings.sweep.values()))) > MAX_POINTS:
        raise HPSOError(f"The sweep has {count:,} points, and the limit is {MAX_POINTS}. Use fewer values.")
    points = [dict(zip(settings.sweep, values, strict=True)) for values in product(*settings.sweep.values())]
    trainers = set(settings.methods) - set(ADAPTED)  # the others have no such setting
    shared = {"covariance_type": settings.covariance_type} if trainers else {}
    resolved = [_resolve(settings.methods, {**shared, **settings.options, **point}) for point in points]
    bearing = {method: _bearing(points, [each[method] for each in resolved]) for method in settings.methods}

    entries: list[Entry] = []
    pairs = []
    for seconds, size in product(settings.train_seconds, settings.components):
        first: dict[str, Entry] = {}
        for point, options in zip(points, resolved, strict=True):
            here = {}
            for method in settings.methods:
                swept = {name: point[name] for name in bearing[method]}
                variant = ", ".join(f"{name}={value}" for name, value in swept.items())
                own_size = 0 if method in ADAPTED else size
                here[method] = Entry(method, variant, own_size, seconds, options[method], swept)
            first = first or here
            rivals = [
                *product(here, settings.methods[:1]),
                *product(SWARMS, CONTROLS),
                ("hpso+", "hpso"),
                ("committee", "ubm"),
            ]
            entries += here.values()
            pairs += [(here[one], here[other]) for one, other in rivals if one in here and other in here]
            pairs += [(here[method], first[method]) for method in here]
    distinct: dict[frozenset[Entry], tuple[Entry, Entry]] = {}
    for one, other in pairs:
        if one != other:
            distinct.setdefault(frozenset((one, other)), (one, other))
    return sorted(dict.fromkeys(entries), key=lambda entry: not entry.components), list(distinct.values())


def _bearing(points: list[dict[str, Any]], options: list[dict[str, Any]]) -> list[str]:
    """The swept settings that, changed alone, change a method's options."""

    def bears(name: str) -> bool:
        seen: dict[str, dict[str, Any]] = {}
        rests = (repr({**point, name: None}) for point in points)
        return any(seen.setdefault(rest, each) != each for rest, each in zip(rests, options, strict=True))

    return [name for name in points[0] if bears(name)]


def _resolve(methods: tuple[str, ...], given: dict[str, Any]) -> dict[str, dict[str, Any]]:
    """Every setting of each method, checked."""
    resolved = {}
    for method, options in fair_options(methods, given).items():
        system, size = options.pop("method"), {}
        if method in ADAPTED:
            size["n_components"] = replace(COMPONENTS, default=None).check(
                "n_components", options.pop("n_components", None)
            )
        resolved[method] = asdict(settings_for(system, options)) | size
    return resolved
