"""Verdicts on a policy by the true stage games, and why the learned table says otherwise."""

from fractions import Fraction
from typing import NamedTuple

import numpy as np
import pandas as pd

from gametools.analysis.selection.outcomes import choices
from gametools.analysis.states.play import StagePlay
from gametools.analysis.true_games import NumberedStates
from gametools.analysis.true_stage_games import TrueStageGames
from gametools.arrays import Array, Floats, Ints
from gametools.games.stage_games import StageGames
from gametools.games.stores import DenseTable
from gametools.simulation.history import has_history, history
from gametools.simulation.run import Run, table_policy
from gametools.solvers.counts import count_equilibria
from gametools.solvers.table_regret import stage_regrets

_VAGUE = 0.2  # The share of a state's range of payoffs that sampling may hide.
_LOOKS_ALIKE = 1e-6  # Payoffs that differ by so small a share are printed the same.
_MARKS = ["nash", "coope", "payoff_dominant", "risk_dominant", "dominated", "clash"]
REASONS = {
    "untried": "a joint action that matters was never tried",
    "stale": "its values lag behind the policy",
    "noisy": "random rewards and moves leave noise in its values",
    "stale or noisy": "its values lag behind the policy, or are noisy",
}


class TrueGamePair(NamedTuple):
    """The true games of some states, with the team's own and best play afterwards."""

    own: TrueStageGames
    best: TrueStageGames | None

    @staticmethod
    def of(numbered: NumberedStates, states: Ints) -> "TrueGamePair":
        own = numbered.games(states, "own")
        has_best = numbered.evaluator.has_best
        return TrueGamePair(own, numbered.games(own.numbers, "best") if has_best else None)

    def distinct(self, place: int) -> list[TrueStageGames]:
        """The games to show for a state: `own`, and `best` too if it differs there."""
        if self.best is None or np.allclose(self.best.q[place], self.own.q[place], _LOOKS_ALIKE, 0):
            return [self.own]
        return [self.own, self.best]

    def place(self, state: int) -> int | None:
        """Where a state stands among these."""
        places = np.flatnonzero(self.own.numbers == state)
        return int(places[0]) if len(places) else None


def by_true_games(truth: TrueGamePair, tol: Fraction) -> pd.DataFrame:
    """The columns of `choices` for the true games, with `margin` and `vague`."""
    own, switches = truth.own, truth.own.examined.switches()
    table = pd.DataFrame(
        _judged(truth, np.arange(len(own)), tol, switches.regrets), index=own.numbers
    )
    if own.kind == "sampled" and truth.best:  # Noise would move the count.
        table["equilibria"] = count_equilibria(truth.best.tied, tol, "pure_nash")["pure_nash"].total
    table["margin"] = switches.margins.max(axis=(1, 2))
    ranges = np.ptp(own.q.reshape(len(own), len(own.shape), -1), axis=2).max(axis=1)
    has_exact_best = truth.best is not None and truth.best.kind == "exact"
    # Where almost any two payoffs would tie, keep no verdict but that someone clearly gains.
    table["vague"] = vague = (table["margin"] > _VAGUE * ranges) & (not has_exact_best)
    table.loc[vague, _MARKS] = False
    table.loc[vague, "outcome"] = np.where(
        table["regret"][vague] > float(tol),
        np.where(table["choice"][vague] >= 0, "no equilibrium", "undecided"),
        "too close to tell",
    )
    return table


def why_misjudged(
    run: Run, truth: TrueGamePair, true: pd.DataFrame, believed: pd.Series, tol: Fraction
) -> Array:
    """For each row of the `true` verdicts, why the run's table gives another, or else ""."""
    states, why = truth.own.numbers, np.full(len(true), "", object)
    if len(differ := np.flatnonzero((true["outcome"] != believed[states]) & ~true["vague"])):
        visits = run.stage_games.store.visits_of(states[differ])
        if_right = _judged(truth, differ, tol, visits=visits)["outcome"]
        wrong = _kind_of_error(run, truth, differ, truth.own.examined.policy.chances(differ))
        why[differ] = np.where(if_right != true["outcome"].to_numpy()[differ], "untried", wrong)
    return why


def _judged(
    truth: TrueGamePair,
    places: Ints,
    tol: Fraction,
    regrets: Floats | None = None,
    visits: Ints | None = None,
) -> dict[str, Array]:
    """Judge some true games. With `visits`, cells that were never played are unknown."""
    own, chances = truth.own, truth.own.examined.policy.chances(places)

    def play(games: TrueStageGames) -> StagePlay:
        part = games.tied.take(places)
        part.store = DenseTable(part.q, visits)
        return StagePlay(part, slice(None), chances, tol)

    usual = play(own)
    if regrets is None:
        regrets = stage_regrets(
            own.q[places], chances, usual.legal, own.lead_margin[places], usual.played
        )
    return choices(usual, play(truth.best) if truth.best else None, regrets)


def _kind_of_error(run: Run, truth: TrueGamePair, places: Ints, chances: Floats) -> Array:
    """Say for each state whether the table's error is "noisy" or "stale".

    It is noisy if the luck of one step can explain each played cell that the table wrongly ranks
    above or below the team's play.
    """
    if not has_history(run):
        return np.full(len(places), "stale or noisy")
    believed = StagePlay(run.stage_games, truth.own.numbers[places], chances)
    likeliest = chances.reshape(len(places), 1, -1).argmax(axis=2, keepdims=True)

    def leads(q: Floats) -> Floats:
        flat = q.reshape(*q.shape[:2], -1)
        return np.asarray(flat - np.take_along_axis(flat, likeliest, axis=2))

    seeming, true = leads(believed.payoffs), leads((truth.best or truth.own).tied.q[places])
    errors = np.abs(seeming - true) * believed.played.reshape(len(places), 1, -1)
    misplaced = errors * (np.sign(seeming) != np.sign(true))
    largest = np.where(
        misplaced.any(axis=(1, 2)), misplaced.max(axis=(1, 2)), errors.max(axis=(1, 2))
    )
    noise = _step_noise(run)[truth.own.numbers[places]]
    return np.where((noise > 0) & (largest <= 3 * noise), "noisy", "stale")


def _step_noise(run: Run) -> Floats:
    """For each state, how far reward plus the next state's value varies when a cell is replayed."""
    steps = history(run).recent
    steps = steps.where(steps.next_state >= -1)
    targets = pd.DataFrame(steps.rewards + run.spec.discount * _values(run, steps.next_state))
    cells = targets.groupby([steps.state, steps.joint])
    spread = pd.DataFrame({"free": cells.size() - 1, "variance": cells.var().max(axis=1)})
    spread["variance"] *= spread["free"] * (cells.max() > cells.min()).any(axis=1)
    totals = spread.groupby(level=0).sum().query("free > 0")
    usual = totals["variance"].sum() / max(totals["free"].sum(), 1)
    variances = (totals["variance"] / totals["free"]).reindex(
        range(len(run.keys)), fill_value=usual
    )
    return np.asarray(np.sqrt(variances), float)


def _values(run: Run, states: Ints) -> Floats:
    """(states, players): what the policy expects in each by the table, and zero for -1, the end."""
    games: StageGames = run.stage_games
    distinct, order = np.unique(states, return_inverse=True)
    values, policy = np.zeros((len(distinct), len(games.shape))), table_policy(run)
    live = np.flatnonzero(distinct >= 0)
    for part in np.array_split(live, 1 + len(live) * games.payoffs_per_state // 2**20):
        if len(part):
            values[part] = StagePlay(games, distinct[part], policy.chances(distinct[part])).values
    return values[order]
