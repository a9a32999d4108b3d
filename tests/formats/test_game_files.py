import io
import zipfile
from fractions import Fraction

import numpy as np
import pytest

from gametools import Game, InputError, classic, read_game, write_game
from gametools.formats.game_files import find_game

FORMS = [
    ("nfg", None),
    ("nfg", "outcomes"),
    ("json", None),
    ("npz", None),
    ("csv", None),
    ("csv", "rows"),
]
RNG = np.random.default_rng(0)
GAMES = {
    "floats": Game(RNG.normal(size=(2, 2, 3)) * [1e-30, 1, 1e30]),
    "float32": Game(RNG.random((3, 2, 3, 4), np.float32)),
    "exact": Game([[[10**400 + 1, Fraction(-1, 3)]], [[0.1, -(2**63)]]]),
    "intervals": Game([[[1, 2]], [[3, 4]]], actions=[["(a"], ["(0, 1]", "[1, 2)"]]),
    "one player": Game([[1, 2, 3]]),
    "one cell": Game([[[1]], [[2]]]),
    "names": Game(
        RNG.integers(-5, 5, (2, 3, 3)),
        players=["Zoë", "=Bob"],
        actions=[['say "hi"', "-a;b,c", "@x\\y"], ["(1, 2)", "Q1", "'+1"]],
        title="=A game, at last",
    ),
}


def read(tmp_path, name, text):
    (tmp_path / name).write_bytes(text.encode())
    return read_game(tmp_path / name)


@pytest.mark.parametrize(("suffix", "form"), FORMS)
@pytest.mark.parametrize("name", GAMES)
def test_a_game_survives_writing_and_reading(tmp_path, name, suffix, form):
    write_game(GAMES[name], tmp_path / f"game.{suffix}", form)
    assert read_game(tmp_path / f"game.{suffix}") == GAMES[name]


@pytest.mark.parametrize(("suffix", "form"), [*FORMS, ("npy", None)])
def test_legal_actions_and_visits_are_kept_where_there_is_a_place(tmp_path, suffix, form):
    game = Game(GAMES["floats"].payoffs, legal=[[1, 1], [1, 1, 0]], visits=[[0, 1, 0], [2, 3, 0]])
    write_game(game, tmp_path / f"game.{suffix}", form)
    found = read_game(tmp_path / f"game.{suffix}")
    if suffix in ("json", "npz") or form == "rows":
        assert found == game and np.array_equal(found.visits, game.visits)
    else:
        assert found == game.legal_subgame


@pytest.mark.parametrize(
    "body",
    [
        "{ 3 2 }\n1 2 0 0 1/2 -.5 0 0 1.0 2e0 7 8",
        '{ { "1" "2" "3" } { "1" "2" } } "a\ncomment"\n'
        '{ { "x" 1, 2 } { "" 1/2 -0.5 } { "" 7, 8 } } 1 0 2 0 1 3',
    ],
)
def test_in_nfg_the_first_players_action_varies_fastest(tmp_path, body):
    game = read(tmp_path, "g.nfg", '\ufeffNFG 1 R "A \\"game\\"" { "A" "B" }\r\n' + body)
    assert game.payoffs.tolist() == [[[1, 0], [0, 1], [0.5, 7]], [[2, 0], [0, 2], [-0.5, 8]]]
    assert (game.title, game.actions[1]) == ('A "game"', ("1", "2"))


