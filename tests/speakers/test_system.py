import numpy as np
import pandas as pd
import pytest
from sklearn.mixture import GaussianMixture

from hpso_core import HPSOError, SpeakerID, extract_features
from hpso_core.mixture.engine.threads import limit_threads
from hpso_core.speakers.metrics import eer
from hpso_core.speech.audio import Audio
from hpso_core.speech.bundled import japanese_vowels, other_language
from tests import reference


def truth(corpus):
    return np.array([recording.speaker for recording in corpus])


def test_the_papers_system_is_equation_3(enrolled, testing):
    system, recordings = enrolled("hpso"), testing.recordings[::9]
    frames = [system.features(recording) for recording in recordings]
    expected = [[reference.log_density(x, model).mean() for model in system.models.values()] for x in frames]
    np.testing.assert_allclose(system.scores(recordings), expected, atol=1e-4)
    answers = system.identify(recordings)
    assert list(answers) == ["file", "speaker", "score", "known", "probability", "error"]
    assert list(answers.speaker) == list(truth(recordings))


def test_the_committee_makes_fewer_errors_than_scikit_learns_mixtures(enrolled, training, testing):
    clips = [(one.speaker, x) for one in testing for x in np.array_split(one.load().signal[2000:-2000], 8)]
    names, clips = (
        np.array([name for name, x in clips if x.std() > 0.02]),
        [x for _, x in clips if x.std() > 0.02],
    )
    peers = [
        GaussianMixture(16, covariance_type="diag", random_state=0).fit(
            np.vstack([extract_features(one.load().signal, 8000) for one in own])
        )
        for own in training.values()
    ]
    frames = [extract_features(clip, 8000) for clip in clips]
    starts = np.cumsum([0, *map(len, frames[:-1])])
    theirs = np.argmax(
        [np.add.reduceat(peer.score_samples(np.vstack(frames)), starts) for peer in peers], axis=0
    )
    ours = enrolled().identify([(clip, 8000) for clip in clips]).speaker
    assert (ours != names).sum() < 0.9 * (np.array(list(training))[theirs] != names).sum()


@pytest.mark.parametrize("method", ["committee", "ubm", "em"])
def test_ready_made_features_serve_too(method):
    test = japanese_vowels().part("test")
    system = SpeakerID(method, 8).enrol("japanese-vowels")
    assert (system.identify(test).speaker != truth(test)).mean() < 0.08
    assert "enrolled from features" in system.identify((np.ones(8000), 8000)).error[0]
    assert "3 features" in system.identify(np.ones((50, 3))).error[0]


def test_table_columns_are_matched_by_name():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(
        rng.normal(size=(400, 2)) + np.repeat([[0, 3], [3, 0]], 200, axis=0), columns=["a", "b"]
    )
    table["speaker"] = np.repeat(["x", "y"], 200)
    system = SpeakerID().enrol(table)
    true, false = system.trials(table[["b", "speaker", "a"]].rename(columns={"b": "B"}))
    assert true.min() > false.max()
    with pytest.raises(HPSOError, match="lacks the feature columns b"):
        system.trials(table.rename(columns={"b": "c"}))


def enrol_each(rosters, training, **settings):
    return [SpeakerID(**settings).enrol({name: training[name] for name in roster}) for roster in rosters]


def open_set_rates(systems, testing):
    """The shares of enrolled speakers' recordings that are named, and of strangers' that are rejected."""
    named, rejected = [], []
    for system in systems:
        answers, known = system.identify(testing), np.isin(truth(testing), system.speakers)
        named.append((answers.known & (answers.speaker == truth(testing)))[known].mean())
        rejected.append(1 - answers.known[~known].mean())
    return np.mean(named), np.mean(rejected)


def test_strangers_are_turned_away_about_as_often_as_expected(training, testing):
    rosters = [[name for name in training if name != stranger] for stranger in training]
    systems = enrol_each(rosters, training, members=2)
    named, rejected = open_set_rates(systems, testing)
    assert min(named, rejected) > 0.85
    expected = systems[-1].expected_errors()[["enrolled_rejected", "strangers_accepted"]]
    assert expected.iloc[-2].tolist() == pytest.approx([1 - named, 1 - rejected], abs=0.12)
    assert expected.iloc[0].sum() > 2 * expected.iloc[-1].sum()


