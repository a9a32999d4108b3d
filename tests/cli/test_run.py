"""`run`, `inspect` and `list`, as a user types them."""

import json
import subprocess
import sys

import numpy as np
import pytest
from typer.testing import CliRunner

import gametools as gt
from gametools.cli.app import app

SHORT = "expedition", "--episodes", 30


def typed(*arguments):
    return CliRunner().invoke(app, [*map(str, arguments)], catch_exceptions=False).stdout


def said(*arguments):
    return " ".join(typed(*arguments).split())


def data(*arguments):
    return json.loads(typed(*arguments, "--json"), parse_constant=pytest.fail)


@pytest.fixture(scope="module")
def expedition(tmp_path_factory):
    folder = tmp_path_factory.mktemp("runs") / "expedition"
    return folder, data("run", "expedition", "--seeds", 2, "--out", folder)


def test_run_saves_each_seed_a_figure_and_a_report(expedition):
    folder, result = expedition
    names = "learning-curve.png", "report.html", "seed-0", "seed-1"
    assert tuple(sorted(path.name for path in folder.iterdir())) == names
    for seed, row in enumerate(result["runs"]):
        run = gt.load_run(folder / f"seed-{seed}")
        assert (row["seed"], row["steps"], row["final_length"]) == (seed, 6000, 3)
        assert row["converged_at"] == run.converged_at is not None
        assert row["guidance_messages"] == run.details["guidance_messages"].sum() > 0
        assert row["diagnostics"]["on_target"] == 1
    assert "is proved to be a Nash equilibrium" in " ".join(result["findings"])


def test_a_run_is_kept_unless_it_is_to_be_replaced(tmp_path):
    text = said("run", *SHORT, "--seeds", 2, "--out", tmp_path, "--set", "delta=0.1")
    assert "Guidance messages" in text and "By the true model at discount 0.8" in text
    assert text.endswith(f"Report: {tmp_path / 'report.html'}")
    (tmp_path / "seed-1" / "notes.txt").write_text("mine")
    for flags, message in [
        ((), "holds runs already"),
        (("--resume",), "other settings"),
        (("--force", "--learner", "minimax-q"), "two players"),
    ]:
        with pytest.raises(gt.InputError, match=message):
            typed("run", *SHORT, "--out", tmp_path, *flags)
    assert gt.load_run(tmp_path / "seed-0").settings["learner"]["delta"] == 0.1

    typed("run", *SHORT, "--out", tmp_path, "--force")
    assert gt.load_run(tmp_path / "seed-0").settings["learner"]["delta"] == 0.2
    assert [path.name for path in (tmp_path / "seed-1").iterdir()] == ["notes.txt"]


def test_resuming_trains_only_the_missing_seeds(tmp_path):
    first = data("run", *SHORT, "--out", tmp_path)
    written = (tmp_path / "seed-0" / "arrays.npz").stat().st_mtime_ns
    second = data("run", *SHORT, "--out", tmp_path, "--seeds", 2, "--resume")
    assert second["runs"][0] == first["runs"][0] and second["runs"][1]["seed"] == 1
    assert (tmp_path / "seed-0" / "arrays.npz").stat().st_mtime_ns == written


def test_the_printed_task_says_that_nothing_was_learned(tmp_path):
    text = said("run", "pursuit-printed", "--episodes", 200, "--out", tmp_path)
    assert "0 never 200.0 0%" in text and "Nothing was learned" in text


def test_inspect_lists_states_and_follows_the_greedy_path(expedition):
    lists = data("inspect", expedition[0], "--seed", 1)["lists"]
    assert [(row["state"], row["coope"]) for row in lists["path"]] == [(0, 3), (1, 1), (2, 0)]
    assert lists["path"][1]["plays"] == "middle, middle, middle"
    assert "the river: only the middle has a bridge" in said("inspect", expedition[0])


def test_inspect_shows_marks_preferences_and_the_target(expedition):
    shown = data("inspect", expedition[0], "--state", 0, "--no-mixed")
    assert shown["coope"] == [[0, 0, 0], [1, 1, 1], [2, 2, 2]]
    assert shown["target"] == np.argmax(shown["policy"], axis=1).tolist()
    text = said("inspect", expedition[0], "--state", 2, "--no-mixed")
    assert "Leader north 1.000" in text and "latest target is (north, north, north)" in text


