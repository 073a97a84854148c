import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import softmax
from sklearn.mixture import GaussianMixture

from hpso_core import HPSOError, Mixture
from tests import reference


@settings(max_examples=60, deadline=None, derandomize=True)
@given(
    seed=st.integers(0, 10**6),
    frames=st.integers(1, 700),
    components=st.integers(1, 70),
    features=st.integers(1, 40),
    apart=st.sampled_from([0.1, 3, 30, 1e4, 1e8]),
    unit=st.sampled_from([1e-30, 1e-6, 1, 1e6, 1e30]),
)
def test_density_and_posteriors_match_float64(seed, frames, components, features, apart, unit):
    rng = np.random.default_rng(seed)
    shape = (components, features)
    model = Mixture(
        rng.dirichlet(np.ones(components)),
        unit * rng.normal(5, apart, shape),
        unit**2 * rng.uniform(0.3, 2, shape),
    )
    X, _ = model.sample(frames, seed)
    np.testing.assert_allclose(model.log_density(X), reference.log_density(X, model), rtol=1e-6, atol=1e-3)
    expected = softmax(reference.joint(X, model.weights, model.means, model.variances), axis=1)
    np.testing.assert_allclose(model.posteriors(X), expected, atol=1e-3)


def test_scores_and_criteria_match_scikit_learn():
    X = reference.clusters(0, frames=150_000)
    peer = GaussianMixture(4, covariance_type="diag", random_state=0).fit(X[:2000])
    model = Mixture(peer.weights_, peer.means_, peer.covariances_)
    assert model.score(X) == pytest.approx(peer.score(X), abs=1e-6)
    assert model.aic(X) == pytest.approx(peer.aic(X), rel=1e-6)
    assert model.bic(X) == pytest.approx(peer.bic(X), rel=1e-6)
    np.testing.assert_allclose(model.density(X), np.exp(peer.score_samples(X)), rtol=1e-9)
    np.testing.assert_allclose(model.log_density(X), np.log(model.density(X)), atol=1e-4)


def test_samples_follow_the_model():
    model = Mixture([0.2, 0.8], [[-3, 0], [4, 1]], [[1, 4], [0.25, 9]])
    X, source = model.sample(40_000, seed=0)
    assert source.mean() == pytest.approx(0.8, abs=0.01)
    for i in range(2):
        np.testing.assert_allclose(X[source == i].mean(axis=0), model.means[i], atol=0.06)
        np.testing.assert_allclose(X[source == i].var(axis=0), model.variances[i], rtol=0.05)


@pytest.mark.parametrize("far", [1e3, 1e12, 1e30, 1e99])
def test_a_far_frame_is_finite_and_leaves_the_others_alone(far):
    model = Mixture([0.5, 0.5], [[0, 0], [1, 1]], np.ones((2, 2)))
    X = np.array([[0.5, 0.2], [far, -far]])
    scores = model.log_density(X)
    assert scores[0] == pytest.approx(reference.log_density(X[:1], model)[0], abs=1e-6)
    assert scores[1] == pytest.approx(max(reference.log_density(X, model)[1], -3e38), rel=1e-5)
    assert model.posteriors(X).sum(axis=1) == pytest.approx(1)


def test_a_component_of_zero_weight_adds_nothing():
    model = Mixture([1, 0], [[0], [3]], [[1], [1]])
    assert model.score([[3]]) == pytest.approx(-0.5 * np.log(2 * np.pi) - 4.5, abs=1e-6)


@pytest.mark.parametrize(
    ("parts", "message"),
    [
        (([1], [0], [1]), "shapes"),
        (([0.5, 0.6], [[0], [1]], [[1], [1]]), "add up to 1"),
        (([1], [[np.nan]], [[1]]), "means must be finite"),
        (([1], [[0]], [[0]]), "variances must be positive"),
    ],
)
def test_invalid_models_are_refused(parts, message):
    with pytest.raises(HPSOError, match=message):
        Mixture(*parts)


def test_the_wrong_number_of_features_is_named():
    with pytest.raises(HPSOError, match="2 features, but the model has 1"):
        Mixture([1], [[0]], [[1]]).score(np.zeros((5, 2)))
