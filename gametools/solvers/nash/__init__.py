"""Mixed Nash equilibria: the one entry point, which checks the request and chooses a solver."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from itertools import dropwhile
from operator import attrgetter
from typing import Any, overload

import numpy as np

from gametools.errors import InputError, unknown
from gametools.exact import as_fraction
from gametools.games.checks import frozen
from gametools.games.game import Game
from gametools.games.stage_games import StageGames
from gametools.settings import as_number
from gametools.solvers.dominance import dominance_rounds
from gametools.solvers.equilibrium import NashResult
from gametools.solvers.equilibrium.single import CERTAIN, ZERO, Deferred, Equilibrium, Numbers
from gametools.solvers.nash.budget import (
    Budget,
    OutOfTimeError,
    before_falling_back,
    checked_seconds,
    with_grace,
)
from gametools.solvers.nash.many_player.search import many_player_nash
from gametools.solvers.nash.small_games import solve_small
from gametools.solvers.nash.table import NashResults, settle_most_visited, solve_table
from gametools.solvers.nash.two_player.constant_sum import cell_with_another_sum
from gametools.solvers.nash.two_player.lemke_howson import lemke_howson
from gametools.solvers.nash.two_player.one_equilibrium import one_equilibrium
from gametools.solvers.nash.two_player.support_enumeration import support_enumeration
from gametools.solvers.nash.two_player.vertex_enumeration import vertex_enumeration
from gametools.solvers.pure.nash import pure_nash
from gametools.text.numbers import payoff_text

METHODS = ("auto", "vertex-enumeration", "support-enumeration", "lemke-howson", "minimax")
DEFAULT_BUDGET = 10.0
DEFAULT_TABLE_BUDGET = 600.0
_LEAST_BUDGET = 1.0  # With more players, a small game's untimed search may take this long.
_MOST_PROBABILITIES = 10**7  # In a list of pure equilibria.
_MOST_DOMINANCE_WORK = 2**29  # Comparisons in one round.
_MOST_RANKED = 2**16  # Fractions, which dominance must sort first.


@overload
def nash(
    x: Game,
    *,
    method: str = ...,
    budget: float = ...,
    label: int | None = ...,
    settle: bool | None = ...,
) -> NashResult: ...
@overload
def nash(
    x: StageGames,
    *,
    method: str = ...,
    budget: float = ...,
    label: int | None = ...,
    table_budget: float = ...,
    settle: bool | None = ...,
) -> NashResults: ...
def nash(
    x: Game | StageGames,
    *,
    method: str = "auto",
    budget: float = DEFAULT_BUDGET,
    label: int | None = None,
    table_budget: float = DEFAULT_TABLE_BUDGET,
    settle: bool | None = None,
) -> NashResult | NashResults:
    """Find the Nash equilibria, pure and mixed, of a game or of each state of a table.

    For two players these are all the extreme equilibria, as Fractions, with or without ties.

    Args:
        x: A `Game` or `StageGames`, with any number of players.
        method: "auto" suits any game. Two players may also use "vertex-enumeration" or
            "support-enumeration", which find every extreme equilibrium; "lemke-howson", which finds
            one; or "minimax", which finds one of a constant-sum game.
        budget: Seconds for each game. Past it, the result is not `complete`, and holds what was
            found. A small game may take one second more to find at least one equilibrium.
        label: For "lemke-howson", the label to drop; 0 by default. Labels count the first player's
            legal actions and then the second's, and wrap around if some actions are illegal.
        table_budget: Seconds for a whole table. A table that would take longer is refused as soon
            as its pace is known.
        settle: With three or more players, whether to search every support of a degenerate game,
            or to stop soon after the first tie. By default a game is searched in full, and so are
            the most visited states of a table, for five times `budget` in all.

    Returns:
        A `NashResult` for a game, and `NashResults` for a table.

    Example:
        >>> gt.nash(gt.classic("stag-hunt"))
        3 equilibria. The list is complete.
        <BLANKLINE>
           Row                   Column                Payoffs
        0  Stag                  Stag                  4, 4
        1  Hare                  Hare                  2, 2
        2  Stag: 2/3, Hare: 1/3  Stag: 2/3, Hare: 1/3  8/3, 8/3
    """
    shape = x.shape if isinstance(x, Game) else StageGames.of(x).shape
    _check_method(shape, method)
    if label is not None:
        if method != "lemke-howson":
            raise InputError("label is only for method='lemke-howson'.")
        label = as_number("label", label, int, within=(0, sum(shape) - 1))
    budget = checked_seconds(budget, "budget")
    if settle not in (None, True, False):
        raise InputError(f"settle must be True, False or None, not {settle!r:.40}.")
    batch = method in ("auto", "vertex-enumeration") and (
        len(shape) == 2 or budget >= _LEAST_BUDGET
    )
    if batch and isinstance(x, Game) and (quick := solve_small(x)) is not None:
        return quick

    def solve(game: Game, allowed: Budget, to_settle: bool = bool(settle)) -> NashResult:
        in_full = partial(_solve, method=method, budget=allowed, label=label, settle=to_settle)

        def legal_part(own: Game) -> NashResult:
            return (solve_small(own) if batch else None) or in_full(own)

        result = (
            _solve_subgame(game, game.legal_actions, legal_part) if game.legal else in_full(game)
        )
        return replace(result, players=game.players, actions=game.actions)

    if isinstance(x, Game):
        return solve(x, Budget(budget), settle is None or settle)
    overall = Budget(checked_seconds(table_budget, "table_budget"))
    results = solve_table(x, solve, budget, overall, batch=batch)
    if settle is None and len(shape) > 2:
        return settle_most_visited(results, partial(solve, to_settle=True), budget, overall)
    return results


def _check_method(shape: tuple[int, ...], method: str) -> None:
    if method not in METHODS:
        raise unknown("method", method, METHODS)
    if method != "auto" and len(shape) != 2:
        raise InputError(f"The method {method!r} is for two players, not {len(shape)}.")


def _solve_subgame(
    game: Game, kept: Sequence[Any], solve: Callable[[Game], NashResult]
) -> NashResult:
    """Solve the game of the `kept` actions, and give the others probability zero."""
    if tuple(map(len, kept)) == game.shape:
        return solve(game)
    result = solve(game.subgame(kept))

    def padded(strategy: Any, actions: Sequence[int], count: int) -> Any:
        full = [strategy[0] * 0] * count  # A float or a Fraction, like the rest.
        for action, chance in zip(actions, strategy, strict=True):
            full[action] = chance
        return tuple(full)

    def whole(listed: Sequence[Equilibrium]) -> Deferred:
        def in_full(place: int) -> Numbers:
            strategies, payoffs, regret = listed[place]
            return tuple(map(padded, strategies, kept, game.shape)), payoffs, regret

        chances = [np.zeros((len(listed), count)) for count in game.shape]
        for player, own in enumerate(chances if listed else ()):
            own[:, kept[player]] = [found.probabilities[player] for found in listed]
        return Deferred(list(zip(*map(frozen, chances), strict=True)), in_full, range(len(listed)))

    def renumbered(support: Sequence[int], actions: Sequence[int]) -> tuple[int, ...]:
        return tuple(int(actions[place]) for place in support)

    return replace(
        result,
        equilibria=whole(result.equilibria),
        approximate=result.approximate and whole([result.approximate])[0],
        continua=tuple(whole(result.continua)),
        undecided=tuple(tuple(map(renumbered, own, kept)) for own in result.undecided),
    )


def _solve(game: Game, method: str, budget: Budget, label: int | None, settle: bool) -> NashResult:
    """Solve a game with every action legal."""
    if method == "lemke-howson":
        with suppress(OutOfTimeError):
            dropped = (label or 0) % sum(game.shape)
            found = lemke_howson(game, dropped, before_falling_back(game, budget))
            return NashResult((found,), complete=False, reason="Lemke-Howson finds one equilibrium")
        return one_equilibrium(game, budget, f"{budget.reason}, so this may not be the label's own")
    if method == "minimax":
        try:
            _require_constant_sum(game, with_grace(game, budget))
        except OutOfTimeError:
            return NashResult((), complete=False, reason=budget.reason)
        return one_equilibrium(game, budget, "minimax finds one optimal pair")
    kept = _undominated(game, budget)
    return _solve_subgame(game, kept, lambda rest: _enumerate(rest, method, budget, settle))


def _undominated(game: Game, budget: Budget) -> list[list[int]]:
    """The actions left by strict dominance, which changes no equilibrium, as far as time allows."""
    kept = [list(range(count)) for count in game.shape]
    is_slow = game.payoffs.dtype == object and game.payoffs.size > _MOST_RANKED
    if is_slow or game.payoffs.size * max(game.shape) > _MOST_DOMINANCE_WORK:
        return kept
    allowed = with_grace(game, before_falling_back(game, budget))
    for removals in dominance_rounds(game):
        for step in removals:
            kept[step.player].remove(step.action)
        if allowed.ran_out:
            break
    return kept


def _enumerate(game: Game, method: str, budget: Budget, settle: bool) -> NashResult:
    if len(game.shape) == 2:
        return _enumerate_two(game, method, budget)
    pure = _pure_equilibria(game)
    if len(game.shape) == 1 or not pure.complete:
        return pure
    return many_player_nash(game, pure.equilibria, budget, settle=settle)


def _enumerate_two(game: Game, method: str, budget: Budget) -> NashResult:
    enumerate_all = support_enumeration if method == "support-enumeration" else vertex_enumeration
    result = enumerate_all(game, before_falling_back(game, budget))
    if result.complete:
        return result
    if found := (*_pure_equilibria(game), *dropwhile(attrgetter("is_pure"), result)):
        return replace(result, equilibria=found)
    return one_equilibrium(game, budget, result.reason)


def _pure_equilibria(game: Game) -> NashResult:
    """The pure equilibria. The list is `complete` unless they are too many to hold."""
    cells = np.flatnonzero(pure_nash(game))
    most = 1 + _MOST_PROBABILITIES // sum(game.shape)
    joints = np.transpose(np.unravel_index(cells[:most], game.shape))
    # No budget cuts this list short, so its parts are made once and shared.
    exact = cache(as_fraction)
    only = cache(
        lambda action, count: (ZERO,) * action + (CERTAIN,) + (ZERO,) * (count - action - 1)
    )
    found = [
        Equilibrium(tuple(map(only, joint, game.shape)), tuple(map(exact, payoffs)), ZERO)
        for joint, payoffs in zip(joints.tolist(), game.payoffs[:, *joints.T].T, strict=True)
    ]
    if len(cells) > most:
        return NashResult(
            tuple(found), complete=False, reason=f"{len(cells):,} pure ones are too many to list"
        )
    return NashResult(tuple(found), complete=True)


def _require_constant_sum(game: Game, budget: Budget) -> None:
    if cell := cell_with_another_sum(game, budget):
        first, other = (
            f"{payoff_text(sum(map(as_fraction, game.payoffs[:, i, j])), 20)} at "
            f"({game.actions[0][i]!r}, {game.actions[1][j]!r})"
            for i, j in ((0, 0), cell)
        )
        whose = f" of {game.title!r}" if game.title else ""
        raise InputError(
            f"Minimax needs a constant-sum game, but the payoffs{whose} sum to {first} "
            f"and to {other}."
        )
