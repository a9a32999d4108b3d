"""The one wording of the verdict on a whole policy, for one seed or for several."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from gametools.text.numbers import percent_text, rounded_text
from gametools.text.phrases import and_list, sentence, some_seeds
from gametools.text.tables import TextCell, TextTable, heading
from gametools.text.words import counted, listed, printable

Gains = Any  # An `Exploitability`, which prints itself in these words.
_MOST_NAMED = 8


def gains_text(found: Sequence[Gains], seeds: Sequence[int | None] = (None,)) -> str:
    """A sentence or a few for each verdict. `seeds` has the number of each result."""
    sentences, opening = [], _setting(found)
    for verdict, claim in _CLAIMS.items():
        group = {
            seed: own for seed, own in zip(seeds, found, strict=True) if own.verdict == verdict
        }
        if not group:
            continue
        who = (
            f"in seed {next(iter(group))} "
            if len(group) == 1
            else f"in {some_seeds(len(group), len(found))} "
        )
        sentences.append(sentence(opening + who * (len(found) > 1) + claim(group)))
        opening = ""
    if any(own.assumed_play for own in found):
        sentences.append("That takes play to be uniform in states that the run never played.")
    return " ".join(sentences)


def gains_table(found: Gains) -> TextTable:
    """A row for each player."""
    columns = {"Value": found.value, "Gain": found.lower}
    if (found.upper > found.lower).any():
        columns = {"Value": found.value, "Gain, at least": found.lower, "At most": found.upper}
    rows = [[heading("Player"), *map(heading, columns)]]
    for player, name in enumerate(found.players):
        cells = (TextCell(rounded_text(own[player], 4)) for own in columns.values())
        rows.append([heading(printable(name)), *cells])
    return TextTable(rows)


def with_margin(value: float, margin: float) -> str:
    shown = margin >= 1e-3 * abs(value) and margin > 0
    return rounded_text(value) + f" ± {rounded_text(margin, 2)}" * bool(shown)


def _setting(found: Sequence[Gains]) -> str:
    cut = next((own.cut for own in found if own.cut), None)
    ending = f"with episodes truncated after {counted(cut, 'step')}, " if cut else ""
    return f"at discount {found[0].discount:.12g}, {ending}"


def _equilibrium(group: dict[Any, Gains]) -> str:
    kind = "correlated" if any(own.correlated for own in group.values()) else "Nash"
    return f"play is proved to be a {kind} equilibrium from the initial state."


def _negligible(group: dict[Any, Gains]) -> str:
    gain, value = max(
        pair for own in group.values() for pair in zip(own.upper, own.value, strict=True)
    )
    return (
        f"what a player could gain alone is negligible: at most {rounded_text(gain)} on a value of "
        f"{rounded_text(value)}."
    )


def _exploitable(group: dict[Any, Gains]) -> str:
    def clear(own: Gains) -> Any:
        return np.where(own.lower > own.negligible, own.lower, 0)

    seed = max(group, key=lambda seed: clear(group[seed]).max())
    found = group[seed]
    player = int(clear(found).argmax())
    name, gain, value = found.players[player], found.lower[player], found.value[player]
    floor = "at least " * bool(found.upper[player] > gain * 1.001)
    size = f"{floor}{rounded_text(gain)}"
    size += f" ({percent_text(gain / abs(value))})" if abs(value) >= gain else ""
    sight = " That player is taken to see the whole state." * found.hidden_state
    where = f"in seed {seed}, " * (len(group) > 1)
    text = (
        f"play is no equilibrium: {where}{printable(name)}'s value is {rounded_text(value)}, and "
        f"deviating alone would add {size}.{sight}"
    )
    if found.deviation and found.deviation.player == name:
        # The switch that is named need not pay without the others.
        more = ", and may switch elsewhere too" * (found.deviation.state is not None)
        text += f" To gain, {found.deviation}{more}."
    others = [found.players[k] for k in np.flatnonzero(clear(found)) if k != player]
    if not others:
        return text
    who = (
        and_list([*map(printable, others)])
        if len(others) <= _MOST_NAMED
        else listed(others, _MOST_NAMED)
    )
    return f"{text} {who} can gain too."


def _open(group: dict[Any, Gains]) -> str:
    steps = max(own.steps for own in group.values())
    effort = f" in {counted(steps, 'step')}" * bool(steps)
    text = (
        f"no clear gain for a single player was found{effort}, which does not show an equilibrium."
    )
    if (
        len(group) == 1
        and (found := next(iter(group.values()))).measured
        and (found.measured.gain > 0).any()
    ):
        player = int(np.nanargmax(found.measured.gain))
        gain = with_margin(found.measured.gain[player], found.measured.margin[player])
        text += f" The best response found, {printable(found.players[player])}'s, measured {gain}."
    if np.isfinite(limit := max(own.upper.max() for own in group.values())):
        text += f" Any gain is at most {rounded_text(limit)}."
    return text


_CLAIMS: dict[str, Callable[[dict[Any, Gains]], str]] = {
    "equilibrium": _equilibrium,
    "negligible": _negligible,
    "exploitable": _exploitable,
    "open": _open,
    "unavailable": lambda group: "whether a player could gain alone is unknown.",
}
