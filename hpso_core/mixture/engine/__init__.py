"""The tuned pass: a batch of models and the frames go in, and log-likelihoods and statistics come out.

This file is the door to the engine. It computes what `Mixture.density` writes out plainly, but in compiled
loops, in float32 wherever that is exact enough, and on all cores. No equation needs what lies behind it.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from hpso_core.mixture.batch import Batch
from hpso_core.mixture.checks import frame_array
from hpso_core.mixture.engine import correlated, kernel, nearest
from hpso_core.mixture.engine.frames import Frames as Frames
from hpso_core.mixture.engine.nearest import greedy_choice as greedy_choice
from hpso_core.mixture.engine.threads import batches, thread_count, thread_map, thread_ranges
from hpso_core.mixture.engine.threads import serial_blas as serial_blas
from hpso_core.settings import CORRELATED

THREADED_WORK = 4_000_000  # the least work that repays waking another thread
MAX_TASKS, MOST_SUMS = 32, 1_000_000  # each chunk of the frames has its own sums
CHUNK_BLOCKS = 4  # of frames, beside which a chunk's own sums cost little
# With AVX-512, OpenBLAS multiplies up to this many coefficients without repacking them, which is faster.
SMALL_PRODUCT = 1200 if serial_blas.architectures & {"SkylakeX", "Cooperlake", "SapphireRapids"} else 0
STRIP = 256  # the most rows of Φ that the pass for whole matrices builds at once
SLAB_VALUES = 200_000  # scoring builds Φ for this many numbers at a time, so that it stays in cache


class Statistics(NamedTuple):
    """The sums over frames that equations (5) to (7) need, for each of P models and M components."""

    counts: np.ndarray  # (P, M, 1): Σ_t P(i | x_t)
    gaps: np.ndarray  # (P, M, L): Σ_t P(i | x_t) (x_t - μ_i)
    squared_gaps: np.ndarray  # (P, M, L): Σ_t P(i | x_t) (x_t - μ_i)², then any products of two gaps

    @classmethod
    def of(cls, packed: np.ndarray, L: int) -> Statistics:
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
) -> Evaluation:
    """Evaluate every model on every frame, never holding frames × components unless `posteriors` asks."""
    values = np.ascontiguousarray(models.values)
    (P, M, D), T = values.shape, len(frames)
    work = _work(models, frames)
    chunks = _chunks(work, frames, min(MAX_TASKS // P, max(2, MOST_SUMS // values.size)))
    totals = np.zeros((chunks, P))
    sums = np.zeros((chunks, P, M * statistics, D))
    scores = np.empty((P, T * per_frame))
    shares = np.empty((P, T * posteriors, M), np.float32)
    L = len(frames.centre)
    inputs: tuple[Any, ...] = (
        frames.values,
        frames.phi,
        frames.weights,
        frames.centre,
        frames.scale,
        values,
    )
    run_tasks: Callable[..., None] = kernel.run_tasks
    if models.covariance_type in CORRELATED:
        strips = -(-D // (SMALL_PRODUCT // M if 32 <= SMALL_PRODUCT // M < STRIP else STRIP))
        run_tasks, inputs = (
            correlated.run_tasks,
            (*inputs, _expansion(values, frames), -(-D // strips)),
        )
    else:
        inputs += (SMALL_PRODUCT // D // 4 * 4 or M,)
    thread_ranges(
        lambda first, last: run_tasks(*inputs, totals, sums, scores, shares, first, last),
        chunks * P,
        parallel=P * work >= THREADED_WORK,
    )
    if chunks == 1:
        return Evaluation(totals[0] / frames.mass, Statistics.of(sums[0], L), scores, shares)
    return Evaluation(totals.sum(axis=0) / frames.mass, Statistics.of(sums.sum(axis=0), L), scores, shares)


def _chunks(work: int, frames: Frames, most: int) -> int:
    """The cut depends on the job alone and chunks are added in order, so threads cannot change a bit."""
    worth_sums = max(min(len(frames.phi), 2), len(frames.phi) // CHUNK_BLOCKS)
    return max(1, min(2 * (work // THREADED_WORK), worth_sums, most) // 2 * 2)


class Assignment:
    """For K-means: each frame's cluster, in `owners`, and the clusters' statistics about `origins` (M, L)."""

    def __init__(self, origins: np.ndarray, frames: Frames) -> None:
        (M, L), most = origins.shape, max(2, min(MAX_TASKS, MOST_SUMS // origins.size))
        self.origins, self.owners, self._frames = np.array(origins, float), np.full(len(frames), -1), frames
        self._sums = np.zeros((_chunks(len(frames) * origins.size, frames, most), M, 2 * L + 1))

    def to_nearest(self, means: np.ndarray) -> Statistics:
        """Give each frame to its nearest mean. Only those that change hands are added up again."""
        frames, sums = self._frames, self._sums
        inputs = frames.values, frames.phi, frames.weights, frames.centre, frames.scale, means, self.origins
        thread_ranges(
            lambda *part: nearest.reassign(*inputs, sums, self.owners, *part), len(sums), len(sums) > 1
        )
        return Statistics.of(sums.sum(axis=0), means.shape[1])


def _expansion(values: np.ndarray, frames: Frames) -> tuple[np.ndarray, ...]:
    """What `correlated.run_tasks` needs of each component. It takes L³ steps, so it is done only once."""
    (P, M, D), L = values.shape, len(frames.centre)
    parts = (
        np.empty((P * M, D), np.float32),
        np.empty((P * M, L, L)),
        np.empty(P * M),
        np.empty(P * M, np.float32),
    )
    components = values.reshape(-1, D)

    def expand(first: int, last: int) -> None:
        correlated.expand(
            components[first:last], frames.centre, frames.scale, *(part[first:last] for part in parts)
        )

    thread_ranges(expand, P * M, parallel=P * M * L**3 >= THREADED_WORK // 4)
    return tuple(part.reshape(P, M, *part.shape[1:]) for part in parts)


def raise_to_floor(moments: np.ndarray, floor: np.ndarray) -> np.ndarray:
    """Packed covariance matrices (P, M, S), each widened just where it is narrower than `floor` (L, L)."""
    raised = np.array(moments, order="C").reshape(-1, moments.shape[2])
    parallel = len(raised) * len(floor) ** 3 >= THREADED_WORK
    thread_ranges(lambda first, last: correlated.raise_each(raised[first:last], floor), len(raised), parallel)
    return raised.reshape(moments.shape)


def _work(models: Batch, frames: Frames) -> int:
    """The cost of one model's pass. The softmax costs about as much as 16 more columns."""
    return len(frames) * models.n_components * (models.values.shape[2] + 16)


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


def stretch_sums(
    model: Batch, x: np.ndarray, centre: np.ndarray, bounds: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """For the frames between each two `bounds`: Σ_t P(i | x_t) [1, x_t - centre], and Σ_t log p(x_t).

    `model` is a batch of one. The first has shape (stretches, M, 1 + L).
    """
    frames = Frames.of(x, centre)
    evaluation = evaluate(model, frames, per_frame=True, posteriors=True)
    sums = np.empty((len(bounds) - 1, model.n_components, 1 + len(centre)), np.float32)
    kernel.add_stretches(evaluation.posteriors[0], frames.values, centre, bounds, sums)
    return sums, np.add.reduceat(evaluation.per_frame[0], bounds[:-1])
