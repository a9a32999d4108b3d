"""Whole training runs in which the scenario or the learner is plain Python.

A scenario's peer is its own `step`, called with no learner.
"""

import runpy
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

import gametools as gt
from benchmarks.harness import Row, seconds

STEPS, FORAGING_STEPS, COMPILING_STEPS = 200_000, 25_000, 20_001
FORAGING = "lbforaging:Foraging-5x5-2p-1f-v3"
OPTIMIST = runpy.run_path(str(Path(__file__).parents[1] / "examples" / "my_learner.py"))["Optimist"]


class Lift(gt.SimpleScenario):
    spec = gt.Spec(actions=[2, 2])

    def reset(self, rng: Any) -> int:
        return 0

    def step(self, level: int, actions: tuple[int, ...], rng: Any) -> Any:
        level += all(actions)
        return level, [10 * (level == 3) - action for action in actions], level == 3


class Random(gt.SimpleLearner):
    """As little as a learner can do, so that nearly all the time is ours."""

    def begin(self, spec: gt.Spec, player: int) -> None:
        pass

    def act(self, view: Any, rng: Any) -> int:
        return view.legal[int(rng.random() * len(view.legal))]

    def update(self, view: Any, outcome: Any) -> None:
        pass

    def policy(self, view: Any) -> list[int]:
        return [1] * len(view.legal)


def rows() -> Iterator[Row]:
    work, ours = "TCCLA on a tiny SimpleScenario", training(Lift, "tccla", STEPS)
    yield Row(work, "step", ours, "Its step alone", seconds(lift_alone, count=STEPS))
    for learner, scenario in (OPTIMIST, "soccer"), (OPTIMIST, "pursuit"), (Random, "pursuit"):
        work, ours = f"{learner.__name__} on {scenario}", training(scenario, learner, STEPS)
        yield Row(work, "step", ours)
    if find_spec("lbforaging"):
        ours = training(f"gymnasium:{FORAGING}", "independent-q", FORAGING_STEPS)
        theirs = seconds(foraging_alone, count=FORAGING_STEPS, repeats=1)
        yield Row("Independent Q on level-based foraging", "step", ours, "Its step alone", theirs)


def training(scenario: object, learner: object, steps: int) -> float:
    """One timed run, after the shortest that is sure to compile."""
    lengths = iter([COMPILING_STEPS, steps])
    return seconds(
        lambda: gt.simulate(scenario, learner, steps=next(lengths)), count=steps, repeats=1
    )


def lift_alone() -> None:
    step = Lift().step
    for _ in range(STEPS):
        step(1, (1, 0), None)


def foraging_alone() -> None:
    import gymnasium

    env = gymnasium.make(FORAGING, disable_env_checker=True)
    env.reset(seed=0)
    for actions in np.random.default_rng(0).integers(6, size=(FORAGING_STEPS, 2)).tolist():
        if env.step(actions)[2]:
            env.reset()
