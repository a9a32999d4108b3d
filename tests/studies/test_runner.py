import gc
import os
import signal
import sys
from functools import cache

import pytest
from same_runs import fill_disk_after, python

from gametools import InputError
from gametools.simulation import resume
from gametools.simulation.catalogue import Plan
from gametools.simulation.simulate import run_plan
from gametools.studies.jobs import Experiment, Job
from gametools.studies.runner import Runner

pytestmark = pytest.mark.usefixtures("plain")


def jobs(seeds=4, settings=(), **options):
    plan = Plan.of("expedition", "independent-q", {"steps": 6} | dict(settings))
    experiment = Experiment(plan, diagnostics=False, **options)
    return [Job(experiment, seed) for seed in range(seeds)]


def run(work, out=None, workers=1):
    """The results, and how many of them were on disk already."""
    seen = []
    with Runner(out, workers=workers, progress=seen.append) as runner:
        return runner.results(work), seen[-1].reused


def test_only_what_is_missing_is_done(tmp_path):
    first, reused = run(jobs(), tmp_path)
    assert reused == 0 and len({result.final_return for result in first}) > 2
    assert run(jobs(), tmp_path) == (first, 4)
    assert run(jobs(6), tmp_path)[1] == 4

    files = sorted(tmp_path.glob("results/*/*.json"))
    files[0].unlink()
    files[1].write_text(files[1].read_text()[:50])
    files[2].write_text(files[3].read_text())
    assert run(jobs(), tmp_path) == (first, 1)


def test_changes_are_noticed(tmp_path):
    run(jobs(1), tmp_path)
    for settings in ({"alpha": 0.3}, {"members": 2}, {"steps": 7}):
        assert run(jobs(1, settings), tmp_path)[1] == 0
    assert run(jobs(1, measures=[lambda run: {"x": 1}]), tmp_path)[1] == 0
    assert run(jobs(1, measures=[lambda run: {"x": 2}]), tmp_path)[1] == 0
    assert run(jobs(1, measures=[lambda run: {"x": 2}]), tmp_path)[1] == 1
    assert not (tmp_path / "runs").exists()
    assert [run(jobs(1, keep_runs=True), tmp_path)[1] for _ in range(2)] == [0, 1]


def test_a_worker_with_other_versions_does_no_work():
    older = jobs(1)[0].experiment.versions | {"numpy": "1.0"}
    [result], _ = run(jobs(1, versions=older))
    assert "the study has 1.0" in result.error


def test_anothers_folder_is_left_alone(tmp_path):
    (tmp_path / "summary.csv").write_text("mine")
    for taken in (tmp_path, tmp_path / "summary.csv"):
        with pytest.raises(InputError, match="left alone"):
            Runner(taken)


def test_a_full_disk_loses_no_earlier_result(tmp_path, monkeypatch):
    run(jobs(2), tmp_path)
    with monkeypatch.context() as patch:
        fill_disk_after(patch, 2)
        with pytest.raises(OSError, match=r"No space left.*seed-4.json"):
            run(jobs(6), tmp_path)
    assert not list(tmp_path.rglob("*.part"))
    assert run(jobs(6), tmp_path) == (run(jobs(6))[0], 4)


def test_a_job_goes_on_from_its_checkpoint(tmp_path, monkeypatch, caplog):
    [job] = jobs(1)
    path = Runner(tmp_path).store.checkpoint(job)
    monkeypatch.setattr(resume, "SECONDS_BETWEEN_SAVES", 0)
    with pytest.raises(ZeroDivisionError):
        run_plan(
            job.experiment.plan,
            0,
            diagnostics=False,
            checkpoint=path,
            progress=lambda n: 1 / (n - 3),
        )
    with caplog.at_level("INFO", "gametools"):
        assert run([job], tmp_path) == run([job])
    assert "goes on from 3 steps" in caplog.text and not path.exists()


def test_a_failed_run_keeps_its_checkpoint_and_a_damaged_one_is_passed_over(tmp_path, monkeypatch):
    monkeypatch.setattr(resume, "SECONDS_BETWEEN_SAVES", 0)
    [failing], [sound] = jobs(1, measures=[lambda run: 1 / 0]), jobs(1)
    store = Runner(tmp_path).store
    assert run([failing], tmp_path)[0][0].error and store.checkpoint(failing).is_file()

    store.checkpoint(sound).write_text("half of one")
    assert run([sound], tmp_path) == run([sound])
    assert not store.checkpoint(sound).exists()


def test_workers_give_the_same_results_and_a_dead_one_costs_one_run(tmp_path):
    parent = os.getpid()

    def treacherous(run):
        if run.seed == 1:
            raise RuntimeError("no good")
        if run.seed == 2 and os.getpid() != parent:
            os.kill(os.getpid(), signal.SIGKILL)
        return {}

    work = jobs(8, measures=[treacherous])
    (shared, _), (alone, _) = run(work, tmp_path, workers=2), run(work)
    assert shared[1].error == "RuntimeError: no good"
    assert "died" in shared[2].error
    assert shared[:2] + shared[3:] == alone[:2] + alone[3:]
    # Even as the only run that is left, it must not take the study down with it.
    assert "died" in run(work[2:4], tmp_path, workers=2)[0][0].error
    assert run(work, tmp_path) == (alone, 6)


def test_a_thousand_runs_have_flat_memory(tmp_path):
    blocks = []
    with Runner(tmp_path, workers=1) as runner:
        for job, result in runner.stream(jobs(1_000, {"steps": 1})):
            assert result.error is None
            if job.seed in (100, 999):
                gc.collect()
                blocks.append(sys.getallocatedblocks())
    # Holding on to each result would add about 20 blocks a run, and to each run, hundreds.
    assert blocks[1] - blocks[0] < 900
    assert sum(file.stat().st_size for file in tmp_path.rglob("*.json")) < 1_000 * 2_000


KILLED = """
import os
from gametools.studies.workers.local import _start_pool
print((pool := _start_pool()).submit(os.getpid).result() != os.getpid(), flush=True)
os._exit(0)
"""


def test_workers_end_with_a_study_that_is_killed(plain):
    # A worker shares the study's output, so this waits for as long as any worker lives.
    assert python(KILLED).stdout == "True\n"


class Homebound:
    """A measure that cannot leave this process, or cannot arrive in another."""

    def __init__(self, can_leave):
        self.can_leave = can_leave

    def __reduce__(self):
        return (int, ("home",)) if self.can_leave else 1 / 0

    def __call__(self, run):
        return {"process": os.getpid()}


def test_only_what_cannot_be_sent_to_a_worker_is_done_here(caplog):
    remembered = cache(lambda: os.getpid())
    measures = Homebound(True), Homebound(False), lambda run: {"process": remembered()}
    results, _ = run([job for own in measures for job in jobs(2, measures=[own])], workers=2)
    here = [result.measures["process"] == os.getpid() for result in results]
    assert here == [True] * 4 + [False] * 2
    assert caplog.text.count("cannot be sent to a worker") == 2
