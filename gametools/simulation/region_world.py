"""A world of continuous states, as one whose keys are the regions of a grid or a tree."""

from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from gametools.arrays import Bools, Floats, Ints
from gametools.games.bounds import corners
from gametools.games.spec import ENDED, Spec
from gametools.jit import compiled
from gametools.tables.partitions import Grid, Tree


@compiled
class RegionWorld(NamedTuple):
    """Every player observes the region, and may take every action."""

    world: Any
    partition: Grid | Tree
    here: Floats  # The point. That at which an episode ends is not asked for.
    low: Floats
    high: Floats

    @staticmethod
    def of(world: Any, spec: Spec, partition: Grid | Tree) -> "RegionWorld":
        return RegionWorld(world, partition, np.zeros(len(spec.bounds)), *corners(spec.bounds))

    def reset(self, rng: Generator) -> int:
        self.world.reset(rng)
        return self.region()

    def step(self, actions: Ints, rewards: Floats, rng: Generator) -> tuple[int, int]:
        _, status = self.world.step(actions, rewards, rng)
        return 0 if status == ENDED else self.region(), status

    def region(self) -> int:
        self.world.point(self.here)
        for axis in range(len(self.here)):
            if not self.low[axis] <= self.here[axis] <= self.high[axis]:
                raise IndexError("a point is NaN or out of bounds")
        return self.partition.key_at(self.here)

    def point(self, out: Floats) -> None:
        for axis in range(len(out)):
            out[axis] = self.here[axis]

    def observe(self, key: int, own: Ints, legal: Bools) -> None:
        pass

    def describe(self, key: int) -> str:
        return f"region {key}"
