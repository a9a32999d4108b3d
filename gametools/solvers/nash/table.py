"""The Nash equilibria of every state of a table."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from hashlib import sha256
from operator import attrgetter
from typing import TYPE_CHECKING, TypeVar, overload

import numpy as np

from gametools.arrays import Bools, Floats, Ints
from gametools.errors import InputError
from gametools.exact import as_floats
from gametools.games.checks import frozen
from gametools.games.game import Game
from gametools.games.stage_games import StageGames
from gametools.jit import in_threads
from gametools.solvers.equilibrium import COLUMNS, NashResult
from gametools.solvers.nash.budget import Budget
from gametools.solvers.nash.small_games import Batch, batch_size, solve_batch
from gametools.solvers.nash.two_player.rays import UNFINISHED
from gametools.solvers.pure.batches import block_states
from gametools.text.tables import Printed, TextPart
from gametools.text.words import counted

if TYPE_CHECKING:
    import pandas as pd

_MOST_IN_BATCH = 512
_THREAD_SECONDS = 1.0  # Ctrl-C reaches only the main thread, so longer searches run there.
_PACE_SECONDS = 3.0  # The pace is judged once this much work has been done.
_SETTLING_BUDGETS = 5  # So that a few hard states cannot use all the time for settling.

T = TypeVar("T")


@dataclass(frozen=True, repr=False, eq=False)
class NashResults(Printed, Sequence[NashResult]):
    """What `nash` returns for a table: a sequence with a `NashResult` for each state.

    Every state is already solved, and states with equal games were solved once. The
    arrays are quicker than a loop. `states`, `strategies` and `payoffs` have a row for each
    equilibrium, in the order of the states and of their lists.

    Example:
        >>> results = gt.nash(gt.StageGames([gt.classic("chicken").payoffs, np.zeros((2, 2, 2))]))
        >>> results.counts.tolist(), len(results[0])
        ([3, 4], 3)
        >>> results.payoffs[results.states == 0].round(2).tolist()
        [[2.0, 7.0], [7.0, 2.0], [4.67, 4.67]]
    """

    players: tuple[str, ...]
    actions: tuple[tuple[str, ...], ...]
    _games: StageGames
    _distinct: Ints  # The first state of each distinct game. The answers below are for these.
    _which: Ints  # (states,) the place in `_distinct` of each state's game
    _batches: Sequence[Batch]  # All but the last are equally long.
    _singles: dict[int, NashResult]

    @cached_property
    def counts(self) -> Ints:
        """How many equilibria are listed for each state."""
        return frozen(self._distinct_counts[self._which])

    @cached_property
    def complete(self) -> Bools:
        """Whether each state's list is complete."""
        return self._each_state(attrgetter("complete"))

    @cached_property
    def settled(self) -> Bools:
        """Whether every support of each state is settled."""
        return self._each_state(attrgetter("settled"))

    def _each_state(self, holds: Callable[[NashResult], bool]) -> Bools:
        """Something that is true of any complete result, as all those in the batches are."""
        found = np.ones(len(self._distinct), bool)
        found[list(self._singles)] = [holds(result) for result in self._singles.values()]
        return frozen(found[self._which])

    @cached_property
    def states(self) -> Ints:
        """(equilibria,) the state of each."""
        return frozen(np.repeat(np.arange(len(self)), self.counts))

    @cached_property
    def strategies(self) -> tuple[Floats, ...]:
        """For each player, (equilibria, actions): the chance of each action, as floats."""
        return tuple(frozen(own[self._rows]) for own in self._distinct_strategies)

    @cached_property
    @np.errstate(under="ignore")
    def payoffs(self) -> Floats:
        """(equilibria, players): what each expects, as floats."""
        owners = np.repeat(self._distinct, self._distinct_counts)
        found = np.empty((len(owners), len(self.players)))
        step = block_states(self._games)
        for start in range(0, len(owners), step):
            part = slice(start, start + step)
            states, which = np.unique(owners[part], return_inverse=True)
            values = as_floats(self._games.store.payoffs_of(states))[which]
            for own in reversed(self._distinct_strategies):
                values = np.einsum("e...a,ea->e...", values, own[part])
            found[part] = values
        return frozen(found[self._rows])

    @cached_property
    def _distinct_counts(self) -> Ints:
        counts = _batch_counts(self._batches, len(self._distinct))
        counts[list(self._singles)] = [len(result) for result in self._singles.values()]
        return counts

    @cached_property
    def _distinct_strategies(self) -> list[Floats]:
        counts, shape = self._distinct_counts, self._games.shape
        chances = np.empty((counts.sum(), sum(shape)))
        if self._batches:
            in_batch = _batch_counts(self._batches, len(counts)) != UNFINISHED
            chances[np.repeat(in_batch, counts)] = np.vstack([b.chances for b in self._batches])
        starts = np.cumsum(counts) - counts
        for place, result in self._singles.items():
            for row, found in enumerate(result, start=starts[place]):
                chances[row] = np.concatenate(found.probabilities)
        return np.split(chances, np.cumsum(shape)[:-1], axis=1)

    @cached_property
    def _rows(self) -> Ints:
        """The row of each state's equilibria among those of the distinct games."""
        moves = np.cumsum(self._distinct_counts)[self._which] - np.cumsum(self.counts)
        return np.arange(len(self.states)) + moves[self.states]

    def __len__(self) -> int:
        return len(self._which)

    @overload
    def __getitem__(self, state: int) -> NashResult: ...
    @overload
    def __getitem__(self, state: slice) -> list[NashResult]: ...
    def __getitem__(self, state: int | slice) -> NashResult | list[NashResult]:
        if isinstance(state, slice):
            return [self[number] for number in range(len(self))[state]]
        if not -len(self) <= state < len(self):
            held = counted(len(self), "state")
            raise IndexError(f"There is no state {state}: the table has {held}.")
        return next(self._results([int(self._which[state])]))

    def __iter__(self) -> Iterator[NashResult]:
        return self._results(self._which.tolist())

    def _results(self, numbers: list[int]) -> Iterator[NashResult]:
        """Those of some of the distinct games."""
        singles, batches, games = self._singles, self._batches, self._games
        size = len(batches[0].counts) if batches else 1
        for number in numbers:
            if number in singles:
                yield singles[number]
            else:
                yield NashResult.of_all(batches[number // size].equilibria(number % size), games)

    def to_pandas(self) -> "pd.DataFrame":
        """Each state's `NashResult.to_pandas`, under a `state` column."""
        import pandas as pd

        rows = [(state, *row) for state, result in enumerate(self) for row in result.records()]
        return pd.DataFrame(rows, columns=["state", *COLUMNS])

    def printed(self) -> list[TextPart]:
        text = f"Nash equilibria of {counted(len(self), 'state')}: {self.counts.sum():,} in all"
        if len(self):
            text += f", {self.counts.min():,} to {self.counts.max():,} a state"
        if self.complete.all():
            return [f"{text}. Every list is complete."]
        text += f". Not complete for {counted(int((~self.complete).sum()), 'state')}"
        if len(self.players) > 2:
            text += f", and not settled for {(~self.settled).sum():,}"
        return [f"{text}."]


def solve_table(
    games: StageGames,
    solve: Callable[[Game, Budget], NashResult],
    seconds_each: float,
    overall: Budget,
    *,
    batch: bool,
) -> NashResults:
    """Solve every state with `solve`. With `batch`, small games first try a quicker shared call."""
    distinct, which = _distinct_games(games, overall)
    is_small = batch and batch_size(games.shape)
    batches = _in_batches(games, distinct, overall) if is_small else []
    left = np.flatnonzero(_batch_counts(batches, len(distinct)) == UNFINISHED)
    singles = _one_by_one(games, distinct[left].tolist(), solve, seconds_each, overall)
    return NashResults(
        players=games.players,
        actions=games.actions,
        _games=games,
        _distinct=distinct,
        _which=which,
        _batches=batches,
        _singles={int(which[state]): result for state, result in singles.items()},
    )


def settle_most_visited(
    results: NashResults,
    settle: Callable[[Game, Budget], NashResult],
    seconds_each: float,
    overall: Budget,
) -> NashResults:
    """Solve unsettled states again with `settle`, most visited first, for a few states' budgets.

    Settling takes so long that an even share of that time would finish no state of a large table.
    """
    games, singles = results._games, dict(results._singles)
    shared = Budget(min(_SETTLING_BUDGETS * seconds_each, overall.left))
    weights = games.state_visits if games.weights is None else games.weights
    for place in np.argsort(-np.bincount(results._which, weights), kind="stable").tolist():
        if place not in singles or singles[place].settled:
            continue
        if (budget := Budget(seconds_each)).reason in singles[place].reason:
            continue
        if (left := shared.left) <= 0:
            break
        found = settle(games[results._distinct[place]], budget.with_left(min(left, seconds_each)))
        if budget.reason not in found.reason or not shared.ran_out:
            singles[place] = found
    return replace(results, _singles=singles)


def _distinct_games(games: StageGames, overall: Budget) -> tuple[Ints, Ints]:
    """The first state of each distinct game, and for each state the place of its game among them.

    Games are told apart by their hashes, so that the table is never held whole.
    """

    def hashes(states: slice) -> list[bytes]:
        payoffs = games.store.payoffs_of(states).reshape(states.stop - states.start, -1)
        if payoffs.dtype == object:  # Decimal digits have a limit, and hexadecimal ones have none.
            spelt = [",".join(f"{x.numerator:x}/{x.denominator:x}" for x in row) for row in payoffs]
            payoffs = np.array(spelt, bytes)[:, None]
        parts = [payoffs, *(mask[states] for mask in games.legal or ())]
        rows = np.hstack([np.ascontiguousarray(part).view(np.uint8) for part in parts])
        whole = rows.view(f"V{rows.shape[1]}").ravel().tolist()
        return [sha256(row).digest() for row in whole]

    places: dict[bytes, int] = {}
    which, step = np.empty(len(games), np.int64), min(block_states(games), _MOST_IN_BATCH)
    in_time = _within_budget(hashes, len(games), overall)
    for start in range(0, len(games), step):
        states = slice(start, min(start + step, len(games)))
        which[states] = [places.setdefault(key, len(places)) for key in in_time(states)]
    return np.unique(which, return_index=True)[1], which


def _in_batches(games: StageGames, distinct: Ints, overall: Budget) -> list[Batch]:
    def solve(part: slice) -> Batch:
        states = distinct[part]
        legal = None if games.legal is None else [mask[states] for mask in games.legal]
        return solve_batch(games.store.payoffs_of(states), legal, len(distinct))

    size = min(batch_size(games.shape), _MOST_IN_BATCH)
    return in_threads(_within_budget(solve, len(distinct), overall), len(distinct), size)


def _one_by_one(
    games: StageGames,
    states: list[int],
    solve: Callable[[Game, Budget], NashResult],
    seconds_each: float,
    overall: Budget,
) -> dict[int, NashResult]:
    """Try each state briefly on all cores, and then give the hard ones their whole budget."""

    def briefly(part: slice) -> NashResult | None:
        budget = Budget(min(seconds_each, _THREAD_SECONDS))
        result = solve(games[states[part.start]], budget)
        cut_short = budget.reason in result.reason and budget.seconds < seconds_each
        return None if cut_short else result

    def fully(part: slice) -> NashResult:
        return solve(games[hard[part.start]], Budget(min(seconds_each, max(overall.left, 0))))

    tries = in_threads(_within_budget(briefly, len(states), overall), len(states), 1)
    found = {state: tried for state, tried in zip(states, tries, strict=True) if tried is not None}
    hard = [state for state in states if state not in found]
    in_time = _within_budget(fully, len(hard), overall)
    return found | {state: in_time(slice(k, k + 1)) for k, state in enumerate(hard)}


def _within_budget(
    work: Callable[[slice], T], states: int, overall: Budget
) -> Callable[[slice], T]:
    """Wrap `work` to raise an error once its pace shows that all the states would take too long."""
    budget = Budget(overall.left)

    def watched(part: slice) -> T:
        if part.start and (spent := budget.spent) > min(_PACE_SECONDS, budget.seconds):
            needed = overall.seconds - budget.seconds + spent * states / part.start
            if needed > overall.seconds:
                raise InputError(
                    f"At its pace so far, this table would take about {needed:,.0f} s, past its "
                    f"table_budget of {overall.seconds:g} s. Raise that, solve some states with "
                    "games.take(states), or count pure equilibria with count_equilibria(games)."
                )
        return work(part)

    return watched


def _batch_counts(batches: Sequence[Batch], states: int) -> Ints:
    if not batches:
        return np.full(states, UNFINISHED)
    return np.concatenate([batch.counts for batch in batches])
