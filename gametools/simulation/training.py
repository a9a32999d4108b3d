"""A run under way: it drives the loop in chunks, grows the tables, and can be restored."""

import math
import time
from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
from typing import cast

import numpy as np

from gametools.arrays import Array, Ints
from gametools.errors import InputError
from gametools.games.spec import Spec
from gametools.jit import Familiar
from gametools.jit.marks import users_classes
from gametools.jit.native import OutOfBoundsError
from gametools.learners.colearning.team import Colearners
from gametools.scenarios.api import World
from gametools.settings import as_number
from gametools.simulation.catalogue import Plan
from gametools.simulation.engine import Engine
from gametools.simulation.loop import Parts
from gametools.simulation.recorders.api import MakeRecorder, Setup, together
from gametools.simulation.recorders.episodes import EpisodeLog
from gametools.simulation.recorders.guard import start_recorder
from gametools.simulation.recorders.patience import ChoiceWatch, patience_of
from gametools.simulation.recorders.timeline import Timeline
from gametools.simulation.recorders.trials import Trials
from gametools.simulation.region_world import RegionWorld
from gametools.simulation.teams.guards import GuardedTeam, start_team, start_world
from gametools.simulation.teams.observer import Observed
from gametools.simulation.teams.uniform_play import start_from_uniform_play
from gametools.tables import growth
from gametools.tables.experience import Experience
from gametools.tables.partitions import Grid, Tree

CHECKPOINTS = 40
_CHUNK_SECONDS = 0.1
_NO_LIMIT = 2**62
_MOST_REPLAYED = 20_000  # Steps. That takes a second or two.


