"""The pass for whole covariance matrices. It is that of `kernel.py`, with Φ = [1, z, z², z_i z_j].

Φ is built for one block at a time, in strips that stay in cache, so memory never holds frames × L². As there,
a *sharp* component is redone in float64 on the frames where it matters. Here that includes one that is thin
in some direction.
"""

import math

import numpy as np

from hpso_core.mixture.engine.compiling import compiled
from hpso_core.mixture.engine.kernel import BLOCK, NEGLIGIBLE, SHARP, about_means, copy_out, f32, normalise

WIDEST = 128  # features: beyond this every component counts as sharp, which needs no Φ


@compiled()
def _unpack(moments: np.ndarray, matrix: np.ndarray) -> None:
    """Fill the lower triangle."""
    L = len(matrix)
    for i in range(L):
        row = moments[L + i * (i - 1) // 2 :]
        for j in range(i):
            matrix[i, j] = row[j]
        matrix[i, i] = moments[i]


@compiled()
def _cholesky(matrix: np.ndarray) -> bool:
    """Turn a lower triangle into its Cholesky factor. Returns whether it is positive definite."""
    for i in range(len(matrix)):
        for j in range(i + 1):
            rest = matrix[i, j]
            for k in range(j):
                rest -= matrix[i, k] * matrix[j, k]
            if j < i:
                matrix[i, j] = rest / matrix[j, j]
            elif rest > 0:
                matrix[i, i] = math.sqrt(rest)
            else:
                return False
    return True


@compiled()
def log_determinant(moments: np.ndarray, work: np.ndarray) -> float:
    """Of a packed matrix. It leaves the Cholesky factor in `work` (L, L). A singular matrix gets 1e38."""
    _unpack(moments, work)
    if not _cholesky(work):
        return 1e38
    total = 0.0
    for i in range(len(work)):
        total += 2 * math.log(work[i, i])
    return total


@compiled()
def _invert(root: np.ndarray, inverse: np.ndarray) -> None:
    for i in range(len(root)):
        inverse[i] = 0
        for k in range(i):
            for j in range(k + 1):
                inverse[i, j] -= root[i, k] * inverse[k, j]
        inverse[i, i] = 1
        for j in range(i + 1):
            inverse[i, j] /= root[i, i]


@compiled()
def raise_each(moments: np.ndarray, floor: np.ndarray) -> None:
    """In place, make each packed matrix (N, S) at least as wide as the `floor` (L, L) in every direction."""
    L = len(floor)
    root, matrix, inverse = np.zeros((L, L)), np.zeros((L, L)), np.zeros((L, L))
    for n in range(len(moments)):
        _unpack(moments[n], matrix)
        matrix -= floor
        if _cholesky(matrix):
            continue
        if not root[0, 0]:
            for i in range(L):
                for j in range(i + 1):
                    root[i, j] = floor[i, j]
            _cholesky(root)
            _invert(root, inverse)
        # In the units in which the floor is the identity, raise each eigenvalue to 1.
        _unpack(moments[n], matrix)
        for i in range(L):
            for j in range(i):
                matrix[j, i] = matrix[i, j]
        sizes, directions = np.linalg.eigh(inverse @ matrix @ inverse.T)
        axes = root @ np.ascontiguousarray(directions)
        for k in range(L):
            lack = max(1.0, 1e-13 * sizes[-1]) - sizes[k]  # or rounding would leave it singular
            for i in range(L if lack > 0 else 0):
                moments[n, i] += lack * axes[i, k] * axes[i, k]
                for j in range(i):
                    moments[n, L + i * (i - 1) // 2 + j] += lack * axes[i, k] * axes[j, k]


@compiled()
def expand(
    components: np.ndarray,
    centre: np.ndarray,
    scale: np.ndarray,
    coefficients: np.ndarray,
    whitening: np.ndarray,
    peaks: np.ndarray,
    slack: np.ndarray,
) -> None:
    """For each of `components` (N, D), write what `kernel._expand` does, and its inverse Cholesky factor."""
    L = len(centre)
    root, mean, reach = np.empty((L, L)), np.empty(L), np.empty(L)
    precision = np.empty((L, L))
    for n, component in enumerate(components):
        log_volume = log_determinant(component[1 + L :], root) + L * math.log(2 * math.pi)
        coefficients[n], whitening[n], peaks[n], slack[n] = 0, 0, -1e38, 3e38
        if component[0] <= 0 or log_volume > 1e37:
            continue
        peaks[n] = math.log(component[0]) - 0.5 * log_volume
        _invert(root, whitening[n])
        if L > WIDEST:
            continue
        np.dot(whitening[n].T, whitening[n], precision)
        for i in range(L):
            mean[i] = component[1 + i] - centre[i]
            reach[i] = abs(mean[i]) + math.sqrt(component[1 + L + i])
        # The sizes of the terms that cancel: near the component, and anywhere that a frame may be.
        distance, near, anywhere = 0.0, 0.0, 0.0
        for i in range(L):
            pull = 0.0
            for j in range(L):
                pull += precision[i, j] * mean[j]
                near += abs(precision[i, j]) * reach[i] * reach[j]
                anywhere += abs(precision[i, j]) * (scale[i] + abs(mean[i])) * (scale[j] + abs(mean[j]))
            distance += pull * mean[i]
            coefficients[n, 1 + i] = pull * scale[i]
            coefficients[n, 1 + L + i] = -0.5 * precision[i, i] * scale[i] * scale[i]
            for j in range(i):
                coefficients[n, 1 + 2 * L + i * (i - 1) // 2 + j] = -precision[i, j] * scale[i] * scale[j]
        coefficients[n, 0] = peaks[n] - 0.5 * distance
        if anywhere > 1e20:  # float32 cannot even estimate it
            coefficients[n] = 0
        else:
            slack[n] = 0.01 + 1e-6 * anywhere if near > SHARP else 0


@compiled()
def _fill_strip(block: np.ndarray, factors: np.ndarray, strip: np.ndarray) -> None:
    """Rows of Φ, each the product of the two rows of [1, z] that `factors` names."""
    for d in range(len(strip)):
        row, one, other = strip[d], block[factors[d, 0]], block[factors[d, 1]]
        for t in range(BLOCK):
            row[t] = one[t] * other[t]


@compiled()
def _factors(L: int, strips: int, height: int) -> np.ndarray:
    """For each row of Φ. Those that fill up the last strip are 1 × 1, and are ignored."""
    factors = np.zeros((max(strips * height, 1 + 2 * L + L * (L - 1) // 2), 2), np.int64)
    for i in range(L):
        factors[1 + i, 0] = factors[1 + L + i, 0] = factors[1 + L + i, 1] = 1 + i
        for j in range(i):
            place = 1 + 2 * L + i * (i - 1) // 2 + j
            factors[place, 0], factors[place, 1] = 1 + i, 1 + j
    return factors[: strips * height].reshape(strips, height, 2)


@compiled()
def _in_strips(coefficients: np.ndarray, strips: np.ndarray) -> None:
    """Rearrange (M, D) as (strips, M, height)."""
    height = strips.shape[2]
    for s in range(len(strips)):
        for i in range(len(coefficients)):
            part = coefficients[i, s * height : (s + 1) * height]
            for d in range(height):
                strips[s, i, d] = part[d] if d < len(part) else 0


@compiled()
def _add(part: np.ndarray, total: np.ndarray) -> None:
    for d in range(min(len(part), len(total))):
        total[d] += part[d]


@compiled()
def _gather(x: np.ndarray, mean: np.ndarray, chosen: np.ndarray, gaps: np.ndarray) -> np.ndarray:
    for n, t in enumerate(chosen):
        for d in range(len(mean)):
            gaps[n, d] = x[t, d] - mean[d]
    return gaps[: len(chosen)]


@compiled()
def _sharpen(
    model: np.ndarray,
    whitening: np.ndarray,
    peaks: np.ndarray,
    slack: np.ndarray,
    x: np.ndarray,
    values: np.ndarray,
    work: np.ndarray,
) -> None:
    """Redo in float64 each sharp log-density that may not be negligible beside its frame's highest."""
    L, bar, chosen = x.shape[1], np.full(BLOCK, -3e38, f32), np.empty(BLOCK, np.int64)
    for i in range(len(model)):
        for t in range(BLOCK):
            bar[t] = max(bar[t], values[i, t] - slack[i] - f32(NEGLIGIBLE + 1))
    for i in range(len(model)):
        count = 0
        for t in range(len(x) if slack[i] else 0):
            chosen[count] = t
            count += values[i, t] + slack[i] >= bar[t]
        if count:
            white = work[1, :count]
            np.dot(_gather(x, model[i, 1 : 1 + L], chosen[:count], work[0]), whitening[i].T, white)
            for n in range(count):
                distance = 0.0
                for d in range(L):
                    distance += white[n, d] * white[n, d]
                values[i, chosen[n]] = max(peaks[i] - 0.5 * distance, -3e38)


@compiled()
def _add_sharp(
    component: np.ndarray, x: np.ndarray, shares: np.ndarray, sums: np.ndarray, work: np.ndarray
) -> None:
    """Add a block's moments about the component's own mean."""
    L, chosen = x.shape[1], np.flatnonzero(shares[: len(x)])
    if len(chosen):
        gaps, weighted = _gather(x, component[1 : 1 + L], chosen, work[0]), work[1, : len(chosen)]
        for n, t in enumerate(chosen):
            sums[0] += shares[t]
            for d in range(L):
                weighted[n, d] = shares[t] * gaps[n, d]
                sums[1 + d] += weighted[n, d]
        products = weighted.T @ gaps
        for i in range(L):
            sums[1 + L + i] += products[i, i]
            for j in range(i):
                sums[1 + 2 * L + i * (i - 1) // 2 + j] += products[i, j]


@compiled()
def _products_about_mean(mean: np.ndarray, scale: np.ndarray, sums: np.ndarray) -> None:
    """What `about_means` does for the squares. It must come first, while the first moments are as summed."""
    L = len(mean)
    for i in range(L):
        gap, row = sums[1 + i] * scale[i] - sums[0] * mean[i], sums[1 + 2 * L + i * (i - 1) // 2 :]
        for j in range(i):
            row[j] = (row[j] * scale[i] - mean[i] * sums[1 + j]) * scale[j] - mean[j] * gap


@compiled(reorder=False)
def run_tasks(
    x: np.ndarray,
    blocks: np.ndarray,
    weights: np.ndarray,
    centre: np.ndarray,
    scale: np.ndarray,
    models: np.ndarray,
    expansion: tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray],
    height: int,
    totals: np.ndarray,
    moments: np.ndarray,
    per_frame: np.ndarray,
    posteriors: np.ndarray,
    first: int,
    last: int,
) -> None:
    """As `kernel.run_tasks`, for models that `expand` has been through. A strip has `height` rows of Φ."""
    (P, M, D), L, chunks = models.shape, len(centre), len(totals)
    strips = -(-D // height) * (L <= WIDEST)
    factors, coefficients = _factors(L, strips, height), np.empty((strips, M, height), f32)
    strip, strip_sums, partial = (
        np.empty((height, BLOCK), f32),
        np.empty((M, height), f32),
        np.empty((M, BLOCK), f32),
    )
    values, work, gaps = np.empty((M, BLOCK), f32), np.empty((2, BLOCK), f32), np.empty((2, BLOCK, L))
    scores, shares = np.empty(BLOCK), moments.size + posteriors.size > 0
    for task in range(first, last):
        chunk, p = task // P, task % P
        model, whitening, peaks, slack = models[p], expansion[1][p], expansion[2][p], expansion[3][p]
        sums = moments[chunk, p]
        _in_strips(expansion[0][p], coefficients)
        for b in range(len(blocks) * chunk // chunks, len(blocks) * (chunk + 1) // chunks):
            start = b * BLOCK
            rows = x[start : start + BLOCK]
            count = len(rows)
            values[:] = 0
            for s in range(strips):
                _fill_strip(blocks[b], factors[s], strip)
                np.dot(coefficients[s], strip, partial)
                _add(partial.ravel(), values.ravel())
            if slack.any():
                _sharpen(model, whitening, peaks, slack, rows, values, gaps)
            totals[chunk, p] += normalise(values, count, weights[start : start + BLOCK], shares, work, scores)
            for s in range(strips - 1 if len(sums) and not slack.all() else -1, -1, -1):
                if s < strips - 1:  # the last is still there
                    _fill_strip(blocks[b], factors[s], strip)
                np.dot(values, strip.T, strip_sums)
                for i in range(M):
                    if not slack[i]:
                        _add(strip_sums[i], sums[i, s * height :])
            for i in range(len(sums)):
                if slack[i]:
                    _add_sharp(model[i], rows, values[i], sums[i], gaps)
            copy_out(
                scores, values, per_frame[p, start : start + count], posteriors[p, start : start + count]
            )
        if len(sums):
            for i in range(M):
                if not slack[i]:
                    _products_about_mean(model[i, 1 : 1 + L] - centre, scale, sums[i])
            about_means(model, slack, centre, scale, sums)
