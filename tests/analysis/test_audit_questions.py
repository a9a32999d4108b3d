"""What an audit says beyond its verdict, on scenarios whose answers are known."""

import random
from types import SimpleNamespace

import numpy as np
import pytest

import gametools as gt
from gametools import InputError

pytestmark = pytest.mark.usefixtures("plain")


class Guess(gt.SimpleScenario):
    """Each player is paid for naming a coin. Only the second sees it, beside a reading."""

    spec = gt.Spec(actions=[["heads", "tails"]] * 2, players=["Blind", "Seer"])

    def reset(self, rng):
        return int(rng.integers(2)), rng.normal()

    def observe(self, state, player):
        return np.array([[state[1], state[0] * player]])

    def step(self, state, actions, rng):
        return state, [float(action == state[0]) for action in actions], True


@pytest.fixture(scope="module")
def guessed():
    return gt.audit(Guess(), lambda seen: 0, values=lambda seen: [0.5, 0.4], budget=12_000)


def test_what_only_an_informed_player_gains_counts_for_nothing_else(guessed):
    blind, seer = guessed.gains.to_dict("records")
    assert blind["lower"] == 0 and 0.35 < blind["informed"] <= 0.5
    assert 0.4 < seer["lower"] <= 0.5 and abs(seer["value"] - 0.5) < seer["value_margin"]
    assert "Seeing the whole state, Blind would gain" in " ".join(repr(guessed).split())
    blamed = guessed.states.query("belief_costs > 0")
    assert set(blamed["player"]) == {"Seer"} and set(blamed["belief_misses"]) == {"tails"}
    assert guessed.steps > 0.75 * 12_000


def test_the_switch_that_is_named_is_one_that_the_response_makes(guessed, tmp_path):
    [row] = guessed.situations.to_dict("records")
    assert (row["player"], row["usual"], row["action"]) == ("Seer", "heads", "tails")
    assert row["observation"].shape == (1, 2) and row["gain"] == pytest.approx(1, abs=0.05)
    response = guessed.response("Seer")
    assert response(row["observation"], response.start())[0].tolist() == [0, 1]
    replayed = gt.audit(Guess(), [guessed.response(0), response], players=[], budget=2_000).gains
    assert replayed["value"].iloc[1] > 0.97 and replayed["gain"].isna().all()
    assert "Gain from here on" in gt.write_report(guessed, tmp_path / "page.html").read_text()


def test_a_response_that_is_given_is_measured_though_it_loses():
    responses = {"Seer": lambda seen: 1 - int(seen[0, 1])}
    audit = gt.audit(Guess(), lambda seen: 0, players=[], responses=responses, budget=3_000)
    row = audit.gains.loc["Seer"]
    assert abs(row["given"] + 0.5) < row["given_margin"] and row["gain"] == 0
    with pytest.raises(InputError, match="No response was sought for Blind"):
        audit.response(0)
    with pytest.raises(InputError, match="Unknown player '2'"):
        gt.audit(Guess(), "uniform", players=[2])


def test_a_teammates_policy_is_raced():
    class Echo(gt.SimpleScenario):
        spec = gt.Spec(actions=[9, 9])

        def reset(self, rng):
            return rng.normal()

        def step(self, state, actions, rng):
            return state, [float(own == hash(state) % 9) for own in actions], True

    audit = gt.audit(Echo(), ["uniform", lambda seen: hash(seen) % 9], budget=4_000)
    assert audit.situations["response"].iloc[0] == "the policy of Player 2"
    assert 0.8 < audit.exploitability.lower[0] <= 8 / 9


