"""The paper's identifier: a mixture for each speaker, and equation (3). Lesson 6 builds it by hand.

speaker = argmax_k Σ_t log p(x_t | λ_k)
"""

from collections.abc import Sequence

import numpy as np

from hpso_core.mixture.batch import Batch
from hpso_core.mixture.engine import log_densities

SCORES_AT_ONCE = 4_000_000  # frames × speakers


def log_likelihoods(speakers: Batch, clips: Sequence[np.ndarray]) -> np.ndarray:
    """Σ_t log p(x_t | λ_k), with a row for each clip of frames and a column for each speaker k."""
    lengths = np.array([len(clip) for clip in clips], int)
    sums, spoken = np.zeros((len(clips), len(speakers))), np.flatnonzero(lengths)
    # Short clips are scored many at a time, end to end, and their sums are then told apart.
    groups = lengths[spoken].cumsum() * len(speakers) // SCORES_AT_ONCE
    for group in np.unique(groups):
        rows = spoken[groups == group]
        densities = log_densities(speakers, np.concatenate([clips[row] for row in rows]))
        sums[rows] = np.add.reduceat(densities, lengths[rows].cumsum() - lengths[rows], axis=1).T
    return sums


def closest_speaker(scores: np.ndarray) -> np.ndarray:
    """The argmax: the column of each clip's highest score, or -1 for a clip that has no scores."""
    return np.where(np.isfinite(scores).all(axis=1), scores.argmax(axis=1), -1)


def pooled(one: Batch, one_frames: float, other: Batch, other_frames: float) -> Batch:
    """A speaker's mixture for two lots of speech, from that of each: all their components together."""
    values = np.concatenate([one.values, other.values], axis=1)
    values[..., 0] = np.c_[one.weights * one_frames, other.weights * other_frames] / (
        one_frames + other_frames
    )
    return one.like(values[:, values[0, :, 0] > 0])
