"""Workbooks, DataFrames and grids of single numbers."""

import datetime
import io
import re
import zipfile
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest

import gametools as gt
from gametools import Game, InputError, read_game, read_stage_games

MATRIX = np.array([[1, -2, 3], [0, 5, -6]])
NAMES = {"players": ["Alice", "Bob"], "actions": [["U", "D"], ["L", "M", "R"]]}
ROWS = """state,action_1,action_2,q_1,q_2,visits
start,up,left,0.1,0.25,12
start,down,right,1.5,2,3
goal,up,left,10,10,40
"""


def text_file(folder, text, name="game.csv"):
    (folder / name).write_text(text)
    return folder / name


def workbook(folder, **sheets):
    book = pytest.importorskip("openpyxl").Workbook()  # Its first sheet stays empty.
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        sheet.sheet_state = "hidden" if title == "hidden" else "visible"
        for row in rows:
            sheet.append(row)
    book.save(folder / "book.xlsx")
    return folder / "book.xlsx"


@pytest.mark.parametrize("kind, sign", [("zero-sum", -1), ("team", 1)])
@pytest.mark.parametrize(
    "text, actions",
    [
        ("1,-2,3\n0,5,-6", None),
        (",L,M,R\nU,1,-2,3\nD,0,5,-6", NAMES["actions"]),
        ("L,M,R\nU,1,-2,3\nD,0,5,-6", NAMES["actions"]),
        ("Payoff;L;M;R\nU;1,0;-2;3\nD;0;5;-6", NAMES["actions"]),
        (",1,2,3\n1,1,-2,3\n2,0,5,-6", [[1, 2], [1, 2, 3]]),
        ("Player 1 / Player 2,1,2,3\n1,1,-2,3\n2,0,5,-6", [[1, 2], [1, 2, 3]]),
        ("payoff,a1,a2\n1,U,L\n-2,U,M\n3,U,R\n0,D,L\n5,D,M\n-6,D,R", NAMES["actions"]),
        ("a1,a2,payoff\nU,L,1\nU,M,-2\nU,R,3\nD,L,0\nD,M,5\nD,R,-6", NAMES["actions"]),
    ],
)
def test_single_numbers_are_read_only_when_the_kind_is_said(tmp_path, text, actions, kind, sign):
    path = text_file(tmp_path, text)
    assert read_game(path, kind=kind) == Game([MATRIX, sign * MATRIX], actions=actions)
    with pytest.raises(InputError):
        read_game(path)


@pytest.mark.parametrize(
    "text", ["1,2\n3,4", "L,R\nU,1,2\nD,3,4", "1,2,3,4\n5,6,7,8", "a1,a2,payoff\nU,L,1"]
)
def test_the_error_says_how_to_read_single_numbers(tmp_path, text):
    with pytest.raises(InputError, match="--zero-sum or --team"):
        read_game(text_file(tmp_path, text))


@pytest.mark.parametrize(
    "text, problem",
    [
        (',L,R\nU,"2,2","0,0"\nD,"0,0","1,1"', "line 2: Every cell looks like a pair"),
        ("n/a,1,2\n3,4,5", "line 1: Rows have labels"),
        (",L,R\nU,1,2\nD,3,4\nTotal,4,6", "line 4: 'Total' would be read as an action"),
        (",L,R,Row min\nU,1,2,1\nD,3,4,3", "line 1: 'Row min' would be read as an action"),
        (",L,R,Average\nU,1,3,2\nD,4,0,2", "line 1: 'Average' would be read as an action"),
        (",L,R\nU,1,2\nD,3,4\n,4,6", "line 4: The row has no label"),
        (",L,R\nU,3,0\nD,5,1\n\nU,3,5\nD,0,1", "line 5: 'U' comes twice"),
        (",L,R,L,R\nU,3,0,3,5\nD,5,1,0,1", "line 1: 'L' comes twice"),
        ("3,0\n5,1\n\n3,5\n0,1", "line 4: This may be a second table"),
        ("U,1,2\nD,3,4", "line 1: Rows have labels"),
        ("L,R\n1,2\n3,4", "line 2: The row needs a label"),
        ("1,2\n3,4,5", "line 2: Expected 2 cells"),
        (",L,R\nU,1,x\nD,3,4", "line 2: 'x' is not a number"),
        ("a1,a2,payoff_1,payoff_2\n0,0,1,1", "one column headed `payoff`"),
    ],
)
def test_what_is_no_grid_of_single_numbers(tmp_path, text, problem):
    with pytest.raises(InputError, match=problem):
        read_game(text_file(tmp_path, text), kind="team")


