"""Compiling marked code with Numba."""

import ctypes
import logging
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numba
from llvmlite.binding import add_symbol
from numba.core import event
from numba.core.errors import NumbaError
from numba.core.registry import cpu_target
from numba.core.typing.templates import AbstractTemplate, AttributeTemplate
from numba.extending import lower_builtin, register_jitable, type_callable

from gametools.jit import cache, lane_instructions, marks  # noqa: F401  It registers itself.
from gametools.jit.callbacks import Callback
from gametools.jit.callees import CalleeCompiler
from gametools.jit.compile_time import announce_compiling
from gametools.jit.helpers import turn_on_checks
from gametools.jit.marks import Function

# `_nrt=False` is private. It drops reference counting, which costs 4x in the training loop;
# the price is that kernels cannot allocate. tests/test_jit.py holds Numba to it.
_OPTIONS: dict[str, Any] = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
_CALLEE_OPTIONS = _OPTIONS | {"pipeline_class": CalleeCompiler}
_NAMED_TUPLE = numba.types.BaseNamedTuple
_OWN_KEY = "gametools"  # Numba keys methods by their type, which other libraries use too.
_TYPERS = {1: lambda a: a, 2: lambda a, b: a, 3: lambda a, b, c: a}

_log = logging.getLogger("gametools")
_taught: set[object] = set()
_dispatchers: list[object] = []  # They own the machine code.


def compile_for(function: Function, arguments: tuple[object, ...]) -> Function:
    """Machine code for `function` on arguments of these types, from the disk cache if there.

    Call it under `compile_time.compiling`: it changes Numba's settings, which all threads share.
    """
    if numba.config.DISABLE_JIT:
        return function
    signature = tuple(map(numba.typeof, arguments))
    _teach_numba()
    about = f"{numba.__version__} {numba.config.BOUNDSCHECK} {signature}"
    nogil = not any(isinstance(part, Callback) for part in marks.nested(arguments))
    if folder := cache.folder_for(function, arguments, about):
        try:
            return _compile(function, signature, folder, nogil)
        except NumbaError:
            raise
        except Exception as error:  # A full disk, say. A fault of the code will come again below.
            _log.debug("The cache in %s cannot be used: %r", folder, error)
    return _compile(function, signature, None, nogil)


def _compile(
    function: Function, signature: tuple[object, ...], folder: Path | None, nogil: bool
) -> Function:
    options = _OPTIONS | marks.kernels.get(function, {}) | _checks(function)
    options["forceinline"] = False
    with _numba_setting("CACHE_DIR", str(folder)):
        dispatcher = numba.njit(cache=folder is not None, nogil=nogil, **options)(function)
    with (
        _numba_setting("LOOP_VECTORIZE", function not in marks.with_short_loops),
        event.install_listener("numba:compile", _Announcer()),
    ):
        entry_point = dispatcher.compile(signature)
    if folder and dispatcher.stats.cache_misses:
        cache.seal(folder)
    _dispatchers.append(dispatcher)
    # The dispatcher would work out the types again at each call, which takes 0.6 ms for the loop.
    return entry_point  # type: ignore[no-any-return]


@contextmanager
def _numba_setting(name: str, value: object) -> Iterator[None]:
    previous = getattr(numba.config, name)
    setattr(numba.config, name, value)
    try:
        yield
    finally:
        setattr(numba.config, name, previous)


def _checks(function: Function) -> dict[str, Any]:
    return {"boundscheck": not marks.is_ours(function)}


class _Announcer(event.Listener):  # type: ignore[misc]
    """Says that a compile has begun. Loading from the cache is silent."""

    def on_start(self, started: Any) -> None:
        announce_compiling()
        turn_on_checks(started.data["dispatcher"])  # It may be one that `@overload` has just made.

    def on_end(self, ended: Any) -> None:
        pass


def _teach_numba() -> None:
    """Register whatever has been marked since the last compile."""
    for function, options in list(marks.kernels.items()):
        if _is_new(function):
            register_jitable(**_CALLEE_OPTIONS, **options, **_checks(function))(function)
    for function, emit in list(marks.primitives.items()):
        if _is_new(function):
            _teach_primitive(function, emit)
    for name, procedure in list(marks.symbols.items()):
        if _is_new(name):
            add_symbol(name, ctypes.cast(procedure, ctypes.c_void_p).value)
    for cls, methods in list(marks.classes.items()):
        for name, method in methods.items():
            if _is_new(name):
                _teach_method_name(name)
            if _is_new((cls, method)):
                register_jitable(**_CALLEE_OPTIONS, forceinline=True, **_checks(method))(method)


def _is_new(subject: object) -> bool:
    new = subject not in _taught
    _taught.add(subject)
    return new


class _Methods(AttributeTemplate):  # type: ignore[misc]
    """Types `value.name(...)` as a call of the method of that name in the value's class."""

    def generic_resolve(self, owner: Any, name: str) -> Any:
        if name not in marks.classes.get(owner.instance_class, {}):
            return None

        def generic(call: Any, arguments: Any, keywords: Any) -> Any:
            method = _method_type(call.context, owner, name)
            return method.get_call_type(call.context, (owner, *arguments), keywords).as_method()

        call = type(name, (AbstractTemplate,), {"key": (_OWN_KEY, name), "generic": generic})
        return numba.types.BoundFunction(call, owner)


# Ahead of all others: another library's method `step` would claim that name on every NamedTuple.
for _kind in numba.types.NamedTuple, numba.types.NamedUniTuple:
    cpu_target.typing_context._attributes[_kind].insert(0, _Methods(cpu_target.typing_context))


def _teach_method_name(name: str) -> None:
    def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        owner = signature.args[0]
        if len(arguments) < len(signature.args):  # Numba omits an owner that has no fields.
            arguments = context.get_constant_undef(owner), *arguments
        method = _method_type(context.typing_context, owner, name)
        signature = method.get_call_type(context.typing_context, signature.args, {})
        return context.get_function(method, signature)(builder, arguments)

    lower_builtin((_OWN_KEY, name), _NAMED_TUPLE, numba.types.VarArg(numba.types.Any))(lower)


def _method_type(context: Any, owner: Any, name: str) -> Any:
    return context.resolve_value_type(marks.classes[owner.instance_class][name])


def _teach_primitive(function: Function, emit: Function) -> None:
    type_callable(function)(lambda context: _TYPERS[function.__code__.co_argcount])
    lower_builtin(function, numba.types.VarArg(numba.types.Number))(
        lambda context, builder, signature, operands: emit(
            builder,
            *(
                context.cast(builder, operand, kind, signature.return_type)
                for operand, kind in zip(operands, signature.args, strict=True)
            ),
        )
    )
