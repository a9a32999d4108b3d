"""The flow, against one that takes every step with dense arrays."""

import numpy as np
import pytest
from markov_cases import dilemma

import gametools as gt
from gametools.games.joint_actions import joint_product
from gametools.solvers.markov.dynamics import following

DILEMMA = dilemma(1, -0.2, 1.5, 0, 0.95)


def ragged(seed, discount=0.8):
    """Three players with unlike actions, some of them illegal, and a terminal state."""
    rng, shape = np.random.default_rng(seed), (2, 3, 1)
    legal = [np.ones((3, count), bool) for count in shape]
    legal[1][0, 0] = legal[0][2, 1] = False
    moves, rewards = rng.dirichlet(np.ones(3), (3, *shape)), rng.normal(size=(3, 3, *shape))
    return gt.MarkovGame(moves, rewards, discount, terminal=[1], legal=legal)


def stepped(model, q, steps, epsilon, temperature, alpha, by_visits=False):
    """The Q-values (players, states, max_actions) after so many steps."""
    states, live = len(model), ~model.terminal[:, None]
    moves, q = model.transitions.toarray().reshape(states, -1, states), q.copy()
    for _ in range(steps):
        play = []
        for own, legal in zip(q, model.legal, strict=True):
            values = np.where(legal, own[:, : legal.shape[1]], -np.inf)
            gaps = values - values.max(axis=1, keepdims=True)
            weights = np.exp(gaps / temperature) if temperature else gaps == 0
            chosen, anyhow = (w / w.sum(axis=1, keepdims=True) for w in (weights, legal))
            play.append((1 - epsilon) * chosen + epsilon * anyhow)
        joint = joint_product(play)
        chain = np.einsum("sj,sjt->st", joint.reshape(states, -1), moves)
        paid = (model.rewards * joint[:, None]).reshape(states, len(q), -1).sum(axis=2)
        cells = model.backup(np.linalg.solve(np.eye(states) - model.discount * chain, paid))
        visits = np.linalg.solve(np.eye(states) - 0.99 * chain.T, model.start)[:, None] * live
        for player, legal in enumerate(model.legal):
            others = [np.ones(own.shape) if k == player else own for k, own in enumerate(play)]
            weighted = np.moveaxis(cells[:, player] * joint_product(others), 1 + player, 1)
            aim = weighted.reshape(*legal.shape, -1).sum(axis=2)
            rate = alpha * (visits / visits.sum() * play[player] if by_visits else 1)
            own = q[player, :, : legal.shape[1]]
            own += legal * live * rate * (aim - own)
    return q


@pytest.mark.parametrize("by_visits", [False, True])
@pytest.mark.parametrize("temperature", [0, 0.4])
@pytest.mark.parametrize("model", [DILEMMA, ragged(0), ragged(1, discount=1)])
def test_a_path_is_that_of_single_steps(plain, model, temperature, by_visits):
    flow = gt.learning_dynamics(model, 0.1, temperature, 0.1, 1, by_visits=by_visits, steps=25)
    path = flow.path()
    wanted = stepped(model, flow.starts[0], 25, 0.1, temperature, 0.1, by_visits)
    assert path.q[-1] == pytest.approx(wanted) and path.steps.tolist() == [*range(26)]
    assert path.play.sum(axis=3)[:, :, ~model.terminal] == pytest.approx(1)
    assert path.to_pandas()["probability"].sum() == pytest.approx(path.play.sum())


@pytest.mark.parametrize("by_visits", [False, True])
def test_jumps_end_where_single_steps_do(plain, by_visits):
    model, alpha = (ragged(5), 0.3) if by_visits else (DILEMMA, 0.05)
    flow = gt.learning_dynamics(model, 0.1, 0, alpha, 6, by_visits=by_visits, steps=200)
    ends = [flow.ends[place] for place in flow.end_of]
    resting = [(q, end) for q, end in zip(flow.starts, ends, strict=True) if not end.is_cycle]
    assert len(resting) > 2
    for q, end in resting:
        last = stepped(model, q, 200, 0.1, 0, alpha, by_visits)
        for own, values, legal in zip(end.policy, last, model.legal, strict=True):
            chosen = np.where(legal, values[:, : legal.shape[1]], -np.inf).argmax(axis=1)
            assert (own.argmax(axis=1) == chosen)[~model.terminal].all()