class Training:
    """One seed of a plan, while it trains. The result never depends on the size of the chunks."""

    plan: Plan
    seed: int
    parts: Parts

    def __init__(
        self,
        plan: Plan,
        seed: int,
        recorders: Sequence[MakeRecorder] = (),
        *,
        guard_compiled: bool = False,
    ) -> None:
        """Start the team, the world and the recorders.

        With `guard_compiled`, every answer of a compiled part is checked, as those of plain parts
        always are. The whole run is then plain Python.
        """
        seed = as_number("seed", seed, int, within=(0, math.inf))
        self.plan, self.seed, spec = plan, seed, plan.spec
        self.patience, self._watch = patience_of(plan.learner), ChoiceWatch.of(spec)
        self._guard_compiled = guard_compiled
        self.checkpoints: Ints = _checkpoints(spec, self.patience)

        team = start_team(plan.learner, spec, guard_compiled)
        colearners = colearners_in(team)
        seen = Experience.empty(spec, len(colearners.splitter.tree.node_of) if colearners else 0)

        def new_world() -> World:
            world = start_world(plan.scenario, seen.steps, guard_compiled, spec.bounds)
            return (
                RegionWorld.of(world, spec, _partition(spec, colearners)) if spec.bounds else world
            )

        world = new_world()
        if colearners:
            world = cast(RegionWorld, world)._replace(here=colearners.point)
        if not hasattr(team, "joint_q"):
            team = Observed.of(team, spec)

        def trials(setup: Setup) -> Trials:
            return Trials.of(setup)._replace(world=new_world())

        built_in: list[MakeRecorder] = [Timeline.of, trials] if spec.trial_every else [Timeline.of]
        makers = [*built_in, *recorders]
        makers += [lambda _: self._watch] if self.patience else []
        team_rng, world_rng, *rngs = np.random.default_rng(self.seed).spawn(2 + len(makers))
        setups = [Setup(spec, plan.scenario, team, self.checkpoints, rng) for rng in rngs]
        started = list(map(start_recorder, makers, setups))
        self._timeline = cast(Timeline, started[0])
        self.parts = Parts(
            team=team,
            world=world,
            recorder=together(started),
            seen=seen,
            log=EpisodeLog.empty(spec),
            state=np.full(1, -1),
            actions=np.zeros(len(spec.shape), np.int64),
            rewards=np.zeros(len(spec.shape)),
            team_rng=team_rng,
            world_rng=world_rng,
            checked=not guard_compiled and bool(users_classes((team, world))),
        )
        self.parts = start_from_uniform_play(self.parts, world, plan.scenario)
        self.make_room()

    @property
    def done(self) -> int:
        """How much has been played, in the spec's unit."""
        by_steps = self.plan.spec.unit == "steps"
        return int(self.parts.seen.steps[0]) if by_steps else self.parts.log.finished()

    @property
    def out_of_patience(self) -> bool:
        """Whether no greedy choice has changed for the learner's `patience`."""
        return int(self.parts.seen.steps[0]) >= self._patient_until

    @property
    def _patient_until(self) -> int:
        return int(self._watch.last_change[0]) + self.patience if self.patience else _NO_LIMIT

    def advance(self, chunk: int | None = None) -> Iterator[int]:
        """Train to the end, yielding `done` after each chunk: the place to save or to stop.

        A chunk is `chunk` steps, or by default about a tenth of a second.
        """
        spec, steps = self.plan.spec, chunk or 100
        by_steps = spec.unit == "steps"
        engine = Engine(spec, stays_plain=self._guard_compiled)
        checkpoints, looks = self.checkpoints.tolist(), [*self._timeline.looks.tolist(), _NO_LIMIT]
        while self.done < spec.length and not self.out_of_patience:
            number, look = bisect_right(checkpoints, self.done), bisect_right(looks, self.done)
            mark, seen = min(checkpoints[number], looks[look]), self.parts.seen
            loop = engine.loop_for(self.parts)
            first, started = int(seen.steps[0]), time.perf_counter()
            last_step = min(first + steps, mark if by_steps else _NO_LIMIT, self._patient_until)
            try:
                loop(last_step, _NO_LIMIT if by_steps else mark)
            except (OutOfBoundsError, IndexError) as error:  # The second, if the loop is plain.
                if not self.parts.checked:
                    raise
                raise self._explained(error) from error
            pace = (int(seen.steps[0]) - first) / max(time.perf_counter() - started, 1e-6)
            steps = chunk or int(pace * _CHUNK_SECONDS) + 1
            if seen.states.crowded[0]:
                self.make_room()
            if self.out_of_patience:  # The last checkpoint is here. An episode under way counts.
                log = self.parts.log
                under_way = not by_steps and log.lengths[log.finished()] > 0
                self.checkpoints[number] = self.done + under_way
            if self.done == looks[look]:
                self._timeline.look(self.parts.seen, self.parts.team, look)
            if self.done == checkpoints[number] or self.out_of_patience:
                self._review(number)
                self.parts.recorder.checkpoint(self.parts.seen, self.parts.team, number)
            yield self.done

    def _review(self, number: int) -> None:
        """Let colearners catch up at a checkpoint."""
        if colearners := colearners_in(self.parts.team):
            length = self.plan.spec.length
            since = self.checkpoints[number - 1] / length if number else 0.0
            now = 1.0 if self.out_of_patience else self.done / length
            colearners.review(self.parts.seen, self.parts.team_rng, since, now)

    def _explained(self, error: Exception) -> InputError:
        """The error with its file and line, found by playing the seed again as plain Python."""
        if (step := int(self.parts.seen.steps[0]) + 1) <= _MOST_REPLAYED:
            again = Training(self.plan, self.seed, guard_compiled=True)
            try:
                next((_ for _ in again.advance() if again.parts.seen.steps[0] > step), None)
            except InputError as explained:
                return explained
        return InputError(f"Near step {step:,}: {error}")

    def make_room(self) -> None:
        """Grow whichever tables lack room for a step."""
        self.parts = growth.with_room(self.parts, self.parts.seen.states.crowded)
        # Every checkpoint passes these two to compiled code.
        self._familiar = Familiar(self.parts.team), Familiar(self.parts.seen)

    def arrays(self) -> dict[str, Array]:
        """Views of every table and random stream. What plain objects hold is left out."""
        return growth.arrays_of(self.parts)

    def restore(self, arrays: Mapping[str, Array]) -> None:
        """Load what `arrays` gave for a training with the same plan, seed and recorders."""
        self.parts = growth.restored(self.parts, arrays)
        self.make_room()


def colearners_in(team: object) -> Colearners | None:
    """The team, if it grows a tree of its own."""
    own = team.team if isinstance(team, GuardedTeam) else team
    return own if isinstance(own, Colearners) else None


def _partition(spec: Spec, colearners: Colearners | None) -> Grid | Tree:
    if colearners:
        return colearners.splitter.tree
    return Grid.of(spec.bounds, spec.grid) if spec.grid else Tree.of(spec.tree)


def _checkpoints(spec: Spec, patience: int) -> Ints:
    """Evenly spaced, or on a logarithmic scale if training may stop long before its end."""
    marks = np.arange(1, CHECKPOINTS + 1) * spec.length // CHECKPOINTS
    if patience:
        soonest = patience if spec.unit == "steps" else patience // spec.max_steps
        first = max(1, min(soonest, int(marks[0])))
        marks = np.geomspace(first, spec.length, CHECKPOINTS).round().astype(np.int64)
    return np.unique(marks[marks > 0])
