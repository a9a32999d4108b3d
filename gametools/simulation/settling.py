"""Whether learning finished, for a scenario that has no test of its own.

A policy that stands still has not always finished: it may never have left its start, or be waiting
for values that are still on their way. Then only the rules can show that nothing is left to learn.
"""

import numpy as np

from gametools.errors import NoAnswerError
from gametools.simulation.ground_truth import whole_game
from gametools.simulation.play.final_policy import final_policy
from gametools.simulation.play.team import in_tables
from gametools.simulation.recorders.patience import LAST_CHANGE
from gametools.simulation.recorders.timeline import (
    SETTLED_DISTANCE,
    distances_in_time,
    policy_distance,
    policy_settled_at,
)
from gametools.simulation.run import Run
from gametools.simulation.teams.guards import start_team
from gametools.simulation.teams.observer import Observed
from gametools.simulation.teams.policies import Learned, policy_of
from gametools.simulation.teams.uniform_play import start_from_uniform_play
from gametools.simulation.training import Training
from gametools.solvers.markov.solved_play import SolvedPlay
from gametools.tables import growth

HARDLY_MOVED = 0.15  # In total variation from the untrained policy.
SPREADING = 0.05  # The growth of values over the last fifth of training.
_LEFT_TO_GO = 0.1  # Of a short way, no more than this share may come after the policy has settled.
_COMPARED_STATES = 1_000


@np.errstate(under="ignore")
def finished_at(run: Run, training: Training) -> int | None:
    """The time from which the policy stood still, if learning had finished by then."""
    if training.out_of_patience:
        has_moved = _from_untrained(training) >= HARDLY_MOVED
        return _last_change(run) if has_moved or _is_equilibrium(run) else None
    times, distance = distances_in_time(run.records)
    if (at_rest := policy_settled_at(times, distance)) is None:
        return None
    whole_way = SETTLED_DISTANCE / _LEFT_TO_GO
    # Not by the looks, at which a state that is yet to be met would seem to have moved.
    if (moved := run.records["policy_distance"].max()) < whole_way:
        moved = max(moved, _from_untrained(training))
    if moved >= HARDLY_MOVED and run.records["value_growth"][0] <= SPREADING:
        settled = policy_settled_at(times, distance * max(1, whole_way / moved))
        if settled is not None:
            return settled
    return at_rest if _is_equilibrium(run) else None


def _last_change(run: Run) -> int:
    """When a greedy choice last changed, in the unit of the training's length."""
    step, episodes = int(run.records[LAST_CHANGE][0]), run.episodes
    if run.spec.unit == "steps" or not step:
        return step
    ends = np.cumsum(episodes.lengths + (episodes.ended & bool(run.spec.failure)))
    return int(np.searchsorted(ends, step)) + 1


def _from_untrained(training: Training) -> float:
    plan, (team, seen) = training.plan, (training.parts.team, training.parts.seen)
    visits = seen.state_visits[: seen.states.size[0]]
    states = np.flatnonzero(visits)[:_COMPARED_STATES]
    fresh = start_team(plan.learner, plan.spec)
    fresh = Observed.of(fresh, plan.spec) if isinstance(team, Observed) else fresh
    untrained = growth.with_room(Learned(fresh, seen), seen.states.crowded)
    untrained = start_from_uniform_play(untrained, training.parts.world, plan.scenario)
    before, after = policy_of(*untrained, states), policy_of(team, seen, states)
    return float(policy_distance(before, after, visits[states]))


def _is_equilibrium(run: Run) -> bool:
    assert run.scenario is not None
    try:
        whole = whole_game(run.scenario, least=len(run.keys))
        table, _ = in_tables(final_policy(run), run.scenario, whole)
        return SolvedPlay(whole.model, table.chances()).is_equilibrium
    except NoAnswerError:  # There are no rules, or too many states.
        return False
