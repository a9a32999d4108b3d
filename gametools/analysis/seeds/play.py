"""A run, cut down to the few megabytes that the analyses over seeds need."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from gametools.analysis.selection.result import SelectionAnalysis
from gametools.analysis.selection.words import Chosen
from gametools.analysis.states.leading import states_within
from gametools.arrays import Floats, Ints
from gametools.games.spec import Spec
from gametools.games.stage_games import StageGames
from gametools.scenarios.api import Scenario
from gametools.simulation.play.final_policy import FinalPolicy, compacted
from gametools.simulation.run import Run

MOST_PAYOFFS = 2**16
MOST_CHOICES = 1_000


@dataclass(frozen=True, eq=False, repr=False)
class SeedPlay:
    """One seed's verdicts and final policy.

    States are known by the scenario's keys, which all seeds share. The busiest come first.
    """

    seed: int
    scenario_name: str
    learner_name: str
    scenario: Scenario | None
    spec: Spec
    outcome: str
    note: str  # What the verdicts rest on.
    chosen: Chosen
    choices: pd.DataFrame  # By key: `name`, `visits`, `actions` and `outcome`.
    correlated: bool
    budget: int  # Steps.
    policy: FinalPolicy | None  # In every state. Only cross-play needs it.
    keys: Ints
    games: StageGames  # For each of `keys`, as it was judged.
    true_games: StageGames | None  # If exact. With best play afterwards, where that is known.
    chances: Floats  # (keys, a1, ..., an)

    def without_policy(self) -> "SeedPlay":
        return replace(self, policy=None)

    def __repr__(self) -> str:
        return f"<Play of {self.learner_name} on {self.scenario_name}, seed {self.seed}>"


@np.errstate(under="ignore")
def reduced_run(run: Run, chosen: SelectionAnalysis, policy: FinalPolicy, budget: int) -> SeedPlay:
    games = run.stage_games
    ranked = chosen.states.sort_values([chosen.weighting, "visits"], ascending=False, kind="stable")
    # A state that play never reaches says nothing of what was selected.
    states = ranked.index[ranked[chosen.weighting] > 0].to_numpy()[
        : states_within(games, MOST_PAYOFFS)
    ]
    judged, true_games = games.take(states), None
    if chosen.truth and len(true := states[np.isin(states, chosen.truth.own.numbers)]):
        states = true
        own, best = chosen.truth
        judged = own.tied.take(places := np.searchsorted(own.numbers, states))
        if best and best.kind == "exact":
            true_games = best.tied.take(places)
        elif own.kind == "exact":
            true_games = judged
    table = ranked[["visits", "actions", "outcome"]].head(MOST_CHOICES)
    table.insert(0, "name", [games.name(state) for state in table.index])
    keys = run.regions.shared_keys if run.regions else run.keys
    return SeedPlay(
        seed=run.seed,
        scenario_name=run.scenario_name,
        learner_name=run.learner_name,
        scenario=run.scenario,
        spec=run.spec,
        outcome=chosen.outcome,
        note=chosen.note,
        chosen=chosen.chosen,
        choices=table.set_index(pd.Index(keys[table.index], name="key")),
        correlated="joint_policy" in run.details,
        budget=budget,
        policy=compacted(policy),
        keys=keys[states],
        games=judged,
        true_games=true_games,
        chances=chosen.chances(states),
    )
