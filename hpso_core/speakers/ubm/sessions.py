"""Session compensation, or inter-session variability (ISV) modelling. Lesson 8 shows it in two dimensions.

A room or a microphone moves all of a clip's means together, and mostly in a few directions: the session
subspace U. So a clip's whitened means are the speaker's shifts d_i plus U_i h, where h is a standard normal
vector that is new for each clip. Scoring integrates h out (Vogt and Sridharan 2008).

Some directions are learnt from degraded copies, and those of a microphone's colour are known beforehand.
"""

from collections.abc import Sequence

import numpy as np

from hpso_core.mixture.batch import Batch
from hpso_core.speakers.ubm.model import whitened

RANK = 20
COLOUR_RANK = 5
RELEVANCE = 4  # frames: a component that a stretch hardly uses says little about its channel
VARIANCE_SCALE = 10  # that relevance shrinks each stretch's shifts, and real channels go further than ours


def session_subspace(speakers: Sequence[np.ndarray]) -> np.ndarray:
    """U, (M, L, rank): the principal directions in which stretches differ from their own speaker's mean.

    Each speaker's entry has the statistics of stretches through different channels, (M, stretches, 1 + L).
    """
    residuals = []
    for statistics in speakers:
        counts, sums = statistics[..., :1], statistics[..., 1:]
        mean = sums.sum(axis=1, keepdims=True) / (counts.sum(axis=1, keepdims=True) + RELEVANCE)
        residuals.append((sums - counts * mean) / (counts + RELEVANCE))
    shifts = np.concatenate(residuals, axis=1).transpose(1, 0, 2)
    rows = shifts.reshape(len(shifts), -1)
    # There are far fewer stretches than dimensions, so this is the quick way to the principal components.
    leading = np.linalg.eigh(rows @ rows.T).eigenvectors[:, -min(RANK, rows.shape[1] // 4 + 1) :]
    return (rows.T @ leading * (VARIANCE_SCALE / len(rows)) ** 0.5).reshape(*shifts.shape[1:], -1)


def colour_subspace(model: Batch, whitening: np.ndarray, n_cepstra: int, size: float) -> np.ndarray:
    """U, (M, L, rank): each of the lowest cepstra moves by one step in all components alike.

    That is what a microphone's colour does, so it needs no training. `size` is that step's standard
    deviation, as a share of the cepstrum's own within a component.
    """
    spread = np.sqrt(model.weights[0] @ model.variances[0])
    steps = size * np.diag(spread)[: min(n_cepstra, COLOUR_RANK)]
    return whitened(steps, whitening).transpose(0, 2, 1).astype(np.float32)


class SessionScorer:
    """For a `subspace` (M, L, rank), and the speakers' whitened `shifts` (S, M, L)."""

    def __init__(self, subspace: np.ndarray, shifts: np.ndarray) -> None:
        self.subspace, self.n_speakers, M = subspace, len(shifts), len(subspace)
        self.squares = (subspace.transpose(0, 2, 1) @ subspace).reshape(M, -1)  # U_iᵀ U_i
        self.projections = (shifts.transpose(1, 0, 2) @ subspace).reshape(M, -1)  # U_iᵀ d_i, for each speaker

    def gains(self, statistics: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The nats that a session factor adds to each clip: for the background (C,), and each speaker (C, S).

        That is ½ bᵀ P⁻¹ b, where b = Σ_i U_iᵀ (f_i - n_i d_i) and P = I + Σ_i n_i U_iᵀ U_i. The
        term in log |P| is left out, because it is the same for all.
        """
        counts = statistics[..., 0].T
        C, S, rank = len(counts), self.n_speakers, self.subspace.shape[2]
        covariance = np.linalg.inv(np.eye(rank) + (counts @ self.squares).reshape(C, rank, rank)).astype(
            np.float32
        )
        b = np.empty((C, 1 + S, rank), np.float32)
        b[:, 0] = (statistics[..., 1:] @ self.subspace).sum(axis=0)
        b[:, 1:] = b[:, :1] - (counts @ self.projections).reshape(C, S, rank)
        gains = 0.5 * np.einsum("csr,csr->cs", b @ covariance, b)
        return gains[:, 0], gains[:, 1:]
