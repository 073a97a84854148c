"""The usual variants of a particle swarm. With the paper's settings, none of them changes anything."""

from dataclasses import replace
from math import isqrt, sqrt

import numpy as np
lazy from scipy.optimize import linear_sum_assignment

from hpso_core.mixture.batch import Batch
from hpso_core.training.settings import HPSOSettings

LEAST_PULLS = 4.1  # constriction needs c₁ + c₂ above 4, and this is the usual sum


def scheduled(settings: HPSOSettings, progress: float) -> HPSOSettings:
    """The settings with the w, c₁ and c₂ that equation (8) has at this `progress`, from 0 to 1."""
    ends = {"w": settings.w_end, "c1": settings.c1_end, "c2": settings.c2_end}
    now = {
        name: (1 - progress) * getattr(settings, name) + progress * end
        for name, end in ends.items()
        if end is not None
    }
    if settings.constriction:  # v ← χ (v + c₁ r₁ (p_i - z) + c₂ r₂ (p_g - z)), multiplied out
        c1, c2 = now.get("c1", settings.c1), now.get("c2", settings.c2)
        phi = max(c1 + c2, LEAST_PULLS)
        chi, own_share = 2 / (phi - 2 + sqrt(phi**2 - 4 * phi)), c1 / (c1 + c2) if c1 + c2 else 0.5
        now = {"w": chi, "c1": chi * phi * own_share, "c2": chi * phi * (1 - own_share)}
    return replace(settings, **now) if now else settings


def informants(best_fitness: np.ndarray, topology: str) -> np.ndarray:
    """For each particle, the number of the one whose best it follows."""
    P = len(best_fitness)
    if topology == "global":
        return np.full(P, best_fitness.argmax())
    row = max(2, isqrt(P))  # the grid is the ring, wound into rows of this length
    steps = np.array([0, -1, 1] if topology == "ring" else [0, -1, 1, -row, row], int)
    neighbours = (np.arange(P)[:, None] + steps) % P
    return neighbours[np.arange(P), best_fitness[neighbours].argmax(axis=1)]


def matching(models: Batch, leader: Batch) -> tuple[np.ndarray, np.ndarray]:
    """An index of `models.values` that puts each model's components beside the most alike of the leader's.

    The pairing has the least sum of squared distances between means, in the leader's standard deviations.
    """

    weights, means = leader.weights[0], leader.means[0]
    centre, unit = weights @ means, np.sqrt(weights @ leader.variances[0])
    # Each mean is used once whatever the pairing, so the least distances are the greatest products.
    products = (((means - centre) / unit) @ ((own - centre) / unit).T for own in models.means)
    orders = [linear_sum_assignment(each, maximize=True)[1] for each in products]
    return np.arange(len(models))[:, None], np.array(orders)
