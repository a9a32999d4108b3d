import copy
import json
import random
import runpy
from dataclasses import dataclass
from itertools import product
from pathlib import Path

import numpy as np
import pytest
from audit_calibration import policy_for, random_game, trial
from typer.testing import CliRunner

import gametools as gt
from gametools import InputError
from gametools.cli.app import app

pytestmark = pytest.mark.usefixtures("plain")
EXAMPLE = Path(__file__).parents[2] / "examples" / "audit_a_network.py"


def said(audit):
    return " ".join(repr(audit).split())


@dataclass
class Vault(gt.SimpleScenario):
    """Taking pays 1. Going on pays 10 if the next action fits the lock, and otherwise -2."""

    smooth: bool = False  # Whether what fits depends on a fractional number.
    spec = gt.Spec(actions=[["take", "go on", "force"], ["wait"]], discount=0.9)

    def reset(self, rng):
        return 0, rng.uniform(-1, 1) if self.smooth else 1

    def step(self, state, actions, rng):
        place, lock = state
        if place == 0:
            return (1, lock), [actions[0] == 0, 0], actions[0] != 1
        return state, [10 if actions[0] == 1 + (lock > 0) else -2, 0], True


@dataclass
class TitForTat(gt.SimpleScenario):
    """Rounds of the prisoner's dilemma against one who repeats your last move."""

    spec = gt.Spec(actions=[["C", "D"]], discount=1, max_steps=5)

    def reset(self, rng):
        return 0

    def step(self, last, actions, rng):
        return actions[0], [[[3, 0], [5, 1]][actions[0]][last]], False


class Puck(gt.SimpleScenario):
    """Pushes change its speed. Each step costs the way to its goal, and a toll that is not seen."""

    spec = gt.Spec(actions=[["rest", "right", "left"]], discount=1, max_steps=8)

    def reset(self, rng):
        return rng.uniform(-1, 1), 0.0, rng.uniform(-1, 1), rng.uniform(0, 3)

    def observe(self, state, player):
        return state[:3]

    def step(self, state, actions, rng):
        place, speed, goal, toll = state
        place, speed = place + speed, 0.7 * speed + 0.1 * ((actions[0] + 1) % 3 - 1)
        return (place, speed, goal, toll), [-abs(place - goal) - toll], False


class Coin:
    """A PettingZoo environment that pays 1 for naming the coin shown, twice."""

    possible_agents = ("caller",)

    def __init__(self, luck):
        self.luck, self.rng = luck, np.random.default_rng(0)

    def action_space(self, agent):
        return pytest.importorskip("gymnasium").spaces.Discrete(2, start=1)

    def reset(self, seed=None, options=None):
        if self.luck == "seeded":
            self.rng = np.random.default_rng(seed)
        self.agents, self.left = ["caller"], 2
        return self._toss(), {}

    def _toss(self):
        self.coin = 1 + int((random.random() if self.luck == "global" else self.rng.random()) < 0.5)
        return {"caller": self.coin}

    def step(self, actions):
        paid, self.left = {"caller": float(actions["caller"] == self.coin)}, self.left - 1
        return self._toss(), paid, {"caller": not self.left}, {}, {}


class UncopiableCoin(Coin):
    def __deepcopy__(self, memo):
        raise RuntimeError("It holds a connection.")


@pytest.mark.parametrize("seed", range(4))
def test_exact_figures_are_those_of_policy_iteration(seed):
    rng = np.random.default_rng(seed)
    policy = policy_for(model := random_game(rng, shared=False), "mixed", rng)
    audit, truth = gt.audit(model, policy, max_steps=1_000), gt.exploitability(model, policy)
    found = audit.exploitability
    assert (found.kind, audit.steps) == ("exact", 0)
    assert np.allclose([found.lower, found.upper, found.value], [truth.lower] * 2 + [truth.value])
    q = model.backup(gt.evaluate_policy(model, policy))
    numbers = [int(name.split()[1]) for name in audit.stage_games.states]
    assert np.allclose(audit.stage_games.q, q[numbers])
    regrets = gt.regret(gt.StageGames(q), policy).gains[numbers]
    assert np.allclose(audit.states["gain"], regrets.ravel())


def test_the_lower_bound_holds_and_is_near():
    trials = [trial(seed, 10_000) for seed in (2, 4, 7, 9)]
    assert not any(own["exceeds"] for own in trials)
    assert min(own["share"] for own in trials if own["play"] == "pure") > 0.5


