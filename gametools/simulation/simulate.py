"""Training one seed, from names to a finished run."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from numbers import Integral
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from gametools.arrays import Array, Ints
from gametools.errors import InputError
from gametools.games.spec import Episodes
from gametools.games.stage_games import StageGames
from gametools.games.stores import StateNames
from gametools.progress import Show, reporting
from gametools.scenarios.repeated import Rounds
from gametools.scenarios.tabular import Tabular
from gametools.simulation.catalogue import Plan
from gametools.simulation.data_files import DataFiles
from gametools.simulation.fingerprints import versions
from gametools.simulation.recorders.api import MakeRecorder
from gametools.simulation.recorders.diagnostics import DIAGNOSTICS
from gametools.simulation.resume import CheckpointFile
from gametools.simulation.run import Run
from gametools.simulation.settling import finished_at
from gametools.simulation.teams.observer import Observed, counters_of, details_of
from gametools.simulation.teams.policies import Learned, joint_policy_of, policy_of
from gametools.simulation.training import Training, colearners_in
from gametools.tables import growth
from gametools.tables.regions import SPLITS, regions_of
from gametools.user_errors import BadAnswerError, UserCall, brief


def simulate(
    scenario: object,
    learner: object = None,
    *,
    seed: int = 0,
    diagnostics: bool = True,
    recorders: Sequence[MakeRecorder] = (),
    progress: bool | Show | None = True,
    checkpoint: str | PathLike[str] | None = None,
    **settings: Any,
) -> Run:
    """Train a learner on a scenario.

    Args:
        scenario: A built-in name, a `Game`, a `MarkovGame`, or a scenario of your own.
        learner: A built-in name, a learner of your own, or a list with one for each player. By
            default the scenario's usual one, or "tccla".
        seed: One seed always gives the same results, bit for bit.
        diagnostics: Record how learning converges. That never changes what is learned.
        recorders: Functions that each make one more recorder, whose arrays go into `Run.records`.
        progress: Whether to show a bar; or a function to call with the episodes or steps done.
            An exception that it raises stops the run, once the checkpoint has been saved.
        checkpoint: A file in which the training is saved now and then. If it exists, the run
            goes on from it, to the same bits. It is left in place: delete it once the run is saved.
        settings: Settings of the scenario and of the learner. `episodes` or `steps` sets the
            length of training.

    Returns:
        The finished `Run`, with its `stage_games`, its final `policy` and its `episodes`.

    Example:
        >>> run = gt.simulate("expedition", "tccla", seed=1, episodes=10, alpha=0.5)
        >>> run
        <Run of tccla on expedition, seed 1: 30 steps, 3 states, not converged>
    """
    plan = Plan.of(scenario, learner, settings)
    with reporting(progress, f"Training {plan.learner_name}", plan.spec.length) as show:
        return run_plan(
            plan,
            seed,
            diagnostics=diagnostics,
            recorders=recorders,
            progress=show,
            checkpoint=checkpoint,
        )


@np.errstate(under="ignore")
def run_plan(
    plan: Plan,
    seed: int,
    *,
    diagnostics: bool = True,
    recorders: Sequence[MakeRecorder] = (),
    progress: Callable[[int], None] | None = None,
    checkpoint: str | PathLike[str] | None = None,
) -> Run:
    """Like `simulate`, from a plan."""
    makers = [*(DIAGNOSTICS if diagnostics else ()), *recorders]
    data = None if checkpoint is None else DataFiles(plan, recorders)
    training = Training(plan, seed, makers)
    saved = data and CheckpointFile(Path(checkpoint or ""), training, makers, data)
    if saved:
        saved.resume()
    for done in training.advance():
        try:
            if progress:
                progress(done)
        except BaseException:
            # Only between chunks are the tables sure to be whole.
            if saved:
                saved.save()
            raise
        if saved:
            saved.save_if_due()
    return finish(training)


def finish(training: Training) -> Run:
    """The results of a training that has reached its end."""
    plan, parts = training.plan, training.parts
    team, seen, spec = parts.team, parts.seen, plan.spec
    states = np.flatnonzero(seen.state_visits)
    if isinstance(plan.scenario, Tabular | Rounds):  # Its keys are the model's state numbers.
        states = states[np.argsort(seen.states.keys[states])]
    records = parts.recorder.records(seen, team, states)
    if spec.continuing and parts.state[0] >= 0:
        records["last_key"] = seen.states.keys[parts.state]
    if colearners := colearners_in(team):
        tree = colearners.splitter.tree
        records[SPLITS] = tree.splits[: tree.size[0] - 1].copy()
    episodes, trials = parts.log.result(spec), _take_trials(records, bool(spec.failure))
    details = details_of(team, seen, states)
    if hasattr(team, "joint_policy"):
        details["joint_policy"] = joint_policy_of(team, seen, states)
    own_test = hasattr(plan.scenario, "converged_at")
    run = Run(
        scenario_name=plan.scenario_name,
        learner_name=plan.learner_name,
        seed=training.seed,
        settings=plan.settings,
        versions=dict(versions()),
        spec=spec,
        steps=int(seen.steps[0]),
        converged_at=_by_own_test(plan, episodes, trials) if own_test else None,
        episodes=episodes,
        trials=trials,
        stage_games=_stage_games(training, states, records),
        observed=isinstance(team, Observed),
        keys=seen.states.keys[states],
        policy=policy_of(team, seen, states),
        details=details,
        counters=counters_of(team),
        records=records,
        tables=growth.arrays_of(Learned(team, seen)),
        scenario=plan.scenario,
        learner=plan.learner,
        plain_team=None if growth.is_transparent(team) else (team, seen),
    )
    return run if own_test else replace(run, converged_at=finished_at(run, training))


def _stage_games(training: Training, states: Ints, records: dict[str, Array]) -> StageGames:
    seen, spec = training.parts.seen, training.plan.spec
    store = training.parts.team.joint_q.store(seen, states)
    if not np.isfinite(store.q).all():
        raise InputError("The Q-values overflowed. Scale the rewards down, or lower the discount.")
    masks = [seen.legal[states, player, :count] for player, count in enumerate(spec.shape)]
    regions = regions_of(spec, records, keys := seen.states.keys[states])
    return StageGames.from_store(
        store,
        None if all(mask.all() for mask in masks) else tuple(masks),
        tuple(spec.players),
        tuple(spec.actions),
        StateNames(keys, regions.name if regions else training.parts.world.describe),
    )


def _take_trials(records: dict[str, Array], ends_in_failure: bool) -> Episodes | None:
    if "trials.lengths" not in records:
        return None
    trials = Episodes(*(records.pop(f"trials.{name}") for name in Episodes._fields))
    return trials._replace(lengths=trials.lengths - (trials.ended & ends_in_failure))


def _by_own_test(plan: Plan, episodes: Episodes, trials: Episodes | None) -> int | None:
    """When the scenario says that the team converged, in the unit of the training's length."""
    scenario: Any = plan.scenario
    scored = trials or episodes
    with UserCall(plan.scenario, "converged_at", "After training"):
        if (answer := scenario.converged_at(scored)) is None:
            return None
        if not isinstance(answer, Integral) or not 0 <= (count := int(answer)) <= len(scored.ended):
            raise BadAnswerError(f"must return None or a number of episodes, not {brief(answer)}.")
    played = np.cumsum(episodes.lengths + (episodes.ended & bool(plan.spec.failure)))
    if trials:
        steps = count * plan.spec.trial_every
        return steps if plan.spec.unit == "steps" else int(np.searchsorted(played, steps, "right"))
    return count if plan.spec.unit == "episodes" or not count else int(played[count - 1])
