"""A list of equilibria, and the components and convex sets that they make up."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import combinations
from typing import NamedTuple

from gametools.games.names import player_and_action_names
from gametools.solvers.equilibrium.single import Equilibrium, Strategy, SupportProfile


class NashSubset(NamedTuple):
    """Any mixture of one player's `strategies`, with any of the other's, is an equilibrium."""

    strategies: tuple[tuple[Strategy, ...], ...]  # For each player, the extreme ones.
    members: tuple[int, ...]  # The places of its extreme equilibria in the result.


@dataclass(frozen=True, repr=False)
class EquilibriumList:
    """The data of a `NashResult`, which describes each field."""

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
