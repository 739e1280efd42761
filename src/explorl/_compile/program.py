"""Build, cache and call the machine code for a function on a set of objects."""

import re
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from types import CellType, FunctionType, ModuleType, SimpleNamespace
from typing import Any, cast

import numba
import numpy as np

from explorl._compile.guards import CompileError, Pipeline, explain
from explorl._compile.mirror import Mirror, place, release
from explorl._compile.parts import in_parts
from explorl._compile.reach import (
    NUMBERS,
    Layout,
    Node,
    Reach,
    attributes,
    is_source,
    kind,
    members,
    outer_values,
)
from explorl.core import is_index, is_table, put, value_at

_THIS_FOLDER = b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))
_PROGRAMS: dict[str, "_Program"] = {}
_LOCK = threading.Lock()
# A network's arithmetic is not inlined. In a large function LLVM gives up on vectorising it.
_WHOLE_ARRAY_WORK = {"dot", "float32"}


class Compiled:
    """`function(root, *arguments)` as machine code, for any number of roots.

    A root that reaches code from outside the package is left interpreted, unless `force` is set.
    The code and globals are read once for each kind of root, so make a new one for each job.
    """

    def __init__(
        self, function: Callable[..., Any], force: bool = False, check_bounds: bool = True
    ) -> None:
        self.function, self.force = cast(FunctionType, function), force
        self.check_bounds = check_bounds
        self.outsiders: list[str] = []
        self.known: list[tuple[Layout, _Program]] = []

    def bind(self, root: Any) -> Callable[..., Any]:
        """Return the function of the remaining arguments. Bind again if Python changes root."""
        for layout, program in self.known:
            if objects := layout.match(root):
                self.outsiders = []
                return program.bind(objects)
        reach = Reach(self.function, root, follow_outsiders=self.force)
        self.outsiders = reach.outsiders
        if reach.outsiders and not self.force:
            return partial(self.function, root)
        digest = reach.digest(_THIS_FOLDER + bytes([self.check_bounds]))
        with _LOCK:
            if digest not in _PROGRAMS:
                _PROGRAMS[digest] = _Program(reach, digest, self.check_bounds)
        self.known.append((reach.layout, _PROGRAMS[digest]))
        return _PROGRAMS[digest].bind([node.obj for node in reach.nodes])


@cache
def unchecked(function: Callable[..., Any]) -> Compiled:
    """One of the package's functions, with no checks on its indices. Validate what it is given."""
    return Compiled(function, check_bounds=False)


