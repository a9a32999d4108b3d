"""How the final policy does in the scenario itself, and how it does after one wrong move."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from gametools.analysis.cells import Visits
from gametools.arrays import Ints
from gametools.games.spec import Spec
from gametools.scenarios.api import Scenario
from gametools.simulation.play.episodes import Played, Trace
from gametools.simulation.play.final_policy import FinalPolicy
from gametools.simulation.play.matches import EpisodeSampler
from gametools.text.numbers import percent_text
from gametools.text.phrases import steps_text
from gametools.text.tables import Printed, TextPart, text_table

_SHARE, _LEAST_STEPS, _MOST_STEPS = 0.25, 2_000, 100_000  # Of the budget; and again with slips.
_FIRST_EPISODES, _MOST_EPISODES = 4, 1_000


class EpisodeMeans(NamedTuple):
    """Means over some episodes. The return is undiscounted, and the mean over the players."""

    episodes: int
    end_rate: float
    length: float
    mean_return: float

    @staticmethod
    def of(played: Played, spec: Spec) -> "EpisodeMeans":
        lengths = played.steps - (played.ended & bool(spec.failure))
        return EpisodeMeans(
            episodes=len(lengths),
            end_rate=float(played.ended.mean()),
            length=float(lengths.mean()),
            mean_return=float(played.returns.mean()),
        )


@dataclass(frozen=True, eq=False, repr=False)
class FinalEpisodes(Printed):
    """Fresh episodes, with no exploration and no learning.

    Attributes:
        usual: The policy's own score.
        after_slip: The score when, at one random step, a random player takes an action that they
            take less than 5% of the time. Slips that leave the state as it was do not count, and
            this is None if all do.
        one_route: Whether every episode went through the same states.
        best_length: The mean length under best play, for a team game whose optimum can be had.
        cut: The step at which episodes were stopped before the scenario's own cut, if any were.
    """

    usual: EpisodeMeans
    after_slip: EpisodeMeans | None
    one_route: bool
    best_length: float | None = None
    cut: int | None = None

    def to_pandas(self) -> pd.DataFrame:
        rows = {"usual": self.usual, "after_slip": self.after_slip}
        return pd.DataFrame.from_dict(
            {name: score._asdict() for name, score in rows.items() if score}, "index"
        )

    def printed(self) -> list[TextPart]:
        scores = {"As usual": self.usual, "After one wrong move": self.after_slip}
        rows = [
            [name, own.episodes, percent_text(own.end_rate), own.length, own.mean_return]
            for name, own in scores.items()
            if own
        ]
        text = "The final policy on fresh episodes, with no exploration."
        if self.best_length is not None:
            text += f" Best play takes {steps_text(self.best_length)}."
        return [text, *text_table(["", "Episodes", "Ended", "Steps", "Return"], rows)]


def final_episodes(
    scenario: Scenario,
    spec: Spec,
    policy: FinalPolicy,
    budget: int,
    best_length: float | None = None,
) -> FinalEpisodes:
    """Play the policy on fresh episodes, and then on as many with one slip in each."""
    sampler, usual, keys = _played(scenario, spec, policy, budget)
    steps = sampler.rng.integers(usual.steps)
    slips = sampler.play(policy, len(steps), slip_at=steps)
    slips = Played._make(column[slips.slipped] for column in slips)
    return FinalEpisodes(
        usual=EpisodeMeans.of(usual, spec),
        after_slip=EpisodeMeans.of(slips, spec) if len(slips.steps) else None,
        one_route=bool(
            np.ptp(usual.steps) == 0
            and (keys.reshape(len(steps), -1) == keys[: usual.steps[0]]).all()
        ),
        best_length=best_length,
        cut=sampler.cut_in(usual),
    )


def visits_in_play(scenario: Scenario, spec: Spec, policy: FinalPolicy, budget: int) -> Visits:
    """Where some fresh episodes go."""
    sampler, played, keys = _played(scenario, spec, policy, budget)
    keys, counts = np.unique(keys, return_counts=True)
    return Visits(keys, counts / counts.sum(), sampler.cut_in(played))


def _played(
    scenario: Scenario, spec: Spec, policy: FinalPolicy, budget: int
) -> tuple[EpisodeSampler, Played, Ints]:
    sampler = EpisodeSampler(scenario, spec)
    steps = np.clip(_SHARE * budget, _LEAST_STEPS, _MOST_STEPS)
    length = sampler.play(policy, _FIRST_EPISODES).steps.mean()
    episodes = int(np.clip(steps / length, _FIRST_EPISODES, _MOST_EPISODES))
    trace = Trace.of(episodes * sampler.max_steps, len(spec.shape))
    return sampler, sampler.play(policy, episodes, trace=trace), trace.filled().keys
