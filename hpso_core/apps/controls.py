"""Controls with a plain name, the paper's symbol and a tooltip, alone or built from settings."""

import re
from collections.abc import Callable, Collection, Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from html import escape
from typing import Any

import anywidget
import ipywidgets as widgets
import traitlets

from hpso_core.apps.assets import asset
from hpso_core.errors import HPSOError
from hpso_core.experiments.settings import UNLIMITED
from hpso_core.settings import Spec
from hpso_core.training.settings import COMPONENTS, SEED, HPSOSettings

Span = tuple[float, ...]  # a slider's low and high, and perhaps its step
SEED_SLIDER = (0, 100)
SWARM_SLIDERS = {"population": (1, 40), "w": (0, 1.2), "c1": (0, 4), "c2": (0, 4), "em_steps": (0, 10)}
MOST_COMPONENTS = 16
MOST_ITERATIONS = 2000
LARGEST_EXACT = 2**53 - 1  # of the whole numbers in a browser


class Slider(anywidget.AnyWidget, widgets.ValueWidget):
    """A typed number applies as typed, even between steps. Outside the `limits` it is refused in words."""

    _esm = asset("slider.js")
    description = traitlets.Unicode().tag(sync=True)  # as HTML
    value, min, max, step = (traitlets.Any().tag(sync=True) for _ in range(4))
    whole, log = traitlets.Bool().tag(sync=True), traitlets.Bool().tag(sync=True)
    limits = traitlets.Any().tag(sync=True)  # by default, the slider's own ends

    @traitlets.validate("value")
    def _of_its_kind(self, proposal: Any) -> float:
        return (int if self.whole else float)(proposal["value"])  # a browser sends 2.0 as 2


def _named(kind: type, label: str, symbol: str, help: str, **options: Any) -> Any:
    main, _, index = symbol.partition("_")
    name = escape(label) + (f" <i>{escape(main)}<span>{escape(index)}</span></i>" if symbol else "")
    options |= {} if kind is Slider else {"description_allow_html": True}
    return kind(description=name, tooltip=help or label, **options).add_class("hpso-control")


def slider(
    label: str,
    value: float,
    low: float,
    high: float,
    step: float | None = None,
    *,
    symbol: str = "",
    help: str = "",
    log: bool = False,
) -> widgets.Widget:
    """A slider: of whole numbers if `value` is an int. With `log`, the `step` is in powers of ten."""
    whole = isinstance(value, int) and not log
    span = {"min": low, "max": high, "step": step or (1 if whole else 0.1 if log else 0.05), "log": log}
    return _named(Slider, label, symbol, help, whole=whole, value=value, **span).add_class("hpso-slider")


def choice(
    label: str, options: Iterable[Any], value: Any = None, *, help: str = "", buttons: bool = False
) -> widgets.Widget:
    """A menu, or a row of `buttons` for a few short options. `options` may map labels to values."""
    listed = list(options.items() if isinstance(options, Mapping) else options)
    made = _named(widgets.ToggleButtons if buttons else widgets.Dropdown, label, "", help, options=listed)
    if value is not None:
        made.value = value
    return made


def tabs(options: Iterable[Any]) -> widgets.Widget:
    """A page's views, to put above its `Status`."""
    return choice("View", options, buttons=True).add_class("hpso-tabs")


def switch(label: str, value: bool = False, *, help: str = "") -> widgets.Checkbox:
    return _named(widgets.Checkbox, label, "", help, value=value, indent=False)


def button(
    label: str, action: Callable[[], object], *, help: str = "", primary: bool = False
) -> widgets.Button:
    made = widgets.Button(description=label, tooltip=help or label, button_style="primary" * primary)
    made.on_click(lambda _: action())
    return made


def row(*children: widgets.Widget) -> widgets.Box:
    """Buttons or controls side by side. They wrap when they do not fit."""
    return widgets.Box(children).add_class("hpso-row")


def fold(title: str, *children: widgets.Widget) -> widgets.VBox:
    """A closed section. The browser's own element opens it, by mouse or keyboard, through the stylesheet."""
    handle = widgets.HTML(f"<details><summary>{escape(title)}</summary></details>")
    return widgets.VBox([handle, widgets.VBox(children)]).add_class("hpso-fold")


def control(spec: Spec, span: Span = ()) -> widgets.Widget:
    """The control for a setting. A number gets a slider over `span` or, without one, a box to type in."""
    if spec.choices:
        return choice(spec.label, spec.choices, spec.default, help=spec.help)
    if spec.kind is bool and spec.default is None:
        return choice(spec.label, {"automatic": None, "on": True, "off": False}, help=spec.help)
    if spec.kind is bool:
        return switch(spec.label, spec.default, help=spec.help)
    if span:
        made = slider(spec.label, spec.kind(spec.default), *span, symbol=spec.symbol, help=spec.help)
        made.limits = spec.low, min(spec.high, LARGEST_EXACT)
        return made
    box = {"value": _typed(spec.default), "placeholder": "automatic", "continuous_update": False}
    return _named(widgets.Text, spec.label, spec.symbol, spec.help, **box)


def _typed(value: Any) -> str:
    return ", ".join(map(str, value)) if isinstance(value, tuple) else "" if value is None else str(value)


