"""`HPSOMixture` beside scikit-learn's `GaussianMixture`, and inside scikit-learn's tools."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning, NotFittedError
from sklearn.mixture import GaussianMixture
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_dataframe_column_names_consistency, check_estimator

from hpso_core import HPSOError, HPSOMixture, fit
from tests import reference
from tests.own_methods import ONE_MODEL

X = reference.clusters(1, centres=3, spread=5)


@pytest.mark.parametrize("estimator", [HPSOMixture(), HPSOMixture(2, max_passes=100)], ids=repr)
def test_scikit_learns_conventions(estimator):
    # As with KMeans, weighted rows and repeated ones get other random starts, which matters with M > 1.
    starts_differ = {"check_sample_weight_equivalence_on_dense_data": "random starts"}
    expected = starts_differ if estimator.n_components > 1 else {}
    check_estimator(estimator, expected_failed_checks=expected, on_skip=None)  # as its array API check is


def test_feature_names():
    check_dataframe_column_names_consistency("HPSOMixture", HPSOMixture(2, max_passes=20))
    table = pd.DataFrame(X, columns=list("abc"))
    with pytest.raises(HPSOError, match="feature names"):
        HPSOMixture().fit(table).bic(table[list("cba")])


@pytest.mark.parametrize("method", ONE_MODEL)
def test_it_agrees_with_gaussian_mixture_where_there_is_one_clear_optimum(method):
    ours = HPSOMixture(3, method=method, random_state=0).fit(X)
    peer = GaussianMixture(3, covariance_type="diag", means_init=ours.means_, tol=1e-9, random_state=0).fit(X)
    fitted = [name for name in vars(peer) if name.endswith("_") and not name.startswith("_")]
    assert set(fitted) <= set(vars(ours))
    for name in set(fitted) - {"n_iter_", "lower_bounds_"}:
        np.testing.assert_allclose(getattr(ours, name), getattr(peer, name), rtol=5e-3, err_msg=name)
    for name in ["predict", "predict_proba", "score_samples", "score", "aic", "bic"]:
        np.testing.assert_allclose(getattr(ours, name)(X), getattr(peer, name)(X), 5e-3, 1e-3, err_msg=name)
    assert (len(ours.lower_bounds_), ours.lower_bounds_[-1]) == (ours.n_iter_, ours.lower_bound_)


def test_it_trains_as_fit_does():
    ours = HPSOMixture(5, max_passes=200, variance_floor=0.5, options={"racing": False}, random_state=3)
    run = fit(X, 5, method="hpso+", max_passes=200, variance_floor=0.5, racing=False, seed=3)
    np.testing.assert_array_equal(ours.fit(X).means_, run.model.means)
    resumed = HPSOMixture(5, init=run.model, variance_floor=0, max_passes=1).fit(X)
    np.testing.assert_array_equal(resumed.means_, run.model.means)


def test_converged_says_whether_em_has_more_to_gain():
    assert [HPSOMixture(8, max_passes=n, random_state=0).fit(X).converged_ for n in (1, 300)] == [False, True]


def test_samples_follow_the_model_in_order_of_component():
    ours = HPSOMixture(3, max_passes=50, random_state=np.random.RandomState(0)).fit(X)
    drawn, components = ours.sample(20_000)
    assert (np.diff(components) >= 0).all()
    np.testing.assert_allclose(
        [drawn[components == i].mean(axis=0) for i in range(3)], ours.means_, atol=0.06
    )


def test_assigned_means_are_used():
    ours = HPSOMixture(3, max_passes=50, random_state=0).fit(X)
    before = ours.score(X)
    ours.means_ += 7
    assert ours.score(X + 7) == pytest.approx(before, abs=1e-4)


def test_a_grid_search_over_a_pipeline_finds_the_number_of_clusters():
    pipeline = make_pipeline(StandardScaler(), HPSOMixture(max_passes=100, random_state=0))
    search = GridSearchCV(pipeline, {"hpsomixture__n_components": [1, 2, 3, 20]}, cv=3).fit(X)
    assert search.best_params_ == {"hpsomixture__n_components": 3}
    assert len(set(search.best_estimator_.fit_predict(X))) == 3


@pytest.mark.parametrize(
    ("data", "parameters", "message"),
    [
        ([[0, 1], [np.nan, 2]], {}, "NaN"),
        ([1, 2, 3], {}, "2D"),
        ([["a"], ["b"]], {}, "string"),
        (sparse.csr_array(X), {}, "sparse"),
        (np.ma.masked_less(X, 0), {}, "masked"),
        (X[:3], {"n_components": 4}, "fewer than the 4"),
        (X, {"n_components": 0}, "n_components is 0"),
        (X, {"method": "pso"}, "no method"),
        (X, {"random_state": "x"}, "random_state is 'x'"),
        (X, {"options": 3}, "must be a dict"),
        (X, {"options": {"seed": 1}}, "holds 'seed'"),
        (X, {"options": {"w": 1}}, "no setting 'w'"),
    ],
)
def test_bad_input_is_named_and_leaves_it_unfitted(data, parameters, message):
    estimator = HPSOMixture(**parameters)
    with pytest.raises(HPSOError, match=message):
        estimator.fit(data)
    with pytest.raises(NotFittedError):
        estimator.predict(X)


def test_it_takes_every_keyword_of_gaussian_mixture():
    theirs, ours = GaussianMixture().get_params(), HPSOMixture().get_params()
    assert {name for name, default in theirs.items() if ours[name] != default} == {
        "covariance_type",
        "reg_covar",
    }


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("kind", ["diag", "full", "tied", "spherical"])
@pytest.mark.parametrize("start", ["k-means++", "random", "given"])
def test_with_em_it_takes_scikit_learns_steps_from_scikit_learns_start(kind, start):
    same = {"covariance_type": kind, "reg_covar": 0.05, "max_iter": 4, "tol": 0, "random_state": 0}
    same |= (
        {"means_init": X[:3], "weights_init": [0.2, 0.3, 0.5]} if start == "given" else {"init_params": start}
    )
    ours, peer = HPSOMixture(3, method="em", **same).fit(X), GaussianMixture(3, **same).fit(X)
    for name in ("weights_", "means_", "covariances_", "precisions_", "precisions_cholesky_", "n_iter_"):
        np.testing.assert_allclose(getattr(ours, name), getattr(peer, name), 2e-3, 1e-4, err_msg=name)


def test_a_warm_start_goes_on_and_an_unfinished_em_warns():
    with pytest.warns(ConvergenceWarning):
        whole = HPSOMixture(6, method="em", max_iter=4, tol=0, reg_covar=1e-6, random_state=0).fit(X)
        halves = clone(whole).set_params(max_iter=2, warm_start=True).fit(X).fit(X)
    np.testing.assert_allclose(halves.means_, whole.means_)


def test_more_starts_of_em_find_more():
    one, ten = (HPSOMixture(9, method="em", n_init=n, random_state=0).fit(X).lower_bound_ for n in (1, 10))
    assert ten > one


def test_bic_and_weights():
    chosen = HPSOMixture("bic", random_state=0).fit(X)
    assert chosen.n_components_ == len(chosen.weights_) == 3
    weights = chosen.predict(X) != 0
    assert HPSOMixture("bic", random_state=0).fit(X, sample_weight=weights).n_components_ == 2
    assert chosen.score(X, sample_weight=weights) == pytest.approx(chosen.score(X[weights]))


def test_the_default_works_in_any_units_and_options_still_have_the_last_word():
    small, usual = (HPSOMixture(3, random_state=0).fit(factor * X) for factor in (1e-6, 1))
    assert small.lower_bound_ + 3 * np.log(1e-6) == pytest.approx(usual.lower_bound_, abs=1e-3)
    assert HPSOMixture(3, method="hpso", options={"max_iter": 2}).fit(X).n_iter_ == 3
