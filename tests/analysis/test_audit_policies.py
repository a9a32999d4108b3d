"""The forms in which people hold policies, and those that an audit must refuse."""

import random

import numpy as np
import pytest

import gametools as gt
from gametools import InputError

pytestmark = pytest.mark.usefixtures("plain")


class Rounds(gt.SimpleScenario):
    """Six rounds of the prisoner's dilemma. Each player sees the other's last move."""

    spec = gt.Spec(actions=[["C", "D"]] * 2, discount=1, max_steps=6)

    def reset(self, rng):
        return 0, 0

    def observe(self, state, player):
        return state[1 - player]

    def step(self, state, actions, rng):
        paid = [[3, 0], [5, 1]]
        return actions, [paid[actions[0]][actions[1]], paid[actions[1]][actions[0]]], False


class Doors(gt.SimpleScenario):
    """The player sees a room's number, and the first action pays 1."""

    def __init__(self, rooms):
        self.rooms, self.spec = rooms, gt.Spec(actions=[2], discount=1, max_steps=rooms)

    def reset(self, rng):
        return 0

    def step(self, room, actions, rng):
        return room + 1, [1 - actions[0]], room + 1 == self.rooms


def grudging(patience, answers):
    """It defects for good, once the other has defected so many times running."""
    running = 0

    def policy(seen):
        nonlocal running
        running = running if running >= patience else (running + 1) * seen
        return answers[running >= patience]

    return policy


@pytest.mark.parametrize("use_rules", [True, False])
@pytest.mark.parametrize("patience", [1, 4])
@pytest.mark.parametrize("answers", [(0, 1), ([0.9, 0.1], [0.1, 0.9])])
def test_a_policy_with_a_memory_is_refused(answers, patience, use_rules):
    policies = [lambda seen: 0, grudging(patience, answers)]
    with pytest.raises(InputError, match=r"Player 2 gave two answers.*If it has a memory"):
        gt.audit(Rounds(), policies, budget=20_000, use_rules=use_rules)


@pytest.mark.parametrize("use_rules", [True, False])
def test_a_policy_may_draw_its_actions_but_not_remember_too(use_rules):
    luck, last = random.Random(0), [None]

    def fickle(seen):
        same, last[0] = seen == last[0], seen
        return int(luck.random() < (0.9 if same else 0.1))

    options = {"budget": 5_000, "use_rules": use_rules}
    found = gt.audit(Rounds(), lambda seen: luck.randrange(2), **options).exploitability
    truth = gt.audit(Rounds(), "uniform").exploitability
    assert found.kind == "estimate" and (found.lower <= truth.upper + 1e-9).all()
    with pytest.raises(InputError, match="two answers"):
        gt.audit(Rounds(), [lambda seen: 0, fickle], **options)


def test_values_with_a_memory_are_refused():
    with pytest.raises(InputError, match=r"values of Player 1.*two answers"):
        gt.audit(Rounds(), "uniform", values=[grudging(1, ([5, 2], [6, 2])), None], budget=2_000)


def test_a_memory_shows_though_no_observation_recurs():
    class Drifting(Doors):
        def observe(self, room, player):
            return random.random()

    total = 0.0

    def policy(seen):
        nonlocal total
        total = (total + seen) / 2
        return [total, 1 - total]

    with pytest.raises(InputError, match="two answers"):
        gt.audit(Drifting(3), policy, budget=2_000, use_rules=False)


def test_a_draw_in_one_of_many_states_is_no_proved_equilibrium():
    luck = random.Random(0)
    audit = gt.audit(Doors(2_100), lambda room: room == 2_099 and luck.random() < 0.5, budget=2_000)
    assert audit.exploitability.kind == "estimate"


@pytest.mark.parametrize(
    "table",
    [
        [[0.3, 0.7], [2, 3], [2, 3]],
        [[2, 3], [0.3, 0.7], [0.4, 0.6]],
        [[0.2, 0.7], [0.1, 0.3], [0.5, 0.1]],
    ],
)
def test_numbers_that_could_be_either_are_refused(table):
    with pytest.raises(InputError, match="values="):
        gt.audit(Doors(3), [table])


@pytest.mark.parametrize("use_rules", [True, False])
def test_a_strategy_in_a_game_is_not_a_table_of_actions(use_rules):
    game = gt.classic("stag-hunt")
    for profile in [[1, 0], [1, 0]], [[0.25, 0.75], np.array([0, 1])]:
        audit = gt.audit(game, profile, use_rules=use_rules, budget=3_000)
        assert audit.exploitability.value == pytest.approx(gt.regret(game, profile).payoffs, 0.1)


@pytest.mark.parametrize("action", [np.True_, np.int8(1), np.array([1]), np.array(1)])
def test_numpy_scalars_are_actions(action):
    assert gt.audit(Doors(2), lambda room: action).exploitability.lower[0] == 2


def test_rare_exploring_is_no_proved_equilibrium():
    random.seed(0)
    audit = gt.audit(Doors(1), lambda room: random.random() < 1e-9, budget=1_000)
    assert audit.exploitability.verdict == "open" and np.isinf(audit.exploitability.upper).all()


def test_starts_that_are_not_drawn_from_rng_all_count():
    luck = random.Random(1)

    class Guess(gt.SimpleScenario):
        spec = gt.Spec(actions=[2])

        def reset(self, rng):
            return int(luck.random() < 0.2)

        def step(self, state, actions, rng):
            return state, [actions[0] == state], True

    found = gt.audit(Guess(), lambda state: 0, budget=5_000).exploitability
    assert 0.15 < found.lower[0] <= 0.2 and np.isinf(found.upper[0])


def test_a_rare_prize_that_is_not_drawn_from_rng_leaves_the_verdict_open():
    class Lottery(Doors):
        def step(self, room, actions, rng):
            return room, [1e12 * (random.random() < 1e-9) if actions[0] else 1], True

    random.seed(0)
    audit = gt.audit(Lottery(1), lambda room: 0, budget=1_000)
    assert audit.exploitability.verdict == "open" and "By sampled play" in repr(audit)


def test_the_last_round_is_exploited_though_it_is_reported_as_an_end():
    class Ending(Rounds):
        def reset(self, rng):
            return 0, 0, 0

        def step(self, state, actions, rng):
            _, paid, _ = super().step(state, actions, rng)
            return (*actions, state[2] + 1), paid, state[2] == 3

    audit = gt.audit(Ending(), lambda last: last, budget=10_000, use_rules=False)
    assert audit.gains["gain"].tolist() == [2, 2]


def test_a_player_with_values_alone_takes_their_best():
    q = np.array([[0, 0], [1, 0], [2, 3], [0.3, 0.7], [-1, -2]])
    audit = gt.audit(Doors(5), values=[q])
    assert audit.gains[["value", "lower"]].to_numpy().tolist() == [[2.5, 2.5]]
