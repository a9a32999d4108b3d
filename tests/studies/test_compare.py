import csv
import json
import math
import shutil
import subprocess
from dataclasses import dataclass, replace

import numpy as np
import pytest

from gametools import (
    Entry,
    InputError,
    SimpleLearner,
    SimpleScenario,
    Spec,
    compare,
    load_comparison,
    load_run,
    simulate,
)
from gametools.settings import Settings, setting
from gametools.studies.entries import variants
from gametools.studies.output.prose import contest_text, findings
from gametools.studies.tuning import candidates
from gametools.text.markup import latex_text, markdown_text

pytestmark = pytest.mark.usefixtures("plain")


@dataclass(frozen=True)
class Dial(Settings, SimpleScenario):
    """One round that pays the action's number, so that every score is known beforehand."""

    scale: float = 1.0
    spec = Spec([4], max_steps=1, length=2)

    def reset(self, rng):
        return 0

    def step(self, state, actions, rng):
        return 0, [self.scale * actions[0]], True


class TestedDial(Dial):
    __test__ = False

    def converged_at(self, episodes):
        return {3: 1, 2: 2}.get(episodes.returns[0, 0])


@dataclass(frozen=True)
class Fixed(Settings, SimpleLearner):
    action: int = setting(1, "", within=(0, 4), tune=(0, 1, 2, 3))
    gamble: bool = False

    def begin(self, spec, player):
        if len(spec.shape) > 1:
            raise InputError("It plays alone.")

    def act(self, view, rng):
        return int(rng.integers(4)) if self.gamble else self.action

    def update(self, view, outcome):
        pass

    def policy(self, view):
        return [1] * 4


def study(scenarios=Dial, learners=Fixed, **options):
    defaults = {"seeds": 2, "tuning_seeds": 1, "budget": 1, "workers": 1, "diagnostics": False}
    return compare(scenarios, learners, **defaults | options)


def fixed(action, label=""):
    return Entry(Fixed, label, settings={"action": action})


def test_tuning_finds_each_scenarios_best_and_scoring_uses_other_seeds(tmp_path):
    found = study(budget=4, sweep={"scale": [1, -1]}, out=tmp_path)
    assert found.table()[["scenario", "tuned", "median"]].to_numpy().tolist() == [
        ["Dial (scale=1)", "action=3", 3],
        ["Dial (scale=-1)", "action=0", 0],
    ]
    assert found.table("runs").seed.tolist() == [0, 1, 0, 1]
    assert len(list(tmp_path.glob("results/*/seed-1000000.json"))) == 8


def test_every_learner_gets_the_same_budget_and_its_defaults_are_tried():
    names = ["tccla", "independent-q", "hysteretic-q", "wolf-phc,independent-q"]
    for learner in variants("climbing", names, Entry(None))[1]:
        tried = candidates(learner, 12)
        assert len({tuple(point.items()) for point in tried}) == 12
        assert replace(learner.subject, **tried[0]) == learner.subject
        assert candidates(learner, 5) == tried[:5]


def test_fixed_settings_are_not_tuned_and_a_grid_replaces_the_default():
    shared = Entry(None, settings={"alpha": 0.7}, tune={"delta": ["0.3", 0.3, 0.6]})
    own = Entry("ipl", settings={"delta": 0.1})
    tccla, ipl, mixed = variants("climbing", ["tccla", own, "independent-q,wolf-phc"], shared)[1]
    assert tccla.subject.alpha == ipl.subject.alpha == 0.7
    assert [member.alpha for member in mixed.subject.members] == [0.7, 0.7]
    assert sorted(point["delta"] for point in candidates(tccla, 99)) == [0.2, 0.3, 0.6]
    assert (ipl.label, candidates(ipl, 99)) == ("ipl (delta=0.1)", [{}])


def test_the_score_is_the_return_unless_the_scenario_tests_convergence():
    learners = [fixed(3, "quick"), fixed(2, "slow"), fixed(0, "never")]
    by_return, by_time = study([Dial, TestedDial], learners, seeds=5).contests
    assert [by_return.median(one).value for one in by_return.entrants] == [3, 2, 0]
    assert [by_time.median(one).value for one in by_time.entrants] == [1, 2, math.inf]
    assert [(one.converged, len(one.results)) for one in by_time.entrants] == [(5, 5)] * 2 + [
        (0, 5)
    ]
    for contest in (by_return, by_time):
        assert [duel.chance.value for duel in contest.duels] == [1, 1, 0, 1, 0, 0]
        assert list(findings(contest)) == ["quick clearly beats slow, never."]


