"""LPCCs, a user's own front end, and sweeps of the features."""

import librosa
import numpy as np
import pytest
from scipy.signal import lfilter

from hpso_core import HPSOError, SpeakerID, compare, extract_features, voices
from hpso_core.speech.lpc import lpc_cepstra
from tests.own_methods import mfcc

QUICK = {"components": 2, "seeds": 1, "test_seconds": 1, "train_seconds": 5}
TEST = voices().part("test").recordings[::20]


def test_lpccs_are_the_cepstrum_of_the_predictors_spectrum():
    frames = np.random.default_rng(0).normal(size=(5, 200)).cumsum(axis=1) * np.hamming(200)
    spectra = 1 / np.abs(np.fft.rfft(librosa.lpc(frames, order=12), 1 << 17))
    np.testing.assert_allclose(lpc_cepstra(frames, 12), 2 * np.fft.irfft(np.log(spectra))[:, 1:13], atol=1e-4)


def test_lpccs_find_a_known_filter_beside_digital_silence():
    poles = 0.8 * np.exp([0.7j, -0.7j])
    sound = np.r_[
        np.zeros(2000), lfilter([0.02], np.poly(poles), np.random.default_rng(0).normal(size=40_000))
    ]
    found = extract_features(sound, 8000, cepstrum="lpc", pre_emphasis=0, n_cepstra=4, deltas=0)
    np.testing.assert_allclose(
        found.mean(axis=0), [(poles**n).sum().real / n for n in range(1, 5)], atol=0.06
    )


@pytest.mark.parametrize("method", ["em", "committee"])
def test_a_function_is_the_front_end_and_a_model_file_only_names_it(method):
    system, sound = SpeakerID(method, 4, front_end=mfcc).enrol("voices"), TEST[0].load()
    np.testing.assert_array_equal(system.features(sound), mfcc(sound.signal, sound.rate))
    answers = system.identify(TEST)
    assert answers.speaker.tolist() == [each.speaker for each in TEST]
    assert system.expected_errors().index[0] == pytest.approx(12 * 0.016, rel=0.01)
    assert SpeakerID.load(system.to_bytes(), front_end=mfcc).identify(TEST).equals(answers)
    with pytest.raises(HPSOError, match="features of mfcc"):
        SpeakerID.load(system.to_bytes()).features(sound)
    with pytest.raises(HPSOError, match="gives 5 features"):
        SpeakerID.load(system.to_bytes(), front_end=lambda *sound: mfcc(*sound)[:, :5])


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda *sound: mfcc(*sound).T, "transpose"),
        (lambda signal, rate: signal, "a row of features"),
        (lambda *sound: mfcc(*sound) * np.nan, "NaN"),
        (lambda *sound: "text", "real numbers"),
    ],
)
def test_a_faulty_function_is_named(function, message):
    with pytest.raises(HPSOError, match=message):
        SpeakerID(front_end=function).enrol("voices")


def test_a_comparison_takes_a_function():
    found = compare(methods=["em", "ubm"], front_end=mfcc, **QUICK)
    assert found.about["settings"]["front_end"] == {"function": "mfcc"}
    assert found.errors.error.max() < 40


def test_each_point_of_a_sweep_is_the_comparison_with_that_front_end():
    swept = compare(
        methods=["em", "ubm"], sweep={"cepstrum": ["mel", "lpc"]}, front_end={"n_cepstra": 8}, **QUICK
    )
    for kind in ("mel", "lpc"):
        alone = compare(methods=["em", "ubm"], front_end={"n_cepstra": 8, "cepstrum": kind}, **QUICK)
        assert swept.errors[swept.errors.cepstrum == kind].eer.tolist() == alone.errors.eer.tolist()
    assert swept.errors[swept.errors.method == "em"].eer.is_unique
    assert set(swept.tests[swept.tests.variant != swept.tests.rival_variant].measure) == {"error"}


def test_ready_made_features_have_no_front_end_to_sweep():
    with pytest.raises(HPSOError, match="no front end"):
        compare("japanese-vowels", sweep={"n_cepstra": [8, 12]})


@pytest.mark.parametrize(("rate", "count"), [(8000, 17), (16_000, 22)])
def test_the_speakers_default_features_suit_the_band(rate, count):
    noise = {"a": (np.random.default_rng(0).normal(0, 0.1, 3 * rate), rate)}
    system = SpeakerID("em", 2).enrol(noise)
    assert system.features(noise["a"]).shape[1] == count + 4
    assert extract_features(*noise["a"], SpeakerID("em").front_end).shape[1] == count + 4
