"""The one test of responses that a search found: what they gain on episodes that it never saw."""

from collections.abc import Sequence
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

    player: int
    returns: Floats  # (episodes,) with the same luck as the policy had
    unseen: float  # How much its gain could still have changed after play was stopped.
    deviation: Deviation | None
    changed: float = np.nan
    is_given: bool = False  # Whether it is the user's own.


def tested_gains(
    spec: Spec, kept: Floats, rewards: Floats, responses: Sequence[Tested], **known: Any
) -> tuple[Exploitability, dict[int, int]]:
    """Limits from below alone, since a better response may exist; and each player's best, by place.

    `kept` has the policy's returns, (episodes, players), and `rewards` those of some of its steps.
    A response that loses is no best one, since the player can keep their policy.
    """
    gain, margin, changed = np.zeros((3, len(spec.players)))
    given, given_margin = np.full((2, len(spec.players)), np.nan)
    best: dict[int, int] = {}
    for place, (player, returns, unseen, _, share, is_given) in enumerate(responses):
        gains, surprise = returns - kept[:, player], np.ptp([returns, kept[:, player]])
        mean, width = gains.mean(), half_width(gains, len(responses), surprise)
        width += unseen + ROUNDING * np.abs(returns).mean()
        if is_given:
            given[player], given_margin[player] = mean, width
        if mean > 0 and (player not in best or mean - width > gain[player] - margin[player]):
            best[player], gain[player], margin[player], changed[player] = place, mean, width, share
    lower = np.maximum(gain - margin, 0)
    negligible = negligible_gain(np.abs(kept).mean(axis=0), spread_of(rewards.T))
    leader = leading_player(lower, negligible)
    value_margin = half_width(kept, 1, np.ptp(kept, axis=0))
    value_margin += max((own.unseen for own in responses), default=0)
    result = Exploitability.from_start(
        spec.players,
        kind="estimate",
        note=f"Responses were found by play, and tested on {len(kept):,} fresh episodes.",
        discount=spec.discount,
        lower=lower,
        upper=np.full(len(lower), np.inf),
        value=kept.mean(axis=0),
        negligible=negligible,
        deviation=responses[best[leader]].deviation if lower.any() else None,
        measured=Measured(value_margin, gain, margin, changed, lower, given, given_margin),
        **known,
    )
    return result, best
