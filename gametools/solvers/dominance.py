"""Iterated elimination of dominated actions, in exact arithmetic.

Each round removes every dominated action of every player at once. So the result never depends on
the order of players or actions, even for weak dominance.
"""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass, field
from fractions import Fraction
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from gametools.arrays import Array, Bools
from gametools.exact import ranks
from gametools.games.game import Game, require_game
from gametools.games.joint_actions import by_own_action
from gametools.solvers.numerics.decimals import whole_numbers
from gametools.solvers.numerics.simplex import maximise
from gametools.text.tables import Printed, TextPart, text_table
from gametools.text.words import listed, printable

if TYPE_CHECKING:
    import pandas as pd

_COMPARISONS_AT_ONCE = 2**18
_FIRST_COLUMNS = 24  # Few pairs of rows are still in order after so many.


class Removal(NamedTuple):
    """One step: in this `round`, from 1, a player's action was dominated by the mixture `by`."""

    round: int
    player: int
    action: int
    by: dict[int, Fraction]


@dataclass(frozen=True, repr=False)
class Dominance(Printed):
    """The actions of each player that survive, and why each other legal action went."""

    kept: tuple[tuple[int, ...], ...]
    removed: tuple[Removal, ...]
    game: Game = field(repr=False)

    @property
    def reduced(self) -> Game:
        """The game that is left."""
        return self.game.subgame(self.kept)

    @property
    def solved(self) -> bool:
        """Whether one joint action is left."""
        return all(len(actions) == 1 for actions in self.kept)

    def to_pandas(self) -> "pd.DataFrame":
        """A row for each removal."""
        import pandas as pd

        rows = []
        for step in self.removed:
            names = self.game.actions[step.player]
            by = " + ".join(names[k] if p == 1 else f"{p} ({names[k]})" for k, p in step.by.items())
            rows.append((step.round, self.game.players[step.player], names[step.action], by))
        return pd.DataFrame(rows, columns=list(Removal._fields))

    def printed(self) -> list[TextPart]:
        if not self.removed:
            return ["No action is dominated."]
        left = "; ".join(
            f"{printable(player)} keeps {listed([names[k] for k in own])}"
            for player, names, own in zip(
                self.game.players, self.game.actions, self.kept, strict=True
            )
        )
        rows = self.to_pandas().itertuples(index=False)
        return [f"{left}.", *text_table(["Round", "Player", "Drops", "Dominated by"], rows)]


def iterated_dominance(game: Game, *, weak: bool = False, mixed: bool = False) -> Dominance:
    """Remove dominated actions until none is left.

    Args:
        game: The game.
        weak: Also remove an action if another is never worse and sometimes better. This can
            remove Nash equilibria, which strict dominance never does.
        mixed: Also remove an action that a mixture of the others dominates.

    Returns:
        The actions that each player has `kept`, the `reduced` game of those, whether it is `solved`
        down to one joint action, and each step that `removed` an action.

    Example:
        >>> gt.iterated_dominance(gt.classic("prisoners-dilemma")).kept
        ((1,), (1,))
    """
    require_game(game)
    removed = tuple(itertools.chain(*dominance_rounds(game, weak, mixed)))
    gone = {(step.player, step.action) for step in removed}
    kept = (
        tuple(action for action in legal.tolist() if (player, action) not in gone)
        for player, legal in enumerate(game.legal_actions)
    )
    return Dominance(tuple(kept), removed, game)


def dominance_rounds(
    game: Game, weak: bool = False, mixed: bool = False
) -> Iterator[list[Removal]]:
    """Yield the removals of each round, until a round has none."""
    kept = [legal.tolist() for legal in game.legal_actions]
    comparable = game.payoffs
    if comparable.dtype == object:  # Ranks compare alike, and far faster than Fractions.
        comparable = ranks(comparable)
    for number in itertools.count(1):
        found = []
        for player, actions in enumerate(kept):
            own = _kept_rows(comparable, kept, player)
            rows = whole_numbers(_kept_rows(game.payoffs, kept, player))[0] if mixed else own
            for row, by in enumerate(_by_one(own, weak)):
                if by := by or (_by_mixture(rows, row, weak) if mixed else {}):
                    mixture = {actions[k]: chance for k, chance in by.items()}
                    found.append(Removal(number, player, actions[row], mixture))
        if not found:
            return
        for step in found:
            kept[step.player].remove(step.action)
        yield found


def _kept_rows(payoffs: Array, kept: list[list[int]], player: int) -> Array:
    """A row for each of the player's kept actions, against all that the others keep."""
    own: Array = payoffs[player]
    if tuple(map(len, kept)) != own.shape:
        own = own[np.ix_(*kept)]
    return np.ascontiguousarray(by_own_action(own[None], player)[0])


def _by_one(rows: Array, weak: bool) -> Iterator[dict[int, Fraction]]:
    """For each row, the first that dominates it, as a mixture; or an empty one if none does."""
    heads = np.ascontiguousarray(rows[:, :_FIRST_COLUMNS].T)[:, None]
    step = max(1, _COMPARISONS_AT_ONCE // heads.size)
    for start in range(0, len(rows), step):
        block = heads[:, 0, start : start + step, None]
        likely = np.asarray((heads >= block if weak else heads > block).all(axis=0))
        likely[:, start : start + step][np.diag_indices(len(likely))] = False
        for row, some in enumerate(np.ravel(likely.any(axis=1)).tolist(), start):
            first = _first_to_beat(rows, row, likely[row - start], weak) if some else None
            yield {} if first is None else {first: Fraction(1)}


def _first_to_beat(rows: Array, row: int, likely: Bools, weak: bool) -> int | None:
    rivals = np.flatnonzero(likely)
    for some in rivals[:1], rivals[1:]:  # The first nearly always does.
        better = rows[some] > rows[row]
        beats = (rows[some] >= rows[row]).all(1) & better.any(1) if weak else better.all(1)
        if beats.any():
            return int(some[np.argmax(beats)])
    return None


def _by_mixture(rows: Array, row: int, weak: bool) -> dict[int, Fraction]:
    """A mixture of rows that dominates this one; or an empty one if none does.

    The linear programme is over a mixture x and a margin t, with t - leads @ x <= 0 and
    sum(x) <= 1. Strict dominance is a positive margin, and weak dominance a positive sum of leads.
    """
    leads = (rows - rows[row]).T
    if ((leads >= 0).sum(axis=1) == 1).any() if weak else (leads <= 0).all(axis=1).any():
        return {}  # The only best response to something, or for strict dominance any of them.
    total = np.array([1] * len(rows) + [0])
    objective = np.append(leads.sum(axis=0), 0) if weak else 1 - total
    matrix = np.vstack([np.column_stack([-leads, [1] * len(leads)]), total])
    best = maximise(objective, matrix, np.array([0] * len(leads) + [1]))
    return {k: chance for k, chance in enumerate(best[:-1]) if chance} if objective @ best else {}
