"""Doing jobs on this machine's cores.

A small run spends most of its time in Python, so workers are processes. Each has one of joblib's
pools to itself. A pool breaks when any of its workers dies, and with one shared pool that would
lose every job under way, not just the dead worker's.
"""

import logging
import multiprocessing
import os
import signal
import threading
import warnings
from collections.abc import Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, wait
from contextlib import suppress
from functools import cache
from importlib import import_module
from typing import Any

from joblib.externals.loky import ProcessPoolExecutor

from gametools.studies.jobs import Experiment, Finished, Job, execute, failure
from gametools.studies.workers.pickling import (
    PickledJob,
    UnsendableError,
    pickled_experiment,
    run_pickled,
    why_not_sent,
)
from gametools.studies.workers.result_store import ResultStore

_ONE_THREAD = dict.fromkeys(("GAMETOOLS_THREADS", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1")
_DIED = "The worker's process died, as it does on running out of memory or on a crash."


class Processes:
    """Worker processes on this machine.

    Jobs are done in this process if there is one worker, or if they cannot be sent to one.
    """

    def __init__(self, count: int, store: ResultStore | None) -> None:
        self.count, self.store = count, store
        self.pools: list[Any] = []
        self.warmed_up: set[object] = set()
        self.notices: set[str] = set()

    def run(self, jobs: list[Job]) -> Iterator[tuple[Job, Finished]]:
        """Each job with its result, as they finish."""
        left = dict.fromkeys(jobs)
        if self.count > 1:
            for job, finished in self._in_workers(jobs):
                del left[job]
                yield job, finished
        for job in left:
            yield job, execute(job, self.store.checkpoint(job) if self.store else None)

    def _in_workers(self, jobs: list[Job]) -> Iterator[tuple[Job, Finished]]:
        self.pools += [_start_pool() for _ in range(len(self.pools), min(self.count, len(jobs)))]
        # Different loops compile side by side, and then every worker finds them in the cache.
        loops = {_loop_of(job): job.experiment for job in jobs}
        unready = [loops[loop].warm_up_job() for loop in loops if loop not in self.warmed_up]
        for _ in self._distribute(unready, None):
            pass
        self.warmed_up.update(loops)
        yield from self._distribute(jobs, self.store)

    def close(self) -> None:
        """Stop the workers at once, whatever they are doing."""
        while self.pools:
            self.pools.pop().shutdown(kill_workers=True)

    def _distribute(
        self, jobs: Iterable[Job], store: ResultStore | None
    ) -> Iterator[tuple[Job, Finished]]:
        """Those that cannot be sent are left out."""
        unsendable: set[Experiment] = set()
        waiting = (job for job in jobs if job.experiment not in unsendable)
        running: dict[Future[Finished], tuple[int, Job]] = {}

        def leave_out(job: Job, error: UnsendableError) -> None:
            unsendable.add(job.experiment)
            if (notice := why_not_sent(job.experiment, error)) not in self.notices:
                self.notices.add(notice)
                logging.getLogger("gametools").warning("%s Its runs are done one by one.", notice)

        def feed(worker: int) -> None:
            for job in waiting:
                try:
                    running[self._submit(worker, job, store)] = worker, job
                    return
                except UnsendableError as error:
                    leave_out(job, error)

        for worker in range(len(self.pools)):
            feed(worker)
        while running:
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                worker, job = running.pop(future)
                feed(worker)  # First, so that it works while the result is written.
                if isinstance(error := future.exception(), UnsendableError):
                    leave_out(job, error)
                else:
                    yield (
                        job,
                        failure(_DIED) if isinstance(error, BrokenExecutor) else future.result(),
                    )

    def _submit(self, worker: int, job: Job, store: ResultStore | None) -> Any:
        checkpoint = store.checkpoint(job) if store else None
        pickled = PickledJob(pickled_experiment(job.experiment), job.seed, checkpoint)
        try:
            return self.pools[worker].submit(run_pickled, pickled)
        except BrokenExecutor:
            self.pools[worker] = _start_pool()
            return self.pools[worker].submit(run_pickled, pickled)


def _loop_of(job: Job) -> object:
    experiment, plan = job.experiment, job.experiment.plan
    recording = experiment.diagnostics, len(experiment.recorders)
    return type(plan.scenario), plan.learner_name, recording


def _start_pool() -> Any:
    # Compiling grows a worker, which loky then replaces between two jobs. Nothing is lost.
    warnings.filterwarnings("ignore", "A worker stopped while some jobs", module="joblib")
    pool = ProcessPoolExecutor(
        1, initializer=_set_up_worker, initargs=(_parent_pipe()[0],), env=_ONE_THREAD
    )
    pool.submit(int)  # A pool starts its worker when it is first given work.
    return pool


@cache
def _parent_pipe() -> tuple[Any, Any]:
    """A pipe on which nothing is sent. On any system, it breaks when this process ends."""
    return multiprocessing.Pipe(duplex=False)


def _set_up_worker(parent_pipe: Any) -> None:
    """Leave Ctrl-C to the study, and end if the study is killed."""

    def follow_parent() -> None:
        with suppress(EOFError, OSError):
            parent_pipe.recv()
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=follow_parent, daemon=True).start()
    os.dup2(2, 1)  # What users' code prints must stay out of `--json`.
    if not os.environ.get("GAMETOOLS_PLAIN"):
        import_module("gametools.jit.compiler")  # While another worker compiles.
