import nashpy
import numpy as np
import pytest

import gametools as gt
from gametools import regret, select, selection
from gametools.analysis.selection.basins import basins
from gametools.solvers.selection.replicator import replicator_ends

pytestmark = pytest.mark.usefixtures("plain")

STAG_HUNT = gt.Game([[[4, 0], [3, 3]], [[4, 3], [0, 3]]])


def only_row(game, policy, **options):
    return selection(game, policy, **options).states.iloc[0]


@pytest.mark.parametrize(
    ("game", "policy", "outcome", "marks"),
    [
        (STAG_HUNT, [0, 0], "coope", {"nash", "coope", "payoff_dominant"}),
        (STAG_HUNT, [1, 1], "dominated", {"nash", "dominated", "risk_dominant"}),
        (STAG_HUNT, [0, 1], "no equilibrium", set()),
        (STAG_HUNT, [[0.75, 0.25]] * 2, "mixed equilibrium", set()),
        (STAG_HUNT, [[0.5, 0.5]] * 2, "undecided", set()),
        (STAG_HUNT, np.eye(2) / 2, "mixed equilibrium", set()),
        (
            gt.Game([np.diag([3, 2]), np.diag([2, 3])]),
            [0, 0],
            "undominated",
            {"nash", "risk_dominant"},
        ),
        (gt.Game(STAG_HUNT.payoffs, visits=[[0, 1], [1, 1]]), [0, 0], "untried", set()),
    ],
)
def test_outcomes_by_construction(game, policy, outcome, marks):
    row = only_row(game, policy)
    names = "nash", "coope", "payoff_dominant", "risk_dominant", "dominated"
    assert (row["outcome"], {name for name in names if row[name]}) == (outcome, marks)


@pytest.mark.parametrize("offset", [1e12, 2**60, -(10**30)])
def test_a_large_constant_changes_no_verdict(offset):
    game = gt.Game(
        [[[x + offset for x in row] for row in own] for own in STAG_HUNT.payoffs.tolist()]
    )
    for policy in [0, 0], [1, 1], [0, 1], [[0.5, 0.5]] * 2, [[0.75, 0.25]] * 2:
        assert only_row(game, policy).equals(only_row(STAG_HUNT, policy))


def test_replicator_basins_survive_a_large_constant():
    shifted = gt.Game(STAG_HUNT.payoffs.astype(object) + 10**30)
    assert basins(shifted).equals(basins(STAG_HUNT))


def test_a_forbidden_action_hides_no_regret():
    own = np.array([[3, 0, -1e12], [3.5, 0.5, -1e12], [-1e12] * 3])
    assert only_row(gt.Game([own, own.T]), [[0.5, 0.5, 0]] * 2)["regret"] == 0.25


def test_a_random_choice_among_coope_is_called_that():
    either = gt.Game([[[1, 1], [0, 0]]] * 2)
    assert only_row(either, [[0.99, 0.01], [0.5, 0.5]])["outcome"] == "mixes among CoopE"
    assert only_row(either, [[0.8, 0.2], [0.5, 0.5]])["outcome"] == "undecided"


def test_a_pure_choice_that_just_misses_is_no_mixed_equilibrium():
    assert only_row(gt.Game([[0, 1, 1 + 1e-12]]), [1])["outcome"] == "no equilibrium"


def test_a_tolerance_on_dominance_is_exact():
    game = gt.Game([np.diag([0.3, 0.4])] * 2)
    assert only_row(game, [0, 0], tol=0.1)["payoff_dominant"]
    assert only_row(game, [0, 0], tol=0.09)["dominated"]


def test_random_play_over_untried_ties_is_called_untried():
    game = gt.Game(np.zeros((2, 2, 2)), visits=[[1, 0], [0, 0]])
    assert only_row(game, [[0.5, 0.5]] * 2)["outcome"] == "untried"


