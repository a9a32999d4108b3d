from dataclasses import replace

import numpy as np
import pytest
from pure_oracle import SHAPES, brute_force, sparse_games

import gametools as gt
from gametools import verify
from gametools.analysis import theorem_figures
from gametools.analysis.claims import markov
from gametools.analysis.claims.definitions import Facts
from gametools.analysis.claims.games import census_games, families
from gametools.analysis.theorems import verify_generated
from gametools.solvers.pure import coope, nash, pareto

DILEMMA = gt.Game([[[3, 0], [5, 1]], [[3, 5], [0, 1]]])
FALSE_CLAIMS = {"theorem-1-literal", "converse", "interchangeable"}


def refuted(findings):
    return {finding.claim for finding in findings if finding.verdict == "refuted"}


def tallies(result):
    return [(one.games, one.hypothesis, one.conclusion) for one in result.claims + result.solvers]


def test_the_census():
    assert theorem_figures.census().to_numpy().tolist() == [
        ["Ties allowed", 5625, 2503, 187, 735, 2964],
        ["Strict", 576, 144, 0, 144, 432],
    ]


@pytest.mark.parametrize("shape", SHAPES[:-1])
def test_the_definitions_match_brute_force(shape):
    games = sparse_games(np.random.default_rng(0), 12, shape, masked=True)
    facts, truths = Facts(games), [brute_force(game) for game in games]
    for concept in ("pure_nash", "pareto", "coope"):
        assert np.array_equal(getattr(facts, concept), [one[concept].ravel() for one in truths])


def test_just_the_false_claims_are_refuted_each_by_a_file_that_refutes_it(tmp_path):
    result = verify(pair for pair in families(100, np.random.default_rng(0)) if len(pair[1]) < 6000)
    assert refuted(result.claims + result.solvers) == FALSE_CLAIMS
    assert all(finding.hypothesis for finding in result.claims)
    for claim, file in result.write_counterexamples(tmp_path).items():
        assert gt.read_game(file).shape == (2, 2)
        assert verify(gt.read_game(file))[claim].verdict == "refuted"


def test_the_prisoners_dilemma_refutes_the_literal_reading_alone():
    for game in (DILEMMA, gt.Game(DILEMMA.payoffs.astype(object) + 10**400)):
        result = verify(game)
        assert refuted(result.claims + result.solvers) == {"theorem-1-literal"}
        assert result["theorem-1-strong"].verdict == "untested"


@pytest.mark.parametrize(
    ("module", "name", "claim"),
    [
        (nash, "nash_masks", "solver-pure-nash"),
        (pareto, "pareto_masks", "solver-pareto"),
        (coope, "coope_masks", "solver-coope"),
    ],
)
def test_a_solver_that_misses_ties_is_caught(module, name, claim, monkeypatch):
    right = getattr(module, name)

    def missing_ties(payoffs, tols, large):
        return right(payoffs + np.arange(4).reshape(2, 2) * 1e-9, tols, large=large)

    monkeypatch.setattr(module, name, missing_ties)
    result = verify(census_games()["Ties allowed"])
    assert not result.solvers_agree
    assert refuted(result.solvers) == {claim}
    assert refuted(result.claims) == FALSE_CLAIMS


def test_the_true_claims_fail_under_a_wrong_definition(monkeypatch):
    monkeypatch.setattr(Facts, "coope", Facts.best_for_one)
    result = verify(census_games()["Strict"])
    assert refuted(result.claims) >= {
        "theorem-2",
        "coope-is-nash",
        "coope-is-best",
        "coope-is-pareto",
    }


@pytest.mark.parametrize(("shape", "masked"), [((2, 2), False), ((3, 2), True), ((2, 2, 2), True)])
def test_checking_each_pattern_once_gives_the_counts_of_every_state(shape, masked):
    games = sparse_games(np.random.default_rng(1), 4000, shape, masked=masked, initial=0.1)
    games.store = replace(games.store, q=np.clip(games.store.q, 0, 0.2))
    sparse, dense = verify(games), verify(games.take(slice(None)))
    assert sparse.coverage.examined[0] < dense.coverage.examined[0] == 4000
    assert tallies(sparse) == tallies(dense)


def test_the_laws_of_random_games_and_the_cost_of_search():
    laws = theorem_figures.random_game_laws(2000, np.random.default_rng(0))
    assert laws.consistent.all()
    assert (laws.high - laws.low).max() < 0.2
    assert theorem_figures.search_cost().decisive_payoffs.tolist() == [8, 24, 64, 160, 384]


def test_a_coope_policy_is_safe_in_the_markov_game_and_the_fallback_is_not():
    safe, control = markov.markov_results(6, np.random.default_rng(0))
    assert (safe.games, safe.hypothesis, safe.conclusion) == (18, 12, 12)
    assert (control.hypothesis, control.verdict) == (6, "refuted")
    game = control.counterexample
    assert not gt.pure_nash(game).flat[game.payoffs.sum(axis=0).argmax()]


