"""Differential evolution (Storn and Price 1997), as a move within the paper's hybrid."""

import numpy as np

from hpso_core.training.swarm import Swarm


def de(swarm: Swarm, rng: np.random.Generator, scale: float, crossover_rate: float) -> np.ndarray:
    """DE/rand/1/bin. A particle's best is its parent, so a worse trial is dropped, as DE's selection asks.

    Crossover takes whole components, since the numbers of one mean little apart.
    """
    P, M = len(swarm.positions), swarm.n_components
    parents = swarm.best_positions.reshape(P, M, -1)
    # Three others for each parent, which differ if the population allows.
    others = np.array(
        [np.resize(np.roll(np.arange(P), -p - 1)[rng.permutation(max(P - 1, 1))], 3) for p in range(P)]
    )
    base, one, other = parents[others.T]
    mutants = base + scale * (one - other)
    crossed = rng.random((P, M)) < crossover_rate
    crossed[np.arange(P), rng.integers(M, size=P)] = True
    return np.where(crossed[..., None], mutants, parents).reshape(P, -1)
