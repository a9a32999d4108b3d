"""Verdicts and measures, on results whose answers are known by construction."""

import itertools
import math
from dataclasses import replace

import numpy as np
import pytest

from gametools import intervals
from gametools.errors import InputError
from gametools.intervals import Estimate
from gametools.scenarios.ball import Offsets
from gametools.simulation.predictor_trace import AccuracyTrace, PredictorTrace
from gametools.simulation.simulate import simulate
from gametools.studies.contests import Contest, Entrant
from gametools.studies.entries import Entry, variants
from gametools.studies.papers import claims, estimates, grids
from gametools.studies.papers.claims import Verdict
from gametools.studies.papers.effort import FULL, QUICK, Effort, PaperStudies
from gametools.studies.papers.experiments import (
    ablations,
    ball,
    grid_games,
    predictors,
    pursuit,
    pursuit_presets,
)
from gametools.studies.results import Result
from gametools.studies.scores import Score
from gametools.studies.tuning import Candidate, candidates

pytestmark = pytest.mark.usefixtures("plain")
HOLDS, FAILS, UNDECIDED, CONSISTENT = Verdict


def entrant(name, times, discount=0.5, tuning=()):
    settings = {"scenario": {"discount": discount}}
    results = [
        Result("", "ball-wind", name, seed, settings, {}, converged_at=time)
        for seed, time in enumerate(times)
    ]
    return Entrant(name, {}, [Candidate({}, list(tuning), 0, True)] if tuning else [], results)


def contest(*entrants, length=100_000):
    score = Score("converged_at", False, "")
    return Contest("ball-wind", "steps", length, "", "fall", False, True, score, [*entrants], {})


@pytest.mark.parametrize(
    ("test", "by_limit"),
    [
        (claims.at_most, [FAILS, UNDECIDED, UNDECIDED, HOLDS, HOLDS]),
        (claims.at_least, [HOLDS, HOLDS, UNDECIDED, UNDECIDED, FAILS]),
        (claims.above, [HOLDS, UNDECIDED, UNDECIDED, FAILS, FAILS]),
        (claims.apart_from, [HOLDS, UNDECIDED, UNDECIDED, UNDECIDED, HOLDS]),
        (claims.equal_to, [FAILS, CONSISTENT, CONSISTENT, CONSISTENT, FAILS]),
    ],
)
def test_a_verdict_follows_from_the_interval(test, by_limit):
    assert [test(Estimate(2, 1, 3), limit) for limit in range(5)] == by_limit


def test_rates_allow_for_the_papers_own_sampling():
    assert intervals.share(42, 50).low > 0.68
    assert claims.same_rate(42, 50, 34, 50) == CONSISTENT
    assert claims.same_rate(48, 50, 34, 50) == FAILS
    assert [claims.always(hits, 50) for hits in (49, 50)] == [FAILS, CONSISTENT]


def test_a_difference_of_shares_has_newcombes_interval():
    lead = intervals.difference(intervals.share(56, 70), intervals.share(48, 80))
    assert lead == pytest.approx((0.2, 0.0524, 0.3339), abs=1e-4)


@pytest.mark.parametrize(
    ("rlg", "length", "verdicts"),
    [
        (600_000, 10**6, [HOLDS, HOLDS, HOLDS, HOLDS]),
        (30_000, 10**6, [HOLDS, FAILS, FAILS, HOLDS]),
        (5_000, 10**6, [HOLDS, FAILS, FAILS, FAILS]),
        # Not converging in a short run says nothing of 500,000 steps.
        (None, 100_000, [HOLDS, UNDECIDED, UNDECIDED, HOLDS]),
    ],
)
def test_the_verdicts_change_with_the_results(rlg, length, verdicts):
    rivals = entrant("action-prediction", [5_000] * 9), entrant("rlg", [rlg] * 9)
    found = ball._claims(contest(*rivals, length=length), claims.WORKING)
    assert [claim.verdict for claim in found] == verdicts


def test_seeds_that_never_converged_are_not_dropped():
    learner = entrant("rlg", [10, 20, None, None, None])
    time = estimates.time_to_converge(contest(learner), learner)
    assert time == (math.inf, 10, math.inf) and estimates.as_time(time) == "never [10, ∞]"


def test_the_scored_seeds_have_no_say_in_the_discount():
    lucky, tuned = entrant("rlg", [1], 0.2, [50, 60, 70]), entrant("rlg", [99], 0.8, [5, 6, 700])
    (chosen,) = ball.at_best_discounts([contest(lucky), contest(tuned)]).entrants
    assert chosen.tuned == {"discount": 0.8} and chosen.results == tuned.results


