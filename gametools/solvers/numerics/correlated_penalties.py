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
_MOST_CAPPED_TRIES = 12
_STARTS = 16  # Of 2,700 games with scattered penalties, two starts left 6 short, and six left 3.
_PAST_DOUBLES = 1e9  # In caps. Of 36,000 games, the starts left 3 short, all past this.


@kernel
def has_huge_penalty(work: Workspace, payoffs: Floats, joint: Floats, size: int) -> bool:
    """Whether some player has a payoff that dwarfs those that `joint` plays."""
    huge, smallest = False, np.inf
    for player in range(len(payoffs)):
        for k in range(size):
            smallest = min(smallest, abs(payoffs[player, work.cells[k]]) or np.inf)
    for player in range(len(payoffs)):
        played = largest = 0.0
        for k in range(size):
            payoff = abs(payoffs[player, work.cells[k]])
            played += joint[work.cells[k]] * payoff
            largest = max(largest, payoff)
        huge |= largest > _HUGE * max(played, smallest, work.floor[0])
    return huge


@kernel(inline=False)
def solve_with_caps(
    work: Workspace, payoffs: Floats, legal: Bools, joint: Floats, size: int
) -> bool:
    """Solve again with huge entries capped, from several starts. Keeps the best in `joint`.

    Returns whether that can be trusted. It draws no random numbers, so it does not change a run
    whose answers were right already.
    """
    copy_cells(joint, work.candidate)
    best = _improve(work, payoffs, legal, joint, size, -np.inf)
    threat = _largest_threat(work, payoffs, legal, size)
    if threat > _PAST_DOUBLES or (best > -np.inf and threat <= 1):
        return threat <= 1
    for start in range(_STARTS):
        for k in range(size):
            # Each cell's chance is taken to be of the usual size, or as small as a threat's. The
            # first two starts take all alike, and the rest toss the bits of the tie breakers.
            coin = start if start < 2 else int(work.bonuses[k] * 2.0 ** (40 + start)) % 2
            work.weights[k] = _threat_weight(work, payoffs, legal, k) if coin else 1.0
        _solve_weighted(work, payoffs, legal, joint, size)
        best = _improve(work, payoffs, legal, joint, size, best)
    return best > -np.inf


@kernel(inline=False)
def _improve(
    work: Workspace, payoffs: Floats, legal: Bools, joint: Floats, size: int, best: float
) -> float:
    """Go on from the candidate until no better equilibrium turns up. Returns the best's value.

    Each probability is counted in units of its last value, and entries far above the payoffs that
    were played are capped.
    """
    # One that displaces another start's answer must not owe its lead to the tolerance.
    goals, slack = len(payoffs), _SAME if best == -np.inf else _SAME / 100
    for _ in range(_MOST_CAPPED_TRIES):
        holds, scale, least_cap = True, 0.0, np.inf
        for player in range(len(payoffs)):
            gain, compared = _gain(work, payoffs, legal, size, player)
            holds &= gain <= slack * compared
            largest_met = _set_cap(work, payoffs, size, player, gain)
            if _is_in_goal(work, player):
                scale, least_cap = max(scale, largest_met), min(least_cap, work.caps[player])
        if scale == 0 and least_cap < np.inf:
            scale = least_cap / _HUGE
        value = _set_levels(work, payoffs, work.candidate, size)
        if holds and value > best + _SAME * scale:
            best = value
            copy_cells(work.candidate, joint)
        elif holds and (scale == 0 or work.caps[goals] <= 10 * _HUGE * scale):
            break
        work.caps[goals] = _HUGE * scale or work.caps[goals]
        for k in range(size):
            work.weights[k] = work.candidate[work.cells[k]] or work.weights[k]
        _solve_weighted(work, payoffs, legal, joint if best > -np.inf else work.candidate, size)
    return best


@kernel(inline=False)
def _solve_weighted(
    work: Workspace, payoffs: Floats, legal: Bools, base: Floats, size: int
) -> None:
    """Find the candidate that most improves on `base`, under the weights and the caps."""
    _set_levels(work, payoffs, base, size)
    first_swap = write_goals(work, payoffs, size)
    find_candidate(work, first_swap, write_swaps(work, payoffs, legal, size, first_swap), size)
    total = 0.0
    for k in range(size):
        work.candidate[work.cells[k]] *= work.weights[k]
        total += work.candidate[work.cells[k]]
    for k in range(size):
        work.candidate[work.cells[k]] /= total


@kernel
def _largest_threat(work: Workspace, payoffs: Floats, legal: Bools, size: int) -> float:
    """In caps, the most lost by a swap that can also gain, as none to a forbidden action can."""
    threat = 0.0
    for player in range(len(payoffs)):
        for told in range(work.counts[player]):
            for played in range(work.counts[player]):
                shift, least, most = (played - told) * work.strides[player], 0.0, 0.0
                for k in range(size if legal[player, played] else 0):
                    cell = work.cells[k]
                    if action_in(work, cell, player) == told:
                        gain = payoffs[player, cell + shift] - payoffs[player, cell]
                        least, most = min(least, gain), max(most, gain)
                if most > 0:
                    threat = max(threat, -least / work.caps[player])
    return threat


@kernel
def _threat_weight(work: Workspace, payoffs: Floats, legal: Bools, k: int) -> float:
    """The chance of the k-th cell at which its huge entries weigh as much as usual payoffs."""
    cell, weight = work.cells[k], 1.0
    for player in range(len(payoffs)):
        for played in range(work.counts[player]):
            shift = (played - action_in(work, cell, player)) * work.strides[player]
            entry = abs(payoffs[player, cell] - payoffs[player, cell + shift])
            if legal[player, played] and entry > work.caps[player]:
                weight = min(weight, work.caps[player] / _HUGE / entry)
    return weight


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
    largest_met, smallest = min(gain, cap), np.inf
    for k in range(size):
        smallest = min(smallest, abs(payoffs[player, work.cells[k]]) or np.inf)
        payoff = min(abs(payoffs[player, work.cells[k]]), cap / work.weights[k])
        largest_met = max(largest_met, work.candidate[work.cells[k]] * payoff)
    work.caps[player] = _HUGE * largest_met or min(_HUGE * smallest, cap)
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
