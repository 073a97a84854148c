import io

import pandas as pd
from playwright.sync_api import expect

from hpso_core import fit
from hpso_core.experiments.race import voice_frames
from tests.browser.driver import download, picture, press, set_control, settle, slider, status


def gain_of_hpso(speaker, n_components, **swarm):
    X, _ = voice_frames(speaker, seconds=20)
    gain = fit(X, n_components, **swarm).log_likelihood - fit(X, n_components, method="em").log_likelihood
    return f"HPSO ends {abs(gain):.3f} nats per frame {'above' if gain > 0 else 'below'} EM"


def test_a_slider_changes_the_race_and_the_buttons_walk_through_it(visit):
    page = visit("dashboards/convergence")
    paper = gain_of_hpso("English", 16)
    expect(status(page)).to_contain_text(paper)
    expect(page.get_by_role("button", name="Reset")).to_be_in_viewport(ratio=1)
    finished = picture(page)

    slider(page, "EM steps").click(position={"x": 1, "y": 10})
    expect(status(page)).to_contain_text(gain_of_hpso("English", 16, em_steps=0))
    assert picture(page) != finished
    press(page, "Restore the paper's settings")
    expect(status(page)).to_contain_text(paper)

    press(page, "Reset")
    expect(status(page)).to_contain_text("This is the start")
    press(page, "Step")
    press(page, "Step")
    expect(status(page)).to_contain_text("After move 2 and 130 passes")
    history = pd.read_csv(io.BytesIO(download(page, "CSV")[1]))
    assert history[history.method == "hpso"].passes.tolist() == [10, 70, 130]
    press(page, "Run")
    expect(status(page)).to_contain_text(paper)
    settle(page)
    assert picture(page) == finished

    page.get_by_text("More settings").click()
    set_control(page, "Iterations", 2000)
    expect(page.locator(".hpso-code")).to_contain_text("max_iter=2000")
    press(page, "Stop")
    expect(status(page)).to_contain_text("Stopped. ")
    set_control(page, "Budget in passes", 3)
    expect(page.get_by_role("alert")).to_contain_text("too few for 10 particles")
    press(page, "Restore the paper's settings")
    expect(status(page)).to_contain_text(paper)


def test_many_seeds_and_identification(visit):
    page = visit("dashboards/convergence")
    set_control(page, "Components", 4)
    set_control(page, "Population", 3)
    set_control(page, "Training speech", 8)
    press(page, "Many seeds")
    set_control(page, "Seeds", 5)
    expect(status(page)).to_contain_text("Over 5 seeds")
    seeds = pd.read_csv(io.BytesIO(download(page, "CSV")[1]))
    spread = seeds[seeds.method == "hpso"].log_likelihood.std()
    expect(status(page)).to_contain_text(f"standard deviations are {spread:.3f}")

    press(page, "Identify all speakers")
    expect(status(page)).to_contain_text("names the wrong speaker")
    errors = pd.read_csv(io.BytesIO(download(page, "CSV")[1])).set_index(["method", "test_seconds"]).error
    expect(status(page)).to_contain_text(f"HPSO {errors['hpso', 0.5]:.1f}%")
    assert errors["em", 2] < errors["em", 0.2] < 50
