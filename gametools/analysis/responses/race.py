"""Choosing among one player's responses, and their own policy, by playing them on shared seeds."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gametools.arrays import Floats
from gametools.simulation.play.moves import Play, Response
from gametools.simulation.play.usual import UsualPlay

_LEAST_EPISODES = 12  # Before any is dropped.
_BEHIND = 2.0  # Standard errors, at which one is dropped.


class Winner(NamedTuple):
    response: Response
    gain: float  # In the race, which flatters it.
    error: float  # The standard error of that.


def race(usual: UsualPlay, entrants: Sequence[Response], until: int) -> Winner | None:
    """None if keeping to the policy wins. The first of those who tie does.

    One who is clearly behind the leader drops out, and the race ends when one is left.
    """
    if not entrants:
        return None
    arena, player = usual.arena, entrants[0].player
    running: list[Response | None] = [None, *entrants]  # The policy stays in, to measure gains by.
    returns, length = np.zeros((0, len(running))), usual.length
    while len(returns) < 2 or arena.steps < until:
        seeds, before = arena.new_seeds(until, length * len(running)), arena.steps
        seeds = seeds[: max(_LEAST_EPISODES, len(returns) // 4)]
        played = np.array(arena.play(Play(seed, own) for seed in seeds for own in running))
        length = (arena.steps - before) / len(played)
        returns = np.vstack([returns, played[:, player].reshape(len(seeds), -1)])
        if len(returns) >= _LEAST_EPISODES:
            behind = returns[:, [returns.mean(axis=0).argmax()]] - returns
            # Those who have always tied may yet differ in a rare episode.
            stays = behind.mean(axis=0) <= _BEHIND * _error(behind)
            is_over, stays[0] = stays.sum() == 1, True
            running, returns = [running[k] for k in np.flatnonzero(stays)], returns[:, stays]
            if is_over:
                break
    gains = returns - returns[:, :1]
    best = int(gains.mean(axis=0).argmax())
    response = running[best]
    return Winner(response, gains[:, best].mean(), _error(gains)[best]) if response else None


def _error(samples: Floats) -> Floats:
    return np.asarray(samples.std(axis=0, ddof=1) / np.sqrt(len(samples)))
