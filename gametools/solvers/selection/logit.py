"""Equilibria that are picked by following a path: logit's principal branch, and tracing."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from gametools.arrays import Array, Floats
from gametools.errors import InputError
from gametools.exact import as_floats, as_fraction, as_integers
from gametools.games.game import Game
from gametools.games.stage_games import StageGames
from gametools.solvers.equilibrium import Equilibrium, NashResult, equilibrium_rows
from gametools.solvers.regret import evaluate_profile
from gametools.solvers.selection.logit_path import LogitPath
from gametools.solvers.selection.replicator import without_huge_penalties
from gametools.solvers.selection.switches import each_game, strength_or_limit
from gametools.text.numbers import rounded_text
from gametools.text.tables import (
    Printed,
    TextCell,
    TextPart,
    TextTable,
    heading,
)
from gametools.text.words import counted, shape_text

if TYPE_CHECKING:
    import pandas as pd

MAX_ACTIONS = 400  # Of all players together.
MAX_PAYOFFS = 1_000_000
_PRIOR_PRECISION = 1e5  # Of the responses that stand in for best ones in tracing.
_HUGE = Fraction(10**300)
_LISTED = 10


@dataclass(frozen=True, eq=False)
class Branch:
    """The points by which one game's branch was followed, in order.

    Attributes:
        precisions: (points,). They fall where the branch turns back.
        strategies: For each player, (points, ai).
        bifurcations: The precisions at which it crossed another branch, and went straight on.
    """

    precisions: Floats
    strategies: tuple[Floats, ...]
    bifurcations: tuple[float, ...]
    players: tuple[str, ...]
    actions: tuple[tuple[str, ...], ...]

    def __len__(self) -> int:
        return len(self.precisions)

    def __repr__(self) -> str:
        reached = rounded_text(self.precisions[-1])
        return f"A branch of {counted(len(self), 'point')}, to precision {reached}.{_forks(self)}"

    def to_pandas(self) -> "pd.DataFrame":
        """A row for each point, player and action."""
        table = _probabilities(self.strategies, self.players, self.actions, "point")
        table.insert(1, "precision", self.precisions[table["point"]])
        return table


class _End(NamedTuple):
    """Where one game's path ended."""

    play: Equilibrium
    complete: bool
    branch: Branch | None


@dataclass(frozen=True, eq=False, repr=False)
class PathResult(Printed):
    """Where `logit` or `tracing` led. For a table, each attribute has states as a first axis.

    Attributes:
        strategies: For each player, the probability of each action.
        payoffs: What each player expects.
        regret: The most that a player gains by deviating, worked out exactly.
        complete: Whether the path was followed to its end and, for a limit, that is an equilibrium
            to within rounding. If not, `strategies` are the last point that was reached.
        precision: As it was asked for. None stands for the limit.
        branch: The `Branch` that `logit` followed. None for `tracing`.
    """

    strategies: tuple[Floats, ...]
    payoffs: Floats
    regret: Any
    complete: Any
    precision: float | None
    branch: Any
    title: str
    players: tuple[str, ...]
    actions: tuple[tuple[str, ...], ...]

    @property
    def bifurcations(self) -> Any:
        """The precisions at which the `branch` crossed another."""
        if isinstance(self.branch, tuple):
            return tuple(branch and branch.bifurcations for branch in self.branch)
        return self.branch and self.branch.bifurcations

    def to_pandas(self) -> "pd.DataFrame":
        """A row for each player and action, and for a table, each state."""
        table = _probabilities(self.strategies, self.players, self.actions, "state")
        for name in ("regret", "complete"):
            table[name] = np.atleast_1d(getattr(self, name))[table["state"]]
        return table if self.payoffs.ndim > 1 else table.drop(columns="state")

    def printed(self) -> list[TextPart]:
        is_table, payoffs = self.payoffs.ndim > 1, np.atleast_2d(self.payoffs)
        own = [np.atleast_2d(strategy)[:_LISTED].round(12).tolist() for strategy in self.strategies]
        plays = tuple(
            Equilibrium(tuple(map(tuple, mix)), tuple(paid), 0)
            for *mix, paid in zip(*own, payoffs[:_LISTED].tolist(), strict=True)
        )
        listed = NashResult(plays, False, players=self.players, actions=self.actions)
        titles, *lines = equilibrium_rows(listed, range(len(plays)), 6)
        rows = [
            list(map(heading, ["State", *titles[1:]])),
            *(list(map(TextCell, r)) for r in lines),
        ]
        text = f"{self.title}. The regret is {'at most ' * is_table}"
        text += f"{rounded_text(float(np.max(self.regret, initial=0)))}."
        text += _forks(self.branch) if isinstance(self.branch, Branch) else ""
        if lost := int(np.size(self.complete) - np.sum(self.complete)):
            where = f" in {counted(lost, 'state')}" * is_table
            text += f" Rounding lost the path{where}, so this is only the last point reached."
        more = [f"to_pandas() has all {len(payoffs):,} states."] * (len(payoffs) > _LISTED)
        return [text, TextTable([row[not is_table :] for row in rows]), *more]


