"""Exact values of numbers. A float stands for its shortest decimal, so 0.1 is 1/10."""

import math
from decimal import Decimal
from fractions import Fraction
from numbers import Integral, Rational

import numpy as np

from gametools.arrays import Array, Floats, Ints
from gametools.errors import InputError

Number = int | float | Fraction


def as_fraction(number: object) -> Fraction:
    """The exact value of a finite number."""
    if type(number) is Fraction:
        return number
    if isinstance(number, Integral | np.bool_):
        return Fraction(int(number))
    if isinstance(number, Rational | Decimal):
        return Fraction(number)
    return Fraction(Decimal(str(number)))


def as_fractions(numbers: Array) -> Array:
    """An array of the exact values."""
    return np.array([as_fraction(x) for x in numbers.flat], object).reshape(numbers.shape)


def as_integers(numbers: Array) -> tuple[Array, int]:
    """Python integers in the same proportions as `numbers`, and the factor that made them so."""
    if numbers.dtype == np.float64:  # Making Fractions of them would take three times as long.
        ratios = [Decimal(repr(x)).as_integer_ratio() for x in numbers.ravel().tolist()]
    else:
        ratios = [as_fraction(x).as_integer_ratio() for x in numbers.flat]
    factor = math.lcm(*{below for _, below in ratios})
    scaled = [above * (factor // below) for above, below in ratios]
    return np.array(scaled, object).reshape(numbers.shape), factor


def as_floats(numbers: Array) -> Floats:
    """The nearest doubles to the exact values, in C order."""
    if numbers.dtype.char in "ef":  # Half and single precision.
        numbers = numbers.astype(str)
    try:
        return np.ascontiguousarray(numbers, np.float64)
    except OverflowError:
        raise InputError("This needs payoffs that fit a float (below 1.8e308).") from None


def ranks(numbers: Array) -> Ints:
    """Each number's place among the distinct ones, which compare alike and fit a machine word."""
    if numbers.dtype != object:
        return np.unique(numbers, return_inverse=True)[1].reshape(numbers.shape)
    # Fractions are slow to compare and to hash, so their ratios and floats go first.
    ratios = [x.as_integer_ratio() for x in numbers.flat]
    distinct = dict(zip(ratios, numbers.flat, strict=True))
    order = sorted(distinct, key=lambda ratio: (_rough(*ratio), distinct[ratio]))
    places = {ratio: place for place, ratio in enumerate(order)}
    return np.array([places[ratio] for ratio in ratios], np.int64).reshape(numbers.shape)


def _rough(above: int, below: int) -> float:
    try:
        return above / below
    except OverflowError:
        return math.inf if above > 0 else -math.inf


def is_number(value: object) -> bool:
    """Whether `value` is of a type that can be a payoff."""
    return isinstance(value, Rational | float | np.floating | np.bool_ | Decimal)


def is_finite(number: object) -> bool:
    """Like `math.isfinite`, but also right for numbers that are too large for a float."""
    if isinstance(number, Decimal):
        return number.is_finite()
    return not isinstance(number, float | np.floating) or bool(np.isfinite(number))
