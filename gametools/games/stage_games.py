"""A Q-table seen as one game for each state."""

import math
import operator
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Self, SupportsIndex

import numpy as np

from gametools.arrays import Array, Bools, Floats, Ints
from gametools.errors import InputError
from gametools.games import checks, critics
from gametools.games.display import size_text
from gametools.games.game import Game
from gametools.games.names import checked_names, player_and_action_names
from gametools.games.payoff_arrays import finite_where_legal, payoff_array
from gametools.games.spec import Spec
from gametools.games.stores import DenseTable, States, Store
from gametools.settings import as_number
from gametools.text.tables import Printed, TextPart, TextTable
from gametools.text.words import counted, listed, printable

_LISTED_STATES = 5


class StageGames(Printed):
    """The stage games of a Q-table. `games[k]` is the `Game` of state k.

    Args:
        q: Shape (states, players, a1, ..., an). Integers, floats or Fractions.
        legal: For each player, a boolean (states, ai) array.
        visits: How often each joint action was played: (states, a1, ..., an), or like `q`.
        players: A name for each player.
        actions: For each player, a name for each action.
        states: A name for each state.
        weights: How much each state counts in shares and means. They are scaled to sum to one.

    Example:
        >>> games = gt.StageGames(np.zeros((100, 2, 3, 4)))
        >>> len(games), games.shape, games[7].title
        (100, (3, 4), 'state 7')
    """

    store: Store
    legal: tuple[Bools, ...] | None
    states: Sequence[str] | None
    weights: Floats | None = None

    def __init__(
        self,
        q: Any,
        legal: Iterable[Any] | None = None,
        visits: Any = None,
        *,
        players: Iterable[object] | None = None,
        actions: Iterable[Iterable[object]] | None = None,
        states: Iterable[object] | None = None,
        weights: Any = None,
    ) -> None:
        array = payoff_array(q, "q", ["states", "players"])
        shape = array.shape[2:]
        self.legal = checks.legal_masks(legal, (len(array),), shape)
        self.store = DenseTable(
            finite_where_legal(array, "q", self.legal),
            checks.visit_counts(visits, array.shape, len(shape)),
        )
        self.players, self.actions = player_and_action_names(players, actions, shape)
        self.states = None if states is None else checked_names(states, [""] * len(array), "states")
        self.weights = critics.state_weights(weights, len(array))

    @staticmethod
    def from_team(q: Any, **details: Any) -> "StageGames":
        """The stage games of one value that all players share, as a central critic holds it.

        Its best joint action pays everyone their most, so every state has a CoopE by construction.

        Args:
            q: Shape (states, a1, ..., an).
            details: Any other argument of `StageGames`, such as `legal` or `weights`.

        Returns:
            Stage games in which every player is paid that value.

        Example:
            >>> games = gt.StageGames.from_team([[[4, 0], [0, 2]]])
            >>> gt.pure_nash(games).tolist()
            [[[True, False], [False, True]]]
        """
        return StageGames(checks.frozen(critics.team_payoffs(q)), **details)

    @staticmethod
    def from_agents(values: Any, **details: Any) -> "StageGames":
        """The stage games of players who each value only their own action.

        Summing such values, as VDN does, gives the same equilibria. Either way, every state has a
        CoopE by construction, which says nothing of the real game: `audit` does.

        Args:
            values: For each player, a (states, ai) array.
            details: Any other argument of `StageGames`, such as `legal` or `weights`.

        Returns:
            Stage games in which each player is paid the value of their own action.

        Example:
            >>> gt.StageGames.from_agents([[[1, 3]], [[5, 4]]])[0].payoffs.tolist()
            [[[1, 1], [3, 3]], [[5, 4], [5, 4]]]
        """
        return StageGames(checks.frozen(critics.own_payoffs(values)), **details)

    @staticmethod
    def from_critic(
        critic: critics.Critic,
        states: Any,
        actions: Sequence[Any],
        weights: Any = None,
        *,
        batch_size: int = 4_096,
        names: Iterable[object] | None = None,
        **details: Any,
    ) -> "StageGames":
        """The stage games that a function, such as a network, gives for a sample of states.

        Args:
            critic: `critic(states, actions)` takes a batch of states, and an integer array
                (batch, players) with a joint action for each. It returns (batch,) values for the
                whole team, or (batch, players).
            states: An array with a row for each state, or a list of any objects. Each batch is an
                array or a list likewise.
            actions: For each player, their number of actions or a list of names.
            weights: How much each state counts in shares and means.
            batch_size: The most pairs of a state and a joint action in one call.
            names: A name for each state.
            details: `legal` or `players`, as `StageGames` takes them.

        Returns:
            A stage game for each of `states`, in that order.

        Example:
            >>> def critic(states, actions):  # Agreeing pays if the state is above zero.
            ...     return states[:, 0] * (actions[:, 0] == actions[:, 1])
            >>> games = gt.StageGames.from_critic(critic, np.array([[0.5], [-2.0]]), [2, 2])
            >>> gt.coope(games)[:, 0, 0].tolist()
            [True, False]
        """
        spec = Spec(actions)
        size = as_number("batch_size", batch_size, int, within=(1, math.inf))
        if hasattr(states, "iloc"):  # Indexing a DataFrame would pick columns.
            states = np.asarray(states)
        if not getattr(states, "shape", ()):
            states = checks.as_list(states, "states")
        q = checks.frozen(critics.critic_payoffs(critic, states, spec.shape, size))
        return StageGames(q, actions=spec.actions, states=names, weights=weights, **details)

    @classmethod
    def from_store(
        cls,
        store: Store,
        legal: tuple[Bools, ...] | None,
        players: tuple[str, ...],
        actions: tuple[tuple[str, ...], ...],
        states: Sequence[str] | None = None,
    ) -> Self:
        """Stage games over parts that are already checked. Nothing is copied."""
        games = cls.__new__(cls)
        games.store, games.legal, games.states = store, legal, states
        games.players, games.actions = players, actions
        return games

    @classmethod
    def of(cls, source: "Game | StageGames") -> "StageGames":
        """`source` as a table: a `Game` becomes a table with one state."""
        if isinstance(source, StageGames):
            return source
        if not isinstance(source, Game):
            raise InputError(
                f"Expected a Game or StageGames, not {type(source).__name__}. "
                "Wrap one game's payoffs in Game(...), or a Q-table in StageGames(...)."
            )
        visits = None if source.visits is None else source.visits[None]
        return cls.from_store(
            DenseTable(source.payoffs[None], visits),
            source.legal and tuple(mask[None] for mask in source.legal),
            source.players,
            source.actions,
            [source.title] if source.title else None,
        )

    @property
    def shape(self) -> tuple[int, ...]:
        """The number of actions of each player."""
        return self.store.shape

    @property
    def payoffs_per_state(self) -> int:
        """The number of players times the number of joint actions."""
        return len(self.shape) * math.prod(self.shape)

    @property
    def q(self) -> Array:
        """The whole table as one array. For a large run, expand only some states with `take`."""
        self._check_expandable(len(self))
        return self.store.payoffs_of(slice(None))

    @property
    def visits(self) -> Ints | None:
        """How often each joint action was played, if that is known."""
        self._check_expandable(len(self))
        return self.store.visits_of(slice(None))

    @property
    def state_visits(self) -> Ints | None:
        """How often each state was played, if that is known."""
        return self.store.state_visits

    def name(self, state: int) -> str:
        """The state's name, or its number if it has none."""
        return f"state {state}" if self.states is None else self.states[state]

    def take(self, states: States | Sequence[int]) -> "StageGames":
        """Some of the states, with every payoff in memory.

        Args:
            states: A slice, a list of state numbers, or a mask over the states.

        Returns:
            A table of those states, in that order. They keep their names and weights.

        Example:
            >>> gt.StageGames(np.zeros((5, 2, 2, 2))).take([3, 0]).states
            ['state 3', 'state 0']
        """
        if isinstance(states, slice):
            numbers: Iterable[int] = range(len(self))[states]
            self._check_expandable(len(range(len(self))[states]))
        else:
            numbers = states = checks.indices(states, len(self), "states")
            self._check_expandable(len(states))
        part = StageGames.from_store(
            DenseTable(self.store.payoffs_of(states), self.store.visits_of(states)),
            self.legal and tuple(mask[states] for mask in self.legal),
            self.players,
            self.actions,
            [self.name(state) for state in numbers],
        )
        part.weights = None if self.weights is None else self.weights[states]
        return part

    def __len__(self) -> int:
        return len(self.store)

    def __getitem__(self, state: SupportsIndex) -> Game:
        if isinstance(state, slice | list):
            raise TypeError("games[k] is one state's game. For several, use games.take(states).")
        if not -len(self) <= (number := operator.index(state)) < len(self):
            held = counted(len(self), "state")
            raise IndexError(f"There is no state {number}: the table has {held}.")
        number %= len(self)
        only = slice(number, number + 1)
        visits = self.store.visits_of(only)
        return Game(
            self.store.payoffs_of(only)[0],
            players=self.players,
            actions=self.actions,
            title=self.name(number),
            legal=self.legal and [mask[number] for mask in self.legal],
            visits=None if visits is None else visits[0],
        )

    def __iter__(self) -> Iterator[Game]:
        return (self[state] for state in range(len(self)))

    def printed(self) -> list[TextPart]:
        return _summary(self)

    def _check_expandable(self, states: int) -> None:
        size = states * self.payoffs_per_state
        if size > checks.MAX_DENSE_PAYOFFS and not isinstance(self.store, DenseTable):
            raise InputError(
                f"These {states:,} states would take {size * 8 / 2**30:.1f} GiB as a dense array. "
                "Expand some of them with games.take(states), or one with games[state]."
            )


