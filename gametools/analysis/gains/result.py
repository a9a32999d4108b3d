"""What each player could gain by leaving a policy, and how surely that is known."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd

from gametools.analysis.gains.deviation import Deviation
from gametools.analysis.gains.words import gains_table, gains_text
from gametools.arrays import Floats, Ints
from gametools.text.strict_json import as_json
from gametools.text.tables import Printed, TextPart

GainVerdict = Literal["equilibrium", "negligible", "exploitable", "open", "unavailable"]


_BY_STATE = "values", "state_lower", "state_upper", "stage_regret"


class Measured(NamedTuple):
    """Each array has an entry for each player. One for whom nothing was found has a gain of 0."""

    value_margin: Floats  # Half the width of a 95% interval for the policy's own value.
    gain: Floats  # NaN for a player for whom nothing was sought.
    margin: Floats  # Half the width of 95% intervals for the gains, which hold all together.
    changed: Floats  # The share of the response's choices that the policy would not have made.
    informed: Floats  # At least what a player gains who sees the whole state.
    given: Floats  # What the user's own response gains, or NaN.
    given_margin: Floats

    @staticmethod
    def exactly(gain: Floats) -> "Measured":
        zero, unknown = np.zeros(len(gain)), np.full(len(gain), np.nan)
        return Measured(zero, gain, zero, unknown, gain, unknown, unknown)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Exploitability(Printed):
    """Gains in discounted return, if one player changes their whole policy and the rest do not.

    Each gain lies between its `lower` and `upper`: surely if `kind` is "exact" or "bound", and with
    95% confidence if it is "estimate". If it is "unavailable", they are NaN. Terminal states
    are left out. A gain or a regret that is mere rounding is given as zero.
    """

    kind: Literal["exact", "bound", "estimate", "unavailable"]
    note: str  # How the figures were found, or why there are none.
    players: tuple[str, ...]
    discount: float
    lower: Floats  # (players,) from the start
    upper: Floats  # Infinite if nothing limits the gain.
    value: Floats  # (players,) of the policy itself, from the start
    negligible: Floats  # (players,) the largest gain that is too small to matter
    deviation: Deviation | None = None  # That of the largest `lower`.
    hidden_state: bool = False  # Whether a deviator tells states apart that look alike to them.
    assumed_play: bool = False  # Whether play was taken to be uniform where the run never played.

    correlated: bool = False  # Whether the team draws its actions together.
    cut: int | None = None  # The step after which an episode counts for nothing, if there is one.
    steps: int = 0  # Those that were played to find the figures.
    measured: Measured | None = None  # What the responses that were found gained in play.
    states: Sequence[str] = ()
    keys: Ints = field(default_factory=lambda: np.zeros(0, np.int64))  # (states,)
    values: Floats  # (states, players) of the policy itself; for a bound, at least this
    state_lower: Floats  # (states, players)
    state_upper: Floats
    stage_regret: Floats  # (states, players) NaN where no stage game was learned

    @staticmethod
    def from_start(players: Sequence[str], **known: Any) -> "Exploitability":
        """A result that has no figures for single states."""
        none: Any = np.zeros((0, len(players)))
        by_state = dict.fromkeys(_BY_STATE, none)
        return Exploitability(players=tuple(players), **by_state, **known)

    @staticmethod
    def unavailable(players: Sequence[str], discount: float, reason: str) -> "Exploitability":
        unknown = dict.fromkeys(
            ("lower", "upper", "value", "negligible"), np.full(len(players), np.nan)
        )
        return Exploitability.from_start(
            players, kind="unavailable", note=reason, discount=discount, **unknown
        )

    @property
    def verdict(self) -> GainVerdict:
        """Samples never show an "equilibrium". "open" means that nothing was decided."""
        if self.kind == "unavailable":
            return "unavailable"
        if self.kind != "estimate" and not self.upper.any():
            return "equilibrium"
        if (self.upper <= self.negligible).all():
            return "negligible"
        return "exploitable" if (self.lower > self.negligible).any() else "open"

    @property
    def shares(self) -> Floats:
        """(players,) each `lower` as a share of the size of the value. NaN where that is zero."""
        size = np.abs(self.value)
        return np.asarray(self.lower / np.where(size > 0, size, np.nan))

    def table(self) -> pd.DataFrame:
        """A row for each state and player."""
        players = len(self.players)
        return pd.DataFrame(
            {
                "state": np.repeat(np.array(list(self.states), object), players),
                "key": np.repeat(self.keys, players),
                "player": self.players * len(self.keys),
                "value": self.values.ravel(),
                "stage_regret": self.stage_regret.ravel(),
                "lower": self.state_lower.ravel(),
                "upper": self.state_upper.ravel(),
            }
        )

    def to_pandas(self) -> pd.DataFrame:
        """A row for each player, from the start."""
        columns = {"value": self.value, "lower": self.lower, "upper": self.upper}
        return pd.DataFrame(columns | {"share": self.shares}, pd.Index(self.players, name="player"))

    def with_measured(self) -> pd.DataFrame:
        """`to_pandas`, with the figures of `Measured`."""
        table = self.to_pandas().assign(**(self.measured or Measured.exactly(self.lower))._asdict())
        return table if table["given"].notna().any() else table.iloc[:, :-2]

    def summary(self) -> dict[str, Any]:
        """The main figures, as strict JSON. A state is exploitable if someone surely gains."""
        exploitable = (self.state_lower > 0).any(axis=1)
        passes = (self.stage_regret == 0).all(axis=1)
        figures = {
            "lower": self.lower.tolist(),
            "upper": as_json(self.upper),
            "value": self.value.tolist(),
            "deviation": self.deviation and str(self.deviation),
            "states": len(self.keys),
            "hidden_state": self.hidden_state,
            "assumed_play": self.assumed_play,
            "exploitable_states": int(exploitable.sum()),
            "exploitable_despite_stage_check": int((exploitable & passes).sum()),
            "largest_stage_regret": float(np.nanmax(self.stage_regret, initial=0)),
        }
        described: dict[str, Any] = {"kind": self.kind, "verdict": self.verdict, "note": self.note}
        described |= {"players": list(self.players), "discount": self.discount, "cut": self.cut}
        return described | (dict.fromkeys(figures) if self.kind == "unavailable" else figures)

    def headline(self) -> "Exploitability":
        """The same, without the figures for single states."""
        kept = {name: getattr(self, name)[:0] for name in (*_BY_STATE, "keys")}
        return replace(self, states=(), **kept)

    def printed(self) -> list[TextPart]:
        if self.kind == "unavailable":
            return [f"Exploitability: unavailable. {self.note}"]
        return [gains_text([self]), gains_table(self), self.note]


def leading_player(lower: Floats, negligible: Floats) -> int:
    """The player with the largest gain that matters, or else the largest."""
    clear = np.where(lower > negligible, lower, 0)
    return int((clear if clear.any() else lower).argmax())
