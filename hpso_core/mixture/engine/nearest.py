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


@compiled()
def greedy_choice(z: np.ndarray, first: int, draws: np.ndarray) -> np.ndarray:
    """Rows of the centred frames `z` for k-means++. The uniform `draws` (M, trials) pick the candidates."""
    columns, norms = np.ascontiguousarray(z.T), (z * z).sum(axis=1)
    chosen, candidates = np.empty(len(draws), np.int64), np.full(1, first)
    nearest = np.full(len(z), 1e300)
    for i in range(len(draws)):
        distances, totals = z[candidates] @ columns, np.zeros(len(candidates))
        for k, row in enumerate(candidates):
            total = 0.0
            for t in range(len(z)):
                distances[k, t] = max(min(norms[t] + norms[row] - 2 * distances[k, t], nearest[t]), 0.0)
                total += distances[k, t]
            totals[k] = total
        chosen[i], nearest = candidates[totals.argmin()], distances[totals.argmin()]
        cumulative = nearest.cumsum()
        candidates = np.minimum(np.searchsorted(cumulative, draws[i] * cumulative[-1]), len(z) - 1)
    return chosen
