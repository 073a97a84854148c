"""Turn what a user passes into an array of frames, or say what is wrong with it."""

from contextlib import suppress
from typing import Any

import numpy as np

from hpso_core.errors import HPSOError

MAX_FEATURES = 4096
LARGEST = 1e100  # squares and their sums must fit in float64


def real_array(values: Any, name: str) -> np.ndarray:
    """A read-only float32 or float64 array in C order, copied only if it must be."""
    try:
        array = np.asarray(values)
        if array.dtype.kind not in "fiubO" or np.ma.is_masked(values):
            raise TypeError("it holds masked, complex, date or text values")
        array = np.asarray(array, np.float32 if array.dtype == np.float32 else float, order="C").view()
    except (TypeError, ValueError, OverflowError) as error:
        raise HPSOError(f"{name} must be a dense array of real numbers, but {error}.") from error
    array.flags.writeable = False
    return array


def frame_array(X: Any, n_features: int | None = None) -> np.ndarray:
    """`X` as an array of shape (T, L), or an error that says what is wrong with its type or shape."""
    values = real_array(X, "X")
    if values.size == 0:
        raise HPSOError(f"X has no frames or no features: its shape is {values.shape}. Give it some data.")
    if values.ndim != 2:
        raise HPSOError(
            f"X must have shape (frames, features), not {values.shape}. "
            "Use X.reshape(-1, 1) for one feature, or X.reshape(1, -1) for one frame."
        )
    if n_features not in (None, values.shape[1]):
        raise HPSOError(
            f"X has {values.shape[1]} features, but the model has {n_features}. "
            "Use the features that it was trained on, one frame per row."
        )
    if values.shape[1] > MAX_FEATURES:
        raise HPSOError(f"X has {values.shape[1]} features; the limit is {MAX_FEATURES}. Is it transposed?")
    return values


def finite_frames(X: Any, n_features: int | None = None) -> np.ndarray:
    """As `frame_array`, and also refuse NaN, infinity and numbers too large to square."""
    values = frame_array(X, n_features)
    for column, cells in enumerate(values.T):
        for value in cells[~(np.abs(cells, dtype=float) <= LARGEST)]:
            cause = (
                "NaN" if np.isnan(value) else "infinity" if np.isinf(value) else f"{value}, past ±{LARGEST},"
            )
            raise HPSOError(f"X holds {cause} in column {column}. Remove or replace those frames.")
    return values


def check_covariances(matrices: np.ndarray) -> None:
    """Refuse matrices (..., L, L), with positive diagonals, that no Gaussian has."""
    deviations = np.sqrt(np.diagonal(matrices, axis1=-2, axis2=-1))
    correlations = matrices / deviations[..., None] / deviations[..., None, :]
    with suppress(np.linalg.LinAlgError):
        if np.abs(correlations - correlations.swapaxes(-1, -2)).max() < 1e-5:
            np.linalg.cholesky(correlations)
            return
    raise HPSOError(
        "A covariance matrix must be symmetric and positive definite. Add a little to its diagonal."
    )


def frame_weights(sample_weight: Any, count: int) -> np.ndarray:
    """How many frames each of `count` rows stands for. Weights that average under 1 are scaled up to that."""
    weights = real_array(sample_weight, "sample_weight").astype(float)
    if weights.shape != (count,):
        raise HPSOError(
            f"sample_weight has shape {weights.shape}, and X has {count} rows. Give one for each."
        )
    if not (np.isfinite(weights).all() and weights.min() >= 0 and 0 < weights.max() <= 1e30):
        raise HPSOError("sample_weight must be numbers from 0 to 1e30, and the weights must not all be zero.")
    return weights / min(1, weights[weights > 0].mean())
