"""One equilibrium of an n-player game, by following a logarithmic-barrier homotopy.

Each action has a probability p and a slack r, and each player a value v. As t falls from 1 to 0:

    (1 - t) * payoff(p) + r = v,    p * r = t^2 * prior,    each player's p sums to 1.

At t = 1 the only solution is the prior, and on the way no player's regret exceeds t^2 / (1 - t).
For almost every prior the path is smooth, even if the game is degenerate. It is followed by
predictor and corrector steps in (p - r, v, log t), so p and r stay positive by construction.
"""

import math
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np
from numpy.random import Generator

from gametools.arrays import Bools, Floats, Ints
from gametools.solvers.mixed_payoffs import MixedPayoffs
from gametools.solvers.nash.budget import Budget, OutOfTimeError
from gametools.solvers.numerics.path_following import Paths
from gametools.solvers.regret import action_values

_END = math.log(1e-5)  # Of log t.
_MOST_STEPS = 5_000
_SOLVE_SECONDS = 1e-9  # Ample for a dense solve, as a multiple of the cube of its size.


def follow_barrier_path(payoffs: Floats, rng: Generator, budget: Budget) -> list[Floats]:
    """Strategies near an equilibrium of (players, a1, ..., an) `payoffs` that span about 1.

    The path can be lost to rounding or cut short by the budget, so the caller checks the regret.
    Raises `OutOfTimeError` if there is no time to start.
    """
    system = _System(payoffs, rng, budget)
    point = np.concatenate([system.prior - 1, np.ones(len(payoffs)), [0.0]])
    with suppress(OutOfTimeError), np.errstate(invalid="ignore"):
        path = Paths(system, point[None], -np.eye(len(point))[-1], _MOST_STEPS)
        point = path.points[0]
        while path.going[0] and point[-1] >= _END:
            path.advance()
    chances, slacks = system.chances_and_slacks(point)
    endings = []
    with suppress(OutOfTimeError):
        for support in (chances > slacks, chances > 1e-3):
            endings.append(system.settle(chances, support))
    return min([*endings, system.strategies(chances)], key=lambda x: float_regret(payoffs, x))


def float_regret(payoffs: Floats, strategies: Sequence[Floats]) -> Any:
    """The largest gain from a deviation, in floating point: of one game, or of each in a batch."""
    gains = []
    for player, mix in enumerate(strategies):
        values = action_values(
            payoffs[:, player] if mix.ndim > 1 else payoffs[player], strategies, player
        )
        gains.append(values.max(axis=-1) - (values * mix).sum(axis=-1))
    return np.max(gains, axis=0)


class _System(MixedPayoffs):
    """The homotopy's equations, over all players' actions end to end."""

    def __init__(self, payoffs: Floats, rng: Generator, budget: Budget) -> None:
        # A solve cannot be stopped, so none is begun that might overrun.
        self._check_time = partial(budget.check, _SOLVE_SECONDS * sum(payoffs.shape[1:]) ** 3)
        self._check_time()
        super().__init__(payoffs[None])
        self.prior = np.concatenate(self.strategies(1 + rng.random(len(self.owners))))

    def strategies(self, chances: Floats) -> list[Floats]:
        """Each player's part, scaled to sum to 1."""
        return [chances[part] / chances[part].sum() for part in self.parts]

    def payoffs_at(self, chances: Floats) -> list[Floats]:
        """The one game's `values_and_slopes`."""
        return [own[0] for own in self.values_and_slopes(chances[None], np.zeros(1, np.int64))]

    def chances_and_slacks(self, point: Floats) -> tuple[Floats, Floats]:
        difference, product = point[: len(self.prior)], math.exp(2 * point[-1]) * self.prior
        larger = (abs(difference) + np.sqrt(difference**2 + 4 * product)) / 2
        chances = np.where(difference > 0, larger, product / larger)
        return chances, product / chances

    def linearise(self, points: Floats, curves: Ints) -> tuple[Floats, Floats]:
        """The residual of each equation, and its Jacobian, on the one curve."""
        (point,) = points
        self._check_time()
        actions, t = len(self.prior), math.exp(point[-1])
        chances, slacks = self.chances_and_slacks(point)
        values, slopes = self.payoffs_at(chances)
        earning = (1 - t) * values + slacks - self.owners @ point[actions:-1]
        by_chance = np.vstack([(1 - t) * slopes, self.owners.T])
        by_slack = np.eye(*by_chance.shape)
        total = chances + slacks
        jacobian = np.zeros((len(point) - 1, len(point)))
        jacobian[:, :actions] = (by_chance * chances - by_slack * slacks) / total
        jacobian[:actions, actions:-1] = -self.owners
        jacobian[:, -1] = (by_chance + by_slack) @ (2 * chances * slacks / total)
        jacobian[:actions, -1] -= t * values
        return np.concatenate([earning, chances @ self.owners - 1])[None], jacobian[None]

    def is_met(self, residuals: Floats, points: Floats) -> Bools:
        """The largest residual on the path shrinks with t^2, as the products p * r do."""
        return np.asarray(
            abs(residuals).max(1) < np.maximum(1e-5 * np.exp(2 * points[:, -1]), 1e-14)
        )

    def settle(self, start: Floats, support: Bools) -> list[Floats]:
        """Make the supported actions tie, by Gauss-Newton steps, which allow a singular system.

        Unlike those of `polish`, the steps are absolute, so a tiny chance can reach zero at once.
        """
        chances, owners = start * support, self.owners[support]
        for _ in range(20):
            self._check_time()
            values, slopes = self.payoffs_at(chances)
            jacobian = np.block(
                [[slopes[support][:, support], -owners], [owners.T, 0 * owners.T @ owners]]
            )
            gaps = values - self.owners @ ((chances * values) @ self.owners)
            residual = np.concatenate([gaps[support], chances @ self.owners - 1])
            change = np.linalg.lstsq(jacobian, residual, rcond=1e-10)[0][: len(owners)]
            chances[support] = np.clip(chances[support] - change, 0, 1)
        return self.strategies(chances if (chances @ self.owners).all() else start)
