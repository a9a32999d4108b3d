"""Turning an error in a user's learner or scenario into one message that says where it is."""

import inspect
import reprlib
import traceback
from contextlib import suppress
from dataclasses import dataclass
from numbers import Integral, Real
from pathlib import Path
from types import TracebackType

import numpy as np

from gametools.errors import InputError
from gametools.jit.installs import is_installed

BEFORE_FIRST_STEP = "Before the first step"

# `isinstance` tries these in turn, and the abstract ones take ten times as long.
WHOLE_NUMBERS = int, np.integer, Integral
_NUMBERS = float, int, np.floating, np.integer, np.bool_, Real

_PACKAGE = Path(__file__).parent
_NOT_FILES = "<frozen", "<string>", "numpy/"


class BadAnswerError(InputError):
    """A user's method returned what cannot be used. `UserCall` adds where that method is."""

    def __init__(self, problem: str, method: str = "") -> None:
        super().__init__(problem)
        self.method = method


@dataclass
class UserCall:
    """Wrap a call into a user's code in this, as in `with UserCall(scenario, "step", "At step 3")`.

    Any error inside becomes an `InputError` that names the user's method, file and line. Their own
    exception stays as its cause.
    """

    author: object  # The user's learner, scenario or function.
    method: str
    when: str  # The opening of the message, such as "At step 12".

    def __enter__(self) -> None:
        pass

    def __exit__(
        self, kind: object, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        if isinstance(error, BadAnswerError):
            where = defined_at(self.author, error.method or self.method)
            raise InputError(f"{self.when}, {where} {error}") from None
        if isinstance(error, Exception) and not isinstance(error, InputError):
            where = _raised_at(trace) or defined_at(self.author, self.method)
            raise InputError(f"{self.when}, {where} raised {error_text(error)}") from error


def defined_at(author: object, method: str) -> str:
    """The name, file and line of a method of the user's object, or of its class if it has none."""
    if inspect.ismethod(author):
        method, author = author.__name__, author.__self__
    cls = author if isinstance(author, type) else type(author)
    function = inspect.unwrap(getattr(cls, method, lambda: None))
    if inspect.isfunction(author):
        return (
            f"{author.__name__} ({inspect.getfile(author)}, line {author.__code__.co_firstlineno})"
        )
    if (
        (code := getattr(function, "__code__", None))
        and Path(code.co_filename).name != "<string>"
        and not _is_ours(code.co_filename)
    ):
        return f"{cls.__name__}.{method} ({code.co_filename}, line {code.co_firstlineno})"
    with suppress(OSError, TypeError):
        if not _is_ours(file := inspect.getfile(cls)):
            return f"{cls.__name__} ({file}, line {inspect.getsourcelines(cls)[1]})"
    return cls.__name__


def error_text(error: BaseException) -> str:
    """An exception's type and message."""
    return f"{type(error).__name__}: {error}".removesuffix(": ")


def brief(value: object) -> str:
    """A value on one short line."""
    return " ".join(reprlib.repr(value.tolist() if hasattr(value, "tolist") else value).split())


def is_action(value: object, count: int) -> bool:
    """Whether it is a whole number below `count`. True and False would be a mask, by mistake."""
    return isinstance(value, WHOLE_NUMBERS) and type(value) is not bool and 0 <= int(value) < count


def are_numbers(values: object, count: int) -> bool:
    """Whether it is a list, tuple or array of `count` real numbers."""
    values = values.tolist() if isinstance(values, np.ndarray) else values
    if not isinstance(values, (list, tuple)) or len(values) != count:
        return False
    for value in values:  # noqa: SIM110  It runs at every step, and `all` takes twice as long.
        if not isinstance(value, _NUMBERS):
            return False
    return True


def _raised_at(trace: TracebackType | None) -> str | None:
    """Where an exception arose: in the user's own code if any ran, or else in any code but ours."""
    frames = [f for f in traceback.extract_tb(trace) if not _is_ours(f.filename)]
    own = [f for f in frames if not (f.filename.startswith(_NOT_FILES) or is_installed(f.filename))]
    if not frames:
        return None
    frame = (own or frames)[-1]
    name = "the code" if frame.name.startswith("<") else frame.name
    return f"{name} ({frame.filename}, line {frame.lineno})"


def _is_ours(file: str) -> bool:
    return Path(file).is_relative_to(_PACKAGE)
