"""The one test of responses that a search found: what they gain on episodes that it never saw."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from gametools.analysis.gains.deviation import Deviation
from gametools.analysis.gains.result import Exploitability, Measured, leading_player
from gametools.arrays import Floats
from gametools.games.spec import Spec
from gametools.intervals import half_width
from gametools.solvers.negligible import ROUNDING, negligible_gain, spread_of


class Tested(NamedTuple):
    """One player's response."""

    returns: Floats  # (episodes,) with the same luck as the policy had
    unseen: float  # How much its gain could still have changed after play was stopped.
    deviation: Deviation | None
    changed: float = np.nan


def tested_gains(
    spec: Spec, kept: Floats, rewards: Floats, responses: Mapping[int, Tested], **known: Any
) -> Exploitability:
    """Limits from below alone, since a better response may exist.

    `kept` has the policy's returns, (episodes, players), and `rewards` those of some of its steps.
    """
    gain, margin, changed = np.zeros((3, len(spec.players)))
    for player, (returns, unseen, _, changed[player]) in responses.items():
        gains = returns - kept[:, player]
        gain[player], surprise = gains.mean(), np.ptp([returns, kept[:, player]])
        margin[player] = half_width(gains, len(responses), surprise)
        margin[player] += unseen + ROUNDING * np.abs(returns).mean()
    lower = np.maximum(gain - margin, 0)
    negligible = negligible_gain(np.abs(kept).mean(axis=0), spread_of(rewards.T))
    best = responses.get(leading_player(lower, negligible))
    return Exploitability.from_start(
        spec.players,
        kind="estimate",
        note=f"Responses were found by play, and tested on {len(kept):,} fresh episodes.",
        discount=spec.discount,
        lower=lower,
        upper=np.full(len(lower), np.inf),
        value=kept.mean(axis=0),
        negligible=negligible,
        deviation=best.deviation if best and lower.any() else None,
        measured=Measured(gain, margin, changed),
        **known,
    )
