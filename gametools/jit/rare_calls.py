"""Calling a Python function of ours from any kernel, for work that is rare and cannot compile.

Unlike a `Callback`, it is linked by name, so no workspace holds its address, and the kernel need
not keep the GIL.
"""

import ctypes
import threading
from collections.abc import Callable
from importlib import import_module
from typing import Any

import numpy as np

from gametools.arrays import Floats
from gametools.jit.marks import kernel, primitive, symbols

_PROCEDURE = ctypes.CFUNCTYPE(ctypes.c_int64, ctypes.c_int64, ctypes.c_int64)

_latest = threading.local()


class _StandInError(Exception):
    """A kernel can raise only a class that it names. This one turns into the real error."""

    def __new__(cls, *_: object) -> Any:
        return getattr(_latest, "error", None) or KeyboardInterrupt()  # Ctrl-C can precede `try`.


def in_python(module: str, name: str) -> Callable[[Floats], None]:
    """A kernel that has this function work in place on a contiguous vector.

    The function's module is imported at the first call.
    """
    symbol = f"{module}.{name}"

    def work(address: int, size: int) -> int:
        vector = np.asarray((ctypes.c_double * int(size)).from_address(int(address)))
        getattr(import_module(module), name)(vector)
        return int(address)

    def serve(address: int, size: int) -> int:
        _latest.error = None
        try:
            return work(address, size)
        except BaseException as error:  # ctypes would drop it.
            _latest.error = error
            return 0

    def emit(builder: Any, address: Any, size: Any) -> Any:
        from llvmlite import ir

        signature = ir.FunctionType(address.type, [address.type] * 2)
        known = builder.module.globals.get(symbol)
        return builder.call(
            known or ir.Function(builder.module, signature, symbol), [address, size]
        )

    primitive(emit)(work)
    symbols[symbol] = _PROCEDURE(serve)

    @kernel
    def call(vector: Floats) -> None:
        address = int(np.int64(vector.ctypes.data))
        if work(address, len(vector)) != address:
            raise _StandInError

    return call
