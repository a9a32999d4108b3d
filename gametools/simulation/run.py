"""A finished run."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from gametools.arrays import Array, Floats, Ints
from gametools.errors import NoAnswerError
from gametools.games.bounds import checked_points
from gametools.games.markov import MarkovGame
from gametools.games.policy import TablePolicy
from gametools.games.spec import Episodes, Spec
from gametools.games.stage_games import StageGames
from gametools.learners.api import Learner
from gametools.learners.colearning import MBCL
from gametools.scenarios.api import Scenario
from gametools.simulation.by_points import ByMemory, ByRegion
from gametools.simulation.storage.run_fields import encode_run, read_run_fields
from gametools.simulation.storage.run_folder import RunFiles, check_free, write_judged, write_run
from gametools.tables.regions import Regions, regions_of
from gametools.text.phrases import duration
from gametools.text.tables import Printed, TextPart, text_table
from gametools.text.words import counted

FINAL_EPISODES = 100


@dataclass(frozen=True, eq=False, repr=False)
class Run(Printed):
    """What one seed learned, and how. `simulate` makes one, and docs/runs.md lists its fields.

    Its states are those played: in the model's order for a `MarkovGame` or a repeated game, and
    otherwise as met.

    Example:
        >>> run = gt.simulate("expedition", episodes=10)
        >>> run.steps, len(run.stage_games), run.policy.shape
        (30, 3, (3, 3, 3))
    """

    scenario_name: str
    learner_name: str
    seed: int
    settings: dict[str, dict[str, Any]]  # Those of the "scenario" and of the "learner".
    versions: dict[str, str]
    spec: Spec

    steps: int
    converged_at: int | None  # In `spec.unit`.
    episodes: Episodes
    trials: Episodes | None

    stage_games: StageGames
    observed: bool  # Whether the stage games are an observer's, as the team has no joint Q-table.
    keys: Ints  # (states,) the scenario's key for each
    policy: Floats  # (states, players, max_actions) with exploration off
    details: dict[str, Array]  # The learner's own, a row for each state.
    counters: dict[str, int]
    records: dict[str, Array]  # The recorders' own.
    tables: Mapping[str, Array]  # The team's and the loop's raw tables.

    # After loading, None for a user's own, and for a built-in that this version cannot rebuild.
    scenario: Scenario | None
    learner: Learner | None
    # A team in plain Python, with what it has seen. It cannot be saved, or rebuilt from `tables`.
    plain_team: tuple[Any, Any] | None = None
    # What was judged before it was saved, if its scenario or learner cannot be rebuilt.
    judged: Mapping[str, Array] = field(default_factory=dict)

    @property
    def scored(self) -> Episodes:
        """The greedy trials if the scenario has them, and otherwise the training episodes."""
        return self.trials or self.episodes

    @property
    def length(self) -> int:
        """How long training lasted, in `spec.unit`: less than `spec.length` if patience ran out."""
        return int(self.records["checkpoints"][-1])

    @property
    def final_length(self) -> float:
        """The mean length of the last 100 episodes or trials."""
        return float(_final_mean(self.scored.lengths))

    @property
    def final_end_rate(self) -> float:
        """The share of the last 100 that ended, as by a capture or a fall, and were not cut."""
        return float(_final_mean(self.scored.ended))

    @property
    def final_returns(self) -> Floats:
        """Each player's mean undiscounted return over the last 100 episodes or trials."""
        return _final_mean(self.scored.returns)

    def state_of(self, key: int) -> int | None:
        """The state with this key, if it was played."""
        place = int(np.searchsorted(self.keys, key, sorter=self._key_order))
        if place < len(self.keys) and self.keys[self._key_order[place]] == key:
            return int(self._key_order[place])
        return None

    @cached_property
    def _key_order(self) -> Ints:
        return np.argsort(self.keys)

    @cached_property
    def regions(self) -> Regions | None:
        """If the states are continuous, the boxes into which the run divides them."""
        return regions_of(self.spec, self.records, self.keys)

    def policy_at(self, points: Any) -> Floats:
        """The final policy at continuous states: (points, players, max_actions).

        `points` is (points, coordinates). Play is uniform in a region that was never played.
        """
        return self.by_points.policy(checked_points(points, self.spec.bounds))

    def stage_games_at(self, points: Any) -> StageGames:
        """The learned games at continuous states, given as (points, coordinates)."""
        return self.by_points.games(checked_points(points, self.spec.bounds))

    @cached_property
    def by_points(self) -> ByRegion | ByMemory:
        """What answers `policy_at` and `stage_games_at`."""
        if not self.regions:
            raise NoAnswerError(f"The states of {self.scenario_name} are not continuous.")
        if isinstance(self.learner, MBCL):
            return ByMemory(self.regions, self.spec, self.learner.recall(self.spec, self.tables))
        return ByRegion(self.regions, self.stage_games, table_policy(self))

    def save(self, path: str | PathLike[str], *, overwrite: bool = False) -> None:
        """Write the run as a folder, which `load_run` reads back whole.

        With a scenario or a learner of your own, the run is then judged, and that is saved too.
        """
        from gametools.analysis.judged import judged_arrays
        from gametools.analysis.parts import Parts

        check_free(path := Path(path), overwrite)
        write_run(files := files_of(self), path, overwrite=overwrite)
        write_judged(judged_arrays(Parts(self)), files.arrays_hash, path)

    def policy_in(self, games: StageGames | MarkovGame) -> TablePolicy:
        """What lets any function that takes a policy take a run."""
        from gametools.simulation.play.team import run_policy_in

        return run_policy_in(self, games)

    def printed(self) -> list[TextPart]:
        """A notebook has room for the returns too."""
        last = min(FINAL_EPISODES, len(self.scored.lengths))
        scored = counted(last, "trial" if self.trials else "episode")
        rows = zip(self.spec.players, self.final_returns, strict=True) if last else ()
        return [
            f"{repr(self)[1:-1]}.",
            *text_table(["Player", f"Mean return of the last {scored}"], rows),
            "gt.analyze(run) says what it plays, and whether that is an equilibrium.",
        ]

    def __repr__(self) -> str:
        outcome = "not converged"
        if self.converged_at is not None:
            outcome = f"converged after {duration(self.converged_at, self.spec.unit)}"
        return (
            f"<Run of {self.learner_name} on {self.scenario_name}, seed {self.seed}: "
            f"{counted(self.steps, 'step')}, {counted(len(self.keys), 'state')}, {outcome}>"
        )


