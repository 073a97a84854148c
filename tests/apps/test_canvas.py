import io
from base64 import b64decode

import numpy as np
import pytest
from PIL import Image

from hpso_core import HPSOError
from hpso_core.apps.backdrop import Backdrop
from hpso_core.apps.canvas import Canvas
from hpso_core.apps.controls import slider
from hpso_core.apps.live import live
from hpso_core.experiments.presets import preset
from hpso_core.plots.charts import plot_curves
from hpso_core.plots.mixtures import plot_mixtures
from hpso_core.plots.style import new_figure
from tests.apps.visitor import tell


def pixels(png):
    return np.asarray(Image.open(io.BytesIO(png)).convert("RGB"))


def sloped(slope, top=1, animated=False):
    figure = new_figure(300, 200, layout=None)
    axes = figure.subplots()
    axes.plot([0.2, 0.8], [0.2, slope], animated=animated)
    axes.set(xlim=(0, 1), ylim=(0, top))
    return figure


def test_a_blitted_frame_equals_a_fresh_drawing_even_after_an_export_or_new_limits():
    canvas = Canvas(sloped(0.3, animated=True))
    canvas.update()
    for slope, top in [(0.5, 1), (0.7, 1), (0.7, 2), (0.4, 2)]:
        if slope == 0.4:
            assert np.ptp(pixels(canvas.export("png"))[..., 0].min(axis=0)[200:400]) < 80  # the line is there
        canvas.figure.axes[0].lines[0].set_ydata([0.2, slope])
        canvas.figure.axes[0].set_ylim(0, top)
        canvas.update()
        np.testing.assert_array_equal(pixels(canvas.picture()), pixels(sloped(slope, top)._repr_png_()))


def test_an_empty_canvas_has_nothing_to_save():
    with pytest.raises(HPSOError, match="nothing to save"):
        Canvas().export("png")


def test_a_live_figure_leaves_its_picture_in_a_saved_notebook():
    bundle = live(sloped, slope=slider("Slope", 0.6, 0, 1))._repr_mimebundle_()
    assert "application/vnd.jupyter.widget-view+json" in bundle
    np.testing.assert_array_equal(pixels(b64decode(bundle["image/png"])), pixels(sloped(0.6)._repr_png_()))


@pytest.mark.parametrize(
    ("width", "density", "wide"), [(2000, 1, 880), (700, 1, 700), (700, 2, 1400), (358, 3, 1074)]
)
def test_a_figure_is_drawn_for_the_room_and_the_density_that_it_gets(width, density, wide):
    canvas = Canvas()
    tell(canvas.screen, {"width": width, "density": density})
    canvas.show(plot_mixtures(preset("nested").X, {"One": None, "Other": None}), draft=True)
    assert pixels(canvas.picture()).shape[1] == wide / density
    list(canvas.rest())
    assert pixels(canvas.picture()).shape[1] == wide and canvas.screen.geometry["size"][0] == wide / density
    first, second = (axes.get_position() for axes in canvas.figure.axes)
    assert (second.y1 < first.y0) == (width == 358)


def test_a_draft_on_kept_axes_looks_like_the_real_thing_which_then_replaces_it(monkeypatch):
    def climb(step, top=None):
        figure = plot_curves(range(5), {"One": np.arange(5) % step}, ylim=(0, top or 5), xlabel="Steps")
        figure.axes[0].set_title(f"Step {step}")
        return figure

    canvas, reused = Canvas(keep_axes=True), []
    monkeypatch.setattr(
        Backdrop, "draw", lambda *both, draw=Backdrop.draw: reused.append(draw(*both)) or reused[-1]
    )
    canvas.show(climb(2))
    for arguments in [(3,), (4, 9)]:
        canvas.show(climb(*arguments), draft=True)
        exact = pixels(climb(*arguments)._repr_png_())
        assert np.abs(pixels(canvas.picture()).astype(int) - exact).mean() < 0.5
        list(canvas.rest())
        assert np.abs(pixels(canvas.picture()).astype(int) - exact).mean() < 0.5
    assert reused == [True, False]
