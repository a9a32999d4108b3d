"""The verdict on what a team chose in each state."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from gametools.analysis.mixed import DECIDED
from gametools.analysis.selection.better import better_than
from gametools.analysis.selection.outcomes import OUTCOMES, verdict_of
from gametools.analysis.selection.verdicts import REASONS, TrueGamePair
from gametools.analysis.selection.words import WEIGHTS, Better, Chosen, choices_text
from gametools.arrays import Floats, Ints
from gametools.exact import Number, as_floats
from gametools.games.checks import indices
from gametools.games.game import Game
from gametools.games.stage_games import StageGames
from gametools.solvers.negligible import beyond_rounding
from gametools.text.numbers import rounded_text
from gametools.text.tables import Printed, TextPart
from gametools.text.words import printable

_SAID = [
    "actions",
    "outcome",
    "among",
    "why",
    "believed_outcome",
    "equilibria",
    "coopes",
    "clash",
    "regret",
    "switch_pays",
    "margin",
    "vague",
]
_BY_BEST_PLAY = "coope", "mixes among CoopE", "dominated"
_MOST_NAMED = 4
_MEANS = (
    *("nash", "coope", "payoff_dominant", "risk_dominant", "dominated"),
    *("regret", "entropy", "on_equilibrium", "on_coope", "miscoordination"),
)


@dataclass(frozen=True, eq=False, repr=False)
class SelectionAnalysis(Printed):
    """What the team chose. docs/verdict-fields.md defines each column.

    Attributes:
        states: A row for each state that was analysed, by the table's own state number.
        weighting: What the headline figures are shares of: "final_play", a table's own "weights",
            "visits" or "states".
        covered: The share of that weight which lies in the states analysed.
        truth: The true stage games, if the verdicts rest on the rules.
        judged_by: What they rest on: the "rules", sampled "play", or the "table".
        basis, detail: The same as the opening of a sentence, and any more that is to be said of it.
        cut: The step up to which episodes were followed for their shares, if they went on.
        waiting: By state, the players who do not act there.
        has_other_states: Whether the scenario has several states, though `games` may hold one.
    """

    games: StageGames
    tol: Number
    states: pd.DataFrame
    weighting: str
    covered: float
    chances: Callable[[Ints], Floats] = field(compare=False)
    truth: TrueGamePair | None
    judged_by: str
    basis: str
    detail: str = ""
    cut: int | None = None
    waiting: Mapping[int, tuple[int, ...]] = field(default_factory=dict)
    has_other_states: bool = False

    @property
    def note(self) -> str:
        """What the verdicts rest on, in sentences."""
        return f"Judged {self.basis[0].lower()}{self.basis[1:]}. {self.detail}".rstrip()

    @property
    def weights(self) -> pd.Series:
        """Each state's share of the `weighting`, among those analysed."""
        weights = self.states.assign(states=1)[self.weighting]
        return weights / weights.sum()

    @cached_property
    def outcomes(self) -> pd.DataFrame:
        """The share of each outcome, with a column for each weighting that is known."""
        table = self.states.assign(states=1)
        totals = table.groupby("outcome")[[name for name in WEIGHTS if name in table]].sum()
        return (totals / totals.sum()).reindex(list(OUTCOMES), fill_value=0.0)

    @property
    def outcome(self) -> str:
        """The outcome with the most weight."""
        return str(self.outcomes[self.weighting].idxmax())

    def game(self, state: int) -> Game:
        """A state's game as it was judged: the true one with the team's own policy afterwards."""
        if self.truth and (place := self.truth.place(state)) is not None:
            return self.truth.own.tied[place]
        return self.games[int(indices([state], len(self.games), "state")[0])]

    def basins(self, state: int = 0) -> pd.DataFrame:
        """`basins` of one state's `game`, beside how the team plays there."""
        from gametools.analysis.selection.basins import basins, without_near_ties

        game = self.game(state)
        game = without_near_ties(game) if self.truth or game.visits is not None else game
        return basins(game, self.chances(np.array([state]))[0])

    def verdict(self, state: int) -> str:
        """What the team does in one of `states`, and what that is, in sentences."""
        row = self.states.loc[state]
        choice = f"({printable(row['actions'], 80)})" if row["actions"] else "a mix"
        text = f"The team plays {choice}. That is {verdict_of(row['outcome'], row['among'])}"
        by_best = self.rests_on(state) == "best"
        if row["outcome"] == "dominated":  # In the game of best play, it need be no equilibrium.
            text += ": nobody gains alone, if the team's own policy follows" * by_best
            text += f". {self._better(state)}"
        else:
            text += ", with best play afterwards" * by_best + "."
        if row["switch_pays"]:
            text += f" One player gains {rounded_text(row['regret'], 4)} by switching."
        elif row["margin"]:
            text += f" Sampling could hide a gain of up to {rounded_text(row['margin'], 2)}."
        if row["why"]:
            believed = OUTCOMES[row["believed_outcome"]].phrase
            text += f" By its table, that is {believed}: {REASONS[row['why']]}."
        if self.truth and row["judged_by"] == "table":
            return f"Judged by the learned table, as no way into this state was found. {text}"
        return f"{self.note} {text}"

    def rests_on(self, state: int) -> str:
        """Which true game decides a state's outcome: with "own" or with "best" play afterwards."""
        if not self.truth or (place := self.truth.place(state)) is None:
            return "own"
        differs = len(self.truth.distinct(place)) > 1
        return "best" if differs and self.states.loc[state, "outcome"] in _BY_BEST_PLAY else "own"

    def to_pandas(self) -> pd.DataFrame:
        return self.states.copy()

    def summary(self) -> dict[str, Any]:
        """Weighted means, as plain data for JSON."""
        table, weights = self.states, self.weights
        found: dict[str, Any] = {"outcome": self.outcome, "weighting": self.weighting}
        found |= {"states": len(table), "covered": self.covered, "judged_by": self.judged_by}
        found |= {name: float(weights @ table[name]) for name in _MEANS}
        found["misjudged"] = (
            float(weights @ (table["why"] != ""))
            if self.truth and table["believed_outcome"].notna().any()
            else None
        )
        if "target" in table:
            guided = table["clash"] & (table["target"] >= 0) & (weights > 0)
            found["guided_states"] = int(guided.sum())
            on_target = weights[guided] @ table["on_target"][guided]
            found["on_target"] = float(on_target / weights[guided].sum()) if guided.any() else None
        return found

    @cached_property
    def chosen(self) -> Chosen:
        """The little that a finding needs."""
        visited = self.states[_SAID].assign(weight=self.weights).query("weight > 0")
        ranked = visited["weight"].round(9).sort_values(ascending=False, kind="stable").index
        dominated = ranked[visited.loc[ranked, "outcome"] == "dominated"]
        has_one_state = len(self.games) == 1 and not self.has_other_states
        only_play = self.chances(np.array([0]))[0] if has_one_state else None
        better = self._better(dominated[0]) if len(dominated) else None
        if only_play is not None and visited["outcome"].iloc[0] == "no equilibrium":
            better = found if (found := self._better(visited.index[0])).actions else None
        return Chosen(
            visited=visited,
            busiest={self._name(k): visited.loc[k, "actions"] for k in ranked[:_MOST_NAMED]},
            better=better,
            only_worth=None if only_play is None else _worth(self.game(0), only_play),
            basis=self.basis,
            weighting=self.weighting,
            covered=self.covered,
            is_sample=self.judged_by == "play" and not has_one_state,
            cut=self.cut,
            only_play=only_play,
            players=self.games.players,
            actions=self.games.actions,
        )

    def printed(self) -> list[TextPart]:
        return [" ".join(filter(None, [*choices_text([self.chosen]), self.detail]))]

    def _name(self, state: int) -> str:
        if self.truth and (place := self.truth.place(state)) is not None:
            return self.truth.own.name(place)
        return self.games.name(state)

    def _better(self, state: int) -> Better:
        game, afterwards = self.game(state), ""
        if self.truth and self.truth.best and self.rests_on(state) == "best":
            game, afterwards = (
                self.truth.best.tied[self.truth.place(state) or 0],
                "with best play afterwards, ",
            )
        found = better_than(game, int(self.states.loc[state, "choice"]), self.tol)
        return Better(self._name(state), self.states.loc[state, "actions"], *found, afterwards)


def _worth(game: Game, play: Floats) -> Floats:
    """What each player expects. It is unknown if some of the play was never tried."""
    if play.max() >= DECIDED:  # It is named by that joint action.
        play = (play == play.max()).astype(float)
    used = play > 0
    if not game.played[used].all():
        return np.full(len(game.shape), np.nan)
    paid = as_floats(game.payoffs[:, used])
    return beyond_rounding(paid @ play[used], np.abs(paid) @ play[used])
