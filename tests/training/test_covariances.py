"""Each type of covariance, and weighted frames, beside scikit-learn and SciPy."""

from itertools import pairwise

import numpy as np
import pytest
from scipy.special import logsumexp
from scipy.stats import multivariate_normal
from sklearn.datasets import load_breast_cancer, load_iris
from sklearn.mixture import GaussianMixture

from hpso_core import HPSOError, Mixture, fit, preset, train, voice_frames
from hpso_core.mixture.covariance import COVARIANCES
from hpso_core.mixture.engine import raise_to_floor
from hpso_core.mixture.engine.threads import limit_threads
from hpso_core.training.beyond.moves import merge
from tests.own_methods import ONE_MODEL

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
every_type = pytest.mark.parametrize("kind", COVARIANCES)
BARE = {"variance_floor": 0, "weight_floor": 0, "guard_thin": False, "reg_covar": 1e-6}


def mixed(seed, T, L, M=3, spread=3.0):
    rng = np.random.default_rng(seed)
    return np.vstack(
        [rng.normal(size=(T // M, L)) @ rng.normal(size=(L, L)) + rng.normal(0, spread, L) for _ in range(M)]
    )


TABLES = {
    "iris": load_iris().data,
    "ill-conditioned": load_breast_cancer().data,
    "several blocks": mixed(0, 3000, 12, spread=1),
    "far from zero": mixed(1, 600, 4) + 1e5,
    "far apart": mixed(2, 600, 4, spread=1e4),
    "one feature": mixed(3, 300, 1),
    "too wide for one product": mixed(4, 1500, 130),
}


def matrices(model):
    return COVARIANCES[model.covariance_type].matrices(model.batch.moments[0])


def log_density(model, X):
    parts = []
    for mean, matrix in zip(model.means, matrices(model), strict=True):
        unit = np.sqrt(np.diag(matrix))  # SciPy takes a matrix of very unlike scales for singular
        parts.append(
            multivariate_normal(cov=matrix / np.outer(unit, unit)).logpdf((X - mean) / unit)
            - np.log(unit).sum()
        )
    return logsumexp(np.array(parts) + np.log(model.weights)[:, None], axis=0)


@every_type
@pytest.mark.parametrize("name", TABLES)
def test_each_em_step_is_scikit_learns(kind, name):
    X = TABLES[name]
    models = [
        step.particles for step in train(X, 3, method="em", covariance_type=kind, max_iter=3, tol=0, **BARE)
    ]
    centre = X.mean(axis=0)  # scikit-learn loses digits far from zero
    for before, after in pairwise(map(Mixture.from_batch, models)):
        inverse = np.linalg.inv(before.covariances) if kind in ("full", "tied") else 1 / before.covariances
        start = {"weights_init": before.weights, "means_init": before.means - centre}
        start["precisions_init"] = (
            (inverse + inverse.swapaxes(-1, -2)) / 2 if kind in ("full", "tied") else inverse
        )
        peer = GaussianMixture(3, covariance_type=kind, max_iter=1, **start).fit(X - centre)
        theirs = Mixture(peer.weights_, peer.means_ + centre, peer.covariances_, kind)
        unit = np.sqrt(theirs.variances)
        np.testing.assert_allclose(after.weights, theirs.weights, atol=1e-4)
        assert np.abs((after.means - theirs.means) / unit).max() < 1e-3
        assert np.abs((matrices(after) - matrices(theirs)) / unit[:, None] / unit[..., None]).max() < 1e-3
        assert after.score(X) == pytest.approx(peer.score(X - centre), abs=2e-4)
        assert after.bic(X) == pytest.approx(peer.bic(X - centre), abs=len(X) * 5e-4)


@every_type
@pytest.mark.parametrize("method", ONE_MODEL)
def test_every_trainer_keeps_its_models_valid_and_reports_their_true_likelihood(kind, method):
    X = mixed(5, 300, 3)
    for snapshot in train(X, 4, method=method, covariance_type=kind, max_passes=150):
        for index, values in enumerate(snapshot.particles.values):
            model = Mixture.from_batch(snapshot.particles, index)
            np.testing.assert_allclose(model.batch.values[0], values, rtol=1e-12)  # so it is of its type
    assert snapshot.model.covariance_type == kind
    assert snapshot.log_likelihood == pytest.approx(log_density(snapshot.model, X).mean(), abs=1e-4)
    np.testing.assert_allclose(np.log(snapshot.model.density(X)), log_density(snapshot.model, X), atol=1e-8)


@every_type
def test_a_swarms_move_alone_leaves_valid_covariances(kind):
    for snapshot in train(mixed(6, 200, 3), 3, covariance_type=kind, em_steps=0, w=1.2, c2=4, max_iter=5):
        assert np.linalg.eigvalsh(COVARIANCES[kind].matrices(snapshot.particles.moments)).min() > 0
        assert np.isfinite(snapshot.fitness).all()


@every_type
@pytest.mark.parametrize("method", ONE_MODEL)
@pytest.mark.parametrize("name", ["collinear", "constant", "fewer rows than features", "repeated rows"])
def test_degenerate_data_give_a_finite_model(kind, method, name):
    x = mixed(7, 60, 2)
    X = {
        "collinear": np.c_[x, x[:, 0] - 2 * x[:, 1]],
        "constant": np.c_[x, np.full(60, 7.0)],
        "fewer rows than features": mixed(8, 9, 20),
        "repeated rows": np.repeat(x[:3], 20, axis=0),
    }[name]
    run = fit(X, 4, method=method, covariance_type=kind, max_passes=70)
    assert run.log_likelihood == pytest.approx(run.model.score(X), abs=1e-3) and abs(run.log_likelihood) < 200


@pytest.mark.parametrize("kind", ["full", "tied"])
def test_the_units_of_the_features_and_the_number_of_cores_change_nothing(kind):
    X = mixed(9, 9000, 10)
    run = fit(X, 4, method="em", covariance_type=kind)
    for factor in (1e-40, 1e40):
        scaled = fit(factor * X, 4, method="em", covariance_type=kind)
        assert scaled.log_likelihood + 10 * np.log(factor) == pytest.approx(run.log_likelihood, abs=2e-3)
    with limit_threads(1):
        assert fit(X, 4, method="em", covariance_type=kind).log_likelihood == run.log_likelihood


def test_the_floor_widens_a_matrix_only_where_it_is_too_thin():
    tilt = np.array([[1, -1], [1, 1]]) / np.sqrt(2)
    given = np.array([tilt @ np.diag(sizes) @ tilt.T for sizes in ([4, 0.01], [4, -1], [4, 2])])
    raised = raise_to_floor(COVARIANCES["full"].pack(given, 3, 2)[None], 0.25 * np.eye(2))
    wanted = [tilt @ np.diag(sizes) @ tilt.T for sizes in ([4, 0.25], [4, 0.25], [4, 2])]
    np.testing.assert_allclose(COVARIANCES["full"].matrices(raised[0]), wanted)


def test_merging_takes_the_alike_pair_and_keeps_the_moments():
    up, down = np.array([[1, 0.9], [0.9, 1]]), np.array([[1, -0.9], [-0.9, 1]])
    model = Mixture([0.2, 0.5, 0.3], [[0, 0], [0.1, 0], [0.5, 0.5]], [up, down, up], "full")
    merged = Mixture.from_batch(merge(model.batch, 2))
    order = np.argsort(merged.covariances[:, 0, 1])
    np.testing.assert_allclose(merged.covariances[order], [down, up + 0.4 * 0.6 * 0.25])


@every_type
def test_samples_have_the_models_covariances(kind):
    model = fit(mixed(10, 300, 2), 2, method="em", covariance_type=kind).model
    X, sources = model.sample(40_000, seed=0)
    for i, matrix in enumerate(matrices(model)):
        np.testing.assert_allclose(np.cov(X[sources == i].T), matrix, atol=0.05 * matrix.max())


@pytest.mark.parametrize("matrix", [[[1, 2], [2, 1]], [[1, 0.5], [0, 1]], [[1, np.nan], [np.nan, 1]]])
def test_an_impossible_matrix_is_refused(matrix):
    with pytest.raises(HPSOError, match="symmetric and positive definite"):
        Mixture([1], [[0, 0]], matrix, "tied")


def test_the_tilted_preset_needs_full_covariances():
    points = preset("tilted")
    full, diagonal = (fit(points.X, 4, method="hpso+", covariance_type=kind) for kind in ("full", "diag"))
    assert full.log_likelihood > points.truth.score(points.X) > diagonal.log_likelihood + 0.4


@every_type
@pytest.mark.parametrize("name", ["iris", "far apart", "several blocks"])
def test_a_weight_counts_as_a_repeated_row(kind, name):
    X = TABLES[name]
    weights = np.random.default_rng(0).integers(0, 4, len(X))
    start = fit(X, 3, method="em", covariance_type=kind, max_iter=0).model
    same = {"method": "em", "init": start, "max_iter": 5, "tol": 0, **BARE}
    weighted, repeated = fit(X, 3, sample_weight=weights, **same), fit(X.repeat(weights, axis=0), 3, **same)
    assert weighted.log_likelihood == pytest.approx(repeated.log_likelihood, abs=1e-4)
    np.testing.assert_allclose(weighted.model.batch.values, repeated.model.batch.values, rtol=1e-3, atol=1e-3)


@pytest.mark.parametrize("method", ONE_MODEL)
def test_a_histogram_with_counts_is_fitted_as_its_points_would_be(method):
    x = Mixture([0.7, 0.3], [[0], [4]], [[1], [0.25]]).sample(20_000, seed=0)[0].round(1)
    values, counts = np.unique(x, return_counts=True)
    weighted = fit(values[:, None], 2, method=method, sample_weight=counts)
    assert weighted.log_likelihood == pytest.approx(fit(x, 2, method="em").log_likelihood, abs=2e-3)


@pytest.mark.parametrize("weights", [[1, 2], [1, -1, 1], [0, 0, 0], [1, np.nan, 1], [[1, 1, 1]]])
def test_impossible_weights_are_named(weights):
    with pytest.raises(HPSOError, match="sample_weight"):
        fit([[0], [1], [2]], 1, sample_weight=weights)


@pytest.mark.parametrize("M", [1, 4, 11])
def test_bic_finds_the_number_of_clusters(M):
    rng = np.random.default_rng(M)
    X = (rng.normal(0, 15, (M, 1, 3)) + rng.normal(size=(M, 150, 3))).reshape(-1, 3)
    assert fit(X, "bic", method="hpso+").model.n_components == M


def held_out_gain(splits, M, kind):
    ours = [fit(a, M, method="hpso+", covariance_type=kind).model.score(b) for a, b in splits]
    peer = GaussianMixture(M, covariance_type=kind, n_init=10, random_state=0)
    return np.median(np.subtract(ours, [peer.fit(a).score(b) for a, b in splits]))


@pytest.mark.parametrize("kind", ["diag", "full"])
def test_the_search_does_not_buy_likelihood_with_spikes_on_a_small_table(kind):
    orders = [np.random.default_rng(seed).permutation(TABLES["iris"]) for seed in range(100, 105)]
    assert held_out_gain([(X[:100], X[100:]) for X in orders], 8, kind) > 0


def test_nor_on_speech_with_eleven_frames_a_component():
    X, held_out = (frames.astype(float) for frames in voice_frames("French"))
    assert held_out_gain([(X[:700], held_out)], 64, "diag") > 0


def test_without_a_budget_the_search_stops_when_it_has_stopped_paying():
    easy, hard = (
        fit(preset("separate").X, 3, method="hpso+"),
        fit(voice_frames("French")[0], 16, method="hpso+"),
    )
    assert easy.stop_reason == "converged" and 2 * easy.passes < hard.passes <= 1810
    assert fit(preset("separate").X, 3, method="hpso+", max_passes=900).passes > 899
