"""One player's best response in a Markov game, by policy iteration.

If the policy is correlated, the player is told their own part of each draw before choosing. So
nobody can gain if and only if the policy is a correlated equilibrium. If the players draw
independently, being told reveals nothing, and this is the ordinary best response.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.sparse import csgraph

from gametools.arrays import Floats
from gametools.games.joint_actions import by_own_action, marginal
from gametools.games.markov import MarkovGame
from gametools.games.policy import checked_policy
from gametools.settings import as_number
from gametools.solvers.markov.chains.fading import SLACK, rows_of
from gametools.solvers.markov.policy_evaluation import (
    markov_chain,
    mixed_rows,
    quickest,
    require_markov_game,
)
from gametools.solvers.markov.policy_iteration import Choices, joint_play, the_best, worth_of
from gametools.text.tables import Printed, TextPart, text_table


@dataclass(frozen=True, eq=False, repr=False)
class BestResponse(Printed):
    """The most that one player can get while the others keep to a policy."""

    player: int
    values: Floats  # (states,)
    strategy: Floats  # (states, ai) Tied actions share the probability. Zero in terminal states.
    policy: Floats  # (states, a1, ..., an) everyone's play, with this player responding

    def printed(self) -> list[TextPart]:
        rows = (
            (str(state), value, ", ".join(map(str, np.flatnonzero(own))) or "-")
            for state, (value, own) in enumerate(zip(self.values, self.strategy, strict=True))
        )
        return [
            f"The best response of player {self.player}, while the others keep to the policy.",
            *text_table(["State", "Value", "Best actions"], rows),
        ]


def best_response(model: MarkovGame, policy: Any, player: int) -> BestResponse:
    """Find the most that one player can get while the others keep to a policy.

    Args:
        model: The game.
        policy: Everyone's play, in any form that `evaluate_policy` takes.
        player: The player who responds, counted from 0.

    Returns:
        The player's `values` (states,) and `strategy` (states, ai), and the joint `policy` in which
        they respond.

    Example:
        >>> model = gt.MarkovGame(np.ones((1, 2, 2, 1)), [gt.classic("chicken").payoffs], 0.5)
        >>> response = gt.best_response(model, [[0], [0]], player=0)
        >>> response.values.tolist(), response.strategy.tolist()
        ([14.0], [[0.0, 1.0]])
    """
    require_markov_game(model)
    player = as_number("player", player, int, within=(0, len(model.shape) - 1))
    return solve_best_response(model, checked_policy(policy, model).chances(), player)


@np.errstate(under="ignore")
def solve_best_response(
    model: MarkovGame, joint: Floats, player: int, values: Floats | None = None
) -> BestResponse:
    """The best response to a checked joint policy. Pass the player's `values` under it, if known.

    At discount 1, a player who can gain without end, or must lose so, raises `NoAnswerError`.
    """
    told = _signals(by_own_action(joint, player))
    choices = _choices(model, told, player)
    if model.discount == 1:
        first = _first_choice(model, told, player)
    else:
        first = choices.greedy(np.zeros(len(model)) if values is None else values)
    _, best, tied = choices.improved(first)
    policy = joint_play(tied / tied.sum(axis=2, keepdims=True), told, joint.shape, player)
    best = best if values is None else np.maximum(best, values)
    return BestResponse(player, best, marginal(policy, player), policy)


def _signals(told: Floats) -> Floats:
    """(states, own action, the others' actions), with one signal for all if they reveal nothing."""
    others = told.sum(axis=1, keepdims=True)
    apart = told.sum(axis=2, keepdims=True) * others
    is_silent = (abs(told * others.sum(axis=2, keepdims=True) - apart) <= 2 * SLACK * apart).all()
    return others if is_silent else told


def _choices(model: MarkovGame, told: Floats, player: int) -> Choices:
    rewards, legal = model.rewards[:, player], model.legal[player]
    if told.shape[1] > 1:
        moves = quickest(model.transitions)
        return Choices(moves, rewards, abs(rewards), model.discount, player, told, legal)
    # With no signal, the others are only a part of chance, and are averaged out once and for all.
    cells = by_own_action(np.arange(rewards[0].size).reshape(1, *model.shape), player)[0]
    moves = mixed_rows(told.repeat(len(cells), axis=1), model.transitions, cells)
    means, sizes = (worth_of(each, told, player)[:, 0] for each in (rewards, abs(rewards)))
    live = np.where(model.terminal, 0.0, 1.0)[:, None, None]
    return Choices(moves, means, sizes, model.discount, 0, live, legal)


def _first_choice(model: MarkovGame, told: Floats, player: int) -> Floats:
    """The choice that iteration starts from at discount 1.

    Wherever the player can stay unpaid for ever, they do, since iteration would never find that
    this beats a costly end. Elsewhere they head for those states, and so get there if anyone can.
    """
    legal, paid = model.legal[player][:, None, :], model.rewards[:, player] != 0
    moves, idle = model.transitions, np.ones(len(model), bool)
    while True:
        leaves = (moves @ (~idle).astype(float)).reshape(paid.shape) > 0
        stays = legal & (worth_of((paid | leaves).astype(float), told, player) == 0)
        if np.array_equal(still := stays.any(axis=2).all(axis=1), idle):
            break
        idle = still
    trying = joint_play(np.ones(stays.shape) * legal, told, paid.shape, player)
    back, ends = markov_chain(model, trying).T, np.flatnonzero(idle)
    steps = csgraph.dijkstra(back, indices=ends, unweighted=True, min_only=True)
    rows = rows_of(moves)
    is_nearer = steps[moves.indices] < steps[rows // paid[0].size]
    nearer = np.bincount(rows, moves.data * is_nearer, paid.size).reshape(paid.shape)
    merit = np.where(idle[:, None, None], stays, worth_of(nearer.astype(float), told, player))
    return the_best(np.where(legal, merit, -1))
