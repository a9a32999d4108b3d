"""The options that say how a file or a run is read."""

from typing import Annotated

import typer

from gametools.errors import InputError

ZeroSumFlag = Annotated[
    bool, typer.Option("--zero-sum", help="Each cell is one number, which the row player wins.")
]
TeamFlag = Annotated[
    bool, typer.Option("--team", help="Each cell is one number, which every player gets.")
]
ScenarioOption = Annotated[
    str | None,
    typer.Option(help="Your own scenario again, as FILE.py:Class, so that it can be played."),
]
SheetOption = Annotated[str | None, typer.Option(help="The sheet of an .xlsx file to read.")]


def kind_of(zero_sum: bool, team: bool) -> str | None:
    """The `kind` that `read_game` takes."""
    if zero_sum and team:
        raise InputError("Give --zero-sum or --team, not both.")
    return "zero-sum" if zero_sum else "team" if team else None
