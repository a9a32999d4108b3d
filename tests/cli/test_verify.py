import json

import numpy as np
import pytest
from typer.testing import CliRunner

import gametools as gt
from gametools.analysis.claims import statements
from gametools.cli.app import app


@pytest.fixture(autouse=True)
def table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.save("q.npy", [[[[3, 0], [5, 1]], [[3, 5], [0, 1]]], [np.eye(2)] * 2])


def run(*arguments):
    return CliRunner().invoke(app, arguments, env={"COLUMNS": "100"})


def test_generated_games_print_the_census_and_refutations_are_no_error():
    done = run("verify", "--samples", "100")
    assert done.exit_code == 0
    words = " ".join(done.stdout.split())
    assert "Ties allowed 5,625 2,503 187 735 2,964 Strict 576 144 0 144 432" in words
    assert "markov-coope" in words
    assert "gametools solve counterexamples/converse.nfg" in words
    assert run("solve", "counterexamples/converse.nfg").exit_code == 0
    assert "converse.nfg Some cell is marked NP, but not C." in words
    literal, converse, fallback = (
        gt.read_game(f"counterexamples/{name}.nfg")
        for name in ("theorem-1-literal", "converse", "markov-fallback")
    )
    best = literal.payoffs == literal.payoffs.max(axis=(1, 2), keepdims=True)
    assert not best.any(axis=0).all() and not gt.coope(literal).any()
    assert (gt.pure_nash(converse) & gt.pareto(converse) & ~gt.coope(converse)).any()
    assert not gt.pure_nash(fallback).flat[fallback.payoffs.sum(axis=0).argmax()]


def test_a_q_table_file_as_json():
    data = json.loads(run("verify", "q.npy", "--json", "--out", "found").stdout)
    assert data["coverage"] == [{"table": "q.npy", "games": 2, "examined": 2}]
    literal = data["claims"][0]
    assert (literal["hypothesis"], literal["conclusion"], literal["verdict"]) == (2, 1, "refuted")
    assert gt.read_game(literal["counterexample"]).payoffs.max() == 5


def test_a_run_is_checked_in_every_state():
    saved = gt.simulate("pursuit-small", "tccla", seed=3, episodes=2)
    saved.save("run")
    data = json.loads(run("verify", "run", "--json").stdout)
    last = data["coverage"][-1]
    assert (last["table"], last["games"]) == ("seed 3", len(saved.stage_games))
    assert data["solvers"][0]["conclusion"] == sum(table["games"] for table in data["coverage"])


def test_a_scenario_or_the_file_of_a_markov_game(plain):
    gt.write_markov_game(gt.markov_game("stag-hunt", recall=1), "hunt.npz")
    for source in ["hunt.npz"], ["stag-hunt", "--set", "recall=1"]:
        data = json.loads(run("verify", *source, "--json").stdout)
        assert [one["verdict"] for one in data["claims"][-2:]] == ["held", "untested"]
    words = " ".join(run("verify", "expedition").stdout.split())
    assert "The hypothesis of markov-coope is not met" in words


def test_a_wrong_solver_fails_the_command(monkeypatch):
    monkeypatch.setattr(statements, "pareto", gt.pure_nash)
    done = run("verify", "q.npy")
    assert done.exit_code == 1
    assert "solver-pareto.nfg" in done.stdout
