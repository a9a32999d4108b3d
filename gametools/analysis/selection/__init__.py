"""Which equilibrium each state ended on, for a run or for a table and a policy."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from gametools.analysis.cells import MOST_PAYOFFS, Visits
from gametools.analysis.evaluators import Case, Effort, Evaluator, evaluator_of
from gametools.analysis.evaluators.case import case_of
from gametools.analysis.evaluators.saved import unpacked
from gametools.analysis.final_episodes import visits_in_play
from gametools.analysis.selection.mixed_rivals import hold_against_mixed
from gametools.analysis.selection.outcomes import choices
from gametools.analysis.selection.result import SelectionAnalysis
from gametools.analysis.selection.verdicts import TrueGamePair, by_true_games, why_misjudged
from gametools.analysis.states.leading import leading_states, states_within
from gametools.analysis.states.play import StagePlay
from gametools.analysis.true_games import NumberedStates
from gametools.analysis.true_stage_games import TrueStageGames
from gametools.analysis.unavailable import Unavailable, or_why_not
from gametools.arrays import Array, Floats, Ints
from gametools.errors import InputError, NoAnswerError
from gametools.exact import Number
from gametools.games.checks import indices
from gametools.games.game import Game
from gametools.games.joint_actions import action_names, joint_action
from gametools.games.policy import checked_policy, for_each_player, is_numbers, is_whole
from gametools.games.stage_games import StageGames
from gametools.simulation.history import last_played
from gametools.simulation.rules.model import positions_in
from gametools.simulation.run import Run, table_policy
from gametools.solvers.pure.batches import block_states
from gametools.solvers.pure.tolerance import checked_tolerance

_AMONG_PLAYED = ", among the joint actions that were played"


@np.errstate(under="ignore")
def selection(
    source: object,
    policy: Any = None,
    *,
    tol: Number = 0,
    states: Sequence[int] | Ints | None = None,
    budget: int | None = None,
    **settings: Any,
) -> SelectionAnalysis:
    """Classify the joint action that the team plays in each state.

    A policy is judged by its scenario's rules wherever those can be had. Otherwise a run is judged
    by the cells of its table that were played, and any other policy by sampled play.

    Args:
        source: A run; a table or a game of your own; or a scenario, such as a `MarkovGame`.
        policy: In any form: see docs/policies.md. By default a run's final policy, and for a
            table, how often each joint action was played.
        tol: For the pure solvers and for dominance, in payoff units.
        states: By default all of them; or if they are many, the busiest.
        budget: The most steps to play, where a scenario is not solved.
        settings: The scenario's.

    Returns:
        A row of verdicts for each state, and the share of play that has each outcome.

    Example:
        >>> gt.selection(gt.classic("stag-hunt"), [1, 1]).outcome
        'dominated'
    """
    checked_tolerance(tol)
    if isinstance(source, Game | StageGames) and not settings:
        games = StageGames.of(source)
        weights = {"weights": games.weights, "visits": games.state_visits}
        chosen = leading_states(games, states_within(games, MOST_PAYOFFS))
        basis = "By the payoffs given" + _AMONG_PLAYED * (games.state_visits is not None)
        if policy is None:
            basis += ", and with no policy given but the visit counts, which include exploration"
        result = _by_table(
            games,
            chosen if states is None else states,
            _chances(games, policy),
            weights,
            tol,
            basis,
        )
        return _finished(result)
    if isinstance(source, Run) and policy is not None:
        source, policy = _playing(source, policy), None
    case, effort = case_of(source, policy, settings), Effort(budget=budget)
    return selection_of(case, or_why_not(lambda: evaluator_of(case, effort)), tol, states)


@np.errstate(under="ignore")
def selection_of(
    case: Case,
    evaluator: Evaluator | Unavailable,
    tol: Number,
    states: Sequence[int] | Ints | None = None,
) -> SelectionAnalysis:
    """Judge a policy by its true games, and a run without rules by its table."""
    run = case.run
    if isinstance(evaluator, Unavailable) or (run and evaluator.why_no_rules):
        reason = evaluator.reason if isinstance(evaluator, Unavailable) else evaluator.why_no_rules
        if not run:
            raise NoAnswerError(reason)
        return _finished(_of_run(run, _played_visits(case), states, tol, reason), run)
    numbered = NumberedStates(case, evaluator)
    chosen = (
        numbered.busiest()
        if states is None
        else np.unique(indices(states, len(numbered.keys), "states"))
    )
    truth = TrueGamePair.of(numbered, chosen)
    if run and not len(truth.own):
        reason = "No way into its states was found."
        return _finished(_of_run(run, evaluator.visits, states, tol, reason), run)
    true = by_true_games(truth, checked_tolerance(tol))
    judged_by = "play" if evaluator.why_no_rules else "rules"
    about: dict[str, Any] = {
        "truth": truth,
        "judged_by": judged_by,
        "has_other_states": not evaluator.has_one_state,
        "basis": f"By {'sampled play' if evaluator.why_no_rules else 'the true model'} "
        f"at discount {case.spec.discount:.12g}",
        "detail": truth.own.note * (truth.own.kind == "sampled"),
        "waiting": or_why_not(lambda: _waiting(evaluator, truth.own)) or {},
    }
    if run:
        result = replace(_of_run(run, evaluator.visits, chosen, tol), **about)
        true["why"] = why_misjudged(
            run, truth, true, result.states["outcome"], checked_tolerance(tol)
        )
        for column, values in true.assign(judged_by=judged_by).items():
            result.states.loc[true.index, column] = values
        result.states["actions"] = _choice_names(
            result.games, result.states["choice"], result.waiting
        )
        return _finished(result, run)
    own = truth.own
    table = true.assign(judged_by=judged_by, believed_outcome=None, why="").rename_axis("state")
    table.insert(0, "actions", _choice_names(own, table["choice"], about["waiting"]))
    table.insert(0, "final_play", own.weights)
    if not own.weights.any():
        raise InputError("The policy visits none of these states.")
    result = SelectionAnalysis(
        games=own.tied,
        tol=tol,
        states=table,
        weighting="final_play",
        covered=round(float(own.weights.sum()), 12),
        chances=lambda numbers: own.examined.policy.chances(positions_in(numbers, own.numbers)),
        cut=evaluator.visits.cut,
        **about,
    )
    return _finished(result)


def _of_run(
    run: Run, visits: Visits | None, states: Sequence[int] | Ints | None, tol: Number, why: str = ""
) -> SelectionAnalysis:
    """Judge a run by its table, for the reason `why`."""
    games, trained = run.stage_games, run.stage_games.state_visits
    assert trained is not None
    shares = visits.of(run.keys) if visits else None
    if not visits and (recent := last_played(run)) is not None:
        shares = recent / recent.sum()
        why += " The last steps of training stand in for the final policy's."
    if states is None:
        order = np.lexsort((-trained, -trained if shares is None else -shares))
        states = order[: states_within(games, MOST_PAYOFFS)]
    weights, basis = (
        {"final_play": shares, "visits": trained},
        f"By the learned table{_AMONG_PLAYED}",
    )
    result = _by_table(games, states, table_policy(run).chances, weights, tol, basis)
    return replace(result, detail=why, cut=visits and visits.cut)


def _finished(result: SelectionAnalysis, run: Run | None = None) -> SelectionAnalysis:
    """With the choices held against mixed equilibria, and with any manager's targets."""
    table, truth = result.states, result.truth
    order, agrees = (
        result.weights.sort_values(ascending=False, kind="stable").index,
        table["why"] == "",
    )
    games, places = result.games, pd.Series(order, order)
    if truth:
        games, places = truth.own.tied, pd.Series(range(len(truth.own)), truth.own.numbers)
        places = places[order[order.isin(places.index)]]
    hold_against_mixed(table, games, places, float(result.tol))
    agrees &= table["believed_outcome"].notna() & ~table["vague"]
    table.loc[agrees, "believed_outcome"] = table["outcome"][agrees]
    if run and "target" in run.details:
        table["target"] = run.details["target"][table.index]
        table["on_target"] = (table["target"] >= 0) & (table["target"] == table["choice"])
    return result


