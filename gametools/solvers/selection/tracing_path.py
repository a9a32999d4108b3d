"""The paths of the linear tracing procedure, as curves of logit equilibria.

With weight t on actual play, the precision is in proportion to t / (1 - t). An action's *loss* is
precision * shortfall(p) + how far it is behind against the prior, and its weight is exp(-loss).

Beside a huge penalty, two actions may tie at losses so large that no double could place the switch
between them. So past a limit, losses count by their logarithm, which changes no best response.
"""

import numpy as np

from gametools.arrays import Array, Bools, Floats, Ints
from gametools.exact import as_floats
from gametools.games.joint_actions import by_own_action
from gametools.solvers.selection.logit_path import LogitPaths
from gametools.solvers.selection.replicator import without_huge_penalties

# Of the responses that stand in for best ones. The softer are for games in which so many actions
# tie that rounding hides the path of the sharper.
PRIOR_PRECISIONS = 1e9, 1e5, 1e3
_LINEAR_LOSS = 1e7  # That limit, until the prior has lost its weight.


class TracingPaths(LogitPaths):
    """From whole `shortfalls` (games, players, a1, ..., an) below a best response."""

    def __init__(self, shortfalls: Array, prior_precision: float) -> None:
        count, players, *_ = shortfalls.shape
        payoffs, behind = np.empty((count, players, shortfalls[0, 0].size)), []
        for player in range(players):
            own = shortfalls[:, player]
            largest = np.maximum(own.reshape(count, -1).max(axis=1, keepdims=True), 1)
            shares = -as_floats(own.reshape(count, -1) / largest)
            usual = _usual_sizes(shares)
            totals = (by_action := by_own_action(own, player)).sum(axis=2)
            lags = (totals - totals.min(axis=1, keepdims=True)) / (largest * by_action.shape[2])
            behind.append(prior_precision * as_floats(lags) / usual)
            payoffs[:, player] = shares / usual
        spans = -payoffs.min(axis=(1, 2))[:, None]
        spans[spans == 0] = 1
        super().__init__((payoffs / spans[..., None]).reshape(shortfalls.shape))
        self._behind = np.hstack(behind)
        furthest = self._behind.max(axis=1, keepdims=True)
        # If each player has one clear best response to the prior, nothing moves for a while.
        rivals = np.sort(self._behind, axis=1)[:, players : players + 1].min(axis=1, initial=1e6)
        self.first_precisions = np.where(rivals > 100, rivals / 2, 0)
        self.ends += np.log(np.maximum(furthest[:, 0] / 1e3, 1))
        self._growths = _LINEAR_LOSS / (spans * np.maximum(furthest, prior_precision))

    def exponents(self, values: Floats, precisions: Floats, games: Ints) -> tuple[Floats, Floats]:
        limits = _LINEAR_LOSS + self._growths[games] * precisions
        shares = (self._behind[games] - precisions * values) / limits
        return -limits * np.log1p(shares), 1 / (1 + shares)

    def rises(self, values: Floats, precisions: Floats, rates: Floats, games: Ints) -> Floats:
        return np.asarray(values * rates + self._growths[games] * (np.log(rates) + 1 - rates))


def suits(prior_precision: float, shortfalls: Array) -> Bools:
    """The sharpest is for games without ties: it took 2 of 300 tied 4x4 games to another end."""
    is_suited = np.ones(len(shortfalls), bool)
    if prior_precision == PRIOR_PRECISIONS[0]:
        ordered = np.sort(shortfalls.reshape(len(shortfalls), -1))
        best = sum(shortfalls[0, 0].size // count for count in shortfalls.shape[2:])
        is_suited = (np.diff(ordered[:, best - 1 :]) != 0).all(axis=1)
    return is_suited


def _usual_sizes(shares: Floats) -> Floats:
    """(games, 1): the largest of each row's losses, from 0 to -1, that is no huge penalty."""
    usual = np.ones((len(shares), 1))
    for game in np.flatnonzero(((shares < 0) & (shares > -1e-3)).any(axis=1)):
        usual[game] = -without_huge_penalties(shares[game]).min() or 1
    return usual
