"""Turning the payoffs that users pass into arrays, with no digit lost."""

import math
from collections.abc import Mapping, Sequence
from fractions import Fraction
from functools import lru_cache
from numbers import Integral
from typing import Any

import numpy as np

from gametools.arrays import Array, Bools
from gametools.errors import InputError, unknown
from gametools.exact import as_fraction, as_fractions, is_finite, is_number
from gametools.games.checks import MAX_PAYOFFS, MAX_PLAYERS, check_size, frozen, legal_cells

KINDS = "zero-sum", "team"  # Games in which one number gives every player's payoff.
SAY_THE_KIND = (
    "If one number stands for both players, say how: add --zero-sum or --team to `gametools "
    'solve` or `report`, or pass kind="zero-sum" or kind="team" to read_game.'
)
_USUAL_NUMBERS = {int, float, Fraction, np.int64, np.float64}
_USUAL_TYPES = np.dtype(np.float64), np.dtype(np.int64)


def payoff_array(values: Any, name: str, layout: Sequence[str]) -> Array:
    """`values` as a read-only array with the axes `layout` and then one for each player.

    The result holds machine integers, floats or Fractions, whichever loses no digit. A memory map
    or another read-only array is not copied.
    """
    if type(values) is np.ndarray and values.dtype in _USUAL_TYPES and values.flags.writeable:
        _check_axes(values.shape, name, tuple(layout))
        array: Array = values.copy()
        array.setflags(write=False)
        return array
    if isinstance(values, Mapping):
        raise InputError(f"{name} is a dict. For one keyed by state, use stage_games_from_dict.")
    if _are_alike_arrays(values):
        array = frozen(np.array([_plain_array(part, name) for part in values]))
    elif hasattr(values, "__array__"):
        array = _plain_array(values, name)
    else:
        _refuse_unaligned_frames(values, name)
        array = frozen(_from_nested(values, name))
        _refuse_grid_of_tuples(values, array.shape, name, layout)
    if array.dtype == object and array.size and _is_list(array.flat[0]):
        array = _from_nested(array, name)
    if array.dtype.kind not in "biufO":
        raise InputError(f"{name} must hold real numbers, not {array.dtype}.")
    _check_axes(array.shape, name, tuple(layout))
    if array.dtype == object or array.dtype.itemsize > 8:
        array = _from_nested(array, name) if array.size else np.zeros(array.shape)
    elif array.dtype.kind == "b":
        array = array.astype(np.int64, order="C")
    elif not (array.dtype.isnative and array.flags.aligned) or (
        array.flags.writeable and not isinstance(values, np.memmap)
    ):
        array = array.astype(array.dtype.newbyteorder("="), order="C")
    return frozen(array)


def _refuse_unaligned_frames(values: Any, name: str) -> None:
    """Refuse a DataFrame for each player if they have the same labels, but in other places."""
    if not isinstance(values, list | tuple) or not all(hasattr(own, "iloc") for own in values):
        return
    axes = [[list(axis) for axis in own.axes] for own in values]
    for other in axes[1:]:
        is_turned = other != axes[0] and list(map(set, other)) == list(map(set, axes[0][::-1]))
        if is_turned or any(
            a != b and set(a) == set(b) for a, b in zip(axes[0], other, strict=False)
        ):
            raise InputError(
                f"The DataFrames in {name} have their labels in different places. Line them up, "
                "with .T or reindex_like, or pass .to_numpy() of each to go by position."
            )


def _refuse_grid_of_tuples(
    values: Any, shape: tuple[int, ...], name: str, layout: Sequence[str]
) -> None:
    """Refuse rows of tuples, which may be a textbook's cells or may be a matrix for each player."""
    if not (1 < len(shape) - len(layout) == shape[-1] and all(shape)):
        return
    rows = [values]
    for _ in shape[:-2]:
        rows = [part for row in rows for part in _unwrapped(row, name)]
    if all(isinstance(row, list) and all(isinstance(cell, tuple) for cell in row) for row in rows):
        remedy = f"np.moveaxis({name}, -1, 1)" if layout[1:] else "it to Game.from_pairs"
        raise InputError(
            f"{name} looks like a grid of (row's, column's) pairs, but players come before "
            f"actions. If it is one, pass {remedy}. If it is a matrix for each player, write the "
            "rows as lists."
        )


