"""The flow of learning in one state, and the basins of its ends."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from gametools.analysis.average_play import joint_visits
from gametools.arrays import Bools, Floats
from gametools.errors import InputError, NoAnswerError, look_up
from gametools.games.joint_actions import by_own_action
from gametools.games.markov import MarkovGame
from gametools.report.figures import style
from gametools.report.figures.one_game import solutions
from gametools.report.figures.one_game.parts import captioned
from gametools.report.figures.rows import share_bars
from gametools.settings import as_number
from gametools.simulation.history import history
from gametools.simulation.run import Run
from gametools.solvers.markov.dynamics.path import path_from
from gametools.solvers.markov.dynamics.result import LearningDynamics
from gametools.text.numbers import percent_text

_MOST_PATHS, _POINTS, _NAMED_ENDS = 40, 300, 5


def flow_in_state(
    flow: LearningDynamics,
    state: int | str | None = None,
    run: Run | None = None,
    players: Any = (0, 1),
    *,
    axes: Axes | None = None,
) -> Figure:
    """For each of two players, how far their first legal action leads their best other one."""
    model = flow.model
    pair, at = _pair(model, players), _state(model, state)
    legal = model.legal_table[at, pair]
    if (legal.sum(axis=1) < 2).any():
        raise NoAnswerError(f"In {model.name(at)!r}, one of the two players has no choice.")
    axes = style.styled_axes(axes, height=4.6, width=4.6)
    axes.grid(False)
    for line in axes.axhline, axes.axvline:
        line(0, color=style.GREY, linewidth=0.8)

    keys: dict[str, Artist] = {}
    for start in _shown_starts(flow):
        place = int(flow.end_of[start])
        colour = style.PALETTE[place] if place < _NAMED_ENDS else style.GREY
        path = path_from(model, flow.learning, flow.starts[start], _POINTS)
        x, y = _leads(path.q[:, pair, at], legal).T
        axes.plot(x, y, color=colour, linewidth=0.8, alpha=0.55)
        axes.plot(x[0], y[0], ".", color=colour, markersize=3)
        look: dict[str, Any] = {"color": colour, "markeredgecolor": "white", "zorder": 5}
        look["zorder"] -= place / len(flow.ends)  # Where ends coincide, the largest shows.
        (mark,) = axes.plot(x[-1], y[-1], "o", markersize=8, **look)
        keys.setdefault(_end_name(flow, place) if place < _NAMED_ENDS else "other ends", mark)
    notes = ["Paths go from small dots to large ones. Past 0, a player takes the named action."]
    if run is not None:
        x, y = _leads(_recorded_values(run, model, at)[:, pair], legal).T
        (keys[f"seed {run.seed}"],) = axes.plot(x, y, color=style.INK, linewidth=0.9, zorder=4)
        axes.plot(x[-1], y[-1], "*", color=style.INK, markersize=11, zorder=6)
        notes.append("The run ends at the star. Its leads are by its recorded stage games.")
    style.legend(axes, list(keys.values()), list(keys))
    firsts = (model.actions[k][own.argmax()] for k, own in zip(pair, legal, strict=True))
    names = [
        f"Lead of {style.shortened(action, 14)} for {style.shortened(model.players[k], 14)}"
        for k, action in zip(pair, firsts, strict=True)
    ]
    style.label(axes, *names)
    return captioned(axes, f"Learning: {model.name(at)}" * (len(model) > 1), notes)


def basin_bars(flow: LearningDynamics, *, axes: Axes | None = None) -> Figure:
    """The share of the starts that each end has, with its interval."""
    table = flow.to_pandas().head(solutions.MOST_ROWS)
    table.index = pd.Index([_end_name(flow, place, False) for place in range(len(table))])
    figure = share_bars(table, "Share of starts", axes=axes)
    return captioned(axes or figure.axes[0], "", solutions.first_of(len(flow.ends)))


def _end_name(flow: LearningDynamics, place: int, with_share: bool = True) -> str:
    end = flow.ends[place]
    name = f"{place}: {end.summary}"
    return name + f" ({percent_text(end.share)})" * with_share


def _shown_starts(flow: LearningDynamics) -> list[int]:
    """The first few, and one of each named end; in the order of the ends."""
    firsts = np.unique(flow.end_of, return_index=True)[1][:_NAMED_ENDS]
    shown = np.union1d(firsts, np.arange(min(_MOST_PATHS, len(flow.starts))))
    return sorted(shown.tolist(), key=lambda start: flow.end_of[start])


def _leads(q: Floats, legal: Bools) -> Floats:
    """(times, 2), from Q-values of the shape (times, 2, max_actions)."""
    first = np.arange(legal.shape[1]) == legal.argmax(axis=1, keepdims=True)
    return np.asarray(q[:, first] - q.max(axis=2, where=legal > first, initial=-np.inf))


def _recorded_values(run: Run, model: MarkovGame, state: int) -> Floats:
    """(checkpoints, players, max_actions): each action's worth against play since the last one."""
    if not isinstance(run, Run) or run.spec.shape != model.shape:
        raise InputError("run must be a run of this game.")
    # A run knows the states of a game that brings its tables by number, and others by key.
    is_given = isinstance(getattr(run.scenario, "model", None), MarkovGame)
    own, recorded = run.state_of(state if is_given else int(model.keys[state])), history(run)
    if own is None or not len(frames := np.flatnonzero(recorded.state == own)):
        raise NoAnswerError(f"The run has no record of the state {model.name(state)!r}.")
    games = recorded.games.take(frames)
    played = np.diff(joint_visits(games), axis=0, prepend=0)
    kept = played.reshape(len(frames), -1).any(axis=1)
    values = np.zeros((kept.sum(), len(model.shape), max(model.shape)))
    for player, count in enumerate(model.shape):
        others = by_own_action(played[kept], player).sum(axis=1, keepdims=True)
        q = by_own_action(games.q[kept, player], player)
        values[:, player, :count] = (q * others).sum(axis=2) / others.sum(axis=2)
    return values


def _state(model: MarkovGame, state: int | str | None) -> int:
    if state is None:
        return int(model.start.argmax())
    if isinstance(state, str):
        state = look_up("state", state, {model.name(k): k for k in range(len(model))})
    if model.terminal[state := as_number("state", state, int, within=(0, len(model) - 1))]:
        raise InputError(f"Nobody acts in state {state}, which is terminal.")
    return int(state)


def _pair(model: MarkovGame, players: Any) -> list[int]:
    if len(model.shape) < 2:
        raise NoAnswerError('The flow is drawn for two players. For one, draw its "basins".')
    numbers = {name: k for k, name in enumerate(model.players)}
    pair = [
        look_up("player", one, numbers)
        if isinstance(one, str)
        else as_number("player", one, int, within=(0, len(numbers) - 1))
        for one in (players if isinstance(players, list | tuple) else ())
    ]
    if len(pair) != 2 or pair[0] == pair[1]:
        raise InputError(f"players must be two different players, not {players!r:.40}.")
    return pair
