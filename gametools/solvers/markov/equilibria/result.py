"""What `markov_equilibria` returns, and how it is printed."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from scipy.sparse import csgraph, csr_array, vstack

from gametools.arrays import Bools, Floats
from gametools.games.joint_actions import joint_product
from gametools.games.markov import MarkovGame
from gametools.games.policy import TablePolicy, checked_policy
from gametools.games.stage_games import StageGames
from gametools.solvers.markov.policy_evaluation import markov_chain, smallest_rewards
from gametools.text.numbers import rounded_text
from gametools.text.tables import (
    Printed,
    TextCell,
    TextPart,
    TextTable,
    heading,
)
from gametools.text.words import counted, printable

if TYPE_CHECKING:
    import pandas as pd

_LISTED = 20  # Equilibria, or states of one, in print.
_LISTED_ACTIONS = 4
_DIGITS = 6
_ROUNDING = 1e-13
_COLUMNS = ["state", "name", "player", "action", "probability", "value"]


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class MarkovEquilibrium(Printed):
    """One stationary equilibrium: from no state can a player gain by any change of their own play.

    Attributes:
        model: The game.
        policy: For each player, (states, ai) probabilities. They are zero in terminal states.
        values: Each player's expected discounted return from each state: (states, players).
        regret: The most that a best response gains, over all players and states.

    Example:
        >>> (found,) = gt.markov_equilibria("tabular")  # The Big Match.
        >>> found.policy[0][0].round(3).tolist(), found.start_values.round(3).tolist()
        ([0.909, 0.091], [5.0, -5.0])
    """

    model: MarkovGame
    policy: list[Floats]
    values: Floats
    regret: float

    def policy_in(self, games: StageGames | MarkovGame) -> TablePolicy:
        """What lets any function that takes a policy take this."""
        return checked_policy(self.policy, games)

    @cached_property
    def start_values(self) -> Floats:
        """(players,): the values at the start of an episode."""
        start = self.model.start
        sizes = np.maximum(start @ abs(self.values), smallest_rewards(self.model.rewards))
        return np.where(abs(start @ self.values) > _ROUNDING * sizes, start @ self.values, 0.0)

    @cached_property
    def is_pure(self) -> bool:
        """Whether each player uses one action in every state."""
        return all(np.count_nonzero(own, axis=1).max() == 1 for own in self.policy)

    @cached_property
    def reached(self) -> Bools:
        """(states,): those, terminal ones apart, to which play can come from the start."""
        model, count = self.model, len(self.model)
        graph = vstack([markov_chain(model, joint_product(self.policy)), csr_array([model.start])])
        graph.resize(count + 1, count + 1)  # The added state leads to every start.
        order = csgraph.breadth_first_order(graph, count, return_predecessors=False)
        return np.isin(np.arange(count), order) & ~model.terminal

    def to_pandas(self) -> "pd.DataFrame":
        """A row for each action that a player uses in a state, with their value there."""
        import pandas as pd

        model = self.model
        rows = [
            (state, model.name(state), name, model.actions[player][action], chance, value)
            for player, (name, own) in enumerate(zip(model.players, self.policy, strict=True))
            for state, action in np.argwhere(own).tolist()
            for chance, value in [(own[state, action], self.values[state, player])]
        ]
        table = pd.DataFrame(rows, columns=_COLUMNS)
        return table.sort_values("state", kind="stable", ignore_index=True)

    def printed(self, most: int = _LISTED) -> list[TextPart]:
        """A sentence, and a table of the play in `most` states, the reached ones first."""
        model = self.model
        live = np.flatnonzero(~model.terminal)
        states = live[np.argsort(~self.reached[live], kind="stable")][:most]
        rows = [list(map(heading, ["State", *map(printable, model.players), "Values"]))]
        for state in states:
            plays = zip(self.policy, model.actions, strict=True)
            texts = [_strategy_text(own[state], names) for own, names in plays]
            cells = map(TextCell, [*texts, values_text(self.values[state])])
            rows.append([heading(printable(model.name(state), 40)), *cells])
        kind = "pure" if self.is_pure else "mixed"
        worth = values_text(self.start_values)
        parts: list[TextPart] = [f"A {kind} equilibrium, worth {worth} at the start."]
        parts += [TextTable(rows)] if most else []
        if most and (more := len(live) - len(states)):
            parts.append(f"Left out: {counted(more, 'more state')}.")
        return parts


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class MarkovEquilibria(Printed):
    """The equilibria that `markov_equilibria` found. Index it, or iterate over it, like a list.

    Attributes:
        equilibria: Each `MarkovEquilibrium`, by falling sum of the players' values at the start.
            With `near`, the one most like it comes first.
        complete: Whether the list is known to hold every pure equilibrium, as `pure=True` asks.
            A list that may hold mixed ones is never complete.
        reason: If it is not complete, why the search stopped.
        pure: Whether only pure ones were sought.

    Example:
        >>> model = gt.repeated(gt.classic("prisoners-dilemma"), memory=1, discount=0.9)
        >>> found = gt.markov_equilibria(model, count=None, pure=True)
        >>> len(found), found.complete
        (2, True)
    """

    equilibria: tuple[MarkovEquilibrium, ...]
    complete: bool
    reason: str
    pure: bool

    def __iter__(self) -> Iterator[MarkovEquilibrium]:
        return iter(self.equilibria)

    def __len__(self) -> int:
        return len(self.equilibria)

    def __getitem__(self, index: int) -> MarkovEquilibrium:
        if not self.equilibria and not isinstance(index, slice):
            raise IndexError(self.headline)
        return self.equilibria[index]

    @property
    def headline(self) -> str:
        """How many were found, and whether they are all."""
        kind = "pure stationary" if self.pure else "stationary"
        if not self.equilibria:
            if self.complete:
                return f"The game has no {kind} equilibrium."
            return f"No {kind} equilibrium was found: {self.reason}."
        count = f"{len(self):,} {kind} {'equilibrium' if len(self) == 1 else 'equilibria'}"
        if self.complete:
            return f"{count}. The list is complete."
        return f"{count}. There may be more: {self.reason}."

    def to_pandas(self) -> "pd.DataFrame":
        """The rows of each equilibrium's `to_pandas`, after its place in the list."""
        import pandas as pd

        tables = [each.to_pandas().assign(equilibrium=k) for k, each in enumerate(self)]
        table = pd.concat(tables, ignore_index=True) if tables else pd.DataFrame()
        return table.reindex(columns=["equilibrium", *_COLUMNS])

    def printed(self, most: int = _LISTED) -> list[TextPart]:
        """The headline, and a table of the first `most` equilibria."""
        if not (self.equilibria and most):
            return [self.headline]
        players = [f"Value to {printable(name)}" for name in self[0].model.players]
        rows = [list(map(heading, ["", *players, "Play"]))]
        for place, each in enumerate(self.equilibria[:most]):
            texts = [*map(_value_text, each.start_values), "pure" if each.is_pure else "mixed"]
            rows.append([heading(str(place)), *map(TextCell, texts)])
        parts: list[TextPart] = [self.headline, TextTable(rows)]
        return parts + [f"Left out: {len(self) - most:,} more."] * (len(self) > most)


def values_text(values: Floats) -> str:
    """One value for each player."""
    return ", ".join(map(_value_text, values))


def _value_text(value: float) -> str:
    return rounded_text(value, _DIGITS)


def _strategy_text(chances: Floats, actions: tuple[str, ...]) -> str:
    """The one action that is used, or the likeliest with their probabilities."""
    used = np.flatnonzero(chances)
    if len(used) == 1:
        return printable(actions[used[0]])
    shown = np.sort(used[np.argsort(-chances[used], kind="stable")[:_LISTED_ACTIONS]])
    text = ", ".join(f"{printable(actions[k])}: {rounded_text(chances[k])}" for k in shown)
    return text + (f" and {more} more" if (more := len(used) - len(shown)) else "")
