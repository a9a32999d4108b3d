"""What a response does: where it first leaves the policy, and what it gains from there on."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np

from gametools.analysis.gains.deviation import Deviation, replaced_by
from gametools.games.bounds import point_text
from gametools.games.policy.answers import OwnAction
from gametools.games.policy.observations import key_of, observation_text
from gametools.games.spec import Spec
from gametools.intervals import half_width
from gametools.scenarios.adapters.environment import Turn
from gametools.simulation.play.moves import Move
from gametools.simulation.play.team import seen_by
from gametools.simulation.play.usual import turn_key
from gametools.solvers.markov.solved_play import MOST_DEPARTURES, SURE

_MOST_STEPS = 30_000  # That are looked at.
_LEAST_EPISODES = 8  # For a situation to stand alone. Others are pooled by their actions.


class Situation(NamedTuple):
    """One way in which a response first leaves the policy."""

    observation: Any
    shown: Any  # The same, or the library's words for it.
    usual: int  # `MIX` if the policy mixes there.
    action: int
    gain: float  # From there on. NaN if the policy's episodes went elsewhere.
    margin: float = 0.0
    step: int | None = None  # From 1, if it always comes at the same one.
    share: float = np.nan  # Of the episodes that were played.
    is_example: bool = False  # Whether it stands for other observations too.

    def deviation(self, spec: Spec, player: int, has_one_state: bool = False) -> Deviation:
        """It goes by the step only if nearly all episodes leave the policy just so."""
        state = None if has_one_state else observation_text(self.shown)
        step = self.step if self.share > SURE and not self.is_example else None
        return Deviation.of(spec, player, self.usual, self.action, state, step)


class _Departure(NamedTuple):
    turn: Turn
    step: int
    gain: float


class Departures:
    """Show it pairs of episodes that share their luck: the policy's, and the response's."""

    def __init__(self, player: int, spec: Spec) -> None:
        self.player, self.discount, self._bounds = player, spec.discount, spec.bounds
        self._found: dict[tuple[Hashable, int, int], list[_Departure]] = defaultdict(list)
        self._episodes = self._steps = self._choices = self._changed = 0
        self.has_one_state = True  # Whether all that counts is one turn, which is always the same.
        self._start: Hashable = None

    @property
    def wants_more(self) -> bool:
        return self._steps < _MOST_STEPS

    @property
    def changed(self) -> float:
        """The share of the response's choices that the policy would not have made."""
        return self._changed / max(self._choices, 1)

    def add(self, kept: Sequence[Move], switched: Sequence[Move], gain: float) -> None:
        player, has_left = self.player, False
        self._episodes, self._steps = self._episodes + 1, self._steps + len(switched)
        if self.has_one_state:
            self._start = self._start or turn_key(switched[0].turn)
            self.has_one_state = len(switched) == 1 and turn_key(switched[0].turn) == self._start
        for step, (turn, chances, usual, actions, _, _) in enumerate(switched):
            self._choices += len(turn.legal[player]) > 1
            old, new = usual[player], actions[player]
            # Another policy's continuous action has the same number, and so no name.
            if old == new and (type(new) is not OwnAction or np.array_equal(old.sent, new.sent)):  # type: ignore[attr-defined]
                continue
            self._changed += 1
            is_first, has_left = not has_left, True
            if is_first and old != new:
                is_paired = step < len(kept) and turn_key(kept[step].turn) == turn_key(turn)
                weight = self.discount**step
                later = gain / weight if is_paired and weight else np.nan
                replaced = replaced_by(int(new), chances[player])
                self._found[key_of(turn.observations[player]), replaced, int(new)].append(
                    _Departure(turn, step + 1, later)
                )

    def situations(self) -> list[Situation]:
        """Those that make up the most of the gain."""
        groups: dict[tuple[Hashable, int, int], list[_Departure]] = defaultdict(list)
        for (view, *actions), own in sorted(self._found.items(), key=lambda pair: -len(pair[1])):
            groups[view if len(own) >= _LEAST_EPISODES else None, *actions] += own  # type: ignore[index]
        gains = [one.gain for own in groups.values() for one in own if not np.isnan(one.gain)]
        surprise = float(np.ptp(gains or [0]))  # What came in one may be waiting in the others.
        found = [self._situation(own, *key[1:], surprise) for key, own in groups.items()]
        found = [own for own in found if not own.gain <= 0] or found
        return sorted(found, key=lambda own: -own.share * np.nan_to_num(own.gain, nan=1e-9))[
            :MOST_DEPARTURES
        ]

    def _situation(
        self, group: list[_Departure], usual: int, action: int, surprise: float
    ) -> Situation:
        gains = np.array([own.gain for own in group if not np.isnan(own.gain)])
        gain = margin = np.nan
        if len(gains) > 1:
            gain, margin = gains.mean(), float(half_width(gains, 1, surprise))
        (turn, step, _), player = group[0], self.player
        is_example = len({key_of(own.turn.observations[player]) for own in group}) > 1
        when = step if all(own.step == step for own in group) else None
        share = len(group) / self._episodes
        seen, shown = turn.observations[player], seen_by(turn, player)
        shown = shown if turn.point is None else point_text(turn.point.tolist(), self._bounds)
        return Situation(seen, shown, usual, action, gain, margin, when, share, is_example)
