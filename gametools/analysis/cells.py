"""What each joint action and each single switch is really worth in some states, and how surely."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np

from gametools.arrays import Bools, Floats, Ints
from gametools.games.joint_actions import by_own_action
from gametools.games.policy.table import TablePolicy, by_player
from gametools.intervals import half_width
from gametools.simulation.rules.model import positions_in
from gametools.solvers.negligible import ROUNDING
from gametools.solvers.table_regret import stage_regrets, switch_gains

MOST_PAYOFFS = 2**22  # Of the states that are filled in by default.
Afterwards = Literal["own", "best"]


class CellValues(NamedTuple):
    """True payoffs, and how surely they are known. Each is (states, players, joint actions)."""

    q: Floats
    rounding: Floats  # Two cells tie if they differ by no more than the sum of these.
    margin: Floats  # Half the width of a 95% interval for the value.
    lead_margin: Floats  # Likewise for its lead over the team's play, for all cells at once.


class SwitchValues(NamedTuple):
    """What one player's action is worth if the others play on, by state and player."""

    values: Floats  # Of each action.
    margins: Floats  # Of each one's lead over the player's own play. They hold all together.
    regrets: Floats  # The most that a switch clearly gains, or else 0.
    best: Ints  # The action that does so, or else the one that seems best.


class Visits(NamedTuple):
    """Where a policy goes."""

    keys: Ints
    shares: Floats  # Of all its steps.
    cut: int | None = None  # If episodes were followed for only so many of their steps.

    def of(self, keys: Ints) -> Floats:
        return np.append(self.shares, 0)[positions_in(keys, self.keys)]


class Examined(NamedTuple):
    """Some states, with the policy there and what the rules or sampled play say of it."""

    keys: Ints
    names: Sequence[str]
    legal: Bools  # (states, players, max_actions)
    policy: TablePolicy
    cells: CellValues | None  # None if only single switches could be afforded.
    note: str = ""  # How the figures were sampled, if they were.
    tried: SwitchValues | None = None  # Where switches were sampled for themselves.
    by_visit: Sequence[Floats] = ()  # Then each state's (visits, players, max_actions) values too.

    def switches(self) -> SwitchValues:
        if self.tried or not self.cells:
            assert self.tried
            return self.tried
        shape, chances = self.policy.shape, self.policy.chances()
        q, rounding, _, lead_margin = (own.reshape(*own.shape[:2], *shape) for own in self.cells)
        legal = tuple(by_player(self.legal, shape))
        values, margins = (own_values(own, chances) for own in (q, lead_margin))
        regrets = stage_regrets(q, chances, legal, lead_margin + rounding)
        best = np.where(self.legal, values, -np.inf).argmax(axis=2)
        for player, mask in enumerate(legal if self.policy.joint is not None else ()):
            gains = switch_gains(q[:, player], chances, player).max(axis=1) * mask
            best[:, player] = np.where(
                regrets[:, player] > 0, gains.argmax(axis=1), best[:, player]
            )
        return SwitchValues(values, margins * self.legal, regrets, best)


def own_values(q: Floats, chances: Floats) -> Floats:
    """(states, players, max_actions): each action's value in `q`, while the others play on."""
    values = np.zeros((*q.shape[:2], max(q.shape[2:])))
    for player, count in enumerate(q.shape[2:]):
        others = by_own_action(chances, player).sum(axis=1, keepdims=True)
        values[:, player, :count] = (by_own_action(q[:, player], player) * others).sum(axis=2)
    return values


def estimated(
    returns: Floats,
    usual: Floats,
    comparisons: int,
    surprise: Floats | float,
    unseen: Floats | float,
) -> CellValues:
    """Values from rollouts, in which the samples along the first axis share their luck.

    Args:
        returns: Those of the choices to be valued.
        usual: Those of the policy itself, which may have more samples.
        comparisons: How many of the leads over the policy must hold together.
        surprise: How far off a result may be that is too rare to be in any sample.
        unseen: What a rollout could still have earned after it was stopped.
    """
    leads = returns - usual[: len(returns)]
    q = usual.mean(axis=0) + leads.mean(axis=0)
    margin = np.hypot(half_width(leads, 1, surprise), half_width(usual))
    lead_margin = half_width(leads, comparisons, surprise * leads.any(axis=0))
    rounding = ROUNDING * np.abs(returns).mean(axis=0)
    return CellValues(q, rounding, margin + unseen, lead_margin + unseen)
