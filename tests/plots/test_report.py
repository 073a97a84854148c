import io
import json
import re
import shlex
from contextlib import closing

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from hpso_core import HPSOError, compare
from hpso_core.cli import app
from hpso_core.experiments import wording
from hpso_core.experiments.folder import OUTPUTS, RECORD
from hpso_core.experiments.results import Results
from hpso_core.experiments.settings import Comparison
from hpso_core.experiments.stream import comparing
from hpso_core.plots.comparison import plot_confusion, plot_det, plot_errors
from hpso_core.plots.comparison_training import convergence_figure, plot_sweep
from hpso_core.plots.report import report_files
from tests.corpora import feature_corpus

NAMES = ["007", "NA", "李雷", "=1+1", "<b>x</b>", "$x_$", "a, b"]
TRAIN, TEST = feature_corpus(0, NAMES), feature_corpus(1, [*NAMES, "<script>"], frames=10)
pytestmark = pytest.mark.filterwarnings("ignore:Skipped 1 item")  # <script> has no training speech
SETTINGS = {"methods": ["em", "hpso"], "components": [2, 3], "seeds": 1, "options": {"max_iter": 2}}


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    return compare(TRAIN, TEST, folder=folder, sweep={"em_steps": [0, 2]}, **SETTINGS), folder


def test_the_folder_gets_every_output_and_loads_again(run):
    results, folder = run
    assert {file.name for file in folder.iterdir()} == {*OUTPUTS, RECORD}
    assert all(file.read_bytes().startswith(b"%PDF") for file in folder.glob("*.pdf"))
    loaded = Results.load(folder)
    pd.testing.assert_frame_equal(loaded.errors, results.errors)
    assert loaded.findings() == results.findings()
    assert Comparison(**loaded.about["settings"]).sweep == {"em_steps": (0, 2)}


def test_the_page_stands_alone_and_names_stay_text(run):
    results, folder = run
    page = (folder / "report.html").read_text("utf-8")
    assert all(link.startswith("data:") for link in re.findall(r'(?:src|href)="([^"]*)', page))
    assert all(cell in re.sub("</?strong>", "", page) for cell in results.table().to_numpy().ravel())
    assert "<script>" not in page
    assert "&lt;script&gt;" in page
    speakers = pd.read_csv(folder / "fits.csv", dtype=str, keep_default_na=False).speaker
    assert set(speakers) == {name.replace("=", "'=") for name in NAMES}


def test_latex_rows_are_escaped_and_as_wide_as_the_table(run):
    text = wording.latex(run[0])
    rows = text.split("\\midrule\n")[1].split("\n\\bottomrule")[0].splitlines()
    assert [row.count("&") for row in rows] == [2] * 3
    assert text.isascii()
    assert not re.search(r"(?<!\\)[_%]", text)


def test_figures_draw_the_tables_numbers(run):
    results = run[0]
    marks = [line.get_xdata()[0] for line in plot_errors(results).axes[0].lines if len(line.get_xdata()) == 1]
    assert marks == results.errors.error.tolist()
    small = results.errors[results.errors.components == 2]
    assert plot_sweep(results, components=2).axes[2].lines[1].get_ydata().tolist() == small.error.tolist()[1:]
    shares = plot_confusion(results, components=2).axes[0].images[0].get_array()
    assert 100 - np.diag(shares).mean() == pytest.approx(small.error.iloc[0])
    ends = [line.get_ydata()[-1] for line in convergence_figure(results, components=2).axes[1].lines[1:]]
    likelihoods = results.training[results.training.components == 2].train_likelihood
    assert ends == pytest.approx((likelihoods - likelihoods.iloc[0]).tolist())
    with pytest.raises(HPSOError, match=r"no components of 5.*\[2, 3\]"):
        plot_det(results, components=5)


def test_a_stopped_run_has_a_report_that_says_so():
    with closing(comparing(TRAIN, TEST, settings=Comparison(**SETTINGS), jobs=1)) as steps:
        files = report_files(next(step.results for step in steps if step.results))
    assert b"stopped early" in files["report.html"]
    assert len(pd.read_csv(io.BytesIO(files["errors.csv"]))) == 1


def test_the_reports_command_repeats_the_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    settings = {"methods": "em", "components": 2, "seeds": 1, "test_seconds": [0.5, "whole"], "snr_db": 20}
    first = compare(
        **settings, train_seconds=5, options={"em.tol": 0.01}, front_end={"deltas": 0}, same_features=True
    )
    answer = CliRunner().invoke(app, shlex.split(wording.command_line(first))[1:])
    assert answer.exit_code == 0
    assert repr(first) in answer.stdout
    assert json.loads((tmp_path / "results/settings.json").read_text())["settings"] == first.about["settings"]
    names = {}
    exec(wording.python_lines(first), names)
    pd.testing.assert_frame_equal(names["results"].errors, first.errors)
