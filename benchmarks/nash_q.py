"""Nash-Q on grid game 1 with Hu and Wellman's training, against a Python loop over QuantEcon.

Both sides take the first Lemke-Howson equilibrium, and solve a state only when its game has
changed. The loop reads the rules from prepared tables. Our time is the whole of `simulate`.
"""

import random
from collections.abc import Iterator

import numpy as np

from benchmarks.harness import Row, require, seconds
from gametools import MarkovGame, Run, markov_game, simulate
from gametools.arrays import Floats

OUR_STEPS, THEIR_STEPS = 1_000_000, 50_000


def rows() -> Iterator[Row]:
    model = markov_game("grid-game-1", random_starts=True)
    ours = seconds(lambda: _simulate(OUR_STEPS), count=OUR_STEPS, repeats=3)
    theirs, agreement = None, ""
    try:
        their_values = _loop_over_quantecon(model, THEIR_STEPS)[~model.terminal]
    except ImportError:
        pass
    else:
        theirs = seconds(
            lambda: _loop_over_quantecon(model, THEIR_STEPS), count=THEIR_STEPS, repeats=2
        )
        means = _simulate(THEIR_STEPS).details["values"].mean(), their_values.mean()
        agreement = f"mean state value {means[0]:.1f} and {means[1]:.1f} at {THEIR_STEPS:,} steps"
        require(abs(means[0] - means[1]) < 0.05 * means[1], agreement)
    yield Row("Nash-Q, grid game 1", "step", ours, "a loop over QuantEcon", theirs, agreement)


def _simulate(steps: int) -> Run:
    return simulate(
        "grid-game-1",
        "nash-q",
        diagnostics=False,
        steps=steps,
        selection="first",
        random_starts=True,
        epsilon=1,
        final_epsilon=1,
        alpha=1,
        alpha_decay=1,
    )


def _loop_over_quantecon(model: MarkovGame, steps: int) -> Floats:
    """Each state's learned values. A state's tables hold only its legal actions."""
    from quantecon.game_theory import NormalFormGame, lemke_howson

    following = model.transitions.argmax(axis=1).reshape(len(model), *model.shape)
    rewards, successors = [], []
    for state in range(len(model)):
        cells = np.ix_(model.legal[0][state], model.legal[1][state])
        rewards.append(np.moveaxis(model.rewards[state], 0, -1)[cells])
        successors.append(following[state][cells])
    q = [np.zeros_like(table) for table in rewards]
    visits = [np.zeros_like(table) for table in successors]
    values, rng = np.zeros((len(model), 2)), random.Random(0)
    starts = np.flatnonzero(model.start).tolist()
    state = rng.choice(starts)
    for _ in range(steps):
        table = q[state]
        cell = rng.randrange(table.shape[0]), rng.randrange(table.shape[1])
        successor = successors[state][cell]
        visits[state][cell] += 1
        error = rewards[state][cell] + model.discount * values[successor] - table[cell]
        if error[0] or error[1]:
            table[cell] += error / visits[state][cell]
            first, second = lemke_howson(NormalFormGame(table))
            values[state] = second @ (first @ table.reshape(len(first), -1)).reshape(-1, 2)
        state = rng.choice(starts) if model.terminal[successor] else successor
    return values
