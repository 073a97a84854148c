"""From `hpso dashboard` to the home page and a first picture: `python -m benchmarks.first_minute`.

The first run has nothing compiled and no list of fonts. Its visitor clicks at once, or reads for a while.
"""

import os
import tempfile
import time
from statistics import median

from playwright.sync_api import Browser, sync_playwright

from tests.browser.driver import DASHBOARD, Visitor, chromium, running

RUNS, READING_SECONDS = 3, 30


def timed(browser: Browser, caches: str, reading: float) -> tuple[float, float]:
    start, empty = time.perf_counter(), dict.fromkeys(("NUMBA_CACHE_DIR", "MPLCONFIGDIR"), caches)
    with running(*DASHBOARD, env=os.environ | empty) as server, Visitor(browser, server) as visitor:
        visitor.open()
        home = time.perf_counter() - start
        time.sleep(reading)
        start = time.perf_counter()
        visitor.open("dashboards/convergence")
        return home, time.perf_counter() - start


if __name__ == "__main__":
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium(playwright))
        for reading in (0, READING_SECONDS):
            found: dict[str, list[tuple[float, float]]] = {"first run": [], "later run": []}
            for _ in range(RUNS):
                with tempfile.TemporaryDirectory() as caches:
                    for times in found.values():
                        times.append(timed(browser, caches, reading))
            for name, times in found.items():
                home, page = map(median, zip(*times, strict=True))
                print(f"{name}: home page {home:.1f} s; after reading {reading} s, Convergence {page:.1f} s")
