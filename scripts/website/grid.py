"""Choose the settings of a live figure's controls at which its pictures are drawn ahead of time."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from math import prod
from typing import Any

import numpy as np

from hpso_core.apps.controls import Slider

MOST_PICTURES = 125  # of one figure, which keeps the site's size and its time to build in bounds
MOST_STOPS, MOST_SEEDS = 41, 5  # of one slider


@dataclass(frozen=True)
class Axis:
    """The values that a control keeps, with their labels, and the place of the one that it opens on."""

    values: list[Any]
    labels: list[str]
    opening: int


def grid(controls: Mapping[str, Any], mentioned: Collection[float], most: int) -> dict[str, Axis]:
    """Menus keep all their options, and sliders share what is left of `most` pictures."""
    axes = {name: _options(control) for name, control in controls.items() if not isinstance(control, Slider)}
    ranked = {
        name: _by_importance(control, mentioned)[: MOST_SEEDS if name == "seed" else MOST_STOPS]
        for name, control in controls.items()
        if name not in axes
    }
    counts = {name: min(2, len(values)) for name, values in ranked.items()}
    room = most // prod(len(axis.values) for axis in axes.values())
    while growing := [
        name
        for name, count in counts.items()
        if count < len(ranked[name]) and prod((counts | {name: count + 1}).values()) <= room
    ]:
        counts[min(growing, key=counts.__getitem__)] += 1
    for name, count in counts.items():
        values = sorted(ranked[name][:count])
        axes[name] = Axis(values, [f"{value:g}" for value in values], values.index(controls[name].value))
    return {name: axes[name] for name in controls}


def _options(control: Any) -> Axis:
    if not hasattr(control, "options"):
        return Axis([False, True], ["Off", "On"], int(control.value))
    pairs = [each if isinstance(each, tuple) else (each, each) for each in control.options]
    return Axis([value for _, value in pairs], [str(label) for label, _ in pairs], control.index)


def _by_importance(slider: Slider, mentioned: Collection[float]) -> list[float]:
    """Its opening value, those that the text asks for, and then always the farthest from all before."""
    place = np.log10 if slider.log else np.asarray
    steps = np.arange(place(slider.min), place(slider.max) + slider.step / 2, slider.step)
    kind = int if slider.whole else float
    stops = [kind(f"{10**step:.2g}" if slider.log else round(step, 9) + 0) for step in steps]
    chosen = list(dict.fromkeys([slider.value, *(stop for stop in stops if stop in mentioned)]))
    while rest := [stop for stop in stops if stop not in chosen]:
        chosen.append(max(rest, key=lambda stop: np.abs(place(stop) - place(chosen)).min()))
    return chosen