@pytest.mark.parametrize(
    "text",
    [
        ',L,R\nU,"3,1.5","0,5"\nD,"-2,0","1,1"',
        '\ufeffMy game,,\r\n,,\r\n,L,R\r\nU,"(3, 1.5)","(0, 5)"\r\n\r\nD, "(-2, 0)", "(1, 1)",\r\n',
        ",L,R\nU,3,1.5,0,5\nD,-2,0,1,1",
        ",L,R\nU,(3, 1.5),(0, 5)\nD,(-2, 0),(1, 1)",
        ",L,R\nU,3;1.5,0;5\nD,-2;0,1;1",
        'L,R\nU,"3,1.5","0,5"\nD,"-2,0","1,1"',
        ";L;R\nU;3, 1,5;0, 5\nD;\N{MINUS SIGN}2, 0;1, 1",
        'sep=;\n;;L;R\n;U;"3;1,5";"0;5"\n;D;"-2;0";"1;1"',
        "A/B\tL\tR\nU\t3 1.5\t0 5\nD\t-2 0\t1 1",
        "action_1,action_2,payoff_1,payoff_2\nU,L,3,1.5\nU,R,0,5\nD,L,-2,0\nD,R,1,1",
        "U2;A2;Note;U1;A1\n1,5;L;x;3;U\n5;R;;0;U\n0;L;;-2;D\n1;R;;1;D",
        ",Al,Bo,Bo's payoff,Al's payoff,Note\n0,U,L,1.5,3\n1,D,R,1,1\n2,U,R,5,0\n3,D,L,0,-2",
        'Action,L,R\nU,"3,1.5","0,5"\nD,"\N{EN DASH}2,0","1,1"',
        "Row,Col,first score,second score\nU,L,3,3/2\nU,R,0,5\nD,L,-2,0\nD,R,1,1",
    ],
)
def test_csv_as_people_type_it(tmp_path, text):
    game = read(tmp_path, "g.CSV", text)
    assert game.payoffs.tolist() == [[[3, 0], [-2, 1]], [[1.5, 5], [0, 1]]]
    assert game.actions == (("U", "D"), ("L", "R"))


@pytest.mark.parametrize(
    "headings",
    [
        "Alice,Bob,q_2,q_1",
        "a0,a1,q2,q1",
        "Player 1,Player 2,Payoff 2,Payoff 1",
        "Alice,Bob,Bob pay,Alice pay",
        "Firm A,Firm B,Profit B,Profit A",
        "A,B,uB,uA",
        "p2,p1,u1,u2",
        "action_1,action_2,mean_return_2,mean_return_1",
        "ACTION1,ACTION2,agent_2_episode_reward,agent_1_episode_reward",
    ],
)
def test_payoff_columns_go_to_the_players_that_they_name(tmp_path, headings):
    game = read(tmp_path, "g.csv", f"{headings}\nU,L,1,2\nU,R,3,4")
    assert game.payoffs.tolist() == [[[2, 4]], [[1, 3]]]


def test_pairs_in_brackets_need_no_quotation_marks_or_labels(tmp_path):
    game = read(tmp_path, "g.csv", "(3,1),(0,5)\n(2,0),(1,1)")
    assert game.payoffs.tolist() == [[[3, 0], [2, 1]], [[1, 5], [0, 1]]]


def test_labels_may_be_missing_or_look_like_headings(tmp_path):
    assert read(tmp_path, "g.csv", "3,1;0,5\n2,0;1,1").payoffs[1].tolist() == [[1, 5], [0, 1]]
    cournot = read(tmp_path, "g.csv", ",Q1,Q2\nQ1,3,1,0,5\nQ2,2,0,1,1")
    assert cournot.payoffs[1].tolist() == [[1, 5], [0, 1]]


def test_json_keeps_every_digit_and_takes_bare_lists(tmp_path):
    game = read(tmp_path, "g.json", '[[0.10000000000000000001, "1/3", 1e400]]')
    assert game.payoffs.tolist() == [[Fraction(10**19 + 1, 10**20), Fraction(1, 3), 10**400]]


HEAD = 'NFG 1 R "" { "A" "B" }\n'
ROWS = "a1,a2,u1,u2\n"