@pytest.mark.parametrize("labels", ["None,Half,All", "Low,Average,High", "Reward,Wait,Punish"])
def test_an_action_may_be_named_like_something_else(tmp_path, labels):
    game = read_game(text_file(tmp_path, f",{labels}\n\nU,1,2,3\n\nD,6,5,4"), kind="team")
    assert game.actions == (("U", "D"), tuple(labels.split(",")))


@pytest.mark.parametrize("summary", ["mean", "sum", "median", "max"])
def test_a_pivot_tables_margins_are_refused(summary):
    log = pd.DataFrame({"a1": list("UUUDD"), "a2": list("LLRLR"), "payoff": [1, 2, 3, 4, 9]})
    table = log.pivot_table("payoff", "a1", "a2", summary, margins=True)
    for source in table, table.stack().rename("payoff").reset_index():
        with pytest.raises(InputError, match="'All' would be read as an action"):
            read_game(source, kind="zero-sum")


def test_a_frames_numbers_are_labels_only_if_it_says_so():
    frame = pd.read_csv(io.StringIO("Price,Low,High\n10,1,2\n20,3,4"))
    for unclear in frame, frame[::-1], pd.read_csv(io.StringIO("1,2\n3,4\n5,6")):
        with pytest.raises(InputError, match="rename_axis"):
            read_game(unclear, kind="team")
    expected = Game([[[1, 2], [3, 4]]] * 2, actions=[[10, 20], ["Low", "High"]])
    assert read_game(frame.set_index("Price"), kind="team") == expected


def test_a_frame_for_each_player_must_line_up():
    first = pd.DataFrame(MATRIX[:, :2], ["U", "D"], ["L", "R"])
    assert Game([first, -first]) == Game([MATRIX[:, :2], -MATRIX[:, :2]])
    for second in first.T, first[["R", "L"]]:
        with pytest.raises(InputError, match="labels in different places"):
            Game([first, second])


def test_a_team_of_three_in_rows(tmp_path):
    path = text_file(tmp_path, "Ann,Ben,Cy,reward\nx,x,x,1\nx,x,y,2")
    assert read_game(path, kind="team").payoffs.tolist() == [[[[1, 2]]]] * 3
    with pytest.raises(InputError, match="two players, not 3"):
        read_game(path, kind="zero-sum")


def test_a_matrix_in_other_files(tmp_path):
    np.save(tmp_path / "a.npy", MATRIX)
    for path in tmp_path / "a.npy", text_file(tmp_path, str(MATRIX.tolist()), "a.json"):
        assert read_game(path, kind="zero-sum") == Game([MATRIX, -MATRIX])
    with pytest.raises(InputError, match="Did you mean 'zero-sum'"):
        read_game(path, kind="zerosum")


@pytest.mark.parametrize(
    "number", [np.uint8(200), np.int8(-128), np.int64(-(2**63)), np.uint64(2**64 - 1)]
)
def test_negating_does_not_wrap_around(number):
    game = Game.from_matrix(np.array([[number]]), "zero-sum")
    assert game.payoffs.ravel().tolist() == [int(number), -int(number)]


def test_a_workbook_reads_like_csv(tmp_path):
    grid = [[], [None, "Hunt"], [None, "Alice / Bob", "NA", 2], [None, "None", "3, 1/3", "(0; 5)"]]
    expected = Game.from_pairs(
        [[(3, Fraction(1, 3)), (0, 5)]],
        players=NAMES["players"],
        actions=[["None"], ["NA", "2"]],
        title="Hunt",
    )
    assert read_game(workbook(tmp_path, game=grid, hidden=[[1, 2]])) == expected
    path = workbook(tmp_path, game=grid, other=[[0.1, 1.234], [1e-20, "=1/0"]], last=[[0.1, 1.234]])
    with pytest.raises(InputError, match="Several sheets have cells: game, other, last"):
        read_game(path)
    assert read_game(path, sheet="game") == expected
    assert read_game(path, sheet="last", kind="team").payoffs[1].tolist() == [[0.1, 1.234]]
    with pytest.raises(InputError, match="formula in B2 of 'other'"):
        read_game(path, sheet="other", kind="team")
    with pytest.raises(InputError, match="Did you mean 'game'"):
        read_game(path, sheet="gam")


