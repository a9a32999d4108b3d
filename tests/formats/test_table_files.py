import csv
import io
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest

from gametools import (
    InputError,
    StageGames,
    read_stage_games,
    stage_games_from_dict,
    write_stage_games,
)
from gametools.formats.csv.formula_guard import csv_text
from gametools.games.stores import PlayedCells

RNG = np.random.default_rng(0)
Q = RNG.normal(size=(4, 2, 2, 3))
VISITS = RNG.integers(0, 2, (4, 2, 3)) * np.array([3, 0, 1, 2])[:, None, None]
LEGAL = [np.array([[1, 1], [0, 1], [1, 1], [1, 0]]), np.array([[1, 0, 1]] + [[1, 1, 1]] * 3)]
NAMES = {
    "states": ["=1+1", "é, 2", "-x", "</script>"],
    "players": ["Al", "Bo"],
    "actions": [["up", "down"], [-1, 0, 1]],
}
TABLES = {
    "plain": StageGames(Q, **NAMES),
    "sparse": StageGames(Q * VISITS[:, None], visits=VISITS, **NAMES),
    "optimistic": StageGames(Q, visits=VISITS, **NAMES),
    "legal": StageGames(Q * VISITS[:, None], LEGAL, VISITS, **NAMES),
    "own visits": StageGames(Q, visits=RNG.integers(0, 3, Q.shape), **NAMES),
    "exact": StageGames([[[Fraction(1, 3), 10**30]]], states=["only"]),
    "cases": StageGames(np.zeros((2, 1, 2)), visits=np.zeros((2, 2)), states=["x", "X"]),
}


def read(tmp_path, text):
    (tmp_path / "q.csv").write_text(text)
    return read_stage_games(tmp_path / "q.csv")


@pytest.mark.parametrize("suffix", ["npz", "csv"])
@pytest.mark.parametrize("name", TABLES)
def test_a_table_survives_writing_and_reading(tmp_path, name, suffix):
    write_stage_games(TABLES[name], tmp_path / f"q.{suffix}")
    found = read_stage_games(tmp_path / f"q.{suffix}")
    assert list(found) == list(TABLES[name])
    assert np.array_equal(found.visits, TABLES[name].visits)


@pytest.mark.parametrize("q", [Q, np.asfortranarray(Q), Q[:0]])
def test_a_small_npy_can_be_saved_over(tmp_path, q):
    np.save(tmp_path / "q.npy", q)
    games = read_stage_games(tmp_path / "q.npy")
    np.save(tmp_path / "q.npy", q + 1)
    assert np.array_equal(games.q, q)


@pytest.mark.parametrize("q", [Q, np.asfortranarray(Q)])
def test_a_large_npy_is_memory_mapped(tmp_path, q, monkeypatch):
    monkeypatch.setattr("gametools.formats.numpy_files._MOST_READ_WHOLE", 0)
    np.save(tmp_path / "q.npy", q)
    found = read_stage_games(tmp_path / "q.npy").q
    assert np.array_equal(found, q)
    while not isinstance(found, np.memmap):
        found = found.base
    assert found.filename == tmp_path / "q.npy"


def test_numpy_files_that_would_lose_or_lack_something_are_refused(tmp_path):
    with pytest.raises(InputError, match="no place for legal actions or visits"):
        write_stage_games(TABLES["sparse"], tmp_path / "q.npy")
    for arrays, message in [
        ({"table": Q}, "no array named `q`, only table"),
        ({"q1": Q[:, 0]}, "no array named `q`, only q1"),
        ({"q1": Q[:, 0], "q3": Q[:, 1]}, "numbered from q0 or q1"),
        ({"q1": Q[:, 0], "q_1": Q[:, 1]}, "numbered from q0 or q1"),
        ({"q1": Q[:, 0], "q2": Q[:, 1].swapaxes(1, 2)}, r"one order.* q2 \(4, 3, 2\)"),
        ({"q1": Q, "q2": Q}, "must all be"),
        ({"q": Q, "legal_1": LEGAL[0], "legal_2": LEGAL[1]}, "numbered from legal_0"),
        ({"q": Q, "visit": VISITS}, "Did you mean 'visits'"),
        ({"q": Q, "legal_mask": VISITS}, "Did you mean 'legal'"),
    ]:
        np.savez(tmp_path / "q.npz", **arrays)
        with pytest.raises(InputError, match=message):
            read_stage_games(tmp_path / "q.npz")


