import numpy as np
import pytest

import gametools as gt
from gametools.analysis.state_space import KINDS, state_plane
from gametools.report.widgets.replay import replay_data

pytestmark = pytest.mark.usefixtures("plain")


class Halves(gt.SimpleScenario):
    """Where c >= 0: coordination if a < 0, and else matching pennies. Elsewhere, nothing."""

    spec = gt.Spec([2, 2], bounds=dict.fromkeys("abc", (-1, 1)), grid=2)

    def reset(self, rng):
        return rng.uniform(-1, 1, 3)

    def step(self, state, actions, rng):
        same = int(actions[0] == actions[1] and state[2] >= 0)
        return None, [same, same if state[0] < 0 else -same], True


def test_the_plane_has_each_regions_value_and_kind():
    run = gt.simulate(Halves, "nash-q", steps=300, final_epsilon=1)
    plane = state_plane(run, ["b", "a"], at={"c": 1})
    assert (plane.elsewhere, len(plane.low)) == ("c = 1", 4)
    for low, kind, values in zip(plane.low, plane.kinds, plane.values, strict=True):
        assert KINDS[kind] == ("CoopE" if low[1] < 0 else "No pure Nash")
        assert values == pytest.approx([1, 1] if low[1] < 0 else [0.5, -0.5])
    assert not state_plane(run, at={"c": -0.5}).values.any()
    for kind in "choices", "values", "equilibria":
        assert gt.plot(run, kind, coordinates=("c", "a"), player=1).axes[0].get_xlabel() == "c"
    for options in {"coordinates": "a,a"}, {"at": {"c": 2}}, {"at": {"d": 0}}, {"player": 2}:
        with pytest.raises(gt.InputError):
            gt.plot(run, "choices", **options)


@pytest.mark.parametrize("name", ["push", "chase", "meet"])
def test_a_replay_shows_each_point_in_its_region(name):
    run = gt.simulate(name, "independent-q", grid=2, steps=100)
    data = replay_data(run)
    played = [step for step in data["steps"][:-1] if step["state"] is not None]
    keys = run.regions.keys_at([step["point"] for step in played])
    assert np.array_equal(keys, run.keys[[step["state"] for step in played]])
    assert len(data["pictures"]) > 1


def test_the_report_draws_the_space_and_calls_its_verdict_an_estimate(tmp_path):
    run = gt.simulate("chase", steps=100, test_span=0, max_steps=5)
    page = gt.write_report(run, tmp_path / "page.html", coordinates=["y", "x"]).read_text()
    for text in "What Evader chooses", "Kinds of equilibrium", "an estimate from play":
        assert text in page
