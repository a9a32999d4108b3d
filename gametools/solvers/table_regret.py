"""What each player gains by switching action once, in many stage games at a time, in doubles.

If play is correlated, a player is told their own part of the draw before they choose. For one game,
`regret.py` gives the exact answer.
"""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from gametools.arrays import Array, Bools, Floats
from gametools.exact import as_floats
from gametools.games.joint_actions import by_own_action
from gametools.games.policy import checked_policy
from gametools.games.stage_games import StageGames
from gametools.solvers.pure.batches import block_states
from gametools.text.numbers import rounded_text
from gametools.text.tables import Printed, TextPart
from gametools.text.words import counted

if TYPE_CHECKING:
    import pandas as pd

# How far off a float solver's answer may be, as a share of the differences between payoffs.
SOLVER_ERROR = 1e-9


@dataclass(frozen=True, eq=False, repr=False)
class TableRegret(Printed):
    """What each player expects in each state, and what each gains by their best deviation."""

    players: tuple[str, ...]
    payoffs: Floats  # (states, players)
    gains: Floats  # (states, players)
    weights: Floats  # (states,) the table's own weights, or else its visits, or else all alike

    @property
    def largest(self) -> Floats:
        """(states,) the largest gain, which is zero at an equilibrium."""
        return np.asarray(self.gains.max(axis=1))

    @property
    def total(self) -> Floats:
        """(states,) the sum of the gains, also called NashConv."""
        return np.asarray(self.gains.sum(axis=1))

    @property
    def mean(self) -> Floats:
        """(players,) each gain, averaged over the states by their `weights`."""
        return np.asarray(self.weights @ self.gains)

    def to_pandas(self) -> "pd.DataFrame":
        """A row for each state and player."""
        import pandas as pd

        states = np.repeat(np.arange(len(self.gains)), len(self.players))
        columns = {"state": states, "player": self.players * len(self.gains)}
        return pd.DataFrame(columns | {"payoff": self.payoffs.ravel(), "gain": self.gains.ravel()})

    def printed(self) -> list[TextPart]:
        largest = self.largest
        text = f"Regret in {counted(len(largest), 'state')}: "
        if not largest.any():
            return [f"{text}nobody gains by switching."]
        return [
            f"{text}someone gains by switching in {np.count_nonzero(largest):,}. The best switch "
            f"gains {rounded_text(float(self.weights @ largest))} on average, and "
            f"{rounded_text(largest.max())} in state {largest.argmax()}."
        ]


@np.errstate(under="ignore")
def table_regret(games: StageGames, policy: Any) -> TableRegret:
    """The regret of a policy in every state, by the payoffs as given."""
    played = checked_policy(policy, games)
    payoffs, gains = np.zeros((2, len(games), len(games.shape)))
    for first in range(0, len(games), size := block_states(games)):
        block = slice(first, first + size)
        q, chances = games.store.payoffs_of(block), played.chances(block)
        legal = games.legal and tuple(mask[block] for mask in games.legal)
        payoffs[block] = (as_floats(q) * chances[:, None]).reshape(*q.shape[:2], -1).sum(axis=2)
        gains[block] = stage_regrets(q, chances, legal)
    known = games.weights, games.state_visits
    weights = next((own for own in known if own is not None and own.any()), np.ones(len(games)))
    return TableRegret(games.players, payoffs, gains, weights / weights.sum())


@np.errstate(under="ignore")
def stage_regrets(
    q: Array,
    chances: Floats,
    legal: tuple[Bools, ...] | None,
    error: Floats | None = None,
    known: Bools | None = None,
) -> Floats:
    """(states, players): the most that each player gains by switching while the others play on.

    Args:
        q: The stage games, (states, players, a1, ..., an).
        chances: The probability of each joint action, (states, a1, ..., an).
        legal: For each player, a (states, ai) mask of the actions that they may switch to. None
            allows them all.
        error: How far off each entry of `q` may be. A gain counts only if it is larger than the
            error, and the rounding, of the very payoffs that it compares.
        known: A mask like `chances`. Only these cells are compared.
    """
    flat = shifted_to_zero(q).reshape(*q.shape[:2], -1) / 2  # Then no difference overflows.
    likeliest = chances.reshape(len(q), 1, -1).argmax(axis=2, keepdims=True)
    halves = (flat - np.take_along_axis(flat, likeliest, axis=2)).reshape(q.shape)
    slack = SOLVER_ERROR * np.abs(halves) + (0 if error is None else np.minimum(error / 2, 1e300))
    regrets = np.zeros(q.shape[:2])
    for player, mask in enumerate(legal or [np.ones((1, count), bool) for count in q.shape[2:]]):
        gains = switch_gains(halves[:, player], chances, player, known)
        unsure = switch_gains(slack[:, player], chances, player, known, sign=1)
        clear = mask[:, None, :] & (gains > unsure)
        regrets[:, player] = 2 * np.where(clear, gains, 0).max(axis=2).sum(axis=1)
    return regrets


def switch_gains(
    payoffs: Floats, chances: Floats, player: int, known: Bools | None = None, sign: int = -1
) -> Floats:
    """(states, action told, action played): the gain, times the chance of being told that.

    `payoffs` are the player's own. With `sign=1`, the two are added where they would be subtracted.
    """
    told, own = by_own_action(chances, player), by_own_action(payoffs, player)
    if known is None:
        return np.asarray(told @ own.mT + sign * (told * own).sum(axis=2, keepdims=True))
    tried = by_own_action(known, player).astype(float)
    return np.asarray((told * tried) @ (own * tried).mT + sign * (told * tried * own) @ tried.mT)


def shifted_to_zero(q: Array) -> Floats:
    """`q` (states, players, ...) in doubles, with each range of payoffs shifted to touch zero.

    That changes no player's incentives, and keeps a large constant from drowning them.
    """
    q = as_floats(q) if q.dtype.kind == "f" else q
    cells = tuple(range(2, q.ndim))
    shifts = np.clip(0, q.min(axis=cells, keepdims=True), q.max(axis=cells, keepdims=True))
    return as_floats(q - shifts if shifts.any() else q)
