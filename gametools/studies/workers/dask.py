"""Doing jobs on a Dask cluster. Code goes out and results come back over its connections."""

import logging
from collections.abc import Iterator
from concurrent.futures import CancelledError
from itertools import islice
from typing import Any

from gametools.errors import InputError
from gametools.studies.jobs import Finished, Job, failure
from gametools.studies.workers.pickling import (
    PickledJob,
    UnsendableError,
    pickled_experiment,
    run_pickled,
    why_not_sent,
)

_CONNECT_SECONDS = 10
_LEAST_QUEUE = 256  # Jobs that the scheduler knows of, so that an adaptive cluster grows.

_log = logging.getLogger("gametools")


class Cluster:
    """A Dask cluster. It gives a lost worker's jobs to another, which starts them afresh."""

    def __init__(self, address: str) -> None:
        self.address = address
        self.client: Any = None

    def run(self, jobs: list[Job]) -> Iterator[tuple[Job, Finished]]:
        """Each job with its result, as they finish."""
        if not jobs:
            return
        self.client = self.client or self._connect()
        from distributed import KilledWorker, as_completed

        if not (threads := sum(self.client.nthreads().values())):
            _log.info("The cluster has no workers yet. Waiting for one.")
        waiting, running = iter(jobs), {}
        finishing = as_completed(loop=self.client.loop)

        def feed(count: int) -> None:
            for job in islice(waiting, count):
                try:
                    pickled = PickledJob(pickled_experiment(job.experiment), job.seed, None)
                except UnsendableError as error:
                    raise _refusal(job, error) from None
                future = self.client.submit(run_pickled, pickled, pure=False)
                running[future.key] = job
                finishing.add(future)

        feed(max(_LEAST_QUEUE, 4 * threads))
        for future in finishing:
            try:
                finished = future.result()
            except UnsendableError as error:
                raise _refusal(running[future.key], error) from None
            except KilledWorker:
                finished = failure("Every worker that tried this run died.")
            except CancelledError:
                raise ConnectionError(f"The cluster at {self.address} has gone away.") from None
            except Exception as error:
                finished = failure(error)
            yield running.pop(future.key), finished
            future.release()
            feed(1)

    def close(self) -> None:
        """Withdraw the jobs that are left. The cluster itself stays."""
        if self.client:
            # If the scheduler has gone, Dask logs a traceback as it gives up reconnecting.
            noisy = logging.getLogger("distributed.client")
            noisy.disabled, was_disabled = True, noisy.disabled
            try:
                self.client.close()
            finally:
                noisy.disabled = was_disabled

    def _connect(self) -> Any:
        try:
            from distributed import Client
        except ImportError:
            raise InputError("A cluster needs Dask: pip install 'dask[distributed]'.") from None
        try:
            return Client(self.address, timeout=_CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(f"No Dask scheduler answers at {self.address}: {error}") from None


def _refusal(job: Job, error: UnsendableError) -> InputError:
    advice = "Install what it needs there, make that part in `start`, or use no cluster."
    return InputError(f"{why_not_sent(job.experiment, error)} {advice}")
