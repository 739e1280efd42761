"""Refuse code that would compile to something other than what Python does, and say why."""

import operator
import re
from functools import partial
from typing import Any

from numba.core import (
    compiler,
    compiler_machinery,
    errors,
    ir,
    ir_utils,
    typed_passes,
    types,
    untyped_passes,
)

from explorl._compile.mirror import Mirror


class CompileError(TypeError):
    """A class cannot run as machine code."""

    def __init__(self, cause: str) -> None:
        super().__init__(f"{cause}\nMend that, or pass compiled=False to run it as it is.")


def explain(error: Exception) -> str:
    """The cause and the innermost place, out of numba's long report."""
    report = re.sub(r"\x1b\[[0-9;]*m", "", str(error))
    padding = ("Failed in", "- Resolution failure", "During:")
    lines = [line for line in report.splitlines() if line and not line.startswith(padding)]
    place = re.search(r'^File ".*", line (\d+):\n(?:.*\n)*?(.*)\n\s*\^', report, re.MULTILINE)
    where = f"line {place[1]}:\n    {place[2].strip()}\n" if place else "this run: "
    cause = " ".join(lines[:2]).partition('File "')[0].strip() or repr(error)
    return f"numba cannot compile {where}{cause}"


@compiler_machinery.register_pass(mutates_CFG=False, analysis_only=True)
class _Guard(compiler_machinery.AnalysisPass):
    """Reads each function once its types are known."""

    _name = "explorl_guard"

    def __init__(self) -> None:
        super().__init__()

    def run_pass(self, state: Any) -> bool:
        for block in state.func_ir.blocks.values():
            problems = [
                (line, _in_assignment(line, state)) for line in block.find_insts(ir.SetAttr)
            ]
            problems += [(each, _in_expression(each, state.typemap)) for each in block.find_exprs()]
            for place, problem in problems:
                if problem:
                    raise errors.TypingError(problem, loc=place.loc)
        return False


def _in_assignment(line: Any, state: Any) -> str:
    mirror, value = state.typemap[line.target.name], state.typemap[line.value.name]
    if not isinstance(mirror, Mirror):
        return ""
    where, first = f"{mirror.owner}.{line.attr}", mirror.fields[line.attr]
    if isinstance(value, Mirror):
        return f"{where} is replaced by another object. Change it in place."
    if isinstance(value, types.Optional):
        return f"{where} may be given None: one path through a method returns nothing."
    if not _fits(state.typingctx, value, first):  # self.total = 0, then += 0.5, would lose the half
        return (
            f"{where} starts as {first} but is given {types.unliteral(value)} here. A field keeps "
            "its type, so start it as that one: 0.0, say, and not 0."
        )
    return ""


def _in_expression(expression: Any, typemap: Any) -> str:
    if expression.op == "getattr" and expression.attr == "flat":
        if isinstance(typemap[expression.value.name], types.Array):
            return "Indices into .flat would go unchecked. Use .ravel() instead."
    elif "binop" in expression.op and expression.fn in (operator.pow, operator.ipow):
        base, power = typemap[expression.lhs.name], typemap[expression.rhs.name]
        is_safe = isinstance(power, types.IntegerLiteral) and power.literal_value >= 0
        if isinstance(base, types.Integer) and isinstance(power, types.Integer) and not is_safe:
            return "A negative power of an int would give 0. Make the base a float: 2.0 ** n."
    return ""


def _fits(context: Any, value: Any, field: Any) -> bool:
    if isinstance(value, types.BaseTuple) and isinstance(field, types.BaseTuple):
        return len(value) == len(field) and all(map(partial(_fits, context), value, field))
    widths = [types.Boolean, types.Integer, types.Float, types.Complex]
    found = [
        i for kind in (value, field) for i, each in enumerate(widths) if isinstance(kind, each)
    ]
    return found[0] <= found[1] if len(found) == 2 else bool(context.can_convert(value, field))


@compiler_machinery.register_pass(mutates_CFG=False, analysis_only=False)
class _FromZero(compiler_machinery.FunctionPass):
    """Rewrite `rng.integers(n)`, which numba lacks, as `rng.integers(0, n)`."""

    _name = "explorl_from_zero"

    def __init__(self) -> None:
        super().__init__()

    def run_pass(self, state: Any) -> bool:
        code = state.func_ir
        code._definitions = ir_utils.build_definitions(code.blocks)
        for block in code.blocks.values():
            for call in list(block.find_exprs("call")):
                method = ir_utils.guard(ir_utils.get_definition, code, call.func)
                is_integers = getattr(method, "op", "") == "getattr" and method.attr == "integers"
                if is_integers and len(call.args) == 1 and "high" not in dict(call.kws):
                    zero = block.scope.redefine("$zero", call.loc)
                    block.prepend(ir.Assign(ir.Const(0, call.loc), zero, call.loc))
                    call.args = [zero, *call.args]
        code._definitions = ir_utils.build_definitions(code.blocks)
        return True


class Pipeline(compiler.CompilerBase):
    def define_pipelines(self) -> list[Any]:
        passes = compiler.DefaultPassBuilder.define_nopython_pipeline(self.state)
        passes.add_pass_after(_Guard, typed_passes.NopythonTypeInference)
        passes.add_pass_after(_FromZero, untyped_passes.IRProcessing)
        passes.finalize()
        return [passes]
