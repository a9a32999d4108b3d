"""Listing every result of a function that draws random numbers, with its chance.

The function is called again and again with a stand-in for NumPy's generator. Each draw is a branch,
and each call goes down another path. `random()` gives a number that is not yet decided: comparing
it is the branch.
"""

import math
import operator
from collections.abc import Callable, Sequence
from numbers import Real
from typing import Any, NoReturn, TypeVar

import numpy as np

T = TypeVar("T")
# A loop that draws until it succeeds has no last path. One so long and so unlikely is dropped.
_LONG_PATH, _UNLIKELY = 12, 1e-30
_FREE_DRAWS = 2**14  # After these, a path that suggests too large a tree ends the listing.


class _Stop(BaseException):
    """Ends a call. It is no `Exception`, so that the function's own handlers let it pass."""


def outcomes_of(function: Callable[[Any], T], most: int) -> list[tuple[float, T]] | None:
    """Each result of `function(rng)` with its chance, or None unless `most` calls list them all."""
    rng = BranchingGenerator(most)
    try:
        return _outcomes(function, rng, most)
    finally:
        rng.is_listing = False


def _outcomes(
    function: Callable[[Any], T], rng: "BranchingGenerator", most: int
) -> list[tuple[float, T]] | None:
    found = []
    for _ in range(most):
        try:
            result = function(rng)
            found.append((rng.chance, result))
        except _Stop:
            pass
        except Exception:
            return None  # It may need a real generator, with which any true fault shows again.
        if rng.has_failed:
            return None
        if not rng.next_path():
            return found
    return None


class BranchingGenerator:
    """It has those methods of NumPy's `Generator` whose results can be listed."""

    def __init__(self, most: int) -> None:
        self.chance, self.has_failed, self.is_listing, self._most = 1.0, False, True, most
        self._path: list[list[int]] = []  # For each draw, the branch taken and how many there are.
        self._depth, self._width, self._free = 0, 1, min(8 * most, _FREE_DRAWS)

    def next_path(self) -> bool:
        """Get ready for the next call, if any path is left."""
        while self._path and self._path[-1][0] + 1 == self._path[-1][1]:
            self._path.pop()
        self.chance, self._depth, self._width = 1.0, 0, 1
        if self._path:
            self._path[-1][0] += 1
        return bool(self._path)

    def fail(self) -> NoReturn:
        self.has_failed = True
        raise _Stop if self.is_listing else AttributeError  # The function may have kept it.

    def branch(self, weights: Sequence[float] | int) -> int:
        """One of so many equally likely branches, or one of those with a weight above zero."""
        if isinstance(weights, int):
            if weights < 1:
                self.fail()
            self.chance /= weights
            return self._taken(weights)
        if not all(weight >= 0 for weight in weights):
            self.fail()
        possible = [place for place, weight in enumerate(weights) if weight > 0]
        place = possible[self._taken(len(possible))]
        self.chance *= weights[place] / math.fsum(weights)
        return place

    def _taken(self, count: int) -> int:
        self._free, self._width = self._free - 1, self._width * count
        if count > self._most or (self._free < 0 and self._width > self._most):
            self.fail()
        if self._depth >= _LONG_PATH and self.chance < _UNLIKELY:
            raise _Stop
        if self._depth == len(self._path):
            self._path.append([0, count])
        taken, known = self._path[self._depth]
        if known != count:  # The function did something else on the same path.
            self.fail()
        self._depth += 1
        return taken

    def integers(
        self,
        low: Any,
        high: Any = None,
        size: Any = None,
        dtype: Any = np.int64,
        endpoint: bool = False,
    ) -> Any:
        low, high = (0, low) if high is None else (low, high)
        if size is None and np.isscalar(low) and np.isscalar(high):
            kind = dtype if dtype in (int, bool) else np.dtype(dtype).type
            return kind(self._between(low, high, endpoint))
        lows, highs = _each(size, low, high)
        drawn = np.zeros(lows.shape, dtype)
        for place in np.ndindex(lows.shape):
            drawn[place] = self._between(lows[place], highs[place], endpoint)
        return drawn[()]

    def _between(self, low: Any, high: Any, endpoint: bool) -> int:
        """NumPy cuts off any fraction of either end."""
        return int(low) + self.branch(int(high) - int(low) + endpoint)

    def choice(self, a: Any, size: Any = None, replace: bool = True, p: Any = None) -> Any:
        values = np.asarray(a)
        count = len(values) if values.ndim else operator.index(a)
        weights = None if p is None else np.array(p, float)
        if weights is not None and (weights.shape != (count,) or abs(weights.sum() - 1) > 1e-6):
            self.fail()
        if weights is None and not replace:
            weights = np.ones(min(count, self._most + 1))
        drawn = np.zeros(() if size is None else size, np.int64)
        for place in np.ndindex(drawn.shape):
            drawn[place] = self.branch(count if weights is None else weights.tolist())
            if weights is not None and not replace:
                weights[drawn[place]] = 0
        if values.ndim:
            return values[drawn[()]]
        return int(drawn) if size is None else drawn

    def permutation(self, x: Any) -> Any:
        values = np.asarray(x) if np.ndim(x) else np.arange(x)
        return self.choice(values, len(values), replace=False)

    def shuffle(self, x: Any) -> None:
        order = self.permutation(len(x))
        x[:] = x[order] if isinstance(x, np.ndarray) else [x[place] for place in order]

    def binomial(self, n: int, p: float) -> int:
        return self.branch([math.comb(n, k) * p**k * (1 - p) ** (n - k) for k in range(n + 1)])

    def random(self, size: Any = None) -> Any:
        return _Undecided(self, [0.0, 1.0], 1, 0) if size is None else self.uniform(size=size)

    def uniform(self, low: Any = 0.0, high: Any = 1.0, size: Any = None) -> Any:
        lows, highs = _each(size, low, high)
        drawn = np.empty(lows.shape, object)
        for place in np.ndindex(lows.shape):
            least, most = float(lows[place]), float(highs[place])
            if not 0 < most - least < math.inf:
                self.fail()
            span = np.float64(most - least) if lows.ndim else most - least
            drawn[place] = _Undecided(self, [0.0, 1.0], span, least)
        return drawn[()]

    def __getattr__(self, name: str) -> NoReturn:
        self.fail()

    __class__ = property(fail)  # So `isinstance` cannot send a function down another road.


