"""A digest of an object, and of all the code and variables that it can reach.

It is the same in every process. When in doubt it changes: that costs a rerun, never a wrong result.
"""

import copyreg
import dis
import hashlib
import os
import sys
import weakref
from collections.abc import Iterable, Iterator, MappingView
from contextlib import suppress
from functools import cache, cached_property, reduce
from importlib import machinery, metadata
from pathlib import Path
from types import CodeType, FunctionType, MappingProxyType, MethodType, ModuleType
from typing import Any

import numpy as np

from explorl._compile import is_ours
from explorl._compile.reach import nested, outer_values

_ATOMS = {type(None), bool, int, float, complex, str, bytes}
_ON_HEAP, _IMMUTABLE = 1 << 9, 1 << 8  # two of a class's flags
_NO_BEARING_ON_RESULTS = ("_compile", "coursework", "display", "experiments.parcels", "__main__")


class Fingerprint:
    """A library's code counts by its name and release, and a reader's by its content.

    A `portable` one leaves out the libraries' releases, and opens this package's code instead.

    Attributes:
        fixtures: The reader's classes and functions, and the read-only arrays, in the order met.
        modules: The reader's modules that those come from.
        unreadable: Words for any objects that could not be looked into, such as open files.
    """

    def __init__(self, value: Any, portable: bool = False) -> None:
        self.portable = portable
        self.modules: set[ModuleType] = set()
        self._names: list[str] = []
        self.fixtures: list[Any] = []
        self.unreadable: list[str] = []
        self._hash = hashlib.sha256()
        self._seen: dict[int, tuple[int, Any]] = {}  # holding each object keeps its id its own
        self._add(value)
        self.digest = self._hash.hexdigest()
        del self._seen, self._hash

    def _write(self, text: str) -> None:
        self._hash.update(f"{len(text)}:{text}".encode(errors="backslashreplace"))

    def _add(self, value: Any) -> None:
        cls = type(value)
        if cls in _ATOMS:
            return self._write(repr(value))
        if cls is not tuple:
            if id(value) in self._seen:
                return self._write(f"again {self._seen[id(value)][0]}")
            self._seen[id(value)] = len(self._seen), value
        if cls in (tuple, list) and _ATOMS.issuperset(map(type, value)):
            return self._write(repr(value))
        if cls is np.ndarray and not value.dtype.hasobject:
            self._write(f"{value.dtype.descr}{value.shape}{value.strides}{value.flags.writeable}")
            self.fixtures += [value] * (not value.flags.writeable)
            return self._hash.update(value.tobytes())
        try:
            parts = self._parts(value)
        except Exception:  # classes refuse to be pickled with errors of any kind
            return self.unreadable.append(f"a {cls.__name__} ({'.'.join(self._names[-3:])})")
        self._write(f"{cls.__name__} of {len(parts)}")
        name = parts[:1] if cls is tuple and len(parts) == 2 and type(parts[0]) is str else []
        self._names += name
        for part in parts:
            self._add(part)
        del self._names[len(self._names) - len(name) :]

    def _parts(self, value: Any) -> list[Any]:
        cls = type(value)
        if cls in (tuple, list) or isinstance(value, MappingView):
            return list(value)
        if cls in (dict, MappingProxyType):
            return list(value.items())
        if cls in (set, frozenset):  # their order differs between processes
            return sorted(value, key=lambda member: Fingerprint(member).digest)
        if isinstance(value, ModuleType):
            if release := _release(value.__name__):
                return [value.__name__, "" if self.portable else release]
            self.modules.add(value)
            return _members(value)
        if isinstance(value, weakref.ref):
            return [value()]
        if isinstance(value, weakref.WeakKeyDictionary) and self.portable:
            return []  # the package keeps work in these that it could do again
        if isinstance(value, type | FunctionType):
            return self._parts_of_definition(value)
        if isinstance(value, CodeType):
            names = "code consts names varnames freevars argcount kwonlyargcount exceptiontable"
            return [getattr(value, f"co_{name}") for name in names.split()]
        if isinstance(value, MethodType):
            return [value.__func__, value.__self__]
        if isinstance(value, property):
            return [value.fget, value.fset]
        if isinstance(value, cached_property):
            return [value.func]
        if isinstance(value, staticmethod | classmethod):
            return [value.__func__]
        fields = getattr(value, "__dict__", {})
        if "__wrapped__" in fields and _release(cls.__module__):  # as numba.njit makes
            return [cls, fields["__wrapped__"]]
        if is_ours(cls) and (lazy := _lazy_fields(cls)):
            return [cls, {name: each for name, each in fields.items() if name not in lazy}]
        return self._parts_as_pickled(value)

    def _parts_of_definition(self, value: Any) -> list[Any]:
        """A class's or a function's."""
        module, release = str(value.__module__), _release(value.__module__)
        is_built_in = (
            isinstance(value, type) and value.__flags__ & (_ON_HEAP | _IMMUTABLE) != _ON_HEAP
        )
        if is_built_in or (release and _is_found_by_name(value)):
            if not (self.portable and _bears(module)):
                return [
                    value.__qualname__,
                    "" if self.portable else (module * bool(release), release),
                ]
        elif not release:
            self.fixtures.append(value)
            self.modules.update([sys.modules[module]] if module in sys.modules else [])
        if isinstance(value, type):
            return [value.__qualname__, value.__bases__, *_members(value)]
        outer = outer_values(value)
        if _release(value.__globals__.get("__name__")):
            outer = {name: outer[name] for name in value.__code__.co_freevars}
        defaults = value.__defaults__, value.__kwdefaults__
        return [value.__code__, defaults, outer, _surroundings(value), vars(value)]

    def _parts_as_pickled(self, value: Any) -> list[Any]:
        reducer = copyreg.dispatch_table.get(type(value))
        recipe = reducer(value) if reducer else value.__reduce_ex__(4)
        if isinstance(recipe, str):
            module = getattr(value, "__module__", None)
            return [type(value), recipe, module, "" if self.portable else _release(module)]
        return [list(part) if isinstance(part, Iterator) else part for part in recipe]


