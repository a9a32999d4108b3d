"""All the equilibria of small games, by kernels that take a batch and need no time limit.

They leave some games unfinished, which are then solved one by one.
"""

import math

import numpy as np

from gametools.arrays import Array, Bools
from gametools.games.game import Game
from gametools.jit import worth_compiling
from gametools.solvers.equilibrium import NashResult
from gametools.solvers.nash.many_player.float_search import SMALL_CELLS, Isolated
from gametools.solvers.nash.two_player.enumerated import Enumerated
from gametools.solvers.nash.two_player.rays import UNFINISHED
from gametools.solvers.nash.two_player.vertex_enumeration import enumerate_batch, stays_plain

Batch = Enumerated | Isolated

_SMALL_LABELS = 22  # Larger games gain nothing from sharing a call.
_BASES_IN_BATCH = 2**23
_CELLS_IN_BATCH = 2**12


def batch_size(shape: tuple[int, ...]) -> int:
    """How many games of this shape take well under a second. Zero if they are not small."""
    if len(shape) == 2:
        labels = shape[0] + shape[1]
        return _BASES_IN_BATCH // math.comb(labels, shape[0]) if labels <= _SMALL_LABELS else 0
    cells = math.prod(shape)
    return _CELLS_IN_BATCH // cells if len(shape) > 2 and cells <= SMALL_CELLS else 0


def solve_batch(payoffs: Array, legal: list[Bools] | None, table_size: int) -> Batch:
    """Solve (games, players, a1, ..., an), which are part of a table of `table_size` games."""
    if payoffs.shape[1] == 2:
        return enumerate_batch(payoffs, legal, plain=stays_plain(payoffs.shape[2:], table_size))
    all_legal = np.hstack(legal or [np.ones((len(payoffs), 1), bool)]).all(axis=1)
    return Isolated(payoffs, np.asarray(all_legal))


def solve_small(game: Game) -> NashResult | None:
    """One game as a batch of its own, if that suits it and finishes it."""
    if game.legal or not batch_size(game.shape):
        return None
    if len(game.shape) > 2:
        found = solve_batch(game.payoffs[None], None, 1)
    elif game.payoffs.dtype != object and worth_compiling("vertex enumeration", 0):
        # Once compiled, it takes less time than looking for dominated actions would.
        found = enumerate_batch(game.payoffs[None], None, plain=False)
    else:
        return None
    return None if found.counts[0] == UNFINISHED else NashResult.of_all(found.equilibria(0), game)
