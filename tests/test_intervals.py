import numpy as np
import pytest
from scipy.stats import binomtest

from gametools.intervals import wilson_interval


@pytest.mark.parametrize("confidence", [0.9, 0.95])
@pytest.mark.parametrize("count", [1, 7, 30])
def test_wilson_agrees_with_scipy(count, confidence):
    expected = [binomtest(k, count).proportion_ci(confidence, "wilson") for k in range(count + 1)]
    low, high = wilson_interval(range(count + 1), count, confidence)
    assert np.column_stack([low, high]) == pytest.approx(np.array(expected), abs=1e-14)
    assert (low[0], high[-1]) == (0, 1)
