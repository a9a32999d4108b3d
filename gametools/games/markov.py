"""A Markov game given by its tables: the rules themselves, as opposed to what was learned."""

import hashlib
import math
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from gametools.arrays import Array, Bools, Floats, Ints
from gametools.errors import InputError
from gametools.exact import as_floats
from gametools.games import checks
from gametools.games.names import checked_names, player_and_action_names
from gametools.games.payoff_arrays import finite_where_legal, payoff_array
from gametools.games.probabilities import check_totals, distributions, real_array
from gametools.games.stage_games import StageGames
from gametools.games.stores import DenseTable
from gametools.settings import as_number
from gametools.text.words import counted, shape_text


class MarkovGame:
    """A finite Markov game, in doubles.

    Args:
        transitions: The probability of each next state: (states, a1, ..., an, states). Or a dense
            or SciPy sparse (states * joint actions, states) matrix, with rows in that C order.
        rewards: Expected rewards: (states, players, a1, ..., an).
        discount: From 0 to 1.
        terminal: The states that end an episode, as numbers or a mask. They are worth 0.
        legal: For each player, a boolean (states, ai) array.
        start: The first state, or a probability for each state.
        players: A name for each player.
        actions: For each player, a name for each action.
        states: A name for each state.
        keys: A whole number for what the players observe in each state. By default, its number.

    The transitions and rewards of terminal states and of illegal actions are ignored.

    Example:
        >>> transitions = [[[1, 0], [0, 1]], [[0, 1], [0, 1]]]  # One player stays, or leaves.
        >>> gt.MarkovGame(transitions, rewards=[[[1, 5]], [[0, 0]]], discount=0.9, terminal=[1])
        <MarkovGame: 2 states (1 terminal), 2 actions, discount 0.9>
    """

    def __init__(
        self,
        transitions: Any,
        rewards: Any,
        discount: float = 0.9,
        *,
        terminal: Any = (),
        legal: Iterable[Any] | None = None,
        start: Any = 0,
        players: Iterable[object] | None = None,
        actions: Iterable[Iterable[object]] | None = None,
        states: Iterable[object] | None = None,
        keys: Any = None,
    ) -> None:
        array = payoff_array(rewards, "rewards", ["states", "players"])
        if not (count := len(array)):
            raise InputError("A Markov game needs at least one state.")
        self.shape: tuple[int, ...] = array.shape[2:]
        self.discount: float = as_number("discount", discount, float, within=(0, 1))

        ends = np.zeros(count, bool)
        terminal = np.asarray(terminal, bool) if is_mask(terminal, count) else terminal
        ends[checks.indices(terminal, count, "terminal")] = True
        self.terminal: Bools = checks.frozen(ends)
        self.legal: tuple[Bools, ...] = _checked_legal(legal, ends, self.shape)
        # (states, joint actions): those that are legal in a state that is not terminal.
        self.playable: Bools = checks.legal_cells(self.legal).reshape(count, -1) & ~ends[:, None]

        playable = self.playable.reshape(count, 1, *self.shape)
        array = np.where(playable, as_floats(array), 0.0)
        self.rewards: Floats = checks.frozen(finite_where_legal(array, "rewards", None))
        self.transitions: sparse.csr_array = _checked_transitions(
            transitions, self.playable, self.shape
        )
        self.start: Floats = checks.frozen(checked_start(start, ends))
        self.keys: Ints = checks.frozen(_checked_keys(keys, count))
        self.players, self.actions = player_and_action_names(players, actions, self.shape)
        self.states: Sequence[str] | None = (
            None if states is None else checked_names(states, [""] * count, "states")
        )

    @property
    def legal_table(self) -> Bools:
        """The legal actions as one (states, players, max_actions) array."""
        table = np.zeros((len(self), len(self.shape), max(self.shape)), bool)
        for player, mask in enumerate(self.legal):
            table[:, player, : self.shape[player]] = mask
        return table

    @property
    @np.errstate(under="ignore")
    def zero_sum(self) -> bool:
        """Whether the players' rewards always sum to zero, apart from rounding."""
        rounding = len(self.shape) * np.finfo(float).eps * np.abs(self.rewards).max(axis=1)
        return len(self.shape) > 1 and bool((np.abs(self.rewards.sum(axis=1)) <= rounding).all())

    @property
    def shared_reward(self) -> bool:
        """Whether all players always get the same reward."""
        return bool((self.rewards == self.rewards[:, :1]).all())

    def name(self, state: int) -> str:
        """The state's name, or its number if it has none."""
        return f"state {state}" if self.states is None else self.states[state]

    @np.errstate(under="ignore")
    def backup(self, values: Floats) -> Floats:
        """The Q-values if each next state is worth `values`: the reward plus the discounted value.

        Args:
            values: Shape (states, players).

        Returns:
            An array of shape (states, players, a1, ..., an).

        Example:
            >>> model = gt.MarkovGame(np.ones((1, 2, 1)), [[[0, 1]]], discount=0.5)
            >>> model.backup([[10]]).tolist()
            [[[5.0, 6.0]]]
        """
        if (values := real_array(values, "values")).shape != self.rewards.shape[:2]:
            wanted = self.rewards.shape[:2]
            raise InputError(f"values must have the shape {wanted}, not {values.shape}.")
        ahead: Floats = (self.transitions @ values).reshape(len(self), *self.shape, -1)
        return self.rewards + self.discount * np.moveaxis(ahead, -1, 1)

    def stage_games(self, values: Floats) -> StageGames:
        """The Q-values of `backup(values)` as `StageGames`, with names and legal actions."""
        q = finite_where_legal(np.ascontiguousarray(self.backup(values)), "q", None)
        table = DenseTable(checks.frozen(q), None)
        legal = None if all(mask.all() for mask in self.legal) else self.legal
        return StageGames.from_store(table, legal, self.players, self.actions, self.states)

    def arrays(self) -> dict[str, Array]:
        """All the numbers that define the game, apart from the discount, by the names in a run."""
        matrix = self.transitions
        return {
            "rewards": self.rewards,
            "chances": matrix.data,
            "successors": matrix.indices,
            "row_starts": matrix.indptr,
            "terminal": self.terminal,
            "start": self.start,
            "keys": self.keys,
        } | {f"legal{player}": mask for player, mask in enumerate(self.legal)}

    @cached_property
    def content_hash(self) -> str:
        """A hash of every number and name, which equal games share."""
        names = self.discount, self.players, self.actions, tuple(self.states or ())
        sha = hashlib.sha256(ascii(names).encode())
        for array in self.arrays().values():
            wide = array.astype(np.int64) if array.dtype.kind == "i" else array
            sha.update(wide.tobytes())
        return sha.hexdigest()

    def __len__(self) -> int:
        return len(self.terminal)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, MarkovGame) and self.content_hash == other.content_hash

    def __hash__(self) -> int:
        return hash(self.content_hash)

    def __repr__(self) -> str:
        return (
            f"<MarkovGame: {counted(len(self), 'state')} ({self.terminal.sum():,} terminal), "
            f"{shape_text(self.shape)} actions, discount {self.discount:g}>"
        )


