"""What a comparison may replace in its folder, and what it leaves there."""

import shutil
from pathlib import Path

import pytest

from hpso_core import HPSOError, Results, compare
from hpso_core.experiments import wording
from hpso_core.experiments.folder import FITS
from hpso_core.experiments.settings import Comparison
from hpso_core.speech.settings import FrontEnd
from tests.corpora import feature_corpus

SETTINGS = {"methods": ["em"], "components": 2, "seeds": 1}
RELEASED = Path(__file__).parent / "saved/results-1"


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    folder = tmp_path_factory.mktemp("results")
    compare(feature_corpus(0), folder=folder, **SETTINGS)
    return folder


@pytest.fixture
def folder(written, tmp_path):
    return shutil.copytree(written, tmp_path / "results")


def contents(folder):
    return {file: file.is_file() and file.read_bytes() for file in folder.rglob("*")}


@pytest.mark.parametrize(
    ("corpus", "changes"),
    [(1, {}), (0, {"components": 3}), (0, {"first_seed": 1}), (0, {"options": {"tol": 0.1}})],
)
def test_another_comparison_is_refused_before_it_trains(folder, corpus, changes):
    before = contents(folder)
    with pytest.raises(HPSOError, match="another corpus or other settings"):
        compare(feature_corpus(corpus), folder=folder, **SETTINGS | changes)
    assert contents(folder) == before


@pytest.mark.parametrize(
    ("name", "why"),
    [("table.tex", "has been edited"), ("settings.json", "has been edited"), ("sweep.png", "did not write")],
)
def test_an_edited_or_foreign_file_stops_even_the_same_comparison(folder, name, why):
    (folder / name).write_text("mine")
    before = contents(folder)
    with pytest.raises(HPSOError, match=f"{name} that .*{why}"):
        compare(feature_corpus(0), folder=folder, **SETTINGS)
    assert contents(folder) == before


def test_a_larger_run_replaces_the_smaller_one(folder):
    compare(feature_corpus(0), folder=folder, **SETTINGS | {"seeds": 2, "components": [2, 3]})
    assert Results.load(folder).errors.seeds.tolist() == [2, 2]


def test_overwriting_removes_only_what_an_earlier_run_left(tmp_path):
    compare(feature_corpus(0), folder=tmp_path, **SETTINGS, sweep={"tol": [0.1, 0.01]})
    (tmp_path / "sweep.pdf").write_text("mine")
    compare(feature_corpus(1), folder=tmp_path, overwrite=True, **SETTINGS)
    assert [file.read_text() for file in tmp_path.glob("sweep.*")] == ["mine"]


def test_fits_stay_only_while_a_run_is_unfinished_or_when_asked(tmp_path):
    def stop(step):
        if step.about and step.done == 3:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        compare(feature_corpus(0), folder=tmp_path, progress=stop, **SETTINGS)
    assert compare(feature_corpus(0), folder=tmp_path, keep_fits=True, **SETTINGS).about["reused_fits"] == 3
    assert compare(feature_corpus(0), folder=tmp_path, **SETTINGS).about["reused_fits"] == 4
    assert not (tmp_path / FITS).exists()


def test_a_table_that_is_open_in_excel_is_named_before_the_work(folder, monkeypatch):
    real_open = Path.open

    def as_on_windows(path, mode="r", *rest, **options):
        if path.name == "errors.csv" and "+" in mode:
            raise PermissionError(13, "Permission denied")
        return real_open(path, mode, *rest, **options)

    monkeypatch.setattr(Path, "open", as_on_windows)
    with pytest.raises(HPSOError, match=r"errors\.csv.*open in Excel"):
        compare("no such corpus", folder=folder)


def test_a_folder_of_the_first_release_opens_and_repeats_what_it_ran(tmp_path):
    results = Results.load(RELEASED)
    assert results.table().shape == (2, 1)
    assert set(results.verdicts()["These speakers"].iloc[0]) == {"–"}
    assert results.findings()[0].startswith("HPSO against EM: identification error within the noise")
    assert wording.command_line(results).endswith("--front-end deltas=0")
    assert Comparison(**results.about["settings"]).front_end_of("em") == FrontEnd(deltas=0)
    assert wording.summary(results).startswith("5 speakers")
    results.save(tmp_path)
    assert Results.load(tmp_path).errors.equals(results.errors)
