"""Starting a team's Q-values at what each action earns against opponents who play at random."""

from typing import Any, TypeVar, cast

import numpy as np

from gametools.arrays import Floats
from gametools.errors import InputError
from gametools.games.joint_actions import by_own_action
from gametools.games.markov import MarkovGame
from gametools.jit.marks import nested
from gametools.learners.independent_q import UNIFORM_PLAY, ActionQ
from gametools.scenarios.api import Scenario
from gametools.tables import growth

T = TypeVar("T")


def start_from_uniform_play(parts: T, world: Any, scenario: Scenario) -> T:
    """A tuple of an untrained `team` and its `seen`, with the tables that ask for it filled."""
    if not _waiting_tables(parts):
        return parts
    model, grown = _model_of(scenario), cast(Any, parts)
    live = np.flatnonzero(~model.terminal)
    grown = growth.with_room(grown, grown.seen.states.crowded, len(live) * len(model.shape))
    own, legal = np.repeat(live[:, None], len(model.shape), axis=1), model.legal_table
    for key, observations in zip(live.tolist(), own, strict=True):
        world.observe(key, observations, legal[key])
    for player, count in enumerate(model.shape):
        # An observation that several states share gets the mean of their values.
        met, places, shared = np.unique(own[:, player], return_inverse=True, return_counts=True)
        rows = [grown.seen.observations.row(observation) for observation in met.tolist()]
        totals = np.zeros((len(rows), count))
        np.add.at(totals, places, uniform_play_values(model, player)[live])
        for table in _waiting_tables(grown):
            table.q[rows, player, :count] = totals / shared[:, None]
    return cast(T, grown)


def _waiting_tables(tree: object) -> list[ActionQ]:
    return [part for part in nested(tree) if isinstance(part, ActionQ) and part.from_uniform_play]


def _model_of(scenario: Scenario) -> MarkovGame:
    if not isinstance(model := getattr(scenario, "model", None), MarkovGame):
        raise InputError(
            f"initial={UNIFORM_PLAY} needs a table of the rewards, as repeated games have. "
            "Give initial a number, or train on gt.markov_game(scenario)."
        )
    if model.discount == 1:
        raise InputError(f"initial={UNIFORM_PLAY} needs a discount below 1.")
    return model


def uniform_play_values(model: MarkovGame, player: int) -> Floats:
    """(states, ai): the mean reward over the others' legal actions, as if it were paid for ever."""
    # Sorted, so that actions with the same rewards in another order tie exactly.
    rewards = np.sort(by_own_action(model.rewards[:, player], player), axis=2)
    cells = by_own_action(model.playable.reshape(len(model), *model.shape), player).sum(axis=2)
    return np.asarray(rewards.sum(axis=2) / np.maximum(cells, 1) / (1 - model.discount))
