"""A best correlated equilibrium of one stage game, in floats, for use inside the learning loop.

The linear programme is in `correlated_programme`. Its answer is checked, and sought again if
rounding spoilt it, or by `correlated_penalties` if a huge penalty may have.
"""

import math
from collections.abc import Sequence

import numpy as np
from numpy.random import Generator

from gametools.arrays import Bools, Floats
from gametools.errors import InputError, look_up
from gametools.games.checks import check_size
from gametools.games.joint_actions import (
    strides_of,
)
from gametools.jit import compiled, kernel
from gametools.jit.rare_calls import in_python
from gametools.solvers.numerics.correlated_penalties import has_huge_penalty, solve_with_caps
from gametools.solvers.numerics.correlated_programme import (
    EGALITARIAN,
    FIRST_CELL,
    WELFARE,
    Workspace,
    copy_cells,
    find_candidate,
    list_legal_cells,
    write_goals,
    write_swaps,
)
from gametools.solvers.numerics.dual_simplex import (
    CONSTANT,
    FIRST_GOAL_ROW,
    TIE_BREAKER,
)
from gametools.text.words import shape_text

MAX_TABLEAU = 2**18  # Swaps times joint actions: 4 players with 7 actions, or 2 with 19.

_ACCEPTED = 1e-8
_ATTEMPTS = 8

_best_correlated = in_python("gametools.solvers.stage_exact", "best_correlated")


@compiled
class StageCorrelated(Workspace):
    """The solver and its workspace. Build one with `stage_correlated`.

    No swap gains more than 1e-8 of the largest payoff difference that it involves, nor, beside a
    huge penalty, 1e-7 of the payoffs that it compares. If rounding defeats every attempt at that,
    the answer is that of `gt.correlated`.
    """

    __slots__ = ()

    def solve(self, payoffs: Floats, legal: Bools, joint: Floats, rng: Generator) -> None:
        """Fill `joint` from (players, joint actions) `payoffs` and (players, actions) `legal`."""
        _solve(self, payoffs, legal, joint, rng)


def stage_correlated(
    counts: Sequence[int], objective: str | int = "welfare", floor: Floats | None = None
) -> StageCorrelated:
    """A solver for games with these action counts.

    Args:
        counts: Each player's number of actions.
        objective: "welfare" (the sum of payoffs), "egalitarian" (the least), or a player's index.
        floor: As in `stage_lemke_howson`.
    """
    check_size(counts)
    if isinstance(objective, str):
        code = look_up("objective", objective, {"welfare": WELFARE, "egalitarian": EGALITARIAN})
    elif objective in range(len(counts)):
        code = int(objective)
    else:
        raise InputError(f"The objective's player must be 0 to {len(counts) - 1}, not {objective}.")
    size, swaps = math.prod(counts), sum(count * (count - 1) for count in counts)
    if size * swaps > MAX_TABLEAU:
        raise InputError(
            f"A {shape_text(counts)} game is too large to find a correlated equilibrium "
            f"at every step: swaps times joint actions is past the limit of {MAX_TABLEAU:,}."
        )
    rows, columns = FIRST_GOAL_ROW + len(counts) + swaps, FIRST_CELL + size
    return StageCorrelated(
        objective=code,
        counts=np.array(counts, np.int64),
        strides=strides_of(counts),
        cells=np.zeros(size, np.int64),
        programme=np.zeros((rows, columns)),
        tableau=np.zeros((rows, columns)),
        row_variables=np.zeros(rows, np.int64),
        column_variables=np.zeros(columns, np.int64),
        candidate=np.zeros(size),
        bonuses=np.zeros(size),
        weights=np.zeros(size),
        levels=np.zeros(len(counts)),
        caps=np.zeros(len(counts) + 1),
        parcel=np.zeros(2 + len(counts) * (1 + size)),
        floor=np.zeros(1) if floor is None else floor,
    )


@kernel(inline=False)
def _solve(work: Workspace, payoffs: Floats, legal: Bools, joint: Floats, rng: Generator) -> None:
    size = list_legal_cells(work, legal)
    for k in range(size):
        work.weights[k] = 1.0
    for player in range(len(payoffs)):
        work.levels[player] = payoffs[0 if work.objective == EGALITARIAN else player, work.cells[0]]
        work.caps[player] = work.caps[len(payoffs)] = np.inf
    first_swap = write_goals(work, payoffs, size)
    rows = write_swaps(work, payoffs, legal, size, first_swap)
    least = np.inf
    for attempt in range(_ATTEMPTS):
        # Near ties can squeeze the feasible set below rounding, so a retry leaves each swap room.
        for row in range(first_swap, rows):
            work.programme[row, CONSTANT] = _ACCEPTED * attempt / (2 * _ATTEMPTS)
        for k in range(size):
            work.bonuses[k] = TIE_BREAKER * 4.0**attempt * rng.random()
        violation = find_candidate(work, first_swap, rows, size)
        if attempt == 0 or violation < least:
            least = violation
            copy_cells(work.candidate, joint)
        if least <= _ACCEPTED:
            break
    found = least <= _ACCEPTED
    if has_huge_penalty(work, payoffs, joint, size):
        found = solve_with_caps(work, payoffs, legal, joint, size)
    if not found:
        _solve_in_python(work, payoffs, legal, joint, size)


@kernel
def _solve_in_python(
    work: Workspace, payoffs: Floats, legal: Bools, joint: Floats, size: int
) -> None:
    parcel, players = work.parcel, len(payoffs)
    parcel[0], parcel[1] = work.objective, players
    for player in range(players):
        parcel[2 + player] = 0
        for action in range(work.counts[player]):
            parcel[2 + player] += legal[player, action]
        for k in range(size):
            parcel[2 + players + player * size + k] = payoffs[player, work.cells[k]]
    _best_correlated(parcel)
    for k in range(size):
        joint[work.cells[k]] = parcel[k]
