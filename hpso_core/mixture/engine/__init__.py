"""The tuned pass: a batch of models and the frames go in, and log-likelihoods and statistics come out.

This file is the door to the engine. It computes what `Mixture.density` writes out plainly, but in compiled
loops, in float32 wherever that is exact enough, and on all cores. No equation needs what lies behind it.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from hpso_core.mixture.batch import Batch
from hpso_core.mixture.checks import frame_array
from hpso_core.mixture.engine.frames import Frames as Frames
from hpso_core.mixture.engine.kernel import SHARP, run_tasks
from hpso_core.mixture.engine.threads import batches, thread_count, thread_map, thread_ranges
from hpso_core.mixture.engine.threads import serial_blas as serial_blas

THREADED_WORK = 4_000_000  # the least work that repays waking another thread
MAX_TASKS = 32
# With AVX-512, OpenBLAS multiplies up to this many coefficients without repacking them, which is faster.
SMALL_PRODUCT = 1200 if serial_blas.architectures & {"SkylakeX", "Cooperlake", "SapphireRapids"} else 0
SLAB_VALUES = 200_000  # scoring builds Φ for this many numbers at a time, so that it stays in cache


class Statistics(NamedTuple):
    """The sums over frames that equations (5) to (7) need, for each of P models and M components."""

    counts: np.ndarray  # (P, M, 1): Σ_t P(i | x_t)
    gaps: np.ndarray  # (P, M, L): Σ_t P(i | x_t) (x_t - μ_i)
    squared_gaps: np.ndarray  # (P, M, L): Σ_t P(i | x_t) (x_t - μ_i)²

    @classmethod
    def of(cls, packed: np.ndarray) -> "Statistics":
        L = packed.shape[2] // 2
        return cls(packed[..., :1], packed[..., 1 : 1 + L], packed[..., 1 + L :])


class Evaluation(NamedTuple):
    """What one pass found, for each of P models. What was not asked for is empty."""

    fitness: np.ndarray  # (P,): equation (4), in nats per frame
    statistics: Statistics
    per_frame: np.ndarray  # (P, T): log p(x_t | λ)
    posteriors: np.ndarray  # (P, T, M): P(i | x_t, λ)


def evaluate(
    models: Batch,
    frames: Frames,
    *,
    statistics: bool = False,
    per_frame: bool = False,
    posteriors: bool = False,
    hard: bool = False,
    exact: bool = False,
) -> Evaluation:
    """Evaluate every model on every frame, never holding frames × components unless `posteriors` asks.

    `hard` gives each frame wholly to its likeliest component, as K-means does. `exact` uses float64 for all
    components, not only for those that need it.
    """
    values = np.ascontiguousarray(models.values)
    (P, M, D), T = values.shape, len(frames)
    work = _work(models, frames)
    # The cut depends on the job alone and chunks are added in order, so threads cannot change a bit.
    chunks = max(1, min(2 * (work // THREADED_WORK), len(frames.phi), MAX_TASKS // P) // 2 * 2)
    totals = np.zeros((chunks, P))
    sums = np.zeros((chunks, P, M * statistics, D))
    scores = np.empty((P, T * per_frame))
    shares = np.empty((P, T * posteriors, M), np.float32)
    limit, tile = -1.0 if exact else SHARP, SMALL_PRODUCT // D // 4 * 4 or M
    inputs = (frames.values, frames.phi, frames.centre, frames.scale, values, hard, limit, tile)
    thread_ranges(
        lambda first, last: run_tasks(*inputs, totals, sums, scores, shares, first, last),
        chunks * P,
        parallel=P * work >= THREADED_WORK,
    )
    if chunks == 1:
        return Evaluation(totals[0] / T, Statistics.of(sums[0]), scores, shares)
    return Evaluation(totals.sum(axis=0) / T, Statistics.of(sums.sum(axis=0)), scores, shares)


def _work(models: Batch, frames: Frames) -> int:
    """The cost of one model's pass. The softmax costs about as much as 16 more columns."""
    return len(frames) * models.n_components * (2 * models.n_features + 17)


def for_each_part(
    function: Callable[[Batch], list[np.ndarray]], models: Batch, frames: Frames, passes: int
) -> list[np.ndarray]:
    """`function(models)`, which takes this many passes and returns arrays with a row for each model.

    Where a single pass is too short to share among threads, each thread takes a part of the models instead.
    """
    work, P = _work(models, frames), len(models)
    count = min(thread_count(), P) if work < THREADED_WORK <= work * P * passes else 1
    parts = [models[P * part // count : P * (part + 1) // count] for part in range(count)]
    return [np.concatenate(rows) for rows in zip(*thread_map(function, parts), strict=True)]


def centre_of(models: Batch) -> np.ndarray:
    return np.einsum("pm,pml->l", models.weights, models.means) / len(models)


def log_densities(models: Batch, X: Any) -> np.ndarray:
    """Equations (1) and (2): log p(x_t | λ_p) with shape (P, T), for any number of frames."""
    values, centre = frame_array(X, models.n_features), centre_of(models)
    slabs = batches(values, max(1024, SLAB_VALUES // models.n_features))
    return np.hstack(
        thread_map(lambda x: evaluate(models, Frames.of(x, centre), per_frame=True).per_frame, slabs)
    )


def posteriors(model: Batch, X: Any) -> np.ndarray:
    """P(i | x_t, λ) for a batch of one, in float32, with shape (T, M)."""
    frames = Frames.of(frame_array(X, model.n_features), centre_of(model))
    return evaluate(model, frames, posteriors=True).posteriors[0]
