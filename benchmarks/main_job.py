"""`gametools run pursuit --seeds 10`, as typed: wall time on two threads, and peak memory."""

import json
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import Row, require, typed

COMMAND = "run pursuit --learner tccla --seeds 10 --json"


def rows() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as cache:
        for start in "first compile", "warm":
            out = "--out", Path(cache, start)
            done = typed(*COMMAND.split(), *out, GAMETOOLS_CACHE=cache, GAMETOOLS_THREADS="2")
            runs = json.loads(done.output)["runs"]
            converged = sum(run["converged_at"] is not None for run in runs)
            require(converged >= 8, f"only {converged} of 10 seeds converged")
            yield Row(
                f"`run pursuit`, 10 seeds, {start}, in wall time",
                "command",
                done.seconds,
                agreement=f"{converged} converged. Peak memory {done.megabytes:.0f} MB",
            )