def load_run(path: str | PathLike[str], scenario: object = None) -> Run:
    """Open a run that `Run.save` or `gametools run` wrote. No code from the folder is run.

    Args:
        path: The folder of one run, such as "runs/expedition-tccla/seed-0".
        scenario: Your own scenario again, as `simulate` takes it, so that it can be played. A class
            or a file gets the run's settings. The verdicts are saved, and do not need it.

    Returns:
        The run. Its `scenario` and `learner` are None if they were classes of your own, unless
        that is given.

    Example:
        >>> gt.simulate("expedition", episodes=10).save("my-run")
        >>> gt.load_run("my-run").steps
        30
    """
    return Run(**read_run_fields(Path(path), scenario))


def scenario_of(run: Run) -> Scenario:
    """The run's scenario, or a `NoAnswerError` that says how to give it again."""
    if run.scenario is None:
        raise no_scenario(run.scenario_name)
    return run.scenario


def own_test_of(run: Run) -> str | None:
    """The scenario's test of convergence in words: "" if there is none, and None if unknown."""
    if run.scenario is None:
        return str(run.judged["own_test"]) if "own_test" in run.judged else None
    test = getattr(run.scenario, "converged_at", None)
    return f"By the scenario's own test. {test.__doc__ or ''}" if test else ""


def no_scenario(name: str) -> NoAnswerError:
    return NoAnswerError(
        f"A saved run does not hold the rules of {name}. Give them again, with "
        "load_run(path, scenario) or --scenario."
    )


def files_of(run: Run) -> RunFiles:
    """The contents of the files that `Run.save` writes."""
    return encode_run(vars(run))


def table_policy(run: Run) -> TablePolicy:
    """The run's final policy, in the states that it played."""
    return TablePolicy(run.spec.shape, run.policy, run.details.get("joint_policy"))


def _final_mean(values: Array) -> Floats:
    last = values[-FINAL_EPISODES:]
    return np.asarray(last.mean(axis=0) if len(last) else np.full(values.shape[1:], np.nan))
