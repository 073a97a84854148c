"""The Convergence page's sentences, each worked out from its run."""

from collections.abc import Mapping, Sequence
from math import inf

from hpso_core.apps.text import TIE, gap_words, times_words
from hpso_core.experiments.race import Race, Seeds
from hpso_core.experiments.results import Results
from hpso_core.experiments.settings import LABELS
from hpso_core.experiments.wording import verdict_sentence

GUIDE = (
    "Every trainer fits a mixture to the same speech. EM is the paper's baseline, and stops when a "
    "step gains under 0.001. Converged EM carries on to the top of the same hill. Restarts spends HPSO's "
    "work on EM from many starts, and HPSO+ spends it on a stronger swarm. "
    "One more method may join them: a published rival, or the ensemble, which averages all that a swarm "
    "finds. A pass evaluates one model on all frames. Held-out speech is from other "
    "recordings of the voice: a gain that vanishes there is overfitting. Diversity is how far the particles' "
    "means lie from the best model's, in standard deviations: at 0 the swarm has collapsed."
)


def leaders(scores: Mapping[str, float]) -> list[str]:
    """The runner with the best score, and any that tie with it."""
    return [runner for runner, score in scores.items() if max(scores.values()) - score < TIE]


def _listed(runners: Sequence[str], count: int) -> str:
    *others, last = (LABELS[runner] for runner in runners)
    return f"All {len(runners)}" if len(runners) == count else f"{', '.join(others)} and {last}"


def race_sentence(race: Race, until: float = inf) -> str:
    """Who won, by how much, and at what cost."""
    ends = race.results(until)
    em, hpso = race.results()["em"], ends["hpso"]
    gap = gap_words(hpso.log_likelihood - em.log_likelihood)
    if until < inf:
        if not hpso.iteration:
            return "This is the start, before the swarm's first move. Press Step or Run."
        return f"After move {hpso.iteration} and {hpso.passes:,.0f} passes, HPSO is {gap} EM's result."
    first = f"HPSO ends {gap} EM, for {times_words(hpso.passes / em.passes)} the work."
    scores = {runner: end.log_likelihood for runner, end in ends.items()}
    winner, *tied = winners = leaders(scores)
    rival = "hpso" if "hpso" not in winners else max(scores.keys() - {"hpso"}, key=scores.__getitem__)
    margin = f"{gap_words(max(scores.values()) - scores[rival], unit='')} {LABELS[rival]}"
    if tied:
        middle = f"{_listed(winners, len(ends))} tie for first" + f", {margin}" * ("hpso" not in winners)
    elif winner == "hpso":
        middle = f"It wins, {margin}"
    else:
        middle = f"{LABELS[winner]} wins, {margin} after {ends[winner].passes:,.0f} passes"
    best, *tied = held_out = leaders({runner: end.held_out for runner, end in ends.items()})
    last = f"{_listed(held_out, len(ends))} tie" if tied else f"{LABELS[best]} does best"
    larger = " The ensemble is a much larger model." * ("hpso-ensemble" in ends)
    return f"{first} {middle}. {last} on held-out speech.{larger}"


def seeds_sentence(seeds: Seeds) -> str:
    """Whether HPSO depends less on its start than EM does, as the paper claims."""
    verdict = {
        "hpso": "HPSO depends less on its start than EM",
        "em": "HPSO depends more on its start than EM",
        None: "there is no clear sign that HPSO depends less on its start than EM",
    }[seeds.steadier("hpso", "em")]
    hpso, em, restarts = (f"{seeds.spread(runner):.3f}" for runner in ("hpso", "em", "restarts"))
    return (
        f"Over {len(seeds.results)} seeds, {verdict}: their standard deviations are {hpso} and {em} nats per "
        f"frame. Restarts, for the same work, has {restarts}."
    )


def errors_sentence(results: Results, seconds: float) -> str:
    """Whether HPSO's models name speakers better than EM's, on clips of `seconds`."""
    errors = results.errors[results.errors.test_seconds == seconds].set_index("method")
    em, hpso = errors.loc["em"], errors.loc["hpso"]
    tests = results.tests
    verdict = tests[(tests.measure == "error") & (tests.test_seconds == seconds)].verdict.iloc[0]
    guest = errors.iloc[-1]
    return (
        f"On {em.clips} clips of {seconds:g} s, EM names the wrong speaker {em.error:.1f}% of the time and "
        f"HPSO {hpso.error:.1f}%. {verdict_sentence('HPSO', verdict)} "
        f"{LABELS[guest.name]} errs on {guest.error:.1f}%. With {em.speakers} voices, each from its own "
        "studio, this is only a demonstration."
    )
