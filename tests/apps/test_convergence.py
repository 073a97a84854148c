import pandas as pd

from hpso_core.apps.convergence.model import Convergence
from hpso_core.apps.convergence.views import ErrorsView, RaceView, SeedsView


def test_each_views_python_lines_repeat_its_run():
    page = Convergence()
    page.speaker.value = "Russian"
    page.controls.set(seconds=4, n_components=3, seed=7, population=3, max_iter=2, w=0.4, seeding="random")
    for kind, table in [
        (RaceView, "race.history()"),
        (SeedsView, "seeds.table()"),
        (ErrorsView, "results.errors"),
    ]:
        view, names = kind(page), {}
        for _ in view.run():
            pass
        exec(page.code.text, names)
        repeated, shown = (
            each.drop(columns="seconds", errors="ignore") for each in (eval(table, names), view.table())
        )
        assert len(shown) > 5
        pd.testing.assert_frame_equal(repeated, shown)
