"""Which columns of a table are features, and which rows are segments."""

import unicodedata

import numpy as np
import pandas as pd
import pytest

from hpso_core import HPSOError, HPSOWarning, SpeakerID, compare, load_corpus
from tests.sounds import encode, hum, write_files

ROWS = np.arange(3 * 4 * 30)


def table():
    """Three speakers, each with four recordings of 30 frames."""
    frames = np.random.default_rng(0).normal(size=(len(ROWS), 2)) + np.c_[ROWS // 120, -(ROWS // 120)]
    labels = {"speaker": np.repeat(list("abc"), 120), "recording": [f"r{row // 30}" for row in ROWS]}
    return pd.DataFrame(labels | {"c1": frames[:, 0], "c2": frames[:, 1]})


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("frame_id", ROWS),
        ("Time (s)", ROWS / 100),
        ("n", ROWS % 30),
        ("t0", np.cumsum(np.random.default_rng(1).random(len(ROWS)))),
        ("take", ROWS // 30 * 7 % 11),
        ("age", 20 + ROWS // 120),
    ],
)
def test_a_column_that_counts_up_or_is_constant_in_a_recording_is_no_feature_unless_named(name, values):
    extended = table().assign(**{name: values})
    with pytest.warns(HPSOWarning, match="not a feature"):
        results = compare(extended, methods="em", components=1, seeds=1)
    assert results.errors.equals(compare(table(), methods="em", components=1, seeds=1).errors)
    assert results.about["read"].endswith("2 columns: c1, c2.")
    assert load_corpus(extended, features=["c1", name]).feature_names == ("c1", name.casefold())


def test_a_file_id_groups_the_frames_and_whole_numbers_may_be_features():
    pitch = np.random.default_rng(0).integers(90, 120, len(ROWS))
    corpus = load_corpus(table().drop(columns="recording").assign(file_id=ROWS // 30, pitch=pitch))
    assert (len(corpus), corpus.feature_names) == (12, ("c1", "c2", "pitch"))


def test_identify_takes_columns_by_name_from_any_table_and_needs_no_speakers(tmp_path):
    system = SpeakerID("em", 1).enrol(table())
    shuffled = table().assign(frame=ROWS)[["c2", "frame", "recording", "c1"]]
    shuffled.to_csv(tmp_path / "clips.tsv", sep="\t", index=False)
    shuffled.to_excel(tmp_path / "clips.xlsx", index=False)
    for source in (shuffled, tmp_path / "clips.tsv", tmp_path / "clips.xlsx"):
        assert list(system.identify(source).speaker) == list(np.repeat(list("abc"), 4))
    assert system.identify(shuffled[["c2", "c1"]][:30]).speaker.item() == "a"


@pytest.mark.parametrize("splits", [("train", "trian", "test"), ("tr", "tr", "test"), ("tr", "tr", "te")])
def test_a_split_that_is_not_understood_stops_the_enrolment(splits):
    with pytest.raises(HPSOError, match=r"split of .* is 't(rian|r|e)'"):
        SpeakerID("ubm").enrol(table().assign(split=np.array(splits)[ROWS // 30 % 3]))


MEETING = np.r_[hum(110, 3), hum(210, 3)]
SEGMENTS = [("Ann", 0, 1), ("Ann", 1, 2), ("Ann", 2, 3), ("Bob", 3, 4), ("Bob", 4, 6)]


def assert_are_the_segments(corpus):
    assert [recording.speaker for recording in corpus] == [speaker for speaker, *_ in SEGMENTS]
    for recording, (_, start, end) in zip(corpus, SEGMENTS, strict=True):
        np.testing.assert_allclose(recording.load().signal, MEETING[start * 16000 : end * 16000], atol=1e-4)


@pytest.mark.parametrize(
    ("header", "times"),
    [
        ("start_s,end_s", lambda start, end: (start, end)),
        ("Start (ms),End (ms)", lambda start, end: (1000 * start, 1000 * end)),
        ("offset,duration", lambda start, end: (start, end - start)),
        ("onset,offset", lambda start, end: (start, end)),
        ("start_sample,end_sample", lambda start, end: (16000 * start, 16000 * end)),
    ],
)
def test_rows_with_times_are_segments_of_their_files(tmp_path, header, times):
    rows = ["m.wav,{},{},{}".format(speaker, *times(*span)) for speaker, *span in SEGMENTS]
    text = "\n".join([f"file,speaker,{header}", *rows])
    write_files(tmp_path, {"m.wav": encode(MEETING, 16000), "list.csv": text.encode()})
    assert_are_the_segments(load_corpus(tmp_path / "list.csv"))
    (tmp_path / "m.wav").unlink()
    with pytest.raises(HPSOError, match="No such file"):
        SpeakerID().enrol(tmp_path / "list.csv")


def test_a_kaldi_folder_gives_the_same_segments_and_its_commands_are_never_run(tmp_path):
    lists = {
        "wav.scp": "m audio/m.wav",
        "segments": "\n".join(f"u{n} m {start} {end}" for n, (_, start, end) in enumerate(SEGMENTS)),
        "utt2spk": "\n".join(f"u{n} {speaker}" for n, (speaker, *_) in enumerate(SEGMENTS)),
    }
    write_files(tmp_path, {f"data/all/{name}": text.encode() for name, text in lists.items()})
    write_files(tmp_path, {"audio/m.wav": encode(MEETING, 16000)})
    assert_are_the_segments(load_corpus(tmp_path / "data/all"))
    (tmp_path / "data/all/wav.scp").write_text(f"m touch {tmp_path / 'ran'} |")
    with pytest.raises(HPSOError, match="never run"):
        SpeakerID().enrol(tmp_path / "data/all")
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(("listed", "saved"), [("NFC", "NFD"), ("NFD", "NFC")])
def test_a_workbook_finds_a_folder_in_either_unicode_form(tmp_path, listed, saved):
    write_files(tmp_path, {unicodedata.normalize(saved, "José/é.wav"): encode(hum(), 16000)})
    row = {"file": ["José/é.wav"], "speaker": ["José"]}
    pd.DataFrame(row).map(lambda text: unicodedata.normalize(listed, text)).to_excel(
        tmp_path / "a.xlsx", index=False
    )
    (recording,) = load_corpus(tmp_path / "a.xlsx")
    assert (recording.speaker, recording.load().seconds) == ("José", 1)
