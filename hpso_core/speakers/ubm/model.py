"""A universal background model (UBM): one mixture that is trained on everybody's speech.

Its components sort frames into kinds of sound, and speakers are then compared within each kind.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from hpso_core.mixture.batch import Batch
from hpso_core.mixture.engine import batches, centre_of, posteriors, stretch_sums
from hpso_core.mixture.model import Mixture
from hpso_core.training.run import fit

FRAMES_PER_COMPONENT = 150
# Members gain by differing, so steps are few. A larger mixture needs more of them to settle.
EM_STEPS, COMPONENTS_PER_STEP = (6, 10), 12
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
        correlations: bool,
        rng: np.random.Generator,
    ) -> UBM:
        """Train on frames `x` (T, all features), whose speakers are numbered in `speakers` (T,)."""
        x = x.take(columns, axis=1)
        sample = x[rng.permutation(len(x))[: FRAMES_PER_COMPONENT * n_components]]
        spread = sample.var(axis=0, dtype=float)
        variances = np.tile(np.where(spread > 0, spread / 2, 1), (n_components, 1))
        start = Mixture(np.full(n_components, 1 / n_components), sample[:n_components], variances)
        steps = int(np.clip(n_components // COMPONENTS_PER_STEP, *EM_STEPS))
        model = fit(sample, n_components, method="em", init=start, max_iter=steps, variance_floor=0.1).model
        if correlations:
            roots = np.linalg.cholesky(_within_speakers(x, speakers, model))
            whitening = np.linalg.inv(roots).transpose(0, 2, 1)
        else:
            whitening = 1 / np.sqrt(model.variances[:, None])
        counts, shifts = (len(x) * model.weights).astype(np.float32), np.zeros(model.means.shape, np.float32)
        return cls(columns, model.batch, np.ascontiguousarray(whitening, np.float32), counts, shifts)

    @property
    def weights(self) -> np.ndarray:
        return self.counts / self.counts.sum()

    @cached_property
    def _centre(self) -> np.ndarray:
        return centre_of(self.model)

    @cached_property
    def _centre_steps(self) -> np.ndarray:
        """(M, 1, L) from where each component measures speakers to the centre, whitened."""
        steps = whitened((self._centre - self.model.means[0])[:, None], self.whitening)
        return (steps - self.shifts[:, None]).astype(np.float32)

    def statistics(self, x: np.ndarray, bounds: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For the frames between each two `bounds`, the Baum-Welch statistics and the log-likelihood.

        The statistics are Σ_t P(i | x_t) [1, whitened x_t - μ_i], with shape (M, stretches, 1 + L).
        """
        sums, likelihoods = stretch_sums(self.model, x.take(self.columns, axis=1), self._centre, bounds)
        sums = sums.transpose(1, 0, 2)
        gaps = whitened(sums[..., 1:], self.whitening)
        gaps += sums[..., :1] * self._centre_steps
        return np.concatenate([sums[..., :1], gaps], axis=2), likelihoods

    def baum_welch_statistics(self, x: np.ndarray) -> np.ndarray:
        """`statistics` summed over any number of frames, (M, 1 + L): all that is kept of a speaker."""
        slabs = [self.statistics(slab, np.array([0, len(slab)]))[0] for slab in batches(x, SLAB)]
        return np.sum(slabs, axis=0)[:, 0]


def whitened(steps: np.ndarray, whitening: np.ndarray) -> np.ndarray:
    """Rows of `steps`, (M, rows, L) or the same (rows, L) for all, in each component's own units."""
    return steps * whitening if whitening.shape[1] == 1 else steps @ whitening


def _within_speakers(x: np.ndarray, speakers: np.ndarray, model: Mixture) -> np.ndarray:
    """Each component's covariance (M, L, L) about each speaker's own mean in it."""
    M, L = model.means.shape
    owners = np.concatenate([posteriors(model.batch, slab).argmax(axis=1) for slab in batches(x, SLAB)])
    scatter, freedom = np.zeros((M, L, L)), np.zeros((M, 1, 1))
    for i, rows in enumerate(np.split(np.lexsort([speakers, owners]), np.bincount(owners).cumsum()[:-1])):
        own, sizes = x.take(rows, axis=0).astype(float), np.bincount(speakers[rows])
        sizes = sizes[sizes > 0]
        means = np.add.reduceat(own, sizes.cumsum() - sizes) / sizes[:, None]
        own -= means.repeat(sizes, axis=0)
        scatter[i], freedom[i] = own.T @ own, len(rows) - len(sizes)
    diagonal = np.diag(model.weights @ model.variances)
    common = (scatter.sum(axis=0) + L * diagonal) / (freedom.sum() + L)
    return (scatter + PRIOR_FRAMES * common) / (freedom + PRIOR_FRAMES)
