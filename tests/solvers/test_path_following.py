import numpy as np
import pytest

from gametools.solvers.numerics.path_following import Paths

RADII = np.array([1.0, 0.01, 3.0])


class Circles:
    def linearise(self, points, curves):
        return (points**2).sum(axis=1, keepdims=True) / RADII[curves, None] ** 2 - 1, (
            2 * points[:, None] / RADII[curves, None, None] ** 2
        )

    def is_met(self, residuals, points):
        return abs(residuals[:, 0]) < 1e-12


@pytest.mark.parametrize("turn", [1, -1])
def test_circles_are_followed_one_way_through_their_turning_points(turn):
    paths, passed = (
        Paths(Circles(), np.outer(RADII, [1, 0]), np.array([0, turn]), 100),
        [[], [], []],
    )
    while paths.going.any():
        for curve in paths.advance():
            passed[curve].append(paths.points[curve].copy())
    for radius, (x, y) in zip(RADII, map(np.transpose, passed), strict=True):
        assert np.hypot(x, y) == pytest.approx([radius] * 100, rel=1e-10)
        angles = turn * np.unwrap(np.arctan2(y, x))
        assert (np.diff(angles) > 0).all() and angles[-1] > 2 * np.pi
