"""Start a server and work its pages in Chromium. The tests, the benchmark and the screenshots share this."""

import re
import shutil
import subprocess
import sys
import threading
import time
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
server.serve(pathlib.Path(sys.argv[1]), port=0, browser=False, spare=False)
"""
PATIENCE = 90_000  # milliseconds: only a failing test waits this long
expect.set_options(timeout=PATIENCE)


@dataclass
class Server:
    origin: str
    token: str
    process: psutil.Process
    printed: list[str]  # since the address

    def listen(self, lines):
        for line in lines:
            self.printed.append(line)
            sys.stderr.write(line)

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
            server = Server(*address.groups(), psutil.Process(process.pid), [])
            threading.Thread(target=server.listen, args=[process.stdout], daemon=True).start()
            yield server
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

    def __init__(self, browser, server, **screen):
        self.server, self.problems = server, []
        self.context = browser.new_context(**{"viewport": {"width": 1280, "height": 720}} | screen)
        self.context.set_default_timeout(PATIENCE)
        self.context.on("request", self._check_request)
        self.context.on("console", lambda said: said.type == "error" and self.problems.append(said.text))
        self.context.on("weberror", lambda raised: self.problems.append(str(raised.error)))
        self.page = self.context.new_page()
        self.questions = []  # whether to leave the page, which this visitor does unless `stays`
        self.stays = False
        self.page.on("dialog", self._answer)

    def _answer(self, dialog):
        self.questions.append(dialog.type)
        dialog.dismiss() if self.stays else dialog.accept()

    def _check_request(self, request):
        if urlsplit(request.url).scheme not in ("data", "blob") and not request.url.startswith(
            self.server.origin
        ):
            self.problems.append(f"outside request: {request.url}")

    def open(self, name=""):
        """Open a page such as "dashboards/convergence" and wait for its first picture. "" is home."""
        self.page.goto(self.server.url(name))
        if name:
            failed = "document.body.innerText.includes('There was an error when executing cell')"
            self.page.wait_for_function(
                f"document.querySelector('.hpso-canvas img')?.naturalWidth || {failed}"
            )
            assert not self.page.evaluate(failed), f"{name} failed"
        return self.page

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stays = False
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
        box = found.locator("input[type=text]")
        box.fill(str(value))
        box.press("Enter")


def slider(page, label):
    return page.get_by_role("slider", name=re.compile(rf"^{re.escape(label)}"))


def press(page, label):
    page.get_by_role("button", name=re.compile(rf"^\W*{re.escape(label)}\s*$")).first.click()


def status(page, index=0):
    """A page's sentence. Wait for it with `expect(status(page)).to_contain_text(...)`."""
    return page.locator(".hpso-status").nth(index)


def finish_lesson(page):
    """Wait until every cell has run."""
    expect(page.locator(".voila-skeleton-container")).to_have_count(0)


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


def wait_until_gone(kernels):
    deadline = time.monotonic() + 60
    while any(kernel.is_running() for kernel in kernels):
        assert time.monotonic() < deadline
        time.sleep(0.05)


def nudge(control):
    """Change a control of any kind by the least that it allows. Doing it twice changes it back."""
    kind = control.get_attribute("class")
    if "widget-dropdown" in kind:
        menu = control.locator("select")
        menu.select_option(
            index=menu.evaluate("menu => menu.selectedIndex ^ 1") % menu.locator("option").count()
        )
    elif "widget-toggle-buttons" in kind:
        control.locator("button:not(.mod-active)").first.click()
    elif "widget-checkbox" in kind:
        control.locator("input").click()
    else:
        handle = control.get_by_role("slider")
        back = handle.evaluate("it => (it.back = it.back === undefined ? +it.value >= +it.max : !it.back)")
        handle.press("ArrowLeft" if back else "ArrowRight")
