"""A game's mixed and correlated equilibria, as the commands print them."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from gametools.cli.output import print_parts, print_table, stdout, table_fits

if TYPE_CHECKING:
    from gametools.games.game import Game
    from gametools.solvers.correlated import CorrelatedEquilibrium
    from gametools.solvers.equilibrium import Equilibrium, NashResult
    from gametools.solvers.equilibrium.listed import EquilibriumList, NashSubset

LISTED = 100
_LISTED_CONTINUA = 20
_MOST_FOR_SUBSETS = 1000  # Finding subsets has no budget, and can take exponential time.


def print_equilibria(game: "Game", result: "NashResult", most: int = LISTED) -> None:
    """Say how complete the list is, and show its first `most` equilibria, played ones first."""
    from gametools.solvers.equilibrium.words import continua_shown, count_text, undecided_text

    stdout.print(f"Nash: {count_text(result)}")
    places = sorted(range(len(result)), key=lambda place: not _is_played(game, result[place]))
    _print_rows(game, result, places[:most])
    if most < len(result):
        stdout.print(f"{len(result) - most:,} more are left out. --json lists them all.")
    elif mixable := [subset for subset in _subsets(result) or () if len(subset.members) > 1]:
        groups = " ".join(f"{{{', '.join(map(str, subset.members))}}}" for subset in mixable)
        stdout.print(f"Any mixture within one of these sets is an equilibrium too: {groups}")
    if result.continua and most:
        title, points, shown = continua_shown(result, min(most, _LISTED_CONTINUA))
        stdout.print(title)
        _print_rows(game, points, shown)
    if result.undecided:
        stdout.print(undecided_text(result))


def _print_rows(game: "Game", result: "EquilibriumList", places: Sequence[int]) -> None:
    from gametools.solvers.equilibrium.words import equilibrium_rows

    headings, *rows = equilibrium_rows(result, places)
    headings[0] = "#"
    if game.visits is not None:
        headings.append("Cells")
        for row, place in zip(rows, places, strict=True):
            row.append("played" if _is_played(game, result[place]) else "untried")
    if rows and not table_fits(headings, rows):
        headings, rows = _stacked(headings, rows, [result[place] for place in places])
    if places:
        stdout.print()
        print_table(headings, rows)


def _stacked(
    headings: list[str], rows: list[list[str]], equilibria: "list[Equilibrium]"
) -> tuple[list[str], list[list[str]]]:
    """A narrower table, in which each player of a mixed equilibrium has a line."""
    from gametools.text.numbers import exact_text

    count = len(equilibria[0].strategies)
    players, lines = headings[1 : 1 + count], []
    for (place, *texts), equilibrium in zip(rows, equilibria, strict=True):
        strategies, (payoffs, *notes) = texts[:count], texts[count:]
        first, *others = zip(players, strategies, map(exact_text, equilibrium.payoffs), strict=True)
        if equilibrium.is_pure:
            first, others = ("all", ", ".join(strategies), payoffs), []
        lines += [[place, *first, *notes], *(["", *other] for other in others)]
    return ["#", "Player", "Strategy", "Payoff", *headings[2 + count :]], lines


def equilibria_json(game: "Game", result: "NashResult") -> dict[str, Any]:
    """The whole result, for `print_json`. Components and subsets list places in `equilibria`."""
    subsets = _subsets(result)

    def entry(equilibrium: "Equilibrium") -> dict[str, Any]:
        played = None if game.visits is None else _is_played(game, equilibrium)
        return equilibrium._asdict() | {"played": played}

    return {
        "equilibria": list(map(entry, result)),
        "continua": list(map(entry, result.continua)),
        "undecided": result.undecided,
        "complete": result.complete,
        "settled": result.settled,
        "reason": result.reason,
        "components": result.components,
        "maximal_subsets": None if subsets is None else [subset.members for subset in subsets],
    }


def print_correlated(found: "CorrelatedEquilibrium", title: str) -> None:
    """Show what each player expects, and the joint actions that the mediator draws."""
    from gametools.text.numbers import exact_text

    stdout.print(f"{title}: payoffs {', '.join(map(exact_text, found.payoffs))}.\n")
    print_parts(found.draws(None))


def _subsets(result: "NashResult") -> "tuple[NashSubset, ...] | None":
    return result.maximal_subsets if len(result) <= _MOST_FOR_SUBSETS else None


def _is_played(game: "Game", equilibrium: "Equilibrium") -> bool:
    """Whether every joint action that the equilibrium uses was tried."""
    import numpy as np

    cells: Any = (..., *np.ix_(*equilibrium.supports))
    return game.visits is None or bool(game.visits[cells].all())
