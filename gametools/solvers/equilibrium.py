"""What `nash` returns: a list of equilibria, and how it is printed."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cached_property
from itertools import combinations
from operator import attrgetter
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from gametools.arrays import Floats
from gametools.games.checks import frozen
from gametools.games.names import player_and_action_names
from gametools.text.numbers import exact_text, rounded_text
from gametools.text.tables import Printed, TextPart, TextTable
from gametools.text.words import counted, printable

if TYPE_CHECKING:
    import pandas as pd

    from gametools.games.game import Game
    from gametools.games.stage_games import StageGames

Probability = Fraction | float
Strategy = tuple[Probability, ...]
SupportProfile = tuple[tuple[int, ...], ...]  # The actions that each player uses.
Payoffs = tuple[Fraction | float, ...]
Numbers = tuple[tuple[Strategy, ...], Payoffs, Fraction | float]
FIELDS = "strategies", "payoffs", "regret"  # The parts of `Numbers`.
ZERO, CERTAIN = Fraction(0), Fraction(1)
LEAST_CHANCE = 5e-324  # The float of a chance that is positive, but too small for one.

_LISTED = 20  # Equilibria in a printed result,
_LISTED_ACTIONS = 6  # and actions in each of its strategies.
_LISTED_SUPPORTS = 5


class Equilibrium:
    """One Nash equilibrium, from the result of `nash`.

    Attributes:
        strategies: For each player, the probability of each action. Fractions can run to thousands
            of digits, so these and the `payoffs` are worked out only when they are first read.
        probabilities: The same as an array of floats for each player, to within 1e-12. An action
            has 0.0 only if it is unused.
        payoffs: What each player expects.
        regret: The most that any player gains by deviating. It is zero if the numbers are exact.

    Example:
        >>> (found,) = gt.nash(gt.classic("matching-pennies"))
        >>> found.strategies[0], found.supports, found.is_pure
        ((Fraction(1, 2), Fraction(1, 2)), ((0, 1), (0, 1)), False)
        >>> found.probabilities
        (array([0.5, 0.5]), array([0.5, 0.5]))
    """

    __slots__ = ("_numbers",)
    _numbers: Numbers | None

    def __init__(
        self, strategies: tuple[Strategy, ...], payoffs: Payoffs, regret: Fraction | float
    ) -> None:
        self._numbers = strategies, payoffs, regret

    def _worked_out(self) -> Numbers:
        raise NotImplementedError

    @property
    def strategies(self) -> tuple[Strategy, ...]:
        return (self._numbers or self._worked_out())[0]

    @property
    def payoffs(self) -> Payoffs:
        return (self._numbers or self._worked_out())[1]

    @property
    def regret(self) -> Fraction | float:
        return (self._numbers or self._worked_out())[2]

    @property
    def probabilities(self) -> tuple[Floats, ...]:
        return tuple(
            frozen(np.array([max(float(p), LEAST_CHANCE) if p else 0.0 for p in own]))
            for own in self.strategies
        )

    @property
    def supports(self) -> SupportProfile:
        """The actions that each player uses."""
        return tuple(tuple(k for k, p in enumerate(own) if p) for own in self.strategies)

    @property
    def is_pure(self) -> bool:
        """Whether each player uses one action."""
        return all(len(support) == 1 for support in self.supports)

    def __iter__(self) -> Iterator[Any]:
        return iter(self._numbers or self._worked_out())

    def _asdict(self) -> dict[str, Any]:
        return dict(zip(FIELDS, self, strict=True))

    def __eq__(self, other: object) -> bool:
        return tuple(self) == tuple(other) if isinstance(other, Equilibrium) else NotImplemented

    def __lt__(self, other: "Equilibrium") -> bool:
        return tuple(self) < tuple(other)

    def __hash__(self) -> int:
        return hash(tuple(self))

    def __reduce__(self) -> tuple[type, tuple[Any, ...]]:
        return Equilibrium, tuple(self)

    def __repr__(self) -> str:
        return f"Equilibrium({', '.join(f'{k}={v!r}' for k, v in self._asdict().items())})"


class _InFloats(Equilibrium):
    """One of a `Deferred` list."""

    __slots__ = "_place", "_probabilities", "_work_out"
    _place: int
    _probabilities: tuple[Floats, ...]
    _work_out: Callable[[int], Numbers]

    __init__ = object.__init__  # Its list fills it in, which is quicker than a call.
    probabilities = property(attrgetter("_probabilities"))

    def _worked_out(self) -> Numbers:
        self._numbers = self._work_out(self._place)
        return self._numbers

    @property
    def supports(self) -> SupportProfile:
        return tuple([tuple(own.nonzero()[0].tolist()) for own in self._probabilities])


class Deferred(Sequence[Equilibrium]):
    """The equilibria at some `places` in a list of read-only `probabilities`.

    `work_out(place)` gives the exact numbers of one. An `Equilibrium` is made each time that it is
    read: kept for a whole table, they would take the garbage collector longer than the solver.
    """

    __slots__ = "_places", "_probabilities", "_work_out"

    def __init__(
        self,
        probabilities: Sequence[tuple[Floats, ...]],
        work_out: Callable[[int], Numbers],
        places: range,
    ) -> None:
        self._probabilities, self._work_out, self._places = probabilities, work_out, places

    def __iter__(self) -> Iterator[Equilibrium]:
        probabilities, work_out = self._probabilities, self._work_out
        for place in self._places:
            one = _InFloats()
            one._numbers = None
            one._place = place
            one._probabilities = probabilities[place]
            one._work_out = work_out
            yield one

    def __len__(self) -> int:
        return len(self._places)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return tuple(Deferred(self._probabilities, self._work_out, self._places[index]))
        place = self._places[index]
        return next(iter(Deferred(self._probabilities, self._work_out, range(place, place + 1))))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, tuple | Deferred) and tuple(self) == tuple(other)

    def __hash__(self) -> int:
        return hash(tuple(self))

    def __reduce__(self) -> tuple[type, tuple[Any, ...]]:
        return tuple, (tuple(self),)

    def __repr__(self) -> str:
        return repr(tuple(self))


def deferred(probabilities: Sequence[Floats], work_out: Callable[[], Numbers]) -> Equilibrium:
    """One equilibrium with these floats, whose exact numbers are worked out if they are read."""
    return next(iter(Deferred([tuple(map(frozen, probabilities))], lambda _: work_out(), range(1))))


class NashSubset(NamedTuple):
    """Any mixture of one player's `strategies`, with any of the other's, is an equilibrium."""

    strategies: tuple[tuple[Strategy, ...], ...]  # For each player, the extreme ones.
    members: tuple[int, ...]  # The places of its extreme equilibria in the result.


@dataclass(frozen=True, repr=False)
class NashResult(Printed):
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

    equilibria: Sequence[Equilibrium]
    complete: bool
    reason: str = ""
    players: tuple[str, ...] = field(default=(), compare=False)
    actions: tuple[tuple[str, ...], ...] = field(default=(), compare=False)
    approximate: Equilibrium | None = field(default=None, compare=False)
    continua: tuple[Equilibrium, ...] = ()
    undecided: tuple[SupportProfile, ...] = ()
    settled: bool = False

    def __post_init__(self) -> None:
        if self.complete:
            object.__setattr__(self, "settled", True)

    @staticmethod
    def of_all(equilibria: Sequence[Equilibrium], game: "Game | StageGames") -> "NashResult":
        """A complete result, in a third of the time that the constructor takes."""
        result = object.__new__(NashResult)
        fields = result.__dict__
        fields["equilibria"] = equilibria
        fields["complete"] = fields["settled"] = True
        fields["players"], fields["actions"] = game.players, game.actions
        return result

    def __iter__(self) -> Iterator[Equilibrium]:
        return iter(self.equilibria)

    def __len__(self) -> int:
        return len(self.equilibria)

    def __getitem__(self, index: int) -> Equilibrium:
        return self.equilibria[index]

    @cached_property
    def components(self) -> tuple[tuple[int, ...], ...] | None:
        """For each connected set of equilibria, the places of its members in this list.

        None if the list is not complete: what is missing might join any two.
        """
        if not self.complete:
            return None
        import networkx as nx

        # The segment between two equilibria that differ for one player is all equilibria.
        joined = nx.utils.UnionFind(range(len(self)))
        first_with: dict[object, int] = {}
        for place, (strategies, _, _) in enumerate(self):
            for player in range(len(strategies)):
                others = player, strategies[:player] + strategies[player + 1 :]
                joined.union(place, first_with.setdefault(others, place))
        return tuple(sorted(tuple(sorted(members)) for members in joined.to_sets()))

    @property
    def component_of(self) -> dict[int, int]:
        """The number of the component that holds each place. Empty if the list is not complete."""
        return {k: number for number, places in enumerate(self.components or ()) for k in places}

    @cached_property
    def maximal_subsets(self) -> tuple[NashSubset, ...] | None:
        """The largest products of convex sets of strategies that are all equilibria.

        Their union is the set of all equilibria. None if the list is not complete.
        """
        if self.components is None:
            return None
        groups = (group for members in self.components for group in self._bicliques(members))
        return tuple(NashSubset(self._strategies_of(group), group) for group in sorted(groups))

    def _strategies_of(self, members: Sequence[int]) -> tuple[tuple[Strategy, ...], ...]:
        by_player = zip(*(self[place].strategies for place in members), strict=True)
        return tuple(tuple(dict.fromkeys(own)) for own in by_player)

    def _bicliques(self, members: tuple[int, ...]) -> Iterator[tuple[int, ...]]:
        """The maximal complete subgraphs of the bipartite graph whose edges are these equilibria.

        No more than two players' strategies vary within a component of a complete list.
        """
        import networkx as nx

        options = self._strategies_of(members)
        varied = [player for player, own in enumerate(options) if len(own) > 1]
        if len(varied) < 2:
            yield members
            return
        nodes = [{own: (player, k) for k, own in enumerate(options[player])} for player in varied]
        graph = nx.Graph()
        for place in members:
            ends = (side[self[place].strategies[p]] for p, side in zip(varied, nodes, strict=True))
            graph.add_edge(*ends, place=place)
        for side in nodes:
            graph.add_edges_from(combinations(side.values(), 2), place=None)
        for clique in nx.find_cliques(graph):
            places = (graph.edges[pair]["place"] for pair in combinations(clique, 2))
            if found := tuple(sorted(place for place in places if place is not None)):
                yield found

    @property
    def names(self) -> list[tuple[str, tuple[str, ...]]]:
        """Each player's name, with the names of their actions."""
        if self.players or not self.equilibria:
            return list(zip(self.players, self.actions, strict=True))
        shape = [len(own) for own in self[0].strategies]
        return list(zip(*player_and_action_names(None, None, shape), strict=True))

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
        return _printed(self)


