"""A policy in any form that a user may give it, as a table over the states of a game."""

import math
from collections.abc import Mapping, Sequence
from numbers import Integral
from typing import Any

import numpy as np

from gametools.arrays import Bools, Floats
from gametools.errors import InputError, unknown
from gametools.games.checks import indices, legal_cells
from gametools.games.markov import MarkovGame
from gametools.games.policy.answers import SLACK
from gametools.games.policy.labels import by_labels
from gametools.games.policy.players import Player, Question, listed_answers
from gametools.games.policy.table import TablePolicy
from gametools.games.probabilities import distributions, real_array
from gametools.games.stage_games import StageGames
from gametools.text.words import counted
from gametools.user_errors import brief

__all__ = [
    "TablePolicy",
    "checked_policy",
    "for_each_player",
    "is_numbers",
    "is_whole",
    "with_rows",
]

Games = StageGames | MarkovGame


def checked_policy(given: Any, games: Games) -> TablePolicy:
    """A user's policy, in any of the forms in docs/policies.md, in every state of these games.

    A function or a dict is asked about each state's number. What a policy says of a terminal state
    is ignored, and every probability there is zero.
    """
    if hasattr(given, "policy_in"):  # A run, or a Markov equilibrium.
        return given.policy_in(games)  # type: ignore[no-any-return]
    live, shape = _live(games), games.shape
    legal = games.legal or [np.ones((len(games), count), bool) for count in shape]
    if is_whole(given):
        joint = real_array(by_labels(given, games.actions), "policy")
        joint = joint[None].repeat(len(games), 0) if _stands_alone(joint, shape, games) else joint
        chances = _probabilities(joint, live, legal_cells(legal), "policy", "The team")
        return TablePolicy.correlated(chances)
    own = np.zeros((len(games), len(shape), max(shape)))
    for player, part in enumerate(for_each_player(given, games.players, "A policy")):
        part, name = with_rows(part, games, player), games.players[player]
        if is_numbers(part):
            strategy = _strategy(part, live, legal[player], f"policy[{player}]", name)[live]
        else:
            allowed = (tuple(np.flatnonzero(row).tolist()) for row in legal[player][live])
            cases = list(map(Question, np.flatnonzero(live).tolist(), allowed))
            strategy = np.array(listed_answers(Player(part, name, games.actions[player]), cases))
        own[live, player, : shape[player]] = strategy
    return TablePolicy(shape, own)


def is_whole(given: Any) -> bool:
    """Whether a policy is one thing for the whole team, which has no part for each player."""
    return hasattr(given, "policy_in") or (hasattr(given, "__array__") and not callable(given))


def is_numbers(part: Any) -> bool:
    """Whether one player's policy is an array of numbers, which need not be asked."""
    if callable(part) or part is None or isinstance(part, str | Mapping):
        return False
    try:
        return np.asarray(part).dtype.kind != "U" and np.asarray(part, float).ndim > 0
    except (ValueError, TypeError):
        return False


def for_each_player(given: Any, players: Sequence[str], what: str) -> list[Any]:
    """From a list, a dict by the players' names, an `Equilibrium`, or one function or word."""
    is_one = callable(given) or isinstance(given, str) or hasattr(given, "action_probabilities")
    if given is None or is_one:
        return [given] * len(players)
    if isinstance(given, Mapping):
        named = {str(name): own for name, own in given.items()}
        if strangers := [name for name in named if name not in players]:
            raise InputError(
                f"{unknown('player', strangers[0], players)} To give tables, put one for each "
                "player in a list."
            )
        return [named.get(name) for name in players]
    if hasattr(given, "strategies"):
        given = [np.array(own, float) for own in given.strategies]
    if not isinstance(given, list | tuple) or len(given) != len(players):
        raise InputError(
            f"{what} must be one function for all, a list with an entry for each of "
            f"{counted(len(players), 'player')}, or a dict by their names; not {brief(given)}. "
            "Give a joint policy as one NumPy array."
        )
    return list(given)


def with_rows(part: Any, games: Games, player: int) -> Any:
    """One player's policy or values. With only one state, that state's row alone will do.

    A whole number for each state, terminal ones included, is always an action for each.
    """
    part = by_labels(part, [games.states or (), games.actions[player]])
    if _live(games).sum() != 1:
        return part
    if isinstance(part, Integral):
        return [part] * len(games)
    if not is_numbers(part) or (row := np.asarray(part)).shape != (games.shape[player],):
        return part
    are_actions = len(row) == len(games) and row.dtype.kind in "iu" and row.max() < len(row)
    return part if are_actions else [part] * len(games)


def _live(games: Games) -> Bools:
    return ~games.terminal if isinstance(games, MarkovGame) else np.ones(len(games), bool)


def _stands_alone(joint: Floats, shape: tuple[int, ...], games: Games) -> bool:
    return joint.shape == shape and _live(games).sum() == 1


def _strategy(given: Any, live: Bools, legal: Bools, name: str, who: str) -> Floats:
    """(states, actions): one player's probabilities, from those or from an action a state."""
    if (numbers := real_array(given, name)).shape == live.shape:
        if (chosen := np.asarray(given)).dtype.kind not in "iu" and chosen.size:
            raise InputError(
                f"{name} must hold a whole number for each state, or probabilities with the shape "
                f"{legal.shape}."
            )
        numbers = np.zeros(legal.shape)
        numbers[live, indices(chosen[live], legal.shape[1], name)] = 1
    return _probabilities(numbers, live, legal, name, who)


def _probabilities(given: Floats, live: Bools, legal: Bools, name: str, who: str) -> Floats:
    """Checked probabilities shaped like `legal`, scaled to sum to one over what is legal."""
    if given.shape != legal.shape:
        hint = ""
        if given.shape[1:] == legal.shape[1:] and len(given) < len(live):
            hint = " A run has rows only for the states that it played, so pass the run itself."
        elif name == "policy":
            hint = " Or give a list with each player's probabilities or actions."
        raise InputError(f"{name} must have the shape {legal.shape}, not {given.shape}.{hint}")
    chances = given.reshape(len(live), math.prod(legal.shape[1:]))
    chances[~live] = 1 / chances.shape[1]
    chances = distributions(chances, chances.shape, name, SLACK)
    kept = chances * legal.reshape(chances.shape)
    if (stuck := ~kept.any(axis=1)).any():
        state = int(stuck.argmax())
        raise InputError(
            f"The policy has {who} play the illegal action {chances[state].argmax()} in state "
            f"{state}."
        )
    masked = (kept != chances).any(axis=1)
    kept[masked] /= kept[masked].sum(axis=1, keepdims=True)
    kept[~live] = 0
    return kept.reshape(legal.shape)