def is_mask(terminal: Any, count: int) -> bool:
    """Whether it is a 0 or a 1 for each state. As numbers, those would repeat or leave no start."""
    is_list = isinstance(terminal, list | tuple | np.ndarray) and np.iterable(terminal)
    return (
        is_list and len(terminal) == count and all(np.isscalar(x) and x in (0, 1) for x in terminal)
    )


def _checked_legal(
    given: Iterable[Any] | None, terminal: Bools, shape: Sequence[int]
) -> tuple[Bools, ...]:
    """Checked masks. A terminal state may have no legal action; there, all count as legal."""
    masks = None
    if given is not None:
        lists = checks.as_list(given, "legal")
        arrays = [real_array(mask, f"legal[{player}]") for player, mask in enumerate(lists)]
        for mask in arrays:
            if mask.shape[:1] == terminal.shape:
                mask[terminal] = 1
        masks = checks.legal_masks(arrays, terminal.shape, shape)
    return masks or tuple(checks.frozen(np.ones((len(terminal), own), bool)) for own in shape)


def _checked_transitions(given: Any, playable: Bools, shape: Sequence[int]) -> sparse.csr_array:
    states = len(playable)
    full, flat = (states, *shape, states), (states * math.prod(shape), states)
    is_ready = sparse.issparse(given) or (type(given) is np.ndarray and given.dtype == float)
    table: Any = given if is_ready else real_array(given, "transitions")
    if table.shape not in (full, flat):
        raise InputError(f"transitions must have the shape {full} or {flat}, not {table.shape}.")
    if table.dtype.kind not in "biuf":
        raise InputError(f"transitions must hold real numbers, not {table.dtype}.")
    used_rows = playable.ravel()
    matrix = (_from_sparse if sparse.issparse(table) else _from_dense)(
        table.reshape(flat), used_rows
    )
    if (wrong := ~(matrix.data >= 0)).any():
        entry = wrong.argmax()
        row = np.searchsorted(matrix.indptr, entry, "right") - 1
        place = ", ".join(map(str, (*np.unravel_index(row, full[:-1]), matrix.indices[entry])))
        raise InputError(f"transitions[{place}] is {matrix.data[entry]}, which is no probability.")
    totals = np.where(used_rows, matrix @ np.ones(states), 1.0)
    if ((totals := check_totals(totals.reshape(full[:-1]), "transitions")) != 1).any():
        matrix.data /= np.repeat(totals.ravel(), np.diff(matrix.indptr))
    return matrix


def _from_sparse(table: Any, used_rows: Bools) -> sparse.csr_array:
    matrix = sparse.csr_array(table, dtype=np.float64, copy=True)
    try:
        matrix.check_format()
    except ValueError as error:
        raise InputError(f"transitions is not a sound sparse matrix: {error}") from None
    matrix.sum_duplicates()
    matrix.data[np.repeat(~used_rows, np.diff(matrix.indptr))] = 0.0
    matrix.eliminate_zeros()
    return matrix


def _from_dense(table: Floats, used_rows: Bools) -> sparse.csr_array:
    """SciPy's own conversion takes five times as long."""
    kept, kind = table != 0, sparse.get_index_dtype(maxval=table.size)
    kept[~used_rows] = False
    columns = np.broadcast_to(np.arange(table.shape[1], dtype=kind), table.shape)[kept]
    starts = np.append(0, np.count_nonzero(kept, axis=1).cumsum()).astype(kind)
    return sparse.csr_array((table[kept], columns, starts), table.shape)


def checked_start(given: Any, terminal: Bools) -> Floats:
    """The chance of starting in each state, from a user's state or probabilities."""
    chances = np.zeros(len(terminal))
    if np.isscalar(given):
        chances[checks.indices([given], len(terminal), "start")] = 1.0
    else:
        chances = distributions(given, terminal.shape, "start")
    if (ended := terminal & (chances > 0)).any():
        raise InputError(f"An episode cannot start in state {ended.argmax()}, which is terminal.")
    return chances


def _checked_keys(given: Any, count: int) -> Ints:
    keys = np.arange(count) if given is None else np.asarray(given)
    if keys.shape != (count,) or keys.dtype.kind not in "iu":
        raise InputError(f"keys must be {count:,} whole numbers, one for each state.")
    return keys.astype(np.int64)
