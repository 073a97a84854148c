"""Whatever a visitor does, in any order and at any speed, a page shows what ran."""

import io
import random
import time
from dataclasses import replace

import ipywidgets as widgets
import numpy as np
import pandas as pd
import pytest

from hpso_core.apps.canvas import Canvas
from hpso_core.apps.controls import Slider
from hpso_core.apps.convergence import Convergence
from hpso_core.apps.dashboard import prepared
from hpso_core.apps.experiment import Experiment
from hpso_core.apps.parameter_map import MapPage
from hpso_core.apps.studio import Studio
from hpso_core.apps.swarm import Swarm
from hpso_core.apps.transfer import Download, Upload
from hpso_core.apps.warm import Preparation
from hpso_core.speech.corpus.tables import csv_bytes
from tests.apps.visitor import download, is_stale, opened, tell, upload, walk
from tests.sounds import zip_bytes
from tests.talkers import speech

SWARM = {"max_iter": 1, "population": 2, "em_steps": 1}
SMALL = {
    Convergence: SWARM | {"seconds": 1, "n_components": 2},
    Swarm: SWARM,
    MapPage: SWARM | {"seeds": 1},
    Experiment: {"max_iter": "1", "components": "2", "test_seconds": "2"},
    Studio: {"n_components": 2},
}
SLOW = (
    "Restore the paper's settings",
    "Report",
    "All files",
    "PDF",
    "Equal work",
    "HPSO+",
    "Committee",
    "GMM-UBM",
)


def files_for(kind):
    broken = [("broken.zip", b"PK" + bytes(99)), ("empty.csv", b"")]
    if kind is Studio:
        return [*broken, *((f"{name}.wav", speech(name).wav_bytes()) for name in ("Russian", "French"))]
    if kind is Experiment:
        takes = {
            f"{name}/{take}.wav": speech(name, seconds=3, first=take).wav_bytes()
            for name in ("Russian", "French")
            for take in range(3)
        }
        return [*broken, ("pair.zip", zip_bytes(takes))]
    return [*broken, ("points.csv", csv_bytes(pd.DataFrame(np.random.default_rng(0).normal(size=(40, 3)))))]


def do_something(page, rng, files):
    kinds = (widgets.Button, Slider, widgets.Dropdown, widgets.ToggleButtons, widgets.Checkbox, widgets.Text)
    kind = rng.choice([widgets.Button, *kinds, Upload, Download, Canvas])
    found = [
        each
        for each in walk(page.frame)
        if isinstance(each, kind) and getattr(each, "description", getattr(each, "label", "")) not in SLOW
    ]
    if not found:
        return
    control = rng.choice(found)
    if kind is widgets.Button:
        control.click()
    elif kind is Slider:
        control.value = min(control.max, control.min + rng.randrange(2) * control.step)
    elif kind is widgets.Checkbox:
        control.value = not control.value
    elif kind is widgets.Text:
        before, control.value = control.value, rng.choice(["1", "2", "many"])
        if control.value == "many" and rng.random() < 0.5:
            check(page)
        control.value = "1" if before == "1" else before
    elif kind is Upload:
        upload(control, *rng.choice(files))
    elif kind is Download:
        tell(control, {})
    elif kind is Canvas:
        room = {"width": rng.choice([358, 940]), "density": 1}
        tell(
            control.screen,
            room if rng.random() < 0.3 else {"x": rng.uniform(0.1, 0.4), "y": rng.uniform(0.2, 0.9)},
        )
    elif control.options:
        control.index = rng.randrange(len(control.options))


def check(page):
    """Returns whether a result was on show."""
    page.stop()
    page.worker.wait()
    said, shown = page.status.text, page.shown
    assert "went wrong" not in said and not said.endswith("…")
    if not page.is_current:
        assert is_stale(page) or not (page.canvas.picture() or page.code.text)
        assert download(page, "CSV") is None and download(page, "PNG") is None
        return False
    assert not is_stale(page) and shown.inputs == page.view.inputs()
    assert said == shown.sentence() or page.status.is_error
    assert page.code.text == "\n".join(shown.code())
    if page.canvas.picture() and page.canvas.room[0] >= 940 and shown.finished:
        afresh = Canvas()
        afresh.show(replace(shown).figure())
        assert afresh.picture() == page.canvas.picture()
    if saved := download(page, "CSV"):
        assert saved == (f"{shown.name}{'-unfinished' * (not shown.finished)}.csv", csv_bytes(shown.table()))
    return True


@pytest.mark.parametrize("seed", [0, 1])
@pytest.mark.parametrize("kind", SMALL)
def test_any_sequence_of_actions_leaves_a_page_that_shows_what_ran(kind, seed, caplog):
    page, rng, files = opened(kind, **SMALL[kind]), random.Random(seed), files_for(kind)
    assert check(page)
    for _ in range(6):
        for _ in range(rng.randint(1, 8)):
            do_something(page, rng, files)
            time.sleep(rng.choice([0, 0, 0.01, 0.15]))
        check(page)
    assert "A page failed" not in caplog.text


@pytest.mark.parametrize(
    ("kind", "tab", "table"),
    [
        (Convergence, "One race", "race.history()"),
        (Convergence, "Many seeds", "seeds.table()"),
        (Convergence, "Identify all speakers", "results.errors"),
        (Swarm, "Watch the swarm", "replay.history()"),
        (Swarm, "The landscape", "replay.history()"),
        (MapPage, None, "grid.table()"),
        (Experiment, None, "results.errors"),
    ],
)
def test_the_python_lines_give_the_csv_and_a_stopped_change_withholds_both(kind, tab, table):
    page = opened(kind, **SMALL[kind] | {"w": 0.4, "c1": 1})
    if tab:
        page.tabs.label = tab
    page.result()
    exec(page.code.text, names := {})
    repeated, saved = (
        pd.read_csv(io.BytesIO(each)) for each in (csv_bytes(eval(table, names)), download(page, "CSV")[1])
    )
    assert len(saved) > 1
    pd.testing.assert_frame_equal(
        *(each.drop(columns="seconds", errors="ignore") for each in (repeated, saved))
    )

    def change_and_stop():  # as an errand, so that no step of the new run comes between them
        page.controls.set(c2=2)
        page.stop()

    page.worker.errand(change_and_stop)
    page.worker.wait()
    assert is_stale(page) and page.status.text.startswith("Stopped before there was a result")
    assert download(page, "CSV") is None and "nothing to save" in page.status.text
    page.controls.set(c2=0.5)
    assert page.result().finished and not is_stale(page)


def test_a_page_opens_on_the_result_that_was_prepared_for_it(monkeypatch):
    monkeypatch.setattr("hpso_core.apps.warm.DASHBOARDS", ["convergence:Convergence", "studio:Studio"])
    monkeypatch.setattr(widgets.Widget, "close_all", lambda: None)  # other tests' widgets
    try:
        Preparation().run()
        assert opened(Convergence).shown.value is prepared["Convergence"].value
        assert opened(Studio).shown.answer is prepared["Speaker studio"].answer
        assert opened(Convergence, seconds=1).shown.value is not prepared["Convergence"].value
    finally:
        prepared.clear()