def _each(size: Any, *arguments: Any) -> Sequence[Any]:
    """The arguments of a draw, with an entry for each number that is drawn."""
    if size is None:
        return np.broadcast_arrays(*arguments)
    return [np.broadcast_to(own, size) for own in arguments]


class _Undecided:
    """`scale * u + shift`, for a uniform `u` of which only the `ends` of its range are known.

    Its `scale` or `shift` is NumPy's float if the real number would be. A comparison then gives
    NumPy's truth value too, for which `~` and `+` mean other things than for Python's.
    """

    __array_ufunc__ = None  # NumPy then leaves a comparison to this class.

    def __init__(
        self, rng: BranchingGenerator, ends: list[float], scale: float, shift: float
    ) -> None:
        self._rng, self._ends, self._scale, self._shift = rng, ends, scale, shift
        if not scale:
            rng.fail()

    def __lt__(self, other: Any) -> Any:
        if isinstance(other, np.ndarray):
            return np.array([self < own for own in other.flat]).reshape(other.shape)
        low, high = self._ends
        exact = (self._number(other) - self._shift) / self._scale
        edge = min(max(float(exact), low), high)
        is_above = self._rng.branch([edge - low, high - edge])
        self._ends[1 - is_above] = edge  # Every number that was made from this one shares them.
        is_less = bool(is_above) == bool(self._scale < 0)
        return np.bool_(is_less) if isinstance(exact, np.generic) else is_less

    def __gt__(self, other: Any) -> Any:
        return (self < other) ^ True

    __le__, __ge__ = __lt__, __gt__

    def __add__(self, other: Any) -> "_Undecided":
        return _Undecided(self._rng, self._ends, self._scale, self._shift + self._number(other))

    def __mul__(self, other: Any) -> "_Undecided":
        factor = self._number(other)
        return _Undecided(self._rng, self._ends, self._scale * factor, self._shift * factor)

    __radd__, __rmul__ = __add__, __mul__

    def __neg__(self) -> "_Undecided":
        return self * -1

    def __sub__(self, other: Any) -> "_Undecided":
        return self + -self._number(other)

    def __rsub__(self, other: Any) -> "_Undecided":
        return (-self).__add__(other)

    def _number(self, other: Any) -> float:
        if not isinstance(other, Real) or math.isnan(other):
            self._rng.fail()
        return np.float64(other) if isinstance(other, np.generic) else float(other)

    def _needs_its_value(self, *arguments: Any) -> Any:
        self._rng.fail()

    __float__ = __int__ = __bool__ = __eq__ = __hash__ = __repr__ = __getattr__ = _needs_its_value
    __class__ = property(_needs_its_value)
