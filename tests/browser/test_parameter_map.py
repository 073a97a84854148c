import io

import numpy as np
import pandas as pd
from playwright.sync_api import expect

from hpso_core.experiments.parameter_map import ParameterMap
from hpso_core.experiments.presets import preset
from hpso_core.plots.parameter_map import plot_map
from tests.browser.driver import control, download, picture, press, set_control, settle, slider, status
from tests.browser.figures import click_at, run_code


def test_fill_stop_choose_a_cell_and_repeat_in_python(visit):
    page, code = visit("dashboards/parameter-map"), ".hpso-code"
    set_control(page, "Seeds per cell", 30)
    expect(status(page)).to_contain_text("of 1,470 runs are done")
    press(page, "Stop")
    expect(status(page)).to_contain_text("Stopped after")
    settle(page)
    press(page, "Run")
    expect(status(page)).to_contain_text("Mapping")

    set_control(page, "Seeds per cell", 1)
    set_control(page, "Across", "Inertia w")
    set_control(page, "Up", "Inertia w")  # the axes swap
    expect(page.locator(code)).to_contain_text("across='perturbation', up='w'")
    expect(control(page, "Inertia")).to_be_hidden()
    expect(status(page)).to_contain_text("At the paper's values")
    before = picture(page)
    click_at(page, plot_map(ParameterMap(preset("nested").X, 4, "perturbation", "w")).map, (1, 5))
    expect(page.locator(code)).to_contain_text(
        "mean_spread=0.01, weight_spread=0.01, variance_spread=0.015, w=0.9"
    )
    settle(page)
    chosen = picture(page)
    assert chosen != before

    grid = run_code(page)["grid"]
    expect(status(page)).to_contain_text(f"{grid.gains()[1, 3]:.3f} nats per frame above EM")
    np.testing.assert_allclose(
        pd.read_csv(io.BytesIO(download(page, "CSV")[1])).gain, grid.table().gain, atol=1e-12
    )

    page.get_by_text("More settings").click()
    set_control(page, "Iterations", "many")
    expect(page.get_by_role("alert")).to_contain_text("must be a number")
    set_control(page, "Iterations", 30)
    slider(page, "Own pull").focus()
    for key in ["ArrowRight"] * 50 + ["ArrowLeft"] * 50 + ["ArrowRight", "ArrowLeft"] * 50:
        page.keyboard.press(key)
    expect(status(page)).to_contain_text("At the paper's values")
    settle(page)
    assert picture(page) == chosen
