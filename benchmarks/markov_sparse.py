"""Large Markov games with few successors, which are the hard ones.

Each game gets a fixed processor time, and a failure counts as all of it.
"""

import signal
from collections.abc import Callable, Iterator
from statistics import median
from typing import Any

import numpy as np

import gametools as gt
from benchmarks.harness import Row, require
from benchmarks.markov import timed, warm_up
from tests.markov_cases import sparse_game

# States, successors, layout, seeds, and seconds for each.
CASES = [
    (1_000, 10, "anywhere", 5, 5),
    (1_000, 6, "anywhere", 5, 5),
    (1_024, 10, "lattice", 5, 5),
    (400, 3, "anywhere", 5, 5),
    (1_000, 3, "anywhere", 2, 5),
    (200, 1, "anywhere", 5, 5),
    (1_000, 3, "chain", 5, 5),
    (10_000, 20, "anywhere", 1, 30),
]


class OutOfTime(BaseException):
    pass


def rows() -> Iterator[Row]:
    warm_up()
    for states, successors, layout, seeds, limit in CASES:
        ours = []
        for seed in range(seeds):
            game = sparse_game(states, successors, seed, layout)
            ours.append(timed(_within, limit, gt.markov_equilibria, game, budget=np.inf))
            if found := ours[-1][1]:
                require(_most_gain(game, found[0]) < 1e-8, "a player may gain in a sparse game")
        solved = sum(bool(found) for _, found in ours)
        yield Row(
            f"Markov equilibrium, {states:,} states, {successors} successors, {layout}",
            "game",
            median(seconds for seconds, _ in ours),
            agreement=f"{solved} of {seeds} solved in {limit} s",
        )


def _within(seconds: float, work: Callable[..., Any], *arguments: Any, **options: Any) -> Any:
    """The result, or None if it takes more processor time than this."""

    def stop(*_: object) -> None:
        raise OutOfTime

    signal.signal(signal.SIGPROF, stop)
    signal.setitimer(signal.ITIMER_PROF, seconds)
    try:
        return work(*arguments, **options)
    except (OutOfTime, SystemError):  # Numba turns an exception in its dispatcher into the second.
        return None
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)


def _most_gain(game: gt.MarkovGame, found: gt.MarkovEquilibrium) -> float:
    """A limit on any player's gain, from the largest gain and error of one step."""
    later = (game.transitions @ found.values).reshape(len(game), *game.shape, 2)
    q, (first, second) = game.rewards + game.discount * np.moveaxis(later, -1, 1), found.policy
    by_action = np.einsum("sab,sb->sa", q[:, 0], second), np.einsum("sab,sa->sb", q[:, 1], first)
    leads = np.stack(by_action) - found.values.T[..., None]
    errors = abs((leads * found.policy).sum(axis=2))
    return (max(leads.max(), 0) + errors.max()) / (1 - game.discount)
