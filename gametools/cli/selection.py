"""What the selection rules choose in one game, and its basins, as `gametools solve` shows them."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple

import typer

from gametools.cli.output import print_table

if TYPE_CHECKING:
    import pandas as pd

    from gametools.games.game import Game
    from gametools.solvers.equilibrium import NashResult
    from gametools.solvers.selection.rules import Selection

SelectOption = Annotated[
    list[str] | None,
    typer.Option(
        "--select",
        metavar="RULE",
        help="Also say which equilibria a rule chooses: logit, tracing, alpha-rank, "
        "stochastic-stability, payoff-dominance, risk-dominance, undominated, welfare, convention, "
        "entropy, or all. Repeat it for more.",
    ),
]
BasinsFlag = Annotated[
    bool, typer.Option("--basins", help="Also say where simple dynamics lead from a random start.")
]


class Selected(NamedTuple):
    """What was asked for with `--select` and `--basins`."""

    by_rule: "list[Selection]"
    basins: "pd.DataFrame | None"

    def as_json(self) -> dict[str, Any]:
        """For `print_json`. Nothing, if nothing was asked for."""
        chosen = {
            one.rule: {"equilibria": [e._asdict() for e in one], "complete": one.complete}
            for one in self.by_rule
        }
        basins = {} if self.basins is None else {"basins": self.basins.to_dict("records")}
        return ({"selected": chosen} if chosen else {}) | basins

    def show(self) -> None:
        """Print a table of the choices, and one of the basins."""
        from gametools.text.numbers import percent_text
        from gametools.text.words import printable

        if self.by_rule:
            some = ", of those that were found"
            chosen = [[one.rule, one.text + some * (not one.complete)] for one in self.by_rule]
            print_table(["Rule", "Chooses"], chosen)
        if self.basins is not None:
            names = {"best_response": "By best response", "replicator": "By the replicator"}
            shares = self.basins.set_index("actions").filter(names).rename(columns=names)
            rows = [
                [printable(sink, 60), *map(percent_text, own)] for sink, *own in shares.itertuples()
            ]
            print_table(["From a random start, play ends at", *shares.columns], rows)


def checked_rules(given: Sequence[str] | None) -> list[str]:
    """The rules that were named, with "all" spelt out."""
    from gametools.errors import look_up
    from gametools.solvers.selection.rules import RULES

    known = {rule: (rule,) for rule in RULES} | {"all": RULES}
    named = (rule for name in given or () for rule in look_up("selection rule", name, known))
    return list(dict.fromkeys(named))


def selected(game: "Game", result: "NashResult", rules: Sequence[str], basins: bool) -> Selected:
    """Apply each rule to the equilibria that were found."""
    import gametools as gt

    by_rule = [gt.select(game, rule, result) for rule in rules]
    return Selected(by_rule, gt.basins(game) if basins else None)
