"""`learning_dynamics`: it takes a game in any of its forms, and follows the flow."""

from typing import Any

import numpy as np

from gametools.analysis.given_game import game_of
from gametools.games.game import Game
from gametools.progress import Show, reporting
from gametools.settings import as_number
from gametools.simulation.ground_truth import markov_game
from gametools.solvers.markov.dynamics.following import checked_learning, checked_starts, followed
from gametools.solvers.markov.dynamics.result import LearningDynamics, sorted_by_end


@np.errstate(under="ignore")
def learning_dynamics(
    model: object,
    epsilon: float = 0.01,
    temperature: float = 0,
    alpha: float = 0.01,
    starts: Any = 250,
    seed: int = 0,
    *,
    by_visits: bool = False,
    steps: int | None = None,
    progress: bool | Show | None = True,
    **settings: Any,
) -> LearningDynamics:
    """Follow Q-learning with no noise from many starts, and find where each ends.

    At each step, every Q(state, own action) moves by `alpha` toward what the action is truly worth.

    Args:
        model: A `MarkovGame`; a scenario, as `markov_game` takes it; a run, for its scenario; or a
            `Game`, which has no memory or discount unless the settings give it those.
        epsilon: The chance of a random legal action.
        temperature: Of the Boltzmann draw that is made otherwise. At 0 the best action is taken.
        alpha: The learning rate.
        starts: How many random starts, with every Q from 0 to the range of its player's rewards.
            Or their Q-values, of the shape (starts, players, states, max_actions).
        seed: For the random starts.
        by_visits: Move each value in proportion to how often its action is taken in its state.
        steps: How long to follow a start that does not come to rest. By default 30 / alpha,
            or 200 / alpha with a temperature; and 100 times that `by_visits`.
        progress: Whether to show the starts that are done; or a function to call with their number.
        settings: For `markov_game`: the scenario's settings, and `max_states`.

    Returns:
        The `ends`, largest basin first, each with its `policy`, `values`, `share` and `is_cycle`.
        `path(start)` gives one start's way there.

    Example:
        >>> flow = gt.learning_dynamics(gt.classic("stag-hunt"), alpha=0.1, starts=100)
        >>> [(end.spelt, end.share) for end in flow.ends]
        [('Hare', 0.6), ('Stag', 0.4)]
    """
    learning = checked_learning(epsilon, temperature, alpha, by_visits, steps)
    seed = as_number("seed", seed, int, within=(0, np.inf))
    game = markov_game(model, **settings) if isinstance(model, Game) else game_of(model, settings)
    q = checked_starts(game, learning, starts, seed)
    with reporting(progress, "Following the starts", len(q)) as show:
        return sorted_by_end(game, learning, q, followed(game, learning, q, show))
