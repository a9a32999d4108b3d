"""What an audit found, in plain sentences."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from gametools.analysis.audit.gains import Gains
from gametools.analysis.selection import SelectionAnalysis
from gametools.analysis.selection.outcomes import OUTCOMES
from gametools.text.numbers import percent_text, rounded_text
from gametools.text.words import counted, listed, printable

_MOST_TIMES = 10  # A gain so many times the value is not given as a share of it.
_MOST_OUTCOMES = 5
_LONGEST_NAME = 60


def gain_findings(gains: Gains, steps: int) -> Iterator[str]:
    found, table = gains.exploitability, gains.table
    opening = f"At discount {found.discount:g},"
    if found.verdict == "equilibrium":
        yield f"{opening} play is proved to be a Nash equilibrium from the start."
    elif found.verdict == "negligible":
        row = table.iloc[found.upper.argmax()]
        yield (
            f"{opening} what a player could gain alone is negligible: at most "
            f"{rounded_text(row['upper'])} on a value of {rounded_text(row['value'])}."
        )
    elif found.verdict == "exploitable":
        yield f"{opening} play is no equilibrium: {_exploited(gains)}"
    else:
        text = (
            f"{opening} no clear gain for a single player was found in {steps:,} steps, which does "
            "not show an equilibrium."
        )
        if (row := table.iloc[table["gain"].argmax()])["gain"] > 0:
            measured = _with_margin(row["gain"], row["margin"])
            text += f" The best response found, {printable(row.name)}'s, measured {measured}."
        if np.isfinite(found.upper).all():
            text += f" Any gain is at most {rounded_text(found.upper.max())}."
        yield text


def _exploited(gains: Gains) -> str:
    found = gains.exploitability
    gainers = gains.table[found.lower > found.negligible]
    row = gainers.iloc[gainers["lower"].argmax()]
    name, gain, value = printable(row.name), row["lower"], row["value"]
    text = f"{name} gains {'at least ' * bool(row['upper'] > gain)}{rounded_text(gain)} alone"
    text += f", on a value of {rounded_text(value)}"
    text += f" ({percent_text(gain / abs(value))})." if abs(value) > gain / _MOST_TIMES else "."
    if found.deviation and found.deviation.player == row.name:
        text += f" To gain, {found.deviation}"
        text += ", and may switch elsewhere too." if found.deviation.state else "."
    elif row["changed"] > 0:
        text += f" That changes {percent_text(row['changed'])} of their choices."
    if others := [str(other) for other in gainers.index if other != row.name]:
        text += f" {listed(others)} can gain too."
    return text


def state_findings(
    states: pd.DataFrame, chosen: SelectionAnalysis | None, is_sampled: bool, is_open: bool
) -> Iterator[str]:
    """`states` is the table of an `Audit`, and `is_open` whether that is its verdict."""
    if states.empty:
        return
    count, clear = states["state"].nunique(), states[states["clear"]]
    clearly = "clearly " * bool(states["margin"].any())
    if clear.empty:
        where = "the one state" if count == 1 else f"any of the {count:,} states"
        text = f"no player {clearly}gains by switching once in {where} examined."
    else:
        row = clear.iloc[(clear["weight"] * clear["gain"]).argmax()]
        switch = (
            f"{printable(row['player'])} gains {_with_margin(row['gain'], row['margin'])} by "
            f"playing {printable(row['best'])} in place of {printable(row['plays'])}"
        )
        text = f"in the one state examined, {switch} once."
        if count > 1:
            text = (
                f"a player {clearly}gains by switching once in {_some_states(states, clear)}. In "
                f"{_state_name(row)}, {switch}."
            )
    text = f"By sampled play, {text}" if is_sampled else text[0].upper() + text[1:]
    if is_open and not clear.empty:
        text += (
            " Yet no response gained clearly from the start: such a switch may rest on what the "
            "player cannot see, or need a larger budget."
        )
    if np.isinf(margin := states["margin"].median()):
        text += " No switch ever changed a return, so a rare reward may have been missed."
    elif margin:
        text += f" Sampling could hide a gain of about {rounded_text(margin, 2)}."
    yield text
    if chosen and chosen.weights @ chosen.states["vague"] <= 0.5:
        shares = chosen.outcomes[chosen.weighting].sort_values(ascending=False, kind="stable")
        shown = shares[shares > 0].head(_MOST_OUTCOMES)
        parts = [OUTCOMES[str(outcome)].phrase for outcome in shown.index]
        if len(shown) > 1:
            parts = [f"{a} in {percent_text(b)}" for a, b in zip(parts, shown, strict=True)]
            parts[0] += " of steps"
        there = "that state's game" if count == 1 else "those states' games"
        yield f"In {there}, the team plays {'; '.join(parts)}."


def belief_findings(states: pd.DataFrame) -> Iterator[str]:
    if "believed_value" not in states or (rows := states.dropna(subset="believed_value")).empty:
        return
    means = {
        name: np.average(own[["believed_value", "value"]], 0, own["weight"])
        for name, own in rows.groupby("player", sort=False)
    }
    name = max(means, key=lambda name: np.ptp(means[name]))
    believed, true = map(rounded_text, means[name])
    text = f"On average, {printable(name)} expects {believed} by their own values, and gets {true}."
    if (misled := rows[rows["belief_costs"] > 0]).empty:
        yield f"{text} Nobody's values clearly favour a wrong action."
        return
    row = misled.iloc[(misled["weight"] * misled["belief_costs"]).argmax()]
    where, there = "", ""
    if states["state"].nunique() > 1:
        where, there = f" in {_some_states(states, misled)}", f"in {_state_name(row)}, "
    yield (
        f"{text} Values favour a wrong action{where}: {there}{printable(row['player'])} rates "
        f"{printable(row['believed_best'])} highest, and another action pays "
        f"{rounded_text(row['belief_costs'])} more."
    )


def _some_states(states: pd.DataFrame, rows: pd.DataFrame) -> str:
    whole, part = (own.drop_duplicates("state")["weight"] for own in (states, rows))
    if len(part) == len(whole):
        return f"{'both' if len(whole) == 2 else f'all {len(whole):,}'} states examined"
    return (
        f"{len(part):,} of the {counted(len(whole), 'state')} examined, with "
        f"{percent_text(part.sum() / whole.sum())} of the play in those"
    )


def _state_name(row: pd.Series) -> str:
    is_short = len(row["name"]) <= _LONGEST_NAME
    return f'"{printable(row["name"], _LONGEST_NAME)}"' if is_short else f"state {row['state']}"


def _with_margin(value: float, margin: float) -> str:
    shown = margin >= 1e-3 * abs(value)
    return rounded_text(value) + f" ± {rounded_text(margin, 2)}" * bool(shown)
