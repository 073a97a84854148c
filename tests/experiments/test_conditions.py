"""Channels, recorded noise and a background corpus in `compare`."""

from math import inf

import numpy as np
import pytest

from hpso_core import HPSOError, Results, SpeakerID, cllr, compare, cut_clips, min_dcf
from hpso_core.experiments.wording import command_line
from hpso_core.speech.audio import Audio
from tests.corpora import feature_corpus
from tests.sounds import hum
from tests.talkers import speech, with_treble

NAMES = ("English", "French", "Italian woman")
TRAIN = {name: with_treble(speech(name, "train", 12)) for name in NAMES}
TEST = {name: with_treble(speech(name, seconds=12)) for name in NAMES}
QUICK = {"components": 8, "seeds": 1, "test_seconds": 1}


def test_each_channel_is_a_condition_and_a_telephone_gets_its_own_band(tmp_path):
    channels = ["unchanged", "laptop", "telephone"]
    compare(TRAIN, TEST, methods=["em", "committee"], channel=channels, folder=tmp_path, **QUICK)
    results = Results.load(tmp_path)
    errors = results.errors.set_index(["method", "channel"])
    assert errors.error["em", "laptop"] > max(
        errors.error["em", "unchanged"], errors.error["committee", "laptop"]
    )
    assert errors.error[:, "telephone"].max() < 20 and errors.clips.nunique() == 1
    assert errors.cllr["em"].isna().all() and (errors.min_cllr <= errors.cllr)["committee"].all()
    assert list(results.table().columns.unique(0)) == [
        "1 s clips",
        "1 s clips, laptop",
        "1 s clips, telephone",
    ]
    assert "laptop" in results.plot("det", channel="laptop").axes[0].get_title("left")
    assert "--channel unchanged,laptop,telephone" in command_line(results)
    assert "minDCF" in (tmp_path / "report.html").read_text("utf-8")


def test_a_background_and_the_costs_are_those_of_the_system_itself():
    train, test, others = feature_corpus(0), feature_corpus(1, recordings=25, frames=10), feature_corpus(2)
    row = compare(train, test, background=others, methods="committee", seeds=1).errors.iloc[0]
    trials = SpeakerID().enrol(train, others).trials(test)
    assert [row.min_dcf, row.cllr] == pytest.approx([min_dcf(*trials), cllr(*trials)], rel=1e-4)
    assert row.cllr != pytest.approx(cllr(*SpeakerID().enrol(train).trials(test)), rel=1e-4)


def test_recorded_noise_is_added_at_the_level_that_white_noise_would_be(tmp_path):
    noise, sound = (
        Audio(np.sin(np.arange(8000, dtype="f4") * np.pi / 40), 16_000),
        [speech("French", seconds=6)],
    )
    clean, white, hummed = (
        np.array([clip.signal for clip in cut_clips(sound, 1, snr, noise=source)])
        for snr, source in ((inf, None), (10, None), (10, noise))
    )
    assert (hummed - clean).std() == pytest.approx((white - clean).std(), rel=0.02)
    assert np.abs(np.fft.rfft(hummed[0] - clean[0])).argmax() == 200
    (file := tmp_path / "hum.wav").write_bytes(noise.wav_bytes())
    usual, own = (compare(TRAIN, TEST, methods="em", snr_db=5, noise=each, **QUICK) for each in (None, file))
    assert own.errors.error[0] != usual.errors.error[0] and "hum.wav" in command_line(own)
    assert own.about["corpus_hash"] != usual.about["corpus_hash"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"noise": (hum(), 16_000)}, "needs a level"),
        ({"noise": (np.zeros(8000), 8000), "snr_db": 5}, "is silent"),
        ({"background": "voices"}, "ubm and committee"),
        ({"channel": "cave"}, "must be one of"),
        ({"train": "japanese-vowels", "channel": "room"}, "holds features"),
    ],
)
def test_conditions_that_cannot_apply_are_refused(options, message):
    with pytest.raises(HPSOError, match=message):
        compare(**options)
