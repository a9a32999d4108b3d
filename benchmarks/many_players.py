"""All Nash equilibria of generic three-player games, against Gambit's polynomial enumeration."""

from collections.abc import Iterator
from importlib.util import find_spec

import numpy as np

import gametools as gt
from benchmarks.harness import Row, require, seconds
from gametools import to_pygambit

GAMES = 50
WORK, PEER = "All equilibria, generic 3x3x3", "Gambit enumpoly"


def rows() -> Iterator[Row]:
    # Each player's payoffs are distinct: a tie could make a continuum, which no list completes.
    rng = np.random.default_rng(2024)
    tables = [[rng.choice(1000, (3, 3, 3), replace=False) for _ in range(3)] for _ in range(GAMES)]
    games = [gt.Game(np.array(table)) for table in tables]
    results = [gt.nash(game) for game in games]
    require(all(r.complete and len(r) % 2 for r in results), "a list is incomplete or even")
    require(all(e.regret < 1e-9 for r in results for e in r), "a listed profile has regret")
    ours = seconds(lambda: [gt.nash(game) for game in games], count=GAMES, repeats=3)
    if find_spec("pygambit") is None:
        yield Row(WORK, "game", ours, PEER, None)
        return
    from pygambit.nash import enumpoly_solve

    converted = [to_pygambit(game) for game in games]
    short = 0
    for result, game in zip(results, converted, strict=True):
        listed = np.array([np.concatenate(e.strategies) for e in result], float)
        matched = set()
        for profile in enumpoly_solve(game).equilibria:
            theirs = [profile[action] for player in game.players for action in player.strategies]
            distances = abs(listed - np.array(theirs, float)).max(axis=1)
            require(distances.min() < 1e-5, "Gambit lists an equilibrium that gametools does not")
            matched.add(distances.argmin())
        short += len(matched) < len(listed)
    yield Row(
        WORK,
        "game",
        ours,
        PEER,
        seconds(lambda: [enumpoly_solve(game) for game in converted], count=GAMES, repeats=3),
        agreement=f"all {GAMES} lists complete; Gambit misses equilibria in {short}",
    )
