"""The forms in which people hold policies, and those that an audit must refuse."""

import random

import numpy as np
import pandas as pd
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
    with pytest.raises(InputError, match=r"Player 2.*gave two answers.*gt.Policy\(act, start="):
        gt.audit(Rounds(), policies, budget=20_000, use_rules=use_rules)


@pytest.mark.parametrize("use_rules", [True, False])
def test_a_function_that_draws_must_say_so(use_rules):
    luck, options = random.Random(0), {"budget": 5_000, "use_rules": use_rules}
    with pytest.raises(InputError, match=r"draws random numbers, write gt.Policy\(act\)"):
        gt.audit(Rounds(), lambda seen: luck.randrange(2), **options)
    found = gt.audit(Rounds(), gt.Policy(lambda seen: luck.randrange(2)), **options).exploitability
    truth = gt.exploitability(Rounds(), "uniform", max_steps=6)
    assert found.kind == "estimate" and (found.lower <= truth.upper + 1e-9).all()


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
    audit = gt.audit(
        Doors(300),
        gt.Policy(lambda room: room == 299 and luck.random() < 0.5),
        discount=0.5,
        budget=2_000,
    )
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
    with pytest.raises(InputError, match='gives="values"'):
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


def grim(seen, angry):
    return (angry := angry or seen == 1), angry


class Grim:
    angry = True  # Until it is reset.

    def reset(self):
        self.angry = False

    def __call__(self, seen):
        self.angry |= seen == 1
        return int(self.angry)


def grim_in_place(seen, history):
    history.append(seen)
    return max(history), history


def grim_in_batches(seen, angry):
    angry = np.array(angry) | (seen == 1)
    return np.eye(2)[angry * 1], list(angry)


def test_every_form_of_a_memory_gives_the_same_audit():
    forms = [
        lambda: gt.Policy(grim, start=bool),
        Grim,
        lambda: gt.Policy(grim_in_place, start=list),
        lambda: gt.Policy(grim_in_batches, start=bool, batched=True),
    ]
    first, *others = (gt.audit(Rounds(), [form(), form()], budget=6_000) for form in forms)
    # Only defecting in the last round pays: 5 for 3.
    assert first.gains[["value", "gain"]].to_numpy().tolist() == [[18, 2]] * 2
    assert first.situations[["step", "action", "gain"]].to_numpy().tolist() == [[6, "D", 2]] * 2
    for audit in others:
        assert audit.gains.equals(first.gains) and audit.states.equals(first.states)


def test_batches_are_large_and_change_nothing():
    sizes = []

    def logits(seen):
        sizes.append(len(seen))
        return np.column_stack([seen, 1 - seen])

    one = gt.Policy(lambda seen: [seen, 1 - seen], gives="logits")
    many = gt.Policy(logits, gives="logits", batched=True)
    first, second = (gt.audit(Rounds(), own, budget=8_000, use_rules=False) for own in (one, many))
    assert first.gains.equals(second.gains) and np.average(sizes, weights=sizes) > 20


def test_an_object_that_draws_and_remembers_is_reset_for_each_episode():
    class Tiring:
        def __init__(self):
            self.luck = random.Random(0)

        def reset(self):
            self.chance = 0.0

        def __call__(self, seen):
            self.chance += 0.1
            return int(self.luck.random() < self.chance)

    audit = gt.audit(Doors(3), [Tiring()], budget=6_000)
    row = audit.gains.iloc[0]
    assert abs(row["value"] - 2.4) <= row["value_margin"] < 0.1 and 0.4 < row["lower"] <= 0.6
    assert "no way back" in audit.states.reason
    with pytest.raises(InputError, match="played by one object"):
        gt.audit(Rounds(), Tiring())


class Distribution:
    probs = np.array([0.25, 0.75])


@pytest.mark.parametrize(
    ("answer", "gives", "first"),
    [
        ([1, 3], "values", 0),
        ([2, 2], "values", 0.5),
        (np.log([1, 3]), "logits", 0.25),
        ([900, -np.inf], "logits", 1),
        ((1, 0.0), "probabilities", 1),
        ({1: 0.75, 0: 0.25}, None, 0.25),
        (Distribution(), "logits", 0.25),
        (np.array([1]), "action", 0),
    ],
)
def test_answers_are_read_as_told(answer, gives, first):
    policy, game = gt.Policy(lambda room: answer, gives), gt.markov_game(Doors(1))
    assert gt.exploitability(Doors(1), policy).value[0] == pytest.approx(first)
    assert gt.evaluate_policy(game, policy)[0, 0] == pytest.approx(first)


@pytest.mark.parametrize(
    ("policy", "message"),
    [
        (lambda room: (1, 0.0), "gave the pair"),
        (lambda room: (np.array(1), None), r"gt.Policy\(act, start="),
        (lambda room: [(1, 1.0)], r"dict\(pairs\)"),
        (gt.Policy(lambda room: [0.5, 0.5], "action"), "not an action"),
        (gt.Policy(lambda room: 1, "probabilities"), "not 2 probabilities"),
        (gt.Policy(lambda room: [np.nan, 0], "logits"), "not a logit"),
        (gt.Policy(lambda room, memory: 0, start=int), r"\(answer, memory\)"),
        (gt.Policy(lambda rooms: 0, batched=True), "an answer for each"),
        (gt.Policy(Grim(), batched=True), "cannot take batches"),
    ],
)
def test_answers_that_could_mean_two_things_are_refused(policy, message):
    with pytest.raises(InputError, match=message):
        gt.audit(Doors(2), policy, budget=1_000)


def test_a_mask_is_handed_to_a_policy_that_asks_for_it():
    class Locked(Doors):
        def legal(self, room, player):
            return [0, 1] if room else [1, 2]

    (scenario := Locked(2)).spec = gt.Spec(actions=[3], discount=1)
    policy = gt.Policy(lambda room, legal: legal.argmax(), masked=True)
    assert gt.exploitability(scenario, policy).value[0] == 1


def test_a_series_is_read_by_its_labels_everywhere():
    game, hare = gt.classic("stag-hunt"), pd.Series({"Hare": 1.0, "Stag": 0.0})
    assert gt.regret(game, [hare, hare]).payoffs == (2, 2)
    for policy in [hare, hare], lambda seen: hare, gt.Policy(lambda seen: hare, "values"):
        assert gt.exploitability(game, policy).value.tolist() == [2, 2]
