"""Calibration: from a match to a log-likelihood ratio (LLR) of that speaker against an impostor.

It is one logistic regression on the trials of `trials.py`, fitted again whenever the roster changes.
docs/algorithm.md gives the formula.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit

from hpso_core.speakers.trials import FEW_SPEAKERS, PSEUDO_IMPOSTOR, RIVAL, TARGET, cohort_scores
from hpso_core.speakers.ubm.committee import Evidence

HALF_TRUSTED_FRAMES, HALF_TRUSTED_COHORT = 100, 4
COHORT_WEIGHT, UNKNOWN_RELIEF = 0.4, 0.25
NEAR_CHANCE = 1 / 3  # that a stranger is as near to some speaker as a pseudo-impostor is
NEAR_WHEN_CHANGED = 0.4  # a stranger is near above all at the speaker's own microphone
NEAR_WHEN_SHIFTED = 0.6  # a random shift of other features often leaves the voice as it was
RIDGE = 0.007  # the trials are few and easier than life, so the regression must not grow too sure
NOISE_SLOPE = 10  # nats for speech against steady noise, for each factor of e in the variance
COLUMNS = (
    "threshold",
    "enrolled_rejected",
    "strangers_accepted",
    "claim_threshold",
    "true_claims_rejected",
    "false_claims_accepted",
)


def near_impostors(n_speakers: int) -> int:
    """How many rivals a speaker's pseudo-impostors count as: more where the real ones are few."""
    return 2 if n_speakers <= FEW_SPEAKERS else 1


