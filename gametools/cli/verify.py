"""`gametools verify`: test the CoopE theorems."""

import sys
from collections.abc import Iterable, Mapping, Sequence
from contextlib import redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from gametools.cli import markov
from gametools.cli.options import assignments
from gametools.cli.output import JsonFlag, command_line, print_json, print_table, stderr, stdout
from gametools.errors import InputError

if TYPE_CHECKING:
    from gametools.analysis.claims.statements import ClaimResult
    from gametools.analysis.theorems import Verification

_MOST_TABLES_LISTED = 24
# What shows, in the marks that `solve` prints, that a game refutes the claim.
_SIGNS = {
    "theorem-1-literal": "Some cell is best for nobody, and none is marked C.",
    "converse": "Some cell is marked NP, but not C.",
    "interchangeable": "Take each player's action from a cell marked C, and you can miss them all.",
    "markov-fallback": "Some cell with the highest sum of payoffs is not marked N.",
}


def command(
    source: Annotated[
        str | None,
        typer.Argument(
            metavar="[PATH_OR_NAME]",
            help="A run, a Q-table file, a scenario or a saved Markov game. Without one, games are "
            "generated.",
        ),
    ] = None,
    out: Annotated[
        Path, typer.Option(help="The folder for counterexamples. No file in it is overwritten.")
    ] = Path("counterexamples"),
    samples: Annotated[int, typer.Option(help="Generated games in each random family.")] = 5000,
    seed: Annotated[int, typer.Option(help="The seed of the generated games.")] = 0,
    changes: markov.SetOption = None,
    max_states: markov.MaxStatesOption = None,
    json: JsonFlag = False,
) -> None:
    """Test the CoopE theorems on generated games, on a Markov game, or on a run or Q-table.

    A refuted claim is no error. The exit status is 1 if a solver disagrees with its definition.
    """
    from gametools.analysis.theorems import verify, verify_generated
    from gametools.games.classics import CLASSICS
    from gametools.simulation.open_path import open_tables

    settings: dict[str, Any] = {k.replace("-", "_"): v for k, v in assignments(changes).items()}
    settings |= {"max_states": max_states} if max_states else {}
    # What a user's own code prints is no part of the answer.
    with stderr.status("Testing the claims"), redirect_stdout(sys.stderr):
        if source is None or Path(source).is_dir():
            if settings:
                raise InputError("--set and --max-states are for a scenario or a Markov game.")
            result = verify(open_tables(source)) if source else verify_generated(samples, seed)
        elif settings or source in CLASSICS or markov.is_scenario(source):
            result = verify(source, **settings)
        else:
            result = verify(open_tables(source))
    files = result.write_counterexamples(out)
    if json:
        print_json(_as_data(result, files))
    else:
        _show_coverage(result, is_run=source is not None and Path(source).is_dir())
        _show_figures(result)
        _show_claims(result, files)
    if not result.solvers_agree:
        stderr.print("Error: a solver disagrees with its definition. That is a bug in gametools.")
        raise typer.Exit(1)


def _as_data(result: "Verification", files: Mapping[str, Path]) -> dict[str, Any]:
    def entry(tested: "ClaimResult") -> dict[str, Any]:
        written = {"verdict": tested.verdict, "counterexample": files.get(tested.claim)}
        return vars(tested) | written

    return vars(result) | {
        "claims": [entry(tested) for tested in result.claims],
        "solvers": [entry(tested) for tested in result.solvers],
        "solvers_agree": result.solvers_agree,
    }


def _show_coverage(result: "Verification", is_run: bool) -> None:
    from gametools.text.words import printable

    coverage = result.coverage
    rows = [(printable(label, 60), *counts) for label, *counts in coverage.itertuples(index=False)]
    if len(rows) > _MOST_TABLES_LISTED:
        rows = [(f"{len(rows)} tables (--json lists them)", *coverage.iloc[:, 1:].sum())]
    _show("What was checked", ["", "Games", "Examined"], rows)
    if result.census is None and not result.note:
        of_run = "A final table is checked in every state, and a checkpoint in those it recorded. "
        stdout.print(
            f"{of_run * is_run}Untried cells count at their initial value. For the claims about "
            "whole Markov games, give a scenario.\n"
        )
    if (coverage.examined < coverage.games).any():
        stdout.print(
            "Each other state is counted with an examined one, from which it differs only in the "
            "names of actions and in payoffs that keep their order.\n"
        )


def _show_figures(result: "Verification") -> None:
    if result.census is None or result.laws is None or result.search_cost is None:
        return
    headings = ["All", "With a CoopE", "With several", "Strong reading", "Refute the literal one"]
    _show("Ordinal 2x2 games", ["", *headings], result.census.itertuples(index=False))
    laws = (
        (quantity, shape, claimed, measured, f"{low:.3g} to {high:.3g}", "yes" if fits else "NO")
        for quantity, shape, claimed, measured, low, high, fits in result.laws.to_numpy()
    )
    headings = ["", "Game", "Claimed", "Measured", "99.99% interval", "Fits"]
    _show("Independent continuous payoffs", headings, laws)
    _show(
        "Is a CoopE found in O(n)? Payoffs that any method must read",
        ["Players", "Joint actions", "Payoffs"],
        result.search_cost.itertuples(index=False),
    )


def _show_claims(result: "Verification", files: Mapping[str, Path]) -> None:
    _show(
        "Claims: games that meet the hypothesis, and of those, the conclusion",
        ["", "Hypothesis", "Conclusion", "Verdict"],
        (
            (f"{one.claim}: {one.statement}", one.hypothesis, one.conclusion, one.verdict)
            for one in result.claims + result.solvers
        ),
    )
    if result.note:
        stdout.print(f"{result.note}\n")
    if files:
        stdout.print("A smallest counterexample to each refuted claim:")
    for claim, file in files.items():
        stdout.print(f"  {command_line('solve', file)}", soft_wrap=True)
        if claim in _SIGNS:
            stdout.print(f"    {_SIGNS[claim]}", soft_wrap=True)


def _show(title: str, headings: Sequence[str], rows: Iterable[Iterable[object]]) -> None:
    stdout.print(title, style="bold")
    print_table(headings, rows)
