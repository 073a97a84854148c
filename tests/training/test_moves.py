"""The moves of HPSO+, against plain readings of what they should do."""

from itertools import combinations

import numpy as np
import pytest
from scipy.stats import entropy

from hpso_core.mixture.batch import Batch
from hpso_core.training.beyond.moves import borrow, merge, split


def models(seed, P=3, M=12, L=4):
    rng = np.random.default_rng(seed)
    return Batch.of(rng.dirichlet(np.ones(M), P), rng.normal(size=(P, M, L)), rng.uniform(0.3, 2, (P, M, L)))


def pooled(components):
    part = Batch(np.array([components]))
    shares, means = part.weights[0] / part.weights.sum(), part.means[0]
    mean = shares @ means
    return np.r_[part.weights.sum(), mean, shares @ (part.variances[0] + (means - mean) ** 2)]


def loss(pair):
    both = Batch(np.array([[*pair, pooled(pair)]]))
    weights, volumes = both.weights[0], np.log(both.variances[0]).sum(axis=1) / 2
    spread, choice = volumes[2] - weights[:2] @ volumes[:2] / weights[2], entropy(weights[:2])
    return weights[2] * (spread - choice * (1 - np.exp(-spread / choice)))


def by_weight(components):
    return sorted(components, key=lambda component: component[0])


@pytest.mark.parametrize("L", [1, 4, 70])
@pytest.mark.parametrize("seed", range(3))
def test_merge_takes_the_cheapest_pair_each_time(seed, L):
    given = models(seed, L=L)
    for merged, components in zip(merge(given, 5).values, map(list, given.values), strict=True):
        while len(components) > 5:
            i, j = min(
                combinations(range(len(components)), 2), key=lambda k: loss([components[n] for n in k])
            )
            components[i] = pooled([components[i], components.pop(j)])
        np.testing.assert_allclose(by_weight(merged), by_weight(components), atol=1e-12)


def test_merge_copes_with_widths_beyond_the_range_of_their_product():
    given = models(0, M=4, L=40)
    given.variances[:, 0], given.variances[:, 1] = 1e-100, 1e100
    merged = merge(given, 3)
    for before, after in zip(given.values, merged.values, strict=True):
        np.testing.assert_allclose(by_weight(after), by_weight([*before[:2], pooled(before[2:])]))


def test_split_halves_components_about_their_means_and_prefers_heavy_ones():
    given = models(0, P=4000, M=2)
    given.weights[:] = [0.8, 0.2]
    untouched = given.values.copy()
    grown = split(given, 1, np.random.default_rng(0))
    np.testing.assert_array_equal(given.values, untouched)
    np.testing.assert_allclose(grown.weights.sum(axis=1), 1)
    centres = [np.einsum("pm,pml->pl", each.weights, each.means) for each in (grown, given)]
    np.testing.assert_allclose(*centres, atol=1e-12)
    assert np.mean(grown.weights[:, 2] == 0.4) == pytest.approx(0.8, abs=0.02)


def test_borrow_takes_what_the_model_lacks_whatever_the_order():
    given = models(0)
    donors = Batch(given.values[:, ::-1].copy())
    donors.means[:, 4] += 3
    grown = borrow(given, donors, 1, np.random.default_rng(0))
    np.testing.assert_array_equal(grown.means, np.hstack([given.means, donors.means[:, 4:5]]))
    np.testing.assert_allclose(grown.weights.sum(axis=1), 1)
