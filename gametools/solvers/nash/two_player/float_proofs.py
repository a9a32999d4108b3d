"""Proving in doubles that a basis is a vertex, and where that vertex is.

The chances x of the basis's actions solve S x = (1, 0, ..., 0). The first row of S adds them up,
and each other is a reply's lead over the first reply. For any matrix R and any guess y,

    x - y = R (residual of y) + (I - R S) (x - y).

So if I - R S is small, S is regular, and the residual bounds the error. Every bound here allows for
rounding, and for the gap between each double and the payoff that it stands for. An overflow
fails the proof.
"""

import numpy as np

from gametools.arrays import Array, Floats
from gametools.errors import InputError
from gametools.exact import as_floats

ACCURACY = 1e-12  # Of each chance.
_UNIT = 2.0**-53  # The most that one rounding loses, as a share.
_UNDERFLOW = 1e-290  # A rounding of this is more than all that underflow can lose.
_SMALL = 0.01  # The norm of I - R S.
_ROUNDED_UP = 1.02  # Covers 1 / (1 - _SMALL), and the rounding of the bounds themselves.


@np.errstate(all="ignore")
def proved_chances(payoffs: Array, actions: list[int], replies: list[int]) -> Floats | None:
    """The mixture to which just these `replies` are best, if doubles can prove that there is one.

    It uses all of the `actions`, which are as many, and no other. `payoffs` (replies, actions) are
    the opponent's. None proves nothing.
    """
    used, best, count = np.array(actions), np.array(replies), len(actions)
    try:
        values = as_floats(payoffs.take(used, axis=1))
        leads = values - values[replies[0]]
        system = leads.take(best, axis=0)
        system[0] = 1
        inverse = np.linalg.inv(system)
    except (InputError, np.linalg.LinAlgError):
        return None
    # A lead is out by two roundings of its size, and one more for each step of a sum of products.
    sizes = abs(values)
    sizes += sizes[replies[0]] + _UNDERFLOW
    sizes[replies[0]] = 1
    chances, spread, in_sums = inverse[:, 0], abs(inverse), (count + 3) * _UNIT
    totals, weighed = sizes.sum(axis=1), sizes @ chances

    defect = inverse @ system
    defect.flat[:: count + 1] -= 1
    is_regular = (abs(defect).sum(axis=1) + in_sums * (spread @ totals[best])).max() < _SMALL

    # The running sums bound their own rounding, far more tightly than the count of terms does.
    running = (system * chances).cumsum(axis=1)
    residual = _UNIT * (abs(running).sum(axis=1) + 3 * weighed[best])
    running[0, -1] -= 1
    error = _ROUNDED_UP * (spread @ (residual + abs(running[:, -1]))).max()

    most = leads @ chances + _ROUNDED_UP * (in_sums * weighed + error * totals)
    most[best] = -1
    if not (is_regular and error < ACCURACY and chances.min() > error and most.max() < 0):
        return None
    strategy = np.zeros(payoffs.shape[1])
    strategy[used] = chances
    return strategy
