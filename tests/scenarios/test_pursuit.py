import itertools
from dataclasses import replace

import numpy as np
import pytest

import gametools as gt
from gametools.games.spec import ENDED, RUNNING, Episodes
from gametools.report.widgets.replay import replay_data
from gametools.scenarios.pursuit import NAMED, Pursuit
from gametools.scenarios.pursuit.fewest_steps import mean_fewest_steps
from gametools.scenarios.pursuit.grid import ACTIONS
from gametools.simulation.rules.model import Rules, positions_in

UP, LEFT, RIGHT, DOWN, STOP = range(len(ACTIONS))


def play(cells, actions, chance=0, **settings):
    """Cells are written yx on the 10 x 10 grid, with the prey last."""
    world, rewards = Pursuit(hunters=len(actions), **settings).start(), np.zeros(len(actions))
    world.cells[:] = cells
    _, status = world.resolve(np.array(actions), chance, rewards)
    return world.cells.tolist(), rewards.tolist(), status


def test_capture_pays_everyone_and_ends_the_episode():
    outcome = play([35, 54, 56, 65, 55], [DOWN, STOP, STOP, STOP], shaping=False)
    assert outcome == ([45, 54, 56, 65, 55], [100] * 4, ENDED)


@pytest.mark.parametrize("actions", [[UP, DOWN, STOP], [RIGHT, LEFT, UP], [DOWN, DOWN, DOWN]])
def test_a_wall_a_hunter_or_the_prey_bounces_everyone(actions):
    assert play([0, 2, 45, 55], actions, shaping=False) == ([0, 2, 45, 55], [0] * 3, RUNNING)


def test_with_the_other_rule_only_the_blocked_stay_and_they_block_in_turn():
    cells, *_ = play([0, 1, 2, 90, 55], [UP, LEFT, LEFT, RIGHT], bounce="blocked")
    assert cells == [0, 1, 2, 91, 55]


def test_shaping_is_the_discounted_change_in_potential():
    _, rewards, _ = play([25, 54, 55], [DOWN, STOP])
    assert rewards == pytest.approx([0.8 * 70 - 49] * 2)
    assert play([35, 54, 55], [DOWN, STOP])[1] == pytest.approx([100 - 70] * 2)


def test_the_prey_flees_only_to_a_free_cell():
    assert play([0, 45, 55], [STOP, STOP], UP, moving_prey=True)[0] == [0, 45, 55]
    assert play([0, 45, 55], [STOP, STOP], LEFT, moving_prey=True)[0] == [0, 45, 54]


def test_keys_say_what_hunters_see():
    for observation, meaning in [
        ("offsets", "from the prey: 5 up 5 left, 5 up 4 right, 4 down 5 left, 4 down 4 right"),
        ("distances", "distances 10, 9, 9, 8"),
        ("bearings", "from the prey: NW, NE, SW, SE"),
    ]:
        world = Pursuit(observation=observation).start()
        assert world.describe(world.reset(None)) == meaning


def test_random_starts_are_the_placements_that_are_no_capture():
    world, rng = Pursuit(size=3, hunters=2, random_starts=True).start(), np.random.default_rng(0)
    starts = set(world.starts())
    assert len(starts) == 8 * 7 - 4 * 3
    drawn = set()
    for _ in range(600):
        world.reset(rng)
        drawn.add(world.situation())
    assert drawn == starts


@pytest.mark.parametrize(
    ("blocks", "expected"),
    [
        ("..++++++++++", 40),
        ("..+++.++++++", 40),
        (".+..++++++++++", 80),
        ("...+++++++++", None),
        ("++++++++++++.", None),
    ],
)
def test_convergence(blocks, expected):
    quick = [[40] * 16 + [41] * 4 if block == "+" else [40] * 15 + [41] * 5 for block in blocks]
    lengths = np.array([*itertools.chain(*quick)])
    assert Pursuit().converged_at(Episodes(lengths, lengths > 0, None)) == expected


@pytest.mark.parametrize(("slow", "expected"), [(0.13, 10_000), (0.14, None)])
def test_the_trio_converges_once_it_is_within_5_percent_of_best_play(slow, expected):
    """Best play takes 2.029 steps, so the limit is 2.131."""
    block = np.where(np.arange(5_000) < slow * 5_000, 3, 2)
    lengths = np.concatenate([np.full(10_000, 5), np.tile(block, 10)])
    assert NAMED["pursuit-trio"].converged_at(Episodes(lengths, lengths > 0, None)) == expected


def test_a_cut_episode_is_never_a_quick_one():
    lengths = np.ones(50_000, int)
    hasty = replace(NAMED["pursuit-trio"], max_steps=1)
    assert hasty.converged_at(Episodes(lengths, lengths == 0, None)) is None


def situation(cells, size=10):
    return int(np.ravel_multi_index(cells, [size**2] * len(cells)))


def test_a_role_moves_whichever_hunter_has_its_place_in_the_order():
    world, rewards = NAMED["pursuit-moving"].start(), np.zeros(4)
    key = world.enter(situation([56, 95, 11, 0, 55]))
    assert world.describe(key) == "from the prey: NW, NW, S, E side"
    key, _ = world.resolve(np.array([RIGHT, DOWN, UP, STOP]), LEFT, rewards)
    assert world.situation() == situation([56, 85, 12, 10, 54])
    assert world.describe(key) == "from the prey: NW, NW, E, SE"


