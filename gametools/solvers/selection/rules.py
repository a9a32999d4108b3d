"""Rules that choose among a game's equilibria.

A rule returns every equilibrium that ties for first, so the order of actions decides nothing. The
exception is the social convention, which goes by that order on purpose.
"""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.random import Generator

from gametools.arrays import Array
from gametools.errors import InputError, look_up
from gametools.games.game import Game, require_game
from gametools.solvers.equilibrium import NashResult
from gametools.solvers.equilibrium.single import FIELDS, Equilibrium
from gametools.solvers.equilibrium.words import equilibrium_rows
from gametools.solvers.nash import nash
from gametools.solvers.regret import Profile, evaluate_profile
from gametools.solvers.selection.alpha_rank import alpha_rank
from gametools.solvers.selection.logit import PathResult, logit, tracing
from gametools.solvers.selection.risk_dominance import risk_dominates
from gametools.solvers.selection.stochastic_stability import stochastically_stable
from gametools.text.tables import Printed, TextPart
from gametools.text.words import counted

if TYPE_CHECKING:
    import pandas as pd

Rule = Callable[[Game, Sequence[Equilibrium]], list[bool]]

_SAME_PLAY = 1e-7  # Probabilities this close are those of one equilibrium.
_MOST_SHOWN = 6


@dataclass(frozen=True, repr=False)
class Selection(Printed):
    """The candidates that a rule chose. Iterating gives the chosen ones.

    Attributes:
        rule: The rule's name.
        chosen: Indices into `candidates`. Some rules may choose none.
        complete: False if the candidates came from a solver that could not list them all, or if
            the rule lost its path.
        candidates: Everything that the rule chose among.
    """

    rule: str
    chosen: tuple[int, ...]
    complete: bool
    candidates: tuple[Equilibrium, ...]
    players: tuple[str, ...]
    actions: tuple[tuple[str, ...], ...]

    def __iter__(self) -> Iterator[Equilibrium]:
        return (self.candidates[index] for index in self.chosen)

    def __len__(self) -> int:
        return len(self.chosen)

    def __getitem__(self, index: int) -> Equilibrium:
        return self.candidates[self.chosen[index]]

    def draw(self, rng: Generator) -> Equilibrium:
        """One of the chosen equilibria, at random."""
        if not self.chosen:
            raise InputError(f"The rule {self.rule!r} chose no equilibrium.")
        return self[int(rng.integers(len(self)))]

    def to_pandas(self) -> "pd.DataFrame":
        """A row for each candidate."""
        import pandas as pd

        table = pd.DataFrame(list(map(tuple, self.candidates)), columns=list(FIELDS))
        return table.assign(chosen=table.index.isin(self.chosen))

    def printed(self) -> list[TextPart]:
        among = f"among {counted(len(self.candidates), 'candidate')}"
        more = " There may be others." * (not self.complete)
        return [f"The rule {self.rule} chooses {self.text}, {among}.{more}"]

    @property
    def text(self) -> str:
        """The chosen equilibria, by the names of their actions."""
        names: dict[str, Any] = {"players": self.players, "actions": self.actions}
        shown = NashResult(tuple(self)[:_MOST_SHOWN], False, **names)
        _, *rows = equilibrium_rows(shown, range(len(shown)), _MOST_SHOWN)
        texts = [
            f"({(', ' if one.is_pure else '; ').join(row[1:-1])})"
            for one, row in zip(shown, rows, strict=True)
        ]
        more = len(self) - len(shown)
        return " and ".join(texts + [f"{more:,} more"] * bool(more)) or "no equilibrium"


def select(game: Game, rule: str, among: Iterable[Profile] | None = None) -> Selection:
    """Choose among a game's equilibria by a rule.

    Args:
        game: The game.
        rule: "payoff-dominance", "undominated", "risk-dominance", "welfare", "convention",
            "entropy", "logit", "tracing", "alpha-rank" or "stochastic-stability".
        among: The candidates: a solver's result, an earlier selection, a mask such as
            `pure_nash(game)`, or any profiles. By default, `nash(game)`.

    Returns:
        A sequence of every `Equilibrium` that ties for first. The two dominance rules may choose
        none. So may the last four, which go by the game, if they lead to no candidate.

    Example:
        >>> gt.select(gt.classic("stag-hunt"), "risk-dominance")[0].supports
        ((1,), (1,))
    """
    look_up("selection rule", rule, dict.fromkeys(RULES))
    found, complete = candidates(game, among)
    if rule in _PATHS:
        end = _PATHS[rule](game)
        marks = [end.complete and _is_at(end, candidate) for candidate in found]
        if end.complete and not any(marks) and (among is None or isinstance(among, NashResult)):
            # It lies between the extreme equilibria, or their list is not complete.
            found, marks = (*found, evaluate_profile(game, end.strategies)), [*marks, True]
        complete = complete and end.complete
    elif rule in _CHAINS:
        marks = _heaviest(_CHAINS[rule](game), found)
    else:
        marks = _COMPARISONS[rule](game, found) if len(found) > 1 else [True] * len(found)
    chosen = tuple(k for k, mark in enumerate(marks) if mark)
    return Selection(rule, chosen, complete, found, game.players, game.actions)


