"""Where training starts: the K-means model. K-means is EM with each frame wholly in one component."""

import numpy as np

from hpso_core.mixture.batch import Batch
from hpso_core.mixture.engine import Frames, evaluate
from hpso_core.training.steps import Floors, maximise

MAX_LLOYD_STEPS = 100
STRAY_FRAMES, STRAY_SHARE = 4.5, 0.15  # a stray cluster has fewer frames, and less of an even share
SETTLED = 1e-3  # K-means stops when its means move by this share of the variance within clusters


def k_means_plus_plus(x: np.ndarray, n_components: int, rng: np.random.Generator) -> np.ndarray:
    """Greedy k-means++: frames (M, L) far from each other, each the best of a few weighted draws.

    scikit-learn's takes 2 to 8 times as long, and restarts call this once for every start.
    """
    z = x - x.mean(axis=0, dtype=float)
    columns, norms = np.ascontiguousarray(z.T), (z * z).sum(axis=1)
    chosen, nearest = [], np.full(len(z), np.inf)
    candidates = rng.integers(len(z), size=1)
    for draws in rng.random((n_components, greedy_trials(n_components))):
        distances = (-2 * z[candidates]) @ columns + norms + norms[candidates, None]
        np.minimum(distances, nearest, out=distances)
        best = distances.sum(axis=1).argmin()
        chosen.append(candidates[best])
        nearest = np.maximum(distances[best], 0)
        cumulative = nearest.cumsum()
        candidates = cumulative.searchsorted(draws * cumulative[-1])
    return x[chosen].astype(float)


def greedy_trials(n_components: int) -> int:
    return 2 + int(np.log(n_components))


def lloyd(frames: Frames, means: np.ndarray, max_steps: int) -> Batch:
    """Move means (P, M, L) by K-means. Returns each cluster's share of the frames, mean and variance.

    The variance of a cluster with one frame or none is 0.
    """
    P, M, L = means.shape
    tiny = 1e-30 * float(np.square(frames.high - frames.low).max()) + 1e-240
    no_floors, within = Floors(0.0, np.zeros(L)), float(np.square(frames.high - frames.low).mean()) + tiny
    settled = False
    for step in range(max_steps):
        # With equal weights and one variance, the likeliest component is the nearest.
        spherical = Batch.of(np.full((P, M), 1 / M), means, np.full(means.shape, within))
        last = settled or step == max_steps - 1
        found = evaluate(spherical, frames, statistics=True, hard=True, exact=last)
        clusters = maximise(spherical, found.statistics, no_floors)
        if last:
            break
        within = max(float(pooled_variance(clusters).mean()), tiny)
        settled = np.square(clusters.means - means).mean() <= SETTLED * within / M
        means = clusters.means
    clusters.variances[clusters.weights == 0] = 0
    return clusters


def pooled_variance(models: Batch) -> np.ndarray:
    """Each feature's variance within components, shape (P, L)."""
    return np.einsum("pm,pml->pl", models.weights, models.variances)


def k_means(frames: Frames, n_components: int, rng: np.random.Generator) -> Batch:
    """The K-means clusters, as a batch of one. A sample stands in for very many frames."""
    frames = frames.sample(max(20_000, 100 * n_components), rng)
    few = rng.permutation(len(frames))[: max(2000, 3 * n_components)]
    clusters = lloyd(frames, k_means_plus_plus(frames.values[few], n_components, rng)[None], MAX_LLOYD_STEPS)
    # k-means++ is drawn to stray frames. A cluster of those would start as a spike that EM never widens,
    # so it moves to split a large cluster instead. If they are really far from the rest, it forms again.
    stray = clusters.weights < min(STRAY_FRAMES / len(frames), STRAY_SHARE / n_components)
    if not stray.any():
        return clusters
    largest = np.argsort(-clusters.weights[0])[: stray.sum()]
    clusters.means[stray] = rng.normal(
        clusters.means[0, largest], 0.1 * np.sqrt(clusters.variances[0, largest].clip(0))
    )
    return lloyd(frames, clusters.means, MAX_LLOYD_STEPS)
