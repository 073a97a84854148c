"""Choose the number of components by the Bayesian information criterion (BIC)."""

from collections.abc import Callable
from math import ceil, log
from typing import Any

from hpso_core.training.settings import COMPONENTS

GROWTH = 1.4  # from one size to the next
PATIENCE = 3  # sizes in a row that are no better end the search


def best_by_bic[Fitted](fit: Callable[[int], Fitted], rows: int, frames: float) -> Fitted:
    """The `Run` with the lowest BIC. Sizes grow by a factor, and then close in on the best of them."""
    runs: dict[int, Any] = {}

    def bic(size: int) -> float:
        return runs[size].model.n_parameters * log(frames) - 2 * frames * runs[size].log_likelihood

    size, most = 1, max(1, min(rows // 2, COMPONENTS.high))
    while size <= most and (not runs or min(runs, key=bic) in list(runs)[-PATIENCE:]):
        runs[size], size = fit(size), ceil(size * GROWTH)
    while True:
        best = min(runs, key=bic)
        below = max((size for size in runs if size < best), default=best)
        above = min((size for size in runs if size > best), default=best)
        if not (between := {(below + best + 1) // 2, (best + above) // 2} - runs.keys()):
            return runs[best]
        runs |= {size: fit(size) for size in sorted(between)}
