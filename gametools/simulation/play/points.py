"""The final policy of a run with continuous states, for a `FinalPolicy` to ask at every step."""

from typing import Any, NamedTuple

import numpy as np

from gametools.arrays import Floats
from gametools.games.spec import Spec
from gametools.jit import compiled
from gametools.simulation.by_points import ByMemory, ByRegion
from gametools.simulation.region_world import RegionWorld
from gametools.tables.index import Index
from gametools.tables.partitions import Grid, Tree


class Standing(NamedTuple):
    """In place of a world that stands at this point."""

    here: Floats

    def point(self, out: Floats) -> None:
        out[:] = self.here


@compiled
class RegionPlay(NamedTuple):
    """The row of the region in which the world stands. The last row is for unplayed ones."""

    partition: Grid | Tree
    played: Index
    own_rows: Floats
    joint_rows: Floats
    here: Floats  # Workspace.

    def write(self, world: Any, key: int, own: Floats, joint: Floats) -> bool:
        world.point(self.here)
        row = self.played.find(self.partition.key_at(self.here))
        for player in range(len(own)):
            for action in range(own.shape[1]):
                own[player, action] = self.own_rows[row, player, action]
        for cell in range(len(joint) if row >= 0 else 0):
            joint[cell] = self.joint_rows[row, cell]
        return row >= 0


class MemoryPlay(NamedTuple):
    """The solution of the game at the world's own point."""

    partition: Grid | Tree
    memory: ByMemory

    def write(self, world: Any, key: int, own: Floats, joint: Floats) -> bool:
        world.point((points := np.zeros((1, len(self.memory.spec.bounds))))[0])
        solution = self.memory.solutions(points)
        own[:], joint[:] = self.memory.strategies(solution)[0], solution[0, : len(joint)]
        return True


def point_play(source: ByRegion | ByMemory, joint_rows: Floats) -> RegionPlay | MemoryPlay:
    if isinstance(source, ByMemory):
        return MemoryPlay(source.regions.partition, source)
    regions = source.regions
    here = np.zeros(len(regions.bounds))
    return RegionPlay(regions.partition, source.played, source.rows, joint_rows, here)


def keyed_for(play: object, world: Any, spec: Spec) -> Any:
    """The world, with the regions of `play` for its keys if it has any."""
    has_regions = isinstance(play, RegionPlay | MemoryPlay)
    return RegionWorld.of(world, spec, play.partition) if has_regions else world  # type: ignore[attr-defined]
