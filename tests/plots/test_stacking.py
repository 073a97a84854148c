"""Every kind of figure can be read on a phone."""

from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from matplotlib.text import Text

from hpso_core import ParameterMap, Race, Replay, SpeakerID, plots, preset, recorded, voice_frames, voices
from hpso_core.experiments.landscape import points
from hpso_core.experiments.trajectories import swarm_trajectory
from hpso_core.plots.style import DPI
from hpso_core.speakers.clip import ClipResult
from tests.talkers import speech

X = preset("nested").X
FIGURES = {
    "race": lambda: Race(*voice_frames("French", 2), 2, max_iter=2).run().plot(),
    "swarm": lambda: plots.plot_swarm(Replay(X, 4, max_iter=1).run()),
    "landscape": lambda: plots.plot_landscape(Replay(points(), 2, max_iter=1).run()),
    "trajectory": lambda: plots.plot_trajectory(swarm_trajectory(0)),
    "map": lambda: plots.plot_map(ParameterMap(X[:50], 2, seeds=1, max_iter=1).run()),
    "clip": lambda: plots.plot_clip(ClipResult.of(SpeakerID("em", 2).enrol(voices()), speech("French"))),
    "frame": lambda: plots.plot_frame(speech("French"), 0.5),
    "dots": lambda: plots.plot_dots(
        {title: {"em": [1, 2], "hpso": [2, 3]} for title in "abc"}, "A long label " * 6
    ),
    "grids": lambda: plots.plot_grids({title: pd.DataFrame(np.eye(3)) for title in "ab"}, "x", "y", "Share"),
    **{
        kind: lambda kind=kind: recorded("an4").plot(kind)
        for kind in ("errors", "differences", "convergence", "det")
    },
}


@pytest.mark.parametrize("name", FIGURES)
def test_stacked_panels_keep_their_labels_inside_the_figure_and_apart(name):
    figure = FIGURES[name]()
    figure.stack_panels(358)
    figure.canvas.draw()
    assert figure.canvas.get_width_height()[0] == 358
    assert min(text.get_fontsize() for text in figure.findobj(Text) if text.get_text()) * DPI / 72 >= 11
    panels = [axes for axes in figure.stack.heights if axes.get_visible()]
    boxes = [axes.get_tightbbox(bbox_extra_artists=list(axes.texts)) for axes in panels]
    assert all(upper.y0 >= lower.y1 for upper, lower in pairwise(boxes))
    assert min(axes.get_position(original=True).width for axes in panels) > 0.45
    for box in [*boxes, *(each.get_window_extent() for each in (*figure.legends, *figure.texts))]:
        assert box.x0 >= 0 and box.x1 <= 359 and box.y0 >= 0 and box.y1 <= figure.bbox.height + 1
