"""A chart, its sentence and its table say the same, on games whose answer is known."""

from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest
from report_cases import trained

import gametools as gt
from gametools.analysis.findings.topics import QUESTIONS, findings_of, headings
from gametools.analysis.mixed import strategy_text
from gametools.report.digest import digest, subject_of
from gametools.report.topics import (
    deviation,
    equilibria,
    exploitability,
    learning,
    long_run,
    selection,
    states,
)
from gametools.simulation.recorders import snapshots

pytestmark = pytest.mark.usefixtures("plain")

# Each player's reply to CC, CD, DC and DD, in which Row's action comes first.
WIN_STAY, GRIM = ["CDDC"] * 2, ["CDDD"] * 2
TIT_FOR_TAT, IN_TURNS = ["CDCD", "CCDD"], ["DDDC"] * 2


def dilemma(*seeds):
    run = trained("prisoners-dilemma", "independent-q", recall=1, episodes=6, epsilon=1)
    policies = (np.eye(2)[[["CD".index(a) for a in own] for own in seed]] for seed in seeds)
    runs = (
        replace(run, seed=seed, policy=own.swapaxes(0, 1)[run.keys], learner=None)
        for seed, own in enumerate(policies)
    )
    return subject_of([digest(run, detailed=not run.seed) for run in runs])


def said(subject, topic):
    return " ".join(text for title, text in findings_of(subject) if title == topic.TITLE)


def curve(chart):
    """The first line of a chart that is no level."""
    lines = chart.figure.axes[0].lines
    return next(line for line in lines if len(line.get_ydata()) > 2).get_ydata()


@pytest.mark.parametrize(
    ("policy", "off_course", "sentence", "entry"),
    [
        (WIN_STAY, [0, 1, 1, 0], "Play is back on course 2 steps later.", 3),
        (GRIM, [0, 1, 0, 0], "Play is back on course 1 step later.", 2),
        # Their means over the cycle hide that one has left it, and that the other has not.
        (TIT_FOR_TAT, [0, 1, 1, 1], "Play is not back 19 steps later.", "not by 20"),
        (IN_TURNS, [0, 1, 0, 0], "Play is back on course 1 step later.", 2),
    ],
)
def test_what_follows_a_deviation(policy, off_course, sentence, entry):
    subject = dilemma(policy)
    away, rewards, table = deviation.section(subject).blocks
    assert curve(away).tolist() == off_course + off_course[-1:] * 17
    assert sentence in said(subject, deviation)
    assert table.rows[0]["Back at step"] == entry
    at_once = curve(rewards)[1] - curve(rewards)[0]
    assert float(table.rows[0]["Gain at once"]) == pytest.approx(at_once)
    assert f"Row {'gains' if at_once > 0 else 'loses'} {abs(at_once):g} in" in said(
        subject, deviation
    )


def test_every_ending_is_named_with_its_chance_and_its_pay():
    subject = dilemma(TIT_FOR_TAT)
    (table,) = long_run.section(subject).blocks
    assert [[*row.values()][1:] for row in table.rows] == [
        ["repeats (Cooperate, Defect) then (Defect, Cooperate)", "50%", "2.5 to each player"],
        ["stays at (Cooperate, Cooperate)", "25%", "3 to each player"],
        ["stays at (Defect, Defect)", "25%", "1 to each player"],
    ]
    for _, play, chance, paid in map(dict.values, table.rows):
        assert f"chance of {chance}, it {play}, which pays {paid}" in said(subject, long_run)


def test_seeds_that_cooperate_are_not_counted_with_those_that_defect():
    subject = dilemma(WIN_STAY, GRIM, WIN_STAY)
    assert said(subject, long_run).startswith(
        "In 2 of 3 seeds, play stays at (Cooperate, Cooperate), which pays 3 to each player a "
        "step. In 1, it stays at (Defect, Defect), which pays 1"
    )
    # The bars are the sentence's shares, and each chart says what it rests on.
    chosen, learned, *_ = selection.section(subject).blocks
    axes = chosen.figure.axes[0]
    bars = {
        name.get_text(): bar.get_width()
        for name, bar in zip(axes.get_yticklabels(), axes.patches, strict=True)
    }
    assert 0 < bars["No equilibrium"] < 1
    assert f"not an equilibrium in {bars['No equilibrium']:.0%}" in said(subject, selection)
    assert chosen.caption.startswith("By the true model") and "learned table" in learned.title
    # The questions come in order, under a title that has the memory.
    asked = [headings(subject)[title] for title, _ in findings_of(subject)]
    assert asked == sorted(asked, key=[*QUESTIONS].index) and set(asked) == set(QUESTIONS)
    assert subject.first.title.endswith("(recall=1)")
    assert "discount = 0.95" in states.setup(subject).blocks[0].rows[0]["Settings"]


@pytest.mark.parametrize("recall", [0, 1])
def test_a_mix_that_is_no_equilibrium_is_drawn_as_none(recall):
    # Defecting pays more whatever follows, so neither cooperating nor a coin is an equilibrium.
    run = trained("prisoners-dilemma", "independent-q", recall=recall, episodes=6, epsilon=1)
    runs = (
        replace(run, seed=seed, policy=np.ones_like(run.policy) * own, learner=None)
        for seed, own in enumerate([[1, 0], [0.5, 0.5]])
    )
    subject = subject_of([digest(run, detailed=not run.seed) for run in runs])
    axes = selection.section(subject).blocks[0].figure.axes[0]
    bars = zip(axes.get_yticklabels(), axes.patches, strict=True)
    drawn = [(name.get_text(), bar.get_width()) for name, bar in bars if bar.get_width()]
    assert drawn == [("No equilibrium", pytest.approx(1))]


def test_a_gain_curve_ends_at_the_final_policys_gain_where_states_are_many(monkeypatch):
    monkeypatch.setattr(snapshots, "PAYOFFS_PER_CHECKPOINT", 100)
    run = gt.simulate("soccer", "independent-q", seed=9, steps=500)
    chart = next(learning.charts(subject_of([digest(run, detailed=False)])))
    assert curve(chart)[-1] == pytest.approx(gt.exploitability(run).lower.mean())


def test_no_gain_curve_is_drawn_from_a_sample_of_the_states(monkeypatch):
    monkeypatch.setattr(snapshots, "ZERO_SUM_PAYOFFS", 100)
    run = gt.simulate("soccer", "independent-q", seed=9, steps=500)
    assert digest(run, detailed=False).run.gain_curve is None


def test_chances_that_are_lost_in_a_sum_make_nothing_mixed():
    run = trained("expedition", episodes=30)
    routes = gt.markov_equilibria(run.scenario, pure=True)[0].policy
    policy = np.stack(routes, axis=1)[run.keys] + 1e-145
    subject = subject_of([digest(replace(run, policy=policy, learner=None), detailed=True)])
    assert said(subject, equilibria).startswith("The policy has reached a pure equilibrium")
    assert "differs" not in said(subject, equilibria)
    row = equilibria.section(subject).blocks[1].rows[0]
    assert row["Plays"] == row["The most similar found plays"] == "north, north, north"
    gains = subject.detail.state_gains.to_numpy()
    assert not ((gains > 0) & (gains < 1e-100)).any()
    assert [tile.value for tile in exploitability.verdict_tiles(subject)] == ["Equilibrium"]


def test_one_strategy_is_written_in_one_form():
    chances = [Fraction(300, 1001), Fraction(217, 582)]
    assert strategy_text([*chances, 1 - sum(chances)], "abc") == "a (30%), b (37%), c (33%)"
