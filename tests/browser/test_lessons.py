"""Lessons work as served pages. A few stand for all, whose code tests/notebooks runs."""

import re
import shutil

import nbformat
import pytest
from playwright.sync_api import expect

from hpso_core.apps.home import entries
from hpso_core.files import shipped
from tests.browser.driver import SERVE, finish_lesson, nudge, running, settle

SERVED, SLOW = ("01", "05", "08"), ("08",)
LESSONS = [entry.name for entry in entries(shipped("notebooks")) if entry.name.startswith(SERVED)]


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


def test_a_lesson_scrolls_and_prints_as_a_page_does(visit):
    page = visit("lessons/02-em-and-why-it-gets-stuck")
    finish_lesson(page)
    page.mouse.move(5, 300)  # in the margin
    page.mouse.wheel(0, 3000)
    page.wait_for_function("scrollY >= 3000")
    page.keyboard.press("PageDown")
    page.wait_for_function("scrollY > 3500")
    link = page.get_by_role("link").last
    assert link.evaluate(
        "link => link.getBoundingClientRect().bottom < document.body.getBoundingClientRect().bottom"
    )
    assert len(re.findall(rb"/Type /Page\b", page.pdf())) > 8


@pytest.mark.parametrize("name", LESSONS)
def test_a_lesson_shows_its_mathematics_and_follows_its_controls(visit, name):
    page = visit(f"lessons/{name}")
    expect(page.locator("mjx-container").first).to_be_visible()
    expect(page.locator("mjx-merror")).to_have_count(0)

    figure = page.locator(".hpso-live").first
    image = figure.locator(".hpso-canvas img")
    source = image.get_attribute("src")
    nudge(figure.locator(".hpso-control").first)
    expect(image).not_to_have_attribute("src", source)
    finish_lesson(page)
    settle(page)
    expect(page.get_by_text("There was an error")).to_have_count(0)
    expect(page.locator(".hpso-error")).to_have_count(0)

    solution = page.locator("details", has=page.get_by_text("Solution", exact=True)).first
    answer = solution.locator("p, pre").first
    expect(answer).to_be_hidden()
    solution.locator("summary").click()
    expect(answer).to_be_visible()
