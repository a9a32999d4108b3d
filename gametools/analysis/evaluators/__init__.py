"""The one judge. It puts a policy in a scenario, and gives its visits, true games and gains.

A scenario is *solved* if it fits in tables, *rolled out* if it has rules but is larger, and
otherwise *played*. A loaded run may have the results of any of these *saved* with it.
"""

from dataclasses import replace
from functools import partial
from math import prod

import numpy as np
from numpy.random import Generator

from gametools.analysis.evaluators.base import Evaluator
from gametools.analysis.evaluators.case import Case, Effort
from gametools.analysis.evaluators.played import PlayedEvaluator
from gametools.analysis.evaluators.rolled_out import RolledOutEvaluator
from gametools.analysis.evaluators.saved import SavedEvaluator, saved_tables
from gametools.analysis.evaluators.solved import SolvedEvaluator
from gametools.analysis.evaluators.walked import WalkedEvaluator
from gametools.analysis.gains.result import Exploitability, Measured, leading_player
from gametools.arrays import Ints
from gametools.errors import NoAnswerError
from gametools.games.policy.players import UnlistedPolicyError
from gametools.games.spec import MAX_JOINT_ACTIONS
from gametools.scenarios.adapters.continuous_actions import WithOtherActions
from gametools.scenarios.adapters.openspiel import OpenSpiel
from gametools.simulation.ground_truth import TooManyStatesError, given_model, whole_game
from gametools.simulation.play.final_policy import FinalPolicy
from gametools.simulation.rules.model import Rules
from gametools.simulation.rules.simple import NoRulesError, SimpleRules
from gametools.simulation.run import scenario_of
from gametools.solvers.markov.cut_play import TooLongError

__all__ = ["Case", "Effort", "Evaluator", "evaluator_of", "gains_in_own_view", "solved_evaluator"]


@np.errstate(under="ignore")
def evaluator_of(case: Case, effort: Effort | None = None) -> Evaluator:
    """The best evaluator that the case allows, or a `NoAnswerError` that says why there is none."""
    effort = effort or Effort()
    if case.run and (saved := _saved(case)):
        return saved
    if not effort.use_rules or prod(case.spec.shape) > MAX_JOINT_ACTIONS:
        return PlayedEvaluator(case, effort, "The model was not used.")
    if isinstance(case.scenario, WithOtherActions):
        return PlayedEvaluator(case, effort, "A deviator had only a few continuous actions to try.")
    try:
        if isinstance(found := _by_rules(case, effort), SolvedEvaluator):
            found.play  # noqa: B018  A cut may be too far off to count exactly.
        return found
    except (NoRulesError, UnlistedPolicyError, TooLongError, TooManyStatesError) as reason:
        why_no_rules = str(reason)
    kind = WalkedEvaluator if isinstance(case.scenario, OpenSpiel) else PlayedEvaluator
    return kind(case, effort, why_no_rules)


def solved_evaluator(case: Case, purpose: str) -> SolvedEvaluator:
    """For what needs exact tables, such as "The long run"."""
    saved = _saved(case) if case.run else None
    if isinstance(saved, SolvedEvaluator):
        return saved
    try:
        scenario = scenario_of(case.run) if case.run and not case.scenario else case.scenario
        return SolvedEvaluator(case, whole_game(scenario, spec=case.spec, may_sample=False))
    except NoAnswerError as reason:
        raise NoAnswerError(f"{purpose} needs an exact model. {reason}") from None


def gains_in_own_view(
    informed: Exploitability, unsure: list[int], found: Exploitability | None
) -> Exploitability:
    """For players who see only part of the state, an informed gain is only an upper limit.

    What play has `found` for them, if anything, is the lower one. It has also measured any
    responses given.
    """
    if found is None:
        nothing = np.zeros(len(informed.players))
        found = Exploitability.from_start(
            informed.players,
            kind="bound" if informed.kind == "exact" else informed.kind,
            note=informed.note,
            discount=informed.discount,
            cut=informed.cut,
            measured=Measured(*np.full((len(Measured._fields), len(nothing)), np.nan)),
            **dict.fromkeys(("lower", "upper", "value", "negligible"), nothing),
        )
    is_unsure = np.isin(range(len(informed.players)), unsure)
    assert found.measured is not None
    lower = np.where(is_unsure, np.minimum(found.lower, informed.upper), informed.lower)
    known = informed.measured or Measured.exactly(informed.lower)
    measured = Measured(*np.where(is_unsure, found.measured, known))._replace(
        value_margin=known.value_margin,
        informed=informed.lower,
        given=found.measured.given,
        given_margin=found.measured.given_margin,
    )
    if not unsure:
        return replace(informed, measured=measured, steps=found.steps)
    leader = leading_player(lower, informed.negligible)
    named = (found if is_unsure[leader] else informed).deviation
    return replace(
        found,
        note=f"{found.note} The upper limits are those of a player who sees the whole state.",
        lower=lower,
        upper=informed.upper,
        value=informed.value,
        negligible=informed.negligible,
        deviation=named if named and named.player == informed.players[leader] else None,
        measured=measured,
    )


def _saved(case: Case) -> Evaluator | None:
    """What a loaded run has kept, if it cannot be judged afresh."""
    run = case.run
    assert run is not None
    is_its_own = case.scenario is run.scenario and case.spec == run.spec and case.horizon is None
    if case.pooled:
        return None
    if "gains/json" in run.judged and is_its_own and (run.scenario is None or case.team.is_partial):
        return SavedEvaluator(run.spec, run.judged)
    if case.scenario is None and (whole := saved_tables(run.judged)):
        return SolvedEvaluator(case, whole)
    if case.scenario is None:
        scenario_of(run)
    return None


def _by_rules(case: Case, effort: Effort) -> Evaluator:
    keyed = case.team.keyed
    found: SolvedEvaluator | RolledOutEvaluator
    try:
        least = len(case.run.keys) if case.run and case.scenario is case.run.scenario else 0
        whole = whole_game(
            case.scenario,
            effort.max_states,
            least,
            spec=case.spec,
            may_sample=bool(keyed) and not case.pooled,
        )
        whole = whole.pooled(case.pooled) if case.pooled else whole
        found, world = SolvedEvaluator(case, whole), whole.world
    except TooManyStatesError:
        if not keyed or case.horizon or case.pooled or given_model(case.scenario):
            raise
        found = RolledOutEvaluator(case, Rules(case.scenario), effort.budget)
        world = found.rules.world
    if isinstance(world, SimpleRules):  # Hidden state may show only where this team goes.
        world.check_replays(partial(_actions, found.keyed, world))
    return found


def _actions(policy: FinalPolicy, world: SimpleRules, key: int, rng: Generator) -> Ints:
    actions = np.zeros(len(policy.own), np.int64)
    policy.look(world, key)
    policy.choose(rng.random(len(actions)), actions, 0, len(actions))
    return actions
