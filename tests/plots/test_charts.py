"""The lessons' summary figures draw the numbers that they are given, in the right places."""

import numpy as np
import pandas as pd
import pytest

from hpso_core.plots.charts import plot_grids, plot_histograms
from hpso_core.plots.comparison import plot_intervals


def test_a_method_keeps_its_row_in_a_panel_that_lacks_another():
    table = pd.DataFrame({"method": ["em", "hpso"], "error": [2, 5], "low": [1, 3], "high": [4, 6]})
    table = table.assign(variant="", components=0)
    first, second = plot_intervals({"Both": table, "One": table[1:]}, "error", "Percent").axes
    assert [label.get_text() for label in first.get_yticklabels()] == ["EM", "HPSO"]
    assert [line.get_xydata().tolist() for line in second.lines[:2]] == [[[3, 1], [6, 1]], [[5, 1]]]


def test_a_histogram_loses_no_value_beyond_its_limits():
    (outline,) = plot_histograms({"Values": [-9, 0.5, 7, 8]}, (0, 1)).axes[0].patches
    path = outline.get_path()
    inside = [path.contains_point(point) for point in [(0.005, 24), (0.005, 26), (0.995, 49), (0.995, 51)]]
    assert inside == [True, False, True, False]


@pytest.mark.parametrize(("least", "limits"), [(1, (0, 8)), (-1, (-8, 8))])
def test_grids_share_one_scale_with_zero_at_its_end_or_middle(least, limits):
    panels = {"Small": pd.DataFrame([[least, 2]]), "Large": pd.DataFrame([[3, 8]])}
    images = [axes.images[0] for axes in plot_grids(panels, "x", "y", "unit").axes[:2]]
    assert [image.get_clim() for image in images] == [limits, limits]
    assert np.array_equal(images[1].get_array(), [[3, 8]])
