"""`gametools run`: train, save, and print the equilibrium diagnostics."""

import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, redirect_stdout
from pathlib import Path
from typing import Annotated

import typer

from gametools.cli.options import EpisodesOption, StepsOption, assignments
from gametools.cli.output import JsonFlag, command_line, print_json, stderr, stdout
from gametools.errors import InputError
from gametools.files import REPORT, locked
from gametools.progress import reporting


def command(
    scenario: Annotated[
        str, typer.Argument(help="A name from `gametools list`, a game file, or FILE.py:Class.")
    ],
    learner: Annotated[
        str | None,
        typer.Option(
            help="A name, FILE.py:Class, or one name a player, joined by commas.",
            show_default="the scenario's usual one, or tccla",
        ),
    ] = None,
    seeds: Annotated[int, typer.Option(min=1, max=10_000, help="How many seeds to run.")] = 1,
    first_seed: Annotated[int, typer.Option(min=0, help="The first of them.")] = 0,
    out: Annotated[
        Path | None,
        typer.Option(help="The folder to save in.", show_default="runs/SCENARIO-LEARNER"),
    ] = None,
    changes: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="NAME=VALUE", help="A setting; see `gametools list NAME`."),
    ] = None,
    episodes: EpisodesOption = None,
    steps: StepsOption = None,
    resume: Annotated[bool, typer.Option("--resume", help="Go on from what is there.")] = False,
    force: Annotated[
        bool, typer.Option("--force", help="Replace the runs that are there, once all is done.")
    ] = False,
    diagnostics: Annotated[bool, typer.Option(help="Record how learning converges.")] = True,
    threads: Annotated[
        int | None,
        typer.Option(min=1, help="Seeds at once.", show_default="as cores and memory allow"),
    ] = None,
    json: JsonFlag = False,
) -> None:
    """Train a learner on a scenario, save each seed, and print the equilibrium diagnostics."""
    from gametools.cli.run_summary import print_summary, seed_json
    from gametools.report.digest import digest
    from gametools.simulation.catalogue import Plan
    from gametools.studies.seeds import CURVE, IfExists, default_folder, run_seeds

    if resume and force:
        raise InputError("Choose one of --resume and --force.")
    lengths = {"episodes": episodes, "steps": steps}
    settings = assignments(changes) | {unit: n for unit, n in lengths.items() if n is not None}
    if_exists: IfExists = "resume" if resume else "replace" if force else "refuse"

    # What a user's own code prints must not end up among the JSON.
    with redirect_stdout(sys.stderr if json else sys.stdout), ExitStack() as held:
        plan = Plan.of(scenario, learner, settings)
        folder = out or default_folder(plan)
        held.enter_context(locked(folder))
        with _training_bar(plan.learner_name, seeds * plan.spec.length) as progress:
            results = run_seeds(
                plan,
                range(first_seed, first_seed + seeds),
                folder,
                lambda parts, run: (
                    seed_json(run),
                    digest(parts, run.seed == first_seed, place=run.seed - first_seed, path=folder),
                ),
                if_exists=if_exists,
                diagnostics=diagnostics,
                threads=threads,
                progress=progress,
            )
        digests = [own for _, own in results]
        figure, page = folder / CURVE, folder / REPORT
        with stderr.status("Writing the report"):
            # Imported only now, so that matplotlib's memory is not added to the runs'.
            from gametools.analysis.findings.topics import paragraphs
            from gametools.report.digest import subject_of
            from gametools.report.findings import findings
            from gametools.report.page import write_digests, write_learning_curve

            write_learning_curve(digests, figure)
            write_digests(digests, page)

    runs = [row | {"equilibria": d.multiplicity, "diagnostics": d.summary} for row, d in results]
    if json:
        about = {"scenario": plan.scenario_name, "learner": plan.learner_name}
        about |= {"unit": plan.spec.unit, "folder": str(folder), "report": str(page)}
        print_json(about | {"runs": runs, "findings": findings(digests)})
        return
    print_summary(plan, runs, paragraphs(subject_of(digests)))
    stdout.print(f"See the states with: {command_line('inspect', folder)}", soft_wrap=True)
    stdout.print(f"Learning curve: {figure}\nReport: {page}", soft_wrap=True)


@contextmanager
def _training_bar(learner: str, total: int) -> Iterator[Callable[[int, int], None]]:
    """One bar for all the seeds, and the function that tells it how far a seed is."""
    done: dict[int, int] = {}

    def progress(seed: int, amount: int) -> None:
        done[seed] = amount
        show(sum(done.copy().values()))  # Another seed's thread may add an entry meanwhile.

    try:
        with reporting(True, f"Training {learner}", total) as show:
            yield progress
    except KeyboardInterrupt:
        stderr.print("Stopped. To go on, run the same command with --resume, and no --force.")
        raise
