import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

from hpso_core import HPSOError, SpeakerID, cllr, min_cllr, through_channel
from hpso_core.errors import HPSOWarning
from hpso_core.speakers.calibration import RIDGE, Calibration, logistic_regression
from hpso_core.speakers.trials import HEAT, PSEUDO_IMPOSTOR, RIVAL, TARGET, TRIAL, cohort_scores
from hpso_core.speakers.ubm.committee import Evidence
from tests.corpora import feature_corpus


@pytest.mark.parametrize("seed", range(3))
def test_the_regression_is_scikit_learns(seed):
    rng = np.random.default_rng(seed)
    X, weights = rng.normal(1, [1, 5, 0.1], (500, 3)), rng.random(500) / 100
    y = X @ [2, -0.3, 0] + rng.logistic(size=500) > 1
    peer = LogisticRegression(alpha=RIDGE, tol=1e-10).fit(X / X.std(axis=0), y, weights)
    found = logistic_regression(np.c_[np.ones(500), X], y, weights, offset=-2)
    np.testing.assert_allclose(found, [peer.intercept_[0] + 2, *(peer.coef_[0] / X.std(axis=0))], atol=1e-3)


def test_gaussian_trials_give_their_true_ratio_and_error_rates():
    trials = np.zeros(40_000, TRIAL)
    trials["kind"], trials["frames"] = np.repeat([TARGET, PSEUDO_IMPOSTOR], 20_000), 100
    trials["match"] = np.random.default_rng(0).normal(np.repeat([-2, -3], 20_000))
    calibration, matches = Calibration(trials, 1, 0), np.linspace(-4, -1, 7)
    evidence = Evidence(matches[:, None], np.zeros(7), np.zeros(7))
    ratios = calibration.ratios(evidence, np.full(7, 100), np.ones(7))
    np.testing.assert_allclose(ratios[:, 0], matches + 2.5, atol=0.06)
    np.testing.assert_allclose(calibration.probabilities(ratios), 1 / (1 + 2 * np.exp(-ratios)))
    rates = calibration.error_rates(changed=False).loc[100]
    assert [rates.true_claims_rejected, rates.false_claims_accepted] == pytest.approx([0.309] * 2, abs=0.015)


@pytest.mark.parametrize(("speakers", "size"), [(2, 1), (4, 3), (30, 4), (160, 10)])
def test_a_cohort_is_the_best_of_the_other_speakers(speakers, size):
    scores = np.random.default_rng(speakers).integers(40, size=(3, speakers)).astype(float)
    plain = [[np.mean(sorted(np.delete(row, s))[-size:]) for s in range(speakers)] for row in scores]
    np.testing.assert_allclose(cohort_scores(scores), plain)


def test_a_large_roster_rehearses_in_heats_and_each_trial_keeps_its_speakers():
    rng = np.random.default_rng(0)
    centres = rng.normal(0, 2, (2 * HEAT + 5, 8))
    frames = {f"{s:03}": centre + rng.normal(size=(120, 8)) for s, centre in enumerate(centres)}
    system = SpeakerID(members=1, n_components=1).enrol(frames)
    trials = system.voices.calibration.trials
    targets, rivals = (trials[trials["kind"] == kind] for kind in (TARGET, RIVAL))
    assert set(targets["speaker"]) == set(rivals["model"]) == set(range(len(centres)))
    distances = np.square(centres[rivals["speaker"]] - centres[rivals["model"]]).sum(axis=1)
    assert distances.min() > 0 and np.corrcoef(distances, rivals["match"])[0, 1] < -0.8


def test_the_committees_matches_are_log_likelihood_ratios(enrolled, testing):
    clips = {
        name: [
            through_channel((x[4000:10_000], 8000), "microphone", len(x))
            for x in (one.load().signal for one in own)
        ]
        for name, own in testing.by_speaker().items()
    }
    targets, others = enrolled().trials(clips)
    assert min_cllr(targets, others) < cllr(targets, others) < min(0.5, min_cllr(targets, others) + 0.2)


@pytest.mark.parametrize("method", ["committee", "em"])
def test_removing_and_adding_a_speaker_again_and_again_changes_nothing(method, training, testing):
    system = SpeakerID(method).enrol({name: own for name, own in training.items() if name != "Russian"})
    answers = [system.identify(testing)]
    for _ in range(3):
        answers.append(system.remove("French").enrol({"French": training["French"]}).identify(testing))
    np.testing.assert_allclose(answers[0].score, answers[1].score, atol=1e-4)
    assert (answers[0].known == answers[1].known).mean() >= 0.95
    np.testing.assert_allclose(answers[1].probability, answers[3].probability, atol=1e-6)


