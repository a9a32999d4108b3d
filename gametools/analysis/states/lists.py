"""Which states of a run or a table are worth a look."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from gametools.arrays import Ints
from gametools.errors import InputError, unknown
from gametools.exact import Number
from gametools.games.joint_actions import (
    action_names,
)
from gametools.games.stage_games import StageGames
from gametools.simulation.play.replay import greedy_path
from gametools.simulation.run import Run
from gametools.solvers.counts import CONCEPTS, Kinds, count_equilibria, solve_played
from gametools.solvers.pure.tolerance import checked_tolerance
from gametools.text import search
from gametools.text.labels import short_labels
from gametools.text.tables import Printed, TextPart, text_table
from gametools.text.words import one_line, printable

ORDERS = "visits", "equilibria", "path"
_MOST_MATCHES = 10  # That an error lists.
_MOST_NAMED = 2  # Of a state's equilibria.
_TITLES = {
    "visits": "Most visited",
    "equilibria": "Most pure Nash equilibria",
    "path": "Along the greedy path",
}
_COLUMNS = {
    "state": "State",
    "visits": "Visits",
    "pure_nash": "Pure Nash",
    "pareto": "Pareto",
    "coope": "CoopE",
    "equilibria": "Pure Nash at",
    "plays": "Plays",
    "outcome": "Which is",
    "name": "Meaning",
}


class StateLists(Printed, dict[str, pd.DataFrame]):
    """A pandas table for each order, under the order's name."""

    def printed(self) -> list[TextPart]:
        has_visits = any("visits" in table for table in self.values())
        parts: list[TextPart] = [
            "Counts are of the table's equilibria among the cells that were played."
        ] * has_visits
        titles = _TITLES if has_visits else _TITLES | {"visits": "First states"}
        for order, table in self.items():
            shown = table.filter(_COLUMNS).fillna("").astype({"state": str})
            if (shown["name"] == "state " + shown["state"]).all():
                shown = shown.drop(columns="name")
            rows = shown.map(lambda one: printable(one, 120) if isinstance(one, str) else one)
            headings = [_COLUMNS[name] for name in shown]
            parts += [titles[order], *text_table(headings, rows.itertuples(index=False), None)]
        return parts


def stage_games_of(source: Run | StageGames) -> StageGames:
    return source.stage_games if isinstance(source, Run) else source


def list_states(
    source: Run | StageGames, order: str | None = None, most: int = 10, tol: Number = 0
) -> StateLists:
    """List the states that are worth a look, with their counts of played equilibria.

    Args:
        source: A run or a table.
        order: "visits" lists the most visited states, and "equilibria" those with the most pure
            Nash equilibria, of which it names two. "path" follows a run's greedy policy from the
            start, until a state repeats. By default, each of them that is possible.
        most: The length of the first two lists.
        tol: A difference of up to this much, in payoff units, counts as a tie.

    Returns:
        A pandas table for each order, under the order's name.

    Example:
        >>> lists = gt.list_states(gt.simulate("expedition", episodes=10))
        >>> list(lists), lists["path"]["state"].tolist()
        (['visits', 'equilibria', 'path'], [0, 1, 2])
    """
    games = stage_games_of(source)
    has_rules = isinstance(source, Run) and source.scenario is not None
    if order is not None and order not in ORDERS:
        raise unknown("order", order, ORDERS)
    if order == "path" and not has_rules:
        raise InputError("The greedy path needs the scenario's model, which is not at hand.")
    counts = count_equilibria(games, tol)
    visits = np.zeros(len(games)) if games.state_visits is None else games.state_visits
    lists = StateLists()
    if order in (None, "visits"):
        lists["visits"] = _rows(games, np.argsort(-visits, kind="stable")[:most], counts)
    if order in (None, "equilibria"):
        ranked = np.lexsort((-visits, -counts["pure_nash"].played))
        lists["equilibria"] = _rows(games, ranked[:most], counts)
    if order in (None, "path") and isinstance(source, Run) and has_rules:
        lists["path"] = _path(source, counts)
    if "equilibria" in lists:
        table = lists["equilibria"]
        table["equilibria"] = [_equilibria(games, state, tol) for state in table["state"]]
    return lists


def find_state(games: StageGames, wanted: str) -> int:
    """The state that best matches a name, a part of a name or a number, as the report searches.

    Raises `InputError` if no state matches, or if several match equally well.
    """
    if not len(games):
        raise InputError("The table has no states.")
    number = search.number_in(wanted)
    if number is not None and number < len(games) and not isinstance(games.states, tuple):
        return number  # A run works out its names one by one, which takes time.
    found = search.matches(map(games.name, range(len(games))), wanted)
    if not found and number is not None:
        raise InputError(f"There is no state {wanted}: they are numbered 0 to {len(games) - 1}.")
    if not found:
        raise unknown("state", wanted, (games.states or ())[:1_000])
    best = [state for kind, state in found if kind == found[0][0]]
    if len(best) == 1 or found[0][0] == search.SAME:
        return best[0]
    shown = best[:_MOST_MATCHES]
    labels = short_labels(map(games.name, shown), 80)
    lines = [f"  #{state}  {one_line(label)}" for state, label in zip(shown, labels, strict=True)]
    opening = f"{len(best):,} states match {printable(wanted, 80)!r}. Choose one by its number:"
    raise InputError("\n".join([opening, *lines, *["  ..."] * (len(best) > len(shown))]))


def _rows(games: StageGames, states: Ints, counts: Mapping[str, Kinds]) -> pd.DataFrame:
    columns: dict[str, object] = {"state": states, "name": [games.name(k) for k in states]}
    if games.state_visits is not None:
        columns["visits"] = games.state_visits[states]
    return pd.DataFrame(columns | {name: kinds.played[states] for name, kinds in counts.items()})


def _equilibria(games: StageGames, state: int, tol: Number) -> str:
    """The first few of the played pure Nash equilibria, by their actions."""
    only = slice(state, state + 1)
    cells = np.argwhere(solve_played(CONCEPTS["pure_nash"], games, only, checked_tolerance(tol))[0])
    names = [f"({', '.join(action_names(games.actions, cell))})" for cell in cells[:_MOST_NAMED]]
    return " ".join(names + ["..."] * (len(cells) > _MOST_NAMED))


def _path(run: Run, counts: Mapping[str, Kinds]) -> pd.DataFrame:
    plays: dict[int, str] = {}
    for moment in greedy_path(run).moments:
        # To be in a region twice is no loop, since the point moves within it.
        if moment.state is None or (moment.state in plays and not run.regions):
            break
        plays.setdefault(moment.state, ", ".join(action_names(run.spec.actions, moment.actions)))
    states = np.array(list(plays), np.int64)
    return _rows(run.stage_games, states, counts).assign(plays=list(plays.values()))
