"""Settling one support profile in exact arithmetic, where ties defeat the search in floats.

Each player's first supported action has weight 1, and every other has a positive variable. Then
the equilibria with just these supports are the solutions of polynomial conditions: supported
actions earn the same, and no other action earns more.
"""

import math
from fractions import Fraction
from itertools import product
from typing import NamedTuple

import numpy as np
from flint import fmpq_mpoly_ctx, fmpq_poly

from gametools.exact import as_integers
from gametools.games.game import Game
from gametools.solvers.equilibrium.single import Equilibrium, SupportProfile
from gametools.solvers.nash.budget import Budget
from gametools.solvers.nash.many_player.algebraic import Point, to_fraction
from gametools.solvers.nash.many_player.linear_relaxation import is_refuted
from gametools.solvers.nash.many_player.sign_conditions import (
    NOT_NEGATIVE,
    ZERO,
    Condition,
    condition_on,
)
from gametools.solvers.nash.many_player.variable_elimination import Elimination
from gametools.solvers.regret import action_values, evaluate_profile

_MOST_CELLS = 256  # Past this, the first polynomials are already too large.
_FEW_VARIABLES = 4  # Eliminating this many is quicker than a linear programme.
_RELAXATION_STEPS = 10  # What that programme is counted as.


class Verdict(NamedTuple):
    """What a support holds: a `continuum` through this point, or else just these `equilibria`.

    If it is not `decided`, there may be others.
    """

    equilibria: list[Equilibrium]
    continuum: Equilibrium | None
    decided: bool
    steps: int


class ExactGame:
    """A game's payoffs as whole numbers."""

    def __init__(self, game: Game) -> None:
        self.game = game
        wholes, self._factors = zip(*map(as_integers, game.payoffs), strict=True)
        self.payoffs = np.array(wholes, object)
        self._evens: dict[tuple[int, tuple[int, ...]], tuple[Fraction, ...]] = {}

    def even_mixture(self, supports: SupportProfile) -> Equilibrium:
        """Equal chances on supports in which every joint action is a pure equilibrium.

        Each supported action is a best response to every cell, so the regret is exactly zero.
        """
        for player, own in enumerate(supports):
            if (player, own) not in self._evens:
                actions = range(self.game.shape[player])
                self._evens[player, own] = tuple(Fraction(k in own, len(own)) for k in actions)
        cells = list(product(*supports))
        payoffs = tuple(
            Fraction(sum(map(own.item, cells)), factor * len(cells))
            for own, factor in zip(self.payoffs, self._factors, strict=True)
        )
        return Equilibrium(
            tuple(map(self._evens.__getitem__, enumerate(supports))), payoffs, Fraction(0)
        )

    def confirmed(self, strategies: list[list[Fraction]]) -> Equilibrium | None:
        """These strategies with their payoffs, if their regret is exactly zero."""
        weights, totals = zip(*(as_integers(np.array(own)) for own in strategies), strict=True)
        payoffs = []
        for player, own in enumerate(self.payoffs):
            values = action_values(own, weights, player)
            if (earned := values @ weights[player]) != values.max() * totals[player]:
                return None
            payoffs.append(Fraction(earned, self._factors[player] * math.prod(totals)))
        return Equilibrium(tuple(map(tuple, strategies)), tuple(payoffs), Fraction(0))

    def settle(self, supports: SupportProfile, steps: int, budget: Budget) -> Verdict:
        """Find the equilibria with just these supports, in at most so many steps.

        Some cell of the supports is no pure equilibrium.
        """
        if math.prod(map(len, supports)) > _MOST_CELLS:
            return Verdict([], None, decided=False, steps=0)
        variables = [(player, action) for player, own in enumerate(supports) for action in own[1:]]
        search, found, accurate = Elimination(steps, budget), [], True
        if len(variables) > _FEW_VARIABLES:
            if is_refuted(self.payoffs, supports, budget):
                return Verdict([], None, decided=True, steps=_RELAXATION_STEPS)
            search.steps_left -= _RELAXATION_STEPS
        conditions = self._conditions(supports, variables)
        for point, in_continuum in search.solutions(conditions, frozenset(range(len(variables)))):
            equilibrium = self._at(point, supports, variables)
            if equilibrium is None:
                accurate = False
            elif in_continuum:
                return Verdict([], equilibrium, decided=True, steps=steps - search.steps_left)
            else:
                found.append(equilibrium)
        return Verdict(found, None, accurate and not search.gave_up, steps - search.steps_left)

    def _conditions(
        self, supports: SupportProfile, variables: list[tuple[int, int]]
    ) -> list[Condition]:
        ring = fmpq_mpoly_ctx.get(("w", len(variables)), "lex")
        conditions = []
        for player, own in enumerate(supports):
            cells = list(product(*supports[:player], own[:1], *supports[player + 1 :]))
            powers = [tuple(int(cell[k] == action) for k, action in variables) for cell in cells]
            earned = self.payoffs[player].item
            for rival in range(self.game.shape[player]):
                leads = {
                    power: lead
                    for power, cell in zip(powers, cells, strict=True)
                    if (lead := earned(cell) - earned(*cell[:player], rival, *cell[player + 1 :]))
                }
                if leads and (rival in own or min(leads.values()) < 0):
                    signs = ZERO if rival in own else NOT_NEGATIVE
                    conditions.append(condition_on([ring.from_dict(leads)], signs))
        return conditions

    def _at(
        self, point: Point, supports: SupportProfile, variables: list[tuple[int, int]]
    ) -> Equilibrium | None:
        """The equilibrium at a solution: in Fractions if it is rational, and else in floats."""
        weights = [[fmpq_poly()] * count for count in self.game.shape]
        for player, own in enumerate(supports):
            weights[player][own[0]] = fmpq_poly([1])
        for variable, (player, action) in enumerate(variables):
            weights[player][action] = point.values[variable]
        strategies = []
        for row in weights:
            values = [to_fraction(point.root.estimate(weight)) for weight in row]
            total = sum(values)
            strategies.append([value / total for value in values])
        if all(value.degree() < 1 for value in point.values.values()):
            return self.confirmed(strategies)
        found = evaluate_profile(self.game, [list(map(float, own)) for own in strategies])
        return found if found.supports == supports else None  # A chance may be too small a float.
