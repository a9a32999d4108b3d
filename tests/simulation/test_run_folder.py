import itertools
import json
import os
import shutil
from fractions import Fraction

import numpy as np
import pytest
from same_runs import assert_same_run, fill_disk_after, policy_at, rewrite

from gametools import Game, InputError, load_run, simulate
from gametools.simulation.storage.npz import read_arrays

pytestmark = pytest.mark.usefixtures("plain")

ODD_GAME = Game([[[Fraction(1, 3), 0]], [[2, 1]]], players=["é", "</b>"], title="=1")


def small(seed=0):
    return simulate("expedition", seed=seed, episodes=5, diagnostics=False)


@pytest.fixture
def saved(tmp_path):
    small().save(tmp_path / "run")
    return tmp_path / "run"


def names_in(folder):
    return sorted(path.name for path in folder.iterdir())


@pytest.mark.parametrize(
    ("scenario", "learner"),
    [
        ("expedition", "tccla"),
        ("pursuit-distances", "independent-q"),
        ("ball-wind", "action-prediction"),
        ("grid-game-1", "correlated-q"),
        ("soccer", "wolf-phc,independent-q"),
        ("tabular", "friend-q"),
        (ODD_GAME, "central"),
    ],
    ids=lambda value: value if isinstance(value, str) else "own-game",
)
@pytest.mark.parametrize("steps", [1, 120])
def test_a_run_comes_back_whole(tmp_path, scenario, learner, steps):
    run = simulate(scenario, learner, seed=np.int64(2), steps=steps)
    run.save(tmp_path / "a [b]" / "run")
    loaded = load_run(str(tmp_path / "a [b]" / "run"))
    assert_same_run(loaded, run)
    assert (loaded.scenario, loaded.learner) == (run.scenario, run.learner)
    assert (loaded.settings, loaded.versions) == (run.settings, run.versions)
    assert np.array_equal(policy_at(loaded, run.keys), run.policy)


def test_a_users_run_loads_without_their_code_and_can_be_saved_again(tmp_path):
    class Mine:
        spec = small().spec
        start = small().scenario.start

    run = simulate(Mine(), "tccla", episodes=5)
    run.save(tmp_path / "first")
    load_run(tmp_path / "first").save(tmp_path / "second")
    assert load_run(tmp_path / "second").scenario is None
    assert_same_run(load_run(tmp_path / "second"), run)


def test_one_seed_gives_the_same_files(saved, tmp_path):
    small().save(tmp_path / "again")
    for name in names_in(saved):
        assert (saved / name).read_bytes() == (tmp_path / "again" / name).read_bytes()


def test_nothing_is_overwritten_unasked(saved, tmp_path):
    (saved / "notes.txt").write_text("mine")
    with pytest.raises(InputError, match="holds a run already"):
        small(1).save(saved)
    for taken in (tmp_path, saved / "notes.txt"):
        with pytest.raises(InputError, match="is not a run"):
            small(1).save(taken, overwrite=True)
    assert load_run(saved).seed == 0
    small(1).save(saved, overwrite=True)
    assert load_run(saved).seed == 1
    assert names_in(saved) == ["arrays.npz", "notes.txt", "run.json"]


@pytest.mark.parametrize("replacing", [False, True])
def test_a_kill_at_any_step_of_saving_leaves_one_whole_run(tmp_path, monkeypatch, replacing):
    """A copy of the folder before each rename and flush is what a kill there would leave."""
    folder, runs, copies = tmp_path / "run", [small(0), small(1), small(2)], []
    if replacing:
        runs[0].save(folder)

    def copying(action):
        def copy_first(*arguments):
            copies.append(shutil.copytree(folder, tmp_path / f"killed-{len(copies)}"))
            return action(*arguments)

        return copy_first

    with monkeypatch.context() as patch:
        for name in ("replace", "fsync"):
            patch.setattr(os, name, copying(getattr(os, name)))
        runs[1].save(folder, overwrite=True)

    found = [load_run(copy) if (copy / "run.json").exists() else None for copy in copies]
    assert [seed for seed, _ in itertools.groupby(run and run.seed for run in found)] == [
        0 if replacing else None,
        1,
    ]
    for copy, run in zip(copies, found, strict=True):
        if run:
            assert_same_run(run, runs[run.seed])
        runs[2].save(copy, overwrite=bool(run))
        assert load_run(copy).seed == 2
        assert names_in(copy) == ["arrays.npz", "run.json"]


