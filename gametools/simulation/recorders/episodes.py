"""The length, end and returns of every episode."""

from typing import Annotated, NamedTuple

import numpy as np

from gametools.arrays import Bools, Floats, Ints
from gametools.games.spec import CUT, ENDED, RUNNING, Episodes, Spec
from gametools.jit import compiled
from gametools.tables.index import Index

_FIRST_EPISODES = 30_000  # So that a short run never stops to grow its log.


@compiled
class EpisodeLog(NamedTuple):
    """The last row is the episode under way."""

    episodes: Index
    lengths: Annotated[Ints, "episodes"]
    ended: Annotated[Bools, "episodes"]
    returns: Annotated[Floats, "episodes"]
    max_steps: int
    continuing: bool

    @staticmethod
    def empty(spec: Spec) -> "EpisodeLog":
        spare = min(spec.length, _FIRST_EPISODES)
        return EpisodeLog(
            episodes=Index.empty().holding(np.zeros(1, np.int64), spare),
            lengths=np.zeros(1, np.int64),
            ended=np.zeros(1, bool),
            returns=np.zeros((1, len(spec.shape))),
            max_steps=spec.max_steps,
            continuing=bool(spec.continuing),
        )

    def finished(self) -> int:
        return int(self.episodes.size[0]) - 1

    def add(self, rewards: Floats, status: int) -> int:
        """Count one step. Returns its status, which is CUT if the episode is cut for its length."""
        episode = self.finished()
        self.lengths[episode] += 1
        for player in range(len(rewards)):
            self.returns[episode, player] += rewards[player]
        if status != RUNNING or self.lengths[episode] >= self.max_steps:
            self.ended[episode] = status == ENDED
            self.episodes.row(episode + 1)
            if status == RUNNING and not self.continuing:
                status = CUT
        return status

    def result(self, spec: Spec) -> Episodes:
        done = slice(self.finished())
        ended = self.ended[done].copy()
        lengths = self.lengths[done] - (ended & bool(spec.failure))
        return Episodes(lengths, ended, self.returns[done].copy())
