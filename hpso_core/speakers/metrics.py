"""How well scores separate target trials (true claims) from non-target trials (false claims, by impostors).

A claim is accepted if its score is at or above the threshold.
"""

from typing import Any, NamedTuple

import numpy as np
lazy from scipy.optimize import isotonic_regression
lazy from scipy.special import entr

from hpso_core.errors import HPSOError


class DETCurve(NamedTuple):
    false_accepts: np.ndarray
    misses: np.ndarray
    thresholds: np.ndarray


def det_curve(target_scores: Any, other_scores: Any) -> DETCurve:
    """The DET (detection error trade-off) curve: both error rates, from accepting everything to nothing.

    Parameters
    ----------
    target_scores : array
        The scores of the trials in which the claimed speaker did speak.
    other_scores : array
        The scores of the non-target trials, in which somebody else spoke.
    """
    targets, others = _sorted_scores(target_scores, other_scores)
    thresholds = np.append(np.union1d(targets, others), np.inf)
    accepted = 1 - others.searchsorted(thresholds) / len(others)
    return DETCurve(accepted, targets.searchsorted(thresholds) / len(targets), thresholds)


def eer(target_scores: Any, other_scores: Any) -> float:
    """The equal error rate (EER), from 0 to 1: the rate at which misses and false accepts are as common.

    Parameters
    ----------
    target_scores : array
        The scores of the trials in which the claimed speaker did speak.
    other_scores : array
        The scores of the non-target trials, in which somebody else spoke.
    """
    curve = det_curve(target_scores, other_scores)
    return float(np.interp(0, curve.misses - curve.false_accepts, curve.misses))


def min_dcf(
    target_scores: Any,
    other_scores: Any,
    *,
    prior: float = 0.01,
    miss_cost: float = 1,
    accept_cost: float = 1,
) -> float:
    """The least detection cost (minDCF) at any threshold, as a share of the better constant answer's cost.

    Parameters
    ----------
    target_scores : array
        The scores of the trials in which the claimed speaker did speak.
    other_scores : array
        The scores of the non-target trials, in which somebody else spoke.
    prior : float
        The probability that a claim is true.
    miss_cost, accept_cost : float
        What it costs to reject a true claim, and to accept a false one.
    """
    if not (0 < prior < 1 and miss_cost > 0 and accept_cost > 0):
        raise HPSOError("prior must lie between 0 and 1, and both costs must be positive.")
    curve = det_curve(target_scores, other_scores)
    miss, accept = prior * miss_cost, (1 - prior) * accept_cost
    return float((miss * curve.misses + accept * curve.false_accepts).min() / min(miss, accept))


def cllr(target_scores: Any, other_scores: Any) -> float:
    """The cost of log-likelihood ratios (Cllr), in bits. It is 0 for perfect ones, and 1 for always 0.

    Unlike the EER, it also punishes scores that are surer, or less sure, than they should be.

    Parameters
    ----------
    target_scores : array
        The natural log-likelihood ratios of the trials in which the claimed speaker did speak.
    other_scores : array
        Those of the non-target trials, in which somebody else spoke.
    """
    targets, others = _sorted_scores(target_scores, other_scores)
    return float((np.logaddexp(0, -targets).mean() + np.logaddexp(0, others).mean()) / (2 * np.log(2)))


def min_cllr(target_scores: Any, other_scores: Any) -> float:
    """The Cllr after the best calibration that keeps the scores' order. So they may be of any kind.

    Parameters
    ----------
    target_scores : array
        The scores of the trials in which the claimed speaker did speak.
    other_scores : array
        The scores of the non-target trials, in which somebody else spoke.
    """

    curve = det_curve(target_scores, other_scores)
    targets, others = np.diff(curve.misses), -np.diff(curve.false_accepts)  # the shares at each score
    weights = (targets + others) / 2
    posterior = isotonic_regression(targets / (targets + others), weights=weights).x.clip(0, 1)
    return float(weights @ (entr(posterior) + entr(1 - posterior)) / np.log(2))


def normalise(scores: Any) -> np.ndarray:
    """Cohort normalisation of a clips × speakers matrix: each score less the clip's mean on the others.

    A lone speaker has no cohort, and keeps their scores.
    """
    values = np.asarray(scores, float)
    if values.ndim != 2:
        raise HPSOError(
            f"Normalising needs a row for each clip and a column for each speaker, not {values.shape}."
        )
    return values - (values.sum(axis=1, keepdims=True) - values) / max(1, values.shape[1] - 1)


def _sorted_scores(target_scores: Any, other_scores: Any) -> tuple[np.ndarray, np.ndarray]:
    remedy = "Pass the scores of the true claims, then of the false: s[y == 1], s[y == 0]."
    try:
        targets, others = (
            np.sort(np.ravel(scores).astype(float)) for scores in (target_scores, other_scores)
        )
    except TypeError, ValueError:
        raise HPSOError(f"Scores must be numbers. {remedy}") from None
    if not (len(targets) and len(others)) or np.isnan(targets[-1]) or np.isnan(others[-1]):
        raise HPSOError("Error rates need scores of both true and false claims, without NaN.")
    for values in (targets, others) if len(targets) == len(others) > 2 else ():
        if len(np.unique(values)) == 2 and (values == np.round(values)).all():
            raise HPSOError(
                f"One argument holds only {values[0]:g} and {values[-1]:g}, like labels. {remedy}"
            )
    return targets, others
