"""A stationary policy as a table: how the players act in each state, apart or together."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from gametools.arrays import Array, Floats
from gametools.games.joint_actions import joint_product, marginal
from gametools.games.stores import States


@dataclass(frozen=True, eq=False)
class TablePolicy:
    """Each player's probabilities in each state, and the joint ones if play is correlated."""

    shape: tuple[int, ...]
    own: Floats  # (states, players, max_actions)
    joint: Floats | None = None  # (states, joint actions)

    @staticmethod
    def correlated(joint: Floats) -> "TablePolicy":
        """From the probability of each joint action: (states, a1, ..., an)."""
        shape = joint.shape[1:]
        own = np.zeros((len(joint), len(shape), max(shape)))
        for player, count in enumerate(shape):
            own[:, player, :count] = marginal(joint, player)
        return TablePolicy(shape, own, joint.reshape(len(joint), math.prod(shape)))

    def chances(self, states: States = slice(None)) -> Floats:
        """The probability of each joint action in these states: (states, a1, ..., an)."""
        if self.joint is not None:
            return self.joint[states].reshape(-1, *self.shape)
        return joint_product(by_player(self.own[states], self.shape))

    def take(self, states: States) -> "TablePolicy":
        """The policy in these states alone."""
        joint = None if self.joint is None else self.joint[states]
        return TablePolicy(self.shape, self.own[states], joint)


def by_player(table: Array, shape: Sequence[int]) -> list[Array]:
    """Each player's (states, ai) part of a (states, players, max_actions) table."""
    return [table[:, player, :count] for player, count in enumerate(shape)]
