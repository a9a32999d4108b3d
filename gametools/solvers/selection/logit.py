"""Equilibria that are picked by following a path: logit's principal branch, and tracing."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import accumulate, pairwise
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from gametools.arrays import Array, Bools, Floats, Ints
from gametools.errors import InputError
from gametools.exact import as_floats, as_fraction
from gametools.games.checks import legal_cells
from gametools.games.game import Game
from gametools.games.stage_games import StageGames
from gametools.solvers.equilibrium import Equilibrium, NashResult, equilibrium_rows
from gametools.solvers.numerics.decimals import whole_games
from gametools.solvers.regret import payoffs_and_gains
from gametools.solvers.selection.exact_tracing import exact_end
from gametools.solvers.selection.logit_path import LogitPaths
from gametools.solvers.selection.switches import check_table_size, strength_or_limit
from gametools.solvers.selection.tracing_path import PRIOR_PRECISIONS, TracingPaths, suits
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
_NUMBERS_AT_ONCE = 2**16  # In the Jacobians of a batch, which then stay in the cache.
_HUGE = 10**300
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


class _Ends(NamedTuple):
    """Where the paths of a batch of games ended."""

    chances: Floats  # (games, the actions of all players)
    complete: Bools
    branches: list[tuple[Floats, Floats, tuple[float, ...]]]  # Precisions, chances and forks.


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
        return _result(games, _logit_ends, "The limit of the logit branch")
    title = f"The logit equilibrium at precision {precision:g}"
    return _result(games, partial(_logit_ends, precision=precision), title, precision)


def tracing(games: Game | StageGames) -> PathResult:
    """Find the equilibrium that the linear tracing procedure reaches from the uniform prior.

    Each player starts with a best response to uniform play. Then they give the others' actual play
    more and more weight beside that prior. Actions that tie are mixed.

    Args:
        games: A game, or a table of them, with up to 400 actions among all the players.

    Returns:
        The `strategies`, and their `payoffs` and `regret`.

    Example:
        >>> gt.tracing(gt.classic("stag-hunt")).strategies[0].tolist()
        [0.0, 1.0]
    """
    return _result(games, _tracing_ends, "The end of the tracing procedure from the uniform prior")


def _logit_ends(shortfalls: Array, units: Array, precision: float | None = None) -> _Ends:
    flat = shortfalls.reshape(len(units), -1)
    largest = np.where((most := flat.max(axis=1)) == 0, units, most)
    paths = LogitPaths(-as_floats(flat / largest[:, None]).reshape(shortfalls.shape))
    scaled = np.full(len(units), math.inf)
    if precision is not None:
        above, below = as_fraction(precision).as_integer_ratio()
        scaled = _capped_ratios(largest * above, units * below)
    chances, complete = paths.follow_to(scaled)
    parts = zip(
        paths.branches(), paths.bifurcations, _capped_ratios(units, largest).tolist(), strict=True
    )
    branches = [
        (precisions * unit, passed, tuple([at * unit for at in forks]))
        for (precisions, passed), forks, unit in parts
    ]
    return _Ends(chances, complete, branches)


def _tracing_ends(shortfalls: Array, units: Array) -> _Ends:
    chances, complete = (
        np.zeros((len(units), sum(shortfalls.shape[2:]))),
        np.zeros(len(units), bool),
    )
    if shortfalls.shape[1] == 2:
        for game, end in enumerate(map(exact_end, shortfalls)):
            if end is not None:
                chances[game], complete[game] = end, True
    for prior_precision in PRIOR_PRECISIONS:
        if len(left := np.flatnonzero(~complete & suits(prior_precision, shortfalls))):
            paths = TracingPaths(shortfalls[left], prior_precision)
            chances[left], complete[left] = paths.follow_to(np.full(len(left), math.inf))
    return _Ends(chances, complete, [])


def _capped_ratios(above: Array, below: Array) -> Floats:
    return as_floats(np.minimum(above, below * _HUGE) / below)


@np.errstate(all="ignore")  # A wild step is just tried again.
def _result(
    source: Game | StageGames,
    solve: Callable[[Array, Array], _Ends],
    title: str,
    precision: float | None = None,
) -> PathResult:
    """`solve` takes whole shortfalls below a best response, and how many of those make 1."""
    games, is_one = StageGames.of(source), isinstance(source, Game)
    check_table_size(games)
    parts = [slice(*pair) for pair in pairwise(accumulate(games.shape, initial=0))]
    chances, complete = np.zeros((len(games), sum(games.shape))), np.zeros(len(games), bool)
    payoffs, gains = np.zeros((2, len(games), len(parts)))
    branches: list[Branch | None] = [None] * len(games)
    for states, legal, actions in _legal_batches(games):
        whole, units = whole_games(legal)
        best = [whole[:, k].max(axis=1 + k, keepdims=True) - whole[:, k] for k in range(len(parts))]
        ends = solve(np.stack(best, axis=1), units)
        chances[states[:, None], actions], complete[states] = ends.chances, ends.complete
        payoffs[states], gains[states] = payoffs_and_gains(whole, units, ends.chances)
        for state, own, (precisions, passed, forks) in zip(
            states, actions, ends.branches, strict=False
        ):
            if len(own) < chances.shape[1]:
                passed, legal_only = np.zeros((len(passed), chances.shape[1])), passed
                passed[:, own] = legal_only
            strategies = tuple([passed[:, part] for part in parts])
            branches[state] = Branch(precisions, strategies, forks, games.players, games.actions)
    which = 0 if is_one else slice(None)
    return PathResult(
        strategies=tuple(chances[which, part] for part in parts),
        payoffs=payoffs[which],
        regret=float(gains.max()) if is_one else gains.max(axis=1),
        complete=bool(complete[0]) if is_one else complete,
        precision=precision,
        branch=branches[0] if is_one else tuple(branches),
        title=title,
        players=source.players,
        actions=source.actions,
    )


def _legal_batches(games: StageGames) -> Iterator[tuple[Ints, Array, Ints]]:
    """States with as many legal actions, their legal payoffs, and those actions end to end."""
    masks = games.legal or [np.ones((len(games), count), bool) for count in games.shape]
    groups: dict[tuple[int, ...], list[int]] = {}
    for state, shape in enumerate(zip(*(own.sum(axis=1).tolist() for own in masks), strict=True)):
        groups.setdefault(shape, []).append(state)
    for shape, members in groups.items():
        if sum(shape) > MAX_ACTIONS or len(shape) * math.prod(shape) > MAX_PAYOFFS:
            raise InputError(
                f"This is limited to {MAX_ACTIONS} actions among all players, and {MAX_PAYOFFS:,} "
                f"payoffs, which a {shape_text(shape)} game is past."
            )
        size = max(1, _NUMBERS_AT_ONCE // max(sum(shape) ** 2, games.payoffs_per_state))
        for states in np.array_split(members, math.ceil(len(members) / size)):
            payoffs, own = games.store.payoffs_of(states), [mask[states] for mask in masks]
            if games.legal:
                payoffs = payoffs[np.broadcast_to(legal_cells(own)[:, None], payoffs.shape)]
            actions = np.hstack(own).nonzero()[1].reshape(len(states), -1)
            yield states, payoffs.reshape(len(states), len(shape), *shape), actions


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