def test_equal_learners_are_not_told_apart():
    [contest] = study(Dial, [Entry(Fixed(gamble=True), name) for name in "ab"], seeds=9).contests
    assert list(findings(contest)) == ["No learner clearly beats another."]


def test_no_table_drops_a_seed_that_never_converged():
    found = study(TestedDial, Fixed(gamble=True), seeds=12, score="return")
    times = found.table("runs").converged_at
    assert 0 < times.isna().sum() < 12
    row = found.table("diagnostics").set_index("measure").loc["converged_at"]
    assert (row.seeds, row["median"]) == (12, times.fillna(math.inf).median())


def test_a_measure_can_be_the_score():
    def distance(run):
        return {"distance": abs(run.final_returns[0] - 2), "trace": np.array([1, np.nan])}

    [entrant] = study(budget=4, measures=[distance], score="lowest:distance").contests[0].entrants
    assert entrant.tuned == {"action": 2}
    assert entrant.results[0].measures == {"distance": 0, "trace": [1, None]}
    with pytest.raises(InputError, match="Did you mean 'distance'"):
        study(measures=[distance], score="lowest:distanse")
    stages = []
    with pytest.raises(InputError, match="Did you mean 'distance'"):
        study(budget=2, measures=[distance], score="lowest:distanse", progress=stages.append)
    assert {progress.stage for progress in stages} == {"Tuning"}


def test_results_are_those_of_single_runs_with_their_diagnostics(tmp_path):
    from gametools.analysis.analyze import analyze

    options = {"settings": {"episodes": 3}, "diagnostics": True, "keep_runs": True, "out": tmp_path}
    [contest] = study("matching-pennies", "independent-q", **options).contests
    result = contest.entrants[0].results[1]
    run = simulate("matching-pennies", "independent-q", seed=1, episodes=3)
    assert result.final_returns == run.final_returns.tolist()
    row, column = (run.spec.actions[0][own.argmax()] for own in run.policy[0])
    wanted = analyze(run).summary() | {"choice": f"({row}, {column})"}
    assert result.measures | {"converged_at": result.converged_at} == wanted
    assert (result.settings["learner"], result.versions) == (run.settings["learner"], run.versions)
    assert contest.score.name == "exploitability_upper"
    main, whole = (contest_text(contest, whole).tables[-1] for whole in (False, True))
    assert len(main.rows) <= 10 < len(whole.rows) and whole.rows[: len(main.rows)] == main.rows
    assert "The rest are in" in main.caption and "The rest" not in whole.caption
    kept = load_run(tmp_path / "runs" / result.experiment / "seed-1")
    assert np.array_equal(kept.policy, run.policy)


class Wager(SimpleScenario):
    """The first player is paid the number of their action. Noise leaves it without rules."""

    spec = Spec([4, 1], max_steps=1, length=2, zero_sum=True)

    def reset(self, rng):
        return 0

    def step(self, state, actions, rng):
        won = actions[0] + rng.normal(0, 0.01)
        return 0, [won, -won], True


@dataclass(frozen=True)
class Bidder(Settings, SimpleLearner):
    bid: int = setting(0, "", within=(0, 3), tune=(0, 2))

    def begin(self, spec, player):
        pass

    def act(self, view, rng):
        return min(self.bid, max(view.legal))

    def update(self, view, outcome):
        pass

    def policy(self, view):
        return np.eye(max(view.legal) + 1)[self.act(view, None)]


def test_without_an_upper_bound_runs_are_tuned_and_ranked_by_the_gain_that_play_shows(tmp_path):
    learners = [Entry(Bidder, "tuned"), Entry(Bidder, "low", {"bid": 0})]
    options = {"seeds": 1, "tuning_seeds": 1, "budget": 2, "workers": 1, "out": tmp_path}
    compare(Wager, learners, **options)
    [contest] = load_comparison(tmp_path).contests
    assert (contest.score.name, contest.entrants[0].tuned) == ("exploitability_lower", {"bid": 2})
    scores = [contest.median(one).value for one in contest.entrants]
    assert scores == pytest.approx([1, 3], abs=0.2)


