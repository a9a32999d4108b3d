import itertools
from dataclasses import dataclass, replace

import numpy as np
import pytest
from markov_oracle import random_game, summed_values

import gametools as gt
from gametools.analysis import evaluators
from gametools.analysis.evaluators.case import case_of
from gametools.analysis.true_games import NumberedStates
from gametools.simulation.play import rollouts
from gametools.simulation.rules import simple_game

pytestmark = pytest.mark.usefixtures("plain")


def brute_verdicts(own, best, chances):
    """Every verdict on one state, from the definitions. Tables map each legal cell to payoffs."""

    def switched(cell, player, other):
        return (*cell[:player], other[player], *cell[player + 1 :])

    def loss(cell, player, other):
        return own[cell][player] - own[switched(cell, player, other)][player]

    def risk(cell, other):
        return np.prod([loss(cell, k, other) for k in players if cell[k] != other[k]])

    players, tie = range(len(next(iter(own)))), 1e-9
    nash = [c for c in own if all(loss(c, k, other) >= -tie for k in players for other in own)]
    judge = best or own
    coope = [c for c in judge if all((judge[c] >= judge[other] - tie).all() for other in judge)]
    regret = max(
        -sum(chances[cell] * loss(cell, k, other) for cell in own) for k in players for other in own
    )
    choice = max(own, key=chances.__getitem__)
    decided, stable = chances[choice] >= 0.9, chances[choice] >= 0.9 and choice in nash
    leads = [own[choice] - own[other] for other in nash]
    dominated = any((lead <= tie).all() and (lead < -tie).any() for lead in leads)
    top = stable and all((lead >= -tie).all() for lead in leads)
    if best:
        dominated, top = choice not in coope, stable and choice in coope
    if not decided:
        outcome = "mixed equilibrium" if regret <= tie else "undecided"
        outcome = "mixes among CoopE" if sum(chances[c] for c in coope) >= 0.9 else outcome
    elif choice in coope:
        outcome = "coope"
    else:
        outcome = ("dominated" if dominated else "undominated") if stable else "no equilibrium"
    return {
        "outcome": outcome,
        "equilibria": len(nash),
        "coopes": len(coope),
        "nash": stable,
        "payoff_dominant": top,
        "risk_dominant": stable and all(risk(choice, o) >= risk(o, choice) - tie for o in nash),
        "regret": pytest.approx(max(regret, 0), abs=1e-7),
    }


def cells_of(q, legal):
    return {cell: q[:, *cell] for cell in itertools.product(*map(np.flatnonzero, legal))}


LEARNERS = [
    ("independent-q", {"epsilon": 0.01}),
    ("independent-q", {"alpha": 0}),
    ("tccla", {}),
    ("fictitious-play", {"epsilon": 0}),
    ("hysteretic-q", {"epsilon": 0}),
]


@pytest.mark.parametrize("seed", range(40))
def test_every_verdict_on_a_repeated_game_is_that_of_brute_force(seed):
    rng = np.random.default_rng(seed)
    shape = [(3, 3), (2, 3, 2), (4, 2)][seed % 3]
    payoffs = rng.integers(0, 4, (len(shape), *shape)) - 9 * (seed % 2)  # Half are all costs.
    team = seed % 4 < 2
    game = gt.Game(np.broadcast_to(payoffs[:1], payoffs.shape) if team else payoffs)
    learner, settings = LEARNERS[seed % len(LEARNERS)]
    run = gt.simulate("repeated", learner, game=game, seed=seed, steps=80, **settings)
    found, own = gt.selection(run), cells_of(game.payoffs, [np.ones(n) for n in shape])
    expected = brute_verdicts(own, own if team else None, found.chances(np.array([0]))[0])
    assert found.states.iloc[0][list(expected)].to_dict() == expected
    assert np.array_equal(gt.true_stage_games(run).q[0], game.payoffs)