@pytest.mark.parametrize(
    ("suffix", "text", "message"),
    [
        ("nfg", HEAD + "{ 2 2 }\n1 2 3\n4 5", "line 4: Expected payoff 6 of 8, but the file ends"),
        ("nfg", HEAD + "{ 1 1 }\n1 2\n3", "line 4: Expected the end of the file"),
        ("nfg", HEAD + "{ 1 1 }\n1 x", "line 3: 'x' is not a number"),
        ("nfg", HEAD + "{ 1 1 }\n1 1/0", "line 3: '1/0' divides by zero"),
        ("nfg", HEAD + "{ 1 1 }\n1 1e999999999", "line 3: .* past the limit"),
        ("nfg", HEAD + "{ 999999999 999999999 }\n1", "line 2: .* past the limit"),
        ("nfg", HEAD + "{ 5000 5000 }\n1", "line 3: Expected payoff 2 of 50000000"),
        ("nfg", HEAD + '{ 1 1 }\n{ { "" 1 2 } }\n2', "line 4: Expected an outcome from 0 to 1"),
        ("nfg", HEAD + '{ { "a } }', "line 2: A name has no closing"),
        ("nfg", 'EFG 2 R "tree"', "line 1: Expected 'NFG'"),
        ("json", '{"payoffs":\n[[1, 2', "line 2: Bad JSON"),
        ("json", '{"payoffs": [[1, 2]], "legals": [[1, 0]]}', "Did you mean 'legal'"),
        ("json", '{"payoffs": [[1]], "payoffs": [[2]]}', "given twice"),
        ("json", '[[1, "one"]]', r"payoffs\[0\]\[1\]: 'one' is not a number"),
        ("json", "[[1, NaN]]", r"payoffs\[0, 1\] is nan"),
        pytest.param("json", "[" * 10**5, "too deeply", id="deep"),
        ("csv", ',L,R\nU,"3,1","0,5"\nD,"2,0"', "line 3: Expected 2 cells"),
        ("csv", ";L;R\nU;3,1,5;0,5", "line 2: '3,1,5' is not a pair"),
        ("csv", ",L,R\nU,1,-1\nD,-1,1", "line 2: '1' is not a pair"),
        ("csv", ",L1,R1\nU,1,-1\nD,-1,1", "line 2: '1' is not a pair"),
        ("csv", ',L\nU,"3,1', "line 2: A quotation mark is never closed"),
        ("csv", "1,-1\n-1,1", "line 2: '1' is not a pair"),
        ("csv", 'U,"3,1","0,5"\nD,"2,0","1,1"', "line 1: .* column labels"),
        ("csv", 'L,R\n"3,1","0,5"\n"2,0","1,1"', "line 2: The row needs a label"),
        ("csv", ROWS + 'U,L,"1,200",3', "line 2: '1,200' is ambiguous. Write 1200 .* 1,2000"),
        ("csv", "a1;a2;u1;u2\nU;L;1.200;3", "line 2: '1.200' is ambiguous"),
        ("csv", ROWS + 'U,L,"1,5",2.5', "one decimal mark"),
        ("csv", ROWS + "U,L,1,5,2", "line 2: There are 5 cells but 4 headings"),
        ("csv", ROWS + "U,L,1,2\nD,R,1,2", r"no row for the joint action \(U, R\)"),
        ("csv", ROWS + "U,L,1,2\nU,L,1,2", "line 3: .* already given on line 2"),
        ("csv", "a1,a2,cost_1,cost_2\nU,L,1,2", "costs must be negated first"),
        ("csv", "Al,Bo,Al's years,Bo's years\nU,L,1,2", r"and \[\] as payoffs"),
        ("csv", "a1,a2,value_loss_1,value_loss_2\nU,L,1,2", r"and \[\] as payoffs"),
        ("csv", "a1,a2,reward_min,reward_max\nU,L,1,2", r"and \[\] as payoffs"),
        ("csv", "a1,a2,u1,u2,n_steps\nU,L,1,2,9", "'n_steps' may count each joint action's"),
        ("csv", "action_Al,action_Bo,q_Al\nU,L,1", r"\[action_Al, action_Bo\] as actions"),
        ("csv", "a1,a2,a3,q1,q2\nU,L,X,1,2", r"\[a1, a2, a3\] as actions"),
        ("csv", "a1,a2,payoff,payoff\nU,L,1,2", "do not say whose each is"),
        ("csv", ",L\nU,1 2\nD,3 4\n\nU,5 6\nD,7 8", "line 5: 'U' comes twice"),
        ("csv", ",L,R,Total\nU,1 2,3 4,4 6", "line 1: 'Total' would be read as an action"),
        ("csv", ROWS + 'U,L,1,2\nU,R,1,"2', "line 3: A quotation mark is never closed"),
        ("csv", ROWS + '"U\n",L,1,2\n\nU,R,1,"x,y"', "line 5: 'x,y' is not a number"),
        ("csv", "a\0,\0b\0", "line 1: This is not UTF-8"),
        ("csv", "U,L,1,2\nU,R,1,2", "line 1: .* headings"),
        ("csv", "state,a1,q1\nx,U,1\ny,U,2", "This is a Q-table"),
        ("csv", " \n", "empty"),
        ("csv", ',L,R\nU,"2,500","1,000"', "line 2: '1,000' is not a pair"),
        ("csv", ";L;R\nU;1,05;2,50", "line 2: '1,05' is not a pair"),
        ("csv", "row,column,col_payoff,row_payoff\nU,L,1,2", "'col_payoff' may be either"),
        ("csv", "Al,Bo,payoff_X,payoff_Al\nU,L,1,2", "'payoff_Al' is out of .* order"),
        ("npy", "text", "not a NumPy file"),
        ("npz", "text", "not a NumPy file"),
        ("ods", "text", "must end in one of .nfg"),
    ],
)
def test_a_bad_file_is_refused_with_its_line_and_cause(tmp_path, suffix, text, message):
    with pytest.raises(InputError, match=rf"g\.{suffix}: .*{message}"):
        read(tmp_path, f"g.{suffix}", text)


