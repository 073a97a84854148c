"""What every trainer promises, on ordinary numbers and on awkward ones."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hpso_core import HPSOError, Mixture, fit
from hpso_core.mixture.engine.threads import limit_threads
from hpso_core.training.methods import METHODS
from tests import reference
from tests.own_methods import ONE_MODEL

every_method = pytest.mark.parametrize(
    "method", [name for name, each in METHODS.items() if each.base == name]
)
one_model = pytest.mark.parametrize("method", ONE_MODEL)


def quick(X, n_components, method, **options):
    return fit(X, n_components, method=method, **{"max_passes": 250} | options)


@every_method
@settings(max_examples=20, deadline=None, derandomize=True)
@given(
    seed=st.integers(0, 10**9),
    frames=st.integers(8, 400),
    features=st.integers(1, 6),
    components=st.integers(1, 8),
    budget=st.integers(10, 300),
)
def test_the_report_is_true_and_within_budget(method, seed, frames, features, components, budget):
    X = reference.clusters(seed, frames, features)
    run = fit(X, components, method=method, seed=seed, max_passes=budget)
    assert run.log_likelihood == pytest.approx(reference.log_density(X, run.model).mean(), abs=1e-4)
    assert run.log_likelihood == run.history.log_likelihood.iloc[-1]
    rising = ["passes", "seconds"] + ["log_likelihood"] * (method != "hpso-ensemble")
    assert run.history[rising].diff().dropna().ge(0).all(axis=None)
    assert 1 <= run.passes <= budget
    assert run.stop_reason in {"converged", "max_iter", "max_passes"}


@every_method
@pytest.mark.parametrize("frames", [2000, 30_000])
def test_a_seed_repeats_a_run_on_any_number_of_threads(method, frames):
    X, models = reference.clusters(0, frames, 12), []
    for threads, seed in [(1, 0), (2, 0), (5, 0), (2, 1)]:
        with limit_threads(threads):
            models.append(quick(X, 16, method, seed=seed, max_passes=80).model.batch.values)
    assert [np.array_equal(model, models[0]) for model in models] == [True, True, True, False]


@one_model
def test_float32_frames_far_from_zero(method):
    X = (10_000 + 0.01 * np.random.default_rng(0).normal(size=(1000, 3))).astype(np.float32)
    model, wide = quick(X, 2, method).model, quick(X.astype(float), 2, method).model
    np.testing.assert_allclose(model.variances, wide.variances, rtol=1e-3)
    total = model.weights @ (model.variances + (model.means - model.weights @ model.means) ** 2)
    np.testing.assert_allclose(total, X.astype(float).var(axis=0), rtol=0.02)


@one_model
@pytest.mark.parametrize("apart", [1e3, 1e7])
@pytest.mark.parametrize("given_start", [False, True])
def test_tight_clusters_far_apart_keep_their_variances(method, apart, given_start):
    groups = np.random.default_rng(0).normal(0, 0.01, (2, 400, 3)) + np.array([0, apart])[:, None, None]
    X = groups.reshape(-1, 3)
    wide = Mixture([0.5, 0.5], np.outer([0.2, 0.8], [apart] * 3), np.full((2, 3), apart**2 / 10))
    run = quick(X, 2, method, init=wide if given_start else None)
    np.testing.assert_allclose(run.model.variances[run.model.means[:, 0].argsort()], groups.var(axis=1), 1e-3)
    assert run.log_likelihood == pytest.approx(reference.log_density(X, run.model).mean(), abs=1e-5)


@one_model
@pytest.mark.parametrize("unit", [1e-6, 1e6])
def test_rescaled_data_gives_the_rescaled_model(method, unit):
    X = reference.clusters(1, centres=4, spread=4)
    model, scaled = quick(X, 4, method).model, quick(X * unit, 4, method).model
    order, scaled_order = model.means[:, 0].argsort(), scaled.means[:, 0].argsort()
    np.testing.assert_allclose(scaled.means[scaled_order] / unit, model.means[order], atol=5e-3)
    np.testing.assert_allclose(scaled.variances[scaled_order] / unit**2, model.variances[order], rtol=1e-2)


@every_method
@pytest.mark.parametrize(
    "X",
    [
        np.c_[reference.clusters(0), np.full(600, 0.1)],
        np.r_[reference.clusters(0), np.ones((3000, 3))],
        np.repeat([[0.1, 1], [2, 3.3], [4, -1]], 50, axis=0),
        np.r_[reference.clusters(0), [[1e12, 0, 0]]],
        np.r_[np.zeros((50_000, 2)), [[1, 1]]],
        np.eye(5),
    ],
    ids=["constant column", "identical frames", "three values", "outlier", "one differs", "a frame each"],
)
def test_degenerate_data_gives_a_finite_model(method, X):
    run = quick(X, 5, method, max_passes=100)
    assert run.log_likelihood == pytest.approx(reference.log_density(X, run.model).mean(), abs=1e-3)


def test_every_container_gives_the_same_model_and_is_left_alone():
    X = np.rint(reference.clusters(0) * 10)
    frozen = X.copy()
    frozen.flags.writeable = False
    expected = quick(X.copy(), 3, "hpso").model.batch.values
    for form in (X, X.astype(int), X.tolist(), pd.DataFrame(X), np.asfortranarray(X), frozen):
        np.testing.assert_array_equal(quick(form, 3, "hpso").model.batch.values, expected)
    np.testing.assert_array_equal(X, frozen)
    assert X.flags.writeable


@pytest.mark.parametrize(
    ("X", "options", "message"),
    [
        ([[0, 1], [2, np.nan], [3, 4]], {}, "NaN in column 1"),
        ([[0, 1], [-np.inf, 2], [3, 4]], {}, "infinity in column 0"),
        ([[0], [1e200], [3]], {}, "past"),
        (np.empty((0, 3)), {}, "no frames"),
        ([[1, 2]], {}, "fewer than the 2 components"),
        ([1, 2, 3], {}, "reshape"),
        ([[1, 2], [3]], {}, "real numbers"),
        ([["a"], ["b"]], {}, "real numbers"),
        ([[1j], [2j]], {}, "real numbers"),
        (np.ones((9, 2)), {}, "identical"),
        (np.eye(3), {"init": Mixture([0.5, 0.5], [[0], [1]], [[1], [1]])}, "3 features, but the model has 1"),
        (np.eye(3), {"init": Mixture([1], [[0, 0, 0]], [[1, 1, 1]])}, "2 components"),
        (np.eye(3), {"method": "pso"}, "Choose from: em, em-converged, hpso"),
        (np.eye(3), {"inertia": 1}, "no setting 'inertia'"),
        (np.eye(3), {"population": 2.5}, "whole number"),
        (np.eye(3), {"w": np.nan}, "w is nan"),
        (np.eye(3), {"max_passes": 5}, "too few"),
        (np.eye(3), {"seed": -1}, "seed is -1"),
    ],
)
def test_bad_input_is_named(X, options, message):
    with pytest.raises(HPSOError, match=message):
        fit(X, 2, **options)
