"""Alpha-rank against OpenSpiel, and the limit of the logit branch against Gambit."""

from collections.abc import Iterator
from importlib.util import find_spec

import numpy as np

import gametools as gt
from benchmarks.harness import Row, require, seconds

SHAPES = {(3, 3): 20, (10, 10): 10, (20, 20): 5, (5, 5, 5, 5): 3}  # How many games of each.


def rows() -> Iterator[Row]:
    yield _alpha_rank()
    for shape, count in SHAPES.items():
        yield _logit(shape, count)


def _alpha_rank() -> Row:
    payoffs = np.random.default_rng(2024).random((4, 5, 5, 5, 5))
    game, work = gt.Game(payoffs), "Alpha-rank, 625 joint actions, alpha 1"
    ours = seconds(lambda: gt.alpha_rank(game, 1).distribution)
    if find_spec("open_spiel") is None:
        return Row(work, "game", ours, "OpenSpiel", None)
    from open_spiel.python.egt import alpharank

    def peer() -> np.ndarray:
        return alpharank.compute(list(payoffs), m=50, alpha=1)[2]

    gap = abs(peer() - gt.alpha_rank(game, 1).distribution.ravel()).max()
    require(gap < 1e-7, "OpenSpiel has other masses")
    theirs, agreement = seconds(peer, repeats=3), f"masses within {gap:.0e}"
    return Row(work, "game", ours, "OpenSpiel", theirs, agreement=agreement)


def _logit(shape: tuple[int, ...], count: int) -> Row:
    rng, work = np.random.default_rng(2024), f"Logit limit, {'x'.join(map(str, shape))}"
    games = [gt.Game(rng.integers(0, 1000, (len(shape), *shape))) for _ in range(count)]
    results = [gt.logit(game) for game in games]
    require(all(r.complete and r.regret < 1e-9 for r in results), "a limit is no equilibrium")
    ours = seconds(lambda: [gt.logit(game) for game in games], count=count, repeats=1)
    if find_spec("pygambit") is None:
        return Row(work, "game", ours, "Gambit logit", None)
    from pygambit.nash import logit_solve

    converted = [gt.to_pygambit(game) for game in games]
    for result, game in zip(results, converted, strict=True):
        (end,) = logit_solve(game).equilibria
        theirs = [end[action] for player in game.players for action in player.strategies]
        require(abs(np.concatenate(result.strategies) - theirs).max() < 1e-4, "another limit")
    peer = seconds(lambda: [logit_solve(game) for game in converted], count=count, repeats=1)
    return Row(work, "game", ours, "Gambit logit", peer, agreement=f"all {count} limits agree")