@pytest.mark.parametrize("names", [("Q1", "Q2", "N"), ("q_0", "q_1", "counts")])
def test_an_npz_may_hold_a_table_for_each_player(tmp_path, names):
    first, second, counts = names
    np.savez(path := tmp_path / "q.npz", **{second: Q[:, 1], first: Q[:, 0], counts: VISITS})
    games = read_stage_games(path)
    assert np.array_equal(games.q, Q) and np.array_equal(games.visits, VISITS)
    np.savez(path, **{first: [[1, 3]], second: [[5, 4, 0]]})
    assert read_stage_games(path).q.tolist() == [[[[1, 1, 1], [3, 3, 3]], [[5, 4, 0]] * 2]]


@pytest.mark.parametrize("own", [4, VISITS + 0.5, {"pickled": 1}])
def test_arrays_that_only_share_a_name_are_ignored(tmp_path, own):
    np.savez(tmp_path / "q.npz", q=Q, n=own, q1=own, q2=own)
    games = read_stage_games(tmp_path / "q.npz")
    assert np.array_equal(games.q, Q) and games.visits is None


def test_a_pickle_is_refused_with_what_to_do(tmp_path):
    (tmp_path / "q.pkl").write_bytes(b"")
    with pytest.raises(InputError, match=r"never loaded.*np\.savez"):
        read_stage_games(tmp_path / "q.pkl")


@pytest.mark.parametrize(
    ("held", "advice"),
    [
        (Q.swapaxes(0, 1), "np.stack(q, axis=1)"),
        (Q.reshape(1, 4, 2, 2, 3), "q.reshape(-1, 2, 2, 3)"),
        (Q[:, 0], "np.stack([q1, q2, ...], axis=1)"),
        (Q[:, 0, 0], "from_agents"),
    ],
)
def test_another_layout_is_refused_with_the_call_that_mends_it(held, advice):
    with pytest.raises(InputError) as error:
        StageGames(held)
    assert advice in str(error.value)


def test_with_visits_only_played_rows_are_needed_and_kept(tmp_path):
    games = read(tmp_path, "State;A1;A2;Q1;Q2;Visits\n7;1;0;0,5;2;3\n10;0;1;4;5;1\n2;0;0;0;0;0")
    assert isinstance(games.store, PlayedCells) and games.states == ["2", "7", "10"]
    assert games.q[1].tolist() == [[[0, 0], [0.5, 0]], [[0, 0], [2, 0]]]
    assert games.state_visits.tolist() == [0, 3, 1]


def test_rows_as_a_training_script_prints_them(tmp_path):
    rows = ["(0, (1, 2)),2.0,5,True", "(0, (1, 2)),0.0,-inf,False", "(0, (1, 2)),1.0,,False"]
    games = read(tmp_path, "\n".join(["state,action,q,is_legal", *rows]))
    assert (games.states, games.actions) == (("(0, (1, 2))",), (("0.0", "1.0", "2.0"),))
    assert games.q.tolist() == [[[0, 0, 5]]] and games.legal[0].tolist() == [[False, False, True]]


def test_what_the_first_rows_do_not_show(tmp_path):
    """A long name, a long number, spaces, and empty rows and cells come only far down."""
    rows = [f"{k},0{k % 2},{k}.5" for k in range(9_000)]
    name, long = "é" * 300, "0." + "1" * 60
    late = [",,", " ", f"{name},00,{long},,,", f" {name} ,01, 1/3"]
    games = read(tmp_path, "\n".join(["s,1,q,n", *(f"{row},1" for row in rows), *late[:2]]))
    assert games.actions == (("00", "01"),) and games.q[8_999].tolist() == [[0, 8_999.5]]
    full = [f"{k // 2},{row.partition(',')[2]}" for k, row in enumerate(rows)]
    games = read(tmp_path, "\n".join(["s,a,q", *full, *late]))
    assert games.states[-1] == name and games.q[-1].tolist() == [[Fraction(long), Fraction(1, 3)]]
    with pytest.raises(InputError, match="line 9002: There are 5 cells but 3 headings"):
        read(tmp_path, "\n".join(["s,a,q", *full, "x,00,1,,5"]))


