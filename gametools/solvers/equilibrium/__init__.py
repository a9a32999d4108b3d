"""What `nash` returns: the list of a game's equilibria, which prints itself."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from gametools.solvers.equilibrium.listed import EquilibriumList
from gametools.solvers.equilibrium.single import Equilibrium as Equilibrium
from gametools.solvers.equilibrium.words import equilibrium_rows as equilibrium_rows
from gametools.solvers.equilibrium.words import printed_list
from gametools.text.tables import Printed, TextPart

if TYPE_CHECKING:
    import pandas as pd

    from gametools.games.game import Game
    from gametools.games.stage_games import StageGames

COLUMNS = [
    *("equilibrium", "component", "player", "action"),
    *("probability", "payoff", "regret", "complete"),
]


@dataclass(frozen=True, repr=False)
class NashResult(EquilibriumList, Printed):
    """The equilibria that `nash` found in one game. Index it, or iterate over it, like a list.

    A complete list for one or two players holds the extreme equilibria. Every other equilibrium is
    a mixture within one of the `maximal_subsets`.

    Attributes:
        equilibria: Each `Equilibrium`. Those that use the fewest actions come first.
        complete: Whether the list is known to hold them all.
        reason: If it is not, why.
        players: The players' names.
        actions: For each player, the names of their actions.
        approximate: If time ran out before any equilibrium was found, in a constant-sum game or one
            of three or more players, the strategies that the search had reached, in floats. Its
            `regret` says how good they are.
        continua: With three or more players, one `Equilibrium` on each support that is proved to
            carry infinitely many. Those that use the fewest actions come first.
        undecided: The supports that were searched, but whose equilibria are not known. Each has
            the actions of every player.
        settled: Whether every support is accounted for: it is in `continua`, or else the list has
            all its equilibria. A `complete` result is settled.

    Example:
        >>> result = gt.nash(gt.classic("stag-hunt"))
        >>> len(result), result.complete, result[0].supports
        (3, True, ((0,), (0,)))
    """

    @staticmethod
    def of_all(equilibria: Sequence[Equilibrium], game: "Game | StageGames") -> "NashResult":
        """A complete result, in a third of the time that the constructor takes."""
        result = object.__new__(NashResult)
        fields = result.__dict__
        fields["equilibria"] = equilibria
        fields["complete"] = fields["settled"] = True
        fields["players"], fields["actions"] = game.players, game.actions
        return result

    def to_pandas(self) -> "pd.DataFrame":
        """A row for each action that a player uses in an equilibrium. Fractions stay Fractions."""
        import pandas as pd

        return pd.DataFrame(list(self.records()), columns=COLUMNS)

    def records(self) -> Iterator[tuple[Any, ...]]:
        """The rows of `to_pandas`."""
        component, names = self.component_of, self.names
        for place, (strategies, payoffs, regret) in enumerate(self):
            for (player, actions), strategy, payoff in zip(names, strategies, payoffs, strict=True):
                for action, chance in zip(actions, strategy, strict=True):
                    if chance:
                        where = place, component.get(place), player, action
                        yield *where, chance, payoff, regret, self.complete

    def printed(self) -> list[TextPart]:
        return printed_list(self)