@pytest.mark.parametrize("seed", range(12))
def test_every_verdict_on_a_markov_game_is_that_of_brute_force(seed):
    kind = ["team", "general", "zero-sum"][seed % 3]
    model = random_game(seed, (2, 2, 2) if seed % 2 and kind != "zero-sum" else (2, 3), kind=kind)
    learner, settings = LEARNERS[seed % len(LEARNERS)]
    run = gt.simulate(model, learner, seed=seed, steps=300, **settings)
    policy = [mask / mask.sum(axis=1, keepdims=True) for mask in model.legal]
    for player, own in enumerate(policy):
        own[run.keys] = run.policy[:, player, : own.shape[1]]
    q, optimum = model.backup(summed_values(model, policy)), np.zeros((len(model), len(policy)))
    for _ in range(200):
        cells = model.backup(optimum).reshape(*optimum.shape, -1)
        optimum = (
            np.where(model.playable[:, None], cells, -1e9).max(axis=2) * ~model.terminal[:, None]
        )
    found = gt.selection(run)
    table = found.states.query("judged_by == 'rules'")
    assert len(table) >= 2
    for state, row in table.iterrows():
        key = run.keys[state]
        legal = [mask[key] for mask in model.legal]
        best = cells_of(model.backup(optimum)[key], legal) if kind == "team" else None
        expected = brute_verdicts(
            cells_of(q[key], legal), best, found.chances(np.array([state]))[0]
        )
        assert row[list(expected)].to_dict() == expected
        assert (row["why"] == "") == (row["outcome"] == row["believed_outcome"])


def test_a_disagreement_is_put_down_to_its_cause():
    def causes(learner, game="stag-hunt", **settings):
        runs = (gt.simulate(game, learner, seed=k, steps=300, **settings) for k in range(12))
        return {gt.selection(run).states["why"][0] for run in runs} - {""}

    assert causes("independent-q", epsilon=0) == {"untried"}
    assert causes("fictitious-play", "coordination", noise=0.3, epsilon=0.5) == {"noisy"}
    run = gt.simulate("stag-hunt", "fictitious-play", steps=300, epsilon=1)
    outdated = gt.StageGames(gt.classic("chicken").payoffs[None], visits=run.stage_games.visits)
    assert gt.selection(replace(run, stage_games=outdated), [[0], [0]]).states["why"][0] == "stale"


@dataclass
class Ladder(gt.SimpleScenario):
    """Both must pull to climb a rung, and pulling costs 1. The top pays 10."""

    slip: float = 0.0
    rungs: int = 2
    random_start: bool = False
    spec = gt.Spec(actions=[["rest", "pull"]] * 2, max_steps=20, discount=0.6)
    reward_range = -1, 10

    def reset(self, rng):
        return int(rng.integers(self.rungs)) if self.random_start else 0

    def step(self, rung, actions, rng):
        rung += all(actions) and not (self.slip and rng.beta(1, 1) < self.slip)
        return rung, [10 * (rung == self.rungs) - a for a in actions], rung == self.rungs


def ladder_tables(run):
    """The same rules as arrays, and the run's policy in them."""
    rungs, slip = run.scenario.rungs, run.scenario.slip
    moves, rewards = np.zeros((rungs + 1, 2, 2, rungs + 1)), np.zeros((rungs + 1, 2, 2, 2))
    rewards[:, 0, 1, :] = rewards[:, 1, :, 1] = -1
    rewards[rungs - 1, :, 1, 1] += 10 * (1 - slip)
    for rung in range(rungs):
        moves[rung, :, :, rung] = 1
        moves[rung, 1, 1, rung : rung + 2] = slip, 1 - slip
    rows = [int(name) for name in run.stage_games.states]
    policy = np.full((2, rungs + 1, 2), 0.5)
    policy[:, rows] = run.policy.transpose(1, 0, 2)
    return gt.MarkovGame(moves, rewards, 0.6, terminal=[rungs]), list(policy), rows


