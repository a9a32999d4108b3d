"""What training recorded at each checkpoint: stage games, policies and the latest steps."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from gametools.arrays import Array, Bools, Floats, Ints
from gametools.errors import InputError, NoAnswerError
from gametools.games.spec import Spec
from gametools.games.stage_games import StageGames
from gametools.games.stores import PlayedCells, StateNames, Store, checked_store
from gametools.simulation.run import Run
from gametools.text.words import counted


class Transitions(NamedTuple):
    """The latest steps before each checkpoint, in no particular order."""

    checkpoint: Ints
    state: Ints
    joint: Ints
    next_state: Ints  # -1 where the episode ended, and -2 for a state that was never played.
    rewards: Floats  # (steps, players)

    def where(self, wanted: Bools) -> "Transitions":
        return Transitions._make(column[wanted] for column in self)


@dataclass(frozen=True, eq=False)
class Checkpoint:
    """The recorded states at one time. `games[k]` and `policy[k]` belong to `states[k]`."""

    at: int  # Episodes or steps done.
    states: Ints  # The run's own state numbers.
    games: StageGames = field(repr=False)
    policy: Floats = field(repr=False)  # (states, players, max_actions)


@dataclass(frozen=True, eq=False, repr=False)
class History:
    """A sequence of checkpoints, held as a table of *frames*: one state at one checkpoint."""

    at: Ints  # (checkpoints,)
    unit: str
    discount: float

    checkpoint: Ints  # (frames,) rising
    state: Ints  # (frames,)
    games: StageGames  # One for each frame.
    policy: Floats  # (frames, players, max_actions)
    joint_policy: Floats | None  # (frames, joint actions), if play is correlated

    recent: Transitions
    curves: Mapping[str, Floats]  # What was measured on the way, with a value for each checkpoint.
    # If the states are a sample: the share of play that each of the last checkpoint's stands for.
    sample_weights: Floats | None = None

    def __len__(self) -> int:
        return len(self.at)

    def __getitem__(self, number: int) -> Checkpoint:
        number = range(len(self))[number]
        frames = self.frames_at(number)
        games = self.games.take(frames)
        return Checkpoint(int(self.at[number]), self.state[frames], games, self.policy[frames])

    def __iter__(self) -> Iterator[Checkpoint]:
        return (self[number] for number in range(len(self)))

    def frames_at(self, number: int) -> slice:
        """The frames of a checkpoint."""
        return slice(*np.searchsorted(self.checkpoint, [number, number + 1]).tolist())

    def __repr__(self) -> str:
        states = counted(len(np.unique(self.state)), "state")
        return f"<History of {states} at {counted(len(self), 'checkpoint')}>"


def has_history(run: Run) -> bool:
    """False for a run that was trained with `diagnostics=False`."""
    return "frames.state" in run.records


def last_played(run: Run) -> Ints | None:
    """How many of the run's last recorded steps each state had, if it has a history."""
    if not has_history(run):
        return None
    checkpoints = run.records["recent.checkpoint"]
    states = run.records["recent.state"][checkpoints == checkpoints[-1]]
    return np.bincount(states, minlength=len(run.keys))


def history(run: Run) -> History:
    """Read the stage games and policies that a run recorded while it trained.

    Args:
        run: One that was trained with `diagnostics` on, as it is by default.

    Returns:
        A sequence of checkpoints. Each has its time `at`, the `states` that were recorded, and
        their `games` and `policy`. Those are all the played states if they are few, and otherwise
        a sample.

    Example:
        >>> checkpoints = gt.history(gt.simulate("expedition", episodes=80))
        >>> len(checkpoints), checkpoints[0].at, checkpoints[0].states.tolist()
        (40, 2, [0, 1, 2])
    """
    if not has_history(run):
        raise NoAnswerError("This run was trained with diagnostics off, so it has no history.")
    try:
        return read_history(run.records, run.stage_games, run.spec)
    except (KeyError, IndexError, ValueError) as error:
        raise InputError(f"The run's recorded history is damaged: {error}") from None


def read_history(records: Mapping[str, Array], final: StageGames, spec: Spec) -> History:
    """Build a history from a recorder's `records`. `final` gives the names and legal actions."""
    prefix = "frames."
    frames = {name.removeprefix(prefix): a for name, a in records.items() if prefix in name}
    checkpoint, state, policy = (frames.pop(name) for name in ("checkpoint", "state", "policy"))
    joint_policy = frames.pop("joint_policy", None)
    store = checked_store(frames if "own" in frames else {**frames, "initial": 0}, final.shape)
    if not len(store) == len(checkpoint) == len(state) == len(policy):
        raise InputError("its arrays disagree on the number of frames")
    recent = Transitions(*(records[f"recent.{name}"] for name in Transitions._fields))
    if (recent.state >= len(final)).any() or (recent.joint >= np.prod(final.shape)).any():
        raise InputError("it has steps outside the table")
    if (state >= len(final)).any():
        raise InputError("it has states outside the table")
    games = StageGames.from_store(
        _in_order(store),
        final.legal and tuple(mask[state] for mask in final.legal),
        final.players,
        final.actions,
        StateNames(state, final.name),
    )
    return History(
        at=records["checkpoints"],
        unit=spec.unit,
        discount=spec.discount,
        checkpoint=checkpoint,
        state=state,
        games=games,
        policy=policy,
        joint_policy=joint_policy,
        recent=recent,
        curves=_curves(records),
        sample_weights=records.get("sample_weights"),
    )


def _in_order(store: Store) -> Store:
    """Sort each state's cells. They are recorded newest first, which is quicker."""
    if not isinstance(store, PlayedCells):
        return store
    owners = np.repeat(np.arange(len(store)), np.diff(store.starts))
    order = np.argsort(owners * np.prod(store.shape) + store.joint)
    return replace(store, joint=store.joint[order], q=store.q[order], visits=store.visits[order])


def _curves(records: Mapping[str, Array]) -> dict[str, Floats]:
    def rate(counted: str, among: str) -> Floats:
        with np.errstate(invalid="ignore"):
            return np.diff(records[counted], prepend=0) / np.diff(records[among], prepend=0)

    curves = {name: records[name] for name in ("q_change", "largest_q_change")}
    if "predictions" in records:
        curves["predictor_accuracy"] = rate("correct_predictions", "predictions")
    for name in ("guidance_messages", "guided_steps", "fallback_steps"):
        if name in records:
            curves[name] = rate(name, "steps")
    return curves
