"""The options that several commands share."""

from collections.abc import Iterable
from typing import Annotated

import typer

from gametools.errors import InputError

EpisodesOption = Annotated[int | None, typer.Option(help="Train for this many episodes.")]
StepsOption = Annotated[int | None, typer.Option(help="Or for this many steps.")]
WorkersOption = Annotated[int | None, typer.Option(help="Runs at once.", show_default="all cores")]
ClusterOption = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask scheduler's workers.")
]


def assignments(given: Iterable[str] | None) -> dict[str, str]:
    """Each NAME=VALUE, by name."""
    found: dict[str, str] = {}
    for text in given or ():
        name, equals, value = text.partition("=")
        if not equals:
            raise InputError(f"Write a setting as NAME=VALUE, not {text!r}.")
        if (first := found.setdefault(name.strip(), value.strip())) != value.strip():
            raise InputError(f"{name.strip()} is given as both {first} and {value.strip()}.")
    return found


def value_lists(given: Iterable[str] | None) -> dict[str, list[str]]:
    """Each NAME=A,B,C, by name. A comma inside brackets is part of its value."""
    return {name: _values(text) for name, text in assignments(given).items()}


def _values(text: str) -> list[str]:
    values: list[str] = []
    for part in text.split(","):
        if values and sum(map(values[-1].count, "([{")) > sum(map(values[-1].count, ")]}")):
            values[-1] += f",{part}"
        else:
            values.append(part)
    return [value.strip() for value in values]
