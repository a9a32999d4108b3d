"""`gametools inspect`: the states of a run or a Q-table, or one state's stage game."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from gametools.cli.equilibria import equilibria_json, print_equilibria
from gametools.cli.output import JsonFlag, print_json, print_parts, print_table, stderr, stdout
from gametools.cli.reading import ScenarioOption

if TYPE_CHECKING:
    from gametools.analysis.state_view import StateView
    from gametools.games.game import Game
    from gametools.games.stage_games import StageGames
    from gametools.simulation.run import Run
    from gametools.solvers.equilibrium import NashResult

_MOST_CELLS_TO_MIX = 27
_MOST_ACTIONS_SHOWN = 6


def command(
    path: Annotated[
        Path,
        typer.Argument(
            help="A run, a folder of runs, or a Q-table: a CSV file, or an .npz with `q` of shape "
            "(states, players, a1, ..., an) or with `q1`, `q2`, ... for each player."
        ),
    ],
    state: Annotated[
        str | None, typer.Option(help="Show this state, by number, name or part of a name.")
    ] = None,
    seed: Annotated[int | None, typer.Option(help="Which run of a folder; else the first.")] = None,
    sort: Annotated[
        str | None, typer.Option(help="List states only by visits, equilibria or path.")
    ] = None,
    most: Annotated[int, typer.Option(min=0, help="The most states or equilibria to list.")] = 10,
    tol: Annotated[float, typer.Option(help="Tolerance of pure equilibria, in payoff units.")] = 0,
    mixed: Annotated[
        bool | None,
        typer.Option(help="Find mixed equilibria too. By default, for two players or few cells."),
    ] = None,
    budget: Annotated[float, typer.Option(help="Seconds to look for mixed equilibria.")] = 5.0,
    scenario: ScenarioOption = None,
    json: JsonFlag = False,
) -> None:
    """List the states of a run or a Q-table, or show one stage game with its equilibria marked."""
    from gametools.analysis.selection import selection
    from gametools.analysis.state_view import view_state
    from gametools.analysis.states.lists import find_state, list_states, stage_games_of
    from gametools.simulation.open_path import open_source
    from gametools.simulation.run import Run

    source = open_source(path, seed, scenario)
    games, run = stage_games_of(source), source if isinstance(source, Run) else None
    about: dict[str, Any] = {"states": len(games), "tol": tol}
    if run:
        about |= {"scenario": run.scenario_name, "learner": run.learner_name}
        about |= {"seed": run.seed, "observed": run.observed}

    if state is None:
        lists = list_states(source, sort, most, tol)
        chosen = selection(run, tol=tol) if run else None
        if chosen and "path" in lists:
            lists["path"]["outcome"] = lists["path"]["state"].map(chosen.states["outcome"])
        if json:
            print_json(about | {"lists": lists, "selection": chosen and chosen.summary()})
            return
        _print_heading(path, run, len(games), tol)
        if chosen:
            print_parts(chosen.printed())
            stdout.print()
        if not run:
            _print_cautions(games, tol)
        if sort is None and len(games) <= most:
            del lists["visits"]  # It would list the same states again, and name no equilibria.
        print_parts(lists.printed())
        stdout.print("Add --state NUMBER to see a state's stage game.")
        return

    view = view_state(source, find_state(games, state), tol)
    solved = view.true["own"].game if view.true else view.game
    result = _mixed_equilibria(solved, mixed, budget)
    if json:
        print_json(about | _state_json(view, result))
        return
    _print_heading(path, run, len(games), tol)
    stdout.print(f"\n{view!r}\n", soft_wrap=True)
    if run:
        _print_team(view, run)
    if result:
        if view.true:
            stdout.print("In the true game, with the team's own policy after:")
        print_equilibria(solved, result, most)
    elif mixed is None:
        untried = "" if _is_known(solved) else " They rest on the untried cells' starting values."
        stdout.print(f"Add --mixed to look for mixed equilibria too.{untried}")


def _is_known(game: "Game") -> bool:
    return bool(game.played[game.legal_cells].all())


def _mixed_equilibria(game: "Game", wanted: bool | None, budget: float) -> "NashResult | None":
    from gametools.solvers.nash import nash

    if wanted is None:
        quick = len(game.shape) <= 2 or int(game.legal_cells.sum()) <= _MOST_CELLS_TO_MIX
        wanted = quick and _is_known(game)
    if not wanted:
        return None
    with stderr.status("Solving"):
        return nash(game, budget=budget)


def _state_json(view: "StateView", result: "NashResult | None") -> dict[str, Any]:
    from gametools.analysis.state_view import marked_cells

    game = view.game
    return {
        "state": view.state,
        "name": game.title,
        "players": game.players,
        "actions": game.actions,
        "payoffs": game.payoffs,
        "visits": game.visits,
        **marked_cells(view.marks),
        "legal": game.legal,
        "policy": view.policy,
        "target": view.target,
        "guidance_messages": view.guidance_messages,
        "true": {
            afterwards: {"payoffs": true.game.payoffs, **marked_cells(true.marks)}
            for afterwards, true in view.true.items()
        },
        "verdicts": view.verdicts,
        "mixed": None if result is None else equilibria_json(game, result),
    }


def _print_heading(path: Path, run: "Run | None", states: int, tol: float) -> None:
    from gametools.text.words import counted, printable

    name = f"{run.learner_name} on {run.scenario_name}, seed {run.seed}" if run else path.name
    stdout.print(f"{printable(name, 200)}: {counted(states, 'state')}.")
    if run and run.observed:
        stdout.print("This learner has no joint Q-table, so one was learned by watching it.")
    if tol:
        stdout.print(f"Pure equilibria are within {tol}.")


def _print_cautions(games: "StageGames", tol: float) -> None:
    """What the counts of a user's own table do not show."""
    from gametools.analysis.multiplicity import multiplicity

    if games.state_visits is None:
        stdout.print("There are no visit counts, so a cell that was never tried counts too.")
    if len(games) and (caution := multiplicity(games, tol).by_construction):
        stdout.print(caution)


