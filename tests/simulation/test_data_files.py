"""Saved work is reused only while the files that it was made from are the same."""

import ctypes
import importlib.util
import linecache
import os
import runpy
import shutil
import sqlite3
import tempfile
import traceback
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import cache, cached_property
from pathlib import Path

import pytest
from typer.testing import CliRunner

import gametools as gt
from gametools.cli.app import app

FOLDER = "data"  # No file's whole name stands in the code, so only its opening tells.


@pytest.fixture(autouse=True)
def _with_a_data_file(plain, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path(FOLDER).mkdir()
    set_pay(1)


def set_pay(pay, name="pay"):
    Path(FOLDER, name).with_suffix(".txt").write_text(str(pay))


def read(name="pay"):
    return float(Path(FOLDER, name).with_suffix(".txt").read_text())


remembered = cache(read)


class Paid(gt.SimpleScenario):
    spec = gt.Spec(actions=[1], length=3)

    def reset(self, rng):
        return 0

    def step(self, state, actions, rng):
        return 0, [self.pay()], True

    def pay(self):
        return read()


class Remembers(Paid):
    def pay(self):
        return remembered()


class ReadsEarly(Paid):
    def __init__(self):
        assert self.table

    @cached_property
    def table(self):
        return read()

    def pay(self):
        return self.table


class ReadsAtStart(Paid):
    def start(self):
        self.paid = remembered()
        return super().start()

    def pay(self):
        return self.paid


class ReadsUnheard(Paid):
    """As a library in C would."""

    def pay(self):
        with os.fdopen(ctypes.CDLL(None).open(os.fsencode("data/pay.txt"), os.O_RDONLY)) as file:
            return float(file.read())


class KeepsALog(Paid):
    def pay(self):
        with Path("log.txt").open("a") as log:
            log.write("step\n")
        return read()


class Sums(Paid):
    def pay(self):
        return sum(float(file.read_text()) for file in Path(FOLDER).glob("*.txt"))


class MayBeOverridden(Paid):
    def pay(self):
        try:
            return read("more")
        except FileNotFoundError:
            return 1


def study(scenario, workers=1):
    """Each seed's return, and how many were on disk already."""
    seen, options = [], {"seeds": 2, "budget": 1, "diagnostics": False, "workers": workers}
    found = gt.compare(scenario, "central", out="study", progress=seen.append, **options)
    return found.table("runs")["final_return"].tolist(), seen[-1].reused


@pytest.mark.parametrize(
    "scenario", [Paid, Remembers, ReadsEarly, ReadsAtStart, ReadsUnheard, KeepsALog]
)
def test_a_study_follows_its_data(scenario):
    assert study(scenario) == ([1, 1], 0)
    set_pay(1)
    assert study(scenario) == ([1, 1], 2)
    set_pay(5)
    assert [study(scenario) for _ in range(2)] == [([5, 5], 0), ([5, 5], 2)]


@pytest.mark.parametrize(("scenario", "pay"), [(Sums, 6), (MayBeOverridden, 5)])
def test_a_new_file_counts_if_it_would_have_been_read(scenario, pay):
    study(scenario)
    Path("notes.md").touch()
    assert study(scenario) == ([1, 1], 2)
    set_pay(5, "more")
    assert study(scenario) == ([pay, pay], 0)


def test_a_worker_tells_what_it_read():
    assert study(Remembers, workers=2) == ([1, 1], 0) and study(Remembers)[1] == 2
    set_pay(5)
    assert study(Remembers) == ([5, 5], 0)


@pytest.mark.parametrize("edited_in_the_run", [False, True])
@pytest.mark.parametrize("scenario", [Paid, ReadsAtStart])
def test_a_checkpoint_is_of_one_state_of_the_data(scenario, edited_in_the_run):
    def stop(done):
        if edited_in_the_run:
            set_pay(5)
        raise TimeoutError

    with pytest.raises(TimeoutError):
        gt.simulate(scenario, "central", checkpoint="saved", progress=stop)
    if not edited_in_the_run:
        assert gt.simulate(scenario, "central", checkpoint="saved").steps == 3
        set_pay(5)
    with pytest.raises(gt.InputError, match=r"the file data.pay\.txt has changed"):
        gt.simulate(scenario, "central", checkpoint="saved")


def test_resuming_refuses_seeds_of_other_data():
    line = ["run", f"{__file__}:Paid", "--learner", "central", "--out", "out", "--resume", "--json"]
    for _ in range(2):
        CliRunner().invoke(app, line, catch_exceptions=False)
    set_pay(5)
    with pytest.raises(gt.InputError, match=r"pay\.txt has changed"):
        CliRunner().invoke(app, line, catch_exceptions=False)


@pytest.mark.parametrize("form", ["{}/pay", "file:{}/pay?mode=ro"])
def test_a_database_is_a_data_file(form):
    class Queries(Paid):
        def pay(self):
            with closing(sqlite3.connect(form.format(FOLDER), uri=True)) as database:
                return database.execute("pragma user_version").fetchone()[0]

    for pay in 1, 50:
        with closing(sqlite3.connect(Path(FOLDER, "pay"))) as database:
            database.execute(f"pragma user_version = {pay}")
        assert [study(Queries), study(Queries)] == [([pay] * 2, 0), ([pay] * 2, 2)]


def paid_by(rule):
    class ByRule(Paid):
        def pay(self):
            return float(rule())

    return ByRule


@pytest.mark.parametrize(
    "rule",
    [
        lambda: os.getenv("GAME_PAY", 1),
        lambda: os.environ.get("_".join(["GAME", "PAY"]), 1),
        lambda: 5 if "GAME_PAY" in os.environ else 1,
        lambda: os.environb.get(b"GAME_PAY", 1),
        lambda: os.environ.setdefault("GAME_PAY", "1"),
        lambda: 1 + 4 * sum(name.startswith("GAME_") for name in os.environ),
        cache(lambda: os.getenv("GAME_PAY", 1)),
    ],
)
def test_a_study_follows_its_variables(rule, monkeypatch):
    scenario = paid_by(rule)
    assert [study(scenario) for _ in range(2)] == [([1, 1], 0), ([1, 1], 2)]
    os.environ.pop("GAME_PAY", None)  # As in a new process.
    assert study(scenario) == ([1, 1], 2)
    monkeypatch.setenv("GAME_PAY", "5")
    assert [study(scenario) for _ in range(2)] == [([5, 5], 0), ([5, 5], 2)]


def test_a_variable_that_was_not_read_changes_nothing_and_no_value_is_saved(monkeypatch):
    scenario = paid_by(lambda: len(os.environ["GAME_KEY"] + os.getenv("OMP_NUM_THREADS", "")[:0]))
    monkeypatch.setenv("GAME_KEY", "secret")
    assert study(scenario, workers=2) == ([6, 6], 0)
    monkeypatch.setenv("GAME_OTHER", "5")
    monkeypatch.setenv("OMP_NUM_THREADS", "3")
    assert study(scenario) == ([6, 6], 2)
    assert not any(b"secret" in file.read_bytes() for file in Path("study").rglob("*.json"))


def test_a_checkpoint_names_the_variable_that_changed(monkeypatch):
    def stop(done):
        raise TimeoutError

    scenario = paid_by(lambda: os.getenv("GAME_PAY", 1))
    with pytest.raises(TimeoutError):
        gt.simulate(scenario, "central", checkpoint="saved", progress=stop)
    monkeypatch.setenv("GAME_PAY", "5")
    with pytest.raises(gt.InputError, match="the environment variable GAME_PAY has changed"):
        gt.simulate(scenario, "central", checkpoint="saved")


@pytest.mark.parametrize(
    ("finds", "make"),
    [
        (Path.exists, Path.touch),
        (Path.is_file, Path.touch),
        (Path.is_dir, Path.mkdir),
        (os.path.exists, Path.mkdir),
        (os.path.lexists, Path.touch),
        (lambda path: os.access(path, os.R_OK), Path.touch),
    ],
)
def test_a_study_follows_a_file_that_was_only_looked_for(finds, make):
    scenario = paid_by(lambda: 5 if finds(Path(FOLDER, "bonus")) else 1)
    assert [study(scenario) for _ in range(2)] == [([1, 1], 0), ([1, 1], 2)]
    make(Path(FOLDER, "bonus"))
    assert [study(scenario) for _ in range(2)] == [([5, 5], 0), ([5, 5], 2)]


def test_a_folder_that_the_run_makes_for_itself_is_no_data():
    scenario = paid_by(lambda: Path("logs").exists() or Path("logs").mkdir() is None)
    assert [study(scenario) for _ in range(2)] == [([1, 1], 0), ([1, 1], 2)]


def test_a_study_follows_a_link_to_another_folder():
    scenario = paid_by(lambda: Path("latest").resolve().name)
    for pay in 1, 5:
        Path(str(pay)).mkdir()
        Path("latest").unlink(missing_ok=True)
        Path("latest").symlink_to(str(pay))
        assert [study(scenario) for _ in range(2)] == [([pay] * 2, 0), ([pay] * 2, 2)]


def test_a_python_file_that_is_read_as_data_counts():
    scenario = paid_by(lambda: runpy.run_path("options.py")["PAY"])
    for pay in 1, 5:
        Path("options.py").write_text(f"PAY = {pay}")
        assert [study(scenario) for _ in range(2)] == [([pay] * 2, 0), ([pay] * 2, 2)]


def test_the_wrapped_calls_work_as_before():
    study(Paid)
    Path("link").symlink_to("nowhere")
    shutil.copy2("link", "copy", follow_symlinks=False)
    assert Path("copy").lstat().st_mtime_ns == Path("link").lstat().st_mtime_ns
    with pytest.raises(KeyError, match="GAME_PAY"):
        os.environ["GAME_PAY"]


def test_a_study_follows_a_folder_that_was_only_listed():
    scenario = paid_by(lambda: 5 if any(Path(FOLDER).glob("*.bonus")) else 1)
    assert [study(scenario) for _ in range(2)] == [([1, 1], 0), ([1, 1], 2)]
    Path(FOLDER, "a.bonus").touch()
    assert [study(scenario) for _ in range(2)] == [([5, 5], 0), ([5, 5], 2)]


def in_a_thread():
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(Path(FOLDER, "pay").with_suffix(".txt").read_text).result()


def by_line():
    linecache.clearcache()
    return linecache.getline(str(Path(FOLDER, "pay").with_suffix(".txt")), 1)


def with_a_status_file():
    Path("draft").write_bytes(os.urandom(8))
    Path("draft").replace("status.json")
    return read()


def with_a_traceback():
    traceback.format_stack()
    return read()


@pytest.mark.parametrize("rule", [in_a_thread, by_line, with_a_status_file, with_a_traceback])
def test_a_study_follows_its_data_however_it_is_read(rule):
    scenario = paid_by(rule)
    for pay in 1, 5:
        set_pay(pay)
        assert [study(scenario) for _ in range(2)] == [([pay] * 2, 0), ([pay] * 2, 2)]


def test_a_module_that_is_loaded_by_its_path_counts(monkeypatch):
    def load():
        spec = importlib.util.spec_from_file_location("options", "options.py")
        spec.loader.exec_module(module := importlib.util.module_from_spec(spec))
        return module.PAY

    monkeypatch.setattr("sys.dont_write_bytecode", False)
    for pay in 1, 50:
        Path("options.py").write_text(f"PAY = {pay}")
        load()  # It leaves bytecode.
        assert [study(paid_by(load)) for _ in range(2)] == [([pay] * 2, 0), ([pay] * 2, 2)]


@pytest.mark.skipif(not os.access("/dev/shm", os.W_OK), reason="There is no shared memory folder.")
def test_a_file_in_shared_memory_is_data():
    with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:
        scenario = paid_by(lambda: Path(folder, "pay").read_text())
        for pay in 1, 5:
            Path(folder, "pay").write_text(str(pay))
            assert study(scenario) == ([pay] * 2, 0)


def test_the_place_of_scratch_files_changes_nothing(monkeypatch):
    def rule():
        with tempfile.TemporaryDirectory() as folder:
            return Path(folder, "pay").write_text("1")

    for job, reused in ("first", 0), ("second", 2):
        Path(job).mkdir()
        monkeypatch.setenv("TMPDIR", job)
        monkeypatch.setattr(tempfile, "tempdir", None)
        assert study(paid_by(rule)) == ([1, 1], reused)


def test_a_variable_about_the_users_own_threads_counts(monkeypatch):
    scenario = paid_by(lambda: os.environ["SERVER_THREADS"])
    for pay in 1, 5:
        monkeypatch.setenv("SERVER_THREADS", str(pay))
        assert study(scenario) == ([pay] * 2, 0)
