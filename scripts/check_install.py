"""Check the product as a user gets it: `python scripts/check_install.py [--git | --lowest | --python PATH]`.

Builds a wheel (or takes this repository's git URL), installs it in a fresh environment outside the checkout,
makes the package read-only, and uses it from a folder with a space and an accent in its name.
--lowest installs the lowest version that pyproject.toml allows of each dependency.
--python checks an environment that already has it, such as one made from environment.yml.
"""

import argparse
import json
import re
import subprocess
import sys
import tempfile
import time
import urllib.request
import venv
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit

import psutil

ROOT = Path(__file__).resolve().parent.parent


def install(folder: Path, from_git: bool, lowest: bool) -> Path:
    venv.create(folder / "env", with_pip=True)
    python = folder / "env" / ("Scripts" if sys.platform == "win32" else "bin") / "python"
    source = f"git+{ROOT.as_uri()}"
    if not from_git:
        subprocess.run([python, "-m", "pip", "wheel", "--quiet", "--no-deps", "-w", folder, ROOT], check=True)
        source = str(next(folder.glob("*.whl")))
    if lowest:
        uv = [sys.executable, "-m", "uv", "pip", "install", "--quiet", "--system-certs", "--python", python]
        subprocess.run([*uv, "--resolution", "lowest-direct", "-r", ROOT / "pyproject.toml"], check=True)
    subprocess.run([python, "-m", "pip", "install", "--quiet", source], check=True)
    for path in next(folder.glob("env/**/site-packages/hpso_core")).glob("**/"):
        for item in (path, *path.iterdir()):
            item.chmod(item.stat().st_mode & 0o555)
    return python


@contextmanager
def serving(python: Path, folder: Path, *arguments: str) -> Iterator[Callable[[str], str]]:
    """Start a server, and yield a function that fetches one of its paths."""
    log = folder / f"{arguments[0]}.log"
    with log.open("wb") as file:
        words = [python, "-u", "-m", "hpso_core", *arguments, "--no-browser"]
        process = psutil.Popen(words, cwd=folder, stdout=file, stderr=file)
    try:
        deadline = time.monotonic() + 120
        while not (found := re.search(r"http://\S+token=\w{20,}", log.read_text("utf-8"))):
            if process.poll() is not None or time.monotonic() > deadline:
                raise SystemExit(log.read_text("utf-8"))
            time.sleep(0.2)
        address = urlsplit(found[0])
        opener = urllib.request.build_opener(
            urllib.request.ProxyHandler({}), urllib.request.HTTPCookieProcessor()
        )
        opener.open(found[0], timeout=120).close()  # the token gets a cookie
        yield (
            lambda path: (
                opener.open(address._replace(path=path, query="").geturl(), timeout=120).read().decode()
            )
        )
    finally:
        for each in [*process.children(recursive=True), process]:
            each.kill()


def check(what: str, passed: object) -> None:
    if not passed:
        raise SystemExit(f"FAILED: {what}")
    print(f"ok: {what}", flush=True)


def use(python: Path, folder: Path) -> None:
    example = "\n".join(re.findall(r"```python\n(.*?)```", (ROOT / "README.md").read_text("utf-8"), re.S))
    check("the README's example", example and not subprocess.call([python, "-c", example], cwd=folder))

    for command in ([], ["enrol"], ["identify"], ["compare"]):
        shown = subprocess.check_output(
            [python, "-m", "hpso_core", *command, "--help"], cwd=folder, text=True
        )
        check(" ".join(["hpso", *command, "--help"]), "Usage:" in shown)

    compare = [python, "-m", "hpso_core", "compare", "-o", "résultats", "--seeds", "1", "--components", "4"]
    subprocess.run(compare, cwd=folder, check=True, stdout=subprocess.DEVNULL)
    check("hpso compare", "HPSO" in (folder / "résultats" / "report.html").read_text("utf-8"))

    with serving(python, folder, "dashboard", "--port", "0") as fetch:
        links = re.findall(r'href="([^"]+\.ipynb)', fetch("/"))
        check(
            "the home page lists every notebook",
            len(links) >= len(list(ROOT.glob("notebooks/*/*.ipynb"))) - 1,
        )
        page = fetch("/voila/render/dashboards/convergence.ipynb")
        check("hpso dashboard", "widget-view+json" in page and "to see why" not in page)

    with serving(python, folder, "lab", "mes leçons") as fetch:
        lessons = json.loads(fetch("/api/contents/lessons"))["content"]
        check("hpso lab", len(lessons) >= 8 and all(lesson["writable"] for lesson in lessons))
        check("the launcher's tiles", "HPSO dashboards" in fetch("/server-proxy/servers-info"))
        check(
            "the tiles lead somewhere",
            "JupyterLab" in fetch("/open-hpso-lessons") and "Swarm" in fetch("/hpso/"),
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--git", action="store_true")
    parser.add_argument("--lowest", action="store_true")
    parser.add_argument("--python", type=Path)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="hpso café ") as scratch:
        use(args.python or install(Path(scratch), args.git, args.lowest), Path(scratch))
