"""What each theory of selection predicts in the contested states, beside what the seeds did."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from gametools.analysis.mixed import DECIDED
from gametools.analysis.seeds.play import SeedPlay
from gametools.analysis.selection.basins import without_near_ties
from gametools.arrays import Floats
from gametools.errors import NoAnswerError
from gametools.games.game import Game
from gametools.games.joint_actions import action_names, joint_action
from gametools.intervals import wilson_interval
from gametools.settings import as_number
from gametools.solvers.pure.nash import pure_nash
from gametools.solvers.selection.theories import THEORIES, Prediction, predictions
from gametools.text.numbers import percent_text
from gametools.text.phrases import and_list, sentence
from gametools.text.tables import Printed, TextPart
from gametools.text.words import counted

MOST_STATES, MOST_PAYOFFS = 12, 5_000  # By default. They hold the work to about half a second.
_MOST_CELLS = 1_000
_LOOKED_AT = 10  # States, for each contested one that is wanted.
LEAST_SEEDS = 3  # For a fit. Two often agree by luck.
UNDECIDED = "random choices"


class ContestedState(NamedTuple):
    """A state whose true game has several pure equilibria."""

    key: int
    game: Game
    predictions: dict[str, Prediction]
    plays: dict[int, Floats]  # By seed: the chance of each joint action.


@dataclass(frozen=True, eq=False, repr=False)
class TheoryFit(Printed):
    """Theories against seeds. Each `share` has its 95% Wilson interval, from `low` to `high`.

    Attributes:
        contested: The states, with those that most seeds share first.
        complete: Whether every state that the seeds kept was looked at.
    """

    contested: tuple[ContestedState, ...]
    complete: bool

    @cached_property
    def states(self) -> pd.DataFrame:
        """A row for each state and theory: what it `predicts`, and the `seeds` that did so.

        `chance` is how often an equilibrium picked at random would be as predicted.
        """
        rows = []
        for key, game, predicted, plays in self.contested:
            for theory, one in predicted.items():
                seeds = sum(map(one.agrees, plays.values()))
                rows.append(
                    (key, game.title, theory, one.text(game), one.chance, seeds, len(plays))
                )
        columns = ["key", "name", "theory", "predicts", "chance", "seeds", "of"]
        table = pd.DataFrame(rows, columns=columns).astype({"seeds": int, "of": int})
        return _with_interval(table.assign(share=table["seeds"] / table["of"]))

    @cached_property
    def choices(self) -> pd.DataFrame:
        """A row for each state and choice that some `seeds` made there, the commonest first."""
        rows = []
        for key, game, _, plays in self.contested:
            made = Counter(choice_text(game.actions, play) for play in plays.values())
            rows += [(key, game.title, *tally, len(plays)) for tally in made.most_common()]
        table = pd.DataFrame(rows, columns=["key", "name", "choice", "seeds", "of"])
        table = table.astype({"seeds": int, "of": int})
        return _with_interval(table.assign(share=table["seeds"] / table["of"]))

    @cached_property
    def overall(self) -> pd.DataFrame:
        """A row for each theory: the mean over the seeds of their share of states as predicted.

        One seed's states are not independent, so the interval counts each seed once. A theory
        `fits` if there are `LEAST_SEEDS`, it is right more often than not, and its whole interval
        is above `chance`.
        """
        rows = [
            (theory, seed, float(one.agrees(play)), one.chance)
            for state in self.contested
            for theory, one in state.predictions.items()
            for seed, play in state.plays.items()
        ]
        each = pd.DataFrame(rows, columns=["theory", "seed", "share", "chance"])
        by_seed = each.astype({"share": float, "chance": float}).groupby(["theory", "seed"]).mean()
        theories = by_seed.groupby("theory")
        table = _with_interval(theories.mean().assign(of=theories.size()))
        beats_chance = (table["low"] > table["chance"]) & (table["share"] > 0.5)
        table["fits"] = beats_chance & (table["of"] >= LEAST_SEEDS)
        return table.reindex([theory for theory in THEORIES if theory in table.index])

    @property
    def sentence(self) -> str:
        """Which theory fits."""
        if not self.contested:
            which = "No state" if self.complete else "None of the busiest states"
            return f"{which} has several pure equilibria by the true model, so nothing is selected."
        table, count = self.overall.rename(THEORIES), len(self.contested)
        where = f" in {'the ' * self.complete}{count} contested states" * (count > 1)
        where = where or " in one contested state" * (not self.complete)
        merits = table.assign(lead=table["share"] - table["chance"])[["fits", "lead", "share"]]
        ranks = [tuple(row) for row in merits.round(9).itertuples(index=False)]
        leads = np.array([rank == max(ranks) for rank in ranks])
        best, rest = table[leads].iloc[0], table[~leads]
        if best["share"] <= best["chance"]:
            return f"No theory of selection predicted the choices{where} more often than chance."
        if not self.are_told_apart:
            share = _how_many(best["share"])
            return f"This play cannot tell the theories apart: each predicted {share}{where}."
        low, high, chance = map(percent_text, best[["low", "high", "chance"]])
        leaders = and_list([*table.index[leads]])
        seeds = counted(best["of"], "seed")
        verdict = (
            f"That is {'a' if best['fits'] else 'no'} clear fit: over {seeds} its 95% interval is "
            f"{low} to {high}, and a random pick would score {chance}."
        )
        if best["of"] < LEAST_SEEDS:
            verdict = f"With only {seeds}, that may be luck."
        sentences = [f"{leaders} predicted {_how_many(best['share'])}{where}.", verdict]
        for share, own in reversed([*rest.groupby(rest["share"].round(9))]):
            sentences.append(f"{and_list([*own.index])} predicted {_how_many(share, True)}.")
        return " ".join(map(sentence, sentences))

    @property
    def are_told_apart(self) -> bool:
        """Whether some seed did what one theory predicts, and another does not."""
        return any(
            len({one.agrees(play) for one in state.predictions.values()}) > 1
            for state in self.contested
            for play in state.plays.values()
        )

    def to_pandas(self) -> pd.DataFrame:
        return self.states.copy()

    def printed(self) -> list[TextPart]:
        return [self.sentence]


def theory_fit(plays: Sequence[SeedPlay], most: int | None = None) -> TheoryFit:
    """Hold the seeds against the theories, in at most so many contested states."""
    judged = [play for play in plays if play.true_games is not None]
    if not judged:
        raise NoAnswerError("Theories need the exact true stage games, which this scenario lacks.")
    spec = judged[0].spec
    if len(spec.shape) < 2 or spec.joint_count > _MOST_CELLS or sum(spec.shape) > 100:
        raise NoAnswerError(
            "Theories are held against play only for two players or more, with up to "
            f"{_MOST_CELLS:,} joint actions, and 100 actions among them all."
        )
    if most is None:
        most = min(max(MOST_PAYOFFS // (len(spec.shape) * spec.joint_count), 1), MOST_STATES)
    most = as_number("most", most, int, (1, math.inf))
    found: list[ContestedState] = []
    for looked_at, (key, holders) in enumerate(_shared_first(judged)):
        if len(found) == most or looked_at == _LOOKED_AT * most:
            return TheoryFit(tuple(found), complete=False)
        game = _common_game([play.true_games[place] for play, place in holders if play.true_games])
        if pure_nash(game).sum() > 1:
            chances = {play.seed: play.chances[place] for play, place in holders}
            found.append(ContestedState(key, game, predictions(game), chances))
    return TheoryFit(tuple(found), complete=True)


def choice_text(actions: Sequence[Sequence[str]], play: Floats) -> str:
    """The joint action that play has settled on, such as "(Stag, Stag)", or `UNDECIDED`."""
    if play.max() < DECIDED:
        return UNDECIDED
    return f"({', '.join(action_names(actions, joint_action(int(play.argmax()), play.shape)))})"


def _how_many(share: float, briefly: bool = False) -> str:
    if share in (0, 1):
        return "every choice" if share else "none"
    return percent_text(share) + " of the choices" * (not briefly)


def _shared_first(plays: Sequence[SeedPlay]) -> Iterator[tuple[int, list[tuple[SeedPlay, int]]]]:
    """Each key, with the seeds that kept it and its place there. Ties go to the busiest."""
    holders: dict[int, list[tuple[SeedPlay, int]]] = {}
    for play in plays:
        for place, key in enumerate(play.keys.tolist()):
            holders.setdefault(key, []).append((play, place))
    yield from sorted(holders.items(), key=lambda one: (-len(one[1]), sum(at for _, at in one[1])))


def _common_game(games: Sequence[Game]) -> Game:
    """The mean of the seeds' games. They differ only if what follows depends on the seed."""
    first = games[0]
    mean = first.payoffs + np.mean([game.payoffs - first.payoffs for game in games], axis=0)
    names: dict[str, Any] = {"players": first.players, "actions": first.actions}
    return without_near_ties(Game(mean, legal=first.legal, title=first.title, **names))


def _with_interval(table: pd.DataFrame) -> pd.DataFrame:
    low, high = wilson_interval(table["share"] * table["of"], table["of"])
    return table.assign(low=low, high=high)
