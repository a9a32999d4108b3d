"""`gametools solve`: every equilibrium of one game. `markov.py` takes over for a Markov game."""

from typing import Annotated, Any

import typer

from gametools.cli import markov
from gametools.cli.equilibria import LISTED, equilibria_json, print_correlated, print_equilibria
from gametools.cli.output import JsonFlag, print_json, stderr, stdout
from gametools.cli.reading import SheetOption, TeamFlag, ZeroSumFlag, kind_of
from gametools.cli.selection import BasinsFlag, SelectOption, checked_rules, selected
from gametools.errors import InputError


def command(
    context: typer.Context,
    source: Annotated[
        str,
        typer.Argument(
            metavar="FILE_OR_NAME",
            help="An .nfg, .json, .csv, .xlsx, .npy or .npz file, or a built-in game such as "
            "stag-hunt. Or a scenario, such as grid-game-2, or a saved Markov game.",
        ),
    ],
    method: Annotated[
        str,
        typer.Option(
            help="Two players: vertex-enumeration, support-enumeration, lemke-howson or minimax."
        ),
    ] = "auto",
    label: Annotated[int | None, typer.Option(help="The label that lemke-howson drops.")] = None,
    budget: Annotated[float, typer.Option(help="Seconds to look for equilibria.")] = 10.0,
    tol: Annotated[
        float, typer.Option(help="Tolerance of the Nash, Pareto and CoopE marks, in payoff units.")
    ] = 0.0,
    objective: Annotated[
        str | None,
        typer.Option(
            "--correlated",
            metavar="OBJECTIVE",
            help="Also find the correlated equilibrium that is best by welfare, egalitarian, "
            "entropy, or a player's name.",
        ),
    ] = None,
    coarse: Annotated[
        bool, typer.Option("--coarse", help="Make the correlated equilibrium a coarse one.")
    ] = False,
    select: SelectOption = None,
    basins: BasinsFlag = False,
    most: Annotated[int, typer.Option(min=0, help="The most equilibria to print.")] = LISTED,
    zero_sum: ZeroSumFlag = False,
    team: TeamFlag = False,
    sheet: SheetOption = None,
    latex: Annotated[bool, typer.Option("--latex", help="Print LaTeX, and nothing else.")] = False,
    changes: markov.SetOption = None,
    count: markov.CountOption = "1",
    pure: markov.PureFlag = False,
    near: markov.NearOption = None,
    epsilon: markov.EpsilonOption = 0.0,
    seed: markov.SeedOption = 0,
    max_states: markov.MaxStatesOption = None,
    json: JsonFlag = False,
) -> None:
    """Show one game, with its pure Nash, Pareto and CoopE cells marked, and every equilibrium.

    For a scenario or a saved Markov game, find stationary equilibria.
    """
    if markov.is_markov(context):
        markov.solve_markov(
            source,
            changes,
            count=count,
            pure=pure,
            near=near,
            epsilon=epsilon,
            basins=basins,
            budget=budget,
            seed=seed,
            max_states=max_states,
            most=most,
            json=json,
        )
        return
    import gametools as gt
    from gametools.analysis.latex import check_fits, correlated_latex, game_latex
    from gametools.analysis.state_view import marked_cells, pure_marks
    from gametools.formats.game_files import find_game
    from gametools.games.display import game_text

    if coarse and objective is None:
        raise InputError("--coarse needs an objective too, as in --correlated welfare.")
    if latex and json:
        raise InputError("Give --latex or --json, not both.")
    if latex and (select or basins):
        raise InputError("--select and --basins have no LaTeX form. Leave out --latex.")
    rules = checked_rules(select)
    game = find_game(source, kind=kind_of(zero_sum, team), sheet=sheet)
    if latex:
        check_fits(game)
    with stderr.status("Solving"):
        marks = pure_marks(game, tol)
        mediated = None if objective is None else gt.correlated(game, objective, coarse=coarse)
        result = gt.nash(game, method=method, budget=budget, label=label)
        chosen = selected(game, result, rules, basins)

    if json:
        data: dict[str, Any] = {"title": game.title, "players": game.players}
        data |= {"actions": game.actions, "tol": tol}
        data |= marked_cells(marks) | equilibria_json(game, result) | chosen.as_json()
        if mediated is not None:
            fields = {name: value for name, value in vars(mediated).items() if name != "game"}
            data["correlated"] = {"objective": objective, "coarse": coarse} | fields
        print_json(data)
        return
    mediated_title = (
        f"{'Coarse correlated' if coarse else 'Correlated'} equilibrium, best by {objective}"
    )
    if latex:
        print(game_latex(game, marks, result, tol, most))
        if mediated is not None:
            print(f"\n{correlated_latex(mediated, mediated_title)}")
        return
    stdout.print(game_text(game, marks), soft_wrap=True)
    if tol:
        stdout.print(f"The marks allow a tolerance of {tol}. The equilibria below allow none.")
    stdout.print()
    print_equilibria(game, result, most)
    chosen.show()
    if mediated is not None:
        print_correlated(mediated, mediated_title)
