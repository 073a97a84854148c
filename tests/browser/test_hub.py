"""A real JupyterHub over HTTPS, on loopback, with two students."""

import os
import re
import shutil
import socket
import subprocess
import sys
import time
from pathlib import Path
from urllib.error import HTTPError
from urllib.request import ProxyHandler, build_opener

import psutil
import pytest
from playwright.sync_api import expect

from hpso_core.apps.home import TITLE
from hpso_core.speech.decoding import read_audio
from tests.browser.driver import Server, Visitor, download, microphone, press
from tests.talkers import speech

HOST = "hub.test"  # not localhost, where a browser allows the microphone without HTTPS
CONFIG = """
c.JupyterHub.bind_url = "https://127.0.0.1:{ports[0]}/course/"
c.JupyterHub.hub_port = {ports[1]}
c.ConfigurableHTTPProxy.api_url = "http://127.0.0.1:{ports[2]}"
c.JupyterHub.ssl_key, c.JupyterHub.ssl_cert = "key.pem", "cert.pem"
c.JupyterHub.authenticator_class, c.Authenticator.allowed_users = "dummy", {{"ana", "ben"}}
c.JupyterHub.spawner_class, c.SimpleLocalProcessSpawner.home_dir_template = "simple", "{folder}/{{username}}"
c.Spawner.args = ["--allow-root", "--LabApp.news_url=None", "--LabApp.extension_manager=readonly"]
c.Spawner.args += ["--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate"]
c.Spawner.http_timeout = 120
"""


@pytest.fixture
def hub(tmp_path):
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    if not all(shutil.which(name, path=path) for name in ("configurable-http-proxy", "openssl")):
        reason = "JupyterHub needs openssl and `npm install --global configurable-http-proxy`."
        pytest.fail(reason) if os.environ.get("CI") else pytest.skip(reason)
    certificate = f"openssl req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out cert.pem -subj /CN={HOST}"
    subprocess.run(certificate.split(), cwd=tmp_path, check=True, capture_output=True)
    free = [socket.create_server(("127.0.0.1", 0)) for _ in range(3)]
    ports = [each.getsockname()[1] for each in free]
    for each in free:
        each.close()
    (tmp_path / "jupyterhub_config.py").write_text(CONFIG.format(ports=ports, folder=tmp_path))
    with (log := tmp_path / "hub.log").open("w") as file:
        process = psutil.Popen(
            [sys.executable, "-m", "jupyterhub"],
            cwd=tmp_path,
            env=os.environ | {"PATH": path},
            stderr=file,
            stdout=file,
        )
    try:
        while "JupyterHub is now running" not in log.read_text():
            assert process.poll() is None, log.read_text()
            time.sleep(0.1)
        yield Server(f"https://{HOST}:{ports[0]}", "", process, [])
    finally:
        for each in [*process.children(recursive=True), process]:
            each.kill()


def log_in(visitor, name):
    page = visitor.page
    page.goto(f"{visitor.server.origin}/course/")
    page.get_by_label("Username").fill(name)
    page.get_by_label("Password").fill("any")
    page.get_by_role("button", name="Sign in").click(no_wait_after=True)


def open_tile(visitor, title):
    with visitor.context.expect_page() as opened:
        visitor.page.locator(".jp-LauncherCard", has_text=title).click()
    return opened.value


def test_each_student_has_their_own_lessons_and_dashboards(hub, launch, tmp_path):
    (tmp_path / "guest.wav").write_bytes(speech("Russian", "train", 10).wav_bytes())
    flags = *microphone(tmp_path / "guest.wav"), f"--host-resolver-rules=MAP {HOST} 127.0.0.1"
    with (
        launch(*flags) as browser,
        Visitor(browser, hub, ignore_https_errors=True) as ana,
        Visitor(browser, hub, ignore_https_errors=True) as ben,
    ):
        log_in(ana, "ana")
        log_in(ben, "ben")
        page = open_tile(ana, "HPSO dashboards")
        expect(page.get_by_role("heading", level=1)).to_have_text(TITLE)
        ana.problems.clear()  # JupyterLab's own
        page.get_by_role("link", name="Speaker studio").click()
        expect(page.locator(".hpso-verdict")).to_have_text("French")
        press(page, "Record a clip")
        expect(page.locator(".hpso-verdict")).to_have_text("Unknown")
        assert read_audio(download(page, "Clip")[1]).seconds == 6
        expect(page.locator("#hpso-lost")).to_be_hidden()
        assert ana.problems == [] and "token" not in page.url

        lesson = open_tile(ben, "HPSO lessons")
        expect(lesson.get_by_role("heading", name=re.compile("From K-means to mixtures"))).to_be_visible()
        assert [path.parent.name for path in tmp_path.glob("*/hpso-notebooks")] == ["ben"]

        # Neither the hub's door nor the port behind it lets Ben in.
        assert lesson.goto(page.url).status == 403
        (server,) = (each for each in hub.process.children(True) if "--no-spare" in each.cmdline())
        (port,) = (link.laddr.port for link in server.net_connections() if link.status == "LISTEN")
        with pytest.raises(HTTPError, match="403"):
            build_opener(ProxyHandler({})).open(f"http://127.0.0.1:{port}/course/user/ana/hpso/")
