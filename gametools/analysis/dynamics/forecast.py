"""A rough forecast of which equilibria `independent-q` reaches. `reproduce forecast` tests it."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from gametools.analysis.unavailable import Unavailable, or_why_not
from gametools.arrays import Floats
from gametools.games.markov import MarkovGame
from gametools.learners.independent_q import UNIFORM_PLAY, IndependentQ
from gametools.simulation.teams.uniform_play import uniform_play_values
from gametools.solvers.markov.dynamics.flow import step_work
from gametools.solvers.markov.dynamics.following import checked_learning, checked_starts, followed
from gametools.solvers.markov.dynamics.result import LearningDynamics, sorted_by_end
from gametools.solvers.markov.solved_play import SolvedPlay
from gametools.text.words import counted

STARTS = 40
_HASTE = 0.05  # It takes a fortieth of the moves of the exact flow, and forecasts as well.
_PLAIN_WORK, _COMPILED_WORK = 600, 200_000  # Of one move. Either takes under a second.
_TOO_LONG = Unavailable("Basins are not forecast, as that would not be quick.")


class Forecast(NamedTuple):
    """The ends of a flow that are equilibria from the start, without their tables."""

    values: Floats  # (ends, players) at the start
    counts: Floats  # (ends,) of starts
    starts: int
    settings: str


def forecast_of(flow: LearningDynamics, game: MarkovGame | None = None) -> Forecast:
    """The ends must be equilibria of `game`, which is by default the flow's own."""
    # A cycle may count: it can be all in states that play never reaches.
    ends = [end for end in flow.ends if SolvedPlay(game or flow.model, end.joint).is_equilibrium]
    return Forecast(
        values=np.reshape([end.start_values for end in ends], (-1, len(flow.model.shape))),
        counts=np.round([end.share * len(flow.starts) for end in ends]),
        starts=len(flow.starts),
        settings=f"{flow.settings}, for {counted(flow.learning.steps, 'step')}",
    )


def learner_flow(
    model: MarkovGame, learner: IndependentQ, steps: int | None, compiles: bool | None
) -> LearningDynamics:
    """The flow by visits, for so many steps of a learner. With None, the flow that has no weights.

    An epsilon or a temperature that decays is taken half way. The starts are the learner's first
    values, each moved as far as one update might move it.
    """
    last = learner.final_temperature if learner.temperature_factor < 1 else learner.temperature
    learning = checked_learning(
        epsilon=(learner.epsilon + learner.final_epsilon) / 2,
        temperature=(learner.temperature + last) / 2,
        alpha=learner.alpha,
        by_visits=bool(steps),
        steps=steps,
    )._replace(haste=_HASTE if steps else 0.0)
    starts = learning.alpha * checked_starts(model, learning, STARTS, seed=0)
    for player, actions in enumerate(model.shape):
        is_number = learner.initial != UNIFORM_PLAY
        first = float(learner.initial) if is_number else uniform_play_values(model, player)
        starts[:, player, :, :actions] += first
    walks = followed(model, learning, starts, compiles=compiles)
    return sorted_by_end(model, learning, starts, walks)


def is_tiny(model: MarkovGame) -> bool:
    """Whether a forecast with no temperature is quick as plain Python."""
    return step_work(model) <= _PLAIN_WORK


def quick_forecast(
    model: MarkovGame, learner: object, steps: int, may_compile: bool
) -> Forecast | Unavailable:
    """For a run. The seeds of one plan share it."""
    if type(learner) is not IndependentQ:
        return Unavailable("Basins are forecast only for independent-q.")
    if learner.alpha < 1e-9 or learner.alpha_decay or learner.alpha_factor < 1:
        return Unavailable("Basins are forecast only at a steady learning rate above 0.")
    is_plain = is_tiny(model) and not (learner.temperature or learner.final_temperature)
    if not (is_plain or (may_compile and step_work(model) <= _COMPILED_WORK)):
        return _TOO_LONG
    return _shared(model, learner, steps, not is_plain)


@lru_cache(maxsize=2)
def _shared(
    model: MarkovGame, learner: IndependentQ, steps: int, compiles: bool
) -> Forecast | Unavailable:
    return or_why_not(lambda: forecast_of(learner_flow(model, learner, steps, compiles)))