def test_compiled_and_plain_agree_and_give_the_published_basins(monkeypatch):
    patient, starts = (
        dilemma(1, -0.2, 1.5, 0, 0.99),
        np.random.default_rng(1).random((999, 2, 4, 2)),
    )
    flow = gt.learning_dynamics(patient, starts=starts)
    shares = {end.spelt: end.share for end in flow.ends if not end.is_cycle}
    assert shares == pytest.approx({"0, 1, 1, 0": 0.512, "1, 1, 1, 1": 0.416}, abs=0.1)
    assert [end.share for end in flow.ends] == (np.bincount(flow.end_of) / 999).tolist()
    assert flow.to_pandas()["share"].is_monotonic_decreasing and "a cycle" in repr(flow)
    assert flow.ends[0].values == pytest.approx(gt.evaluate_policy(patient, flow.ends[0]))

    compiled = gt.learning_dynamics(patient, 0.1, 0.2, 0.1, 1, steps=10**6).path(0).q[:9]
    monkeypatch.setenv("GAMETOOLS_PLAIN", "1")
    assert (gt.learning_dynamics(patient, 0.1, 0.2, 0.1, 1, steps=8).path(0).q == compiled).all()


def test_work_in_pieces_changes_nothing(plain, monkeypatch):
    whole = gt.learning_dynamics(DILEMMA, alpha=0.1, starts=8)
    monkeypatch.setattr(following, "_WORK_AT_ONCE", 1_000)
    done = []
    pieces = gt.learning_dynamics(DILEMMA, alpha=0.1, starts=8, progress=done.append)
    assert (pieces.end_of == whole.end_of).all() and max(done) == 8 and len(done) > 8


def test_a_smooth_flow_rests_at_the_logit_equilibrium(plain):
    game = gt.Game.from_pairs([[(3, -3), (-1, 1)], [(-1, 1), (1, -1)]])
    (end,) = gt.learning_dynamics(game, 0, temperature=1, alpha=0.2, starts=2).ends
    wanted = np.array(gt.logit(game, 1).strategies, float)
    assert not end.is_cycle and np.vstack(end.play) == pytest.approx(wanted, abs=1e-5)


def test_greedy_play_cycles_around_a_mixed_equilibrium(plain):
    (end,) = gt.learning_dynamics(gt.classic("matching-pennies"), alpha=0.1, starts=2).ends
    assert end.is_cycle and np.vstack(end.policy) == pytest.approx(0.5, abs=0.1)


def test_a_slow_start_is_no_cycle(plain):
    hopeful = np.tile([9.0, 0.0], (1, 2, 1, 1))
    flow = gt.learning_dynamics(gt.classic("prisoners-dilemma"), starts=hopeful, steps=9)
    (end,) = flow.ends
    assert not end.at_rest and not end.is_cycle and "Cooperate (still moving)" in repr(flow)


def test_ties_are_shared_and_rounding_parts_none(plain):
    model = gt.MarkovGame(
        np.ones((1, 2, 3, 1)), [[[[0.1, 0.2, 0.3], [0.3, 0.2, 0.1]], np.zeros((2, 3))]]
    )
    (end,) = gt.learning_dynamics(model, starts=np.zeros((1, 2, 1, 3))).ends
    assert not end.is_cycle and end.policy[0].tolist() == [[0.5, 0.5]]


def test_basins_do_not_depend_on_the_unit_of_reward(plain):
    scaled = dilemma(2**-30, -0.2 * 2**-30, 1.5 * 2**-30, 0, 0.95)
    one, other = (gt.learning_dynamics(m, alpha=0.1, starts=8).end_of for m in (DILEMMA, scaled))
    assert (one == other).all() and one.any()


def test_a_scenario_with_its_settings(plain):
    flow = gt.learning_dynamics("prisoners-dilemma", starts=3, recall=1, discount=0.1)
    assert [(end.share, end.policy[0].argmax(axis=1).tolist()) for end in flow.ends] == [
        (1, [1] * 4)
    ]


@pytest.mark.parametrize(
    ("model", "options", "message"),
    [
        (DILEMMA, {"starts": np.zeros((5, 4, 2, 2))}, r"\(starts, 2, 4, 2\) here"),
        (DILEMMA, {"starts": np.full((1, 2, 4, 2), np.nan)}, "cannot be a Q-value"),
        (DILEMMA, {"starts": 0}, "starts must be at least 1"),
        (DILEMMA, {"starts": 10**9}, "past the limit. At most"),
        (DILEMMA, {"alpha": 0}, "alpha must be"),
        (DILEMMA, {"epsilon": 2}, "epsilon must be"),
        (DILEMMA, {"recall": 1}, "no setting"),
        (gt.MarkovGame(DILEMMA.transitions, DILEMMA.rewards, 1), {}, "go on for ever"),
        (gt.repeated(gt.classic("chicken"), 6), {}, "at most 2,000"),
    ],
)
def test_bad_input(model, options, message):
    with pytest.raises(gt.InputError, match=message):
        gt.learning_dynamics(model, **options)