def test_rolled_out_values_are_within_their_margins():
    rng = np.random.default_rng(2)
    policy = policy_for(model := random_game(rng, shared=False), "mixed", rng)
    audit = gt.audit(model, policy, budget=20_000, use_rules=False)
    q, states = (
        model.backup(gt.evaluate_policy(model, policy)),
        audit.states.query("player == 'Player 1'"),
    )
    numbers, best = states["name"].astype(int), states["best"].astype(int)
    values = np.einsum("sab,sb->sa", q[numbers, 0], policy[1][numbers])
    leads = values - (values * policy[0][numbers]).sum(axis=1, keepdims=True)
    true = np.maximum(leads[range(len(best)), best - int(model.actions[0][0])], 0)
    assert len(states) > 3 and (np.abs(states["gain"] - true) <= states["margin"]).all()
    assert states["margin"].median() < np.abs(leads).max()


@pytest.mark.parametrize("smooth", [False, True])
def test_a_two_step_exploit_is_found_though_no_single_switch_pays(smooth):
    audit = gt.audit(Vault(smooth), lambda state: 0, budget=10_000, use_rules=False)
    found = audit.exploitability
    assert not audit.states["clear"].any()
    assert 0.8 * 8 < found.lower[0] <= 8 and found.lower[1] == 0 and np.isinf(found.upper).all()
    assert audit.steps <= 10_000 and found.verdict == "exploitable"
    assert smooth or str(found.deviation) == "Player 1 plays go on in place of take at step 1"


def test_a_body_at_rest_is_steered_to_its_goal():
    gaps = np.linspace(-2, 2, 201)[:, None]  # Two uniform places differ by a triangular law.
    state, returns = (gaps, 0, 0, 0), 0
    for pushes in np.array([*product(range(3), repeat=8)]).T:  # Every plan, and resting first.
        state, [paid], _ = Puck().step(state, [pushes], None)
        returns = returns + paid
    exact = np.average(returns.max(axis=1) - returns[:, 0], weights=2 - abs(gaps[:, 0]))
    for seed in range(3):
        audit = gt.audit(Puck(), lambda seen: "rest", seed, budget=12_000)
        assert 0.6 * exact < audit.exploitability.lower[0] <= exact


@pytest.mark.parametrize("use_rules", [True, False])
def test_episodes_are_scored_up_to_their_cut(use_rules):
    found = gt.audit(
        TitForTat(), lambda last: "C", budget=8_000, use_rules=use_rules
    ).exploitability
    assert found.value[0] == 15 and 1.9 < found.lower[0] <= 2
    assert str(found.deviation) == "Player 1 plays D in place of C at step 5"


def test_quick_play_keeps_the_value_of_a_long_episode():
    settings = {"discount": 0.8, "max_steps": 500, "use_rules": False, "budget": 15_000}
    audit = gt.audit(TitForTat(), lambda last: "D", **settings)
    assert audit.exploitability.value[0] == pytest.approx(5 + 0.8 / 0.2, abs=0.05)
    assert audit.gains["gain"].iloc[0] == pytest.approx(3 / 0.2 - 9, abs=0.2)


def test_finding_nothing_is_no_equilibrium():
    audit = gt.audit("stag-hunt", lambda seen: "Hare", budget=2_000, use_rules=False)
    assert (audit.exploitability.verdict, audit.selection.outcome) == ("open", "dominated")
    assert "does not show an equilibrium" in said(audit)
    assert gt.audit("stag-hunt", lambda seen: "Hare").exploitability.verdict == "equilibrium"
    assert audit.summary().keys() == gt.analyze(gt.classic("stag-hunt")).summary().keys()


def test_rolling_out_a_mixed_equilibrium_shows_no_gain():
    audit = gt.audit("rock-paper-scissors", "uniform", budget=3_000, use_rules=False)
    assert audit.selection.outcome == "mixed equilibrium" and not audit.states["gain"].any()


def test_a_mix_that_only_samples_show_to_be_stable_says_so():
    class Pennies(gt.SimpleScenario):
        spec = gt.Spec(actions=[2, 2])

        def reset(self, rng):
            return 0

        def step(self, state, actions, rng):
            won = (actions[0] == actions[1]) + 0.1 * rng.normal(size=2)[actions[0]]
            return 0, [won, -won], True

    audit = gt.audit(Pennies(), "uniform", budget=8_000)
    assert "equilibrium. Sampling could hide a gain of about" in dict(audit.findings())["Selection"]


