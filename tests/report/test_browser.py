"""The pages, driven in headless Chromium as a reader would use them."""

from dataclasses import replace

import numpy as np
import pytest
from browsers import Chromium
from report_cases import HOSTILE, Corridor, awkward_table, comparison, small_pursuit, trained

from gametools import (
    Game,
    MarkovGame,
    StageGames,
    audit,
    classic,
    coope,
    history,
    pareto,
    pure_nash,
    simulate,
    write_report,
)
from gametools.report.comparison_page import write_comparison
from gametools.simulation.play.replay import greedy_path

playwright = pytest.importorskip("playwright.sync_api")
pytestmark = pytest.mark.usefixtures("plain")


@pytest.fixture
def show(page, tmp_path):
    def opened(source, write=write_report):
        Chromium(page).open(write(source, tmp_path / "page.html"))
        return page

    return opened


def cells(page):
    """The payoffs and marks in each cell of the heat map, row by row."""
    return [text.split() for text in page.locator("#heat-map td").all_inner_texts()]


def test_a_state_named_like_the_end_of_a_script_can_be_found_and_read(show):
    games = awkward_table()
    page = show(games)
    assert page.locator("#state-list button").count() == 4
    page.fill("#search", "</SCRIPT>")
    assert page.inner_text("#matches") == "2 of 4 states"
    page.click("#state-list button[value='0']")
    assert page.inner_text("#state-name") == "</script>"

    page.select_option("#rows", label="Cy")
    page.select_option("#columns", index=0)
    page.locator("#fixed select").nth(1).select_option(label="y")
    game = games[0]
    masks = {"N": pure_nash(game), "P": pareto(game), "C": coope(game)}
    for shown, (row, column) in zip(cells(page), np.ndindex(4, 2), strict=True):
        marks = "".join(letter for letter, mask in masks.items() if mask[column, 1, row])
        assert shown == [*map(str, game.payoffs[[2, 0], column, 1, row]), *marks.split()]
    assert page.locator("#heat-map .untried").count() == (~game.played[:, 1]).sum()

    page.locator("#overview button").first.click()
    page.click("#state-list button[value='1']")
    assert page.inner_text("#state-name") == HOSTILE
    page.select_option("#columns", index=1)
    assert len(cells(page)) == 4 * 2 and "Illegal actions are left out" in page.inner_text(".main")


def test_states_sort_by_their_equilibria(show):
    q = np.zeros((3, 2, 3, 3))
    q[0, :, 0, :] += 1
    q[0, :, :, 0] += 1
    q[2] = np.eye(3)
    page = show(StageGames(q, states=["one", "nine", "three"]))
    page.select_option("#sort", label="Most pure Nash equilibria")
    names = [text.split()[0] for text in page.locator("#state-list button").all_inner_texts()]
    assert names == ["nine", "three", "one"]
    page.fill("#search", "no such state")
    assert page.inner_text("#matches") == "0 of 3 states"


def test_the_replay_leads_to_a_state_and_the_slider_to_its_past(show):
    run = small_pursuit()
    page, path = show(run), greedy_path(run)
    assert page.inner_text("#replay-count").startswith("Step 1 ")
    assert page.inner_text("#replay-state") == run.stage_games.name(path.moments[0].state)
    page.click("#replay-play")
    playwright.expect(page.locator("#replay-count")).not_to_contain_text("Step 1 ")

    page.fill("#replay-step", "0")
    page.click("#replay-open")
    assert page.inner_text("#state-name") == page.inner_text("#replay-state")
    final = cells(page)
    page.fill("#time", "0")
    at = int(page.inner_text("#time-text").split()[1])
    then = next(checkpoint for checkpoint in history(run) if checkpoint.at == at)
    game = then.games[then.states.tolist().index(path.moments[0].state)]
    shown = [float(cell[0]) for cell in cells(page)]
    assert shown == pytest.approx(game.payoffs[0].ravel(), rel=0.05)
    assert cells(page) != final
    assert at == history(run).at[0]
    assert page.inner_text("#verdict").startswith(f"After {at} episode")
    assert "At the end of training: Judged" in page.inner_text("#verdict")


def test_balancing_is_replayed_and_its_shared_visits_are_explained(show):
    page = show(trained("ball-wind", "action-prediction", steps=30, physics="rolling"))
    assert page.locator("#replay-scene .piece").count() == 5
    assert "states that look the same to them" in page.inner_text(".main")


def test_a_large_game_opens_at_its_equilibrium(show):
    ranks = np.add.outer(np.arange(20), np.arange(20))
    page = show(Game([ranks, ranks]))
    page.evaluate("document.querySelector('.maps').scrollIntoView()")
    playwright.expect(page.locator("#heat-map .chosen")).to_be_in_viewport()
    assert page.inner_text("#heat-map .chosen").split() == ["38", "NPC"]


def test_one_player_gets_one_column(show):
    page = show(Game([[1, 3, 2]]))
    assert cells(page) == [["1"], ["3", "NPC"], ["2"]]


def test_a_comparison_shows_its_labels_as_text(show):
    page = show(comparison(**{HOSTILE: [1, 2], "b": [3, None]}), write_comparison)
    assert HOSTILE in page.inner_text("h1")
    assert page.locator(".chart svg").count() == 2


