"""Whole training runs beside OpenSpiel's tabular Q-learner and a per-step NumPy loop.

Our times are those of `simulate`, with set-up and results, and without diagnostics. The peers cost
the same at every step, so they are timed on shorter runs. Our prediction learner does not: it gets
quicker as its predictors sharpen, and its time is the mean over the paper's length of training.

On the matrix game each side does some work that the other does not. We log returns, and learn the
observer's joint Q-table. OpenSpiel resets its environment after each round.
"""

import importlib.util
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.random import Generator

from benchmarks.harness import Row, require, seconds
from gametools import Run, Spec, classic, simulate
from gametools.arrays import Floats, Ints
from gametools.scenarios.ball import Ball, Offsets

DILEMMA = "prisoners-dilemma"
OUR_ROUNDS, THEIR_ROUNDS = 10_000_000, 5_000
OUR_STEPS, THEIR_STEPS = 500_000, 10_000  # The paper trains for 500,000.
ALPHA, ETA, TEMPERATURE, DISCOUNT, WIND = 0.5, 0.1, 0.05, 0.5, 0.3


def rows() -> Iterator[Row]:
    yield independent_q()
    yield action_prediction(trials=False)
    yield action_prediction(trials=True)


def independent_q() -> Row:
    def ours() -> Run:
        rates: dict[str, Any] = {"alpha": 0.1, "epsilon": 0.2, "final_epsilon": 0.2}
        return simulate(DILEMMA, "independent-q", steps=OUR_ROUNDS, diagnostics=False, **rates)

    time = seconds(ours, count=OUR_ROUNDS, repeats=3)
    row = Row("Independent Q, 2x2 matrix game", "step", time, "OpenSpiel", None)
    if not importlib.util.find_spec("pyspiel"):
        return row
    require((open_spiel_choices() == ours().policy[0].argmax(axis=1)).all(), "the learned actions")
    theirs = seconds(open_spiel_choices, count=THEIR_ROUNDS, repeats=3)
    return replace(row, theirs=theirs, agreement="both learn to defect")


def open_spiel_choices() -> Ints:
    import pyspiel
    from open_spiel.python import rl_environment  # type: ignore[import-untyped]
    from open_spiel.python.algorithms.tabular_qlearner import QLearner  # type: ignore[import-untyped]

    environment = rl_environment.Environment(
        pyspiel.create_matrix_game(*classic(DILEMMA).payoffs.astype(float).tolist())
    )
    agents = [QLearner(player, num_actions=2) for player in range(2)]  # alpha 0.1, epsilon 0.2
    for _ in range(THEIR_ROUNDS):
        start = environment.reset()
        end = environment.step([agent.step(start).action for agent in agents])
        for agent in agents:
            agent.step(end)
    start = environment.reset()
    return np.array([agent.step(start, is_evaluation=True).action for agent in agents])


class BallWithoutTrials(Ball):
    @property
    def spec(self) -> Spec:
        return replace(super().spec, trial_every=0)


def action_prediction(*, trials: bool) -> Row:
    scenario = (Ball if trials else BallWithoutTrials)(wind=WIND)

    def ours(steps: int) -> Run:
        return simulate(scenario, "action-prediction", steps=steps, diagnostics=False)

    run, peer = ours(THEIR_STEPS), NumpyPrediction().trained(trials)
    for state, key in enumerate(run.keys):
        robots, ball = Offsets.of(key)
        rows = peer.q[ROBOTS, np.add(robots, 1), ball + 2]
        require(np.allclose(run.stage_games[state].payoffs, rows, rtol=0, atol=1e-12), "Q")
    return Row(
        work=f"Action prediction, ball with wind{', and its greedy trials' if trials else ''}",
        unit="step",
        ours=seconds(lambda: ours(OUR_STEPS), count=OUR_STEPS),
        peer="per-step NumPy",
        theirs=seconds(lambda: NumpyPrediction().trained(trials), count=THEIR_STEPS, repeats=2),
        agreement="the same Q-values from the same seed",
    )


ROBOTS = np.arange(4)
OWN_REWARDS = np.array([0.3, 0.1, -1.0])
MOVES = np.eye(3)


class NumpyBall:
    def __init__(self, rng: Generator) -> None:
        self.rng, self.robots = rng, np.zeros(4, int)
        self.ball = self.speed = self.top_speed = self.steps = 0

    def step(self, actions: Ints) -> tuple[Floats, bool]:
        moves, gust = actions - 1, self.rng.random()
        top_speed = int(moves.sum())
        self.speed = round((2 * self.top_speed - 4 * top_speed - self.speed) / 5)
        self.ball += (
            self.speed - top_speed + (gust >= 1 - WIND) * (1 if gust >= 1 - WIND / 2 else -1)
        )
        self.robots, self.top_speed, self.steps = self.robots + moves, top_speed, self.steps + 1
        distances, ball = np.abs(self.robots), min(abs(self.ball), 3)
        rewards = OWN_REWARDS[distances] + (0.7, 0.5, 0.2, -1.0)[ball]
        return rewards, ball == 3 or bool(distances.max() == 2)


class NumpyPrediction:
    """The same learner with dense tables, vectorised over the robots, on the same random stream."""

    def __init__(self) -> None:
        self.q = np.zeros((4, 3, 5, 3, 3, 3, 3))
        self.predictors: Floats = np.full((3, 3, 3, 3, 5, 4, 3), 1 / 3)
        # For each robot, the joint actions by its own action and then the others'.
        numbers = np.arange(81).reshape(3, 3, 3, 3)
        self.order = np.array([np.moveaxis(numbers, k, 0).reshape(3, 27) + 81 * k for k in ROBOTS])
        self.others = np.array([np.delete(ROBOTS, k) for k in ROBOTS]).T

    def predicted(self, world: NumpyBall) -> Floats:
        own: Floats = self.predictors[*(world.robots + 1).tolist(), world.ball + 2]
        return own

    def values(self, world: NumpyBall) -> Floats:
        a, b, c = self.predicted(world)[self.others]
        chances = a[:, :, None, None] * b[:, None, :, None] * c[:, None, None, :]
        rows = self.q[ROBOTS, world.robots + 1, world.ball + 2].take(self.order)
        return np.asarray(rows @ chances.reshape(4, 27, 1))[:, :, 0]

    def trained(self, trials: bool) -> "NumpyPrediction":
        rng, wind, trial_rng = np.random.default_rng(0).spawn(3)
        world = NumpyBall(wind)
        for step in range(1, THEIR_STEPS + 1):
            values = self.values(world)
            actions = drawn(np.exp((values - values.max(axis=1)[:, None]) / TEMPERATURE), rng)
            predicted = self.predicted(world)
            predicted += ETA * (MOVES[actions] - predicted)
            cells: Any = ROBOTS, world.robots + 1, world.ball + 2, *actions.tolist()
            targets, fell = world.step(actions)
            if not fell:
                targets += DISCOUNT * (self.predicted(world) * self.values(world)).sum(axis=1)
            self.q[cells] += ALPHA * (targets - self.q[cells])
            if fell or world.steps == 20:
                world = NumpyBall(wind)
            if trials and step % 10 == 0:
                self.trial(trial_rng)
        return self

    def trial(self, rng: Generator) -> None:
        world, fell = NumpyBall(rng), False
        while not fell and world.steps < 20:
            values = self.values(world)
            _, fell = world.step(drawn(values == values.max(axis=1)[:, None], rng))


def drawn(weights: Floats, rng: Generator) -> Ints:
    totals = weights.cumsum(axis=1)
    return np.asarray((totals <= rng.random((4, 1)) * totals[:, 2:]).sum(axis=1))
