"""A game's marked payoffs, and the chances in what the solvers return."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from gametools.arrays import Array
from gametools.errors import InputError
from gametools.exact import Number, as_floats
from gametools.games.game import Game
from gametools.games.joint_actions import action_names
from gametools.report.figures import style
from gametools.report.figures.one_game.parts import SIDE, captioned
from gametools.report.figures.rows import share_bars
from gametools.report.figures.stage_game import heat_map
from gametools.report.widgets.frames import are_opposed
from gametools.solvers.correlated import CorrelatedEquilibrium
from gametools.solvers.equilibrium import NashResult
from gametools.solvers.equilibrium.words import count_text
from gametools.solvers.selection.response_graph import ResponseGraph
from gametools.text.numbers import exact_text, rounded_text
from gametools.text.words import counted

MOST_ROWS = 16
MOST_COLUMNS = 32
_MOST_WITH_UNUSED = 8  # Among more actions, those that nobody uses are left out.
_MOST_ROOMY = 3  # Columns that leave room for larger type.


def payoff_grid(
    game: Game,
    *,
    players: Sequence[int] = (0, 1),
    actions: Sequence[int] | None = None,
    tol: Number = 0,
    axes: Axes | None = None,
) -> Figure:
    """`heat_map`, with the title and the key that it needs to stand alone."""
    if len(game.shape) == 1:
        raise InputError("The figure 'payoffs' is for two or more players, not 1.")
    if actions is None:
        actions = [int(own[0]) for own in game.legal_actions]
    figure = heat_map(game, players, actions, tol=tol, axes=axes)
    if axes is None:
        axes = figure.axes[0]
        figure.set_figheight(figure.get_figheight() + 0.9)
    if game.shape[players[1]] <= _MOST_ROOMY:
        for text in axes.texts:
            text.set_fontsize(style.FONT_SIZE)
    notes = [
        f"{style.shortened(game.players[k])} plays {style.shortened(game.actions[k][action])}."
        for k, action in enumerate(actions)
        if k not in players
    ]
    if (game.payoffs != game.payoffs[0]).any():
        notes.append(f"The upper payoff is that of {style.shortened(game.players[players[0]])}.")
    notes.append("N = Nash, P = Pareto, C = CoopE.")
    opposed = are_opposed(as_floats(game.payoffs)[:, game.played & game.legal_cells])
    notes.append(f"Darker cells pay more {'to the rows' if opposed else 'on average'}.")
    notes += ["White cells are untried."] * (not game.played[game.legal_cells].all())
    return captioned(axes, game.title, notes)


def equilibrium_grid(result: NashResult, *, axes: Axes | None = None) -> Figure:
    """A row for each equilibrium, with the chance of each action that some of them use."""
    if not (shown := result.equilibria[:MOST_ROWS]):
        raise InputError("This result has no equilibria to draw.")
    tables = [np.array(own, object) for own in zip(*(e.strategies for e in shown), strict=True)]
    axes = strategy_grid(tables, [str(k) for k in range(len(shown))], result.names, axes)
    axes.set_ylabel("Equilibrium")
    return captioned(axes, "", [count_text(result), *first_of(len(result))])


def first_of(rows: int) -> list[str]:
    """The note for a figure that has room for only some of its rows."""
    return [f"These are the first {MOST_ROWS} of {rows:,}."] * (rows > MOST_ROWS)


def strategy_grid(
    tables: Sequence[Array],
    rows: Sequence[str],
    names: Sequence[tuple[str, Sequence[str]]],
    axes: Axes | None,
) -> Axes:
    """Each player's chances (rows, actions) side by side. `names` are as in a `NashResult`."""
    used = [np.flatnonzero(table.astype(bool).any(axis=0)) for table in tables]
    if sum(table.shape[1] for table in tables) <= _MOST_WITH_UNUSED:
        used = [np.arange(table.shape[1]) for table in tables]
    if (count := sum(map(len, used))) > MOST_COLUMNS:
        raise InputError(f"The strategies use {count:,} actions. There is room for {MOST_COLUMNS}.")
    columns = [own[k] for (_, own), ks in zip(names, used, strict=True) for k in ks.tolist()]
    chances = np.hstack([table[:, ks] for table, ks in zip(tables, used, strict=True)])
    axes = _chance_grid(chances, rows, columns, axes)
    edges = np.cumsum([0, *map(len, used)]) - 0.5
    axes.vlines(edges[1:-1], -0.5, len(rows) - 0.5, color="white", linewidth=8)
    above = axes.secondary_xaxis("top")
    room = [max(8, 40 // count) * len(ks) for ks in used]
    players = [style.shortened(name, most) for (name, _), most in zip(names, room, strict=True)]
    above.set_xticks((edges[:-1] + edges[1:]) / 2, players, parse_math=False)
    above.tick_params(length=0, labelsize=style.FONT_SIZE, labelcolor=style.INK)
    above.spines["top"].set_visible(False)
    return axes


def distribution_grid(found: CorrelatedEquilibrium, *, axes: Axes | None = None) -> Figure:
    """The chance that the mediator draws each joint action."""
    game = found.game
    return joint_shares(found.distribution, game.players, game.actions, "Chance", axes)


def joint_shares(
    shares: Array,
    players: Sequence[str],
    actions: Sequence[Sequence[str]],
    label: str,
    axes: Axes | None,
) -> Figure:
    """A distribution over joint actions: on the grid if that is small, and otherwise as bars."""
    if shares.ndim == 2 and max(shares.shape) <= MOST_ROWS:
        axes = _chance_grid(shares, actions[0], actions[1], axes)
        style.label(axes, *map(style.shortened, players[::-1]))
        return captioned(axes, label)
    names = [", ".join(action_names(actions, cell)) for cell in np.argwhere(shares > 0)]
    return largest_shares(names, shares[shares > 0], label, axes)


def sink_bars(graph: ResponseGraph, *, axes: Axes | None = None) -> Figure:
    """The chance that best responses lead to each sink, from a random joint action."""
    names = [
        ", ".join(action_names(graph.game.actions, sink[0]))
        if len(sink) == 1
        else f"a cycle of {counted(len(sink), 'cell')}"
        for sink in graph.sinks
    ]
    return largest_shares(names, graph.basins, "Chance of ending there", axes)


def largest_shares(names: Sequence[str], shares: Any, label: str, axes: Axes | None) -> Figure:
    """A bar for each of the largest shares, and one for the rest."""
    falling = pd.Series(shares, names, float).sort_values(ascending=False, kind="stable")
    if len(rest := falling.iloc[MOST_ROWS - 1 :]) > 1:
        others = pd.Series({counted(len(rest), "other"): rest.sum()})
        falling = pd.concat([falling.iloc[: MOST_ROWS - 1], others])
    return share_bars(falling.to_frame("share"), label, axes=axes)


def _short(chance: float) -> str:
    return "<0.001" if chance < 0.001 else rounded_text(chance)


def _chance_grid(
    chances: Array, rows: Sequence[str], columns: Sequence[str], axes: Axes | None
) -> Axes:
    width = 0.7 + 0.08 * min(24, max(map(len, rows))) + 0.78 * len(columns)
    axes = style.styled_axes(axes, 1.7 + 0.36 * len(rows), max(SIDE, width))
    depths = as_floats(chances)
    axes.imshow(np.ma.masked_equal(depths, 0), style.RAMP, vmin=0, vmax=1, aspect="auto")
    for (row, column), chance in np.ndenumerate(chances):
        text = exact_text(chance, as_ratio=True)
        text = text if len(text) <= 7 and "~" not in text else _short(float(chance))
        colour = "white" if chance > 0.6 else style.INK if chance else style.GREY
        axes.text(column, row, text, ha="center", va="center", color=colour, size=style.FONT_SIZE)
    style.name_rows(axes, rows)
    names = style.wrapped(columns, max(9, 36 // len(columns)))
    axes.set_xticks(range(len(columns)), names, parse_math=False, color=style.INK)
    axes.grid(False)
    return axes
