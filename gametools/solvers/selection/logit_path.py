"""The curve of logit equilibria, on which each action's chance p is in proportion to

    exp(precision * payoff(p) + bias).

It starts at precision 0, may turn back, and ends at a Nash equilibrium. A point is asinh(-log p)
for each action, and then log(1 + precision). In those terms the far end is nearly a straight line.

The curve can fold or fork only where the map from play to its logit response has the eigenvalue 1.
A step past a fork is shortened. If the curve only came near another, that finds its sharp turn.
If the fork is still there at `_TINY_STEP`, the curves do cross, and this one is followed through.
"""

import itertools
import math

import numpy as np

from gametools.arrays import Array, Bools, Floats
from gametools.solvers.numerics.mixed_payoffs import MixedPayoffs
from gametools.solvers.numerics.path_following import Step, correct, follow_path

_MOST_STEPS = 20_000
_TINY_STEP = 1e-6
_SHARP = 1e8  # The curve is at its end once the least payoff difference has this much weight.
_OVERTIME = 25  # It may go so much further, in log precision, while its limit is still unclear.
_STRICT_OVERTIME = 3  # For this much of that, a rough limit will not do.
_FARTHEST = 600  # In log precision, so that nothing overflows.
_NOISY = 1e7  # Beside an eigenvalue this large, rounding hides whether another is 1.
_SETTLED = 1e3  # Eigenvalues above this, or below its inverse, will not come back to 1.
_REGRET, _ROUGH_REGRET = 1e-10, 1e-7  # In a limit, as a share of the payoffs that are compared.


