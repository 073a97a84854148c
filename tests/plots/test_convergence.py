import pytest

from hpso_core.experiments.race import Race, voice_frames
from hpso_core.plots.convergence import plot_race
from hpso_core.plots.style import AGAINST, COLOURS


@pytest.mark.parametrize("against", AGAINST)
@pytest.mark.parametrize("settings", [{"max_iter": 3}, {"em_steps": 0}, {"population": 1, "max_iter": 0}])
def test_each_curve_ends_in_view_at_its_gain_over_em(against, settings):
    race = Race(*voice_frames("English"), 4, **settings).run()
    axes, ends = plot_race(race, against).axes[0], race.results()
    for runner, end in ends.items():
        tip = next(line for line in axes.lines if line.get_color() == COLOURS[runner]).get_xydata()[-1]
        assert tuple(tip) == (getattr(end, against), end.log_likelihood - ends["em"].log_likelihood)
        assert axes.viewLim.contains(*tip)
