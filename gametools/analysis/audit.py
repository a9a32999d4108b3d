"""`audit`: whether policies from anywhere are at an equilibrium, where not, and what is lost."""

from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from gametools.analysis.analyze import Analysis
from gametools.analysis.evaluators import Effort, Evaluator, gains_in_own_view
from gametools.analysis.evaluators.case import case_of
from gametools.analysis.evaluators.played import PlayedEvaluator
from gametools.analysis.evaluators.played_cells import MOST_STATES
from gametools.analysis.exploitability import gains_of
from gametools.analysis.findings.topics import paragraphs
from gametools.analysis.gains.result import Exploitability
from gametools.analysis.seeds.subject import Subject
from gametools.analysis.seeds.summary import Switches, summary_of
from gametools.analysis.switch_table import switch_table
from gametools.analysis.true_games import NumberedStates
from gametools.analysis.unavailable import Unavailable
from gametools.errors import NoAnswerError
from gametools.games.spec import Spec
from gametools.games.stage_games import StageGames
from gametools.progress import Show
from gametools.simulation.play.usual import choices_in
from gametools.text.numbers import percent_text
from gametools.text.tables import TextPart
from gametools.text.words import counted


class Audit(Analysis):
    """An `Analysis` in which a deviator has only their own observation. See docs/audit.md."""

    @property
    def scenario_name(self) -> str:
        return self.case.name

    @property
    def spec(self) -> Spec:
        return self.case.spec

    @property
    def seed(self) -> int:
        return self.effort.seed

    @property
    def steps(self) -> int:
        """How many steps of the environment were played."""
        return self._played.steps if self._played else self.exploitability.steps

    @cached_property
    def exploitability(self) -> Exploitability:
        """What each player can gain by changing their whole policy."""
        if isinstance(evaluator := self.evaluator, Unavailable):
            raise NoAnswerError(evaluator.reason)
        found = evaluator.gains
        unsure = [k for k in evaluator.partial_sight if found.upper[k] > found.negligible[k]]
        if unsure and self.case.scenario is not None:
            found = gains_in_own_view(found, unsure, PlayedEvaluator(self.case, self.effort, ""))
        return gains_of(self.case, evaluator, found)

    @property
    def gains(self) -> pd.DataFrame:
        """A row for each player, with what their best response found was measured to gain."""
        return self.exploitability.with_measured()

    @property
    def states(self) -> pd.DataFrame | Unavailable:
        """A row for each state that was examined, and each player who has a choice there."""
        return self._switches if isinstance(self._switches, Unavailable) else self._switches.table

    @cached_property
    def stage_games(self) -> StageGames | Unavailable:
        """The true games. A payoff that sampling cannot tell from the likeliest cell's ties."""

        def games(evaluator: Evaluator) -> StageGames:
            numbered = NumberedStates(self.case, evaluator)
            return numbered.games(numbered.busiest(), "own").tied

        return self._judged(games)

    @property
    def limits(self) -> tuple[str, ...]:
        """Sentences that say what could not be done."""
        return tuple(self._played.limits) if self._played else ()

    @cached_property
    def subject(self) -> Subject:
        summary = summary_of(self, detailed=True, trained=False)
        return Subject((replace(summary, switches=self._switches, limits=self.limits),))

    def to_pandas(self) -> pd.DataFrame:
        """The same as `gains`."""
        return self.gains

    def printed(self) -> list[TextPart]:
        title = f"Audit of {counted(len(self.spec.shape), 'player')} in {self.scenario_name}"
        return [title + f", seed {self.seed}" * bool(self._played), *paragraphs(self.subject)]

    @property
    def _played(self) -> PlayedEvaluator | None:
        return self.evaluator if isinstance(self.evaluator, PlayedEvaluator) else None

    @cached_property
    def _switches(self) -> Switches | Unavailable:
        return self._judged(self._examined)

    def _examined(self, evaluator: Evaluator) -> Switches:
        """The busiest states in which someone has a choice."""
        numbered = NumberedStates(self.case, evaluator)
        numbers = numbered.busiest(visited=True)
        numbers = numbers[
            evaluator.examine(numbered.keys[numbers], "own").legal.sum(axis=2).max(axis=1) > 1
        ]
        weights = evaluator.visits.of(numbered.keys[numbers])
        kept = np.sort(np.argsort(-weights, kind="stable")[:MOST_STATES])
        found = evaluator.examine(numbered.keys[numbers[kept]], "own")
        beliefs = self.case.beliefs
        for player, own in enumerate(beliefs):
            if own and not own.may_draw:
                own.check_steady(choices_in(map(evaluator.turn, found.keys.tolist()), player))
        table = switch_table(
            self.spec, found, numbers[kept], weights[kept], beliefs, evaluator.turn
        )
        share = percent_text(weights[kept].sum())
        exact = f"It is exact in {counted(len(kept), 'state')}, with {share} of the play."
        return Switches(table, found.note or exact, is_sampled=bool(evaluator.why_no_rules))


@np.errstate(under="ignore")
def audit(
    scenario: object,
    policies: Any = None,
    seed: int = 0,
    *,
    values: Any = None,
    budget: int | None = None,
    use_rules: bool = True,
    memoryless: bool = False,
    progress: bool | Show | None = True,
    **settings: Any,
) -> Audit:
    """Test whether any player gains by leaving their policy, which may have been trained anywhere.

    Args:
        scenario: Anything that `simulate` takes, or a run alone. Observations may be continuous.
        policies: In any form: see docs/policies.md.
        seed: The same seed gives the same audit.
        values: The players' own Q-values, given like policies: an observation maps to a value for
            each action. They are held against the truth. A player with no policy takes their best.
        budget: The most steps of the environment to take. By default, 200,000.
        use_rules: Whether to use the scenario's rules where it has them.
        memoryless: Your word that the functions remember nothing. One that gives two answers for
            an observation is then taken to draw random numbers, without a test of that.
        progress: Whether to show a bar; or a function to call with the steps done.
        settings: The scenario's. Any scenario takes `discount`, and `max_steps` to count a cut.

    Returns:
        An `Analysis`, with `exploitability`, and also `gains`, `states` and `stage_games`.

    Example:
        >>> found = gt.audit("prisoners-dilemma", lambda observation: 0)
        >>> found.exploitability.verdict, found.exploitability.lower.tolist()
        ('exploitable', [2.0, 2.0])
    """
    effort = Effort(None, budget, seed, use_rules, progress)
    found = Audit(
        case_of(scenario, policies, settings, values=values, may_draw=memoryless), effort=effort
    )
    found.exploitability, found.states  # noqa: B018  A network may change once this has returned.
    return found
