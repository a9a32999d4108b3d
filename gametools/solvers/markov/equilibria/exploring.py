"""Players who explore: with the chance epsilon, each takes a random legal action instead.

To them, a game is another game, over the actions that they mean to take.
"""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from gametools.arrays import Floats
from gametools.errors import NoAnswerError
from gametools.games.markov import MarkovGame
from gametools.solvers.markov.equilibria.limits import MOST_TRANSITIONS
from gametools.solvers.markov.policy_evaluation import markov_chain
from gametools.solvers.markov.solved_play import with_rewards


def exploring_game(model: MarkovGame, epsilon: float) -> MarkovGame:
    """The game whose actions are those that the players mean to take."""
    states, cells = model.playable.shape
    successors = markov_chain(model, model.playable.astype(float))
    if (size := int(np.diff(successors.indptr) @ model.playable.sum(axis=1))) > MOST_TRANSITIONS:
        raise NoAnswerError(
            f"With exploration the game has {size:,} transitions, and the limit is "
            f"{MOST_TRANSITIONS:,}."
        )
    moves, rows = model.transitions, np.arange(states * cells).reshape(states, *model.shape)
    for player, chances in enumerate(_random_play(model)):
        # Each line of rows along the player's actions is averaged once, and then added to them all.
        lines = np.moveaxis(rows, 1 + player, -1).reshape(-1, model.shape[player])
        places = np.arange(len(lines)).repeat(lines.shape[1]), lines.ravel()
        weights = chances.repeat(len(lines) // states, axis=0).ravel()
        mean = sparse.csr_array((weights, places)) @ moves
        moves = (1 - epsilon) * moves + epsilon * sparse.csr_array((weights > 0, places)).T @ mean
    changed = with_rewards(model, _as_meant(model, model.rewards, epsilon))
    changed.transitions = sparse.csr_array(moves).sorted_indices()
    changed.transitions.eliminate_zeros()
    return changed


def explored(model: MarkovGame, policy: Sequence[Floats], epsilon: float) -> list[Floats]:
    """What each player really plays, if they mean to play `policy`."""
    pairs = zip(policy, _random_play(model), strict=True)
    return [(1 - epsilon) * own + epsilon * chances for own, chances in pairs]


def _random_play(model: MarkovGame) -> list[Floats]:
    live = ~model.terminal[:, None]
    return [mask * live / mask.sum(axis=1, keepdims=True) for mask in model.legal]


def _as_meant(model: MarkovGame, payoffs: Floats, epsilon: float) -> Floats:
    """(states, players, a1, ..., an): what each joint action pays those who mean to take it."""
    for player, chances in enumerate(_random_play(model)):
        others = [axis for axis in range(1, payoffs.ndim) if axis != 2 + player]
        mean = (payoffs * np.expand_dims(chances, others)).sum(axis=2 + player, keepdims=True)
        payoffs = (1 - epsilon) * payoffs + epsilon * mean
    return payoffs * model.playable.reshape(len(model), 1, *model.shape)
