"""A user's own `Method` in races, comparisons, model files and commands."""

import importlib
import subprocess
import sys

import numpy as np
import pytest
from matplotlib.colors import to_hex

from hpso_core import HPSOError, Method, Race, Results, SpeakerID, compare, fit
from hpso_core.experiments import wording
from hpso_core.experiments.comparison import workers
from hpso_core.experiments.fairness import fair_options
from hpso_core.user_code import UserCode
from tests import reference
from tests.own_methods import RING, SHAKE, WOLVES, shake, wolves

CORPUS = {
    name: [reference.clusters(seed, 300, 3)[start::3] for start in range(3)]
    for seed, name in enumerate("abc")
}
QUICK = {"components": 3, "seeds": 1, "test_seconds": 0.2, "options": {"max_passes": 130}}
CELL = """
STRIDE = {stride}

def towards(leader, positions):
    return {sign}(leader - positions)

def move(swarm, rng):
    return swarm.positions + STRIDE * towards(swarm.leader, swarm.positions)
"""


def from_cell(stride=0.5, sign="", before=""):
    """As a notebook makes it: in no module that a worker could import."""
    space = {"__name__": "__main__"}
    exec(compile(before + CELL.format(stride=stride, sign=sign), f"<cell {len(before)}>", "exec"), space)
    return Method(move=space["move"], name="Mine")


@pytest.fixture(scope="module")
def results():
    odd = Method(trainer=shake, name="NA", colour="#123456"), Method(move=wolves, name="R&D_$x$ <b>")
    return compare(CORPUS, methods=["em", "hpso", "restarts", WOLVES, RING, *odd], **QUICK)


def test_every_method_gets_hpsos_work_and_is_tested_against_its_rivals(results):
    passes = results.training.set_index("method").passes
    assert passes.hpso == passes.Wolves == 130
    assert passes[RING.name] == 4 + 5 * 24
    assert 123 < passes.NA <= 130
    for name in ("Wolves", RING.name, "NA"):
        assert set(results.tests[results.tests.method == name].rival) == {"em", "hpso", "restarts"}
    assert not results.about["uneven"]


def test_names_and_colours_survive_the_folder_and_the_report(results, tmp_path):
    results.save(tmp_path)
    loaded = Results.load(tmp_path)
    assert loaded.table().equals(results.table())
    assert "…" not in loaded.table().to_numpy()
    assert "<b>" not in (tmp_path / "report.html").read_text("utf-8")
    assert r"R\&D\_\$x\$ \textless{}b" in (tmp_path / "table.tex").read_text("utf-8")
    lines, labels = loaded.plot("det").axes[0].get_legend_handles_labels()
    colours = {label: to_hex(line.get_color()) for line, label in zip(lines, labels, strict=True)}
    assert len(set(colours.values())) == 7
    assert colours["NA"] == "#123456"


def test_the_reports_python_repeats_the_run(results):
    code = wording.python_lines(results).replace(f"compare({results.about['sources'][0]!r}", "compare(CORPUS")
    exec(code, space := {"CORPUS": CORPUS, "wolves": wolves, "shake": shake})
    assert space["results"].fits.train_likelihood.equals(results.fits.train_likelihood)


def test_a_methods_own_settings_stand_and_an_uneven_one_is_told():
    falling = Method("hpso", name="Falling", w=0.9, max_iter=5)
    options = fair_options(["hpso", falling, WOLVES], {"w": 0.3, "max_iter": 2, "Wolves.population": 2})
    assert options["Falling"] == {"method": falling}
    assert options["Wolves"] == {"method": WOLVES, "population": 2, "max_passes": 130, "max_iter": 10}
    found = compare(CORPUS, methods=["hpso", falling], **QUICK | {"options": {"max_iter": 1}})
    assert "Falling.max_iter is set for one method alone" in wording.summary(found)


@pytest.mark.parametrize("twin", [Method(move=wolves, name="hpso"), Method(trainer=shake, name="Wolves")])
def test_two_methods_cannot_share_a_name(twin):
    with pytest.raises(HPSOError, match="Two methods are called"):
        compare(CORPUS, methods=[WOLVES, twin])


def test_an_own_parameter_can_be_swept():
    found = compare(CORPUS, methods=["em", WOLVES], sweep={"pull": [0.5, 2]}, **QUICK)
    assert list(found.table().index) == ["EM", "Wolves, pull=0.5", "Wolves, pull=2"]
    assert found.training.train_likelihood.is_unique


