"""Regret: the most that a player gains by deviating alone.

The sums are exact. The answers are Fractions, or floats if any probability was given as a float.
"""

import math
import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from numbers import Integral, Rational
from typing import TYPE_CHECKING, Any, overload

import numpy as np

from gametools.arrays import Array, Floats
from gametools.errors import InputError, unknown
from gametools.exact import as_floats, is_finite, is_number
from gametools.games.checks import as_list
from gametools.games.game import Game, require_game
from gametools.games.joint_actions import by_own_action
from gametools.games.policy.labels import by_labels
from gametools.games.probabilities import SLACK
from gametools.games.stage_games import StageGames
from gametools.solvers.equilibrium import Equilibrium
from gametools.solvers.numerics.decimals import whole_games, whole_numbers
from gametools.solvers.table_regret import TableRegret, table_regret
from gametools.text.numbers import exact_text
from gametools.text.tables import Printed, TextPart, text_table
from gametools.text.words import printable

if TYPE_CHECKING:
    import pandas as pd

# For each player: an action's index, an action's name, or a probability for each action.
Profile = Equilibrium | Iterable[Any]

_MANY_ROWS = 20  # From here, FLINT's product repays the conversions.


@dataclass(frozen=True, repr=False)
class Regret(Printed):
    """What each player expects, and what each gains by their best deviation."""

    players: tuple[str, ...]
    payoffs: tuple[Fraction | float, ...]
    gains: tuple[Fraction | float, ...]

    @property
    def largest(self) -> Fraction | float:
        """The largest gain, which is zero at an equilibrium."""
        return max(self.gains)

    @property
    def total(self) -> Fraction | float:
        """The sum of the gains, also called NashConv."""
        return sum(self.gains)

    def to_pandas(self) -> "pd.DataFrame":
        """A row for each player."""
        import pandas as pd

        return pd.DataFrame({"player": self.players, "payoff": self.payoffs, "gain": self.gains})

    def printed(self) -> list[TextPart]:
        text = "No player gains by deviating."
        if self.largest:
            who = printable(self.players[self.gains.index(self.largest)])
            text = f"{who} gains {exact_text(self.largest)} by deviating."
        rows = zip(
            self.players, map(exact_text, self.payoffs), map(exact_text, self.gains), strict=True
        )
        return [text, *text_table(["Player", "Payoff", "Gain"], rows)]


@overload
def regret(game: Game, profile: Profile) -> Regret: ...
@overload
def regret(game: StageGames, profile: Any) -> TableRegret: ...
def regret(game: Game | StageGames, profile: Any) -> Regret | TableRegret:
    """Measure how far independent play is from a Nash equilibrium.

    Args:
        game: A game, or a table of them.
        profile: An `Equilibrium`, or for each player an action's index, an action's name, or a
            probability for each action. For a table, a policy, as `selection` takes it.

    Returns:
        Each player's `payoffs`, and their `gains` from their best deviation; with the `largest` and
        the `total` of those. They are Fractions unless a probability was a float. For a table, they
        are arrays of floats with a row for each state, and `mean` is over the states.

    Example:
        >>> gt.regret(gt.classic("chicken"), ["Swerve", [0.5, 0.5]]).gains
        (0.0, 0.5)
        >>> games = gt.StageGames.from_team([[[4, 0], [0, 2]]] * 2)
        >>> gt.regret(games, [[0, 0], [0, 1]]).gains.tolist()
        [[0.0, 0.0], [2.0, 4.0]]
    """
    if isinstance(game, StageGames):
        return table_regret(game, profile)
    return _regret_of(game, *_strategies(game, profile))


def evaluate_profile(game: Game, profile: Profile) -> Equilibrium:
    """Any profile in the form that the solvers return, with its payoffs and its regret."""
    weights, exact = _strategies(game, profile)
    found = _regret_of(game, weights, exact)
    shown = tuple(_as_answer(own * Fraction(1, own.sum()), exact) for own in weights)
    return Equilibrium(shown, found.payoffs, found.largest)


@np.errstate(all="ignore")
def evaluate_in_floats(game: Game, strategies: Sequence[Floats]) -> Equilibrium | None:
    """A quick `evaluate_profile` of a game with every action legal. None if it fits no doubles."""
    try:
        values = [
            action_values(as_floats(own), strategies, k) for k, own in enumerate(game.payoffs)
        ]
    except InputError:
        return None
    payoffs = tuple(float(own @ mix) for own, mix in zip(values, strategies, strict=True))
    gain = max(0.0, *(float(own.max()) - paid for own, paid in zip(values, payoffs, strict=True)))
    return Equilibrium(tuple(tuple(own.tolist()) for own in strategies), payoffs, gain)


def payoffs_and_gains(whole: Array, units: Array, chances: Floats) -> tuple[Floats, Floats]:
    """(games, players) each, rounded only at the end, for the output of `whole_games`.

    `chances` has every player's strategy end to end, and every action is legal.
    """
    weights = np.split(whole_games(chances)[0], np.cumsum(whole.shape[2:-1]), axis=1)
    totals = [own.sum(axis=1) for own in weights]
    units, payoffs, gains = units * math.prod(totals), [], []
    for player, own in enumerate(weights):
        values = action_values(whole[:, player], weights, player)
        payoffs.append((values * own).sum(axis=1))
        gains.append(values.max(axis=1) * totals[player] - payoffs[-1])
    try:
        return as_floats((payoffs / units).T), as_floats((gains / units).T)
    except OverflowError:
        raise InputError("This needs payoffs that fit a float (below 1.8e308).") from None


