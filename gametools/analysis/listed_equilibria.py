"""The table of equilibria that were listed from the rules alone, as `gametools solve` does."""

from collections.abc import Iterable, Sequence

from gametools.analysis.dynamics.forecast import Forecast, forecast_of, is_tiny, learner_flow
from gametools.analysis.equilibria.table import EquilibriumTable, Sketch, spelt_states
from gametools.analysis.parts import Parts
from gametools.analysis.unavailable import Unavailable
from gametools.games.markov import MarkovGame
from gametools.learners.independent_q import IndependentQ
from gametools.simulation.run import Run
from gametools.solvers.markov.equilibria.exploring import exploring_game
from gametools.solvers.markov.equilibria.result import MarkovEquilibrium

_STEPS = 200_000  # As in a run on a `MarkovGame`.


def listed_table(
    listed: Sequence[MarkovEquilibrium], runs: Iterable[Run], insists: bool
) -> EquilibriumTable:
    """Runs count if `analyze` matches them to equilibria of this game, and then give the forecast.

    If it `insists`, basins are forecast even where that is not quick.
    """
    model, epsilon = listed[0].model, listed[0].epsilon
    analysed = (Parts(run).equilibria for run in (() if epsilon else runs))
    seeds = [
        one.kept()
        for one in analysed
        if not isinstance(one, Unavailable) and one.near.model == model
    ]
    return EquilibriumTable(
        labels=range(len(listed)),
        label="",
        equilibria=list(map(Sketch.of, listed)),
        states=spelt_states(model),
        forecast=(seeds[0].forecast if seeds else None) or _forecast(model, epsilon, insists),
        reached=[one.near for one in seeds if one.reached],
        seeds=len(seeds),
    )


def _forecast(model: MarkovGame, epsilon: float, insists: bool) -> Forecast | Unavailable:
    """For `independent-q` at its default settings, or as it keeps exploring at `epsilon`."""
    if not (insists or is_tiny(model)):
        return Unavailable("For basins, which take longer, add --basins.")
    learner = IndependentQ(epsilon, epsilon) if epsilon else IndependentQ()
    flow = learner_flow(model, learner, _STEPS, compiles=not is_tiny(model))
    return forecast_of(flow, exploring_game(model, epsilon) if epsilon else model)
