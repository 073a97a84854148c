"""However a recording was saved, its speaker stays the same; and what is not a voice gets no name."""

from itertools import product

import numpy as np
import pytest
import soxr

from hpso_core import SpeakerID
from hpso_core.errors import HPSOWarning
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
def test_noise_and_tones_are_not_known(enrolled, method):
    sounds = []
    for seconds in (0.5, 3, 20):
        white = np.random.default_rng(0).normal(0, 0.05, int(seconds * RATE))
        sounds += [white, white.cumsum() / 50, np.sin(np.arange(len(white)) / 3), hum(120, seconds, RATE)]
    answers = enrolled(method).identify([(sound, RATE) for sound in sounds])
    assert answers.error.isna().all() and not answers.known.any()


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

    for features in ({}, {"pre_emphasis": 0}):
        wide = SpeakerID("ubm", front_end=features)
        answers = wide.enrol({name: wideband(training[name]) for name in ("English", "French")}).identify(
            swapped
        )
        assert "would decide" in answers.error[0] and answers.speaker[1] == "French"
