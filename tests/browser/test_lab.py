"""The student's own copy, in JupyterLab."""

import os
import time
from pathlib import Path

import nbformat
import pytest
from playwright.sync_api import expect

from hpso_core.apps.home import TITLE
from tests.browser.driver import running
from tests.talkers import speech

ASK_KERNEL = """([kernel, code]) => new Promise((done) => {
    const socket = new WebSocket(`ws://${location.host}/api/kernels/${kernel}/channels?session_id=${Math.random()}`);
    socket.onopen = () => socket.send(JSON.stringify({
        header: {msg_id: `${Math.random()}`, msg_type: "execute_request", session: "test", version: "5.3"},
        parent_header: {}, metadata: {}, channel: "shell",
        content: {code: "", silent: true, user_expressions: {answer: code}}}));
    socket.onmessage = ({data}) => {
        const answer = typeof data === "string" && JSON.parse(data).content.user_expressions?.answer;
        if (answer) done(answer.data["text/plain"], socket.close());
    };
})"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("lab") / "mes leçons"


@pytest.fixture(scope="module")
def server(folder):
    own = {name: str(folder.parent / name) for name in ("JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR")}
    with running("-m", "hpso_core", "lab", str(folder), "--no-browser", env=os.environ | own) as lab:
        yield lab


def menu(page, *labels):
    page.get_by_role("menuitem", name=labels[0], exact=True).click()
    page.locator(".lm-Menu-itemLabel").get_by_text(labels[1], exact=True).click()


def run_all(page):
    # Not the toolbar's indicator: that says idle before there is a kernel to run the cells.
    expect(page.get_by_text("Python 3 | Idle")).to_be_visible()
    menu(page, "Run", "Run All Cells")


def test_a_lesson_that_was_run_and_saved_reopens_with_its_pictures(visit, folder, server):
    page, lesson = visit(), next(folder.glob("lessons/01*"))
    expect(page.locator(".jp-Notebook .jp-Cell").first).to_be_visible()
    assert lesson.name in page.url
    before = lesson.read_bytes()
    run_all(page)
    expect(page.locator(".jp-InputPrompt", has_text="*")).to_have_count(0)
    expect(page.locator(".hpso-live").last).to_be_attached()
    stretch = page.get_by_role("slider", name="Stretch")
    stretch.press("ArrowRight")
    expect(stretch).to_have_value("6.5")
    menu(page, "File", "Save Notebook")
    while lesson.read_bytes() == before:
        page.wait_for_timeout(50)
    menu(page, "Kernel", "Shut Down Kernel")
    expect(page.get_by_text("No Kernel").first).to_be_visible()

    page.goto(f"{server.origin}/lab/workspaces/later/tree/lessons/{lesson.name}")
    expect(page.locator(".jp-Cell").nth(1).locator(".jp-RenderedImage img")).to_be_attached()
    assert "widget-view" not in lesson.read_text(encoding="utf-8")
    assert "image/png" in nbformat.read(lesson, 4).cells[1].outputs[0].data


def test_a_dashboard_hands_over_its_result_and_forgets_its_sound_when_closed(visit, server):
    page = visit()
    # In a workspace of its own, so that restoring the lesson's tab cannot take the focus.
    page.goto(f"{server.origin}/lab/workspaces/own/tree/dashboards/studio.ipynb")
    expect(page.locator(".jp-RenderedImage img").first).to_be_visible()
    run_all(page)
    expect(page.locator(".jp-RenderedText", has_text="French leads")).to_be_attached()
    file = {"name": "Ana.wav", "mimeType": "audio/wav", "buffer": speech("Russian").wav_bytes()}
    page.locator(".hpso-side input[multiple]").set_input_files(file)
    expect(page.get_by_label("Rename Ana")).to_be_attached()

    page.get_by_role("link", name="← Home").click()
    expect(page.get_by_role("heading", name=TITLE)).to_be_visible()
    page.get_by_role("link", name="Convergence").click()
    expect(page.get_by_role("tab", name="convergence.ipynb")).to_be_visible()
    assert visit.last.questions == []  # as there would be if a link had reloaded the Lab

    def enrolled():
        sessions = page.request.get(f"{server.origin}/api/sessions?token={server.token}").json()
        kernel = next(each["kernel"]["id"] for each in sessions if "studio" in each["path"])
        return page.evaluate(ASK_KERNEL, [kernel, "page.dashboard.roster.names"])

    assert "Ana" in enrolled()
    links = [Path(word) for kernel in server.kernels() for word in kernel.cmdline() if word.endswith(".json")]
    assert links and all("curve_secretkey" in link.read_text() for link in links)  # voices travel encrypted
    page.get_by_role("tab", name="studio.ipynb").locator(".lm-TabBar-tabCloseIcon").click()
    page.get_by_role("button", name="Discard").click()
    deadline = time.monotonic() + 60
    while "Ana" in enrolled():
        assert time.monotonic() < deadline
        page.wait_for_timeout(300)
