import shlex
import shutil
import subprocess
import sys

import pandas as pd
import pytest
from typer.testing import CliRunner

from hpso_core import SpeakerID
from hpso_core.cli import app
from hpso_core.cli.terminal import parse_front_end
from hpso_core.speech.settings import FrontEnd
from tests.corpora import sound_files
from tests.sounds import write_files


def hpso(line):
    return CliRunner().invoke(app, shlex.split(line), catch_exceptions=False)


@pytest.fixture(scope="module")
def enrolled(tmp_path_factory):
    folder = tmp_path_factory.mktemp("enrolled")
    write_files(folder / "train", sound_files(range(3)))
    write_files(folder / "test", sound_files([3]))
    write_files(folder / "new", sound_files(range(3), {"=Dee": 300}))
    (folder / "bad.wav").write_bytes(b"not sound")
    assert hpso(f"enrol '{folder / 'train'}' -o '{folder / 'voices.npz'}'").exit_code == 0
    return folder


@pytest.fixture(autouse=True)
def _inside_a_copy(enrolled, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(enrolled, tmp_path / "a földer"))


def test_help_loads_no_numerical_library():
    command = [sys.executable, "-X", "importtime", "-m", "hpso_core", "--help"]
    answer = subprocess.run(command, capture_output=True, text=True, check=True)
    assert all(name in answer.stdout for name in ("enrol", "identify", "compare", "dashboard", "lab"))
    assert "numpy" not in answer.stderr


def test_identify_names_a_bad_file_goes_on_and_writes_what_python_returns():
    answer = hpso("identify voices.npz test bad.wav --csv answers.csv")
    assert answer.exit_code == 1
    assert "bad.wav" in answer.stderr
    assert [line.split()[1] for line in answer.stdout.splitlines()] == ["speaker", "Ann", "Bob", "Cy"]
    expected = SpeakerID.load("voices.npz").identify(["test", "bad.wav"])
    pd.testing.assert_frame_equal(pd.read_csv("answers.csv"), expected, check_dtype=False)


def test_strangers_claims_and_scores():
    stranger = hpso("identify voices.npz new/=Dee/0.wav")
    assert stranger.exit_code == 0
    assert "unknown (closest: " in stranger.stdout
    claims = hpso("identify voices.npz test --claim Bob").stdout.splitlines()
    assert [line.split()[-1] for line in claims] == ["accepted", "no", "yes", "no"]
    scores = hpso("identify voices.npz test bad.wav --scores")
    assert scores.stdout.split()[:4] == ["file", "Ann", "Bob", "Cy"]
    assert "bad.wav" in scores.stderr
    assert hpso("identify voices.npz test --scores").exit_code == 0


def test_enrol_passes_on_its_options_and_names_a_bad_file():
    shutil.copy("bad.wav", "train/Ann")
    answer = hpso(
        "enrol train -o voices.npz --overwrite --method hpso --components 3 --seed 4 "
        "--set max_iter=2 --front-end n_cepstra=8 --background new"
    )
    assert answer.exit_code == 1
    assert answer.stderr.count("bad.wav") == 1
    system = SpeakerID.load("voices.npz")
    assert (system.method, system.seed, system.options["max_iter"]) == ("hpso", 4, 2)
    assert system.models["Ann"].means.shape == (3, 12)


def test_speakers_are_added_removed_and_renamed_in_place():
    assert hpso("enrol new -o voices.npz --add --remove Ann --rename Bob 'Bo\x1b[2J'").exit_code == 0
    assert SpeakerID.load("voices.npz").speakers == ["Bo\x1b[2J", "Cy", "=Dee"]
    assert "Bo\\x1b[2J" in hpso("identify voices.npz test/Bob new --csv answers.csv").stdout
    assert pd.read_csv("answers.csv").speaker.iloc[-1] == "'=Dee"


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("enrol train -o voices.npz", "already exists. Pass --add"),
        ("enrol train -o voices.npz --add", "Ann is already enrolled"),
        ("enrol new -o voices.npz --add --method em", "keeps its method"),
        ("enrol new -o voices.npz --remove Ann", "Pass --add too"),
        ("enrol -o voices.npz --remove Ann --remove Bob --remove Cy", "leave nobody"),
        ("enrol -o voices.npz --remove Eve", "'Eve' is not enrolled"),
        ("enrol", "Name a corpus"),
        ("enrol nowhere -o other.npz", "nowhere: No such file"),
        ("enrol train -o nowhere/other.npz", "in a folder that exists"),
        ("enrol train -o other.npz --method best", "no method 'best'"),
        ("enrol train -o other.npz --set seed=1", "no setting 'seed'"),
        ("identify bad.wav test", "bad.wav"),
        ("identify nowhere.npz test", "nowhere.npz"),
        ("identify voices.npz bad.wav", "bad.wav"),
        ("identify voices.npz test --csv voices.npz", "already exists"),
        ("compare train test --components 8,x", "components is 'x'"),
        ("compare train test --sweep w", "NAME=VALUE"),
        ("compare train test -o bad.wav", "Could not make"),
        ("compare train test --jobs 2 --scheduler tcp://127.0.0.1:0", "only one of them"),
    ],
)
def test_a_failure_has_a_message_and_code_2_and_changes_no_file(line, message, tmp_path):
    before = {file: file.is_file() and file.read_bytes() for file in tmp_path.rglob("*")}
    answer = hpso(line)
    assert (answer.exit_code, answer.stdout) == (2, "")
    assert message in answer.stderr
    assert {file: file.is_file() and file.read_bytes() for file in tmp_path.rglob("*")} == before


def test_none_is_a_choice_of_normalisation_and_the_default_of_a_number():
    given = parse_front_end(["normalise=none", "high_hz=none"])
    assert FrontEnd.from_options(given) == FrontEnd(normalise="none", high_hz=None)
