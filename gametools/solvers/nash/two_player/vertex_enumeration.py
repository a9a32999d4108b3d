"""Every extreme equilibrium of two-player games, exactly, by enumerating vertices.

This is the Python side: it prepares the payoffs, gives the kernel in `extreme_pairs` its memory
and its time.
"""

import math
import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from functools import lru_cache

import numpy as np

from gametools.arrays import Array, Bools, Ints
from gametools.games.checks import legal_cells
from gametools.games.game import Game
from gametools.jit.compile_time import worth_compiling
from gametools.jit.native import native_for_one_type
from gametools.solvers.equilibrium import NashResult
from gametools.solvers.nash.budget import Budget, OutOfTimeError
from gametools.solvers.nash.denominators import check_time_to_make_whole
from gametools.solvers.nash.two_player.enumerated import Enumerated
from gametools.solvers.nash.two_player.extreme_pairs import (
    WORD_LABELS,
    Workspace,
    find_extreme_equilibria,
    workspace,
)
from gametools.solvers.nash.two_player.integer_payoffs import (
    USUAL_WIDTH,
    IntegerPayoffs,
    integer_payoffs,
)
from gametools.solvers.nash.two_player.rays import UNFINISHED
from gametools.text.words import shape_text

MAX_SHORTER_SIDE = 31
MAX_LABELS = 1000
# The words of memory that are tried in turn. The first fills too soon to need a time limit,
# unless the numbers are very long.
_CAPACITIES = 2**18, 2**22, 2**26
_recent = threading.local()
_find = native_for_one_type(find_extreme_equilibria)


def vertex_enumeration(game: Game, budget: Budget) -> NashResult:
    """The extreme equilibria of a game with every action legal, or some and the reason."""
    if min(game.shape) > MAX_SHORTER_SIDE or sum(game.shape) > MAX_LABELS:
        size = shape_text(game.shape)
        return NashResult((), complete=False, reason=f"{size} actions are too many to enumerate")
    legal = _all_legal(1, sum(game.shape))
    try:
        check_time_to_make_whole(game.payoffs, budget)
    except OutOfTimeError:
        return NashResult((), complete=False, reason=budget.reason)
    small, medium, *_ = _CAPACITIES
    too_wide = sum(game.shape) > WORD_LABELS  # Its masks are Python's integers, and so it is slow.
    plain = too_wide or stays_plain(game.shape, 1)
    whole = integer_payoffs(game.payoffs[None], compiled=not plain)
    if is_long := (length := whole.digits.shape[-1] // USUAL_WIDTH) > 1:
        plain = too_wide or stays_plain(game.shape, length**2)
    for capacity in [medium] if too_wide else _CAPACITIES:
        is_brief = capacity == small and not is_long
        found = _enumerate(whole, legal, capacity, plain, None if is_brief else budget)
        if found.counts[0] != UNFINISHED:
            return NashResult(found.equilibria(0), complete=True)
        if budget.ran_out:
            return NashResult((), complete=False, reason=budget.reason)
    return NashResult((), complete=False, reason="the enumeration outgrew its memory limit")


def enumerate_batch(payoffs: Array, legal: Sequence[Bools] | None, *, plain: bool) -> Enumerated:
    """Solve small games (games, 2, m, n), as far as the least memory goes."""
    if legal:
        labels = np.ascontiguousarray(np.hstack(legal))
        payoffs = np.where(legal_cells(legal)[:, None], payoffs, 0)
    else:
        labels = _all_legal(len(payoffs), payoffs.shape[2] + payoffs.shape[3])
    whole = integer_payoffs(payoffs, compiled=not plain)
    return _enumerate(whole, labels, _CAPACITIES[0], plain, None)


@lru_cache
def _all_legal(games: int, labels: int) -> Bools:
    return np.ones((games, labels), bool)


def stays_plain(shape: tuple[int, ...], games: int) -> bool:
    """Whether to solve so many games as plain Python."""
    bases = math.comb(sum(shape), shape[0]) + 10 * sum(shape)
    return not worth_compiling("vertex enumeration", games * bases)


def _enumerate(
    whole: IntegerPayoffs, legal: Bools, capacity: int, plain: bool, budget: Budget | None
) -> Enumerated:
    """The kernel's answers, as far as its memory and the budget go."""
    space = (workspace if budget else _reused_workspace)(whole.digits, capacity)
    find = _find(not plain)
    if find is find_extreme_equilibria:
        find = np.errstate(under="ignore")(find)  # Error bounds allow for it.
    if budget is None:
        total = find(space, whole.digits, legal)
    else:
        # The kernel gets a thread, so that this one can stop it for the clock or for Ctrl-C.
        with ThreadPoolExecutor(1) as pool:
            try:
                work = pool.submit(find, space, whole.digits, legal)
                while not work.done() and (left := budget.left) > 0:
                    wait([work], min(left, 0.2))
            finally:
                space.cones.stop[0] = 1
        total = work.result()
    return Enumerated(space, total, whole, not plain)


def _reused_workspace(digits: Ints, capacity: int) -> Workspace:
    """This thread's last small one, if it fits. Fresh pages of memory are slow to get."""
    size = digits.shape[1:], capacity
    if getattr(_recent, "size", None) != size or len(_recent.space.counts) < len(digits):
        _recent.space, _recent.size = workspace(digits, capacity), size
    space: Workspace = _recent.space
    return space
