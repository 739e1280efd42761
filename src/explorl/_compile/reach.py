"""Find the code and the data that a call can reach, and name them by their content.

Machine code is filed under that name. So a class redefined in a notebook, an edited helper in
another file and a changed global each get new machine code, and nothing else does.
"""

import dis
import hashlib
import sys
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from functools import cache, cached_property, partial
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

_LIBRARIES = {"numba", "numpy", "scipy", *sys.stdlib_module_names}
# Members are found by name, so a schedule's field `start` would draw in all of a model's set-up.
_NEVER_COMPILED = {"start", "refit"}
NUMBERS = {int, float, bool}
_PLAIN = (int, float, str, type(None), np.generic, np.random.Generator)
_CODE_AND_CONTAINERS = (
    type, ModuleType, FunctionType, MethodType, staticmethod, classmethod, cached_property, partial,
    Collection,
)  # fmt: skip


def is_ours(thing: Any) -> bool:
    """Whether a class or function belongs to this package."""
    return str(getattr(thing, "__module__", "")).partition(".")[0] == "explorl"


def is_source(value: Any) -> bool:
    """Whether value is a function or module to be compiled, and not one that numba supplies."""
    if not isinstance(value, FunctionType | ModuleType):
        return False
    return not _is_library(value.__name__ if isinstance(value, ModuleType) else value.__module__)


def _is_library(module: object) -> bool:
    return module != "__main__" and str(module).partition(".")[0] in _LIBRARIES


def is_plain(value: Any) -> bool:
    """Whether compiled code can take value as it is."""
    if isinstance(value, np.ndarray):
        return bool(value.dtype.kind != "O")
    return all(map(is_plain, value)) if isinstance(value, tuple) else isinstance(value, _PLAIN)


def _is_object(value: Any) -> bool:
    return hasattr(value, "__dict__") and not isinstance(value, _CODE_AND_CONTAINERS)


def nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from nested(constant)


@cache
def _names(code: CodeType, *operations: str) -> frozenset[str]:
    return frozenset(
        instruction.argval
        for part in nested(code)
        for instruction in dis.get_instructions(part)
        if instruction.opname in operations
    )


def attributes(function: FunctionType) -> frozenset[str]:
    """The names that follow a dot in function."""
    return _names(function.__code__, "LOAD_ATTR", "LOAD_METHOD", "STORE_ATTR")


def outer_values(function: FunctionType) -> dict[str, Any]:
    """The globals and closure variables that function reads. Compiling freezes them."""
    code, scope = function.__code__, function.__globals__
    names = sorted(_names(code, "LOAD_GLOBAL", "LOAD_NAME"))
    values = {name: scope[name] for name in names if name in scope}
    cells = [cell.cell_contents for cell in function.__closure__ or ()]
    return values | dict(zip(code.co_freevars, cells, strict=True))


def members(module: ModuleType, names: frozenset[str]) -> dict[str, Any]:
    """Those of a module's members that go by one of these names."""
    return {name: vars(module)[name] for name in sorted(names) if name in vars(module)}


@dataclass
class Node:
    """One object's members that may be in use. Its children are other nodes, by position."""

    obj: Any
    plain: dict[str, Any] = field(default_factory=dict)
    children: dict[str, int | tuple[int, ...]] = field(default_factory=dict)
    methods: dict[str, FunctionType] = field(default_factory=dict)
    unusable: dict[str, str] = field(default_factory=dict)  # with what each is


def flatten(root: Any, names: frozenset[str]) -> list[Node]:
    """The objects reached from root through these names: each once, and after those it holds."""
    nodes: list[Node] = []
    positions: dict[int, int] = {}

    def visit(obj: Any) -> int:
        if id(obj) not in positions:
            positions[id(obj)] = -1
            node = Node(obj)
            found: dict[str, Any] = {}
            for cls in reversed(type(obj).__mro__[:-1]):
                found |= {name: vars(cls)[name] for name in names.intersection(vars(cls))}
            own = vars(obj)
            for name in sorted(names.intersection(own).union(found)):
                value = own[name] if name in own else found[name]
                if isinstance(value, FunctionType) and name not in own:
                    if name not in _NEVER_COMPILED or not is_ours(value):
                        node.methods[name] = value
                elif is_plain(value):
                    node.plain[name] = value
                elif type(value) is tuple and all(map(_is_object, value)):
                    if min(places := tuple(map(visit, value))) < 0:
                        node.unusable[name] = "a link back to an object that holds it"
                    else:
                        node.children[name] = places
                elif not _is_object(value):
                    node.unusable[name] = f"a {type(value).__name__}"
                elif (position := visit(value)) < 0:
                    node.unusable[name] = "a link back to an object that holds it"
                else:
                    node.children[name] = position
            positions[id(obj)] = len(nodes)
            nodes.append(node)
        return positions[id(obj)]  # -1 marks a cycle

    visit(root)
    return nodes


