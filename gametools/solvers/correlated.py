"""Correlated and coarse correlated equilibria.

A mediator draws a joint action from p, and tells each player their part. The equilibria are the
polytope {p : gains @ p <= 0}, which has a row for each way to disobey:

- correlated: one player plays b whenever told a;
- coarse: one player plays b whatever they are told.

The rows are built in exact integers, so a shift or a rescaling of the payoffs loses no digit.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from gametools.arrays import Array, Floats, Ints
from gametools.errors import InputError, unknown
from gametools.exact import as_fraction, as_fractions
from gametools.games.checks import frozen
from gametools.games.game import Game, require_game
from gametools.games.joint_actions import action_names, by_own_action
from gametools.solvers.dominance import iterated_dominance
from gametools.solvers.numerics.decimals import whole_numbers
from gametools.solvers.numerics.max_entropy import max_entropy
from gametools.solvers.numerics.simplex import maximise
from gametools.solvers.regret import correlated_regret
from gametools.text.numbers import exact_text, payoff_text
from gametools.text.tables import MOST_ROWS, Printed, TextPart, text_table
from gametools.text.words import printable, shape_text

if TYPE_CHECKING:
    import pandas as pd

OBJECTIVES = ("welfare", "egalitarian", "entropy")
MAX_EXACT = 1_500  # Rows times joint actions: two players with 5 actions, or three with 3.
MAX_ENTRIES = 2**21  # Two players with 32 actions, or four with 9.

_ACCEPTED = 1e-7  # The most that a way to disobey may gain, as a share of its largest entry.
_HUGE = 10_000  # Floats lose sight of the payoffs played, in a range this many times their size.
_MAX_EXACT_IF_HUGE = 20_000  # Two players with 10 actions. It takes seconds.

Blocks = list[tuple[Array, Ints]]


@dataclass(frozen=True, eq=False, repr=False)
class CorrelatedEquilibrium(Printed):
    """A distribution over joint actions that no player gains by disobeying.

    Attributes:
        distribution: Shape (a1, ..., an).
        payoffs: What each player expects.
        regret: The most that any player gains by disobeying.
        exact: Whether it was found in rationals. If so, `payoffs` and `regret` are Fractions.
    """

    distribution: Floats
    payoffs: tuple[Fraction | float, ...]
    regret: Fraction | float
    exact: bool
    game: Game = field(repr=False)

    def to_pandas(self) -> "pd.DataFrame":
        """A row for each joint action that is ever drawn."""
        import pandas as pd

        rows = [
            [*action_names(self.game.actions, cell), chance]
            for cell, chance in np.ndenumerate(self.distribution)
            if chance > 0
        ]
        return pd.DataFrame(rows, columns=[*self.game.players, "probability"])

    def printed(self) -> list[TextPart]:
        payoffs = ", ".join(map(exact_text, self.payoffs))
        return [f"A mediator who draws these joint actions gives payoffs {payoffs}.", *self.draws()]

    def draws(self, most: int | None = MOST_ROWS) -> list[TextPart]:
        """`to_pandas`, as it is printed."""
        draws = self.to_pandas().itertuples(index=False, name=None)
        rows = ([*map(printable, actions), payoff_text(chance)] for *actions, chance in draws)
        return text_table([*map(printable, self.game.players), "Probability"], rows, most)


@np.errstate(under="ignore")
def correlated(
    game: Game, objective: str | int = "welfare", *, coarse: bool = False
) -> CorrelatedEquilibrium:
    """Find the best correlated equilibrium: a distribution over joint actions that all will obey.

    Args:
        game: The game.
        objective: What to maximise: "welfare" (the sum of payoffs), "egalitarian" (the least
            payoff), "entropy", or the payoff of one player, given by name or index.
        coarse: Whether players must choose to obey before they are told their action.

    Returns:
        Its `distribution` (a1, ..., an), the players' `payoffs`, their largest `regret`, and
        whether it is `exact`.

    Example:
        >>> gt.correlated(gt.classic("chicken")).distribution.tolist()
        [[0.5, 0.25], [0.25, 0.0]]
    """
    require_game(game)
    objective = _checked_objective(game, objective)
    counts = [len(legal) for legal in game.legal_actions]
    if (entries := _entries(counts, coarse)) > MAX_ENTRIES:
        raise InputError(
            f"A {shape_text(counts)} game is too large for correlated equilibria: its "
            f"linear programme has {entries:,} entries, and the limit is {MAX_ENTRIES:,}."
        )
    exact = objective != "entropy" and entries <= MAX_EXACT
    solve = partial(_solve, game, objective=objective, coarse=coarse)
    found = solve(game.legal_actions, exact=exact)
    if exact or not _has_huge_penalty(found, game.legal_actions):
        return found
    # A huge penalty. If it marks a dominated action, no correlated equilibrium plays that.
    kept = game.legal_actions if coarse else iterated_dominance(game).kept
    if not _has_huge_penalty(found := solve(kept, exact=False), kept):
        return found
    if objective == "entropy":
        found = solve(kept, exact=False, huge_penalty=True)
        if found.regret <= max(_played_sizes(found)) / 10**6:
            return found
    elif _entries([len(own) for own in kept], coarse) <= _MAX_EXACT_IF_HUGE:
        return solve(kept, exact=True)
    raise InputError(
        f"This game's payoffs span over {_HUGE:,} times those of its equilibrium, which is too "
        "wide to solve in floating point. Shrink the largest, or mark their actions as illegal."
    )


def _entries(counts: Sequence[int], coarse: bool) -> int:
    """The size of the linear programme: its joint actions times its ways to disobey."""
    return math.prod(counts) * sum(count if coarse else count * (count - 1) for count in counts)


def _solve(
    game: Game,
    kept: Sequence[Any],
    objective: str | int,
    *,
    coarse: bool,
    exact: bool,
    huge_penalty: bool = False,
) -> CorrelatedEquilibrium:
    """The optimum among each player's `kept` actions."""
    payoffs, _ = whole_numbers(game.payoffs[:, *np.ix_(*kept)])
    blocks = list(_gains(payoffs, coarse))
    if exact:
        chances = _best_exactly(_goals(payoffs, objective), _dense(blocks, payoffs[0].size, object))
    else:
        largest = [abs(gains).max(axis=1, keepdims=True) for gains, _ in blocks]
        shares = [(_ratios(own, top), at) for (own, at), top in zip(blocks, largest, strict=True)]
        if objective == "entropy":
            scaled, floors = _dense(shares, payoffs[0].size, float), None
            if huge_penalty and len(scaled):
                least = min(abs(gains[gains != 0]).min() for gains, _ in blocks if len(gains))
                floors = (least / np.concatenate(largest)[:, 0]).astype(float)
            chances = max_entropy(scaled, floors)
        else:
            scaled = _sparse(shares, payoffs[0].size)
            chances = _best_in_floats(_goals(payoffs, objective), scaled)
        chances = _checked_chances(chances, scaled)
    distribution = np.zeros(game.shape, chances.dtype)
    distribution[np.ix_(*kept)] = chances.reshape(payoffs.shape[1:])
    found = correlated_regret(game, distribution, coarse=coarse)
    return CorrelatedEquilibrium(
        distribution=frozen(distribution.astype(float)),
        payoffs=found.payoffs,
        regret=found.largest,
        exact=exact,
        game=game,
    )