@pytest.mark.parametrize("method", ["ubm", "em"])
@pytest.mark.parametrize("size", [1, 2])
def test_the_other_systems_know_their_own_speakers_too(training, testing, method, size):
    rosters = [np.roll(list(training), turn)[:size] for turn in range(len(training))]
    assert min(open_set_rates(enrol_each(rosters, training, method=method, telephone=False), testing)) > 0.75


def test_speakers_from_a_table_are_known_and_its_strangers_are_not():
    training, testing = japanese_vowels().split()
    rosters = np.reshape(training.speakers[:8], (4, 2))
    named, rejected = open_set_rates(enrol_each(rosters, training.by_speaker()), testing)
    assert named > 0.7 and rejected > 0.85


def test_two_speakers_with_ten_seconds_each(training, testing):
    pair = ["English", "Russian"]
    joined = {name: np.concatenate([one.load().signal for one in training[name]]) for name in pair}
    system = SpeakerID().enrol({name: (signal[:80_000], 8000) for name, signal in joined.items()})
    answers, known = system.identify(testing), np.isin(truth(testing), pair)
    assert (answers.speaker == truth(testing))[known].all()
    assert answers.known[known].mean() > 0.75 > 0.25 > answers.known[~known].mean()


def test_verification(enrolled, testing):
    system = enrolled()
    answers = system.verify(testing, "French")
    assert (answers.accepted == (truth(testing) == "French")).mean() > 0.95
    true, false = system.trials(testing)
    assert (len(true), len(false)) == (len(testing), 4 * len(testing))
    assert eer(true, false) < 0.03


@pytest.mark.parametrize("method", ["committee", "em"])
def test_speakers_come_and_go_without_the_others_audio(method, training, testing):
    first = SpeakerID(method).enrol({name: own for name, own in training.items() if name != "French"})
    system = SpeakerID.load(first.to_bytes()).enrol({"French": training["French"]})
    assert (system.identify(testing).speaker == truth(testing)).mean() > 0.97
    before = system.scores(testing)
    system.remove("English").rename("Russian", "李雷")
    expected = before.drop(columns="English").rename(columns={"Russian": "李雷"})
    pd.testing.assert_frame_equal(system.scores(testing), expected, atol=1e-4)
    for mistake in (
        lambda: system.enrol({"French": training["English"]}),
        lambda: system.rename("French", "李雷"),
        lambda: system.remove("English"),
        lambda: system.enrol({"New": b"not audio"}),
    ):
        with pytest.raises(HPSOError):
            mistake()
    assert system.speakers == list(expected)


def test_a_background_corpus_lets_one_speaker_be_verified(training, testing):
    others = {name: training[name] for name in ("English", "Italian man")}
    system = SpeakerID().enrol({"French": training["French"]}, background=others)
    assert system.speakers == ["French"]
    assert eer(*system.trials(testing)) < 0.05


def test_a_seed_repeats_on_any_number_of_threads(training, testing):
    scores = []
    for threads in (1, 3):
        with limit_threads(threads):
            scores.append(SpeakerID(members=3).enrol(training).scores(testing))
    pd.testing.assert_frame_equal(*scores, check_exact=True)


@pytest.mark.parametrize("method", ["committee", "em"])
def test_evidence_adds_up_to_the_score(enrolled, testing, method):
    system, audio = enrolled(method), testing.recordings[0].load()
    long = Audio(np.tile(audio.signal, 40), audio.rate)
    frames = len(system.voices.extractor.analyse(long).frames)
    np.testing.assert_allclose(
        system.evidence(long).iloc[-1] / frames, system.scores(long).iloc[0], atol=1e-3
    )


def test_mistakes_in_use_are_named(training):
    for mistake, message in [
        (lambda: SpeakerID().identify([]), "Nobody is enrolled"),
        (lambda: SpeakerID("svm"), "Choose from: committee"),
        (lambda: SpeakerID("em", members=3), "no setting 'members'"),
        (lambda: SpeakerID("em", 4000).enrol(training), "Speaker English: .* fewer than the 4000"),
    ]:
        with pytest.raises(HPSOError, match=message):
            mistake()


def test_in_another_language_the_voice_is_closest_more_often_than_known(enrolled):
    answers = enrolled().identify(other_language())
    assert (answers.speaker == "English").mean() > 0.8
    assert answers.known.mean() < 0.8
