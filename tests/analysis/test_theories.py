"""Theories against seeds, on runs whose choices are set by hand."""

from dataclasses import replace

import numpy as np
import pytest

import gametools as gt
from gametools.analysis.seeds.subject import Subject
from gametools.report.digest import digest
from gametools.report.findings import findings
from gametools.report.topics.theories import section
from gametools.solvers.selection.theories import THEORIES, predictions
from gametools.studies.papers.coordination_games import FAMILIES, coordination_game

pytestmark = pytest.mark.usefixtures("plain")


def choosing(scenario, actions):
    """A seed for each action, in which every player takes it."""
    run = gt.simulate(scenario, "independent-q", steps=20)
    plays = np.eye(run.policy.shape[2])
    return [
        replace(run, seed=seed, policy=np.ones_like(run.policy) * plays[action])
        for seed, action in enumerate(actions)
    ]


@pytest.mark.parametrize("family", FAMILIES)
def test_a_prediction_is_what_its_rule_selects(family):
    for seed in range(4):
        game = coordination_game(family, seed)
        assert np.array_equal(gt.pure_nash(game), np.eye(3))
        for theory, found in predictions(game).items():
            chosen = gt.select(game, theory, among=gt.pure_nash(game))
            assert [[own[0] for own in e.supports] for e in chosen] == np.argwhere(
                found.cells
            ).tolist()
            assert found.chance == pytest.approx(len(chosen) / 3)


def test_the_theory_that_the_seeds_follow_is_named():
    fit = gt.analyze(choosing("stag-hunt", [0] * 9 + [1])).selection.theories()
    assert fit.states["seeds"].tolist() == [9, 1, 1, 1, 1, 1]
    assert fit.overall["fits"].tolist() == [True] + [False] * 5
    assert fit.choices[["choice", "seeds"]].values.tolist()[0] == ["(Stag, Stag)", 9]
    assert fit.sentence.startswith("Best-paying predicted 90% of the choices. That is a clear")
    assert "over 10 seeds its 95% interval is 60% to 98%" in fit.sentence


@pytest.mark.parametrize(
    ("scenario", "actions", "words"),
    [
        ("stag-hunt", [0, 0, 1], "predicted 67% of the choices. That is no clear fit"),
        ("stag-hunt", [0, 0], "With only 2 seeds, that may be luck."),
        ("stag-hunt", [0, 1], "more often than chance"),
        ("coordination", [0] * 8, "more often than chance"),  # Naming every one predicts nothing.
        ("prisoners-dilemma", [1, 1], "No state has several pure equilibria"),
    ],
)
def test_weak_evidence_names_no_theory(scenario, actions, words):
    assert words in gt.analyze(choosing(scenario, actions)).selection.theories().sentence


def test_a_mixed_prediction_is_met_only_by_mixed_play():
    found = predictions(gt.classic("coordination"))["logit"]
    assert found.agrees(np.full((2, 2), 0.25)) and not found.agrees(np.diag([1.0, 0]))


def test_the_report_has_the_sentence_and_a_row_for_each_theory(tmp_path):
    gt.write_report(choosing("stag-hunt", [1] * 5), tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text()
    assert "and stochastic stability predicted every choice. That is a clear fit" in page
    assert all(name.capitalize() in page for name in THEORIES.values())


def test_a_few_seeds_that_fit_no_theory_make_no_headline():
    found = findings([digest(run) for run in choosing("stag-hunt", [0, 1])])
    assert found and not any("theory" in sentence for sentence in found)


def test_a_wrong_mixed_prediction_counts_against_its_theory():
    # All agree in two states. In the third, only logit and tracing are wrong.
    fit = gt.analyze(choosing("stag-hunt", [1] * 4)).selection.theories()
    (agreed,) = fit.contested
    game = gt.classic("coordination")
    tied = agreed._replace(key=-1, game=game, predictions=predictions(game))
    fit = replace(fit, contested=(agreed, agreed, tied))
    assert fit.overall.loc["logit", "chance"] == pytest.approx((1 / 2 + 1 / 2 + 1 / 3) / 3)
    assert fit.sentence.startswith("Risk dominance, alpha-rank and stochastic stability predicted")


def test_the_report_shows_two_contested_states_of_many():
    model = gt.repeated(gt.classic("stag-hunt"), memory=1)
    run = gt.simulate(model, "independent-q", steps=200)
    run = replace(run, policy=np.full(run.policy.shape, 0.5))
    part = section(Subject([digest(run)]))
    assert len(part.blocks) == 2
    assert f"2 of the {len(gt.analyze([run]).selection.theories().contested)} " in part.introduction


def test_a_zero_sum_game_has_nothing_to_select():
    tied = gt.Game.from_matrix([[1, 1], [1, 1]], "zero-sum")
    run = gt.simulate("repeated", "independent-q", game=tied, steps=20)
    assert not section(Subject([digest(run)])).blocks


def test_theories_that_all_predict_the_same_make_no_headline():
    easy = gt.Game([[[3, 0], [0, 1]]] * 2)
    run = gt.simulate("repeated", "independent-q", game=easy, steps=20)
    runs = [replace(run, seed=seed, policy=np.eye(2)[[[0, 0]]]) for seed in range(8)]
    found = gt.analyze(runs)
    assert found.selection.theories().overall["fits"].all()
    assert "cannot tell the theories apart" in found.selection.theories().sentence
    assert "Theories of selection" not in dict(found.findings())
