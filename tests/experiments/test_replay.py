import numpy as np
import pandas as pd
import pytest

from hpso_core import HPSOError, Mixture, fit
from hpso_core.experiments.presets import preset
from hpso_core.experiments.replay import Replay

X = preset("nested").X


@pytest.mark.parametrize("options", [{"w": 0.5}, {"method": "hpso+", "max_passes": 400}])
def test_a_replay_is_the_run_that_fit_makes(options):
    shared = {"seed": 3, "variance_floor": 0.2}
    replay, run = Replay(X, 4, **shared, **options).run(), fit(X, 4, **shared, **options)
    assert pd.DataFrame(replay.records)[["passes", "log_likelihood"]].equals(
        run.history[["passes", "log_likelihood"]]
    )
    assert replay.baseline == fit(X, 4, method="em-converged", **shared).log_likelihood
    np.testing.assert_array_equal(replay.em[0].particles.values[0], replay.shots[0].particles.values[0])
    for shot in replay.shots[3::5]:
        assert Mixture.from_batch(shot.best).score(X) == pytest.approx(shot.log_likelihood, abs=1e-4)


@pytest.mark.parametrize("max_iter", [0, 1, 30])
def test_em_goes_from_its_start_to_its_end_beside_any_swarm(max_iter):
    replay = Replay(X, 4, max_iter=max_iter).run()
    steps = [replay.em_step(index) for index in range(len(replay.shots))]
    assert (steps[0], steps[-1], sorted(steps)) == (0, len(replay.em) - 1, steps)


def test_between_two_shots_the_particles_are_between_them():
    replay = Replay(X, 4, max_iter=1).run()
    before, after = (shot.particles.values for shot in replay.shots[2:4])
    np.testing.assert_allclose(replay.at(2.5)[0].particles.values, (before + after) / 2)
    assert replay.at(3)[0] is replay.shots[3]


def test_a_try_has_the_swarms_floor():
    """On repeated points the floor decides the score, so a floor of its own could win a false victory."""
    rng = np.random.default_rng(0)
    points = np.vstack([np.zeros((100, 2)), rng.normal(6, 1, (100, 2)), rng.normal(-9, 1, (100, 2))])
    replay = Replay(points, 3).run()
    *_, end = replay.attempt([[0, 0], [6, 6], [6.5, 6]])
    np.testing.assert_allclose(end.best.variances.min(axis=1), replay.shots[-1].best.variances.min(axis=1))
    with pytest.raises(HPSOError, match="Give 3"):
        replay.attempt([[0, 0]])


def test_the_table_has_every_number_of_every_shot():
    replay = Replay(X, 4, method="hpso+", max_passes=300).run()
    table = replay.history()
    for step, shot in enumerate(replay.shots):
        rows = table[(table.step == step) & (table.particle == 1)]
        np.testing.assert_array_equal(rows[["variance_1", "variance_2"]], shot.particles.variances[0])
        assert set(rows.stage) == {shot.stage}


def test_what_cannot_be_replayed_is_refused():
    with pytest.raises(HPSOError, match="too long to replay"):
        Replay(X[:20], 2, population=1, max_iter=100_000).run()
    with pytest.raises(HPSOError, match="needs a swarm"):
        Replay(X, 4, method="em")
