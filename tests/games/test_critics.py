import itertools

import numpy as np
import pandas as pd
import pytest

import gametools as gt
from gametools import InputError, StageGames

pytestmark = pytest.mark.usefixtures("plain")
RNG = np.random.default_rng(0)
TEAM = RNG.normal(size=(6, 2, 3))
STAG, PENNIES = gt.classic("stag-hunt").payoffs, gt.classic("matching-pennies").payoffs


def test_a_team_value_pays_everyone():
    games = StageGames.from_team(TEAM, players=["a", "b"])
    assert (games.q[:, 0] == TEAM).all() and (games.q[:, 1] == TEAM).all()
    assert games.players == ("a", "b")


def test_own_values_have_the_equilibria_of_their_sum():
    own = [RNG.integers(3, size=(20, count)) for count in (2, 3, 4)]
    summed = own[0][:, :, None, None] + own[1][:, None, :, None] + own[2][:, None, None, :]
    separate, team = StageGames.from_agents(own), StageGames.from_team(summed)
    assert (gt.pure_nash(separate) == gt.pure_nash(team)).all()
    assert (gt.coope(separate) == gt.coope(team)).all()


@pytest.mark.parametrize("form", [np.array, list, pd.DataFrame])
@pytest.mark.parametrize("columns", [(), (1,), (2,)])
def test_a_critic_is_asked_in_batches_about_every_cell(form, columns):
    states, sizes = RNG.normal(size=(5, 2)), []

    def value(state, actions):
        return state[0] * actions[0] + state[1] * actions[1] ** 2

    def critic(batch, actions):
        sizes.append(len(actions))
        values = np.array(list(map(value, batch, actions)))
        return np.outer(values, np.arange(1, columns[0] + 1)) if columns else values

    games = StageGames.from_critic(critic, form(states), [2, ["x", "y", "z"]], batch_size=7)
    assert sizes == [7, 7, 7, 7, 2] and games.actions[1] == ("x", "y", "z")
    for state, *cell in itertools.product(range(5), range(2), range(3)):
        wanted = value(states[state], cell) * np.array([1, 2 if columns == (2,) else 1])
        assert games.q[state, :, *cell].tolist() == wanted.tolist()


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: StageGames.from_team([1, 2]), r"\(states, a1"),
        (lambda: StageGames.from_team([[1, 2], [3]]), "ragged"),
        (lambda: StageGames.from_team([[1, np.nan]]), "nan"),
        (lambda: StageGames.from_agents([np.zeros((2, 2)), np.zeros((3, 2))]), "same states"),
        (lambda: StageGames.from_agents([np.zeros((9, 14))] * 8), "past the limit"),
        (lambda: StageGames.from_team(TEAM, weights=[1, 2]), "each of 6 states"),
        (lambda: StageGames.from_team(TEAM, weights=[0] * 6), "not all zero"),
        (lambda: StageGames.from_critic(lambda s, a: [1], [0], [2, 2]), r"\(4, 2\) for each"),
        (lambda: StageGames.from_critic(lambda s, a: 1 / 0, [0], [2]), "test_critics.py.*Zero"),
        (lambda: StageGames.from_critic(TEAM, [0], [2]), "must be a function"),
    ],
)
def test_refusals(make, message):
    with pytest.raises(InputError, match=message):
        make()


def test_regret_in_a_table_is_that_of_each_game():
    legal = [RNG.random((8, count)) < 0.7 for count in (2, 3, 2)]
    for mask in legal:
        mask[:, 0] = True
    weights = RNG.random(8)
    games = StageGames(RNG.normal(size=(8, 3, 2, 3, 2)), legal, weights=weights)
    policy = [RNG.random(mask.shape) * mask for mask in legal]
    policy = [own / own.sum(axis=1, keepdims=True) for own in policy]
    found = gt.regret(games, policy)
    each = [gt.regret(game, [own[k] for own in policy]) for k, game in enumerate(games)]
    assert np.allclose(found.gains, [one.gains for one in each])
    assert np.allclose(found.payoffs, [one.payoffs for one in each])
    assert np.allclose(found.mean, np.average([one.gains for one in each], 0, weights))
    assert found.to_pandas()["gain"].tolist() == found.gains.ravel().tolist()


def test_weights_set_the_headline_shares(tmp_path):
    games, policy = StageGames([STAG, PENNIES], weights=[3, 1]), [[0, 0], [0, 0]]
    summary = gt.analyze(games, policy).summary()
    assert (summary["pure_nash_several"], summary["chose_coope"]) == (0.75, 0.75)
    page = gt.write_report(games, tmp_path / "page.html", policy).read_text()
    assert "the choice is a CoopE in 75% of states by weight" in page
    assert "one player gains 0.5 by switching" in page
    assert "There is a CoopE in 75% of states by weight" in page


def test_a_report_takes_the_policy_of_one_game(tmp_path):
    page = gt.write_report(gt.classic("stag-hunt"), tmp_path / "page.html", policy=[1, 1])
    assert "(Hare, Hare) is a dominated equilibrium." in page.read_text()


def test_a_coope_by_construction_is_no_finding(tmp_path):
    legal = [np.ones((6, 2), bool), np.tile([False, True, True], (6, 1))]
    own = StageGames.from_agents([TEAM[:, :, 0], TEAM[:, 1]], legal=legal)
    assert "only their own action, so every" in gt.multiplicity(own).by_construction
    assert "by construction" in " ".join(repr(gt.analyze(own)).split())
    assert gt.multiplicity(StageGames([STAG, STAG])).by_construction == ""
    page = gt.write_report(StageGames.from_team(TEAM), tmp_path / "page.html").read_text()
    assert "All players share one value, so every state has a CoopE by construction" in page
    assert "There is a CoopE" not in page and "have a CoopE" not in page


def test_a_spec_may_be_too_large_to_train_on():
    class Crowd(gt.SimpleScenario):
        spec = gt.Spec(actions=[14] * 8)

        def reset(self, rng):
            return 0

        def step(self, state, actions, rng):
            return 0, [0] * 8, True

    for attempt in (lambda: gt.simulate(Crowd(), "independent-q"), lambda: gt.markov_game(Crowd())):
        with pytest.raises(InputError, match="1,475,789,056 joint actions are past the limit"):
            attempt()


def test_weights_are_kept_in_a_file_or_refused(tmp_path):
    games = gt.StageGames.from_team(np.zeros((2, 2, 2)), weights=[3, 1])
    gt.write_stage_games(games, tmp_path / "q.npz")
    assert gt.read_stage_games(tmp_path / "q.npz").weights.tolist() == [0.75, 0.25]
    for name in "q.csv", "q.npy":
        with pytest.raises(gt.InputError, match="no place for the states' weights"):
            gt.write_stage_games(games, tmp_path / name)