class _Program:
    """The machine code for one function on one layout of objects."""

    def __init__(self, reach: Reach, digest: str, check_bounds: bool) -> None:
        self.check_bounds = check_bounds
        self.jitted: dict[FunctionType, Any] = {}
        self.entries: dict[tuple[type, ...], Any] = {}
        self.inputs = [(i, name) for i, node in enumerate(reach.nodes) for name in node.plain]
        self.outputs = [(i, name) for i, name in self.inputs if name in reach.stored]
        self.names, self.stored = [name for _, name in self.inputs], reach.stored
        self.mirrors: list[Mirror] = []
        for node in reach.nodes:
            self.mirrors.append(self._mirror(node, digest))
        entry = self._entry(reach, digest)
        self.dispatcher = numba.njit(entry, nogil=True, no_cfunc_wrapper=True)
        if not reach.outsiders:
            with suppress(RuntimeError):  # there may be no folder that can be written to
                self.dispatcher.enable_caching()

    def bind(self, objects: list[Any]) -> Callable[..., Any]:
        holders = [objects[i] for i, _ in self.inputs]
        outputs = [(vars(objects[i]), name) for i, name in self.outputs]

        def call(*arguments: Any) -> Any:
            values = list(map(getattr, holders, self.names))
            # Calling the entry point spares numba's dispatch on dozens of known types.
            key = tuple(map(kind, arguments))
            entry = self.entries.get(key) or self._compile(key, arguments)
            result, assigned = entry(*values, arguments)
            for (fields, name), value in zip(outputs, assigned, strict=True):
                fields[name] = value if type(value) in NUMBERS else self._anchored(value, values)
            return result

        return call

    def _mirror(self, node: Node, digest: str) -> Mirror:
        fields = {name: numba.typeof(value) for name, value in node.plain.items()}
        fields |= {name: self._child(position) for name, position in node.children.items()}
        methods = {name: self._jit(method) for name, method in node.methods.items()}
        for twin in self.mirrors:
            if (twin.fields, twin.methods) == (fields, methods):
                return twin
        return Mirror(node, f"{digest}_{len(self.mirrors)}", fields, methods, self.stored)

    def _child(self, position: int | tuple[int, ...]) -> Any:
        if isinstance(position, int):
            return self.mirrors[position]
        return numba.types.Tuple([self.mirrors[each] for each in position])

    def _jit(self, value: Any, names: frozenset[str] = frozenset()) -> Any:
        """A copy of a function or module in which every plain function is a compiled one."""
        if not is_source(value) or value in (is_index, is_table, put, value_at):
            return value
        if isinstance(value, ModuleType):
            module = ModuleType(value.__name__)
            for name, member in members(value, names).items():
                setattr(module, name, self._jit(member, names - {name}))
            return module
        if value not in self.jitted:
            scope = {"__name__": __name__}
            cells = {name: CellType() for name in value.__code__.co_freevars}
            copy = FunctionType(value.__code__, scope, None, value.__defaults__, (*cells.values(),))
            is_heavy = bool(_WHOLE_ARRAY_WORK & attributes(value))
            self.jitted[value] = numba.njit(
                copy, forceinline=not is_heavy, boundscheck=self.check_bounds,
                no_cpython_wrapper=True, no_cfunc_wrapper=True, pipeline_class=Pipeline,
            )  # fmt: skip
            for name, outer in outer_values(value).items():
                scope[name] = self._jit(outer, attributes(value))
                if name in cells:
                    cells[name].cell_contents = scope[name]
        return self.jitted[value]

    def _entry(self, reach: Reach, digest: str) -> Any:
        """Write the function that fills the mirrors, makes the call and reads them back."""
        # numba names cache files after the function, so each program gets files of its own.
        title = f"{reach.function.__name__}_{digest}"
        parameters = "".join(f"v{i}_{name}, " for i, name in self.inputs)
        lines = [f"def {title}({parameters}arguments):"]
        for i, node in enumerate(reach.nodes):
            fields = [f"v{i}_{name}, " for name in node.plain]
            fields += [re.sub(r"\d+", r"m\g<0>", f"{each}, ") for each in node.children.values()]
            lines.append(f"m{i} = place(type{i}, ({''.join(fields)}))")
        lines.append(f"result = function(m{len(reach.nodes) - 1}, *arguments)")
        lines.append(f"assigned = ({''.join(f'm{i}.{name}, ' for i, name in self.outputs)})")
        lines += [f"release(m{i})" for i in range(len(reach.nodes))]
        lines.append("return result, assigned")
        scope = {f"type{i}": mirror for i, mirror in enumerate(self.mirrors)}
        scope |= {"__name__": __name__, "place": place, "release": release}  # type: ignore[dict-item]
        scope["function"] = self._jit(reach.function)
        exec(compile("\n    ".join(lines), __file__, "exec"), scope)
        return scope[title]

    def _compile(self, key: tuple[Any, ...], arguments: tuple[Any, ...]) -> Any:
        fields = [self.mirrors[i].fields[name] for i, name in self.inputs]
        try:
            with in_parts(self.dispatcher.__name__):
                self.entries[key] = self.dispatcher.compile((*fields, numba.typeof(arguments)))
        except Exception as error:  # numba reports what it cannot do with errors of many kinds
            raise CompileError(explain(error)) from None
        return self.entries[key]

    def _anchored(self, value: Any, inputs: list[Any]) -> Any:
        """A view of an uncounted array (see mirror.py) comes back with no owner. Give it one."""
        if type(value) is tuple:
            return tuple(self._anchored(part, inputs) for part in value)
        if isinstance(value, np.ndarray) and value.base is None and not value.flags.owndata:
            named = zip(self.names, inputs, strict=True)
            owners = [each for name, each in named if name not in self.stored]
            view = SimpleNamespace(__array_interface__=value.__array_interface__, of=owners)
            return np.asarray(view)
        return value