def test_an_untried_cell_takes_no_mark_and_leaves_the_verdict_unconfirmed():
    game = gt.Game(STAG_HUNT.payoffs, visits=[[0, 1], [1, 1]])
    assert only_row(game, [1, 1])[["outcome", "confirmed"]].tolist() == ["coope", False]
    costs = gt.Game((game.payoffs - 10) * [[1, 0], [1, 1]], visits=[[1, 0], [1, 1]])
    assert only_row(costs, [1, 1])[["nash", "regret"]].tolist() == [True, 0]


def test_a_gap_within_the_tolerance_dominates_nothing():
    assert only_row(STAG_HUNT, [1, 1], tol=1)["outcome"] == "coope"


def test_straying_from_the_only_equilibrium_is_no_miscoordination():
    row = only_row(gt.classic("prisoners-dilemma"), [[0.5, 0.5]] * 2)
    assert (row["on_equilibrium"], row["miscoordination"]) == (0.25, 0)
    row = only_row(gt.classic("coordination"), [[0.75, 0.25]] * 2)
    assert (row["on_equilibrium"], row["miscoordination"]) == (0.625, 0.375)


@pytest.mark.parametrize("shape", [(3, 4), (2, 3, 2), (3,)])
def test_agrees_with_the_exact_solvers(shape):
    rng, count = np.random.default_rng(0), 50
    legal = [(rng.random((count, own)) < 0.8) | (np.arange(own) == 0) for own in shape]
    games = gt.StageGames(rng.integers(0, 5, (count, len(shape), *shape)) / 10, legal)
    found = [np.argwhere(mask) for mask in gt.pure_nash(games)]
    picks = [rng.choice(own) if len(own) else np.zeros(len(shape), int) for own in found]
    table = selection(games, list(np.transpose(picks))).states
    rules = {"payoff-dominance": table["payoff_dominant"], "risk-dominance": table["risk_dominant"]}
    rules["undominated"] = table["nash"] & ~table["dominated"]
    for state, (game, among, pick) in enumerate(zip(games, found, picks, strict=True)):
        for rule, marks in rules.items():
            rivals = gt.nash(game) if rule != "risk-dominance" else among
            chosen = [
                [list(own).index(1) for own in one.strategies]
                for one in select(game, rule, rivals)
                if one.is_pure
            ]
            if table["among"][state] == "pure":
                chosen = among[list(select(game, rule, among).chosen)].tolist()
            assert marks[state] == (pick.tolist() in chosen), (state, rule)

    mixed = [mask * rng.random(mask.shape) for mask in legal]
    mixed = [own / own.sum(axis=1, keepdims=True) for own in mixed]
    exact = [regret(game, [own[k] for own in mixed]).largest for k, game in enumerate(games)]
    assert selection(games, mixed).states["regret"].tolist() == pytest.approx(exact)


def test_a_table_with_visits_is_judged_by_what_was_played():
    visits = [[[27, 1], [1, 1]], [[0, 0], [0, 10]], [[0, 0], [0, 0]]]
    result = selection(gt.StageGames([STAG_HUNT.payoffs] * 3, visits=visits))
    assert result.states["outcome"].tolist() == ["coope", "coope", "untried"]
    assert result.outcomes.loc["coope"].tolist() == [1, 2 / 3]
    assert (result.outcome, result.summary()["coope"]) == ("coope", 1)


def test_a_large_table_says_which_states_it_covers(monkeypatch):
    monkeypatch.setattr("gametools.analysis.selection.MOST_PAYOFFS", 8)
    games = gt.StageGames([STAG_HUNT.payoffs] * 2, visits=[np.ones((2, 2)), np.full((2, 2), 3)])
    result = selection(games)
    assert (result.states.index.tolist(), result.covered) == ([1], 0.75)
    assert "analysed hold 75% of all visits" in " ".join(repr(result).split())
    assert selection(games, states=[0, 1]).covered == 1


