from math import inf

import numpy as np
import pytest

from hpso_core.experiments.comparison.clips import cut_clips, first_seconds
from hpso_core.speech.audio import Audio
from tests.sounds import hum


def test_clips_leave_out_pauses_but_not_a_quiet_recording_or_one_with_a_click():
    paused = np.concatenate([hum(seconds=1, rate=8000), np.zeros(16000, np.float32)])
    quiet = hum(seconds=1, rate=8000, seed=1) / 100
    quiet[100] = 1
    clips = cut_clips([Audio(paused, 8000), Audio(quiet, 8000)], 0.5, inf, 10, seed=0)
    assert [clip.seconds for clip in clips] == [0.5] * 4


@pytest.mark.parametrize("seconds", [0.5, inf])
def test_noise_has_the_stated_level_against_the_speech(seconds):
    sound = [Audio(np.concatenate([hum(seconds=2), np.zeros(32000, np.float32)]), 16000)]
    loud, faint = (cut_clips(sound, seconds, snr, 10, seed=0)[0].signal[:8000] for snr in (10, 100))
    assert 10 * np.log10(faint.var() / (loud - faint).var()) == pytest.approx(10, abs=0.3)


def test_lengths_run_on_from_one_recording_to_the_next():
    features = [np.arange(60.0)[:, None], np.arange(60.0, 130)[:, None]]
    assert [clip[0, 0] for clip in cut_clips(features, 0.5, inf, 10, seed=0)] == [0, 50]
    assert [len(each) for each in first_seconds(features, 1, 10)] == [60, 40]
    sounds = [Audio(hum(seconds=1, rate=rate), rate) for rate in (8000, 16000, 8000)]
    assert [each.seconds for each in first_seconds(sounds, 1.5, 10)] == [1, 0.5]
