"""The server and the toolkit, on a sample page and lesson in a read-only folder with an awkward name."""

import asyncio
import hashlib
import io
import json
import socket
import subprocess
import sys
import urllib.error
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace
from uuid import uuid4

import nbformat
import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect
from tornado.httpclient import HTTPClientError
from tornado.websocket import websocket_connect

from hpso_core.apps.server import own_addresses
from tests.browser.driver import (
    SERVE,
    control,
    download,
    picture,
    press,
    running,
    set_control,
    settle,
    slider,
    status,
    wait_until_gone,
)

LESSON = """
from hpso_core.apps.controls import slider
from hpso_core.apps.live import live
from hpso_core.plots.style import new_figure

def draw(slope):
    figure = new_figure()
    figure.subplots().plot([0, 1], [0, 1 / (3 - slope)])
    return figure, f"The slope is {slope}."

live(draw, slope=slider("Slope", 1, 0, 5, symbol="c_1"))
"""


@pytest.fixture(scope="module")
def notebooks(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cours d'été")
    sample = Path(__file__).with_name("sample_page.py").read_text(encoding="utf-8") + "page"
    prose = nbformat.v4.new_markdown_cell("# A lesson\n\nThe density is $\\sum_i C_i \\mathcal{N}(x)$.")
    for name, cells in {
        "dashboards/sample": [nbformat.v4.new_code_cell(sample)],
        "lessons/01-slope": [prose, nbformat.v4.new_code_cell(LESSON)],
    }.items():
        path = folder / f"{name}.ipynb"
        path.parent.mkdir()
        kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
        nbformat.write(nbformat.v4.new_notebook(cells=cells, metadata={"kernelspec": kernel}), path)
        path.chmod(0o444)
    (folder / "private.png").write_bytes(b"private")
    return folder


@pytest.fixture(scope="module")
def server(notebooks):
    """Here only a closing page can end its kernel."""
    with running("-c", SERVE, str(notebooks), "3600") as started:
        yield started


def fetch(url):
    try:
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url) as reply:
            return reply.status, reply.read().decode()
    except urllib.error.HTTPError as refusal:
        return refusal.code, refusal.read().decode()


def test_listens_on_loopback_and_needs_the_token(server):
    listening = [link.laddr.ip for link in server.process.net_connections() if link.status == "LISTEN"]
    assert listening == ["127.0.0.1"]
    assert fetch(server.url())[0] == 200
    for path in ("/", "/?token=wrong", "/voila/render/dashboards/sample.ipynb"):
        code, text = fetch(server.origin + path)
        assert code == 403
        assert "whole address" in text


@pytest.mark.parametrize(
    "path",
    [
        "voila/tree",
        "voila/api/contents",
        "voila/api/contents/dashboards/sample.ipynb",
        "voila/files/private.png",
        "voila/render/private.png",
        "api/kernels",
    ],
)
def test_files_and_kernels_cannot_be_listed(server, path):
    assert fetch(f"{server.origin}/{path}?token={server.token}")[0] == 404


def test_a_visitor_cannot_run_code(visit, tmp_path):
    page, proof = visit("dashboards/sample"), tmp_path / "ran"
    replies = page.evaluate(
        """(code) => new Promise((done) => {
            const id = JSON.parse(document.getElementById("jupyter-config-data").textContent).kernelId;
            const socket = new WebSocket(`ws://${location.host}/api/kernels/${id}/channels`), replies = [];
            const send = (msg_type, content) => socket.send(JSON.stringify({
                header: {msg_id: msg_type, msg_type, session: "test", username: "", version: "5.3"},
                parent_header: {}, metadata: {}, content, channel: "shell"}));
            socket.onopen = () => {
                send("execute_request", {code, silent: false});
                send("comm_info_request", {});
            };
            socket.onmessage = ({data}) => {
                replies.push(JSON.parse(data).header.msg_type);
                if (replies.at(-1) === "comm_info_reply") done(replies);
            };
        })""",
        f"open({json.dumps(str(proof))}, 'w')",
    )
    assert "execute_reply" not in replies
    assert not proof.exists()


def test_visitors_have_their_own_state_and_leave_no_kernel(visit, server):
    before = server.kernels()
    first, second = visit("dashboards/sample"), visit("dashboards/sample")
    set_control(first, "Inertia", 1.5)
    expect(status(first)).to_have_text("Drew 1.5.")
    expect(status(second)).to_have_text("Drew 0.1.")
    theirs = server.kernels() - before
    assert len(theirs) == 2

    press(second, "Play")
    expect(status(second)).to_have_text("Playing.")
    second.close(run_before_unload=True)
    first.reload()
    expect(status(first)).to_have_text("Drew 0.1.")
    wait_until_gone(theirs)


def test_a_kernel_is_removed_if_its_browser_never_connects(notebooks):
    with running("-c", SERVE, str(notebooks), "6") as impatient:
        fetch(impatient.url("dashboards/sample"))
        (kernel,) = impatient.kernels()
        wait_until_gone([kernel])


def test_two_hundred_quick_moves_end_on_the_right_picture(visit, server):
    before = server.kernels()
    page = visit("dashboards/sample")
    (kernel,) = server.kernels() - before
    set_control(page, "Inertia", 2)
    expect(status(page)).to_have_text("Drew 2.0.")
    wanted, memory = picture(page), kernel.memory_info().rss
    set_control(page, "Inertia", 0)
    expect(status(page)).to_have_text("Drew 0.0.")
    assert picture(page) != wanted

    slider(page, "Inertia").focus()
    for _ in range(200):
        page.keyboard.press("ArrowRight")
    expect(status(page)).to_have_text("Drew 2.0.")
    settle(page)
    assert picture(page) == wanted
    assert kernel.memory_info().rss < memory + 20e6


