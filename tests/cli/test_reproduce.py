import json
from pathlib import Path

import pytest
from typer.testing import CliRunner

from gametools import InputError
from gametools.cli.app import app
from gametools.studies.papers import effort
from gametools.studies.papers.reproduce import EXPERIMENTS


@pytest.fixture(autouse=True)
def _tiny(plain, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(effort, "FULL", effort.Effort(1, 1, 1, 1, training=0.0002))
    monkeypatch.setattr(effort, "QUICK", effort.Effort(2, 2, 2, 1, training=0.001, extras=False))


def reproduce(*arguments):
    return CliRunner().invoke(app, ["reproduce", "--workers=1", *arguments], catch_exceptions=False)


def test_every_experiment_reaches_the_json_the_page_and_the_figures():
    found = json.loads(reproduce("--json").stdout)
    assert list(found["experiments"]) == list(EXPERIMENTS)
    page, tables = (Path(found["folder"], n).read_text() for n in ("report.html", "results.md"))
    claims = [claim for one in found["experiments"].values() for claim in one["claims"]]
    assert {claim["reading"] for claim in claims} == {"as printed", "working"}
    assert all(claim["measured"] in page and claim["measured"] in tables for claim in claims)
    figures = {file.stem for file in Path(found["folder"], "figures").glob("*.png")}
    assert {"tccla-3", "tccla-4", "prediction-2", "prediction-3", "prediction-4"} < figures


def test_a_quick_run_says_so_and_is_done_once():
    first, again = reproduce("action-rules", "--quick"), reproduce("action-rules", "--quick")
    assert "intervals are wide" in " ".join(first.stdout.split()) and again.stdout == first.stdout
    assert "scoring: 8 runs, of which 8 are done already" in again.stderr
    assert Path("studies/reproduce-quick/action-rules/runs.csv").is_file()


def test_each_verdict_follows_from_its_interval():
    found = json.loads(reproduce("action-rules", "--quick", "--json").stdout)
    claims = found["experiments"]["action-rules"]["claims"]
    assert len(claims) == 3
    for claim in claims:  # Each says that a chance is above one half.
        low, high = claim["estimate"]["low"], claim["estimate"]["high"]
        wanted = "holds" if low > 0.5 else "does not hold" if high <= 0.5 else "undecided"
        assert claim["verdict"] == wanted


def test_help_names_every_experiment():
    text = reproduce("--help").stdout
    assert all(name in text for name in EXPERIMENTS)


def test_bad_input_is_refused_before_any_work():
    with pytest.raises(InputError, match="ablations"):
        reproduce("ball", "ablation")
    assert not Path("studies").exists()
    Path("report.html").write_text("mine")
    with pytest.raises(InputError, match="left alone"):
        reproduce("--out", ".")
