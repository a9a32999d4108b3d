"""Risk dominance between two joint actions.

A player's *loss* at one of them is what they give up by switching alone to their action in the
other. The joint action with the larger product of losses, over the players whose actions differ,
risk-dominates. For two equilibria of a 2x2 game, this is Harsanyi and Selten's rule.
"""

import numpy as np

from gametools.arrays import Array, Bools, Ints
from gametools.exact import as_fractions
from gametools.games.joint_actions import strides_of
from gametools.solvers.table_regret import SOLVER_ERROR, shifted_to_zero


def risk_dominates(
    q: Array,
    state: Ints,
    first: Ints,
    second: Ints,
    *,
    exact: bool,
    known: Bools | None = None,
) -> Bools:
    """For each of many pairs, whether the first joint action strictly risk-dominates the second.

    Args:
        q: The games, (states, players, a1, ..., an).
        state: (pairs,) the game of each pair.
        first: (pairs,) the numbers of joint actions.
        second: Likewise.
        exact: Whether to multiply Fractions. If not, the logarithms of doubles are added, products
            within rounding are tied, and a gain counts as a loss of zero.
        known: A mask (states, a1, ..., an). A pair whose losses need another cell gets False.
    """
    shape, games, players = q.shape[2:], state[:, None], np.arange(q.shape[1])
    # (pairs, players): what each player's switch from `first` to `second` adds to the number.
    switches = np.subtract(np.unravel_index(second, shape), np.unravel_index(first, shape)).T
    switches *= strides_of(shape)
    from_first, from_second = first[:, None] + switches, second[:, None] - switches
    payoffs = q if exact else shifted_to_zero(q) / 2  # Differences of halves cannot overflow.
    payoffs = payoffs.reshape(*q.shape[:2], -1)

    def product_of_losses(joint: Ints, switched: Ints) -> Array:
        before, after = payoffs[games, players, joint[:, None]], payoffs[games, players, switched]
        losses = as_fractions(before) - as_fractions(after) if exact else before - after
        losses = np.where(switches != 0, losses, 1)
        with np.errstate(divide="ignore"):
            return np.asarray(losses.prod(1) if exact else np.log(np.maximum(losses, 0)).sum(1))

    margin = 0 if exact else SOLVER_ERROR
    wins = product_of_losses(first, from_first) > product_of_losses(second, from_second) + margin
    if known is not None:
        known = known.reshape(len(q), -1)
        wins &= known[games, from_first].all(axis=1) & known[games, from_second].all(axis=1)
    return wins