def test_stop_errors_clicks_and_downloads(visit):
    page = visit("dashboards/sample")
    expect(page.get_by_text("import hashlib")).to_have_count(0)
    press(page, "Play")
    expect(status(page)).to_have_text("Playing.")
    press(page, "Stop")
    expect(status(page)).to_have_text("Stopped.")

    page.get_by_text("More settings").click()
    set_control(page, "Population", 0)
    expect(page.get_by_role("alert")).to_contain_text("Population is 0, but it must be a whole number from 1")
    set_control(page, "Population", 4)
    expect(page.locator(".hpso-code")).to_contain_text("fit(X, population=4)")
    press(page, "Restore the paper's settings")
    expect(page.locator(".hpso-code")).to_contain_text("fit(X)")

    page.locator(".hpso-clicks").click(position={"x": 500, "y": 240})
    expect(status(page)).to_have_text("Clicked 0.5, 1.0.")
    name, png = download(page, "PNG")
    assert (name, Image.open(io.BytesIO(png)).size) == ("line.png", (1880, 1000))
    assert download(page, "PDF")[1].startswith(b"%PDF")


def test_a_large_upload_arrives_whole_and_a_larger_one_is_refused(visit, tmp_path):
    page = visit("dashboards/sample")
    content = np.random.default_rng(0).bytes(60_000_000)
    (tmp_path / "José.wav").write_bytes(content)
    (tmp_path / "empty.wav").touch()
    with (tmp_path / "huge.wav").open("wb") as file:
        file.truncate(71_000_000)

    page.set_input_files("input[type=file]", tmp_path / "huge.wav")
    expect(page.get_by_role("alert")).to_contain_text("71.0 MB, over the limit of 70 MB")
    page.set_input_files("input[type=file]", [tmp_path / "José.wav", tmp_path / "empty.wav"])
    digests = hashlib.sha256(content).hexdigest(), hashlib.sha256().hexdigest()
    expect(status(page)).to_have_text("José.wav: {} empty.wav: {}".format(*digests))


def test_a_download_of_several_pieces_arrives_whole_each_time(visit):
    page = visit("dashboards/sample")
    for _ in range(2):
        assert download(page, "Large") == ("large.bin", bytes(range(251)) * 50_000)


def test_a_lesson_shows_its_code_and_equations_and_survives_an_error(visit):
    page = visit("lessons/01-slope")
    expect(page.locator("mjx-container")).to_be_visible()
    expect(page.locator(".jp-InputArea-editor")).to_contain_text("def draw(slope)")
    before = picture(page)
    set_control(page, "Slope", 3)
    expect(page.get_by_role("alert")).to_contain_text("ZeroDivisionError")
    set_control(page, "Slope", 2)
    expect(status(page)).to_have_text("The slope is 2.")
    assert picture(page) != before


def test_a_typed_number_applies_or_is_refused_in_words(visit):
    page = visit("dashboards/sample")
    box, code = control(page, "Inertia").get_by_role("textbox"), page.locator(".hpso-code")
    for typed, leave, applied in [("0.333", "Tab", "0.333"), ("7,5", "Enter", "7.5")]:
        box.fill(typed)
        box.press(leave)
        expect(code).to_contain_text(f"w={applied})")
        expect(box).to_have_value(applied.ljust(4, "0"))
    for typed in ("11", "much", ""):
        box.fill(typed)
        box.blur()
        expect(page.get_by_role("alert")).to_contain_text(f"“{typed}” is not a number from 0 to 10")
        expect(box).to_have_value("7.50")
    box.fill("1")
    box.press("Escape")
    expect(box).to_have_value("7.50")

    control(page, "EM steps").get_by_role("textbox").fill("4")
    download(page, "PNG")  # without Enter
    expect(code).to_contain_text("em_steps=4, w=7.5")
    box.fill("1")
    press(page, "Restore the paper's settings")
    expect(code).to_contain_text("fit(X)")
    expect(box).to_have_value("0.10")


def test_a_page_that_calls_an_ended_process_prints_no_traceback(server):
    said = len(server.printed)
    address = f"{server.origin}/api/kernels/{uuid4()}/channels?token={server.token}"

    async def call():
        with pytest.raises(HTTPClientError, match="404"):
            await websocket_connect(address.replace("http", "ws"))

    with ThreadPoolExecutor() as other:  # Playwright has this thread's event loop
        other.submit(asyncio.run, call()).result()
    assert fetch(server.url())[0] == 200
    assert "Traceback" not in "".join(server.printed[said:])


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no such limit")
def test_a_low_limit_on_open_files_is_raised():
    code = (
        "from resource import *; from hpso_core.apps.server import allow_open_files;"
        "setrlimit(RLIMIT_NOFILE, (256, 1024)); allow_open_files(); print(getrlimit(RLIMIT_NOFILE))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "(1024, 1024)\n"


def test_a_class_is_given_ip_addresses_as_well_as_the_name(monkeypatch):
    links = [SimpleNamespace(family=socket.AF_INET, address=each) for each in ("127.0.0.1", "192.0.2.7")]
    monkeypatch.setattr("psutil.net_if_addrs", lambda: {"all": links})
    assert own_addresses() == ["192.0.2.7", socket.gethostname()]
