"""`gametools solve` on a scenario or a saved Markov game: its stationary equilibria."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from gametools.cli.options import assignments
from gametools.cli.output import print_json, stdout
from gametools.errors import InputError, unknown

if TYPE_CHECKING:
    from gametools.analysis.equilibria.table import EquilibriumTable
    from gametools.solvers.markov.equilibria.result import MarkovEquilibria

_PANEL = "For a scenario or a Markov game"
_OWN_OPTIONS = "changes", "count", "pure", "near", "epsilon", "seed", "max_states"
_SHARED_OPTIONS = "source", "budget", "basins", "most", "json"
_SHOWN_IN_FULL, _SHOWN_STATES = 5, 20

SetOption = Annotated[
    list[str] | None,
    typer.Option(
        "--set",
        metavar="NAME=VALUE",
        help="A setting of the scenario. recall=1 repeats a single game, with memory.",
        rich_help_panel=_PANEL,
    ),
]
CountOption = Annotated[
    str,
    typer.Option(metavar="N|all", help="How many equilibria to look for.", rich_help_panel=_PANEL),
]
PureFlag = Annotated[
    bool, typer.Option("--pure", help="Keep to pure equilibria.", rich_help_panel=_PANEL)
]
NearOption = Annotated[
    Path | None,
    typer.Option(metavar="RUN", help="Start from this saved run's policy.", rich_help_panel=_PANEL),
]
EpsilonOption = Annotated[
    float,
    typer.Option(help="Find those of players who explore this often.", rich_help_panel=_PANEL),
]
SeedOption = Annotated[
    int, typer.Option(min=0, help="For the random starts.", rich_help_panel=_PANEL)
]
MaxStatesOption = Annotated[
    int | None,
    typer.Option(min=1, help="Raise the limit on a scenario's states.", rich_help_panel=_PANEL),
]


def is_markov(context: typer.Context) -> bool:
    """Whether `solve` was given a Markov game. Options for the other kind of game are refused."""
    source = context.params["source"]
    markov = bool(context.params["changes"]) or is_scenario(source)
    for option in context.command.params:
        origin = context.get_parameter_source(option.name or "")
        if option.name in _SHARED_OPTIONS or origin is None or origin.name == "DEFAULT":
            continue
        if markov and option.name not in _OWN_OPTIONS:
            raise InputError(f"{option.opts[0]} is for a single game, not for a Markov game.")
        if not markov and option.name in _OWN_OPTIONS:
            raise InputError(
                f"{option.opts[0]} is for a Markov game, and {source} is a single game. "
                "To repeat it with memory, add --set recall=1."
            )
    return markov


def solve_markov(
    source: str,
    changes: list[str] | None,
    *,
    count: str,
    pure: bool,
    near: Path | None,
    epsilon: float,
    basins: bool,
    budget: float,
    seed: int,
    max_states: int | None,
    most: int,
    json: bool,
) -> None:
    import sys
    from contextlib import redirect_stdout

    import gametools as gt
    from gametools.analysis.listed_equilibria import listed_table
    from gametools.settings import as_number, configure
    from gametools.simulation.catalogue import find
    from gametools.simulation.open_path import run_folders

    wanted = None if count.lower() == "all" else as_number("--count", count, int)
    settings = {name.replace("-", "_"): value for name, value in assignments(changes).items()}
    with redirect_stdout(sys.stderr):  # What a user's own code prints is no part of the answer.
        scenario = configure(find("scenario", source)[1], settings)
        model = gt.markov_game(scenario, max_states=max_states)
        folders = [] if near is None else run_folders(near)
        run = gt.load_run(folders[0]) if folders else None
        found = gt.markov_equilibria(model, wanted, pure, run, budget, epsilon=epsilon, seed=seed)
        shown = found.equilibria[: max(most, 1)]
        runs = map(gt.load_run, folders)
        table = listed_table(shown, runs, insists=basins) if shown else None
    if json:
        names = [model.name(state) for state in range(len(model))]
        about = {"players": model.players, "actions": model.actions, "states": names}
        print_json(about | {"discount": model.discount} | _as_data(found, table))
        return
    stdout.print(repr(model).strip("<>").replace("MarkovGame", "Markov game"))
    if run and found:
        stdout.print(
            f"The search began at the policy of seed {run.seed}. Of those found, the first is most "
            "like it, but may be far from it."
        )
    _print(found, table, most)
    if len(found) == wanted and not found.complete:
        stdout.print("\nAdd --count all to look for more equilibria.")


def is_scenario(source: str) -> bool:
    """Whether this names a scenario or a saved Markov game."""
    from gametools.formats.markov_files import holds_markov_game
    from gametools.games.classics import CLASSICS

    path = Path(source)
    if source.lower() in CLASSICS:
        return False
    if path.is_file():
        return holds_markov_game(path)
    if path.suffix or len(path.parts) > 1 or ":" in source:
        return ":" in source.removeprefix(path.drive)
    from gametools.simulation.catalogue import built_in

    if source not in built_in("scenario") and not path.exists():
        raise unknown("game", source, dict.fromkeys([*CLASSICS, *built_in("scenario")]))
    return source in built_in("scenario")


def _as_data(found: "MarkovEquilibria", table: "EquilibriumTable | None") -> dict[str, Any]:
    fields = "start_values", "regret", "is_pure", "policy", "values"
    listed = [{name: getattr(each, name) for name in fields} for each in found]
    return {
        "epsilon": found.epsilon,
        "complete": found.complete,
        "reason": found.reason,
        "equilibria": listed,
        "table": table.to_pandas().to_dict("records") if table else [],
    }


def _print(found: "MarkovEquilibria", table: "EquilibriumTable | None", most: int) -> None:
    from gametools.text.tables import as_text

    parts = [found.headline, *(table.printed() if table and most else ())]
    parts += [f"Left out: {len(found) - most:,} more."] * (len(found) > most > 0)
    stdout.print(as_text(parts), soft_wrap=True)
    shown = found.equilibria[: min(most, _SHOWN_IN_FULL)]
    for place, each in enumerate(shown):
        stdout.print(f"\n{place}: {as_text(each.printed(_SHOWN_STATES))}", soft_wrap=True)
    if shown and (len(shown) < len(found) or (~shown[0].model.terminal).sum() > _SHOWN_STATES):
        stdout.print("\nWith --json you get every equilibrium's play in every state.")
