"""Every notebook runs, and every lesson keeps the rules of the course."""

import re
from itertools import pairwise

import nbformat
import pytest

from hpso_core.files import shipped
from hpso_core.mixture.engine.compiling import COMPILING
from scripts.refresh_notebooks import KEPT, execute, notebook_paths
from tests.notebooks.conventions import SOLUTION, checker, unchecked_numbers, with_assertions


def each(paths):
    return pytest.mark.parametrize("notebook", paths, ids=[path.stem for path in paths], indirect=True)


every_notebook = each(notebook_paths())
every_lesson = each([path for path in notebook_paths() if path.name[0].isdigit()])


@pytest.fixture
def notebook(request):
    return nbformat.read(request.param, 4)


def cells(notebook, kind):
    return [cell for cell in notebook.cells if cell.cell_type == kind]


def outputs(notebook):
    return [output for cell in cells(notebook, "code") for output in cell.outputs]


def is_live(cell):
    return cell.cell_type == "code" and re.search(r"^live\(", cell.source, re.MULTILINE)


@each([path for path in notebook_paths() if path.parent.name == "lessons"])  # tests/browser runs the rest
def test_it_runs_with_its_solutions_and_its_claims_hold(notebook):
    notebook.cells = list(with_assertions(notebook.cells))
    execute(notebook)
    said = [output.text for output in outputs(notebook) if output.get("name") == "stderr"]
    assert set("".join(said).splitlines()) <= {COMPILING}


@every_notebook
def test_it_is_saved_with_fresh_and_plain_outputs(notebook):
    nbformat.validate(notebook)
    counts = [cell.execution_count for cell in cells(notebook, "code")]
    assert counts == list(range(1, len(counts) + 1)), "Run python -m scripts.refresh_notebooks"
    assert "widgets" not in notebook.metadata
    assert not any("execution" in cell.metadata for cell in notebook.cells)
    for output in outputs(notebook):
        data = output.get("data", {})
        assert set(data) <= set(KEPT)
        text = output.get("text", "") + "".join(data[kind] for kind in data if kind.startswith("text/"))
        assert not re.search(r"data:audio| at 0x|(?<![\w.:/<])/\w+/\w+|\b[A-Z]:\\", text), text


@every_notebook
def test_it_imports_from_few_of_the_packages_modules(notebook):
    code = "\n".join(cell.source for cell in notebook.cells)
    assert 1 <= len(set(re.findall(r"^(?:from|import) (hpso_core\S*)", code, re.MULTILINE))) <= 5


def test_the_notebooks_are_small():
    assert sum(path.stat().st_size for path in shipped("notebooks").rglob("*.ipynb")) < 10_000_000


@every_lesson
def test_it_opens_with_a_question_and_a_live_figure_then_its_aims(notebook):
    assert notebook.metadata.title and notebook.metadata.hpso.line
    assert notebook.cells[0].source.startswith("[← Home](../dashboards/home.ipynb)")
    assert "?" in notebook.cells[0].source
    first = next(index for index, cell in enumerate(notebook.cells) if cell.get("outputs"))
    assert is_live(notebook.cells[first])
    assert any("be able to" in cell.source for cell in notebook.cells[first + 1 : first + 3])


@every_lesson
def test_it_has_live_figures_that_leave_pictures(notebook):
    figures = list(filter(is_live, notebook.cells))
    assert len(figures) >= 2
    assert all("image/png" in cell.outputs[-1].data for cell in figures)


@every_lesson
def test_it_has_three_exercises_with_folded_solutions(notebook):
    solutions = [cell.source for cell in cells(notebook, "markdown") if SOLUTION in cell.source]
    assert len(solutions) >= 3
    assert all("<details>" in source and "</details>" in source for source in solutions)


@every_lesson
def test_its_cells_are_short(notebook):
    assert [cell.source for cell in cells(notebook, "code") if len(cell.source.splitlines()) > 20] == []


@every_lesson
def test_every_number_in_its_prose_is_checked(notebook):
    assert [number for cell in cells(notebook, "markdown") for number in unchecked_numbers(cell)] == []


@every_lesson
def test_its_links_lead_somewhere(notebook):
    links = [link for cell in notebook.cells for link in re.findall(r"\]\((\S+?\.ipynb)\)", cell.source)]
    assert [link for link in links if not (shipped("notebooks") / "lessons" / link).exists()] == []


@every_lesson
def test_its_hints_are_folded_away(notebook):
    for exercise, after in pairwise(notebook.cells):
        if exercise.cell_type == "code" and checker(exercise):
            assert "hint" not in exercise.source and after.source.startswith("<details><summary>Hint")


@every_notebook
def test_no_folder_can_take_the_place_of_its_bundled_voices(notebook):
    assert not re.search(
        r"""(compare|enrol|load_corpus)\(["']voices""", "".join(cell.source for cell in notebook.cells)
    )


@pytest.mark.parametrize("methods", [["em"], ["ubm", "committee"]])
def test_the_research_notebook_runs_with_any_methods(methods, capsys):
    notebook, names = nbformat.read(shipped("notebooks") / "lessons/research.ipynb", 4), {}
    for cell in cells(notebook, "code"):
        exec(cell.source, names)
        names.get("SETTINGS", {}).update(methods=methods, components=2)
    assert ("only one method" if len(methods) == 1 else "no training curves") in capsys.readouterr().out
