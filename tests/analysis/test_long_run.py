from itertools import product

import numpy as np
import pytest

import gametools as gt
from gametools.report.digest import digest

pytestmark = pytest.mark.usefixtures("plain")

DILEMMA = gt.repeated(gt.classic("prisoners-dilemma"), discount=0.9)
GRIM, WIN_STAY = [0, 1, 1, 1], [0, 1, 1, 0]


def sparse_game(seed, states=7, shape=(2, 3), terminal=()):
    """With few successors and a partly mixed policy, so that there are cycles and classes."""
    rng = np.random.default_rng(seed)
    moves = np.eye(states)[rng.integers(states, size=(states, *shape))]
    start = rng.random(states) * ~np.isin(np.arange(states), terminal)
    rewards = rng.normal(size=(states, len(shape), *shape))
    model = gt.MarkovGame(moves, rewards, 0.8, terminal=terminal, start=start / start.sum())
    policy = [np.eye(count)[rng.integers(count, size=states)] for count in shape]
    for own in policy:
        own[rng.integers(states)] = rng.dirichlet(np.ones(own.shape[1]))
    return model, policy, moves


@pytest.mark.parametrize(("seed", "terminal"), list(product(range(15), [(), (3,)])))
def test_the_shares_are_the_limit_of_the_chain(seed, terminal):
    model, (first, second), moves = sparse_game(seed, terminal=terminal)
    chain = np.einsum("sa,sb,sabt->st", first, second, moves)
    chain += np.outer(chain @ model.terminal, model.start)
    chain[:, model.terminal] = 0
    lazy = (chain + np.eye(7)) / 2  # It has the same shares, and no period.
    for _ in range(40):
        lazy = lazy @ lazy
        lazy /= lazy.sum(axis=1, keepdims=True)
    shares = model.start @ lazy

    found = gt.long_run(model, [first, second])
    assert sorted(found.states) == np.flatnonzero(shares > 1e-12).tolist()
    assert found.shares == pytest.approx(shares[found.states])
    assert found.play == pytest.approx(np.einsum("s,sa,sb->ab", shares, first, second))
    paid = np.einsum("s,sa,sb,spab->p", shares, first, second, model.rewards)
    assert found.rewards == pytest.approx(paid)


def test_a_cycle_is_in_the_order_of_play():
    moves = np.eye(5)[[3, 2, 4, 1, 3]][:, None]
    found = gt.long_run(gt.MarkovGame(moves, np.arange(5.0).reshape(5, 1, 1)), [[0] * 5])
    assert found.is_cycle and found.states.tolist() == [1, 2, 4, 3]
    assert found.rewards == pytest.approx([2.5]) and "cycle of 4 states" in repr(found)


def test_a_state_that_is_almost_never_left_is_still_left():
    moves = np.array([[[1, 1e-20]], [[0, 1]]])
    assert gt.long_run(gt.MarkovGame(moves, np.ones((2, 1, 1))), [[0, 0]]).states.tolist() == [1]


def test_many_states_with_mixed_play():
    model = gt.repeated(gt.classic("prisoners-dilemma"), memory=6)
    found = gt.long_run(model, [np.tile([0.25, 0.75], (len(model), 1))] * 2)
    assert found.shares[-1] == pytest.approx(0.75**12) and len(found.states) == 4**6


def test_grim_has_two_endings_and_never_comes_back():
    found = gt.long_run(DILEMMA, [GRIM, GRIM])
    assert found.to_pandas()["share"].to_dict() == {0: 0.25, 3: 0.75}
    assert found.regret.tolist() == [0, 0] and not found.is_cycle
    assert found.deviation(steps=5).back.tolist() == [1, 1, 0, 0.75, 0.75, 0.75]
    broken = found.deviation("Column", "Defect")
    assert broken.play[1].tolist() == [[1, 0], [0, 1]]
    assert (broken.gain_now, broken.gain) == pytest.approx((2, 5 + 9 - 30))


