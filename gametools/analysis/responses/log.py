"""One player's choices, and what came of each, while the others kept to their policies."""

from collections.abc import Hashable, Sequence
from typing import NamedTuple

import numpy as np

from gametools.arrays import Bools, Floats, Ints
from gametools.games.policy.observations import key_of, numbers_in
from gametools.games.spec import CUT, RUNNING, Spec
from gametools.simulation.play.moves import Move, Sight, sights_of

_MOST_NUMBERS = 128  # A larger observation is projected down to so many.
# Below 1, so that a plan never puts off its reward for ever.
_MOST_DISCOUNT = 0.999


class Choices(NamedTuple):
    """A row for each choice. The next row is the player's next choice, unless `onward` is 0."""

    views: Ints  # The number of the observation, with its legal actions.
    steps: Ints  # These two are as in a `Sight`.
    lasts: Ints
    actions: Ints
    rewards: Floats  # Discounted, up to the next choice.
    onward: Floats  # The discount up to the next choice.
    timed_out: Bools  # Whether it is an episode's last choice only because time ran out.
    usual: Floats  # (rows, actions) the probabilities of the player's own policy
    legal: Bools  # (rows, actions)

    @property
    def episodes(self) -> Ints:
        """A number for each row, which the rows of one episode share."""
        return np.cumsum(np.roll(self.onward == 0, 1))


class Log:
    """It grows by whole episodes. Steps at which the player has no choice get no row."""

    def __init__(self, player: int, spec: Spec, is_told: bool) -> None:
        self.player, self.count, self.is_told = player, spec.shape[player], is_told
        self.discount = min(spec.discount, _MOST_DISCOUNT)
        self.views: dict[Hashable, int] = {}
        self._numbers: list[Floats] = []  # For each view.
        self._all: Floats = np.zeros(0)
        self._legal: list[Bools] = []
        self._new: list[tuple[object, ...]] = []
        self._choices: Choices | None = None
        self._size, self._longest = -1, 0
        self._projection: Floats | None = None

    def add(self, moves: Sequence[Move]) -> None:
        player, status = self.player, moves[-1].status
        self._longest = max(self._longest, len(moves))
        timed_out = status == RUNNING or (status == CUT and len(moves) == self._longest)
        sights = list(sights_of(moves, player, self.is_told))
        ends = [*(step for step, _ in sights[1:]), len(moves)]
        for (step, sight), end in zip(sights, ends, strict=False):
            is_last = end == len(moves)
            view = self.views.setdefault(view_key(sight), len(self.views))
            if view == len(self._numbers):
                self._numbers.append(self.numbers(sight))
                self._legal.append(np.bincount(sight.legal, minlength=self.count) > 0)
            paid = [move.rewards[player] for move in moves[step:end]]
            reward = sum(own * self.discount**wait for wait, own in enumerate(paid))
            onward = 0.0 if is_last else self.discount ** (end - step)
            action = moves[step].actions[player]
            self._new.append(
                (
                    view,
                    sight.step,
                    sight.last,
                    action,
                    reward,
                    onward,
                    is_last and timed_out,
                    sight.usual,
                    self._legal[view],
                )
            )

    def choices(self) -> Choices | None:
        """All the rows, or None if the player has never had a choice."""
        if self._new:
            added, old = Choices(*map(np.array, zip(*self._new, strict=True))), self._choices
            joined = map(np.concatenate, zip(old, added, strict=True)) if old else added
            self._choices, self._new = Choices(*joined), []
        return self._choices

    def numbers(self, sight: Sight) -> Floats:
        """The observation as a vector of finite numbers, whose length is that of the first."""
        found = np.array(numbers_in(sight.observation), float)
        if self._size < 0:
            self._size = len(found)
            if self._size > _MOST_NUMBERS:
                shape = self._size, _MOST_NUMBERS
                self._projection = np.random.default_rng(0).standard_normal(shape)
        if len(found) != self._size:
            found = np.pad(found, (0, self._size))[: self._size]
        found[~np.isfinite(found)] = 0
        return found if self._projection is None else found @ self._projection

    def all_numbers(self) -> Floats:
        """(views, numbers)."""
        if len(self._all) < len(self._numbers):
            added = np.array(self._numbers[len(self._all) :])
            self._all = np.concatenate([self._all.reshape(len(self._all), added.shape[1]), added])
        return self._all


def view_key(sight: Sight) -> Hashable:
    return key_of(sight.observation), sight.legal, sight.is_told and sight.usual
