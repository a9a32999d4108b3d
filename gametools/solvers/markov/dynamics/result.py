"""What `learning_dynamics` returns: the starts, sorted by where they end."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from gametools.arrays import Floats, Ints
from gametools.games.markov import MarkovGame
from gametools.intervals import wilson_interval
from gametools.settings import as_number
from gametools.solvers.markov.dynamics.flow import Learning, Walks
from gametools.solvers.markov.dynamics.path import LearningPath, path_from
from gametools.solvers.markov.equilibria.slots import by_player, normalised, slots_of
from gametools.solvers.markov.policy_evaluation import policy_values
from gametools.solvers.markov.stationary_policy import StationaryPolicy, values_text
from gametools.text.numbers import percent_text
from gametools.text.tables import Printed, TextPart, TextTable
from gametools.text.words import counted

if TYPE_CHECKING:
    import pandas as pd

_LISTED = 20
_SAME_PLAY = 0.01  # Smooth flows that rest this near each other have one end.


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class LearningEnd(StationaryPolicy):
    """Where some starts end. Any function that takes a policy takes this.

    Attributes:
        policy: For each player, (states, ai) probabilities with exploration off. For a cycle, they
            are the shares of its steps at which each action is the greedy one.
        play: The same, with exploration on.
        values: Each player's return under `policy` from each state: (states, players).
        share: The share of the starts that end here: its *basin*.
        low, high: A 95% interval for the share.
        at_rest: Whether these starts had stopped by the last step.
        is_cycle: Whether they had not, and a best action changed in the last third of the steps.
    """

    play: list[Floats]
    share: float
    low: float
    high: float
    at_rest: bool
    is_cycle: bool

    @cached_property
    def values(self) -> Floats:
        return policy_values(self.model, self.joint)

    @property
    def summary(self) -> str:
        """Its play, in a few words."""
        play = self.spelt or ("pure" if self.is_pure else "mixed")
        return "a cycle" if self.is_cycle else play + " (still moving)" * (not self.at_rest)

    @property
    def opening(self) -> str:
        worth = f"worth {values_text(self.start_values)} at the start"
        where = f"end on play {worth}" if self.at_rest else f"keep moving, with mean play {worth}"
        return f"{percent_text(self.share, 1)} of the starts {where}."


@dataclass(frozen=True, eq=False, repr=False)
class LearningDynamics(Printed):
    """Where learning leads from each start.

    Attributes:
        ends: Each `LearningEnd`, the largest basin first.
        starts: Their Q-values: (starts, players, states, max_actions).
        end_of: (starts,) the place of each one's end in `ends`.

    Example:
        >>> flow = gt.learning_dynamics(gt.classic("prisoners-dilemma"), starts=5, steps=200)
        >>> flow.ends[0].spelt, flow.path(0).q.shape
        ('Defect', (201, 2, 1, 2))
    """

    model: MarkovGame
    learning: Learning
    starts: Floats
    ends: tuple[LearningEnd, ...]
    end_of: Ints

    def path(self, start: int = 0) -> LearningPath:
        """The Q-values and the play of one of the starts, counted from 0, as time goes on."""
        start = as_number("start", start, int, within=(0, len(self.starts) - 1))
        return path_from(self.model, self.learning, self.starts[start])

    def to_pandas(self) -> "pd.DataFrame":
        """A row for each end: its `values` at the start, `play`, basin, and if it rests."""
        import pandas as pd

        rows = [
            {"values": tuple(end.start_values.tolist()), "play": end.spelt}
            | {name: getattr(end, name) for name in ("at_rest", "is_cycle", "share", "low", "high")}
            for end in self.ends
        ]
        return pd.DataFrame(rows).rename_axis("end")

    @property
    def settings(self) -> str:
        epsilon, temperature, alpha, by_visits, *_ = self.learning
        text = f"epsilon {epsilon:g}" + f", temperature {temperature:g}" * bool(temperature)
        return f"{text} and alpha {alpha:g}" + ", weighted by visits" * by_visits

    @property
    def headline(self) -> str:
        starts, ends = counted(len(self.starts), "start"), counted(len(self.ends), "end")
        text = f"Learning from {starts}, at {self.settings}, has {ends}."
        if moving := sum(end.share for end in self.ends if not end.at_rest):
            steps = counted(self.learning.steps, "step")
            text += f" After {steps}, {percent_text(moving, 1)} of the starts are still moving."
        return text

    def printed(self, most: int = _LISTED) -> list[TextPart]:
        """The headline, and a table of the first `most` ends."""
        rows = [["", "Basin", "95% interval", "Values", "Play"]]
        for place, end in enumerate(self.ends[:most]):
            share, low, high = (percent_text(each, 1) for each in (end.share, end.low, end.high))
            texts = share, f"{low} to {high}", values_text(end.start_values), end.summary
            rows.append([str(place), *texts])
        parts: list[TextPart] = [self.headline, TextTable.of(rows, labels=1)]
        if rest := self.ends[most:]:
            share = percent_text(sum(end.share for end in rest), 1)
            parts.append(f"Left out: {len(rest):,} more, with {share} of the starts.")
        return parts


def sorted_by_end(
    model: MarkovGame, learning: Learning, starts: Floats, walks: Walks
) -> LearningDynamics:
    """Two cycles count as one if the same actions are at times greedy in them."""
    slots, count = slots_of(model.shape), len(starts)
    labels = _labels(walks, learning)
    sizes = np.bincount(labels)
    order = np.argsort(-sizes, kind="stable")
    lows, highs = wilson_interval(sizes, count)

    def mean(sums: Floats) -> list[Floats]:
        table = np.ones((len(model), sums.shape[2]))
        table[~model.terminal] = sums.sum(axis=0)
        return by_player(model, normalised(slots, table))

    members = np.split(np.argsort(labels, kind="stable"), sizes.cumsum()[:-1])
    ends = tuple(
        LearningEnd(
            model=model,
            policy=mean(walks.greedy[members[label]]),
            play=mean(walks.play[members[label]]),
            share=float(sizes[label] / count),
            low=float(lows[label]),
            high=float(highs[label]),
            at_rest=bool(walks.at_rest[members[label][0]]),
            is_cycle=_switches(walks.greedy[members[label]]),
        )
        for label in order
    )
    return LearningDynamics(model, learning, starts, ends, np.argsort(order)[labels])


def _switches(greedy: Floats) -> bool:
    """Whether any of these starts has an action that was greedy at only some of its late steps."""
    return bool(((greedy > 0) & (greedy < greedy.max(axis=(1, 2), keepdims=True))).any())


def _labels(walks: Walks, learning: Learning) -> Ints:
    """(starts,): a number for each end, in the order in which they are first met."""
    known: dict[tuple[bool, bytes], list[int]] = {}  # The first start of each end.
    firsts = np.arange(len(walks.q))
    for start, (rests, used) in enumerate(zip(walks.at_rest, walks.greedy > 0, strict=True)):
        alike = known.setdefault((rests, used.tobytes()), [])
        if rests and learning.temperature:
            near = (k for k in alike if abs(walks.play[k] - walks.play[start]).max() <= _SAME_PLAY)
            firsts[start] = next(near, start)
        elif alike:
            firsts[start] = alike[0]
        alike += [start] if firsts[start] == start else []
    return np.unique(firsts, return_inverse=True)[1]