def kind(value: Any) -> Any:
    if (cls := type(value)) in NUMBERS:
        return cls
    if isinstance(value, np.ndarray):
        flags = value.flags
        return value.dtype, value.ndim, flags.c_contiguous, flags.f_contiguous, flags.writeable
    if isinstance(value, tuple):
        return type(value), getattr(value, "_fields", ()), *map(kind, value)
    return cls


class Layout:
    """What two sets of objects must have in common to share machine code."""

    def __init__(self, nodes: list[Node], names: frozenset[str]) -> None:
        self.names = names
        self.shapes = [
            (
                type(node.obj),
                names.intersection(vars(node.obj)),
                node.methods,
                node.children,
                {name: kind(value) for name, value in node.plain.items()},
            )
            for node in nodes
        ]

    def match(self, root: Any) -> list[Any] | None:
        """The objects that root reaches, in the nodes' order, if they are laid out like these."""
        found = {len(self.shapes) - 1: root}
        for position in reversed(range(len(self.shapes))):
            obj, (cls, own, methods, children, kinds) = found[position], self.shapes[position]
            if type(obj) is not cls or self.names.intersection(vars(obj)) != own:
                return None
            if any(getattr(cls, name) is not method for name, method in methods.items()):
                return None
            if [kind(getattr(obj, name)) for name in kinds] != list(kinds.values()):
                return None
            for name, places in children.items():
                held = getattr(obj, name)
                if isinstance(places, int):
                    places, held = (places,), (held,)
                if type(held) is not tuple or len(held) != len(places):
                    return None
                for place, child in zip(places, held, strict=True):
                    if found.setdefault(place, child) is not child:
                        return None
        objects = [found[position] for position in range(len(found))]
        return objects if len(set(map(id, objects))) == len(objects) else None


class Reach:
    """Everything that `function(root, ...)` can touch.

    `outsiders` names the classes and functions in it that are not this package's. Unless
    `follow_outsiders` is set, the search stops at the first.
    """

    def __init__(self, function: FunctionType, root: Any, follow_outsiders: bool) -> None:
        self.function, self.follow_outsiders = function, follow_outsiders
        self.functions: dict[FunctionType, str] = {}  # each with a digest of its content
        self.names: frozenset[str] = frozenset()
        self.outsiders: list[str] = []
        self.nodes: list[Node] = []
        self._describe(function)
        searched = None
        while searched != self.names and (follow_outsiders or not self.outsiders):
            searched = self.names
            self.nodes = flatten(root, searched)
            for node in self.nodes:
                self._note(type(node.obj))
                for name in (*node.plain, *node.unusable):
                    value = vars(node.obj).get(name)
                    if not _is_library(type(value).__module__):
                        self._note(type(value))
                    elif callable(value):
                        self._note(value)
                for method in node.methods.values():
                    self._describe(method)
        self.layout = Layout(self.nodes, self.names)
        self.stored = frozenset[str]().union(
            *(_names(each.__code__, "STORE_ATTR") for each in self.functions)
        )

    def digest(self, salt: bytes) -> str:
        """A name that changes when the machine code would."""
        parts = [
            ({name: self.functions[method] for name, method in methods.items()}, children, kinds)
            for _, _, methods, children, kinds in self.layout.shapes
        ]
        content = repr((self.functions[self.function], parts, self.outsiders))
        return hashlib.sha256(content.encode() + salt).hexdigest()[:24]

    def _note(self, code: Any) -> None:
        if not is_ours(code) and (name := getattr(code, "__name__", "")) not in self.outsiders:
            self.outsiders.append(name)

    def _describe(self, value: Any, names: frozenset[str] = frozenset()) -> str:
        if isinstance(value, np.ndarray):
            return f"{value.dtype}{value.shape}{hashlib.sha256(value.tobytes()).hexdigest()}"
        if isinstance(value, tuple):
            return f"{self._describe(type(value))}{[self._describe(part) for part in value]}"
        if isinstance(value, type):  # compiled code reads named tuples' fields and enums' members
            return f"{value}{getattr(value, '_fields', '')}{getattr(value, '__members__', '')}"
        if isinstance(value, frozenset):
            return repr(sorted(map(repr, value)))
        if isinstance(value, CodeType):
            signature = value.co_varnames, value.co_argcount, value.co_names
            return f"{signature}{value.co_code.hex()}{self._describe(value.co_consts)}"
        if not is_source(value):
            is_library_code = isinstance(value, FunctionType)  # its repr holds an address
            return f"{value.__module__}.{value.__name__}" if is_library_code else repr(value)
        if isinstance(value, ModuleType):
            inner = members(value, names).items()
            return repr({name: self._describe(each, names - {name}) for name, each in inner})
        if value not in self.functions:
            self.functions[value] = value.__qualname__  # stands in while a recursion is followed
            self._note(value)
            if self.outsiders and not self.follow_outsiders:
                return ""
            self.names |= (used := attributes(value))
            outer = {name: self._describe(each, used) for name, each in outer_values(value).items()}
            own = self._describe((value.__code__, value.__defaults__))
            self.functions[value] = hashlib.sha256(f"{own}{outer}".encode()).hexdigest()
        return self.functions[value]
