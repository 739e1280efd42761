"""Run plain Python methods as machine code. Nothing outside this folder imports numba.

Each call copies the objects' fields into structs on the stack, called mirrors, runs the objects'
own methods on those, and writes back the fields that were assigned. Arrays and generators are
shared, not copied. Between calls there are only the ordinary objects.
"""

from explorl._compile.guards import CompileError
from explorl._compile.program import Compiled, unchecked
from explorl._compile.reach import is_ours

__all__ = ["CompileError", "Compiled", "is_ours", "unchecked"]
