"""The rules of pursuit: how the pieces move, what is paid, and what hunters see."""

import itertools
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from gametools.arrays import Bools, Floats, Ints
from gametools.games.spec import ENDED, RUNNING
from gametools.jit import compiled
from gametools.jit.intrinsics import unsigned
from gametools.sampling import below, draw

ACTIONS = "UP", "LEFT", "RIGHT", "DOWN", "STOP"
RIGHTWARD = 0, -1, 1, 0, 0
DOWNWARD = -1, 0, 0, 1, 0
PRIZE = 100.0


@compiled
class PursuitWorld(NamedTuple):
    """The hunters and the prey, which together are the *pieces*, on a square grid.

    Its cells are numbered y * size + x, from the top left. A situation has each piece's cell as one
    digit.
    """

    cells: Ints  # Each hunter's, then the prey's.
    wanted: Ints  # Workspace: where each hunter is going.
    first_cells: Ints
    moves: Ints  # (cells, actions) where an action leads, or -1 off the grid
    x: Ints  # (cells,)
    y: Ints
    potential: Floats  # By the sum of distances.
    chances: Floats  # Of the prey's moves.
    size: int
    discount: float
    sees_offsets: bool
    all_bounce: bool
    random_starts: bool

    def reset(self, rng: Generator) -> int:
        for piece in range(len(self.cells)):
            self.cells[piece] = self.first_cells[piece]
        while self.random_starts:
            for hunter in range(len(self.wanted)):
                self.cells[hunter] = below(len(self.x), rng)
            if self.is_start():
                break
        return self.key()

    def step(self, actions: Ints, rewards: Floats, rng: Generator) -> tuple[int, int]:
        return self.resolve(actions, draw(self.chances, rng), rewards)

    def resolve(self, actions: Ints, chance: int, rewards: Floats) -> tuple[int, int]:
        hunters = len(actions)
        before = self.potential[self.total_distance()]
        self.move_hunters(actions)
        if len(self.chances) > 1 and self.total_distance() > hunters:
            flight = self.moves[self.cells[hunters], chance]
            if flight >= 0 and self.occupants(flight) == 0:
                self.cells[hunters] = flight
        distance = self.total_distance()
        caught = distance == hunters
        reward = (PRIZE if caught else self.discount * self.potential[distance]) - before
        for hunter in range(hunters):
            rewards[hunter] = reward
        return self.key(), ENDED if caught else RUNNING

    def move_hunters(self, actions: Ints) -> None:
        """Move each hunter, unless they bounce."""
        hunters = len(actions)
        for hunter in range(hunters):
            self.wanted[hunter] = self.moves[unsigned(self.cells[hunter]), actions[hunter]]
        # A hunter who bounces may block another, so repeat until nobody does.
        for _ in range(hunters):
            bouncing = self.bouncing()
            if not bouncing:
                break
            if self.all_bounce:
                return
            for hunter in range(hunters):
                if bouncing >> hunter & 1:
                    self.wanted[hunter] = self.cells[hunter]
        for hunter in range(hunters):
            self.cells[hunter] = self.wanted[hunter]

    def bouncing(self) -> int:
        """A bit for each hunter whose move is blocked."""
        hunters, bits = len(self.wanted), 0
        for hunter in range(hunters):
            blocked = self.wanted[hunter] < 0 or self.wanted[hunter] == self.cells[hunters]
            bits |= 1 << hunter if blocked else 0
            for other in range(hunter):
                bits |= 1 << hunter | 1 << other if self.wanted[other] == self.wanted[hunter] else 0
        return bits

    def occupants(self, cell: int) -> int:
        """The number of pieces on a cell."""
        count = 0
        for piece in range(len(self.cells)):
            count += 1 if self.cells[piece] == cell else 0
        return count

    def is_start(self) -> bool:
        """Whether all pieces stand apart, and the prey is not yet caught."""
        apart = True
        for piece in range(len(self.cells)):
            apart &= self.occupants(self.cells[piece]) == 1
        return apart and self.total_distance() > len(self.wanted)

    def offset(self, hunter: int) -> tuple[int, int]:
        """How far a hunter is to the right of the prey, and how far below it."""
        cell, prey = unsigned(self.cells[hunter]), unsigned(self.cells[len(self.wanted)])
        return self.x[cell] - self.x[prey], self.y[cell] - self.y[prey]

    def total_distance(self) -> int:
        """The sum of the hunters' distances from the prey, in moves."""
        total = 0
        for hunter in range(len(self.wanted)):
            right, down = self.offset(hunter)
            total += abs(right) + abs(down)
        return total

    def key(self) -> int:
        """Each hunter's observation, as one digit in base (2 size - 1) squared."""
        span, key = 2 * self.size - 1, 0
        for hunter in range(len(self.wanted)):
            right, down = self.offset(hunter)
            offset = (down + self.size - 1) * span + right + self.size - 1
            key = key * span * span + (offset if self.sees_offsets else abs(right) + abs(down))
        return int(key)

    def observe(self, key: int, own: Ints, legal: Bools) -> None:
        for hunter in range(len(own) - 1, -1, -1):
            key, own[hunter] = divmod(key, (2 * self.size - 1) ** 2)

    def describe(self, key: int) -> str:
        own = np.zeros_like(self.wanted)
        self.observe(key, own, np.ones(0, bool))
        if not self.sees_offsets:
            return f"distances {', '.join(map(str, own))}"
        downs, rights = np.array(divmod(own, 2 * self.size - 1)) - (self.size - 1)
        return f"from the prey: {', '.join(map(_offset_text, rights, downs))}"

    def situation(self) -> int:
        situation = 0
        for piece in range(len(self.cells)):
            situation = situation * len(self.x) + self.cells[piece]
        return int(situation)

    def enter(self, situation: int) -> int:
        for piece in range(len(self.cells) - 1, -1, -1):
            situation, self.cells[piece] = divmod(unsigned(situation), len(self.x))
        return self.key()

    def starts(self) -> Iterator[int]:
        anywhere = itertools.permutations(range(len(self.x)), len(self.wanted))
        for hunters in anywhere if self.random_starts else [self.first_cells[:-1]]:
            self.cells[:] = *hunters, self.first_cells[-1]
            if self.is_start():
                yield self.situation()


def _offset_text(right: int, down: int) -> str:
    vertical = f"{abs(down)} {'down' if down > 0 else 'up'}" if down else ""
    horizontal = f"{abs(right)} {'right' if right > 0 else 'left'}" if right else ""
    return f"{vertical} {horizontal}".strip()