def _print_team(view: "StateView", run: "Run") -> None:
    from gametools.games.joint_actions import action_names
    from gametools.learners.tccla import PreferenceLearner
    from gametools.text.words import printable

    if isinstance(run.learner, PreferenceLearner):
        stdout.print("Preferences: each player's chance of each action")
    elif "joint_policy" in run.details:
        stdout.print("Policy: each player's chance of each action, in a draw that they share")
    else:
        stdout.print("Policy: each player's chance of each action, with exploration off")
    first, *others = _policy_rows(view)
    print_table(first, others)
    if view.guidance_messages is None:
        return
    if view.target is None:
        stdout.print("The manager has held no target here.")
    else:
        names = ", ".join(map(printable, action_names(view.game.actions, view.target)))
        stdout.print(f"The manager's latest target is ({names}).")
    stdout.print(f"Guidance messages sent in this state: {view.guidance_messages:,}.\n")


def _policy_rows(view: "StateView") -> list[list[str]]:
    """Each player's legal actions with their chances: the likeliest, if there are many."""
    from gametools.text.words import printable

    game, rows = view.game, []
    for player, chances in enumerate(view.policy or ()):
        legal = game.legal_actions[player]
        shown = sorted(sorted(legal, key=lambda k: -chances[k])[:_MOST_ACTIONS_SHOWN])
        row = [f"{printable(game.actions[player][k])} {chances[k]:.3f}" for k in shown]
        if left_out := len(legal) - len(shown):
            row.append(f"and {left_out:,} more")
        rows.append([printable(game.players[player], 120), *row])
    width = max(map(len, rows))
    return [row + [""] * (width - len(row)) for row in rows]
