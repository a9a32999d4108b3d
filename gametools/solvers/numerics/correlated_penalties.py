"""Solving the programme of a correlated equilibrium again, with huge penalties capped.

Each row is scaled by its largest entry, so one huge penalty can hide the payoffs that matter.
"""

import numpy as np

from gametools.arrays import Bools, Floats
from gametools.jit import kernel
from gametools.solvers.numerics.correlated_programme import (
    EGALITARIAN,
    Workspace,
    action_in,
    copy_cells,
    find_candidate,
    write_goals,
    write_swaps,
)

_HUGE = 1e3  # Payoffs this many times those that are played can spoil an answer.
_SAME = 1e-7  # In such a game, smaller shares of the payoffs being compared count as zero.
_MOST_CAPPED_TRIES = 40


@kernel
def has_huge_penalty(work: Workspace, payoffs: Floats, joint: Floats, size: int) -> bool:
    """Whether some player has a payoff that dwarfs those that `joint` plays."""
    huge = False
    for player in range(len(payoffs)):
        played, smallest, largest = 0.0, np.inf, 0.0
        for k in range(size):
            payoff = abs(payoffs[player, work.cells[k]])
            played += joint[work.cells[k]] * payoff
            smallest = min(smallest, payoff) if payoff > 0 else smallest
            largest = max(largest, payoff)
        huge |= largest > _HUGE * max(played, smallest, work.floor[0])
    return huge


@kernel(inline=False)
def solve_with_caps(
    work: Workspace, payoffs: Floats, legal: Bools, joint: Floats, size: int
) -> bool:
    """Solve again with huge entries capped, until no better equilibrium turns up.

    Each probability is counted in units of its last value, and entries far above the payoffs that
    were played are capped. Returns whether `joint` ends as an equilibrium. It draws no random
    numbers, so it does not change a run whose answers were right already.
    """
    best, goals = -np.inf, len(payoffs)
    copy_cells(joint, work.candidate)
    for _ in range(_MOST_CAPPED_TRIES):
        holds, scale = True, 0.0
        for player in range(len(payoffs)):
            gain, compared = _gain(work, payoffs, legal, size, player)
            holds &= gain <= _SAME * compared
            largest_met = _set_cap(work, payoffs, size, player, gain)
            scale = max(scale, largest_met) if _is_in_goal(work, player) else scale
        value = _set_levels(work, payoffs, work.candidate, size)
        if holds and value > best + _SAME * scale:
            best = value
            copy_cells(work.candidate, joint)
        elif holds and (scale == 0 or work.caps[goals] <= 10 * _HUGE * scale):
            break
        if best > -np.inf:
            _set_levels(work, payoffs, joint, size)
        work.caps[goals] = _HUGE * scale or work.caps[goals]
        for k in range(size):
            work.weights[k] = work.candidate[work.cells[k]] or work.weights[k]
        first_swap = write_goals(work, payoffs, size)
        find_candidate(work, first_swap, write_swaps(work, payoffs, legal, size, first_swap), size)
        total = 0.0
        for k in range(size):
            work.candidate[work.cells[k]] *= work.weights[k]
            total += work.candidate[work.cells[k]]
        for k in range(size):
            work.candidate[work.cells[k]] /= total
    return best > -np.inf


@kernel
def _gain(
    work: Workspace, payoffs: Floats, legal: Bools, size: int, player: int
) -> tuple[float, float]:
    """What a player gains by disobeying the candidate, and the size of the payoffs compared."""
    gain = compared = 0.0
    for told in range(work.counts[player]):
        most = most_size = 0.0
        for played in range(work.counts[player]):
            shift, total, sizes = (played - told) * work.strides[player], 0.0, 0.0
            for k in range(size if legal[player, played] else 0):
                cell = work.cells[k]
                if work.candidate[cell] > 0 and action_in(work, cell, player) == told:
                    own, other = payoffs[player, cell], payoffs[player, cell + shift]
                    total += work.candidate[cell] * (other - own)
                    sizes += work.candidate[cell] * max(abs(own), abs(other))
            if total > most or (total == most and played == told):
                most, most_size = total, sizes
        gain += most
        compared += most_size
    return gain, compared


@kernel
def _set_cap(work: Workspace, payoffs: Floats, size: int, player: int, gain: float) -> float:
    """Set a player's cap from their largest gain or payoff under the candidate, and return that."""
    cap = work.caps[player]
    largest_met = min(gain, cap)
    for k in range(size):
        payoff = min(abs(payoffs[player, work.cells[k]]), cap / work.weights[k])
        largest_met = max(largest_met, work.candidate[work.cells[k]] * payoff)
    work.caps[player] = _HUGE * largest_met or cap
    return float(largest_met)


@kernel
def _set_levels(work: Workspace, payoffs: Floats, chances: Floats, size: int) -> float:
    """Measure the goals from what `chances` pay. Returns the objective's value there."""
    total, least = 0.0, np.inf
    for player in range(len(payoffs)):
        level = 0.0
        for k in range(size):
            level += chances[work.cells[k]] * payoffs[player, work.cells[k]]
        work.levels[player] = level
        total, least = total + (level if _is_in_goal(work, player) else 0.0), min(least, level)
    if work.objective != EGALITARIAN:
        return total
    for player in range(len(payoffs)):
        work.levels[player] = least
    return least


@kernel
def _is_in_goal(work: Workspace, player: int) -> bool:
    """Whether the player's payoff is part of the objective."""
    return work.objective < 0 or work.objective == player