COLUMNS = [
    *("equilibrium", "component", "player", "action"),
    *("probability", "payoff", "regret", "complete"),
]


def in_order(equilibria: Iterable[Equilibrium]) -> tuple[Equilibrium, ...]:
    """Sorted by `support_order` and then by probabilities, so all methods give the same list."""
    return tuple(sorted(equilibria, key=lambda found: (support_order(found.supports), found)))


def support_order(supports: tuple[tuple[int, ...], ...]) -> tuple[object, ...]:
    """A key that sorts equilibria by how many actions they use, and then by which."""
    return sum(map(len, supports)), supports


def _printed(result: NashResult) -> list[TextPart]:
    """A sentence on what the list is, and a table of its first equilibria."""
    if not result.equilibria:
        return [count_text(result)]
    listed = equilibrium_rows(result, range(min(len(result), _LISTED)), _LISTED_ACTIONS)
    parts: list[TextPart] = [count_text(result), TextTable.of(listed, labels=1)]
    if len(result) > _LISTED:
        parts.append(f"{len(result) - _LISTED:,} more are left out. to_pandas() has them all.")
    if result.continua:
        title, points, places = continua_shown(result, _LISTED)
        listed = equilibrium_rows(points, places, _LISTED_ACTIONS)
        parts += [title, TextTable.of(listed, labels=1)]
    if result.undecided:
        parts.append(undecided_text(result))
    return parts


