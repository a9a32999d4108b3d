"""Pure Nash, CoopE and Pareto over a table, beside vectorised NumPy and one read of the array."""

from collections.abc import Iterator

import numpy as np

import gametools as gt
from benchmarks.harness import Row, require, seconds
from gametools.arrays import Array, Bools

GAMES = 20_000
SAMPLE = 50  # All pairs takes about a millisecond a game, so the peer is timed on this many.


def numpy_nash(q: Array) -> Bools:
    best = [q[:, k] == q[:, k].max(axis=k + 1, keepdims=True) for k in range(q.shape[1])]
    return np.logical_and.reduce(best)


def numpy_coope(q: Array) -> Bools:
    return (q == q.max(axis=tuple(range(2, q.ndim)), keepdims=True)).all(axis=1)


def numpy_pareto(q: Array) -> Bools:
    masks = []
    for game in q:
        as_good = np.ones((game[0].size,) * 2, bool)
        for own in game.reshape(len(game), -1):
            as_good &= own[:, None] >= own
        masks.append(~(as_good & ~as_good.T).any(axis=0).reshape(game.shape[1:]))
    return np.array(masks)


def table_rows(name: str, q: Array) -> Iterator[Row]:
    q.flags.writeable = False  # So that StageGames need not copy it.
    games = gt.StageGames(q)
    one_read = seconds(q.max, count=GAMES)
    for concept, solver, peer, checked in [
        ("Pure Nash", gt.pure_nash, numpy_nash, GAMES),
        ("CoopE", gt.coope, numpy_coope, GAMES),
        ("Pareto", gt.pareto, numpy_pareto, SAMPLE),
    ]:
        work = f"{concept}, {GAMES:,} {name} games of 4 players x 5 actions"
        require(np.array_equal(solver(games)[:checked], peer(q[:checked])), work)
        ours = seconds(lambda solver=solver: solver(games), count=GAMES)
        theirs = seconds(lambda peer=peer, part=q[:checked]: peer(part), count=checked, repeats=2)
        yield Row(work, "game", ours, "NumPy", theirs, f"same on {checked:,}")
        if solver is not gt.pareto:
            yield Row(work, "game", ours, "one read of the array", one_read)


def rows() -> Iterator[Row]:
    rng = np.random.default_rng(0)
    shape = (GAMES, 4, 5, 5, 5, 5)
    yield from table_rows("random", rng.random(shape))
    learned = rng.standard_normal(shape)
    learned *= rng.random((GAMES, 1, *shape[2:])) < 0.02
    yield from table_rows("mostly untried", learned)
