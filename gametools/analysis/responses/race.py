"""The search for one player's better response. It needs only to play whole episodes.

The player explores while the others keep to their policies. Responses are planned or fitted on that
log, and raced on shared seeds. Nothing here need be right: the winner's gain is measured afresh.
"""

import math
from dataclasses import dataclass
from random import Random

import numpy as np

from gametools.analysis.responses.fitted import fitted_responses
from gametools.analysis.responses.log import Choices, Log
from gametools.analysis.responses.planned import PlannedResponse, Table
from gametools.analysis.responses.steered import steered_responses
from gametools.simulation.play.arena import Arena, Move, Response, Sight, Switch
from gametools.simulation.play.usual import UsualPlay

_ROUNDS, _FITTING_ROUNDS = 12, (3, 7)
_EXPLORING = 0.75  # Of a player's steps. The rest go to the race.
_RECURRING, _FAMILIAR = 1.5, 100  # Rows for each view: enough to plan, and so many that it will do.
_CAUTION = 1.5
_MOST_FITTED_ROWS = 40_000


@dataclass
class _Explorer:
    """It follows a guide, or else the player's policy, and takes random actions at some rate."""

    player: int
    guide: Response | None
    rate: float
    luck: Random

    def switch(self, sight: Sight) -> Switch | None:
        if self.luck.random() < self.rate:
            return Switch(self.luck.choice(sight.legal), 0.0)
        return self.guide.switch(sight) if self.guide else None


def better_response(usual: UsualPlay, player: int, until: int) -> Response | None:
    """The best that is found before the arena's count of steps reaches `until`, if any is."""
    arena, log = usual.arena, Log(player, usual.arena.spec, usual.arena.team.is_correlated)
    for episode in usual.episodes:
        log.add(episode.moves)
    if not (rows := log.choices()):
        return None
    # From about one random action an episode, which keeps play near the guide's, to half of them.
    rates = np.geomspace(min(len(usual.episodes) / len(rows.actions), 0.2), 0.5, 3).tolist()
    start, luck = arena.steps, Random(arena.new_seed())
    fitted: list[Response] = []
    for turn in range(_ROUNDS):
        guides: list[Response | None] = [None, *fitted]
        if turn and _recurs(log, rows, _RECURRING):
            table = Table(log, rows, is_timed=False)
            guides += [table.response(0), *[table.explorer(arena.rng)] * 2]
        while arena.steps < start + _EXPLORING * (until - start) * (turn + 1) / _ROUNDS:
            rate = luck.choice(rates if turn else [*rates, 1.0])
            moves: list[Move] = []
            arena.episode(
                arena.new_seed(), _Explorer(player, luck.choice(guides), rate, luck), moves
            )
            log.add(moves)
        rows = log.choices() or rows
        if turn in _FITTING_ROUNDS:
            fitted = _fitted(arena, log, rows)[:-1] or fitted  # The last seldom switches.
    return _race(arena, _candidates(arena, log, rows), until)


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


def _candidates(arena: Arena, log: Log, rows: Choices) -> list[Response]:
    """The simplest come first, and win any tie."""
    planned: list[PlannedResponse] = []
    if _recurs(log, rows, _RECURRING):
        table = Table(log, rows, is_timed=False)
        planned = [table.response(_CAUTION), table.response(0)]
        if rows.steps.any() and _has_deadline(arena, rows):
            timed = (Table(log, rows, is_timed=True, recalls=own) for own in (False, True))
            planned += [table.response(_CAUTION) for table in timed]
    distinct = {
        frozenset(
            (place, own.is_timed, own.recalls, one.action) for place, one in own.switches.items()
        ): own
        for own in planned
        if own.switches
    }
    return [*distinct.values(), *_fitted(arena, log, rows)]


def _fitted(arena: Arena, log: Log, rows: Choices) -> list[Response]:
    if _recurs(log, rows, _FAMILIAR):
        return []
    rows = Choices._make(column[-_MOST_FITTED_ROWS:] for column in rows)
    return [*steered_responses(log, rows, arena.rng), *fitted_responses(log, rows, arena.rng)]


def _race(arena: Arena, candidates: list[Response], until: int) -> Response | None:
    """Successive halving: each round plays all that are left on the same seeds, and drops half."""
    totals = dict.fromkeys(range(len(candidates)), 0.0)
    while len(totals) > 1:
        end = arena.steps + (until - arena.steps) / math.ceil(math.log2(len(totals)))
        while arena.steps < end:
            seed = arena.new_seed()
            for place in totals:
                totals[place] += arena.episode(seed, candidates[place])[candidates[place].player]
        ranked = sorted(totals, key=lambda place: (-totals[place], place))
        totals = {place: totals[place] for place in ranked[: (len(ranked) + 1) // 2]}
    return candidates[min(totals)] if totals else None