def continua_shown(result: NashResult, most: int) -> tuple[str, NashResult, range]:
    """A title, the `continua` as a list of their own, and the places of the `most` largest."""
    count = len(result.continua)
    which = f"the {most:,} largest of those {count:,}" if count > most else "those"
    title = f"A point of the continuum on each of {which} supports:"
    points = replace(result, equilibria=result.continua)
    shown = range(max(count - most, 0), count)
    return title if count > 1 else "A point of that continuum:", points, shown


def undecided_text(result: NashResult) -> str:
    """The first undecided supports, by the names of their actions."""
    shown = "; ".join(
        " x ".join(
            "{" + ", ".join(printable(actions[action]) for action in support) + "}"
            for (_, actions), support in zip(result.names, supports, strict=True)
        )
        for supports in result.undecided[:_LISTED_SUPPORTS]
    )
    more = len(result.undecided) - _LISTED_SUPPORTS
    return f"Undecided: {shown}" + (f"; and {more:,} more." if more > 0 else ".")


def equilibrium_rows(
    result: NashResult, places: Iterable[int], most_actions: int | None = None
) -> list[list[str]]:
    """A row of headings, and a row of text for each equilibrium at these places in the list.

    A row has the place, each strategy, the payoffs and, if some are connected, the component.
    """
    names, component, grouped = result.names, result.component_of, _is_grouped(result)
    rows = [["", *(printable(player) for player, _ in names), "Payoffs", *["Component"] * grouped]]
    for place in places:
        strategies, payoffs, _ = result[place]
        mixtures = [
            _strategy_text(own, actions, most_actions)
            for own, (_, actions) in zip(strategies, names, strict=True)
        ]
        row = [str(place), *mixtures, ", ".join(map(exact_text, payoffs))]
        rows.append([*row, str(component[place])] if grouped else row)
    return rows


