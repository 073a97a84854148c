"""Score one entry's finished tasks, and keep only what the tables need."""

from dataclasses import dataclass

import numpy as np

from hpso_core.experiments.comparison.entries import Changes
from hpso_core.experiments.comparison.prepared import Condition, PreparedCorpus
from hpso_core.experiments.comparison.tasks import Arrays
from hpso_core.experiments.settings import VERIFICATION
from hpso_core.mixture.batch import Batch
from hpso_core.mixture.engine import batches, log_densities
from hpso_core.speakers.metrics import cllr, det_curve, eer, min_cllr, min_dcf, normalise
from hpso_core.speakers.mixtures import closest_speaker, log_likelihoods

FALSE_ACCEPTS = np.geomspace(0.001, 0.5, 28)  # where the DET curve is kept


@dataclass(frozen=True, eq=False)
class Trial:
    """One entry and seed, on the clips of one condition."""

    named: np.ndarray  # (clips,) the closest speaker's position, or -1 for a clip without speech
    verification: np.ndarray  # the measures of VERIFICATION
    misses: np.ndarray  # at each of FALSE_ACCEPTS

    @classmethod
    def of(cls, scores: np.ndarray, claims: np.ndarray, truth: np.ndarray, calibrated: bool = False) -> Trial:
        """From scores (clips, speakers), and the same scores normalised as `SpeakerID.verify` has them.

        Only `calibrated` claims are log-likelihood ratios, and so have a Cllr.
        """
        named = closest_speaker(scores)
        usable = named >= 0
        if not usable.any():
            return cls(named, np.full(len(VERIFICATION), np.nan), np.full(len(FALSE_ACCEPTS), np.nan))
        own = truth[usable, None] == np.arange(scores.shape[1])
        targets, others = claims[usable][own], claims[usable][~own]
        curve = det_curve(targets, others)
        cost = cllr(targets, others) if calibrated else np.nan
        measures = np.array(
            [100 * eer(targets, others), min_dcf(targets, others), cost, min_cllr(targets, others)]
        )
        return cls(named, measures, curve.misses[(-curve.false_accepts).searchsorted(-FALSE_ACCEPTS)])


@dataclass(frozen=True, eq=False)
class Outcome:
    """One entry and seed."""

    trials: dict[Condition, Trial]
    measures: dict[str, np.ndarray]  # each with a value per speaker, NaN where there is none
    histories: list[np.ndarray]  # per speaker, with the fields of `Record`


def score_mixtures(fits: list[Arrays], prepared: PreparedCorpus, front_end: Changes) -> Outcome:
    """From one fit per speaker, and then perhaps one each in the telephone's band."""
    by_band = batches(fits, len(prepared.train.speakers))
    bands = [
        Batch.join([Batch(each["model"], str(each["covariance_type"])) for each in own]) for own in by_band
    ]
    tested = {name: own[front_end] for name, own in prepared.test.speakers.items()}
    trials = {}
    for condition in prepared.conditions:
        clips = [clip for own in tested.values() for clip in own.clips[condition]]
        frames = np.array([[len(clip) or np.nan] for clip in clips])  # a clip without speech gets no score
        scores = log_likelihoods(bands[condition.channel == "telephone"], clips) / frames
        trials[condition] = Trial.of(scores, normalise(scores), prepared.truth(condition))
    held_out = [
        log_densities(bands[0][index], tested[name].whole).mean() if name in tested else np.nan
        for index, name in enumerate(prepared.train.speakers)
    ]
    histories = [each["history"] for each in by_band[0]]
    ends = np.concatenate([history[-1:] for history in histories])
    return Outcome(
        trials,
        _measures(ends["log_likelihood"], np.array(held_out), ends["passes"], ends["seconds"]),
        histories,
    )


def score_system(found: Arrays, prepared: PreparedCorpus) -> Outcome:
    """From a `SystemTask`. Its features and scores are of another kind, so it gets no likelihoods."""
    trials = {
        condition: Trial.of(
            found[f"scores{index}"],
            found[f"claims{index}"],
            prepared.truth(condition),
            bool(found["calibrated"]),
        )
        for index, condition in enumerate(prepared.conditions)
    }
    count = len(prepared.train.speakers)
    none = np.full(count, np.nan)
    return Outcome(trials, _measures(none, none, none, np.full(count, found["seconds"] / count)), [])


def _measures(*values: np.ndarray) -> dict[str, np.ndarray]:
    return dict(zip(("train_likelihood", "held_out_likelihood", "passes", "seconds"), values, strict=True))
