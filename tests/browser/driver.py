"""Start a server and work its pages in Chromium. The tests, the benchmark and the screenshots share this."""

import re
import shutil
import subprocess
import sys
import threading
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

import psutil
from playwright.sync_api import expect

DASHBOARD = ("-m", "hpso_core", "dashboard", "--no-browser", "--port", "0")
# A script that takes a folder of notebooks, and the seconds for which a kernel may lack a browser.
SERVE = """
import pathlib, sys
from hpso_core.apps import server
server.ORPHAN_SECONDS = int(sys.argv[2])
server.serve(pathlib.Path(sys.argv[1]), port=0, browser=False)
"""
PATIENCE = 90_000  # milliseconds: only a failing test waits this long
expect.set_options(timeout=PATIENCE)


@dataclass
class Server:
    origin: str
    token: str
    process: psutil.Process

    def url(self, name=""):
        return f"{self.origin}/{f'voila/render/{name}.ipynb' if name else ''}?token={self.token}"

    def kernels(self):
        found = set()
        for child in self.process.children():
            with suppress(psutil.Error):
                if "ipykernel_launcher" in child.cmdline():
                    found.add(child)
        return found


@contextmanager
def running(*arguments, **options):
    """Run Python with these arguments, and yield the `Server` whose address it prints."""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True, "encoding": "utf-8"}
    with subprocess.Popen([sys.executable, *arguments], **pipes, **options) as process:
        try:
            said = ""
            while not (address := re.search(r"(http://[^/\s]+)\S*\?token=(\w+)", said)):
                said += (line := process.stdout.readline())
                assert line, f"The server stopped:\n{said}"
            threading.Thread(target=lambda: sys.stderr.writelines(process.stdout), daemon=True).start()
            yield Server(*address.groups(), psutil.Process(process.pid))
        finally:
            process.terminate()
            process.wait()


def chromium(playwright):
    """The path of a Chromium on PATH, or else of Playwright's own, or None."""
    names = ("chromium", "chromium-browser", "google-chrome", playwright.chromium.executable_path)
    return next(filter(None, map(shutil.which, names)), None)


def microphone(wav, allowed=True):
    """Chromium's flags for a microphone that plays a WAV file, and a visitor who allows or denies its use."""
    return (
        "--use-fake-device-for-media-stream",
        "--use-fake-ui-for-media-stream" + ("" if allowed else "=deny"),
        f"--use-file-for-fake-audio-capture={Path(wav)}",
    )


class Visitor:
    """Someone with their own cookies and a 1280×720 window. `problems` lists errors and outside requests."""

    def __init__(self, browser, server):
        self.server, self.problems = server, []
        self.context = browser.new_context(viewport={"width": 1280, "height": 720})
        self.context.set_default_timeout(PATIENCE)
        self.context.on("request", self._check_request)
        self.context.on("console", lambda said: said.type == "error" and self.problems.append(said.text))
        self.context.on("weberror", lambda raised: self.problems.append(str(raised.error)))
        self.page = self.context.new_page()

    def _check_request(self, request):
        if urlsplit(request.url).scheme not in ("data", "blob") and not request.url.startswith(
            self.server.origin
        ):
            self.problems.append(f"outside request: {request.url}")

    def open(self, name=""):
        """Open a page such as "dashboards/convergence" and wait for its first picture. "" is home."""
        self.page.goto(self.server.url(name))
        if name:
            assert "There was an error when executing cell" not in self.page.content(), f"{name} failed"
            self.page.wait_for_function("document.querySelector('.hpso-canvas img')?.naturalWidth > 0")
        return self.page

    def __enter__(self):
        return self

    def __exit__(self, *_):
        if not self.page.is_closed():
            self.page.goto("about:blank")  # leaving shuts the kernel down
        self.context.close()


def control(page, label):
    """The control whose name starts with `label`."""
    name = page.locator("label", has_text=re.compile(rf"^\s*{re.escape(label)}"))
    return page.locator(".hpso-control", has=name).first


def set_control(page, label, value):
    """Set a slider, menu, row of buttons or box, as a visitor would."""
    found = control(page, label)
    kind = found.get_attribute("class")
    if "widget-dropdown" in kind:
        found.locator("select").select_option(label=str(value))
    elif "widget-toggle-buttons" in kind:
        found.get_by_role("button", name=str(value)).click()
    else:
        box = found.locator(".widget-readout, input")
        box.fill(str(value))
        box.press("Enter")


def press(page, label):
    page.get_by_role("button", name=re.compile(rf"^\W*{re.escape(label)}\s*$")).first.click()


def status(page, index=0):
    """A page's sentence. Wait for it with `expect(status(page)).to_contain_text(...)`."""
    return page.locator(".hpso-status").nth(index)


def settle(page):
    """Wait until no work is going on. First wait for some sign that the change has arrived."""
    expect(page.locator(".hpso-busy")).to_have_count(0)


def picture(page, index=0):
    """The pixels that a canvas shows now, as a data URL."""
    return (
        page.locator(".hpso-canvas img")
        .nth(index)
        .evaluate(
            """async (image) => {
            while (!(await image.decode().then(() => true, () => false)));
            const copy = Object.assign(document.createElement("canvas"),
                                       {width: image.naturalWidth, height: image.naturalHeight});
            copy.getContext("2d").drawImage(image, 0, 0);
            return copy.toDataURL();
        }"""
        )
    )


def download(page, label):
    """Press a download button, and return the file's name and bytes."""
    with page.expect_download() as started:
        press(page, label)
    return started.value.suggested_filename, Path(started.value.path()).read_bytes()
