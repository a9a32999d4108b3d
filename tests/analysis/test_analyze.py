import json
import pickle
import weakref
from dataclasses import replace

import numpy as np
import pytest
from same_runs import policy_at
from scipy.stats import binomtest

import gametools as gt
from gametools import analyze
from gametools.analysis.seeds.cross_play import cross_play
from gametools.simulation.play import final_policy

STAG_HUNT = gt.Game([[[4, 0], [3, 3]], [[4, 3], [0, 3]]], actions=[["stag", "hare"]] * 2)


@pytest.fixture
def hunters(plain):
    """Runs on the stag hunt whose final policies are planted: three stags, and then a hare."""
    run = gt.simulate("repeated", "independent-q", game=STAG_HUNT, episodes=2, epsilon=1)
    policies = [np.eye(2)[[[action, action]]] for action in (0, 0, 0, 1)]
    return [replace(run, seed=seed, policy=policy) for seed, policy in enumerate(policies)]


def test_frequencies_have_wilson_intervals(hunters):
    result = seed_selection(hunters)
    table = result.frequencies
    assert table[["actions", "outcome", "seeds", "of"]].values.tolist() == [
        ["stag, stag", "coope", 3, 4],
        ["hare, hare", "dominated", 1, 4],
    ]
    for row in (*table.itertuples(), *result.outcomes.itertuples()):
        interval = binomtest(row.seeds, 4).proportion_ci(method="wilson")
        assert (row.low, row.high) == pytest.approx(interval)
    assert "1 plays (hare, hare), worth 3 to each" in " ".join(repr(result).split())
    assert result.basins()["learned"].tolist() == [0.75, 0.25, 0]


def test_cross_play_of_a_stag_and_a_hare(hunters):
    rounds = hunters[0].spec.max_steps
    result = cross_play([seed_play(run) for run in hunters[2:]], episodes=2)
    assert (result.matrix() / rounds).values.tolist() == [[4, 1.5], [1.5, 3]]
    assert result.summary()["cross_play_return"] == 1.5 * rounds
    assert not result.pairs["unknown"].any()


def test_a_correlated_team_draws_together_only_with_its_own_partners(hunters):
    coin = {
        "policy": np.full((1, 2, 2), 0.5),
        "details": {"joint_policy": np.eye(2).reshape(1, 4) / 2},
    }
    plays = [seed_play(replace(run, **coin)) for run in hunters[:2]]
    each_round = cross_play(plays, episodes=10).matrix() / hunters[0].spec.max_steps
    assert each_round.to_numpy() == pytest.approx(np.array([[3.5, 2.5], [2.5, 3.5]]), abs=0.15)


def test_cross_play_is_random_and_legal_where_a_seed_never_was(plain):
    runs = [gt.simulate("grid-game-1", "tccla", seed=k, steps=1, delta=0) for k in range(2)]
    result = cross_play([seed_play(run) for run in runs], episodes=3)
    assert (result.pairs["unknown"] > 0.9).all()
    assert result.pairs["end_rate"].min() > 0
    assert "of actions were random" in repr(result)


def test_cross_play_tells_memorised_routes_from_clashing_choices(hunters):
    assert seed_selection(hunters).cross_play.cause == "clash"
    assert seed_selection(hunters[:3]).cross_play.cause == "none"
    found = seed_selection(hunters).cross_play
    assert replace(found, pairs=found.pairs.assign(unknown=0.9)).cause == "memorised"


def test_a_seed_keeps_its_policy_for_states_that_only_other_partners_reach(plain):
    run = gt.simulate("pursuit", "independent-q", size=3, hunters=2, steps=30)
    keys, world = gt.markov_game(run.scenario).keys[:-1], run.scenario.start()
    kept = final_policy.policy_at(seed_play(run).policy, world, keys).own
    assert np.array_equal(kept, policy_at(run, keys))
    assert kept[~np.isin(keys, run.keys)].max() == 1


def test_a_slip_costs_what_the_rules_say(plain):
    found = analyze(gt.simulate("expedition", members=2, episodes=800)).final_episodes
    assert (found.one_route, found.usual.length) == (True, 3)
    # Parting costs the two members 3 and 4, and the stray's route may cost 4 more or 1 less.
    assert 3 <= found.usual.mean_return - found.after_slip.mean_return <= 5.5


def test_a_strict_numpy_host_can_analyse(plain):
    run = gt.simulate("expedition", episodes=1500)
    with np.errstate(all="raise"):
        assert analyze(run).summary()["outcome"] == "coope"
        assert gt.exploitability(run).verdict == "equilibrium"
        assert "CoopE" in repr(gt.view_state(run, 0))


def test_compiled_cross_play_gives_the_same_bits(hunters, monkeypatch, always_compiled):
    plays = [seed_play(replace(run, policy=np.full((1, 2, 2), 0.5))) for run in hunters[:2]]
    plain = cross_play(plays, episodes=2).pairs
    monkeypatch.delenv("GAMETOOLS_PLAIN")
    assert cross_play(plays, episodes=2).pairs.equals(plain)


def test_seeds_are_analysed_one_at_a_time(plain):
    alive = weakref.WeakSet()

    def runs():
        for seed in range(3):
            assert len(alive) <= 1
            alive.add(run := gt.simulate("expedition", seed=seed, episodes=5))
            yield run

    result = analyze(runs())
    assert not alive
    assert result.seeds.index.tolist() == [0, 1, 2]
    assert "The policy was still changing in 2 of 3 seeds" in " ".join(repr(result).split())
    assert pickle.loads(pickle.dumps(result)).summary() == result.summary()


def test_seeds_must_differ_and_share_a_scenario(hunters):
    with pytest.raises(gt.InputError, match="given twice"):
        analyze([hunters[0], hunters[0]])
    with pytest.raises(gt.InputError, match="within one scenario"):
        analyze([hunters[1], gt.simulate("expedition", episodes=1)])


def test_summaries_are_flat_and_always_have_the_same_keys(hunters):
    sources = hunters[3], hunters[3].stage_games, STAG_HUNT, gt.StageGames(np.zeros((0, 2, 2, 2)))
    first, *others = (analyze(source).summary() for source in sources)
    assert (first["outcome"], first["chose_risk_dominant"]) == ("dominated", 1)
    assert (first["pure_nash_several"], first["exploitability_upper"]) == (1, 0)
    for summary in (first, *others):
        assert json.loads(json.dumps(summary, allow_nan=False)) == summary
        assert summary.keys() == first.keys()
        assert {type(value) for value in summary.values()} <= {int, float, str, type(None)}


def test_a_missing_part_says_why(plain):
    analysis = analyze(STAG_HUNT)
    assert not (analysis.convergence or analysis.selection or analysis.exploitability)
    assert "Give a policy" in analysis.selection.reason
    with pytest.raises(AttributeError, match="how it was learned"):
        analysis.convergence.curves  # noqa: B018
    assert analyze(STAG_HUNT, [1, 1]).selection.outcome == "dominated"

    unwatched = analyze(gt.simulate("expedition", episodes=2, diagnostics=False))
    assert "diagnostics off" in unwatched.convergence.reason
    assert unwatched.selection.weighting == "final_play"


@pytest.mark.parametrize("source", [np.zeros((1, 2, 2, 2)), "runs/pursuit", None, []])
def test_other_things_are_refused(source):
    with pytest.raises(gt.InputError, match="run"):
        analyze(source)


def seed_selection(runs):
    return analyze(runs).selection


def seed_play(run):
    return seed_selection([run]).plays[0]
