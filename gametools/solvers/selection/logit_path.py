"""The curves of logit equilibria of a batch of games. Each action's chance p is in proportion to

    exp(precision * payoff(p)).

A curve starts at precision 0, may turn back, and ends at a Nash equilibrium. A point is
asinh(-log p) for each action, and then log(1 + precision). In those terms the far end is nearly a
straight line.

A curve can fold or fork only where the map from play to its logit response has the eigenvalue 1.
A step past a fork is shortened. If the curve only came near another, that finds its sharp turn.
If the fork is still there at `_TINY_STEP`, the curves do cross, and this one is followed through.
"""

import math

import numpy as np

from gametools.arrays import Array, Bools, Floats, Ints
from gametools.solvers.mixed_payoffs import MixedPayoffs
from gametools.solvers.numerics.path_following import Paths, Steps, correct
from gametools.solvers.selection.logit_limits import (
    ROUGH_REGRET,
    degenerate_limits,
    is_equilibrium,
    regular_limits,
)

_MOST_STEPS = 2_000  # And as many again for every ten actions.
_TINY_STEP = 1e-6
_SHARP = 1e8  # The curve is at its end once the least payoff difference has this much weight.
_OVERTIME = 25  # It may go so much further, in log precision, while its limit is still unclear.
_STRICT_OVERTIME = 3  # For this much of that, a rough limit will not do.
_PATIENCE = 200  # Tries. If so many hardly raise the precision, rounding may be all that moves.
_BLURRED = 1e4  # Below this precision, rounding is too small for that.
_FARTHEST = 600  # In log precision, so that nothing overflows.
_NOISY = 1e7  # Beside an eigenvalue this large, rounding hides whether another is 1.
_FAR_FROM_ONE = 0.8  # If no eigenvalue can be larger, they are not worked out.


