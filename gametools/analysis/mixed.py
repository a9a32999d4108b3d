"""Mixed equilibria and mixed play, as the pages word them."""

import math
from collections.abc import Sequence
from fractions import Fraction
from typing import Any

from gametools.games.stage_games import StageGames
from gametools.solvers.equilibrium import NashResult
from gametools.solvers.equilibrium.single import Equilibrium, Probability
from gametools.solvers.nash import nash
from gametools.text.labels import short_labels
from gametools.text.numbers import percent_text

DECIDED = 0.9  # An action this likely is a choice, and no mix.
_MOST_LISTED, _MOST_ACTIONS, _NAME_LENGTH = 6, 8, 40
_SECONDS = 1.0  # For each game of a table.


def quick_to_solve(shape: tuple[int, ...]) -> int:
    """How many games of this shape can be solved in under a second."""
    if len(shape) == 2:
        return 40 if sum(shape) <= 12 else 2 if sum(shape) <= 14 else 0
    return 3 if math.prod(shape) <= 8 else 0


def mixed_equilibria(games: StageGames) -> list[dict[str, Any]]:
    """`mixed_data` for each game."""
    results = nash(games, budget=_SECONDS, table_budget=math.inf, settle=False)
    return [mixed_data(found) for found in results]


def mixed_data(found: NashResult) -> dict[str, Any]:
    """The `count` of equilibria that are not pure, and the first few as text."""
    mixed = [one for one in found if not one.is_pure]
    return {
        "count": len(mixed),
        "complete": found.complete,
        "joined": found.components is not None and len(found.components) < len(found),
        "listed": [equilibrium_text(one, found) for one in mixed[:_MOST_LISTED]],
    }


def equilibrium_text(equilibrium: Equilibrium, found: NashResult) -> str:
    return play_text(equilibrium.strategies, found.players, found.actions)


def play_text(
    strategies: Sequence[Sequence[Probability]],
    players: Sequence[str],
    actions: Sequence[Sequence[str]],
) -> str:
    """For example "Row plays Heads (1/2), Tails (1/2); Column plays Heads"."""
    parts = zip(short_labels(players, _NAME_LENGTH), strategies, actions, strict=True)
    return "; ".join(f"{player} plays {strategy_text(own, names)}" for player, own, names in parts)


def strategy_text(strategy: Sequence[Probability], actions: Sequence[str]) -> str:
    """The one action that a strategy uses, or the likeliest few with their chances."""
    names = short_labels(actions, _NAME_LENGTH)
    used = [action for action, chance in enumerate(strategy) if chance > 0]
    if len(used) == 1:
        return names[used[0]]
    shown = sorted(sorted(used, key=lambda action: -strategy[action])[:_MOST_ACTIONS])
    are_simple = all(map(_is_simple, strategy))  # One strategy is written in one form.
    chances = [str(own) if are_simple else percent_text(float(own)) for own in strategy]
    text = ", ".join(f"{names[k]} ({chances[k]})" for k in shown)
    return text + (f" and {more:,} more" if (more := len(used) - len(shown)) else "")


def _is_simple(chance: Probability) -> bool:
    return not chance or (isinstance(chance, Fraction) and chance.denominator < 1_000)