def _read_box(text: str, spec: Spec) -> Any:
    """What was typed: text, a number or, if the default is a tuple, numbers and words such as "all"."""
    if spec.kind is str:
        return text.strip() or spec.default
    if not isinstance(spec.default, tuple):
        if isinstance(value := _number(text) if text.strip() else spec.default, str):
            raise HPSOError(f"{spec.label} is {text!r}, but it must be a number, such as 12 or 0.5.")
        return spec.check(spec.label, value)
    if spec.kind is float and re.search(r"\d,\d", text):
        raise HPSOError(
            f"{spec.label} is {text!r}. Write decimals with a point, and put a space between values."
        )
    values = [_number(word) for word in re.findall(r"[^\s,;]+", text.lower())] or spec.default
    return tuple(each if each in UNLIMITED.values() else spec.check(spec.label, each) for each in values)


def _number(word: str) -> float | str:
    """A typed word as a number, whole if it can be, or else as it is."""
    with suppress(ValueError):
        return int(word)  # a long seed would not survive as a float
    with suppress(ValueError):
        return int(number) if (number := float(word)).is_integer() else number
    return word


class Controls(widgets.VBox):
    """A control for each of `specs`, and a button that restores their defaults.

    `shown` names those in view, each with its slider's span, or () for a menu or switch. The rest are folded.

        Controls({"n_components": COMPONENTS, **HPSOSettings.specs()}, {"w": (0, 1.2), "em_steps": (0, 10)})
    """

    def __init__(self, specs: Mapping[str, Spec], shown: Mapping[str, Span]) -> None:
        self.specs = dict(specs)
        self.by_name = {name: control(spec, shown.get(name, ())) for name, spec in specs.items()}
        self._callbacks: list[Callable[[], object]] = []
        self._setting = False
        self._suggested: dict[str, Any] = {}
        for made in self.by_name.values():
            made.observe(self._announce, "value")
        self._extras = [made for name, made in self.by_name.items() if name not in shown]
        self._last_changed: widgets.Widget | None = None
        self._complaint = widgets.HTML(layout={"display": "none"}).add_class("hpso-complaint")
        for place, made in enumerate(self._extras):
            made.layout.order = str(2 * place)  # leaves a place for the complaint under each
        restore = button("Restore the paper's settings", self.restore).add_class("hpso-quiet")
        more = [fold("More settings", *self._extras, self._complaint)] if self._extras else []
        super().__init__([*(self.by_name[name] for name in shown), *more, restore])
        self.add_class("hpso-controls")

    @property
    def values(self) -> dict[str, Any]:
        """Every setting. Raises `HPSOError` for an impossible one, so read this inside a job."""
        return {name: self._value(name) for name in self.specs}

    @property
    def changed(self) -> dict[str, Any]:
        return self.changed_but(())

    def changed_but(self, unused: Collection[str]) -> dict[str, Any]:
        """The settings that differ from their defaults or were suggested, without the `unused` ones."""
        values = {name: self._value(name) for name in self.specs if name not in unused}
        return {
            name: value
            for name, value in values.items()
            if value != self.specs[name].default or name in self._suggested
        }

    def _value(self, name: str) -> Any:
        made = self.by_name[name]
        return _read_box(made.value, self.specs[name]) if isinstance(made, widgets.Text) else made.value

    def on_change(self, callback: Callable[[], object]) -> None:
        self._callbacks.append(callback)

    def set(self, **values: Any) -> None:
        """Move several controls as one change."""
        self._setting = True
        try:
            for name, value in values.items():
                made = self.by_name[name]
                made.value = _typed(value) if isinstance(made, widgets.Text) else value
        finally:
            self._setting = False
        self._announce()

    def hide(self, names: Collection[str]) -> None:
        """Show all but these."""
        for name, made in self.by_name.items():
            made.layout.display = "none" if name in names else None

    def suggest(self, **values: Any) -> None:
        """Move to values that suit new data, and return to them on a restore."""
        earlier, self._suggested = self._suggested, values
        self.set(**{name: self.specs[name].default for name in earlier} | values)

    def restore(self) -> None:
        self.set(**{name: spec.default for name, spec in self.specs.items()} | self._suggested)

    def worded(self, message: str) -> str:
        """A message from Python, such as "Set speaker_level (--speaker-level)", with the controls' names."""
        for name, spec in self.specs.items():
            with_option = rf"\b{name} \(--[\w-]+\)"
            alone = rf"|(?<![\w./\\-]){name}(?![\w/\\=-]|\.\w)" * ("_" in name)  # and not in a file's name
            where = " (in More settings)" * (self.by_name[name] in self._extras)
            message = re.sub(with_option + alone, f"{spec.label}{where}", message)
        return message

    def complain(self, message: str) -> None:
        """Repeat an error under the folded control that was changed last, far from the page's sentence."""
        if shown := bool(message) and (last := self._last_changed) in self._extras:
            self._complaint.layout.order = str(2 * self._extras.index(last) + 1)
        self._complaint.value = escape(message) * shown
        self._complaint.layout.display = None if shown else "none"

    def _announce(self, change: Any = None) -> None:
        if not self._setting:
            self._last_changed = change and change.owner
            for callback in self._callbacks:
                callback()


def swarm_controls(shown: Mapping[str, Span], **extra: Spec) -> Controls:
    """M, the seed, HPSO's settings and any `extra`, for the pages that keep every iteration."""
    specs = {"n_components": COMPONENTS, "seed": SEED, **HPSOSettings.specs(), **extra}
    specs["max_iter"] = replace(specs["max_iter"], high=MOST_ITERATIONS)
    return Controls(specs, {"n_components": (1, MOST_COMPONENTS), **shown})