def test_the_expedition_ends_on_the_managers_target():
    run = gt.simulate("expedition", episodes=800)
    result = selection(run)
    assert result.states["coopes"].tolist() == [3, 1, 0]
    assert (result.summary()["guided_states"], result.summary()["on_target"]) == (1, 1)
    run.details["target"][0] = (run.details["target"][0] + 13) % 39
    assert selection(run).summary()["on_target"] == 0


@pytest.mark.parametrize(
    ("policy", "message"),
    [
        (None, "Give a policy"),
        ([0], "each of 2 players"),
        ([0, 2], "only 2"),
        ([[0.5, 0.6], 0], "sum"),
        (np.ones(3), "must have the shape"),
        ([1, 0], "illegal action 1"),
    ],
)
def test_bad_policies_are_refused(policy, message):
    with pytest.raises(gt.InputError, match=message):
        selection(gt.Game(STAG_HUNT.payoffs, legal=[[True, False], [True, True]]), policy)


def test_basins_of_the_stag_hunt():
    # x^3 (1 - x) / (y^3 (1 - y)) is constant on paths, so the border is the other branch through
    # (3/4, 3/4) of x^3 (1 - x) = y^3 (1 - y).
    x, y = np.meshgrid(*[np.linspace(0, 1, 1000)] * 2)
    high, low = np.maximum(x, y), np.minimum(x, y)
    stag = (low > 0.75) | ((high > 0.75) & (high**3 * (1 - high) < low**3 * (1 - low)))
    table = selection(STAG_HUNT, [[0.5, 0.5], [1, 0]]).basins()
    assert table["best_response"].tolist() == [0.5, 0.5, 0]
    assert table["replicator"].tolist() == pytest.approx(
        [stag.mean(), 1 - stag.mean(), 0], abs=0.06
    )
    assert table["learned"].tolist() == [0.5, 0, 0.5]


def test_three_players_have_no_replicator_basins():
    table = basins(gt.classic("jordans-pennies"))
    assert table["cells"].tolist() == [6, 2]
    assert table["best_response"].tolist() == pytest.approx([1, 0])
    assert "replicator" not in table


@pytest.mark.filterwarnings("error")
def test_replicator_paths_that_cycle_count_for_their_cycle():
    assert basins(gt.classic("matching-pennies"))["replicator"].tolist() == [1, 0]
    # These paths near the boundary so fast that a probability soon rounds to zero.
    table = basins(gt.classic("shapley"))
    assert table["cells"].tolist() == [6, 3]
    assert table["replicator"][0] > 0.9


@pytest.mark.parametrize("seed", range(3))
def test_replicator_paths_end_where_nashpy_ends_them(seed):
    payoffs = np.random.default_rng(seed).random((2, 3, 4))
    payoffs[:, 0, 0] = payoffs[:, 1, 1] = 1
    payoffs[:, 2, 2] = 0
    rng, dynamics = (
        np.random.default_rng(0),
        nashpy.Game(*payoffs + 1).asymmetric_replicator_dynamics,
    )
    for end in replicator_ends(gt.Game(payoffs), 0, 5):
        start = rng.dirichlet(np.ones(3)), rng.dirichlet(np.ones(4))
        rows, columns = dynamics(*start, np.linspace(0, 1000, 201))
        assert end == pytest.approx(np.outer(rows[-1], columns[-1]), abs=1e-4)


def test_a_cycling_path_keeps_to_its_orbit():
    # In matching pennies, the product of all four probabilities is constant on a path.
    starts = np.random.default_rng(0).dirichlet([1, 1], (20, 2))
    ends = replicator_ends(gt.classic("matching-pennies"), 0, 20)
    assert ends[:, 0, 0] * ends[:, 1, 1] == pytest.approx(starts.prod(axis=(1, 2)), rel=1e-3)


def test_the_verdict_on_untried_play_is_a_plain_sentence():
    game = gt.Game(STAG_HUNT.payoffs, visits=[[1, 0], [0, 1]])
    assert "plays (0, 1). That is partly" in selection(game, [0, 1]).verdict(0)
