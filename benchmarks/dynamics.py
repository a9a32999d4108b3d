"""The flow of learning in the dilemma with memory, against taking every step in NumPy."""

from collections.abc import Iterator
from functools import cache

import numpy as np

import gametools as gt
from benchmarks.harness import Row, require, seconds
from gametools.studies.papers.experiments.dilemma_basins import dilemma

MODEL = dilemma(1.5, -0.2, 0.99)
MOVES = MODEL.transitions.toarray().reshape(4, 2, 2, 4)
ALPHA, EPSILON, TEMPERATURE, STEPS = 0.01, 0.01, 0.3, 500
PEER = "NumPy, a step at a time"


def rows() -> Iterator[Row]:
    starts = np.random.default_rng(2024).random((1_000, 2, 4, 2))
    flow = gt.learning_dynamics(MODEL, EPSILON, starts=starts)
    ends = [np.argmax(end.policy, 2).tobytes() if end.at_rest else None for end in flow.ends]
    require([ends[k] for k in flow.end_of] == list(map(_end, starts)), "a start ends elsewhere")
    ours = seconds(lambda: gt.learning_dynamics(MODEL, EPSILON, starts=starts), count=len(starts))
    theirs = seconds(lambda: list(map(_end, starts)), count=len(starts), repeats=1)
    yield Row("Epsilon-greedy", "start", ours, PEER, theirs, "all 1,000 ends agree")

    def smooth() -> gt.LearningDynamics:
        return gt.learning_dynamics(MODEL, 0, TEMPERATURE, starts=starts, steps=STEPS)

    gap = abs(smooth().path(0).q[-1] - _smoothly(starts[0])).max()
    require(gap < 1e-9, "the values differ")
    ours = seconds(smooth, count=len(starts) * STEPS)
    theirs = seconds(lambda: _smoothly(starts[0]), count=STEPS)
    yield Row("Boltzmann", "step", ours, PEER, theirs, agreement=f"values within {gap:.0e}")


def _worth(play: np.ndarray) -> np.ndarray:
    joint = play[0][:, :, None] * play[1][:, None]
    chain, paid = np.einsum("sab,sabt->st", joint, MOVES), (MODEL.rewards * joint[:, None])
    values = np.linalg.solve(np.eye(4) - MODEL.discount * chain, paid.sum(axis=(2, 3)))
    q = MODEL.rewards + MODEL.discount * np.moveaxis(MOVES @ values, 3, 1)
    return np.array([(q[:, 0] * play[1][:, None]).sum(2), (q[:, 1] * play[0][..., None]).sum(1)])


@cache
def _greedy_worth(choices: bytes) -> np.ndarray:
    greedy = np.eye(2)[np.frombuffer(choices, np.int64).reshape(2, 4)]
    return _worth((1 - EPSILON) * greedy + EPSILON / 2)


def _end(q: np.ndarray) -> bytes | None:
    for _ in range(3_000):
        worth = _greedy_worth(choices := q.argmax(axis=2).tobytes())
        if worth.argmax(axis=2).tobytes() == choices:
            return choices
        q = q + ALPHA * (worth - q)
    return None


def _smoothly(q: np.ndarray) -> np.ndarray:
    for _ in range(STEPS):
        weights = np.exp((q - q.max(axis=2, keepdims=True)) / TEMPERATURE)
        q = q + ALPHA * (_worth(weights / weights.sum(axis=2, keepdims=True)) - q)
    return q
