"""Which of a log's columns are the actions and the payoffs, and whose."""

import numpy as np
import pandas as pd
import pytest

from gametools import Game, InputError, read_game


def log(headings, *row):
    return pd.DataFrame([row] * 2, columns=headings.split(","))


def paid(game):
    return game.payoffs.ravel().tolist()


@pytest.mark.parametrize(
    "others",
    [
        "value_loss_1,value_loss_2",
        "return_std_1,return_std_2",
        "q_target_1,q_target_2",
        "action_prob_1,action_prob_2",
        "policy_loss_1,value_loss_1",
        "value_loss,r_squared",
        "result,total_reward",
    ],
)
def test_other_figures_do_not_displace_the_returns(others):
    game = Game.from_samples(
        log(f"{others},policy_1,policy_2,return_1,return_2", 7, 8, *"xy", 1, 2)
    )
    assert paid(game) == [1, 2] and game.actions == (("x",), ("y",))


@pytest.mark.parametrize(
    ("payoffs", "problem"),
    [
        ("value_1,value_2,return_1,return_2", "name them with actions= and payoffs="),
        ("cost_1,cost_2,reward_cost_1,reward_cost_2", "costs must be negated"),
    ],
)
def test_payoffs_that_are_not_clear_are_refused(payoffs, problem):
    with pytest.raises(InputError, match=problem):
        Game.from_samples(log(f"policy_1,policy_2,{payoffs}", *"xy", 1, 2, 3, 4))


@pytest.mark.parametrize(
    ("headings", "firsts"),
    [
        ("white,black,score", 1),
        ("white,black,white_score", 1),
        ("white,black,Black's score", -1),
        ("white,black,payoff_2", -1),
        ("player_1,player_2,score_1", 1),
        ("player_1,player_2,score_2", -1),
        ("agent_0,agent_1,agent_1_reward", -1),
    ],
)
def test_one_score_goes_to_the_player_whom_it_names(headings, firsts):
    table = log(headings, *"xy", 1)
    assert paid(Game.from_samples(table, kind="zero-sum")) == [firsts, -firsts]
    *actions, payoffs = table.columns
    named = Game.from_samples(table, kind="zero-sum", actions=actions, payoffs=payoffs)
    assert paid(named) == [firsts, -firsts]


def test_the_same_holds_for_a_games_rows():
    table = log("action_1,action_2,payoff_2", *"xy", 1)[:1]
    assert paid(read_game(table, kind="zero-sum")) == [-1, 1]
    with pytest.raises(InputError, match="'payoff_home' may be what either player wins"):
        read_game(table.rename(columns={"payoff_2": "payoff_home"}), kind="zero-sum")


@pytest.mark.parametrize(
    ("payoffs", "kind", "problem"),
    [
        (["black_score", "white_score"], None, "not in the order of the players"),
        ("cost", "team", "'cost' is a cost"),
    ],
)
def test_named_columns_that_say_otherwise_are_refused(payoffs, kind, problem):
    table = log("white,black,white_score,black_score,cost", *"xy", 1, 2, 3)
    with pytest.raises(InputError, match=problem):
        Game.from_samples(table, kind=kind, actions=["white", "black"], payoffs=payoffs)


@pytest.mark.parametrize("holder", [tuple, list, np.array, lambda own: tuple(np.array(own))])
def test_a_tuple_of_agents_and_one_of_scores(holder, tmp_path):
    names = ["ann", "Bo, Jr.", "cy's"]
    table = log("seed,agents,scores", 0, holder(names), holder([1.0, -0.5, 2e-7]))
    table.to_csv(path := tmp_path / "log.csv")
    renamed = table.rename(columns={"agents": "who", "scores": "won"})
    for game in [
        *map(Game.from_samples, (table, path)),
        Game.from_samples(renamed, actions="who", payoffs="won"),
    ]:
        assert paid(game) == [1, -0.5, 2e-7] and [own for (own,) in game.actions] == names


def test_a_tuple_beside_plain_columns(tmp_path):
    assert paid(Game.from_samples(log("agents,result", tuple("xy"), 1), kind="zero-sum")) == [1, -1]
    assert paid(Game.from_samples(log("bot_1,bot_2,returns", *"xy", (1, 2)))) == [1, 2]
    (path := tmp_path / "log.csv").write_text("agents,scores\n(0, 1),(1, 2)\n\n(0, 1),(1, 2, 3)")
    with pytest.raises(InputError, match=r"line 4: Under 'scores', .* an entry for each player"):
        Game.from_samples(path)
    with pytest.raises(InputError, match=r"'\(5\)' is not a number"):
        Game.from_samples(log("bot_1,bot_2,payoff", *"xy", "(5)"), kind="team")