def test_win_stay_lose_shift_punishes_too_little():
    found = gt.long_run(DILEMMA, [WIN_STAY, WIN_STAY])
    assert found.regret == pytest.approx([2 - 0.9 * 2] * 2)
    assert found.deviation(steps=3).rewards.tolist() == [[3, 3], [5, 0], [1, 1], [3, 3]]


@pytest.mark.parametrize(("seed", "player"), list(product(range(6), [0, 1])))
def test_the_gain_of_a_deviation_is_the_sum_of_its_path(seed, player):
    model, policy, _ = sparse_game(seed)
    found = gt.long_run(model, policy)
    path = found.deviation(player, steps=130)
    changes = path.rewards[1:, player] - path.rewards[0, player]
    assert path.gain == pytest.approx(changes @ 0.8 ** np.arange(130), abs=1e-9)
    assert path.gain <= found.regret[player] + 1e-12


def test_a_run_with_no_episodes_goes_on_from_where_it_stopped():
    run = gt.simulate("pricing", prices=3, steps=600, seed=3)
    prices, state, met = run.policy.argmax(axis=2), int(run.records["last_key"][0]), []
    while state not in met:
        met.append(state)
        state = prices[run.state_of(state)] @ [3, 1]
    assert sorted(gt.long_run(run).keys) == sorted(met[met.index(state) :])


def test_episodes_start_again():
    run = gt.simulate("expedition", "central", episodes=150)
    assert gt.long_run(run).shares == pytest.approx([1 / 3] * 3)
    assert 3 * gt.long_run(run).rewards == pytest.approx(run.episodes.returns[-1])
    assert digest(run).run.long_run is None


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: gt.long_run(DILEMMA), "and a policy"),
        (lambda: gt.long_run(DILEMMA, [GRIM, GRIM], start=4), "only 4"),
        (lambda: gt.long_run(DILEMMA, [GRIM, GRIM]).deviation(2), "from 0 to 1"),
        (lambda: gt.long_run(DILEMMA, [GRIM, GRIM]).deviation(0, "Defetc"), "Defect"),
        (lambda: gt.long_run(*sparse_game(0, terminal=[3])[:2]).deviation(), "never ends"),
    ],
)
def test_bad_input_is_refused(call, words):
    with pytest.raises(gt.InputError, match=words):
        call()


def test_an_equilibrium_is_followed_from_a_named_state():
    grim = gt.markov_equilibria(DILEMMA, count=None, pure=True)[0]
    for name, reward in {"after Cooperate, Cooperate": 3, "after Cooperate, Defect": 1}.items():
        assert gt.long_run(DILEMMA, grim, start=name).rewards.tolist() == [reward] * 2
    with pytest.raises(gt.InputError, match="Unknown state"):
        gt.long_run(DILEMMA, grim, start="before")


def test_an_answer_is_seen_even_if_it_only_shifts_a_cycle():
    # Row cooperates and defects in turn, and Column copies. Forced, Row repeats the last move.
    cheat = gt.long_run(DILEMMA, [[1, 1, 0, 0], [0, 0, 1, 1]], start=1).deviation()
    assert cheat.play[2, 1].tolist() == cheat.play[0, 1].tolist() and cheat.is_answered


def test_taking_ones_turn_is_no_answer():
    # Two states alternate whatever is played. Only the first player has a choice, in state 0.
    moves = np.broadcast_to(np.eye(2)[::-1, None, None], (2, 2, 2, 2))
    legal = [[[1, 1], [1, 0]], [[1, 0], [0, 1]]]
    model = gt.MarkovGame(moves, np.ones((2, 2, 2, 2)), legal=legal)
    assert not gt.long_run(model, [[0, 0], [0, 1]]).deviation().is_answered


def test_play_is_not_said_to_be_back_before_it_could_leave():
    kept = gt.long_run(DILEMMA, [WIN_STAY, WIN_STAY])
    assert "back" not in repr(kept.deviation(steps=1))
    assert "Play is not back 1 step later." in " ".join(repr(kept.deviation(steps=2)).split())
    assert kept.deviation(steps=3).back_at == 3  # After (D, C) and (D, D).
