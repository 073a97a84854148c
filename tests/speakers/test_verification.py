"""`verify`, `trials` and `compare` judge a claim by the system's own scores, normalised in one way."""

import numpy as np
import pytest

from hpso_core import HPSOError, SpeakerID, compare, det_curve, eer, min_dcf
from tests.corpora import feature_corpus

TRAIN, TEST = feature_corpus(0), feature_corpus(1, recordings=25, frames=10)


def test_the_papers_system_verifies_by_its_own_mixtures():
    system = SpeakerID("em", 2).enrol(TRAIN)
    own = np.array([[model.score(clip) for model in system.models.values()] for clip in TEST["a"]])
    answers = system.verify(TEST["a"], "a")
    np.testing.assert_allclose(answers.match, own[:, 0] - own[:, 1:].mean(axis=1), atol=1e-5)
    named = system.identify(TEST["a"])
    assert list(answers.accepted) == list(named.known & (named.speaker == "a"))


@pytest.mark.parametrize(
    ("method", "size"), [("em", 1), ("em", 2), ("hpso", 2), ("ubm", None), ("committee", None)]
)
def test_trials_give_the_equal_error_rate_that_compare_gives(method, size):
    expected = compare(TRAIN, TEST, methods=method, components=size or 1, seeds=1).errors.eer.item()
    assert 100 * eer(*SpeakerID(method, size).enrol(TRAIN).trials(TEST)) == pytest.approx(expected)


@pytest.mark.parametrize("measure", [eer, det_curve, min_dcf])
@pytest.mark.parametrize("kinds", [(0, 1), (False, True), (-1, 1)])
def test_labels_in_scikit_learns_order_are_not_taken_for_scores(measure, kinds):
    labels, scores = np.repeat(kinds, 5), np.arange(10) / 3
    with pytest.raises(HPSOError, match="like labels"):
        measure(labels, scores)
