"""The errors for bad input, and for a question that has no answer."""

from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from typing import TypeVar

T = TypeVar("T")


class InputError(ValueError):
    """Something the caller gave cannot be used. The message names the cause.

    It is a `ValueError`.

    Example:
        >>> try:
        ...     gt.classic("stag hunt")
        ... except gt.InputError as error:
        ...     print(error)
        Unknown game 'stag hunt'. Did you mean 'stag-hunt'? ...
    """


class NoAnswerError(InputError):
    """Nothing is wrong with what was given, but this cannot be had for it. The message says why.

    It is an `InputError`. `analyze` gives such a part as unavailable, and raises any other error.

    Example:
        >>> endless = gt.MarkovGame(np.ones((1, 1, 1)), [[[1]]], discount=1)
        >>> gt.evaluate_policy(endless, [[0]])
        Traceback (most recent call last):
        gametools.errors.NoAnswerError: The discount is 1 and rewards go on for ever ...
    """


def unknown(kind: str, name: object, known: Iterable[str]) -> InputError:
    """The error for a misspelt name, with the nearest known one."""
    choices = list(known)
    message = f"Unknown {kind} {name!r}."
    if nearest := get_close_matches(str(name).lower(), choices, n=1):
        message += f" Did you mean {nearest[0]!r}?"
    if 0 < len(choices) <= 30:
        message += f" Choose from: {', '.join(choices)}."
    return InputError(message)


def look_up(kind: str, name: str, known: Mapping[str, T]) -> T:
    """`known[name]`, or an error that suggests the nearest name."""
    if not isinstance(name, str) or name not in known:
        raise unknown(kind, name, known)
    return known[name]
