import io

import numpy as np
import pandas as pd
from playwright.sync_api import expect

from hpso_core import fit
from hpso_core.experiments.presets import preset
from hpso_core.experiments.replay import Replay
from hpso_core.plots.landscape import plot_landscape
from hpso_core.plots.swarm import plot_challenge
from tests.browser.driver import control, download, picture, press, set_control, settle, slider, status
from tests.browser.figures import click_at, run_code


def gain(name, **options):
    points = preset(name)
    em = fit(points.X, points.n_components, method="em-converged")
    return fit(points.X, points.n_components, **options).log_likelihood - em.log_likelihood


def says(page, words):
    expect(status(page)).to_contain_text(words)


def upload(page, name, text):
    file = {
        "name": name,
        "mimeType": "text/csv",
        "buffer": text if isinstance(text, bytes) else text.encode(),
    }
    page.locator("input[type=file]").set_input_files(file)


def test_watch_step_scrub_and_play(visit):
    page = visit("dashboards/swarm")
    says(page, f"HPSO ends {gain('nested'):.3f} nats per frame above converged EM")
    says(page, "Over 20 seeds it is ahead on")
    end = picture(page)
    seen = {end}
    for words in (
        "The seed",
        "random draw",
        "floors",
        "pulled towards",
        "Iteration 1: weights",
        "step 1 of 5",
    ):
        press(page, "Step")
        says(page, words)
        seen.add(picture(page))
    assert len(seen) == 7
    press(page, "Back")
    says(page, "Iteration 1: weights")
    press(page, "Play")
    says(page, "of 30")
    press(page, "Pause")
    says(page, "equation")
    settle(page)
    set_control(page, "Time", 205)
    says(page, "Iteration 29")
    press(page, "Play")
    says(page, "HPSO ends")
    assert picture(page) == end

    slider(page, "Inertia").focus()
    for key in ["ArrowRight", "ArrowLeft"] * 10:
        for _ in range(10):
            page.keyboard.press(key)
    says(page, "Over 20 seeds")
    settle(page)
    expect(page.locator(".hpso-code")).not_to_contain_text("w=")
    assert picture(page) == end

    set_control(page, "Data", "Crowded clusters")
    press(page, "HPSO+")
    says(page, f"HPSO+ ends {gain('crowded', method='hpso+'):.3f}")
    expect(control(page, "Inertia")).to_be_hidden()
    replay = run_code(page)["replay"]
    table = pd.read_csv(io.BytesIO(download(page, "CSV")[1]))
    np.testing.assert_allclose(table.mean_1, replay.history().mean_1)
    assert download(page, "PDF")[1].startswith(b"%PDF")


def test_beat_the_swarm_and_climb_the_landscape(visit):
    page, points = visit("dashboards/swarm"), preset("crowded")
    set_control(page, "Data", "Crowded clusters")
    press(page, "Beat the swarm")
    says(page, "place 8 starting means")
    panel = plot_challenge(Replay(points.X, 8).run(), [], None, []).left
    for mean in points.truth.means:
        click_at(page, panel, mean)
    says(page, "You win")
    found = run_code(page)
    lead = found["yours"].log_likelihood - found["replay"].records[-1].log_likelihood
    says(page, f"{lead:.3f} nats per frame above HPSO")
    press(page, "Undo")
    says(page, "placed 7 of 8")

    press(page, "The landscape")
    says(page, "above converged EM")
    click_at(page, plot_landscape(Replay(points.X[:, :1], 2).run()).left, (3, -2.5))  # the summit
    says(page, "Setting out")
    set_control(page, "Time", 212)
    says(page, "HPSO ends level with converged EM")
    np.testing.assert_allclose(run_code(page)["replay"].em[0].model.means, [[3], [-2.5]], atol=0.05)


def test_tables_good_and_bad_and_impossible_settings(visit):
    page = visit("dashboards/swarm")
    alert, rows = page.get_by_role("alert"), np.random.default_rng(0).normal(size=(6000, 3))
    upload(
        page, "mine.csv", pd.DataFrame(rows, columns=["$x_$", "<b>y</b>", "z"]).to_csv(sep=";", decimal=",")
    )
    expect(page.get_by_text("6,000 rows, sampled to 5,000")).to_be_visible()
    expect(page.locator(".hpso-code")).to_contain_text("columns=['$x_$', '<b>y</b>']")
    for content, message in [
        (b"\x89PNG\xff\x00", "not UTF-8"),
        ("a,name\n1,x\n2,y\n", "only one column"),
    ]:
        upload(page, "bad.csv", content)
        expect(alert).to_contain_text(message)
    set_control(page, "Up", "$x_$")
    expect(alert).to_contain_text("Choose two different columns")
    set_control(page, "Up", "z")
    expect(page.locator(".hpso-code")).to_contain_text("read_points('mine.csv', columns=['$x_$', 'z'])")

    upload(page, "gap.csv", "a,b\n1,2\n3,\n4,5\n")
    expect(alert).to_contain_text("line 3")
    upload(page, "few.csv", "a,b\n1,2\n3,5\n")
    expect(alert).to_contain_text("few.csv has 2 rows, fewer than the 4 components")
    set_control(page, "Data", "Separate clusters")
    says(page, "within 0.01 on 20")
    page.get_by_text("More settings").click()
    set_control(page, "Budget", 3)
    expect(alert).to_contain_text("too few for 10 particles")
    press(page, "Restore the paper's settings")
    says(page, "HPSO ends level with")
    expect(page.locator(".hpso-code")).to_contain_text("n_components=3)")
