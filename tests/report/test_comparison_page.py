import json
import re
from dataclasses import replace
from html import escape

import pytest
from report_cases import comparison
from typer.testing import CliRunner

from gametools import analyze, classic
from gametools.cli.app import app
from gametools.report.comparison_page import comparison_findings, write_comparison
from gametools.report.figures.contests import score_dots
from gametools.studies.scores import Score


def test_seeds_that_never_converged_stand_past_all_others():
    (axes,) = score_dots(comparison(slow=[900, None, None], quick=[10, 20, 30]).contests[0]).axes
    assert [label.get_text() for label in axes.get_yticklabels()] == ["quick", "slow"]
    never = axes.get_xticks()[-1]
    assert axes.get_xticklabels()[-1].get_text() == "never"
    assert never > 900
    assert axes.lines[3].get_xdata().tolist() == [900, never, never]


@pytest.mark.parametrize(
    ("times", "finding"),
    [
        ({"a": [50] * 6, "b": [10] * 6}, "b clearly beats a. The best median score is 10, by b."),
        ({"a": [None] * 6, "b": [None] * 6}, "at least half of the seeds never converged"),
    ],
)
def test_findings_follow_the_scores(times, finding):
    assert finding in " ".join(text for _, text in comparison_findings(comparison(**times)))


def test_labels_stay_text(tmp_path):
    name = r"<b>$\x$</b>"
    page = write_comparison(comparison(**{name: [1, 2], "b": [3, None]}), tmp_path / "page.html")
    assert name not in page.read_text("utf-8")
    assert escape(name) in page.read_text("utf-8")


def test_the_command_reports_on_a_saved_study(tmp_path):
    comparison(a=[1, 2], b=[3, None]).save(tmp_path)
    result = CliRunner().invoke(app, ["report", str(tmp_path), "--json"], catch_exceptions=False)
    assert "best median score is 1.5, by a" in json.loads(result.stdout)["findings"][-1]
    assert "a against b on maze" in (tmp_path / "report.html").read_text("utf-8")


def test_the_command_names_where_a_sweep_s_choice_switches(tmp_path):
    words = "compare --scenario coordination --learner central --sweep payoff.1.1=0.5,2 --seeds 2"
    words += " --budget 1 --workers 1 --steps 300 --no-diagnostics --out"
    printed = CliRunner().invoke(app, [*words.split(), str(tmp_path)]).stdout
    assert "is (Left, Left) at 0.5 and (Right, Right) at 2." in " ".join(printed.split())


def test_a_sweep_keeps_its_labels_apart():
    names = [f"independent-q (epsilon=0.25, alpha_decay=0.5, alpha={k / 10})" for k in (1, 5, 9)]
    (contest,) = comparison(**{name: [k, k] for k, name in enumerate(names, 1)}).contests
    labels = [label.get_text() for label in score_dots(contest).axes[0].get_yticklabels()]
    assert [label[-10:] for label in labels] == ["alpha=0.1)", "alpha=0.5)", "alpha=0.9)"]
    assert all(label.startswith("independent-q") for label in labels)


def test_no_measure_reaches_the_page_by_its_name_in_the_code(tmp_path):
    study = comparison(a=[1, 2], b=[3, 4])
    measures = dict.fromkeys(analyze(classic("stag-hunt")).summary(), 0.5) | {"outcome": "coope"}
    (contest,) = study.contests
    for entrant in contest.entrants:
        entrant.results[:] = [replace(result, measures=measures) for result in entrant.results]
    score = Score("exploitability_lower", False, "exploitability_lower")
    study = replace(study, contests=[replace(contest, score=score)])
    page = write_comparison(study, tmp_path / "page.html").read_text("utf-8")
    text = re.sub(r"(?s)<(script|style).*?</\1>|<[^>]*>", " ", page)
    assert not re.findall(r"\w+_\w+|\bcoope\b|[Ss]ettled", text)
