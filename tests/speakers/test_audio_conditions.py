"""However a recording was saved, its speaker stays the same; and what is not a voice gets no name."""

from itertools import product

import numpy as np
import pytest
import soxr
from scipy.signal import ellip, sosfilt

from hpso_core import SpeakerID, through_channel
from hpso_core.errors import HPSOWarning
from hpso_core.speakers.trials import TARGET
from tests.sounds import FORMATS, encode, hum

RATE = 8000


def with_click(x):
    return np.r_[x[:5000] / 10, np.ones(10), x[5000:] / 10]


def in_a_room(x):
    padded = np.pad(x, 4 * RATE)
    return padded + np.random.default_rng(0).normal(0, x.std() / 100, len(padded))


CHANGES = {kind: lambda x, kind=kind: encode(x, RATE, kind) for kind in [*FORMATS, "sphere"]} | {
    "44.1 kHz": lambda x: encode(soxr.resample(x, RATE, 44100), 44100),
    "one silent channel": lambda x: encode(np.c_[0 * x, x], RATE),
    "30 dB quieter": lambda x: encode(x / 31.6, RATE),
    "DC offset": lambda x: encode(x / 2 + 0.3, RATE),
    "exact zeros": lambda x: encode(np.pad(x, 4 * RATE), RATE),
    "click": lambda x: encode(with_click(x), RATE),
    "pauses in a room": lambda x: encode(in_a_room(x), RATE),
}


# This MP3 has 8 kbit/s. Only the committee, which enrols from degraded copies, withstands that.
@pytest.mark.parametrize(
    ("method", "change"),
    [("committee", "mp3"), *product(["committee", "em"], sorted(set(CHANGES) - {"mp3"}))],
)
def test_the_speaker_stays_the_same(enrolled, testing, method, change):
    firsts = {name: own[0].load().signal for name, own in testing.by_speaker().items()}
    assert list(enrolled(method).identify(list(map(CHANGES[change], firsts.values()))).speaker) == list(
        firsts
    )


@pytest.mark.parametrize("method", ["committee", "ubm", "em"])
@pytest.mark.parametrize("count", [1, 5])
def test_noise_and_tones_are_not_known(training, method, count):
    sounds = []
    for seed, seconds in enumerate([0.2] * 10 + [0.5, 3, 20]):
        white = np.random.default_rng(seed).normal(0, 0.05, int(seconds * RATE))
        sounds += [white, white.cumsum() / 50, np.sin(np.arange(len(white)) / 3), hum(120, seconds, RATE)]
    system = SpeakerID(method).enrol(dict(list(training.items())[:count]))
    answers = system.identify([(sound, RATE) for sound in sounds])
    assert answers.error.isna().all() and not answers.known.any() and answers.probability.max() < 0.5


def test_bad_recordings_keep_their_rows_and_get_no_name(enrolled, testing, tmp_path):
    good = testing.recordings[0]
    files = [
        b"",
        (np.zeros(RATE), RATE),
        good,
        tmp_path / "missing.wav",
        (good.load().signal[4000:4480], RATE),
    ]
    system = enrolled()
    answers = system.identify(files)
    assert list(answers.speaker.notna()) == list(answers.known) == [False, False, True, False, False]
    with pytest.warns(HPSOWarning, match="Skipped 4"):
        assert list(answers.error.notna()) == list(system.scores(files).isna().all(axis=1))
    assert "No speech" in answers.error[1] and "missing.wav" in answers.error[3]
    assert system.identify([]).empty


def test_enrolment_names_bad_recordings_and_goes_on(training):
    corpus = {"a": [*training["English"], b"text"], "b": training["French"], "c": (hum(seconds=0.3), 16000)}
    with pytest.warns(UserWarning, match="Skipped 2"):
        system = SpeakerID("ubm").enrol(corpus)
    assert system.speakers == ["a", "b"]
    assert "enrolling needs" in system.skipped["c"]


def wideband(recordings):
    """Speech at 16 kHz with treble of its own: a faint mirror image of the band below."""
    signal = soxr.resample(np.concatenate([one.load().signal for one in recordings]), RATE, 16000)
    return signal * (1 + 0.3 * (-1) ** np.arange(len(signal), dtype=np.float32)), 16000


