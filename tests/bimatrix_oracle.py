"""Extreme equilibria by brute force from the definition, sharing no code with the solvers."""

from fractions import Fraction
from itertools import combinations

import numpy as np


def exact(payoffs):
    return np.vectorize(lambda x: Fraction(str(x)), otypes=[object])(np.array(payoffs, object))


def solution(rows):
    """The one solution of these equations, each ending in its right side, or None."""
    rows = [list(map(Fraction, row)) for row in rows]
    for k in range(len(rows)):
        pivot = next((r for r in range(k, len(rows)) if rows[r][k]), None)
        if pivot is None:
            return None
        rows[k], rows[pivot] = rows[pivot], rows[k]
        rows[k] = [x / rows[k][k] for x in rows[k]]
        for r, row in enumerate(rows):
            if r != k and row[k]:
                rows[r] = [x - row[k] * y for x, y in zip(row, rows[k], strict=True)]
    return [row[-1] for row in rows]


def vertices(faced):
    """The x at each vertex of {(x, v): x is a distribution, and faced @ x <= v}."""
    actions = faced.shape[1]
    bounds = [[*row, -1] for row in faced] + (-np.eye(actions, actions + 1, dtype=int)).tolist()
    found = set()
    for tight in combinations(bounds, actions):
        point = solution([[1] * actions + [0, 1], *([*row, 0] for row in tight)])
        if point and all(np.dot(row, point) <= 0 for row in bounds):
            found.add(tuple(point[:-1]))
    return found


def is_equilibrium(payoffs, x, y):
    first, second = payoffs[0] @ y, x @ payoffs[1]
    return first @ x == first.max() and second @ y == second.max()


def extreme_equilibria(payoffs):
    payoffs = exact(payoffs)
    ys = vertices(payoffs[0])
    return {(x, y) for x in vertices(payoffs[1].T) for y in ys if is_equilibrium(payoffs, x, y)}


def random_payoffs(kind, shape, rng):
    """Payoffs of the kinds that break solvers."""
    size = (2, *shape)
    if kind == "tied":
        return rng.integers(0, 3, size)
    if kind == "generic":
        return rng.normal(size=size)
    if kind == "repeated floats":
        return rng.choice([0, *rng.normal(size=3)], size)
    if kind == "last digit":
        return 0.1 + rng.integers(-1, 2, size) * np.spacing(0.1) + rng.integers(0, 2, size)
    if kind == "decimals":  # 0.1 + 0.3 ties with 0.2 + 0.2 only in decimal.
        return rng.integers(0, 5, size) / 10
    if kind == "scales":
        return rng.integers(-2, 3, size) * 10.0 ** rng.choice([-40, 0, 30], size)
    if kind == "powers of two":  # Carries and shifts at the edges of a digit.
        powers = 2 ** rng.choice([0, 61, 62, 63, 124], size).astype(object)
        return powers - rng.integers(0, 2, size).astype(object)
    assert kind == "fractions"
    return exact(rng.integers(-3, 4, size)) / rng.integers(1, 8, size).astype(object)


KINDS = [
    *("tied", "generic", "repeated floats", "last digit"),
    *("decimals", "scales", "powers of two", "fractions"),
]


def nudged(values, rng):
    """Each moved by up to two of its last bits."""
    return values + rng.integers(-2, 3, values.shape) * np.spacing(values)


def of_rank_two(rng, shape):
    return rng.random((*shape[:-1], 2)) @ rng.random((*shape[:-2], 2, shape[-1]))


HARD = {
    "last digit": lambda rng, shape: nudged(rng.integers(1, 4, shape) / 3, rng),
    "all but equal": lambda rng, shape: nudged(np.full(shape, 0.1), rng),
    "tenths": lambda rng, shape: rng.integers(0, 5, shape) / 10,
    "nearly singular": of_rank_two,
    "tiny differences": lambda rng, shape: rng.integers(0, 3, shape) + rng.random(shape) * 1e-13,
    "every scale": lambda rng, shape: (
        rng.normal(size=shape) * 10.0 ** rng.integers(-320, 308, shape)
    ),
    "subnormal": lambda rng, shape: rng.integers(-9, 9, shape) * 5e-324,
    "penalties": lambda rng, shape: np.where(rng.random(shape) < 0.2, -1e300, rng.random(shape)),
    "large whole": lambda rng, shape: rng.integers(0, 3, shape) * 2**60 + rng.integers(0, 2, shape),
    "small whole": lambda rng, shape: rng.integers(0, 2 ** rng.integers(1, 12), shape),
}


def lemke_howson_end(payoffs, label):
    """By full tableaus of Fractions, with the columns in the order of the labels."""
    first, second = (own - own.min() + 1 for own in exact(payoffs))
    rows, columns = first.shape
    slacks = [range(rows, rows + columns), range(rows)]
    tables = [
        np.hstack([second.T, exact(np.eye(columns)), exact(np.ones((columns, 1)))]),
        np.hstack([exact(np.eye(rows)), first, exact(np.ones((rows, 1)))]),
    ]
    bases, side, entering = list(map(list, slacks)), int(label >= rows), label
    while True:
        table = tables[side]
        blocking = np.flatnonzero(table[:, entering] > 0)
        row = min(blocking, key=lambda r: list(table[r, [-1, *slacks[side]]] / table[r, entering]))
        scaled = table[row] / table[row, entering]
        table -= np.outer(table[:, entering], scaled)
        table[row] = scaled
        entering, bases[side][row], side = bases[side][row], entering, 1 - side
        if entering == label:
            break
    values = [dict(zip(bases[k], tables[k][:, -1], strict=True)) for k in range(2)]
    weights = [[values[k].get(own, 0) for own in slacks[1 - k]] for k in range(2)]
    return tuple(tuple(weight / sum(own) for weight in own) for own in weights)