def test_refusals_and_failures_are_reported_and_lose_nothing_else():
    scenarios = [Dial, Entry("stag-hunt", settings={"steps": 2})]
    found = study(scenarios, [fixed(3, "sound"), fixed(4, "broken")])
    dial, hunt = found.contests
    assert hunt.refused == {"sound": "It plays alone.", "broken": "It plays alone."}
    assert [dial.median(one).value for one in dial.entrants] == [3, -math.inf]
    assert found.failures == 2
    assert "broken failed on 2 of 2 seeds" in repr(found) and "chose 4" in repr(found)


def test_a_saved_comparison_comes_back_whole(tmp_path):
    learners = [Entry(Fixed, tune={"action": [0, 4]}), fixed(4)]
    found = study(TestedDial, learners, budget=3, out=tmp_path)
    loaded = load_comparison(tmp_path)
    assert loaded == found and repr(loaded) == repr(found)
    assert loaded.contests[0].entrants[0].results[0].curve.returns.shape == (2, 1)

    file = tmp_path / "comparison.json"
    text = file.read_text()
    newer = json.dumps(json.loads(text) | {"format": 99})
    for content, message in ((text[:99], "damaged"), ("[]", "damaged"), (newer, "Upgrade")):
        file.write_text(content)
        with pytest.raises(InputError, match=message):
            load_comparison(tmp_path)


def test_users_names_stay_text(tmp_path):
    name = "=a|b_\n<i>&\\input{x} 5% [c](d)"
    found = study(Entry(Dial, name), [fixed(0, name), fixed(1, "plain")], out=tmp_path)
    with (tmp_path / "runs.csv").open(newline="") as file:
        assert next(csv.DictReader(file))["learner"] == f"'{name}"
    assert r"| =a\|b\_\\n\<i\>\&\\input{x} 5% [c]\(d) |" in (tmp_path / "tables.md").read_text()
    lines = (tmp_path / "tables.tex").read_text().splitlines()
    assert not any("\\input" in line for line in lines if not line.startswith("%"))
    assert "<i>" not in found._repr_html_()
    assert latex_text("[a_b] 5% & -∞") == r"{[}a\_b{]} 5\% \& \textminus{}$\infty$"
    assert latex_text("Q(λ), ε≤Δ") == r"Q($\lambda$), $\epsilon$$\leq$$\Delta$"
    assert markdown_text("final_return _x_ 1 [0, 2]") == r"final_return \_x\_ 1 [0, 2]"


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex, with booktabs")
def test_the_latex_of_a_long_sweep_with_awkward_names_compiles_and_fits(tmp_path):
    names = ["Q(λ) & ε-greedy, 5% of $x_1$ #2", "[Łódź] ~^\\ {a <b> | c} * -1 " * 2]
    learners = [fixed(action, name) for action, name in enumerate(names)]
    study(Entry(Dial, names[0]), learners, sweep={"scale": range(30)}, seeds=1, out=tmp_path)
    source = r"\documentclass{article}\usepackage{booktabs,graphicx}\begin{document}"
    (tmp_path / "paper.tex").write_text(source + r"\input{tables}\end{document}")
    command = ["pdflatex", "-interaction=nonstopmode", "-draftmode", "paper.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, timeout=100)
    assert done.returncode == 0 and b"Overfull" not in done.stdout, done.stdout[-2_000:]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"seeds": 0}, "seeds must be from 1"),
        ({"budget": 2.5}, "whole number"),
        ({"seeds": 10**6, "sweep": {"scale": [1, 2]}}, "past the limit"),
        ({"sweep": {"scale": range(10**12)}}, "more than 1,000 values"),
        ({"settings": {"acton": 1}}, "Did you mean 'action'"),
        ({"tune": {"action": [9]}}, "action must be from 0 to 4"),
        ({"tune": {"action": 1}}, "needs a list"),
        ({"tune": {"scale": [1, 2]}}, "Only learners are tuned"),
        ({"tune": {"action": [1]}, "settings": {"action": 1}}, "given twice"),
        ({"learners": [Fixed, Fixed]}, "Give one a label"),
        ({"learners": []}, "at least one learner"),
        ({"scenarios": "stag-hunt"}, "No learner can play. It plays alone"),
        ({"score": "retrun"}, "Did you mean 'return'"),
        ({"keep_runs": True}, "needs a folder"),
        ({"workers": 0}, "workers must be"),
    ],
)
def test_a_bad_study_is_refused_before_any_work(options, message):
    with pytest.raises(InputError, match=message):
        study(progress=pytest.fail, **options)
