import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from hpso_core import HPSOError
from hpso_core.speech.audio import Audio
from hpso_core.speech.corpus.collection import Corpus
from hpso_core.speech.corpus.recording import Recording, content_hash
from hpso_core.speech.corpus.sources import find_recordings
from tests.sounds import encode, hum, write_files, zip_bytes

X = hum(seconds=0.25)
WAV = encode(X, 16000)
FEATURES = np.arange(12.0).reshape(4, 3)


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_files(
        tmp_path, {"f/b.wav": WAV, "f/a.wav": WAV, "f/a.txt": b"a", "z.zip": zip_bytes({"c.wav": WAV})}
    )


def test_every_kind_of_source_in_order():
    given = Recording("given", WAV)
    found = find_recordings(
        ["./f/b.wav", Path("f"), "z.zip", WAV, Audio(X, 16000), (X, 16000), Corpus([given])]
    )
    names = ["./f/b.wav", *(str(Path(name)) for name in ("f/a.wav", "f/b.wav", "z.zip/c.wav"))]
    assert [each.name for each in found] == [*names, "recording 5", "recording 6", "recording 7", "given"]
    assert {(each.rate(), each.load().seconds) for each in found} == {(16000, 0.25)}


@pytest.mark.parametrize("source", [FEATURES, FEATURES.tolist(), pd.DataFrame(FEATURES), FEATURES[None]])
def test_features(source):
    [recording] = find_recordings(source)
    np.testing.assert_array_equal(recording.load(), FEATURES)
    assert recording.rate() is None


def test_a_table_brings_its_recordings():
    Path("t.csv").write_text("speaker,recording,c1\na,x,1\na,y,2\na,y,3\n")
    assert [each.load().tolist() for each in find_recordings("t.csv")] == [[[1]], [[2], [3]]]


def test_any_iterable_will_do():
    for sources in (Path("f").glob("*.wav"), pd.Series(["f/a.wav"] * 2), np.array(["f/a.wav"] * 2)):
        assert [each.load().seconds for each in find_recordings(sources)] == [0.25, 0.25]


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("gone.wav", "gone.wav: No such file"),
        ("gone.zip", "gone.zip: This zip is missing"),
        ("f/a.txt", "a.txt has a header but no rows"),
        ("", "name is empty"),
        (None, "recording 2: This NoneType is not a recording"),
        (X, r"recording 2: .*\(signal, rate\)"),
        ((X, 0), "recording 2: The sample rate"),
        (FEATURES * np.nan, "recording 2: .*NaN"),
    ],
)
def test_a_bad_source_keeps_its_place_and_fails_when_loaded(source, message):
    first, bad, last = find_recordings([WAV, source, WAV])
    assert first.load().seconds == last.load().seconds == 0.25
    for recording in (bad, pickle.loads(pickle.dumps(bad.portable()))):
        with pytest.raises(HPSOError, match=message):
            recording.load()


def test_hashes_follow_the_content():
    same = find_recordings(["f", "z.zip", WAV])
    assert len({content_hash(each.load()) for each in same}) == 1
    Path("f/a.wav").write_bytes(WAV[:-1] + b"x")
    others = find_recordings([(X, 16000), (X, 8000), FEATURES, FEATURES.reshape(3, 4)])
    assert len({content_hash(each.load()) for each in same[:2] + others}) == 6


def test_a_portable_copy_needs_no_disk():
    [recording] = find_recordings("f/a.wav")
    before, sent = content_hash(recording.load()), pickle.dumps(recording.portable())
    Path("f/a.wav").unlink()
    assert content_hash(pickle.loads(sent).load()) == before
    assert pickle.loads(sent).load().seconds == 0.25
