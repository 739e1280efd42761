"""Spare numba the work of finishing functions that will only ever be inlined.

numba optimises each function, with all that it calls, and makes machine code of it. So a helper
six calls deep is done six times over, and only the outermost copy ever runs.
"""

from llvmlite import binding
from numba.core.codegen import JITCodeLibrary


class Part(JITCodeLibrary):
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
