"""The table of one game's equilibria."""

from collections.abc import Iterator

from gametools.analysis.findings.one_game import TITLE
from gametools.analysis.mixed import strategy_text
from gametools.analysis.seeds.subject import Subject
from gametools.report.layout import Block, Note, Section, Table, Tile
from gametools.solvers.equilibrium import NashResult
from gametools.solvers.equilibrium.words import count_text
from gametools.text.numbers import exact_text, rounded_text

_MOST_ROWS = 200
_TOO_LARGE = "The game is too large to look for mixed equilibria here. Use gametools solve."


def tiles(subject: Subject) -> Iterator[Tile]:
    """The count of mixed equilibria, if they are known to be finitely many."""
    found = subject.detailed.equilibria
    if found and found.components and len(found.components) == len(found):
        count = sum(not one.is_pure for one in found)
        yield Tile(rounded_text(count), f"mixed {'equilibrium' if count == 1 else 'equilibria'}")


def section(subject: Subject) -> Section:
    introduction = (
        "In a Nash equilibrium, no player gains by switching alone. In a mixed one, some players "
        "choose at random, with the chances shown."
    )
    found = subject.detailed.equilibria
    blocks: list[Block] = [_table(found) if found else Note(_TOO_LARGE)]
    return Section(TITLE, introduction, blocks)


def _table(found: NashResult) -> Table:
    is_joined = found.components is not None and len(found.components) < len(found)
    component_of, rows = found.component_of, []
    for place, one in enumerate(found.equilibria[:_MOST_ROWS]):
        row = {"Kind": "Pure" if one.is_pure else "Mixed"}
        for (player, actions), strategy in zip(found.names, one.strategies, strict=True):
            row[f"{player} plays"] = strategy_text(strategy, actions)
        row["Payoffs"] = ", ".join(map(exact_text, one.payoffs))
        rows.append(row | ({"Component": str(component_of[place])} if is_joined else {}))
    caption = count_text(found)
    if is_joined:
        caption += " Those of one component are joined by infinitely many more."
    if len(found) > _MOST_ROWS:
        caption += f" The first {_MOST_ROWS} are shown. For the rest, use gametools solve."
    return Table("Nash equilibria", caption, rows, labels=1 + len(found.names))
