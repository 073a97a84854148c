import numpy as np
import pandas as pd
import pytest

from hpso_core import HPSOError
from hpso_core.speech.corpus import load_corpus
from tests.sounds import encode, hum, write_files


def load(folder, text):
    return load_corpus(write_files(folder, {"table.csv": text.encode()}) / "table.csv")


@pytest.mark.parametrize(
    "text",
    [
        "file,speaker,split,group\na/1.wav,007,train,x\na/2.wav,NA,test,\n",
        "\ufeffMy corpus;;;\r\n\r\nSpeaker ID;FILE;Split;Chapter\r\n"
        "007 ;a\\1.wav;Training;x\r\n;;;\r\nNA;a\\2.wav;TEST\r\n",
        "file,rate,speaker,split,group\na/1.wav,16 kHz,007,train,x\na/2.wav,16 kHz,NA,test,\n",
        "path,age,speaker,split,group\na/1.wav,31,007,train,x\na/2.wav,45,NA,test,\na/1.wav,31,007,train,x\n",
    ],
)
def test_a_manifest_as_spreadsheets_save_it(tmp_path, text):
    write_files(tmp_path, dict.fromkeys(["a/1.wav", "a/2.wav"], encode(hum(seconds=0.2), 16000)))
    found = [(each.speaker, each.split, each.group, each.load().seconds) for each in load(tmp_path, text)]
    assert found == [("007", "train", "x", 0.2), ("NA", "test", "", 0.2)]


def test_a_feature_table_as_csv_bytes_or_a_dataframe(tmp_path):
    values = np.random.default_rng(0).normal(size=(12, 2))
    labels = {"Speaker": ["007", "a, b"] * 6, "file": ["1.wav"] * 6 + ["2.wav"] * 6, "frame": range(12)}
    frame = pd.DataFrame(labels | {"c1": values[:, 0], "c2": values[:, 1], "note": "fine"})
    text = frame.to_csv(sep=";", decimal=",")
    for corpus in (
        load(tmp_path, text),
        *map(load_corpus, (text.encode(), frame, frame.set_index("Speaker"))),
    ):
        assert [each.name for each in corpus] == ["007/1.wav", "a, b/1.wav", "007/2.wav", "a, b/2.wav"]
        np.testing.assert_array_equal(corpus.recordings[1].load(), values[1:6:2])


def test_a_feature_table_without_recordings_is_never_split_by_frame(tmp_path):
    with pytest.raises(HPSOError, match="recording column"):
        load(tmp_path, "speaker,c1\na,1\na,2\nb,3\nb,4\n").split()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("file,who\n1.wav,a\n", "no speaker column"),
        ("speaker,note\na,b\n", "Add one called file"),
        ("file,speaker\n1.wav,a\n2.wav,\n", "line 3: The speaker is empty"),
        ("file,speaker\n1.wav,a, b\n2.wav,c\n", "line 2: It has more cells"),
        ("file,speaker\n1.wav,a\n1.wav,b\n", "both a and b"),
        ("file,speaker,Speaker\n1.wav,a,b\n", "speaker and Speaker"),
        ("file,speaker,start,end\n1.wav,a,2,2\n", "line 2: It must start at 0 or later, and end after"),
        ("speaker,c1\nab,1\na\u200bb,2\n", "line 3: The speaker .* looks like 'ab'"),
        ("speaker,c1\na,1\na,NaN\n", "line 3: c1 is 'NaN'"),
        ("speaker,c1,pitch\na,1,12 Hz\na,2,13 Hz\n", "line 2: pitch is '12 Hz'"),
    ],
)
def test_an_unclear_table_names_the_cause(tmp_path, text, message):
    with pytest.raises(HPSOError, match=message):
        load(tmp_path, text)


def test_an_uploaded_manifest_cannot_point_at_this_machines_files():
    with pytest.raises(HPSOError, match="did not come with it"):
        load_corpus(b"file,speaker\nprivate.wav,a\n")


@pytest.mark.parametrize("slip", ["ANN", "ann.", "ａｎｎ"])
def test_two_spellings_of_a_name_are_not_taken_for_two_people(slip):
    with pytest.raises(HPSOError, match=r"line 3: .* looks like 'ann'"):
        load_corpus(f"speaker,c1\nann,1\n{slip},2\nbo,3\n".encode())
