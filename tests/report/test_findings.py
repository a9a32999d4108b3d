import re
from dataclasses import replace

import numpy as np
import pytest
from report_cases import STAG_HUNT, small_pursuit, stag_hunt_digests, three_classics, trained

from gametools import (
    Game,
    InputError,
    StageGames,
    classic,
    history,
    list_states,
    repeated,
    simulate,
    write_report,
)
from gametools.analysis.selection.words import played_text
from gametools.report.digest import digest, subject_of
from gametools.report.findings import findings
from gametools.report.page import digests_of
from gametools.report.topics import convergence
from gametools.text.numbers import percent_text

pytestmark = pytest.mark.usefixtures("plain")


def text(digests):
    return " ".join(findings(digests))


def playing(run, seed, action):
    """The run, with the stag hunt's true payoffs and both players set on one action."""
    table = run.stage_games
    games = StageGames([STAG_HUNT], visits=np.ones((1, 2, 2), int), actions=table.actions)
    policy = np.eye(2)[[[action, action]]]
    return replace(run, seed=seed, converged_at=5, stage_games=games, policy=policy, tables={})


def test_a_table_is_counted_and_nothing_is_claimed_of_its_learning():
    said = text(digests_of(three_classics()))
    assert "no pure Nash equilibrium in 33% of states, one in 33% and several in 33%" in said
    assert "There is a CoopE in 33% of states" in said
    assert "In the one state with several Nash equilibria" in said
    assert "can miss them all" in said
    assert "is unknown" in said
    assert not {"seed", "converged", "played"} & set(said.split())


def test_equilibria_with_an_untried_deviation_are_not_confirmed():
    games = StageGames([STAG_HUNT], visits=[[[9, 1], [1, 0]]])
    assert "1 pure Nash equilibrium and 1 CoopE" in text(digests_of(games))
    assert "confirmed" not in text(digests_of(games))
    games = StageGames([STAG_HUNT], visits=[[[9, 0], [1, 1]]])
    assert "0 of 2 are confirmed" in text(digests_of(games))


def test_equilibria_that_mix_safely_are_said_to():
    indifferent = Game([[[1, 1], [0, 0]], [[1, 1], [0, 0]]])
    assert "still land on one" in text(digests_of(indifferent))


def test_a_tolerance_turns_near_ties_into_equilibria():
    game = Game([[[1, 0.99]], [[1, 0.99]]])
    assert "has 1 pure Nash equilibrium" in text(digests_of(game))
    assert "has 2 pure Nash equilibria and 2 CoopE" in text(digests_of(game, tol=0.02))


def test_seeds_are_counted_by_what_they_settled_on():
    run = trained("stag-hunt", "independent-q", 0, episodes=10)
    said = text(digests_of([playing(run, seed, int(seed < 3)) for seed in range(4)]))
    assert "3 of 4 seeds play (Hare, Hare), worth 2 to each player. 1 plays (Stag, Stag)," in said
    assert "(Hare, Hare) is a dominated equilibrium. (Stag, Stag) is a CoopE." in said
    assert (
        "is worth 4 to each player, against 2 for (Hare, Hare). 1 of 4 seeds did that well" in said
    )
    # Six of twelve mixed teams earn 200, and six 150. Alone, three seeds earn 200 and one 400.
    assert "earn 175 an episode, against 250 for unmixed teams in that test. The seeds'" in said
    assert "At discount 0, in all 4 seeds play is proved to be a Nash equilibrium" in said


def test_an_exploitable_policy_is_reported_with_its_gain():
    run = trained("stag-hunt", "independent-q", 0, episodes=10)
    stag_against_hare = replace(playing(run, 0, 0), policy=np.eye(2)[None])
    said = text(digests_of(stag_against_hare))
    assert (
        "is 0, and deviating alone would add 2. To gain, Row plays Hare in place of Stag." in said
    )
    assert "The team plays (Stag, Hare), worth (0, 3)." in said


def test_rounding_is_not_called_exploitable():
    run = trained("matching-pennies", "independent-q", episodes=2)
    nearly_even = np.array([[[0.5 + 1e-16, 0.5 - 1e-16], [0.5, 0.5]]])
    assert "is proved to be a Nash equilibrium" in text(
        digests_of(replace(run, policy=nearly_even))
    )


def test_a_table_that_was_never_played_has_no_choices():
    said = text(digests_of(three_classics(visits=np.zeros((3, 2, 2), int))))
    assert said.startswith("There is no played pure Nash equilibrium in 100% of states.")
    assert "a policy" not in said