def _played_sizes(found: CorrelatedEquilibrium) -> list[Fraction]:
    """The mean size of each player's payoff."""
    played = found.distribution > 0
    sizes = abs(as_fractions(found.game.payoffs[:, played]))
    return list(sizes @ as_fractions(found.distribution[played]))


def _has_huge_penalty(found: CorrelatedEquilibrium, kept: Sequence[Any]) -> bool:
    """Whether some player's payoffs for the `kept` actions dwarf those that are played."""
    sizes = abs(found.game.payoffs[:, *np.ix_(*kept)])
    return any(
        as_fraction(own.max()) > _HUGE * max(played, as_fraction(sizes[sizes > 0].min()))
        for own, played in zip(sizes, _played_sizes(found), strict=True)
        if own.any()
    )


def _checked_objective(game: Game, objective: str | int) -> str | int:
    """One of `OBJECTIVES`, or a player's index."""
    if objective in OBJECTIVES:
        return objective
    if objective in game.players:
        return game.players.index(objective)
    if objective in range(len(game.players)):
        return int(objective)
    raise unknown("objective", objective, OBJECTIVES + game.players)


def _gains(payoffs: Array, coarse: bool) -> Iterator[tuple[Array, Ints]]:
    """For each player, (rows, cells): what each way to disobey gains, and in which joint actions.

    A way that never gains is left out.
    """
    numbers = np.arange(payoffs[0].size).reshape(1, *payoffs.shape[1:])
    for player, own in enumerate(payoffs):
        paid, cells = by_own_action(own[None], player)[0], by_own_action(numbers, player)[0]
        gains = paid - paid[:, None]  # (told, played, the others' joint action)
        places = np.broadcast_to(cells[:, None], gains.shape)
        if coarse:
            gains, places = gains.swapaxes(0, 1), places.swapaxes(0, 1)
        rows = len(paid) if coarse else len(paid) ** 2
        gains, places = gains.reshape(rows, -1), places.reshape(rows, -1)
        tempting = (gains > 0).any(axis=1)
        yield gains[tempting], places[tempting]


