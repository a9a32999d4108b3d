"""The report's charts, each drawn straight from a table, from runs or from an analysis."""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from gametools.analysis.analyze import SeedsAnalysis
from gametools.analysis.convergence import Convergence
from gametools.analysis.gains.result import Exploitability
from gametools.analysis.learning_curve import learning_curve
from gametools.analysis.multiplicity import CONCEPT_LABELS, Multiplicity, multiplicity
from gametools.analysis.seeds.subject import Subject
from gametools.analysis.selection.outcomes import OUTCOMES
from gametools.analysis.selection.result import SelectionAnalysis
from gametools.errors import InputError, look_up
from gametools.exact import Number
from gametools.games.stage_games import StageGames
from gametools.intervals import wilson_interval
from gametools.report.figures.curves import bands, learning_curves
from gametools.report.figures.equilibria import count_shares
from gametools.report.figures.rows import seed_dots, share_bars
from gametools.simulation.run import Run
from gametools.solvers.nash.table import NashResults
from gametools.studies.comparison import Comparison

_MOST_PLAYERS = 4  # With a line each.
_MOST_COUNTED = 10  # Equilibria in a state.


def learning(runs: Run | Sequence[Run], *, axes: Axes | None = None) -> Figure:
    """The episodes' lengths if the task has an end to seek or avoid, and otherwise the returns."""
    spec = (runs if isinstance(runs, Run) else runs[0]).spec
    return measure_curve("lengths" if spec.success or spec.failure else "returns", runs, axes=axes)


def measure_curve(measure: str, runs: Run | Sequence[Run], *, axes: Axes | None = None) -> Figure:
    """The "lengths" or the "returns" over training, of one run or of the seeds of one plan."""
    runs = [runs] if isinstance(runs, Run) else runs
    if len({(run.scenario_name, run.learner_name) for run in runs}) > 1:
        raise InputError(
            "Runs are drawn together as seeds of one learner on one scenario. For several "
            "learners, plot what `compare` returns."
        )
    spec = runs[0].spec
    apart = not spec.shared_reward and 1 < len(spec.players) <= _MOST_PLAYERS
    return learning_curves(
        [learning_curve(run) for run in runs],
        measure,
        label=f"{'Steps' if measure == 'lengths' else 'Return'} in each episode",
        players=spec.players if apart else None,
        axes=axes,
    )


def table_counts(games: StageGames, *, tol: Number = 0, axes: Axes | None = None) -> Figure:
    """`pure_counts` of a table."""
    return pure_counts(multiplicity(games, tol), axes=axes)


def pure_counts(found: Multiplicity, *, axes: Axes | None = None) -> Figure:
    """The shares of states with no, one or several pure equilibria among their played cells."""
    _require_states(len(found.games))
    shares = found.summary()["shares"]
    rows = {name: shares[concept]["played"]["states"] for concept, name in CONCEPT_LABELS.items()}
    return count_shares(rows, axes=axes)


def nash_counts(results: NashResults, *, axes: Axes | None = None) -> Figure:
    """The share of states with each number of extreme equilibria."""
    _require_states(len(results))
    capped = np.where(results.complete, results.counts.clip(max=_MOST_COUNTED), _MOST_COUNTED + 1)
    shares = pd.Series(capped).value_counts(normalize=True).sort_index()
    names = {1: "1 equilibrium", _MOST_COUNTED: f"{_MOST_COUNTED} or more"}
    names[_MOST_COUNTED + 1] = "not known"
    shares.index = [names.get(count, f"{count} equilibria") for count in shares.index]
    return share_bars(shares.to_frame("share"), "Share of states", axes=axes)


def changes(found: Convergence, *, axes: Axes | None = None) -> Figure:
    """How far the equilibria and the policy were from their last ones, at each checkpoint."""
    names = {"unsettled": "Equilibria", "policy_distance": "Policy"}
    series = {name: found.curves[key] for key, name in names.items() if key in found.curves}
    at = found.curves.index.to_numpy()
    return bands(at, series, found.unit, "Share of play yet to change", shares=True, axes=axes)


def outcomes(found: SelectionAnalysis, *, axes: Axes | None = None) -> Figure:
    """The share of play with each kind of outcome."""
    label = f"Share of {found.weighting.replace('_', ' ')}"
    return outcome_bars(found.outcomes[found.weighting], label, axes=axes)


def outcome_bars(shares: pd.Series, label: str, *, axes: Axes | None = None) -> Figure:
    """A bar for each verdict, from the share of each outcome."""
    return share_bars(_by_verdict(shares).to_frame("share"), label, axes=axes)


def seed_outcomes(found: SeedsAnalysis | Subject, *, axes: Axes | None = None) -> Figure:
    """The share of seeds with each kind of outcome, and its interval."""
    seeds = _by_verdict(found.selection.outcomes["seeds"])
    low, high = wilson_interval(seeds, seeds.sum())
    table = pd.DataFrame({"share": seeds / seeds.sum(), "low": low, "high": high})
    return share_bars(table, "Share of seeds", axes=axes)


def gains(found: Exploitability, *, axes: Axes | None = None) -> Figure:
    """What each player could gain by changing their whole policy."""
    if found.kind == "unavailable":
        raise InputError(f"There is nothing to draw. {found.note}")
    lower = {name: [own] for name, own in zip(found.players, found.lower, strict=True)}
    upper = {name: [own] for name, own in zip(found.players, found.upper, strict=True)}
    bounded = bool(np.isfinite(found.upper).all())
    label = "Gain in discounted return" + ("" if bounded else ", at least")
    return seed_dots(lower, label, up_to=upper if bounded else None, axes=axes)


def of_contest(
    draw: Callable[..., Figure],
    comparison: Comparison,
    *,
    scenario: str | None = None,
    axes: Axes | None = None,
) -> Figure:
    """`draw` of the learners on one scenario, which needs no name if it is the only one."""
    contests = {contest.scenario: contest for contest in comparison.contests}
    if scenario is None and len(contests) > 1:
        raise InputError(f"Say which scenario to draw, as in scenario={next(iter(contests))!r}.")
    return draw(look_up("scenario", scenario or next(iter(contests)), contests), axes=axes)


def _by_verdict(amounts: pd.Series) -> pd.Series:
    """Outcomes that have one label are summed, as they are in a sentence."""
    labels = {key: outcome.label for key, outcome in OUTCOMES.items()}
    return amounts.reindex(list(labels), fill_value=0).groupby(labels, sort=False).sum()


def _require_states(count: int) -> None:
    if not count:
        raise InputError("The table has no states to draw.")
