"""The way that one start goes."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from gametools.arrays import Floats, Ints
from gametools.games.markov import MarkovGame
from gametools.jit import specialise, worth_compiling
from gametools.solvers.markov.dynamics.flow import Learning, Walks, advance, flow_of, step_work
from gametools.solvers.markov.dynamics.following import MOST_VALUES, by_players, by_slots
from gametools.text.words import counted

if TYPE_CHECKING:
    import pandas as pd

_MOST_POINTS = 3_000


@dataclass(frozen=True, eq=False, repr=False)
class LearningPath:
    """One start's values and play, at each step, or at 3,000 steps of a longer path.

    Attributes:
        steps: (times,) from 0.
        q: (times, players, states, max_actions).
        play: Like `q`: the chance of each action, with exploration on.
    """

    model: MarkovGame
    steps: Ints
    q: Floats
    play: Floats

    def to_pandas(self) -> "pd.DataFrame":
        """A row for each time, player, state and legal action."""
        import pandas as pd

        model = self.model
        used = (model.legal_table & ~model.terminal[:, None, None]).swapaxes(0, 1)
        names = [(model.players[p], s, model.actions[p][a]) for p, s, a in np.argwhere(used)]
        table = pd.DataFrame(names * len(self.steps), columns=["player", "state", "action"])
        table.insert(0, "step", self.steps.repeat(len(names)))
        return table.assign(q=self.q[:, used].ravel(), probability=self.play[:, used].ravel())

    def __repr__(self) -> str:
        return f"<LearningPath of {counted(self.steps[-1], 'step')}, at {len(self.steps):,} times>"


def path_from(
    model: MarkovGame, learning: Learning, q: Floats, points: int = _MOST_POINTS
) -> LearningPath:
    """`q` is (players, states, max_actions)."""
    points = max(1, min(points, learning.steps, MOST_VALUES // q.size))
    # Most happens early, so the steps that must be left out are mostly late ones.
    places = np.arange(points + 1)
    times = places + ((learning.steps - points) * (places / points) ** 4).round().astype(np.int64)
    flow, walk = flow_of(model, learning), Walks.of(by_slots(model, q[None]))
    go_on = advance
    if worth_compiling("learning dynamics", learning.steps * step_work(model)):
        go_on = specialise(advance, flow, *walk, 0, 0, False, 0)
    values, plays = np.zeros((2, len(times), *flow.legal.shape))
    for place, time in enumerate(times.tolist()):
        go_on(flow, *walk, time, time, False, learning.steps)
        values[place] = walk.q[0]
        # The play at this time is that of the next step, which a copy takes.
        ahead = Walks.of(walk.q)
        go_on(flow, *ahead, 0, 1, False, 1)
        plays[place] = ahead.play[0]
    return LearningPath(model, times, by_players(model, values), by_players(model, plays))
