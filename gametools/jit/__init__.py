"""Write an algorithm once, and run it compiled or as plain Python.

The only package that knows Numba, which it imports when the first function is compiled.

- `@kernel` lets compiled code call a function. Called from Python, it stays plain Python.
- `@compiled` does the same for the public methods of a NamedTuple class.
- `native(function)(*arguments)` compiles a function for those arguments, and runs it.
- `@short_loops` marks such a function whose loops are too short to gain from vectorising.
- `worth_compiling` keeps small jobs plain, and `working_clock` times work apart from compiles.
- `intrinsics` and `lanes` have the few machine operations that Numba lacks.
- `in_threads` shares a batch among the cores.

Kernels allocate nothing, and ours check no bounds. Their callers own the workspace and validate the
input. A user's kernels and methods have every index checked.
"""

from gametools.jit.compile_time import working_clock, worth_compiling, worth_starting
from gametools.jit.marks import compiled, kernel, short_loops
from gametools.jit.native import Familiar, can_compile, native, specialise
from gametools.jit.threads import in_threads

__all__ = [
    "Familiar",
    "can_compile",
    "compiled",
    "in_threads",
    "kernel",
    "native",
    "short_loops",
    "specialise",
    "working_clock",
    "worth_compiling",
    "worth_starting",
]
