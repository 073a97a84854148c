"""Every interval and significance test. The unit is the speaker, whose clips are not independent.

Unless they say otherwise, the functions take a matrix with a row for each seed and a column for each speaker.
"""

from typing import NamedTuple

import numpy as np
from scipy import stats

ALPHA = 0.05


class Estimate(NamedTuple):
    value: float
    low: float
    high: float


def mean_variance(values: np.ndarray) -> tuple[float, float]:
    """The variance of the grand mean, and its degrees of freedom.

    It is s² / n over the n speakers' means, plus the variation between seeds that all speakers share.
    """
    seeds, speakers = values.shape
    if speakers < 2:
        return np.inf, 1
    between_speakers = float(values.mean(axis=0).var(ddof=1)) / speakers
    if seeds < 2:
        return between_speakers, speakers - 1
    # The first term already holds the noise of single fits, so that is taken out of the second.
    residual = values - values.mean(axis=0) - values.mean(axis=1, keepdims=True) + values.mean()
    residual_variance = np.square(residual).sum() / ((seeds - 1) * (speakers - 1) * speakers)
    between_seeds = max(0.0, float(values.mean(axis=1).var(ddof=1) - residual_variance)) / seeds
    variance = between_speakers + between_seeds
    spread = between_speakers**2 / (speakers - 1) + between_seeds**2 / (seeds - 1)  # Satterthwaite's rule
    return variance, min(variance**2 / spread, speakers - 1) if spread else speakers - 1


def error_interval(rates: np.ndarray, clips: np.ndarray) -> Estimate:
    """The mean of the speakers' error rates, with a 95% interval. `clips` counts each speaker's clips.

    The interval is Clopper and Pearson's, for as many independent trials as would give `mean_variance`.
    Unlike Student's, it stays within 0 to 1, and keeps its width with few speakers or no errors.
    """
    rate, (variance, freedom) = float(rates.mean()), mean_variance(rates)
    if variance == np.inf:
        return Estimate(rate, 0.0, 1.0)
    trials = len(clips) ** 2 / (1 / clips).sum()
    if variance > 0:
        trials = min(trials, rate * (1 - rate) / variance)
    trials *= (stats.norm.ppf(1 - ALPHA / 2) / stats.t.ppf(1 - ALPHA / 2, freedom)) ** 2
    wrong, right = rate * trials, (1 - rate) * trials
    low = stats.beta.ppf(ALPHA / 2, wrong, right + 1) if wrong else 0
    high = stats.beta.ppf(1 - ALPHA / 2, wrong + 1, right) if right else 1
    return Estimate(rate, float(low), float(high))


def paired_test(differences: np.ndarray, least_variance: float = 0) -> tuple[Estimate, float]:
    """The mean difference with a 95% interval, and the two-sided p of Student's t that it is 0."""
    variance, freedom = mean_variance(differences)
    return _student(float(differences.mean()), max(variance, least_variance), freedom)


def seeds_test(differences: np.ndarray, added_variance: float) -> tuple[Estimate, float]:
    """As `paired_test`, but for these very speakers: only the seeds are a sample.

    The columns must vary independently, as the fits of different speakers do. Where they do not, pass their
    mean as one column. `added_variance` is for any other chance in the mean, such as the choice of clips.
    """
    seeds, columns = differences.shape
    if seeds < 2:
        return Estimate(float(differences.mean()), np.nan, np.nan), np.nan
    parts = differences.var(axis=0, ddof=1) / (seeds * columns**2)
    variance, spread = parts.sum() + added_variance, np.square(parts).sum() / (seeds - 1)
    freedom = variance**2 / spread if spread else np.inf  # Satterthwaite's rule
    return _student(float(differences.mean()), variance, freedom)


def _student(mean: float, variance: float, freedom: float) -> tuple[Estimate, float]:
    deviation = np.sqrt(variance)
    reach = float(stats.t.ppf(1 - ALPHA / 2, freedom) * deviation)
    p = 2 * stats.t.sf(abs(mean) / deviation, freedom) if deviation else mean == 0
    return Estimate(mean, mean - reach, mean + reach), float(p)


def mean_band(curves: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The mean of curves (speakers, points), and the low and high edge of its 95% band."""
    mean = curves.mean(axis=0)
    reach = stats.t.ppf(1 - ALPHA / 2, len(curves) - 1) * stats.sem(curves)
    return mean, mean - reach, mean + reach


def spread_test(first: np.ndarray, second: np.ndarray) -> float:
    """The two-sided p that two paired samples vary equally, by swapping their squared deviations in pairs."""
    gaps = np.round(np.square(first - first.mean()) - np.square(second - second.mean()), 9)
    options = {"permutation_type": "samples", "n_resamples": 4000, "random_state": 0}
    return float(stats.permutation_test((gaps,), np.mean, **options).pvalue)


def holm(p: np.ndarray) -> np.ndarray:
    """Holm's adjustment: among all these tests, the chance of any false finding stays below the level."""
    order = np.argsort(p)[: np.isfinite(p).sum()]  # a test that could not be made has NaN
    adjusted = np.full(len(p), np.nan)
    adjusted[order] = np.maximum.accumulate(p[order] * np.arange(len(order), 0, -1)).clip(max=1)
    return adjusted
