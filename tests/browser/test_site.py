"""The static site, with one lesson run on a small grid."""

import re
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

import hpso_core
from hpso_core.apps import choice, slider
from hpso_core.files import shipped
from hpso_core.plots import plot_frame
from scripts.website.build import build
from scripts.website.grid import grid
from scripts.website.pictures import WIDE, drawn_for
from tests.browser.driver import Server, Visitor

pytestmark = pytest.mark.filterwarnings("ignore::PendingDeprecationWarning")  # between Sphinx and MyST
LESSON = "05-from-sound-to-features"


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("www") / "cours d'été"
    build(folder, [LESSON], most=3)
    return folder


@pytest.fixture(params=["file", "http"])
def read(request, site, browser):
    """`read(path)` opens a page from the disk, or below a prefix on the plainest of servers."""
    with ThreadingHTTPServer(
        ("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=site.parent)
    ) as web:
        threading.Thread(target=web.serve_forever, daemon=True).start()
        root = site.as_uri()
        if request.param == "http":
            root = f"http://127.0.0.1:{web.server_port}/{root.rpartition('/')[2]}"
        origin = root.rpartition("/")[0]
        with Visitor(browser, Server(origin, "", None, [])) as visitor:
            yield lambda path: visitor.page.goto(f"{root}/{path}") and visitor.page
            assert visitor.problems == []
        web.shutdown()


def test_a_grid_keeps_the_opening_values_the_mentioned_ones_and_all_options():
    controls = {
        "w": slider("w", 0.7, 0, 1.2),
        "kind": choice("Kind", {"One": 1, "Two": 2}, 2),
        "floor": slider("Floor", 1e-4, 1e-6, 1e-2, 2, log=True),
    }
    w, kind, floor = grid(controls, [1.1, 9], most=30).values()
    assert (kind.values, kind.labels, kind.opening) == ([1, 2], ["One", "Two"], 1)
    assert (floor.values, floor.opening) == ([1e-6, 1e-4, 1e-2], 1)
    assert len(w.values) == 5 and {0, 0.7, 1.1} < set(w.values) and w.labels[w.opening] == "0.7"


def test_every_link_and_file_is_within_the_site(site):
    pages = {page: page.read_text("utf-8") for page in site.rglob("*.html")}
    assert len(pages) > 30
    for page, html in pages.items():
        for link in map(urlsplit, re.findall(r' (?:href|src|srcset)="(?!data:|https?:)([^"]*)"', html)):
            target = (page.parent / unquote(link.path)).resolve() if link.path else page
            assert target.exists() and site in target.parents, (page, link)
            assert not link.fragment or f'id="{link.fragment}"' in pages[target], (page, link)
        assert not re.search(r' src="http|<link [^>]*href="http', html)


def test_no_page_outweighs_a_megabyte_with_its_pictures(site):
    for page in site.rglob("*.html"):
        pictures = re.findall(r'<img [^>]*?src="(?!data:)([^"]+)"', page.read_text("utf-8"))
        assert sum(file.stat().st_size for file in {page, *map(page.parent.joinpath, pictures)}) < 1e6, page


def test_the_reference_has_every_public_name_and_only_real_parameters(site):
    html = "".join(page.read_text("utf-8") for page in site.glob("python/*.html"))
    names = [name for name in hpso_core.__all__ if name[0] != "_"]
    assert [name for name in names if f'id="hpso_core.{name}"' not in html] == []
    parameters = re.findall(r"<li><p><strong>(.*?)</strong>", html)
    assert "em_steps" in parameters
    assert ">Type<" not in html  # Napoleon makes one of the words before a colon in a property's docstring
    assert [name for name in parameters if not re.fullmatch(r"\**([a-z_0-9]+|[A-Z])", name)] == []


def test_the_front_page_moves_and_its_slider_takes_over(read):
    page = read("index.html")
    for film in page.locator(".film").all():
        expect(film.locator("video")).to_be_visible()
        film.get_by_role("slider").fill("1")
        expect(film.get_by_role("button")).to_have_text("Play")
        video = film.locator("video").element_handle()
        page.wait_for_function("it => !it.seeking && Math.abs(it.currentTime - 0.15) < 0.01", arg=video)
    page.get_by_role("searchbox").fill("cepstra")
    page.keyboard.press("Enter")
    expect(page.locator("#search-results")).to_contain_text("From sound to features")


def test_a_lessons_controls_show_what_python_draws(read, site):
    page = read(f"notebooks/lessons/{LESSON}.html")
    first, second = page.locator(".hpso-live").all()[:2]
    before = first.locator("img").get_attribute("src")
    first.get_by_role("slider").press("End")
    expect(first.locator("img")).not_to_have_attribute("src", before)
    assert first.locator(".hpso-number").inner_text() == "1.95"
    shown = Image.open(site / "notebooks/lessons" / first.locator("img").get_attribute("src"))
    sound = hpso_core.load_audio(
        site / "notebooks/lessons" / page.locator("audio").first.get_attribute("src")
    )
    errors = [
        np.abs(np.asarray(drawn_for(plot_frame(sound, time), WIDE, 1), float) - shown.convert("RGB")).mean()
        for time in (1.95, 0.6)
    ]
    assert errors[0] < 1.5 < errors[1] / 2

    player = page.locator("#player-2")
    before = player.get_attribute("src")
    second.get_by_role("slider").press("Home")
    expect(player).not_to_have_attribute("src", before)
    page.wait_for_function("it => it.duration > 1", arg=player.element_handle())

    assert page.locator("math").count() > 10 and "$" not in page.locator("main").inner_text()
    expect(page.locator("details", has_text="Solution").first.locator("pre")).to_be_hidden()
    offered = site / "notebooks/lessons" / page.get_by_text("Download this notebook").get_attribute("href")
    assert offered.read_bytes() == (shipped("notebooks") / f"lessons/{LESSON}.ipynb").read_bytes()

    page.set_viewport_size({"width": 360, "height": 700})
    page.wait_for_function(
        "it => it.naturalHeight > it.naturalWidth", arg=first.locator("img").element_handle()
    )
    assert page.evaluate("document.documentElement.scrollWidth") == 360
