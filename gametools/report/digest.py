"""A summary, with what a page shows of one seed's or table's states."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from gametools.analysis.mixed_counts import MixedCounts, mixed_counts
from gametools.analysis.multiplicity import shares_by_tolerance
from gametools.analysis.parts import Parts
from gametools.analysis.seeds.subject import Subject
from gametools.analysis.seeds.summary import Summary, summary_of
from gametools.analysis.state_space import StatePlane, state_plane
from gametools.analysis.states.leading import leading_states, states_within
from gametools.analysis.unavailable import Unavailable
from gametools.errors import InputError
from gametools.exact import Number
from gametools.games.stage_games import StageGames
from gametools.report.widgets.explorer import explorer_data
from gametools.report.widgets.replay import replay_data
from gametools.simulation.fingerprints import same_settings
from gametools.simulation.run import Run
from gametools.solvers.equilibrium import NashResult
from gametools.solvers.negligible import beyond_rounding
from gametools.solvers.pure.tolerance import checked_tolerance

_TOLERANCE_PAYOFFS = 2**18  # Of the states that are solved again at each tolerance.
# (actions of both players, states): so many games are solved sooner than the solver is compiled.
_MIXED_STATES = (8, 100), (10, 40), (12, 14)


class Detail(NamedTuple):
    """What is kept of the one seed or table whose states are on the page."""

    explorer: dict[str, Any]
    replay: dict[str, Any] | None
    by_tolerance: pd.DataFrame
    by_tolerance_states: int
    mixed: MixedCounts | None
    mixed_by_rules: bool  # Whether those are of the true games.
    state_gains: pd.DataFrame | None  # For each state, the largest `stage_regret` and `lower` gain.
    q_distance: pd.DataFrame | None
    plane: StatePlane | None  # If the states are continuous.


@np.errstate(under="ignore")
def digest(
    source: Run | StageGames | Parts,
    detailed: bool = False,
    *,
    tol: Number = 0,
    name: str = "Q-table",
    place: int = 0,
    policy: Any = None,
    path: Path | None = None,
    coordinates: Sequence[str] | None = None,
) -> Summary:
    """Analyse a run, or a table with this `name`. The `detailed` one's states go on the page."""
    checked_tolerance(tol)
    parts = source if isinstance(source, Parts) else Parts(source, policy, tol)
    if policy is not None and parts.run:
        raise InputError("A run has its own policy. For another, pass run.scenario.")
    if coordinates is not None and not (parts.run and parts.run.regions):
        raise InputError("Only a run with continuous states has coordinates.")
    summary = summary_of(parts, detailed, place, name)
    return replace(
        summary,
        detail=_detail(parts, summary.equilibria, coordinates) if detailed else None,
        path=path,
    )


def _detail(
    analysis: Parts, equilibria: NashResult | None, coordinates: Sequence[str] | None
) -> Detail:
    counts, run = analysis.multiplicity, analysis.run
    assert not isinstance(counts, Unavailable)
    games = counts.games
    has_rules = run and run.scenario is not None and len(games) > 1
    replay = replay_data(run) if run and has_rules else None
    path = (
        [step["state"] for step in replay["steps"] if step["state"] is not None] if replay else []
    )
    sample = games.take(leading_states(games, states_within(games, _TOLERANCE_PAYOFFS)))
    most_mixed = _mixed_states(games.shape)
    distance, selection = analysis.q_distance, analysis.selection
    has_policy = run or analysis.policy is not None
    chosen = selection if has_policy and not isinstance(selection, Unavailable) else None
    true = chosen.truth.own if chosen and chosen.truth else None
    mixed_in = games
    if true and true.kind == "exact":
        mixed_in = true.take(np.argsort(-true.weights, kind="stable")[: most_mixed or 1])
    return Detail(
        explorer=explorer_data(counts, run, path, chosen, None if run else equilibria),
        replay=replay,
        by_tolerance=shares_by_tolerance(sample),
        by_tolerance_states=len(sample),
        mixed=mixed_counts(mixed_in, most_mixed) if most_mixed and not equilibria else None,
        mixed_by_rules=mixed_in is not games,
        state_gains=_state_gains(analysis),
        q_distance=None if isinstance(distance, Unavailable) else distance,
        plane=state_plane(run, coordinates, tol=analysis.tol) if run and run.regions else None,
    )


def _mixed_states(shape: tuple[int, ...]) -> int:
    """How many states have their mixed equilibria counted."""
    fitting = (states for actions, states in _MIXED_STATES if sum(shape) <= actions)
    return next(fitting, 0) if len(shape) == 2 else 0


def _state_gains(analysis: Parts) -> pd.DataFrame | None:
    if isinstance(gains := analysis.exploitability, Unavailable) or not len(gains.keys):
        return None
    columns = {"stage_regret": gains.stage_regret, "lower": gains.state_lower}
    scale = np.abs(gains.value).max()  # An axis must not be stretched to show mere rounding.
    largest = {name: beyond_rounding(np.max(own, axis=1), scale) for name, own in columns.items()}
    return pd.DataFrame(largest)[~np.isnan([*columns.values()]).any(axis=(0, 2))]


def subject_of(digests: Sequence[Summary]) -> Subject:
    """The subject of some digests. It is cached, so the findings and the page share its work."""
    return _subject_of(tuple(digests))


@lru_cache(maxsize=1)
def _subject_of(digests: tuple[Summary, ...]) -> Subject:
    if not digests:
        raise InputError("There is no run to report on.")
    first = digests[0].run
    for other in digests[1:]:
        if not (first and other.run and same_settings(first, other.run)):
            raise InputError(
                "A report is about the seeds of one learner on one scenario, with the same "
                f"settings, but seed {other.seed} ({other.title}) differs from seed "
                f"{digests[0].seed} ({digests[0].title}). To set them side by side, use compare."
            )
    return Subject(digests)