def test_other_encodings_are_refused_with_the_fix(tmp_path):
    (tmp_path / "g.csv").write_bytes(";L\nZoë;1,2".encode("cp1252"))
    with pytest.raises(InputError, match=r"line 2: .*Save the file as UTF-8"):
        read_game(tmp_path / "g.csv")


def test_numpy_files_are_never_unpickled_or_believed(tmp_path):
    np.savez(tmp_path / "pair.npz", A=[[1, 2]], B=[[3, 4]])
    assert read_game(tmp_path / "pair.npz") == Game([[[1, 2]], [[3, 4]]])
    np.save(tmp_path / "objects.npy", np.array([[Fraction(1, 3)]]))
    with pytest.raises(InputError, match="pickled"):
        read_game(tmp_path / "objects.npy")
    header = io.BytesIO()
    claim = {"descr": "<f8", "fortran_order": False, "shape": (2, 10**6, 10**6)}
    np.lib.format.write_array_header_1_0(header, claim)
    with zipfile.ZipFile(tmp_path / "huge.npz", "w") as archive:
        archive.writestr("payoffs.npy", header.getvalue())
    with pytest.raises(InputError, match="cut short"):
        read_game(tmp_path / "huge.npz")


def test_no_grid_is_written_that_would_be_refused(tmp_path):
    game = Game([[[1, 3, 2]]] * 2, actions=[["U"], ["Low", "High", "Average"]])
    with pytest.raises(InputError, match="Use the form 'rows'"):
        write_game(game, tmp_path / "g.csv")
    write_game(game, tmp_path / "g.csv", "rows")
    assert read_game(tmp_path / "g.csv") == game


def test_a_game_is_found_by_name_or_path(tmp_path):
    write_game(classic("chicken"), tmp_path / "g.nfg")
    assert find_game("Chicken") == find_game(str(tmp_path / "g.nfg")) == classic("chicken")
    for wrong, message in [
        ("chiken", "mean 'chicken'"),
        ("no.nfg", "No such"),
        (tmp_path, "folder"),
    ]:
        with pytest.raises(InputError, match=message):
            find_game(wrong)