@dataclass(frozen=True, eq=False)
class Calibration:
    trials: np.ndarray  # of `TRIAL`
    n_speakers: int
    noise_variance: float  # a clip whose `feature_variance` is this may as well be steady noise as speech
    robust: bool = True  # whether any member of the committee has learnt from changed channels

    def adding(self, trials: np.ndarray) -> Calibration:
        n_speakers = max(self.n_speakers, trials["speaker"].max() + 1)
        return replace(self, trials=np.concatenate([self.trials, trials]), n_speakers=int(n_speakers))

    def keeping(self, speakers: Sequence[int]) -> Calibration:
        """These must be in rising order."""
        trials = self.trials[np.isin(self.trials["speaker"], speakers)]
        trials = trials[np.isin(trials["model"], speakers)]
        for role in ("speaker", "model"):
            trials[role] = np.searchsorted(speakers, trials[role])
        return replace(self, trials=trials, n_speakers=len(speakers))

    @property
    def threshold(self) -> float:
        """The LLR at which one speaker is as likely as a stranger: the log of the prior odds against them."""
        return float(np.log(self.n_speakers - 1 + near_impostors(self.n_speakers)))

    def ratios(self, evidence: Evidence, frames: np.ndarray, variance: np.ndarray) -> np.ndarray:
        """The LLRs (C, S), for clips of these lengths and with this `feature_variance`."""
        claims = {
            "model": np.arange(self.n_speakers),
            "frames": frames[:, None],
            "match": evidence.matches,
            "mismatch": evidence.mismatch[:, None],
            "unknown": evidence.unknown[:, None],
            "cohort": cohort_scores(evidence.speakers),
            "cohort_size": min(self.n_speakers - 1, self.trials["cohort_size"].max()),  # as rehearsed
        }
        weighted = zip(self._coefficients, self._terms(claims), strict=True)
        against_impostor = sum(weight * term for weight, term in weighted)
        # An impostor may also be no voice at all, though it resembles the pauses in somebody's room.
        with np.errstate(divide="ignore"):
            against_noise = NOISE_SLOPE * np.log((variance + 1e-30) / self.noise_variance)
        return -np.logaddexp(-against_impostor, -against_noise[:, None])

    def probabilities(self, ratios: np.ndarray) -> np.ndarray:
        """That each speaker is speaking, by Bayes' rule. What a row lacks of 1 is a stranger's."""
        odds = ratios - self.threshold
        return np.exp(odds - np.logaddexp.reduce(odds, axis=1, initial=0, keepdims=True))

    def error_rates(self, changed: bool) -> pd.DataFrame:
        """Of the trials in the enrolment's own channel or in `changed` ones, with a row for each length."""
        chosen, rivals, rows = self.trials[self.trials["changed"] == changed], self.n_speakers - 1, {}
        for frames in np.unique(chosen["frames"]):
            here = chosen[chosen["frames"] == frames]
            known, accepted = self._passing(here, [self.threshold, 0])
            # A stranger must fail against everyone, of whom one may be near. Without rivals, assume so.
            near = NEAR_CHANCE if known[RIVAL] else 1
            stranger_fails = (1 - known[RIVAL]) ** rivals * (1 - near * known[PSEUDO_IMPOSTOR])
            false_claims = (rivals * accepted[RIVAL] + accepted[PSEUDO_IMPOSTOR]) / (rivals + 1)
            identifying = self.threshold, 1 - known[TARGET], 1 - stranger_fails
            rows[frames] = [*identifying, 0, 1 - accepted[TARGET], false_claims]
        return pd.DataFrame(list(rows.values()), np.array(list(rows)), COLUMNS, float)

    def _passing(self, trials: np.ndarray, thresholds: Sequence[float]) -> np.ndarray:
        """For each threshold and each kind of trial, the share of these trials that reach it.

        Half a trial is added on each side, since a few without an error do not show that there is none.
        """
        kinds, weights = trials["kind"], self._weights(trials)
        ratios, counts = self._design(trials) @ self._coefficients, np.bincount(kinds, minlength=3)
        passed = np.array([np.bincount(kinds, weights * (ratios >= each), 3) for each in thresholds])
        shares = passed / np.maximum(np.bincount(kinds, weights, 3), 1e-300)
        return (shares * counts + 0.5 * (counts > 0)) / (counts + 1)

    def _terms(self, claims: Any) -> list[np.ndarray]:
        """The LLR is a weighted sum of these. `claims` has the fields of a trial."""
        frames, size, mismatch = (claims[name] * 1.0 for name in ("frames", "cohort_size", "mismatch"))
        cohort = (claims["cohort"] - self._usual_cohort) * size / (size + HALF_TRUSTED_COHORT)
        # In another channel, the other speakers' scores say more of a stranger's than the clip itself does.
        normalised = claims["match"] + mismatch * UNKNOWN_RELIEF * claims["unknown"]
        normalised -= COHORT_WEIGHT * (1 + mismatch) * cohort
        evidence = [1, normalised, self._levels[claims["model"]], mismatch]
        if self._has_other_features:  # how much an unknown voice's score should count depends on them
            evidence.append(claims["unknown"])
        trust = frames / (frames + HALF_TRUSTED_FRAMES)
        return [np.ones(1), np.sqrt(HALF_TRUSTED_FRAMES / frames), *(trust * term for term in evidence)]

    @cached_property
    def _has_other_features(self) -> bool:
        """Only mel cepstra have changed trials. Those of version 1 lack them too, but also `unknown`."""
        return not self.trials["changed"].any() and bool(self.trials["unknown"].all())

    @cached_property
    def _fitted_trials(self) -> np.ndarray:
        """Without robust members, changed trials would only teach that no match can be trusted."""
        return self.trials if self.robust else self.trials[~self.trials["changed"]]

    @cached_property
    def _own_trials(self) -> np.ndarray:
        """Those of each speaker's model on their own clips and on their pseudo-impostors'."""
        return self._fitted_trials[self._fitted_trials["kind"] != RIVAL]

    @cached_property
    def _levels(self) -> np.ndarray:
        """For Z-normalisation: how each speaker and their pseudo-impostors match, against the roster's mean.

        It is high for somebody whose microphone the others lack, as it is for any stranger who uses it.
        """
        own = self._own_trials
        weights = own["frames"].clip(None, HALF_TRUSTED_FRAMES)
        levels = np.bincount(own["speaker"], weights * own["match"]) / np.bincount(own["speaker"], weights)
        return levels - levels.mean()

    @cached_property
    def _usual_cohort(self) -> float:
        own = self._own_trials
        return float(np.average(own["cohort"], weights=own["cohort_size"] + 1e-9))

    def _design(self, trials: np.ndarray) -> np.ndarray:
        return np.column_stack(np.broadcast_arrays(*self._terms(trials)))

    def _weights(self, trials: np.ndarray) -> np.ndarray:
        """Models count alike, however many trials each has. A clip has one target and S - 1 rivals."""
        groups = 3 * trials["model"].astype(int) + trials["kind"]
        weights, kinds = 1 / np.bincount(groups)[groups], trials["kind"]
        totals = np.array([1, self.n_speakers - 1, near_impostors(self.n_speakers)])
        near = NEAR_WHEN_SHIFTED if self._has_other_features else 1
        share = np.where(kinds == PSEUDO_IMPOSTOR, np.where(trials["changed"], NEAR_WHEN_CHANGED, near), 1)
        return share * weights * totals[kinds] / np.bincount(kinds, weights)[kinds]

    @cached_property
    def _coefficients(self) -> np.ndarray:
        trials = self._fitted_trials
        is_target = trials["kind"] == TARGET
        return logistic_regression(self._design(trials), is_target, self._weights(trials), -self.threshold)


def logistic_regression(X: np.ndarray, y: np.ndarray, weights: np.ndarray, offset: float) -> np.ndarray:
    """The coefficients β for which `offset + X @ β` is the log-odds of `y`, by Newton's method.

    scikit-learn has this, but importing it would double the time that `hpso identify` takes.
    """

    def loss(beta: np.ndarray) -> float:
        return weights @ np.logaddexp(0, np.where(y, -1, 1) * (offset + X @ beta)) + beta**2 @ penalty / 2

    beta, penalty = np.zeros(X.shape[1]), RIDGE * X.var(axis=0) + 1e-9
    for _ in range(100):
        p, before = expit(offset + X @ beta), loss(beta)
        gradient = X.T @ (weights * (p - y)) + penalty * beta
        step = np.linalg.solve((X.T * (weights * p * (1 - p))) @ X + np.diag(penalty), gradient)
        if gradient @ step < 1e-10:
            break
        while loss(beta - step) > before:
            step /= 2
        beta -= step
    return beta
