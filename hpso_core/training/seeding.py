"""Where training starts: the K-means model."""

import numpy as np

from hpso_core.mixture.batch import Batch
from hpso_core.mixture.covariance import COVARIANCES, as_type
from hpso_core.mixture.engine import Assignment, Frames, greedy_choice
from hpso_core.settings import CORRELATED
from hpso_core.training.steps import EMPTY

MAX_LLOYD_STEPS = 100
STRAY_FRAMES, STRAY_SHARE = 4.5, 0.15  # a stray cluster has fewer frames, and less of an even share
SETTLED = 1e-3  # K-means stops when its means move by this share of the variance within clusters


def k_means_plus_plus(x: np.ndarray, n_components: int, rng: np.random.Generator) -> np.ndarray:
    """Greedy k-means++: frames (M, L) far from each other, each the best of a few weighted draws.

    scikit-learn's takes 2 to 8 times as long, and restarts call this once for every start.
    """
    first, draws = rng.integers(len(x), size=1)[0], rng.random((n_components, greedy_trials(n_components)))
    return x[greedy_choice(x - x.mean(axis=0, dtype=float), first, draws)].astype(float)


def greedy_trials(n_components: int) -> int:
    return 2 + int(np.log(n_components))


def lloyd(frames: Frames, means: np.ndarray, max_steps: int) -> Batch:
    """Move means (1, M, L) by K-means. Returns each cluster's share of the frames, mean and variance.

    The variance of a cluster with one frame or none is 0.
    """
    assignment = Assignment(means[0], frames)
    means = assignment.origins
    for _ in range(max_steps - 1):
        counts, gaps, squared_gaps = assignment.to_nearest(means)
        shifts, before = gaps / np.maximum(counts, EMPTY), means
        means = np.where(counts > EMPTY, assignment.origins + shifts, before)
        within = max(squared_gaps.sum() - np.vdot(gaps, shifts), 0) / frames.mass
        if np.vdot(means - before, means - before) <= SETTLED * within:
            break
    counts, gaps, squared_gaps = Assignment(means, frames).to_nearest(means)  # afresh, so no digits are lost
    shifts, squares = (each / np.maximum(counts, EMPTY) for each in (gaps, squared_gaps))
    return Batch.of(counts.T / frames.mass, (means + shifts)[None], np.maximum(squares - shifts**2, 0)[None])


def clusters_of_type(clusters: Batch, frames: Frames, covariance_type: str) -> Batch:
    """The clusters with all the moments that this type needs, before any floor."""
    if covariance_type not in CORRELATED:
        return as_type(clusters, covariance_type)
    means, (M, L) = clusters.means[0].copy(), clusters.means.shape[1:]
    assignment, matrices = Assignment(means, frames), np.zeros((M, L, L))
    counts, gaps, _ = assignment.to_nearest(means)
    means += gaps / np.maximum(counts, EMPTY)
    for i in np.flatnonzero(counts):
        rows = np.flatnonzero(assignment.owners == i)
        gaps = frames.values[rows] - means[i]
        matrices[i] = (gaps.T * frames.weights[rows] if frames.weights.size else gaps.T) @ gaps / counts[i]
    moments = COVARIANCES["full"].pack(matrices, M, L)
    return Batch.of(counts.T / frames.mass, means[None], moments[None], covariance_type)


def pooled_variance(models: Batch) -> np.ndarray:
    """Each feature's variance within components, shape (P, L)."""
    return np.einsum("pm,pml->pl", models.weights, models.variances)


def k_means(frames: Frames, n_components: int, rng: np.random.Generator) -> Batch:
    """The K-means clusters, as a batch of one. A sample stands in for very many frames."""
    frames = frames.sample(max(20_000, 100 * n_components), rng)
    few = rng.permutation(len(frames))[: max(2000, 3 * n_components)]
    if frames.weights.size:  # a row is drawn as often as it weighs
        few = rng.choice(len(frames), max(2000, 3 * n_components), p=frames.weights / frames.mass)
    clusters = lloyd(frames, k_means_plus_plus(frames.values[few], n_components, rng)[None], MAX_LLOYD_STEPS)
    # k-means++ is drawn to stray frames. A cluster of those would start as a spike that EM never widens,
    # so it moves to split a large cluster instead. If they are really far from the rest, it forms again.
    stray = clusters.weights < min(STRAY_FRAMES / frames.mass, STRAY_SHARE / n_components)
    if not stray.any():
        return clusters
    largest = np.argsort(-clusters.weights[0])[: stray.sum()]
    clusters.means[stray] = rng.normal(
        clusters.means[0, largest], 0.1 * np.sqrt(clusters.variances[0, largest].clip(0))
    )
    return lloyd(frames, clusters.means, MAX_LLOYD_STEPS)
