"""A study of 1,000 small runs: two workers against one, in wall time, and the peak of memory.

Each timing is a whole `gametools compare` in a new folder, from the program's start to its tables.
Run it on a quiet machine.
"""

import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from benchmarks.harness import Finished, Row, require, typed

RUNS = 1_000
STUDY = "compare --scenario expedition --learner tccla --learner ipl --budget 1"


def study(runs: int, workers: int) -> Finished:
    """Its output is the saved comparison."""
    with tempfile.TemporaryDirectory() as folder:
        done = typed(*STUDY.split(), "--seeds", runs // 2, "--workers", workers, "--out", folder)
        return replace(done, output=Path(folder, "comparison.json").read_bytes())


def rows() -> Iterator[Row]:
    study(2, workers=1)  # Compiles.
    tenth = study(RUNS // 10, 1)
    # In turns, and the best of each, since a shared machine's speed drifts.
    turns = [(study(RUNS, 1), study(RUNS, 2)) for _ in range(2)]
    one, two = (min(both, key=lambda done: done.seconds) for both in zip(*turns, strict=True))
    require(one.output == two.output, "one worker and two")
    yield Row(
        f"A study of {RUNS:,} small runs on two workers, in wall time",
        "run",
        two.seconds / RUNS,
        "One worker",
        one.seconds / RUNS,
        agreement=(
            f"Identical. Peak memory {one.megabytes:.0f} MB, "
            f"and {tenth.megabytes:.0f} MB for {RUNS // 10} runs"
        ),
    )