def _by_table(
    games: StageGames,
    states: Sequence[int] | Ints,
    chances: Callable[[Ints], Floats],
    weights: Mapping[str, Array | None],
    tol: Number,
    basis: str,
) -> SelectionAnalysis:
    """Judge these states by the table itself.

    `weights` are counts for each state, except that those of "final_play" are shares of all play.
    """
    if not len(chosen := np.unique(indices(states, len(games), "states"))):
        raise InputError("There is no state to analyse.")
    known = {name: own for name, own in weights.items() if own is not None}
    table = pd.DataFrame({name: own[chosen] for name, own in known.items()}, index=chosen)
    table = table.join(_choices(games, chosen, chances, checked_tolerance(tol)))
    table = table.assign(
        margin=0.0, vague=False, judged_by="table", believed_outcome=table["outcome"], why=""
    )
    known["states"] = np.ones(len(games), np.int64)
    weighting = next(name for name, own in known.items() if own[chosen].any())
    whole = 1 if weighting == "final_play" else known[weighting].sum()
    covered = round(float(known[weighting][chosen].sum() / whole), 12)
    table = table.rename_axis("state")
    return SelectionAnalysis(
        games=games,
        tol=tol,
        states=table,
        weighting=weighting,
        covered=covered,
        chances=chances,
        truth=None,
        judged_by="table",
        basis=basis,
    )