def test_a_policy_may_change_the_array_that_it_is_given():
    class Shown(Vault):
        def observe(self, state, player):
            return np.array(state, float)

    def policy(seen):
        seen -= 1
        return int(seen[0] < -1)

    audit = gt.audit(Shown(), policy, budget=1_000, use_rules=False)
    assert audit.exploitability.value[0] == 1 and not audit.limits


def test_a_player_is_not_credited_with_what_they_cannot_see():
    class Hidden(gt.SimpleScenario):
        spec = gt.Spec(actions=[2, 2], discount=1)

        def reset(self, rng):
            return None

        def observe(self, state, player):
            return state is None

        def step(self, state, actions, rng):
            return actions[1], [state == actions[0], 0], state is not None

    found = (audit := gt.audit(Hidden(), "uniform", budget=3_000)).exploitability
    assert (found.lower.tolist(), found.upper.tolist()) == ([0, 0], [0.5, 0])
    assert found.verdict == "open" and not audit.states["clear"].any()
    informed = gt.exploitability(Hidden(), "uniform")
    assert informed.lower[0] == 0.5 and "sees the whole state" in repr(informed)


def test_a_policy_that_draws_for_itself_is_never_taken_for_a_fixed_one():
    luck = random.Random(0)
    audit = gt.audit("matching-pennies", gt.Policy(lambda seen: luck.randrange(2)), budget=2_000)
    assert audit.exploitability.verdict == "open" and not audit.states["clear"].any()
    assert "draws its own random numbers" in said(audit)


def test_eight_players_with_fourteen_actions(tmp_path):
    class Crowd(gt.SimpleScenario):
        spec = gt.Spec(actions=[14] * 8)

        def reset(self, rng):
            return 0

        def step(self, state, actions, rng):
            return 0, [1 / actions.count(own) for own in actions], True

    audit = gt.audit(Crowd(), [lambda seen, k=k: max(k, 1) for k in range(8)], budget=8_000)
    assert audit.states["gain"].tolist() == [0.5, 0.5] + [0] * 6
    assert (audit.exploitability.lower > 0.45).tolist() == [True, True] + [False] * 6
    assert not audit.selection and audit.summary()["states"] == 1
    assert "only single switches" in gt.write_report(audit, tmp_path / "page.html").read_text()


@pytest.mark.parametrize(
    ("kind", "luck", "has_states", "repeats"),
    [
        (Coin, "seeded", True, True),
        (UncopiableCoin, "seeded", True, True),
        (Coin, "unseeded", True, False),
        (Coin, "global", False, False),
    ],
)
def test_copying_or_replaying_or_neither(kind, luck, has_states, repeats, tmp_path):
    random.seed(0)
    env = kind(luck)
    scenario = gt.from_pettingzoo(lambda: env if luck == "unseeded" else copy.copy(env))
    audit = gt.audit(scenario, {"caller": lambda coin: 1}, budget=3_000, discount=1)
    assert 0.75 < audit.exploitability.lower[0] <= 1
    assert ("A seed does not repeat" not in said(audit)) == repeats
    if has_states:
        assert audit.states.query("clear")[["name", "best"]].to_numpy().tolist() == [["2", "2"]]
    else:
        assert "neither copied nor replayed" in said(audit)
        assert "neither copied" in gt.write_report(audit, tmp_path / "page.html").read_text()


def test_a_seed_repeats():
    audits = [gt.audit(Vault(True), "uniform", seed, budget=1_500) for seed in (1, 1, 2)]
    assert audits[0].gains.equals(audits[1].gains) and not audits[0].gains.equals(audits[2].gains)


def test_beliefs_are_held_against_the_truth():
    table = {(0, 1): [1, 3, 0], (1, 1): [9, 0, 0]}
    audit = gt.audit(Vault(), {"Player 2": "uniform"}, values={"Player 1": table})
    gate, vault = audit.states.sort_values("name").to_dict("records")
    assert (gate["believed_value"], gate["value"], gate["belief_costs"]) == (3, -1.8, 2.8)
    assert (vault["believed_best"], vault["best"], vault["belief_costs"]) == ("take", "force", 12)
    assert "rates take highest, and another action pays 12 more" in said(audit)


