import numpy as np
import pytest
from scipy.special import softmax
from scipy.stats import multivariate_normal

from hpso_core.speakers.calibration import Trials, eer_threshold, error_rates
from hpso_core.speakers.settings import CommitteeSettings
from hpso_core.speakers.ubm.committee import Committee
from tests import reference

SHEAR = np.array([[1, 0.8, 0], [0, 0.6, 0.5], [0, 0, 1]])


def speakers(seed, frames=900):
    offsets = np.random.default_rng(0).normal(0, 0.7, (4, 3))
    return [
        100 + offset + reference.clusters(5, 9000)[seed * 1000 + s :][:frames] @ SHEAR
        for s, offset in enumerate(offsets)
    ]


@pytest.mark.parametrize("options", [CommitteeSettings.plain(), {"members": 3}])
def test_evidence_is_the_log_likelihood_ratio_of_map_adapted_models(options):
    settings, enrolled, clips = CommitteeSettings(**options), speakers(0), speakers(2, 30)
    committee = Committee.train(enrolled, settings, 5, 3, seed=0).adding(enrolled)
    expected = np.zeros((4, 4))
    for member in committee.members:
        weights, means, variances = member.model.weights[0], member.model.means[0], member.model.variances[0]
        whitening = member.whitening * np.eye(3) if settings.correlations is False else member.whitening
        covariances = np.linalg.inv(whitening @ whitening.transpose(0, 2, 1)).astype(float)
        if settings.correlations is False:
            np.testing.assert_allclose(covariances, variances[:, None] * np.eye(3), atol=1e-5)
        for s, x in enumerate(x[:, member.columns] for x in enrolled):
            shares = softmax(reference.joint(x, weights, means, variances), axis=1)
            counts = shares.sum(axis=0)
            own_means = (shares.T @ x + settings.relevance * means) / (counts[:, None] + settings.relevance)
            own_weights = (counts + 20 * weights) / (len(x) + 20) if settings.adapt_weights else weights
            for c, clip in enumerate(clip[:, member.columns] for clip in clips):
                shares = softmax(reference.joint(clip, weights, means, variances), axis=1)
                for i, covariance in enumerate(covariances):
                    own, usual = (
                        multivariate_normal(m[i], covariance).logpdf(clip) for m in (own_means, means)
                    )
                    expected[c, s] += shares[:, i] @ (own - usual + np.log(own_weights[i] / weights[i]))
    np.testing.assert_allclose(committee.evidence(clips)[0], expected / settings.members, atol=2e-3)


def test_whitening_measures_variation_within_a_speaker():
    rng = np.random.default_rng(0)
    enrolled = [rng.normal(size=(5000, 3)) @ SHEAR + rng.normal(0, 5, 3) for _ in range(4)]
    whitening = Committee.train(enrolled, CommitteeSettings(members=1), 1, 0, seed=0).members[0].whitening[0]
    np.testing.assert_allclose(whitening.T @ SHEAR.T @ SHEAR @ whitening, np.eye(3), atol=0.06)


def test_the_threshold_equalises_errors_or_halves_the_gap():
    rng = np.random.default_rng(0)
    true, false = rng.normal(2, 1, 9000), rng.normal(0, 1, 9000)
    assert eer_threshold(true, false) == pytest.approx(1, abs=0.03)
    assert error_rates(1, true, false) == pytest.approx((0.159, 0.159), abs=0.01)
    assert eer_threshold(rng.uniform(9, 10, 500), rng.uniform(0, 1, 500)) == pytest.approx(5, abs=0.05)


def test_only_a_speaker_with_a_near_stranger_gets_a_margin():
    who = np.repeat(np.arange(30), 20)
    matches = np.random.default_rng(0).normal(-4, 1, (600, 30))
    matches[np.arange(600), who] += 6
    matches[:, 10:] = -np.inf  # twenty strangers
    matches[who == 0, 0] += 6
    matches[who == 29, 0] += 8
    margins = Trials(who, matches).margins()
    assert 5 < margins[0] < 7 and margins[1:].max() < 0.3
