"""Sweeps give tidy columns, short labels and phase diagrams."""

import json

import numpy as np
import pytest

import gametools as gt
from gametools.report.comparison_page import comparison_findings
from gametools.report.figures.phases import diagrams
from gametools.studies.entries import variants

pytestmark = pytest.mark.usefixtures("plain")


def study(scenario, sweep, learner="central", **options):
    sizes = {"seeds": 2, "budget": 1, "workers": 1, "diagnostics": False}
    return gt.compare(scenario, learner, sweep=sweep, settings={"steps": 300}, **sizes | options)


def swept(scenario, sweep):
    return variants(scenario, "central", gt.Entry(None, sweep=sweep))[0]


@pytest.mark.parametrize(
    ("scenario", "name", "changed"),
    [
        ("stag-hunt", "payoff.Hare.Stag", {(0, 1, 0): 7, (1, 0, 1): 7}),
        ("stag-hunt", "payoff.Column.Hare.0", {(1, 1, 0): 7}),
        ("penalty", "payoff.A.C", {(0, 0, 2): 7, (1, 0, 2): 7, (0, 2, 0): 7, (1, 2, 0): 7}),
        ("climbing", "payoff.1.2", {(0, 1, 2): 7, (1, 1, 2): 7}),
        (
            "rock-paper-scissors",
            "payoff.0.2",
            {(0, 0, 2): 7, (1, 0, 2): -7, (0, 2, 0): -7, (1, 2, 0): 7},
        ),
        ("rock-paper-scissors", "payoff.0.0", {(0, 0, 0): 7, (1, 0, 0): -7}),
        ("matching-pennies", "payoff.0.1", {(0, 0, 1): 7, (1, 0, 1): -7}),
        ("battle-of-the-sexes", "payoff.Opera.Opera", {(0, 0, 0): 7}),
    ],
)
def test_a_swept_payoff_keeps_the_kind_of_game(scenario, name, changed):
    (point,) = swept(scenario, {name: ["7"], "noise": [0.5]})
    payoffs = point.subject.game.payoffs
    cells = map(tuple, np.argwhere(payoffs != gt.classic(scenario).payoffs).tolist())
    assert {cell: payoffs[cell] for cell in cells} == changed
    assert (point.subject.noise, point.swept) == (0.5, {name: 7.0, "noise": 0.5})


def test_two_names_for_one_payoff_are_refused():
    with pytest.raises(gt.InputError, match="would both set one payoff"):
        swept("stag-hunt", {"payoff.Hare.Stag": [1], "payoff.Column.Stag.Hare": [2]})


def test_a_swept_game_goes_by_its_title_or_its_place():
    games = [gt.classic("chicken"), gt.Game(np.ones((2, 2, 2))), gt.Game(np.zeros((2, 2, 2)))]
    labels = [point.label for point in swept("repeated", {"game": games})]
    assert labels == [f"repeated (game={name})" for name in ("Chicken", "Game 2", "Game 3")]


def test_the_choice_and_the_theories_change_where_the_payoffs_cross(tmp_path):
    found = study("coordination", {"payoff.1.1": [2, 0.5]}, out=tmp_path)
    first, second = gt.classic("coordination").actions[0]
    wanted = [[2.0, f"({second}, {second})"], [0.5, f"({first}, {first})"]]
    assert found.table("phases")[["sweep.payoff.1.1", "choice"]].values.tolist() == wanted
    assert gt.load_comparison(tmp_path) == found
    (diagram,) = diagrams(found)
    assert diagram.shares.groupby("x")["choice"].agg(set).tolist() == [{c} for _, c in wanted[::-1]]
    labels = [label.get_text() for label in gt.plot(found, "phases").axes[0].get_yticklabels()]
    assert labels[:3] == ["central", "best-paying", "risk dominance"]
    assert comparison_findings(found) == [
        (
            "Phase diagram",
            "On coordination, as payoff.1.1 varies, the commonest choice of central is "
            f"({first}, {first}) at 0.5 and ({second}, {second}) at 2.",
        )
    ]


def test_a_sweep_of_a_learner_s_setting_still_says_who_scored_best():
    found = study("penalty", {"epsilon": [0.1, 0.9]}, "independent-q")
    (phases, _), (_, verdict), (_, best) = comparison_findings(found)
    assert phases == "Phase diagram" and "too few seeds" in verdict
    assert best.startswith("The best median score is")


def test_two_parameters_are_the_two_axes():
    found = study("penalty", {"k": ["0", "-5"], "epsilon": [0.1, 0.9]}, "independent-q")
    assert found.table("runs")["sweep.k"].tolist() == [0] * 4 + [-5] * 4
    axes = gt.plot(found, "phases", learner="independent-q").axes[0]
    assert (axes.get_xlabel(), axes.get_ylabel()) == ("k", "epsilon")


def test_a_study_saved_in_format_1_opens(tmp_path):
    study("penalty", {"k": [0, -5]}, out=tmp_path)
    data = json.loads((tmp_path / "comparison.json").read_text()) | {"format": 1}
    for contest in data["contests"]:
        for part in (contest, *contest["entrants"]):
            for name in ("base", "swept", "predicted"):
                part.pop(name, None)
    (tmp_path / "comparison.json").write_text(json.dumps(data))
    old = gt.load_comparison(tmp_path)
    assert old.table()["scenario"].tolist() == ["penalty (k=0)", "penalty (k=-5)"]
    with pytest.raises(gt.InputError, match="needs a sweep"):
        gt.plot(old, "phases")


@pytest.mark.parametrize(
    ("scenario", "sweep", "message"),
    [
        ("stag-hunt", {"payoff.Stag": [1]}, "as payoff.Stag.Stag does"),
        ("stag-hunt", {"payoff.Stag.Har": [1]}, "Choose from: Stag, Hare"),
        ("stag-hunt", {"payoff.Stag.Hare": ["x"]}, "must be a number"),
        ("soccer", {"payoff.0.0": [1]}, "only a repeated game"),
    ],
)
def test_a_bad_payoff_is_named(scenario, sweep, message):
    with pytest.raises(gt.InputError, match=message):
        swept(scenario, sweep)
