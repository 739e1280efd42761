"""Spare numba work that adds nothing to the finished program.

numba optimises each function, with all that it calls, and makes machine code of it. So a helper
six calls deep is done six times over, and only the outermost copy ever runs.
"""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from llvmlite import binding
from numba.core import compiler_lock, registry, targetconfig
from numba.core.codegen import JITCodeLibrary


class Whole(JITCodeLibrary):
    """A program, with no effort spent on the code that unpacks its arguments."""

    def add_ir_module(self, module: Any) -> None:
        for function in module.functions:
            if function.name.startswith("_ZN7cpython"):
                function.attributes.add("noinline")
                function.attributes.add("optnone")
        super().add_ir_module(module)

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout
        for function in module.functions:
            if not function.is_declaration:  # numba would set up its passes for those as well
                passes, builder = self._codegen._function_pass_manager()
                passes.run(function, builder)


class Part(Whole):
    """A function's code, kept as it is until the entry point takes it in."""

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalize_dynamic_globals()
        self._finalized = True
        self._get_module_for_linking()
        # numba writes to a global for each function, so those alone must be given addresses.
        slots = [str(v) for v in self._final_module.global_variables if "NumbaEnv" in v.name]
        self._codegen._add_module(binding.parse_assembly("\n".join(slots)))

    def get_pointer_to_function(self, name: str) -> int:
        self._ensure_finalized()
        return 0


@contextmanager
def in_parts(program: str) -> Iterator[None]:
    """While this program compiles, what Python cannot call is a part, in numba's own code too."""
    codegen = registry.cpu_target.target_context.codegen()

    def create_library(name: str) -> Any:
        flags = targetconfig.ConfigStack.top_or_none()
        if name == program:
            return Whole(codegen, name)
        is_part = flags is not None and flags.no_cpython_wrapper
        return (Part if is_part else JITCodeLibrary)(codegen, name)

    with compiler_lock.global_compiler_lock:
        codegen.create_library = create_library
        was_collecting = gc.isenabled()
        gc.disable()  # compiling makes millions of objects, and collecting them can wait
        try:
            yield
        finally:
            if was_collecting:
                gc.enable()
            del codegen.create_library
