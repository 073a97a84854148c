import io

import matplotlib as mpl
import pytest

from hpso_core.experiments.settings import LABELS
from hpso_core.plots.fonts import fonts_for, legible
from hpso_core.plots.style import COLOURS, new_figure, shortened
from hpso_core.training.methods import METHODS


def test_every_method_has_a_label_and_a_colour_of_its_own():
    assert METHODS.keys() <= COLOURS.keys() == LABELS.keys()
    assert len(set(COLOURS.values())) == len(COLOURS)


@pytest.mark.filterwarnings("ignore:Glyph")
@pytest.mark.parametrize("name", ["$x_$", "$a$", "李雷"])
def test_names_stay_text(name):
    figure = new_figure()
    axes = figure.subplots()
    axes.bar([name], [1], label=name)
    axes.set(title=name, xlabel=name, yscale="log")
    axes.legend()
    svg = io.StringIO()
    with mpl.rc_context({"svg.fonttype": "none"}):
        figure.savefig(svg, format="svg")
    assert svg.getvalue().count(f">{name}</text>") == 4
    assert ">$\\mathdefault" not in svg.getvalue()


def test_a_figure_has_its_size_in_pixels_and_changes_no_global_setting():
    before = dict(mpl.rcParams)
    assert new_figure(941, 477).canvas.get_width_height() == (941, 477)
    assert dict(mpl.rcParams) == before


@pytest.mark.filterwarnings("error:Glyph")
@pytest.mark.parametrize("name", ["李明", "김민준", "प्रिया", "Zoë Ωμέγα"])
def test_no_name_is_drawn_as_boxes(name):
    figure = new_figure()
    figure.subplots().set_yticks([0], [shortened(name)])
    figure.canvas.draw()
    assert shortened(name).strip()


def test_a_letter_that_the_usual_font_lacks_comes_from_another_or_is_spelt_out(monkeypatch):
    assert len(fonts_for("a⌓")) == 2 and legible("a⌓") == "a⌓"  # matplotlib's STIX fonts have it
    monkeypatch.setattr("hpso_core.plots.fonts.font_for", lambda letter: letter.isascii())
    assert shortened("李明 2") == "LiMing 2"
