"""`Method`: a way to train a mixture, and the one table of those that are built in. Lesson 9 teaches it."""

import inspect
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, make_dataclass, replace
from functools import cache
from pkgutil import resolve_name
from typing import Any

from hpso_core.errors import HPSOError
from hpso_core.settings import FreeSpec, Spec
from hpso_core.training.beyond import settings as beyond
from hpso_core.training.settings import (
    BudgetSettings,
    EMSettings,
    HPSOSettings,
    SwarmSettings,
    TrainerSettings,
)
from hpso_core.user_code import function_name

Function = Callable[..., Any] | str  # or where to find it, as "module:name"
MAX_NAME = 60
# `fit` and `SpeakerID` take these themselves, so no setting may have their names.
RESERVED = {"X", "n_components", "method", "seed", "init", "sample_weight", "front_end"}


@dataclass(init=False, repr=False)
class Method:
    """A way to train a mixture, for `fit`, `Race`, `compare`, `SpeakerID` and `HPSOMixture`.

    Give one of `base`, `move` and `trainer`. Any further parameters of your function that have a number, a
    truth value or a word as their default become settings, which can be changed and swept by name.

    Parameters
    ----------
    base : str or Method
        A method to take with other settings, such as "hpso".
    move : function(swarm, rng)
        Takes the place of equations (8) and (9). It returns the next positions, with shape (P, D): see
        `Swarm`. The start, bounds, repair, EM steps and budget are the paper's.
    trainer : generator function(problem, settings)
        A whole search. It yields `(models, fitness)` or a `Snapshot` whenever it likes, and is stopped when
        its budget is spent: see `Problem`.
    name : str
        What tables and figures call it. The default is made from the function's name or the settings.
    colour : str
        As "#rrggbb". By default it gets one that no rival has.
    settings : class
        A `TrainerSettings` dataclass, if the function's settings should have limits and help.
    **options
        Its own values for any settings. Those of a whole comparison do not replace them.

    Examples
    --------
    >>> Method("hpso", name="Ring", topology="ring")
    Method('hpso', name='Ring', topology='ring')
    """

    name: str
    base: str | None  # the built-in method whose code it runs
    move: Function | None
    trainer: Function | None
    settings: type[TrainerSettings]
    options: dict[str, Any]
    colour: str | None
    label: str

    def __init__(
        self,
        base: str | Method | None = None,
        *,
        move: Function | None = None,
        trainer: Function | None = None,
        name: str | None = None,
        colour: str | None = None,
        settings: type[TrainerSettings] | None = None,
        **options: Any,
    ) -> None:
        if sum(each is not None for each in (base, move, trainer)) != 1 or (base and settings):
            raise HPSOError(
                "Give a Method just one of: a built-in method's name, move=FUNCTION and trainer=FUNCTION."
            )
        if base is not None:
            parent = method_of(base)
            self.base, self.move, self.trainer = parent.base, parent.move, parent.trainer
            self.settings, self.options = parent.settings, parent.options | options
            usual_name = " ".join([parent.name, *(f"{key}={value}" for key, value in options.items())])
        else:
            self.base, self.move, self.trainer, self.options = None, move, trainer, options
            self.settings = settings or (SwarmSettings if move else BudgetSettings)
            usual_name = self._checked_function()
        checked = self.configure({})
        self.options = {key: getattr(checked, key) for key in self.options}
        self.name = self.label = _checked_name(usual_name[:MAX_NAME].strip() if name is None else name)
        if not (colour is None or (isinstance(colour, str) and re.fullmatch("#[0-9a-fA-F]{6}", colour))):
            raise HPSOError(f"colour is {colour!r}, but it must be written as '#rrggbb'.")
        self.colour = colour

    def _checked_function(self) -> str:
        """The function's name, once it is known to take the right arguments."""
        function, wanted = self.move or self.trainer, SwarmSettings if self.move else TrainerSettings
        if not (isinstance(self.settings, type) and issubclass(self.settings, wanted)):
            raise HPSOError(f"settings must be a subclass of {wanted.__name__}.")
        if isinstance(function, str):
            return function.rpartition(":")[2]
        try:
            signature = inspect.signature(function)  # type: ignore[arg-type]
            signature.bind(None, None, **dict.fromkeys(self._keywords(signature)))
        except TypeError as error:
            form = "move(swarm, rng)" if self.move else "trainer(problem, settings)"
            raise HPSOError(f"It must be a function {form}, with defaults for any more: {error}.") from None
        return function_name(function).strip("<>_") or "own method"

    def _keywords(self, signature: inspect.Signature) -> list[str]:
        return [name for name in list(signature.parameters)[2:] if name in self.specs()]

    def _all_settings(self) -> type[TrainerSettings]:
        """The settings class, with a field for each of the function's own parameters."""
        function = self.move or self.trainer
        further = list(inspect.signature(function).parameters.values())[2:] if callable(function) else []
        own = tuple(
            (each.name, each.default, type(each.default))
            for each in further
            if isinstance(each.default, int | float | str)
        )
        if taken := RESERVED.intersection(name for name, *_ in own):
            raise HPSOError(f"A setting cannot be called {min(taken)}, since `fit` takes that. Rename it.")
        return _extended(self.settings, own) if own else self.settings  # type: ignore[arg-type]

    def specs(self) -> dict[str, Spec]:
        """Every setting that it takes."""
        return self._all_settings().specs()

    def configure(self, options: Mapping[str, Any]) -> Any:
        """Its settings object, with these changes."""
        return self._all_settings().from_options({**self.options, **options})

    def call(self, first: Any, second: Any, settings: TrainerSettings) -> Any:
        """Call the move or the trainer, with any of the `settings` that it names as further parameters."""
        given = self.move or self.trainer
        function: Any = resolve_name(given) if isinstance(given, str) else given
        names = list(inspect.signature(function).parameters)[2:]
        return function(
            first, second, **{name: vars(settings)[name] for name in names if name in vars(settings)}
        )

    @property
    def is_built_in(self) -> bool:
        return METHODS.get(self.name) == self

    def __hash__(self) -> int:
        return hash(self.name)

    def __repr__(self) -> str:
        kind, function = ("move", self.move) if self.move else ("trainer", self.trainer)
        first = repr(self.base) if self.base else f"{kind}={function_name(function)}"
        options = (f"{key}={value!r}" for key, value in {"name": self.name, **self.options}.items())
        return f"Method({', '.join([first, *options])})"