def _ratios(above: Array, below: Array) -> Floats:
    """Of Python's integers, which are slow to divide."""
    try:
        return np.asarray(above.astype(float) / below.astype(float))
    except OverflowError:
        return np.asarray(above / below, float)


def _dense(blocks: Blocks, cells: int, kind: type) -> Array:
    """The rows of `_gains`, each with an entry for every joint action."""
    parts: list[Array] = [np.zeros((len(gains), cells), kind) for gains, _ in blocks]
    for part, (gains, places) in zip(parts, blocks, strict=True):
        np.put_along_axis(part, places, gains, axis=1)
    return np.concatenate(parts)


def _sparse(blocks: Blocks, cells: int) -> Any:
    """The same as a sparse matrix of floats."""
    from scipy.sparse import csr_array

    gains, places = (np.concatenate(parts, axis=None) for parts in zip(*blocks, strict=True))
    ends = np.cumsum([0, *(own.shape[1] for own, _ in blocks for _ in own)])
    return csr_array((gains, places, ends), (len(ends) - 1, cells))


def _goals(payoffs: Array, objective: str | int) -> Array:
    """Rows whose least expectation is to be maximised, shifted so that no entry is negative."""
    goals = payoffs.reshape(len(payoffs), -1)
    if objective == "welfare":
        goals = goals.sum(axis=0, keepdims=True)
    elif isinstance(objective, int):
        goals = goals[[objective]]
    return np.asarray(goals - goals.min())


def _best_exactly(goals: Array, gains: Array) -> Array:
    """Over the variables (p, t), where t <= goals @ p."""
    cells = goals.shape[1]
    total, level = np.array([1] * cells + [0]), np.repeat([0, 1], [len(gains), len(goals)])
    # With every goal positive, the optimum uses up the bound sum(p) <= 1.
    matrix = np.vstack([np.column_stack([np.vstack([gains, -goals - 1]), level]), total])
    return maximise(1 - total, matrix, np.array([0] * (len(matrix) - 1) + [1]))[:cells]


def _best_in_floats(goals: Array, gains: Any) -> Floats:
    from scipy.optimize import linprog
    from scipy.sparse import csr_array, vstack

    rows, cells = gains.shape
    shares = (goals / max(goals.max(), 1)).astype(float)
    total, costs, matrix = np.ones(cells), -shares[0], gains
    if len(goals) > 1:  # One more variable, t <= goals @ p.
        total, costs = np.append(total, 0), np.append(np.zeros(cells), -1)
        widened = csr_array((gains.data, gains.indices, gains.indptr), (rows, cells + 1))
        matrix = vstack([widened, np.column_stack([-shares, np.ones(len(goals))])])
    # Near ties can squeeze the polytope below rounding, so the second try leaves each row room.
    for room, tolerance in ((0, 1e-10), (_ACCEPTED / 4, _ACCEPTED / 4)):
        options = {
            "primal_feasibility_tolerance": tolerance,
            "dual_feasibility_tolerance": tolerance,
            "presolve": False,
        }
        result = linprog(
            costs, matrix, np.full(matrix.shape[0], room), [total], [1], options=options
        )
        if result.success and (gains @ result.x[:cells] <= _ACCEPTED / 2).all():
            return np.asarray(result.x[:cells])
    raise InputError(f"HiGHS could not solve this game accurately: {result.message}")


def _checked_chances(chances: Floats, gains: Floats) -> Floats:
    chances = np.maximum(chances, 0)
    chances /= chances.sum()
    if not (gains @ chances <= _ACCEPTED).all():
        raise InputError("This game's payoffs are too nearly tied to solve it in floating point.")
    return chances
