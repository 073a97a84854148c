"""Compile or load the trainers' inner loops ahead of a timed run, so that no method is charged for it."""

from collections.abc import Iterable
from functools import cache
from typing import Any

import numpy as np

from hpso_core.training.methods import Method, method_of
from hpso_core.training.run import fit


def load_trainers(
    dtype: Any, methods: Iterable[str | Method] = ("hpso", "hpso+", "restarts"), covariance_type: str = "diag"
) -> None:
    """A user's own code is not run here. It can call on no loop that HPSO+ does not."""
    for method in methods:
        _tiny_fit(np.dtype(dtype), method_of(method).base or "hpso+", covariance_type)


@cache
def _tiny_fit(dtype: np.dtype, method: str, covariance_type: str) -> None:
    X = np.random.default_rng(0).normal(size=(200, 2)).astype(dtype)
    fit(X, 4, method=method, max_passes=100, covariance_type=covariance_type)
