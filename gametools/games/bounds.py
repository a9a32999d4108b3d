"""The box in which continuous states lie, and the checks on it and on its points."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from gametools.arrays import Floats
from gametools.errors import InputError
from gametools.settings import as_number

MAX_COORDINATES = 1_024
MAX_GRID_CELLS = 2**62

Split = tuple[int, int, float, bool]  # A region, an axis, where, and whether the new half is above.


class Coordinate(NamedTuple):
    name: str
    low: float
    high: float


def checked_bounds(given: Any) -> tuple[Coordinate, ...]:
    """From {name: (low, high)}, or from a list of (low, high) or of (name, low, high)."""
    try:
        rows = [(k, *own) for k, own in given.items()] if isinstance(given, Mapping) else given
        named = [(f"x{k}", *row) if len(row) == 2 else row for k, row in enumerate(rows)]
        bounds = tuple(Coordinate(str(name), float(low), float(high)) for name, low, high in named)
    except (TypeError, ValueError):
        raise InputError(
            "bounds must give each coordinate's lowest and highest value, as in "
            f"{{'x': (0, 1), 'v': (-2, 2)}}; not {given!r:.60}."
        ) from None
    if not 1 <= len(bounds) <= MAX_COORDINATES:
        raise InputError(f"bounds need 1 to {MAX_COORDINATES:,} coordinates, not {len(bounds):,}.")
    if len({own.name for own in bounds}) < len(bounds):
        raise InputError("Two coordinates of the bounds have the same name.")
    for name, low, high in bounds:
        if not math.isfinite(high - low):
            raise InputError(f"The bounds of {name} must be finite, not {low:g} to {high:g}.")
        if low >= high:
            raise InputError(f"The bounds of {name} are empty: {low:g} is not below {high:g}.")
    return bounds


def checked_grid(given: Any, bounds: Sequence[Coordinate]) -> tuple[int, ...]:
    """The cells along each coordinate, from one number for all or a number for each."""
    counts = list(given) if np.ndim(given) == 1 else [given] * len(bounds)
    if len(counts) != len(bounds):
        raise InputError(f"grid has {len(counts)} numbers, for {len(bounds)} coordinates.")
    grid = tuple(as_number("grid", count, int, within=(1, 10**6)) for count in counts)
    if math.prod(grid) > MAX_GRID_CELLS:
        raise InputError(
            f"A grid over {len(grid)} coordinates has more than 2**62 cells. Use the learner tbcl, "
            "or give grid a number for each coordinate, with 1 for those to leave whole."
        )
    return grid


def checked_tree(given: Any, bounds: Sequence[Coordinate]) -> tuple[Split, ...]:
    """A tree's splits in order, each of which numbers one more region. Kernels trust them."""
    try:
        splits = tuple((int(key), int(axis), float(at), bool(up)) for key, axis, at, up in given)
    except (TypeError, ValueError, OverflowError):
        raise InputError(f"A tree is a list of splits, not {given!r:.60}.") from None
    for last, (key, axis, at, _) in enumerate(splits):
        known = 0 <= key <= last and 0 <= axis < len(bounds)
        if not (known and bounds[axis].low < at < bounds[axis].high):
            raise InputError(f"Split {last} of the tree does not fit the bounds.")
    return splits


def corners(bounds: Sequence[Coordinate]) -> tuple[Floats, Floats]:
    """The lowest and the highest value of each coordinate."""
    return np.array([own.low for own in bounds]), np.array([own.high for own in bounds])


def checked_points(given: Any, bounds: Sequence[Coordinate]) -> Floats:
    """A new array (points, coordinates), all of which lie within the bounds."""
    wanted = f"points must be numbers of the shape (points, {len(bounds)})"
    try:
        points = np.array(given, float, order="C")
    except (TypeError, ValueError):
        raise InputError(f"{wanted}, not {given!r:.60}.") from None
    if points.ndim != 2 or points.shape[1] != len(bounds):
        raise InputError(f"{wanted}, not {points.shape}.")
    low, high = corners(bounds)
    for place in np.flatnonzero(~((low <= points) & (points <= high)).all(axis=1))[:1]:
        raise InputError(f"Point {place} has {fault_in(points[place].tolist(), bounds)}.")
    return points


def fault_in(point: Sequence[float], bounds: Sequence[Coordinate]) -> str:
    """The first coordinate that is NaN or out of bounds, in words; or else ""."""
    for value, (name, low, high) in zip(point, bounds, strict=True):
        if not low <= value <= high:
            fault = "not a number" if math.isnan(value) else f"outside [{low:g}, {high:g}]"
            return f"{name} = {value!r}, which is {fault}"
    return ""


def point_text(point: Sequence[float], bounds: Sequence[Coordinate]) -> str:
    """Such as "x = 0.25, v = -0.5"."""
    return ", ".join(f"{own.name} = {x + 0.0:.3g}" for own, x in zip(bounds, point, strict=True))
