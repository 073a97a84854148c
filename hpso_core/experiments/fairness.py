"""The rule for a fair contest, which every race, replay, map and comparison follows.

All trainers get the same start and floors. Restarts and HPSO+ get exactly the passes that HPSO spends. EM
runs until it stops by itself, and no setting of a swarm can shorten it.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from math import inf
from typing import Any

from hpso_core.errors import HPSOError
from hpso_core.experiments.settings import ADAPTED, SWARMS, VARIANTS
from hpso_core.settings import CORRELATED
from hpso_core.training.settings import METHODS, PAPER_PASSES, HPSOSettings, TrainerSettings

SHARED = TrainerSettings.specs().keys() - {"max_passes"}  # the start and the floors
BUDGETED = ("hpso", "hpso+", "restarts", "plain-restarts")  # the first in a contest sets the others' work


def trainer_of(method: str) -> str:
    return VARIANTS[method][0] if method in VARIANTS else method


def _moves(swarm: HPSOSettings) -> int:
    affordable = ((swarm.max_passes or inf) - swarm.population) / (swarm.population * (swarm.em_steps + 1))
    return int(min(swarm.max_iter, max(0, affordable)))


def swarm_passes(swarm: HPSOSettings) -> int:
    """The work that HPSO will spend."""
    return swarm.population * (1 + _moves(swarm) * (swarm.em_steps + 1))


def for_swarm(method: str, options: Mapping[str, Any]) -> dict[str, Any]:
    """One swarm's options as a contest's: its start and floors are everyone's, and the rest its own."""
    return {name if name in SHARED else f"{method}.{name}": value for name, value in options.items()}


def fair_options(methods: Sequence[str], given: Mapping[str, Any]) -> dict[str, dict[str, Any]]:
    """Each method's keywords for `fit` or `SpeakerID`, from the options of the whole contest.

    A name such as "em.tol" is for one method alone, and has the last word. See `_owners` for the others.
    With a budget for all, HPSO makes as many moves as that pays for, unless `max_iter` is given too.
    """
    options: dict[str, dict[str, Any]] = {
        method: {"method": trainer_of(method), **(VARIANTS[method][1] if method in VARIANTS else {})}
        for method in methods
    }
    for key in sorted(given, key=lambda key: "." in str(key)):
        owner, _, name = str(key).rpartition(".")
        if owner and owner not in methods:
            raise HPSOError(f"{key} is a setting of {owner}, which is not among the methods. Add it to them.")
        if name == "method":
            raise HPSOError(f"There is no setting {key!r}. Name the methods in `methods`.")
        for method in [owner] if owner else _owners(name, methods):
            options[method][name] = given[key]
    for method, own in options.items():
        # Alone, a search guards its thin components. Here it gets what EM and HPSO get.
        if method in BUDGETED[1:] and own.get("covariance_type") not in CORRELATED:
            own.setdefault("guard_thin", False)
    leader, followers = _leader_and_followers(methods)
    budget = options[leader].get("max_passes") if leader else None
    if leader == "hpso":
        swarm = HPSOSettings.from_options({k: v for k, v in options["hpso"].items() if k != "method"})
        if given.get("max_passes") and "max_iter" not in options["hpso"]:
            swarm = replace(swarm, max_iter=int(HPSOSettings.specs()["max_iter"].high))
            options["hpso"]["max_iter"] = _moves(swarm)
        budget = swarm_passes(swarm)
    elif leader and not budget:  # in a contest, HPSO+ does not stop by itself
        budget = options[leader]["max_passes"] = PAPER_PASSES
    for method in followers:
        if budget and f"{method}.max_passes" not in given:
            options[method]["max_passes"] = budget
    return options


def uneven(methods: Sequence[str], names: Iterable[str]) -> list[str]:
    """The settings among `names` that give one trainer another start, floor or budget than its rivals."""
    trainers = [method for method in methods if method not in ADAPTED]
    _, followers = _leader_and_followers(methods)
    one_sided = {f"{method}.{name}" for method in trainers for name in SHARED if len(trainers) > 1}
    return sorted((one_sided | {f"{method}.max_passes" for method in followers}).intersection(names))


def _leader_and_followers(methods: Sequence[str]) -> tuple[str, list[str]]:
    """The method that sets a contest's budget, or "" if none does, and those that must match it."""
    leader, *followers = [method for method in BUDGETED if method in methods] or [""]
    return leader, followers


def _owners(name: str, methods: Sequence[str]) -> list[str]:
    """Floors, start and budget go to every trainer. Any other name goes to the swarms, or else to EM."""
    specs = {method: METHODS[trainer_of(method)].specs() for method in methods if method not in ADAPTED}
    owners = [method for method in specs if name in specs[method]]
    if not owners:
        names = ", ".join(dict.fromkeys(each for known in specs.values() for each in known))
        raise HPSOError(
            f"None of the methods has a setting {name!r}. "
            + (f"Choose from: {names}." if names else f"Write it as METHOD.{name}.")
        )
    if name in TrainerSettings.specs():
        return owners
    return [method for method in owners if method in SWARMS] or owners[:1]
