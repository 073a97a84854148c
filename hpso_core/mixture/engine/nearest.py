"""The compiled inner loops of K-means. They take a quarter of a pass, as no frame is shared out."""

import numpy as np

from hpso_core.mixture.engine.compiling import compiled
from hpso_core.mixture.engine.kernel import BLOCK, f32


@compiled(reorder=False)
def _two_best(values: np.ndarray, labels: np.ndarray, best: np.ndarray, second: np.ndarray) -> None:
    for t in range(BLOCK):
        labels[t], best[t], second[t] = 0, values[0, t], -3e38
    for i in range(1, len(values)):
        for t in range(BLOCK):
            value = values[i, t]
            labels[t] = i if value > best[t] else labels[t]
            lower = value if value < best[t] else best[t]
            second[t] = lower if lower > second[t] else second[t]
            best[t] = value if value > best[t] else best[t]


@compiled()
def _nearest(frame: np.ndarray, means: np.ndarray) -> int:
    label, least = 0, 0.0
    for i in range(len(means)):
        distance = 0.0
        for d in range(len(frame)):
            distance += (frame[d] - means[i, d]) ** 2
        if i == 0 or distance < least:
            label, least = i, distance
    return label


@compiled()
def _add_frame(frame: np.ndarray, origin: np.ndarray, weight: float, sums: np.ndarray) -> None:
    L = len(frame)
    sums[0] += weight
    for d in range(L):
        sums[1 + d] += weight * (frame[d] - origin[d])
    for d in range(L):
        sums[1 + L + d] += weight * (frame[d] - origin[d]) ** 2


@compiled()
def reassign(
    x: np.ndarray,
    phi: np.ndarray,
    weights: np.ndarray,
    centre: np.ndarray,
    scale: np.ndarray,
    means: np.ndarray,
    origins: np.ndarray,
    sums: np.ndarray,
    owners: np.ndarray,
    first: int,
    last: int,
) -> None:
    """Move each frame to its nearest mean, in `owners` (T,) and in `sums` (chunks, M, D) about `origins`.

    A float32 product ranks the means by x·μ - μ²/2. Where the best two are too close for it, float64 decides.
    """
    (M, L), unit = means.shape, scale.max()
    coefficients, values, doubt = np.empty((M, 1 + L), f32), np.empty((M, BLOCK), f32), 0.0
    for i in range(M):
        norm, size = 0.0, 0.0
        for d in range(L):
            mean = (means[i, d] - centre[d]) / unit
            coefficients[i, 1 + d] = mean * scale[d] / unit
            norm += mean * mean / 2
            size += abs(coefficients[i, 1 + d])
        coefficients[i, 0], doubt = -norm, max(doubt, 1e-6 * (norm + size))
    labels, best, second = np.empty(BLOCK, np.int32), np.empty(BLOCK, f32), np.empty(BLOCK, f32)
    for chunk in range(first, last):
        for b in range(len(phi) * chunk // len(sums), len(phi) * (chunk + 1) // len(sums)):
            np.dot(coefficients, phi[b, : 1 + L], values)
            _two_best(values, labels, best, second)
            for t in range(min(BLOCK, len(x) - b * BLOCK)):
                row, i = b * BLOCK + t, labels[t]
                if best[t] - second[t] <= doubt:
                    i = _nearest(x[row], means)
                if i != owners[row]:
                    weight = weights[row] if len(weights) else 1.0
                    if owners[row] >= 0:
                        _add_frame(x[row], origins[owners[row]], -weight, sums[chunk, owners[row]])
                    _add_frame(x[row], origins[i], weight, sums[chunk, i])
                    owners[row] = i


def greedy_choice(z: np.ndarray, first: int, draws: np.ndarray) -> np.ndarray:
    """Rows of the centred frames `z` for k-means++. The uniform `draws` (M, trials) pick the candidates."""
    columns, norms = np.ascontiguousarray(z.T), np.einsum("tl,tl->t", z, z)
    chosen, candidates = np.empty(len(draws), np.int64), np.full(1, first)
    nearest, cumulative = np.full(len(z), 1e300), np.empty(len(z))
    for i, own in enumerate(draws):
        chosen[i] = _best_candidate(candidates, z.take(candidates, 0) @ columns, norms, nearest, cumulative)
        candidates = np.minimum(cumulative.searchsorted(own * cumulative[-1]), len(z) - 1)
    return chosen


@compiled()
def _best_candidate(
    candidates: np.ndarray,
    products: np.ndarray,
    norms: np.ndarray,
    nearest: np.ndarray,
    cumulative: np.ndarray,
) -> int:
    """The one that leaves the frames nearest to a centre. Updates those distances, and their running sum."""
    best, least = 0, 0.0
    for k in range(len(candidates)):
        total, own = 0.0, norms[candidates[k]]
        for t in range(len(norms)):
            products[k, t] = max(min(norms[t] + own - 2 * products[k, t], nearest[t]), 0.0)
            total += products[k, t]
        if k == 0 or total < least:
            best, least = k, total
    total = 0.0
    for t in range(len(norms)):
        nearest[t] = products[best, t]
        total += nearest[t]
        cumulative[t] = total
    return candidates[best]
