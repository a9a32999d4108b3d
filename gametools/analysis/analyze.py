"""`analyze` gathers the analyses that suit what it is given, and says what they found."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, overload

import pandas as pd

from gametools.analysis.evaluators import Effort
from gametools.analysis.evaluators.case import case_of
from gametools.analysis.findings.topics import Finding, findings_of, paragraphs
from gametools.analysis.parts import Parts
from gametools.analysis.seeds.subject import Subject
from gametools.analysis.seeds.summary import summary_of
from gametools.errors import InputError
from gametools.exact import Number
from gametools.games.game import Game
from gametools.games.policy import checked_policy
from gametools.games.stage_games import StageGames
from gametools.simulation.run import Run
from gametools.solvers.pure.tolerance import checked_tolerance
from gametools.text.tables import Printed, TextPart
from gametools.text.words import counted, one_line


class Analysis(Parts, Printed):
    """The diagnostics of one run, policy, table or game."""

    @cached_property
    def subject(self) -> Subject:
        """What the findings are made from."""
        name = getattr(self.source, "title", "") or (
            "Game" if isinstance(self.source, Game) else "Q-table"
        )
        return Subject((summary_of(self, detailed=True, name=name),))

    def findings(self) -> list[Finding]:
        """What was found, as pairs of a topic and a sentence or two. A report opens with these."""
        return findings_of(self.subject)

    def printed(self) -> list[TextPart]:
        first = self.subject.first
        seed = f", seed {first.seed}" * (first.seed is not None)
        table = " in an observer's table" * bool(first.run and first.run.observed)
        states = counted(first.summary["states"], "state")
        title = f"Analysis of {first.title}{seed}: {states}{table}{_within(self.tol)}"
        return [one_line(title), *paragraphs(self.subject)]


@dataclass(frozen=True, eq=False, repr=False)
class SeedsAnalysis(Subject, Printed):
    """Several seeds of one scenario. It keeps their summaries and policies, and not the runs."""

    tol: Number

    @property
    def summaries(self) -> dict[int, dict[str, Any]]:
        """`Analysis.summary()`, by seed."""
        return {own.seed or 0: own.summary for own in self.digests}

    @cached_property
    def seeds(self) -> pd.DataFrame:
        """The summaries, with a row for each seed."""
        return pd.DataFrame.from_dict(self.summaries, "index").rename_axis("seed")

    def findings(self) -> list[Finding]:
        """What was found, as pairs of a topic and a sentence or two. A report opens with these."""
        return findings_of(self)

    def summary(self) -> dict[str, Any]:
        """How many seeds converged, and how many had each outcome."""
        converged = int(self.seeds["converged_at"].notna().sum())
        found = {"tol": float(self.tol), "seeds": len(self.seeds), "seeds_converged": converged}
        on_equilibrium = self.equilibria.reached if self.equilibria else None
        return found | self.selection.summary() | {"seeds_on_markov_equilibrium": on_equilibrium}

    def printed(self) -> list[TextPart]:
        title = f"Analysis of {self.first.title}: {counted(len(self), 'seed')}{_within(self.tol)}"
        return [one_line(title), *paragraphs(self)]


@overload
def analyze(source: Run | StageGames | Game, policy: Any = None, **options: Any) -> Analysis: ...
@overload
def analyze(source: Iterable[Run], **options: Any) -> SeedsAnalysis: ...
@overload
def analyze(source: object, policy: Any, **options: Any) -> Analysis: ...
def analyze(
    source: Any, policy: Any = None, *, tol: Number = 0, budget: int | None = None, **settings: Any
) -> Analysis | SeedsAnalysis:
    """Diagnose a policy: how many equilibria there are, which the team plays, and who could gain.

    Args:
        source: A run, a table or a game; a scenario, such as a `MarkovGame`; or several runs,
            which are read one at a time.
        policy: What is played in a table, a game or a scenario, in any form: see docs/policies.md.
        tol: A gain of up to this much, in payoff units, does not rule out a pure equilibrium.
        budget: The most steps to play, where a scenario is not solved.
        settings: The scenario's. Any scenario takes `discount`, and `max_steps` to count a cut.

    Returns:
        An `Analysis`, whose `multiplicity`, `convergence`, `selection` and `exploitability` are
        computed when first read. For several runs, a `SeedsAnalysis`. Both print as sentences.

    Example:
        >>> analysis = gt.analyze(gt.simulate("prisoners-dilemma", "nash-q", episodes=5))
        >>> analysis.selection.states["actions"].tolist(), analysis.exploitability.verdict
        (['Defect, Defect'], 'equilibrium')
    """
    checked_tolerance(tol)
    effort = Effort(budget=budget)
    if isinstance(source, StageGames | Game) and not settings:
        if policy is not None:  # A bad policy is an error at once.
            checked_policy(policy, StageGames.of(source))
        return Analysis(source, policy, tol, effort)
    if isinstance(source, Run) and policy is None and not settings:
        return Analysis(source, None, tol, effort)
    if isinstance(source, Run) or policy is not None:
        return Analysis(case_of(source, policy, settings), None, tol, effort)
    summaries = []
    for place, run in enumerate(source if isinstance(source, Iterable) else [source]):
        if not isinstance(run, Run):
            raise InputError(
                "analyze takes runs, StageGames, a Game, or a scenario and a policy; "
                f"not {source!r:.40}. "
                "Wrap a Q-table in StageGames(q), or open a folder with load_run(path)."
            )
        parts = Parts(case_of(run, None, settings), None, tol, effort)
        summaries.append(summary_of(parts, detailed=not place, place=place))
    found = SeedsAnalysis(tuple(summaries), tol)
    found.selection  # noqa: B018  It refuses seeds that do not belong together.
    return found


def _within(tol: Number) -> str:
    return f", at tolerance {tol}" * bool(tol)