@pytest.mark.parametrize(
    "cell, problem", [("#DIV/0!", "'#ERROR' is not"), (datetime.date(2024, 1, 3), "is a date")]
)
def test_a_bad_cell_is_named_by_its_row(tmp_path, cell, problem):
    with pytest.raises(InputError, match=f"line 3: .*{problem}"):
        read_game(workbook(tmp_path, game=[[], [1, 2], [3, cell]]), kind="team")


def test_what_is_no_workbook(tmp_path):
    pytest.importorskip("openpyxl")
    with zipfile.ZipFile(tmp_path / "other.xlsx", "w") as archive:
        archive.writestr("notes.txt", "hello")
    for path in tmp_path / "other.xlsx", text_file(tmp_path, ROWS, "text.xlsx"):
        with pytest.raises(InputError, match="not an Excel workbook"):
            read_game(path)
    with pytest.raises(InputError, match="There is no table"):
        read_game(workbook(tmp_path))
    with pytest.raises(InputError, match="past the limit"):
        read_game(workbook(tmp_path, far=[[1, 2], *[[]] * 3000, {"XFD": 1}]))
    with pytest.raises(InputError, match=r"Only an \.xlsx file has sheets"):
        read_game(text_file(tmp_path, ROWS), sheet="game")


def test_a_table_from_a_frame_or_a_workbook(tmp_path):
    pytest.importorskip("openpyxl")
    expected = read_stage_games(text_file(tmp_path, ROWS))
    frame = pd.read_csv(io.StringIO(ROWS))
    frame.to_excel(tmp_path / "q.xlsx")
    for source in [
        tmp_path / "q.xlsx",
        frame,
        frame.set_axis([7, 3, 9]),
        frame.set_index("state"),
        frame.set_index(["state", "action_1", "action_2"]),
        frame.astype({"q_1": "float32", "visits": "Int64", "state": "category"}),
    ]:
        found = read_stage_games(source)
        assert list(found) == list(expected) and (found.visits == expected.visits).all()
    with pytest.raises(InputError, match="line 3: The cell under 'q_2' is empty"):
        read_stage_games(frame.assign(q_2=[1, np.nan, 2]))


def test_a_game_from_a_frame(tmp_path):
    rows, columns = NAMES["actions"]
    grid = pd.DataFrame(MATRIX, pd.Index(rows, name="Alice"), pd.Index(columns, name="Bob"))
    expected = Game([MATRIX, -MATRIX], **NAMES)
    assert read_game(grid, kind="zero-sum") == expected
    assert read_game(grid.map(lambda x: (np.int64(x), -x))) == expected
    assert read_game(grid.stack().rename("payoff").reset_index(), kind="zero-sum") == expected
    assert read_game(pd.DataFrame(MATRIX), kind="team") == Game([MATRIX, MATRIX])
    for form in "grid", "rows":
        gt.write_game(expected, tmp_path / "game.csv", form)
        assert read_game(pd.read_csv(tmp_path / "game.csv")) == expected
    numbered = ",10,20\n10,1,2\n20,3,4"
    for index in None, 0:
        frame = pd.read_csv(io.StringIO(numbered), index_col=index)
        assert read_game(frame, kind="team") == read_game(
            text_file(tmp_path, numbered), kind="team"
        )
    for source, problem in (pd.DataFrame(), "is empty"), (MATRIX, "a path or a DataFrame"):
        with pytest.raises(InputError, match=problem):
            read_game(source)


def merged(folder, rows, *ranges):
    path = workbook(folder, game=rows)
    book = pytest.importorskip("openpyxl").load_workbook(path)
    for cells in ranges:
        book["game"].merge_cells(cells)
    book.save(path)
    return path


