"""Many payoffs at once as whole numbers, by way of the shortest decimals of doubles."""

import re

import numpy as np

from gametools.arrays import Array, Floats, Ints
from gametools.exact import as_floats, as_integers
from gametools.jit import kernel, worth_compiling
from gametools.jit.intrinsics import DIGIT_BITS, carry_of, digit_of
from gametools.jit.native import native_for_one_type

_SMALL = 2**53  # A whole double below this is its own shortest decimal.
POWERS_OF_TEN = 10 ** np.arange(700).astype(object)  # Past the ratio of any two doubles.
_MANY = 50  # Fewer numbers are quicker one by one.
_POWERS_OF_FIVE = 5 ** np.arange(27)  # Those that fit a digit.
_HARD = -1_000  # In place of a number of decimal places.
_HIDDEN_BIT = 1 << 52


def whole_rows(rows: Array) -> tuple[Array, Array]:
    """Each row of a matrix times a number that makes it whole, and those numbers."""
    if rows.dtype.kind == "f":
        rows = as_floats(rows)
    if are_small_integers(rows):
        return rows.astype(np.int64), np.ones(len(rows), np.int64)
    return _clear_decimals(rows) if rows.dtype.kind == "f" else _clear_denominators(rows)


def are_small_integers(rows: Array) -> bool:
    """Whether they are all whole, and doubles hold them exactly."""
    if rows.dtype == object or not -_SMALL < int(rows.min()) <= int(rows.max()) < _SMALL:
        return False
    return rows.dtype.kind != "f" or bool((rows == np.rint(rows)).all())


def whole_numbers(numbers: Array) -> tuple[Array, int]:
    """As `exact.as_integers`, but quicker for many floats. The factor may not be the least."""
    if numbers.size < _MANY:
        return as_integers(numbers)
    whole, scales = whole_games(numbers[None])
    return whole[0], scales[0]


def whole_games(payoffs: Array) -> tuple[Array, Array]:
    """Each game of a batch in Python's integers, and (games,) how many of those make 1."""
    whole, scales = whole_rows(payoffs.reshape(len(payoffs), -1))
    return whole.astype(object).reshape(payoffs.shape), scales.astype(object)


def _clear_decimals(rows: Floats) -> tuple[Array, Array]:
    """Each row's shortest decimals times a power of ten that makes them whole, and the powers."""
    parts = shortest_decimals(rows.ravel(), compiled=worth_compiling("decimals", rows.size))
    mantissas, places = (part.reshape(rows.shape) for part in parts)
    most = np.maximum(places.max(axis=1), 0)
    return mantissas.astype(object) * POWERS_OF_TEN[most[:, None] - places], POWERS_OF_TEN[most]


def _clear_denominators(rows: Array) -> tuple[Array, Array]:
    """Each row times the least common denominator of its entries, and those denominators."""
    whole, scales = np.empty(rows.shape, object), np.empty(len(rows), object)
    for place in range(len(rows)):
        whole[place], scales[place] = as_integers(rows[place])
    return whole, scales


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