def _playing(run: Run, given: Any) -> Run:
    """The run, as if a table with a row for each of its states were its final policy."""
    if not is_whole(given) and not all(
        map(_is_table, for_each_player(given, run.spec.players, "A policy"))
    ):
        raise InputError(
            "With a run, a policy is a table over its states. For another, pass run.scenario."
        )
    policy = checked_policy(given, run.stage_games)
    details = {name: rows for name, rows in run.details.items() if name != "joint_policy"}
    details |= {} if policy.joint is None else {"joint_policy": policy.joint}
    judged = {
        name: own for name, own in run.judged.items() if name.startswith(("tables/", "games/"))
    }
    return replace(
        run, policy=policy.own, details=details, learner=None, plain_team=None, judged=judged
    )


def _is_table(part: Any) -> bool:
    return isinstance(part, str | int) or is_numbers(part)


def _played_visits(case: Case) -> Visits | None:
    """Those of fresh episodes, if the scenario is at hand or they were saved."""
    assert case.run and case.team.keyed
    if kept := unpacked("played", case.run.judged):
        return Visits(**kept)
    return case.scenario and visits_in_play(
        case.scenario, case.spec, case.team.keyed, case.run.steps
    )


def _waiting(evaluator: Evaluator, games: TrueStageGames) -> dict[int, tuple[int, ...]]:
    """By state, the players who do not act. The tables give each of them the first action alone."""
    may_wait = np.any([~mask[:, 1:].any(axis=1) for mask in games.legal or ()], axis=0)
    found = {}
    for place in np.flatnonzero(may_wait):
        seen = evaluator.turn(int(games.keys[place])).observations
        if players := tuple(k for k, own in enumerate(seen) if own is None):
            found[int(games.numbers[place])] = players
    return found


def _choice_names(
    games: StageGames, choice: pd.Series, waiting: Mapping[int, tuple[int, ...]] | None = None
) -> list[str]:
    """The names of each joint action's parts, from its number; and "" for no choice."""

    @cache
    def named(number: int, idle: tuple[int, ...]) -> str:
        names = action_names(games.actions, joint_action(number, games.shape))
        return ", ".join("waits" if k in idle else name for k, name in enumerate(names))

    return [
        named(number, (waiting or {}).get(state, ())) if number >= 0 else ""
        for state, number in zip(choice.index.tolist(), choice.tolist(), strict=True)
    ]


def _chances(games: StageGames, policy: Any) -> Callable[[Ints], Floats]:
    if policy is not None:
        return checked_policy(policy, games).chances
    if games.state_visits is None or not games.state_visits.any():
        raise NoAnswerError(
            "Payoffs alone do not say what was chosen. Give a policy, or visits. "
            "basins(game) and select(game, rule) need neither."
        )

    def frequencies(states: Ints) -> Floats:
        visits: Any = games.store.visits_of(states)
        counts = visits.reshape(len(states), -1, np.prod(games.shape)).sum(axis=1)
        counts[~counts.any(axis=1)] = 1
        return np.asarray(counts / counts.sum(axis=1, keepdims=True)).reshape(-1, *games.shape)

    return frequencies


def _choices(
    games: StageGames, states: Ints, chances: Callable[[Ints], Floats], tol: Fraction
) -> pd.DataFrame:
    blocks = np.split(states, range(block_states(games), len(states), block_states(games)))
    table = pd.concat(
        pd.DataFrame(choices(StagePlay(games, block, chances(block), tol)), index=block)
        for block in blocks
    )
    table.insert(0, "actions", _choice_names(games, table["choice"]))
    return table
