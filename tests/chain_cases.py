"""Stiff Markov chains, and exact arithmetic to judge answers by."""

from fractions import Fraction

import numpy as np
from scipy import sparse


def exact_solution(system, right):
    """Gauss-Jordan on arrays of Fractions, for a system that needs no pivoting."""
    rows = np.column_stack([system, right])
    for k in range(len(rows)):
        rows[k] /= rows[k, k]
        for other in np.flatnonzero(rows[:, k]):
            if other != k:
                rows[other] -= rows[other, k] * rows[k]
    return rows[:, -1]


def exact_chances(chances):
    """Fractions in the same proportions along the last axis, which sum to exactly 1, or to 0."""
    exact = np.vectorize(Fraction, otypes=[object])(chances)
    totals = exact.sum(axis=-1, keepdims=True)
    return exact / np.where(totals == 0, 1, totals)


def stiff_chances(rng, shape, digits):
    """Rows with a few successors, whose chances span so many digits."""
    weights = 10.0 ** -(digits * rng.random(shape) * (rng.random(shape) < 0.6))
    weights *= rng.random(shape) * (rng.random(shape) < 2.5 / shape[-1])
    weights += (weights.sum(axis=-1, keepdims=True) == 0) * np.eye(shape[-1])[0]
    return weights / weights.sum(axis=-1, keepdims=True)


def ladder(ups, downs=None):
    """Each rung has its chances of a step up and a step down. Off either end, play stays."""
    downs, rungs = 1 - ups if downs is None else downs, np.arange(len(ups))
    targets = np.r_[np.minimum(rungs + 1, rungs[-1]), np.maximum(rungs - 1, 0), rungs]
    stays = np.maximum(1 - ups - downs, 0)
    return sparse.csr_array((np.r_[ups, downs, stays], (np.tile(rungs, 3), targets)))


def mixer(size, seed):
    """A mean of three permutations: it mixes fast, and all states have the same share."""
    rng = np.random.default_rng(seed)
    targets = np.concatenate([rng.permutation(size), rng.permutation(size), np.arange(1, size + 1)])
    chances = np.repeat([0.25, 0.25, 0.5], size)
    return sparse.csr_array((chances, (np.tile(np.arange(size), 3), targets % size)))


def joined(blocks, leaks):
    """The first state of each block leads with its tiny chance to the first of the next."""
    firsts = np.cumsum([0, *(block.shape[0] for block in blocks)])
    chain = sparse.block_diag(blocks, "csr")
    kept = np.ones(firsts[-1])
    kept[firsts[:-1]] -= leaks
    links = sparse.csr_array((leaks, (firsts[:-1], np.roll(firsts[:-1], -1))), chain.shape)
    return sparse.csr_array(sparse.diags_array(kept) @ chain + links)
