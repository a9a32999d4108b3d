"""Reading and writing a Q-table's CSV, beside pandas."""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

import gametools as gt
from benchmarks.harness import Row, require, seconds

SHAPE = 20_000, 5, 5


def table_rows(work: str, frame: pd.DataFrame, path: Path) -> Iterator[Row]:
    frame.to_csv(path, index=False)
    q = np.moveaxis(gt.read_stage_games(path).q, 1, -1).reshape(-1, 2)
    require(np.array_equal(q, frame[["q_1", "q_2"]]), work)
    ours, theirs = (seconds(lambda r=read: r(path)) for read in (gt.read_stage_games, pd.read_csv))
    yield Row(work, "file", ours, "pandas", theirs, "every bit as written")


def rows() -> Iterator[Row]:
    rng, (states, *actions) = np.random.default_rng(0), np.indices(SHAPE).reshape(3, -1)
    columns = [states, *actions, *rng.normal(size=(2, len(states)))]
    frame = pd.DataFrame(dict(zip(["state", "a1", "a2", "q_1", "q_2"], columns, strict=True)))
    named = frame.assign(
        state=[str(divmod(state, 100)) for state in states.tolist()],
        a1=np.array(["up", "down", "left", "right", "stay"])[actions[0]],
        visits=rng.integers(0, 100, len(states)),
    )
    with TemporaryDirectory() as folder:
        path, work = Path(folder, "q.csv"), f"a Q-table of {len(states):,} CSV rows"
        yield from table_rows(f"Reading {work}, with names and visits", named, path)
        yield from table_rows(f"Reading {work}", frame, path)
        games = gt.read_stage_games(path)
        theirs = seconds(lambda: frame.to_csv(path, index=False), repeats=2)
        ours = seconds(lambda: gt.write_stage_games(games, path), repeats=2)
        require(np.array_equal(gt.read_stage_games(path).q, games.q), work)
        yield Row(f"Writing {work}", "file", ours, "pandas", theirs, "read back the same")
