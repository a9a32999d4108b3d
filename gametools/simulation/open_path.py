"""Opening whatever path a user gives: a run, a folder of runs, or a Q-table file."""

import re
from collections.abc import Iterator
from os import PathLike
from pathlib import Path

from gametools.errors import InputError
from gametools.formats.table_files import read_stage_games
from gametools.games.stage_games import StageGames
from gametools.simulation.history import has_history, history
from gametools.simulation.run import Run, load_run
from gametools.simulation.storage.run_folder import is_run, read_description


def run_folders(path: Path) -> list[Path]:
    """The run at `path`, or those directly inside it, with seed-2 before seed-10."""
    if is_run(path):
        return [path]
    found = [inner for inner in path.iterdir() if is_run(inner)]
    if not found:
        raise InputError(f"{path} holds no run.")
    return sorted(found, key=lambda run: re.sub(r"\d+", lambda m: m[0].zfill(20), run.name))


def open_source(
    path: str | PathLike[str], seed: int | None = None, scenario: object = None
) -> Run | StageGames:
    """The Q-table in a file, or a run in a folder: the first, or the one with this seed."""
    if not (path := Path(path)).is_dir():
        games = read_stage_games(path)
        if seed is not None or scenario is not None:
            raise InputError("A table has no seeds to choose from, and no scenario.")
        return games
    folders = run_folders(path)
    if seed is None:
        return load_run(folders[0], scenario)
    seeds = [read_description(folder).get("seed") for folder in folders]
    if seed not in seeds:
        raise InputError(f"{path} has no seed {seed}. Its seeds: {', '.join(map(str, seeds))}.")
    return load_run(folders[seeds.index(seed)], scenario)


def open_tables(path: str | PathLike[str]) -> Iterator[tuple[str, StageGames]]:
    """Every table at `path`, one at a time, with a label."""
    if not (path := Path(path)).is_dir():
        yield path.name, read_stage_games(path)
        return
    for folder in run_folders(path):
        yield from tables_of(load_run(folder))


def tables_of(run: Run) -> Iterator[tuple[str, StageGames]]:
    """A run's checkpoints and then its final table, each with a label."""
    for checkpoint in history(run) if has_history(run) else ():
        yield f"seed {run.seed} at {checkpoint.at:,} {run.spec.unit}", checkpoint.games
    yield f"seed {run.seed}", run.stage_games
