"""Alpha-rank: where evolution spends its time, if each player is a population and mutants are rare.

One mutant at a time appears in a population of m that all play alike. If it earns u / alpha more
than they do, it takes over with the chance (1 - exp(-u)) / (1 - exp(-m u)). For a mutant that loses
by u / alpha, that is the same chance times exp(-(m - 1) u). That factor is kept apart, as an exact
cost, and the result is the stationary distribution of the chain of takeovers.
"""

import math
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from gametools.arrays import Array, Bools, Floats
from gametools.errors import InputError
from gametools.exact import as_fraction, as_integers
from gametools.games.game import Game
from gametools.games.joint_actions import action_names
from gametools.games.stage_games import StageGames
from gametools.settings import as_number
from gametools.solvers.numerics.least_cost_trees import LeastCostTrees
from gametools.solvers.numerics.stationary import LEVEL, Rates, log_shares
from gametools.solvers.selection.switches import (
    MAX_SWITCHES,
    Switches,
    each_game,
    over_legal_cells,
    strength_or_limit,
    switches_of,
)
from gametools.text.numbers import percent_text
from gametools.text.tables import Printed, TextPart, TextTable
from gametools.text.words import counted, printable

if TYPE_CHECKING:
    import pandas as pd

_LISTED = 10
_TIED, _ROUNDING = 1e-9, 1e-14  # Logarithms this close, outright or for their size, share a rank.
_UNDERFLOW = 800  # exp(-this) is zero as a float.


@dataclass(frozen=True, eq=False, repr=False)
class AlphaRank(Printed):
    """The share of the time that evolution spends at each joint action.

    Attributes:
        alpha: The strength of selection. None stands for the limit.
        population: The size of each population.
        players: The name of each population.
        actions: For each population, the names of its actions.
    """

    _logs: Floats  # They order even the masses that are too small for a float.
    alpha: float | None
    population: int
    players: tuple[str, ...]
    actions: tuple[tuple[str, ...], ...]

    @cached_property
    @np.errstate(under="ignore")
    def distribution(self) -> Floats:
        """Of shape (a1, ..., an), or (actions,) for one population. A table's has states first."""
        masses = np.exp(self._by_game - self._by_game.max(axis=1, keepdims=True))
        return np.reshape(masses / masses.sum(axis=1, keepdims=True), self._logs.shape)

    @property
    def ranks(self) -> Array:
        """Like `distribution`: 1 for the most mass, and so on. Ties share the better rank."""
        rarities = self._by_game.max(axis=1, keepdims=True) - self._by_game
        ranks = [np.searchsorted(np.sort(own), own * (1 - _ROUNDING) - _TIED) for own in rarities]
        return 1 + np.array(ranks, np.int64).reshape(self._logs.shape)

    def to_pandas(self) -> "pd.DataFrame":
        """A row for each joint action that has any mass, best first, and state by state."""
        import pandas as pd

        return pd.DataFrame(self._rows(), columns=self._headings)

    @property
    def _by_game(self) -> Floats:
        return self._logs.reshape(-1, math.prod(map(len, self.actions)))

    @property
    def _is_table(self) -> bool:
        return self._logs.ndim > len(self.players)

    @property
    def _headings(self) -> list[str]:
        return [*["state"] * self._is_table, "rank", *self.players, "mass"]

    def _rows(self) -> list[list[object]]:
        ranks, split = self.ranks, int(self._is_table)
        cells = map(tuple, np.argwhere(self._logs > -np.inf).tolist())
        return [
            [*at[:split], ranks[at], *action_names(self.actions, at[split:]), self.distribution[at]]
            for at in sorted(cells, key=lambda at: (at[:split], ranks[at]))
        ]

    def printed(self) -> list[TextPart]:
        strength = "in the limit" if self.alpha is None else f"at alpha {self.alpha:g}"
        size = "one population" if len(self.players) == 1 else "populations"
        rows = self._rows()
        lines = [[*map(printable, self._headings)]]
        for *names, mass in rows[:_LISTED]:
            lines.append([*map(printable, names), percent_text(float(str(mass)), 1)])
        parts: list[TextPart] = [f"Alpha-rank {strength}, with {size} of {self.population:,}."]
        parts.append(TextTable.of(lines))
        if len(rows) > _LISTED:
            parts.append(f"to_pandas() has {counted(len(rows) - _LISTED, 'more row')}.")
        return parts


