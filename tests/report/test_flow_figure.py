import numpy as np
import pytest
from markov_cases import dilemma

import gametools as gt

pytestmark = pytest.mark.usefixtures("plain")
MODEL = dilemma(4, 0, 6, 1, 0)


@pytest.fixture
def flow():
    return gt.learning_dynamics(MODEL, alpha=0.9, starts=1, steps=12)


def test_a_path_and_a_run_end_where_defecting_leads_by_one(flow):
    run = gt.simulate(MODEL, "independent-q", steps=2_000, epsilon=0.5, alpha=0.5)
    axes = gt.plot(flow, state="after 1, 1", run=run).axes[0]
    ends = {line.get_marker(): line.get_xydata()[-1] for line in axes.lines}
    assert ends["o"] == pytest.approx([-1.005] * 2)  # In one step of 200, the other cooperates.
    assert ends["*"] == pytest.approx([-1, -1], abs=0.05)
    assert ends["."] == pytest.approx(-np.diff(flow.starts[0, :, 3]).ravel())
    assert gt.plot(flow, "basins").axes[0].patches[0].get_width() == 1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"state": "after 1,1"}, "Did you mean"),
        ({"state": 4}, "from 0 to 3"),
        ({"players": (1, 1)}, "two different"),
        ({"run": MODEL}, "a run of this game"),
    ],
)
def test_bad_input(flow, options, message):
    with pytest.raises(gt.InputError, match=message):
        gt.plot(flow, **options)
