"""A policy that a solver gives for a Markov game: what it is worth, and how it is printed."""

from abc import ABC, abstractmethod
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
from gametools.text.tables import Printed, TextPart, TextTable
from gametools.text.words import counted, printable

if TYPE_CHECKING:
    import pandas as pd

COLUMNS = ["state", "name", "player", "action", "probability", "value"]
SPELT_STATES = 4
_LISTED = 20  # States in print.
_LISTED_ACTIONS = 4
_DIGITS = 6
_ROUNDING = 1e-13


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class StationaryPolicy(Printed, ABC):
    """For each player, (states, ai) probabilities. A subclass has their `values`."""

    model: MarkovGame
    policy: list[Floats]

    if TYPE_CHECKING:

        @property
        def values(self) -> Floats: ...

    @property
    @abstractmethod
    def opening(self) -> str:
        """The sentence above its table."""

    def policy_in(self, games: StageGames | MarkovGame) -> TablePolicy:
        """What lets any function that takes a policy take this."""
        return checked_policy(self.policy, games)

    @property
    def joint(self) -> Floats:
        """(states, a1, ..., an): the chance of each joint action."""
        return joint_product(self.policy)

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
        graph = vstack([markov_chain(model, self.joint), csr_array([model.start])])
        graph.resize(count + 1, count + 1)  # The added state leads to every start.
        order = csgraph.breadth_first_order(graph, count, return_predecessors=False)
        return np.isin(np.arange(count), order) & ~model.terminal

    @property
    def spelt(self) -> str:
        """Each player's action in each state, if it is pure and that is short enough to say."""
        return spelt_play(self.model, self.policy) if self.is_pure else ""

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
        table = pd.DataFrame(rows, columns=COLUMNS)
        return table.sort_values("state", kind="stable", ignore_index=True)

    def printed(self, most: int = _LISTED) -> list[TextPart]:
        """A sentence, and a table of the play in `most` states, the reached ones first."""
        model = self.model
        live = np.flatnonzero(~model.terminal)
        states = live[np.argsort(~self.reached[live], kind="stable")][:most]
        rows = [["State", *map(printable, model.players), "Values"]]
        for state in states:
            plays = zip(self.policy, model.actions, strict=True)
            texts = [_strategy_text(own[state], names) for own, names in plays]
            rows.append([printable(model.name(state), 40), *texts, values_text(self.values[state])])
        parts: list[TextPart] = [self.opening]
        parts += [TextTable.of(rows, labels=1)] if most else []
        if most and (more := len(live) - len(states)):
            parts.append(f"Left out: {counted(more, 'more state')}.")
        return parts


def values_text(values: Floats) -> str:
    """One value for each player."""
    return ", ".join(map(value_text, values))


def value_text(value: float) -> str:
    return rounded_text(value, _DIGITS)


def _strategy_text(chances: Floats, actions: tuple[str, ...]) -> str:
    """The one action that is used, or the likeliest with their probabilities."""
    used = np.flatnonzero(chances)
    if len(used) == 1:
        return printable(actions[used[0]])
    shown = np.sort(used[np.argsort(-chances[used], kind="stable")[:_LISTED_ACTIONS]])
    text = ", ".join(f"{printable(actions[k])}: {rounded_text(chances[k])}" for k in shown)
    return text + (f" and {more} more" if (more := len(used) - len(shown)) else "")


def spelt_play(model: MarkovGame, policy: list[Floats], least: float = 0) -> str:
    """Each player's action in each state, if those are few. It is "?" below the `least` chance."""
    if (live := ~model.terminal).sum() > SPELT_STATES:
        return ""
    plays = [
        ", ".join(
            printable(names[row.argmax()]) if row.max() >= least else "?" for row in own[live]
        )
        for own, names in zip(policy, model.actions, strict=True)
    ]
    return plays[0] if len(set(plays)) == 1 else " | ".join(plays)
