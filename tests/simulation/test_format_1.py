"""Runs that version 0.1.0 saved. Every later version must read them whole.

Never save these files again. If a test here fails, teach the loader to read what it used to write.
"""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from same_runs import assert_same_run, policy_at, rewrite
from typer.testing import CliRunner

from gametools import InputError, analyze, history, load_run, simulate
from gametools.cli.app import app
from gametools.simulation.storage import run_fields
from gametools.simulation.storage.renamed import rebuilt

pytestmark = pytest.mark.usefixtures("plain")

SAVED = Path(__file__).with_name("format_1")
NO_SETTINGS = {"scenario": {}, "learner": {}}
# The first state's name, the sum of all payoffs, and the outcome.
KNOWN = {
    "played-cells": ("cells 0, 2", 98, "coope"),
    "stacked-rows": ("robots 0, 0, 0, 0; ball 0", 0.4096, "coope"),
    "own-game": ("A hunt", 5.97, "undominated"),
}


@pytest.fixture
def copy(tmp_path):
    return shutil.copytree(SAVED / "played-cells", tmp_path / "run")


@pytest.mark.parametrize("name", KNOWN)
def test_an_old_run_is_loaded_inspected_and_analysed(name, monkeypatch):
    monkeypatch.delenv("GAMETOOLS_PLAIN")  # The ball's rules take 15 s to list in plain Python.
    first_state, payoffs, outcome = KNOWN[name]
    run = load_run(SAVED / name)
    assert run.stage_games.q.sum() == pytest.approx(payoffs)
    assert history(run)[-1].at == run.spec.length

    # The scenario and the learner are rebuilt, and still mean the same by their keys and tables.
    assert run.stage_games.name(0) == first_state
    assert [*map(run.scenario.start().describe, run.keys)] == list(run.stage_games.states)
    assert np.allclose(policy_at(run, run.keys), run.policy)

    words = ["inspect", str(SAVED / name), "--state", "0"]
    assert first_state in CliRunner().invoke(app, words, catch_exceptions=False).stdout
    analysis = analyze(run)
    assert analysis.convergence and analysis.selection.judged_by == "rules"
    assert outcome in set(analysis.selection.states["believed_outcome"])
    assert len(analysis.multiplicity.games) == len(run.keys)


@pytest.mark.parametrize(("name", "gain"), [("played-cells", 48.437261), ("own-game", 7 / 3)])
def test_an_old_run_is_as_exploitable_as_it_was(name, gain):
    assert analyze(load_run(SAVED / name)).exploitability.upper.max() == pytest.approx(gain)


@pytest.mark.parametrize("name", KNOWN)
def test_nothing_of_an_old_run_is_lost_on_saving_it_again(name, tmp_path):
    load_run(SAVED / name).save(tmp_path)
    with np.load(SAVED / name / "arrays.npz") as old, np.load(tmp_path / "arrays.npz") as new:
        for array in old:
            np.testing.assert_array_equal(new[array], old[array], array, strict=True)


def test_every_old_built_in_can_be_rebuilt():
    for kind, named in json.loads((SAVED / "built_ins.json").read_text()).items():
        for name, settings in named.items():
            assert rebuilt(kind, name, settings), f"List what was renamed in {name}."


def test_former_names_are_followed(tmp_path, monkeypatch):
    run = simulate("soccer", "wolf-phc,independent-q", steps=2, player2_alpha=0.7)
    run.save(tmp_path)
    text = (tmp_path / "run.json").read_text()
    names, settings = {"football": "soccer", "wolf": "wolf-phc"}, {"rate": "alpha"}
    for former, current in (names | settings).items():
        text = text.replace(current, former)
    (tmp_path / "run.json").write_text(text)
    assert (load_run(tmp_path).scenario, load_run(tmp_path).learner) == (None, None)

    monkeypatch.setattr("gametools.simulation.storage.renamed.RENAMED_BUILT_INS", names)
    monkeypatch.setattr(
        "gametools.simulation.storage.renamed.RENAMED_SETTINGS",
        settings | {"rate_decay": "alpha_decay", "rate_factor": "alpha_factor"},
    )
    assert (load_run(tmp_path).scenario, load_run(tmp_path).learner) == (run.scenario, run.learner)


@pytest.mark.parametrize(
    "change",
    [
        lambda saved: saved.update(scenario_name="withdrawn"),
        lambda saved: saved.update(scenario_name="expedition", settings=NO_SETTINGS),
        lambda saved: saved["settings"]["scenario"].update(withdrawn=1),
        lambda saved: saved["settings"]["scenario"].update(discount=0.5),
    ],
    ids=["no-such-name", "other-actions", "no-such-setting", "other-discount"],
)
def test_a_scenario_that_has_changed_costs_only_its_rules(copy, change):
    rewrite(copy, change)
    run, whole = load_run(copy), load_run(SAVED / "played-cells")
    assert run.scenario is None and not analyze(run).exploitability
    assert list(run.stage_games.states) == list(whole.stage_games.states)
    assert analyze(run).summary()["outcome"] == "coope"


def test_a_learner_whose_tables_have_changed_is_still_analysed(copy):
    def rename(arrays):
        for name in [name for name in arrays if name.startswith("tables/team.")]:
            arrays[f"{name}_as_it_was"] = arrays.pop(name)

    rewrite(copy, change=rename)
    assert "takes play to be uniform" in " ".join(
        repr(analyze(load_run(copy)).exploitability).split()
    )


def test_a_large_run_leaves_its_names_to_the_scenario(tmp_path, monkeypatch):
    monkeypatch.setattr(run_fields, "MOST_NAMED_STATES", 4)
    (run := load_run(SAVED / "played-cells")).save(tmp_path)
    with np.load(tmp_path / "arrays.npz") as arrays:
        assert "state_names" not in arrays
    assert_same_run(load_run(tmp_path), run)
    rewrite(tmp_path, lambda saved: saved.update(scenario_name="withdrawn"))
    assert load_run(tmp_path).stage_games.name(0) == f"key {run.keys[0]}"


def test_too_few_names_are_refused(copy):
    rewrite(copy, change=lambda arrays: arrays.update(state_names=np.frombuffer(b"[]", np.uint8)))
    with pytest.raises(InputError, match="one name for each state"):
        load_run(copy)
