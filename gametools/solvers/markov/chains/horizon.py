"""The visits of a chain in its first so many steps, without walking them all.

It is walked for as long as that is the cheapest way. The rest is had by squaring its matrix or, if
it is too large for that, from the few slow motions that the walk has left.
"""

import numpy as np
from scipy import sparse, special
from scipy.sparse import csgraph

from gametools.arrays import Floats
from gametools.errors import NoAnswerError
from gametools.solvers.markov.chains.passage import Passage

# Work is counted in moves followed, of about a nanosecond each.
_STEP_WORK, _PRODUCT_WORK = 5_000, 0.05  # Of a step itself; of each term of a matrix product.
_FIRST_WALK, _LONGEST_WALK = 1e8, 3e10
_STRETCH = 256  # Steps between two looks at where play is.
_NOTHING = 1e-40  # A chance that is not followed.
_MOST_MOTIONS = 60
_AGREEMENT = 1e-11  # Of estimates from more and more motions, as a share of all visits.


def early_visits(chain: sparse.csr_array, leaks: Floats, start: Floats, steps: int) -> Floats:
    """The sum of `start @ chain ** t` for t below `steps`. `leaks` is what each row lacks of 1."""
    size, walk = len(start), _Walk(chain, start, steps)
    is_thin = np.diff(chain.indptr).max() <= 1  # Then so are its powers.
    squaring = int(steps).bit_length() * (
        30 * (size + _STEP_WORK) if is_thin else _PRODUCT_WORK * size**3
    )
    allowed = _FIRST_WALK
    while True:
        walk.go(min(allowed, squaring))
        if not walk.steps:
            return walk.visits
        if squaring <= 4 * allowed:
            return walk.visits + _by_squaring(chain, leaks, walk.now, walk.steps, is_thin)
        if allowed > _LONGEST_WALK:
            raise NoAnswerError(
                f"This chain of {size:,} states cannot be followed for {steps:,} steps: it is too "
                "large to square, and too slow to settle. Ask for fewer steps."
            )
        if walk.steps * (chain.nnz + _STEP_WORK) > 20 * allowed:
            period, lap = walk.lap()
            if (rest := _by_slow_motions(chain, leaks, lap, period, walk.steps)) is not None:
                return walk.visits + rest
        allowed *= 4


class _Walk:
    """The chance of each state `now`, the `visits` before now, and the `steps` that are left."""

    def __init__(self, chain: sparse.csr_array, start: Floats, steps: int) -> None:
        self._chain, self._back = chain, chain.T
        self.now, self.visits, self.steps = start.copy(), np.zeros(len(start)), steps

    def go(self, work: float) -> None:
        while self.steps and work > 0:
            self.now[self.now < _NOTHING] = 0
            if not len(held := np.flatnonzero(self.now)):
                self.steps = 0
                return
            count, back = min(self.steps, _STRETCH), self._back
            near = np.arange(len(self.now))
            if self._chain.nnz > 4 * _STEP_WORK and 2 * len(held) < len(near):
                ways = csgraph.dijkstra(
                    self._chain, indices=held, unweighted=True, limit=count, min_only=True
                )
                near = near[np.isfinite(ways)]
                back = self._chain[near][:, near].T
            count = min(count, 1 + int(work / (back.nnz + _STEP_WORK)))
            now, visits = self.now[near], np.zeros(len(near))
            for _ in range(count):
                visits += now
                now = back @ now
            self.now[near] = now
            self.visits[near] += visits
            self.steps -= count
            work -= count * (back.nnz + _STEP_WORK)

    def lap(self) -> tuple[int, Floats]:
        """Find the period of any quick cycle, and walk until whole laps of it are left.

        Returns the period, and the visits of the last lap, in which the cycle does not show.
        """
        ahead, gaps = self.now, []
        for _ in range(min(_STRETCH, self.steps)):
            ahead = self._back @ ahead
            gaps.append(abs(ahead - self.now).sum())
        period = 1 + int(np.argmax(np.array(gaps) <= 2 * min(gaps) + 1e-13))
        lap = np.zeros(len(ahead))
        for left in range(self.steps % period + period, 0, -1):
            lap += self.now * (left <= period)
            self.visits += self.now
            self.now, self.steps = self._back @ self.now, self.steps - 1
        return period, lap


def _by_squaring(
    chain: sparse.csr_array, leaks: Floats, now: Floats, steps: int, is_thin: bool
) -> Floats:
    """Each power's rows are scaled to sum to 1 with their leaks, so no rounding is compounded."""
    power, stretch, visits = chain if is_thin else chain.toarray(), now, np.zeros(len(now))
    while True:
        if steps & 1:
            visits = stretch + visits @ power
        if not (steps := steps >> 1):
            return visits
        stretch, leaks = stretch + stretch @ power, leaks + power @ leaks
        power = power @ power
        totals = power.sum(axis=1) + leaks
        leaks = leaks / totals
        if is_thin:
            power.data /= totals.repeat(np.diff(power.indptr))
        else:
            power = np.where(power > 1e-150, power / totals[:, None], 0)  # Underflow is slow.


def _by_slow_motions(
    chain: sparse.csr_array, leaks: Floats, lap: Floats, period: int, steps: int
) -> Floats | None:
    """The visits in the `steps` that follow a lap, or None if the estimates do not settle.

    This is Arnoldi's method on the discounted visits, whose largest eigenvalues are the motions
    that last about as long as the steps do.
    """
    if not steps or not (length := np.linalg.norm(lap)):
        return np.zeros(len(lap))
    impatience = min(10 / steps, 0.5)
    passage = Passage(chain, impatience + (1 - impatience) * leaks, 1 - impatience)
    basis, small = np.zeros((_MOST_MOTIONS + 1, len(lap))), np.zeros((_MOST_MOTIONS + 1,) * 2)
    basis[0] = lap / length
    estimates: list[Floats] = []
    for count in range(1, _MOST_MOTIONS + 1):
        new, known = impatience * passage.visits(basis[count - 1]), basis[:count]
        for _ in range(2):
            overlaps = known @ new
            small[:count, count - 1] += overlaps
            new -= overlaps @ known
        small[count, count - 1] = rest = np.linalg.norm(new)
        roots, vectors = np.linalg.eig(small[:count, :count].astype(complex))
        with np.errstate(all="ignore"):
            rates = period * special.log1p(impatience / (1 - impatience) * (1 - 1 / roots))
            rates = np.minimum(rates.real, -1e-100) + 1j * rates.imag
            sums = np.exp(rates) * special.expm1(rates * (steps // period)) / special.expm1(rates)
        weights = vectors @ (np.nan_to_num(sums) * np.linalg.pinv(vectors, 0)[:, 0])
        estimates = [length * weights.real @ known, *estimates[:3]]
        spread = np.ptp(estimates, axis=0).sum() if count > 3 else np.inf
        if rest < 1e-14 or spread <= _AGREEMENT * estimates[0].sum():
            return np.asarray(np.maximum(estimates[0], 0))
        basis[count] = new / rest
    return None
