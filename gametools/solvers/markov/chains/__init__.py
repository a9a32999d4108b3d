"""The arithmetic of Markov chains, right however stiff they are.

A chain is a `csr_array` of the chances of each next state. What a row lacks of 1 is the chance that
play ends there, so a terminal state's row is empty. A lack that could be rounding, about 1e-14,
counts as none: write a rarer end as a move to a terminal state. A chain that cannot be solved
raises `NoAnswerError`.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from gametools.arrays import Array, Bools, Floats, Ints
from gametools.exact import as_fraction
from gametools.solvers.markov.chains.elimination import crowding
from gametools.solvers.markov.chains.fading import Table, rows_of
from gametools.solvers.markov.chains.horizon import early_visits
from gametools.solvers.markov.chains.passage import Passage

_MOST_DENSE = 100  # States. Up to here, SciPy's sparse arrays cost more than they save.


class LimitShares(NamedTuple):
    """The states that the chain keeps coming back to."""

    states: Ints
    shares: Floats
    classes: Ints  # Two states have the same number if each leads to the other.


def settled_states(chain: Table) -> Bools:
    """The states that a chain, once there, keeps coming back to. A terminal state counts.

    What a row lacks of 1 is taken for rounding.
    """
    return _closed_classes(_tidied(chain), np.zeros(chain.shape[0])) >= 0


@np.errstate(under="ignore")
def limit_shares(chain: sparse.csr_array, start: Floats) -> LimitShares:
    """The limit of the mean of `start @ chain ** t`. Its states are in rising order.

    Here play never ends: what a row lacks of 1 is the chance of staying put.
    """
    reached, chain, start = _reached(chain, start)
    labels = _closed_classes(chain, np.zeros(len(start)))
    states = np.flatnonzero(closed := labels >= 0)
    classes = np.unique(labels[states], return_inverse=True)[1]
    entries: Array = np.ones(1)
    if classes.any():  # Play is stopped as it enters a class, so that it visits one state of one.
        visits = Passage(_rows(chain, ~closed), closed.astype(float)).visits(start)
        entries = np.bincount(classes, visits[states])

    # Within a class, shares are in proportion to the visits between two stays in one of its states.
    # A rare one would make the chain seem stiff.
    within = chain if closed.all() else chain[states][:, states]
    order = np.lexsort((-crowding(within), classes))
    anchors = np.zeros(len(states))
    anchors[order[np.flatnonzero(np.diff(classes[order], prepend=-1))]] = 1
    returns = within @ anchors
    within = sparse.csr_array(
        (within.data * (1 - anchors[within.indices]), within.indices, within.indptr), within.shape
    )
    exits = np.where(anchors > 0, np.bincount(classes)[classes] == 1, returns)
    shares = entries[classes] * Passage(_compact(within), exits).visits(anchors, classes)
    return LimitShares(reached[states], shares / shares.sum(), classes)


@np.errstate(under="ignore")
def episode_visits(chain: sparse.csr_array, start: Floats, steps: int | None) -> Floats:
    """The expected visits to each state in the first `steps` steps, of which the start is one.

    With None, they are those until play ends, and infinite in states that it keeps coming back to.
    A terminal state is visited once, if at all.
    """
    if steps is None:
        return _all_visits(chain, start, 1.0, endless=np.inf)
    visits = np.zeros(len(start))
    reached, chain, start = _reached(chain, start)
    visits[reached] = early_visits(chain, _leaks(chain), start, steps)
    return visits


@np.errstate(under="ignore")
def discounted_visits(chain: sparse.csr_array, start: Floats, discount: float) -> Floats:
    """The expected visits to each state, where one after t steps counts for `discount ** t`.

    At discount 1 they are given as 0 in states that play keeps coming back to.
    """
    return _all_visits(chain, start, discount, endless=0.0)


def impatience(discount: float) -> float:
    """1 less the discount, which means its shortest decimal: so 0.9999 gives just 0.0001."""
    return float(1 - as_fraction(discount))


def _all_visits(chain: sparse.csr_array, start: Floats, discount: float, endless: float) -> Floats:
    visits = np.zeros(len(start))
    reached, chain, start = _reached(chain, start)
    leaks = _leaks(chain)
    closed = _closed_classes(chain, leaks) >= 0 if discount == 1 else np.zeros(len(start), bool)
    exits = np.where(closed, 1.0, impatience(discount) + discount * leaks)
    found = Passage(_rows(chain, ~closed), exits, discount).visits(start)
    visits[reached] = np.where(closed, endless, found)
    return visits


def _tidied(chain: Table) -> sparse.csr_array:
    """The chain without stored zeros, which a search of its graph would take for moves."""
    if not (chain := sparse.csr_array(chain, dtype=float)).data.all():
        chain = chain.copy()
        chain.eliminate_zeros()
    return chain


def _reached(chain: sparse.csr_array, start: Floats) -> tuple[Ints, sparse.csr_array, Floats]:
    """The states that play can reach, and the chain and start among those alone."""
    chain, start = _tidied(chain), np.asarray(start, float)
    ways = csgraph.dijkstra(chain, indices=np.flatnonzero(start), unweighted=True, min_only=True)
    states = np.flatnonzero(np.isfinite(ways))
    return states, chain if len(states) == len(start) else chain[states][:, states], start[states]


def _leaks(chain: sparse.csr_array) -> Floats:
    lacks = 1 - chain.sum(axis=1)
    return np.where(lacks > np.finfo(float).eps * (32 + np.diff(chain.indptr)), lacks, 0.0)


def _closed_classes(chain: sparse.csr_array, leaks: Floats) -> Ints:
    """A number for each set of states that lead to each other and nowhere else; -1 for the rest."""
    count, classes = csgraph.connected_components(chain, connection="strong")
    sources, is_open = classes[rows_of(chain)], np.zeros(count, bool)
    is_open[sources[sources != classes[chain.indices]]] = is_open[classes[leaks > 0]] = True
    return np.where(is_open[classes], -1, classes)


def _rows(chain: sparse.csr_array, kept: Bools) -> Table:
    """The chain with its other rows emptied."""
    chances = chain.data * kept[rows_of(chain)]
    return _compact(sparse.csr_array((chances, chain.indices, chain.indptr), chain.shape))


def _compact(chain: sparse.csr_array) -> Table:
    size = chain.shape[0]
    return chain.toarray() if size <= _MOST_DENSE or 4 * chain.nnz > size**2 else chain
