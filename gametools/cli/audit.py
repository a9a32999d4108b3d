"""`gametools audit`: whether policies that were trained anywhere are at an equilibrium."""

import sys
from contextlib import redirect_stdout
from functools import partial
from inspect import signature
from pathlib import Path
from typing import Annotated, Any

import typer

from gametools.cli.options import assignments
from gametools.cli.output import JsonFlag, print_json, print_table, stderr, stdout
from gametools.errors import InputError


def command(
    scenario: Annotated[str, typer.Argument(help="Anything that `gametools run` takes.")],
    policies: Annotated[
        list[str] | None,
        typer.Argument(
            help="FILE.py:name of a function from an observation to an action or probabilities, "
            "a .npy table of those, or `uniform`: one for all, or one each. Or a run's folder."
        ),
    ] = None,
    values: Annotated[
        list[str] | None,
        typer.Option(
            metavar="FILE",
            help="Q-values of a player's own actions, as FILE.py:name or a .npy table. Repeat the "
            "option for each player. Without policies, each plays their best action.",
        ),
    ] = None,
    budget: Annotated[
        int | None, typer.Option(help="The most steps of the environment.", show_default="200,000")
    ] = None,
    seed: Annotated[int, typer.Option(min=0, help="The same seed gives the same audit.")] = 0,
    changes: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="NAME=VALUE", help="A setting, such as discount=0.9."),
    ] = None,
    rules: Annotated[bool, typer.Option(help="Be exact where the rules fit in tables.")] = True,
    players: Annotated[
        list[str] | None,
        typer.Option("--player", metavar="NAME", help="Seek a response only for these players."),
    ] = None,
    rewards: Annotated[
        str, typer.Option(help="Count each player's own, their sum or their mean.")
    ] = "own",
    states: Annotated[int | None, typer.Option(min=0, help="How many states to examine.")] = None,
    out: Annotated[Path, typer.Option(help="The page to write.")] = Path("audit.html"),
    json: JsonFlag = False,
) -> None:
    """Test whether any player gains by leaving their policy, and write a report."""
    from gametools.analysis.audit import audit
    from gametools.analysis.unavailable import Unavailable
    from gametools.games.policy.observations import observation_lines
    from gametools.report.page import write_report

    if out.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"--out must name an .html file, not {out}.")
    if not policies and not values:
        raise InputError("Name the policies, as FILE.py:name or `uniform`, or give --values.")
    settings: dict[str, Any] = assignments(changes)
    if taken := [name for name in settings if name in signature(audit).parameters]:
        raise InputError(f"{taken[0]} is no setting of the scenario. See gametools audit --help.")
    # What a user's own code prints must not end up among the JSON.
    with redirect_stdout(sys.stderr if json else sys.stdout):
        team, beliefs = _loaded(policies), _loaded(values)
        found = audit(
            scenario,
            team,
            seed,
            values=beliefs,
            budget=budget,
            use_rules=rules,
            players=players or None,
            rewards=rewards,  # type: ignore[arg-type]
            states=states,
            **settings,
        )
    if not json:  # Before the page, so that a path that cannot be written loses nothing.
        stdout.print(f"{found!r}\n", soft_wrap=True)
        table = found.gains[["value", "lower", "upper"]]
        print_table(["Player", "Value", "Gains at least", "And at most"], table.itertuples())
        if (table["upper"] == float("inf")).any():
            stdout.print("∞ means that no upper bound is known: a better response may gain more.")
    with stderr.status("Writing the report"):
        write_report(found, out)
    if not json:
        stdout.print(f"Report: {out}", soft_wrap=True)
        return
    about = {"scenario": found.scenario_name, "seed": seed, "steps": found.steps, "report": out}
    results = {
        "findings": [text for _, text in found.findings()],
        "diagnostics": found.summary(),
        "exploitability": found.exploitability.summary(),
        "gains": found.gains.reset_index(),
        "situations": found.situations.drop(columns="observation").assign(
            shown=found.situations["shown"].map(observation_lines)
        ),
        "states": None if isinstance(found.states, Unavailable) else found.states,
    }
    print_json(about | results)


def _loaded(references: list[str] | None) -> Any:
    """One reference may stand for every player, or name a list or a dict with one for each."""
    from gametools.games.policy.calls import table_row

    if not references:
        return None
    found = list(map(_one, references))
    if len(found) > 1:
        return found
    return partial(table_row, found[0]) if references[0].lower().endswith(".npy") else found[0]


def _one(reference: str) -> Any:
    import numpy as np

    from gametools.simulation.open_path import open_source
    from gametools.simulation.user_files import Definition

    if Path(reference).is_dir():
        return open_source(reference)
    if reference.lower().endswith(".npy"):
        try:
            return np.load(reference)
        except (ValueError, EOFError):
            raise InputError(f"{reference} is not a NumPy array of numbers.") from None
    return Definition.at(reference).value() if set(reference) & set(".:") else reference
