"""One game in LaTeX: its marked table, and its equilibria."""

import math
import re
from collections.abc import Iterator, Mapping
from fractions import Fraction
from typing import Any

import numpy as np

from gametools.analysis.state_view import pure_marks
from gametools.arrays import Bools
from gametools.errors import InputError
from gametools.exact import Number
from gametools.games.game import Game
from gametools.games.joint_actions import JointAction, action_names
from gametools.solvers.correlated import CorrelatedEquilibrium
from gametools.solvers.equilibrium import NashResult
from gametools.solvers.equilibrium.single import Strategy
from gametools.solvers.equilibrium.words import count_text
from gametools.solvers.nash import nash
from gametools.text.markup import SHRINK_TO_FIT, latex_text
from gametools.text.numbers import exact_text
from gametools.text.words import shape_text

MOST_ACTIONS = 30
MOST_CELLS = 2_500
LISTED = 100
_WIDEST = 55  # Characters in a row that surely fits between an article's margins.


def solved_latex(game: Game, tol: Number, budget: float) -> str:
    """What `Game.to_latex` returns."""
    check_fits(game)
    return game_latex(game, pure_marks(game, tol), nash(game, budget=budget), tol)


def check_fits(game: Game) -> None:
    """Refuse a game whose table no page could hold."""
    shape = game.legal_subgame.shape
    if max(shape) > MOST_ACTIONS or math.prod(shape) > MOST_CELLS:
        raise InputError(
            f"A LaTeX table has room for {MOST_ACTIONS} actions a player and {MOST_CELLS:,} cells, "
            f"not {shape_text(shape)}. Keep some of the actions with game.subgame(kept)."
        )


def game_latex(
    game: Game, marks: Mapping[str, Bools], result: NashResult, tol: Number, most: int = LISTED
) -> str:
    """The tables, a key to their marks, and the first `most` equilibria."""
    title = [rf"\textbf{{{latex_text(game.title)}}}"] * bool(game.title)
    # The first two players choose the row and the column, and the others choose the table.
    others = [own.tolist() for own in game.legal_actions[2:]]
    tables = [
        _table(game, marks, tuple(own[k] for own, k in zip(others, choice, strict=True)))
        for choice in np.ndindex(*map(len, others))
    ]
    body = "\n\n\\medskip\n".join([*title, *tables, rf"{{\small {_key(game, marks, tol)}\par}}"])
    lines = [r"% This needs \usepackage{graphicx}."] * (SHRINK_TO_FIT in body)
    return "\n".join([*lines, r"\begin{center}", body, r"\end{center}", *_equilibria(result, most)])


def correlated_latex(found: CorrelatedEquilibrium, title: str) -> str:
    """A paragraph with the joint actions that the mediator draws, and the payoffs."""
    draws = [
        f"({', '.join(map(latex_text, action_names(found.game.actions, cell)))}) with "
        f"probability ${_number(float(chance))}$"
        for cell, chance in np.ndenumerate(found.distribution)
        if chance > 0
    ]
    return rf"\noindent {latex_text(title)}: {'; '.join(draws)}. {_payoffs(found.payoffs)}"


def _table(game: Game, marks: Mapping[str, Bools], others: JointAction) -> str:
    players = [latex_text(name) for name in game.players]
    actions = [[latex_text(name) for name in own] for own in game.actions]
    alone = len(players) == 1
    columns: list[JointAction] = [()] if alone else [(k,) for k in game.legal_actions[1].tolist()]
    labels = ["Payoff"] if alone else [actions[1][k] for (k,) in columns]
    rows = [
        [actions[0][row], *(_cell(game, marks, (row, *column, *others)) for column in columns)]
        for row in game.legal_actions[0].tolist()
    ]
    rule = rf"\\ \cline{{2-{len(columns) + 1}}}"
    above = [f"{players[k]}: {actions[k][own]}" for k, own in enumerate(others, start=2)]
    lines = [r"{\renewcommand{\arraystretch}{1.4}%"]
    lines.append(rf"\begin{{tabular}}{{r|{'c|' * len(columns)}}}")
    for name in [*above, *players[1:2]]:
        lines.append(
            _unruled("r", "") + rf" & \multicolumn{{{len(columns)}}}{{c}}{{\emph{{{name}}}}} \\"
        )
    headings = [_unruled("r", rf"\emph{{{players[0]}}}"), *(_unruled("c", own) for own in labels)]
    lines += [f"{' & '.join(row)} {rule}" for row in [headings, *rows]]
    table = "\n".join([*lines, r"\end{tabular}}"])
    spanning = max(map(_width, [*above, *players[1:2], ""])) + _width(players[0])
    widths = [max(map(_width, own)) for own in zip([players[0], *labels], *rows, strict=True)]
    return f"{SHRINK_TO_FIT}\n{table}}}" if max(sum(widths), spanning) > _WIDEST else table


