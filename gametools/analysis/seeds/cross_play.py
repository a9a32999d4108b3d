"""Cross-play: teams put together from players who trained apart, played in the scenario itself.

Seeds that chose different equilibria do well with their own partners, and badly with each other's.
So do seeds that each know only one route, but then most of their choices are guesses.
"""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any, Literal

import numpy as np
import pandas as pd

from gametools.analysis.final_episodes import EpisodeMeans
from gametools.analysis.seeds.play import SeedPlay
from gametools.errors import InputError, NoAnswerError
from gametools.games.spec import Spec
from gametools.intervals import quantile
from gametools.settings import as_number
from gametools.simulation.play.episodes import Played
from gametools.simulation.play.matches import EpisodeSampler
from gametools.simulation.run import no_scenario
from gametools.text.numbers import percent_text, rounded_text
from gametools.text.tables import Printed, TextPart
from gametools.text.words import counted

MOST_SEEDS, EPISODES = 20, 50
_LEAST_STEPS = 10_000  # Episodes are cut down to the seeds' budgets, or to so many steps in all.
SELDOM_UNKNOWN, MOSTLY_UNKNOWN = 0.1, 0.5
_NOTABLE = 0.01  # A smaller share of the score is no loss.
_SCORES = "return", "length", "end_rate", "unknown"


@dataclass(frozen=True, eq=False, repr=False)
class CrossPlay(Printed):
    """How teams did whose players come from two seeds.

    Attributes:
        pairs: A row for each `first` seed, which supplies the first half of the players, and each
            `second`, which supplies the rest: the undiscounted `return` averaged over players and
            episodes, the mean `length`, the `end_rate`, and the share of decisions that were taken
            at random in an `unknown` state: one that the player's seed never or hardly met.
    """

    pairs: pd.DataFrame
    episodes: int
    score: str  # What counts: "length" where an episode's end is the point, or else "return".
    higher_is_better: bool
    margin: float  # Half the width of a 95% interval for what mixing costs in that score.
    apart: float | None  # That score for a correlated seed's own players, if they draw apart.

    def matrix(self, score: str = "return") -> pd.DataFrame:
        """One score, with a row for each first seed and a column for each second."""
        return self.pairs.pivot(index="first", columns="second", values=score)

    @property
    def loss(self) -> float:
        """How much worse the score is with another seed's players than with a seed's own."""
        found = self.summary()
        gap = found[f"self_play_{self.score}"] - found[f"cross_play_{self.score}"]
        return float(gap if self.higher_is_better else -gap)

    @property
    def cause(self) -> Literal["none", "shared draw", "clash", "memorised", "both"]:
        """Why mixed teams do worse, if they clearly do."""
        found, sign = self.summary(), 1 if self.higher_is_better else -1

        def is_worse_than(score: float) -> bool:
            loss = sign * (score - found[f"cross_play_{self.score}"])
            return bool(loss > self.margin + _NOTABLE * abs(score))

        if not is_worse_than(found[f"self_play_{self.score}"]):
            return "none"
        if self.apart is not None and not is_worse_than(self.apart):
            return "shared draw"
        if (unknown := found["cross_play_unknown"]) > MOSTLY_UNKNOWN:
            return "memorised"
        return "clash" if unknown < SELDOM_UNKNOWN else "both"

    def to_pandas(self) -> pd.DataFrame:
        return self.pairs.copy()

    def summary(self) -> dict[str, Any]:
        """The mean of each score with a seed's own partners, and with another's."""
        own = self.pairs["first"] == self.pairs["second"]
        return {
            f"{kind}_{score}": float(self.pairs.loc[rows, score].mean())
            for kind, rows in (("self_play", own), ("cross_play", ~own))
            for score in _SCORES
        }

    def printed(self) -> list[TextPart]:
        found = self.summary()
        alike, mixed = (rounded_text(found[f"{kind}_play_return"], 4) for kind in ("self", "cross"))
        episodes = counted(self.episodes, "episode")
        text = (
            f"Teams from one seed earn {alike} an episode, and teams from two earn {mixed} "
            f"({self.pairs['first'].nunique()} seeds, {episodes} for each pair)."
        )
        if unknown := found["cross_play_unknown"]:
            text += (
                f" In those, {percent_text(unknown, 1)} of actions were random, in unknown states."
            )
        return [text]


def cross_play(plays: Sequence[SeedPlay], episodes: int | None = None, seed: int = 0) -> CrossPlay:
    """Play every ordered pair of the first `MOST_SEEDS` seeds.

    Players from one seed draw their actions together if they learned to. Two seeds draw apart.
    """
    policies = {play.seed: play.policy for play in plays[:MOST_SEEDS] if play.policy}
    if len(policies) < 2 or len(plays[0].spec.shape) < 2:
        raise NoAnswerError("Cross-play needs two seeds or more, and two players or more.")
    if episodes is not None and (episodes := as_number("episodes", episodes, int)) < 1:
        raise InputError(f"episodes must be 1 or more, not {episodes}.")
    scenario, spec = plays[0].scenario, plays[0].spec
    if scenario is None:
        raise no_scenario(plays[0].scenario_name)
    counted = "length" if spec.success or spec.failure else "return"
    sampler = EpisodeSampler(scenario, spec, seed, matches=len(policies) ** 2)
    if episodes is None:
        steps = max(_LEAST_STEPS, sum(play.budget for play in plays[:MOST_SEEDS]))
        length = sampler.play(next(iter(policies.values())), 2).steps.mean()
        episodes = int(np.clip(steps / len(policies) ** 2 / length, 2, EPISODES))
    played = {
        (one, other): sampler.play(
            policies[one], episodes, None if one == other else policies[other]
        )
        for one, other in itertools.product(policies, repeat=2)
    }
    apart = None
    if plays[0].correlated:
        alone = (
            EpisodeMeans.of(sampler.play(own, episodes, own), spec) for own in policies.values()
        )
        apart = fmean(own.length if counted == "length" else own.mean_return for own in alone)
    return scored_pairs(played, spec, counted, apart)


def scored_pairs(
    pairs: Mapping[tuple[Any, Any], Played], spec: Spec, counted: str, apart: float | None = None
) -> CrossPlay:
    """From as many episodes of each ordered pair. `counted` is "length" or "return"."""
    rows, variance, teams = [], 0.0, len({one for one, _ in pairs})
    for (one, other), played in pairs.items():
        score, unknown = EpisodeMeans.of(played, spec), played.guesses.sum() / played.steps.sum()
        rows.append(
            (one, other, score.mean_return, score.length, score.end_rate, unknown / len(spec.shape))
        )
        pairs_alike = teams * (1 if one == other else teams - 1)
        each = played.steps if counted == "length" else played.returns.mean(axis=1)
        variance += each.var() / (episodes := len(each)) / pairs_alike**2
    return CrossPlay(
        pairs=pd.DataFrame(rows, columns=["first", "second", *_SCORES]),
        episodes=episodes,
        score=counted,
        higher_is_better=not spec.success,
        margin=float(quantile()) * variance**0.5,
        apart=apart,
    )
