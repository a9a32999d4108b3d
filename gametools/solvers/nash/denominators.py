"""Keeping to a budget where payoffs are Fractions with many different denominators.

Made whole, each payoff has the digits of all those denominators together.
"""

import math

from gametools.arrays import Array
from gametools.solvers.nash.budget import Budget

_SECONDS_PER_BIT = 2e-9  # Of the whole numbers. It is ample, and so also limits their memory.


def check_time_to_make_whole(payoffs: Array, budget: Budget) -> None:
    """Raise `OutOfTimeError` if there is no time to give each player's payoffs one denominator."""
    for own in payoffs if payoffs.dtype == object else ():
        common = 1
        for below in {payoff.denominator for payoff in own.flat}:
            common = math.lcm(common, below)
            if common.bit_length() > 64:
                budget.check(needed=_SECONDS_PER_BIT * payoffs.size * common.bit_length())
