"""All that findings and pages need of one analysis, so that the run itself can be dropped."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from gametools.analysis.average_play import Regrets
from gametools.analysis.convergence import why_unfinished
from gametools.analysis.equilibria.nearest import SeedEquilibrium
from gametools.analysis.evaluators.solved import SolvedEvaluator
from gametools.analysis.final_episodes import FinalEpisodes
from gametools.analysis.gain_curve import gain_curve
from gametools.analysis.gains.result import Exploitability
from gametools.analysis.learning_curve import LearningCurve, learning_curve
from gametools.analysis.long_run.summary import LongRunSummary, long_run_summary
from gametools.analysis.mixed import quick_to_solve
from gametools.analysis.parts import Parts
from gametools.analysis.seeds.cross_play import MOST_SEEDS
from gametools.analysis.seeds.play import SeedPlay, reduced_run
from gametools.analysis.selection.words import Chosen
from gametools.analysis.unavailable import Unavailable
from gametools.games.spec import Spec
from gametools.simulation.catalogue import changed_settings
from gametools.simulation.recorders.patience import patience_of
from gametools.simulation.recorders.timeline import SETTLED_SHARE
from gametools.simulation.run import FINAL_EPISODES, Run, own_test_of
from gametools.solvers.equilibrium import NashResult
from gametools.solvers.nash import nash
from gametools.text.words import counted

_GAME_PAYOFFS, _GAME_SECONDS = 20_000, 5.0  # For the mixed equilibria of one game.
_AVERAGED_CELLS = 100_000  # With more, average play is judged only when it is asked for.


class RunSummary(NamedTuple):
    """How one seed was trained, and how it ended."""

    scenario_name: str
    learner_name: str
    settings: dict[str, dict[str, Any]]
    spec: Spec
    observed: bool
    own_test: str  # The scenario's test of convergence. Without one, it is the policy that settles.
    steps: int
    converged_at: int | None
    unfinished: str  # Why play that stood still has not converged.
    late_change: float | None  # If the policy did not settle: how far it moved near the end.
    decidable: bool  # Whether the history can tell when the equilibria settled.
    final_count: int  # Of the episodes or trials that the next three are means of.
    final_length: float
    final_end_rate: float
    final_returns: list[float]
    counters: dict[str, int]
    curve: LearningCurve
    play: SeedPlay
    final: FinalEpisodes | None
    long_run: LongRunSummary | None
    equilibrium: SeedEquilibrium | Unavailable
    gain_curve: pd.Series | None  # Of a zero-sum game.
    average: Regrets | None  # If the policy kept moving.


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Summary:
    """Of one seed, policy or table. Only a seed has a `run`, and a table has no `spec`."""

    title: str
    shape: tuple[int, ...]
    spec: Spec | None
    visits: int | None  # Of all states together, if known.
    seed: int | None
    run: RunSummary | None
    summary: dict[str, Any]  # `Analysis.summary()`
    multiplicity: dict[str, Any]  # `Multiplicity.summary()`, or nothing.
    convergence: pd.DataFrame | None  # `Convergence.curves`
    outcomes: pd.DataFrame | None  # `SelectionAnalysis.outcomes`
    chosen: Chosen | Unavailable
    gains: Exploitability | Unavailable  # Its headline.
    exploitability: dict[str, Any] | Unavailable  # `Exploitability.summary()`
    by_construction: str = ""  # As in a table's `Multiplicity`.
    # Only the one summary that is told in detail has the rest.
    is_detailed: bool = False
    equilibria: NashResult | None = None  # With one state: of the game given, or of the true one.
    interchangeability: pd.DataFrame | None = None
    switches: "Switches | Unavailable | None" = None  # An audit's.
    situations: pd.DataFrame | None = None
    limits: tuple[str, ...] = ()
    detail: Any = None  # What a page keeps of its states.
    path: Path | None = None  # The file or folder that `gametools inspect` can open.


class Switches(NamedTuple):
    """An audit's `states`, with how they were found."""

    table: pd.DataFrame
    note: str
    is_sampled: bool


