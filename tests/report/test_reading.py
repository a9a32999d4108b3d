"""Search, the keyboard, layout and print, in both Chromium and Firefox."""

import re
import shlex
from functools import cache

import numpy as np
import pytest
from report_cases import SEARCHES, comparison, named_table, small_pursuit
from typer.testing import CliRunner

from gametools import Game, StageGames, write_report, write_stage_games
from gametools.cli.app import app
from gametools.report.comparison_page import write_comparison
from gametools.report.layout import Page, Section, Table, write_page
from gametools.report.widgets import explorer

pytestmark = pytest.mark.usefixtures("plain")

SIDE = 24
ACTIONS = [f"Send the northern supply convoy to depot {k} by the old road" for k in range(SIDE)]
SWEEP = [f"independent-q (epsilon=0.25, alpha=0.{k}, delta=0.2)" for k in range(5, 10)]


def large_game(path):
    """Each payoff is its own: 100.000, 100.001 and so on."""
    payoffs = (100_000 + np.arange(SIDE**2).reshape(SIDE, SIDE)) / 1_000
    return write_report(Game([payoffs, payoffs], actions=[ACTIONS] * 2), path)


def long_tables(path):
    """Tables of many lengths, so that their headings fall at many places on a sheet."""
    tables = [
        Table(f"Title {k}.", "", [{"Name": f"Row {k}."}] * rows)
        for k, rows in enumerate([3, 28, 60, 8, 20, 33, 36, 50, 31, 39, 9, 25])
    ]
    sections = [Section(f"Part {k}.", "", tables[k : k + 2]) for k in range(0, len(tables), 2)]
    return write_page(Page("Report", "Tables", "", [], sections), path)


WRITERS = {
    "names": lambda path: write_report(named_table(), path),
    "large": large_game,
    "pursuit": lambda path: write_report(small_pursuit(), path),
    "sweep": lambda path: write_comparison(comparison(**dict.fromkeys(SWEEP, (1, 2))), path),
    "tables": long_tables,
}


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pages")
    return cache(lambda name: WRITERS[name](folder / f"{name}.html"))


def test_search_finds_what_inspect_finds(reader, written):
    reader.open(written("names"))
    assert reader.text("#matches") == "5,000 of 5,000 states"
    for typed, name in SEARCHES.items():
        reader.search(typed)
        reader.press("Enter")
        assert reader.text("#state-name") == name, typed
    reader.search("needle")
    assert "to the needle" in reader.text("#state-list button")


def test_a_reload_keeps_the_state_and_the_search(reader, written):
    reader.open(written("names"))
    reader.search("room 432")
    for key in "ArrowDown", "ArrowDown", "Enter":
        reader.press(key)
    before = [reader.text(part) for part in ("#state-name", "#matches", "[aria-current=true]")]
    assert before[:2] == ["room 4320", "15 of 5,000 states"]
    reader.each("nav a[href='#states']", "node.click() ?? null")
    reader.reload()
    reader.wait()
    assert [reader.text(p) for p in ("#state-name", "#matches", "[aria-current=true]")] == before


def test_the_command_for_a_state_that_is_not_held_finds_it(reader, tmp_path, monkeypatch):
    monkeypatch.setattr(explorer, "MOST_STATES", 2)
    names, visits = ["a", "b", "Zoë's $5 café"], np.array([9, 5, 1]).reshape(3, 1, 1)
    table = tmp_path / "my table.npz"
    write_stage_games(StageGames(np.zeros((3, 2, 1, 1)), visits=visits, states=names), table)
    reader.open(write_report(table, tmp_path / "page.html"))
    reader.search("zoe's $5")
    assert reader.text("#matches") == "0 of 2 states"
    program, *words = shlex.split(reader.text("#search-command"))
    said = CliRunner().invoke(app, words, catch_exceptions=False).stdout
    assert program == "gametools" and f"State 2: {names[2]}" in said


def test_the_list_takes_one_tab_and_keeps_the_focus(reader, written):
    reader.open(written("names"))
    reader.focus("#sort")
    for key in "Tab", "PageDown", "ArrowDown", "Enter":
        reader.press(key)
    assert reader.text("#state-name") == "gate 11"
    assert reader.focused("#state-list [aria-current=true]")
    reader.press("Tab")
    assert reader.focused("#rows")


def test_the_keyboard_reaches_every_cell_and_the_headings_stay_in_view(reader, written):
    reader.open(written("large"))
    reader.focus("#columns")
    for key in "Tab", "Home", "PageUp", "ArrowUp", "ArrowRight":
        reader.press(key)
    assert reader.focused("#heat-map .chosen")
    assert reader.text("#cell-facts").startswith(f"{ACTIONS[12]}, {ACTIONS[1]} pays 100.289 ")
    reader.press("End")
    window, cell = reader.box(".maps .scrolls"), reader.box("#heat-map .chosen")
    top, left = reader.box("#heat-map thead th:last-child"), reader.box("tr:has(.chosen) th")
    assert window["top"] - 1 <= top["top"] < top["bottom"] <= cell["top"] < window["bottom"]
    assert window["left"] - 1 <= left["left"] < left["right"] <= cell["left"] < window["right"]
    reader.press("Tab")
    assert reader.focused(".pure button")
    reader.press("Enter")
    assert reader.focused(".pure button") and "100.575" in reader.text("#heat-map .chosen")


def test_close_payoffs_and_long_names_read_apart(reader, written):
    reader.open(written("large"))
    shown = reader.each("#heat-map td > :first-child", "Number(node.innerText)")
    assert shown == pytest.approx(100 + np.arange(SIDE**2) / 1_000, abs=1e-9)
    headings = reader.each(
        "#heat-map thead span", "[node.innerText, node.scrollWidth - node.clientWidth]"
    )
    assert [(re.findall(r"\d+", text), cut) for text, cut in headings] == [
        ([str(k)], 0) for k in range(SIDE)
    ]


def test_the_believed_and_the_true_game_stand_side_by_side_if_there_is_room(reader, written):
    reader.open(written("pursuit"))
    believed, true = reader.box("#heat-map"), reader.box("#true-map")
    assert believed["right"] < true["left"] and abs(believed["top"] - true["top"]) < 2
    reader.resize(500, 800)
    assert reader.box("#heat-map")["bottom"] < reader.box("#true-map")["top"]


def test_print_has_every_cell_of_a_large_game(reader, written):
    reader.open(written("large"))
    printed = set(re.findall(r"100\.\d{1,3}", " ".join(reader.sheets())))
    assert printed >= {f"{100 + k / 1_000:g}" for k in range(1, SIDE**2)}


def test_print_says_what_it_leaves_out(reader, tmp_path):
    reader.open(write_report(Game([np.arange(60)]), tmp_path / "page.html"))
    assert "Only 50 of 60 rows" in " ".join(reader.sheets())


def test_print_cuts_off_no_name(reader, written):
    reader.open(written("sweep"))
    on_screen = "".join("".join(reader.each("table.data", "node.innerText")).split())
    printed = "".join("".join(reader.sheets()).split())
    printed = printed[printed.index("Score:episodes") :]
    for name in SWEEP:
        assert printed.count(name.replace(" ", "")) >= on_screen.count(name.replace(" ", "")) > 2


def test_print_keeps_each_heading_with_its_table(reader, written):
    reader.open(written("tables"))
    sheets = reader.sheets()
    for k in range(12):
        (sheet,) = (text for text in sheets if f"Title {k}." in text)
        assert f"Row {k}." in sheet and (k % 2 or f"Part {k}." in sheet)