class LogitPath:
    """The principal branch, for payoffs in [-1, 0] in which each best response pays 0.

    Attributes:
        points: Those reached so far.
        bifurcations: The precisions at which the branch crossed another.
    """

    def __init__(self, payoffs: Floats, bias: Floats | None = None) -> None:
        self.game = MixedPayoffs(payoffs)
        self.bias = np.zeros(len(self.game.owners)) if bias is None else bias
        self.bifurcations: list[float] = []
        logs = [self.bias[part] - np.logaddexp.reduce(self.bias[part]) for part in self.game.parts]
        self.points: list[Floats] = [np.append(np.arcsinh(-np.concatenate(logs)), 0.0)]
        least = -payoffs.max(where=payoffs < 0, initial=-1)
        self._end = math.log(_SHARP * max(1, -self.bias.min() / 1e3)) - math.log(least)
        self._end = min(self._end, _FARTHEST)
        self._identity = np.eye(len(self.bias))
        self._target = math.inf
        self._arrival: Floats | None = None
        self._response = np.zeros_like(self.game.siblings)  # Its derivative, where last linearised.
        self._eigenvalues: Array = np.zeros(1)  # Of that, at the last of `points`.

    @property
    def precisions(self) -> Floats:
        return np.expm1([point[-1] for point in self.points])

    @property
    def chances(self) -> Floats:
        """(points, actions)"""
        chances = np.exp(-np.sinh(np.array(self.points)[:, :-1]))
        return np.asarray(chances / (chances @ self.game.siblings))

    def follow_to(self, precision: float) -> tuple[Floats, bool]:
        """The chances where the branch first has this precision, and whether it got there.

        If the precision is past the end of the branch, they are those of the limit.
        """
        self._target, start = math.log1p(precision), self.points[0]
        if not precision:
            return self.chances[0], True
        rising, longest = np.eye(len(start))[-1], math.sqrt(len(start)) / 2
        path = follow_path(
            self, start, rising, _MOST_STEPS, longest_step=longest, accepts=self._accepts
        )
        next(path)
        for point in path:
            self.points.append(point if self._arrival is None else self._arrival)
            if self._arrival is not None:
                return self.chances[-1], True
            if self._target > self._end and (limit := self._regular_limit()) is not None:
                return limit, True
            if not 0 <= point[-1] <= min(self._end + _OVERTIME, _FARTHEST):
                break
            strict = point[-1] < self._end + _STRICT_OVERTIME
            if point[-1] > self._end and (ending := self._degenerate_limit(strict=strict))[1]:
                return ending
        # Polishing can fail where chances differ by many powers of ten, and yet not be needed.
        limit, is_polished = self._degenerate_limit(strict=False)
        return limit, is_polished or self._is_equilibrium(limit, _ROUGH_REGRET)

    def linearise(self, point: Floats) -> tuple[Floats, Floats]:
        """Each action's error beside its player's mean, as a share of the terms in it."""
        places, precision = point[:-1].clip(-1, 700), math.expm1(min(point[-1], 650))
        logs, log_slopes = -np.sinh(places), -np.cosh(places)
        chances = np.exp(logs)
        values, slopes = self.game.values_and_slopes(chances)
        weighted = self.game.siblings * chances
        totals = weighted.sum(axis=1)
        means = weighted / np.maximum(totals, 1e-300)[:, None]
        centred = self._identity - means
        self._response = centred @ (slopes * (precision * chances))
        weighed = precision * values + self.bias
        sizes = 1 + abs(logs) * (1 + places) - weighed
        sizes += means @ sizes
        jacobian = np.empty((len(chances), len(point)))
        jacobian[:, :-1] = ((centred - self._response) / sizes[:, None] + weighted) * log_slopes
        jacobian[:, -1] = centred @ values * (-1 - precision) / sizes
        errors = centred @ (logs - weighed)
        return errors / sizes + totals - 1, jacobian

    def tolerance(self, point: Floats) -> float:
        """The largest residual on the curve."""
        return 1e-13

    def _accepts(self, step: Step) -> bool:
        """Whether to take a step. Notes what one that is taken has passed."""
        response = self._response
        before, after = self._eigenvalues, np.linalg.eigvals(response)
        is_clear = abs(response).max() < _NOISY
        passed = abs(_past_one(after) - _past_one(before)) * is_clear
        steps_to_one = min(abs(before - 1).min(), abs(after - 1).min()) / step.length
        forks = step.flips or (passed > 1 and steps_to_one < 50)
        start, end = step.before[-1], step.after[-1]
        may_fold = passed or steps_to_one < 1  # One step can hide a turn back and another forward.
        folds_at_target = may_fold and max(start, end) + step.length > self._target
        if (forks or folds_at_target) and step.length > _TINY_STEP:
            return False
        if end >= self._target:
            guess = step.before + (step.after - step.before) * (self._target - start) / (
                end - start
            )
            found = correct(self, guess, np.eye(len(guess))[-1], step.length)
            if not found and step.length > _TINY_STEP:
                return False
            self._arrival = found[0] if found else guess
        if forks and is_clear and _has_eigenvalue_one(response):
            self.bifurcations.append(math.expm1((start + end) / 2))
        self._eigenvalues = after
        return True

    def _regular_limit(self) -> Floats | None:
        """The limit, if the last point is near an equilibrium that nothing can now turn it from."""
        point, sizes = self.points[-1], abs(self._eigenvalues)
        logs = -np.sinh(point[:-1])
        used = logs > -20 - point[-1]
        free = used.sum() - len(self.game.parts)
        if (sizes > _SETTLED).sum() != free or (sizes > 1 / _SETTLED).sum() != free:
            return None
        limit = self.game.polish(np.exp(logs), used, used)
        is_near = np.allclose(limit[used], np.exp(logs[used]), rtol=0.01, atol=0)
        return limit if is_near and self._is_equilibrium(limit) else None

    def _degenerate_limit(self, *, strict: bool) -> tuple[Floats, bool]:
        """The equilibrium that the last points are heading for, and whether one was found.

        If `strict`, it gives no chance at all to a worse action: beside a huge penalty, a chance
        too small to cause regret can still move the others' payoffs.
        """
        points, last = np.array(self.points), self.chances[-1]
        earlier = np.flatnonzero(points[:, -1] <= max(points[-1, -1] - 2, 0))[-1]
        logs = -np.sinh(points[:, :-1])
        tied: Bools = logs[-1] > -1000
        # Over the last sevenfold rise in precision, a chance that is vanishing has fallen.
        lasting = (logs[-1] - logs[earlier] > -0.1) & (last > 0)
        supports = lasting, last > 1e-6, last > 1e-3
        slacks = (_REGRET,) if strict else (_REGRET, _ROUGH_REGRET)
        for slack, support in itertools.product(slacks, supports):
            for alike in (tied, support):
                limit = self.game.polish(last, support, alike)
                if abs(limit - last).max() < 0.02 and self._is_equilibrium(limit, slack, strict):
                    return limit, True
        return last, False

    def _is_equilibrium(
        self, chances: Floats, slack: float = _REGRET, strict: bool = False
    ) -> bool:
        values = self.game.values_and_slopes(chances)[0]
        expected = (values * chances) @ self.game.siblings
        gaps = np.where(strict & (chances > 0), abs(values - expected), values - expected)
        return bool((gaps <= -slack * expected).all())


def _has_eigenvalue_one(matrix: Floats) -> bool:
    """Whether it does, and still does if its entries are off by the error of a point."""
    errors = np.random.default_rng(0).normal(0, 1e-12 * abs(matrix).max(), matrix.shape)
    return all(abs(np.linalg.eigvals(matrix + k * errors) - 1).min() < 1e-2 for k in (-1, 0, 1))


def _past_one(eigenvalues: Array) -> int:
    """How many lie beyond 1, on the real axis or near it."""
    return int((eigenvalues.real - 1 > abs(eigenvalues.imag)).sum())
