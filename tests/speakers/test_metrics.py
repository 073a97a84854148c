import numpy as np
import pytest
from scipy.stats import norm
from sklearn.isotonic import IsotonicRegression
from sklearn.metrics import log_loss, roc_curve

from hpso_core import HPSOError, cllr, min_cllr
from hpso_core.speakers.metrics import det_curve, eer, min_dcf, normalise


def test_the_curve_and_the_cost_agree_with_scikit_learn_even_with_ties():
    rng = np.random.default_rng(0)
    true, false = rng.normal(2, 1, 200).round(1), rng.normal(0, 1, 700).round(1)
    accepts, hits, thresholds = roc_curve(np.arange(900) < 200, np.r_[true, false], drop_intermediate=False)
    np.testing.assert_allclose(
        det_curve(true, false), np.flip([accepts, 1 - hits, thresholds], 1), atol=1e-12
    )
    assert min_dcf(true, false, prior=0.05) == pytest.approx((1 - hits + 19 * accepts).min())


def test_the_equal_error_rate():
    grid = norm.ppf(np.arange(0.5, 5000) / 5000)
    assert eer(grid + 3, grid) == pytest.approx(norm.sf(1.5), abs=1e-3)
    assert (eer([2, 3], [0, 1]), eer([1, 1], [1])) == (0, 0.5)
    with pytest.raises(HPSOError, match="both"):
        eer([], [1])


def test_normalising_removes_what_a_clip_gives_everyone():
    np.testing.assert_allclose(normalise([[3, 0, 0], [13, 10, 10]]), [[3, -1.5, -1.5]] * 2)


def test_cllr_is_one_bit_for_no_information_and_least_for_true_ratios():
    rng = np.random.default_rng(0)
    targets, others = rng.normal(2, 2, 20_000), rng.normal(-2, 2, 50_000)  # these are their own LLRs
    assert cllr([0.0], [0.0]) == min_cllr([0.0], [0.0]) == pytest.approx(1)
    assert cllr(targets, others) == pytest.approx(min_cllr(targets, others), abs=0.003)
    assert cllr(3 * targets + 1, 3 * others + 1) > cllr(targets, others) + 0.1


@pytest.mark.parametrize("seed", range(5))
def test_min_cllr_is_the_log_loss_of_scikit_learns_isotonic_regression(seed):
    rng = np.random.default_rng(seed)
    targets, others = rng.normal(1, 1, 40).round(1), rng.normal(0, 1, 170).round(1)
    scores, labels = np.r_[targets, others], np.repeat([1, 0], [40, 170])
    weights = np.where(labels, 1 / 40, 1 / 170)
    posterior = IsotonicRegression().fit(scores, labels, weights).predict(scores)
    assert min_cllr(targets, others) == pytest.approx(
        log_loss(labels, posterior, sample_weight=weights) / np.log(2)
    )
