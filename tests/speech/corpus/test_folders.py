import pickle

import numpy as np
import pytest

from hpso_core import HPSOError
from hpso_core.speech.corpus import folders, load_corpus
from tests.sounds import encode, hum, write_files, zip_bytes

WAV = encode(hum(seconds=0.2), 16000)


@pytest.mark.parametrize(
    "path", ["../ann/1.wav", "ann/../../1.txt", "/ann/1.wav", "C:\\ann\\1.wav", "..\\1.wav"]
)
def test_a_zip_with_a_path_that_leaves_it_is_refused(path):
    with pytest.raises(HPSOError, match="outside the zip"):
        load_corpus(zip_bytes({"bob/1.wav": WAV, path: WAV}))


def test_a_zip_that_unpacks_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(folders, "SMALL_ZIP_BYTES", 10**5)
    assert len(load_corpus(zip_bytes({f"ann/{take}.wav": WAV for take in range(50)}), speaker_level=1)) == 50
    with pytest.raises(HPSOError, match="past the limit"):
        load_corpus(zip_bytes({"ann/1.wav": bytes(10**6)}))


def test_cut_off_and_empty_zips_say_so():
    with pytest.raises(HPSOError, match="cut off"):
        load_corpus(zip_bytes({"ann/1.wav": WAV})[:-40])
    with pytest.raises(HPSOError, match="no audio"):
        load_corpus(zip_bytes({"notes.txt": b"hello"}))


def test_a_damaged_member_is_named_and_the_rest_are_read():
    content = bytearray(zip_bytes({"ann/1.wav": WAV, "ann/2.wav": WAV}))
    content[500:520] = bytes(20)
    bad, good = load_corpus(content, speaker_level=1)
    with pytest.raises(HPSOError, match=r"1\.wav: It is damaged"):
        bad.load()
    assert good.load().seconds == 0.2


def test_zips_from_windows_and_macos():
    assert load_corpus(zip_bytes({"ann\\1.wav": WAV, "bob\\1.wav": WAV})).speakers == ["ann", "bob"]
    for spelling in ("José".encode(), "José".encode("cp437")):  # neither sets the zip's UTF-8 flag
        stand_in = "x" * len(spelling)
        content = zip_bytes({f"{stand_in}/1.wav": WAV}).replace(f"{stand_in}/".encode(), spelling + b"/")
        assert load_corpus(content, speaker_level=1).speakers == ["José"]


def test_a_zip_is_read_in_place_even_after_pickling(tmp_path):
    write_files(tmp_path, {"c.zip": zip_bytes({"ann/1.wav": WAV})})
    [recording] = load_corpus(tmp_path / "c.zip", speaker_level=1)
    np.testing.assert_array_equal(
        recording.load().signal, pickle.loads(pickle.dumps(recording)).load().signal
    )
    assert list(tmp_path.iterdir()) == [tmp_path / "c.zip"]


def test_links_are_followed_but_not_in_circles(tmp_path):
    write_files(tmp_path, {"corpus/ann/1.wav": WAV, "elsewhere/1.wav": WAV})
    (tmp_path / "corpus/bob").symlink_to(tmp_path / "elsewhere")
    (tmp_path / "corpus/ann/loop").symlink_to(tmp_path)
    assert [each.speaker for each in load_corpus(tmp_path / "corpus")] == ["ann", "bob"]
