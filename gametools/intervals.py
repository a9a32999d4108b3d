"""Every confidence interval: Student's for means, Wilson's for shares, and the bootstrap.

Medians and chances depend on order alone, so a run that never converged can count as infinitely
slow. SciPy's bootstrap interpolates between resamples, which turns such intervals into NaN.
"""

import math
from statistics import NormalDist
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from gametools.arrays import Floats

CONFIDENCE = 0.95
RESAMPLES = 4_000
FEW_SEEDS = 10  # With fewer, an interval is too rough to conclude much.
_BATCH_NUMBERS = 2**18


class Estimate(NamedTuple):
    value: float
    low: float
    high: float


def quantile(freedom: ArrayLike = math.inf, comparisons: float = 1) -> Floats:
    """How many standard errors each of so many intervals must reach, for all to hold at once."""
    from scipy.special import stdtrit  # Most commands never need SciPy's special functions.

    return np.asarray(stdtrit(freedom, 1 - (1 - CONFIDENCE) / 2 / max(comparisons, 1)))


def half_width(samples: Floats, comparisons: float = 1, surprise: ArrayLike = 0) -> Floats:
    """Half the width of the interval for the mean along the first axis.

    It allows for a rare result that is in no sample, and lies as far as `surprise` from the mean.
    """
    count = len(samples)
    spread = (samples - samples[0]).std(axis=0, ddof=1)  # Equal samples give exactly zero.
    seen = quantile(count - 1, comparisons) * spread / np.sqrt(count)
    return np.asarray(np.hypot(seen, unseen_share(count) * np.asarray(surprise)))


def unseen_share(samples: int) -> float:
    """How common a result may be that is in none of so many samples: the rule of three."""
    return min(-math.log(1 - CONFIDENCE) / samples, 1.0)


def wilson_interval(
    hits: ArrayLike, count: ArrayLike, confidence: float = CONFIDENCE
) -> tuple[Floats, Floats]:
    """The low and high ends of Wilson's interval for each share `hits / count`."""
    hits, count, z = np.asarray(hits), np.asarray(count), NormalDist().inv_cdf((1 + confidence) / 2)
    centre = (hits + z**2 / 2) / (count + z**2)
    half = z * np.sqrt(hits * (count - hits) / count + z**2 / 4) / (count + z**2)
    return np.where(hits > 0, centre - half, 0.0), np.where(hits < count, centre + half, 1.0)


def share(hits: float, count: int) -> Estimate:
    """The share `hits / count`, with Wilson's interval."""
    low, high = wilson_interval(hits, count)
    return Estimate(hits / count, float(low), float(high))


def difference(first: Estimate, second: Estimate) -> Estimate:
    """The difference of two independent shares, with Newcombe's interval."""
    gap = first.value - second.value
    down = math.hypot(first.value - first.low, second.high - second.value)
    up = math.hypot(first.high - first.value, second.value - second.low)
    return Estimate(gap, gap - down, gap + up)


def median(values: ArrayLike) -> Estimate:
    """The median of some numbers, which may be infinite.

    Only the middle of each resample is drawn: the k-th least of n uniforms is Beta(k, n + 1 - k).
    """
    ordered, rng = np.sort(np.asarray(values, float)), np.random.default_rng(0)
    count, middle = len(ordered), (len(ordered) + 1) // 2
    lower = upper = rng.beta(middle, count + 1 - middle, RESAMPLES)
    if count % 2 == 0:
        upper = lower + (1 - lower) * rng.beta(1, count - middle, RESAMPLES)
    places = np.minimum(np.array([lower, upper]) * count, count - 1).astype(int)
    return _estimate(np.median(ordered), ordered[places].mean(axis=0))


def mean(values: ArrayLike) -> Estimate:
    """The mean of a few hundred finite numbers at most."""
    numbers = np.asarray(values, float)
    resampled = np.random.default_rng(0).choice(numbers, (RESAMPLES, len(numbers)))
    return _estimate(numbers.mean(), resampled.mean(axis=1))


def chance_above(first: ArrayLike, second: ArrayLike) -> Estimate:
    """The chance that one of `first` exceeds one of `second`, with a tie as half.

    This is the Mann-Whitney U over the number of pairs.
    """
    first, second = np.sort(np.asarray(first, float)), np.sort(np.asarray(second, float))
    below, up_to = np.searchsorted(second, first), np.searchsorted(second, first, "right")
    pairs, rng = len(first) * len(second), np.random.default_rng(0)
    batch = min(RESAMPLES, max(1, _BATCH_NUMBERS // (len(first) + len(second))))
    resampled = []
    for _ in range(0, RESAMPLES, batch):
        ours, theirs = (
            rng.multinomial(count, np.full(count, 1 / count), batch)
            for count in (len(first), len(second))
        )
        beaten = np.pad(theirs.cumsum(axis=1), ((0, 0), (1, 0)))
        resampled.append((ours * (beaten[:, below] + beaten[:, up_to])).sum(axis=1) / (2 * pairs))
    return _estimate((below + up_to).sum() / (2 * pairs), np.concatenate(resampled))


def _estimate(value: float | np.floating, resampled: Floats) -> Estimate:
    ordered, tail = np.sort(resampled), round(len(resampled) * (1 - CONFIDENCE) / 2)
    return Estimate(float(value), float(ordered[tail]), float(ordered[-1 - tail]))