def correlated_regret(game: Game, distribution: Any, *, coarse: bool = False) -> Regret:
    """Measure how far a distribution over joint actions is from a correlated equilibrium.

    Args:
        game: The game.
        distribution: The probability of each joint action, of shape (a1, ..., an).
        coarse: If false, a player may swap each action that they are told to play for another. If
            true, they must choose one action before the draw.

    Returns:
        The same as `regret` does.

    Example:
        >>> gt.correlated_regret(gt.classic("chicken"), [[0.5, 0], [0, 0.5]]).gains
        (1.5, 1.5)
    """
    require_game(game)
    weights, exact = _distribution(distribution, game.legal_cells, "The distribution")
    payoffs, gains, total = [], [], weights.sum()
    for player, legal in enumerate(game.legal_actions):
        own, factor = whole_numbers(game.payoffs[player])
        by_told, by_played = (by_own_action(x[None], player)[0, legal] for x in (weights, own))
        told, replies = by_told.any(axis=1).astype(bool), by_told.any(axis=0).astype(bool)
        by_told, by_played = by_told[:, replies], by_played[:, replies]
        obeying = (by_told * by_played).sum()
        advice = by_told.sum(axis=0, keepdims=True) if coarse else by_told[told]
        best = _product(advice, by_played.T).max(axis=1).sum()
        payoffs.append(Fraction(obeying, factor * total))
        gains.append(Fraction(max(best - obeying, 0), factor * total))
    return Regret(game.players, _as_answer(payoffs, exact), _as_answer(gains, exact))


def action_values(own_payoffs: Array, strategies: Sequence[Array], *players: int) -> Array:
    """One player's expected payoff for each choice of actions by `players`, while the rest mix.

    `own_payoffs` is (a1, ..., an), and the result has an axis for each of `players`. For a batch of
    games, they and each strategy have one more axis in front.
    """
    lead = own_payoffs.ndim - len(strategies)
    others = [other for other in range(len(strategies)) if other not in players]
    values = own_payoffs.transpose(*range(lead), *(lead + axis for axis in (*players, *others)))
    for own in (strategies[other] for other in reversed(others)):
        if lead:
            rows = values.reshape(len(own), math.prod(values.shape[1:-1]), own.shape[1])
            values = (rows @ own[:, :, None]).reshape(values.shape[:-1])
        else:
            values = values @ own
    return values


def _product(first: Array, second: Array) -> Array:
    """Of two matrices of Python's integers."""
    if len(first) < _MANY_ROWS:
        return np.asarray(first @ second)
    from flint import fmpz_mat

    rows = (fmpz_mat(first.tolist()) * fmpz_mat(second.tolist())).tolist()
    return np.array([list(map(int, row)) for row in rows], object)


def _regret_of(game: Game, weights: Sequence[Array], exact: bool) -> Regret:
    supports = [np.flatnonzero(own) for own in weights]
    used = [own[support] for own, support in zip(weights, supports, strict=True)]
    totals = [own.sum() for own in used]
    payoffs, gains = [], []
    for player, legal in enumerate(game.legal_actions):
        reached = np.ix_(*supports[:player], legal, *supports[player + 1 :])
        own, factor = whole_numbers(game.payoffs[player][reached])
        values = action_values(own, used, player)
        earned, unit = int(values @ weights[player][legal]), factor * math.prod(totals)
        payoffs.append(Fraction(earned, unit))
        gains.append(Fraction(values.max() * totals[player] - earned, unit))
    return Regret(game.players, _as_answer(payoffs, exact), _as_answer(gains, exact))


def _as_answer(numbers: Iterable[Fraction], exact: bool) -> tuple[Fraction | float, ...]:
    return tuple(x if exact or abs(x) > sys.float_info.max else float(x) for x in numbers)


def _strategies(game: Game, profile: Profile) -> tuple[list[Array], bool]:
    """Each player's strategy as whole weights, and whether none was given in floats."""
    require_game(game)
    if isinstance(profile, Equilibrium):
        profile = profile.strategies
    parts = as_list(profile, "A profile")
    if len(parts) != len(game.shape):
        raise InputError(f"A profile needs a strategy for each of {len(game.shape)} players.")
    checked = []
    for player, part in enumerate(parts):
        name, actions = game.players[player], game.actions[player]
        if isinstance(part, str):
            if part not in actions:
                raise unknown(f"action of {name}", part, actions)
            part = actions.index(part)
        if isinstance(part, Integral):
            if int(part) not in range(len(actions)):
                raise InputError(f"{name} has actions 0 to {len(actions) - 1}, not {part}.")
            part = [int(action == part) for action in range(len(actions))]
        legal = np.ones(len(actions), bool) if game.legal is None else game.legal[player]
        checked.append(_distribution(by_labels(part, [actions]), legal, f"The strategy of {name}"))
    return [strategy for strategy, _ in checked], all(exact for _, exact in checked)


def _distribution(given: Any, legal: Array, name: str) -> tuple[Array, bool]:
    """Whole weights in proportion to the chances, and whether none was given as a float."""
    is_doubles = isinstance(given, np.ndarray) and given.dtype == np.float64
    numbers = np.asarray(given) if is_doubles else np.array(given, object)
    if numbers.shape != legal.shape:
        raise InputError(f"{name} must have the shape {legal.shape}, not {numbers.shape}.")
    if not (
        (np.isfinite(numbers) & (numbers >= 0)).all()
        if is_doubles
        else all(is_number(x) and is_finite(x) and x >= 0 for x in numbers.flat)
    ):
        raise InputError(f"{name} must hold probabilities: finite numbers, none below zero.")
    weights, unit = whole_numbers(numbers)
    if abs(Fraction(weights.sum(), unit) - 1) > SLACK:
        raise InputError(f"{name} must sum to 1, not {numbers.sum()}.")
    if weights[~legal].any():
        raise InputError(f"{name} plays an illegal action.")
    return weights, all(isinstance(x, Rational) for x in numbers.flat)
