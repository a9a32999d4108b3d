import io
import warnings

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from report_cases import MATHS, awkward_table, small_pursuit, trained

from gametools import InputError, classic, pure_nash
from gametools.analysis.learning_curve import learning_curve
from gametools.report.figures.audit import gain_intervals
from gametools.report.figures.curves import bands, learning_curves
from gametools.report.figures.equilibria import basin_bars, gains_against_regret
from gametools.report.figures.paths import replay_path
from gametools.report.figures.rows import seed_dots
from gametools.report.figures.stage_game import heat_map

pytestmark = pytest.mark.usefixtures("plain")


def test_a_band_is_the_middle_half_of_the_seeds_about_their_median():
    seeds = np.array([[0, 0], [1, 10], [2, 20], [3, 30], [100, np.nan]])
    (axes,) = bands(np.array([1, 2]), {"": seeds}, "steps", "Score").axes
    assert axes.lines[0].get_ydata().tolist() == [2, 15]
    middle, whole = (band.get_paths()[0].vertices for band in axes.collections)
    assert set(middle[middle[:, 0] == 1, 1]) == {1, 3}
    assert set(whole[whole[:, 0] == 1, 1]) == {0, 100}


def test_a_figure_draws_on_the_axes_that_it_is_given():
    figure, curve = Figure(), learning_curve(small_pursuit())
    left, right = figure.subplots(1, 2)
    assert learning_curves([curve], axes=right) is figure
    assert not left.lines
    assert np.array_equal(right.lines[0].get_ydata(), curve.lengths)
    with pytest.raises(InputError, match="lengths"):
        learning_curves([curve], "length")


@pytest.mark.parametrize(
    "draw",
    [
        lambda name: bands(np.arange(1, 3), {name: [1, 2], "b": [2, 1]}, name, name),
        lambda name: seed_dots({name: [1, 2]}, name),
        lambda name: heat_map(awkward_table()[0]),
    ],
)
def test_names_are_never_read_as_mathematics(draw):
    with warnings.catch_warnings(action="ignore"):  # The default font has no Japanese.
        draw(r"$\frac{$").savefig(io.BytesIO(), format="png", dpi=20)


def test_a_name_that_starts_with_an_underscore_stays_in_the_key():
    (axes,) = bands(np.arange(1, 3), {MATHS: [1, 2], "b": [2, 1]}, "steps", "").axes
    assert [text.get_text().strip() for text in axes.get_legend().get_texts()] == [MATHS, "b"]


def test_a_long_key_leaves_the_curves_their_room():
    def height(count):
        series = {f"independent-q (epsilon=0.{k})": [1, k] for k in range(count)}
        figure = bands(np.arange(1, 3), series, "steps", "")
        figure.draw_without_rendering()
        return figure.axes[0].bbox.height

    assert height(7) == pytest.approx(height(2), rel=0.1)


def test_gains_that_are_all_large_are_drawn_far_from_zero():
    states = pd.DataFrame({"stage_regret": [3, 4], "lower": [19, 20]})
    (axes,) = gains_against_regret(states).axes
    assert axes.get_xlim()[0] <= 0 and axes.get_ylim()[0] <= 0


def test_each_gain_is_written_beside_its_dot():
    gains = pd.DataFrame({"gain": [0.125, 0], "margin": [0.09, 0], "upper": np.inf})
    texts = [text.get_text() for text in gain_intervals(gains).axes[0].texts]
    assert texts == ["0.125", "no better response found"]


def test_the_heat_map_shows_the_chosen_slice():
    (axes,) = heat_map(classic("stag-hunt")).axes
    assert [text.get_text() for text in axes.texts] == [
        "4\n4\nN P C",
        "0\n3\n",
        "3\n0\n",
        "2\n2\nN",
    ]

    game = awkward_table()[0]
    for text in heat_map(game, players=(2, 0), actions=(0, 1, 0)).axes[0].texts:
        column, row = text.get_position()
        third, first, marks = text.get_text().split("\n")
        assert [int(first), int(third)] == game.payoffs[[0, 2], column, 1, row].tolist()
        assert ("N" in marks) == pure_nash(game)[column, 1, row]
    with pytest.raises(InputError, match="two different players"):
        heat_map(game, players=(1, 1))


def test_small_basins_are_counted_elsewhere():
    shares = [0.3, 0.2, 0.02, 0.2, 0.1, 0.1, 0.03, 0.05]
    table = pd.DataFrame({"actions": [*"abcdefg", "elsewhere"], "best_response": shares})
    widths = [bar.get_width() for bar in basin_bars(table).axes[0].patches]
    assert widths == pytest.approx([0.3, 0.2, 0.2, 0.1, 0.1, 0.1])


def test_the_hunters_trails_start_in_their_corners():
    trails = replay_path(small_pursuit()).axes[0].lines[::2]
    assert [trail.get_xydata()[0].tolist() for trail in trails] == [[0, 0], [2, 0], [1, 1]]
    assert (
        len(
            replay_path(trained("ball", "independent-q", steps=50, physics="rolling")).axes[0].lines
        )
        == 5
    )
    with pytest.raises(InputError, match="with a board"):
        replay_path(trained("stag-hunt", "independent-q", 0, episodes=10))
