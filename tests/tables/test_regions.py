import numpy as np
import pytest

from gametools import InputError, Spec
from gametools.tables.regions import Regions

BOUNDS = Spec([2], bounds={"x": (-1, 1), "v": (0.1, 0.7), "far": (1e6, 1e6 + 1)}).bounds


def random_tree(rng):
    splits = ()
    for count in range(1, 40):
        key, axis = int(rng.integers(count)), int(rng.integers(3))
        low, high = Regions(BOUNDS, (), splits, None).boxes(np.array([key]))
        splits += ((key, axis, (low[0, axis] + high[0, axis]) / 2, bool(rng.integers(2))),)
    return Regions(BOUNDS, (), splits, np.arange(40))


@pytest.mark.parametrize("grid", [(), (7, 3, 10), (1, 49, 1)])
def test_each_point_is_in_its_own_box_and_no_other(grid, plain):
    rng = np.random.default_rng(0)
    regions = Regions(BOUNDS, grid, (), np.arange(np.prod(grid))) if grid else random_tree(rng)
    low, high = regions.boxes(regions.keys)
    inner = low + (high - low) * rng.random(low.shape)
    points = np.concatenate([low, high, np.nextafter(high, low), inner])[:, None]
    holds = ((low <= points) & ((points < high) | (high == high.max(0)) & (points == high))).all(2)
    assert (holds.sum(axis=1) == 1).all()
    assert regions.keys_at(points[:, 0]).tolist() == holds.argmax(axis=1).tolist()
    assert len(set(map(regions.name, regions.keys))) == len(set(regions.shared_keys)) == len(low)


def test_names_leave_out_whole_coordinates_and_close_the_upper_bound():
    regions = Regions(BOUNDS, (), ((0, 0, 0.0, True), (0, 1, 0.4, False)), np.arange(3))
    assert list(map(regions.name, range(3))) == [
        "x in [-1, 0), v in [0.4, 0.7]",
        "x in [0, 1]",
        "x in [-1, 0), v in [0.1, 0.4)",
    ]
    assert regions.to_pandas().loc[1, ["x_low", "x_high"]].tolist() == [0, 1]
    assert repr(regions).startswith("A tree of 3 regions over x, v")


@pytest.mark.parametrize(("grid", "key"), [((), -1), ((), 1), ((2, 2, 2), 8)])
def test_a_key_that_is_no_region_has_no_name(grid, key):
    with pytest.raises(InputError, match=f"no region {key}"):
        Regions(BOUNDS, grid, (), np.arange(1)).name(key)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"bounds": {"x": (1, 1)}}, "bounds of x are empty"),
        ({"bounds": [(0, 1), (2, 1)]}, "bounds of x1 are empty"),
        ({"bounds": {}}, "not 0"),
        ({"bounds": {"x": (0, np.inf)}}, "finite"),
        ({"bounds": {"x": (np.nan, 1)}}, "finite"),
        ({"bounds": (0, 1)}, "lowest and highest"),
        ({"grid": 4}, "needs bounds"),
        ({"bounds": [(0, 1)], "grid": [2, 2]}, "2 numbers, for 1"),
        ({"bounds": [(0, 1)], "grid": 0}, "grid must be from 1"),
        ({"bounds": [(0, 1)] * 30, "grid": 8}, r"2\*\*62"),
        ({"bounds": [(0, 1)], "tree": [(1, 0, 0.5, True)]}, "does not fit"),
    ],
)
def test_bad_bounds_and_partitions_are_refused(given, message):
    with pytest.raises(InputError, match=message):
        Spec([2], **given)


@pytest.mark.parametrize(
    ("points", "message"),
    [
        ([[0, 0.5, 1e6], [0, np.nan, 1e6]], "Point 1 has v = nan, which is not a number"),
        ([[1.5, 0.5, 1e6]], r"x = 1.5, which is outside \[-1, 1\]"),
        ([0, 0.5, 1e6], r"shape \(points, 3\)"),
        ("here", "must be numbers"),
    ],
)
def test_bad_points_are_refused(points, message):
    with pytest.raises(InputError, match=message):
        Regions(BOUNDS, (2, 2, 2), (), np.arange(8)).keys_at(points)
