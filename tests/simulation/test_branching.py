"""The outcomes of a scenario's draws are listed exactly, or else not at all."""

import copy
import random
from collections import Counter

import numpy as np
import pytest

import gametools as gt
from gametools.simulation.rules.branching import outcomes_of

pytestmark = pytest.mark.usefixtures("plain")


def in_thirds(rng):
    drawn = rng.random()
    return 0 if drawn < 0.2 else 1 if drawn <= 0.7 else 2 if drawn < 0.1 else 3


def shuffled(rng):
    rng.shuffle(cards := list("abc"))
    return "".join(cards)


def until_free(rng):
    while (place := rng.integers(4)) == 2:
        pass
    return place


LISTED = [
    in_thirds,
    shuffled,
    until_free,
    lambda rng: rng.integers(2, 5, endpoint=True),
    lambda rng: tuple(rng.integers([0, 5], [2, 8])),
    lambda rng: rng.integers(3, size=(2, 1)).sum(),
    lambda rng: rng.choice(3, p=[0.1, 0, 0.9]),
    lambda rng: tuple(rng.choice(["a", "b", "c"], 2, replace=False, p=[0.5, 0.3, 0.2])),
    lambda rng: tuple(rng.choice([(0, 1), (1, 0)])),
    lambda rng: tuple(rng.permutation(3)),
    lambda rng: tuple(rng.random(2) < np.array([0.3, 0.6])),
    lambda rng: np.float64(0.25) > rng.random(),
    lambda rng: (rng.random() > np.array([0.2, 0.5, 0.9])).sum(),
    lambda rng: 1 - 2 * rng.uniform(-1, 3) >= 0,
    lambda rng: rng.binomial(3, 0.2),
    lambda rng: bool(~(rng.random() < np.float64(0.3))),  # NumPy's ~ is "not", and its + is "or".
    lambda rng: int(((two := rng.random(2))[0] < 0.5) + (two[1] < 0.5)),
    lambda rng: (rng.random() * np.int64(2) < 1) + (rng.uniform() < 0.5),
    lambda rng: (rng.random() < 0.3) + (rng.uniform() < 0.5),
    lambda rng: rng.integers(0.5, 3.2),
    lambda rng: rng.integers(np.int8(-100), np.int8(100)) // 100,
]


@pytest.mark.parametrize("draw", LISTED)
def test_listed_chances_are_those_of_numpy(draw):
    listed, rng, count = Counter(), np.random.default_rng(0), 3_000
    for chance, result in outcomes_of(draw, 1_000):
        listed[result] += chance
    seen = Counter(draw(rng) for _ in range(count))
    assert listed.keys() == seen.keys() and listed.total() == pytest.approx(1, abs=1e-14)
    for result, chance in listed.items():
        assert abs(seen[result] / count - chance) < 4 * np.sqrt(chance * (1 - chance) / count)


def swallowing(rng):
    try:
        return rng.normal() > 0
    except BaseException:
        return False


@pytest.mark.parametrize(
    "draw",
    [
        swallowing,
        lambda rng: round(rng.random(), 1),
        lambda rng: int(3 * rng.random()),
        lambda rng: rng.random() < rng.random(),
        lambda rng: np.random.default_rng(rng).integers(2),
        lambda rng: rng.integers(2) if isinstance(rng, np.random.Generator) else 0,
        lambda rng: isinstance(rng.random(), float),
        lambda rng: rng.choice(3, p=[0.7, 0.5, -0.2]),  # NumPy refuses these three.
        lambda rng: rng.binomial(2, 1.2),
        lambda rng: rng.uniform(1, 0) < 0.5,
        lambda rng: rng.integers(10**9),
        lambda rng: tuple(rng.permutation(30)),
    ],
)
def test_other_draws_are_not_listed(draw):
    assert outcomes_of(draw, 1_000) is None


class Lottery(gt.SimpleScenario):
    spec = gt.Spec(actions=[["safe", "ticket"]])

    def reset(self, rng):
        return int(rng.integers(2))

    def step(self, state, actions, rng):
        return 0, [1.1e6 * self.wins(rng) if actions[0] else 1.0], True

    def wins(self, rng):
        return rng.random() < 1e-5


class Unlisted(Lottery):
    def wins(self, rng):
        return rng.exponential() < 1e-5


class Bounded(Unlisted):
    reward_range = 0, 1.1e6


def test_a_rare_prize_is_counted_exactly():
    model, run = gt.markov_game(Lottery), gt.simulate(Lottery, "independent-q", episodes=100)
    assert model.start.tolist() == [0.5, 0.5, 0] and model.rewards[0, 0] == pytest.approx([1, 11])
    found = gt.exploitability(run)
    assert found.kind == "exact" and found.lower == pytest.approx([10])
    assert gt.markov_equilibria(Lottery)[0].start_values == pytest.approx([11])


def test_a_rare_prize_that_cannot_be_listed_is_not_ruled_out():
    free, bounded = (
        gt.exploitability(gt.simulate(kind, "independent-q", episodes=100))
        for kind in (Unlisted, Bounded)
    )
    assert free.verdict == bounded.verdict == "open"
    assert 10 < bounded.upper[0] < free.upper[0] == np.inf
    with pytest.raises(gt.NoAnswerError, match="cannot be listed"):
        gt.markov_game(Unlisted)


SHARED = np.random.default_rng(0)


class Keeping(Lottery):
    def reset(self, rng):
        self.kept = rng
        return 0

    def wins(self, rng):
        return self.kept.random() < 1e-5


class Owning(Lottery):
    def __init__(self):
        self.own = random.Random(0)

    def wins(self, rng):
        return self.own.random() < 1e-5


class Sharing(Lottery):
    def wins(self, rng):
        return SHARED.random() < 1e-5


@pytest.mark.parametrize("kind", [Keeping, Owning, Sharing])
def test_a_rare_prize_from_another_generator_is_not_ruled_out(kind):
    assert gt.exploitability(kind, lambda state: 0, budget=1_000).upper[0] > 10
    with pytest.raises(gt.NoAnswerError, match="not from step's rng"):
        gt.markov_game(kind)


def test_a_rare_start_from_another_generator_is_not_listed():
    class Rare(Lottery):
        def reset(self, rng):
            return int(SHARED.random() < 1e-5)

    with pytest.raises(gt.NoAnswerError, match="cannot be listed"):
        gt.markov_game(Rare)


def test_a_scenario_may_keep_the_generator_of_each_call():
    class Handing(Keeping):
        def step(self, state, actions, rng):
            self.kept = rng
            return super().step(state, actions, rng)

    found = gt.analyze(gt.simulate(Handing, "independent-q", episodes=20))
    assert found.exploitability.lower == pytest.approx([10])
    assert copy.deepcopy(found.evaluator.whole.world.rules).spec == Handing.spec


@pytest.mark.parametrize(("steps", "discount"), [(1, 0.9), (3, 0.9), (3, 1)])
def test_tables_that_stop_at_the_cut_give_the_figures_of_the_cut_game(steps, discount):
    class Road(gt.SimpleScenario):
        spec = gt.Spec(actions=[["stay", "walk"]], discount=discount, max_steps=steps)

        def reset(self, rng):
            return 0

        def step(self, place, actions, rng):
            return place + actions[0], [1 + 0.2 * actions[0]], False

    found, value = gt.exploitability(Road, lambda place: 0), sum(discount**k for k in range(steps))
    assert (found.kind, found.cut) == ("exact", steps)
    assert [*found.value, *found.lower] == pytest.approx([value, 0.2 * value])
