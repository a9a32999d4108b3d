"""Of the equilibria found, the one most like a run's final policy, and how it stands among them.

The searches are limited by work and not by time, so one run always gets the same answer.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from gametools.analysis.dynamics.forecast import Forecast, quick_forecast
from gametools.analysis.equilibria.table import (
    SAME_VALUE,
    EquilibriumTable,
    Sketch,
    short_values,
    spelt_states,
)
from gametools.analysis.evaluators import Evaluator
from gametools.analysis.evaluators.solved import SolvedEvaluator
from gametools.analysis.mixed import DECIDED
from gametools.analysis.unavailable import Unavailable
from gametools.arrays import Floats
from gametools.errors import NoAnswerError
from gametools.games.joint_actions import marginal
from gametools.games.markov import MarkovGame
from gametools.simulation.run import Run
from gametools.solvers.markov.cut_play import CutPlay
from gametools.solvers.markov.equilibria.distinct import Distinct
from gametools.solvers.markov.equilibria.effort import Effort
from gametools.solvers.markov.equilibria.limits import check_solvable
from gametools.solvers.markov.equilibria.nearness import differences, distance
from gametools.solvers.markov.equilibria.result import MarkovEquilibria, MarkovEquilibrium
from gametools.solvers.markov.equilibria.search import Search
from gametools.solvers.markov.equilibria.slots import by_slot
from gametools.solvers.markov.stationary_policy import spelt_play
from gametools.text.numbers import percent_text
from gametools.text.phrases import in_seeds
from gametools.text.tables import Printed, TextPart

if TYPE_CHECKING:
    import pandas as pd

# Sizes count payoffs and transitions. A large budget repays a compile, and a larger game.
_SMALL_GAME, _LARGE_GAME, _LARGE_BUDGET = 5_000, 200_000, 500_000
_PLAIN_WORK, _COMPILED_WORK = 6e5, 6e8
_MOST_OTHERS, _PATIENCE = 12, 8
_VISITED, _SAME_PLAY = 1e-3, 0.05  # Visits in an episode, and a share of one state's play.
_FAR = 0.5  # Of all play.
_BY_HAND = "To search, call markov_equilibria(run, near=run)."


class SeedEquilibrium(NamedTuple):
    """What the analyses over seeds keep of a `NearEquilibrium`."""

    near: Sketch
    others: tuple[Sketch, ...]
    differs: float
    reached: bool
    learned_values: Floats
    learned_play: str  # As `Sketch.play`.
    note: str
    states: str  # The names of the first few, for `Sketch.play`.
    forecast: Forecast | Unavailable


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class NearEquilibrium(Printed):
    """Of the stationary equilibria found, the one most like a run's final policy. It may be far.

    Attributes:
        found: The equilibria found. `near` is the first.
        differs: The share of the final policy's play that must change for it to be that one's.
        reached: Whether the two agree, within 5%, in every state that the final policy visits, and
            no player can gain more than a negligible amount from the start.
        learned_values: Each player's value at the start, under the final policy.
        learned_play: Each player's action in each state, if that is short enough to say.
        note: Any reason why the players may be unable to play these equilibria.
        forecast: Makes the basins of `table`.
        twins: Those that have the values of one in `found`, and may survive more exploration.
    """

    found: MarkovEquilibria
    differs: float
    reached: bool
    learned_values: Floats
    learned_play: str
    note: str
    forecast: Callable[[], Forecast | Unavailable]
    twins: tuple[MarkovEquilibrium, ...]

    @property
    def near(self) -> MarkovEquilibrium:
        return self.found[0]

    @property
    def rank(self) -> int:
        """Its place by the sum of the players' values, from 1. Equal values count once."""
        kept = self.kept()
        return rank_among(kept.near, unlike([kept.near, *kept.others]))

    @property
    def table(self) -> EquilibriumTable:
        """Each one found, with the exploration that it survives, and its forecast basin."""
        return table_of([self.kept()], 1)

    def kept(self) -> SeedEquilibrium:
        near, *others = map(Sketch.of, [*self.found, *self.twins])
        model = self.near.model
        return SeedEquilibrium(
            near=near,
            others=tuple(others),
            differs=self.differs,
            reached=self.reached,
            learned_values=self.learned_values,
            learned_play=self.learned_play,
            note=self.note,
            states=spelt_states(model),
            forecast=self.forecast(),
        )

    def to_pandas(self) -> "pd.DataFrame":
        """Each player's value at the start, under the final policy and in the near equilibrium."""
        import pandas as pd

        columns = {"learned": self.learned_values, "equilibrium": self.near.start_values}
        return pd.DataFrame(columns, pd.Index(self.near.model.players, name="player"))

    def printed(self) -> list[TextPart]:
        return [seed_text(self.kept()), *self.table.printed()]


