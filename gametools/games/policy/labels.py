"""A policy that is kept in pandas, whose pivots and sorts put labels in an order of their own."""

from collections.abc import Sequence
from typing import Any


def by_labels(given: Any, names: Sequence[Sequence[str]]) -> Any:
    """A DataFrame or a Series as an array in the game's order. Anything else is left as it is.

    `names` are those of the rows and of the columns. A Series may have either.
    """
    if not hasattr(given, "iloc"):
        return given
    for axis, labels in enumerate(given.axes):
        known = names if given.ndim == 1 else names[axis : axis + 1]
        given = given.take(_order(labels.tolist(), known), axis=axis)
    return given.to_numpy()


def _order(labels: list[Any], known: Sequence[Sequence[str]]) -> list[int]:
    """Labels that are neither the numbers from 0 nor one of the `known` lists keep their places."""
    places = list(range(len(labels)))
    if set(labels) == set(places):
        return sorted(places, key=labels.__getitem__)
    named = {str(label): place for place, label in enumerate(labels)}
    for names in known:
        if len(names) == len(labels) and named.keys() == set(names):
            return [named[name] for name in names]
    return places
