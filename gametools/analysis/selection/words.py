"""The one wording of what a team chose, for one seed or for several."""

from collections.abc import Iterator, Sequence
from statistics import fmean
from typing import NamedTuple

import numpy as np
import pandas as pd

from gametools.analysis.mixed import play_text
from gametools.analysis.selection.outcomes import phrase_of
from gametools.analysis.selection.verdicts import REASONS
from gametools.arrays import Floats
from gametools.games.joint_actions import joint_product, marginal
from gametools.text.numbers import percent_text, rounded_text
from gametools.text.phrases import and_list, in_seeds, sentence, some_seeds
from gametools.text.words import counted, printable

WEIGHTS = {
    "final_play": "steps",
    "weights": "states by weight",
    "visits": "all visits",
    "states": "the states",
}
_MOST_CHOICES, _MOST_OUTCOMES = 4, 3
_NOTABLE_SHARE = 0.005


class Chosen(NamedTuple):
    """What the words need of one seed's `selection`."""

    visited: pd.DataFrame  # Its rows with any `weight`. The weights sum to one.
    basis: str  # The opening of a verdict, which says what it rests on.
    weighting: str
    covered: float
    cut: int | None  # If episodes were followed for only so many steps.
    only_play: Floats | None  # If there is one state, the chance of each joint action there.
    players: Sequence[str]
    actions: Sequence[Sequence[str]]


def pooled(seeds: Sequence[Chosen]) -> pd.DataFrame:
    """The rows of all the seeds, with weights that sum to one."""
    table = pd.concat([own.visited for own in seeds], ignore_index=True)
    return table.assign(weight=table["weight"] / len(seeds))


def share_of(visited: pd.DataFrame, rows: pd.Series) -> float:
    """The weight of the marked rows."""
    return min(1.0, round(float(visited["weight"][rows].sum()), 12))


def is_rough(visited: pd.DataFrame) -> bool:
    """Whether the games are so far from exact that their counts would mostly show the noise."""
    return share_of(visited, visited["vague"]) > 0.5


def choices_text(seeds: Sequence[Chosen]) -> Iterator[str]:
    """What is played and, if its table says otherwise, why."""
    visited, first = pooled(seeds), seeds[0]
    one_state = all(own.only_play is not None for own in seeds)
    if is_rough(visited):
        said = _roughly(visited, first)
    else:
        said = _in_one_state(seeds, visited) if one_state else _by_shares(seeds, visited)
    yield f"{first.basis}, {said}{_limits(seeds)}"
    wrong = visited["why"] != ""
    if (share := share_of(visited, wrong)) >= _NOTABLE_SHARE:
        reasons = visited[wrong].groupby("why")["weight"].sum()
        where = (
            in_seeds(int(wrong.sum()), len(seeds))
            if one_state
            else f" in {percent_text(share)} of steps"
        )
        why = "mostly because" if len(reasons) > 1 else "because"
        reason = REASONS[str(reasons.idxmax())]
        yield f"The learned table gives another verdict{where}, {why} {reason}."


def mix_text(
    plays: Sequence[Floats], players: Sequence[str], actions: Sequence[Sequence[str]]
) -> str:
    """Each player's chances, as a mean over some seeds' plays in one state."""
    mean = np.mean(plays, axis=0, keepdims=True)
    strategies = [marginal(mean, player)[0].tolist() for player in range(len(players))]
    apart = [
        joint_product([marginal(own[None], k) for k in range(len(players))])[0] for own in plays
    ]
    opening = "by a draw that they share, " * (not np.allclose(apart, plays))
    return opening + "on average, " * (len(plays) > 1) + play_text(strategies, players, actions)


def _in_one_state(seeds: Sequence[Chosen], visited: pd.DataFrame) -> str:
    counts = (
        visited.groupby(["actions", "outcome", "among"])
        .size()
        .sort_values(ascending=False, kind="stable")
    )
    parts: list[str] = []
    for (actions, outcome, among), count in counts.head(_MOST_CHOICES).items():
        who = (
            "the team"
            if len(seeds) == 1
            else f"{count:,}"
            if parts
            else some_seeds(count, len(seeds))
        )
        choice = f"({printable(actions, 80)}), " * bool(actions)
        parts.append(f"{who} play{'s' * (count == 1)} {choice}{phrase_of(outcome, among)}")
    if others := counts[_MOST_CHOICES:].sum():
        parts.append(f"{others:,} chose otherwise")
    text, first = "; ".join(parts) + ".", seeds[0]
    if len(counts) == 1 and not counts.index[0][0]:
        plays = [own.only_play for own in seeds if own.only_play is not None]
        text += f" {sentence(mix_text(plays, first.players, first.actions))}."
    if len(seeds) == 1 and visited["outcome"][0] in ("no equilibrium", "undecided"):
        text += f" One player gains {rounded_text(visited['regret'][0])} by switching."
    return text


def _by_shares(seeds: Sequence[Chosen], visited: pd.DataFrame) -> str:
    shares = visited.groupby("outcome")["weight"].sum().sort_values(ascending=False, kind="stable")
    among = "pure" if (visited["among"] == "pure").any() else "all"
    parts = [
        f"{phrase_of(str(outcome), among)} in {percent_text(min(1, round(share, 12)))}"
        for outcome, share in shares[shares >= _NOTABLE_SHARE].head(_MOST_OUTCOMES).items()
    ]
    parts[0] += f" of {WEIGHTS[seeds[0].weighting]}"
    text = f"the {'teams play' if len(seeds) > 1 else 'team plays'} {and_list(parts)}."
    if visited["switch_pays"].any():
        regret = visited["weight"] @ visited["regret"]
        text += f" On average, one player gains {rounded_text(regret)} by switching once."
    return text


def _roughly(visited: pd.DataFrame, first: Chosen) -> str:
    """In roughly sampled games, only a clear gain can be told."""
    share, margin = share_of(visited, visited["regret"] > 0), visited["weight"] @ visited["margin"]
    unseen = f"gains below about {rounded_text(margin, 2)}" if np.isfinite(margin) else "rare gains"
    return (
        f"one player clearly gains by switching once in {percent_text(share)} of "
        f"{WEIGHTS[first.weighting]}. The games are sampled, so {unseen} go unseen, and equilibria "
        "cannot be counted."
    )


def _limits(seeds: Sequence[Chosen]) -> str:
    text = ""
    if (covered := fmean(own.covered for own in seeds)) < 1 - _NOTABLE_SHARE:
        whole = WEIGHTS[seeds[0].weighting]
        share = percent_text(covered)
        text += f" That is in the states that were analysed, which hold {share} of {whole}."
    if cut := next((own.cut for own in seeds if own.cut), None):
        text += f" Each episode was followed for its first {counted(cut, 'step')}."
    return text
