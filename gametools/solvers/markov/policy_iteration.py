"""Howard's policy iteration, for one chooser who may hear a signal before each choice.

Actions are compared by what they gain in one step, which is found from differences between values.
So a small gain shows beside values of any size, however often it would be repeated.
"""

from dataclasses import dataclass

import numpy as np

from gametools.arrays import Bools, Floats
from gametools.games.joint_actions import by_own_action
from gametools.solvers.markov.chains import impatience, settled_states
from gametools.solvers.markov.chains.fading import SLACK, Table, gains
from gametools.solvers.markov.policy_evaluation import mixed_rows, passage_of

# In roundings: the least gain that changes a choice, the most loss that is a tie, and a sure gain.
_CHANGE, _TIE, _SURE = 2, 10, 1e6
_MOST_SWEEPS = 20
_MOST_STATES_AT_FINEST = 100


@dataclass(frozen=True, eq=False)
class Choices:
    """What one player faces. A choice is an array (states, signals, actions) of probabilities."""

    moves: Table  # (states * joint actions, states)
    rewards: Floats  # (states, a1, ..., an)
    sizes: Floats  # What `rewards` would be if none had cancelled another in a mean.
    discount: float
    player: int
    told: Floats  # (states, signals, the others' joint actions): the chance of both.
    legal: Bools  # (states, actions)

    def greedy(self, values: Floats) -> Floats:
        """A good first choice, from sweeps of value iteration, which cost little beside a solve."""
        choice = np.zeros(0)
        for _ in range(_MOST_SWEEPS):
            ahead = self.discount * (self.moves @ values) if values.any() else 0
            worth = self._worth(self.rewards.ravel() + ahead)
            worth = np.where(self.legal[:, None], worth, -np.inf)
            last, choice, values = choice, the_best(worth), worth.max(axis=2).sum(axis=1)
            if np.array_equal(choice, last):
                break
        return choice

    def improved(self, held: Floats) -> tuple[Floats, Floats, Bools]:
        """A best choice, found from the one `held`; its values; and the actions that tie with it.

        At discount 1, a chooser who can gain without end raises `NoAnswerError`.
        """
        held, values, tied = self._iterated(held, finest=False)
        # Without a discount, a gain too faint for two floats could be repeated until it counts.
        is_open = (tied & (held < 1) & self.told.any(axis=2, keepdims=True)).any()
        if self.discount == 1 and is_open and len(held) <= _MOST_STATES_AT_FINEST:
            return self._iterated(held, finest=True)
        return held, values, tied

    def _iterated(self, held: Floats, finest: bool) -> tuple[Floats, Floats, Bools]:
        owners = np.arange(len(held)).repeat(self.rewards[0].size)
        parts, seen, exits = None, set(), impatience(self.discount)
        while True:
            chain, rewards, paid = self._following(held)
            play = passage_of(chain, self.discount, paid)
            parts = play.finest_values(rewards) if finest else play.fine_values(rewards, parts)
            by_cell = gains(self.moves, exits, self.rewards.ravel(), owners, parts, self.discount)
            gain, slack = map(self._worth, by_cell)
            gain = np.where(self.legal[:, None], gain - _mean(gain, held), -np.inf)
            slack = slack + _mean(slack, held)
            better = gain - _CHANGE * slack
            changes = better.max(axis=2, keepdims=True) > 0
            new = np.where(changes, the_best(better), held)
            if self.discount == 1 and changes.any():
                new = self._without_idle_loops(held, new, gain > _SURE * slack)
            seen.add(hash(held.tobytes()))
            if hash(new.tobytes()) in seen:
                rounding = SLACK * self._worth(self.sizes)
                return held, parts[0], gain >= -_TIE * slack - rounding - _mean(rounding, held)
            held = new

    def _without_idle_loops(self, held: Floats, new: Floats, is_sure: Bools) -> Floats:
        """Undo changes that make play endless and do not surely pay. Rounding led to them."""
        while True:
            chain, _, paid = self._following(new)
            caught = settled_states(chain) & (new != held).any(axis=(1, 2))
            if not caught.any() or (paid[settled_states(chain)].any() and is_sure[caught].any()):
                return new
            new = np.where(caught[:, None, None], held, new)

    def _following(self, choice: Floats) -> tuple[Table, Floats, Bools]:
        """The chain under a choice, each state's expected reward, and whether any is paid there."""
        joint = joint_play(choice, self.told, self.rewards.shape, self.player)
        joint, rewards, sizes = (
            each.reshape(len(joint), -1) for each in (joint, self.rewards, self.sizes)
        )
        paid = (sizes * (joint > 0)).sum(axis=1) > 0
        return mixed_rows(joint[:, None], self.moves), (joint * rewards).sum(axis=1), paid

    def _worth(self, cells: Floats) -> Floats:
        return worth_of(cells.reshape(self.rewards.shape), self.told, self.player)


def the_best(worth: Floats) -> Floats:
    """The choice of the first action that is worth the most."""
    return np.asarray(worth.argmax(axis=2, keepdims=True) == np.arange(worth.shape[2]), float)


def worth_of(cells: Floats, told: Floats, player: int) -> Floats:
    """(states, signals, actions): the mean of `cells`, times the chance of the signal."""
    return np.asarray(told @ by_own_action(cells, player).transpose(0, 2, 1))


def joint_play(choice: Floats, told: Floats, shape: tuple[int, ...], player: int) -> Floats:
    """(states, a1, ..., an), which is `shape`: everyone's play, when the player makes a choice."""
    others = [count for axis, count in enumerate(shape[1:]) if axis != player]
    play = (choice.transpose(0, 2, 1) @ told).reshape(len(told), -1, *others)
    return np.moveaxis(play, 1, 1 + player)


def _mean(worth: Floats, choice: Floats) -> Floats:
    return np.asarray((worth * choice).sum(axis=2, keepdims=True))
