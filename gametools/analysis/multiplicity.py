"""How many equilibria the states of a Q-table have.

`solvers.counts` explains the kinds: untried, played, and among the played, confirmed.
"""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from statistics import median_low
from typing import Any

import numpy as np
import pandas as pd

from gametools.analysis.interchangeability import interchangeability
from gametools.analysis.mixed_counts import MixedCounts, mixed_counts
from gametools.analysis.states.leading import leading_states
from gametools.arrays import Array, Bools, Floats, Ints
from gametools.exact import Number, as_floats
from gametools.games.checks import legal_cells
from gametools.games.game import Game
from gametools.games.joint_actions import by_own_action
from gametools.games.stage_games import StageGames
from gametools.solvers.counts import Kinds, count_equilibria
from gametools.solvers.pure.batches import block_states
from gametools.text.numbers import percent_text
from gametools.text.tables import Printed, TextPart, text_table
from gametools.text.words import counted

KINDS = ("untried", "played", "confirmed", "total")
_SHARE_COLUMNS = ["concept", "kind", "weighting", "none", "one", "several", "mean", "equilibria"]

CONCEPT_LABELS = {"pure_nash": "Pure Nash", "pareto": "Pareto-optimal", "coope": "CoopE"}


@dataclass(frozen=True, eq=False, repr=False)
class Multiplicity(Printed):
    """The counts and shares of a table. The other tables are computed when first read.

    Attributes:
        counts: For "pure_nash", "pareto" and "coope", each state's count of each kind.
        shares: A row for each `concept`, `kind` and `weighting` ("states", and "visits" and
            "weights" if the table has those): the shares of states with `none`, `one` or
            `several`, the `mean` count, and the unweighted number of `equilibria` in the table.
    """

    games: StageGames = field(repr=False)
    tol: Number
    counts: Mapping[str, Kinds] = field(repr=False)
    shares: pd.DataFrame

    @cached_property
    def states(self) -> pd.DataFrame:
        """A row for each state: `visits` if known, and counts such as `coope_played`."""
        visits = self.games.state_visits
        columns = {} if visits is None else {"visits": visits}
        for concept, kinds in self.counts.items():
            columns |= {f"{concept}_{kind}": getattr(kinds, kind) for kind in KINDS}
        return pd.DataFrame(columns).rename_axis("state")

    @cached_property
    def by_tolerance(self) -> pd.DataFrame:
        """`shares_by_tolerance` at its default tolerances."""
        return shares_by_tolerance(self.games)

    @cached_property
    def interchangeability(self) -> pd.DataFrame:
        """Whether members could miscoordinate, in each state with several played equilibria."""
        return interchangeability(self.games, self.tol)

    @cached_property
    def mixed(self) -> MixedCounts:
        """Mixed equilibria and their components, in as many states as is affordable."""
        return mixed_counts(self.games)

    @cached_property
    def by_construction(self) -> str:
        """If the form of the values alone gives every state a CoopE, a sentence that says so."""
        games, shared, separate = self.games, True, True
        for first in range(0, len(games), size := block_states(games)):
            q = games.store.payoffs_of(block := slice(first, first + size))
            legal = legal_cells([mask[block] for mask in games.legal]) if games.legal else True
            shared &= bool((q == q[:, :1]).all())
            separate &= all(_ignores_others(q[:, k], legal, k) for k in range(len(games.shape)))
            if not (shared or separate):
                return ""
        if len(games) < 2 or len(games.shape) < 2:
            return ""
        form = (
            "All players share one value" if shared else "Each player values only their own action"
        )
        return f"{form}, so every state has a CoopE by construction. That says nothing of the team."

    def summary(self) -> dict[str, Any]:
        """The shares as plain data for JSON: `summary()["shares"][concept][kind][weighting]`."""
        shares: dict[str, Any] = {concept: {kind: {} for kind in KINDS} for concept in self.counts}
        for row in self.shares.to_dict("records"):
            concept, kind, weighting = row.pop("concept"), row.pop("kind"), row.pop("weighting")
            shares[concept][kind][weighting] = row
        return {"tol": float(self.tol), "states": len(self.games), "shares": shares}

    def printed(self) -> list[TextPart]:
        played = "played " * (self.games.state_visits is not None)
        shares = self.shares.query("kind == 'played' and weighting == 'states'")
        rows = [
            [CONCEPT_LABELS[concept], *map(percent_text, own), count]
            for concept, *own, count in shares[
                ["concept", "none", "one", "several", "equilibria"]
            ].itertuples(index=False)
        ]
        within = f", within {self.tol}" * bool(self.tol)
        return [
            f"Of {counted(len(self.games), 'state')}, the shares with none, one or several {played}"
            f"joint actions of each kind{within}.",
            *text_table(["", "None", "One", "Several", "In all states"], rows),
        ]

    def to_pandas(self) -> pd.DataFrame:
        """The same as `states`."""
        return self.states.copy()


