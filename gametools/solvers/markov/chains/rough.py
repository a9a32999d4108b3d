"""Solving a chain by ordinary linear algebra, corrected until it is right. This is the quick way.

It subtracts, so it loses a digit for each tenfold of the chain's lifetime. A stiff chain stalls it.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache, partial

import numpy as np
from scipy import sparse
from scipy.linalg import lapack
from scipy.sparse import csgraph, linalg

from gametools.arrays import Floats
from gametools.solvers.markov.chains.fading import Fading, Solve, Stalled, gains

_LONGEST_LIFE = 1e12  # In moves.
# A factorisation can fill in to states^2 numbers, so larger chains are first tried by iteration.
_FEW_STATES = 300
_WIDEST_BAND = 2_500  # Past this, a sparse factorisation takes minutes.

Method = tuple[Solve, Solve]  # For values, and for visits.


class Rough:
    """A fading chain's values and visits, by the first method that does not stall."""

    def __init__(self, chain: Fading) -> None:
        self._chain, self._methods = chain, _methods(chain)
        self._found: tuple[Method, float] | None = None

    def values(self, rewards: Floats, guess: Floats | None = None) -> Floats:
        """As `Fading.values`."""
        return self._first(lambda method, _: self._chain.values(rewards, method[0], guess))

    def visits(self, arrivals: Floats) -> Floats:
        """As `Fading.visits`."""
        return self._first(lambda method, life: self._chain.visits(arrivals, method[1], life))

    def _first(self, work: Callable[[Method, float], Floats]) -> Floats:
        while self._found or (method := next(self._methods, None)):
            with suppress(Stalled):
                if not self._found:
                    assert method
                    self._found = method, _lifetime(self._chain, method[0])
                return work(*self._found)
            self._found = None
        raise Stalled


def _lifetime(chain: Fading, solve: Solve) -> float:
    """A proved bound on the moves that the chain is expected to make, from any state."""
    if (chain.exits * _LONGEST_LIFE >= chain.leaving).all():
        return float((chain.leaving / chain.exits).max())
    lives, states = solve(chain.leaving), np.arange(len(chain))
    if abs(lives).max() <= _LONGEST_LIFE:
        parts = np.array([lives, 0 * lives])
        errors = gains(chain.moves, chain.exits, chain.leaving, states, parts)[0]
        if (errors <= chain.leaving / 2).all():
            return float(2 * lives.max())
    raise Stalled


def _methods(chain: Fading) -> Iterator[Method]:
    """Each that is worth a try, the likeliest to be quick first."""
    moves, size = chain.moves, len(chain)
    if not sparse.issparse(moves):
        if size > _FEW_STATES:
            yield _iterating(chain, partial(linalg.bicgstab, maxiter=50))
        yield _dense_factors(chain)
        return
    band = cache(partial(_band, moves))
    is_simple = size <= _FEW_STATES or np.diff(moves.indptr).max() <= 1
    if not (is_simple := is_simple or (size <= 10 * _FEW_STATES and 8 * band() <= size)):
        yield _iterating(chain, partial(linalg.bicgstab, maxiter=100))
    if is_simple or band() <= min(_WIDEST_BAND, size / 8):
        with suppress(RuntimeError):  # It is singular, in floats.
            system = sparse.diags_array(chain.leaving) - moves
            factors = linalg.splu(system.T, diag_pivot_thresh=0)
            yield partial(factors.solve, trans="T"), factors.solve
    else:
        yield _iterating(chain, partial(linalg.lgmres, maxiter=10))


def _dense_factors(chain: Fading) -> Method:
    # The transpose needs no pivoting, which would carry a huge value where play cannot.
    factors, pivots, _ = lapack.dgetrf((np.diag(chain.leaving) - chain.moves).T, overwrite_a=True)
    return (
        lambda right: lapack.dgetrs(factors, pivots, right, trans=1)[0],
        lambda right: lapack.dgetrs(factors, pivots, right)[0],
    )


def _iterating(chain: Fading, krylov: Callable[..., tuple[Floats, int]]) -> Method:
    moves, back, leaving = chain.moves, chain.moves.T, chain.leaving

    def solve(times: Solve, right: Floats) -> Floats:
        if not (scale := abs(right).max()):
            return right
        system, right = linalg.LinearOperator(moves.shape, times, dtype=float), right / scale
        found = krylov(system, right, rtol=1e-8)[0]
        if not abs(times(found) - right).max() < 1e-4:
            raise Stalled
        return np.asarray(found * scale)

    return (
        lambda right: solve(lambda values: values - moves @ values / leaving, right / leaving),
        lambda right: solve(lambda jumps: jumps - back @ (jumps / leaving), right) / leaving,
    )


def _band(moves: sparse.csr_array) -> int:
    """How far apart in a good order two linked states can be, but for a few hubs."""
    links = (moves + moves.T).tocsr()
    usual = np.diff(links.indptr) <= 10 * np.sqrt(moves.shape[0])
    links = links[usual][:, usual]
    if not links.nnz:
        return int((~usual).sum())
    places = np.argsort(csgraph.reverse_cuthill_mckee(links, symmetric_mode=True))
    return int(np.ptp(places[np.array(links.nonzero())], axis=0).max() + (~usual).sum())
