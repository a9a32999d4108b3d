from dataclasses import replace

import numpy as np
import pytest

import gametools as gt
from gametools.report.digest import digest, subject_of
from gametools.report.topics import average_play

pytestmark = pytest.mark.usefixtures("plain")
SHAPLEY = gt.Game([np.roll(np.eye(3), 1, axis=1), np.roll(np.eye(3), 1, axis=0)])


def scripted(game, cells, **options):
    """A run that plays these joint actions in turn."""

    class Script:
        def start(self, spec):
            return self

        def act(self, seen, state, actions, rng):
            actions[:] = cells[seen.steps[0] % len(cells)]

        def update(self, seen, step, rng):
            pass

        def policy(self, seen, state, out):
            out[[0, 1], cells[seen.steps[0] % len(cells)]] = 1

    return gt.simulate(game, Script(), **{"steps": 40 * (6 * len(cells) + 1), **options})


@pytest.mark.parametrize(
    ("game", "cells", "kind"),
    [
        (gt.classic("matching-pennies"), [(0, 0), (0, 1), (1, 1), (1, 0)], "Nash"),
        (gt.classic("battle-of-the-sexes"), [(0, 0), (1, 1)], "correlated"),
        (
            SHAPLEY,
            [(0, 1), (1, 2), (1, 2), (1, 0), (2, 0), (2, 1), (2, 1), (0, 2)],
            "coarse correlated",
        ),
        (gt.classic("prisoners-dilemma"), [(0, 0), (1, 1)], None),
    ],
)
def test_regrets_are_those_of_the_exact_solvers(game, cells, kind):
    run = scripted(game, cells, discount=0.5)
    found, shares = gt.analyze(run).average_play, run.stage_games.visits[0] / run.steps
    apart = gt.regret(game, [shares.sum(axis=1), shares.sum(axis=0)])
    told, untold = (gt.correlated_regret(game, shares, coarse=c) for c in (False, True))
    wanted = np.array([apart.gains, told.gains, untold.gains], float).T
    assert found.to_pandas().to_numpy() == pytest.approx(wanted) and found.settled
    assert found.joint[0] == pytest.approx(shares) and found.equilibrium == kind


@pytest.mark.parametrize(("cells", "misses"), [([(0, 1), (1, 0)], True), ([(0, 0), (1, 1)], False)])
def test_players_who_miss_each_other_are_said_to_lose(cells, misses):
    found = gt.analyze(scripted(gt.Game([np.eye(2)] * 2), cells)).average_play
    assert found.equilibrium == "Nash" and found.coarse_regret == pytest.approx(misses / 2)
    assert ("really played, one gains up to 0.5" in " ".join(repr(found).split())) == misses


def test_states_count_by_their_visits_and_lead_on():
    # Half of the steps give up 4 to get 1; the others are in a state where nothing is chosen.
    moves = np.eye(3)[[[[1], [2]], [[2], [2]], [[2], [2]]]]
    own = np.array([[[0], [5]], [[1], [1]], [[0], [0]]])
    model = gt.MarkovGame(moves, np.stack([own, 0 * own], axis=1), 1, terminal=[2])
    found = gt.analyze(scripted(model, [(0, 0)], steps=40)).average_play
    assert found.regret == found.coarse_regret == 2
    said = " ".join(repr(found).split())
    assert "up to 4 from the start" in said and "one switch gains up to 2." in said
    assert "equilibrium" not in said  # A mean over steps cannot show one.


def test_fictitious_play_is_said_to_converge_on_average():
    run = gt.simulate("rock-paper-scissors", "fictitious-play", steps=4_000)
    (said,) = (text for topic, text in gt.analyze(run).findings() if topic == "Average play")
    assert "average play is near a Nash" in said and "have converged" in said
    (table,) = average_play.section(subject_of([digest(run)])).blocks
    assert table.rows[0]["Is near"] == "Nash"
    assert not average_play.section(subject_of([digest(replace(run, converged_at=1))])).blocks


def test_frequencies_that_still_move():
    run = scripted(gt.classic("battle-of-the-sexes"), [(0, 0)] * 200 + [(1, 1)] * 200, steps=400)
    found = gt.analyze(run).average_play
    assert found.drift == pytest.approx(0.5) and "have not converged" in " ".join(
        repr(found).split()
    )
    unrecorded = scripted(gt.classic("chicken"), [(0, 1)], diagnostics=False)
    assert gt.analyze(unrecorded).average_play.drift is None
    assert not gt.analyze(gt.classic("chicken")).average_play