def candidates(game: Game, among: Iterable[Profile] | None) -> tuple[tuple[Equilibrium, ...], bool]:
    """The profiles with their payoffs in `game`, and whether no solver left any out."""
    require_game(game)
    if among is None:
        result = nash(game)
        return tuple(result), result.complete
    if not np.iterable(among):
        raise InputError(f"among must be a list of profiles, or a mask, not {among!r:.40}.")
    if isinstance(among, np.ndarray) and among.dtype == bool and among.shape == game.shape:
        among = np.argwhere(among)
    return tuple(evaluate_profile(game, profile) for profile in among), getattr(
        among, "complete", True
    )


def _at_least(first: Fraction | float, second: Fraction | float) -> bool:
    """Exact for Fractions. A float is a rounded answer, so floats that nearly agree are tied."""
    rounded = isinstance(first, float) or isinstance(second, float)
    return first >= second or (rounded and math.isclose(first, second, rel_tol=1e-13))


def _highest(scores: Sequence[Fraction | float]) -> list[bool]:
    best = max(scores)
    return [_at_least(score, best) for score in scores]


def _payoff_dominance(game: Game, found: Sequence[Equilibrium]) -> list[bool]:
    """Best for every player at once."""
    best_for = [_highest([e.payoffs[player] for e in found]) for player in range(len(game.shape))]
    return list(map(all, zip(*best_for, strict=True)))


def _undominated(game: Game, found: Sequence[Equilibrium]) -> list[bool]:
    """No other candidate is as good for all and better for one."""

    def covers(first: Equilibrium, second: Equilibrium) -> bool:
        return all(map(_at_least, first.payoffs, second.payoffs))

    return [not any(covers(rival, e) and not covers(e, rival) for rival in found) for e in found]


def _risk_dominance(game: Game, found: Sequence[Equilibrium]) -> list[bool]:
    """Pure, and risk-dominated by no other pure candidate."""
    cells = {
        index: np.ravel_multi_index([own.index(1) for own in e.strategies], game.shape)
        for index, e in enumerate(found)
        if all(1 in strategy for strategy in e.strategies)
    }
    unbeaten = np.array(list(cells.values()), np.int64)
    for rival in cells.values():
        state, rivals = np.zeros_like(unbeaten), np.full_like(unbeaten, rival)
        beaten = risk_dominates(game.payoffs[None], state, rivals, unbeaten, exact=True)
        unbeaten = unbeaten[~beaten]
    return [index in cells and cells[index] in unbeaten for index in range(len(found))]


def _welfare(game: Game, found: Sequence[Equilibrium]) -> list[bool]:
    """The largest sum of payoffs."""
    return _highest([sum(e.payoffs) for e in found])


def _convention(game: Game, found: Sequence[Equilibrium]) -> list[bool]:
    """The first in dictionary order: by player, and then by weight on the earliest actions."""
    first = max(e.strategies for e in found)
    return [e.strategies == first for e in found]


def _entropy(game: Game, found: Sequence[Equilibrium]) -> list[bool]:
    """The most random play."""
    chances = [[float(p) for strategy in e.strategies for p in strategy] for e in found]
    return _highest([-math.fsum(p * math.log(p) for p in own if p > 0) for own in chances])


def _is_at(end: PathResult, candidate: Equilibrium) -> bool:
    chances = np.array([float(p) for own in candidate.strategies for p in own])
    return bool(abs(chances - np.concatenate(end.strategies)).max() < _SAME_PLAY)


def _heaviest(masses: Array, found: Sequence[Equilibrium]) -> list[bool]:
    """Pure, with some mass, and with no less than any other pure candidate."""
    own = [float(masses[e.supports].item()) if e.is_pure else 0.0 for e in found]
    return [mass > 0 and math.isclose(mass, max(own)) for mass in own]


_COMPARISONS: dict[str, Rule] = {
    "payoff-dominance": _payoff_dominance,
    "undominated": _undominated,
    "risk-dominance": _risk_dominance,
    "welfare": _welfare,
    "convention": _convention,
    "entropy": _entropy,
}
_PATHS: dict[str, Callable[[Game], PathResult]] = {"logit": logit, "tracing": tracing}
_CHAINS: dict[str, Callable[[Game], Array]] = {
    "alpha-rank": lambda game: alpha_rank(game).distribution,
    "stochastic-stability": stochastically_stable,
}
RULES = (*_COMPARISONS, *_PATHS, *_CHAINS)
