"""What a run saves to keep its verdict, if its scenario or learner cannot be rebuilt."""

import numpy as np

from gametools.analysis.evaluators.saved import packed, results_as_arrays, tables_as_arrays
from gametools.analysis.evaluators.solved import SolvedEvaluator
from gametools.analysis.final_episodes import FinalEpisodes, visits_in_play
from gametools.analysis.parts import Parts
from gametools.analysis.true_games import NumberedStates
from gametools.analysis.unavailable import Unavailable
from gametools.arrays import Array
from gametools.simulation.play.final_policy import table_at
from gametools.simulation.run import Run, own_test_of
from gametools.simulation.storage.run_fields import can_be_rebuilt


@np.errstate(under="ignore")
def judged_arrays(parts: Parts) -> dict[str, Array]:
    """Nothing, if a loaded run can be judged afresh."""
    run = parts.source
    assert isinstance(run, Run)
    has_scenario = can_be_rebuilt("scenario", run.scenario_name, run.scenario)
    if run.judged or run.scenario is None:
        return dict(run.judged)
    if has_scenario and can_be_rebuilt("learner", run.learner_name, run.learner):
        return {}
    if isinstance(evaluator := parts.evaluator, Unavailable):
        return {}
    arrays: dict[str, Array] = {"own_test": np.array(own_test_of(run))}
    if isinstance(evaluator, SolvedEvaluator):
        unplayed = table_at(evaluator.keyed, keys := np.setdiff1d(evaluator.keys, run.keys))
        arrays |= packed("unplayed", {"keys": keys, "own": unplayed.own, "joint": unplayed.joint})
    if isinstance(evaluator, SolvedEvaluator) and evaluator.whole.is_exact:
        arrays |= {} if has_scenario else tables_as_arrays(evaluator.whole)
    elif evaluator.why_no_rules:
        visits = visits_in_play(run.scenario, run.spec, parts.whole_policy, run.steps)
        arrays |= results_as_arrays(evaluator, run.keys[:0]) | packed("played", visits._asdict())
    else:
        busiest = NumberedStates(parts.case, evaluator).busiest()
        arrays |= results_as_arrays(evaluator, run.keys[busiest])
    if isinstance(final := parts.final_episodes, FinalEpisodes):
        arrays |= packed("final", vars(final))
    return arrays
