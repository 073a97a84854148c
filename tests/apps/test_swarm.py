import numpy as np

from hpso_core import Replay, preset
from hpso_core.apps.swarm import Swarm
from hpso_core.apps.swarm.words import stage_sentence
from tests.apps.visitor import click, opened, press, upload

QUICK = {"max_iter": 1, "population": 2}


def test_only_the_chosen_columns_must_be_sound_and_choosing_keeps_m(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows = np.random.default_rng(0).normal(size=(30, 4)).round(3)
    lines = [f"5%,{a},{'' if row in (3, 9) else b},{c},{d}" for row, (a, b, c, d) in enumerate(rows)]
    (tmp_path / "mine.csv").write_text("\n".join(["share,a,b,c,d", *lines]))
    page = opened(Swarm, **QUICK)
    upload(page.data.upload, "mine.csv", (tmp_path / "mine.csv").read_bytes())
    np.testing.assert_array_equal(page.result().value.X, rows[:, [0, 2]])

    page.controls.set(n_components=2)
    page.data.up.value = "d"
    assert page.result().value.n_components == 2
    exec(page.code.text, names := {})
    np.testing.assert_array_equal(names["X"], rows[:, [0, 3]])
    for column, cause in {"b": "line 5: b is ''", "share": "share is '5%'"}.items():
        page.data.up.value = column
        page.worker.wait()
        assert cause in page.status.text


def test_every_step_has_a_caption_of_its_own():
    replay = Replay(preset("nested").X, 4, max_iter=2).run()
    said = [stage_sentence(replay, index) for index in range(len(replay.shots))]
    assert len(set(said)) == len(said) and said[6].startswith("Iteration 1, step 2 of 5")


def test_undo_puts_a_moved_cross_back_and_brings_back_cleared_ones():
    page = opened(Swarm, **QUICK, n_components=2)
    page.tabs.label = "Beat the swarm"
    page.result()
    for point in [(-2, 0), (2, 0), (3, 1)]:
        click(page, *point)
    assert page.shown.inputs["means"] == [[-2, 0], [3, 1]]
    press(page, "Undo")
    assert page.shown.inputs["means"] == [[-2, 0], [2, 0]]
    press(page, "Clear")
    page.view.undo()
    page.view.undo()
    assert page.result().inputs["means"] == [[-2, 0]]
