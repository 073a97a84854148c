"""Nobody is lost when threads or programs change the same voices."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from hpso_core import HPSOError, SpeakerID
from tests.corpora import feature_corpus, sound_files
from tests.sounds import write_files


def test_threads_that_enrol_into_one_system_all_count():
    corpus = feature_corpus(0, "abcdefgh")
    system = SpeakerID("ubm").enrol({name: corpus.pop(name) for name in "ab"})
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda name: system.enrol({name: corpus[name]}), corpus))
    assert sorted(system.speakers) == list("abcdefgh")


def test_commands_that_add_at_once_all_count(tmp_path):
    SpeakerID().enrol(write_files(tmp_path / "first", sound_files(range(2)))).save(tmp_path / "voices.npz")
    newcomers = {"Dee": 250, "Eve": 300, "Flo": 350}
    for name, pitch in newcomers.items():
        write_files(tmp_path / f"new-{name}", sound_files(range(2), {name: pitch}))
    command = [sys.executable, "-m", "hpso_core", "enrol", "--add"]
    running = [subprocess.Popen([*command, f"new-{name}"], cwd=tmp_path) for name in newcomers]
    assert [each.wait() for each in running] == [0, 0, 0]
    assert sorted(SpeakerID.load(tmp_path / "voices.npz").speakers) == ["Ann", "Bob", "Cy", *newcomers]


def test_a_stale_copy_does_not_undo_what_was_saved_meanwhile(tmp_path):
    corpus, path = feature_corpus(0), tmp_path / "voices.npz"
    SpeakerID("ubm").enrol({name: corpus[name] for name in "ab"}).save(path)
    one, other = SpeakerID.load(path), SpeakerID.load(path)
    one.enrol({"c": corpus["c"]}).save(path)
    with pytest.raises(HPSOError, match="has changed since it was opened"):
        other.enrol({"d": corpus["d"]}).save(path)
    one.remove("a").save(path)
    assert SpeakerID.load(path).speakers == ["b", "c"]
