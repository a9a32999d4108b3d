"""Mixed equilibria and their components, in the states that matter most."""

import math
from dataclasses import dataclass
from numbers import Integral

import pandas as pd

from gametools.analysis.states.leading import leading_states
from gametools.errors import InputError
from gametools.games.stage_games import StageGames
from gametools.solvers.counts import confirmable, played_block
from gametools.solvers.equilibrium import NashResult
from gametools.solvers.nash import nash
from gametools.solvers.pure.batches import legal_block
from gametools.text.words import counted, shape_text

_TYPES = {"equilibria": int, "pure": int, "mixed": int, "components": "Int64", "complete": bool}


@dataclass(frozen=True, eq=False)
class MixedCounts:
    """The counts of some states, and a sentence that says which.

    `states` has a row for each: its extreme `equilibria`, how many are `pure` and `mixed`, and its
    connected `components`. A state with an untried cell is left out. If the list is not
    `complete`, the counts are lower bounds, the components are missing, and `reason` says why.
    """

    states: pd.DataFrame
    coverage: str


def mixed_counts(games: StageGames, limit: int | None = None, budget: float = 1.0) -> MixedCounts:
    """Count the mixed equilibria, and their components, in a table's most visited states.

    Args:
        games: The table. If it has no visits, evenly spaced states are taken.
        limit: How many states to solve. By default it follows from the size of the games, and is
            zero for large ones.
        budget: Seconds for each state.

    Returns:
        A table of `states` with their counts, and the `coverage`: a sentence on which were solved.

    Example:
        >>> from gametools.analysis.mixed_counts import mixed_counts
        >>> counts = mixed_counts(gt.StageGames([gt.classic("stag-hunt").payoffs]))
        >>> counts.states[["pure", "mixed"]].to_dict("records")
        [{'pure': 2, 'mixed': 1}]
    """
    if limit is not None and (not isinstance(limit, Integral) or limit < 0):
        raise InputError(f"limit must be a whole number, zero or more, not {limit!r:.40}.")
    unknown = 0
    states = leading_states(games, affordable_states(games.shape) if limit is None else limit)
    if len(states) and (played := played_block(games, states)) is not None:
        legal = legal_block(games, states)
        known = confirmable(played, legal, "coope").reshape(len(states), -1).any(axis=1)
        states, unknown = states[known], int((~known).sum())
    results = nash(games.take(states), budget=budget, table_budget=math.inf, settle=False)
    rows = [_row(result) for result in results]
    table = pd.DataFrame(rows, pd.Index(states, name="state"), [*_TYPES, "reason"]).astype(_TYPES)
    coverage = _coverage(games, len(states), chosen=limit is not None or unknown > 0)
    left_out = f" Left out for having untried cells: {unknown:,}." * (unknown > 0)
    return MixedCounts(table, coverage + left_out)


def affordable_states(shape: tuple[int, ...]) -> int:
    """How many states take a few seconds at most. A rule of size, so that it never varies."""
    if len(shape) > 2:
        return 10 if math.prod(shape) <= 27 else 0
    return 500 if sum(shape) <= 12 else 20 if sum(shape) <= 20 else 0


def _row(result: NashResult) -> tuple[object, ...]:
    pure = sum(equilibrium.is_pure for equilibrium in result)
    components = None if result.components is None else len(result.components)
    return len(result), pure, len(result) - pure, components, result.complete, result.reason


def _coverage(games: StageGames, solved: int, *, chosen: bool) -> str:
    if solved == len(games):
        return "Every state was solved for mixed equilibria."
    if solved == 0 and not chosen:
        size = shape_text(games.shape)
        return f"No state was solved for mixed equilibria: {size} games take too long by default."
    which = "evenly spaced" if games.state_visits is None else "the most visited"
    return f"Solved for mixed equilibria: {solved:,} of {counted(len(games), 'state')}, {which}."
