"""The most exploration that an equilibrium survives.

What a player gains by another action is a rational function of the rate. It may rise above zero for
only a narrow range, which no list of rates would find. So each gain is fitted by a polynomial on a
piece of the rates, and the piece is halved until the fit, with its error added, stays below zero.
"""

import math
from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from itertools import pairwise

import numpy as np
from numpy.polynomial.chebyshev import chebpts2, chebvander
from scipy.optimize import brentq

from gametools.arrays import Floats
from gametools.games.joint_actions import by_own_action, joint_product
from gametools.games.markov import MarkovGame
from gametools.solvers.markov.equilibria.exploring import explored
from gametools.solvers.markov.solved_play import SolvedPlay
from gametools.solvers.negligible import ROUNDING

PRECISION = 1e-6
_DEGREE = 8
_NODES = chebpts2(_DEGREE + 1)
_TO_TERMS = np.linalg.inv(chebvander(_NODES, _DEGREE))
_ANGLES = np.linspace(0, np.pi, 129)
_TO_CURVE = chebvander(np.cos(_ANGLES), _DEGREE)
_ERROR_SHAPE = np.minimum(_DEGREE * np.sin(_ANGLES) ** 2, 1)  # A fit is exact at its two ends.
_NOISE = 10 * ROUNDING  # A fit magnifies rounding, which no halving removes.

# At one rate: for each action, its gain beyond rounding, and the size of the values compared.
Gains = Callable[[float], Floats]


@np.errstate(under="ignore")
def most_exploration(model: MarkovGame, policy: Sequence[Floats]) -> float:
    """The rate of exploration at which an equilibrium first stops being one."""
    gains: Gains = lru_cache(2 * len(_NODES))(partial(_gains, model, policy))
    if (gains(PRECISION)[0] > 0).any():
        return 0.0
    pieces, most = list(pairwise(_first_cuts(model)))[::-1], 1.0
    while pieces:
        low, high = pieces.pop()
        rates = np.interp(_NODES, (-1, 1), (low, high)).tolist()
        if failed := next((pair for pair in pairwise(rates) if (gains(pair[1])[0] > 0).any()), ()):
            most = max(_crossing(gains, *failed) - PRECISION / 2, low)
            pieces = [(low, most)]  # Another action may have gained, and lost again, before that.
        elif high - low > PRECISION and _may_gain(np.array([*map(gains, rates)])):
            pieces += [(rates[_DEGREE // 2], high), (low, rates[_DEGREE // 2])]
    return most


def _first_cuts(model: MarkovGame) -> list[float]:
    """Pieces in which no peak can hide between two nodes.

    The sharpest peak is the chance of one outcome of all the draws that count. Its width is the
    spread of a share of so many draws, which is the same everywhere in arcsin(sqrt(rate)).
    """
    steps = min(len(model), -math.log(ROUNDING) / max(1 - model.discount, 1e-300))
    count = math.ceil(math.sqrt(len(model.shape) * steps) / 4)
    return [PRECISION, *(np.sin(np.linspace(0, np.pi / 2, count + 1)[1:]) ** 2).tolist()]


def _gains(model: MarkovGame, policy: Sequence[Floats], rate: float) -> Floats:
    """A player's own exploration only scales what one step gains, so there it is left out."""
    played = explored(model, policy, rate)
    play, found = SolvedPlay(model, joint_product(played)), []
    tables = play.q, play.q_sizes
    for player, own in enumerate(policy):
        others = joint_product([*played[:player], np.ones(own.shape), *played[player + 1 :]])
        worth, size = (by_own_action(q[:, player] * others, player).sum(axis=2) for q in tables)
        gain = worth - (own * worth).sum(axis=1, keepdims=True)
        size += (own * size).sum(axis=1, keepdims=True)
        counts = model.legal[player] & ~model.terminal[:, None]
        found.append([(gain - ROUNDING * size)[counts], size[counts]])
    return np.hstack(found)


def _crossing(gains: Gains, holds: float, fails: float) -> float:
    gainers = gains(fails)[0] > 0
    return float(brentq(lambda x: gains(x)[0, gainers].max(), holds, fails, xtol=PRECISION / 10))


def _may_gain(at_nodes: Floats) -> bool:
    """From (nodes, 2, actions). A fit's error is taken to be its last two terms."""
    terms = _TO_TERMS @ at_nodes[:, 0]
    terms[0] -= _NOISE * at_nodes[:, 1].max(axis=0)
    errors = abs(terms[-2:]).sum(axis=0)
    near = terms[0] + abs(terms[1:]).sum(axis=0) + errors > 0
    curve = _TO_CURVE @ terms[:, near] + np.outer(_ERROR_SHAPE, errors[near])
    # Between its points, a curve rises by at most an eighth of its second difference.
    return bool((curve[1:-1] - np.minimum(np.diff(curve, 2, axis=0), 0) / 8 > 0).any())