def logit(games: Game | StageGames, precision: float | None = None) -> PathResult:
    """Find the logit quantal response equilibrium on the principal branch, or its limit.

    Each player picks an action with a chance in proportion to exp(precision * its payoff). The
    principal branch starts from uniform play at precision 0, and ends at a Nash equilibrium.

    Args:
        games: A game, or a table of them, with up to 400 actions among all the players.
        precision: Where to stop: the first point of the branch that has it. By default, the limit.

    Returns:
        The `strategies`, their `payoffs` and `regret`, the `branch`, and its `bifurcations`.

    Example:
        >>> gt.logit(gt.classic("stag-hunt")).strategies[0].tolist()
        [0.0, 1.0]
        >>> gt.logit(gt.classic("prisoners-dilemma"), precision=1).strategies[0].round(3).tolist()
        [0.227, 0.773]
    """
    if (precision := strength_or_limit("precision", precision)) is None:
        return _result(games, _logit_end, "The limit of the logit branch")
    title = f"The logit equilibrium at precision {precision:g}"
    return _result(games, lambda game: _logit_end(game, precision), title, precision)


def tracing(games: Game | StageGames) -> PathResult:
    """Find the equilibrium that the linear tracing procedure reaches from the uniform prior.

    Each player starts with a best response to uniform play. Then they give the others' actual play
    more and more weight beside that prior. Nearly exact logit responses stand in for best ones, so
    actions that tie are mixed.

    Args:
        games: A game, or a table of them, with up to 400 actions among all the players.

    Returns:
        The `strategies`, and their `payoffs` and `regret`.

    Example:
        >>> gt.tracing(gt.classic("stag-hunt")).strategies[0].tolist()
        [0.0, 1.0]
    """
    return _result(games, _tracing_end, "The end of the tracing procedure from the uniform prior")


def _logit_end(game: Game, precision: float | None = None) -> _End:
    shortfalls, unit = _shortfalls(game)
    largest = shortfalls.max() or unit
    path = LogitPath(-as_floats(shortfalls / largest))
    scale = Fraction(largest, unit)
    scaled = math.inf if precision is None else float(min(as_fraction(precision) * scale, _HUGE))
    chances, complete = path.follow_to(scaled)
    per_unit = float(min(1 / scale, _HUGE))
    branch = Branch(
        precisions=path.precisions * per_unit,
        strategies=_with_illegal(game, path.chances),
        bifurcations=tuple(at * per_unit for at in path.bifurcations),
        players=game.players,
        actions=game.actions,
    )
    return _End(evaluate_profile(game, _with_illegal(game, chances)), complete, branch)


