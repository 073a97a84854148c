"""The moves of HPSO+. A particle grows by `split` or `borrow`, then `merge` brings it back to size."""

import math

import numpy as np

from hpso_core.mixture.batch import Batch
from hpso_core.mixture.covariance import COVARIANCES
from hpso_core.mixture.engine import thread_ranges
from hpso_core.mixture.engine.compiling import compiled
from hpso_core.mixture.engine.correlated import log_determinant

SPLIT_DISTANCE = 0.3  # how far the halves of a component start from its mean, in standard deviations
THREADED_PAIRS = 200_000  # pairs of components times their numbers: fewer do not repay waking a thread


def split(models: Batch, count: int, rng: np.random.Generator) -> Batch:
    """Grow each model by `count` components: cut as many in two, the heavier ones more often."""
    values, chosen = models.values.copy(), _draw(models.weights, count, rng)
    halves = models.like(values[chosen])
    halves.weights[:] /= 2
    noise = rng.standard_normal(halves.means.shape)
    offset = SPLIT_DISTANCE * COVARIANCES[models.covariance_type].draw(halves.moments, noise)
    values[chosen] = Batch.of(halves.weights, halves.means + offset, halves.moments).values
    halves.means[:] -= offset
    return models.like(np.concatenate([values, halves.values], axis=1))


def borrow(models: Batch, donors: Batch, count: int, rng: np.random.Generator) -> Batch:
    """Grow each model by `count` of its donor's components, favouring those unlike any of its own."""
    chosen = _draw(np.square(_novelty(_columns(models), _columns(donors), models.n_features)), count, rng)
    grown = models.like(np.concatenate([models.values, donors.values[chosen]], axis=1))
    grown.weights[:] /= grown.weights.sum(axis=1, keepdims=True)
    return grown


def merge(models: Batch, n_components: int) -> Batch:
    """Shrink each model to `n_components`, each time merging the pair that it will miss least."""
    z = _columns(models)
    parallel = z.size * models.n_components > THREADED_PAIRS
    thread_ranges(
        lambda first, last: _merge(z[first:last], n_components, models.n_features), len(z), parallel
    )
    merged = models.like(z[:, :, :n_components].transpose(0, 2, 1).copy())
    merged.moments[:] = COVARIANCES[models.covariance_type].share(merged.weights, merged.moments)
    return merged


def _columns(models: Batch) -> np.ndarray:
    """A copy (P, D, M) with a column per component, so that loops over components vectorise."""
    return models.values.transpose(0, 2, 1).copy()


