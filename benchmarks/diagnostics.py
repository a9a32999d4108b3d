"""What the default diagnostics add to training. Under 25% is a ratio above 0.8."""

from collections.abc import Iterator
from functools import partial

import numpy as np

import gametools as gt
from benchmarks.harness import Row, require, seconds

RUNS = [
    ("pursuit", "tccla", {}),
    ("ball-wind", "action-prediction", {}),
    ("stag-hunt", "independent-q", {}),
    # A checkpoint costs the same in any run, which shows in one of a few milliseconds.
    ("stag-hunt", "independent-q", {"steps": 2_000_000}),
]


def rows() -> Iterator[Row]:
    for scenario, learner, settings in RUNS:
        train = partial(gt.simulate, scenario, learner, **settings)
        on, off = partial(train, diagnostics=True), partial(train, diagnostics=False)
        watched, unwatched = on(), off()
        same = all(np.array_equal(a, unwatched.tables[name]) for name, a in watched.tables.items())
        require(same, f"{learner} on {scenario} learns differently with diagnostics")
        # In turns, so that a change in the machine's speed falls on both.
        times = [[seconds(work, repeats=2) for work in (on, off)] for _ in range(4)]
        ours, theirs = np.min(times, axis=0)
        yield Row(
            f"{learner} on {scenario}, {watched.steps:,} steps, with diagnostics",
            "run",
            ours,
            "gametools without them",
            theirs,
            agreement="the same bits",
        )
