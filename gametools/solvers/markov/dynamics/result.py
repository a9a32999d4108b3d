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
from gametools.text.tables import Printed, TextCell, TextPart, TextTable, heading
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
        is_cycle: Whether these starts were still moving at the last step.
    """

    play: list[Floats]
    share: float
    low: float
    high: float
    is_cycle: bool

    @cached_property
    def values(self) -> Floats:
        return policy_values(self.model, self.joint)

    @property
    def opening(self) -> str:
        worth = f"worth {values_text(self.start_values)} at the start"
        where = f"keep moving, with mean play {worth}" if self.is_cycle else f"end on play {worth}"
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
        """A row for each end: its `values` at the start, `play`, `is_cycle`, and basin."""
        import pandas as pd

        rows = [
            {"values": tuple(end.start_values.tolist()), "play": end.spelt}
            | {name: getattr(end, name) for name in ("is_cycle", "share", "low", "high")}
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
        moving = f" A cycle is still moving after {counted(self.learning.steps, 'step')}."
        return text + moving * any(end.is_cycle for end in self.ends)

    def printed(self, most: int = _LISTED) -> list[TextPart]:
        """The headline, and a table of the first `most` ends."""
        rows = [list(map(heading, ["", "Basin", "95% interval", "Values", "Play"]))]
        for place, end in enumerate(self.ends[:most]):
            share, low, high = (percent_text(each, 1) for each in (end.share, end.low, end.high))
            play = "a cycle" if end.is_cycle else end.spelt or ("pure" if end.is_pure else "mixed")
            texts = share, f"{low} to {high}", values_text(end.start_values), play
            rows.append([heading(str(place)), *map(TextCell, texts)])
        parts: list[TextPart] = [self.headline, TextTable(rows)]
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
            is_cycle=not walks.at_rest[members[label][0]],
        )
        for label in order
    )
    return LearningDynamics(model, learning, starts, ends, np.argsort(order)[labels])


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
