import json

import numpy as np
import pytest
from markov_cases import nosde
from markov_oracle import random_game

import gametools as gt

VAULT = {
    "discount": 0.9,
    "states": ["Gate", "vault", "out"],
    "terminal": ["out"],
    "start": "Gate",
    "rewards": [[[1, 0]], [[0, "1/2"]], [[0, 0]]],
    "transitions": [[{"out": 1}, {"Gate": "1/4", "1": 0.75}], [[0, 0, 1], {"out": 1}], [{}, None]],
}
MOVES = [[[0, 0, 1], [0.25, 0.75, 0]], [[0, 0, 1]] * 2, [[0, 0, 0]] * 2]
REWARDS = [[[1, 0]], [[0, 0.5]], [[0, 0]]]
MODEL = gt.MarkovGame(MOVES, REWARDS, 0.9, terminal=[2], states=VAULT["states"])


def named(states):
    game = random_game(0, (2, 3, 2))
    return gt.MarkovGame(
        game.transitions,
        game.rewards,
        1,
        terminal=game.terminal,
        legal=game.legal,
        start=[1 / 3, 0, 2 / 3, 0],
        players=["Ann", 'B "é"', "丙"],
        states=states,
        keys=[7, 7, -1, 2**62],
    )


@pytest.mark.parametrize("suffix", [".json", ".npz", ".JSON"])
@pytest.mark.parametrize(
    "model",
    [nosde(), random_game(1), named(["3", "2", "a", "A"]), named(["same"] * 4)],
    ids=["nosde", "random", "numerals", "repeats"],
)
def test_a_game_comes_back_equal(tmp_path, suffix, model):
    gt.write_markov_game(model, path := tmp_path / f"game{suffix}")
    assert gt.read_markov_game(path) == model == gt.markov_game(path)


def test_json_as_a_person_writes_it(tmp_path):
    text = json.dumps({key.title(): value for key, value in VAULT.items()} | {"note": 1}, indent=1)
    (path := tmp_path / "vault.json").write_text(text, "utf-8-sig", newline="\r\n")
    assert gt.read_markov_game(path) == MODEL


@pytest.mark.parametrize(
    ("more", "expected"),
    [
        ({"start": "1", "terminal": [3]}, ([1, 0, 0], [0, 0, 1])),
        ({"start": 3, "terminal": [0, 1, 0]}, ([0, 0, 1], [0, 1, 0])),
        ({"start": 0, "terminal": [False, True, True]}, ([1, 0, 0], [0, 1, 1])),
        ({"start": 1}, "start has 1, which may be the state named 1, or the one named 2"),
        ({"terminal": [2]}, "terminal has 2, which may be"),
        ({"transitions": [[{"1": 1}], [{"2": 1}], [{"0": 1}]]}, "'0', which is no state's name"),
    ],
)
def test_states_that_are_named_by_numbers(tmp_path, more, expected):
    fields = {"discount": 0.9, "states": [1, 2, 3], "rewards": [[[1]], [[10]], [[100]]]}
    fields["transitions"] = [[{"2": 1}], [{"3": 1}], [{"2": 1}]]
    (path := tmp_path / "game.json").write_text(json.dumps(fields | more))
    if isinstance(expected, str):
        with pytest.raises(gt.InputError, match=expected):
            gt.read_markov_game(path)
    else:
        model = gt.read_markov_game(path)
        assert (model.start.tolist(), model.terminal.tolist()) == expected


@pytest.mark.parametrize("terminal", [[2], [0, 0, 1], [0.0, 0.0, 1.0]])
def test_arrays_as_a_person_saves_them(tmp_path, terminal):
    arrays = {"transitions": MOVES, "Rewards": REWARDS, "discount": 0.9, "start": 0}
    np.savez(path := tmp_path / "vault.npz", **arrays, terminal=terminal, states=VAULT["states"])
    assert gt.read_markov_game(path) == MODEL


def test_a_saved_game_is_a_scenario(plain, tmp_path):
    gt.write_markov_game(MODEL, path := tmp_path / "vault.npz")
    assert gt.simulate(path, "independent-q", steps=20).scenario.model == MODEL


def moves(first):
    return [[first, {"out": 1}], *VAULT["transitions"][1:]]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"discount": None}, "no key `discount`"),
        ({"terminal": None, "terminals": [2]}, "Did you mean 'terminal'"),
        ({"terminal": None, "absorbing": [2]}, "Did you mean 'terminal'"),
        ({"start": None, "initial_state": 1}, "Did you mean 'start'"),
        ({"start": "gate"}, "start has 'gate', which is no state's name"),
        ({"transitions": moves({"3": 1})}, r"transitions\[0\]\[0\] has '3'"),
        ({"transitions": moves({"out": 0.5, "2": 0.5})}, "gives one state twice"),
        ({"transitions": moves({"out": 0.5})}, r"transitions\[0, 0\] sums to 0.5"),
        ({"transitions": moves({"out": "half"})}, "not a number"),
        ({"transitions": moves([1, 0])}, "a list of 3 chances"),
        ({"transitions": VAULT["transitions"][:2]}, "must be a list of 3, to match"),
        ({"states": ["Gate", "out", "out"]}, "name of several states"),
        ({"rewards": [[[1, 0]], [[0]], [[0, 0]]]}, "rewards"),
        ({"players": {"a": 1}}, "players must be a list"),
        ({"rewards": {"a": 1}}, "rewards must be a list"),
    ],
)
def test_bad_json_is_named(tmp_path, changes, message):
    fields = {key: value for key, value in (VAULT | changes).items() if value is not None}
    (path := tmp_path / "bad.json").write_text(json.dumps(fields))
    with pytest.raises(gt.InputError, match=f"bad.json: .*{message}"):
        gt.read_markov_game(path)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"successors": np.array([2, 0, 1, 2, 99])}, "not a sound sparse matrix"),
        ({"successors": np.array([2, 0, 1, 2, -1])}, "not a sound sparse matrix"),
        ({"row_starts": np.array([0, 1])}, "do not fit"),
        ({"row_starts": np.array([0, 4, 3, 4, 5, 5, 5])}, "not a sound sparse matrix"),
        ({"successors": np.ones(5)}, "whole numbers"),
        ({"chances": None}, "no array `transitions`"),
        ({"states": np.array([{}] * 3)}, "pickled"),
    ],
)
def test_bad_arrays_are_named(tmp_path, changes, message):
    gt.write_markov_game(MODEL, path := tmp_path / "bad.npz")
    with np.load(path) as saved:
        arrays = dict(saved) | changes
    np.savez(path, **{name: array for name, array in arrays.items() if array is not None})
    with pytest.raises(gt.InputError, match=message):
        gt.read_markov_game(path)


def test_other_things_are_refused(tmp_path):
    with pytest.raises(gt.InputError, match="takes a MarkovGame"):
        gt.write_markov_game(gt.classic("chicken"), tmp_path / "game.json")
    with pytest.raises(gt.InputError, match=r"must end in one of \.json, \.npz"):
        gt.write_markov_game(MODEL, tmp_path / "game.csv")
    assert not list(tmp_path.iterdir())
