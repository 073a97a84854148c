"""How a setting is declared: once, with the default, limits and wording that every interface shows."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields
from numbers import Integral, Real
from typing import Any, Self

from hpso_core.errors import HPSOError


@dataclass(frozen=True)
class Spec:
    """What one setting means and which values it takes."""

    default: Any
    label: str
    help: str
    kind: type
    symbol: str = ""
    low: float = 0
    high: float = float("inf")
    choices: tuple[str, ...] = ()

    def check(self, name: str, value: Any) -> Any:
        """Return `value` as a plain Python value, or raise `HPSOError`."""
        if value is None and self.default is None:
            return None
        if self.kind is str and not self.choices:
            valid, wanted = isinstance(value, str), "text"
        elif self.kind is str:
            valid, wanted = isinstance(value, str) and value in self.choices, f"one of {list(self.choices)}"
        elif self.kind is bool:
            valid, wanted = value in (True, False), "True or False"
        else:
            is_number = isinstance(value, Integral if self.kind is int else Real) and not isinstance(
                value, bool
            )
            valid = is_number and self.low <= value <= self.high
            wanted = f"a {'whole ' * (self.kind is int)}number from {self.low:,} to {self.high:,}"
        if not valid:
            raise HPSOError(f"{name} is {value!r}, but it must be {wanted}.")
        return self.kind(value)


class FreeSpec(Spec):
    """A parameter of a user's own function, which only they can judge."""

    def check(self, name: str, value: Any) -> Any:
        value = plain(value)
        if not isinstance(value, int | float | str | None):
            raise HPSOError(f"{name} is {value!r}, but a setting is a number, a truth value or a word.")
        return value


def plain(value: Any) -> Any:
    """A NumPy number as Python's own."""
    return value.item() if getattr(value, "shape", None) == () else value


def setting(default: Any, label: str, help: str, *, kind: type | None = None, **limits: Any) -> Any:
    """A field of a `Settings` dataclass. `kind` is needed only where the default is None."""
    return field(
        default=default, metadata={"spec": Spec(default, label, help, kind or type(default), **limits)}
    )


@dataclass(frozen=True, kw_only=True)
class Settings:
    """Base of every frozen settings class: it checks each field against its `Spec`."""

    def __post_init__(self) -> None:
        for name, spec in self.specs().items():
            object.__setattr__(self, name, spec.check(name, getattr(self, name)))

    @classmethod
    def specs(cls) -> dict[str, Spec]:
        return {item.name: item.metadata["spec"] for item in fields(cls) if "spec" in item.metadata}

    @classmethod
    def from_options(cls, options: Mapping[str, Any]) -> Self:
        """Build from a user's keywords, naming the valid ones if any is unknown."""
        names = [item.name for item in fields(cls)]
        if unknown := [name for name in options if name not in names]:
            raise HPSOError(f"There is no setting {unknown[0]!r} here. Choose from: {', '.join(names)}.")
        return cls(**options)

    def updated(self, changes: Any, name: str) -> Self:
        """What the argument `name` asks for: whole settings, a dictionary of changes to these, or None."""
        if isinstance(changes, type(self)):
            return changes
        if not isinstance(changes, Mapping | None):
            raise HPSOError(f"{name} must be a {type(self).__name__}, or a dictionary of its settings.")
        return self.from_options({**vars(self), **changes}) if changes else self

    def changed(self) -> dict[str, Any]:
        """The settings that differ from their defaults."""
        specs = self.specs().items()
        return {name: getattr(self, name) for name, spec in specs if getattr(self, name) != spec.default}


def lists_settings[Documented](sections: Mapping[str, type[Settings]]) -> Callable[[Documented], Documented]:
    """A decorator that adds each class's settings to a docstring, under a heading. Shared ones come once."""

    def decorate(documented: Documented) -> Documented:
        lines, listed = [inspect.cleandoc(documented.__doc__ or "")], set()
        for heading, settings in sections.items():
            lines += ["", heading, "-" * len(heading)]
            for name, spec in settings.specs().items():
                if (name, spec) not in listed:
                    kind = " or ".join(map(repr, spec.choices)) or spec.kind.__name__
                    lines += [f"{name} : {kind}, default {spec.default!r}", f"    {spec.label}. {spec.help}"]
                listed.add((name, spec))
        documented.__doc__ = "\n".join(lines)
        return documented

    return decorate


CORRELATED = ("full", "tied")  # the types that have covariances between features
COVARIANCE_TYPE = Spec(
    "diag",
    "Covariances",
    "The paper's are diagonal. Full ones tilt, tied ones are full and alike, and spherical ones round.",
    str,
    choices=("diag", "full", "tied", "spherical"),
)
