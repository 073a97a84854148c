"""A user's own functions: find one by name, send it to a worker, and tell whether it has changed."""

import dis
import hashlib
import importlib.util
import io
import pickle
import site
import sys
import sysconfig
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from pkgutil import resolve_name
from types import CodeType, LazyImportType, ModuleType
from typing import Any

import cloudpickle

from hpso_core.errors import HPSOError

_INSTALLED = (
    *(sysconfig.get_path(kind) for kind in ("stdlib", "platstdlib", "purelib", "platlib")),
    *site.getsitepackages(),
    site.getusersitepackages(),
    str(Path(__file__).parent / "_")[:-1],
)
_registering = threading.Lock()
_references: list[tuple[Any, str]] = []


def import_named(reference: str) -> Any:
    """What "module:name" or "file.py:name" names. A module may also be in the working folder."""
    module, _, name = reference.rpartition(":")
    file = Path(module).expanduser()
    folder, module = (file.parent, file.stem) if file.suffix == ".py" else (Path(), module)
    if (place := str(folder.resolve())) not in sys.path:
        sys.path.append(place)  # last, so that a stray file cannot stand in for a library
    try:
        return resolve_name(f"{module}:{name}")
    except Exception as error:  # the module may raise anything
        raise HPSOError(
            f"Could not load {reference}. {type(error).__name__}: {error}. Name it as MODULE:NAME or "
            "FILE.py:NAME, with a file name that no installed module has."
        ) from error


def remember(value: Any, reference: str) -> Any:
    """Note what a command was given for this `value`, so that its report can show the same command."""
    _references.append((value, reference))
    return value


def reference_to(value: Any) -> str | None:
    return next((reference for each, reference in _references if each is value), None)


def function_name(function: Any) -> str:
    return getattr(function, "__name__", type(function).__name__)


class UserCode:
    """A `value` that holds these `functions`. It is pickled with their code, and with all that they refer to.

    So a worker needs neither the notebook nor the files that they are in, and never runs an old import.
    """

    def __init__(self, value: Any, functions: Iterable[Any]) -> None:
        self.value, self.fingerprint = value, ""
        if not (functions := [each for each in functions if callable(each)]):
            self._pickled = pickle.dumps(value)
            return
        try:
            with _by_value(functions):
                self._pickled = cloudpickle.dumps(value)
                _Describer(description := io.BytesIO()).dump(value)
        except (TypeError, ValueError, RecursionError, pickle.PicklingError) as error:
            raise HPSOError(
                f"{function_name(functions[0])} refers to something that cannot be sent to a worker "
                f"({error}). Let it use only numbers, arrays, functions and modules."
            ) from error
        self.fingerprint = hashlib.sha256(description.getvalue()).hexdigest()

    def __reduce__(self) -> tuple[Any, ...]:
        return _received, (self._pickled, self.fingerprint)


def _received(pickled: bytes, fingerprint: str) -> UserCode:
    code = object.__new__(UserCode)
    code.value, code._pickled, code.fingerprint = pickle.loads(pickled), pickled, fingerprint
    return code


def _is_own(file: Any) -> bool:
    return isinstance(file, str) and file.endswith(".py") and not file.startswith(_INSTALLED)


def _own_modules(homes: set[str | None]) -> list[ModuleType]:
    """Every module that is not an installed library, and those named in `homes`."""
    return [
        module
        for name, module in list(sys.modules.items())
        if (about := getattr(module, "__dict__", {})).get("__name__") == name
        and name.partition(".")[0] not in ("hpso_core", *sys.stdlib_module_names)
        and (name in homes or _is_own(about.get("__file__")))
    ]


def _finish_lazy_imports(namespaces: list[dict[str, Any]]) -> bool:
    """They cannot be pickled until they are made. Returns whether any was, which may have brought more."""
    finished = False
    for namespace in namespaces:
        for name, value in list(namespace.items()):
            if isinstance(value, LazyImportType):
                with suppress(ImportError):  # of a library that the function may never need
                    namespace[name], finished = value.resolve(), True
    return finished


@contextmanager
def _by_value(functions: list[Any]) -> Iterator[None]:
    """Pickle the code of the user's modules, and of the functions' own."""
    homes = {getattr(each, "__module__", None) for each in functions}
    namespaces = [getattr(each, "__globals__", {}) for each in functions]
    while _finish_lazy_imports([*namespaces, *map(vars, _own_modules(homes))]):
        pass
    with _registering:
        already = cloudpickle.list_registry_pickle_by_value()
        modules = [module for module in _own_modules(homes) if module.__name__ not in already]
        for module in modules:
            cloudpickle.register_pickle_by_value(module)
        try:
            yield
        finally:
            for module in modules:
                cloudpickle.unregister_pickle_by_value(module)


class _Describer(cloudpickle.Pickler):
    """Its output is only hashed. It leaves out where code stands, which changes when a cell is run again."""

    def reducer_override(self, item: Any) -> Any:
        if not isinstance(item, CodeType):
            return super().reducer_override(item)
        imported = [each.argval for each in dis.get_instructions(item) if each.opname == "IMPORT_NAME"]
        names = item.co_names, item.co_varnames, item.co_freevars
        parts = item.co_code, item.co_exceptiontable, item.co_consts, repr(names), *map(_own_source, imported)
        return tuple, (parts,)


def _own_source(module: str) -> bytes:
    """Of a module that is imported inside a function, unless it is a library."""
    with suppress(ImportError, ValueError, OSError):
        if (found := importlib.util.find_spec(module)) and _is_own(found.origin):
            return Path(str(found.origin)).read_bytes()
    return b""