@pytest.mark.parametrize("room", [0, 1])
def test_a_full_disk_keeps_the_old_run(saved, monkeypatch, room):
    fill_disk_after(monkeypatch, room)
    with pytest.raises(OSError, match="No space left") as raised:
        small(1).save(saved, overwrite=True)
    assert ".part" not in str(raised.value)
    assert_same_run(load_run(saved), small(0))
    assert names_in(saved) == ["arrays.npz", "run.json"]


@pytest.mark.parametrize("name", ["run.json", "arrays.npz"])
def test_a_cut_or_missing_file_is_named(saved, name):
    whole = (saved / name).read_bytes()
    for length in (0, 10, len(whole) // 2, len(whole) - 1):
        (saved / name).write_bytes(whole[:length])
        with pytest.raises(InputError, match=f"{name} is damaged"):
            load_run(saved)
    (saved / name).unlink()
    with pytest.raises(InputError, match=name):
        load_run(saved)


def test_the_arrays_of_another_run_are_refused(saved, tmp_path):
    small(1).save(tmp_path / "other")
    shutil.copy(tmp_path / "other" / "arrays.npz", saved)
    with pytest.raises(InputError, match="belongs to another run"):
        load_run(saved)


def test_a_newer_format_asks_for_an_upgrade(saved):
    rewrite(saved, lambda description: description.update(format=3))
    with pytest.raises(InputError, match=r"format 3.*Upgrade"):
        load_run(saved)


@pytest.mark.parametrize("value", [None, "text", [1], {"a": 1}, -1.5])
def test_a_wrong_value_anywhere_in_the_description_is_refused(saved, value):
    whole = json.loads((saved / "run.json").read_text())
    for key in whole:
        free = key in ("scenario_name", "learner_name", "versions", "counters")
        if not (free and type(value) is type(whole[key])) and (key, value) != (
            "converged_at",
            None,
        ):
            (saved / "run.json").write_text(json.dumps(whole | {key: value}))
            with pytest.raises(InputError):
                load_run(saved)
                pytest.fail(key)


@pytest.mark.parametrize(
    "damage",
    [lambda a: a[1:], lambda a: a.astype(str), lambda a: a[None], lambda a: a.astype("f2")],
)
def test_arrays_that_do_not_fit_never_reach_a_kernel(saved, damage):
    whole = read_arrays(saved / "arrays.npz")
    games = ["games/starts", "games/joint", "games/q", "games/visits"]
    for name in ["keys", "policy", "episodes/lengths", "episodes/returns", *games]:
        rewrite(saved, change=lambda a, name=name: a.update(whole, **{name: damage(whole[name])}))
        with pytest.raises(InputError, match="damaged"):
            load_run(saved)
            pytest.fail(name)


def test_an_index_out_of_range_is_refused(saved):
    rewrite(saved, change=lambda arrays: arrays["games/joint"].__iadd__(27))
    with pytest.raises(InputError, match="do not fit"):
        load_run(saved)


def test_a_run_of_a_learner_that_this_version_lacks_is_still_read(saved):
    rewrite(saved, lambda description: description["settings"]["learner"].update(novel=1))
    assert load_run(saved).learner is None
    rewrite(saved, lambda description: description.update(learner_name="future"))
    assert np.array_equal(load_run(saved).policy, small().policy)


def test_a_folder_of_runs_points_to_one(saved):
    with pytest.raises(InputError, match="It holds runs, such as"):
        load_run(saved.parent)