@pytest.mark.parametrize("random_start", [False, True])
def test_a_simple_scenario_that_draws_nothing_is_exact(random_start):
    run = gt.simulate(Ladder(random_start=random_start), "wolf-phc", steps=200)
    model, policy, rows = ladder_tables(run)
    games, gains = gt.true_stage_games(run, states=[1, 0]), gt.exploitability(run)
    assert games.kind == "exact"
    assert games.q == pytest.approx(model.backup(summed_values(model, policy))[rows[::-1]])
    by_state = gt.exploitability(model, policy).state_lower
    true = by_state.mean(axis=0) if random_start else by_state[0]
    assert (gains.lower - 1e-9 <= true).all() and (true <= gains.upper + 1e-9).all()
    assert gains.kind == "exact"
    assert len(gt.markov_game(Ladder)) == 3


@pytest.mark.parametrize("max_states", [None, 1])
def test_sampled_intervals_hold_the_true_values(monkeypatch, max_states):
    monkeypatch.setattr(simple_game, "_MOST_DRAWS", 32)
    inside = []
    for seed in range(6):
        run = gt.simulate(Ladder(slip=0.1 + seed / 10), "wolf-phc", steps=200, seed=seed)
        model, policy, rows = ladder_tables(run)
        evaluator = numbered(run, max_states)
        games = evaluator.games(evaluator.busiest(visited=True), "own")
        true = model.backup(summed_values(model, policy))[rows][games.numbers]
        assert games.kind == "sampled" and games.margin.max() < 2.5
        inside += list((abs(games.q - true) <= games.margin + 1e-9).ravel())
        if max_states is None:
            gains, exact = gt.exploitability(run), gt.exploitability(model, policy)
            assert (gains.lower <= exact.lower + 1e-9).all() and (
                exact.upper <= gains.upper + 1e-9
            ).all()
    assert np.mean(inside) >= 0.85
    with pytest.raises(gt.InputError, match="cannot be listed"):
        gt.markov_game(Ladder, slip=0.5)


def test_sampled_values_tie_within_their_interval():
    class Noisy(gt.SimpleScenario):
        spec = gt.Spec(actions=[2, 2], discount=0, max_steps=5)

        def reset(self, rng):
            return 0

        def step(self, state, actions, rng):
            return 0, [(actions[0] == actions[1]) + rng.normal(size=2)[actions[0]]] * 2, False

    run = gt.simulate(Noisy, steps=20)
    for action in 0, 1:
        row = gt.selection(run, [[action]] * 2).states.iloc[0]
        assert (row["outcome"], row["coopes"], row["judged_by"]) == ("coope", 2, "rules")


class Tiring(Ladder):
    reward_range = None

    def step(self, rung, actions, rng):
        self.pulls = getattr(self, "pulls", 0) + sum(actions)
        rung, rewards, ended = super().step(rung, actions, rng)
        return rung, [own - self.pulls % 7 for own in rewards], ended


class SecretGoal(Ladder):
    def reset(self, rng):
        self.lucky = rng.integers(2)
        return 0

    def step(self, rung, actions, rng):
        return rung + 1, [actions[0] == self.lucky] * 2, rung == 3


class OwnDice(Ladder):
    def step(self, rung, actions, rng):
        return rung, np.random.default_rng().random(2), True


@pytest.mark.parametrize("scenario", [Tiring, SecretGoal, OwnDice])
def test_a_step_with_hidden_state_has_no_rules(scenario):
    run = gt.simulate(scenario, steps=50)
    found = gt.selection(run)
    assert set(found.states["judged_by"]) == {"table"}
    assert "hidden state" in found.note
    assert gt.exploitability(run, budget=6_000).kind == "estimate"
    with pytest.raises(gt.InputError, match="hidden state"):
        gt.true_stage_games(run)


