"""Teach numba about mirrors: structs that stand for objects, with their fields and methods."""

from functools import cache
from typing import Any

from numba.core import cgutils, errors, imputils, types
from numba.core.typing import templates
from numba.extending import intrinsic, models, overload, register_model

from explorl._compile.reach import Node
from explorl.core import is_index, is_table, put, value_at


class Mirror(types.Type):
    """A pointer to an object's fields. It needs no reference count, as it dies with the call."""

    def __init__(
        self,
        node: Node,
        label: str,
        fields: dict[str, Any],
        methods: dict[str, Any],
        stored: frozenset[str],
    ) -> None:
        self.owner, self.unusable = type(node.obj).__name__, node.unusable
        self.fields, self.methods, self.stored = fields, methods, stored
        self.payload = types.Tuple(list(fields.values()))
        super().__init__(f"{self.owner}_{label}")


register_model(Mirror)(models.OpaqueModel)


def _payload(context: Any, builder: Any, mirror: Mirror, pointer: Any) -> Any:
    return builder.bitcast(pointer, context.get_value_type(mirror.payload).as_pointer())


def _field(context: Any, builder: Any, mirror: Mirror, pointer: Any, name: str) -> Any:
    payload = _payload(context, builder, mirror, pointer)
    return cgutils.gep_inbounds(builder, payload, 0, list(mirror.fields).index(name))


def _count(change: Any, builder: Any, mirror: Mirror, payload: Any) -> None:
    """Change the reference counts of those fields that may be reassigned. The rest are borrowed."""
    for position, (name, kind) in enumerate(mirror.fields.items()):
        if name in mirror.stored:
            change(builder, kind, builder.extract_value(payload, position))


@intrinsic
def place(_: Any, kind: Any, values: Any) -> Any:
    mirror = kind.instance_type

    def build(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        _count(context.nrt.incref, builder, mirror, arguments[1])
        return builder.bitcast(cgutils.alloca_once_value(builder, arguments[1]), cgutils.voidptr_t)

    return mirror(kind, mirror.payload), build


@intrinsic
def release(_: Any, mirror: Any) -> Any:
    def build(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        payload = builder.load(_payload(context, builder, mirror, arguments[0]))
        _count(context.nrt.decref, builder, mirror, payload)

    return types.none(mirror), build


@imputils.lower_getattr_generic(Mirror)
def _get(context: Any, builder: Any, mirror: Mirror, pointer: Any, name: str) -> Any:
    kind, value = mirror.fields[name], builder.load(_field(context, builder, mirror, pointer, name))
    if name in mirror.stored or not isinstance(kind, types.Array | types.NumPyRandomGeneratorType):
        return imputils.impl_ret_borrowed(context, builder, kind, value)
    # A field that is never reassigned outlives the call, so it is handed out with no reference
    # count. Counting would take nine tenths of Q-learning's time.
    uncounted = cgutils.create_struct_proxy(kind)(context, builder, value)
    uncounted.meminfo = cgutils.get_null_value(uncounted.meminfo.type)
    return uncounted._getvalue()


@imputils.lower_setattr_generic(Mirror)
def _set(context: Any, builder: Any, signature: Any, arguments: Any, name: str) -> None:
    (mirror, kind), (pointer, value) = signature.args, arguments
    field = _field(context, builder, mirror, pointer, name)
    context.nrt.incref(builder, kind, value)
    context.nrt.decref(builder, kind, builder.load(field))
    builder.store(value, field)


@templates.infer_getattr
class _Attributes(templates.AttributeTemplate):
    key = Mirror

    def generic_resolve(self, mirror: Mirror, name: str) -> Any:
        if name in mirror.methods:
            return types.BoundFunction(_method(name), mirror)
        if name in mirror.unusable:
            raise errors.TypingError(
                f"{mirror.owner}.{name} is {mirror.unusable[name]}. Compiled code can use only "
                "plain methods, numbers, arrays, the rng and objects made of those."
            )
        if name not in mirror.fields:
            raise errors.TypingError(f"{mirror.owner}.{name} must be set in __init__.")
        return mirror.fields[name]


@cache
def _method(name: str) -> Any:
    """Send `mirror.name(...)` to the compiled method."""

    @imputils.lower_builtin((Mirror, name), Mirror, types.VarArg(types.Any))
    def call(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        method = context.get_function(types.Dispatcher(signature.args[0].methods[name]), signature)
        context.add_linking_libs(getattr(method, "libs", ()))
        return method(builder, arguments)

    class Method(templates.AbstractTemplate):
        key = (Mirror, name)

        def generic(self, arguments: Any, keywords: Any) -> Any:
            method = types.Dispatcher(self.this.methods[name])
            given = self.this, *map(types.unliteral, arguments)  # or f(0) and f(n) compile apart
            return method.get_call_type(self.context, given, keywords).as_method()

    return Method


@overload(is_index, inline="always", strict=False)
def _is_index(value: Any, count: Any) -> Any:
    if isinstance(value, types.Integer):
        return lambda value, count: (value >= 0) & (value < count)
    return lambda value, count: False


@overload(is_table, inline="always", strict=False)
def _is_table(value: Any) -> Any:
    answer = isinstance(value, types.Array) and value.ndim == 2
    return lambda value: answer


@overload(value_at, inline="always", strict=False)
def _value_at(setting: Any, time: Any) -> Any:
    if isinstance(setting, Mirror):
        return lambda setting, time: setting.at(time)
    return lambda setting, time: setting


@overload(put, strict=False)
def _put(rows: Any, row: Any, value: Any) -> Any:
    def put_entries(rows: Any, row: Any, value: Any) -> None:
        if value.shape != rows.shape[1:] or not 0 <= row < len(rows):
            raise IndexError("An array does not fit the row that it is put in")
        for position, entry in enumerate(value.flat):
            rows.flat[row * value.size + position] = entry

    return put_entries if isinstance(value, types.Array) else put
