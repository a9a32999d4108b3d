"""Three games whose states are points of the box [-1, 1]^d.

After each move, every coordinate gets Gaussian noise and is clipped to the box. The point is then
judged. An episode starts anywhere that does not end one. *Idle* coordinates come last: they are
drawn afresh at each step, and affect nothing.
"""

import math
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.random import Generator

from gametools.arrays import Bools, Floats, Ints
from gametools.games.spec import ENDED, RUNNING, Spec
from gametools.jit import compiled
from gametools.settings import Settings, setting

PUSH, CHASE, MEET = range(3)
EDGE, TARGET = 0.9, 0.2  # Of push.
CAUGHT, ESCAPED = 0.15, 0.95  # Of chase.
TOGETHER = 0.15  # Of meet.
_COSINES, _SINES = (math.cos(0.5), 1.0, math.cos(0.5)), (-math.sin(0.5), 0.0, math.sin(0.5))
_RUN_X, _RUN_Y = (0.08, 0.0, -0.08, 0.0), (0.0, 0.08, 0.0, -0.08)


@compiled
class BoxWorld(NamedTuple):
    """One class for the three games, so that they share their machine code."""

    game: int
    x: Floats  # A coordinate for each player, and then the idle ones.
    noise: float

    def reset(self, rng: Generator) -> int:
        while True:
            for axis in range(len(self.x)):
                self.x[axis] = 2 * rng.random() - 1
            if not self.outcome()[1]:
                return 0

    def step(self, actions: Ints, rewards: Floats, rng: Generator) -> tuple[int, int]:
        x = self.x
        self.drift(actions)
        for axis in range(len(actions)):
            x[axis] = min(1.0, max(-1.0, x[axis] + self.noise * rng.standard_normal()))
        for axis in range(len(actions), len(x)):
            x[axis] = 2 * rng.random() - 1
        reward, ended = self.outcome()
        for player in range(len(rewards)):
            rewards[player] = reward if player == 0 or self.game == MEET else 0.0 - reward
        return 0, ENDED if ended else RUNNING

    def drift(self, actions: Ints) -> None:
        x = self.x
        if self.game == PUSH:
            x[1] += 0.2 * (actions[0] - 1) + 0.1 * (actions[1] - 1)
            x[0] += 0.2 * x[1]
        elif self.game == CHASE:
            cosine, sine = _COSINES[actions[0]], _SINES[actions[0]]
            across, ahead = cosine * x[0] - sine * x[1], sine * x[0] + cosine * x[1] - 0.16
            x[0], x[1] = across + _RUN_X[actions[1]], ahead + _RUN_Y[actions[1]]
        else:
            for player in range(len(actions)):
                x[player] += 0.1 * (actions[player] - 1)

    def outcome(self) -> tuple[float, bool]:
        """The first player's reward for arriving here, and whether that ends the episode."""
        x = self.x
        if self.game == PUSH:
            return (-1.0, True) if abs(x[0]) > EDGE else (-0.1 * abs(x[0] - TARGET), False)
        if self.game == CHASE:
            gap = math.sqrt(x[0] * x[0] + x[1] * x[1])
            return (1.0, True) if gap < CAUGHT else (0.0, gap > ESCAPED)
        spread = max(x[0], x[1], x[2]) - min(x[0], x[1], x[2])
        return (1.0, True) if spread < TOGETHER else (0.0, False)

    def point(self, out: Floats) -> None:
        for axis in range(len(out)):
            out[axis] = self.x[axis]

    def observe(self, key: int, own: Ints, legal: Bools) -> None:
        pass

    def describe(self, key: int) -> str:
        return "a continuous state"


@dataclass(frozen=True)
class BoxGame(Settings):
    idle: int = setting(0, "Further coordinates, which affect nothing", within=(0, 16))
    noise: float = setting(0.02, "Deviation of the noise on each coordinate", within=(0, 1))
    max_steps: int = setting(30, "Steps after which an episode is cut", within=(1, 10**9))
    discount: float = setting(0.9, "Discount factor", within=(0, 1))

    game: ClassVar[int]
    coordinates: ClassVar[tuple[str, ...]]
    facts: ClassVar[dict[str, Any]]  # The rest of its spec.
    usual_learner: ClassVar[str] = "tbcl"

    @property
    def spec(self) -> Spec:
        names = *self.coordinates, *(f"idle{k + 1}" for k in range(self.idle))
        return Spec(
            **self.facts,
            discount=self.discount,
            max_steps=self.max_steps,
            length=100_000,
            unit="steps",
            bounds=dict.fromkeys(names, (-1, 1)),
        )

    def start(self) -> BoxWorld:
        return BoxWorld(self.game, np.zeros(len(self.coordinates) + self.idle), self.noise)


@dataclass(frozen=True)
class Push(BoxGame):
    """Continuous and zero-sum: keep a cart near its target, against a weaker push."""

    game, coordinates = PUSH, ("x", "v")
    facts: ClassVar[dict[str, Any]] = {
        "players": ("Driver", "Wind"),
        "actions": [("left", "none", "right")] * 2,
        "zero_sum": True,
    }


@dataclass(frozen=True)
class Chase(BoxGame):
    """Continuous and zero-sum: a fast pursuer who turns slowly, and a nimble evader."""

    game, coordinates = CHASE, ("x", "y")
    facts: ClassVar[dict[str, Any]] = {
        "players": ("Pursuer", "Evader"),
        "actions": [("left", "straight", "right"), ("right", "ahead", "left", "back")],
        "zero_sum": True,
    }


@dataclass(frozen=True)
class Meet(BoxGame):
    """Continuous, with a shared reward: three walkers on a line must come together."""

    game, coordinates = MEET, ("x1", "x2", "x3")
    facts: ClassVar[dict[str, Any]] = {
        "players": ("Walker 1", "Walker 2", "Walker 3"),
        "actions": [("left", "stay", "right")] * 3,
        "shared_reward": True,
        "success": "meeting",
    }


NAMED = {"push": Push(), "chase": Chase(), "meet": Meet()}