def test_with_no_rules_a_team_at_the_least_cost_is_at_an_equilibrium():
    costs = -np.arange(1.0, 28).reshape(3, 3, 3)
    run = gt.simulate("repeated", "independent-q", game=gt.Game([costs] * 3), steps=300, epsilon=0)
    blind = replace(run, scenario=None)
    assert not run.stage_games[0].played.all()
    assert gt.selection(blind).states.iloc[0][["outcome", "regret"]].tolist() == ["coope", 0]
    played = run.stage_games[0].played
    assert np.array_equal(gt.view_state(blind, 0).marks["CoopE"], costs == costs[played].max())
    assert np.array_equal(gt.coope(run.stage_games)[0], ~played)


@pytest.mark.parametrize("observation", ["offsets", "distances"])
def test_rollouts_and_best_values_agree_with_the_tables(monkeypatch, observation):
    monkeypatch.setattr(rollouts, "_EPISODES", 100)
    run = gt.simulate("pursuit", size=4, hunters=2, episodes=80, observation=observation)
    exact, large = numbered(run), numbered(run, max_states=5)
    shares, true_shares = (own.evaluator.visits.of(run.keys) for own in (large, exact))
    busiest = np.argsort(-shares)[:1]
    assert shares[busiest] == pytest.approx(true_shares[busiest], abs=0.05)
    assert large.evaluator.best_length == pytest.approx(exact.evaluator.best_length)
    for afterwards in "own", "best":
        true, found = (evaluator.games(busiest, afterwards) for evaluator in (exact, large))
        assert (abs(found.q - true.q) <= found.margin + 1e-6).mean() >= 0.9


def test_a_state_off_the_route_is_found_by_retracing_what_was_played():
    run = gt.simulate("pursuit", size=4, hunters=2, episodes=80)
    exact, large = numbered(run), numbered(run, max_states=5)
    elsewhere = np.flatnonzero(large.evaluator.visits.of(run.keys) == 0)[-3:]
    true, found = (evaluator.games(elsewhere, "best") for evaluator in (exact, large))
    assert found.numbers.tolist() == elsewhere.tolist()
    assert found.q == pytest.approx(true.q)


def test_a_view_shows_both_games_and_says_why_they_differ():
    runs = (
        gt.simulate("stag-hunt", "independent-q", epsilon=0, steps=50, seed=k) for k in range(9)
    )
    run = next(run for run in runs if not run.stage_games[0].played[0, 0])
    text = " ".join(repr(gt.view_state(run, 0)).split())
    assert "Believed True, with the team's own policy after" in text
    assert "(Hare, Hare). That is a dominated equilibrium" in text and "never tried" in text


def test_basins_are_those_of_each_seeds_true_game():
    runs = [gt.simulate("expedition", seed=seed, episodes=300) for seed in range(3)]
    table = gt.analyze(runs).selection.basins(key=0)
    assert table["best_response"].tolist() == pytest.approx([1 / 3] * 3 + [0])
    assert table["learned"].sum() == pytest.approx(1)


class Clock(gt.SimpleScenario):
    """It counts its steps, and has no rules past the third."""

    spec = gt.Spec(actions=[2, 2], max_steps=3)

    def reset(self, rng):
        return 0

    def step(self, time, actions, rng):
        return time + 1, [[1, 2, 3][time] * all(actions)] * 2, False


class CutClock(Clock):
    spec = gt.Spec(actions=[2, 2])

    def step(self, time, actions, rng):
        return *super().step(time, actions, rng)[:2], gt.CUT if time == 2 else False


@pytest.mark.parametrize("scenario", [Clock, CutClock])
def test_nothing_past_a_cut_is_played_or_judged(scenario):
    run = gt.simulate(scenario, "friend-q", episodes=100)
    found, gains = gt.selection(run), gt.exploitability(run)
    assert (found.covered, found.outcome, gains.verdict) == (1, "coope", "equilibrium")
    assert gains.value[0] == pytest.approx(1 + 0.9 * 2 + 0.81 * 3)