@pytest.mark.parametrize("scales", [(1, 1), (1e-12, 1e-12), (1e12, 1e-9)])
def test_a_planted_coope_is_found_at_any_scale_with_its_ties(plain, scales):
    model = list(markov.markov_games(1, np.random.default_rng(0)))[2]
    # Its stage games are known: they are those whose values are each player's best.
    q = gt.value_iteration(model, "friend").stage_games.q
    planted = verify(gt.StageGames(q.round(7)))
    result = verify(
        gt.MarkovGame(model.transitions, model.rewards * np.reshape(scales, (2, 1, 1)), 0.8)
    )
    assert planted["theorem-2"].hypothesis and tallies(result)[:9] == tallies(planted)[:9]
    assert [one.verdict for one in result.claims[9:]] == ["held", "untested"]


@pytest.mark.parametrize("discount", [0.5, 0.999999999])
def test_a_tiny_temptation_shows_beside_a_huge_penalty_and_large_values(plain, discount):
    own = np.array([[3, 0, 0], [3 + 1e-8, 1, 0], [-1e13] * 3])
    result = verify(gt.MarkovGame(np.ones((1, 3, 3, 1)), [[own, own.T]], discount))
    assert [one.verdict for one in result.claims[9:]] == ["untested", "refuted"]
    assert "no CoopE in 1 of 1 stage game" in result.note
    assert ("did not converge" in result.note) == (discount > 0.9)


def test_a_prize_beyond_the_reach_of_value_iteration_is_found(plain, monkeypatch):
    monkeypatch.setattr(markov, "_MOST_ITERATIONS", 3)
    following = np.stack([np.full(9, 8), np.r_[1:9, 8]], axis=1)[..., None]
    rewards = np.zeros((9, 2, 2, 1))
    rewards[:, 0, 0], rewards[7, :, 1] = 1, 10
    result = verify(gt.MarkovGame(np.eye(9)[following], rewards, terminal=[8]))
    assert result["markov-coope"].verdict == "held"
    assert "did not converge in 3 iterations" in result.note


def test_a_game_with_no_fixed_point_is_untested_and_says_why(plain):
    result = verify(gt.MarkovGame(np.ones((1, 2, 2, 1)), [DILEMMA.payoffs], 1))
    assert {one.verdict for one in result.claims} == {"untested"}
    assert "did not converge" in result.note and "rewards go on for ever" in result.note


def test_a_scenario_its_game_and_its_file_get_one_answer(plain, tmp_path):
    model = gt.markov_game("grid-game-1", random_starts=True)
    gt.write_markov_game(model, tmp_path / "grid.json")
    results = (
        verify("grid-game-1", random_starts=True),
        verify(model),
        verify(tmp_path / "grid.json"),
    )
    assert len({repr(result) for result in results}) == 1
    assert results[0].to_pandas().loc["coope-is-nash", "games"] == (~model.terminal).sum()
    assert "markov-fallback refuted 1 of 1 0" in " ".join(repr(results[0]).split())
    game = results[0]["markov-fallback"].counterexample
    assert not gt.pure_nash(game).flat[game.payoffs.sum(axis=0).argmax()]
    with pytest.raises(gt.InputError, match="setting of a scenario"):
        verify(model.stage_games(np.zeros((len(model), 2))), recall=1)


def test_a_users_file_is_never_overwritten(tmp_path):
    (tmp_path / "theorem-1-literal.nfg").write_text("mine")
    for _ in range(2):
        files = verify(DILEMMA).write_counterexamples(tmp_path)
        assert files == {"theorem-1-literal": tmp_path / "theorem-1-literal-2.nfg"}
    assert (tmp_path / "theorem-1-literal.nfg").read_text() == "mine"


def test_bad_input_is_refused():
    with pytest.raises(gt.InputError, match="up to 10,000"):
        verify(gt.Game(np.zeros((2, 101, 100))))
    with pytest.raises(gt.InputError, match="takes a Game"):
        verify(np.zeros((3, 2, 2, 2)))
    with pytest.raises(gt.InputError, match="samples"):
        verify_generated(samples=0)
    with pytest.raises(gt.InputError, match="seed"):
        verify_generated(seed=-1)


def test_a_run_is_verified_with_its_checkpoints(plain):
    run = gt.simulate("expedition", episodes=4)
    labels = verify(run).coverage["table"].tolist()
    assert labels == [*(f"seed 0 at {at} episodes" for at in range(1, 5)), "seed 0"]
    with pytest.raises(gt.InputError, match="a Run"):
        verify(None)