GRID = [["", "L", "R"], ["U", "3, 2", "0, 0"], ["D", "1, 1", "2, 3"]]
BATTLE = [[[3, 0], [1, 2]], [[2, 0], [1, 3]]]
TEXTBOOK = [["", "", "Ben"], ["", *GRID[0]], ["Ann", *GRID[1]], ["", *GRID[2]]]


@pytest.mark.parametrize(
    "rows, ranges, title, players",
    [
        ([["", "Battle"], [], *GRID], ["B1:C1"], "Battle", None),
        ([["Battle"], *(["", *row] for row in GRID)], [], "Battle", None),
        (TEXTBOOK, ["C1:D1", "A3:A4"], "", ["Ann", "Ben"]),
        ([["", "Battle"], *TEXTBOOK], [], "Battle", ["Ann", "Ben"]),
        ([["", "L", "", "R"], ["U", 3, 2, 0, 0], ["D", 1, 1, 2, 3]], ["B1:C1", "D1:E1"], "", None),
    ],
)
def test_a_grid_is_read_as_people_lay_it_out(tmp_path, rows, ranges, title, players):
    game = read_game(merged(tmp_path, rows, *ranges))
    assert game == Game(BATTLE, players=players, actions=[["U", "D"], ["L", "R"]], title=title)
    assert game.title == title


@pytest.mark.parametrize(
    ("rows", "span"),
    [
        (GRID, "B3:C3"),
        (GRID, "A2:A3"),
        ([["a1", "a2", "u1", "u2"], ["U", "L", 1, 1]], "C2:D2"),
        ([["a1", "a2", "payoff", ""], ["U", "L", 1, 1]], "C1:D1"),
    ],
)
def test_an_error_names_the_merge(tmp_path, rows, span):
    with pytest.raises(InputError, match=f"The cells {span} are merged"):
        read_game(merged(tmp_path, rows, span))


def test_the_label_of_a_lone_column_is_no_title(tmp_path):
    game = read_game(text_file(tmp_path, ",L\nU,1\nD,2"), kind="team")
    assert game.actions == (("U", "D"), ("L",))


def test_labels_that_pandas_merged_count_in_each_row(tmp_path):
    pytest.importorskip("openpyxl")
    frame = pd.read_csv(io.StringIO(ROWS))
    frame.set_index(["state", "action_1", "action_2"]).to_excel(tmp_path / "q.xlsx")
    assert list(read_stage_games(tmp_path / "q.xlsx")) == list(read_stage_games(frame))


@pytest.mark.parametrize(
    "rows, words",
    [
        ([[1, 2], [3, 4], ["=A1*2", "=B1*2"]], "formula in A3 of 'game' was saved without"),
        ([[datetime.date(2026, 1, 2)] * 2, [datetime.date(2026, 1, 4), 6]], "is a date"),
    ],
)
def test_a_payoff_that_a_spreadsheet_lost_is_never_dropped(tmp_path, rows, words):
    with pytest.raises(InputError, match=words):
        read_game(workbook(tmp_path, game=rows), kind="team")


def test_a_report_names_the_fault_in_a_grid(tmp_path):
    with pytest.raises(InputError, match="line 3: 'x' is not a pair"):
        gt.write_report(text_file(tmp_path, ",L,R\nU,1 1,2 2\nD,3 3,x"), tmp_path / "page.html")


@pytest.mark.parametrize("value, is_pending", [(6, True), (0, False), (0, True)])
def test_a_formula_gives_its_saved_value_unless_that_is_a_stand_in(tmp_path, value, is_pending):
    path = tmp_path / "saved.xlsx"
    with zipfile.ZipFile(workbook(tmp_path, game=[[1, 2], [3, "=A2*2"]])) as old:
        parts = {name: old.read(name).decode() for name in old.namelist()}
    with zipfile.ZipFile(path, "w") as new:
        for name, text in parts.items():
            computed = re.sub("</f><v ?(/>|></v>)", f"</f><v>{value}</v>", text)
            new.writestr(
                name, computed if is_pending else computed.replace("fullCalcOnLoad", "iterate")
            )
    if is_pending and not value:
        with pytest.raises(InputError, match="formula in B2"):
            read_game(path, kind="team")
    else:
        assert read_game(path, kind="team").payoffs[0, 1, 1] == value
