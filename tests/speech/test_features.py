import librosa
import numpy as np
import pytest

from hpso_core import FrontEnd, HPSOError, extract_features
from hpso_core.apps.studio.roster import STEADY_NOISE
from hpso_core.speech.audio import Audio
from hpso_core.speech.bundled import voices
from hpso_core.speech.features import analyse, feature_variance, mel_edges, mel_filters


@pytest.fixture(scope="module")
def speech():
    return voices().recordings[0].load()


@pytest.mark.parametrize(("rate", "n_fft", "low", "high"), [(8000, 256, 0, None), (44100, 2048, 1200, 9000)])
def test_each_mel_filter_has_unit_area_and_peaks_at_its_own_edge(rate, n_fft, low, high):
    front_end = FrontEnd(low_hz=low, high_hz=high)
    filters, edges, step = mel_filters(rate, n_fft, front_end), mel_edges(rate, front_end), rate / n_fft
    assert edges[[0, -1]] == pytest.approx([low, high or rate / 2])
    np.testing.assert_allclose(filters.argmax(axis=0) * step, edges[1:-1], atol=step)
    np.testing.assert_allclose(filters.sum(axis=0) * step, 1, atol=0.05)


def test_speech_varies_more_than_any_steady_sound_even_in_noise(speech):
    noise = np.random.default_rng(0).normal(0, speech.signal.std(), len(speech.signal))
    steady = [noise, noise.cumsum(), noise / 100 + np.sin(np.arange(len(noise)) / 20)]
    variances = [feature_variance(extract_features(x, 8000)) for x in (*steady, speech.signal + noise)]
    assert max(variances[:-1]) < STEADY_NOISE < variances[-1]


@pytest.mark.parametrize(("rate", "n_fft"), [(8000, 256), (16000, 512)])
def test_cepstra_and_deltas_agree_with_librosa(speech, rate, n_fft):
    noise = np.random.default_rng(0).normal(0, 1e-3, 8 * rate)
    signal = np.resize(speech.resampled(rate).signal, 8 * rate) + noise  # several chunks long
    window, hop = rate // 40, rate // 100
    frames = librosa.util.frame(librosa.effects.preemphasis(signal)[1:], frame_length=window, hop_length=hop)
    # librosa removes no DC offset, so it gets the frames without theirs, end to end.
    padded = librosa.util.pad_center(frames - frames.mean(axis=0), size=n_fft, axis=0).T.ravel()
    mel = librosa.feature.melspectrogram(
        y=padded,
        sr=rate,
        n_fft=n_fft,
        win_length=window,
        hop_length=n_fft,
        window="hamming",
        n_mels=26,
        center=False,
    )
    parts = [librosa.feature.mfcc(S=np.log(mel), n_mfcc=13)[1:]]
    for _ in range(2):
        parts.append(librosa.feature.delta(parts[-1], width=5, mode="nearest"))
    np.testing.assert_allclose(
        extract_features(signal, rate, vad_db=0, deltas=2), np.vstack(parts).T, atol=0.02
    )


@pytest.mark.parametrize("root", [0, 0.15])
def test_loudness_and_offset_do_not_count(speech, root):
    expected = extract_features(speech.signal, speech.rate, root=root)
    for changed in (speech.signal / 30, speech.signal + 0.2, np.rint(speech.signal * 32768).astype(np.int16)):
        np.testing.assert_allclose(extract_features(changed, speech.rate, root=root), expected, atol=0.02)


def test_a_small_root_is_nearly_the_logarithm(speech):
    logged, rooted = (extract_features(speech.signal, speech.rate, root=root) for root in (0, 0.002))
    np.testing.assert_allclose(rooted, logged, atol=0.4)


@pytest.mark.parametrize("room", [0, 1e-3])
def test_long_pauses_and_a_click_are_not_speech(speech, room):
    pause = np.zeros(3 * speech.rate)
    signal = np.r_[pause, speech.signal / 10, pause]
    signal += np.random.default_rng(0).normal(0, room / 10, len(signal))
    signal[4000:4010] = 100
    found = analyse(Audio.from_array(signal, speech.rate), FrontEnd(vad_db=60))
    kept = found.times[found.speech]
    assert kept[0] > 2.8 and kept[-1] < 3.2 + speech.seconds
    assert len(kept) > 70 * speech.seconds


def test_normalisation_and_the_number_of_features(speech):
    front_end = FrontEnd(normalise="mean-variance", deltas=2, n_deltas=3)
    frames = extract_features(speech.signal, speech.rate, front_end)
    assert frames.shape[1] == front_end.n_features == 18
    np.testing.assert_allclose([frames.mean(axis=0), frames.std(axis=0) - 1], 0, atol=1e-4)


@pytest.mark.parametrize("samples", [0, 80, 480])
def test_too_little_sound_is_no_speech(speech, samples):
    sound = speech.signal[4000 : 4000 + samples]
    for signal in (sound, np.r_[np.zeros(8000), sound, np.zeros(8000)], np.r_[np.full(8000, 0.3)]):
        with pytest.raises(HPSOError, match="No speech"):
            extract_features(signal, 8000)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"n_mels": 250}, "FFT can fill"),
        ({"high_hz": 6000}, "ends at 4000"),
        ({"n_cepstra": 26}, "below n_mels"),
    ],
)
def test_impossible_settings_are_refused(speech, options, message):
    with pytest.raises(HPSOError, match=message):
        extract_features(speech.signal, speech.rate, **options)