@np.errstate(under="ignore")
def near_equilibrium(evaluator: Evaluator, budget: int, run: Run | None) -> NearEquilibrium:
    """Raises a `NoAnswerError` that says why, if this would not be quick, or none is found."""
    compiles = _needs_compiling(evaluator, budget)
    assert isinstance(evaluator, SolvedEvaluator)
    model, joint, visits = evaluator.whole.model, evaluator.play.joint, evaluator.state_visits
    check_solvable(model)
    search = Search(model, False, _effort(compiles))
    candidates = [*search.run(1, by_slot(model, joint), patience=0), *_others(model, compiles)]
    if not candidates:
        raise NoAnswerError(f"A short search found no equilibrium of the whole game. {_BY_HAND}")
    shares = visits / visits.sum()
    candidates.sort(key=lambda each: distance(joint, each.policy, shares))
    distinct = Distinct(by_policy=False)
    for each in candidates:
        distinct.add(each)
    near, *others = distinct.listed
    others.sort(key=lambda each: -each.start_values.sum())
    gaps = differences(joint, near.policy)
    agrees = gaps[visits >= min(_VISITED, visits.max())].max() <= _SAME_PLAY
    return NearEquilibrium(
        found=MarkovEquilibria(
            equilibria=(near, *others),
            complete=False,
            reason="the search was kept short",
            pure=False,
        ),
        differs=round(float(shares @ gaps), 12),
        reached=bool(agrees and evaluator.play.is_equilibrium),
        learned_values=replace(near, values=evaluator.play.values).start_values,
        learned_play=spelt_play(
            model, [marginal(joint, k) for k in range(len(model.shape))], DECIDED
        ),
        note="These equilibria are for players who see the whole state, as the team does not."
        * bool(evaluator.partial_sight),
        twins=tuple(each for each in candidates if each not in distinct.listed),
        forecast=partial(_forecast, model, run, budget, bool(evaluator.partial_sight)),
    )


def table_of(seeds: Sequence[SeedEquilibrium], total: int) -> EquilibriumTable:
    """Every equilibrium that was found for some of `total` seeds, by falling sum of values."""
    found = [seed.near for seed in sorted(seeds, key=lambda seed: seed.differs)]
    found += [other for seed in seeds for other in seed.others]
    # Of those with the same values, the one that survives most stands for all.
    found.sort(key=lambda each: -each.survives)
    known = sorted(unlike(found), key=lambda each: -each.values.sum())
    return EquilibriumTable(
        labels=[rank_among(one, known) for one in known],
        label="Rank",
        equilibria=known,
        states=seeds[0].states,
        forecast=seeds[0].forecast,
        reached=[seed.near for seed in seeds if seed.reached],
        seeds=total,
    )


