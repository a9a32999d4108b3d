"""Saving and resuming runs with a plain Python part."""

import enum
import random
import threading
from collections import Counter, defaultdict, deque
from dataclasses import dataclass
from functools import partial
from typing import ClassVar, NamedTuple

import numpy as np
import pytest
from plain_parts import Bridge, Optimist, TriedBridge
from same_runs import assert_same_run
from stopping import Stop, stop_at

import gametools as gt
from gametools.simulation.storage.plain_objects import PlainObjects, UnsavableError


@pytest.mark.parametrize(
    ("scenario", "learner"),
    [
        (TriedBridge, [Optimist, "wolf-phc"]),
        ("expedition", Optimist),
        ("gymnasium:lbforaging:Foraging-5x5-2p-1f-v3", "independent-q"),
        ("gymnasium:rware:rware-tiny-2ag-v2", "independent-q"),
        ("pettingzoo:classic/tictactoe_v3", "independent-q"),
    ],
)
def test_a_run_stopped_twice_ends_with_the_same_bits(plain, tmp_path, scenario, learner):
    run = partial(gt.simulate, scenario, learner, steps=160, diagnostics=False)
    for amount in (33, 91):
        with pytest.raises(Stop):
            run(checkpoint=tmp_path / "saved", progress=stop_at(amount))
    seen = []
    assert_same_run(run(checkpoint=tmp_path / "saved", progress=seen.append), run())
    assert seen[0] > 91


def test_data_kept_in_a_class_is_not_saved(plain, tmp_path, caplog):
    class Sharing(Optimist):
        seen: ClassVar = Counter()

        def update(self, view, outcome):
            self.seen[view.state] += 1

    with pytest.raises(Stop):
        gt.simulate(Bridge, Sharing, checkpoint=tmp_path / "saved", progress=stop_at(1))
    assert "data in a class or a global" in caplog.text and not any(tmp_path.iterdir())


class Mood(enum.Enum):
    CALM, CROSS = 1, 2


class Point(NamedTuple):
    x: int
    y: float


@dataclass(frozen=True, slots=True)
class Place:
    name: str


class Memory:
    def __init__(self):
        calls = 0

        def count():
            nonlocal calls
            return (calls := calls + 1)

        self.count, self.walls, self.table = count, {3, 1}, np.zeros((2, 3))
        self.rows = defaultdict(lambda: np.full(2, len(self.rows)))

    def change(self):
        self.rows[Place("inn"), Mood.CROSS][0] = self.count()
        self.row, self.rngs = self.table[1, ::2], [np.random.default_rng(1), random.Random(2)]
        self.table += [one.random() for one in self.rngs for _ in range(3)][:3]
        self.odd = [Point(2**80, np.inf), np.float32(0.1), -0.0, "\ud800", frozenset({None}), self]
        self.recent = deque([self.odd, defaultdict(int, {True: 1})], maxlen=2)


def saved_form(memory):
    return PlainObjects([memory], [Mood, Point, Place])


def test_objects_come_back_with_their_types_and_their_sharing():
    before, after = Memory(), Memory()
    form = saved_form(before)
    before.change()
    saved_form(after).restore(form.arrays())
    assert repr(after.odd[:-1]) == repr(before.odd[:-1]) and after.odd[-1] is after
    assert after.recent[0] is after.odd and after.recent.maxlen == 2 and after.recent[1][5] == 0
    assert after.rows[Place("inn"), Mood.CROSS].tolist() == [1, 0]
    assert after.rows["new"].tolist() == [1, 1] and after.count() == 2
    assert [one.random() for one in after.rngs] == [one.random() for one in before.rngs]
    after.row[1] = 9
    assert after.table[1].tolist() == [*before.table[1, :2], 9]


@pytest.mark.parametrize(
    ("change", "what"),
    [
        (lambda memory: memory.walls.add(2), "a set that has changed"),
        (lambda memory: setattr(memory, "lock", threading.Lock()), "a lock"),
        (lambda memory: setattr(memory, "rule", lambda: 0), "a function made during training"),
        (lambda memory: setattr(memory, "table", np.array([None])), "an array of object"),
    ],
)
def test_what_cannot_come_back_the_same_is_refused(change, what):
    form = saved_form(memory := Memory())
    change(memory)
    with pytest.raises(UnsavableError, match=what):
        form.arrays()


@pytest.mark.parametrize("text", [b"", b"[[], []]", b"[1]", b"\xff"])
def test_a_damaged_form_is_an_input_error(text):
    form = saved_form(Memory())
    arrays = {name: np.frombuffer(text, np.uint8) for name in form.arrays()}
    with pytest.raises(gt.InputError, match="cannot be restored"):
        form.restore(arrays)


class Dice(gt.SimpleScenario):
    """Its rewards come from `roll`."""

    spec = gt.Spec(actions=[2, 2], max_steps=20)

    def reset(self, rng):
        return 0

    def step(self, state, actions, rng):
        return 0, [self.roll(rng), 0], False


class GlobalDice(Dice):
    def roll(self, rng):
        return np.random.rand() + random.random()  # noqa: NPY002


class SpawningDice(Dice):
    def roll(self, rng):
        self.own = getattr(self, "own", rng).spawn(1)[0]
        return self.own.random() + rng.spawn(1)[0].random()


class SpaceDice(Dice):
    def __init__(self):
        self.space = pytest.importorskip("gymnasium").spaces.Discrete(100, seed=0)

    def roll(self, rng):
        return self.space.sample()


class SlidingDice(Dice):
    def __init__(self):
        self.box = pytest.importorskip("pygame").Rect(0, 0, 1, 1)

    def roll(self, rng):
        self.box.x += 1
        return self.box.x


class ByteDice(Dice):
    def __init__(self):
        self.seen = Counter()

    def roll(self, rng):
        self.seen[key := rng.integers(3, size=1).tobytes()] += 1
        return self.seen[key]


def tick():
    tick.count += 1
    return tick.count


class TickingDice(Dice):
    def roll(self, rng):
        return tick()


class CountingDice(Dice):
    def start(self):
        def roll(rng, *, rolls=[]):  # noqa: B006
            roll.count = getattr(roll, "count", 0) + 1
            rolls.append(0)
            return roll.count + len(rolls)

        self.roll = roll
        return super().start()


@pytest.mark.parametrize(
    ("dice", "resumes"),
    [
        (GlobalDice, True),
        (SpawningDice, True),
        (SpaceDice, True),
        (ByteDice, True),
        (CountingDice, True),
        (SlidingDice, False),
        (TickingDice, False),
    ],
)
def test_a_stopped_run_has_the_same_bits_wherever_its_state_is(plain, tmp_path, dice, resumes):
    def run(**options):
        np.random.seed(0)  # noqa: NPY002
        random.seed(0)
        tick.count = 0
        return gt.simulate(dice, "independent-q", steps=80, diagnostics=False, **options)

    with pytest.raises(Stop):
        run(checkpoint=tmp_path / "saved", progress=stop_at(30))
    assert (tmp_path / "saved").exists() == resumes
    assert_same_run(run(checkpoint=tmp_path / "saved"), run())
