"""The pages by keyboard alone, on a phone, and in Firefox."""

import os
import re
import shutil

import pytest
from playwright.sync_api import expect

from tests.browser.driver import finish_lesson, press, settle, status

PHONE = {"viewport": {"width": 390, "height": 800}, "device_scale_factor": 2}
UNNAMED = """[...document.querySelectorAll("input, select, button, summary, [tabindex='0']")]
    .filter((each) => each.checkVisibility())
    .filter((each) => !each.ariaLabel && !each.labels?.[0]?.textContent)
    .filter((each) => !(each.matches("button, summary") && each.textContent))
    .map((each) => each.outerHTML)"""


def tab_to(page, target):
    for _ in range(80):
        page.keyboard.press("Tab")
        if target.evaluate("target => target === document.activeElement"):
            return
    pytest.fail(f"Tab never reaches {target}")


def test_the_keyboard_reaches_every_control_and_clicks_a_figure(visit):
    page = visit("dashboards/swarm")
    tab_to(page, page.get_by_role("slider", name="Components"))
    for _ in range(2):
        page.keyboard.press("ArrowLeft")
    tab_to(page, page.get_by_text("More settings"))
    page.keyboard.press("Enter")
    tab_to(page, page.get_by_role("textbox", name="Margin of the bounds"))
    page.evaluate("document.activeElement.scrollIntoView(false)")  # to the window's bottom edge
    page.keyboard.type("x")
    page.keyboard.press("Enter")
    expect(page.locator(".hpso-complaint")).to_contain_text("Margin of the bounds is 'x'")
    expect(page.locator(".hpso-complaint")).to_be_in_viewport(ratio=1)
    page.keyboard.press("Backspace")
    page.keyboard.type("0\n")
    expect(page.locator(".hpso-complaint")).to_be_hidden()

    tab_to(page, page.get_by_role("button", name="Beat the swarm"))
    page.keyboard.press("Space")
    expect(status(page)).to_contain_text("place 2 starting means")
    tab_to(page, page.get_by_role("application"))
    for key in ("Enter", "Shift+ArrowRight", "ArrowUp", "Enter"):
        page.keyboard.press(key)
    expect(status(page)).to_contain_text("your start ends")
    (x, y), (further, higher) = eval(
        re.search(r"attempt\((.*)\)", page.locator(".hpso-code").inner_text())[1]
    )
    assert further - x > 3 * (higher - y) > 0


@pytest.mark.parametrize(
    "name",
    [
        *(f"dashboards/{name}" for name in ("convergence", "swarm", "parameter-map", "studio", "experiment")),
        "lessons/01-from-k-means-to-mixtures",
    ],
)
def test_a_page_fits_a_phone_and_names_its_controls(visit, name):
    page = visit(name, **PHONE)
    if "map" in name:
        press(page, "Stop")
    finish_lesson(page)
    # Each figure is drawn for its own width, so its text is as large as on a projector.
    images = "[...document.querySelectorAll('.hpso-frame img')]"
    page.wait_for_function(f"{images}.every((image) => image.naturalWidth === 2 * image.width)")
    settle(page)
    assert page.locator(".jp-RenderedImage").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    assert page.evaluate(UNNAMED) == []
    if "dashboards" in name:
        assert page.locator(".hpso-main .hpso-status").first.bounding_box()["width"] > 340
    for tab in page.locator(".hpso-tabs button").all():
        box = tab.bounding_box()
        assert box["x"] + box["width"] <= 390 and tab.evaluate("tab => tab.scrollWidth <= tab.clientWidth")


def test_a_page_works_in_firefox(server, tmp_path):
    from marionette_driver import Wait
    from marionette_driver.keys import Keys
    from marionette_driver.marionette import Marionette

    if not (firefox := shutil.which("firefox-esr") or shutil.which("firefox")):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("No Firefox. Put one on PATH.")
    browser = Marionette(
        bin=firefox, headless=True, port=0, gecko_log=str(tmp_path / "log"), workspace=str(tmp_path)
    )

    def wait_for(selector, words):
        text = f"return document.querySelector({selector!r})?.textContent ?? ''"
        Wait(browser, timeout=90).until(lambda _: words in browser.execute_script(text))

    try:
        browser.start_session()
        browser.set_window_rect(width=1280, height=900)
        browser.navigate(server.url("dashboards/convergence"))
        wait_for(".hpso-status", "HPSO ends")
        box = browser.find_element("css selector", "[aria-label^=Components]")
        box.clear()
        box.send_keys("3", Keys.TAB, Keys.ARROW_RIGHT)
        wait_for(".hpso-code", "n_components=4")
        wait_for(".hpso-status", "HPSO ends")
        assert browser.execute_script("return document.querySelector('.hpso-frame img').naturalWidth") > 900
        browser.navigate("about:blank")
    finally:
        browser.quit(in_app=False)
        browser.cleanup()
