"""Compile a kernel with Numba, once per installation, and say so while it happens."""

import sys
from collections.abc import Callable
from typing import Any, cast

import numba
from numba.core import event

COMPILING = "hpso-core is compiling its inner loops. This can take half a minute, once."


def compiled[Function: Callable[..., Any]](*, reorder: bool = True) -> Callable[[Function], Function]:
    """Decorator. With `reorder`, sums may be regrouped so that they vectorise, and NaN must not occur."""
    flags = {"contract", "reassoc", "nnan", "nsz"} if reorder else {"contract"}
    decorate = numba.njit(cache=True, nogil=True, error_model="numpy", fastmath=flags)
    return cast(Callable[[Function], Function], decorate)


class _Notice(event.Listener):
    given = False

    def on_start(self, started: Any) -> None:
        # This hears everybody's compilations, and a function that Numba generates may have no module.
        module = getattr(started.data["dispatcher"].py_func, "__module__", None)
        if not self.given and str(module).startswith("hpso_core."):
            self.given = True
            print(COMPILING, file=sys.stderr)

    def on_end(self, ended: Any) -> None:
        pass


event.register("numba:compile", _Notice())
