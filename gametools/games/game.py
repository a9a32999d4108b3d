"""One game in normal form."""

from collections.abc import Iterable, Sequence
from functools import lru_cache, partial
from typing import TYPE_CHECKING, Any

import numpy as np

from gametools.arrays import Array, Bools, Ints
from gametools.errors import InputError
from gametools.exact import Number, as_fractions
from gametools.games import checks
from gametools.games.display import game_parts
from gametools.games.names import player_and_action_names
from gametools.games.payoff_arrays import (
    finite_where_legal,
    matrix_payoffs,
    payoff_array,
    players_first,
)
from gametools.text.tables import Printed, TextPart

if TYPE_CHECKING:
    from gametools.studies.meta.sampled_game import SampledGame

_default_names = lru_cache(partial(player_and_action_names, None, None))


class Game(Printed):
    """A normal-form game for any number of players.

    Args:
        payoffs: Shape (players, a1, ..., an), where ai is player i's number of actions. So two
            players' payoffs are `[A, B]`. They may be integers, floats or Fractions, and no digit
            is lost.
        players: A name for each player.
        actions: For each player, a name for each action.
        title: The game's name.
        legal: For each player, a boolean mask over their actions. An illegal action is in no
            equilibrium, and nobody can deviate to it.
        visits: How often each joint action was played: shape (a1, ..., an), or like `payoffs`.

    Each argument is kept as an attribute, and `shape` is (a1, ..., an). `legal` is None if every
    action is legal.

    Example:
        >>> gt.Game([[[3, 0], [5, 1]], [[3, 5], [0, 1]]], actions=[["Quiet", "Talk"]] * 2)
        2 players, 2 x 2 actions
        Rows: Player 1. Columns: Player 2.
        <BLANKLINE>
                Quiet   Talk
        Quiet   3, 3    0, 5
        Talk    5, 0    1, 1
    """

    def __init__(
        self,
        payoffs: Any,
        *,
        players: Iterable[object] | None = None,
        actions: Iterable[Iterable[object]] | None = None,
        title: str = "",
        legal: Iterable[Any] | None = None,
        visits: Any = None,
    ) -> None:
        array = payoff_array(payoffs, "payoffs", ["players"])
        if not array.flags.c_contiguous:
            array = checks.frozen(array.copy())
        self.shape: tuple[int, ...] = array.shape[1:]
        self.legal: tuple[Bools, ...] | None = checks.legal_masks(legal, (), self.shape)
        self.payoffs: Array = finite_where_legal(array, "payoffs", self.legal)
        self.visits: Ints | None = checks.visit_counts(visits, array.shape, len(self.shape))
        if players is None and actions is None:
            self.players, self.actions = _default_names(self.shape)
        else:
            self.players, self.actions = player_and_action_names(players, actions, self.shape)
        self.title = str(title)

    @staticmethod
    def from_pairs(rows: Any, **options: Any) -> "Game":
        """A game typed as in a textbook, with the players' payoffs together in each cell.

        Args:
            rows: A row for each of the first player's actions, with a (row's, column's) pair for
                each of the second's. More players have the shape (a1, ..., an, players).
            options: `players`, `actions`, `title`, `legal` or `visits`, as `Game` takes them.

        Returns:
            The game, whose `payoffs` have players as the first axis.

        Example:
            >>> gt.Game.from_pairs([[(3, 3), (0, 5)], [(5, 0), (1, 1)]]).payoffs[0].tolist()
            [[3, 0], [5, 1]]
        """
        return Game(players_first(rows), **options)

    @staticmethod
    def from_matrix(matrix: Any, kind: str, **options: Any) -> "Game":
        """A two-player game with one number in each cell.

        Args:
            matrix: The first player's payoffs, with a row for each of their actions.
            kind: "zero-sum" if the second player loses them, or "team" if both get them.
            options: `players`, `actions`, `title`, `legal` or `visits`, as `Game` takes them.

        Returns:
            The game, with payoffs for both.

        Example:
            >>> gt.Game.from_matrix([[2, -1], [0, 3]], "zero-sum").payoffs[1].tolist()
            [[-2, 1], [0, -3]]
        """
        return Game(matrix_payoffs(matrix, kind), **options)

    @staticmethod
    def from_samples(
        table: Any,
        *,
        kind: str | None = None,
        symmetric: bool = False,
        actions: Sequence[str] | None = None,
        payoffs: str | Sequence[str] | None = None,
    ) -> "SampledGame":
        """The game of the mean payoffs in a log of matches.

        Args:
            table: A DataFrame, or a CSV or Excel file, with a row for each match and columns such
                as action_1, action_2, payoff_1 and payoff_2. Every joint action must be in it.
            kind: "zero-sum" or "team", if there is one payoff column.
            symmetric: Whether two players have the same actions, and their sides do not matter. A
                match then counts for both orders.
            actions: The heading of each player's actions, if the headings do not say.
            payoffs: Likewise, those of the payoffs.

        Returns:
            A `Game` with each payoff's `error` and `margin`. Its `resample()` says how often each
            equilibrium and rank holds.

        Example:
            >>> import pandas as pd
            >>> log = {"action_1": list("aabb"), "action_2": list("xxxx"), "payoff": [1, 3, 0, 1]}
            >>> game = gt.Game.from_samples(pd.DataFrame(log), kind="team")
            >>> game.payoffs[0].tolist(), game.error[0].tolist()
            ([[2.0], [0.5]], [[1.0], [0.5]])
        """
        from gametools.studies.meta.sampled_game import SampledGame  # The solvers import this file.

        return SampledGame.read(table, kind, actions, payoffs, symmetric=symmetric)

    @property
    def legal_actions(self) -> tuple[Ints, ...]:
        """The indices of each player's legal actions."""
        if self.legal is None:
            return tuple(np.arange(count) for count in self.shape)
        return tuple(np.flatnonzero(mask) for mask in self.legal)

    @property
    def legal_cells(self) -> Bools:
        """A mask of the joint actions in which every action is legal."""
        return np.ones(self.shape, bool) if self.legal is None else checks.legal_cells(self.legal)

    @property
    def played(self) -> Bools:
        """A mask of the joint actions that every player has tried: all, if visits are unknown."""
        if self.visits is None:
            return np.ones(self.shape, bool)
        return np.asarray((self.visits > 0).reshape(-1, *self.shape).all(axis=0))

    @property
    def legal_subgame(self) -> "Game":
        """The game without its illegal actions."""
        return self if self.legal is None else self.subgame(self.legal_actions)

    def subgame(self, kept: Iterable[Iterable[int]]) -> "Game":
        """The game in which each player keeps only some of their actions.

        Args:
            kept: For each player, the numbers of the actions to keep, or a mask over them.

        Returns:
            A new game, with the names, legal actions and visits of what is kept.

        Example:
            >>> gt.classic("rock-paper-scissors").subgame([[0, 1], [2]]).actions
            (('Rock', 'Paper'), ('Scissors',))
        """
        given = checks.as_list(kept, "kept")
        if len(given) != len(self.shape):
            raise InputError(f"kept needs a list of actions for each of {len(self.shape)} players.")
        lists = [checks.indices(own, self.shape[k], f"kept[{k}]") for k, own in enumerate(given)]
        cells: Any = (..., *np.ix_(*lists))
        return Game(
            self.payoffs[cells],
            players=self.players,
            actions=[[own[k] for k in ks] for own, ks in zip(self.actions, lists, strict=True)],
            title=self.title,
            legal=self.legal and [own[ks] for own, ks in zip(self.legal, lists, strict=True)],
            visits=None if self.visits is None else self.visits[cells],
        )

    def to_latex(self, *, tol: Number = 0, budget: float = 10.0) -> str:
        r"""The game's table, with its marks and best responses, and its equilibria, in LaTeX.

        Args:
            tol: The tolerance of the Nash, Pareto and CoopE marks, in payoff units.
            budget: Seconds to look for mixed equilibria.

        Returns:
            Text to put in a document. Names in it are escaped.

        Example:
            >>> print(gt.classic("matching-pennies").to_latex())
            \begin{center}
            ...
            \item Row: Heads~($\frac{1}{2}$), Tails~($\frac{1}{2}$). Column: ...
        """
        from gametools.analysis.latex import solved_latex  # The solvers import this file.

        return solved_latex(self, tol, budget)

    def __eq__(self, other: object) -> bool:
        """Games are equal if their names, legal actions and exact legal payoffs are."""
        if not isinstance(other, Game):
            return NotImplemented
        return (
            (self.title, self.players, self.actions) == (other.title, other.players, other.actions)
            and np.array_equal(self.legal_cells, other.legal_cells)
            and _same_numbers(self.legal_subgame.payoffs, other.legal_subgame.payoffs)
        )

    def printed(self) -> list[TextPart]:
        return game_parts(self, {})


def require_game(game: object) -> None:
    """Refuse anything but one `Game`."""
    if not isinstance(game, Game):
        raise InputError(
            f"Expected a Game, not {type(game).__name__}. "
            "Wrap payoffs in Game(...), or take one state of a table with games[state]."
        )


def _same_numbers(first: Array, second: Array) -> bool:
    if first.dtype != second.dtype:
        first, second = as_fractions(first), as_fractions(second)
    return np.array_equal(first, second)
