"""One Nash equilibrium, whose exact numbers may wait until they are read."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from fractions import Fraction
from operator import attrgetter
from typing import Any

import numpy as np

from gametools.arrays import Floats
from gametools.games.checks import frozen

Probability = Fraction | float
Strategy = tuple[Probability, ...]
SupportProfile = tuple[tuple[int, ...], ...]  # The actions that each player uses.
Payoffs = tuple[Fraction | float, ...]
Numbers = tuple[tuple[Strategy, ...], Payoffs, Fraction | float]
FIELDS = "strategies", "payoffs", "regret"  # The parts of `Numbers`.
ZERO, CERTAIN = Fraction(0), Fraction(1)
LEAST_CHANCE = 5e-324  # The float of a chance that is positive, but too small for one.


class Equilibrium:
    """One Nash equilibrium, from the result of `nash`.

    Attributes:
        strategies: For each player, the probability of each action. Fractions can run to thousands
            of digits, so these and the `payoffs` are worked out only when they are first read.
        probabilities: The same as an array of floats for each player, to within 1e-12. An action
            has 0.0 only if it is unused.
        payoffs: What each player expects.
        regret: The most that any player gains by deviating. It is zero if the numbers are exact.

    Example:
        >>> (found,) = gt.nash(gt.classic("matching-pennies"))
        >>> found.strategies[0], found.supports, found.is_pure
        ((Fraction(1, 2), Fraction(1, 2)), ((0, 1), (0, 1)), False)
        >>> found.probabilities
        (array([0.5, 0.5]), array([0.5, 0.5]))
    """

    __slots__ = ("_numbers",)
    _numbers: Numbers | None

    def __init__(
        self, strategies: tuple[Strategy, ...], payoffs: Payoffs, regret: Fraction | float
    ) -> None:
        self._numbers = strategies, payoffs, regret

    def _worked_out(self) -> Numbers:
        raise NotImplementedError

    @property
    def strategies(self) -> tuple[Strategy, ...]:
        return (self._numbers or self._worked_out())[0]

    @property
    def payoffs(self) -> Payoffs:
        return (self._numbers or self._worked_out())[1]

    @property
    def regret(self) -> Fraction | float:
        return (self._numbers or self._worked_out())[2]

    @property
    def probabilities(self) -> tuple[Floats, ...]:
        return tuple(
            frozen(np.array([max(float(p), LEAST_CHANCE) if p else 0.0 for p in own]))
            for own in self.strategies
        )

    @property
    def supports(self) -> SupportProfile:
        """The actions that each player uses."""
        return tuple(tuple(k for k, p in enumerate(own) if p) for own in self.strategies)

    @property
    def is_pure(self) -> bool:
        """Whether each player uses one action."""
        return all(len(support) == 1 for support in self.supports)

    def __iter__(self) -> Iterator[Any]:
        return iter(self._numbers or self._worked_out())

    def _asdict(self) -> dict[str, Any]:
        return dict(zip(FIELDS, self, strict=True))

    def __eq__(self, other: object) -> bool:
        return tuple(self) == tuple(other) if isinstance(other, Equilibrium) else NotImplemented

    def __lt__(self, other: "Equilibrium") -> bool:
        return tuple(self) < tuple(other)

    def __hash__(self) -> int:
        return hash(tuple(self))

    def __reduce__(self) -> tuple[type, tuple[Any, ...]]:
        return Equilibrium, tuple(self)

    def __repr__(self) -> str:
        return f"Equilibrium({', '.join(f'{k}={v!r}' for k, v in self._asdict().items())})"


class _InFloats(Equilibrium):
    """One of a `Deferred` list."""

    __slots__ = "_place", "_probabilities", "_work_out"
    _place: int
    _probabilities: tuple[Floats, ...]
    _work_out: Callable[[int], Numbers]

    __init__ = object.__init__  # Its list fills it in, which is quicker than a call.
    probabilities = property(attrgetter("_probabilities"))

    def _worked_out(self) -> Numbers:
        self._numbers = self._work_out(self._place)
        return self._numbers

    @property
    def supports(self) -> SupportProfile:
        return tuple([tuple(own.nonzero()[0].tolist()) for own in self._probabilities])


class Deferred(Sequence[Equilibrium]):
    """The equilibria at some `places` in a list of read-only `probabilities`.

    `work_out(place)` gives the exact numbers of one. An `Equilibrium` is made each time that it is
    read: kept for a whole table, they would take the garbage collector longer than the solver.
    """

    __slots__ = "_places", "_probabilities", "_work_out"

    def __init__(
        self,
        probabilities: Sequence[tuple[Floats, ...]],
        work_out: Callable[[int], Numbers],
        places: range,
    ) -> None:
        self._probabilities, self._work_out, self._places = probabilities, work_out, places

    def __iter__(self) -> Iterator[Equilibrium]:
        probabilities, work_out = self._probabilities, self._work_out
        for place in self._places:
            one = _InFloats()
            one._numbers = None
            one._place = place
            one._probabilities = probabilities[place]
            one._work_out = work_out
            yield one

    def __len__(self) -> int:
        return len(self._places)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return tuple(Deferred(self._probabilities, self._work_out, self._places[index]))
        place = self._places[index]
        return next(iter(Deferred(self._probabilities, self._work_out, range(place, place + 1))))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, tuple | Deferred) and tuple(self) == tuple(other)

    def __hash__(self) -> int:
        return hash(tuple(self))

    def __reduce__(self) -> tuple[type, tuple[Any, ...]]:
        return tuple, (tuple(self),)

    def __repr__(self) -> str:
        return repr(tuple(self))


def deferred(probabilities: Sequence[Floats], work_out: Callable[[], Numbers]) -> Equilibrium:
    """One equilibrium with these floats, whose exact numbers are worked out if they are read."""
    return next(iter(Deferred([tuple(map(frozen, probabilities))], lambda _: work_out(), range(1))))


def in_order(equilibria: Iterable[Equilibrium]) -> tuple[Equilibrium, ...]:
    """Sorted by `support_order` and then by probabilities, so all methods give the same list."""
    return tuple(sorted(equilibria, key=lambda found: (support_order(found.supports), found)))


def support_order(supports: tuple[tuple[int, ...], ...]) -> tuple[object, ...]:
    """A key that sorts equilibria by how many actions they use, and then by which."""
    return sum(map(len, supports)), supports