@pytest.mark.parametrize("cut", [{}, {"max_steps": 4}])
def test_an_exact_response_earns_what_was_said(cut):
    model = gt.repeated(gt.classic("prisoners-dilemma"), memory=1, discount=0.9)
    team = [[1, 1, 0, 1], lambda state: state // 2]
    audit = gt.audit(model, team, **cut)
    replayed = gt.exploitability(model, [audit.response(0), team[1]], budget=2_000, **cut)
    best = audit.gains["value"].iloc[0] + audit.gains["gain"].iloc[0]
    margin = replayed.with_measured()["value_margin"].iloc[0]
    assert abs(replayed.value[0] - best) <= margin + 1e-9 < 1 and replayed.lower[0] == 0
    for row in [] if cut else audit.situations.query("player == 'Row'").itertuples():
        assert row.gain == audit.exploitability.state_lower[row.observation, 0]
        assert model.actions[0][audit.response(0)(row.observation).argmax()] == row.action


@pytest.mark.parametrize("use_rules", [True, False])
@pytest.mark.parametrize(("rewards", "gain"), [("own", 0), ("sum", 3), ("mean", 1.5)])
def test_a_summed_reward(rewards, gain, use_rules):
    options = {"rewards": rewards, "use_rules": use_rules, "budget": 1_500}
    audit = gt.audit("prisoners-dilemma", lambda seen: "Defect", **options)
    assert audit.gains["gain"].tolist() == [gain] * 2


def test_a_critic_stands_beside_the_true_games():
    def critic(states, actions):  # It thinks that naming heads pays, and knows the Seer's coin.
        return np.column_stack([1 - actions[:, 0], actions[:, 1] == states[:, 3]])

    audit = gt.audit(Guess(), "uniform", critic=critic, states=40, budget=9_000)
    assert len(audit.critic_games) == len(audit.stage_games) == 40
    assert np.array_equal(audit.critic_games.q[:, 1], audit.stage_games.q[:, 1])
    assert "Seer" not in set(audit.states.query("belief_costs > 0")["player"])


def test_checkpoints_meet_the_same_episodes():
    steps = {10: lambda seen: int(seen[0, 1]), 0: lambda seen: 0}
    found = gt.audit_training(Guess(), steps, budget=3_000, players=[1])
    table = found.to_pandas().query("player == 'Seer'")
    assert table["step"].tolist() == [0, 10] and table["value"].iloc[1] == 1
    assert table["lower"].iloc[0] > 0.35 and table["lower"].iloc[1] == 0
    assert gt.plot(found).axes[0].lines[0].get_ydata().tolist() == table["gain"].tolist()
    assert "not sought" in repr(found)


def test_cross_play_mixes_the_first_player_of_one_team_with_the_second_of_another():
    teams = {"left": lambda seen: 0, "right": lambda seen: 1}
    found = gt.cross_play(gt.Game([[[2, 0], [1, 4]]] * 2), teams, 3, max_steps=1)
    assert found.matrix().to_numpy().tolist() == [[2, 0], [1, 4]]
    assert (found.loss, found.cause) == (2.5, "clash")


class OneMove:
    """A PettingZoo environment that is over after a step."""

    possible_agents = ("a", "b")

    def each(self, value):
        return dict.fromkeys(self.possible_agents, value)

    def reset(self, seed=None, options=None):
        self.agents, self.table = ["a", "b"], SimpleNamespace(rng=np.random.default_rng(seed))
        return self.each(self.table.rng.random(1)), self.each({})

    def step(self, actions):
        paid, self.agents = self.paid(actions), []
        return self.each(np.zeros(1)), paid, self.each(True), {}, {}


def test_a_generator_in_an_inner_object_is_no_way_to_foresee_a_coin():
    class Toss(OneMove):
        def action_space(self, agent):
            return pytest.importorskip("gymnasium").spaces.Discrete(2)

        def paid(self, actions):
            return self.each(float(actions["a"] == self.table.rng.integers(2)))

    audit = gt.audit(gt.from_pettingzoo(Toss), lambda seen: 0, budget=3_000)
    assert not audit.states["clear"].any() and not audit.gains["informed"].any()


def test_continuous_actions():
    class Aim(OneMove):
        def action_space(self, agent):
            return pytest.importorskip("gymnasium").spaces.Box(-1, 1, (1,))

        def paid(self, actions):
            return {agent: -abs(float(own[0]) - 0.5) for agent, own in actions.items()}

    env, team = gt.from_pettingzoo(Aim), [lambda seen: [-0.25], lambda seen: np.array([0.375])]
    assert gt.audit(env, team, budget=2_000).gains["gain"].tolist() == [0.25, 0]
    audit = gt.audit(env, team, actions=[0.5, 1], budget=2_000)
    assert audit.gains["gain"].tolist() == [0.75, 0.125]
    assert audit.states["gain"].tolist()[:2] == [0.75, 0.125]
    response = audit.response("a")
    assert response(np.array([0.3]), response.start())[0].tolist() == [0.5]
    given = gt.audit(env, team, responses={"a": lambda seen: [0.25]}, players=[], budget=1_000)
    assert given.gains.loc["a", ["given", "changed"]].tolist() == [0.5, 1]
    with pytest.raises(InputError, match=r"\[2.0\] is not in Box"):
        gt.audit(env, team, actions=[2])
    with pytest.raises(InputError, match="must be Discrete or MultiDiscrete"):
        gt.simulate(env, "independent-q", steps=5)


def test_nobody_has_a_choice():
    model = gt.MarkovGame(np.ones((1, 1, 1, 1)), np.ones((1, 2, 1, 1)), 0.5)
    assert gt.audit(model, "uniform").states.empty


@pytest.mark.parametrize(
    "name", ["kuhn_poker(players=3)", "leduc_poker", "liars_dice(dice_sides=3)"]
)
def test_best_responses_under_imperfect_information_are_openspiels(name):
    pyspiel = pytest.importorskip("pyspiel")
    from open_spiel.python import policy
    from open_spiel.python.algorithms import exploitability

    solver = pyspiel.CFRPlusSolver(game := pyspiel.load_game(name))
    for _ in range(3):
        solver.evaluate_and_update_policy()
    table = solver.tabular_average_policy()
    truth = exploitability.nash_conv(
        game, policy.pyspiel_policy_to_python_policy(game, table), False
    )
    audit = gt.audit(game, table, discount=1, states=0)
    assert audit.exploitability.kind == "exact"
    assert audit.exploitability.lower == pytest.approx(truth.player_improvements, abs=1e-12)
    if "kuhn" in name:
        replayed = gt.exploitability(game, [audit.response(0), table, table], discount=1)
        best = audit.gains["value"].iloc[0] + truth.player_improvements[0]
        assert (replayed.value[0], replayed.lower[0]) == (pytest.approx(best), 0)


def test_a_tree_and_tables_give_one_answer():
    pytest.importorskip("pyspiel")
    name, options = "oshi_zumo(coins=3,size=1,horizon=3)", {"discount": 0.7}
    for cut in {}, {"max_steps": 2}:
        tabled = gt.exploitability(gt.from_openspiel(name), "uniform", **options, **cut)
        walked = gt.exploitability(
            gt.from_openspiel(name, max_transitions=0), "uniform", **options, **cut
        )
        assert "tree" in walked.note and "tree" not in tabled.note
        assert np.allclose([walked.lower, walked.value], [tabled.lower, tabled.value])


class Coin(Guess):
    """The same with no reading, so that its rules fit in tables."""

    def reset(self, rng):
        return int(rng.integers(2)), 0


@pytest.mark.parametrize("players", [["Seer"], ["1"], None])
def test_a_blind_player_gains_nothing_whether_or_not_their_response_is_sought(players, tmp_path):
    audit = gt.audit(Coin(), lambda seen: 0, players=players, budget=2_000)
    assert audit.gains[["lower", "upper"]].to_numpy().tolist() == [[0, 0.5], [0.5, 0.5]]
    assert audit.exploitability.deviation[:3] == ("Seer", "tails", "heads")
    assert set(audit.situations["player"]) == {"Seer"}
    if players:
        assert audit.steps == 0 and np.isnan(audit.gains.loc["Blind", "gain"])
        best = gt.audit(Coin(), lambda seen: int(seen[0, 1]), players=players)
        assert best.exploitability.verdict == "open"
        assert "Blind" in gt.write_report(best, tmp_path / "page.html").read_text()


def test_a_mix_that_is_replaced_is_one_situation():
    game = gt.Game([[[0], [0], [0], [1]], [[0]] * 4])
    [row] = gt.audit(game, "uniform", use_rules=False, budget=4_000).situations.itertuples()
    assert (row.action, row.gain) == (game.actions[0][3], 1) and row.usual != row.action
    assert row.share == pytest.approx(0.75, abs=0.07) and row.usual == "a mix"


def test_a_response_that_recalls_its_action_earns_as_much_in_ones_own_loop():
    class Repeat(gt.SimpleScenario):
        """The second move pays if it repeats the first, which is not shown."""

        spec = gt.Spec(actions=[2], discount=1, max_steps=2)

        def reset(self, rng):
            return -1

        def observe(self, state, player):
            return int(state >= 0)

        def step(self, state, actions, rng):
            return actions[0], [float(actions[0] == state)], state >= 0

    luck = np.random.default_rng(0)
    audit = gt.audit(Repeat(), "uniform", use_rules=False, states=0, budget=3_000)
    assert (audit.gains["value"] + audit.gains["gain"]).item() == pytest.approx(1)
    response = audit.response(0)
    for _ in range(20):
        first, memory = response(0, response.start())
        assert luck.choice(2, p=first) == luck.choice(2, p=response(1, memory)[0])


def test_a_policy_that_nothing_beats_is_called_like_any_other_response():
    best = gt.Policy(lambda seen: seen[:, 0, 1].astype(int), batched=True)
    response = gt.audit(Guess(), best, players=[1], states=0, budget=1_000).response(1)
    assert response(np.array([[0.3, 1]]), response.start())[0].tolist() == [0, 1]


@pytest.mark.parametrize("seed", range(4))
def test_one_state_is_examined_however_early_it_comes(seed):
    class Walk(gt.SimpleScenario):
        spec = gt.Spec(actions=[2], discount=1, max_steps=4)

        def reset(self, rng):
            return rng.normal()

        def step(self, state, actions, rng):
            return rng.normal(), [state * actions[0]], False

    audit = gt.audit(Walk(), "uniform", seed, players=[], states=1, budget=1_000, use_rules=False)
    assert len(audit.stage_games) == 1


def test_a_title_says_that_rewards_are_pooled(tmp_path):
    audit = gt.audit("prisoners-dilemma", "uniform", rewards="mean")
    page = gt.write_report(audit, tmp_path / "page.html").read_text()
    assert "with rewards averaged" in repr(audit) and "with rewards averaged" in page


@pytest.mark.parametrize("is_one_object", [True, False])
def test_environments_that_share_something_are_not_played_in_lockstep(is_one_object):
    class Shown(OneMove):
        """Naming the coin pays, and the coin is shown."""

        def action_space(self, agent):
            return pytest.importorskip("gymnasium").spaces.Discrete(2)

        def reset(self, seed=None, options=None):
            self.agents, self.coin = ["a", "b"], random.Random(seed).getrandbits(1)
            if not is_one_object:
                random.seed(seed)
            return self.each(np.array([self.coin])), self.each({})

        def paid(self, actions):
            coin = self.coin if is_one_object else random.getrandbits(1)
            return {agent: float(own == coin) for agent, own in actions.items()}

    one, copying = Shown(), gt.Policy(lambda seen: seen[:, 0], batched=True)
    env = gt.from_pettingzoo((lambda: one) if is_one_object else Shown)
    assert gt.cross_play(env, [copying, copying], 30).matrix().to_numpy().tolist() == [[1, 1]] * 2


def test_openspiels_policy_is_named_in_errors_and_is_no_response():
    poker = pytest.importorskip("pyspiel").load_game("kuhn_poker")
    from open_spiel.python.algorithms.best_response import BestResponsePolicy
    from open_spiel.python.policy import TabularPolicy

    table = TabularPolicy(poker)
    audit = gt.audit(poker, [BestResponsePolicy(poker, 0, table), table], discount=1, states=0)
    with pytest.raises(gt.NoAnswerError, match="No response was found"):
        audit.response(0)
    table.action_probability_array *= 3
    with pytest.raises(InputError, match=r"TabularPolicy\.action_probabilities"):
        gt.audit(poker, table)


class Walk(gt.SimpleScenario):
    """Three steps, each of which pays for running."""

    spec = gt.Spec(actions=[["walk", "hop", "run"]], max_steps=3)

    def reset(self, rng):
        return 0

    def step(self, state, actions, rng):
        return state + 1, [float(actions[0] == 2)], state == 2


@pytest.mark.parametrize("use_rules", [True, False])
@pytest.mark.parametrize(
    ("chances", "name"), [([0.4, 0.3, 0.3], "a mix"), ([0.95, 0.05, 0.0], "walk")]
)
def test_what_a_switch_replaces_has_one_name(chances, name, use_rules):
    audit = gt.audit(Walk(), lambda seen: chances, use_rules=use_rules, budget=6_000)
    assert audit.exploitability.deviation.instead_of == name
    assert set(audit.situations["usual"]) == set(audit.states["plays"]) == {name}


def test_one_examined_state_is_not_taken_for_the_whole_game():
    sampled = gt.audit(Walk(), lambda seen: 0, use_rules=False, states=1, budget=2_000)
    said = " ".join(repr(sampled).split())
    assert "100% of the steps sampled" in said and "The sample has 1 state." in said
    assert "The team plays" not in said and not sampled.subject.one_state
    assert "33% of steps" in " ".join(
        repr(gt.selection(Walk(), lambda seen: 0, states=[0])).split()
    )


def test_a_response_recalls_the_action_that_the_other_will_answer():
    """Each beats the other's last move. Whoever recalls their own wins all 15 rounds."""
    beat_last = lambda seen: 0 if seen == 3 else (int(seen) + 1) % 3  # noqa: E731
    found = gt.audit("pettingzoo:classic/rps_v2", beat_last, players=[0], states=0, budget=10_000)
    assert 13 < found.exploitability.lower[0] <= (1 - 0.99**15) / 0.01