@pytest.mark.parametrize("claimed_rate", [8000, 48000])
@pytest.mark.filterwarnings("ignore:.*the treble of the others is not used")
def test_bandwidth_never_decides(training, testing, claimed_rate):
    def narrow(recordings):
        return [one.load().resampled(claimed_rate) for one in recordings]

    tests = testing.by_speaker()
    mixed = SpeakerID().enrol(
        {"English": wideband(training["English"]), "French": narrow(training["French"])}
    )
    swapped = [*narrow(tests["English"][:1]), wideband(tests["French"][:1])]
    assert list(mixed.identify(swapped).speaker) == ["English", "French"]

    pair = {name: wideband(training[name]) for name in ("English", "French")}
    for features in ({}, {"pre_emphasis": 0}):
        answers = SpeakerID("ubm", front_end=features, telephone=False).enrol(pair).identify(swapped)
        assert "would decide" in answers.error[0] and answers.speaker[1] == "French"


def test_only_the_wide_bands_targets_are_marked_down_for_a_later_day(training, monkeypatch):
    speakers = {name: wideband(training[name][:6]) for name in ("English", "French")}
    later = SpeakerID(members=2).enrol(speakers).voices
    monkeypatch.setattr("hpso_core.speakers.trials.LATER_LOSS", 0)
    at_once = SpeakerID(members=2).enrol(speakers).voices
    found, plain = later.calibration.trials, at_once.calibration.trials
    expected = np.where(plain["kind"] == TARGET, 0.75, 1) * (plain["match"] + plain["unknown"])
    np.testing.assert_allclose(found["match"] + found["unknown"], expected, atol=1e-4)
    np.testing.assert_array_equal(later.telephone.calibration.trials, at_once.telephone.calibration.trials)


@pytest.mark.parametrize("method", ["committee", "ubm", "em"])
def test_a_wide_model_file_serves_telephone_calls(training, testing, method):
    wide = SpeakerID(method).enrol(
        {name: wideband(own) for name, own in training.items() if name != "Russian"}
    )
    system = SpeakerID.load(wide.rename("French", "Zoé").remove("English").to_bytes())
    calls = [through_channel(wideband([one]), "telephone") for one in testing.recordings[::2]]
    truth = np.array([one.speaker.replace("French", "Zoé") for one in testing.recordings[::2]])
    known = np.isin(truth, system.speakers)
    for rate in (8000, 16_000):
        answers = system.identify([call.resampled(rate) for call in calls])
        assert (answers.speaker == truth)[known].mean() > 0.9
        assert answers.known[known].mean() > 0.65 and answers.known[truth == "Russian"].mean() < 0.3
    assert (
        len(system.evidence(calls[0]))
        and system.features(calls[0]).shape[1] < system.voices.extractor.n_features
    )
    assert "would decide" in system.identify(calls[0].resampled(6000)).error[0]


@pytest.mark.parametrize("channel", ["microphone", "room", "fan", "laptop", "telephone", "codec"])
def test_the_committee_names_its_speakers_through_other_channels(enrolled, testing, channel):
    system, recordings = enrolled(), testing.recordings
    answers = system.identify([through_channel(one, channel, seed) for seed, one in enumerate(recordings)])
    right = answers.speaker == [one.speaker for one in recordings]
    least = 0.45 if channel in ("laptop", "room") else 0.7
    assert right.mean() > 0.9 and (right & answers.known).mean() > least
    if channel == "laptop":
        expected = system.expected_errors(changed=True).enrolled_rejected.iloc[-2]
        assert 1 - answers.known.mean() == pytest.approx(expected, abs=0.15)


def test_voices_that_were_enrolled_by_telephone_need_no_second_band(training, testing):
    calls = {
        name: [through_channel(one, "telephone") for one in training[name]] for name in ("French", "Russian")
    }
    system = SpeakerID(members=2).enrol(calls)
    answer = system.identify(through_channel(testing.by_speaker()["French"][0], "telephone")).iloc[0]
    assert system.voices.telephone is None and (answer.speaker, answer.known) == ("French", True)


@pytest.mark.parametrize("mark", ["cut-off", "whine"])
def test_a_mark_that_all_recordings_share_does_not_let_strangers_in(training, testing, mark):
    def marked(recordings):
        x = np.concatenate([one.load().signal for one in recordings])
        if mark == "whine":
            return x + 0.15 * x.std() * np.sin(1.2 * np.arange(len(x))), RATE
        return sosfilt(ellip(10, 0.3, 80, 2600, fs=RATE, output="sos"), x), RATE

    system = SpeakerID().enrol({name: marked(training[name]) for name in ("French", "Italian man")})
    answers = system.identify([marked([one]) for one in testing])
    enrolled = np.isin([one.speaker for one in testing], system.speakers)
    assert answers.known[enrolled].mean() > 0.8 > 0.4 > answers.known[~enrolled].mean()