def multiplicity(games: Game | StageGames, tol: Number = 0) -> Multiplicity:
    """Count the pure Nash, Pareto-optimal and CoopE joint actions of every state.

    Args:
        games: A table or one game. For a run, pass its `stage_games`.
        tol: A difference of up to this much, in payoff units, counts as a tie.

    Returns:
        The counts for each of the `states`, and the `shares` of states with none, one or several.

    Example:
        >>> counts = gt.multiplicity(gt.classic("stag-hunt")).states
        >>> counts[["pure_nash_total", "coope_total"]].to_dict("records")
        [{'pure_nash_total': 2, 'coope_total': 1}]
    """
    table = StageGames.of(games)
    counts = count_equilibria(table, tol)
    return Multiplicity(table, tol, counts, _shares(counts, table.state_visits, table.weights))


def shares_by_tolerance(games: StageGames, tols: Iterable[Number] | None = None) -> pd.DataFrame:
    """Show how the numbers of equilibria depend on the tolerance.

    Args:
        games: The table.
        tols: The tolerances to try. By default zero, and the five powers of ten below the range
            of a typical state's payoffs.

    Returns:
        The `shares` of `multiplicity` at each tolerance, with a `tol` column.

    Example:
        >>> from gametools.analysis.multiplicity import shares_by_tolerance
        >>> shares = shares_by_tolerance(gt.StageGames([gt.classic("stag-hunt").payoffs]), [0, 2])
        >>> shares.query("concept == 'coope' and kind == 'total'")["mean"].tolist()
        [1.0, 2.0]
    """
    chosen = _default_tolerances(games) if tols is None else tols
    rows = [
        {"tol": float(tol), **row}
        for tol in chosen
        for row in multiplicity(games, tol).shares.to_dict("records")
    ]
    return pd.DataFrame(rows, columns=["tol", *_SHARE_COLUMNS])


@np.errstate(under="ignore")
def _default_tolerances(games: StageGames) -> list[float]:
    sample = [games[state] for state in leading_states(games, min(50, block_states(games)))]
    known = [as_floats(game.payoffs[:, game.legal_cells & game.played]) for game in sample]
    # Halves cannot overflow. The median keeps one state of large payoffs from setting the scale.
    halves = [half for own in known if own.size and (half := np.ptp(own / 2, axis=1).max())]
    top = math.ceil(math.log10(median_low(halves)) + math.log10(2) - 1e-9) if halves else 0
    return sorted({0.0, *(float(f"1e{power}") for power in range(top - 5, top))})


def _ignores_others(payoffs: Array, legal: Bools | bool, player: int) -> bool:
    """Whether the player's payoffs, (states, a1, ..., an), depend on their own action alone."""
    own = by_own_action(payoffs, player)
    counts = by_own_action(np.broadcast_to(legal, payoffs.shape), player)
    first = np.take_along_axis(own, counts.argmax(axis=2, keepdims=True), axis=2)
    return bool((own == first).all(where=counts))


def _shares(counts: Mapping[str, Kinds], visits: Ints | None, given: Floats | None) -> pd.DataFrame:
    weightings: dict[str, Any] = {"states": None}
    if visits is not None:
        weightings["visits"] = visits.astype(np.float64)
    if given is not None:
        weightings["weights"] = given
    rows = []
    for concept, kinds in counts.items():
        for kind in KINDS:
            found = getattr(kinds, kind)
            for weighting, weights in weightings.items():
                histogram = np.bincount(found, weights, minlength=3)
                if whole := histogram.sum():
                    shares = np.array([*histogram[:2], histogram[2:].sum()]) / whole
                    mean = histogram @ np.arange(len(histogram)) / whole
                    rows.append((concept, kind, weighting, *shares, mean, found.sum()))
    return pd.DataFrame(rows, columns=_SHARE_COLUMNS)
