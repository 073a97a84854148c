import pytest

from hpso_core import ParameterMap, preset
from hpso_core.apps.parameter_map.result import map_sentence
from hpso_core.plots import plot_map

X = preset("nested").X[:60]


@pytest.mark.parametrize(
    ("settings", "start"),
    [
        ({}, "At the paper's values HPSO"),
        ({"equal_work": True}, "At the paper's values HPSO"),
        ({"em_steps": 0}, "At the star, with other settings than the paper's (EM steps = 0), HPSO"),
        (
            {"population": 2, "max_iter": 1},
            "At the star, with other settings than the paper's (Population = 2 and 1",
        ),
    ],
)
def test_the_sentence_says_when_the_star_is_not_the_papers_method(settings, start):
    assert map_sentence(ParameterMap(X, 2, "w", "c2", seeds=1, **settings).run()).startswith(start)


def test_cells_that_lack_seeds_say_so():
    grid = ParameterMap(X, 2, seeds=3, max_iter=1)
    next(step for step in grid.advance(grid.paper) if grid.done == 7)
    seen = grid.so_far()
    grid.run()
    assert [text for text in plot_map(seen)._texts if "/" in text] == ["1/3"] * 4
    assert not any("/" in text for text in plot_map(grid)._texts)