def test_only_an_unchanged_function_is_served_its_old_fits(tmp_path):
    def reused(method):
        found = compare(CORPUS, methods=[method], folder=tmp_path, keep_fits=True, overwrite=True, **QUICK)
        return found.about["reused_fits"]

    assert [reused(from_cell()), reused(from_cell(before="\n\n")), reused(from_cell(stride=0.6))] == [0, 3, 0]


def test_a_fingerprint_follows_all_that_a_function_uses(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)

    def of(function):
        return UserCode(function, [function]).fingerprint

    def with_helper(value, source):
        (tmp_path / "my_helper.py").write_text(f"def size(): return {value}")
        sys.modules.pop("my_helper", None)
        importlib.invalidate_caches()
        exec(source, space := {"__name__": "__main__"})
        return of(space["move"])

    assert of(from_cell().move) != of(from_cell(sign="-").move)
    assert len({of((lambda table: lambda swarm, rng: table)(np.arange(size))) for size in (3, 3, 4)}) == 2
    for source in (
        "import my_helper\ndef move(): my_helper.size()",
        "lazy import my_helper, not_installed\ndef move(): my_helper.size()",
        "lazy from my_helper import size\ndef move(): size()",
        "def move():\n import my_helper",
    ):
        assert with_helper(1, source) == with_helper(1, source) != with_helper(2, source)


def test_a_function_from_a_cell_runs_in_processes_and_on_dask(monkeypatch):
    distributed = pytest.importorskip("distributed")
    run = {"methods": [from_cell(), SHAKE], **QUICK}
    expected = compare(CORPUS, **run).fits.train_likelihood
    with distributed.LocalCluster(n_workers=1, dashboard_address=None, host="127.0.0.1") as cluster:
        assert compare(CORPUS, scheduler=cluster.scheduler_address, **run).fits.train_likelihood.equals(
            expected
        )
    monkeypatch.setattr(workers, "FEW_TASKS", 0)
    assert compare(CORPUS, jobs=2, **run).fits.train_likelihood.equals(expected)


def test_a_race_takes_any_methods():
    X, held_out, _ = CORPUS["a"]
    race = Race(X, held_out, 3, 1, methods=[WOLVES, SHAKE, RING, "de", "hpso-ensemble"], max_iter=4).run()
    ends = race.results()
    assert list(ends) == ["em", "hpso", "Wolves", "Shake", RING.name, "de", "hpso-ensemble"]
    assert ends["Wolves"].log_likelihood == fit(X, 3, method=WOLVES, seed=1, max_iter=4).log_likelihood
    assert max(end.passes for end in ends.values()) == ends["de"].passes == 250
    assert len({line.get_color() for line in race.plot().training.lines}) == 7


def test_a_saved_model_holds_no_code_and_still_identifies():
    mine = from_cell()
    system = SpeakerID(mine, 3, max_iter=2).enrol(CORPUS)
    content, clips = system.to_bytes(), [own[0] for own in CORPUS.values()]
    assert b"STRIDE" not in content
    loaded = SpeakerID.load(SpeakerID.load(content).to_bytes())
    assert loaded.method == "Mine"
    assert loaded.identify(clips).equals(system.identify(clips))
    newcomer = {"d": reference.clusters(9, 200, 3)}
    with pytest.raises(HPSOError, match="give it again"):
        loaded.enrol(newcomer)
    again = SpeakerID.load(content, method=mine).enrol(newcomer)
    assert again.scores(clips).equals(system.enrol(newcomer).scores(clips))


def test_a_built_in_method_with_its_own_settings_is_saved_whole():
    system, newcomer = SpeakerID(RING, 3, max_iter=2).enrol(CORPUS), {"d": reference.clusters(9, 200, 3)}
    loaded = SpeakerID.load(system.to_bytes()).enrol(newcomer)
    np.testing.assert_array_equal(loaded.models["d"].means, system.enrol(newcomer).models["d"].means)


def test_the_command_loads_a_move_from_a_file_and_resumes_it(tmp_path):
    (tmp_path / "mine.py").write_text(CELL.format(stride=0.5, sign=""))
    command = (
        "compare japanese-vowels --method em,mine:move --components 2 --seeds 1 --set max_iter=1 --keep-fits"
    )
    arguments = [sys.executable, "-P", "-m", "hpso_core", *command.split()]
    for reused in (0, 18):
        said = subprocess.run(arguments, cwd=tmp_path, capture_output=True, text=True, check=True).stdout
        assert f"Reused {reused} of 18 fits" in said
    assert "--method em,mine:move" in (tmp_path / "results/report.html").read_text("utf-8")
