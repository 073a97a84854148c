import json
from dataclasses import replace
from math import inf

import numpy as np
import pytest

from hpso_core import HPSOError, fit
from hpso_core.experiments.comparison.entries import list_entries
from hpso_core.experiments.fairness import uneven
from hpso_core.experiments.settings import LABELS, Comparison
from hpso_core.speakers.settings import RICH_FRONT_END, SPEAKER_FRONT_END, SYSTEMS
from hpso_core.speech.settings import FrontEnd


def entries(**settings):
    return list_entries(Comparison(components=4, **settings))[0]


def test_every_system_can_be_compared():
    assert set(LABELS) == {*SYSTEMS, "em-converged", "plain-restarts"}


def test_settings_take_one_value_or_many_and_survive_json():
    settings = Comparison(
        methods="hpso",
        components=np.array([4, 8, 4]),
        test_seconds=[1, "whole"],
        snr_db=[0, inf],
        sweep={"w": np.linspace(0, 1, 3)},
        front_end={"n_cepstra": 19},
    )
    assert (settings.methods, settings.components, settings.test_seconds) == (("hpso",), (4, 8), (1, inf))
    assert Comparison(**json.loads(json.dumps(settings.keywords(), allow_nan=False))) == settings


def test_restarts_get_the_passes_that_hpso_really_spends():
    found = entries(methods=["hpso", "restarts"], sweep={"population": [3, 5]}, options={"max_iter": 4})
    frames = np.random.default_rng(0).normal(size=(50, 2))
    spent = [fit(frames, 2, **each.options).passes for each in found if each.method == "hpso"]
    assert [each.options["max_passes"] for each in found if each.method == "restarts"] == spent


def test_a_swarm_setting_never_weakens_the_baseline_but_floors_are_shared():
    em, converged, hpso, _ = entries(options={"max_iter": 2, "variance_floor": 0.1, "tol": 0.01})
    assert [each.options["max_iter"] for each in (em, converged, hpso)] == [1000, 2000, 2]
    assert (em.options["tol"], converged.options["tol"]) == (0.01, 1e-6)
    assert {each.options["variance_floor"] for each in (em, converged, hpso)} == {0.1}


def test_a_sweep_repeats_only_the_methods_that_it_touches():
    settings = Comparison(
        methods=["em", "hpso", "ubm"], components=[4, 8], sweep={"w": [0.1, 0.5], "c1": [1]}
    )
    found, pairs = list_entries(settings)
    assert [(each.method, each.variant) for each in found if each.components != 8] == [
        ("em", ""),
        ("hpso", "w=0.1"),
        ("hpso", "w=0.5"),
        ("ubm", ""),
    ]
    assert (found[2], found[1]) in pairs
    assert len(pairs) == 2 * 4


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"methods": ["pso"]}, "no method 'pso'"),
        ({"methods": []}, "0 values"),
        ({"seeds": 0}, "seeds is 0"),
        ({"test_seconds": float("nan")}, "test_seconds is nan"),
        ({"options": {"inertia": 1}}, "Choose from.*population"),
        ({"options": {"committee.members": 2}}, "not among the methods"),
        ({"sweep": {"w": [0.1, -1]}}, "w is -1"),
        ({"sweep": {"w": [0.1]}, "options": {"w": 1}}, "both set and swept"),
        ({"sweep": {name: range(10) for name in ("w", "c1", "c2")}}, "1,000 points"),
        ({"methods": "ubm", "options": {"ubm.seed": 1}}, "no setting 'seed'"),
    ],
)
def test_bad_settings_are_named(settings, message):
    with pytest.raises(HPSOError, match=message):
        entries(**settings)


@pytest.mark.parametrize(
    "options", [{"max_passes": 5000}, {"max_passes": 200}, {"max_passes": 5000, "max_iter": 3}]
)
def test_a_budget_for_all_is_spent_by_hpso_and_matched_by_its_rivals(options):
    hpso, *rivals = entries(methods=["hpso", "restarts", "plain-restarts", "hpso+"], options=options)
    spent = fit(np.random.default_rng(0).normal(size=(50, 2)), 2, **hpso.options).passes
    assert [each.options["max_passes"] for each in rivals] == [spent] * 3
    assert spent == 190 if "max_iter" in options else 0 <= options["max_passes"] - spent < 60


def test_without_hpso_restarts_match_hpso_plus_and_a_one_sided_setting_is_pointed_out():
    methods = ["hpso+", "restarts"]
    found = entries(methods=methods, options={"hpso+.max_passes": 300})
    assert [each.options["max_passes"] for each in found] == [300, 300]
    names = [
        "hpso+.max_passes",
        "restarts.max_passes",
        "restarts.variance_floor",
        "seeding",
        "hpso+.crossover",
    ]
    assert uneven(methods, names) == names[1:3]


def test_plain_restarts_have_neither_momentum_nor_racing():
    found = entries(methods=["restarts", "plain-restarts"])
    assert [(each.options["momentum"], each.options["racing"]) for each in found] == [
        (True, True),
        (False, False),
    ]


def test_a_change_to_the_front_end_leaves_the_rest_of_each_methods_own():
    changed = Comparison(methods=["em", "committee"], front_end={"hop_ms": 5})
    assert changed.front_end_of("committee") == replace(RICH_FRONT_END, hop_ms=5)
    assert changed.front_end_of("em") == replace(SPEAKER_FRONT_END, hop_ms=5)
    assert replace(changed, same_features=True).front_end_of("committee") == changed.front_end_of("em")
    whole = replace(changed, front_end=FrontEnd(hop_ms=5))
    assert whole.front_end_of("committee") == whole.front_end_of("em") == FrontEnd(hop_ms=5)
    assert Comparison(methods="committee", front_end={"n_cepstra": 30}).front_end_of("committee").n_mels == 64
