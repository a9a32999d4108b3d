"""The wait for a compile: when it is worth it, and a clock that leaves it out."""

import logging
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cache
from types import FunctionType

_lock = threading.Lock()
_seconds_compiling = 0.0


@contextmanager
def compiling() -> Iterator[None]:
    """Let one thread at a time compile, and stop the `working_clock` meanwhile."""
    global _seconds_compiling
    with _lock:
        started = time.monotonic()
        try:
            yield
        finally:
            _seconds_compiling += time.monotonic() - started


@cache
def announce_compiling() -> None:
    """Explain the wait, once for all of a process's compiles."""
    logging.getLogger("gametools").info("Compiling for this machine. Later runs reuse the code.")


def working_clock() -> float:
    """Like `time.monotonic`, without the time spent in compiling or loading machine code."""
    with _lock:
        return time.monotonic() - _seconds_compiling


@dataclass
class PlainAllowance:
    """How much work a process does as plain Python before it compiles a kernel.

    Small jobs are over before a compile would be. Once one is larger than `each`, or together they
    have used up `in_all`, more are taken to be coming.
    """

    each: float
    in_all: float

    def covers(self, work: float) -> bool:
        """Count this job, and say whether to do it as plain Python."""
        self.in_all = self.in_all - work if work <= self.each else 0
        return self.in_all > 0


# Each kind of job counts work in its own unit. One that is slow to compile is allowed more time.
_ALLOWANCES = {
    "index": PlainAllowance(each=2_000, in_all=10_000),  # Keys.
    "pure equilibria": PlainAllowance(each=30_000, in_all=1_000_000),  # Payoffs.
    "vertex enumeration": PlainAllowance(each=15_000, in_all=30_000),  # Bases: one 8 x 8 game.
    "pivoting": PlainAllowance(each=100_000, in_all=1_000_000),  # Entries of a tableau.
    "decimals": PlainAllowance(each=500_000, in_all=1_000_000),  # Payoffs.
    "many-player search": PlainAllowance(each=1_000_000, in_all=1_000_000),  # Numbers read.
    "stationary distribution": PlainAllowance(each=100**3, in_all=200**3),  # States, cubed.
    "Markov equilibria": PlainAllowance(each=100_000, in_all=6_000_000),  # Passes of a loop.
    "learning dynamics": PlainAllowance(each=10_000_000, in_all=40_000_000),  # At the most.
    "value iteration": PlainAllowance(each=20_000, in_all=40_000),  # Cells.
    "training": PlainAllowance(each=20_000, in_all=50_000),  # Steps of a run with a plain part.
    "first training": PlainAllowance(each=1, in_all=1),  # Seconds: about those of loading Numba.
    "first checkpoints": PlainAllowance(each=2_000, in_all=100_000),  # Joint actions of states.
    "regions": PlainAllowance(each=20_000, in_all=100_000),  # Points.
    "colearning": PlainAllowance(each=2_000, in_all=5_000),  # Stage games.
    "rules": PlainAllowance(each=5_000, in_all=5_000),  # Transitions.
    "bounded search": PlainAllowance(each=200_000, in_all=400_000),  # Transitions.
    "final policy": PlainAllowance(each=500, in_all=1_000),  # Keys.
    "matches": PlainAllowance(each=20_000, in_all=200_000),  # Steps, if every episode is cut.
    "rollouts": PlainAllowance(each=5_000, in_all=20_000),  # Likewise.
}
_remaining: dict[tuple[str, object], PlainAllowance] = {}


def worth_compiling(job: str, work: float, *subjects: object) -> bool:
    """Count some work of one of the kinds in `_ALLOWANCES`, and say whether to run it compiled.

    The answers have the same bits either way. `subjects` are the functions and objects that the
    kernel is compiled for, such as a world. Each choice of them has an allowance of its own.
    """
    key = job, subjects and _types(subjects)
    if key not in _remaining:
        _remaining[key] = replace(_ALLOWANCES[job])
    return not _remaining[key].covers(work)


def worth_starting(job: str, work: float) -> bool:
    """`worth_compiling`, for a job that is always compiled once the process has started Numba."""
    return "gametools.jit.compiler" in sys.modules or worth_compiling(job, work)


def _types(subject: object) -> object:
    if isinstance(subject, tuple):
        return type(subject), *map(_types, subject)
    return subject if isinstance(subject, FunctionType) else type(subject)
