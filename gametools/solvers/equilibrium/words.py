"""A list of equilibria in sentences and tables."""

from collections.abc import Iterable
from dataclasses import replace

from gametools.solvers.equilibrium.listed import EquilibriumList
from gametools.solvers.equilibrium.single import Strategy
from gametools.text.numbers import exact_text, rounded_text
from gametools.text.tables import TextPart, TextTable
from gametools.text.words import counted, printable

_LISTED = 20  # Equilibria in a printed result,
_LISTED_ACTIONS = 6  # and actions in each of its strategies.
_LISTED_SUPPORTS = 5


def printed_list(result: EquilibriumList) -> list[TextPart]:
    """A sentence on what the list is, and a table of its first equilibria."""
    if not result.equilibria:
        return [count_text(result)]
    listed = equilibrium_rows(result, range(min(len(result), _LISTED)), _LISTED_ACTIONS)
    parts: list[TextPart] = [count_text(result), TextTable.of(listed, labels=1)]
    if len(result) > _LISTED:
        parts.append(f"{len(result) - _LISTED:,} more are left out. to_pandas() has them all.")
    if result.continua:
        title, points, places = continua_shown(result, _LISTED)
        listed = equilibrium_rows(points, places, _LISTED_ACTIONS)
        parts += [title, TextTable.of(listed, labels=1)]
    if result.undecided:
        parts.append(undecided_text(result))
    return parts


def continua_shown(result: EquilibriumList, most: int) -> tuple[str, EquilibriumList, range]:
    """A title, the `continua` as a list of their own, and the places of the `most` largest."""
    count = len(result.continua)
    which = f"the {most:,} largest of those {count:,}" if count > most else "those"
    title = f"A point of the continuum on each of {which} supports:"
    points = replace(result, equilibria=result.continua)
    shown = range(max(count - most, 0), count)
    return title if count > 1 else "A point of that continuum:", points, shown


def undecided_text(result: EquilibriumList) -> str:
    """The first undecided supports, by the names of their actions."""
    shown = "; ".join(
        " x ".join(
            "{" + ", ".join(printable(actions[action]) for action in support) + "}"
            for (_, actions), support in zip(result.names, supports, strict=True)
        )
        for supports in result.undecided[:_LISTED_SUPPORTS]
    )
    more = len(result.undecided) - _LISTED_SUPPORTS
    return f"Undecided: {shown}" + (f"; and {more:,} more." if more > 0 else ".")


def equilibrium_rows(
    result: EquilibriumList, places: Iterable[int], most_actions: int | None = None
) -> list[list[str]]:
    """A row of headings, and a row of text for each equilibrium at these places in the list.

    A row has the place, each strategy, the payoffs and, if some are connected, the component.
    """
    names, component, grouped = result.names, result.component_of, _is_grouped(result)
    rows = [["", *(printable(player) for player, _ in names), "Payoffs", *["Component"] * grouped]]
    for place in places:
        strategies, payoffs, _ = result[place]
        mixtures = [
            _strategy_text(own, actions, most_actions)
            for own, (_, actions) in zip(strategies, names, strict=True)
        ]
        row = [str(place), *mixtures, ", ".join(map(exact_text, payoffs))]
        rows.append([*row, str(component[place])] if grouped else row)
    return rows


def count_text(result: EquilibriumList) -> str:
    """How many equilibria are listed, and whether they are all."""
    if not result.equilibria and not result.complete:
        text = f"No equilibrium was found: {result.reason.rstrip('.')}."
        if near := result.approximate:
            payoffs = ", ".join(rounded_text(float(own), 6) for own in near.payoffs)
            text += f" The search had reached strategies that pay {payoffs}, from which a player"
            text += f" gains {rounded_text(float(near.regret))} by deviating."
        return text
    count = counted(len(result), "equilibrium", "equilibria")
    if result.continua:
        count += f" listed, and a continuum on {counted(len(result.continua), 'support')}"
        if result.settled:
            return f"{count}. Every support is settled."
        return f"{count}. Not every support is settled: {result.reason}."
    if result.components is None:
        return f"{count}. There may be more: {result.reason.rstrip('.')}."
    if _is_grouped(result):
        parts = counted(len(result.components), "component")
        count = f"{len(result):,} extreme equilibria in {parts}"
    return f"{count}. The list is complete."


def _is_grouped(result: EquilibriumList) -> bool:
    """Whether some of the equilibria are known to be connected."""
    return result.components is not None and len(result.components) < len(result)


def _strategy_text(strategy: Strategy, actions: tuple[str, ...], most: int | None) -> str:
    """The one action that a strategy uses, or the first `most` with their probabilities."""
    used = [
        (printable(name), chance) for name, chance in zip(actions, strategy, strict=True) if chance
    ]
    if len(used) == 1:
        return used[0][0]
    shown = [f"{name}: {exact_text(chance, as_ratio=True)}" for name, chance in used[:most]]
    return ", ".join(shown) + (f" and {more} more" if (more := len(used) - len(shown)) else "")
