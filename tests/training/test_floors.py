import numpy as np
import pytest

from hpso_core import HPSOMixture, fit


def two_clusters(tight, apart, features=1):
    rng = np.random.default_rng(0)
    return np.r_[rng.normal(0, tight, (500, features)), rng.normal(apart, 10, (500, features))]


@pytest.mark.parametrize("method", ["em", "hpso", "restarts", "hpso+"])
@pytest.mark.parametrize(("tight", "features"), [(0.1, 1), (0.1, 3), (0.001, 1)])
def test_a_tight_cluster_beside_a_wide_one_keeps_its_deviation(method, tight, features):
    X = two_clusters(tight, 100, features)
    estimator = HPSOMixture(2, method=method, random_state=0).fit(X)
    for variances in (fit(X, 2, method=method, seed=0).model.variances, estimator.covariances_):
        np.testing.assert_allclose(
            np.sort(variances, axis=0) ** 0.5, [[tight] * features, [10] * features], rtol=0.1
        )


def test_so_does_one_inside_a_wide_one():
    deviations = fit(two_clusters(0.1, 0), 2, method="hpso+", seed=0).model.variances ** 0.5
    assert sorted(deviations.ravel()) == pytest.approx([0.1, 10], rel=0.1)


def test_repeated_values_and_a_floor_that_was_asked_for_are_not_lowered():
    spike = fit(two_clusters(0, 100), 2, method="em", seed=0).model.variances.min()
    asked = fit(two_clusters(0.1, 100), 2, method="em", seed=0, variance_floor=1 / 60).model.variances.min()
    assert [spike, asked] == pytest.approx([100 / 2 / 60] * 2, rel=0.15)
