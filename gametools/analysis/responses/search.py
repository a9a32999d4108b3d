"""The search for one player's better responses. It needs only to play whole episodes.

The player explores while the others keep to their policies, and responses are planned or fitted on
that log. Nothing here need be right: they are raced, and the winner's gain is measured afresh.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from random import Random

import numpy as np

from gametools.analysis.responses.fitted import Fit
from gametools.analysis.responses.log import Choices, Log
from gametools.analysis.responses.planned import PlannedResponse, Table
from gametools.analysis.responses.steered import steered_responses
from gametools.games.policy.answers import Chances, evenly
from gametools.simulation.play.arena import Arena
from gametools.simulation.play.moves import Play, Response, Sight
from gametools.simulation.play.usual import UsualPlay

_ROUNDS, _STEERING_ROUND = 20, 6
_HANDED_OVER = 5  # The round from which learned responses guide nearly all exploring.
_UPDATES = 33  # Of the network, by the root of the steps. Fewer leave a small log half learned.
_RECURRING, _FAMILIAR = 1.5, 100  # Rows for each view: enough to plan, and so many that it will do.
_CAUTION = 1.5
_WILDEST = 0.5, 0.2  # The highest rate of random actions, in the first round and halfway.


@dataclass
class _Explorer(Response):
    """It follows a guide, or else the player's policy, and takes random actions at some rate."""

    player: int
    guide: Response | None
    rate: float
    luck: Random

    def __post_init__(self) -> None:
        self.stand_in = self.guide.stand_in if self.guide else None

    def choose(self, sight: Sight) -> Chances:
        if self.luck.random() < self.rate:
            return evenly([self.luck.choice(sight.legal)], len(sight.usual))
        return self.guide.choose(sight) if self.guide else sight.usual


class Search:
    """One player's log, and what has been learned from it. It can be taken further."""

    def __init__(self, usual: UsualPlay, player: int, guides: Sequence[Response]) -> None:
        self.usual, self.player, self.known = usual, player, [None, *guides]
        self.log = Log(player, usual.arena.spec, usual.arena.team.is_correlated)
        for episode in usual.episodes:
            self.log.add(episode.moves)
        self._fit: Fit | None = None
        self._steered: list[Response] = []
        self._rounds, self._length = 0, usual.length

    def responses(self, until: int) -> list[Response]:
        """Explore until the arena's count of steps is `until`. The simplest ones come first."""
        arena, log, start = self.usual.arena, self.log, self.usual.arena.steps
        if not (rows := log.choices()):
            return []
        updates = int(_UPDATES * (until - start) ** 0.5 / _ROUNDS)
        for turn in range(_ROUNDS):
            if arena.steps >= (end := start + (until - start) * (turn + 1) / _ROUNDS):
                continue
            self._explore(rows, end)
            rows = log.choices() or rows
            if _recurs(log, rows, _FAMILIAR):
                self._fit, self._steered = None, []
                continue
            self._fit = self._fit or Fit(log, rows, arena.rng)
            self._fit.learn(rows, updates, 1.05 - turn / _ROUNDS)
            if self._rounds == _STEERING_ROUND:
                self._steered = steered_responses(log, rows, arena.rng)
        if not self._fit:
            return _planned(arena, log, rows)
        steered = steered_responses(log, rows, arena.rng)
        return [*_planned(arena, log, rows), *steered, *self._fit.responses(rows)]

    def _explore(self, rows: Choices, until: float) -> None:
        arena, log = self.usual.arena, self.log
        learned = [*(self._fit.responses() if self._fit else ()), *self._steered]
        if self._rounds and _recurs(log, rows, _RECURRING):
            table = Table(log, rows, is_timed=False)
            learned += [table.response(0), *[table.explorer(arena.rng)] * 2]
        unlearned = max(1 - self._rounds / _HANDED_OVER, 0.1) if learned else 1
        # From about one random action an episode, which keeps play near the guide's.
        wildest = np.interp(self._rounds, (0, _ROUNDS / 2), _WILDEST)
        rates = np.geomspace(min((rows.onward == 0).mean(), 0.2), wildest, 3).tolist()
        rates += [1.0] * (not self._rounds)
        while arena.steps < until:
            plays, before = [], arena.steps
            for seed in arena.new_seeds(until, self._length):
                luck = Random(seed)
                guide = luck.choice(self.known if luck.random() < unlearned else learned)
                plays.append(
                    Play(seed, _Explorer(self.player, guide, luck.choice(rates), luck), [])
                )
            arena.play(plays)
            self._length = max(self.usual.length, (arena.steps - before) / len(plays))
            for play in plays:
                log.add(play.moves or ())
        self._rounds += 1


def _recurs(log: Log, rows: Choices, times: float) -> bool:
    """A player at rest sees one view again and again, but a plan needs it in other episodes too."""
    meetings = len(np.unique(rows.episodes * len(log.views) + rows.views))
    return min(len(rows.actions) / times, meetings / _RECURRING) >= len(log.views)


def _has_deadline(arena: Arena, rows: Choices) -> bool:
    """Many environments report their time limit as an ordinary end, so those count too."""
    if rows.timed_out.any():
        return arena.horizon == arena.spec.max_steps
    ends = rows.steps[rows.onward == 0]
    return bool((ends == ends.max()).mean() > 0.5)


def _planned(arena: Arena, log: Log, rows: Choices) -> list[Response]:
    planned: list[PlannedResponse] = []
    if _recurs(log, rows, _RECURRING):
        table = Table(log, rows, is_timed=False)
        planned = [table.response(_CAUTION), table.response(0)]
        if rows.steps.any():
            heeded = [(False, True)] + [(True, False), (True, True)] * _has_deadline(arena, rows)
            planned += [Table(log, rows, *own).response(_CAUTION) for own in heeded]
    distinct = {
        frozenset(
            (place, own.is_timed, own.recalls, one) for place, one in own.switches.items()
        ): own
        for own in planned
        if own.switches
    }
    return [*distinct.values()]
