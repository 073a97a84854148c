"""The compiled inner loops of the pass, for diagonal covariances.

On a block of frames, a model's log-densities are one float32 matrix product with Φ = [1, z, z²], and its
moments are another. Expanding (x - μ)² like that cancels digits for a *sharp* component, one that is narrow
and far from the centre. Those are redone in float64, straight from x - μ, on the frames where they matter.
"""

import math

import numpy as np

from hpso_core.mixture.engine.compiling import compiled

BLOCK = 256  # frames
LINE = 16  # float32 numbers in a cache line
SHARP = 2000.0  # Σ (μ - centre)² / Σ_i beyond which float32 may misjudge a frame by 2e-4 nats
NEGLIGIBLE = 69.0  # nats below a frame's likeliest component, or a posterior of 1e-30
f32 = np.float32


@compiled(reorder=False)
def column_ranges(x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each column's least and greatest value, or NaN if it has one."""
    low, high = x[0].copy(), x[0].copy()
    for t in range(x.shape[0]):
        for d in range(x.shape[1]):
            # Unlike a comparison, these vectorise.
            low[d], high[d] = np.minimum(low[d], x[t, d]), np.maximum(high[d], x[t, d])
    return low, high


@compiled(reorder=False)
def fill_phi(
    x: np.ndarray, centre: np.ndarray, scale: np.ndarray, phi: np.ndarray, first: int, last: int
) -> None:
    """Fill blocks `first` to `last`. Columns past the last frame are all zero, so they add to no sum."""
    L = x.shape[1]
    for b in range(first, last):
        block, rows = phi[b], x[b * BLOCK : (b + 1) * BLOCK]
        for d in range(L):
            shift, factor = centre[d], 1 / scale[d]
            for t in range(len(rows)):
                block[1 + d, t] = (rows[t, d] - shift) * factor
            for t in range(len(rows), BLOCK):
                block[1 + d, t] = 0
            for t in range(BLOCK):
                block[1 + L + d, t] = block[1 + d, t] * block[1 + d, t]
        for t in range(BLOCK):
            block[0, t] = t < len(rows)


@compiled(reorder=False)
def exp(x: np.float32) -> np.float32:
    """exp(x) for x ≤ 0, in a form that vectorises. It is 0 where negligible: subnormals are slow."""
    y = max(x, f32(-NEGLIGIBLE)) * f32(1 / math.log(2))
    whole = np.rint(y)
    r = y - whole
    p = f32(1.327647e-3) * r + f32(9.675541e-3)  # 2^r on [-1/2, 1/2], good to 2e-7
    p = (((p * r + f32(5.550713e-2)) * r + f32(0.2402212)) * r + f32(0.6931470)) * r + f32(1)
    power = np.int32((np.int32(whole) + 127) << 23).view(np.float32)
    return p * power if x > f32(-NEGLIGIBLE) else f32(0)


@compiled(reorder=False)
def log(x: np.float32) -> np.float32:
    """log(x) for x ≥ 1, in a form that vectorises."""
    bits = f32(x).view(np.int32)
    whole = np.int32((bits - 0x3F3504F3) >> 23)  # so that x / 2^whole is within [√½, √2)
    rest = np.int32(bits - (whole << 23)).view(np.float32)
    s = (rest - f32(1)) / (rest + f32(1))
    series = ((f32(2 / 7) * s * s + f32(2 / 5)) * s * s + f32(2 / 3)) * s * s + f32(2)
    return f32(whole) * f32(math.log(2)) + s * series


@compiled()
def _expand(
    model: np.ndarray,
    centre: np.ndarray,
    scale: np.ndarray,
    coefficients: np.ndarray,
    peaks: np.ndarray,
    slack: np.ndarray,
) -> bool:
    """Write log C_i N(x; μ_i, Σ_i) as coefficients of Φ, and its peak value. Returns whether any is sharp.

    `slack` is how far float32 may misjudge a sharp component, and 0 for the others.
    """
    L, any_sharp = len(centre), False
    for i in range(len(model)):
        distance, steepness, volume, log_volume = 0.0, 0.0, 1.0, L * math.log(2 * math.pi)
        for d in range(L):
            mean, precision = model[i, 1 + d] - centre[d], 1 / model[i, 1 + L + d]
            coefficients[i, 1 + d] = mean * precision * scale[d]
            coefficients[i, 1 + L + d] = -0.5 * precision * scale[d] * scale[d]
            distance += mean * mean * precision
            steepness += precision * scale[d] * scale[d]
        for d in range(L):
            volume *= model[i, 1 + L + d]
            if d == L - 1 or not 1e-50 < volume < 1e50:  # few logarithms, and no overflow
                volume, log_volume = 1.0, log_volume + math.log(volume)
        peaks[i] = (math.log(model[i, 0]) if model[i, 0] > 0 else -1e38) - 0.5 * log_volume
        coefficients[i, 0] = peaks[i] - 0.5 * distance
        slack[i] = 0.01 + 1e-5 * distance if distance > SHARP else 0
        if max(distance, steepness) > 1e20:  # float32 cannot even estimate it
            slack[i] = 3e38
            for d in range(2 * L + 1):
                coefficients[i, d] = 0
        any_sharp |= slack[i] > 0
    return any_sharp


@compiled()
def _sharpen(
    model: np.ndarray, peaks: np.ndarray, slack: np.ndarray, x: np.ndarray, values: np.ndarray
) -> None:
    """Redo in float64 each sharp log-density that may not be negligible beside its frame's highest."""
    L, bar = x.shape[1], np.full(BLOCK, -3e38, f32)
    for i in range(len(model)):
        for t in range(BLOCK):
            bar[t] = max(bar[t], values[i, t] - slack[i] - f32(NEGLIGIBLE + 1))
    for i in range(len(model)):
        for t in range(len(x) if slack[i] else 0):
            if values[i, t] + slack[i] >= bar[t]:
                distance = 0.0
                for d in range(L):
                    distance += (x[t, d] - model[i, 1 + d]) ** 2 / model[i, 1 + L + d]
                values[i, t] = max(peaks[i] - 0.5 * distance, -3e38)


@compiled()
def normalise(
    values: np.ndarray,
    count: int,
    weights: np.ndarray,
    posteriors: bool,
    work: np.ndarray,
    out: np.ndarray,
) -> float:
    """Turn log-densities (M, BLOCK) into posteriors in place. Write log p(x_t) to `out`; return the sum."""
    top, total = work[0], work[1]
    for t in range(BLOCK):
        top[t], total[t] = values[0, t], 0
    for i in range(1, len(values)):
        for t in range(BLOCK):
            top[t] = max(top[t], values[i, t])
    for i in range(len(values)):
        for t in range(BLOCK):
            values[i, t] = exp(values[i, t] - top[t])
            total[t] += values[i, t]
    log_likelihood = 0.0
    for t in range(count):
        out[t] = np.float64(top[t]) + log(total[t])
        log_likelihood += out[t]
    for t in range(len(weights)):  # a frame then counts so many times, in its posteriors too
        log_likelihood += (weights[t] - 1) * out[t]
    if posteriors:
        for t in range(BLOCK):
            total[t] = f32(t < count) / total[t]
        for t in range(len(weights)):
            total[t] *= weights[t]
        for i in range(len(values)):
            for t in range(BLOCK):
                values[i, t] *= total[t]
    return log_likelihood


@compiled()
def _add_block(
    model: np.ndarray,
    slack: np.ndarray,
    x: np.ndarray,
    posteriors: np.ndarray,
    block: np.ndarray,
    sums: np.ndarray,
) -> None:
    """Add a block's sums of Φ. A sharp component adds moments about its own mean instead."""
    L = x.shape[1]
    for i in range(len(model)):
        for d in range(1 if slack[i] else 2 * L + 1):
            sums[i, d] += block[i, d]
        for t in range(len(x) if slack[i] and block[i, 0] else 0):
            share = posteriors[i, t]
            for d in range(L if share else 0):
                gap = x[t, d] - model[i, 1 + d]
                sums[i, 1 + d] += share * gap
                sums[i, 1 + L + d] += share * gap * gap


@compiled()
def about_means(
    model: np.ndarray, slack: np.ndarray, centre: np.ndarray, scale: np.ndarray, sums: np.ndarray
) -> None:
    """Turn sums of Φ, in place, into moments about each component's mean, in the features' own units."""
    L = len(centre)
    for i in range(len(model)):
        for d in range(0 if slack[i] else L):
            mean, first = model[i, 1 + d] - centre[d], sums[i, 1 + d] * scale[d]
            sums[i, 1 + d] = first - sums[i, 0] * mean
            sums[i, 1 + L + d] = sums[i, 1 + L + d] * scale[d] * scale[d] - mean * (first + sums[i, 1 + d])


@compiled()
def copy_out(scores: np.ndarray, values: np.ndarray, per_frame: np.ndarray, posteriors: np.ndarray) -> None:
    for t in range(len(per_frame)):
        per_frame[t] = scores[t]
    for first in range(0, len(posteriors), LINE):  # or a column of many components would overflow the cache
        rows = posteriors[first : first + LINE]
        for i in range(len(values)):
            shares = values[i, first:]
            for t in range(len(rows)):
                rows[t, i] = shares[t]


@compiled()
def add_stretches(
    posteriors: np.ndarray, x: np.ndarray, centre: np.ndarray, bounds: np.ndarray, sums: np.ndarray
) -> None:
    """Fill `sums` (stretches, M, 1 + L) with Σ_t P(i | x_t) [1, x_t - centre] between each two `bounds`."""
    for s in range(len(sums)):
        rows = x[bounds[s] : bounds[s + 1]]
        phi = np.empty((len(rows), 1 + len(centre)), f32)
        for t in range(len(rows)):
            phi[t, 0] = 1
            for d in range(len(centre)):
                phi[t, 1 + d] = rows[t, d] - centre[d]
        np.dot(posteriors[bounds[s] : bounds[s + 1]].T, phi, sums[s])


@compiled(reorder=False)
def run_tasks(
    x: np.ndarray,
    phi: np.ndarray,
    weights: np.ndarray,
    centre: np.ndarray,
    scale: np.ndarray,
    models: np.ndarray,
    tile: int,
    totals: np.ndarray,
    moments: np.ndarray,
    per_frame: np.ndarray,
    posteriors: np.ndarray,
    first: int,
    last: int,
) -> None:
    """Run tasks `first` to `last`, each one model on one chunk of the blocks.

    Fills totals (chunks, P), moments (chunks, P, M, 2L + 1), per_frame (P, T) and posteriors (P, T, M).
    An empty output is skipped. Each matrix product takes `tile` components.
    """
    (P, M, D), chunks = models.shape, len(totals)
    coefficients, block_sums = np.empty((M, D), f32), np.empty((M, D), f32)
    values, work = np.empty((M, BLOCK), f32), np.empty((2, BLOCK), f32)
    peaks, slack, scores = np.empty(M), np.empty(M, f32), np.empty(BLOCK)
    for task in range(first, last):
        chunk, p = task // P, task % P
        model = models[p]
        any_sharp = _expand(model, centre, scale, coefficients, peaks, slack)
        for b in range(len(phi) * chunk // chunks, len(phi) * (chunk + 1) // chunks):
            start = b * BLOCK
            rows = x[start : start + BLOCK]
            count = len(rows)
            for i in range(0, M, tile):
                np.dot(coefficients[i : i + tile], phi[b], values[i : i + tile])
            if any_sharp:
                _sharpen(model, peaks, slack, rows, values)
            shares = moments.size + posteriors.size > 0
            totals[chunk, p] += normalise(values, count, weights[start : start + BLOCK], shares, work, scores)
            if moments.size:
                for i in range(0, M, tile):
                    np.dot(values[i : i + tile], phi[b].T, block_sums[i : i + tile])
                _add_block(model, slack, rows, values, block_sums, moments[chunk, p])
            copy_out(
                scores, values, per_frame[p, start : start + count], posteriors[p, start : start + count]
            )
        if moments.size:
            about_means(model, slack, centre, scale, moments[chunk, p])