def test_the_order_of_later_speakers_hardly_matters(training, testing):
    answers = []
    for order in (["French", "Italian woman"], ["Italian woman", "French"]):
        system = SpeakerID().enrol({name: training[name] for name in ("English", "Italian man")})
        for name in order:
            system.enrol({name: training[name]})
        answers.append(system.identify(testing))
    np.testing.assert_allclose(answers[0].score, answers[1].score, atol=1e-4)
    assert (answers[0].known == answers[1].known).mean() >= 0.95


@pytest.mark.parametrize("method", ["committee", "em"])
def test_a_second_microphone_can_be_added_without_the_first_audio(enrolled, training, testing, method):
    system = enrolled(method)
    more = {"French": [through_channel(one, "laptop", seed=1) for one in training["French"]]}
    clips = [through_channel(one, "laptop", seed=1) for one in testing.by_speaker()["French"]]
    before, names = system.scores(clips), system.speakers
    with pytest.raises(HPSOError, match="extend=True"):
        system.enrol(more)
    system = SpeakerID.load(system.enrol(more, extend=True).to_bytes())
    gains = (system.scores(clips) - before).mean()
    assert system.speakers == names and gains.pop("French") > 0.1 and gains.abs().max() < 1e-4
    assert (system.identify(testing.by_speaker()["French"]).speaker == "French").mean() > 0.9


def test_a_far_microphone_hardly_changes_what_the_matched_members_know(enrolled, training):
    system = enrolled()
    before, place = system.voices.committee, system.speakers.index("French")
    system.enrol(
        {"French": [through_channel(one, "laptop", seed=1) for one in training["French"]]}, extend=True
    )
    for member, old, new in zip(before.members, before.voices, system.voices.committee.voices, strict=True):
        growth = new[place, :, 0].sum() / old[place, :, 0].sum()
        assert growth > 1.7 if member.robust else 1 < growth < 1.3


@pytest.mark.parametrize("method", ["committee", "em"])
def test_a_folder_that_is_given_again_adds_only_its_new_recordings(method, training, testing):
    old, new = training["French"][:-3], training["French"][-3:]
    first = SpeakerID(method).enrol(
        {"English": training["English"], "Russian": training["Russian"], "F": old}
    )
    saved = first.remove("English").rename("F", "French").to_bytes()
    expected = SpeakerID.load(saved).enrol({"French": new}, extend=True)
    with pytest.warns(HPSOWarning, match="had been enrolled before"):
        found = SpeakerID.load(saved).enrol(
            {"Russian": training["Russian"], "French": old + new}, extend=True
        )
    with pytest.raises(HPSOError, match=r"^Every recording is enrolled already"):
        found.enrol({"French": old + new}, extend=True)
    assert not found.skipped
    assert found.identify(testing).equals(expected.identify(testing))


def test_features_can_join_voices_from_sound_at_the_price_of_the_telephones_band(enrolled, training, testing):
    system = enrolled().remove("French")
    first, *rest = training["French"]
    with pytest.warns(HPSOWarning, match="telephone calls no longer"):
        system.enrol({"French": [first, *map(system.features, rest)]})
    assert system.voices.telephone is None
    assert (system.identify(testing.by_speaker()["French"]).speaker == "French").mean() > 0.9


def test_an_extended_tied_mixture_is_saved_with_both_its_matrices():
    system = SpeakerID("em", 2, covariance_type="tied").enrol(feature_corpus(0))
    system.enrol({"a": [3 * x for x in feature_corpus(1)["a"]]}, extend=True)
    clips = feature_corpus(2)["a"]
    np.testing.assert_allclose(
        SpeakerID.load(system.to_bytes()).scores(clips), system.scores(clips), atol=1e-4
    )


@pytest.mark.parametrize("method", ["committee", "ubm", "em"])
@pytest.mark.parametrize("count", [1, 2])
def test_the_least_speech_that_can_be_enrolled_gives_finite_answers(method, count, training, testing):
    corpus = {name: (own[0].load().signal[4000:8400], 8000) for name, own in list(training.items())[:count]}
    system = SpeakerID(method, 2).enrol(corpus)
    assert system.identify(testing.recordings[::9]).probability.between(0, 1).all()
    assert system.expected_errors().strangers_accepted.between(0.01, 1).all()