def test_the_ring_is_followed_into_another_slice_as_time_goes_back(show):
    page, places = show(trained("expedition", episodes=60)), set()
    for time in range(int(page.get_attribute("#time", "max")) + 1):
        page.fill("#time", str(time))
        if "none has a ring" not in page.inner_text("#likeliest"):
            assert page.locator("#heat-map .likeliest.chosen").count() == 1
            places.add(page.locator("#fixed select").last.input_value())
    assert len(places) > 1


def test_the_list_of_equilibria_marks_the_coope_and_puts_it_first(show):
    page = show(Game([[[2, 3], [0, 4]], [[2, 0], [3, 4]]]))
    marks = [text.split()[0] for text in page.locator("#equilibria button").all_inner_texts()]
    assert marks == ["NPC", "N"]


def test_mixed_play_has_every_name_and_number_and_a_zero_sum_game_has_colours(show):
    run = trained("rock-paper-scissors", "wolf-phc", episodes=8)
    page = show(replace(run, policy=np.array([[[0.004, 0.1, 0.896], [1 / 3] * 3]])))
    shown = " ".join(page.locator(".chances").first.inner_text().split())
    assert shown == "Row Rock 0.4% Paper 10% Scissors 90%"
    assert "Row plays Rock (1/3), Paper (1/3)" in page.inner_text("#true-equilibria")
    colours = Chromium(page).each("#true-map td", "node.style.background")
    assert len(set(colours)) == 3


def test_the_list_says_that_a_state_has_only_a_mixed_equilibrium(show):
    page = show(StageGames([classic(name).payoffs for name in ("matching-pennies", "chicken")]))
    assert "1 mixed Nash, no pure" in page.inner_text("#state-list button[value='0']")


def test_a_picture_is_shown_and_runs_no_script(show):
    class Drawn(Corridor):
        def picture(self, state):
            script = "<script>parent.injected = 1</script>"
            return HOSTILE if state[1] else f"<svg width='7' height='7'>{script}</svg>"

    page = show(trained(Drawn(), "independent-q"))
    assert Chromium(page).each("#replay-picture img", "node.naturalWidth") == [7]
    page.fill("#replay-step", "3")
    assert page.inner_text("#replay-picture") == HOSTILE
    assert page.inner_text("#replay-events") == "Escape."


def test_a_link_to_a_missing_state_says_so_and_back_restores_the_state(show):
    page = show(StageGames(np.zeros((3, 2, 1, 1)), states=["a", "b", "c"]))
    page.goto(f"{page.url}?state=7")
    playwright.expect(page.locator("#not-held")).to_contain_text("does not hold state 7")
    page.click("#state-list button[value='1']")
    page.click("nav a[href='#states']")
    page.click("#state-list button[value='2']")
    page.go_back()
    playwright.expect(page.locator("#state-name")).to_have_text("b")
    assert page.locator("#not-held").is_hidden()


def test_paper_gets_every_slice_of_a_small_game(show):
    page = show(classic("volunteers-dilemma"))
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    assert page.locator(".printed h4").count() == 2
    assert page.locator(".printed td").count() == 8


def test_the_true_panel_is_the_one_that_the_verdict_rests_on(show):
    # Only (1, 1) twice pays. After a first (1, 1), the team's own policy would throw that away.
    moves, rewards = np.zeros((3, 2, 2, 3)), np.zeros((3, 2, 2, 2))
    moves[..., 2], moves[0, 1, 1] = 1, [0, 1, 0]
    rewards[0, :, 0, 0], rewards[1, :, 1, 1] = 1, 8
    model = MarkovGame(moves, rewards, 0.5, terminal=[2], start=0)
    run = simulate(model, "independent-q", episodes=40, epsilon=1)
    page = show(replace(run, policy=np.ones_like(run.policy) * [1, 0], learner=None))
    assert "(1, 1) is worth 4 to each player, against 1 for (0, 0)" in page.inner_text("#verdict")
    shown = [text.split() for text in page.locator("#true-map td").all_inner_texts()]
    assert (shown[0], shown[3]) == (["1", "N"], ["4", "NPC"])


def test_a_player_whose_turn_it_is_not_waits(show):
    pytest.importorskip("pyspiel")
    found = audit("openspiel:nim(pile_sizes=1;2)", "uniform")
    page = show(found)
    assert page.locator("#heat-map th[scope=col]").all_inner_texts() == ["waits"]
    assert "Believed" not in page.inner_text("#explorer") and page.is_hidden("#true-panel")
    assert len(cells(page)) == 3  # One from the first pile, or one or two from the second.
    assert all("waits" in choice for choice in found.selection.states["actions"] if choice)


def test_a_phone_keeps_a_row_s_label_in_view(show):
    page = show(comparison(**{f"independent_q_{k}": [1, 2] for k in range(4)}), write_comparison)
    page.set_viewport_size({"width": 360, "height": 700})
    table = page.locator(".scrolls").nth(1)
    assert table.evaluate("node => (node.scrollLeft = 999) && node.scrollLeft") > 0
    assert table.locator("td").first.bounding_box()["x"] == table.bounding_box()["x"]


def test_a_phone_shows_the_gain_beside_short_labels(show):
    pytest.importorskip("pyspiel")
    page = show(audit("openspiel:nim(pile_sizes=1;2)", "uniform"))
    page.set_viewport_size({"width": 360, "height": 700})
    table = page.locator("#where .scrolls")
    assert table.locator("th").last.inner_text() == "Gain"
    assert table.evaluate("node => node.scrollWidth <= node.clientWidth")