def seed_text(seed: SeedEquilibrium, zero_sum: bool = False) -> str:
    """Which equilibrium one run found or is most like, and whether there is a better one."""
    kind, worth = "pure" if seed.near.is_pure else "mixed", short_values(seed.near.values)
    one = f"a {kind} equilibrium of the whole game, worth {worth} at the start"
    if seed.reached:
        text = f"The policy has reached {one}."
        text += f" It differs in {percent_text(seed.differs)} of its play." * (seed.differs > 0)
    elif seed.differs > _FAR:
        text = (
            f"A short search found no equilibrium near the policy. The most similar is {one}. It "
            f"differs in {percent_text(seed.differs)} of play."
        )
    elif seed.differs:
        text = f"In {percent_text(seed.differs)} of its play, the policy differs from {one}."
    else:
        text = f"The policy follows the path of {one}. It does not deter a player from leaving it."
    if (learned := short_values(seed.learned_values)) != worth:
        text += f" The policy itself is worth {learned}."
    if not zero_sum:  # There, every equilibrium is worth the same.
        text += f" {better_text([seed], unlike([seed.near, *seed.others]))}"
    return f"{text} {seed.note}".rstrip()


def better_text(seeds: Sequence[SeedEquilibrium], known: Sequence[Sketch]) -> str:
    """Whether an equilibrium was found that has a larger sum of values than the policies."""
    best = max(known, key=lambda each: each.values.sum())
    beaten = sum(rank_among(best._replace(values=one.learned_values), [best]) > 1 for one in seeds)
    if not beaten and any(one.reached for one in seeds):
        return "A short search found no equilibrium with a larger sum of values."
    text = (
        f"The best equilibrium found, by the sum of values, is worth {short_values(best.values)}."
    )
    if not beaten:
        return f"{text} {'The' if len(seeds) == 1 else 'Every'} policy earns as much or more."
    return f"{text} That is more than the policy earns{in_seeds(beaten, len(seeds))}."


def unlike(sketches: list[Sketch]) -> list[Sketch]:
    """The first with each set of values."""
    kept: list[Sketch] = []
    for one in sketches:
        if not any(one.is_like(other) for other in kept):
            kept.append(one)
    return kept


def rank_among(one: Sketch, known: list[Sketch]) -> int:
    """One more than the number that have a larger sum of values."""
    margin = SAME_VALUE * abs(one.values).sum()
    return 1 + sum(bool(other.values.sum() > one.values.sum() + margin) for other in known)


def _needs_compiling(evaluator: Evaluator, budget: int) -> bool:
    """Whether the search is to be compiled. A `NoAnswerError` says why there is to be none."""
    if not isinstance(evaluator, SolvedEvaluator):
        raise NoAnswerError("The scenario is not solved whole, so its equilibria are unknown.")
    if isinstance(evaluator.play, CutPlay):
        raise NoAnswerError("Stationary equilibria count no truncation.")
    if not evaluator.whole.is_exact:
        raise NoAnswerError(
            "The scenario's chances are only sampled, so its equilibria are unknown."
        )
    model = evaluator.whole.model
    if (~model.terminal).sum() == 1:
        raise NoAnswerError(
            "There is one state, so the selection says which equilibrium was found."
        )
    size = model.rewards.size + model.transitions.nnz
    if size > (_LARGE_GAME if budget >= _LARGE_BUDGET else _SMALL_GAME):
        raise NoAnswerError(
            "The game is too large to look for its equilibria within a budget of "
            f"{budget:,} steps. {_BY_HAND}"
        )
    return bool(size > _SMALL_GAME)


def _forecast(
    model: MarkovGame, run: Run | None, budget: int, is_hidden: bool
) -> Forecast | Unavailable:
    if is_hidden or not run:
        return Unavailable("Basins are forecast only for learners who see the whole state.")
    steps = int(float(f"{run.steps:.0e}"))  # To one digit, so that most seeds share a forecast.
    return quick_forecast(model, run.learner, steps, budget >= _LARGE_BUDGET)


def _effort(compiles: bool) -> Effort:
    return Effort(most_work=_COMPILED_WORK if compiles else _PLAIN_WORK, compiles=compiles)


@lru_cache(maxsize=2)
def _others(model: MarkovGame, compiles: bool) -> MarkovEquilibria:
    """Equilibria found from no policy in particular. All seeds share them."""
    return Search(model, False, _effort(compiles)).run(_MOST_OTHERS, patience=_PATIENCE)