def players_first(cells: Any) -> Array:
    """The (players, a1, ..., an) payoffs of a grid whose cells hold a payoff for each player."""
    array = _from_nested(cells, "rows")
    if array.ndim < 2 or array.shape[-1] != array.ndim - 1:
        raise InputError(
            "rows must have a level of lists for each player, and then a payoff for each player, "
            f"as in [[(3, 3), (0, 5)], [(5, 0), (1, 1)]]; but it has the shape {array.shape}."
        )
    return np.moveaxis(array, -1, 0)


def matrix_payoffs(matrix: Any, kind: str) -> Array:
    """The (2, a1, a2) payoffs of a zero-sum or a team game, from the first player's."""
    is_array = hasattr(matrix, "__array__") and np.asarray(matrix).dtype.kind in "iuf"
    first = _plain_array(matrix, "matrix") if is_array else _from_nested(matrix, "matrix")
    if first.ndim != 2:
        raise InputError(
            f"A {kind} game needs a matrix with one number in each cell, not the shape "
            f"{first.shape}."
        )
    check_size(first.shape)
    return each_players(first, kind, 2)


def each_players(first: Array, kind: str, players: int) -> Array:
    """(players, ...): everyone's payoffs in a zero-sum or a team game, from the first player's."""
    if kind not in KINDS:
        raise unknown("kind", kind, KINDS)
    if kind == "team":
        return np.stack([first] * players)
    if players != 2:
        raise InputError(f"A zero-sum game with one payoff has two players, not {players}.")
    if first.dtype.kind in "iu":  # Negating must not wrap around.
        fits = max(-int(first.min()), int(first.max())) < 2**63
        first = first.astype(np.int64) if fits else as_fractions(first)
    return np.stack([first, 0 - first])  # Unlike -0.0, 0 - 0.0 prints as 0.


def number_array(numbers: Sequence[Any]) -> Array:
    """A flat array of integers, floats or Fractions: the first that loses no digit."""
    kinds = set(map(type, numbers))
    whole = {kind for kind in kinds if issubclass(kind, Integral | np.bool_)}
    largest = max((abs(int(x)) for x in numbers if type(x) in whole), default=0)
    if kinds == whole and largest < 2**63:
        return np.array(list(map(int, numbers)), np.int64)
    if all(issubclass(kind, float) for kind in kinds - whole) and largest < 2**53:
        return np.array(numbers, np.float64)
    # NaN and infinity are kept for `finite_where_legal` to judge.
    return np.array([as_fraction(x) if is_finite(x) else float(x) for x in numbers], object)


def _are_alike_arrays(values: Any) -> bool:
    return (
        isinstance(values, list | tuple)
        and all(isinstance(part, np.ndarray) for part in values)
        and len({(part.shape, part.dtype) for part in values}) == 1
    )


def _plain_array(values: Any, name: str) -> Array:
    if np.ma.is_masked(values):
        raise InputError(f"{name} has masked entries. Mark illegal actions with `legal` instead.")
    return np.asarray(values)


@lru_cache
def _check_axes(shape: tuple[int, ...], name: str, layout: Sequence[str]) -> None:
    actions = shape[len(layout) :]
    if not actions or shape[len(layout) - 1] != len(actions):
        raise InputError(
            f"{name} must have the shape ({', '.join(layout)}, a1, ..., an), with one action axis "
            f"for each player, but has the shape {shape}.{_axes_hint(shape, name, layout)}"
        )
    check_size(actions)


def _axes_hint(shape: tuple[int, ...], name: str, layout: Sequence[str]) -> str:
    """What an array of the wrong shape is likely to be."""
    one_game, players = len(layout) == 1, len(shape) - len(layout)
    hint = ""
    if one_game and players > 1 and shape[1] == players - 1:
        hint += " If it is a Q-table, use StageGames or `gametools inspect`."
    if players > 0 and shape[-1] == players:
        hint += f" If players are the last axis, use np.moveaxis({name}, -1, {len(layout) - 1})"
        hint += " or Game.from_pairs." if one_game else "."
    if one_game and len(shape) == 2:
        hint += " For one matrix A, pass [A, -A] if it is zero-sum, or [A, A] for a team."
        hint += " For a file, add --zero-sum or --team, or pass kind= to read_game."
    return hint + ("" if one_game else _table_hint(shape, name, len(layout)))


