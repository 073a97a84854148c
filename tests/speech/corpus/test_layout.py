import unicodedata

import pytest

from hpso_core import HPSOError
from hpso_core.speech.corpus import load_corpus
from tests.sounds import write_files, zip_bytes

CLUTTER = [".DS_Store", "ann/._1.wav", "__MACOSX/ann/1.wav", "ann/1.txt", "README", ".git/x/1.wav"]


@pytest.fixture(params=["folder", "zip", "zip bytes", "zipped folder"])
def corpus_of(request, tmp_path):
    def make(paths, **options):
        files = dict.fromkeys([*paths, *CLUTTER], b"sound")
        if request.param == "folder":
            return load_corpus(write_files(tmp_path, files), **options)
        if request.param == "zipped folder":
            files = {f"My corpus/{path}": content for path, content in files.items()}
            options = {name: level + 1 for name, level in options.items()}
        (tmp_path / "c.ZIP").write_bytes(zip_bytes(files))
        return load_corpus(
            zip_bytes(files) if request.param == "zip bytes" else tmp_path / "c.ZIP", **options
        )

    return make


@pytest.mark.parametrize(
    "labels",
    [
        {"ann/1.WAV": ("ann", "", ""), "bob/1.flac": ("bob", "", "")},
        {"Dev/1.wav": ("Dev", "", ""), "Val/1.wav": ("Val", "", ""), "ann/1.wav": ("ann", "", "")},
        {"Dev/1.wav": ("Dev", "", ""), "Val/1.wav": ("Val", "", "")},
        {"ann/ch1/1.wav": ("ann", "ch1", ""), "bob/ch2/1.wav": ("bob", "ch2", "")},
        {"ann/1.wav": ("ann", "", ""), "bob/session 2/1.wav": ("bob", "session 2", "")},
        {"day1/ann/1.wav": ("ann", "day1", ""), "day2/bob/1.wav": ("bob", "day2", "")},
        {"19/198/19-198-0001.flac": ("19", "198", ""), "26/495/26-495-0000.flac": ("26", "495", "")},
        {"id10001/xyz/1.wav": ("id10001", "xyz", ""), "id10002/abc/1.wav": ("id10002", "abc", "")},
        {"TRAIN/DR1/FCJF0/SA1.WAV": ("FCJF0", "DR1", ""), "TRAIN/DR2/MDAB0/SA1.WAV": ("MDAB0", "DR2", "")},
        {"female/01/1.wav": ("female/01", "female", ""), "male/01/1.wav": ("male/01", "male", "")},
        {"Test/ann/1.wav": ("ann", "", "test"), "Training/ann/1.wav": ("ann", "", "train")},
        {"an4/test/ann/1.wav": ("ann", "", "test"), "an4/train/ann/1.wav": ("ann", "", "train")},
        {"ann/test/1.wav": ("ann", "", "test"), "bob/train/1.wav": ("bob", "", "train")},
        {"ann/wav/1.wav": ("ann", "", ""), "bob/wav/1.wav": ("bob", "", "")},
    ],
    ids=lambda labels: next(iter(labels)),
)
def test_known_layouts(corpus_of, labels):
    assert [(each.speaker, each.group, each.split) for each in corpus_of(labels)] == list(labels.values())


@pytest.mark.parametrize(
    "paths",
    [
        ["north/ann/1.wav", "north/bob/1.wav", "south/cy/1.wav"],
        ["north/ann/1.wav", "south/cy/1.wav", "south/stray.wav"],
        ["session1/1.wav", "session2/1.wav"],
    ],
)
def test_an_unclear_layout_asks_which_level(corpus_of, paths):
    with pytest.raises(HPSOError, match=r"Which level.*speaker_level"):
        corpus_of(paths)


@pytest.mark.parametrize(("level", "speakers"), [(1, ["north", "south"]), (2, ["ann", "cy"])])
def test_the_level_can_be_given(corpus_of, level, speakers):
    assert corpus_of(["north/ann/1.wav", "south/cy/1.wav"], speaker_level=level).speakers == speakers


@pytest.mark.parametrize(
    "paths",
    [["ann/1.wav", "bob/1.wav", "stray.wav"], ["ann.wav", "bob.wav"], ["train/ann.wav", "test/ann.wav"]],
)
def test_files_outside_any_speakers_folder_are_never_one_speaker(corpus_of, paths):
    with pytest.raises(HPSOError, match=r"no speaker's folder|Which level"):
        corpus_of(paths)


def test_names_stay_text(corpus_of):
    names = ["007", "NA", "José", "李雷", "=1+1", "$x_$", "a, b"]
    paths = [unicodedata.normalize("NFD", f"{name}/1.wav") for name in names]
    assert corpus_of(paths).speakers == sorted(names)
