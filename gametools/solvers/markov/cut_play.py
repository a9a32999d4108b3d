"""A policy in a game that is cut after so many steps. Values are found backwards from the cut."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from gametools.arrays import Bools, Floats, Ints
from gametools.errors import NoAnswerError
from gametools.games.joint_actions import by_own_action
from gametools.games.markov import MarkovGame
from gametools.solvers.markov.solved_play import (
    SURE,
    Course,
    Departure,
    SolvedPlay,
    largest_parts,
    repeats_of,
)
from gametools.solvers.negligible import beyond_rounding

_MOST_KEPT, _MOST_WORK = 2**24, 2**30  # Choices, and transitions, times steps.
_STEP_WORK = 30_000  # What a step costs apart from its transitions, in transitions.
_LOST_IN_ROUNDING = 1e-17


class TooLongError(NoAnswerError):
    """The cut matters, and there are too many steps before it to go through them all."""


def solved_play(model: MarkovGame, joint: Floats, horizon: int | None) -> SolvedPlay:
    """The play up to a `horizon`. One that is too far off to change any value is dropped."""
    if horizon is None or not can_outlast(model, horizon):
        return SolvedPlay(model, joint)
    if horizon > (most := min(_MOST_KEPT // joint.size * 4, _most_steps(model))):
        raise TooLongError(f"In this game, a cut is counted exactly only up to {most:,} steps.")
    return CutPlay(model, joint, horizon)


def can_outlast(model: MarkovGame, horizon: int) -> bool:
    """Whether some play may go on past so many steps, and still count for more than rounding."""
    if model.discount**horizon < _LOST_IN_ROUNDING:
        return False
    left = (~model.terminal).astype(float)  # The most that the rest of an episode can count for.
    for _ in range(min(horizon, _most_steps(model))):
        left = model.discount * (model.transitions @ left).reshape(len(model), -1).max(axis=1)
        if left.max() < _LOST_IN_ROUNDING:
            return False
    return True


def _most_steps(model: MarkovGame) -> int:
    return int(_MOST_WORK // (model.transitions.nnz + _STEP_WORK))


class _Backwards(NamedTuple):
    """From the first step, but for the arrays with an axis of steps."""

    values: Floats
    sizes: Floats
    gains: Floats  # (steps, states, players)
    q: Floats
    q_sizes: Floats
    losses: Floats  # (steps, states, players) what keeping to the policy for that step costs
    replies: list[Ints]  # For each player, (steps, states, action told): what the response plays.


@dataclass(frozen=True, eq=False)
class CutPlay(SolvedPlay):
    """A best response may count the steps. A stage game is a mean over those at which it is met."""

    horizon: int

    @cached_property
    def values(self) -> Floats:
        return self._backwards.values

    @cached_property
    def sizes(self) -> Floats:
        return self._backwards.sizes

    @cached_property
    def gains(self) -> Floats:
        return np.asarray(self._backwards.gains[0])

    @property
    def q(self) -> Floats:
        return self._backwards.q

    @property
    def q_sizes(self) -> Floats:
        return self._backwards.q_sizes

    @cached_property
    def _presence(self) -> Floats:
        return self._forwards(self.joint for _ in range(self.horizon))

    @cached_property
    def _backwards(self) -> _Backwards:
        model, joint = self.model, self.joint
        values, sizes, gains, best, best_sizes = np.zeros((5, len(model), len(model.shape)))
        mean_q, mean_sizes = np.zeros((2, *model.rewards.shape))
        losses, by_step = np.zeros((2, self.horizon, *values.shape))
        replies = [np.zeros((self.horizon, len(model), count), np.int64) for count in model.shape]
        shares = self._presence.copy()
        shares[0, ~shares.any(axis=0)] = 1  # A state that is never met counts as if met first.
        shares = (shares / shares.sum(axis=0)).reshape(*shares.shape, *[1] * joint.ndim)
        for step in reversed(range(self.horizon)):
            q, q_sizes = model.backup(values), self.unsigned.backup(sizes)
            # Not `q` plus later gains, where a penalty that the response avoids would swamp both.
            best_q, best_q_sizes = model.backup(best), self.unsigned.backup(best_sizes)
            for k, legal in enumerate(model.legal):
                replies[k][step], losses[step, :, k], best[:, k], best_sizes[:, k] = _best_replies(
                    best_q[:, k], best_q_sizes[:, k], joint, k, legal
                )
            # Leads over the policy are summed, and not values, so that no digit is lost.
            later = model.discount * (model.transitions @ gains).T.reshape(-1, *joint.shape)
            values, sizes, kept = map(self._expected, (q, q_sizes, later.swapaxes(0, 1)))
            gains = by_step[step] = kept + losses[step]
            mean_q += shares[step] * q
            mean_sizes += shares[step] * q_sizes
        return _Backwards(values, sizes, by_step, mean_q, mean_sizes, losses, replies)

    def strategy(self, player: int, step: int, state: int) -> Floats:
        replies = self._backwards.replies[player][min(step, self.horizon - 1), state]
        told = by_own_action(self.joint[[state]], player)[0].sum(axis=1)
        return np.asarray(np.bincount(replies, told, len(told)), float)

    def _expected(self, q: Floats) -> Floats:
        return np.asarray((q * self.joint[:, None]).reshape(*q.shape[:2], -1).sum(axis=2))

    def _forwards(self, joints: Iterator[Floats]) -> Floats:
        """(steps, states): the chance of being in each state, with these policies in turn."""
        model, presence = self.model, np.zeros((self.horizon, len(self.model)))
        now, onward = model.start, model.transitions.T
        for row, joint in zip(presence, joints, strict=True):
            row[:] = now * ~model.terminal
            now = onward @ (row[:, None] * joint.reshape(len(row), -1)).ravel()
        return presence

    def _responding(self, player: int) -> Iterator[Floats]:
        told, moved = by_own_action(self.joint, player), np.moveaxis(self.joint, 1 + player, 1)
        for replies in self._backwards.replies[player]:
            played = np.eye(told.shape[1])[replies].mT @ told
            yield np.moveaxis(played.reshape(moved.shape), 1, 1 + player)

    def _course(self, player: int) -> Course:
        weights = self.model.discount ** np.arange(self.horizon)[:, None]
        usual, losses = weights * self._presence, self._backwards.losses[..., player]
        cells = usual.sum(axis=0)[:, None] * self.joint.reshape(len(self.model), -1)
        own = weights * self._forwards(self._responding(player))
        for row, joint in zip(own, self._responding(player), strict=True):
            cells += row[:, None] * joint.reshape(cells.shape)
        shared = self._forwards(np.minimum(self.joint, own) for own in self._responding(player))

        def departure(place: int) -> Departure:
            step, state = divmod(place, len(self.model))
            replies = self._backwards.replies[player][step, state]
            chances = by_own_action(self.joint[[state]], player)[0].sum(axis=1)
            told = int((chances * (replies != np.arange(len(replies)))).argmax())
            when = step + 1 if self._presence[step, state] >= SURE else None
            gain = self._backwards.gains[step, state, player]
            return Departure(state, told, int(replies[told]), when, gain)

        departures = [*map(departure, largest_parts(weights * shared * losses))]
        return Course(cells, repeats_of(losses.ravel(), usual.ravel()), departures)


def _best_replies(
    q: Floats, q_sizes: Floats, joint: Floats, player: int, legal: Bools
) -> tuple[Ints, Floats, Floats, Floats]:
    """What to play when told each action; and in each state, its lead, its worth and that size."""
    told, actions = by_own_action(joint, player), np.arange(legal.shape[1])
    worth, sizes = (told @ by_own_action(own, player).mT for own in (q, q_sizes))
    kept = np.s_[:, actions, actions, None]
    leads = beyond_rounding(worth - worth[kept], sizes + sizes[kept]) * legal[:, None]
    replies = np.where(leads.max(axis=2) > 0, leads.argmax(axis=2), actions)
    played = np.arange(len(told))[:, None], actions, replies
    return replies, leads[played].sum(axis=1), worth[played].sum(axis=1), sizes[played].sum(axis=1)
