"""All extreme equilibria of two-player games, beside QuantEcon and lrsnash; and HiGHS."""

import shutil
import subprocess
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from fractions import Fraction
from functools import partial
from importlib.util import find_spec
from itertools import product
from operator import attrgetter
from pathlib import Path
from resource import RUSAGE_CHILDREN, getrusage

import numpy as np
from scipy.optimize import linprog

import gametools as gt
from benchmarks.harness import Row, require, seconds
from gametools.arrays import Array
from gametools.exact import as_fractions

Profile = tuple[tuple[Fraction, ...], ...]
CHECKED = 100  # Games of each batch that lrsnash solves too.
PEER_GAMES = 500  # Games of each batch that QuantEcon is timed on.


def lrsnash(payoffs: Array) -> set[Profile]:
    """lrsnash prints each of the second player's vertices after the first's that it goes with."""
    matrices = ("\n".join(" ".join(map(str, row)) for row in own) for own in as_fractions(payoffs))
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder) / "game"
        file.write_text("{} {}\n\n{}\n\n{}\n".format(*payoffs.shape[1:], *matrices))
        output = subprocess.run(["lrsnash", file], capture_output=True, check=True, text=True)
    found: set[Profile] = set()
    for paragraph in output.stdout.split("\n\n"):
        lines = [line.split() for line in paragraph.splitlines()]
        sides = (
            [tuple(map(Fraction, line[1:-1])) for line in lines if line[:1] == [player]]
            for player in "12"
        )
        found.update(product(*sides))
    return found


def fits_lrsnash(payoffs: Array) -> bool:
    """It reads each numerator and denominator into 64 bits, and misreads longer ones silently."""
    return all(max(abs(x.numerator), x.denominator) < 2**63 for x in as_fractions(payoffs).flat)


def beside_lrsnash(q: Array, results: Sequence[gt.NashResult]) -> tuple[float | None, str]:
    """lrsnash's CPU seconds for a game, and what comparing the answers showed."""
    require(all(result.complete for result in results), "a list is not complete")
    if not shutil.which("lrsnash"):
        return None, "complete; not checked"
    readable = [pair for pair in zip(q, results, strict=True) if fits_lrsnash(pair[0])]
    if not readable:
        return None, "complete; lrsnash cannot read these"
    started = sum(getrusage(RUSAGE_CHILDREN)[:2])
    for payoffs, result in readable:
        require(lrsnash(payoffs) == {found.strategies for found in result}, f"lrsnash on {payoffs}")
    spent = sum(getrusage(RUSAGE_CHILDREN)[:2]) - started
    return spent / len(readable), f"same as lrsnash on all {len(readable)} that it can read"


def quantecon(method: str, q: Array, repeats: int) -> float | None:
    """QuantEcon's time for a game, without the time to build its game objects."""
    if not find_spec("quantecon"):
        return None
    import quantecon.game_theory as theory

    solve: Callable[[object], object] = getattr(theory, method)
    games = [theory.NormalFormGame(np.moveaxis(payoffs.astype(float), 0, -1)) for payoffs in q]
    return seconds(lambda: [solve(game) for game in games], count=len(games), repeats=repeats)


def in_fractions(results: Iterable[gt.NashResult]) -> list[list[Profile]]:
    """Fractions are made only when they are read."""
    return [[found.strategies for found in result] for result in results]


def batch_rows(work: str, q: Array) -> Iterator[Row]:
    games = gt.StageGames(q)
    exact, agreement = beside_lrsnash(q[:CHECKED], gt.nash(games)[:CHECKED])
    theirs = quantecon("support_enumeration", q[:: max(1, len(q) // PEER_GAMES)], 5)
    peer = "QuantEcon support enumeration (floats)"
    ours = seconds(lambda: attrgetter("strategies", "payoffs")(gt.nash(games)), count=len(q))
    yield Row(f"{work}, read as arrays", "game", ours, peer, theirs, agreement)
    read = seconds(lambda: in_fractions(gt.nash(games)), count=len(q), repeats=3)
    yield Row("The same, each result read as Fractions and kept", "game", read, peer, theirs)
    yield Row("The same", "game", read, "lrsnash (a process a game)", exact, agreement)


def zero_sum_row(own: Array) -> Row:
    game, ones = gt.Game.from_matrix(own, "zero-sum"), np.ones(len(own))
    solve = partial(gt.nash, game, method="minimax", budget=np.inf)
    highs = partial(linprog, -ones, own + 1, ones)
    require(abs(solve()[0].payoffs[0] + 1 + 1 / highs().fun) < 1e-9, "HiGHS's value")
    ours, theirs = seconds(lambda: in_fractions([solve()]), repeats=3), seconds(highs, repeats=3)
    work = f"Zero-sum {len(own)}x{len(own)} (17-digit floats), read as Fractions"
    return Row(work, "game", ours, "HiGHS (floats)", theirs, "same value as HiGHS")


def single_rows(work: str, q: Array, checked: int, repeats: int) -> Iterator[Row]:
    games = [gt.Game(payoffs) for payoffs in q]
    exact, agreement = beside_lrsnash(q[:checked], [gt.nash(game) for game in games[:checked]])
    ours = seconds(lambda: in_fractions(map(gt.nash, games)), count=len(q), repeats=repeats)
    theirs = quantecon("vertex_enumeration", q, repeats)
    yield Row(work, "game", ours, "QuantEcon vertex enumeration (floats)", theirs, agreement)
    if checked == len(q):
        yield Row("The same", "game", ours, "lrsnash", exact, agreement)


def learned(rng: np.random.Generator, count: int) -> Array:
    """Tables as Q-learning leaves them: untried zeros, values that tie, and 17-digit others."""
    shape = count, 2, 5, 5
    repeated = np.take_along_axis(100 * rng.random(shape), rng.integers(0, 2, shape), axis=3)
    values = np.where(rng.random(shape) < 0.5, repeated, 100 * rng.random(shape))
    return np.where(rng.random((count, 1, 5, 5)) < 0.3, 0.0, values)


def rows() -> Iterator[Row]:
    rng = np.random.default_rng(1)
    tied = rng.integers(0, 3, (5000, 2, 5, 5))
    yield from batch_rows("All extreme equilibria, tied 5x5 (integers 0-2)", tied)
    yield from batch_rows(
        "All extreme equilibria, 5x5 17-digit floats with ties", learned(rng, 5000)
    )
    yield from single_rows(
        "Generic 10x10 (integers 0-999)", rng.integers(0, 1000, (20, 2, 10, 10)), 20, 5
    )
    yield from single_rows("Generic 10x10 (17-digit floats)", rng.random((20, 2, 10, 10)), 5, 5)
    yield from single_rows(
        "Generic 16x16 (integers 0-999)", rng.integers(0, 1000, (2, 2, 16, 16)), 2, 1
    )
    yield from single_rows("Generic 16x16 (17-digit floats)", rng.random((2, 2, 16, 16)), 1, 1)
    yield zero_sum_row(rng.random((400, 400)))
    run = gt.simulate("soccer", "minimax-q", seed=0)
    yield from batch_rows("All extreme equilibria, a soccer run's table", run.stage_games.q)