def count_text(result: NashResult) -> str:
    """How many equilibria are listed, and whether they are all."""
    if not result.equilibria and not result.complete:
        text = f"No equilibrium was found: {result.reason.rstrip('.')}."
        if near := result.approximate:
            payoffs = ", ".join(rounded_text(float(own), 6) for own in near.payoffs)
            text += f" The search had reached strategies that pay {payoffs}, from which a player"
            text += f" gains {rounded_text(float(near.regret))} by deviating."
        return text
    count = "1 equilibrium" if len(result) == 1 else f"{len(result):,} equilibria"
    if result.continua:
        count += f" listed, and a continuum on {counted(len(result.continua), 'support')}"
        if result.settled:
            return f"{count}. Every support is settled."
        return f"{count}. Not every support is settled: {result.reason}."
    if result.components is None:
        return f"{count}. There may be more: {result.reason.rstrip('.')}."
    if _is_grouped(result):
        parts = counted(len(result.components), "component")
        count = f"{len(result):,} extreme equilibria in {parts}"
    return f"{count}. The list is complete."


def _is_grouped(result: NashResult) -> bool:
    """Whether some of the equilibria are known to be connected."""
    return result.components is not None and len(result.components) < len(result)


def _strategy_text(strategy: Strategy, actions: tuple[str, ...], most: int | None) -> str:
    """The one action that a strategy uses, or the first `most` with their probabilities."""
    used = [
        (printable(name), chance) for name, chance in zip(actions, strategy, strict=True) if chance
    ]
    if len(used) == 1:
        return used[0][0]
    shown = [f"{name}: {exact_text(chance, as_ratio=True)}" for name, chance in used[:most]]
    return ", ".join(shown) + (f" and {more} more" if (more := len(used) - len(shown)) else "")
