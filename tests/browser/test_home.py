import os

from playwright.sync_api import expect

from hpso_core.apps.home import TITLE, entries
from hpso_core.files import shipped
from tests.browser.driver import running, set_control, status


def test_home_lists_every_page_and_a_page_links_back(visit):
    page, found = visit(), entries(shipped("notebooks"))
    expect(page.locator(".hpso-cards strong")).to_have_text([entry.title for entry in found])
    page.get_by_role("link", name="Convergence").first.click()
    expect(status(page)).to_contain_text("HPSO ends")
    page.get_by_role("link", name="Home").click()
    expect(page.get_by_role("heading", name=TITLE)).to_be_visible()


def test_lab_opens_a_copy_in_which_a_dashboard_works(visit, tmp_path):
    folder = tmp_path / "mes leçons"
    own = {name: str(tmp_path / name) for name in ("JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR")}
    with running("-m", "hpso_core", "lab", str(folder), "--no-browser", env=os.environ | own) as lab:
        page = visit(at=lab)
        expect(page.locator(".jp-Notebook .jp-Cell").first).to_be_visible()
        first = min(entries(folder), key=lambda entry: entry.section != "lessons")
        assert first.path in page.url

        # In a workspace of its own, so that restoring the lesson's tab cannot take the focus.
        page.goto(f"{lab.origin}/lab/workspaces/own/tree/dashboards/convergence.ipynb")
        notebook = page.locator(".jp-NotebookPanel:visible", has_text="convergence_page")
        # Not the toolbar's indicator: that says idle before there is a kernel to run the cell.
        expect(page.get_by_text("Python 3 | Idle")).to_be_visible()
        notebook.locator(".cm-content").first.click()
        notebook.locator("[data-command='notebook:run-cell-and-select-next']").click()
        expect(status(page)).to_contain_text("HPSO ends")
        set_control(page, "Components", 3)
        expect(page.locator(".hpso-code")).to_contain_text("n_components=3")
        page.get_by_role("link", name="Home").click()
        page.wait_for_url("**/dashboards/home.ipynb")
        page.goto("about:blank")
