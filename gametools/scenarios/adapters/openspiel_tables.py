"""An OpenSpiel game of perfect information as a `MarkovGame`, by a breadth-first search.

OpenSpiel's states are histories. Those that print alike and are observed alike are taken to be one
state. That they behave alike is then checked on the earliest histories, on a second history for
each state, and in random play. If they do not, each history is a state.
"""

import math
from collections import deque
from collections.abc import Callable, Hashable, Iterator, Sequence
from itertools import chain, islice
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator
from scipy import sparse

from gametools.arrays import Bools, Floats, Ints
from gametools.games.markov import MarkovGame
from gametools.games.spec import ENDED, RUNNING, Spec
from gametools.jit import compiled
from gametools.sampling import draw
from gametools.scenarios.adapters.openspiel_play import (
    legal_actions,
    legal_joint_actions,
    past_chance,
    played,
    random_play,
)
from gametools.scenarios.tabular import TableWorld

_RANDOM_STEPS, _EARLY_STEPS = 2_000, 10_000
_MOST_CELLS_A_TRANSITION = 8  # The tables have room for the illegal joint actions too.
_END = -1

# Of one joint action in one state: the chance of each next state, or `_END`, with its rewards.
_Outcomes = dict[tuple[int, tuple[float, ...]], float]
_Row = dict[tuple[int, ...], _Outcomes]  # Those of each legal joint action.


class NoTablesError(Exception):
    """Its text ends a sentence that begins with the game's name."""


class Tables(NamedTuple):
    """The rules. The last three have an entry for each outcome of each state and joint action."""

    model: MarkovGame  # Its last state is the only terminal one.
    states: list[Any]  # One of OpenSpiel's for each of the others.
    row_starts: Ints
    successors: Ints
    chances: Floats
    rewards: Floats  # (outcomes, players)

    def world(self) -> "OutcomeWorld":
        table = TableWorld.of(self.model)
        return OutcomeWorld(table, self.row_starts, self.successors, self.chances, self.rewards)


@compiled
class OutcomeWorld(NamedTuple):
    """It pays what chance brought about, where a `TableWorld` would pay the mean."""

    table: TableWorld
    row_starts: Ints
    successors: Ints
    successor_chances: Floats
    rewards: Floats

    def reset(self, rng: Generator) -> int:
        return self.table.reset(rng)

    def step(self, actions: Ints, rewards: Floats, rng: Generator) -> tuple[int, int]:
        row = self.table.state[0]
        for player in range(len(actions)):
            row = row * self.table.action_counts[player] + actions[player]
        entry, end = self.row_starts[row], self.row_starts[row + 1]
        entry += draw(self.successor_chances[entry:end], rng)
        for player in range(len(actions)):
            rewards[player] = self.rewards[entry, player]
        state = self.table.state[0] = self.successors[entry]
        return int(state), ENDED if self.table.terminal[state] else RUNNING

    def observe(self, key: int, own: Ints, legal: Bools) -> None:
        self.table.observe(key, own, legal)

    def describe(self, key: int) -> str:
        return self.table.describe(key)


def tables_of(game: Any, spec: Spec, timed: bool, most_transitions: int) -> Tables:
    """Raises `NoTablesError`. If `timed`, the number of moves made is part of a state."""
    longest = game.max_game_length() // (1 if timed else 2)
    for clock in (_moves if timed else _no_clock, _history):
        search = _Search(game, spec, clock, most_transitions)
        start = search.outcomes(game.new_initial_state())
        rows = [search.row(state) for state in search.states]  # The list grows meanwhile.
        merged = list(search.merged.values())
        steps = chain(
            random_play(game, _RANDOM_STEPS, longest),
            islice(_every_step(game, longest), _EARLY_STEPS),
            ((state, actions) for state in merged for actions in legal_joint_actions(state)),
        )
        if all(search.agrees(rows, *step) for step in steps):
            return _tables(spec, start, rows, search)
    raise NoTablesError("gives different results for one history")


