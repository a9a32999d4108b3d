"""The calls and commands that people make, from arrays to floats, with every result kept.

Both sides build their own game objects, and get new inputs in each round.
"""

import os
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from operator import attrgetter
from statistics import median
from typing import Any

import numpy as np
import quantecon
from quantecon import game_theory
from scipy.optimize import linprog

import gametools as gt
from benchmarks.harness import Row, require
from benchmarks.pure import numpy_nash
from gametools.arrays import Array

ROUNDS = 5  # After one that may compile.
LIBRARIES = "import numpy, scipy.sparse.linalg, pandas, matplotlib.figure, numba"

Solve = Callable[[Any], Any]


def clock() -> float:
    return time.process_time() + sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def race(
    work: str,
    draw: Callable[[], Sequence[Any]],
    ours: Solve,
    peer: str,
    theirs: Solve,
    agree: Callable[[Any, Any], bool] | None,
    unit: str = "game",
) -> Row:
    """The median times, for each of the inputs that `draw` gives."""
    own, other = [], []
    for _ in range(1 + ROUNDS):
        inputs, start = draw(), clock()
        expected, middle = list(map(theirs, inputs)), clock()
        found = list(map(ours, inputs))
        own.append((clock() - middle) / len(inputs))
        other.append((middle - start) / len(inputs))
        require(not agree or all(map(agree, found, expected)), work)
    agreement = "same" if agree else ""
    return Row(work, unit, median(own[1:]), peer, median(other[1:]), agreement)


def floats(result: gt.NashResult) -> list[Any]:
    return [found.probabilities for found in result]


def nash(q: Array, method: str = "auto") -> list[Any]:
    return floats(gt.nash(gt.Game(q), method=method, budget=np.inf))


def nash_of_table(q: Array) -> list[Any]:
    return list(map(floats, list(gt.nash(gt.StageGames(q)))))


def by_quantecon(method: str, q: Array) -> Any:
    return getattr(game_theory, method)(game_theory.NormalFormGame(np.moveaxis(q, 0, -1)))


def same_lists(ours: list[Any], theirs: list[Any]) -> bool:
    listed = np.array(list(map(np.concatenate, ours)))
    gaps = (abs(listed - np.concatenate(one)).max(axis=1).min() for one in theirs)
    return len(ours) == len(theirs) and max(gaps) < 1e-6


def value(own: Array) -> float:
    ((first, second),) = nash([own, -own], "minimax")
    return first @ own @ second


def value_by_quantecon(own: Array) -> float:
    return quantecon.optimize.minmax(own)[0]


def value_by_highs(own: Array) -> float:
    ones = np.ones(len(own))
    return -1 / linprog(-ones, own + 1, ones).fun - 1


def welfare_by_highs(q: Array) -> float:
    count = q.shape[1]
    gains = np.zeros((2, count, count, count, count))
    for told in range(count):
        gains[0, told, :, told] = q[0] - q[0, told]
        gains[1, told, :, :, told] = q[1].T - q[1, :, told]
    gains = gains.reshape(-1, count**2)
    return -linprog(-q.sum(axis=0).ravel(), gains, 0 * gains[:, 0], [[1] * count**2], [1]).fun


def solver_rows(rng: np.random.Generator) -> Iterator[Row]:
    def games(*shape: int) -> Callable[[], Array]:
        return partial(rng.random, shape)

    supports = partial(by_quantecon, "support_enumeration")
    vertices = partial(by_quantecon, "vertex_enumeration")
    for size, count, theirs in (
        (3, 500, supports),
        (5, 300, supports),
        (10, 30, vertices),
    ):
        work, draw = f"All equilibria of one {size}x{size}", games(count, 2, size, size)
        yield race(work, draw, nash, "QuantEcon", theirs, same_lists)
    yield race(
        "All equilibria of 2,000 tied 5x5 games",
        lambda: rng.integers(0, 3, (1, 2_000, 2, 5, 5)).astype(float),
        nash_of_table,
        "QuantEcon",
        lambda q: list(map(supports, q)),
        None,  # With ties its list is not that of the extreme ones. `two_players` checks ours.
        "table",
    )
    yield race(
        "Lemke-Howson, 50x50",
        games(20, 2, 50, 50),
        lambda q: nash(q, "lemke-howson")[0],
        "QuantEcon",
        partial(by_quantecon, "lemke_howson"),
        np.allclose,
    )
    for size, count, peer, theirs in (
        (50, 30, "QuantEcon", value_by_quantecon),
        (400, 1, "QuantEcon", value_by_quantecon),
        (400, 1, "HiGHS", value_by_highs),
    ):
        draw = games(count, size, size)
        work = f"Zero-sum, {size}x{size}, beside {peer}"
        yield race(work, draw, value, peer, theirs, np.isclose)
    yield race(
        "Best correlated equilibrium, 20x20",
        games(3, 2, 20, 20),
        lambda q: sum(gt.correlated(gt.Game(q)).payoffs),
        "HiGHS",
        welfare_by_highs,
        np.isclose,
    )
    for count, size in (200_000, 5), (200, 300):
        work, draw = f"Pure Nash of {count:,} {size}x{size} games", games(1, count, 2, size, size)
        against = "NumPy", numpy_nash, np.array_equal, "table"
        yield race(work, draw, pure_nash, *against)
        yield race("The same, read-only", draw, partial(pure_nash, lend=True), *against)


def pure_nash(q: Array, lend: bool = False) -> Array:
    """A table copies an array that its owner could still change."""
    q.flags.writeable = not lend
    return gt.pure_nash(gt.StageGames(q))


def table_rows(rng: np.random.Generator) -> Iterator[Row]:
    """Solvers with no peer that takes a table, beside their own time on 50 of its games alone."""
    for solve, shape in (gt.logit, (3, 3)), (gt.tracing, (3, 3)), (gt.nash, (2, 2, 2)):
        row = race(
            f"`{solve.__name__}` of a table of {'x'.join(map(str, shape))} games",
            partial(rng.random, (1, 2_000, len(shape), *shape)),
            lambda q, solve=solve: attrgetter("strategies", "payoffs")(solve(gt.StageGames(q))),
            "One at a time",
            lambda q, solve=solve: [solve(gt.Game(game)) for game in q[:50]],
            None,
        )
        yield Row(row.work, "game", row.ours / 2_000, row.peer, row.theirs / 50)


def command_rows(folder: str) -> Iterator[Row]:
    # An installed package has its bytecode, which a checkout may be told not to keep.
    variables = os.environ | {"PYTHONDONTWRITEBYTECODE": ""}

    def python(*words: str, **more: str) -> None:
        command = [sys.executable, *words]
        subprocess.run(command, cwd=folder, env=variables | more, check=True, capture_output=True)

    def cold(words: str) -> None:
        python(*words.split(), GAMETOOLS_CACHE=tempfile.mkdtemp(dir=folder))

    def warm(words: str) -> None:
        python(*words.split())

    for work, words, start in (
        ("`gametools run expedition`", "run expedition --force", warm),
        ("The same, with nothing compiled", "run expedition --force", cold),
        ("`gametools verify`", "verify", warm),
    ):
        against = "Importing our libraries", lambda _: python("-c", LIBRARIES), None, "command"
        yield race(work, lambda words=words: [f"-m gametools {words}"], start, *against)


def rows() -> Iterator[Row]:
    rng = np.random.default_rng(7)
    yield from solver_rows(rng)
    yield from table_rows(rng)
    with tempfile.TemporaryDirectory() as folder:
        yield from command_rows(folder)
