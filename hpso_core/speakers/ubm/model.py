"""A universal background model (UBM): one mixture that is trained on everybody's speech.

Its components sort frames into kinds of sound, and speakers are then compared within each kind.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from hpso_core.mixture.batch import Batch
from hpso_core.mixture.engine import Frames, batches, centre_of, evaluate
from hpso_core.mixture.model import Mixture
from hpso_core.training.run import fit

FRAMES_PER_COMPONENT = 150
PRIOR_FRAMES = 25  # a component's covariance is drawn to the common one as if by this many frames
SLAB = 8192  # frames whose posteriors are held at once


@dataclass(frozen=True, eq=False)
class UBM:
    columns: np.ndarray  # (L,) the features that this model sees
    model: Batch  # one mixture of M components
    # (M, L, L): (x - μ_i) @ whitening[i] has unit covariance within a speaker. (M, 1, L) is diagonal.
    whitening: np.ndarray
    counts: np.ndarray  # (M,) the frames that each component explains
    shifts: np.ndarray  # (M, L) where speakers are measured from, as a whitened step from each mean
    robust: bool = False  # whether it learns from degraded copies too
    sessions: np.ndarray | None = None  # (M, L, rank) the session subspace, whitened

    @classmethod
    def train(
        cls,
        x: np.ndarray,
        speakers: np.ndarray,
        columns: np.ndarray,
        n_components: int,
        em_steps: int,
        correlations: bool,
        rng: np.random.Generator,
    ) -> UBM:
        """Train on frames `x` (T, all features), whose speakers are numbered in `speakers` (T,)."""
        x = x.take(columns, axis=1)
        sample = x[rng.permutation(len(x))[: FRAMES_PER_COMPONENT * n_components]]
        spread = sample.var(axis=0, dtype=float)
        variances = np.tile(np.where(spread > 0, spread / 2, 1), (n_components, 1))
        start = Mixture(np.full(n_components, 1 / n_components), sample[:n_components], variances)
        model = fit(
            sample, n_components, method="em", init=start, max_iter=em_steps, variance_floor=0.1
        ).model
        if correlations:
            whitening = np.linalg.inv(np.linalg.cholesky(_within_speakers(x, speakers, model))).transpose(
                0, 2, 1
            )
        else:
            whitening = 1 / np.sqrt(model.variances[:, None])
        counts, shifts = (len(x) * model.weights).astype(np.float32), np.zeros(model.means.shape, np.float32)
        return cls(columns, model.batch, np.ascontiguousarray(whitening, np.float32), counts, shifts)

    @property
    def weights(self) -> np.ndarray:
        return self.counts / self.counts.sum()

    def statistics(self, x: np.ndarray, bounds: Sequence[int]) -> tuple[np.ndarray, np.ndarray]:
        """For the frames between each two `bounds`, the Baum-Welch statistics and the log-likelihood.

        The statistics are Σ_t P(i | x_t) [1, whitened x_t - μ_i], with shape (M, stretches, 1 + L).
        """
        centre = centre_of(self.model)
        frames = Frames.of(x.take(self.columns, axis=1), centre)
        evaluation = evaluate(self.model, frames, per_frame=True, posteriors=True)
        posteriors = evaluation.posteriors[0]
        # The float32 centre is used on both sides, so its rounding cancels.
        centre = centre.astype(x.dtype)
        phi = np.ones((len(x), 1 + len(centre)), np.float32)
        np.subtract(frames.values, centre, out=phi[:, 1:], casting="same_kind")
        sums = np.empty((len(bounds) - 1, self.model.n_components, phi.shape[1]), np.float32)
        for out, (start, stop) in zip(sums, pairwise(bounds), strict=True):
            np.matmul(posteriors[start:stop].T, phi[start:stop], out=out)
        sums, offsets = sums.transpose(1, 0, 2), (centre - self.model.means[0]).astype(np.float32)[:, None]
        found = np.empty(sums.shape, np.float32)
        found[..., 0] = sums[..., 0]
        whitened(sums[..., 1:], self.whitening, out=found[..., 1:])
        offsets = whitened(offsets, self.whitening) - self.shifts[:, None]
        found[..., 1:] += sums[..., :1] * offsets.astype(np.float32)
        return found, np.add.reduceat(evaluation.per_frame[0], bounds[:-1])

    def baum_welch_statistics(self, x: np.ndarray) -> np.ndarray:
        """`statistics` summed over any number of frames, (M, 1 + L): all that is kept of a speaker."""
        return np.sum([self.statistics(slab, [0, len(slab)])[0][:, 0] for slab in batches(x, SLAB)], axis=0)


def whitened(steps: np.ndarray, whitening: np.ndarray, out: np.ndarray | None = None) -> np.ndarray:
    """Rows of `steps`, (M, rows, L) or the same (rows, L) for all, in each component's own units."""
    return (np.multiply if whitening.shape[1] == 1 else np.matmul)(steps, whitening, out=out)


def _within_speakers(x: np.ndarray, speakers: np.ndarray, model: Mixture) -> np.ndarray:
    """Each component's covariance (M, L, L) about each speaker's own mean in it."""
    batch, (M, L) = model.batch, model.means.shape
    owner = np.concatenate(
        [
            evaluate(batch, Frames.of(slab), posteriors=True).posteriors[0].argmax(axis=1)
            for slab in batches(x, SLAB)
        ]
    )
    scatter, freedom = np.zeros((M, L, L)), np.zeros((M, 1, 1))
    for i in np.unique(owner):
        rows = np.flatnonzero(owner == i)
        _, starts, counts = np.unique(speakers[rows], return_index=True, return_counts=True)
        own = x[rows] - model.means[i]
        sums = np.add.reduceat(own, starts)  # a speaker's frames are adjacent
        scatter[i], freedom[i] = own.T @ own - (sums.T / counts) @ sums, len(rows) - len(starts)
    diagonal = np.diag(model.weights @ model.variances)
    common = (scatter.sum(axis=0) + L * diagonal) / (freedom.sum() + L)
    return (scatter + PRIOR_FRAMES * common) / (freedom + PRIOR_FRAMES)
