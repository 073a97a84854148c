"""The rule for a fair contest, which every race, replay, map and comparison follows.

All trainers get the same start and floors. Every search gets exactly the passes that HPSO spends. EM runs
until it stops by itself, and no setting of a swarm can shorten it.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from hpso_core.errors import HPSOError
from hpso_core.experiments.settings import CONTROLS, name_of
from hpso_core.settings import CORRELATED
from hpso_core.speakers.settings import trainer_for
from hpso_core.training.beyond.settings import EnsembleSettings
from hpso_core.training.methods import Method
from hpso_core.training.settings import PAPER_PASSES, EMSettings, SwarmSettings, TrainerSettings

SHARED = TrainerSettings.specs().keys() - {"max_passes"}  # the start and the floors
MOST_MOVES = int(SwarmSettings.specs()["max_iter"].high)
Trainers = Mapping[str, Method]  # by name


def is_search(method: Method) -> bool:
    """Whether it gains by more work, and so is given a budget. EM stops by itself."""
    return not issubclass(method.settings, EMSettings)


def _counts_moves(method: Method) -> bool:
    """Whether its work follows from its number of moves, as HPSO's does."""
    return issubclass(method.settings, SwarmSettings) and not issubclass(method.settings, EnsembleSettings)


def _own(method: Method) -> dict[str, Any]:
    """The settings that a user has made part of a method."""
    return {} if method.is_built_in else method.options


def _own_work(method: Method) -> set[str]:
    return _own(method).keys() & ({"max_passes", "max_iter"} if _counts_moves(method) else {"max_passes"})


def trainers_of(methods: Sequence[str | Method]) -> dict[str, Method]:
    return {name_of(method): trainer for method in methods if (trainer := trainer_for(method))}


def for_swarm(method: str, options: Mapping[str, Any]) -> dict[str, Any]:
    """One swarm's options as a contest's: its start and floors are everyone's, and the rest its own."""
    return {name if name in SHARED else f"{method}.{name}": value for name, value in options.items()}


def fair_options(methods: Sequence[str | Method], given: Mapping[str, Any]) -> dict[str, dict[str, Any]]:
    """By its name, each method's keywords for `fit` or `SpeakerID`, from the options of the whole contest.

    A name such as "em.tol" is for one method alone, and has the last word. See `_owners` for the others.
    With a budget for all, HPSO makes as many moves as that pays for, unless `max_iter` is given too.
    """
    trainers = trainers_of(methods)
    options: dict[str, dict[str, Any]] = {name_of(method): {} for method in methods}
    for key in sorted(given, key=lambda key: "." in str(key)):
        owner, _, name = str(key).rpartition(".")
        if owner and owner not in options:
            raise HPSOError(f"{key} is a setting of {owner}, which is not among the methods. Add it to them.")
        if name == "method":
            raise HPSOError(f"There is no setting {key!r}. Name the methods in `methods`.")
        for method in [owner] if owner else _owners(name, trainers):
            options[method][name] = given[key]
    for name, trainer in trainers.items():
        # Alone, a search guards its thin components. Here it gets what EM and HPSO get.
        own = trainer.options | options[name]
        if trainer.settings.FINDS_SPIKES and own.get("covariance_type") not in CORRELATED:
            options[name]["guard_thin"] = own.get("guard_thin", False)

    leader, followers = _leader_and_followers(trainers)
    budget = leader and _budget(trainers[leader], options[leader], bool(given.get("max_passes")))
    for name in followers:
        if f"{name}.max_passes" not in given and not _own_work(trainers[name]):
            options[name]["max_passes"] = budget
            if _counts_moves(trainers[name]) and f"{name}.max_iter" not in given:
                _fill_budget(trainers[name], options[name])
    return {name_of(method): {"method": method, **options[name_of(method)]} for method in methods}


def _budget(leader: Method, options: dict[str, Any], is_for_all: bool) -> float:
    """The work that the leader will spend. Its `options` are completed to match."""
    if not _counts_moves(leader):  # in a contest, HPSO+ does not stop by itself
        options["max_passes"] = leader.configure(options).max_passes or PAPER_PASSES
        return options["max_passes"]
    if is_for_all and "max_iter" not in options | _own(leader):
        _fill_budget(leader, options)
    return leader.configure(options).passes


def _fill_budget(swarm: Method, options: dict[str, Any]) -> None:
    options["max_iter"] = replace(swarm.configure(options), max_iter=MOST_MOVES).moves


def uneven(methods: Sequence[str | Method], names: Iterable[str]) -> list[str]:
    """The settings, in `names` or a method's own, that give it its own start, floor or budget."""
    trainers = trainers_of(methods)
    given = {*names, *(f"{name}.{key}" for name, trainer in trainers.items() for key in _own(trainer))}
    one_sided = {f"{name}.{key}" for name in trainers for key in SHARED if len(trainers) > 1}
    for name in _leader_and_followers(trainers)[1]:
        one_sided |= {f"{name}.max_passes", f"{name}.max_iter" * _counts_moves(trainers[name])}
    return sorted(one_sided & given)


def _leader_and_followers(trainers: Trainers) -> tuple[str, list[str]]:
    """The method that sets a contest's budget, or "" if none does, and those that must match it."""
    searches = [name for name, trainer in trainers.items() if is_search(trainer)]
    searches.sort(key=lambda name: (name != "hpso", not _counts_moves(trainers[name]), name in CONTROLS))
    leader, *followers = searches or [""]
    return leader, followers


def _owners(name: str, trainers: Trainers) -> list[str]:
    """Floors, start and budget go to every trainer. Any other name goes to the searches, or else to EM.

    A user's method keeps the values that it was made with.
    """
    owners = [each for each, trainer in trainers.items() if name in trainer.specs()]
    if not owners:
        names = ", ".join(dict.fromkeys(each for trainer in trainers.values() for each in trainer.specs()))
        raise HPSOError(
            f"None of the methods has a setting {name!r}. "
            + (f"Choose from: {names}." if names else f"Write it as METHOD.{name}.")
        )
    if name in TrainerSettings.specs():
        return [each for each in owners if name not in _own(trainers[each])]
    owners = [each for each in owners if is_search(trainers[each]) and each not in CONTROLS] or owners[:1]
    if not (open_to_it := [each for each in owners if name not in _own(trainers[each])]):
        raise HPSOError(f"{owners[0]} has its own {name}. To change that, write {owners[0]}.{name}.")
    return open_to_it
