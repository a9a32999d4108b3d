"""`plot`: the figures that suit a game, a table, a run or a result."""

import inspect
import io
from collections.abc import Callable
from functools import partial
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from gametools.analysis.analyze import Analysis, SeedsAnalysis
from gametools.analysis.audit import Audit
from gametools.analysis.audit_training import TrainingAudit
from gametools.analysis.convergence import Convergence
from gametools.analysis.gains.result import Exploitability
from gametools.analysis.long_run import LongRun
from gametools.analysis.long_run.deviation import Deviation
from gametools.analysis.multiplicity import Multiplicity
from gametools.analysis.selection.result import SelectionAnalysis
from gametools.analysis.unavailable import Unavailable
from gametools.errors import InputError, look_up, unknown
from gametools.games.game import Game
from gametools.games.stage_games import StageGames
from gametools.report.figures import markov, state_space, summaries
from gametools.report.figures.audit import training_gains
from gametools.report.figures.contests import learner_curves, score_dots
from gametools.report.figures.learning_flow import basin_bars, flow_in_state
from gametools.report.figures.one_game import selection, solutions
from gametools.report.figures.one_game.best_responses import best_response_curves
from gametools.report.figures.one_game.dynamics import replicator_flow
from gametools.report.figures.one_game.region import payoff_region
from gametools.report.figures.paths import replay_path
from gametools.report.figures.phases import phase_diagram
from gametools.simulation.run import Run
from gametools.solvers.correlated import CorrelatedEquilibrium
from gametools.solvers.equilibrium import NashResult
from gametools.solvers.markov.dynamics.result import LearningDynamics
from gametools.solvers.markov.equilibria.result import MarkovEquilibria, MarkovEquilibrium
from gametools.solvers.nash.table import NashResults
from gametools.solvers.selection.alpha_rank import AlphaRank
from gametools.solvers.selection.logit import Branch, PathResult
from gametools.solvers.selection.response_graph import ResponseGraph
from gametools.studies.comparison import Comparison

Figures = dict[str, Callable[..., Figure]]

_OF_RUNS: Figures = {
    "learning": summaries.learning,
    "returns": partial(summaries.measure_curve, "returns"),
    "lengths": partial(summaries.measure_curve, "lengths"),
}
# For each type, its kinds of figure. The first is the default.
_FIGURES: dict[type, Figures] = {
    Game: {
        "payoffs": solutions.payoff_grid,
        "best-responses": best_response_curves,
        "region": payoff_region,
        "dynamics": replicator_flow,
    },
    StageGames: {"counts": summaries.table_counts},
    Run: {
        **_OF_RUNS,
        "replay": replay_path,
        "choices": partial(state_space.of_run, state_space.choice_map),
        "values": partial(state_space.of_run, state_space.value_map),
        "equilibria": partial(state_space.of_run, state_space.kind_map),
    },
    NashResult: {"strategies": solutions.equilibrium_grid},
    NashResults: {"counts": summaries.nash_counts},
    CorrelatedEquilibrium: {"distribution": solutions.distribution_grid},
    ResponseGraph: {"basins": solutions.sink_bars},
    PathResult: {"path": selection.path_figure, "strategies": selection.path_end},
    Branch: {"path": selection.branch_curves},
    AlphaRank: {"distribution": selection.alpha_rank_masses},
    MarkovEquilibria: {"values": markov.start_values},
    MarkovEquilibrium: {"policy": markov.policy_grid},
    LearningDynamics: {"flow": flow_in_state, "basins": basin_bars},
    LongRun: {"states": markov.state_shares, "play": markov.play_shares},
    Deviation: {"rewards": markov.deviation_rewards},
    Multiplicity: {"counts": summaries.pure_counts},
    Convergence: {"changes": summaries.changes},
    SelectionAnalysis: {"outcomes": summaries.outcomes},
    SeedsAnalysis: {"outcomes": summaries.seed_outcomes},
    Exploitability: {"gains": summaries.gains},
    TrainingAudit: {"gains": training_gains},
    Comparison: {
        "scores": partial(summaries.of_contest, score_dots),
        "learning": partial(summaries.of_contest, learner_curves),
        "phases": phase_diagram,
    },
}


def plot(x: Any, kind: str | None = None, *, axes: Axes | None = None, **options: Any) -> Figure:
    """Draw a game, a table, a run or a result with matplotlib.

    Args:
        x: A `Game`, `StageGames`, a `Run` or a list of runs; or what a solver, an analysis or
            `compare` returned.
        kind: Which figure, if `x` has several. A game has "payoffs" (the default),
            "best-responses", "region" and "dynamics". A run has "learning" (the default),
            "returns", "lengths" and "replay"; and if its states are continuous, "choices",
            "values" and "equilibria". A comparison has "scores", "learning" and,
            for a sweep, "phases".
        axes: Your own axes to draw in. For a window, pass `plt.gca()` and call `plt.show()`.
        options: `tol` for the marks of a game or the counts of a table. For the payoffs of more
            than two players, the two `players` to show and a joint action, `actions`, that fixes
            the rest. `scenario` for a comparison on several, and `learner` for its phases. For
            `learning_dynamics`, the `state` and two `players` to show, and a `run` to draw over it.
            For continuous states, the two `coordinates`, `at` for the others, and the `player`.

    Returns:
        The `Figure`. A notebook shows it, and `savefig` writes it to a file.

    Example:
        >>> figure = gt.plot(gt.classic("stag-hunt"), "best-responses")
        >>> figure.axes[0].get_xlabel()
        'Chance that Row plays Stag'
        >>> figure.savefig("stag-hunt.pdf")
    """
    if axes is not None and not isinstance(axes, Axes):
        raise InputError(f"axes must be one matplotlib Axes, not {type(axes).__name__}.")
    if isinstance(x, Analysis):
        is_policy = isinstance(x, Audit) or (x.has_scenario and not x.run)
        x = x.exploitability if is_policy else x.run or x.source
    figures = _figures_of(x)
    draw = next(iter(figures.values())) if kind is None else look_up("kind", kind, figures)
    _, *known = inspect.signature(draw).parameters
    for name in options.keys() - known:
        raise unknown("option", name, known)
    figure = draw(x, axes=axes, **options)
    if axes is None:  # A notebook knows how to show a figure only once pyplot has made one.
        vars(figure)["_repr_png_"] = partial(_png, figure)
    return figure


def _figures_of(x: object) -> Figures:
    if isinstance(x, list | tuple) and x and all(isinstance(run, Run) for run in x):
        return _OF_RUNS
    if isinstance(x, Unavailable):
        raise InputError(f"There is nothing to draw. {x.reason}")
    for known, figures in _FIGURES.items():
        if isinstance(x, known):
            return figures
    hint = " Its to_pandas() has the numbers." if hasattr(x, "to_pandas") else ""
    names = ", ".join(known.__name__ for known in _FIGURES)
    raise InputError(f"There is no figure for {type(x).__name__}.{hint} plot draws: {names}.")


def _png(figure: Figure) -> bytes:
    figure.savefig(image := io.BytesIO(), format="png", dpi=120)
    return image.getvalue()
