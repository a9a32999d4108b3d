"""What `markov_equilibria` returns, and how it is printed."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from gametools.arrays import Floats
from gametools.games.joint_actions import joint_product
from gametools.solvers.markov.equilibria.exploring import explored
from gametools.solvers.markov.equilibria.survival import most_exploration
from gametools.solvers.markov.policy_evaluation import policy_values
from gametools.solvers.markov.stationary_policy import (
    COLUMNS,
    StationaryPolicy,
    value_text,
    values_text,
)
from gametools.text.tables import Printed, TextPart, TextTable
from gametools.text.words import counted, printable

if TYPE_CHECKING:
    import pandas as pd

_LISTED = 20


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class MarkovEquilibrium(StationaryPolicy):
    """One stationary equilibrium: from no state can a player gain by any change of their own play.

    Attributes:
        model: The game.
        policy: For each player, (states, ai) probabilities. They are zero in terminal states.
        values: Each player's expected discounted return from each state: (states, players).
        regret: The most that a best response gains, over all players and states.
        epsilon: How often the players explore. `policy` and `values` are with exploration off, and
            `regret` is that of a player who must go on exploring.

    Example:
        >>> (found,) = gt.markov_equilibria("tabular")  # The Big Match.
        >>> found.policy[0][0].round(3).tolist(), found.start_values.round(3).tolist()
        ([0.909, 0.091], [5.0, -5.0])
    """

    values: Floats
    regret: float
    epsilon: float = 0.0

    @cached_property
    def survives(self) -> float:
        """The most exploration up to which it stays an equilibrium, from 0 to 1."""
        return most_exploration(self.model, self.policy)

    @cached_property
    def exploring_values(self) -> Floats:
        """Like `values`, while the players explore."""
        play = explored(self.model, self.policy, self.epsilon)
        return policy_values(self.model, joint_product(play))

    @property
    def opening(self) -> str:
        kind, worth = "pure" if self.is_pure else "mixed", values_text(self.start_values)
        return (
            f"A {kind} equilibrium{_whose(self.epsilon)}, worth {worth} at the start"
            f"{' with exploration off' * bool(self.epsilon)}."
        )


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
        epsilon: How often the players explore.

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
    epsilon: float = 0.0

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
        whose = _whose(self.epsilon)
        if not self.equilibria:
            if self.complete:
                return f"The game has no {kind} equilibrium{whose}."
            return f"No {kind} equilibrium{whose} was found: {self.reason}."
        count = counted(len(self), f"{kind} equilibrium", f"{kind} equilibria")
        if self.complete:
            return f"{count}{whose}. The list is complete."
        return f"{count}{whose}. There may be more: {self.reason}."

    def to_pandas(self) -> "pd.DataFrame":
        """The rows of each equilibrium's `to_pandas`, after its place in the list."""
        import pandas as pd

        tables = [each.to_pandas().assign(equilibrium=k) for k, each in enumerate(self)]
        table = pd.concat(tables, ignore_index=True) if tables else pd.DataFrame()
        return table.reindex(columns=["equilibrium", *COLUMNS])

    def printed(self, most: int = _LISTED) -> list[TextPart]:
        """The headline, and a table of the first `most` equilibria."""
        if not (self.equilibria and most):
            return [self.headline]
        players = [f"Value to {printable(name)}" for name in self[0].model.players]
        rows = [["", *players, "Play"]]
        for place, each in enumerate(self.equilibria[:most]):
            texts = [*map(value_text, each.start_values), "pure" if each.is_pure else "mixed"]
            rows.append([str(place), *texts])
        parts: list[TextPart] = [self.headline, TextTable.of(rows, labels=1)]
        return parts + [f"Left out: {len(self) - most:,} more."] * (len(self) > most)


def _whose(epsilon: float) -> str:
    return f" of players who explore at epsilon {epsilon:g}" * bool(epsilon)