def test_a_correlated_equilibrium_is_called_one():
    run = playing(trained("stag-hunt", "independent-q", 0, episodes=10), 0, 0)
    coin = replace(run, details={"joint_policy": np.array([[0.5, 0, 0, 0.5]])})
    assert "to be a correlated equilibrium" in text(digests_of(coin))


def test_the_commonest_outcome_comes_with_its_share():
    found = digest(small_pursuit())
    assert f" in {percent_text(found.outcomes['final_play'].max())} of steps" in text([found])


def test_a_policy_that_never_moved_is_not_said_to_have_learned():
    said = text(digests_of(trained("stag-hunt", "independent-q", episodes=10, alpha=0)))
    assert "did not converge within 10 episodes. Play stood still, but" in said


def test_a_policy_that_still_moves_is_told_by_how_much_beside_its_returns():
    run = trained("shapley", "wolf-phc", episodes=20)
    policies = np.array([at.policy[0] for at in history(run) if at.at >= 16])
    moved = np.abs(policies - policies[-1]).sum(axis=2).max() / 2
    said = text(digests_of(run))
    assert run.converged_at is None and "did not converge" not in said
    assert f"still changing: it moved by {percent_text(moved)} in the last fifth" in said
    row, column = run.episodes.returns[14:16].mean(axis=0)
    assert f"{row:.3g} and {column:.3g} before the last fifth of training." in said


@pytest.mark.parametrize("states", [3, 4])
def test_a_seed_that_is_elsewhere_is_accounted_for(states):
    chosen = digest(small_pursuit()).chosen
    here = chosen._replace(busiest={"hall": "A"}, visited=chosen.visited.iloc[[0] * states])
    (said,) = played_text([here, here, here._replace(busiest={"yard": "B"})])
    how = "play never goes there" if states == 3 else "that state is not among the busiest"
    assert f"2 of 3 seeds play (A). In the other seed, {how}." in said


def test_seeds_that_never_converged_are_counted():
    run = small_pursuit()
    times = [20, None, 40]
    said = text(digests_of([replace(run, seed=k, converged_at=t) for k, t in enumerate(times)]))
    assert "2 of 3 seeds converged after 20 to 40 episodes (median of all seeds 40)" in said


def test_only_a_run_that_learned_nothing_is_said_to():
    printed = trained("pursuit-printed", episodes=4, max_steps=1, size=4, hunters=2)
    assert findings([digest(printed)])[0].startswith("Nothing was learned: 0% of the last 4")
    assert "Nothing was learned" not in text([digest(small_pursuit())])


def test_a_run_without_diagnostics_has_no_section_on_settling():
    run = trained("stag-hunt", "independent-q", episodes=2, diagnostics=False)
    assert not convergence.section(subject_of([digest(run)])).blocks
    assert "The equilibria" in convergence.section(subject_of(stag_hunt_digests())).blocks[0].text


def test_fixed_routes_are_set_beside_best_play(monkeypatch):
    runs = [trained("pursuit", seed=seed, size=5, hunters=2, episodes=150) for seed in range(2)]
    lengths = sorted(int(run.episodes.lengths[-1]) for run in runs)
    monkeypatch.delenv("GAMETOOLS_PLAIN")  # So many stage games repay a compile.
    said = findings(digests_of(runs))
    assert f"Each takes one fixed route, of {lengths[0]} to {lengths[1]} steps" in said[2]
    assert "Best play takes 3 steps." in said[2]


def test_runs_of_different_plans_are_refused():
    other = trained("stag-hunt", "independent-q", 7, episodes=10, alpha=0.123)
    with pytest.raises(InputError, match=r"seed 7 .* differs from seed 0"):
        findings([*stag_hunt_digests(), digest(other)])


@pytest.mark.parametrize(
    ("share", "shown"),
    [(0, "0%"), (1e-9, "<0.1%"), (0.004, "0.4%"), (0.5, "50%"), (0.996, "99.6%"), (1, "100%")],
)
def test_a_share_is_never_rounded_to_none_or_all(share, shown):
    assert percent_text(share) == shown


def test_the_gain_curve_of_a_zero_sum_game_is_that_of_each_recorded_policy():
    run = trained("rock-paper-scissors", "wolf-phc", episodes=8)
    curve, payoffs = digest(run).run.gain_curve, classic(run.scenario_name).payoffs
    assert len(curve) > 3
    for checkpoint in history(run):
        row, column = checkpoint.policy[0]
        best = (payoffs[0] @ column).max() + (row @ payoffs[1]).max()
        assert curve[checkpoint.at] == pytest.approx(best / 2, abs=1e-9)
    said = text(digests_of(run))
    assert f"{curve.iloc[0]:.3g} at episode 1" in said
    assert ("did not fall" in said) == (curve.iloc[-1] >= curve.iloc[0])


