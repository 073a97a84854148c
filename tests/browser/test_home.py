from playwright.sync_api import expect

from hpso_core.apps.home import TITLE, entries
from hpso_core.files import shipped
from tests.browser.driver import DASHBOARD, running, status, wait_until_gone


def test_home_lists_every_page_and_one_spare_process_opens_the_next(visit):
    with running(*DASHBOARD) as server:
        page, found = visit(at=server), entries(shipped("notebooks"))
        expect(page.locator(".hpso-cards strong")).to_have_text([entry.title for entry in found])
        while not (waiting := server.kernels()):
            page.wait_for_timeout(50)
        page.get_by_role("link", name="Convergence").first.click()
        expect(status(page)).to_contain_text("HPSO ends")
        assert len(waiting) == 1 and len(server.kernels()) <= 2
        page.get_by_role("link", name="Home").click()
        expect(page.get_by_role("heading", name=TITLE)).to_be_visible()
        wait_until_gone(waiting)  # so it was the page's
        assert len(server.kernels()) <= 1
