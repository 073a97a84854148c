import json

import pytest

from hpso_core.apps.home import entries, home_html
from hpso_core.files import shipped

NOTEBOOKS = shipped("notebooks")


def test_new_notebooks_appear_in_order_with_their_titles_as_text(tmp_path):
    for path, metadata in {
        "lessons/02 é": {"title": "<b>x</b>"},
        "lessons/01": {},
        "dashboards/a": {"hpso": {"order": 2}},
        "dashboards/b": {"hpso": {"order": 1}},
        "dashboards/home": {},
    }.items():
        (tmp_path / path).parent.mkdir(exist_ok=True)
        (tmp_path / f"{path}.ipynb").write_text(json.dumps({"metadata": metadata}))
    assert [entry.name for entry in entries(tmp_path)] == ["b", "a", "01", "02 é"]
    assert '"../lessons/02%20%C3%A9.ipynb"><strong>&lt;b&gt;x&lt;/b&gt;' in home_html(tmp_path)


@pytest.mark.parametrize("entry", entries(NOTEBOOKS), ids=lambda entry: entry.name)
def test_each_shipped_notebook_has_a_line_a_picture_and_a_way_home(entry):
    assert entry.line
    assert entry.thumbnail(NOTEBOOKS).exists(), f"Run: python -m scripts.screenshots {entry.name}"
    assert "home.ipynb)" in (NOTEBOOKS / entry.path).read_text(encoding="utf-8")