def _tracing_end(game: Game) -> _End:
    """With weight t on actual play, the precision is in proportion to t / (1 - t)."""
    shortfalls, _ = _shortfalls(game)
    payoffs, biases = np.zeros(shortfalls.shape), []
    for player, own in enumerate(shortfalls):
        payoffs[player] = -as_floats(own / (own.max() or 1))
        totals = np.moveaxis(own, player, 0).reshape(own.shape[player], -1).sum(axis=1)
        behind = as_floats((totals - totals.min()) / ((own.max() or 1) * own.size // len(totals)))
        usual = -without_huge_penalties(payoffs[player].ravel()).min() or 1
        biases.append(-_PRIOR_PRECISION * behind / usual)
        payoffs[player] /= usual
    path = LogitPath(payoffs / (-payoffs.min() or 1), np.concatenate(biases))
    chances, complete = path.follow_to(math.inf)
    return _End(evaluate_profile(game, _with_illegal(game, chances)), complete, None)


def _shortfalls(game: Game) -> tuple[Array, int]:
    """How far each legal payoff is below a best response's, in integers, and how many make 1."""
    legal = game.legal_subgame
    if sum(legal.shape) > MAX_ACTIONS or legal.payoffs.size > MAX_PAYOFFS:
        raise InputError(
            f"This is limited to {MAX_ACTIONS} actions among all players, and {MAX_PAYOFFS:,} "
            f"payoffs, which a {shape_text(legal.shape)} game is past."
        )
    payoffs, unit = as_integers(legal.payoffs)
    return np.array([own.max(axis=k, keepdims=True) - own for k, own in enumerate(payoffs)]), unit


def _with_illegal(game: Game, chances: Floats) -> tuple[Floats, ...]:
    """Each player's (..., ai), from the chances (..., legal actions) of all players end to end."""
    masks = game.legal or [np.ones(count, bool) for count in game.shape]
    whole = np.zeros((*chances.shape[:-1], sum(game.shape)))
    whole[..., np.concatenate(masks)] = chances
    return tuple(np.split(whole, np.cumsum(game.shape)[:-1], axis=-1))


@np.errstate(under="ignore", over="ignore", invalid="ignore")  # A wild step is just tried again.
def _result(
    source: Game | StageGames,
    solve: Callable[[Game], _End],
    title: str,
    precision: float | None = None,
) -> PathResult:
    ends, is_one = [solve(game) for game in each_game(source)], isinstance(source, Game)

    def gathered(values: Sequence[Any], *shape: int) -> Any:
        array = as_floats(np.array(values, object)).reshape(len(ends), *shape)
        return array[0] if is_one else array

    return PathResult(
        strategies=tuple(
            gathered([end.play.strategies[player] for end in ends], count)
            for player, count in enumerate(source.shape)
        ),
        payoffs=gathered([end.play.payoffs for end in ends], len(source.shape)),
        regret=float(ends[0].play.regret) if is_one else gathered([e.play.regret for e in ends]),
        complete=ends[0].complete if is_one else np.array([end.complete for end in ends], bool),
        precision=precision,
        branch=ends[0].branch if is_one else tuple(end.branch for end in ends),
        title=title,
        players=source.players,
        actions=source.actions,
    )


def _forks(branch: Branch) -> str:
    if not branch.bifurcations:
        return ""
    places = ", ".join(rounded_text(at, 5) for at in branch.bifurcations)
    return f" The branch forks at precision {places}, and was followed straight on."


def _probabilities(
    strategies: Sequence[Floats], players: Sequence[str], actions: Sequence[Sequence[str]], by: str
) -> "pd.DataFrame":
    import pandas as pd

    names = [(player, name) for player, own in zip(players, actions, strict=True) for name in own]
    chances = np.atleast_2d(np.concatenate(strategies, axis=-1))
    rows = [(k, *names[action], chance) for (k, action), chance in np.ndenumerate(chances)]
    return pd.DataFrame(rows, columns=[by, "player", "action", "probability"]).astype({by: int})
