"""Batches of payoffs as positive whole numbers, which have the same equilibria."""

import math
from typing import NamedTuple

import numpy as np

from gametools.arrays import Array, Floats, Ints
from gametools.exact import as_floats, as_integers
from gametools.jit import native
from gametools.jit.intrinsics import DIGIT_BITS, DIGIT_MASK, carry_of, digit_of
from gametools.solvers.nash.two_player.decimals import shortest_decimals

_SMALL = 2**53  # A whole double below this is its own shortest decimal.
_POWERS_OF_TEN = 10 ** np.arange(700).astype(object)  # Past the ratio of any two doubles.


class IntegerPayoffs(NamedTuple):
    """A player's payoff in a game is (whole number + shift) / scale."""

    digits: Ints  # (games, 2, m, n, digits) in base 2^62, lowest first
    shifts: Array  # (games, 2)
    scales: Array  # (games, 2)


def integer_payoffs(payoffs: Array, *, compiled: bool = False) -> IntegerPayoffs:
    """Scale and shift payoffs (games, 2, m, n), so that each player's are whole and start at 1.

    If `compiled`, floats go through kernels, and never become Python's integers.
    """
    rows = payoffs.reshape(2 * len(payoffs), -1)
    if compiled and rows.dtype.kind == "f" and not _are_small_integers(rows):
        digits, shifts, scales = _decimal_digits(as_floats(rows))
    else:
        whole, scales = whole_rows(rows)
        shifts = whole.min(axis=1) - 1
        whole -= shifts[:, None]
        digits = _digits(whole, int(whole.max()).bit_length())
    return IntegerPayoffs(
        digits.reshape(*payoffs.shape, -1), shifts.reshape(-1, 2), scales.reshape(-1, 2)
    )


def whole_rows(rows: Array, *, compiled: bool = False) -> tuple[Array, Array]:
    """Each row of a matrix times a number that makes it whole, and those numbers."""
    if rows.dtype.kind == "f":
        rows = as_floats(rows)
    if _are_small_integers(rows):
        return rows.astype(np.int64), np.ones(len(rows), np.int64)
    return _clear_decimals(rows, compiled) if rows.dtype.kind == "f" else _clear_denominators(rows)


def _are_small_integers(rows: Array) -> bool:
    if rows.dtype == object or not -_SMALL < int(rows.min()) <= int(rows.max()) < _SMALL:
        return False
    return rows.dtype.kind != "f" or bool((rows == np.rint(rows)).all())


def _digits(whole: Array, bits: int) -> Ints:
    """Enough of each number's lowest digits to hold this many bits, along a new last axis."""
    places = range(0, bits, DIGIT_BITS)
    return np.stack([(whole >> place & DIGIT_MASK).astype(np.int64) for place in places], axis=-1)


def _decimal_parts(rows: Floats, *, compiled: bool) -> tuple[Ints, Ints, Ints]:
    """Mantissas, powers and each row's places: a value is mantissa * 10^power / 10^places."""
    parts = shortest_decimals(rows.ravel(), compiled=compiled)
    mantissas, places = (part.reshape(rows.shape) for part in parts)
    most = np.maximum(places.max(axis=1), 0)
    return mantissas, most[:, None] - places, most


def _clear_decimals(rows: Floats, compiled: bool) -> tuple[Array, Array]:
    """Each row's shortest decimals times a power of ten that makes them whole, and the powers."""
    mantissas, powers, places = _decimal_parts(rows, compiled=compiled)
    return mantissas.astype(object) * _POWERS_OF_TEN[powers], _POWERS_OF_TEN[places]


def _decimal_digits(rows: Floats) -> tuple[Ints, Array, Array]:
    """The digits, shifts and scales of `IntegerPayoffs`, for each row."""
    mantissas, powers, places = _decimal_parts(rows, compiled=True)
    least = rows.argmin(axis=1)
    # One bit more for the shift, and one to spare.
    bits = int((np.frexp(abs(rows).max(axis=1))[1] + places * math.log2(10)).max()) + 3
    tens = _digits(_POWERS_OF_TEN[: powers.max() + 1], bits)
    digits = np.empty((*rows.shape, tens.shape[1]), np.int64)
    native(_fill_digits)(mantissas, powers, least, tens, digits)
    lowest = np.arange(len(rows)), least
    shifts = mantissas[lowest].astype(object) * _POWERS_OF_TEN[powers[lowest]] - 1
    return digits, shifts, _POWERS_OF_TEN[places]


def _fill_digits(mantissas: Ints, powers: Ints, least: Ints, tens: Ints, digits: Ints) -> None:
    """Write each mantissa * 10^power, less the least of its row, plus 1."""
    for row in range(len(mantissas)):
        shift, shift_ten = -mantissas[row, least[row]], tens[powers[row, least[row]]]
        for cell in range(mantissas.shape[1]):
            own, own_ten = mantissas[row, cell], tens[powers[row, cell]]
            own_carry, carry = 1, 0
            for place in range(len(own_ten)):
                carry += digit_of(own_ten[place], own, own_carry)
                own_carry = carry_of(own_ten[place], own, own_carry)
                digits[row, cell, place] = digit_of(shift_ten[place], shift, carry)
                carry = carry_of(shift_ten[place], shift, carry)


def _clear_denominators(rows: Array) -> tuple[Array, Array]:
    """Each row times the least common denominator of its entries, and those denominators."""
    whole, scales = np.empty(rows.shape, object), np.empty(len(rows), object)
    for place in range(len(rows)):
        whole[place], scales[place] = as_integers(rows[place])
    return whole, scales
