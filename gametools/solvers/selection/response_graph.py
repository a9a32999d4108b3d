"""Best-response graphs, their sink components, and the basin of each.

The nodes are the legal joint actions. An edge is one player switching to a best response that is
strictly better. Play that follows the edges ends in a sink component: a single node, which is a
pure Nash equilibrium, or a set that it cycles through for ever.
"""

import itertools
import math
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from gametools.errors import InputError
from gametools.games.game import Game, require_game
from gametools.games.joint_actions import JointAction, action_names
from gametools.text.numbers import percent_text
from gametools.text.tables import Printed, TextPart, text_table
from gametools.text.words import counted, listed, shape_text

if TYPE_CHECKING:
    import networkx as nx
    import pandas as pd

MAX_CELLS = 10_000
MAX_EDGES = 2_000_000  # If every switch were an edge.


@dataclass(frozen=True, eq=False, repr=False)
class ResponseGraph(Printed):
    """Where one-at-a-time improvement leads.

    Attributes:
        sinks: The joint actions of each sink component, in sorted order.
        graph: Each edge has the `player` who switches, and its `chance`: a player is drawn among
            those who can improve, and draws one of their responses.
    """

    sinks: tuple[tuple[JointAction, ...], ...]
    graph: "nx.DiGraph" = field(repr=False)
    game: Game = field(repr=False)

    @cached_property
    def basins(self) -> tuple[float, ...]:
        """The chance of ending in each sink, from a uniformly random joint action."""
        import networkx as nx

        from gametools.solvers.markov.chains import episode_visits

        ends = list(itertools.chain(*self.sinks))
        cells = ends + sorted(set(self.graph) - set(ends))
        chain = nx.to_scipy_sparse_array(self.graph, cells, float, weight="chance")
        chain.data[: chain.indptr[len(ends)]] = 0  # Play is stopped as it enters a sink.
        arrivals = episode_visits(chain, np.ones(len(cells)), None)[: len(ends)]
        starts = np.cumsum([0, *map(len, self.sinks[:-1])])
        return tuple((np.add.reduceat(arrivals, starts) / len(cells)).tolist())

    def to_pandas(self) -> "pd.DataFrame":
        """A row for each joint action in a sink."""
        import pandas as pd

        rows = [
            [number, *action_names(self.game.actions, cell), basin]
            for number, (sink, basin) in enumerate(zip(self.sinks, self.basins, strict=True))
            for cell in sink
        ]
        return pd.DataFrame(rows, columns=["sink", *self.game.players, "basin"])

    def printed(self) -> list[TextPart]:
        def cells(sink: tuple[JointAction, ...]) -> str:
            joints = (", ".join(action_names(self.game.actions, cell)) for cell in sink)
            return listed([f"({joint})" for joint in joints], 4)

        rows = zip(map(cells, self.sinks), map(percent_text, self.basins), strict=True)
        return [
            f"When one player at a time improves, play ends in {counted(len(self.sinks), 'sink')}.",
            *text_table(["Joint actions", "From a random start"], rows),
        ]


def response_graph(game: Game, *, better: bool = False) -> ResponseGraph:
    """Find where play ends up if one player at a time switches to a best response.

    Args:
        game: The game, with up to 10,000 joint actions.
        better: Whether a player may switch to any better action, and not only to a best one.

    Returns:
        The `graph` of the switches; its `sinks`, the sets of joint actions that play cannot leave;
        and the `basins`, the chance of ending in each.

    Example:
        >>> found = gt.response_graph(gt.classic("stag-hunt"))
        >>> found.sinks, found.basins
        ((((0, 0),), ((1, 1),)), (0.5, 0.5))
    """
    import networkx as nx

    require_game(game)
    legal = [actions.tolist() for actions in game.legal_actions]
    cells = math.prod(map(len, legal))
    if cells > MAX_CELLS or cells * sum(len(own) - 1 for own in legal) > MAX_EDGES:
        raise InputError(
            f"A response graph is limited to {MAX_CELLS:,} joint actions and {MAX_EDGES:,} "
            f"possible switches, which a {shape_text(map(len, legal))} game is past."
        )
    graph = nx.DiGraph()
    graph.add_nodes_from(itertools.product(*legal))
    for cell in itertools.product(*legal):
        moves = [_responses(game, cell, player, own, better) for player, own in enumerate(legal)]
        movers = sum(map(bool, moves))
        for player, targets in enumerate(moves):
            for target in targets:
                graph.add_edge(cell, target, player=player, chance=1 / (movers * len(targets)))
    sinks = sorted(tuple(sorted(sink)) for sink in nx.attracting_components(graph))
    return ResponseGraph(tuple(sinks), graph, game)


def _responses(
    game: Game, cell: JointAction, player: int, legal: list[int], better: bool
) -> list[JointAction]:
    before, after = cell[:player], cell[player + 1 :]
    values = game.payoffs[player][(*before, ..., *after)].tolist()
    best = max(values[action] for action in legal)
    return [
        (*before, action, *after)
        for action in legal
        if values[action] > values[cell[player]] and (better or values[action] == best)
    ]
