"""The Swarm page's sentences, each worked out from its run."""

from collections.abc import Sequence

from hpso_core.apps.text import TIE, gap_words
from hpso_core.experiments.replay import Replay
from hpso_core.experiments.settings import LABELS
from hpso_core.training.snapshot import Snapshot

CLEAR = 0.01  # nats per frame: a smaller gap is more often an unfinished climb than another optimum
OPENINGS = {
    ("hpso", "seed"): "The seed: one model, from which both EM and the swarm set out.",
    ("hpso+", "seed"): "The first swarm: the model that EM starts from, and others that owe nothing to it.",
    ("hpso", "perturb"): "One particle is the seed. The others multiply each of its numbers "
    "by a random draw.",
}
STAGES = {
    "move": "each particle is pulled towards its own best and the swarm's best, equations (8) and (9)",
    "repair": "weights and variances are raised to their floors, and the weights sum to 1, equation (10)",
    "grow": "each particle gains components, by splitting its own or borrowing another's",
    "try": "a few EM steps show what the new components are worth",
    "merge": "components that overlap are merged, until as many are left as before",
    "em": "EM takes every particle uphill, equations (5) to (7)",
}
GUIDE = (
    "An ellipse is one component, drawn two deviations from its mean, and bolder if it weighs more. Each "
    "particle is a whole model: all are drawn faintly, behind the best so far. The score over a panel is "
    "its log-likelihood in nats per frame, and a pass evaluates one model on all points. EM runs until it "
    "converges, so where it stops, it is stuck. The nested, unbalanced and crowded clusters were designed "
    "to trap EM, and on the first of them HPSO was meant to escape: they illustrate, and are not evidence. "
    "On the separate clusters EM finds the best model, so nothing helps. The tilted ones need full "
    "covariances. A particle on the landscape also "
    "has weights and variances: the map shows each pair of means with those that suit it best, and is its "
    "own mirror image because the two components can swap places."
)


def _gap_to_em(replay: Replay, log_likelihood: float) -> str:
    return gap_words(log_likelihood - replay.baseline)


def result_sentence(replay: Replay, gains: Sequence[float] = ()) -> str:
    """Who won, by how much, at what cost and, given the `gains` from many seeds, how typical that is."""
    name, em_passes = LABELS[replay.method], replay.em[-1].passes
    said = (
        f"{name} ends {_gap_to_em(replay, replay.records[-1].log_likelihood)} converged EM, "
        f"for {replay.records[-1].passes:,.0f} passes against {em_passes:,.0f}."
    )
    if not gains:
        return said
    ahead, behind = sum(gain > CLEAR for gain in gains), sum(gain < -CLEAR for gain in gains)
    counts = {"ahead": ahead, "behind": behind, f"within {CLEAR}": len(gains) - ahead - behind}
    tally = ", ".join(f"{outcome} on {count}" for outcome, count in counts.items() if count)
    return f"{said} Over {len(gains)} seeds it is {tally}."


def playing_sentence(replay: Replay, index: int) -> str:
    shot = replay.shots[index]
    if shot.best is None or not shot.iteration:
        return "Setting out…"
    standing = f"the swarm's best is {_gap_to_em(replay, shot.log_likelihood)} where EM ends"
    return f"Iteration {shot.iteration} of {len(replay.records) - 1}: {standing}."


def stage_sentence(replay: Replay, index: int) -> str:
    """What has just happened at a shot."""
    shot = replay.shots[index]
    if opening := OPENINGS.get((replay.method, shot.stage)):
        return opening
    when = f"Iteration {shot.iteration}" if shot.iteration else "Before the first move"
    said = f"{when}{_which_step(replay, index)}: {STAGES[shot.stage]}."
    if shot.best is None:
        return said
    return f"{said} The swarm's best is {_gap_to_em(replay, shot.log_likelihood)} where EM ends."


def _which_step(replay: Replay, index: int) -> str:
    """Such as ", step 2 of 5", where an iteration has the same stage several times."""
    shot = replay.shots[index]
    alike = [each for each in replay.shots if (each.iteration, each.stage) == (shot.iteration, shot.stage)]
    return f", step {alike.index(shot) + 1} of {len(alike)}" if len(alike) > 1 else ""


def placing_sentence(placed: int, wanted: int) -> str:
    if placed:
        return f"You have placed {placed} of {wanted} means. Click the first panel again."
    means = "1 starting mean" if wanted == 1 else f"{wanted} starting means"
    return f"Can you do as well as the swarm? Click the first panel to place {means} for EM."


def try_sentence(replay: Replay, steps: Sequence[Snapshot]) -> str:
    name, lead = LABELS[replay.method], steps[-1].log_likelihood - replay.records[-1].log_likelihood
    verdict = "A draw" if abs(lead) < TIE else "You win" if lead > 0 else "The swarm wins"
    return (
        f"{verdict}: your start ends {gap_words(lead)} {name}, for {len(steps):,} passes "
        f"against {replay.records[-1].passes:,.0f}. Click to move the nearest cross, and try again."
    )
