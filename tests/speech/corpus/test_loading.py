"""What the one reader uses and leaves out of a folder, and how each interface tells of it."""

import shlex
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from typer.testing import CliRunner

from hpso_core import HPSOError, HPSOWarning, SpeakerID, compare, load_corpus
from hpso_core.cli import app
from tests.corpora import PITCHES, feature_corpus, sound_files
from tests.sounds import encode, hum, write_files, zip_bytes

FILES = sound_files(range(3), rate=16000)
EM = {"methods": "em", "components": 2, "seeds": 1, "test_seconds": 1}


def enrolled(files, **reading):
    return SpeakerID("ubm").enrol(zip_bytes(files), **reading)


@pytest.fixture(scope="module")
def clean():
    return enrolled(FILES).to_bytes()


@pytest.mark.parametrize("ending", [".3gpp", ".rec", ""])
def test_a_file_that_decodes_is_used_whatever_its_ending(ending, clean):
    renamed = {name.replace(".wav", ending) if "Bob" in name else name: each for name, each in FILES.items()}
    assert enrolled(renamed).to_bytes() == clean


@pytest.mark.parametrize(
    ("extra", "message"),
    [
        ({"Dee/notes.txt": b"text"}, "Dee: This folder holds no audio"),
        ({"Ann/click.wav": encode(hum(seconds=0.05, rate=4000), 4000)}, "click.wav: No speech"),
        ({"Dee/short.wav": encode(hum(seconds=0.3, rate=8000), 8000)}, "enrolling needs"),
        ({name.replace("/", "/backup/"): each for name, each in FILES.items()}, "counts once"),
    ],
)
def test_what_is_left_out_is_told_and_changes_nothing_else(extra, message, clean):
    with pytest.warns(HPSOWarning, match=message):
        system = enrolled(FILES | extra)
    assert (system.report.rate, system.report.recordings, system.report.seconds) == (16000, 9, 13.5)
    assert system.to_bytes() == clean


def test_one_file_under_two_speakers_is_left_out_of_both():
    with pytest.warns(HPSOWarning, match="filed under Ann"):
        system = enrolled(FILES | {"Bob/9.wav": FILES["Ann/0.wav"]})
    assert sorted(system.skipped) == ["upload/Ann/0.wav", "upload/Bob/9.wav"]


def test_two_spellings_of_a_folder_are_questioned():
    with pytest.raises(HPSOError, match="'ann' looks like 'Ann'"):
        load_corpus(zip_bytes(FILES | {"ann/9.wav": FILES["Ann/0.wav"]}))


@pytest.mark.parametrize(
    ("form", "pattern"), [("{}_0{}.wav", "{speaker}_*"), ("7_{}_3{}.wav", "*_{speaker}_*")]
)
@pytest.mark.parametrize("inside", ["", "clips/", "AudioWAV/"])
def test_a_flat_folder_asks_for_a_pattern_and_shows_the_right_one(tmp_path, form, pattern, inside):
    write_files(tmp_path, {inside + form.format(*name[:-4].split("/")): each for name, each in FILES.items()})
    with pytest.raises(HPSOError) as asked:
        load_corpus(tmp_path)
    assert f"'{pattern}' for Ann, Bob, Cy" in str(asked.value)
    assert load_corpus(tmp_path, speaker_pattern=pattern).speakers == list(PITCHES)


@pytest.mark.parametrize("folders", [("monday", "friday"), ("kitchen", "office")])
def test_a_zip_of_one_persons_sittings_asks(folders):
    content = zip_bytes({f"ann/{folder}/1.wav": FILES["Ann/0.wav"] for folder in folders})
    with pytest.raises(HPSOError, match="Which level"):
        load_corpus(content)
    assert load_corpus(content, speaker_level=1).speakers == ["ann"]


def test_two_microphones_of_one_utterance_stay_on_one_side_of_a_split():
    names = [
        f"p{who}/p{who}_{take:03}_mic{mic}.flac" for who in (225, 226) for take in range(12) for mic in (1, 2)
    ]
    halves = load_corpus(zip_bytes(dict.fromkeys(names, b""))).split()
    train, test = ({recording.name.rpartition("_")[0] for recording in half} for half in halves)
    assert (len(train), len(test), len(train & test)) == (16, 8, 0)


def test_arrays_in_librosas_order_are_refused():
    rng = np.random.default_rng(0)
    corpus = {name: [rng.normal(size=(13, 90 + take)) for take in range(3)] for name in "ab"}
    with pytest.raises(HPSOError, match="Transpose"):
        compare(corpus, **EM)
    square = {name: [rng.normal(np.arange(13), 1, (90, 13)).T for _ in range(3)] for name in "ab"}
    with pytest.raises(HPSOError, match="Transpose"):
        SpeakerID().enrol(square)
    assert len(load_corpus(feature_corpus(0, frames=2))) == 24


def test_threads_read_one_zip_without_losing_their_place():
    files = {f"s{index % 7}/{index}.wav": str(index).encode() * 3000 for index in range(400)}
    corpus = load_corpus(zip_bytes(files))
    with ThreadPoolExecutor(8) as pool:
        read = list(pool.map(lambda recording: recording.portable().source, list(corpus) * 5))
    assert read == [files[recording.name.removeprefix("upload/")] for recording in corpus] * 5


def test_python_and_the_commands_report_the_same_facts(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    whole = encode(hum(110, 3, seed=9), 16000)
    faulty = {"Ann/half.wav": whole[: len(whole) // 2], "Bob/bad.wav": b"text"}
    write_files(tmp_path / "all", {name.replace("/", "-"): each for name, each in (FILES | faulty).items()})
    with pytest.warns(HPSOWarning, match=r"(?s)Skipped 1.*bad\.wav.*half\.wav: Only 1\.5 s of 3\.0 s"):
        report = SpeakerID().enrol("all", speaker_pattern="{speaker}-*").report
    assert report.summary() == "Used 10 recording(s) of 3 speaker(s): 15.0 s, at 16 kHz."
    for line in ("enrol all", "compare all --method em --components 2 --seeds 1"):
        answer = CliRunner().invoke(app, [*shlex.split(line), "--speaker-pattern", "{speaker}-*"])
        assert answer.exit_code == 1
        assert all(fact in answer.output for fact in str(report).splitlines())
    answer = CliRunner().invoke(app, ["identify", "voices.npz", "all/Ann-half.wav"])
    assert (answer.exit_code, answer.stderr) == (0, f"Note: {report.notes[0]}\n")
