"""The stationary distribution of an irreducible Markov chain, however nearly it falls apart.

States are eliminated one by one, after Grassmann, Taksar and Heyman. Nothing is ever subtracted, so
each share has nearly full relative precision. Floats do the work unless they would underflow. Then
each number is *wide*: a float, times exp(-LEVEL) to a whole power, its level, which has no limit.
"""

import math
from typing import NamedTuple

import numpy as np

from gametools.arrays import Array, Floats, Ints
from gametools.jit import kernel, native, worth_compiling

LEVEL = 128
_DROP = math.exp(-LEVEL)
_LEAST_FLOW = 1e-280  # What underflow loses is below 1e-308, so it is nothing beside this.
_PANEL = 64  # States eliminated between two matrix products.


class Rates(NamedTuple):
    """Move k goes from `sources[k]` to `targets[k]`, at the rate exp(logs[k] - LEVEL * levels[k]).

    Moves may share their ends. Levels may be Python integers of any size.
    """

    sources: Ints
    targets: Ints
    logs: Floats
    levels: Array


@np.errstate(under="ignore")
def log_shares(size: int, rates: Rates) -> Floats:
    """The logarithm of each state's share of the time."""
    if size == 1:
        return np.zeros(1)
    # Each state's fastest move gets a rate near 1. That only changes how long a stay there lasts.
    whole = np.floor(-rates.logs / LEVEL).astype(np.int64)
    levels = rates.levels + whole
    slowness = np.full(size, levels.max(), levels.dtype)
    np.minimum.at(slowness, rates.sources, levels)
    levels, logs = levels - slowness[rates.sources], rates.logs + LEVEL * whole
    fastest = np.full(size, -np.inf)
    np.maximum.at(fastest, rates.sources, _as_logs(logs, levels))
    scaled = rates._replace(logs=logs - fastest[rates.sources], levels=levels)

    visits, rarity = _in_floats(size, scaled) or _in_wide_numbers(size, scaled)
    rarity = rarity - slowness
    found = _as_logs(np.log(visits) - fastest, rarity - rarity.min())
    return np.asarray(found - np.logaddexp.reduce(found))


def _as_logs(logs: Floats, levels: Array) -> Floats:
    return np.asarray(logs - LEVEL * np.minimum(levels, 2**53).astype(float))


def _in_floats(size: int, rates: Rates) -> tuple[Floats, Array] | None:
    """Numbers in proportion to the shares, all of level 0. None if underflow may have mattered."""
    chain = np.zeros((size, size))
    np.add.at(chain, (rates.sources, rates.targets), np.exp(_as_logs(rates.logs, rates.levels)))
    if (exits := eliminate(chain, _LEAST_FLOW)) is None:
        return None
    shares = np.ones(size)
    for state in range(1, size):
        shares[state] = shares[:state] @ chain[:state, state] / exits[state]
        if shares[state] > 1:
            shares[: state + 1] /= shares[state]
    return (shares, np.zeros(size, np.int64)) if (shares * exits).min() > _LEAST_FLOW else None


def eliminate(chain: Array, least: float) -> Array | None:
    """Eliminate every state but the first, from the last down, in a matrix of floats or Decimals.

    Each is left with the rates into it above the diagonal, and the chances out of it below. Returns
    their rates of exit, or None once one is no more than `least`. The diagonal is never read.
    """
    exits = np.ones(len(chain), chain.dtype)
    for end in range(len(chain), 1, -_PANEL):
        start = max(end - _PANEL, 1)
        for state in range(end - 1, start - 1, -1):
            gone = slice(state + 1, end)
            chain[state, :state] += chain[state, gone] @ chain[gone, :state]
            chain[:state, state] += chain[:state, gone] @ chain[gone, state]
            exits[state] = chain[state, :state].sum()
            if exits[state] <= least:
                return None
            chain[state, :state] /= exits[state]
        chain[:start, :start] += chain[:start, start:end] @ chain[start:end, :start]
    return exits


def _in_wide_numbers(size: int, rates: Rates) -> tuple[Floats, Array]:
    """Wide numbers in proportion to the shares."""
    never = 4 * size * (int(rates.levels.max()) + 2)  # The level of zero: past that of any path.
    kind = np.int64 if never < 2**60 else object
    ends, own = (rates.sources, rates.targets), rates.levels.astype(kind)
    chain, levels = np.zeros((size, size)), np.full((size, size), never, kind)
    np.minimum.at(levels, ends, own)
    np.add.at(chain, ends, np.exp(_as_logs(rates.logs, own - levels[ends])))
    shares, rarity = np.ones(size), np.zeros(size, kind)
    large = worth_compiling("stationary distribution", size**3)
    native(_eliminate_wide, when=large)(chain, levels, shares, rarity)
    return shares, rarity


def _eliminate_wide(chain: Floats, levels: Array, shares: Floats, rarity: Array) -> None:
    """Fill `shares` and their levels, `rarity`. The diagonal comes to hold the rates of exit."""
    for state in range(len(chain) - 1, 0, -1):
        out, out_levels = chain[state], levels[state]
        total, level = out[0], out_levels[0]
        for target in range(1, state):
            total, level = _added(total, level, out[target], out_levels[target])
        total, level = _tidied(total, level)
        out[state], out_levels[state] = total, level
        for target in range(state):
            chance = _tidied(out[target] / total, out_levels[target] - level)
            out[target], out_levels[target] = chance
        for source in range(state):
            row, row_levels = chain[source], levels[source]
            if row[state]:
                rate, level = _tidied(row[state], row_levels[state])
                for target in range(state):
                    row[target], row_levels[target] = _added(
                        row[target],
                        row_levels[target],
                        rate * out[target],
                        level + out_levels[target],
                    )
    for state in range(1, len(chain)):
        total, level = _tidied(chain[0, state], levels[0, state])
        for source in range(1, state):
            rate, rate_level = _tidied(chain[source, state], levels[source, state])
            total, level = _added(total, level, shares[source] * rate, rarity[source] + rate_level)
        shares[state], rarity[state] = _tidied(
            total / chain[state, state], level - levels[state, state]
        )


@kernel
def _added(first: float, first_level: int, second: float, second_level: int) -> tuple[float, int]:
    """The sum of two wide numbers whose floats are no smaller than a product of two tidy ones."""
    gap = abs(first_level - second_level)
    factor = (_DROP if gap & 1 else 1.0) * (_DROP * _DROP if gap & 2 else 1.0) if gap < 3 else 0.0
    if first_level <= second_level:
        return first + second * factor, first_level
    return second + first * factor, second_level


@kernel
def _tidied(number: float, level: int) -> tuple[float, int]:
    """The same wide number, with its float at most 1 and, unless it is zero, above exp(-LEVEL)."""
    while number > 1:
        number, level = number * _DROP, level - 1
    while 0 < number <= _DROP:
        number, level = number / _DROP, level + 1
    return number, level