def package_digest() -> str:
    """Of this package's code as it is loaded, patches and all, and of what it computes with."""
    modules = [sys.modules[name] for name in sorted(sys.modules) if _bears(name)]
    members = [each for m in modules for each in _members(m) if not isinstance(each[1], ModuleType)]
    releases = [metadata.version(name) for name in ("numba", "numpy", "scipy")]
    return Fingerprint([sys.version_info[:2], releases, members], portable=True).digest


def surroundings_digest(fixtures: Iterable[Any]) -> str:
    """Of what the reader's functions fetch for themselves, which cannot be sent along with them."""
    functions = [each for each in fixtures if isinstance(each, FunctionType)]
    return Fingerprint(list(map(_surroundings, functions)), portable=True).digest


def _bears(module: str) -> bool:
    """Whether this is one of the package's modules that can change a result."""
    top, _, rest = module.partition(".")
    return top == "explorl" and not rest.startswith(_NO_BEARING_ON_RESULTS)


def _members(holder: Any) -> list[tuple[str, Any]]:
    """A module's or a class's, less Python's own bookkeeping."""
    return [
        (name, member)
        for name, member in vars(holder).items()
        if not name.startswith(("_abc_impl", "__annotate"))
        and (not name.startswith("__") or isinstance(member, FunctionType))
    ]


def _is_found_by_name(value: Any) -> bool:
    path, module = value.__qualname__.split("."), sys.modules.get(value.__module__)
    return reduce(lambda holder, name: getattr(holder, name, None), path, module) is value


def _lazy_fields(cls: type) -> set[str]:
    members = [member for base in cls.__mro__ for member in vars(base).items()]
    return {name for name, member in members if isinstance(member, cached_property)}


def _surroundings(function: FunctionType) -> list[Any]:
    """The modules that a reader's function imports, and the process settings that it reads."""
    if _release(function.__globals__.get("__name__")):
        return []
    found: list[Any] = []
    for name, names, level in _import_statements(function.__code__):
        with suppress(ImportError):
            found.append(__import__(name, function.__globals__, None, names, level))
    parts = list(nested(function.__code__))
    used = {name for part in parts for name in part.co_names}
    if used & {"environ", "getenv"}:
        words = [each for part in parts for each in part.co_consts] + [
            *outer_values(function).values()
        ]
        found += [os.environ.get(word) for word in words if type(word) is str and word.isascii()]
    return [*found, sys.argv] if "argv" in used else found


@cache
def _import_statements(code: CodeType) -> list[tuple[str, Any, int]]:
    lines = [line for part in nested(code) for line in dis.get_instructions(part)]
    lines = [line for line in lines if line.opname != "EXTENDED_ARG"]
    return [
        (line.argval, lines[i - 1].argval, lines[i - 2].argval)
        for i, line in enumerate(lines)
        if line.opname == "IMPORT_NAME"
    ]


def _release(name: object) -> str:
    """What stands for the code of a library's module. It is empty for a reader's own."""
    if (top := str(name).partition(".")[0]) == "explorl":
        return top
    module = sys.modules.get(top)
    path = str(getattr(module, "__file__", None) or getattr(module, "__path__", ""))
    if "site-packages" in path or "dist-packages" in path:
        return _record(top)
    if top in sys.stdlib_module_names and top != "__main__":
        return "Python" if not path or path.startswith(sys.base_prefix) else ""
    path = str(getattr(sys.modules.get(str(name)), "__file__", ""))
    is_machine_code = path.endswith(tuple(machinery.EXTENSION_SUFFIXES))
    return hashlib.sha256(Path(path).read_bytes()).hexdigest() if is_machine_code else ""


@cache
def _record(top: str) -> str:
    """An installed package's list of files has a checksum for each, so any new build shows."""
    found = map(metadata.distribution, sorted(_distributions().get(top, [])))
    text = "".join(each.version + (each.read_text("RECORD") or "") for each in found)
    return text and hashlib.sha256(text.encode()).hexdigest()


_distributions = cache(metadata.packages_distributions)