@np.errstate(under="ignore")
def summary_of(
    parts: Parts, detailed: bool, place: int = 0, name: str = "Q-table", trained: bool = True
) -> Summary:
    """`place` is a run's among the seeds. Late ones take no part in cross-play, so they keep less.

    Without `trained`, a run counts only for its policy.
    """
    run, counts, chosen, gains = (
        parts.run if trained else None,
        parts.multiplicity,
        parts.selection,
        parts.exploitability,
    )
    spec = parts.case.spec if parts.has_scenario else None
    is_table = bool(run) or not spec
    visits = counts.games.state_visits if is_table else None
    title = f"Policies in {parts.case.name}" if spec else name
    if run:
        title = f"{run.learner_name} on {run.scenario_name}"
        title += changed_settings(run.scenario_name, run.settings["scenario"])
    return Summary(
        title=title,
        shape=spec.shape if spec else counts.games.shape,
        spec=spec,
        visits=None if visits is None else int(visits.sum()),
        seed=run.seed if run else None,
        run=_run_summary(run, parts, place) if run else None,
        summary=parts.summary(),
        multiplicity=counts.summary() if counts else {},
        convergence=parts.convergence.curves if run and parts.convergence else None,
        outcomes=chosen.outcomes if chosen else None,
        chosen=chosen if isinstance(chosen, Unavailable) else chosen.chosen,
        gains=gains if isinstance(gains, Unavailable) else gains.headline(),
        exploitability=gains if isinstance(gains, Unavailable) else gains.summary(),
        by_construction="" if spec else counts.by_construction,
        is_detailed=detailed,
        equilibria=_equilibria(parts) if detailed else None,
        interchangeability=counts.interchangeability if detailed and is_table else None,
    )


def _run_summary(run: Run, parts: Parts, place: int) -> RunSummary:
    chosen, final, near = parts.selection, parts.final_episodes, parts.equilibria
    assert not isinstance(chosen, Unavailable)
    play = reduced_run(run, chosen, parts.whole_policy, parts.budget)
    solved = parts.evaluator if isinstance(parts.evaluator, SolvedEvaluator) else None
    return RunSummary(
        scenario_name=run.scenario_name,
        learner_name=run.learner_name,
        settings=run.settings,
        spec=run.spec,
        observed=run.observed,
        own_test=_own_test(run),
        steps=run.steps,
        converged_at=run.converged_at,
        unfinished=why_unfinished(run),
        late_change=_late_change(run),
        decidable=bool(parts.convergence and parts.convergence.decidable),
        final_count=min(FINAL_EPISODES, len(run.scored.lengths)),
        final_length=run.final_length,
        final_end_rate=run.final_end_rate,
        final_returns=run.final_returns.tolist(),
        counters=run.counters,
        curve=learning_curve(run),
        play=play if place < MOST_SEEDS else play.without_policy(),
        final=None if isinstance(final, Unavailable) else final,
        equilibrium=near if isinstance(near, Unavailable) else near.kept(),
        long_run=long_run_summary(parts.case, solved) if solved else None,
        gain_curve=gain_curve(run, solved) if solved and run.spec.zero_sum else None,
        average=_average(run, parts),
    )


def _late_change(run: Run) -> float | None:
    if run.converged_at is not None or own_test_of(run) != "" or why_unfinished(run):
        return None
    at, distances = run.records["checkpoints"], run.records["policy_distance"]
    early = np.count_nonzero(at <= (1 - SETTLED_SHARE) * at[-1])
    return float(distances[early - 1 :].max()) if early else None


def _average(run: Run, parts: Parts) -> Regrets | None:
    if run.converged_at is not None or own_test_of(run) or why_unfinished(run):
        return None
    if len(run.keys) * run.spec.joint_count > _AVERAGED_CELLS:
        return None
    return None if isinstance(found := parts.average_play, Unavailable) else found.regrets


def _equilibria(parts: Parts) -> NashResult | None:
    if not parts.multiplicity or len(games := parts.multiplicity.games) != 1:
        return None
    if not parts.has_scenario:
        is_game = games.state_visits is None and games.payoffs_per_state <= _GAME_PAYOFFS
        return nash(games[0], budget=_GAME_SECONDS) if is_game else None
    truth = parts.selection.truth
    if truth and truth.own.kind == "exact" and quick_to_solve(games.shape):
        return nash(truth.own.tied[0], budget=_GAME_SECONDS)
    return None


def _own_test(run: Run) -> str:
    if (test := own_test_of(run)) is None:
        return "By the scenario's own test if it has one, and otherwise once play stopped changing."
    if test:
        return test
    if patience := patience_of(run.learner):
        return (
            f"The last change of a player's choice, before {counted(patience, 'step')} with none. "
            "A seed that was never so still is judged by how near its policy stayed to its last."
        )
    return ""
