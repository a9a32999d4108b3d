"""Batches of payoffs as positive whole numbers, which have the same equilibria."""

import math
from collections.abc import Callable
from functools import cache, partial
from typing import NamedTuple

import numpy as np

from gametools.arrays import Array, Floats, Ints
from gametools.exact import as_floats
from gametools.jit import short_loops
from gametools.jit.intrinsics import DIGIT_BITS, DIGIT_MASK, carry_of, digit_of
from gametools.jit.native import native_for_one_type
from gametools.solvers.numerics.decimals import (
    POWERS_OF_TEN,
    are_small_integers,
    shortest_decimals,
    whole_rows,
)

_BITS_IN_TEN = math.log2(10)
USUAL_WIDTH = 2  # Digits, for doubles within 20 powers of ten of each other.


class IntegerPayoffs(NamedTuple):
    """A player's payoff in a game is (whole number + shift) / scale."""

    digits: Ints  # (games, 2, m, n, digits) in base 2^62, lowest first
    units: Callable[[], Array]  # (2, games * 2): shifts, then scales. It must pickle.


def integer_payoffs(payoffs: Array, *, compiled: bool = False) -> IntegerPayoffs:
    """Scale and shift payoffs (games, 2, m, n), so that each player's are whole and start at 1.

    If `compiled`, floats go through kernels, and never become Python's integers.
    """
    if compiled and (payoffs.dtype.kind == "f" or are_small_integers(payoffs)):
        return _decimal_digits(as_floats(payoffs))
    whole, scales = whole_rows(payoffs.reshape(2 * len(payoffs), -1))
    shifts = whole.min(axis=1) - 1
    whole -= shifts[:, None]
    digits = _digits(whole, math.ceil(int(whole.max()).bit_length() / DIGIT_BITS))
    return IntegerPayoffs(digits.reshape(*payoffs.shape, -1), partial(np.stack, (shifts, scales)))


def _digits(whole: Array, count: int) -> Ints:
    """So many of each number's lowest digits, along a new last axis."""
    if count == 1:
        return np.asarray(whole & DIGIT_MASK, np.int64)[..., None]
    bits = count // 2 * DIGIT_BITS  # Taking one digit at a time would be quadratic.
    low, high = whole & (1 << bits) - 1, whole >> bits
    return np.concatenate([_digits(low, count // 2), _digits(high, count - count // 2)], axis=-1)


def _decimal_digits(payoffs: Floats) -> IntegerPayoffs:
    values = payoffs.ravel()
    mantissas, places = shortest_decimals(values, compiled=True)
    units, width, needed = np.empty((3, 2 * len(payoffs)), np.int64), 0, USUAL_WIDTH
    while width < needed:
        width, digits = needed, np.empty((*payoffs.shape, needed), np.int64)
        needed = _fill(True)(values, mantissas, places, _tens(width), digits.ravel(), units)
    return IntegerPayoffs(digits, partial(_shifts_and_scales, units))


def _shifts_and_scales(units: Ints) -> Array:
    least, power, most = units
    return np.stack([least.astype(object) * POWERS_OF_TEN[power] - 1, POWERS_OF_TEN[most]])


@cache
def _tens(width: int) -> Ints:
    return _digits(POWERS_OF_TEN, width)


@short_loops
def _fill_digits(
    values: Floats, mantissas: Ints, places: Ints, tens: Ints, digits: Ints, units: Ints
) -> int:
    """Write each value made whole, less the least of its player's, plus 1.

    The rows of `units` get that least one's mantissa and power of ten, and the player's decimal
    places. Returns how many digits the longest number needs, which may be more than it was given.
    """
    cells, width, bits = len(values) // units.shape[1], tens.shape[1], 0.0
    for player in range(units.shape[1]):
        first = least = player * cells
        most, largest = 0, 0.0
        for cell in range(first, first + cells):
            most, largest = max(most, places[cell]), max(largest, abs(values[cell]))
            least = cell if values[cell] < values[least] else least
        bits = max(bits, math.frexp(largest)[1] + most * _BITS_IN_TEN)
        shift, power = -mantissas[least], most - places[least]
        units[0, player], units[1, player], units[2, player] = -shift, power, most
        for cell in range(first, first + cells):
            own, own_ten = mantissas[cell], tens[most - places[cell]]
            own_carry, carry = 1, 0
            for place in range(width):
                carry += digit_of(own_ten[place], own, own_carry)
                own_carry = carry_of(own_ten[place], own, own_carry)
                digits[cell * width + place] = digit_of(tens[power, place], shift, carry)
                carry = carry_of(tens[power, place], shift, carry)
    return (int(bits) + 2) // DIGIT_BITS + 1  # One bit more for the shift, and one to spare.


_fill = native_for_one_type(_fill_digits)
