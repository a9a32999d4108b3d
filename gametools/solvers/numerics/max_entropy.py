"""The distribution of most entropy with rows @ p <= 0, by a barrier method on the dual.

The optimum is p = softmax(-m @ rows). Newton's method finds the multipliers m > 0 that minimise

    logsumexp(-m @ rows) + slack * sum(m - log(m))

as the slack shrinks. There rows @ p = slack * (1 - 1 / m), so no row exceeds the slack, and
the multipliers stay finite even if the rows force some probability to zero.
"""

import numpy as np

from gametools.arrays import Floats

_SLACKS = np.logspace(0, -11, 23)
_NEWTON_STEPS = 50
_MET = 5e-8  # Once no row is past this, none may be again.


def max_entropy(rows: Floats, floors: Floats | None = None) -> Floats:
    """The optimum for (constraints, outcomes) `rows`, whose entries lie between -1 and 1.

    With `floors`, each row's slack goes on shrinking until it is as small beside the terms that the
    answer gives to that row, or its floor, and not just beside the row's largest entry.
    """
    if (rows.sum(axis=1) <= 0).all():  # Exact, where the barrier would be slowest to get there.
        return np.full(rows.shape[1], 1 / rows.shape[1])
    multipliers, sizes = np.ones(len(rows)), abs(rows)
    for level in _SLACKS:
        tried = multipliers.copy()
        _minimise(rows, tried, slack := np.full(len(rows), level), level**1.5 / 100)
        # Beside a near tie, Newton's method may lose an optimum that it had all but met.
        if level > _MET or (rows @ _chances(rows, tried)).max() < _MET:
            multipliers = tried
    while floors is not None:
        wanted = _SLACKS[-1] * np.maximum(sizes @ _chances(rows, multipliers), floors)
        if not (loose := slack > 10 * wanted).any():
            break
        slack[loose] /= 3
        try:
            _minimise(rows, multipliers, slack, slack.min() * _SLACKS[-1] ** 0.5 / 100)
        except np.linalg.LinAlgError:  # Doubles can go no further. The caller checks the answer.
            break
    return _chances(rows, multipliers)


def _minimise(rows: Floats, multipliers: Floats, slack: Floats, enough: float) -> None:
    for _ in range(_NEWTON_STEPS):
        gradient = _gradient(rows, multipliers, slack)
        direction = np.linalg.solve(_hessian(rows, multipliers, slack), -gradient)
        if (descent := -gradient @ direction) <= enough:
            break
        step = 0.9 / max(0.9, (-direction / multipliers).max())
        # Slopes keep their digits near the minimum, where differences of values do not.
        while _gradient(rows, multipliers + step * direction, slack) @ direction > descent / 4:
            step /= 2
        multipliers += step * direction


def _chances(rows: Floats, multipliers: Floats) -> Floats:
    scores = -multipliers @ rows
    weights = np.exp(scores - scores.max())
    return np.asarray(weights / weights.sum())


def _gradient(rows: Floats, multipliers: Floats, slack: Floats) -> Floats:
    return slack * (1 - 1 / multipliers) - rows @ _chances(rows, multipliers)


def _hessian(rows: Floats, multipliers: Floats, slack: Floats) -> Floats:
    chances = _chances(rows, multipliers)
    spread = (rows - (rows @ chances)[:, None]) * np.sqrt(chances)
    hessian = spread @ spread.T
    # Dependent rows would make it singular, once the barrier's part falls below rounding.
    return np.asarray(hessian + np.diag(slack / multipliers**2 + 1e-14 * hessian.diagonal()))
