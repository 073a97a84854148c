from dataclasses import asdict

import pytest

from hpso_core import HPSOError
from hpso_core.apps.controls import Controls
from hpso_core.training.methods import METHODS
from hpso_core.training.settings import SEED, HPSOSettings


@pytest.mark.parametrize("settings", [each.settings for name, each in METHODS.items() if each.base == name])
def test_controls_start_at_the_defaults(settings):
    assert Controls(settings.specs(), {}).values == asdict(settings())


def test_restoring_is_one_change():
    controls, changes = Controls(HPSOSettings.specs(), {"w": (0, 1)}), []
    controls.set(w=0.3, max_passes=500, draws="particle")
    assert controls.changed == {"w": 0.3, "max_passes": 500, "draws": "particle"}
    controls.on_change(lambda: changes.append(controls.changed))
    controls.restore()
    assert changes == [{}]


@pytest.mark.parametrize("typed", ["ten", "1,000", "2.5", "nan", "inf", "-1"])
def test_a_bad_number_is_named(typed):
    controls = Controls(HPSOSettings.specs(), {})
    controls.by_name["population"].value = typed
    with pytest.raises(HPSOError, match=r"Population is .* must be a"):
        _ = controls.values


def test_a_long_typed_seed_keeps_every_digit():
    controls = Controls({"seed": SEED}, {})
    controls.set(seed=2**62 + 1)
    assert controls.values == {"seed": 2**62 + 1}


def test_a_slider_keeps_its_kind_of_number_and_may_be_typed_past_its_ends():
    controls = Controls({"seed": SEED, "w": HPSOSettings.specs()["w"]}, {"seed": (0, 100), "w": (0, 1)})
    controls.set(seed=500, w=1)
    assert repr(controls.values) == "{'seed': 500, 'w': 1.0}" and controls.by_name["w"].limits == (0, 10)
