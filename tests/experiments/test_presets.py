"""What the presets claim, measured on seeds that played no part in designing them."""

import numpy as np
import pandas as pd
import pytest

from hpso_core import HPSOError, fit
from hpso_core.experiments.presets import MOST_ROWS, preset, sample_rows, start_at

SEEDS = range(100, 150)


def shortfalls(name, seeds=SEEDS, **options):
    """How far each seed ends below the optimum next to the true mixture."""
    points = preset(name)
    summit = fit(
        points.X,
        points.n_components,
        method="em-converged",
        init=points.truth,
    ).log_likelihood
    ends = [fit(points.X, points.n_components, seed=seed, **options).log_likelihood for seed in seeds]
    return summit - np.array(ends)


@pytest.mark.parametrize(("name", "escapes"), [("nested", 0.88), ("unbalanced", 0.28), ("crowded", 0.4)])
def test_em_is_trapped_and_hpso_escapes_as_often_as_the_docs_say(name, escapes):
    assert np.mean(shortfalls(name, method="em-converged") > 0.02) >= 0.9
    assert np.mean(shortfalls(name) < 0.02) == pytest.approx(escapes, abs=0.12)
    assert np.mean(shortfalls(name, SEEDS[:10], method="hpso+") < 0.02) >= 0.8


def test_nothing_helps_on_separate_clusters():
    assert np.abs(shortfalls("separate", method="em")).max() < 1e-3
    for method in ("hpso", "hpso+", "restarts"):
        assert shortfalls("separate", SEEDS[:5], method=method).min() > -1e-3


@pytest.mark.parametrize("name", ["nested", "unbalanced", "crowded"])
def test_a_good_eye_can_match_the_swarm(name):
    points, rng = preset(name), np.random.default_rng(0)
    guesses = points.truth.means + rng.normal(0, 0.08, (10, *points.truth.means.shape))
    ends = [shortfalls(name, [0], method="em-converged", init=start_at(points.X, means)) for means in guesses]
    assert np.mean(np.array(ends) < 0.02) >= 0.8


def test_a_placed_start_keeps_its_means_and_follows_the_units():
    X, means = preset("nested").X, np.array([[0.0, 0.0], [40.0, 1.0]])
    start, scaled = start_at(X, means), start_at(X * (1e6, 1e-3), means * (1e6, 1e-3))
    np.testing.assert_array_equal(start.means, means)
    np.testing.assert_allclose(scaled.variances, start.variances * (1e12, 1e-6))
    assert start_at([[1.0, 5.0]] * 3 + [[2.0, 5.0]], [[1.0, 5.0]]).variances.min() > 0


def test_speech_is_two_cepstra_of_the_whole_voice():
    np.testing.assert_array_equal(preset("speech").X, preset("voice").X[::3, :2])
    assert preset("voice").X.shape[1] == 24
    with pytest.raises(HPSOError, match="Choose from: nested"):
        preset("spiral")


def test_a_long_table_is_sampled_from_end_to_end_and_a_short_one_kept():
    table = pd.DataFrame({"x": np.arange(10 * MOST_ROWS)})
    rows = sample_rows(table).x
    assert rows.nunique() == MOST_ROWS
    assert rows.mean() == pytest.approx(table.x.mean(), rel=0.03)
    assert sample_rows(table[:50]).equals(table[:50])
