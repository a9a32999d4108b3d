"""Timing, and the row that every benchmark yields."""

import os
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module


@dataclass(frozen=True)
class Row:
    """One comparison. Times are CPU seconds for each `unit`; a missing peer's time is None."""

    work: str
    unit: str
    ours: float
    peer: str = ""
    theirs: float | None = None
    agreement: str = ""  # What comparing the answers showed.


def measured(name: str) -> list[Row]:
    """The rows of one benchmark module."""
    return list(getattr(import_module(f"benchmarks.{name}"), "rows", list)())


def seconds(work: Callable[[], object], *, count: int = 1, repeats: int = 5) -> float:
    """The best CPU time for each of `count` items. A first, untimed call does any compiling."""
    work()
    times = []
    for _ in range(repeats):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times) / count


@dataclass(frozen=True)
class Finished:
    seconds: float  # Of wall time.
    megabytes: float  # The peak of the largest process.
    output: bytes


def typed(*arguments: object, **environment: str) -> Finished:
    """Run the `gametools` program in a process of its own."""
    command = [sys.executable, "-m", "gametools", *map(str, arguments)]
    start = time.perf_counter()
    with subprocess.Popen(
        command, env=os.environ | environment, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
    ) as process:
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"{' '.join(command)} failed.")
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return Finished(time.perf_counter() - start, peak / 1e6, output)


def require(agrees: bool, what: str) -> None:
    """Stop the benchmark if the answers differ: a fast wrong answer is no result."""
    if not agrees:
        raise SystemExit(f"The answers disagree: {what}")
