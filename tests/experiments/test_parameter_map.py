from dataclasses import replace
from itertools import islice

import numpy as np
import pytest
from scipy.stats import ttest_rel

from hpso_core import HPSOError, fit
from hpso_core.experiments.parameter_map import AXES, ParameterMap
from hpso_core.experiments.presets import preset
from hpso_core.training.beyond.variants import scheduled
from hpso_core.training.settings import PAPER_PASSES, HPSOSettings

X = preset("nested").X[:150]


def small(**options):
    return ParameterMap(X, 4, "em_steps", "perturbation", **{"seeds": 2, "seed": 7, "max_iter": 2} | options)


def test_a_cell_is_the_mean_gain_of_the_fits_that_it_names():
    grid = small(w=0.6).run()
    cell = {
        "em_steps": 2,
        "weight_spread": 2,
        "mean_spread": 2,
        "variance_spread": 3,
        "max_iter": 2,
        "w": 0.6,
    }
    gains = [
        fit(X, 4, seed=seed, **cell).log_likelihood - fit(X, 4, method="em", seed=seed).log_likelihood
        for seed in (7, 8)
    ]
    assert grid.gains()[5, 2] == pytest.approx(np.mean(gains))
    assert grid.table().query("em_steps == 2 and mean_spread == 2").gain.tolist() == gains


@pytest.mark.parametrize("axis", AXES.values(), ids=AXES)
def test_each_axis_is_valid_and_marks_the_papers_values(axis):
    last_moves = [scheduled(HPSOSettings(**axis.options(place)), 1) for place in range(len(axis.values))]
    changed = [each.changed().keys() - {"w_end"} for each in last_moves]
    assert [place for place, each in enumerate(changed) if not each] == [axis.paper]
    assert [axis.options(place)[axis.settings[0]] for place in range(len(changed))] == list(axis.values)


def test_an_interrupted_map_ends_the_same_and_puts_the_chosen_cell_first():
    grid = small()
    for _ in grid.advance((6, 0)):
        if grid.done == 2:
            break
    assert len(grid.runs[6, 0]) == 2
    assert np.isnan(grid.gains()).sum() == 48
    for cell in [(0, 0), (3, 3), (0, 6)]:
        list(islice(grid.advance(cell), 11))
    assert grid.run().table().equals(small().run().table())


def test_equal_work_gives_every_cell_nearly_the_papers_passes():
    passes = ParameterMap(X[:30], 2, "w", "em_steps", seeds=1, equal_work=True).run().table().passes
    assert passes.between(0.93 * PAPER_PASSES, PAPER_PASSES).all()


def test_a_lead_is_clear_only_when_scipy_agrees_and_seldom_by_chance():
    grid, rng, verdicts = small(seeds=6, max_iter=0).run(), np.random.default_rng(0), []
    for boost in [0] * 60 + [20] * 5:
        ends = {cell: rng.normal(boost * (cell == (1, 1)), 1, 6) for cell in grid.runs}
        for cell, runs in grid.runs.items():
            runs[:] = [replace(runs[0], log_likelihood=end) for end in ends[cell]]
        cell, clear = grid.lead()
        if cell != grid.paper:
            assert clear == (
                ttest_rel(ends[cell], ends[grid.paper], alternative="greater").pvalue < 0.05 / 48
            )
        verdicts.append(clear)
    assert sum(verdicts[:60]) <= 3
    assert all(verdicts[60:])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"across": "w", "up": "w"}, "Choose two of"),
        ({"across": "speed"}, "Choose two of"),
        ({"variance_spread": 1}, "both set and on an axis"),
        ({"seeds": 0}, "seeds is 0"),
        ({"c9": 1}, "no setting 'c9'"),
    ],
)
def test_impossible_maps_are_refused(options, message):
    with pytest.raises(HPSOError, match=message):
        ParameterMap(X, 4, **options)
