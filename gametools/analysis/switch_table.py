"""The table of an audit's `states`: each player's best single switch."""

from typing import Any

import numpy as np
import pandas as pd

from gametools.analysis.cells import Examined
from gametools.analysis.gains.deviation import play_name, replaced_by
from gametools.arrays import Floats, Ints
from gametools.games.policy.table import by_player
from gametools.games.spec import Spec
from gametools.solvers.negligible import beyond_rounding, regrets_that_matter

_COLUMNS = [
    "state",
    "name",
    "weight",
    "player",
    "plays",
    "value",
    "best",
    "gain",
    "margin",
    "clear",
]


def switch_table(
    spec: Spec,
    examined: Examined,
    numbers: Ints,
    weights: Floats,
) -> pd.DataFrame:
    """A row for each state and each player who has a choice there."""
    if not len(numbers):
        return pd.DataFrame(columns=_COLUMNS)
    switches, policy, rows = examined.switches(), examined.policy, []
    clear = switches.regrets
    if examined.cells:
        q = examined.cells.q.reshape(len(numbers), -1, *spec.shape)
        clear = regrets_that_matter(
            clear, q, policy.chances(), tuple(by_player(examined.legal, spec.shape))
        )
    for place, player in np.argwhere(examined.legal.sum(axis=2) > 1).tolist():
        names, here = spec.actions[player], (place, player)
        values, margins, chances, best = (
            switches.values[here],
            switches.margins[here],
            policy.own[here],
            switches.best[here],
        )
        leads = beyond_rounding(
            values - chances @ values, np.abs(values) + chances @ np.abs(values)
        )
        row: dict[str, Any] = {
            "state": int(numbers[place]),
            "name": examined.names[place],
            "weight": weights[place],
            "player": spec.players[player],
            "plays": play_name(spec, player, replaced_by(best if clear[here] else None, chances)),
            "value": chances @ values,
            "best": names[best],
            "gain": switches.regrets[here] or max(leads[best], 0.0) * bool(margins[best]),
            "margin": margins[best],
            "clear": bool(clear[here]),
        }
        rows.append(row)
    return pd.DataFrame(rows, columns=_COLUMNS)
