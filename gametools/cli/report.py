"""`gametools report`: one self-contained page about a run, a Q-table or a study."""

from pathlib import Path
from typing import Annotated

import typer

from gametools.cli.output import JsonFlag, print_json, stderr, stdout
from gametools.cli.reading import ScenarioOption, SheetOption, TeamFlag, ZeroSumFlag, kind_of
from gametools.errors import InputError


def command(
    path: Annotated[
        Path, typer.Argument(help="A run, a folder of runs, a study, or a Q-table or game file.")
    ],
    out: Annotated[
        Path | None,
        typer.Option(help="The page to write.", show_default="PATH/report.html, or PATH.html"),
    ] = None,
    seed: Annotated[
        int | None, typer.Option(help="The seed to replay and explore.", show_default="the first")
    ] = None,
    tol: Annotated[float, typer.Option(help="Tolerance of pure equilibria, in payoff units.")] = 0,
    zero_sum: ZeroSumFlag = False,
    team: TeamFlag = False,
    sheet: SheetOption = None,
    scenario: ScenarioOption = None,
    coordinates: Annotated[
        str | None, typer.Option(metavar="X,Y", help="The two to draw, of continuous states.")
    ] = None,
    json: JsonFlag = False,
) -> None:
    """Write one page with findings, figures, a replay and a state explorer. It needs no network."""
    from gametools.report.comparison_page import comparison_findings, write_comparison
    from gametools.report.findings import findings
    from gametools.report.page import digests_of, read_file, write_digests
    from gametools.studies.comparison import is_comparison, load_comparison
    from gametools.text.words import printable

    page = out or (path / "report.html" if path.is_dir() else Path(f"{path}.html"))
    if page.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"--out must name an .html file, not {page}.")
    kind = kind_of(zero_sum, team)
    if (kind or sheet) and path.is_dir():
        raise InputError("--zero-sum, --team and --sheet are for a file, not a folder.")
    with stderr.status("Writing the report"):
        if is_comparison(path):
            if seed is not None or tol or scenario or coordinates:
                raise InputError(
                    "--seed, --tol, --scenario and --coordinates do not apply to a study: it keeps "
                    "no tables."
                )
            comparison = load_comparison(path)
            write_comparison(comparison, page)
            sentences = [f"{title}: {text}" for title, text in comparison_findings(comparison)]
        else:
            source = read_file(path, kind, sheet) if kind or sheet else path
            digests = digests_of(
                source, seed=seed, tol=tol, scenario=scenario, coordinates=coordinates
            )
            write_digests(digests, page)
            sentences = findings(digests)
    if json:
        print_json({"report": page, "bytes": page.stat().st_size, "findings": sentences})
        return
    for text in sentences:
        stdout.print(f"- {printable(text, 1_000)}")
    stdout.print(f"\nReport: {page}", soft_wrap=True)
