"""Choosing between the compiled and the plain form of a function."""

import logging
import os
from collections.abc import Callable
from typing import Any, cast
from weakref import WeakValueDictionary

import numpy as np

from gametools.errors import InputError
from gametools.jit import marks
from gametools.jit.compile_time import compiling
from gametools.jit.fingerprints import fingerprint, users_code
from gametools.jit.helpers import check_bounds_in_helpers
from gametools.jit.marks import F, Function

_SCALARS = (bool, int, float, np.number, np.bool_, np.random.Generator)
_LAYOUT_FLAGS = 0x1 | 0x2 | 0x100 | 0x400  # NumPy's C order, Fortran order, aligned and writeable.
_specialised: dict[tuple[Function, object], Function] = {}
_compiled_as: dict[object, str] = {}  # The fingerprint that a user's function had then.


class OutOfBoundsError(InputError):
    """A user's compiled code went outside an array."""


class Familiar:
    """While this lives, `native` does not work out the machine type of `value` again.

    For a large tuple that is passed many times, and whose arrays keep their flags.
    """

    def __init__(self, value: object) -> None:
        self.value, self.kind = value, _kind(value)  # Holding the value reserves its id.
        _familiar[id(value)] = self


_familiar: WeakValueDictionary[int, Familiar] = WeakValueDictionary()


def native(function: F, *, when: bool = True) -> F:
    """`function`, compiled at its first call for the types of that call's arguments.

    It stays plain Python if `when` is false, so that a small job need not wait for a compile.
    """

    def call(*arguments: Any) -> Any:
        return specialise(function, *arguments)(*arguments)

    return cast(F, call) if when else function


def native_for_one_type(function: F) -> Callable[[bool], F]:
    """`lambda when: native(function, when=when)`, if the arguments always have the same types.

    It does not check that they do, which takes longer than the smallest jobs.
    """
    code: list[F] = []

    def first_call(*arguments: Any) -> Any:
        code.append(specialise(function, *arguments))
        return code[0](*arguments)

    def chosen(when: bool) -> F:
        if not when or os.environ.get("GAMETOOLS_PLAIN"):
            return function
        return code[0] if code else cast(F, first_call)

    return chosen


def specialise(function: F, *arguments: object) -> F:
    """`function` compiled for arguments like these, or unchanged if any is plain Python.

    The result must be called only with arguments of the same types, which it does not check.
    Setting the environment variable GAMETOOLS_PLAIN leaves every function unchanged.
    """
    if os.environ.get("GAMETOOLS_PLAIN"):
        return function
    key = function, tuple(map(_argument_kind, arguments))
    if key not in _specialised:
        unmark_if_edited(arguments)
        if not can_compile(*arguments):
            return function
        with compiling():
            if key not in _specialised:  # Another thread may have just compiled it.
                _specialised[key] = _compile(function, arguments)
    return cast(F, _specialised[key])


def unmark_if_edited(value: object) -> None:
    """Make a user's classes in `value` plain, if what they use has changed since it was compiled.

    Numba keeps each function as it first compiled it, constants included, while the process lasts.
    Their `@njit` helpers get bounds checks here, before any of them is called.
    """
    for cls in marks.users_classes(value):
        check_bounds_in_helpers(cls)
        if any(_compiled_as.get(part, now) != now for part, now in _compiled_parts(cls).items()):
            marks.classes.pop(cls, None)
            for key in [key for key in list(_specialised) if cls in marks.nested(key)]:
                _specialised.pop(key, None)
            logging.getLogger("gametools").warning(
                "Something that %s uses has changed since it was compiled, so it runs as plain "
                "Python, which is far slower. To compile it, define it and its kernels again.",
                cls.__name__,
            )


def _compiled_parts(cls: type) -> dict[object, str]:
    """The fingerprint of each method of a user's class, and of each of their kernels in reach."""
    kernels = [part for part in users_code(cls) if part in marks.kernels]
    return {part: fingerprint(part) for part in (*marks.classes.get(cls, {}).values(), *kernels)}


def _compile(function: Function, arguments: tuple[object, ...]) -> Function:
    from gametools.jit.compiler import compile_for

    code = compile_for(function, arguments)
    if code is function or not (theirs := marks.users_classes(arguments)):
        return code
    for cls in theirs:
        _compiled_as.update(_compiled_parts(cls))

    def checked(*arguments: object) -> Any:
        try:
            return code(*arguments)
        except IndexError as error:
            names = " or ".join(cls.__name__ for cls in theirs)
            raise OutOfBoundsError(
                f"In the compiled code of {names}: {error}. To see the line, set GAMETOOLS_PLAIN=1."
            ) from None

    return checked


def _argument_kind(value: object) -> object:
    familiar = _familiar.get(id(value)) if isinstance(value, tuple) else None
    return familiar.kind if familiar else _kind(value)


def _kind(value: object) -> object:
    """What decides the machine type of a value."""
    if isinstance(value, np.ndarray):
        return value.dtype, value.ndim, value.flags.num & _LAYOUT_FLAGS
    if isinstance(value, tuple):
        return type(value), *map(_kind, value)
    return type(value)


def can_compile(*values: object) -> bool:
    """Whether none of them holds a plain Python object."""
    return all(map(_is_compilable, marks.nested(values)))


def _is_compilable(value: object) -> bool:
    if isinstance(value, np.ndarray):
        return value.dtype.kind in "biuf"
    return isinstance(value, _SCALARS) or type(value) is tuple or type(value) in marks.classes