class LogitPaths:
    """The principal branches, for payoffs (games, players, a1, ..., an) in [-1, 0].

    Each best response pays 0.

    Attributes:
        bifurcations: For each game, the precisions at which its branch crossed another.
        first_precisions: Where each curve is joined. Until there, play must stay as it starts.
        ends: The log precision at which each is as good as at its limit.
    """

    def __init__(self, payoffs: Floats) -> None:
        self.game, count = MixedPayoffs(payoffs), len(payoffs)
        self.bifurcations: list[list[float]] = [[] for _ in range(count)]
        actions, flat = len(self.game.owners), payoffs.reshape(count, -1)
        least = -flat.max(axis=1, where=flat < 0, initial=-1)
        self.ends = math.log(_SHARP) - np.log(least)
        self.first_precisions = np.zeros(count)
        self._identity = np.eye(actions)
        self._targets = np.full(count, math.inf)
        self._arrivals = np.full((count, actions + 1), np.nan)
        self._responses = np.zeros((count, actions, actions))  # Derivatives, where last linearised.
        self._eigenvalues = np.zeros((count, actions), complex)  # Of those, at the last points.
        self._passed: list[tuple[Ints, Floats]] = []

    def exponents(self, values: Floats, precisions: Floats, games: Ints) -> tuple[Floats, Floats]:
        """The logarithm of each action's weight, and its derivative in precision times value."""
        return precisions * values, np.ones((1, 1))

    def starts(self) -> Floats:
        """The point at which each curve begins."""
        values, games = np.zeros(self._eigenvalues.shape), np.arange(len(self.ends))
        for precisions in np.zeros((len(games), 1)), self.first_precisions[:, None]:
            logs = self.exponents(values, precisions, games)[0]
            logs = logs - self.game.totals(logs, np.logaddexp)
            values = self.game.values_and_slopes(np.exp(logs), games)[0]
        return np.column_stack([np.arcsinh(-logs), np.log1p(self.first_precisions)])

    def chances_at(self, points: Floats) -> Floats:
        """(points, actions)"""
        chances = np.exp(-np.sinh(points[:, :-1]))
        return np.asarray(chances / self.game.totals(chances))

    def branches(self) -> list[tuple[Floats, Floats]]:
        """For each game, the precisions and the chances of the points that were passed."""
        games, points = map(np.concatenate, zip(*self._passed, strict=True))
        points, ends = (
            points[np.argsort(games, kind="stable")],
            np.bincount(games).cumsum().tolist(),
        )
        precisions, chances = np.expm1(points[:, -1]), self.chances_at(points)
        parts = map(slice, [0, *ends], ends)
        return [(precisions[part], chances[part]) for part in parts]

    def follow_to(self, precisions: Floats) -> tuple[Floats, Bools]:
        """The chances where each branch first has its precision, and whether it got there.

        If the precision is past the end of the branch, they are those of the limit.
        """
        self._targets, starts = np.log1p(precisions), self.starts()
        self._passed.append((np.arange(len(starts)), starts))
        found, done = self.chances_at(starts), precisions == 0
        size, ends = starts.shape[1], np.minimum(self.ends, _FARTHEST)
        most_steps = _MOST_STEPS * (1 + size // 10)
        paths = Paths(self, starts, np.eye(size)[-1], most_steps, math.sqrt(size) / 2, curved=True)
        # Two earlier points of each curve. At the first, the precision was seven times less.
        earlier, marks = starts.copy(), starts.copy()

        def finish(games: Ints, chances: Floats, reached: Bools) -> None:
            found[games[reached]], done[games[reached]] = chances[reached], True

        paths.going &= ~done
        tries, checked, next_try = 0, starts[:, -1].copy(), ends.copy()
        while paths.going.any():
            if (tries := tries + 1) % _PATIENCE == 0:
                creeps = abs(paths.points[:, -1] - checked) < 1
                creeps &= paths.going & (checked > math.log(_BLURRED)) & (self._targets > ends)
                slow, checked = np.flatnonzero(creeps), paths.points[:, -1].copy()
                lenient = np.zeros(len(slow), bool)
                finish(slow, *self._degenerate(earlier[slow], paths.points[slow], lenient, slow))
            games = paths.advance(self._accepts)
            points = paths.points[games]
            if (arrived := points[:, -1] >= self._targets[games]).any():
                points[arrived] = self._arrivals[games[arrived]]
                finish(games, self.chances_at(points), arrived)
            self._passed.append((games, points))
            times, own_ends = points[:, -1], ends[games]
            if len(far := games[times >= marks[games, -1] + 2]):
                earlier[far], marks[far] = marks[far], paths.points[far]
            if (near := (self._targets[games] > own_ends) & ~arrived).any():
                sizes = abs(self._eigenvalues[games[near]])
                finish(*regular_limits(self.game, points[near], sizes, games[near]))
            in_range = (times >= 0) & (times <= np.minimum(own_ends + _OVERTIME, _FARTHEST))
            if len(late := games[in_range & (times > next_try[games]) & ~done[games]]):
                next_try[late] = paths.points[late, -1] + 1
                strict = paths.points[late, -1] < ends[late] + _STRICT_OVERTIME
                finish(late, *self._degenerate(earlier[late], paths.points[late], strict, late))
            paths.going[games] &= in_range
            paths.going &= ~done
        if len(lost := np.flatnonzero(~done)):
            lenient = np.zeros(len(lost), bool)
            found[lost], done[lost] = self._degenerate(
                earlier[lost], paths.points[lost], lenient, lost
            )
            # Polishing can fail where chances differ by many powers of ten, and yet not be needed.
            done[lost] |= is_equilibrium(self.game, found[lost], lost, ROUGH_REGRET, lenient)
        return found, done

    def _degenerate(
        self, earlier: Floats, points: Floats, strict: Bools, games: Ints
    ) -> tuple[Floats, Bools]:
        logs, earlier_logs = -np.sinh(points[:, :-1]), -np.sinh(earlier[:, :-1])
        return degenerate_limits(
            self.game, self.chances_at(points), logs, earlier_logs, strict, games
        )

    def linearise(self, points: Floats, curves: Ints) -> tuple[Floats, Floats]:
        """Each action's error beside its player's mean, as a share of the terms in it."""
        places = np.minimum(np.maximum(points[:, :-1], -1), 700)
        precisions = np.expm1(np.minimum(points[:, -1:], 650))
        logs, log_slopes = -np.sinh(places), -np.cosh(places)
        chances = np.exp(logs)
        values, slopes = self.game.values_and_slopes(chances, curves)
        exponents, rates = self.exponents(values, precisions, curves)
        weighted = self.game.siblings * chances[:, None]
        totals = self.game.totals(chances)
        centred = self._identity - weighted / np.maximum(totals, 1e-300)[..., None]
        columns = np.empty((*chances.shape, chances.shape[1] + 3))
        np.multiply(slopes, (precisions * rates)[..., None] * chances[:, None], columns[..., 3:])
        columns[..., 0], columns[..., 1] = (
            logs - exponents,
            self.rises(values, precisions, rates, curves),
        )
        columns[..., 2] = sizes = 1 + abs(logs) * (1 + places) - exponents
        columns = centred @ columns
        self._responses[curves] = columns[..., 3:]
        sizes = 2 * sizes - columns[..., 2]
        jacobians = np.empty((*chances.shape, points.shape[1]))
        jacobians[..., :-1] = (
            (centred - columns[..., 3:]) / sizes[..., None] + weighted
        ) * log_slopes[:, None]
        jacobians[..., -1] = columns[..., 1] * (-1 - precisions) / sizes
        return columns[..., 0] / sizes + totals - 1, jacobians

    def rises(self, values: Floats, precisions: Floats, rates: Floats, games: Ints) -> Floats:
        """The derivative of the `exponents` in the precision."""
        return values

    def is_met(self, residuals: Floats, points: Floats) -> Bools:
        """Whether each point is on its curve."""
        return np.asarray(abs(residuals).max(axis=1) < 1e-13)

    def _accepts(self, steps: Steps) -> Bools:
        """Whether to take each step. Notes what those that are taken have passed."""
        games, responses = steps.curves, self._responses[steps.curves]
        before, after = self._eigenvalues[games], _eigenvalues(responses)
        is_clear = abs(responses).max(axis=(1, 2)) < _NOISY
        passed = abs(_past_one(after) - _past_one(before)) * is_clear
        steps_to_one = np.minimum(abs(before - 1), abs(after - 1)).min(axis=1) / steps.lengths
        forks = steps.flips | ((passed > 1) & (steps_to_one < 50))
        start, end, targets = steps.before[:, -1], steps.after[:, -1], self._targets[games]
        may_fold = (passed > 0) | (steps_to_one < 1)  # A step can hide a turn back and one forward.
        folds_at_target = may_fold & (np.maximum(start, end) + steps.lengths > targets)
        is_tiny = steps.lengths <= _TINY_STEP
        taken: Bools = is_tiny | ~(forks | folds_at_target)
        if len(past := (taken & (end >= targets)).nonzero()[0]):
            shares = ((targets - start) / (end - start))[past, None]
            guesses = steps.before[past] + (steps.after - steps.before)[past] * shares
            level = np.tile(np.eye(guesses.shape[1])[-1], (len(past), 1))
            points, tangents, _ = correct(self, games[past], guesses, level, steps.lengths[past])
            self._arrivals[games[past]], taken[past] = points, is_tiny[past] | tangents.any(axis=1)
        for place in (taken & forks & is_clear).nonzero()[0]:
            if _has_eigenvalue_one(responses[place]):
                self.bifurcations[games[place]].append(math.expm1((start + end)[place] / 2))
        self._eigenvalues[games[taken]] = after[taken]
        return taken


def _eigenvalues(matrices: Floats) -> Array:
    """Those of each matrix, or where they are all small, a bound on them and then zeros."""
    powers = matrices @ matrices
    powers = powers @ powers
    found = np.zeros(matrices.shape[:2], complex)
    found[:, 0] = bounds = np.einsum("gij,gij->g", powers, powers) ** (1 / 8)
    if (large := ~(bounds < _FAR_FROM_ONE)).any():
        found[large] = np.linalg.eigvals(matrices[large])
    return found


def _has_eigenvalue_one(matrix: Floats) -> bool:
    """Whether it does, and still does if its entries are off by the error of a point."""
    errors = np.random.default_rng(0).normal(0, 1e-12 * abs(matrix).max(), matrix.shape)
    return all(abs(np.linalg.eigvals(matrix + k * errors) - 1).min() < 1e-2 for k in (-1, 0, 1))


def _past_one(eigenvalues: Array) -> Ints:
    """How many lie beyond 1, on the real axis or near it."""
    return np.asarray((eigenvalues.real - 1 > abs(eigenvalues.imag)).sum(axis=1))
