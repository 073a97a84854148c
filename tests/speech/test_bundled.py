import numpy as np
from sklearn.mixture import GaussianMixture

from hpso_core.files import shipped
from hpso_core.speech.bundled import japanese_vowels, other_language, voices
from hpso_core.speech.corpus import shared_recordings


def test_five_voices_have_separate_training_and_test_speech():
    train, test = voices().split()
    assert train.speakers == test.speakers == ["English", "French", "Italian man", "Italian woman", "Russian"]
    assert other_language().speakers == ["English"]
    assert not shared_recordings(train, test)
    for corpus, seconds in ((train, 30), (test, 45), (other_language(), 45)):
        for recordings in corpus.by_speaker().values():
            assert seconds <= sum(each.load().seconds for each in recordings) < seconds + 5
            assert {each.rate() for each in recordings} == {8000}


def test_scikit_learn_tells_the_japanese_speakers_apart():
    train, test = japanese_vowels().split()
    assert (len(train), len(test), len(train.speakers)) == (270, 370, 9)
    utterances = [each.load() for each in test]
    frames, starts = np.vstack(utterances), np.cumsum([0, *map(len, utterances[:-1])])
    assert frames.shape == (5687, 12)
    scores = []
    for recordings in train.by_speaker().values():
        model = GaussianMixture(8, covariance_type="diag", random_state=0)
        model.fit(np.vstack([each.load() for each in recordings]))
        scores.append(np.add.reduceat(model.score_samples(frames), starts))
    assert (
        np.mean(np.take(train.speakers, np.argmax(scores, axis=0)) != [each.speaker for each in test]) < 0.05
    )


def test_the_data_stay_small():
    assert sum(path.stat().st_size for path in shipped("data").rglob("*")) < 8e6