def test_states_that_nobody_can_tell_apart_are_averaged():
    class Blind(gt.SimpleScenario):
        spec = gt.Spec(actions=[["pass", "heads", "tails"]])

        def reset(self, rng):
            return int(rng.integers(2))

        def observe(self, coin, player):
            return 0

        def step(self, coin, actions, rng):
            return coin, [[0.5, 2 - 4 * coin, 4 * coin - 2][actions[0]]], True

    run = gt.simulate(Blind, "independent-q", episodes=600, alpha=0.02)
    assert gt.true_stage_games(run).q[:, 0] == pytest.approx(np.array([[0.5, 0, 0]] * 2), abs=0.1)
    assert gt.exploitability(run).hidden_state


def test_a_plain_learner_is_asked_about_states_that_it_never_met():
    class Meek(gt.SimpleLearner):
        begin = update = lambda *_: None

        def act(self, view, rng):
            return 0

        def policy(self, view):
            return [1, 0]

    payoffs = gt.classic("prisoners-dilemma").payoffs
    remembering = np.broadcast_to(np.eye(4).reshape(2, 2, 4), (4, 2, 2, 4))
    run = gt.simulate(gt.MarkovGame(remembering, [payoffs] * 4, 0.9), Meek, steps=5)
    temptation = payoffs[0, 1, 0] - payoffs[0, 0, 0]
    assert gt.exploitability(run).lower == pytest.approx([10 * temptation] * 2)
    assert gt.exploitability(replace(run, plain_team=None)).assumed_play


def test_luck_in_a_later_step_widens_the_interval_and_proves_nothing(monkeypatch):
    class Doors(gt.SimpleScenario):
        spec = gt.Spec(actions=[2], discount=1)

        def reset(self, rng):
            return -1

        def step(self, door, actions, rng):
            if door < 0:
                return actions[0], [0], False
            return door, [1 + door / 10 + 10 * rng.normal()], True

    monkeypatch.setattr(simple_game, "_MOST_DRAWS", 16)
    run = gt.simulate(Doors, episodes=20)
    run = replace(run, policy=np.tile([1.0, 0], (len(run.keys), 1, 1)))
    gains, row = gt.exploitability(run), gt.selection(run).states.iloc[0]
    assert gains.lower[0] <= 0.1 <= gains.upper[0]
    assert (gains.verdict, row["outcome"], row["coope"]) == ("open", "too close to tell", False)


def test_states_that_never_recur_are_judged_by_the_table():
    class Drifting(gt.SimpleScenario):
        spec = gt.Spec(actions=[2])

        def reset(self, rng):
            return rng.random()

        def step(self, place, actions, rng):
            return place, [actions[0]], True

    run = gt.simulate(Drifting, episodes=5)
    assert gt.selection(run).judged_by == "table"
    assert len(gt.true_stage_games(run)) == 0


def test_a_constant_or_a_forbidden_action_changes_no_verdict():
    dilemma = gt.Game(gt.classic("prisoners-dilemma").payoffs + 10_000)
    run = gt.simulate("repeated", "independent-q", game=dilemma, steps=50, alpha=0)
    assert (run.converged_at, gt.exploitability(run).verdict) == (None, "exploitable")
    hunt = np.pad(
        gt.classic("stag-hunt").payoffs, [(0, 0), (0, 1), (0, 1)], constant_values=-(10**9)
    )
    table = gt.selection(gt.simulate("repeated", game=gt.Game(hunt), steps=5)).basins()
    assert table["actions"].tolist() == ["0, 0", "1, 1", "2, 2", "elsewhere"]
    assert table["replicator"][:2].sum() > 0.5


def test_bad_arguments_are_refused():
    run = gt.simulate("stag-hunt", steps=5)
    for arguments, message in [
        ((run.stage_games,), "holds no model"),
        ((run, "later"), "afterwards"),
        ((run, "best"), "share one reward"),
    ]:
        with pytest.raises(gt.InputError, match=message):
            gt.true_stage_games(*arguments)
    assert gt.true_stage_games(run).to_pandas()["Row payoff"].tolist() == [4, 0, 3, 2]


def numbered(run, max_states=None):
    case = case_of(run)
    return NumberedStates(case, evaluators.evaluator_of(case, evaluators.Effort(max_states)))
