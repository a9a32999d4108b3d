"""A best response beside QuantEcon, and one equilibrium beside sgamesolver.

That cannot be installed with the project, so SGAMESOLVER_PYTHON names an interpreter that has it.
"""

import os
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np

import gametools as gt
from benchmarks.harness import Row, require
from tests.markov_cases import RANDOM, dilemma, largest_gain, nosde

SEEDS = 20
FOR_SGAMESOLVER = "5x2x4", "20x2x4", "100x2x4"  # It is timed on the first seed alone.
NAMED = {
    "NoSDE": nosde,
    "Big Match": lambda: gt.markov_game("tabular"),
    "prisoner's dilemma with memory": lambda: dilemma(3, 0, 5, 1, 0.9),
    "grid game 1, random starts": lambda: gt.markov_game("grid-game-1", random_starts=True),
    "grid game 2": lambda: gt.markov_game("grid-game-2"),
    "soccer": lambda: gt.markov_game("soccer"),
    "pricing": lambda: gt.markov_game("pricing"),
}


def rows() -> Iterator[Row]:
    yield _best_response()
    warm_up()
    for name, make in RANDOM.items():
        games = [make(seed) for seed in range(SEEDS)]
        yield _equilibrium(name, games)
        if name in FOR_SGAMESOLVER:
            yield _beside_sgamesolver(name, games[0])
    for name, build in NAMED.items():
        yield _equilibrium(name, [build()])


def warm_up() -> None:
    gt.markov_equilibria(RANDOM["100x2x4"](SEEDS), budget=np.inf)


def timed(work: Callable[..., Any], *arguments: Any, **options: Any) -> tuple[float, Any]:
    started = time.process_time()
    result = work(*arguments, **options)
    return time.process_time() - started, result


def _best_response() -> Row:
    """The median over new games. QuantEcon's time includes averaging out the other player."""
    from quantecon.markov import DiscreteDP

    def by_quantecon(rewards: np.ndarray, moves: np.ndarray) -> np.ndarray:
        return DiscreteDP(rewards[:, 0].mean(axis=2), moves.mean(axis=2), 0.95).solve().v

    ours, theirs, errors, even = [], [], [], [np.full((1000, 3), 1 / 3)] * 2
    for rng in map(np.random.default_rng, range(7)):
        moves = rng.dirichlet(np.full(1000, 0.05), (1000, 3, 3))
        rewards = rng.random((1000, 2, 3, 3))
        own, response = timed(gt.best_response, gt.MarkovGame(moves, rewards, 0.95), even, 0)
        other, values = timed(by_quantecon, rewards, moves)
        ours.append(own)
        theirs.append(other)
        errors.append(abs(response.values / values - 1).max())
    require(max(errors) < 1e-12, "a best response differs from QuantEcon's")
    return Row(
        "Best response, 1,000 dense states",
        "game",
        median(ours),
        "QuantEcon",
        median(theirs),
        agreement=f"values agree to {max(errors):.0e}",
    )


def _equilibrium(name: str, games: Sequence[gt.MarkovGame]) -> Row:
    """The median over the games of the best of three."""
    ours, gains = [], []
    for game in games:
        times, (found, *_) = zip(
            *(timed(gt.markov_equilibria, game, budget=np.inf) for _ in range(3)), strict=True
        )
        ours.append(min(times))
        gains.append(largest_gain(game, found[0].policy) / abs(game.rewards).max())
    require(max(gains) < 1e-8, f"a player gains in {name}")
    return Row(
        f"Markov equilibrium, {name}",
        "game",
        median(ours),
        agreement=f"{len(games)} checked; largest gain {max(gains):.0e} of the largest reward",
    )


def _beside_sgamesolver(name: str, game: gt.MarkovGame) -> Row:
    work = f"Markov equilibrium, {name}, first seed"
    ours = timed(gt.markov_equilibria, game, budget=np.inf)[0]
    if not (python := os.environ.get("SGAMESOLVER_PYTHON")):
        return Row(work, "game", ours, "sgamesolver", None)
    with tempfile.TemporaryDirectory() as folder:
        given, answer = Path(folder, "game.npz"), Path(folder, "answer.npz")
        moves = game.transitions.toarray().reshape(len(game), *game.shape, -1)
        np.savez(given, rewards=game.rewards, transitions=moves, discount=game.discount)
        script = Path(__file__).parent / "scripts" / "time_sgamesolver.py"
        subprocess.run([python, script, given, answer], check=True, stdout=subprocess.DEVNULL)
        with np.load(answer) as saved:
            theirs, chances = float(saved["seconds"]), saved["strategies"].clip(min=0)
    policy = list((chances / chances.sum(axis=2, keepdims=True)).swapaxes(0, 1))
    gain = largest_gain(game, policy) / abs(game.rewards).max()
    return Row(work, "game", ours, "sgamesolver", theirs, agreement=f"its gain is {gain:.0e}")
