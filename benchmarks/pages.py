"""How quickly each page answers in Chromium: `python -m benchmarks.pages [NAME...]`.

Times are taken inside the browser, from the input event to the change on the page. Each page is opened once
the spare process is ready. A dashboard is live at its first picture, and a lesson when its first control has
been moved and has given a new one.
"""

import re
import statistics
import sys
import time
from itertools import pairwise
from typing import Any

from playwright.sync_api import sync_playwright

from hpso_core.apps.home import entries
from hpso_core.files import shipped
from tests.browser.driver import (
    DASHBOARD,
    Server,
    Visitor,
    chromium,
    finish_lesson,
    nudge,
    press,
    running,
    settle,
)

# Each measure's target, and whether it is a ceiling.
TARGETS = {
    "live (s)": (1.5, True),
    "answer (ms)": (100, True),
    "usual picture (ms)": (100, True),
    "slowest picture (ms)": (100, True),
    "result (ms)": (None, True),
    "frames a second": (25, False),
    "stop (ms)": (200, True),
}
LESSON_LIVE = 3  # seconds
MOVES, PLAY_SECONDS = 3, 2.0
CONTROLS = ".hpso-control:not(.widget-text, .hpso-tabs, .hpso-unlabelled):visible"
RECORDER = """
window.seen = [];
window.firstFigure = [];
const note = (kind) => seen.push([kind, performance.now()]);
for (const kind of ["keydown", "click", "change"]) addEventListener(kind, ({type, target}) => {
    if (type !== "change" || target.matches("select")) note("input");
}, true);
function loaded({target}) {
    if (target.matches?.(".hpso-canvas img")) note("picture");
    if (target === document.querySelector(".hpso-canvas img")) firstFigure.push(performance.now());
}
document.addEventListener("load", loaded, true);
let busy = false;
new MutationObserver(() => {
    if (busy !== !!document.querySelector(".hpso-busy")) note((busy = !busy) ? "busy" : "idle");
}).observe(document, {subtree: true, attributeFilter: ["class"]});
"""


def since_input(page: Any) -> dict[str, list[float]]:
    """The milliseconds from the last input to each later event, by kind."""
    seen = page.evaluate("seen")
    start = max(at for kind, at in seen if kind == "input")
    kinds = ("picture", "busy", "idle")
    return {wanted: [at - start for kind, at in seen if kind == wanted and at > start] for wanted in kinds}


def quiet(page: Any) -> None:
    """Wait for the work to end, and for its last picture."""
    page.wait_for_timeout(150)
    settle(page)
    page.wait_for_timeout(80)


def move_controls(page: Any) -> tuple[dict[str, float], list[str]]:
    """Each control's median over a few small moves: the usual and the slowest. Also those that miss."""
    medians = {}
    for number, control in enumerate(page.locator(CONTROLS).all()):
        moves, name = [], control.locator("label").first.inner_text().strip()
        for _ in range(MOVES + 1):
            nudge(control)
            quiet(page)
            after = since_input(page)
            if pictures := after["picture"]:
                moves.append((min(pictures + after["busy"]), pictures[0], max(pictures + after["idle"])))
        if moves:
            medians[number, name] = [statistics.median(column) for column in zip(*moves, strict=True)]
    if not medians:
        return {}, []
    answers, pictures, results = zip(*medians.values(), strict=True)
    found = {"answer (ms)": max(answers), "result (ms)": statistics.median(results)}
    found |= {"usual picture (ms)": statistics.median(pictures), "slowest picture (ms)": max(pictures)}
    slow = [f"{name} {times[1]:.0f}" for (_, name), times in medians.items() if times[1] > 100]
    return found, slow


def wait_for_spare(server: Server) -> None:
    """Until there is one more process than there are pages, and it has nothing left to do."""
    while not (spare := max(server.kernels(), key=lambda each: each.create_time(), default=None)):
        time.sleep(0.1)
    while spare.cpu_percent(0.5) > 5:
        pass


def play_and_stop(page: Any) -> dict[str, float]:
    names = [name.strip() for name in page.locator("button:visible").all_inner_texts()]
    start, stop = (
        next((name for name in names if re.search(words, name)), None)
        for words in (r"\b(Play|Run)\b", "Stop|Pause")
    )
    if not (start and stop):
        return {}
    press(page, start)
    page.wait_for_timeout(1000 * PLAY_SECONDS)
    frames, found = since_input(page)["picture"], {}
    # A page that draws each result as it comes, a few times a second, is not an animation.
    if len(frames) > 10 and statistics.median(b - a for a, b in pairwise(frames)) < 100:
        found["frames a second"] = 1000 * (len(frames) - 1) / (frames[-1] - frames[0])
    if page.locator(".hpso-busy").count():
        press(page, stop)
        quiet(page)
        after = since_input(page)
        found["stop (ms)"] = max(after["picture"] + after["idle"], default=0)
    return found


def measure(visitor: Visitor, name: str) -> tuple[dict[str, float], list[str]]:
    visitor.context.add_init_script(RECORDER)
    visitor.open()  # visitors come by way of the home page
    wait_for_spare(visitor.server)
    taken = visitor.server.kernels()
    page, is_lesson = visitor.open(name), name.startswith("lessons")
    if is_lesson:
        nudge(page.locator(CONTROLS).first)
        page.wait_for_function("firstFigure.length > 1")
    live = page.evaluate("firstFigure")[is_lesson] / 1000
    finish_lesson(page)
    quiet(page)
    while visitor.server.kernels() == taken:
        time.sleep(0.1)
    wait_for_spare(visitor.server)
    moves, slow = move_controls(page)
    return {"live (s)": live, **moves, **play_and_stop(page)}, slow


def main(names: list[str]) -> None:
    misses = []
    with running(*DASHBOARD) as server, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium(playwright))
        print(f"{'':28}", *(f"{name:>20}" for name in TARGETS))
        for entry in entries(shipped("notebooks")):
            # The research notebook is a whole comparison, and has no control until that has run.
            if entry.name == "research" or (names and entry.name not in names):
                continue
            with Visitor(browser, server) as visitor:
                found, slow = measure(visitor, f"{entry.section}/{entry.name}")
            cells = (
                f"{found[name]:20.{int(found[name] < 50)}f}" if name in found else f"{'-':>20}"
                for name in TARGETS
            )
            print(f"{entry.name:28}", *cells, f"  Over 100 ms: {', '.join(slow)}" * bool(slow), flush=True)
            for name, value in found.items():
                target, ceiling = TARGETS[name]
                target = LESSON_LIVE if (entry.section, name) == ("lessons", "live (s)") else target
                if target and (value > target) == ceiling:
                    misses.append(f"{entry.name}: {name}")
            while len(server.kernels()) > 1:  # so that its exit does not slow the next page
                time.sleep(0.05)
    print(f"Short of target: {'; '.join(misses)}" if misses else "All targets met.")


if __name__ == "__main__":
    main(sys.argv[1:])
