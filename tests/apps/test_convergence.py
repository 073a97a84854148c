import pytest

from hpso_core import Race, voice_frames
from hpso_core.apps.convergence import Convergence
from hpso_core.apps.convergence.words import leaders, race_sentence
from tests.apps.visitor import opened


def test_runners_that_print_alike_tie():
    race = Race(*voice_frames("French", 20), n_components=8).run()
    ends = race.results()
    assert ends["restarts"].log_likelihood == pytest.approx(ends["hpso+"].log_likelihood, abs=5e-4)
    assert "Restarts and HPSO+ tie for first" in race_sentence(race)


def test_with_one_component_everybody_ties():
    said = race_sentence(Race(*voice_frames("French", 2), n_components=1, max_iter=1).run())
    assert said.endswith("All 5 tie for first. All 5 tie on held-out speech.")


def test_a_lead_counts_only_if_it_shows_in_three_decimals():
    assert leaders({"a": 0.1425, "b": 0.1434, "c": 0.14}) == ["a", "b"]
    assert leaders({"a": 0.1425, "b": 0.1436}) == ["b"]


def test_run_straight_after_reset_plays_from_the_start():
    page = opened(Convergence, seconds=1, n_components=2, max_iter=1)
    page.view.until = 0
    assert next(page.view.play(page.view.inputs())).sentence().startswith("This is the start")
