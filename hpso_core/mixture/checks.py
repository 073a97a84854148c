"""Turn what a user passes into an array of frames, or say what is wrong with it."""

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
