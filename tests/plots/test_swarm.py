import numpy as np
import pytest

from hpso_core import Mixture
from hpso_core.apps.swarm.words import stage_sentence
from hpso_core.experiments import landscape
from hpso_core.experiments.presets import preset
from hpso_core.experiments.replay import Replay
from hpso_core.plots.landscape import plot_landscape
from hpso_core.plots.mixtures import plot_mixtures
from hpso_core.plots.swarm import STAGES, plot_swarm, positions

X = preset("nested").X


def test_an_ellipse_reaches_two_deviations_each_way():
    figure = plot_mixtures(np.array([[-9.0, -9], [9, 9]]), {"em": Mixture([1], [[1, -2]], [[9, 1]])})
    figure.canvas.draw()
    red, _, blue, _ = np.asarray(figure.canvas.buffer_rgba()).astype(int)[::-1].T
    pixels = np.argwhere(blue - red > 100)
    inked = figure.axes[0].transData.inverted().transform(pixels)
    np.testing.assert_allclose([inked.min(axis=0), inked.max(axis=0)], [[-5, -4], [7, 0]], atol=0.2)


@pytest.mark.parametrize(
    "options", [{"max_iter": 2, "variance_spread": 9}, {"method": "hpso+", "max_passes": 300}]
)
def test_every_stage_has_a_picture_and_a_sentence(options):
    replay = Replay(X, 4, **options).run()
    figure = plot_swarm(replay, 0)
    frames = list(positions(replay))
    assert frames == sorted(frames)
    assert set(range(1, len(replay.shots))) <= set(frames)
    for position in frames[::7]:
        plot_swarm(replay, position, reuse=figure)
    assert {shot.stage for shot in replay.shots} == STAGES[replay.method].keys()
    assert len({stage_sentence(replay, index) for index in range(len(replay.shots))}) >= 5
    plot_swarm(replay, frames[-1], reuse=figure)
    shown = [float(score.get_text().replace("−", "-")) for score in figure.scores]
    assert shown == pytest.approx([replay.baseline, replay.records[-1].log_likelihood], abs=5e-4)


def test_the_landscape_puts_each_particle_at_its_two_means():
    replay = Replay(landscape.points(), 2, max_iter=1, **landscape.FLOOR).run()
    lines = plot_landscape(replay, 1).axes[0].lines
    assert any(np.array_equal(line.get_xydata(), replay.shots[1].particles.means[..., 0]) for line in lines)
