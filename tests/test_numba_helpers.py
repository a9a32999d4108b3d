"""A helper under one of Numba's own decorators has its indices checked, like a kernel."""

from typing import NamedTuple

import numba
import numpy as np
import pytest
from numba.extending import register_jitable

import gametools as gt
from gametools.games.spec import ENDED
from gametools.jit import compiled, native

TABLE = np.array([1.0, 2.0, 777.0])[:2]


def scenario_with(helper):
    @compiled
    class World(NamedTuple):
        table: np.ndarray

        def reset(self, rng):
            return 0

        def step(self, actions, rewards, rng):
            rewards[0] = helper(self.table, actions[0])
            return 0, ENDED

        def observe(self, key, own, legal):
            pass

        def describe(self, key):
            return "start"

    class Scenario:
        spec = gt.Spec(actions=[3])

        def start(self):
            return World(TABLE)

    return Scenario()


@pytest.mark.parametrize(
    "use", [gt.check_scenario, lambda scenario: gt.simulate(scenario, "central", episodes=50)]
)
def test_a_helper_that_was_compiled_before(plain, use):
    inner = numba.njit(lambda table, k: table[k])
    outer = numba.njit("f8(f8[:], i8)")(lambda table, k: inner(table, k))
    with pytest.raises(gt.InputError, match="out of bounds"):
        use(scenario_with(outer))


@pytest.mark.parametrize("decorator", [numba.njit, register_jitable])
def test_a_helper_of_compiled_code(decorator, monkeypatch, tmp_path):
    def play(world, actions, rewards):
        world.step(actions, rewards, 0)

    monkeypatch.setenv("GAMETOOLS_CACHE", str(tmp_path))
    world = scenario_with(decorator(lambda table, k: table[k])).start()
    with pytest.raises(gt.InputError, match="out of bounds"):
        native(play)(world, np.array([2]), np.zeros(1))
