"""Exact answers from float kernels, when a float stands for its shortest decimal.

Floats are ordered as their decimals are, so at zero tolerance a float kernel is exact. With a
tolerance it is not: in floats, 0.4 - 0.3 exceeds 0.1. Every rule here is monotone in the tolerance.
So a game is solved with the tolerance nudged down and up by more than rounding can amount to, and
where the answers agree they are right. The other games are solved again in exact arithmetic.
"""

import math
import sys
from collections.abc import Callable
from fractions import Fraction
from typing import Any

import numpy as np

from gametools.arrays import Array, Bools, Floats
from gametools.errors import InputError
from gametools.exact import as_fraction, as_fractions, as_integers, is_finite, is_number, ranks

# From payoffs (games, players, a1, ..., an) and a tolerance for each game, to masks (games, cells).
# The numbers are doubles, or Python's integers or Fractions.
Rule = Callable[[Array, Array], Bools]

_WHOLE_LIMIT = 2**52  # Doubles hold every difference of two whole numbers up to this size.
_EXACT_POWERS_OF_TEN = np.array([float(10**places) for places in range(23)])


def checked_tolerance(tol: object) -> Fraction:
    """The exact value of `tol`, which must be a number from zero that a float can hold."""
    if isinstance(tol, bool) or not is_number(tol) or not is_finite(tol) or as_fraction(tol) < 0:
        raise InputError(f"tol must be a finite number, zero or more, not {tol!r:.40}.")
    if as_fraction(tol) > sys.float_info.max:
        raise InputError("tol must fit a float (below 1.8e308).")
    return as_fraction(tol)


def apply_exactly(rule: Rule, payoffs: Array, legal: Bools | None, tol: Fraction) -> Bools:
    """The masks (games, cells) that `rule` would give in exact arithmetic.

    `legal` is a mask (games, a1, ..., an). The rule sees other cells as paying far too little.
    """
    with np.errstate(all="ignore"):  # A difference that overflows still compares rightly.
        if payoffs.dtype.kind == "f":
            if tol == 0:
                return _in_doubles(rule, payoffs, legal, 0.0)
            return _between_tolerances(rule, payoffs, legal, tol)
        if payoffs.dtype != object and _are_small(payoffs):
            return _in_doubles(rule, payoffs, legal, float(math.floor(tol)))
        if tol == 0:
            return _in_doubles(rule, ranks(payoffs), legal, 0.0)
        return _in_fractions(rule, payoffs, legal, tol)


def exceeds(first: Floats, second: Floats | float, tol: Fraction) -> Bools:
    """Where `first - second > tol`, exactly, for arrays of doubles."""
    if tol == 0:
        return first > second
    first, second = np.broadcast_arrays(first, second)
    with np.errstate(over="ignore"):
        gaps = first - second
        error = _rounding(np.maximum(np.abs(first), np.abs(second)), tol, first.dtype)
        unsure = ~(np.abs(gaps - float(tol)) > error) & (gaps > 0)
    answers = gaps > float(tol)
    # Packed as complex numbers, each distinct pair is settled once.
    pairs, places = np.unique(first[unsure] + 1j * second[unsure], return_inverse=True)
    answers[unsure] = (as_fractions(pairs.real) - as_fractions(pairs.imag) > tol)[places]
    return answers


def _are_small(integers: Array) -> bool:
    return int(integers.min()) >= -_WHOLE_LIMIT and int(integers.max()) <= _WHOLE_LIMIT


def _rounding(sizes: Floats, tol: Fraction, dtype: np.dtype[np.floating]) -> Floats:
    """A bound on how far `a - b - tol` in floats is from its exact value, for a and b this size."""
    kind = np.finfo(dtype)
    return 4 * (float(kind.eps) * (sizes + float(tol)) + float(kind.smallest_subnormal))


def _between_tolerances(rule: Rule, payoffs: Array, legal: Bools | None, tol: Fraction) -> Bools:
    """Solve with a tolerance a little too low and a little too high, and exactly if they differ."""
    if legal is not None:
        payoffs = np.where(legal[:, None], payoffs, 0)
    rows = payoffs.reshape(len(payoffs), -1)
    sizes = np.maximum(rows.max(axis=1), -rows.min(axis=1)).astype(np.float64)
    error = _rounding(sizes, tol, payoffs.dtype)
    masks = _in_doubles(rule, payoffs, legal, np.maximum(float(tol) - error, 0))
    differ = masks != _in_doubles(rule, payoffs, legal, float(tol) + error)
    if len(unsure := np.flatnonzero(differ.any(axis=1))):
        masks[unsure] = _in_decimals(
            rule, payoffs[unsure], _legal_in(legal, unsure), tol, sizes[unsure]
        )
    return masks


def _in_decimals(
    rule: Rule, payoffs: Array, legal: Bools | None, tol: Fraction, sizes: Floats
) -> Bools:
    """Solve exactly: in doubles if the decimals are short enough to scale to whole numbers.

    Games with longer decimals are solved in Python's integers, which is slow.
    """
    digits = np.finfo(payoffs.dtype).precision  # No two decimals this short share a float.
    places = np.clip(digits - 1 - np.floor(np.log10(sizes)), 0, 22).astype(int)
    factors = _EXACT_POWERS_OF_TEN[places, None]
    rows = payoffs.reshape(len(payoffs), -1)
    whole = np.rint(rows * factors)
    short = ((whole / factors).astype(rows.dtype) == rows) & (np.abs(whole) <= 10**digits)
    tols = np.array([min(math.floor(tol * 10**k), _WHOLE_LIMIT) for k in range(23)], np.float64)
    masks = _in_doubles(rule, whole.reshape(payoffs.shape), legal, tols[places])
    if len(long := np.flatnonzero(~short.all(axis=1))):
        masks[long] = _in_fractions(rule, payoffs[long], _legal_in(legal, long), tol)
    return masks


def _in_doubles(rule: Rule, payoffs: Array, legal: Bools | None, tols: Floats | float) -> Bools:
    doubles = np.ascontiguousarray(payoffs, np.float64)
    return _where_legal(rule, doubles, legal, np.full(len(payoffs), tols), -np.inf)


def _in_fractions(rule: Rule, payoffs: Array, legal: Bools | None, tol: Fraction) -> Bools:
    values, places = np.unique(payoffs, return_inverse=True)
    exact = np.append(as_fractions(values), np.array([tol]))
    if payoffs.dtype != object:  # Decimals have a small common denominator, and integers are fast.
        exact = as_integers(exact)[0]
    tols, floor = exact[-1:].repeat(len(payoffs)), exact[0] - exact[-1] - 1
    return _where_legal(rule, exact[places.reshape(payoffs.shape)], legal, tols, floor)


def _where_legal(rule: Rule, payoffs: Array, legal: Bools | None, tols: Array, floor: Any) -> Bools:
    """Apply the rule with every illegal cell paying `floor`, and mark none of those."""
    if legal is None:
        return rule(payoffs, tols)
    return rule(np.where(legal[:, None], payoffs, floor), tols) & legal.reshape(len(legal), -1)


def _legal_in(legal: Bools | None, games: Array) -> Bools | None:
    return None if legal is None else legal[games]
