"""Decorators that mark code as callable from compiled code."""

import inspect
from collections.abc import Callable, Iterator
from typing import Any, TypeVar, overload

Function = Callable[..., Any]
F = TypeVar("F", bound=Function)
C = TypeVar("C", bound=type)

kernels: dict[Function, dict[str, Any]] = {}
primitives: dict[Function, Function] = {}
symbols: dict[str, Any] = {}  # The ctypes functions that machine code calls by name.
classes: dict[type, dict[str, Function]] = {}
with_short_loops: set[Function] = set()
other_packages: set[str] = set()  # Those, besides ours, that have marked code.


@overload
def kernel(function: F, /) -> F: ...
@overload
def kernel(*, inline: bool = True) -> Callable[[F], F]: ...
def kernel(function: Any = None, /, *, inline: bool = True) -> Any:
    """Let compiled code call `function`.

    Args:
        function: It may use numbers, arrays and other kernels, and must allocate nothing.
        inline: False shortens the compile of a large kernel with many callers.

    Returns:
        The same function, which is still plain Python when Python calls it.

    Example:
        >>> from gametools.jit import kernel
        >>> @kernel
        ... def toward(value, target, rate):
        ...     return value + rate * (target - value)
        >>> toward(0.0, 10.0, 0.5)
        5.0
    """

    def mark(function: F) -> F:
        kernels[function] = {"forceinline": inline}
        _note_package(function)
        return function

    return mark if function is None else mark(function)


def short_loops(function: F) -> F:
    """Compile `function`, and all that it calls, for loops over a few players or actions.

    Vectorising such loops only lengthens the compile and the run.
    """
    with_short_loops.add(function)
    return function


def compiled(cls: C) -> C:
    """Let compiled code call the public methods of a NamedTuple class.

    Args:
        cls: Its fields are numbers, arrays or other such classes. What changes is kept in arrays.

    Returns:
        The same class.

    Example:
        >>> from typing import NamedTuple
        >>> from gametools.jit import compiled
        >>> @compiled
        ... class Tally(NamedTuple):
        ...     counts: np.ndarray
        ...
        ...     def add(self, action):
        ...         self.counts[action] += 1
        >>> tally = Tally(np.zeros(2))
        >>> tally.add(1)
        >>> tally.counts.tolist()
        [0.0, 1.0]
    """
    classes[cls] = {
        name: method
        for name, method in vars(cls).items()
        if inspect.isfunction(method) and not name.startswith("_")
    }
    _note_package(cls)
    return cls


def primitive(emit: Function) -> Callable[[F], F]:
    """Compile a function of one to three numbers as `emit(builder, *operands)`, in LLVM.

    The operands and the result take the type of the first operand.
    """

    def mark(function: F) -> F:
        primitives[function] = emit
        return function

    return mark


def module_of(subject: Function | type) -> str:
    """Where a function or a class was defined.

    Code run by `exec` in a scope with no name claims to be built in. It counts as the main script.
    """
    if subject is not tuple and subject.__module__ in (None, "builtins"):  # The first is for speed.
        members = vars(subject).values() if isinstance(subject, type) else [subject]
        if any(map(inspect.isfunction, members)):
            return "__main__"
    return str(subject.__module__)


def is_ours(subject: Function | type) -> bool:
    """Whether a function or a class is part of gametools."""
    return module_of(subject).partition(".")[0] == "gametools"


def _note_package(subject: Function | type) -> None:
    package = module_of(subject).partition(".")[0]
    if package not in ("gametools", "builtins"):
        other_packages.add(package)


def nested(value: object) -> Iterator[object]:
    """`value`, and everything in it if it is a tuple."""
    yield value
    if isinstance(value, tuple):
        for part in value:
            yield from nested(part)


def users_classes(value: object) -> list[type]:
    """The `@compiled` classes in `value` that are not ours, in the order met."""
    kinds = dict.fromkeys(map(type, nested(value)))
    return [kind for kind in kinds if kind in classes and not is_ours(kind)]