def _every_step(game: Any, longest: int) -> Iterator[tuple[Any, tuple[int, ...]]]:
    """Each history with each joint action, the shortest first."""
    pending = deque([(game.new_initial_state(), 0)])
    while pending:
        before_chance, length = pending.popleft()
        for state, _ in past_chance(before_chance):
            if length < longest and not state.is_terminal():
                for actions in legal_joint_actions(state):
                    yield state, actions
                    pending.append((played(state, actions), length + 1))


def _no_clock(state: Any) -> str:
    return ""


def _moves(state: Any) -> str:
    return f" (move {state.move_number()})"


def _history(state: Any) -> str:
    return f" (after {state.history_str()})"


class _Search:
    """`clock` gives whatever else tells a state from those that print alike."""

    def __init__(
        self, game: Any, spec: Spec, clock: Callable[[Any], str], most_transitions: int
    ) -> None:
        self.clock, self.room = clock, float(most_transitions)
        self.most_states = _MOST_CELLS_A_TRANSITION * most_transitions // spec.joint_count
        self.too_large = NoTablesError(
            f"is too large for tables of {most_transitions:,} transitions (max_transitions)"
        )
        self.observers = range(len(spec.shape) * game.get_type().provides_observation_string)
        self.numbers: dict[Hashable, int] = {}
        self.states: list[Any] = []
        self.names: list[str] = []
        self.merged: dict[int, Any] = {}  # For each state, the last history that joined it.

    def number(self, state: Any) -> int:
        """The state's number. It is kept, so it must not be played on."""
        if state.is_terminal():
            return _END
        text, clock = str(state), self.clock(state)
        seen = map(state.observation_string, self.observers)
        identity = text, clock, state.current_player(), *seen, *map(tuple, legal_actions(state))
        if (number := self.numbers.setdefault(identity, len(self.states))) == len(self.states):
            if number >= self.most_states:
                raise self.too_large
            self.states.append(state)
            self.names.append(one_line(text) + clock)
        else:
            self.merged[number] = state
        return number

    def row(self, state: Any) -> _Row:
        return {one: self.outcomes(played(state, one)) for one in legal_joint_actions(state)}

    def agrees(self, rows: Sequence[_Row], state: Any, actions: Sequence[int]) -> bool:
        """Whether the finished rows say what this step does."""
        self.room = math.inf
        number, found = self.number(state), self.outcomes(played(state, actions))
        return number < len(rows) and rows[number].get(tuple(actions)) == found

    def outcomes(self, state: Any) -> _Outcomes:
        found: _Outcomes = {}
        for reached, chance in past_chance(state):
            self.room -= 1
            if self.room < 0:
                raise self.too_large
            outcome = self.number(reached), tuple(reached.rewards())
            found[outcome] = found.get(outcome, 0.0) + chance
        return found


def one_line(text: str) -> str:
    """A state's text, with " / " between its lines."""
    return " / ".join(filter(None, map(str.strip, text.splitlines())))


def _tables(spec: Spec, start: _Outcomes, rows: Sequence[_Row], search: _Search) -> Tables:
    count = len(rows) + 1
    entries = [
        ((state, *actions), successor % count, chance, rewards)
        for state, row in enumerate(rows)
        for actions in sorted(row)
        for (successor, rewards), chance in row[actions].items()
    ]
    places, successors, chances, rewards = map(np.array, zip(*entries, strict=True))
    cells = np.ravel_multi_index(places.T, (count, *spec.shape))
    size = count * spec.joint_count
    means = np.array([np.bincount(cells, chances * own, size) for own in rewards.T])
    legal = [np.zeros((count, actions), bool) for actions in spec.shape]
    for mask, actions in zip(legal, places.T[1:], strict=True):
        mask[places[:, 0], actions] = True
    model = MarkovGame(
        sparse.csr_array((chances, (cells, successors)), (size, count)),
        means.reshape(-1, count, *spec.shape).swapaxes(0, 1),
        spec.discount,
        terminal=[count - 1],
        legal=legal,
        start=np.bincount([first % count for first, _ in start], list(start.values()), count),
        players=spec.players,
        actions=spec.actions,
        states=[*search.names, "the end"],
    )
    row_starts = np.searchsorted(cells, np.arange(size + 1))
    return Tables(model, search.states, row_starts, successors, chances, rewards)
