"""The analyses of one run, policy, table or game. Each is computed when first read."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from gametools.analysis.average_play import AveragePlay, average_play
from gametools.analysis.convergence import Convergence, convergence
from gametools.analysis.equilibria.nearest import NearEquilibrium, near_equilibrium
from gametools.analysis.evaluators import Case, Effort, Evaluator, evaluator_of
from gametools.analysis.evaluators.case import case_of
from gametools.analysis.evaluators.saved import unpacked
from gametools.analysis.evaluators.solved import SolvedEvaluator
from gametools.analysis.exploitability import gains_of
from gametools.analysis.final_episodes import EpisodeMeans, FinalEpisodes, final_episodes
from gametools.analysis.gains.result import Exploitability
from gametools.analysis.multiplicity import Multiplicity, multiplicity
from gametools.analysis.selection import selection, selection_of
from gametools.analysis.selection.result import SelectionAnalysis
from gametools.analysis.selection.words import is_rough
from gametools.analysis.true_q import q_distance, true_q
from gametools.analysis.unavailable import Unavailable, or_why_not
from gametools.errors import NoAnswerError
from gametools.exact import Number
from gametools.games.game import Game
from gametools.games.stage_games import StageGames
from gametools.simulation.history import history
from gametools.simulation.play.final_policy import FinalPolicy
from gametools.simulation.run import Run, no_scenario

T = TypeVar("T")
COUNTS = "none", "one", "several"
_FROM_CONVERGENCE = (
    "equilibria_settled_at",
    "policy_settled_at",
    "q_change",
    "bellman_residual",
    "predictor_accuracy",
)
_FROM_SELECTION = {
    "outcome": "outcome",
    **{name: name for name in ("covered", "judged_by", "misjudged")},
    **{f"chose_{name}": name for name in ("nash", "coope", "dominated")},
    **{f"chose_{name}": name for name in ("payoff_dominant", "risk_dominant")},
    **{name: name for name in ("regret", "entropy", "miscoordination", "on_target")},
}


@dataclass(frozen=True, eq=False, repr=False)
class Parts:
    """A part that cannot be had is false, and says why."""

    source: Run | Case | StageGames | Game
    policy: Any = None  # What was played in a table or a game.
    tol: Number = 0
    effort: Effort = field(default_factory=Effort)

    @property
    def run(self) -> Run | None:
        return (
            self.source.run
            if isinstance(self.source, Case)
            else self.source
            if isinstance(self.source, Run)
            else None
        )

    @property
    def has_scenario(self) -> bool:
        """Whether it is a policy in a scenario, and no mere table."""
        return isinstance(self.source, Run | Case)

    @property
    def budget(self) -> int:
        """The steps that were allowed, or else those that the run trained for."""
        return self.effort.budget or (self.run.steps if self.run else 0)

    @cached_property
    def case(self) -> Case:
        if isinstance(self.source, Game | StageGames):
            raise NoAnswerError("A table holds no model. See exploitability(model, policy).")
        return self.source if isinstance(self.source, Case) else case_of(self.source)

    @cached_property
    def evaluator(self) -> Evaluator | Unavailable:
        """The policy in its scenario. The other parts share it, as it is slow to make."""
        return or_why_not(lambda: evaluator_of(self.case, self.effort))

    @cached_property
    def multiplicity(self) -> Multiplicity | Unavailable:
        """How many equilibria the states have: those of the table, or else the true games."""
        if self.run or not self.has_scenario:
            return multiplicity(self.run.stage_games if self.run else self.source, self.tol)  # type: ignore[arg-type]
        if isinstance(chosen := self.selection, Unavailable):
            return chosen
        if is_rough(chosen.chosen.visited):
            return Unavailable("Sampling is too rough to count equilibria.")
        return multiplicity(chosen.games, self.tol)

    @cached_property
    def convergence(self) -> Convergence | Unavailable:
        """When the equilibria and the policy stopped changing."""
        return self._of_run(lambda run: convergence(run, tol=self.tol))

    @cached_property
    def selection(self) -> SelectionAnalysis | Unavailable:
        """Which equilibrium the team plays in each state, if any."""
        if not self.has_scenario:
            return or_why_not(lambda: selection(self.source, self.policy, tol=self.tol))
        return or_why_not(lambda: selection_of(self.case, self.evaluator, self.tol))

    @cached_property
    def exploitability(self) -> Exploitability | Unavailable:
        """Whether the policy is an equilibrium of the whole Markov game."""
        return self._judged(lambda evaluator: gains_of(self.case, evaluator))

    @cached_property
    def equilibria(self) -> NearEquilibrium | Unavailable:
        """The equilibrium of the whole Markov game that is near the policy, where that is quick."""
        return self._judged(lambda evaluator: near_equilibrium(evaluator, self.budget, self.run))

    @cached_property
    def average_play(self) -> AveragePlay | Unavailable:
        """How near the frequencies of all the run's play are to each kind of equilibrium."""
        if isinstance(evaluator := self.evaluator, Unavailable):
            return evaluator
        return self._of_run(lambda run: average_play(run, evaluator))

    @cached_property
    def final_episodes(self) -> FinalEpisodes | Unavailable:
        """How the final policy does on fresh episodes, and after one wrong move."""

        def played(run: Run) -> FinalEpisodes:
            if kept := unpacked("final", run.judged):
                means: Any = {
                    name: kept[name] and EpisodeMeans(*kept[name])
                    for name in ("usual", "after_slip")
                }
                return FinalEpisodes(**{**kept, **means})
            if (case := self.case).scenario is None:
                raise no_scenario(run.scenario_name)
            best = self.evaluator.best_length if self.evaluator and case.spec.success else None
            return final_episodes(case.scenario, case.spec, self.whole_policy, self.budget, best)

        return self._of_run(played)

    @cached_property
    def q_distance(self) -> pd.DataFrame | Unavailable:
        """How far Q was from the true Q at each checkpoint."""
        if isinstance(evaluator := self.evaluator, Unavailable):
            return evaluator
        return self._of_run(lambda run: q_distance(history(run), true_q(run, evaluator)))

    @property
    def whole_policy(self) -> FinalPolicy:
        """A run's policy at every key: as tables alone, if the scenario is solved."""
        if isinstance(self.evaluator, SolvedEvaluator):
            return self.evaluator.keyed
        assert self.case.team.keyed
        return self.case.team.keyed

    def summary(self) -> dict[str, Any]:
        """The headline figures, flat and fit for JSON. The keys never vary; unknowns are None."""
        found: dict[str, Any] = {"tol": float(self.tol), "states": self._state_count}
        for concept in "pure_nash", "coope":
            found |= {f"{concept}_{n}": share for n, share in self._shares(concept).items()}
        found["discount"] = self.case.spec.discount if self.has_scenario else None
        found["converged_at"] = self.run and self.run.converged_at
        settling = self.convergence.summary() if self.convergence else {}
        chosen = self.selection.summary() if self.selection else {}
        found |= {name: settling.get(name) for name in _FROM_CONVERGENCE}
        found |= {name: chosen.get(own) for name, own in _FROM_SELECTION.items()}
        gains = self.exploitability
        found["exploitability"] = None if isinstance(gains, Unavailable) else gains.verdict
        for side in ("lower", "upper"):
            largest = float(np.max(getattr(gains, side, np.nan)))
            found[f"exploitability_{side}"] = largest if np.isfinite(largest) else None
        return found

    @property
    def _state_count(self) -> int:
        if self.run or not self.has_scenario:
            return len(self.multiplicity.games)
        visits = self._judged(lambda evaluator: evaluator.keys)
        return 0 if isinstance(visits, Unavailable) else len(visits)

    def _shares(self, concept: str) -> dict[str, float | None]:
        """The shares of a policy's steps, or of states, with none, one or several equilibria."""
        if not self.has_scenario:
            played = self.multiplicity.summary()["shares"][concept]["played"]
            shares = played.get("weights") or played.get("states", {})
            return {count: shares.get(count) for count in COUNTS}
        if isinstance(chosen := self.selection, Unavailable) or is_rough(chosen.chosen.visited):
            return dict.fromkeys(COUNTS)
        counts = chosen.states["coopes" if concept == "coope" else "equilibria"].clip(upper=2)
        return {name: float(chosen.weights @ (counts == k)) for k, name in enumerate(COUNTS)}

    def _judged(self, work: Callable[[Evaluator], T]) -> T | Unavailable:
        if isinstance(evaluator := self.evaluator, Unavailable):
            return evaluator
        return or_why_not(lambda: work(evaluator))

    def _of_run(self, work: Callable[[Run], T]) -> T | Unavailable:
        if not (run := self.run):
            return Unavailable("Only a run holds how it was learned.")
        return or_why_not(lambda: work(run))
