"""The claims about CoopE, each as a hypothesis and a conclusion that a game may meet.

Zheng and Niu (2009), "Research on team CGA learning based on stochastic game". Their definition 2
calls a team cooperative if there is a joint action such that, if it maximises one member's Q, it
maximises everyone's. Theorem 1 says that such a team has a CoopE. It is tried under three readings.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from gametools.analysis.claims.definitions import Facts
from gametools.arrays import Bools
from gametools.games.game import Game
from gametools.solvers.pure.coope import coope
from gametools.solvers.pure.nash import pure_nash
from gametools.solvers.pure.pareto import pareto

Test = Callable[[Facts], Bools]  # One answer for each game.


class Claim(NamedTuple):
    """Every game that meets the hypothesis is said to meet the conclusion."""

    name: str
    statement: str
    hypothesis: Test
    conclusion: Test


@dataclass(frozen=True)
class ClaimResult:
    """How a claim fared in so many `games`.

    `hypothesis` counts the games that met its hypothesis, and `conclusion` those of them that met
    its conclusion too.
    """

    claim: str
    statement: str
    games: int = 0
    hypothesis: int = 0
    conclusion: int = 0
    counterexample: Game | None = None  # One with the fewest payoffs.

    @property
    def verdict(self) -> str:
        """Either "refuted" or "held", or "untested" if no game met the hypothesis."""
        if self.conclusion < self.hypothesis:
            return "refuted"
        return "held" if self.hypothesis else "untested"

    def joined(self, other: "ClaimResult") -> "ClaimResult":
        """The result for the games of both."""
        examples = [one.counterexample for one in (self, other) if one.counterexample is not None]
        return replace(
            self,
            games=self.games + other.games,
            hypothesis=self.hypothesis + other.hypothesis,
            conclusion=self.conclusion + other.conclusion,
            counterexample=min(examples, key=lambda game: game.payoffs.size, default=None),
        )


def counterexample(claim: str, game: Game, source: str) -> Game:
    """The game without its illegal actions, under a title that says what it refutes."""
    title, game = (
        f"Counterexample to {claim} ({source}, {game.title})",
        game.subgame(game.legal_actions),
    )
    return Game(game.payoffs, players=game.players, actions=game.actions, title=title)


def _some(cells: Bools) -> Bools:
    return np.asarray(cells.any(axis=1))


def _within(cells: Bools, others: Bools) -> Bools:
    return ~_some(cells & ~others)


def _same(cells: Bools, others: Bools) -> Bools:
    return ~_some(cells != others.reshape(cells.shape))


def has_coope(facts: Facts) -> Bools:
    return _some(facts.coope)


def has_several(facts: Facts) -> Bools:
    return np.asarray(facts.coope.sum(axis=1) > 1)


def literal_reading(facts: Facts) -> Bools:
    """A joint action that is best for nobody satisfies the "if"."""
    return _some(facts.legal & (~facts.best_for_one | facts.coope))


def strong_reading(facts: Facts) -> Bools:
    return _within(facts.best_for_one, facts.coope)


CLAIMS = (
    Claim(
        "theorem-1-literal",
        "If some joint action is best for all or for nobody, there is a CoopE.",
        literal_reading,
        has_coope,
    ),
    Claim(
        "theorem-1-existential",
        "If some joint action is best for all, there is a CoopE. (A restatement.)",
        lambda facts: _some(facts.best_for_one & facts.coope),
        has_coope,
    ),
    Claim(
        "theorem-1-strong",
        "If every joint action that is best for one is best for all, there is a CoopE.",
        strong_reading,
        has_coope,
    ),
    Claim(
        "theorem-2",
        "Where there are several CoopE, each player gets the same in all.",
        has_several,
        lambda facts: facts.pay_alike(facts.coope),
    ),
    Claim(
        "coope-is-nash",
        "A CoopE is a Nash equilibrium.",
        has_coope,
        lambda facts: _within(facts.coope, facts.pure_nash),
    ),
    Claim(
        "coope-is-best",
        "No outcome pays anyone more than a CoopE does.",
        has_coope,
        lambda facts: ~facts.beaten_for_anyone(facts.coope),
    ),
    Claim(
        "coope-is-pareto",
        "Where there is a CoopE, the Pareto set is the CoopE set.",
        has_coope,
        lambda facts: _same(facts.coope, facts.pareto),
    ),
    Claim(
        "converse",
        "A Pareto-optimal Nash equilibrium is a CoopE.",
        lambda facts: _some(facts.pure_nash & facts.pareto),
        lambda facts: _within(facts.pure_nash & facts.pareto, facts.coope),
    ),
    Claim(
        "interchangeable",
        "Members who aim at different CoopE still land on one.",
        has_several,
        lambda facts: _within(facts.mixes_of(facts.coope), facts.coope),
    ),
)

SOLVER_CLAIMS = (
    Claim(
        "solver-pure-nash",
        "pure_nash marks what the definition does.",
        lambda facts: _some(facts.legal),
        lambda facts: _same(facts.pure_nash, pure_nash(facts.games)),
    ),
    Claim(
        "solver-pareto",
        "pareto marks what the definition does.",
        lambda facts: _some(facts.legal),
        lambda facts: _same(facts.pareto, pareto(facts.games)),
    ),
    Claim(
        "solver-coope",
        "coope marks what the definition does.",
        lambda facts: _some(facts.legal),
        lambda facts: _same(facts.coope, coope(facts.games)),
    ),
)