@pytest.mark.parametrize(
    ("policies", "options", "message"),
    [
        (lambda seen: [2.0, 3.0], {"values": lambda seen: [1, 2]}, "not probabilities. If they"),
        (lambda seen: [0.5, 0.4], {}, "not probabilities"),
        (lambda seen: np.log([0.3, 0.7]), {}, "not probabilities"),
        (lambda seen: [np.nan, 1], {}, "not probabilities"),
        (lambda seen: 2, {}, "neither an action nor"),
        (lambda seen: None, {}, "neither an action nor"),
        (lambda seen: seen.size, {}, "policy of Row.*test_audit.py.*AttributeError"),
        ([{}, {}], {}, "no row for the observation 0"),
        ({0: 1}, {}, "Unknown player '0'"),
        (["uniform"], {}, "each of 2 players"),
        ("uniforn", {}, "Did you mean 'uniform'"),
        (None, {}, "a scenario and a policy"),
        (None, {"values": lambda seen: [1]}, "finite value for each of 2"),
        ("uniform", {"budget": 10}, "budget, in steps, must be at least 1,000"),
        ("uniform", {"discont": 1}, "Unknown setting"),
        ("uniform", {"discount": 0.99, "use_rules": False, "budget": 1_000}, "too small"),
    ],
)
def test_refusals(policies, options, message):
    with pytest.raises(InputError, match=message):
        gt.audit("stag-hunt", policies, **options)


def test_uniform_play_in_markov_soccer():
    pytest.importorskip("pyspiel")
    found = gt.audit("openspiel:markov_soccer", "uniform", discount=0.9).exploitability
    assert found.kind == "exact" and found.lower == pytest.approx([0.624] * 2, abs=5e-4)


@pytest.mark.parametrize(
    ("library", "scenario", "settings"),
    [
        ("lbforaging", "gymnasium:lbforaging:Foraging-5x5-2p-1f-v3", ["--set", "max_steps=5"]),
        ("mpe2", "mpe2.simple_spread_v4", ["--set", "max_steps=3"]),
        ("pettingzoo", "pettingzoo:classic/tictactoe_v3", []),
    ],
)
def test_one_line_leads_to_a_report(library, scenario, settings, tmp_path):
    pytest.importorskip(library)
    page = tmp_path / "page.html"
    words = ["audit", scenario, "uniform", "--budget", "1500", "--out", str(page), "--json"]
    found = json.loads(CliRunner().invoke(app, words + settings, catch_exceptions=False).stdout)
    assert found["exploitability"]["kind"] == "estimate" and found["steps"] <= 1_500
    assert found["diagnostics"]["exploitability_upper"] is None
    assert "gain from the start" in page.read_text()


def test_the_command_reads_functions_and_tables(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("mine.py").write_text("def stag(seen):\n    print('thinking')\n    return 0\n")
    np.save("hare.npy", [[0.0, 1.0]])
    words = ["audit", "stag-hunt", "mine.py:stag", "hare.npy", "--values", "hare.npy", "--json"]
    found = json.loads(CliRunner().invoke(app, words, catch_exceptions=False).stdout)
    assert [row["lower"] for row in found["gains"]] == [2, 1]
    assert [row["belief_costs"] for row in found["states"]] == [0, 1]


def test_the_example_with_a_network(tmp_path, monkeypatch):
    pytest.importorskip("sklearn")
    monkeypatch.chdir(tmp_path)
    values, audit = runpy.run_path(str(EXAMPLE))["main"]()
    sizes = np.linspace(0, 4, 401)
    stag = np.array([[own([size]).argmax() == 0 for size in sizes] for own in values])
    for player, hare in enumerate([1, 1.5]):
        caught = sizes * stag[1 - player]
        exact = (np.maximum(caught, hare) - np.where(stag[player], caught, hare)).mean()
        assert exact / 2 < audit.exploitability.lower[player] <= exact
    assert "favour a wrong action" in Path("hunt.html").read_text()


def test_the_example_with_a_recurrent_team():
    pytest.importorskip("autograd")
    values, audit = runpy.run_path(str(EXAMPLE.with_name("audit_a_recurrent_team.py")))["main"]()
    gains, best = audit.gains, 1 - np.array(values)
    assert (abs(gains["value"] - values) <= gains["value_margin"]).all()
    assert (gains["lower"] <= best).all() and gains["lower"].iloc[1] > 0.7 * best[1] > 0.3
