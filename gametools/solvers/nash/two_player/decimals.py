"""The shortest decimals of many doubles, as whole mantissas and numbers of decimal places."""

import re

import numpy as np

from gametools.arrays import Floats, Ints
from gametools.jit import kernel
from gametools.jit.intrinsics import DIGIT_BITS, carry_of, digit_of
from gametools.jit.native import native_for_one_type

_POWERS_OF_FIVE = 5 ** np.arange(27)  # Those that fit a digit.
_HARD = -1_000  # In place of a number of decimal places.
_HIDDEN_BIT = 1 << 52


def shortest_decimals(values: Floats, *, compiled: bool) -> tuple[Ints, Ints]:
    """Mantissas and places, such that each value means mantissa / 10^places.

    All are flat and contiguous. If `compiled`, a kernel finds nearly all those between 1e-9 and
    1e15, ten times as fast.
    """
    if not compiled:
        return _by_printing(values)
    mantissas, places = np.empty(len(values), np.int64), np.empty(len(values), np.int64)
    if _find_decimals(True)(values, values.view(np.int64), _POWERS_OF_FIVE, mantissas, places):
        hard = places == _HARD
        mantissas[hard], places[hard] = _by_printing(values[hard])
    return mantissas, places


def _by_printing(values: Floats) -> tuple[Ints, Ints]:
    # Printing a double is the slow step, so each distinct one is printed once, all in one call.
    distinct, which = np.unique(values, return_inverse=True)
    text = re.sub(r"e[-+]\d+", "", repr(distinct.tolist())[1:-1]).replace(".", "")
    mantissas = np.fromstring(text, np.int64, sep=",")
    # A mantissa is its value times a whole power of ten, so a rough logarithm names that power.
    moved, original = np.log10(np.where(distinct == 0, 1, np.abs([mantissas, distinct])))
    return mantissas[which], np.rint(moved - original).astype(np.int64)[which]


def _by_arithmetic(
    values: Floats, their_bits: Ints, powers_of_five: Ints, mantissas: Ints, places: Ints
) -> int:
    """Scale the range that rounds to each double to 17 or 18 digits, and drop all that it can.

    Returns how many are too hard for that.
    """
    hard = 0
    for index in range(len(values)):
        if abs(values[index]) < _HIDDEN_BIT and values[index] == int(values[index]):
            mantissas[index], places[index] = int(values[index]), 0
            continue
        bits = int(their_bits[index])
        fraction, exponent = bits & (_HIDDEN_BIT - 1), (bits >> 52 & 2047) - 1075
        tens = 17 - ((exponent + 53) * 30103 // 100_000)  # log10(2) is 0.30103.
        shift = 2 - exponent - tens
        mantissas[index], places[index] = 0, _HARD
        hard += 1
        if not (0 <= tens < len(powers_of_five) and 2 <= shift <= DIGIT_BITS):
            continue
        # In quarters of the double's last bit. So shifted, neither end is a whole number.
        quarters, five = 4 * (fraction + _HIDDEN_BIT), powers_of_five[tens]
        below = _shifted_product(quarters - (2 if fraction else 1), five, shift)
        highest = _shifted_product(quarters + 2, five, shift)
        unit = 1
        while highest // 10 > below // 10:
            highest, below, unit, tens = highest // 10, below // 10, unit * 10, tens - 1
        # Of what is left, the nearest is wanted. One that may be a tie is left to Python.
        halves = _shifted_product(quarters, five, shift - 1) + unit
        is_whole = digit_of(quarters, five, 0) & ((1 << (shift - 1)) - 1) == 0
        if halves % (2 * unit) != 0 or not is_whole:
            nearest = min(max(halves // (2 * unit), below + 1), highest)
            mantissas[index], places[index] = -nearest if bits < 0 else nearest, tens
            hard -= 1
    return hard


_find_decimals = native_for_one_type(_by_arithmetic)


@kernel
def _shifted_product(first: int, second: int, shift: int) -> int:
    """first * second >> shift, where only the result need fit a word."""
    return carry_of(first, second, 0) << (DIGIT_BITS - shift) | digit_of(first, second, 0) >> shift
