import itertools
import math

import numpy as np
import pytest
from scipy import stats

from gametools.intervals import chance_above, median


@pytest.mark.parametrize("count", [2, 3, 5, 6])
def test_the_interval_is_that_of_every_possible_resample(count):
    values = np.random.default_rng(count).normal(size=count)
    medians = np.median(list(itertools.product(values, repeat=count)), axis=1)
    found = median(values)
    assert found.value == np.median(values)
    for end, share in ((found.low, 0.025), (found.high, 0.975)):
        assert (
            (medians < end - 1e-12).mean() - 0.01 <= share <= (medians <= end + 1e-12).mean() + 0.01
        )


def test_intervals_agree_with_scipy():
    rng = np.random.default_rng(0)
    first, second = rng.normal(0.5, size=200), rng.integers(-2, 3, 150).astype(float)

    def chance(x, y, axis=-1):
        return stats.mannwhitneyu(x, y, axis=axis).statistic / (200 * 150)

    options = {"method": "percentile", "n_resamples": 2_000, "rng": rng}
    theirs = stats.bootstrap([first], np.median, **options).confidence_interval
    assert median(first)[1:] == pytest.approx(theirs, abs=0.03)
    theirs = stats.bootstrap([first, second], chance, **options).confidence_interval
    assert chance_above(first, second).value == pytest.approx(chance(first, second))
    assert chance_above(first, second)[1:] == pytest.approx(theirs, abs=0.008)


def test_the_interval_covers_the_true_median_about_as_often_as_it_says():
    samples = np.random.default_rng(0).exponential(size=(400, 20))
    covered = [found.low <= math.log(2) <= found.high for found in map(median, samples)]
    assert 0.9 <= np.mean(covered) <= 0.98


def test_runs_that_never_converged_are_counted():
    never = math.inf
    assert median([1, 2, 3, never, never]) == (3, 1, never)
    assert median([1, never]).value == never
    assert median([-never] * 4) == (-never,) * 3
    assert median([7]) == (7, 7, 7)
    assert chance_above([never, 2], [never, 1]).value == (0.5 + 1 + 0 + 1) / 4