def _draw(odds: np.ndarray, count: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """An index of `count` different components in each model, drawn in proportion to `odds` (P, M)."""
    arrival = rng.standard_exponential(odds.shape) / (odds + 1e-100)
    return np.arange(len(odds))[:, None], arrival.argsort(axis=1)[:, :count]


@compiled(reorder=False)
def _pool(one: np.ndarray, other: np.ndarray, L: int) -> None:
    """Give the component `one` the weight, mean and second moments of the two together."""
    weight = one[0] + other[0]
    s, t, place = one[0] / weight, other[0] / weight, 1 + 2 * L
    for d in range(1, 1 + L):
        gap = other[d] - one[d]
        one[L + d] = s * one[L + d] + t * other[L + d] + s * t * gap * gap
        for e in range(1, d if place < len(one) else 0):
            one[place] = s * one[place] + t * other[place] + s * t * gap * (other[e] - one[e])
            place += 1
    for d in range(1, 1 + L):
        one[d] += t * (other[d] - one[d])
    one[0] = weight


@compiled(reorder=False)
def _set_volumes(z: np.ndarray, first: int, last: int, L: int, volumes: np.ndarray) -> None:
    """The log-determinants of these components' whole matrices. Diagonal ones need none."""
    if len(z) > 2 * L + 1:
        work = np.empty((L, L))
        for k in range(first, last):
            volumes[k] = log_determinant(z[1 + L :, k].copy(), work)


@compiled(reorder=False)
def _whole_spreads(own: np.ndarray, z: np.ndarray, volumes: np.ndarray, L: int, spread: np.ndarray) -> None:
    """`_spreads` for whole matrices."""
    work, pooled = np.empty((L, L)), own.copy()
    volume = log_determinant(pooled[1 + L :], work)
    for k in range(len(spread)):
        for d in range(len(own)):  # Numba takes seconds to compile an assignment to a slice
            pooled[d] = own[d]
        _pool(pooled, z[:, k], L)
        t = z[0, k] / pooled[0]
        gain = log_determinant(pooled[1 + L :], work) - (1 - t) * volume - t * volumes[k]
        spread[k] = min(max(0.5 * gain, 0.0), 1e6)


@compiled(reorder=False)
def _spreads(own: np.ndarray, i: int, z: np.ndarray, size: int, L: int, work: np.ndarray) -> np.ndarray:
    """How much wider the merger of `own[:, i]` with each of `z[:, :size]` is than its two parts.

    That is half the log-determinant of its covariance, less the weighted mean of theirs, in nats.
    The last row of `work` holds the volumes of `z`.
    """
    if len(z) > 2 * L + 1:
        _whole_spreads(own[:, i], z, work[5], L, work[0, :size])
        return work[0, :size]
    spread, s, t, widened, other = work[0], work[1], work[2], work[3], work[4]
    for k in range(size):
        weight = own[0, i] + z[0, k]
        spread[k], s[k], t[k], widened[k], other[k] = 0, own[0, i] / weight, z[0, k] / weight, 1, 1
    for d in range(1, 1 + L):
        mean, precision = own[d, i], 1 / own[L + d, i]
        for k in range(size):
            ratio, gap = z[L + d, k] * precision, z[d, k] - mean
            widened[k] *= s[k] + t[k] * (ratio + s[k] * gap * gap * precision)
            other[k] *= ratio
        if d % 32 == 0 or d == L:  # few logarithms, and products that stay in range
            for k in range(size):
                gain = math.log(widened[k]) - t[k] * math.log(other[k])
                spread[k] += max(0.5 * gain, 0.0) if math.isfinite(gain) else 1e6
                widened[k] = other[k] = 1
    return spread[:size]


@compiled(reorder=False)
def _loss(a_weight: float, b_weight: float, spread: float) -> float:
    """The log-likelihood per frame that a merger is expected to lose.

    `spread` overstates it, because a frame no longer pays for the choice between the two. That refund is
    the choice's whole entropy if they are far apart, and all of `spread` as they come to coincide.
    """
    weight = a_weight + b_weight
    s, t = a_weight / weight, b_weight / weight
    entropy = -s * math.log(s) - t * math.log(t)
    return weight * (spread + entropy * math.expm1(-spread / entropy))


@compiled(reorder=False)
def _novelty(models: np.ndarray, donors: np.ndarray, L: int) -> np.ndarray:
    """The spread (P, M) from each donor's component to the most alike of the model's own."""
    P, _, M = models.shape
    novelty, work = np.empty((P, M)), np.empty((6, M))
    for p in range(P):
        _set_volumes(models[p], 0, M, L, work[5])
        for i in range(M):
            novelty[p, i] = _spreads(donors[p], i, models[p], M, L, work).min()
    return novelty


@compiled(reorder=False)
def _cheapest(z: np.ndarray, i: int, size: int, L: int, work: np.ndarray) -> tuple[int, float]:
    """The partner whose merger with component `i` loses least, and that loss."""
    spread, partner, least = _spreads(z, i, z, size, L, work), -1, np.inf
    for k in range(size):
        if k != i and (z[0, i] + z[0, k]) * (spread[k] - math.log(2)) < least:  # no refund is larger
            loss = _loss(z[0, i], z[0, k], spread[k])
            if partner < 0 or loss < least:
                partner, least = k, loss
    return partner, least


@compiled(reorder=False)
def _merge(models: np.ndarray, n_components: int, L: int) -> None:
    """Merge in place, leaving the result in each model's first columns. No table of all pairs is held."""
    P, D, K = models.shape
    partner, loss, work = np.empty(K, np.int64), np.empty(K), np.empty((6, K))
    for p in range(P):
        z, size = models[p], K
        _set_volumes(z, 0, K, L, work[5])
        for k in range(K):
            partner[k], loss[k] = -1, -1.0
        while size > n_components:
            i = int(loss[:size].argmin())
            if partner[i] < 0:  # not yet known, or merged away: it is looked for only when it may matter
                partner[i], loss[i] = _cheapest(z, i, size, L, work)
                continue
            j, size = partner[i], size - 1
            _pool(z[:, i], z[:, j], L)
            _set_volumes(z, i, i + 1, L, work[5])
            work[5, j] = work[5, size]
            partner[i], loss[i] = -1, -1.0
            for d in range(D):  # the last component fills the gap
                z[d, j] = z[d, size]
            partner[j], loss[j] = partner[size], loss[size]
            for k in range(size):
                if partner[k] == i or partner[k] == j:
                    partner[k] = -1
                elif partner[k] == size:
                    partner[k] = j