def test_the_full_effort_tries_every_setting_on_the_ball():
    for learner in variants("ball-wind", ball.LEARNERS, Entry(None))[1]:
        assert candidates(learner, FULL.widened.budget) == candidates(learner, 1_000)
    assert QUICK.widened == QUICK


def test_the_full_effort_tries_every_setting_on_pursuit_and_its_presets():
    for name, grid in pursuit.GRIDS.items():
        (learner,) = variants("pursuit", Entry(name, tune=grid), Entry(None))[1]
        tried = candidates(learner, FULL.thorough.budget)
        assert len(tried) == math.prod(map(len, grid.values()))
        assert tried == candidates(learner, 1_000)
    for preset, own in pursuit_presets.GRIDS.items():
        entries = [grids.centred(name, grid) for name, grid in own.items()]
        for learner in variants(preset, entries, Entry(None))[1]:
            assert len(candidates(learner, 1_000)) == pursuit_presets.GRID_POINTS <= FULL.budget
    assert QUICK.thorough == QUICK


@pytest.mark.parametrize(
    ("epsilon", "decay_span", "note"),
    [
        (0.1, 0.5, ""),
        (0.1, 1.0, ""),  # The setting goes no higher.
        (0.0, 0.1, ""),  # With no exploration, its decay makes no difference.
        (0.1, 0.1, " (at the grid's edge: decay_span)"),
        (0.3, 0.1, " (at the grid's edge: epsilon, decay_span)"),
    ],
)
def test_a_setting_is_flagged_if_a_wider_grid_might_improve_it(epsilon, decay_span, note):
    grid = {"epsilon": (0.0, 0.1, 0.3), "decay_span": (0.1, 0.5, 1.0)}
    tried = [
        Candidate({"epsilon": e, "decay_span": d}, [e * d], 0, (e, d) == (epsilon, decay_span))
        for e, d in itertools.product(*grid.values())
    ]
    assert grids.edges(replace(entrant("fictitious-play", [1]), candidates=tried), grid) == note


def test_the_presets_are_scored_on_their_last_episodes():
    run = simulate("pursuit-trio", "tccla", episodes=100, max_steps=20, diagnostics=False)
    lengths, ended, _ = run.episodes
    expected = {"last_steps": lengths[-2:].mean(), "last_captures": ended[-2:].mean()}
    assert pursuit_presets.last_part(run) == expected


def test_misses_are_the_rounds_that_paid_nothing():
    run = simulate("coordination", "tccla", players=3, coope=3, episodes=3, diagnostics=False)
    unpaid = 300 - run.episodes.returns[:, 0].sum()
    assert 0 < unpaid < 300
    assert ablations.coordination(run) == {"misses": unpaid, "agreed": True}
    torn = replace(run, policy=np.broadcast_to([0.5, 0.5, 0], run.policy.shape))
    assert not ablations.coordination(torn)["agreed"]


def test_a_state_with_no_coope_has_no_misses():
    run = simulate("expedition", "tccla", episodes=30, diagnostics=False)
    fork, river, _ = run.stage_games.visits
    together = sum(fork[route, route, route] for route in range(3)) + river[1, 1, 1]
    assert ablations.coordination(run)["misses"] == 60 - together


def test_the_gain_is_from_the_usual_start():
    """There both bump for ever, for -1 / (1 - 0.99), and going round would pay."""
    run = simulate("grid-game-2", "nash-q", episodes=1, random_starts=True, diagnostics=False)
    start = replace(run, keys=np.array([2, *range(100, 99 + len(run.keys))]))
    policy = np.zeros_like(run.policy)
    policy[:, 0, 3] = policy[:, 1, 2] = 1
    assert grid_games.gain_at_start(replace(start, policy=policy))["gain"] > 100


def test_a_state_never_played_keeps_a_uniform_predictor(monkeypatch):
    def measured(state):
        monkeypatch.setattr(predictors, "STATE", state)
        recorders = [AccuracyTrace(), PredictorTrace(state.key)]
        run = simulate(
            "ball", "action-prediction", steps=300, diagnostics=False, recorders=recorders
        )
        return predictors.traces(run)

    fallen, centre = measured(Offsets((2, 0, 0, 0), 0)), measured(Offsets((0, 0, 0, 0), 0))
    assert (fallen["visits"], fallen["sure_at"]) == (0, None)
    assert fallen["confidence"] == pytest.approx(np.full((3, 4), 1 / 3), abs=1e-4)
    assert centre["visits"] > 100 and centre["sure_at"] <= 300


def test_a_failed_run_gives_no_verdict(tmp_path):
    studies = PaperStudies(Effort(1, 1, 1, 1), tmp_path, workers=1)
    with pytest.raises(InputError, match="1 run of broken failed"):
        studies.compare(
            "broken", "chicken", "ipl", settings={"steps": 1}, measures=[lambda _: 1 / 0]
        )