def test_inspect_takes_a_users_own_table(tmp_path):
    q = np.array([gt.classic(name).payoffs for name in ("stag-hunt", "matching-pennies")])
    np.save(tmp_path / "q.npy", q)
    np.savez(tmp_path / "q.npz", q=q, states=["hunt", "toss"])
    assert [row["pure_nash"] for row in data("inspect", tmp_path / "q.npy")["lists"]["visits"]] == [
        2,
        0,
    ]
    mixed = data("inspect", tmp_path / "q.npz", "--state", "toss")["mixed"]
    assert [one["strategies"] for one in mixed["equilibria"]] == [[["1/2", "1/2"]] * 2]
    for state, message in [("tosss", "Did you mean 'toss'"), (2, "numbered 0 to 1")]:
        with pytest.raises(gt.InputError, match=message):
            typed("inspect", tmp_path / "q.npz", "--state", state)


def test_inspect_lists_a_small_table_once_and_says_what_it_cannot_show(tmp_path):
    np.savez(path := tmp_path / "q.npz", q1=np.eye(3), q2=np.eye(3))
    text = said("inspect", path)
    assert "no visit counts" in text and "by construction" in text
    assert "First states" not in text and "First states" in said("inspect", path, "--most", 2)


def test_inspect_gives_a_state_a_title_line_and_leaves_out_what_says_nothing(expedition, tmp_path):
    lines = typed("inspect", expedition[0], "--state", 1, "--no-mixed").splitlines()
    assert lines[2] == "State 1: the river: only the middle has a bridge"
    assert lines[3] == "Believed"
    assert lines[4].startswith("3 players, 3 x 3 x 3 actions")
    np.save(tmp_path / "q.npy", np.ones((2, 2, 2, 2)))
    assert "Meaning" not in said("inspect", tmp_path / "q.npy")
    assert "State 1 2 players" in said("inspect", tmp_path / "q.npy", "--state", 1, "--no-mixed")
    np.save(tmp_path / "q.npy", np.ones((0, 2, 2, 2)))
    with pytest.raises(gt.InputError, match="has no states"):
        typed("inspect", tmp_path / "q.npy", "--state", 0)


def test_inspect_shows_the_legal_policy_of_a_learner_with_no_preferences(plain, tmp_path):
    game = gt.Game([np.arange(20).reshape(2, 10)] * 2, legal=[[False, True], [True] * 10])
    gt.simulate(game, "central", episodes=2, diagnostics=False).save(tmp_path / "run")
    text = said("inspect", tmp_path / "run", "--state", 0, "--no-mixed")
    assert "Preferences" not in text and "Policy: each player's chance" in text
    assert "Player 1 1 1.000 Player 2 0 0.000" in text and "9 1.000 and 4 more" in text


def test_a_game_file_names_its_run_and_an_unfinished_episode_has_no_score(
    plain, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    np.save("mine.npy", gt.classic("stag-hunt").payoffs)
    text = typed("run", "mine.npy", "--steps", 1)
    assert "tccla on repeated mine, 1 step a seed" in text and "nan" not in text.split()
    assert (tmp_path / "runs" / "repeated-mine-tccla" / "seed-0").is_dir()
    findings = (
        text[text.index("\nDid it learn?") : text.index("\n\nSee the states")].strip().splitlines()
    )
    assert all(line.endswith("?") or line.startswith("  ") for line in findings)


def test_what_a_users_code_prints_stays_out_of_the_json(plain, tmp_path):
    (tmp_path / "noisy.py").write_text(
        "import gametools\nprint('hello')\ngame = gametools.classic('chicken')"
    )
    result = data("run", f"{tmp_path}/noisy.py:game", "--steps", 5, "--out", tmp_path / "out")
    assert result["runs"][0]["steps"] == 5


def test_list_names_everything_and_gives_settings():
    names = {kind: [entry["name"] for entry in entries] for kind, entries in data("list").items()}
    assert "pursuit-small" in names["scenarios"] and "nash-q" in names["learners"]
    assert "size 5 3 to 64 Width of the grid" in said("list", "pursuit-small")
    assert "max_steps 200 1 to 1,000,000,000" in said("list", "pursuit")
    assert "prior 1.0 0.000001 to 1,000,000,000" in said("list", "bayesian")
    with pytest.raises(gt.InputError, match="Did you mean 'learners'"):
        typed("list", "learner")


def program(*arguments):
    command = [sys.executable, "-X", "importtime", "-m", "gametools", *arguments]
    return subprocess.run(command, capture_output=True, text=True)


def test_bad_input_ends_in_one_message():
    done = program("run", "persuit")
    assert (done.returncode, done.stdout) == (1, "") and "Traceback" not in done.stderr
    assert "Error: Unknown scenario 'persuit'. Did you mean 'pursuit'?" in done.stderr


def test_help_loads_nothing_heavy():
    done = program("--help")
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "inspect" in done.stdout and "typer" in loaded
    assert not loaded & {"numpy", "numba", "scipy", "pandas", "matplotlib", "networkx", "flint"}
