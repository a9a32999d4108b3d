"""Regret matching, and the settings that published protocols need."""

import numpy as np
import pytest
from driving import Driver

import gametools as gt
from gametools.learners.equilibrium_q import MinimaxQ
from gametools.learners.independent_q import IndependentQ
from gametools.learners.regret_matching import RegretMatching

pytestmark = pytest.mark.usefixtures("plain")
SHAPLEY = gt.Game([np.roll(np.eye(3), 1, axis=1), np.roll(np.eye(3), 1, axis=0)])


@pytest.mark.parametrize(
    ("learner", "rates"),
    [
        (IndependentQ(alpha=0.8, alpha_factor=0.5), [0.8, 0.4, 0.2]),
        (IndependentQ(alpha=0.8, alpha_decay=1, alpha_factor=0.5), [0.8, 0.2, 0.2 / 3]),
        (MinimaxQ(alpha=0.8, alpha_decay=0, alpha_factor=0.5), [0.8, 0.4, 0.2]),
    ],
)
def test_the_rate_falls_by_its_factor(learner, rates):
    driver = Driver(learner)
    for _ in rates:
        driver.tell(0, [0, 0], [1, 1])
    team = driver.team
    table = team.joint_q if hasattr(team, "joint_q") else getattr(team, "steady", team).table
    assert table.q.max() == pytest.approx(1 - np.prod(np.subtract(1, rates)))


@pytest.mark.parametrize(("steps", "temperature"), [(0, 4.5), (2, 1.5), (5_000, 0.5)])
def test_the_temperature_falls_to_its_floor(steps, temperature):
    cooling = {"temperature": 4.5, "temperature_factor": 0.5, "final_temperature": 0.5}
    driver, values = Driver(IndependentQ(epsilon=0, **cooling)), np.array([0.0, 1.0])
    driver.seen.steps[0], choose = steps, driver.team.exploration.choose
    draws = [choose(driver.seen, values, values < 9, driver.rng) for _ in range(3_000)]
    assert np.mean(draws) == pytest.approx(1 / (1 + np.exp(-1 / temperature)), abs=0.03)


def test_a_floor_needs_a_decay():
    with pytest.raises(gt.InputError, match="temperature_factor"):
        gt.simulate("chicken", "independent-q", temperature=1, final_temperature=0.1)


def test_minimax_q_plays_safe_against_another_learner():
    game = gt.Game.from_pairs([[(3, 5), (-1, 0)], [(-1, 1), (1, 2)]])
    run = gt.simulate(game, ["minimax-q", "independent-q"], steps=300)
    assert run.policy[0, 0] == pytest.approx([1 / 3, 2 / 3])


def test_a_simple_learner_may_draw_in_update():
    class Lenient(gt.SimpleLearner):
        def begin(self, spec, player):
            self.weights = [1.0, 1.0]

        def act(self, view, rng):
            return 0

        def update(self, view, outcome, rng):
            self.weights[0] += rng.random()

        def policy(self, view):
            return self.weights

    one, again, other = (gt.simulate("chicken", Lenient, steps=5, seed=s).policy for s in (0, 0, 1))
    assert (one == again).all() and (one != other).all() and one[0, 0, 0] != one[0, 1, 0]

    class OwnDice(Lenient):
        def update(self, view, outcome, rng=np.random.RandomState(0)):  # noqa: B008
            self.weights[0] += rng.randint(1, 2)

    assert gt.simulate("chicken", OwnDice, steps=2).policy[0, 0].tolist() == [0.75, 0.25]


def test_regrets_are_those_of_the_rewards_at_any_discount():
    driver, rewards = Driver(RegretMatching(), discount=0.9), {0: [1, 0], 1: [3, 0]}
    for action in 0, 1, 0, 1, 1, 0:  # The first step regrets nothing, as the rest is untried.
        driver.tell(0, [action, 0], rewards[action], next_key=0)
    assert driver.team.regrets[0, 0] == pytest.approx(np.array([[0, 4], [-6, 0]]))
    assert driver.policy(0)[0].tolist() == [0, 1]


@pytest.mark.parametrize("kind", ["correlated", "coarse"])
def test_average_play_in_shapleys_game(kind):
    run = gt.simulate(SHAPLEY, "regret-matching", steps=2_000, equilibrium=kind)
    shares = run.stage_games.visits[0] / run.steps
    found, swap = gt.analyze(run).average_play, gt.correlated_regret(SHAPLEY, shares).largest
    assert found.correlated_regret == pytest.approx(float(swap))
    assert found.coarse_regret < 0.03 and (swap < 0.03) == (kind == "correlated")


def test_it_looks_ahead():
    moves = np.eye(3)[[[2, 1], [2, 2], [2, 2]]]
    model = gt.MarkovGame(moves, [[[1, 0]], [[0, 3]], [[0, 0]]], 0.9, terminal=[2])
    run = gt.simulate(model, "regret-matching", steps=1_000, curiosity=3)
    assert run.policy[:, 0].tolist() == [[0, 1], [0, 1]]
