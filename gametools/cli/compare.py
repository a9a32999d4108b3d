"""`gametools compare`: tune learners alike, and score them on fresh seeds."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from gametools.cli.options import (
    ClusterOption,
    EpisodesOption,
    StepsOption,
    WorkersOption,
    assignments,
    value_lists,
)
from gametools.cli.output import JsonFlag, print_json, stderr, stdout
from gametools.errors import InputError
from gametools.files import REPORT, locked
from gametools.progress import reporting_stages
from gametools.text.words import counted

if TYPE_CHECKING:
    from gametools.studies.comparison import Comparison
    from gametools.studies.runner import Progress

Texts = list[str] | None


def command(
    study: Annotated[
        Path | None, typer.Argument(help="A TOML study file. Flags override what it says.")
    ] = None,
    scenario: Annotated[Texts, typer.Option(help="A scenario. Repeat it for more.")] = None,
    learner: Annotated[Texts, typer.Option(help="A learner. Repeat it for more.")] = None,
    seeds: Annotated[int | None, typer.Option(help="Seeds to score on.", show_default="20")] = None,
    budget: Annotated[
        int | None,
        typer.Option(help="Settings that each learner tries; 1 for no tuning.", show_default="12"),
    ] = None,
    tuning_seeds: Annotated[
        int | None, typer.Option(help="Other seeds, to try each on.", show_default="5")
    ] = None,
    score: Annotated[
        str | None,
        typer.Option(
            help="convergence, return, exploitability, or lowest:NAME.", show_default="auto"
        ),
    ] = None,
    changes: Annotated[
        Texts,
        typer.Option("--set", metavar="NAME=VALUE", help="Fix a setting for all that have it."),
    ] = None,
    sweep: Annotated[
        Texts, typer.Option(metavar="NAME=A,B", help="Report on each of these values.")
    ] = None,
    tune: Annotated[
        Texts, typer.Option(metavar="NAME=A,B", help="Let tuning choose among these values.")
    ] = None,
    episodes: EpisodesOption = None,
    steps: StepsOption = None,
    diagnostics: Annotated[
        bool | None, typer.Option(help="Analyse each scored run's equilibria.", show_default="on")
    ] = None,
    out: Annotated[
        Path | None,
        typer.Option(help="The folder to save in.", show_default="studies/NAME"),
    ] = None,
    keep_runs: Annotated[
        bool, typer.Option("--keep-runs", help="Save each scored run whole, with its tables.")
    ] = False,
    workers: WorkersOption = None,
    cluster: ClusterOption = None,
    json: JsonFlag = False,
) -> None:
    """Compare learners: tune each with the same budget, then score it on fresh seeds.

    Running it again does only what is missing. The exit status is 1 if any run failed.
    """
    from gametools.report.comparison_page import phase_findings, write_comparison
    from gametools.studies.compare import compare
    from gametools.studies.study_file import overridden, read_study

    lengths = {unit: n for unit, n in (("episodes", episodes), ("steps", steps)) if n is not None}
    flags: dict[str, Any] = {"scenarios": scenario or None, "learners": learner or None}
    flags |= {"seeds": seeds, "budget": budget, "tuning_seeds": tuning_seeds, "score": score}
    flags |= {"diagnostics": diagnostics, "keep_runs": keep_runs or None}
    flags |= {"settings": assignments(changes) | lengths}
    flags |= {"sweep": value_lists(sweep), "tune": value_lists(tune)}
    arguments = overridden(read_study(study) if study else {}, flags)
    if not (arguments.get("scenarios") and arguments.get("learners")):
        raise InputError("Name a --scenario and a --learner, here or in a study file.")
    folder = out or Path("studies", study.stem if study else "compare")

    with locked(folder):
        with shown_progress() as progress, redirect_stdout(sys.stderr):
            comparison = compare(
                **arguments, out=folder, workers=workers, cluster=cluster, progress=progress
            )
        with stderr.status("Writing the report"):
            page = write_comparison(comparison, folder / REPORT)
    if json:
        print_json(_as_data(comparison) | {"folder": folder, "report": page})
    else:
        stdout.print(repr(comparison), soft_wrap=True)
        for finding in phase_findings(comparison):
            stdout.print(f"\n{finding.text}")
        stdout.print(
            f"\nCSV, Markdown and LaTeX tables are in {folder}\nReport: {page}", soft_wrap=True
        )
    if comparison.failures:
        stderr.print(f"Failed runs: {comparison.failures:,}. The same command tries them again.")
        raise typer.Exit(1)


@contextmanager
def shown_progress() -> Iterator[Callable[["Progress"], None]]:
    """A line and a bar for each stage of a study, and how to go on if it is stopped."""
    stages: list[str] = []
    with reporting_stages(True) as move_bar:

        def show(progress: "Progress") -> None:
            stage, done, total, reused = progress
            move_bar(progress)
            if total and done == reused:
                verb = "is" if reused == 1 else "are"
                already = f", of which {reused:,} {verb} done already" if reused else ""
                stderr.print(f"{stage}: {counted(total, 'run')}{already}.")
                stages.append(stage)

        try:
            yield show
        except (KeyboardInterrupt, OSError):
            if stages:
                stderr.print("Stopped. Finished runs are saved: run the same command to go on.")
            raise


def _as_data(comparison: "Comparison") -> dict[str, Any]:
    from gametools.studies.output.prose import findings, method
    from gametools.studies.output.rows import TABLES, rows_of

    contests = comparison.contests
    return {
        "method": method(comparison),
        "findings": {contest.scenario: list(findings(contest)) for contest in contests},
        "refused": {contest.scenario: contest.refused for contest in contests},
        **{name: rows_of(comparison, name) for name in TABLES},
    }