def test_a_row_for_each_player_in_any_order(tmp_path):
    rows = [(s, f"agent_{k}", a, b, value) for (s, k, a, b), value in np.ndenumerate(Q)]
    table = pd.DataFrame(rows, columns=["state", "agent", "action_0", "action_1", "q"])
    games = read(tmp_path, table.sample(frac=1, random_state=0).to_csv())
    assert np.array_equal(games.q, Q) and games.players == ("agent_0", "agent_1")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("state,a1,q1\nx,U,1\nx,D,1\ny,U,2", r"no row for the joint action \(D\) in state y"),
        ("state,a1,q1,n\nx,U,1,1\nX,D,1,1", "line 3: 'X' is nearly 'x' on line 2"),
        ("state,a1,q1,n\nx,1,1,1\ny,1.0,1,1", "line 3: '1.0' is nearly '1' on line 2"),
        ("state,a1,q1,n\nx,U,1,1\nx.,D,1,1", "line 3: 'x.' is nearly 'x' on line 2"),
        ("state,a1,q1,vists\nx,U,1,0", "'vists' would be ignored. Did you mean 'visits'"),
        ("state,a1,q1,legal_1\nx,U,1,0", "Did you mean 'legal'"),
        ("state,a1,q1,allowed\nx,U,1,0", "Did you mean 'legal'"),
        ("a1,a2,opponent_reward,reward\nU,L,1,2", "'opponent_reward' may be either player's"),
        ("a1,a2,payoff_col,payoff_row\nU,L,1,2", "'payoff_col' may be either player's"),
        ("col_action,row_action,q1,q2\nU,L,1,2", "'q1' may be either player's"),
        ("state,a1,q1,visits\nx,U,1,0.5", "line 2: Visits must be whole"),
        ("state,a1,q1\nx,,1", "line 2: The cell under 'a1' is empty"),
        ("state,a1,a2,q\nx,U,L,1", r"line 1: Read \[a1, a2\] as actions and \[q\] as payoffs"),
        ("s,player,a1,a2,q\nx,1,U,L,1\nx,2,U,L,1\ny,1,U,L,1", "line 4: .* each of 2 players"),
        ("s,player,a1,a2,q\nx,Bo,U,L,1\nx,Al,U,L,1", "Head that column action_Bo"),
        ("a1,a2,q1,q2,legal\nU,L,1,1,1\nU,R,1,1,1\nD,L,1,1,1\nD,R,1,1,0", "whole actions"),
    ],
)
def test_a_bad_table_is_refused_with_its_cause(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, text)


def test_a_dict_keyed_by_state():
    q = {(0, 1): Q[0], "goal": Q[1].tolist()}
    games = stage_games_from_dict(q, {"goal": [[0, 1], [1, 1, 1]]}, {(0, 1): VISITS[0]})
    assert games.states == ("(0, 1)", "goal") and np.array_equal(games.q, Q[:2])
    assert games.legal[0].tolist() == [[True, True], [False, True]]
    assert games.state_visits.tolist() == [VISITS[0].sum(), 0]
    with pytest.raises(InputError, match=r"In state 'b': .*Pad"):
        stage_games_from_dict({"a": Q[0], "b": Q[0, :, :1]})
    with pytest.raises(InputError, match="visits has the state 'c'"):
        stage_games_from_dict(q, visits={"c": VISITS[0]})


def test_text_stays_text_in_a_spreadsheet():
    names = ["=name", "=1+1", "+1", "-x", "@a", "\t=b", "a\r=c"]
    text = csv_text(zip(names, ["value", -1.5, "", -1e-9, -np.inf, 2.0, 3.0], strict=True))
    texts, values = zip(*csv.reader(io.StringIO(text, newline="")), strict=True)
    assert texts == ("'=name", "'=1+1", "'+1", "'-x", "'@a", "'\t=b", "a\r=c")
    assert values == ("value", "-1.5", "", "-1e-09", "-inf", "2.0", "3.0")