@cache
def _extended(
    settings: type[TrainerSettings], own: tuple[tuple[str, Any, type], ...]
) -> type[TrainerSettings]:
    specs: dict[str, Spec] = {name: FreeSpec(default, name, "", kind) for name, default, kind in own}
    # A parameter that is called as a usual setting is, such as population, is that setting.
    specs |= {
        name: replace(spec, default=specs[name].default)
        for name, spec in settings.specs().items()
        if name in specs
    }
    fields = [
        (name, Any, field(default=spec.default, metadata={"spec": spec})) for name, spec in specs.items()
    ]
    return make_dataclass(settings.__name__, fields, bases=(settings,), frozen=True, kw_only=True)


def _checked_name(name: Any) -> str:
    """A name also heads a table's row and starts an option, as in "Ring.w"."""
    if isinstance(name, str) and name[:1].isalnum() and name.isprintable() and len(name) <= MAX_NAME:
        return name.strip()
    raise HPSOError(
        f"name is {name!r}, but it must start with a letter or digit, and be one line of at most "
        f"{MAX_NAME} characters."
    )


def method_of(method: str | Method) -> Method:
    """A `Method` as it is, or the built-in one of that name."""
    if isinstance(method, Method):
        return method
    if callable(method):
        raise HPSOError(
            "A function is not yet a method. Pass Method(move=FUNCTION) or Method(trainer=FUNCTION)."
        )
    if method not in list(METHODS):
        raise HPSOError(
            f"There is no method {method!r}. Choose from: {', '.join(METHODS)}, or pass a Method."
        )
    return METHODS[method]


METHODS: dict[str, Method] = {}


def _add(name: str, label: str, colour: str, base: str | None = None, **how: Any) -> None:
    """The code is named and not imported, so that `hpso --help` waits for no numerical library."""
    how |= {kind: f"hpso_core.training.{how[kind]}" for kind in how.keys() & {"move", "trainer"}}
    METHODS[name] = method = Method(base, name=name, colour=colour, **how)
    method.base, method.label = method.base or name, label


# The colours are from the colour-blind-safe palettes of Okabe and Ito, and of Paul Tol.
# fmt: off
_add("em", "EM", "#0072b2", trainer="em:em", settings=EMSettings)
_add("em-converged", "Converged EM", "#56b4e9", "em", tol=1e-6, max_iter=2000)
_add("hpso", "HPSO", "#d55e00", trainer="hpso:hpso", settings=HPSOSettings)
_add("restarts", "Restarts", "#009e73", trainer="beyond.restarts:restarts", settings=beyond.RestartsSettings)
_add("plain-restarts", "Plain restarts", "#cc79a7", "restarts", momentum=False, racing=False)
_add("hpso+", "HPSO+", "#882255", trainer="beyond.hpso_plus:hpso_plus", settings=beyond.HPSOPlusSettings)
_add("hpso-ensemble", "HPSO ensemble", "#663333",
     trainer="beyond.ensemble:ensemble", settings=beyond.EnsembleSettings)
_add("em-ensemble", "EM ensemble", "#44aa99", "hpso-ensemble", independent=True)
_add("ga-em", "GA-EM", "#117733", trainer="rivals.genetic:ga_em", settings=beyond.GeneticSettings)
_add("de", "DE", "#999933", move="rivals.differential:de", settings=beyond.DifferentialSettings)
_add("random-swap", "Random swap", "#aa4499", trainer="rivals.swap:random_swap", settings=beyond.SwapSettings)
_add("annealing", "Annealing", "#cc6677",
     trainer="rivals.annealing:annealing", settings=beyond.AnnealingSettings)
# fmt: on
