"""The vertex of a best-response polyhedron at given actions and replies."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from numbers import Rational
from typing import Any, NamedTuple

import numpy as np

from gametools.arrays import Array
from gametools.solvers.equilibrium.single import ZERO, Equilibrium, Numbers, deferred
from gametools.solvers.nash.budget import Budget
from gametools.solvers.nash.two_player.float_proofs import proved_chances
from gametools.solvers.numerics.decimals import whole_rows
from gametools.solvers.numerics.tableau import OWN, Tableau

PAYOFFS_AT_ONCE = 2**12  # Are made whole between looks at the clock.
_QUICK_SOLVE = 2**26  # The cube of the unknowns, times the bits of a payoff.
_SOLVE_GROWTH = 64  # How much longer a solve takes with four times the unknowns.


class Vertex(NamedTuple):
    """A strategy, the opponent's best responses to it, and what they earn."""

    strategy: tuple[Fraction, ...]
    support: frozenset[int]
    replies: frozenset[int]
    value: Fraction


class Opponent(NamedTuple):
    """The payoffs of a player's opponent, as whole numbers.

    Each reply has its own scale: one for all could have the digits of every denominator together.
    """

    payoffs: Array  # (replies, actions)
    scales: Array  # (replies,) the true payoffs are those divided by these

    @staticmethod
    def of(payoffs: Array, budget: Budget) -> "Opponent":
        """From the true payoffs (replies, actions)."""
        step, blocks = max(1, PAYOFFS_AT_ONCE // payoffs.shape[1]), []
        for start in range(0, len(payoffs), step):
            budget.check()
            blocks.append(whole_rows(payoffs[start : start + step]))
        return Opponent(
            *(np.concatenate(part).astype(object) for part in zip(*blocks, strict=True))
        )

    def leads(self, actions: Sequence[int], replies: Sequence[int]) -> list[list[int]]:
        """Each reply's lead over the value, as multiples of the chances and of that value."""
        payoffs = self.payoffs[np.ix_(replies, actions)].tolist()
        return [[*row, -self.scales[reply]] for row, reply in zip(payoffs, replies, strict=True)]

    def mixture_that_ties(self, actions: Sequence[int], replies: Sequence[int]) -> Vertex | None:
        """The mixture of `actions` to which all `replies` are best responses, if it is unique."""
        from flint import fmpz_mat

        if (solution := _indifference(self.leads(actions, replies))) is None:
            return None
        *chances, value = solution.entries()
        if any(chance.p < 0 for chance in chances):
            return None
        others = sorted(set(range(len(self.payoffs))) - set(replies))
        rows = self.leads(actions, others) if others else []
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
            value=_as_fraction(value),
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

    actions: list[int]
    replies: list[int]

    @staticmethod
    def of(tableau: Tableau) -> "Basis":
        """Where a tableau stands."""
        own = tableau.size[OWN]
        actions, replies = tableau.column[:own] == 0, tableau.column[own:]
        return Basis(actions.nonzero()[0].tolist(), replies.nonzero()[0].tolist())


def equilibrium_at(payoffs: Array, bases: list[Basis], budget: Budget) -> Equilibrium | None:
    """The equilibrium at the two players' bases, however those were found, if it is one.

    Unless it is nearly degenerate, doubles prove it, and its Fractions wait until they are read.
    """
    first, second = bases
    if not (first.actions and first.actions == second.replies and first.replies == second.actions):
        return None
    against_first, against_second = opponents_payoffs(payoffs)
    x = proved_chances(against_first, *first)
    if x is None or (y := proved_chances(against_second, *second)) is None:
        return _exactly_at(payoffs, bases, budget)

    def in_fractions() -> Numbers:
        found = _exactly_at(payoffs, bases, Budget(math.inf))
        assert found, "It was proved."
        return found.strategies, found.payoffs, found.regret

    return deferred((x, y), in_fractions)


def _exactly_at(payoffs: Array, bases: list[Basis], budget: Budget) -> Equilibrium | None:
    vertices = []
    for own, basis in zip(opponents_payoffs(payoffs), bases, strict=True):
        if not (vertex := _vertex_at(own, basis, budget)):
            return None
        vertices.append(vertex)
    return as_equilibrium(*vertices)


def check_time_to_solve(opponent: Opponent, replies: Sequence[int], budget: Budget) -> None:
    """An exact solve for these replies cannot be stopped, so a smaller one forecasts its time."""
    bits = max(abs(opponent.payoffs[replies[0]]).max(), opponent.scales[replies[0]]).bit_length()
    if len(replies) ** 3 * bits > _QUICK_SOLVE and budget.left < math.inf:
        part, started = max(len(replies) // 4, 1), budget.spent
        _indifference(opponent.leads(range(part), replies[:part]))
        budget.check(needed=_SOLVE_GROWTH * (budget.spent - started))


def _vertex_at(payoffs: Array, basis: Basis, budget: Budget) -> Vertex | None:
    """Only the payoffs of the actions in use are made whole."""
    actions, replies = basis
    opponent = Opponent.of(payoffs[:, actions], budget)
    check_time_to_solve(opponent, replies, budget)
    if not (vertex := opponent.mixture_that_ties(range(len(actions)), replies)):
        return None
    chances = dict(zip(actions, vertex.strategy, strict=True))
    return vertex._replace(
        strategy=tuple(chances.get(action, ZERO) for action in range(payoffs.shape[1])),
        support=frozenset(actions[place] for place in vertex.support),
    )


def _indifference(leads: list[list[int]]) -> Any:
    """A FLINT column: the chances at which no reply leads, and the value. Or None."""
    from flint import fmpz_mat

    system = fmpz_mat([*leads, [1] * len(leads) + [0]])
    try:
        return system.solve(fmpz_mat([[0]] * len(leads) + [[1]]))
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
