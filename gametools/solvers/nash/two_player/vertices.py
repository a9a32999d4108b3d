"""The exact vertex of a best-response polyhedron at given actions and replies."""

import math
from dataclasses import dataclass
from fractions import Fraction
from numbers import Rational
from typing import Any, NamedTuple

import numpy as np

from gametools.arrays import Array
from gametools.jit import worth_compiling
from gametools.solvers.equilibrium import ZERO, Equilibrium
from gametools.solvers.nash.budget import Budget
from gametools.solvers.nash.two_player.integer_payoffs import whole_rows
from gametools.solvers.numerics.tableau import OWN, Tableau

_PAYOFFS_AT_ONCE = 2**15  # Are made whole between looks at the clock.
_QUICK_SOLVE = 100  # Unknowns.
_SOLVE_GROWTH = 64  # How much longer a solve takes with four times the unknowns.


class Vertex(NamedTuple):
    """A strategy, the opponent's best responses to it, and what they earn."""

    strategy: tuple[Fraction, ...]
    support: frozenset[int]
    replies: frozenset[int]
    value: Fraction


class Opponent(NamedTuple):
    """The payoffs of a player's opponent, as whole numbers."""

    payoffs: Array  # (replies, actions)
    scale: int  # The true payoffs are these divided by this.

    @staticmethod
    def of(payoffs: Array, budget: Budget) -> "Opponent":
        """From the true payoffs (replies, actions)."""
        step, blocks = max(1, _PAYOFFS_AT_ONCE // payoffs.shape[1]), []
        large = payoffs.dtype.kind == "f" and worth_compiling("decimals", payoffs.size)
        for start in range(0, len(payoffs), step):
            budget.check()
            block = payoffs[start : start + step].reshape(1, -1)
            whole, scales = whole_rows(block, compiled=large)
            blocks.append((whole.astype(object).reshape(-1, payoffs.shape[1]), int(scales[0])))
        scale = math.lcm(*(own for _, own in blocks))
        return Opponent(np.vstack([whole * (scale // own) for whole, own in blocks]), scale)

    def mixture_that_ties(
        self, actions: tuple[int, ...], replies: tuple[int, ...]
    ) -> Vertex | None:
        """The mixture of `actions` to which all `replies` are best responses, if it is unique."""
        from flint import fmpz_mat

        if (solution := _indifference(self.payoffs[np.ix_(replies, actions)])) is None:
            return None
        *chances, value = solution.entries()
        if any(chance.p < 0 for chance in chances):
            return None
        others = sorted(set(range(len(self.payoffs))) - set(replies))
        rows = [[*row, -1] for row in self.payoffs[:, actions][others].tolist()]
        leads = (fmpz_mat(rows) * solution.numer_denom()[0]).entries() if rows else []
        if any(lead > 0 for lead in leads):
            return None
        strategy = [ZERO] * self.payoffs.shape[1]
        for action, chance in zip(actions, chances, strict=True):
            strategy[action] = _as_fraction(chance)
        return Vertex(
            strategy=tuple(strategy),
            support=frozenset(action for action in actions if strategy[action]),
            replies=frozenset(replies).union(
                k for k, lead in zip(others, leads, strict=True) if lead == 0
            ),
            value=_as_fraction(value / self.scale),
        )


def opponents_payoffs(payoffs: Array) -> tuple[Array, Array]:
    """For each of the two players, the opponent's payoffs (replies, actions)."""
    return payoffs[1].T, payoffs[0]


def as_equilibrium(first: Vertex, second: Vertex) -> Equilibrium | None:
    """The two strategies as an equilibrium, if each is a best response to the other."""
    if first.support <= second.replies and second.support <= first.replies:
        return Equilibrium((first.strategy, second.strategy), (second.value, first.value), ZERO)
    return None


class Basis(NamedTuple):
    """The actions that a player may use, and as many replies that must earn the same."""

    actions: tuple[int, ...]
    replies: tuple[int, ...]

    @staticmethod
    def of(tableau: Tableau) -> "Basis":
        """Where a tableau stands."""
        own = tableau.size[OWN]
        actions, replies = tableau.column[:own] == 0, tableau.column[own:] != 0
        return Basis(*(tuple(np.flatnonzero(mask).tolist()) for mask in (actions, replies)))


def equilibrium_at(payoffs: Array, bases: list[Basis], budget: Budget) -> Equilibrium | None:
    """The exact equilibrium at the two players' bases, however those were found, if it is one."""
    vertices = []
    for own, basis in zip(opponents_payoffs(payoffs), bases, strict=True):
        if not basis.actions or not (vertex := _vertex_at(own, basis, budget)):
            return None
        vertices.append(vertex)
    return as_equilibrium(*vertices)


def _vertex_at(payoffs: Array, basis: Basis, budget: Budget) -> Vertex | None:
    """Only the payoffs of the actions in use are made whole."""
    actions, replies = basis
    opponent = Opponent.of(payoffs[:, actions], budget)
    if len(actions) > _QUICK_SOLVE:  # A solve cannot be stopped, so a smaller one forecasts it.
        part, started = len(actions) // 4, budget.spent
        _indifference(opponent.payoffs[replies[:part], :part])
        budget.check(needed=_SOLVE_GROWTH * (budget.spent - started))
    if not (vertex := opponent.mixture_that_ties(tuple(range(len(actions))), replies)):
        return None
    chances = dict(zip(actions, vertex.strategy, strict=True))
    return vertex._replace(
        strategy=tuple(chances.get(action, ZERO) for action in range(payoffs.shape[1])),
        support=frozenset(actions[place] for place in vertex.support),
    )


def _indifference(square: Array) -> Any:
    """A FLINT column: the chances at which all rows earn the same, and that payoff. Or None."""
    from flint import fmpz_mat

    system = fmpz_mat([*([*row, -1] for row in square.tolist()), [1] * len(square) + [0]])
    try:
        return system.solve(fmpz_mat([[0]] * len(square) + [[1]]))
    except ZeroDivisionError:
        return None


@Rational.register
@dataclass(frozen=True)
class _LowestTerms:
    """`Fraction` takes any `Rational` as it is, which saves a slow gcd of thousands of digits."""

    numerator: int
    denominator: int


def _as_fraction(number: Any) -> Fraction:
    reduced: Any = _LowestTerms(int(number.p), int(number.q))
    return Fraction(reduced)