def test_mixed_play_is_given_with_its_chances():
    run = trained("matching-pennies", "independent-q", episodes=2)
    said = text(digests_of(replace(run, policy=np.array([[[0.3, 0.7], [0.5, 0.5]]]))))
    assert "no CoopE. It has one mixed equilibrium: Row plays Heads (1/2), Tails (1/2);" in said
    assert "Row plays Heads (30%), Tails (70%); Column plays Heads (50%), Tails (50%)." in said


def test_a_gain_over_several_states_is_not_credited_to_one_switch():
    run = simulate(repeated(classic("prisoners-dilemma"), memory=1), "independent-q", steps=200)
    always_cooperate = replace(run, policy=np.ones_like(run.policy) * [1, 0], learner=None)
    assert ", and may switch elsewhere too." in text(digests_of(always_cooperate))


def test_the_note_on_mixed_equilibria_counts_the_states_that_were_solved(tmp_path):
    visits = np.ones((3, 2, 2), int)
    visits[0, 0, 0] = 0
    page = write_report(StageGames([STAG_HUNT] * 3, visits=visits), tmp_path / "page.html")
    assert "untried cells: 1. One was found in 2 of those solved." in page.read_text()


def test_a_better_equilibrium_is_named_even_if_play_is_none():
    run = trained("climbing", "independent-q", episodes=2)
    said = text(digests_of(replace(run, policy=np.eye(3)[[[2, 2]]])))
    assert "The equilibrium (A, A) is worth 11 to each player, against 5 for (C, C)." in said


def test_a_chance_that_has_all_but_died_out_shows_in_no_figure():
    run = trained("stag-hunt", "independent-q", 0, episodes=10)
    said = text(digests_of(replace(run, policy=np.array([[[1e-300, 1], [1, 1e-300]]]))))
    assert "worth (3, 0)" in said and "Column's value is 0," in said and "e-" not in said


def test_a_seed_on_an_equally_good_equilibrium_did_as_well():
    run = trained("penalty", "independent-q", episodes=2)
    runs = [replace(run, seed=k, policy=np.eye(3)[[[k, k]]]) for k in range(3)]
    assert "against 2 for (B, B). 2 of 3 seeds did that well." in text(digests_of(runs))


def test_a_choice_that_no_equilibrium_beats_is_said_to_be_one():
    run, none = trained("stag-hunt", "independent-q", 0, episodes=10), "No other equilibrium pays"
    stag, hare = playing(run, 0, 0), playing(run, 1, 1)
    assert none in text(digests_of(stag)) and none not in text(digests_of([stag, hare]))


def test_two_seeds_that_agree_bear_out_no_theory():
    run = trained("penalty", "independent-q", episodes=2)
    runs = [replace(run, seed=k, policy=np.eye(3)[[[1, 1]]]) for k in range(3)]
    assert "clear fit" not in text(digests_of(runs[:2]))
    assert "That is a clear fit" in text(digests_of(runs))


def test_a_seed_that_never_arrives_is_not_lost_in_the_mean():
    runs = [simulate("grid-game-1", "friend-q", episodes=300, seed=seed) for seed in (0, 1)]
    assert "No episode ends in arrival in 1 of 2 seeds." in text(digests_of(runs))


def test_a_list_of_states_names_their_pure_equilibria():
    said = " ".join(repr(list_states(StageGames.of(classic("stag-hunt")), "equilibria")).split())
    assert "State Pure Nash Pareto" in said and "(Stag, Stag) (Hare, Hare)" in said


def test_a_choice_that_was_never_tried_is_not_misjudged():
    said = text(digests_of(simulate("expedition", episodes=1)))
    assert "Q-table cannot judge the choice, which is partly or wholly untried." in said
    assert "as partly or wholly untried" not in said
    assert re.search(r"(Leader|Member 2) and Member \d can gain too", said)


def test_rivals_on_an_optimal_policy_are_not_said_to_have_missed_it():
    runs = [simulate("tabular", "minimax-q", episodes=100, seed=seed) for seed in (0, 1)]
    said = text(digests_of(runs))
    assert "pure Nash equilibri" in said
    assert "several CoopE" not in said and "No seed ended on" not in said
