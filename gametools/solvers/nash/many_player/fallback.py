"""One equilibrium of a game in which the search found none."""

import math
from functools import partial

import numpy as np

from gametools.arrays import Floats
from gametools.errors import InputError
from gametools.solvers.nash.budget import Budget, OutOfTimeError
from gametools.solvers.nash.many_player.barrier_homotopy import float_regret, follow_barrier_path
from gametools.solvers.regret import action_values

ACCEPTED_REGRET = 1e-9  # As a share of the most that the player can lose by a wrong action.
_HOMOTOPY_TRIES = 50


def homotopy_equilibrium(shortfalls: Floats, budget: Budget) -> list[Floats] | None:
    """One equilibrium, from the end of a homotopy. If time runs out, the nearest point, or None.

    A huge penalty hides the other payoffs from the homotopy. So while its answer is inaccurate for
    those, the game is solved again: each probability is counted in units of its last value, and
    losses far above those of the actions played are capped.
    """
    rng = np.random.default_rng(0)  # Any generic prior will do, and the answer should repeat.
    caps = np.ones(len(shortfalls))
    tried: list[list[Floats]] = []
    weights = [np.ones(count) for count in shortfalls.shape[1:]]
    floors = [own[own > 0].min(initial=1) for own in shortfalls]
    regret = partial(float_regret, -shortfalls)
    for _ in range(_HOMOTOPY_TRIES):
        capped = [
            np.minimum(own * _others_weights(weights, player), caps[player])
            for player, own in enumerate(shortfalls)
        ]
        scaled = np.array([own / (own.max() or 1) for own in capped])
        try:
            found = follow_barrier_path(-scaled, rng, budget)
        except OutOfTimeError:
            return min(tried, key=regret, default=None)
        strategies = [own * unit / (own @ unit) for own, unit in zip(found, weights, strict=True)]
        tried.append(strategies)
        failing = False
        for player, own in enumerate(shortfalls):
            losses = action_values(own, strategies, player)
            expected = float(losses @ strategies[player])
            failing |= expected - losses.min() > ACCEPTED_REGRET * max(expected, floors[player])
            counted = np.minimum(own, caps[player] / _others_weights(weights, player))
            mean_loss = action_values(counted, strategies, player) @ strategies[player]
            caps[player] = 100 * mean_loss or caps[player]
        if not failing:
            return strategies
        weights = [
            np.where(own > 0, own, unit) for own, unit in zip(strategies, weights, strict=True)
        ]
    nearest = min(tried, key=regret)
    if regret(nearest) > ACCEPTED_REGRET:
        raise InputError("Rounding defeated every attempt to find an equilibrium of this game.")
    return nearest


def _others_weights(weights: list[Floats], player: int) -> Floats:
    """The product of the other players' weights in each cell."""
    return np.asarray(math.prod(np.ix_(*weights[:player], np.ones(1), *weights[player + 1 :])))
