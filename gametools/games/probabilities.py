"""Checking the probabilities that users pass."""

from typing import Any

import numpy as np

from gametools.arrays import Floats
from gametools.errors import InputError

SLACK = 1e-6  # How far from 1 a total may be. Single-precision tables need this much.
_ROUNDING = 1e-12


def real_array(given: Any, name: str) -> Floats:
    """A copy of `given` in doubles. `name` names the argument in an error."""
    try:
        if np.iscomplexobj(given):
            raise TypeError
        return np.array(given, np.float64)
    except (ValueError, TypeError, OverflowError):
        raise InputError(f"{name} must be a regular array of real numbers.") from None


def distributions(given: Any, shape: tuple[int, ...], name: str, slack: float = SLACK) -> Floats:
    """A checked array of this shape, whose last axis sums to one."""
    chances = real_array(given, name)
    if chances.shape != shape:
        raise InputError(f"{name} must have the shape {shape}, not {chances.shape}.")
    if (wrong := ~(chances >= 0)).any():
        place = np.unravel_index(wrong.argmax(), shape)
        raise InputError(f"{_at(name, place)} is {chances[place]}, which is no probability.")
    return chances / check_totals(np.asarray(chances.sum(axis=-1)), name, slack)[..., None]


def check_totals(totals: Floats, name: str, slack: float = SLACK) -> Floats:
    """Refuse totals that are not 1, and return what to divide by.

    A total within rounding of 1 is left alone, so that checking twice changes no bit.
    """
    errors = np.abs(totals - 1)
    if (wrong := ~(errors <= slack)).any():
        place = np.unravel_index(wrong.argmax(), totals.shape)
        raise InputError(f"{_at(name, place)} sums to {totals[place]:.8g}, and should sum to 1.")
    return np.where(errors > _ROUNDING, totals, 1.0)


def _at(name: str, place: tuple[Any, ...]) -> str:
    return f"{name}[{', '.join(map(str, place))}]" if place else name
