"""What an audit found."""

import textwrap
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from operator import itemgetter
from typing import Any

import pandas as pd

from gametools.analysis.analyze import Analysis, Unavailable, shares_of_play
from gametools.analysis.audit.findings import belief_findings, gain_findings, state_findings
from gametools.analysis.audit.gains import Gains
from gametools.analysis.audit.states import StateValues
from gametools.analysis.exploitability.result import Exploitability
from gametools.analysis.multiplicity import Multiplicity, multiplicity
from gametools.analysis.selection import SelectionAnalysis
from gametools.games.spec import Spec
from gametools.games.stage_games import StageGames
from gametools.text.tables import WIDTH
from gametools.text.words import counted, listed, printable

GAINS, STATES, BELIEFS, LIMITS = "Exploitability", "Where", "Beliefs", "Limits"


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Audit(Analysis):
    """The `Analysis` of policies that were trained elsewhere. docs/audit.md defines the columns.

    Attributes:
        steps: How many steps of the environment it took.
        states: A row for each state that was examined, and each player who has a choice there.
        limits: Sentences that say what could not be done.
        taken_as_values: The players whose policies turned out to give Q-values.
    """

    scenario_name: str
    spec: Spec
    seed: int
    steps: int
    states: pd.DataFrame | Unavailable
    limits: tuple[str, ...]
    taken_as_values: tuple[str, ...]
    found_gains: Gains
    state_values: StateValues | Unavailable

    @cached_property
    def exploitability(self) -> Exploitability:
        """What each player can gain by changing their whole policy."""
        return self.found_gains.exploitability

    @property
    def gains(self) -> pd.DataFrame:
        """A row for each player, with what their best response found was measured to gain."""
        return self.found_gains.table.copy()

    @cached_property
    def stage_games(self) -> StageGames | Unavailable:
        """Those of `states`. A payoff that sampling cannot tell from the likeliest cell's ties."""
        if isinstance(self.state_values, Unavailable):
            return self.state_values
        return self.state_values.games or Unavailable(
            "There are too many joint actions for the budget, so only single switches were tried."
        )

    @cached_property
    def selection(self) -> SelectionAnalysis | Unavailable:
        """What the play is, in each of `stage_games`."""
        if isinstance(games := self.stage_games, Unavailable):
            return games
        return self.state_values.selection()

    @cached_property
    def multiplicity(self) -> Multiplicity | Unavailable:  # type: ignore[override]
        """How many equilibria `stage_games` have."""
        if isinstance(games := self.stage_games, Unavailable):
            return games
        if self._shares("pure_nash")["none"] is None:
            return Unavailable("Sampling is too rough to count equilibria.")
        return multiplicity(games)

    def findings(self) -> list[tuple[str, str]]:
        """What was found, as pairs of a topic and a sentence or two."""
        found = [(GAINS, text) for text in gain_findings(self.found_gains, self.steps)]
        if self.taken_as_values:
            reading = (
                f"The numbers given for {listed(self.taken_as_values)} were taken as Q-values, and "
                "the best action was played. If they are logits, give their softmax."
            )
            found.insert(0, (GAINS, reading))
        if isinstance(self.states, Unavailable):
            found.append((STATES, f"No state was examined. {self.states.reason}"))
        else:
            chosen = None if isinstance(self.selection, Unavailable) else self.selection
            is_open = self.exploitability.verdict == "open"
            texts = state_findings(self.states, chosen, self.state_values.is_sampled, is_open)
            found += [(STATES, text) for text in texts]
            found += [(BELIEFS, text) for text in belief_findings(self.states)]
        return found + [(LIMITS, text) for text in self.limits]

    def summary(self) -> dict[str, Any]:
        """The headline figures, under the keys that a run's analysis has."""
        return super().summary() | {"discount": self.spec.discount}

    def to_pandas(self) -> pd.DataFrame:
        """The same as `gains`."""
        return self.gains

    def __repr__(self) -> str:
        title = f"Audit of {counted(len(self.spec.shape), 'player')} in "
        title += printable(self.scenario_name, 40) + f", seed {self.seed}" * bool(self.steps)
        topics = groupby(self.findings(), itemgetter(0))
        texts = (f"{topic}: {' '.join(text for _, text in own)}" for topic, own in topics)
        return "\n".join([title, *(textwrap.fill(t, WIDTH, subsequent_indent="  ") for t in texts)])

    @property
    def _state_count(self) -> int:
        return 0 if isinstance(self.states, Unavailable) else len(self.state_values.turns)

    def _shares(self, concept: str) -> dict[str, float | None]:
        return shares_of_play(self.selection, concept)

    def _of_run(self, work: Any, missing: str) -> Unavailable:
        return Unavailable("An audit sees the policies, and not the run that trained them.")