def _table_hint(shape: tuple[int, ...], name: str, lead: int) -> str:
    """How to lay out a table that is held as learners usually hold it."""
    hint = ""
    if len(shape) > 2 and len(shape) - lead == shape[0] > 1:
        hint += f" If players are the first axis, use np.stack({name}, axis=1)."
    elif axes := [k for k in range(2, len(shape) - 2) if shape[k] == len(shape) - k - 1]:
        rest = ", ".join(map(str, shape[axes[0] :]))
        hint += f" If the first {axes[0]} axes are the state, use {name}.reshape(-1, {rest})."
    elif len(shape) > 2 and shape[-1] != len(shape) - lead:
        hint += " If it is one player's, or shared, use np.stack([q1, q2, ...], axis=1)."
    if len(shape) in (2, 3):
        hint += " For values of each player's own actions, use StageGames.from_agents, or save"
        hint += " them with np.savez(path, q1=..., q2=...)."
    return hint


def _from_nested(values: Any, name: str) -> Array:
    """Nested lists as an array. An error names the first entry that does not fit."""
    shape: list[int] = []
    first = values
    while _is_list(first := _unwrapped(first, name)):
        shape.append(len(first))
        first = first[0] if len(first) else None
        if len(shape) > MAX_PLAYERS + 2:
            raise InputError(f"{name} is nested too deeply: the limit is {MAX_PLAYERS} players.")
    if math.prod(shape) > MAX_PAYOFFS:
        raise InputError(f"{name} is past the limit of {MAX_PAYOFFS:,} payoffs in nested lists.")
    entries: list[Any] = []
    _flatten(values, shape, name, entries)
    return number_array(entries).reshape(shape)


def _flatten(values: Any, shape: Sequence[int], place: str, entries: list[Any]) -> None:
    """Append the numbers in `values`, which should have this shape, to `entries`."""
    values = _unwrapped(values, place)
    if not shape:
        if not is_number(values):
            raise InputError(f"{place} must be a number, not {values!r:.40}.")
        entries.append(values)
    elif not _is_list(values) or len(values) != shape[0]:
        found = f"has {len(values)}" if _is_list(values) else f"is {values!r:.40}"
        raise InputError(f"Ragged payoffs: {place} should have {shape[0]} entries, but {found}.")
    elif len(shape) == 1 and set(map(type, values)) <= _USUAL_NUMBERS:
        entries.extend(values)
    else:
        for index, part in enumerate(values):
            _flatten(part, shape[1:], f"{place}[{index}]", entries)


def _unwrapped(value: Any, place: str) -> Any:
    """A DataFrame, a tensor or the like as a plain array, or as a number if it has no axis."""
    return _plain_array(value, place)[()] if hasattr(value, "__array__") else value


def _is_list(value: object) -> bool:
    return isinstance(value, list | tuple | range | np.ndarray)


def _are_finite(floats: Array) -> bool:
    if floats.flags.c_contiguous and math.isfinite(np.vdot(floats, floats)):
        return True  # In one pass. A sum that is not finite may only have overflowed.
    return bool(np.isfinite(floats.min()) and np.isfinite(floats.max()))


def finite_where_legal(payoffs: Array, name: str, legal: Sequence[Bools] | None) -> Array:
    """Refuse NaN and infinity, except at illegal actions, where they become zero."""
    if payoffs.dtype.kind in "iu" or payoffs.size == 0:
        return payoffs
    if payoffs.dtype == object:
        finite = np.vectorize(is_finite, otypes=[bool])(payoffs)
    elif _are_finite(payoffs):
        return payoffs
    else:
        finite = np.isfinite(payoffs)
    wrong = ~finite
    if legal is not None:
        wrong &= np.expand_dims(legal_cells(legal), -len(legal) - 1)
    if wrong.any():
        place = np.unravel_index(wrong.argmax(), wrong.shape)
        index = ", ".join(map(str, place))
        hint = " Mark illegal actions with `legal`." if payoffs[place] == -np.inf else ""
        raise InputError(f"{name}[{index}] is {payoffs[place]}, and payoffs must be finite.{hint}")
    zero: Any = Fraction(0) if payoffs.dtype == object else 0
    return frozen(np.ascontiguousarray(np.where(finite, payoffs, zero)))
