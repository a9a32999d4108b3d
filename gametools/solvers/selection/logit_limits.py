"""The equilibria for which curves of logit equilibria are heading. Each row is of one game."""

import itertools

import numpy as np

from gametools.arrays import Bools, Floats, Ints
from gametools.solvers.mixed_payoffs import MixedPayoffs

REGRET, ROUGH_REGRET = 1e-10, 1e-7  # In a limit, as a share of the payoffs that are compared.
_NEAR = 0.01  # The most that polishing a regular limit may change a chance, as a share.
_SETTLED = 1e3  # Eigenvalues above this, or below its inverse, will not come back to 1.


def regular_limits(
    payoffs: MixedPayoffs, points: Floats, sizes: Floats, games: Ints
) -> tuple[Ints, Floats, Bools]:
    """Find the points that are near an equilibrium from which nothing can now turn them.

    `sizes` are those of the eigenvalues there. Returns some of the games, a limit for each, and
    whether it holds.
    """
    large = sizes > _SETTLED
    settled = np.asarray((large | (sizes <= 1 / _SETTLED)).all(axis=1))
    if not settled.any():
        return games[:0], points[:0, :-1], settled[:0]
    logs = -np.sinh(points[:, :-1])
    used = logs > -20 - points[:, -1:]
    chances = np.exp(logs) * used
    settled &= large.sum(axis=1) == used.sum(axis=1) - len(payoffs.parts)
    settled &= is_equilibrium(payoffs, chances, games, 5 * _NEAR, ~settled)
    chances, used, games = chances[settled], used[settled], games[settled]
    if not len(games):
        return games, chances, settled[:0]
    limits = payoffs.polish(chances, used, used, games)
    is_near = (abs(limits - chances) <= _NEAR * chances).all(axis=1)
    return games, limits, is_near & is_equilibrium(payoffs, limits, games, REGRET, ~is_near)


def degenerate_limits(
    payoffs: MixedPayoffs, last: Floats, logs: Floats, earlier: Floats, strict: Bools, games: Ints
) -> tuple[Floats, Bools]:
    """The equilibrium that the `last` chances are heading for, and whether one was found.

    `logs` are their logarithms, and `earlier` those at a precision seven times less. If `strict`,
    a limit gives no chance at all to a worse action: beside a huge penalty, a chance too small to
    cause regret can still move the others' payoffs.
    """
    tied, lasting = logs > -1000, (logs - earlier > -0.1) & (last > 0)
    limits, found = last.copy(), np.zeros(len(games), bool)
    for slack, support in itertools.product(
        (REGRET, ROUGH_REGRET), (lasting, last > 1e-6, last > 1e-3)
    ):
        for alike in (tied, support):
            if len(left := np.flatnonzero(~found & ~(strict & (slack > REGRET)))):
                tried = payoffs.polish(last[left], support[left], alike[left], games[left])
                holds = is_equilibrium(payoffs, tried, games[left], slack, strict[left])
                holds &= abs(tried - last[left]).max(axis=1) < 0.02
                limits[left[holds]], found[left[holds]] = tried[holds], True
    return limits, found


def is_equilibrium(
    payoffs: MixedPayoffs, chances: Floats, games: Ints, slack: float, strict: Bools
) -> Bools:
    """Whether no action pays more than its player expects, nor if `strict` a used one less."""
    values = payoffs.values_and_slopes(chances, games)[0]
    expected = payoffs.totals(values * chances)
    gaps = np.where(strict[:, None] & (chances > 0), abs(values - expected), values - expected)
    return np.asarray((gaps <= -slack * expected).all(axis=1))