def alpha_rank(
    games: Game | StageGames,
    alpha: float | None = None,
    population: int = 50,
    *,
    symmetric: bool = False,
) -> AlphaRank:
    """Rank joint actions by the share of the time that evolving populations spend at each.

    Args:
        games: A game, or a table of them, with up to 5,000 legal joint actions in each.
        alpha: The strength of selection, for each unit of payoff. By default, the limit as it
            grows, in which the joint actions that keep any mass are found exactly.
        population: How many individuals each population has.
        symmetric: Whether all players come from one population, which needs a symmetric game. A
            mutant then plays a match with residents, and its payoff is compared with theirs.

    Returns:
        The `distribution` over joint actions, or with `symmetric` over actions, and their `ranks`.

    Example:
        >>> gt.alpha_rank(gt.classic("battle-of-the-sexes")).distribution.tolist()
        [[0.5, 0.0], [0.0, 0.5]]
    """
    alpha = strength_or_limit("alpha", alpha)
    population = as_number("population", population, int, (2, 10**12))

    def solve(size: int, moves: Switches) -> Floats:
        return _log_masses(size, moves, None if alpha is None else as_fraction(alpha), population)

    if not symmetric:
        found = over_legal_cells(
            lambda game: solve(math.prod(game.shape), switches_of(game)), games, blank=-np.inf
        )
        return AlphaRank(found, alpha, population, games.players, games.actions)
    each = each_game(games)
    found = np.full((len(each), games.shape[0]), -np.inf)
    for logs, game in zip(found, each, strict=True):
        logs[game.legal_actions[0]] = solve(len(game.legal_actions[0]), _invasions(game))
    found = found[0] if isinstance(games, Game) else found
    return AlphaRank(found, alpha, population, ("action",), games.actions[:1])


def keeps_mass(game: Game) -> Bools:
    """The joint actions that have any mass in the limit, which is quicker to find than how much."""

    def roots(legal: Game) -> Bools:
        moves = switches_of(legal)
        costs = np.maximum(-moves.gains, 0)
        return LeastCostTrees(math.prod(legal.shape), moves.sources, moves.targets, costs).roots

    return over_legal_cells(roots, game, blank=False)


@np.errstate(under="ignore")
def _log_masses(size: int, moves: Switches, alpha: Fraction | None, population: int) -> Floats:
    """Up to a constant. A gap that no float could span may be narrowed to another such gap."""
    costs = np.maximum(-moves.gains, 0)
    # Past this, the least difference in cost outweighs any number of trees of any weight.
    decisive = _UNDERFLOW + size * math.log(size * population)
    if alpha is None or alpha / moves.unit > decisive:
        trees = LeastCostTrees(size, moves.sources, moves.targets, costs)
        weights = np.where(moves.gains == 0, -math.log(population), 0.0)
        if alpha is None:
            return trees.log_factors(weights, trees.roots)
        tiers = np.unique(trees.excess, return_inverse=True)[1]
        return trees.log_factors(weights, np.ones(size, bool)) - decisive * tiers
    above, below = (alpha / moves.unit).as_integer_ratio()
    strength = (np.minimum(abs(moves.gains) * above, 1000 * below) / below).astype(float)
    strength = np.maximum(strength, 1e-300)  # A tie then gets its chance of 1 / population.
    logs = np.log(np.expm1(-strength) / np.expm1(-population * strength))
    exponents = costs * ((population - 1) * above)
    levels, rests = exponents // (LEVEL * below), exponents % (LEVEL * below) / below
    if levels.max(initial=0) < 2**40:
        levels = levels.astype(np.int64)
    rates = Rates(moves.sources, moves.targets, logs - rests.astype(float), levels)
    return log_shares(size, rates)


def _invasions(game: Game) -> Switches:
    """The moves of one population among its legal actions."""
    if not is_symmetric(game):
        raise InputError(
            f"symmetric=True needs a symmetric game, and {game.title or 'this one'} is not. It "
            "needs two players or more, and swapping their actions must swap their payoffs."
        )
    payoffs = game.legal_subgame.payoffs
    if (count := payoffs.shape[1]) * (count - 1) > MAX_SWITCHES:
        raise InputError(f"One population is limited to 1,000 actions, not {count:,}.")
    residents, mutants = np.nonzero(~np.eye(count, dtype=bool))
    matches = (mutants, *[residents] * (len(payoffs) - 1))
    paid, unit = as_integers(np.array([own[matches] for own in payoffs[:2]]))
    return Switches(residents, mutants, paid[0] - paid[1], np.zeros(0), unit)


def is_symmetric(game: Game) -> bool:
    """Whether swapping any two players' actions swaps their payoffs, and changes nobody else's."""
    first, *others = game.legal_actions
    if not others or len(set(game.shape)) > 1 or any(not np.array_equal(first, o) for o in others):
        return False
    payoffs = game.legal_subgame.payoffs
    for other in range(1, len(payoffs)):
        order = np.arange(len(payoffs))
        order[[0, other]] = other, 0
        if not np.array_equal(payoffs, payoffs[order].swapaxes(1, 1 + other)):
            return False
    return True
