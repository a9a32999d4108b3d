"""The games whose equilibria can be sought."""

import numpy as np

from gametools.errors import NoAnswerError
from gametools.games.markov import MarkovGame
from gametools.solvers.markov.policy_evaluation import endless_states

MOST_TRANSITIONS = 2**25  # Counting at least one for each state and joint action.
MOST_ACTIONS = 2_000  # Of all players together,
MOST_AT_ONCE = 200  # and of those that are legal in a state where several players have a choice.


def check_solvable(model: MarkovGame) -> None:
    """Refuse a game that has no finite values, or is past the limits."""
    if (size := max(model.transitions.nnz, model.playable.size)) > MOST_TRANSITIONS:
        raise NoAnswerError(
            f"The game has {size:,} transitions, and equilibria are sought in games of at most "
            f"{MOST_TRANSITIONS:,}."
        )
    if (actions := sum(model.shape)) > MOST_ACTIONS:
        raise NoAnswerError(
            f"The players have {actions:,} actions in all, and the limit is {MOST_ACTIONS:,}."
        )
    options = np.stack([mask.sum(axis=1) for mask in model.legal], axis=1)
    at_once = options.sum(axis=1) * ((options > 1).sum(axis=1) > 1) * ~model.terminal
    if at_once.max() > MOST_AT_ONCE:
        raise NoAnswerError(
            f"In state {at_once.argmax()} the players choose among {at_once.max():,} actions in "
            f"all, and the limit is {MOST_AT_ONCE} where several choose at once."
        )
    if model.discount == 1 and (endless := endless_states(model)).any():
        raise NoAnswerError(
            f"The discount is 1 and play can go on for ever from state {endless.argmax()}, so "
            "values may have no limit and no equilibrium need exist. Use a discount below 1."
        )
    horizon = len(model) if model.discount == 1 else 1 / (1 - model.discount)
    if abs(model.rewards).max() > 1e300 / horizon:
        raise NoAnswerError("The values could overflow. Scale the rewards down.")