def _unruled(alignment: str, text: str) -> str:
    return rf"\multicolumn{{1}}{{{alignment}}}{{{text}}}"


def _width(latex: str) -> int:
    """Roughly, the characters that an entry takes, with its margins."""
    return 2 + len(re.sub(r"\\[a-z]+|[\\${}^ ]", "", latex))


def _cell(game: Game, marks: Mapping[str, Bools], joint: JointAction) -> str:
    """The payoffs, each underlined if it is the player's best against the others' actions."""
    if not game.played[joint]:
        return "?"
    texts = []
    for player, own in enumerate(game.payoffs):
        choices: Any = (*joint[:player], game.legal_actions[player], *joint[player + 1 :])
        is_best = own[joint] == own[choices][game.played[choices]].max()
        texts.append(rf"\underline{{{_number(own[joint])}}}" if is_best else _number(own[joint]))
    letters = "".join(label[0] for label, mask in marks.items() if mask[joint])
    return "$" + r",\ ".join(texts) + rf"\;{{}}^{{\mathrm{{{letters}}}}}" * bool(letters) + "$"


def _key(game: Game, marks: Mapping[str, Bools], tol: Number) -> str:
    key = ", ".join(f"{label[0]} = {label}" for label in marks)
    key += f", within ${_number(tol)}$." if tol else "."
    key += " Best responses are underlined."
    if not game.played[game.legal_cells].all():
        key += " A cell with ? is untried: the marks ignore it, and the list below takes its value"
        key += " as given."
    return key


def _equilibria(result: NashResult, most: int) -> Iterator[str]:
    yield rf"\noindent Nash: {latex_text(count_text(result))}"
    if shown := result.equilibria[:most]:
        yield r"\begin{enumerate}\raggedright"
        for strategies, payoffs, _ in shown:
            parts = [
                f"{latex_text(player)}: {_strategy(own, actions)}."
                for own, (player, actions) in zip(strategies, result.names, strict=True)
            ]
            yield rf"\item {' '.join(parts)} {_payoffs(payoffs)}"
        yield r"\end{enumerate}"
    if len(shown) < len(result):
        yield f"{len(result) - len(shown):,} more are left out."
    elif sets := [own.members for own in result.maximal_subsets or () if len(own.members) > 1]:
        groups = (rf"$\{{{', '.join(str(k + 1) for k in members)}\}}$" for members in sets)
        yield f"Any mixture within one of these sets is an equilibrium too: {', '.join(groups)}."


def _strategy(strategy: Strategy, actions: tuple[str, ...]) -> str:
    used = [(latex_text(name), p) for name, p in zip(actions, strategy, strict=True) if p]
    if len(used) == 1:
        return used[0][0]
    return ", ".join(f"{name}~(${_number(chance, as_ratio=True)}$)" for name, chance in used)


def _payoffs(payoffs: tuple[Fraction | float, ...]) -> str:
    return f"Payoffs:~{', '.join(f'${_number(own)}$' for own in payoffs)}."


def _number(number: Fraction | float, *, as_ratio: bool = False) -> str:
    """`exact_text`, for maths mode."""
    text = exact_text(number, as_ratio=as_ratio).replace("~", r"{\approx}")
    text = re.sub(r"(\d+)/(\d+)", r"\\frac{\1}{\2}", text)
    text = re.sub(r"e\+?(-?\d+)", r"\\times10^{\1}", text)
    return f"{{{text}}}" if "-" in text else text  # Braces make the minus a sign.
