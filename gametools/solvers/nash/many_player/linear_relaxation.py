"""Proving that a support profile holds no equilibrium, by a linear programme.

An equilibrium gives every cell of its supports a positive chance. Take a cell's chance as unknown,
and forget that it is a product. Each condition on a player's payoffs, times the chance of one of
their supported actions, is then linear. If some sum of these conditions is negative in one cell and
positive in none, they cannot all hold (Stiemke's lemma). Floats find the multipliers of that sum,
and exact arithmetic checks them.
"""

import numpy as np
from flint import fmpq, fmpq_mat

from gametools.arrays import Array, Bools, Floats
from gametools.solvers.equilibrium.single import SupportProfile
from gametools.solvers.nash.budget import Budget

_NEGLIGIBLE = 1e-9


def is_refuted(payoffs: Array, supports: SupportProfile, budget: Budget) -> bool:
    """Whether no equilibrium has just these supports. False proves nothing. Payoffs are whole."""
    from scipy.optimize import LinearConstraint, milp

    leads, may_exceed = _conditions(payoffs, supports)
    scales = abs(leads).max(axis=1)
    scaled = (leads / scales[:, None]).astype(float)
    found = milp(
        scaled.sum(axis=1),
        constraints=LinearConstraint(scaled.T, -1, 0),
        bounds=(np.where(may_exceed, 0, -np.inf), np.inf),
        options={"time_limit": max(budget.left, 0)},
    )
    if not found.success or found.fun > -0.5:  # Any such sum can be scaled to reach -1.
        return False
    used = abs(found.x) > _NEGLIGIBLE
    rows = [
        [fmpq(x, unit) for x in row] for row, unit in zip(leads[used], scales[used], strict=True)
    ]
    exact = np.array(rows, object)
    multipliers = _repaired(found.x[used], exact[:, found.x @ scaled > -_NEGLIGIBLE])
    total = multipliers @ exact
    return all(multipliers[may_exceed[used]] >= 0) and bool(max(total) <= 0 and min(total) < 0)


def _conditions(payoffs: Array, supports: SupportProfile) -> tuple[Array, Bools]:
    """(conditions, cells) the lead of a supported action over a rival, where that action is played.

    Its expectation is zero, or for an unsupported rival may exceed zero, as the second array says.
    """
    rows, may_exceed = [], []
    for player, own in enumerate(supports):
        every = range(payoffs.shape[1 + player])
        reached = payoffs[player][np.ix_(*supports[:player], every, *supports[player + 1 :])]
        earned = np.moveaxis(reached, player, 0)
        for rival in every:
            if (lead := np.array(earned[own[0]] - earned[rival], object)).any():
                for place in range(len(own)):
                    row = np.zeros((len(own), *lead.shape), object)
                    row[place] = lead
                    rows.append(np.moveaxis(row, 0, player).ravel())
                    may_exceed.append(rival not in own)
    return np.array(rows), np.array(may_exceed)


def _repaired(multipliers: Floats, tight: Array) -> Array:
    """Exact multipliers near these, whose sum is exactly zero in the `tight` cells."""
    exact = np.array([fmpq(*x.as_integer_ratio()) for x in multipliers.tolist()], object)
    if tight.size:
        echelon, rank = fmpq_mat(tight.T.tolist()).rref()
        for row in np.array(echelon.tolist()[:rank], object):
            exact[np.flatnonzero(row != 0)[0]] -= row @ exact
    return exact
