import numpy as np
import pytest
from scipy import stats

from hpso_core.experiments.statistics import error_interval, holm, mean_variance, paired_test, seeds_test


def test_one_seed_gives_students_paired_test():
    gaps = np.random.default_rng(0).normal(0.5, 1, (1, 12))
    (mean, low, high), p = paired_test(gaps)
    expected = stats.ttest_1samp(gaps[0], 0)
    assert mean == pytest.approx(gaps.mean())
    assert p == pytest.approx(expected.pvalue)
    assert high - low == pytest.approx(np.diff(expected.confidence_interval())[0])


def test_many_alike_speakers_give_the_exact_binomial_interval():
    found = error_interval(np.full((1, 400), 0.1), np.full(400, 10))
    assert found[1:] == pytest.approx(stats.binomtest(400, 4000).proportion_ci(), abs=1e-4)


def test_no_errors_still_leave_doubt_and_one_speaker_tells_nothing():
    assert error_interval(np.zeros((3, 5)), np.full(5, 20)).high > 3 / 100
    assert error_interval(np.array([[0.2]]), np.array([500])) == (0.2, 0, 1)
    assert paired_test(np.array([[3.0]]))[1] == 1


@pytest.mark.parametrize(("speakers", "least"), [(5, 0.92), (30, 0.92)])
def test_intervals_cover_skewed_speakers_where_counting_clips_does_not(speakers, least):
    rng, clips = np.random.default_rng(0), np.full(speakers, 100)
    errors = rng.binomial(clips, rng.beta(1, 9, (400, speakers)))  # the true mean is 0.1
    ours = [error_interval(each[None] / clips, clips) for each in errors]
    naive = np.abs(errors.mean(axis=1) / 100 - 0.1) <= 1.96 * np.sqrt(0.1 * 0.9 / clips.sum())
    assert np.mean([low <= 0.1 <= high for _, low, high in ours]) >= least
    assert naive.mean() < 0.6


@pytest.mark.parametrize("shared_luck", [0, 1])
def test_equal_methods_rarely_differ_even_if_speakers_share_a_seeds_luck(shared_luck):
    rng = np.random.default_rng(1)
    gaps = rng.normal(size=(400, 5, 20)) + shared_luck * rng.normal(size=(400, 5, 1))
    assert 0.01 < np.mean([paired_test(each)[1] < 0.05 for each in gaps]) < 0.085


def test_repeating_a_seed_adds_no_certainty():
    rates = np.random.default_rng(2).random((1, 8))
    assert mean_variance(np.repeat(rates, 10, axis=0)) == pytest.approx(mean_variance(rates))


def test_holm_matches_a_worked_example():
    assert holm(np.array([0.04, 0.01, 0.03, 0.005, 0.9])) == pytest.approx([0.09, 0.04, 0.09, 0.025, 0.9])


def test_across_seeds_one_column_gives_students_test_and_one_seed_gives_none():
    gaps = np.random.default_rng(0).normal(0.5, 1, (6, 1))
    assert seeds_test(gaps, 0)[1] == pytest.approx(stats.ttest_1samp(gaps[:, 0], 0).pvalue)
    assert np.isnan(seeds_test(gaps[:1], 0)[1])
    assert holm(np.array([0.02, np.nan, 0.04])) == pytest.approx([0.04, np.nan, 0.04], nan_ok=True)


def test_a_steady_gain_holds_for_these_speakers_though_it_may_not_for_others():
    gaps = np.array([0.3, 0.01, 0.02, -0.05, 0.02]) + np.random.default_rng(0).normal(0, 0.01, (3, 5))
    assert seeds_test(gaps, 0)[1] < 0.001 < 0.05 < paired_test(gaps)[1]


def test_across_seeds_equal_methods_rarely_differ_however_unlike_the_speakers_are():
    gaps = np.random.default_rng(3).normal([1, -1, 5, -5, 0], [0.1, 0.1, 0.3, 1, 0.5], (1500, 3, 5))
    assert 0.02 < np.mean([seeds_test(each, 0)[1] < 0.05 for each in gaps]) < 0.08
