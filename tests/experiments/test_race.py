from contextlib import closing

import numpy as np
import pytest

from hpso_core import HPSOError, fit
from hpso_core.experiments.race import RUNNERS, Race, Seeds, voice_frames
from hpso_core.training.run import Record
from hpso_core.training.settings import HPSOSettings

X, HELD_OUT = (frames[::3] for frames in voice_frames("French"))


def test_every_runner_ends_where_fit_does_even_after_a_pause():
    race = Race(X, HELD_OUT, 6, 3, max_iter=8, seeding="random")
    with closing(race.advance()) as steps:
        next(steps, None)
    expected = {
        "em": {"method": "em"},
        "em-converged": {"method": "em", "tol": 1e-6},
        "hpso": {"max_iter": 8},
        "restarts": {"method": "restarts", "max_passes": 490},
        "hpso+": {"method": "hpso+", "max_passes": 490},
    }
    for runner, end in race.run().results().items():
        run = fit(X, 6, seed=3, seeding="random", guard_thin=False, **expected[runner])
        assert (end.log_likelihood, end.passes) == (run.log_likelihood, run.passes)
        assert end.held_out == pytest.approx(run.model.score(HELD_OUT), abs=1e-4)
    assert tuple(race.results()) == RUNNERS
    assert 0.9 * race.budget < race.results()["restarts"].passes <= race.results()["hpso"].passes


@pytest.mark.parametrize(
    "settings", [{"em_steps": 0}, {"max_iter": 0}, {"max_passes": 200}, {"population": 1}]
)
def test_the_controls_get_exactly_the_work_that_hpso_spends(settings):
    assert HPSOSettings(**settings).passes == fit(X, 2, **settings).passes


def test_a_run_is_kept_only_if_nothing_that_it_depends_on_has_changed():
    first = Race(X, HELD_OUT, 3, max_iter=2).run()

    def kept(frames=X, **changes):
        traces = Race(frames, HELD_OUT, 3, earlier=first, **{"max_iter": 2} | changes).traces
        return {runner for runner in RUNNERS if traces[runner] is first.traces[runner]}

    assert kept(w=0.5) == set(RUNNERS) - {"hpso"}
    assert kept(max_iter=3) == {"em", "em-converged"}
    assert kept(seed=1) == kept(variance_floor=0.1) == kept(X[1:]) == set()


def test_a_spread_is_called_smaller_only_when_the_seeds_show_it():
    rng = np.random.default_rng(0)

    def verdict(spread):
        draws = enumerate(rng.normal([0, 5], [1, spread], (20, 2)))
        results = {
            seed: {"a": Record(0, 0, 0, a, a, 0), "b": Record(0, 0, 0, b, b, 0)} for seed, (a, b) in draws
        }
        return Seeds(results).steadier("a", "b")

    assert 0.9 <= np.mean([verdict(1) is None for _ in range(300)]) <= 0.98
    assert (verdict(0.2), verdict(5)) == ("b", "a")


def test_an_unknown_voice_gets_the_list():
    with pytest.raises(HPSOError, match="Choose from: English"):
        voice_frames("Welsh")
