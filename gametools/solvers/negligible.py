"""The one rule for when a player's gain is nothing, and when it is too small to matter.

A gain is *nothing* if it is within the rounding of the values that it compares. It is *negligible*
if it is a small share of two things: the size of the player's return, and the spread of the rewards
that they meet. The first alone would let a constant in every reward hide a gain. Neither depends on
an action that nobody takes.

A solver's own error is another matter. `table_regret.SOLVER_ERROR` allows for it in a stage game,
and `markov/equilibria/certificate.py` says how much of it a search may leave.
"""

import numpy as np
from numpy.typing import ArrayLike

from gametools.arrays import Array, Bools, Floats
from gametools.games.joint_actions import by_own_action
from gametools.solvers.table_regret import switch_gains

ROUNDING = 4e-12  # Of a value, as a share of the sizes of the rewards that make it up.
OF_SIZE, OF_SPREAD = 1e-3, 1e-2


def beyond_rounding(gains: ArrayLike, sizes: ArrayLike) -> Floats:
    """Differences of values with these summed `sizes`, in which mere rounding is made zero."""
    return np.where(np.abs(gains) > ROUNDING * np.asarray(sizes), gains, 0.0)


def negligible_gain(size: ArrayLike, spread: ArrayLike, repeats: ArrayLike = 1) -> Floats:
    """The largest gain that does not matter.

    Args:
        size: The player's return if no reward cancelled another.
        spread: The `spread_of` the rewards that the policy and the response meet.
        repeats: At how many steps the gain is won, with later ones counting for less.
    """
    return np.asarray(np.minimum(OF_SIZE * np.abs(size), OF_SPREAD * np.multiply(spread, repeats)))


@np.errstate(under="ignore")
def spread_of(rewards: Floats, weights: ArrayLike = 1) -> Floats:
    """Along the last axis, how far rewards are from their mean, when they are far from it."""
    shares = _shares(np.broadcast_to(weights, rewards.shape))
    mean = (shares * rewards).sum(axis=-1, keepdims=True)
    return typical_size(np.abs(rewards - mean), shares)


@np.errstate(under="ignore")
def typical_size(amounts: Floats, weights: Floats) -> Floats:
    """Along the last axis, the mean amount, in which each also counts by its own size."""
    return np.asarray((_shares(amounts * weights) * amounts).sum(axis=-1))


def _shares(parts: Array) -> Floats:
    return np.asarray(parts / np.maximum(parts.sum(axis=-1, keepdims=True), 1e-300))


@np.errstate(under="ignore")
def regrets_that_matter(
    regrets: Floats, q: Floats, chances: Floats, legal: tuple[Bools, ...]
) -> Floats:
    """The (states, players) `regrets` of some stage games, with the negligible ones made zero."""
    found = regrets.copy()
    for player, mask in enumerate(legal):
        if not len(at := np.flatnonzero(regrets[:, player])):
            continue
        payoffs = q[at, player] / 4  # Then no difference overflows.
        allowed = np.broadcast_to(mask, (len(q), mask.shape[1]))[at, None]
        best = np.where(allowed, switch_gains(payoffs, chances[at], player), -np.inf).argmax(axis=2)
        told, own = by_own_action(chances[at], player), by_own_action(payoffs, player)
        met = np.hstack([own, np.take_along_axis(own, best[..., None], axis=1)]).reshape(
            len(at), -1
        )
        spread = spread_of(met, np.hstack([told, told]).reshape(met.shape))
        size = (told * np.abs(own)).sum(axis=(1, 2))
        found[at, player] *= regrets[at, player] / 4 > negligible_gain(size, spread)
    return found
