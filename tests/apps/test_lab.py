import shutil
from pathlib import Path

import nbformat
import pytest

from hpso_core.apps.assets import WIDGET
from hpso_core.apps.player import Player
from hpso_core.apps.server import copies
from hpso_core.apps.server.copies import copy_notebooks
from hpso_core.apps.server.lab import without_widgets
from hpso_core.errors import HPSOError
from hpso_core.files import shipped

LESSON = "lessons/01-from-k-means-to-mixtures.ipynb"


def change(path, source=None, **cell_values):
    notebook = nbformat.read(path, 4)
    notebook.cells[1].update(cell_values, source=source or notebook.cells[1].source)
    nbformat.write(notebook, path)


@pytest.fixture
def release(tmp_path, monkeypatch):
    """`release(text)` publishes a version whose first lesson has this text."""
    source = shutil.copytree(shipped("notebooks"), tmp_path / "shipped")
    monkeypatch.setattr(copies, "shipped", lambda _: source)
    return lambda text: change(source / LESSON, text)


def lessons(folder):
    paths = (folder / "lessons").glob("01*")
    return {path.stem.partition("mixtures")[2]: nbformat.read(path, 4).cells[1].source for path in paths}


def test_a_second_copy_keeps_edits_and_brings_back_what_is_missing(tmp_path):
    copy_notebooks(tmp_path)
    edited, removed = tmp_path / "dashboards/convergence.ipynb", tmp_path / "dashboards/home.ipynb"
    edited.write_text("mine")
    removed.unlink()
    assert copy_notebooks(tmp_path) == []
    assert removed.exists() and edited.read_text() == "mine"


def test_a_copy_that_was_only_run_is_updated(tmp_path, release):
    copy_notebooks(mine := tmp_path / "mine")
    change(mine / LESSON, outputs=[], execution_count=99)
    release("second")
    assert copy_notebooks(mine) == [f"Updated {LESSON}, which you had not edited."]
    assert lessons(mine) == {"": "second"}


def test_an_edited_copy_gets_each_newer_lesson_beside_it_once(tmp_path, release):
    copy_notebooks(mine := tmp_path / "mine")
    change(mine / LESSON, "my answer")
    for version in ("second", "third"):
        release(version)
        (said,) = copy_notebooks(mine)
        assert said.endswith("mixtures (new).ipynb") and copy_notebooks(mine) == []
        assert lessons(mine) == {"": "my answer", " (new)": version}
    change(mine / LESSON.replace(".", " (new)."), "my second answer")
    release("fourth")
    copy_notebooks(mine)
    assert lessons(mine) == {"": "my answer", " (new)": "my second answer", " (new 2)": "fourth"}


@pytest.mark.parametrize("edited", [False, True])
def test_a_copy_from_the_first_release_is_recognised_without_a_record(tmp_path, edited):
    old = tmp_path / "lessons/research.ipynb"
    old.parent.mkdir()
    shutil.copy(Path(__file__).parent / "saved/research-0.1.0.ipynb", old)
    if edited:
        change(old, 'CORPUS = "mine"')
    before = old.read_bytes()
    copy_notebooks(tmp_path)
    newest = old.with_stem("research (new)") if edited else old
    assert newest.read_bytes() == (shipped("notebooks") / "lessons/research.ipynb").read_bytes()
    assert (old.read_bytes() == before) == edited


def test_a_file_in_place_of_the_folder_gets_a_message(tmp_path):
    (tmp_path / "taken").touch()
    with pytest.raises(HPSOError, match="Choose another folder"):
        copy_notebooks(tmp_path / "taken")


def test_only_our_own_dead_widgets_give_way_to_their_pictures():
    def kept(text, **metadata):
        data = {WIDGET: {"model_id": "gone"}, "text/plain": text, "image/png": "x"}
        notebook = {"metadata": metadata, "cells": [{"outputs": [{"data": data}]}, {}]}
        without_widgets({"type": "notebook", "content": notebook})
        return WIDGET in data

    assert not kept("A live figure") and not kept(["<hpso_core.apps.player.Player object>"])
    assert not kept(Player()._repr_mimebundle_()[0]["text/plain"])
    assert kept("IntSlider(value=0)") and kept("A live figure", widgets={})
