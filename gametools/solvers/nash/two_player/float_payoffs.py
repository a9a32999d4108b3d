"""The payoffs from which the searches in doubles start."""

import numpy as np

from gametools.arrays import Array, Floats
from gametools.exact import as_floats
from gametools.solvers.nash.budget import Budget


@np.errstate(all="ignore")
def from_one_to_two(payoffs: Array, budget: Budget) -> tuple[Floats, float]:
    """A matrix, shifted and scaled to that range, and about how far each entry is out."""
    if payoffs.dtype.kind == "f":
        values = as_floats(payoffs)
        low, high = float(values.min()) / 2, float(values.max()) / 2  # So no difference overflows.
        span = high - low or 1.0
        return (values / 2 - low) / span + 1, (2**-52 * max(high, -low) + 2**-1072) / span + 2**-51
    if payoffs.dtype != object:  # Differences wrap around, and are right without their sign.
        lifted = (payoffs - payoffs.min()).view(f"u{payoffs.itemsize}")
        return lifted / (float(lifted.max()) or 1) + 1, 2**-51
    lows, highs = np.empty((2, len(payoffs)), object)
    for place, row in enumerate(payoffs):
        budget.check()
        lows[place], highs[place] = row.min(), row.max()
    low, span, scaled = lows.min(), highs.max() - lows.min() or 1, np.empty(payoffs.shape)
    for place, row in enumerate(payoffs):
        budget.check()
        scaled[place] = (row - low) / span
    return scaled + 1, 2**-51
