"""Stage games that were filled in by the rules, and how surely each cell is known."""

import numpy as np
import pandas as pd

from gametools.analysis.cells import Afterwards, Examined
from gametools.arrays import Array, Floats, Ints
from gametools.games.checks import frozen
from gametools.games.policy.table import by_player
from gametools.games.spec import Spec
from gametools.games.stage_games import StageGames
from gametools.games.stores import DenseTable
from gametools.text.numbers import percent_text
from gametools.text.tables import TextPart
from gametools.text.words import counted

_AFTERWARDS = {"own": "the team's own policy", "best": "best play"}


class TrueStageGames(StageGames):
    """What each joint action is really worth: its reward, and then the discounted return.

    These are `StageGames`, so every solver takes them. The k-th is the state `numbers[k]`.

    Attributes:
        numbers: The run's own number for each state. For another policy, its place among these.
        keys: The scenario's key for each.
        weights: Each state's share of the final policy's steps.
        afterwards: "own" or "best": how the team plays after the first step.
        kind: "exact" or "sampled".
        margin: Shaped like `q`: half the width of each payoff's 95% interval. Zero if exact.
        tied: The same games, in which a payoff that sampling cannot tell from that of the team's
            likeliest joint action is made equal to it. Verdicts are read from these.
        note: How the payoffs were found.
    """

    weights: Floats

    def __init__(
        self, spec: Spec, examined: Examined, numbers: Ints, weights: Floats, afterwards: Afterwards
    ) -> None:
        cells = examined.cells
        assert cells is not None
        shape, masks = (
            (len(numbers), len(spec.shape), *spec.shape),
            by_player(examined.legal, spec.shape),
        )
        self.legal = None if all(mask.all() for mask in masks) else tuple(masks)
        self.players, self.actions = tuple(spec.players), tuple(spec.actions)
        self.states, self.keys, self.examined = examined.names, examined.keys, examined
        self.numbers, self.weights, self.discount = numbers, weights, spec.discount
        self.afterwards = afterwards
        self.kind = "sampled" if examined.note else "exact"
        self.note = examined.note or "They are exact."
        self.margin: Floats = frozen(cells.margin.reshape(shape))
        self.lead_margin: Floats = frozen((cells.lead_margin + cells.rounding).reshape(shape))
        q = with_ties(cells.q, cells.rounding)
        self.store = DenseTable(frozen(q.reshape(shape)), None)

        chances = examined.policy.chances().reshape(len(q), 1, spec.joint_count)
        likeliest = chances.argmax(axis=2, keepdims=True)
        chosen, lead_margin = (
            np.take_along_axis(own, likeliest, axis=2) for own in (q, cells.lead_margin)
        )
        tied = np.where(np.abs(q - chosen) <= cells.lead_margin + lead_margin, chosen, q)
        self.tied = StageGames.from_store(
            DenseTable(frozen(tied.reshape(shape)), None),
            self.legal,
            self.players,
            self.actions,
            self.states,
        )
        self.tied.weights = weights / weights.sum() if weights.any() else None

    def to_pandas(self) -> pd.DataFrame:
        """A row for each state and legal joint action, with each player's payoff and margin."""
        cells = [np.argwhere(game.legal_cells) for game in self]
        places = np.repeat(np.arange(len(self)), [len(own) for own in cells])
        actions = np.concatenate([np.zeros((0, len(self.shape)), int), *cells]).T
        columns: dict[str, Array] = {"state": self.numbers[places], "weight": self.weights[places]}
        for player, name in enumerate(self.players):
            columns[f"{name} action"] = np.array(self.actions[player], object)[actions[player]]
        for what, table in ("payoff", self.q), ("margin", self.margin):
            for player, name in enumerate(self.players):
                columns[f"{name} {what}"] = table[places, player, *actions]
        return pd.DataFrame(columns)

    def printed(self) -> list[TextPart]:
        return [
            f"True stage games of {counted(len(self), 'state')}, with "
            f"{percent_text(self.weights.sum())} of the final policy's steps.",
            f"They count {_AFTERWARDS[self.afterwards]} afterwards, at discount "
            f"{self.discount:g}. {self.note}",
        ]


def with_ties(q: Floats, rounding: Floats) -> Floats:
    """Along the last axis, each run of values that differ by mere rounding takes its largest."""
    order = np.argsort(-q, axis=-1, kind="stable")
    values, slack = (np.take_along_axis(own, order, axis=-1) for own in (q, rounding))
    leads = np.ones(q.shape, bool)
    leads[..., 1:] = values[..., :-1] - values[..., 1:] > slack[..., :-1] + slack[..., 1:]
    leaders = np.maximum.accumulate(leads * np.arange(q.shape[-1]), axis=-1)
    tied = np.empty_like(q)
    np.put_along_axis(tied, order, np.take_along_axis(values, leaders, axis=-1), axis=-1)
    return tied