def test_the_replay_gives_each_hunter_the_action_that_moved_them(plain):
    run = gt.simulate("pursuit-moving", "tccla", episodes=1, max_steps=60, diagnostics=False)
    steps, moves = replay_data(run)["steps"], np.array([[0, -1], [-1, 0], [1, 0], [0, 1], [0, 0]])
    shifts = np.diff([step["pieces"][:4] for step in steps], axis=0)
    moved = shifts.any(axis=(1, 2))
    assert moved.sum() > 5
    assert (shifts == moves[[step["actions"] for step in steps[:-1]]])[moved].all()


def solved(pursuit):
    """Every situation short of a capture, with its best and worst return by value iteration."""
    grid, size = pursuit.grid(), pursuit.size
    preys = range(size**2) if pursuit.moving_prey else [grid.first_cells[-1]]
    situations = []
    for prey, hunters in itertools.product(
        preys, itertools.permutations(range(size**2), pursuit.hunters)
    ):
        grid.cells[:] = *hunters, prey
        if grid.is_start():
            situations.append(grid.situation())
    situations, rules = np.array(situations), Rules(pursuit)
    tables = rules.tables(situations)
    ahead = np.where(tables.continues, positions_in(tables.successors, situations), len(situations))

    def iterated(choose):
        values, previous = np.zeros(len(situations)), np.inf
        while np.abs(values - previous).max() > 1e-9:
            later = np.append(values, 0)[ahead] @ rules.chances
            values, previous = choose(tables.rewards[:, 0] + pursuit.discount * later, 1), values
        return values

    return situations, iterated(np.max), iterated(np.min)


@pytest.mark.parametrize(
    "settings",
    [
        {"size": 3, "hunters": 4},
        {"size": 3, "hunters": 4, "bounce": "blocked", "shaping": False},
        {"size": 4, "hunters": 3, "discount": 0.5},
        {"size": 4, "hunters": 3, "bounce": "blocked", "observation": "bearings"},
        {"size": 7, "hunters": 2, "observation": "distances"},
        {"size": 12, "hunters": 1, "discount": 0},
    ],
)
def test_best_values_are_those_of_value_iteration(settings):
    pursuit = Pursuit(**settings)
    situations, best, worst = solved(pursuit)
    assert np.allclose(pursuit.best_values(situations), best)
    assert (pursuit.value_range(situations)[0] <= worst + 1e-6).all()


@pytest.mark.parametrize(("size", "hunters"), [(3, 3), (4, 2), (7, 1)])
def test_a_moving_prey_has_only_a_range(size, hunters):
    pursuit = Pursuit(size, hunters, "bearings", moving_prey=True)
    situations, best, worst = solved(pursuit)
    least, most = pursuit.value_range(situations)
    assert (least <= worst + 1e-6).all() and (best <= most + 1e-6).all()
    assert pursuit.best_values(situations) is None


@pytest.mark.parametrize(("size", "hunters"), [(4, 4), (5, 4), (6, 4), (7, 4), (10, 3), (17, 2)])
def test_best_values_are_those_of_a_search_back_from_the_captures(size, hunters):
    """Hunters may go to any cells that differ, and every such move can be undone."""
    pursuit = Pursuit(size, hunters, shaping=False)
    grid, shape = pursuit.grid(), [size**2] * hunters
    prey, cells = grid.first_cells[-1], np.indices(shape, sparse=True)
    apart = np.ones(shape, bool)
    for one, other in itertools.combinations([*cells, prey], 2):
        apart &= one != other
    beside = np.isin(np.arange(size**2), grid.moves[prey, :STOP])
    reached = apart & (sum(beside[own] for own in cells) == hunters)
    moves = np.where(grid.moves < 0, np.arange(size**2)[:, None], grid.moves)
    steps = np.zeros(shape, np.int8)
    while (unreached := apart & ~reached).any():
        steps += unreached
        for hunter in range(hunters):
            reached = np.any([reached.take(to, axis=hunter) for to in moves.T], axis=0)
        reached &= apart
    running = np.flatnonzero(steps)
    expected = 100 * 0.8 ** (steps.flat[running] - 1)
    assert np.allclose(pursuit.best_values(running * size**2 + prey), expected)


@pytest.mark.parametrize("name", ["pursuit", "pursuit-trio"])
def test_the_mean_of_the_fewest_steps_is_over_the_starts(name):
    pursuit = replace(NAMED[name], shaping=False)
    values = pursuit.best_values(np.array([*pursuit.start().starts()]))
    steps = 1 + np.log(values / 100) / np.log(0.8)
    assert mean_fewest_steps(pursuit.grid()) == pytest.approx(steps.mean())
    assert steps.mean() == pytest.approx(9 if name == "pursuit" else 2.029, abs=5e-4)


def test_tccla_catches_the_moving_prey():
    run = gt.simulate("pursuit-moving", "tccla", alpha=0.1, delta=0.02, seed=70, diagnostics=False)
    assert run.episodes.ended[:100].mean() < 0.5
    assert run.episodes.ended[-1_000:].mean() >= 0.97
