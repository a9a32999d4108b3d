"""Where the learners' solvers turn when rounding defeats them: the solvers that users call.

A kernel sends a vector: the label or objective, the number of players, each one's number of legal
actions, and then the payoffs in C order. The answer is written over its start.
"""

import math

from gametools.arrays import Floats
from gametools.games.game import Game
from gametools.solvers.correlated import correlated
from gametools.solvers.nash.budget import Budget
from gametools.solvers.nash.two_player.lemke_howson import lemke_howson
from gametools.solvers.numerics.correlated_programme import EGALITARIAN, WELFARE


def end_of_path(parcel: Floats) -> None:
    """Write the first player's strategy, and then the second's."""
    label, game = _unpacked(parcel)
    found = lemke_howson(game, label, Budget(math.inf))
    parcel[: sum(game.shape)] = [*found.strategies[0], *found.strategies[1]]


def best_correlated(parcel: Floats) -> None:
    """Write the chance of each joint action."""
    code, game = _unpacked(parcel)
    found = correlated(game, {WELFARE: "welfare", EGALITARIAN: "egalitarian"}.get(code, code))
    parcel[: found.distribution.size] = found.distribution.ravel()


def _unpacked(parcel: Floats) -> tuple[int, Game]:
    players = int(parcel[1])
    shape = players, *map(int, parcel[2 : 2 + players])
    return int(parcel[0]), Game(parcel[2 + players :][: math.prod(shape)].reshape(shape).copy())
