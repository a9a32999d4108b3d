"""`gametools reproduce`: the papers' experiments, with a verdict on each claim."""

from pathlib import Path
from typing import Annotated

import typer

from gametools.cli.compare import shown_progress
from gametools.cli.options import ClusterOption, WorkersOption
from gametools.cli.output import JsonFlag, print_json, print_table, stdout
from gametools.files import locked


def command(
    experiments: Annotated[
        list[str] | None,
        typer.Argument(
            help="pursuit, pursuit-presets, ablations, ball, predictors, action-rules, "
            "harder-pursuit, colearning, grid-games, pricing, selection, soccer, "
            "dilemma-basins, forecast.",
            show_default="all",
        ),
    ] = None,
    quick: Annotated[
        bool,
        typer.Option("--quick", help="The main claims only, in a few minutes: wide intervals."),
    ] = False,
    out: Annotated[
        Path | None,
        typer.Option(help="The folder to save in.", show_default="studies/reproduce[-quick]"),
    ] = None,
    workers: WorkersOption = None,
    cluster: ClusterOption = None,
    json: JsonFlag = False,
) -> None:
    """Run the papers' experiments, and judge each claim by what they measure.

    Running it again does only what is missing. A claim that does not hold is no error.
    """
    from gametools.report.reproduction_page import write_reproduction
    from gametools.studies.papers import effort
    from gametools.studies.papers.reproduce import reproduce

    folder = out or Path("studies", "reproduce-quick" if quick else "reproduce")
    with locked(folder):
        with shown_progress() as progress:
            reproduction = reproduce(
                folder,
                experiments or (),
                effort=effort.QUICK if quick else effort.FULL,
                workers=workers,
                cluster=cluster,
                progress=progress,
            )
        page = write_reproduction(reproduction, folder)
    if json:
        print_json(reproduction.summary() | {"folder": folder, "page": page})
        return
    for result in reproduction.results.values():
        stdout.print(result.title, style="bold")
        headings, *rows = next(iter(result.all_tables.values())).texts
        print_table(headings, rows)
    stdout.print(reproduction.method)
    stdout.print(f"\nMethods, tables and figures: {page}", soft_wrap=True)
