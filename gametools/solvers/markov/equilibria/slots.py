"""A policy as one (states, slots) array, in which all players' actions stand end to end."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gametools.arrays import Floats, Ints
from gametools.games.joint_actions import all_joint_actions, marginal, strides_of
from gametools.games.markov import MarkovGame
from gametools.jit import compiled


@compiled
class Slots(NamedTuple):
    """Where each player's actions stand when all are put end to end."""

    starts: Ints  # (players + 1,)
    owners: Ints  # (slots,)
    of_cell: Ints  # (joint actions, players)
    strides: Ints  # (players,) of joint actions' numbers


def slots_of(shape: Sequence[int]) -> Slots:
    starts = np.cumsum([0, *shape], dtype=np.int64)
    owners = np.repeat(np.arange(len(shape), dtype=np.int64), shape)
    return Slots(starts, owners, all_joint_actions(shape) + starts[:-1], strides_of(shape))


def normalised(slots: Slots, weights: Floats) -> Floats:
    """(states, slots) `weights`, scaled so that each player's sum to 1."""
    totals = np.add.reduceat(weights, slots.starts[:-1], axis=1)
    return np.ascontiguousarray(weights / totals[:, slots.owners])


def by_slot(model: MarkovGame, joint: Floats) -> Floats:
    """(states, slots): each player's part of a joint policy. It is uniform in terminal states."""
    own = np.hstack([marginal(joint, player) for player in range(len(model.shape))])
    own[own < np.finfo(float).eps] = 0  # A chance that is lost in the sum would make it "mixed".
    return normalised(slots_of(model.shape), np.where(model.terminal[:, None], 1.0, own))


def by_player(model: MarkovGame, policy: Floats) -> list[Floats]:
    """A (states, slots) policy as (states, ai) for each player. It is zero in terminal states."""
    parts = np.split(policy, np.cumsum(model.shape)[:-1], axis=1)
    return [own * ~model.terminal[:, None] for own in parts]