def _summary(games: StageGames) -> list[TextPart]:
    """What a table prints as: its size, its players, and a few of its states."""
    parts: list[TextPart] = [
        f"Stage games: {counted(len(games), 'state')}, {size_text(games.shape)}"
    ]
    if len(games.players) > 1 and len(set(games.actions)) == 1:
        parts.append(f"Players: {listed(games.players)}. Actions: {listed(games.actions[0])}.")
    else:
        pairs = zip(games.players, games.actions, strict=True)
        parts += [f"{printable(player)}: {listed(own)}." for player, own in pairs]
    if games.legal is not None:
        parts.append("Some actions are illegal in some states.")
    visits = games.state_visits
    if not len(games) or (visits is None and games.states is None):
        return parts

    order = np.arange(len(games)) if visits is None else np.argsort(-visits, kind="stable")
    rows = [["State", "Name"] + ([] if visits is None else ["Visits", "Cells played"])]
    for state in order[:_LISTED_STATES].tolist():
        texts = [str(state), printable(games.name(state), 56)]
        if visits is not None:
            played = f"{games[state].played.sum():,} of {math.prod(games.shape):,}"
            texts += [f"{visits[state]:,}", played]
        rows.append(texts)
    parts.append(TextTable.of(rows))
    if len(games) > _LISTED_STATES:
        which = "first" if visits is None else "most visited"
        parts.append(f"These are the {which} states. {len(games) - _LISTED_STATES:,} are left out.")
    return parts
