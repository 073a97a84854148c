"""Every lesson works as a served page."""

import re
import shutil

import nbformat
import pytest
from playwright.sync_api import expect

from hpso_core.apps.home import entries
from hpso_core.files import shipped
from tests.browser.driver import SERVE, running, settle

SLOW = ("04", "06", "07", "08")
LESSONS = [entry.name for entry in entries(shipped("notebooks")) if entry.name[0].isdigit()]


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """The `SLOW` lessons keep their text here, but only their opening code. tests/notebooks runs it all."""
    folder = shutil.copytree(shipped("notebooks"), tmp_path_factory.mktemp("served") / "notebooks")
    for path in (path for number in SLOW for path in folder.glob(f"lessons/{number}-*")):
        lesson = nbformat.read(path, 4)
        first = next(
            n for n, cell in enumerate(lesson.cells) if cell.cell_type == "code" and "live(" in cell.source
        )
        lesson.cells[first + 1 :] = [
            cell for cell in lesson.cells[first + 1 :] if cell.cell_type == "markdown"
        ]
        nbformat.write(lesson, path)
    with running("-c", SERVE, str(folder), "3600") as started:
        yield started


def move_first_control(figure):
    control = figure.locator(".hpso-control").first
    kind = control.get_attribute("class")
    if "widget-dropdown" in kind:
        control.locator("select").select_option(
            index=control.locator("select").evaluate("s => +!s.selectedIndex")
        )
    elif "widget-toggle-buttons" in kind:
        control.locator("button:not(.mod-active)").first.click()
    elif "widget-checkbox" in kind:
        control.locator("input").click()
    else:
        handle = control.get_by_role("slider")
        at_start = handle.get_attribute("aria-valuenow") == handle.get_attribute("aria-valuemin")
        handle.press("End" if at_start else "Home")
        expect(handle).not_to_have_css("background-color", "rgba(0, 0, 0, 0)")


def test_a_lesson_shows_its_title_and_picture_while_it_starts(visit, server):
    page = visit()
    page.goto(server.url("lessons/02-em-and-why-it-gets-stuck"), wait_until="commit")
    loading = page.locator("#loading")
    expect(loading.locator("img")).to_be_visible()
    expect(loading).to_contain_text(re.compile("gets stuck.*Starting", re.S))
    expect(page.locator(".hpso-live").first).to_be_visible()
    expect(loading).to_have_count(0)


@pytest.mark.parametrize("name", LESSONS)
def test_a_lesson_shows_its_mathematics_and_follows_its_controls(visit, name):
    page = visit(f"lessons/{name}")
    expect(page.locator("mjx-container").first).to_be_visible()
    expect(page.locator("mjx-merror")).to_have_count(0)

    figure = page.locator(".hpso-live").first
    image = figure.locator(".hpso-canvas img")
    before = image.get_attribute("src")
    move_first_control(figure)
    expect(image).not_to_have_attribute("src", before)
    settle(page)
    expect(page.locator(".hpso-error")).to_have_count(0)

    solution = page.locator("details", has=page.get_by_text("Solution", exact=True)).first
    answer = solution.locator("p, pre").first
    expect(answer).to_be_hidden()
    solution.locator("summary").click()
    expect(answer).to_be_visible()
