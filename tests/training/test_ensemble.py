import numpy as np
import pytest
from scipy.special import logsumexp

from hpso_core import HPSOMixture, Mixture, SpeakerID, fit, train, voice_frames
from tests import reference

X = reference.clusters(0, 900, 3)


@pytest.mark.parametrize("kind", ["diag", "full", "tied", "spherical"])
@pytest.mark.parametrize("method", ["hpso-ensemble", "em-ensemble"])
def test_the_model_is_the_mean_of_all_the_members_densities(method, kind):
    steps = list(train(X, 3, method=method, covariance_type=kind, population=4, max_iter=2))
    members = [Mixture.from_batch(step.particles, p) for step in steps for p in range(4)]
    expected = logsumexp([each.log_density(X) for each in members], axis=0) - np.log(12)
    assert steps[-1].model.n_components == 36
    np.testing.assert_allclose(steps[-1].model.log_density(X), expected, atol=1e-3)
    assert steps[-1].log_likelihood == pytest.approx(expected.mean(), abs=1e-4)
    assert steps[-1].passes == pytest.approx(12 * (10 * 0.35 + 1))


def test_it_describes_new_speech_better_than_em_for_less_work_than_hpso():
    speech, held_out = voice_frames("Russian")
    run, em = fit(speech, 8, method="hpso-ensemble"), fit(speech, 8, method="em")
    assert run.model.score(held_out) > em.model.score(held_out) + 0.5
    assert run.passes < 1810


def test_the_members_floor_does_not_widen_a_tight_cluster():
    rng = np.random.default_rng(0)
    table = np.r_[rng.normal(0, 0.01, (500, 2)), rng.normal(9, 1, (500, 2))]
    assert (
        fit(table, 2, method="hpso-ensemble").log_likelihood > fit(table, 2, method="em").log_likelihood - 0.1
    )


@pytest.mark.parametrize("kind", ["diag", "tied"])
def test_it_serves_the_estimator_and_a_model_file(kind):
    made = HPSOMixture(3, method="hpso-ensemble", covariance_type=kind, random_state=0).fit(X)
    assert made.score(X) == pytest.approx(made.run_.log_likelihood, abs=1e-4)
    system = SpeakerID("hpso-ensemble", 2, covariance_type=kind).enrol({"a": X, "b": X + 1})
    assert SpeakerID.load(system.to_bytes()).scores(X).equals(system.scores(X))
