"""One server and one Chromium for all browser tests. A console error or an outside request fails a test."""

import os
from contextlib import ExitStack

import pytest

from hpso_core.files import shipped
from tests.browser.driver import SERVE, Visitor, chromium, running


@pytest.fixture(scope="session")
def server():
    """Without a spare process, which would be prepared for nothing after most tests."""
    with running("-c", SERVE, str(shipped("notebooks")), "3600") as started:
        yield started


@pytest.fixture(scope="session")
def launch():
    """`launch(*flags)` gives a Chromium, such as one with `driver.microphone(wav)`."""
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        if not chromium(playwright):
            reason = "No Chromium. Put one on PATH, or run `playwright install chromium`."
            pytest.fail(reason) if os.environ.get("CI") else pytest.skip(reason)
        yield lambda *flags: playwright.chromium.launch(executable_path=chromium(playwright), args=flags)


@pytest.fixture(scope="session")
def browser(launch):
    with launch() as started:
        yield started


@pytest.fixture
def visit(browser, launch, server):
    """`visit("dashboards/convergence")` opens that page as a new visitor, and returns Playwright's page.

    With `flags`, the visitor gets a Chromium of their own. `at` is another server, and `screen` has
    Playwright's options for the window. `visit.last` is the newest `Visitor`.
    """
    visitors = []
    with ExitStack() as stack:

        def open_page(name="", *, flags=(), at=server, **screen):
            own = stack.enter_context(launch(*flags)) if flags else browser
            visitors.append(stack.enter_context(Visitor(own, at, **screen)))
            open_page.last = visitors[-1]
            return visitors[-1].open(name)

        yield open_page
        assert [problem for visitor in visitors for problem in visitor.problems] == []
