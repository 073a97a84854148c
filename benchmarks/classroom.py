"""A class on one server, under macOS's limit of 256 open files: `python -m benchmarks.classroom [N]`."""

import resource
import sys
import time
from contextlib import ExitStack

from playwright.sync_api import expect, sync_playwright

from tests.browser.driver import DASHBOARD, Visitor, chromium, running, set_control, status

SOFT_LIMIT = 256


def limit_open_files() -> None:
    resource.setrlimit(resource.RLIMIT_NOFILE, (SOFT_LIMIT, resource.getrlimit(resource.RLIMIT_NOFILE)[1]))


def main(count: int) -> None:
    with ExitStack() as stack:
        server = stack.enter_context(running(*DASHBOARD, preexec_fn=limit_open_files))
        playwright = stack.enter_context(sync_playwright())
        browser, start = playwright.chromium.launch(executable_path=chromium(playwright)), time.perf_counter()
        visitors = [stack.enter_context(Visitor(browser, server)) for _ in range(count)]
        pages = [visitor.open("dashboards/convergence") for visitor in visitors]
        seconds = (time.perf_counter() - start) / count
        for number, page in enumerate(pages):  # each is still alive, and has a state of its own
            set_control(page, "Seed", number + 1)
            expect(page.locator(".hpso-code")).to_contain_text(f"seed={number + 1})")
            expect(status(page)).to_contain_text("HPSO ends")
        memory = [kernel.memory_full_info().uss / 1e6 for kernel in server.kernels()]
        faults = sum(len(visitor.problems) for visitor in visitors)
        print(f"{count} visitors, one after another: {seconds:.1f} s each, with {faults} errors.")
        print(f"The server has {server.process.num_fds()} files open, and {len(memory)} processes.")
        print(f"Their own memory: {sum(memory):,.0f} MB, or {min(memory):.0f} to {max(memory):.0f} each.")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 30)
