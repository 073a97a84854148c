"""The Convergence page's sentences, each worked out from its run."""

from math import inf

from hpso_core.apps.text import TIE, gap_words, times_words
from hpso_core.experiments.race import Race, Seeds
from hpso_core.experiments.results import Results
from hpso_core.experiments.settings import LABELS
from hpso_core.experiments.wording import verdict_sentence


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
    winner = max(ends, key=lambda runner: ends[runner].log_likelihood)
    lead = ends[winner].log_likelihood - hpso.log_likelihood
    held_out = max(ends, key=lambda runner: round(ends[runner].held_out, 3))
    last = f"{LABELS[held_out]} does best on held-out speech."
    if lead >= TIE:
        margin = f"{gap_words(lead, unit='')} HPSO after {ends[winner].passes:,.0f} passes"
        return f"{first} {LABELS[winner]} wins, {margin}. {last}"
    second = max(ends.keys() - {"hpso"}, key=lambda runner: (ends[runner].log_likelihood, runner))
    lead = hpso.log_likelihood - ends[second].log_likelihood
    place = "wins" if lead >= TIE else "ties for first"
    return f"{first} It {place}, {gap_words(lead, unit='')} {LABELS[second]}. {last}"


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
    return (
        f"On {em.clips} clips of {seconds:g} s, EM names the wrong speaker {em.error:.1f}% of the time and "
        f"HPSO {hpso.error:.1f}%. {verdict_sentence('HPSO', verdict)} With {em.speakers} voices, each from "
        "its own studio, this is only a demonstration."
    )
