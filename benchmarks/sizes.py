"""Fitting and scoring beside scikit-learn, from tiny to huge: `python -m benchmarks.sizes [--plot FILE]`.

Each ratio is scikit-learn's time or memory over ours, on the same float32 frames, in this one process.
"""

import argparse
import time
import tracemalloc
import warnings
from collections.abc import Callable
from statistics import median
from typing import Any

import numpy as np
import pandas as pd
from sklearn.exceptions import ConvergenceWarning
from sklearn.mixture import GaussianMixture
from threadpoolctl import threadpool_limits

from hpso_core import Mixture, fit
from hpso_core.plots.style import INK, PALETTE, new_figure

# Frames, features, components and particles.
SIZES = [
    (100, 1, 1, 2),
    (100, 2, 3, 200),
    (300, 80, 4, 10),
    (1000, 13, 8, 200),
    (2000, 5, 200, 3),
    (5000, 39, 32, 25),
    (5000, 80, 1024, 2),
    (40_000, 2, 5, 50),
    (50_000, 60, 128, 5),
    (200_000, 80, 1, 2),
    (2_000_000, 1, 2, 2),
    (2_000_000, 20, 16, 2),
]
RUNS = 3
STEPS = 10  # EM steps on both sides, so that neither gains by stopping early


def seconds(work: Callable[[], object]) -> float:
    """The median of as many runs as fit in half a second, and of at least `RUNS`."""
    times = []
    while len(times) < RUNS or (sum(times) < 0.5 and len(times) < 30):
        started = time.perf_counter()
        work()
        times.append(time.perf_counter() - started)
    return median(times)


def peer_seconds(work: Callable[[], object]) -> float:
    """On one thread or on all, whichever is faster."""
    with threadpool_limits(1):
        alone = seconds(work)
    return min(alone, seconds(work))


def megabytes(work: Callable[[], object]) -> float:
    """The peak of the arrays that `work` allocates."""
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def measure(T: int, L: int, M: int, particles: int) -> dict[str, Any]:
    rng = np.random.default_rng(0)
    X = (
        rng.standard_normal((T, L), np.float32)
        + rng.standard_normal((2 * M, L), np.float32)[rng.integers(2 * M, size=T)]
    )
    peer = GaussianMixture(M, covariance_type="diag", tol=0, max_iter=STEPS, reg_covar=1e-3, random_state=0)

    def ours() -> Mixture:
        return fit(X, M, method="em", tol=0, max_iter=STEPS).model

    model, row = ours(), {"frames": T, "features": L, "M": M, "particles": particles}
    row["fit ms"] = 1e3 * seconds(ours)
    row["fit"] = 1e3 * peer_seconds(lambda: peer.fit(X)) / row["fit ms"]
    row["score"] = peer_seconds(lambda: peer.score(X)) / seconds(lambda: model.score(X))
    row["fit MB"] = megabytes(ours)
    row["memory"] = megabytes(lambda: peer.fit(X)) / row["fit MB"]
    # A swarm stands beside as many of scikit-learn's EM steps, without that library's start.
    step = peer_seconds(lambda: peer.set_params(warm_start=True).fit(X)) / STEPS
    moves = 30 if T * M * L * particles < 2e7 else 2
    row["swarm"] = (
        5 * moves * particles * step / seconds(lambda: fit(X, M, population=particles, max_iter=moves))
    )
    return row


def plot(table: pd.DataFrame, path: str) -> None:
    figure = new_figure(880, 460)
    axes = figure.subplots()
    jobs = {"fit": "K-means and 10 EM steps", "score": "Scoring", "swarm": "HPSO"}
    for (column, label), colour, marker in zip(jobs.items(), PALETTE, "osD", strict=False):
        axes.plot(table[column], table.index, marker, color=colour, label=label)
    axes.axvline(1, color=INK, linewidth=1)
    labels = [f"{row.frames:,} × {row.features}, M={row.M}" for row in table.itertuples()]
    axes.set(xscale="log", xlabel="Times as fast as scikit-learn", ylabel="Frames × features")
    axes.set_xticks([1, 2, 5, 10, 20, 50], ["1", "2", "5", "10", "20", "50"])
    axes.set_yticks(table.index, labels)
    axes.invert_yaxis()
    figure.legend(loc="outside upper center", ncols=3, frameon=False)
    figure.savefig(path)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--plot", metavar="FILE")
    args = parser.parse_args()
    warnings.simplefilter("ignore", ConvergenceWarning)
    results = pd.DataFrame([measure(*size) for size in SIZES])
    print(results.round(1).to_string(index=False))
    if args.plot:
        plot(results, args.plot)
