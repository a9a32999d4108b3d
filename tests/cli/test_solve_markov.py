import json

import numpy as np
import pytest
from markov_cases import nosde
from typer.testing import CliRunner

import gametools as gt
from gametools.cli.app import app


def solve(*arguments):
    given = ["solve", *map(str, arguments), "--budget", "600"]
    return CliRunner().invoke(app, given, catch_exceptions=False).stdout


def words(text):
    return " ".join(text.split())


def test_a_scenario(plain):
    text = words(solve("tabular"))
    assert "0: A mixed equilibrium, worth 5, -5 at the start" in text
    assert "open 0: 0.909, 1: 0.0909 0: 0.5, 1: 0.5 5, -5" in text


@pytest.mark.parametrize("suffix", [".json", ".npz"])
def test_a_saved_game(plain, tmp_path, suffix):
    gt.write_markov_game(nosde(), path := tmp_path / f"nosde{suffix}")
    (found,) = json.loads(solve(path, "--json"))["equilibria"]
    assert found["policy"][1][1] == pytest.approx([7 / 12, 5 / 12])
    assert "The game has no pure stationary equilibrium." in solve(path, "--pure")


@pytest.mark.parametrize("as_file", [False, True])
def test_a_single_game_is_repeated_by_a_setting(plain, tmp_path, as_file):
    gt.write_game(gt.classic("prisoners-dilemma"), path := tmp_path / "dilemma.json")
    source = path if as_file else "prisoners-dilemma"
    text = solve(source, "--set", "recall=1", "--count", "all", "--pure")
    assert "2 pure stationary equilibria. The list is complete." in text


def test_near_a_saved_run(plain, tmp_path):
    payoffs = [[[2, 0], [0, 1]]] * 2
    model = gt.MarkovGame([[[[1]] * 2] * 2], [payoffs], 0.5)
    gt.write_markov_game(model, tmp_path / "game.npz")
    other = gt.MarkovGame(model.transitions, model.rewards[..., ::-1, ::-1], 0.5)
    gt.simulate(other, "friend-q", steps=300).save(tmp_path / "run")
    text = solve(tmp_path / "game.npz", "--near", tmp_path / "run", "--count", 2, "--json")
    assert json.loads(text)["equilibria"][0]["start_values"] == pytest.approx([2, 2])


def test_the_table_of_players_who_explore_and_of_saved_seeds(plain, tmp_path):
    hunt = gt.Game.from_pairs([[(4, 4), (0, 3)], [(3, 0), (2, 2)]])
    model = gt.MarkovGame(np.full((2, 2, 2, 2), 0.5), [hunt.payoffs] * 2, 0)
    gt.write_markov_game(model, path := tmp_path / "game.npz")
    text = words(solve(path, "--pure", "--count", "all", "--epsilon", 0.7))
    assert "explore at epsilon 0.7" in text and "0 2 to each player 1, 1 any 100%" in text
    for seed in range(2):
        gt.simulate(model, "friend-q", steps=200, seed=seed).save(tmp_path / f"runs/seed-{seed}")
    rows = json.loads(solve(path, "--pure", "--near", tmp_path / "runs", "--json"))["table"]
    assert [(row["values"], row["reached"]) for row in rows] == [([4, 4], 2)]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["tabular", "--latex"], "--latex is for a single game"),
        (["chicken", "--pure"], "--pure is for a Markov game"),
        (["tabular", "--count", "many"], "--count must be a whole number"),
        (["grid-game"], "Did you mean 'grid-game-"),
        (["chicken", "--set", "recal=1"], "Did you mean 'recall'"),
        (["pursuit", "--max-states", 5], "more than 5 states"),
        (["chicken", "--set", "recall=1", "--set", "discount=1"], "discount"),
    ],
)
def test_bad_input(plain, arguments, message):
    with pytest.raises(gt.InputError, match=message):
        solve(*arguments)
