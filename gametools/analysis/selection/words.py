"""The one wording of what a team chose, for one seed or for several."""

from collections import Counter
from collections.abc import Iterator, Sequence
from statistics import fmean
from typing import NamedTuple

import numpy as np
import pandas as pd

from gametools.analysis.mixed import play_text
from gametools.analysis.selection.outcomes import OUTCOMES, verdict_of
from gametools.analysis.selection.verdicts import REASONS
from gametools.arrays import Floats
from gametools.games.joint_actions import joint_product, marginal
from gametools.solvers.negligible import beyond_rounding
from gametools.text.numbers import percent_text, rounded_text
from gametools.text.phrases import and_list, in_seeds, seeds_that, sentence, some_seeds, to_each
from gametools.text.words import counted, printable

WEIGHTS = {
    "final_play": "steps",
    "weights": "states by weight",
    "visits": "all visits",
    "states": "the states",
}
_MOST_CHOICES, _MOST_STATES = 4, 3
_NOTABLE_SHARE = 0.005


class Better(NamedTuple):
    """An equilibrium that pays someone more than the team's choice, and nobody less."""

    state: str
    chosen: str
    chosen_worth: tuple[float, ...]
    actions: str  # Empty if it is a mixed one.
    worth: tuple[float, ...]
    afterwards: str  # Words on the play after it, if that is not the team's own.

    def __str__(self) -> str:
        if not self.actions:
            return "A mixed equilibrium pays more."
        worth, chosen = distinct_worths(self.worth, self.chosen_worth)
        return sentence(
            f"{self.afterwards}the equilibrium ({printable(self.actions, 80)}) is worth {worth}, "
            f"against {chosen} for ({printable(self.chosen, 80)})."
        )


class Chosen(NamedTuple):
    """What the words need of one seed's `selection`."""

    visited: pd.DataFrame  # Its rows with any `weight`. The weights sum to one.
    basis: str  # The opening of a verdict, which says what it rests on.
    weighting: str
    covered: float
    is_sample: bool  # Whether its states were drawn from play, and stand for the rest.
    cut: int | None  # If episodes were followed for only so many steps.
    only_play: Floats | None  # If there is one state, the chance of each joint action there.
    players: Sequence[str]
    actions: Sequence[Sequence[str]]
    only_worth: Floats | None  # If there is one state, what that play pays each player.
    busiest: dict[str, str]  # The choice in each of the few busiest states, by their names.
    better: Better | None  # In the busiest state whose choice is dominated, or in the only one.


def distinct_worths(first: Sequence[float], second: Sequence[float]) -> tuple[str, str]:
    """Both, with enough digits to tell them apart."""
    first, second = beyond_rounding(np.array([first, second]), np.abs([first, second]).max(axis=0))
    texts = [(to_each(first, digits), to_each(second, digits)) for digits in (3, 4, 6, 9, 15)]
    one, other = next((pair for pair in texts if pair[0] != pair[1]), texts[0])
    return one, other.removesuffix(" to each player") if one.endswith("player") else other


def pooled(seeds: Sequence[Chosen]) -> pd.DataFrame:
    """The rows of all the seeds, with weights that sum to one."""
    table = pd.concat([own.visited for own in seeds], ignore_index=True)
    return table.assign(weight=table["weight"] / len(seeds))


def other_seeds(count: int) -> str:
    return f"the other {counted(count, 'seed').removeprefix('1 ')}"


def share_of(visited: pd.DataFrame, rows: pd.Series) -> float:
    """The weight of the marked rows."""
    return min(1.0, round(float(visited["weight"][rows].sum()), 12))


def is_rough(visited: pd.DataFrame) -> bool:
    """Whether the games are so far from exact that their counts would mostly show the noise."""
    return share_of(visited, visited["vague"]) > 0.5


def steps_of(seeds: Sequence[Chosen]) -> str:
    """What the shares are of: "steps", or "the steps analysed" if some states were left out."""
    if seeds[0].is_sample:
        return "the steps sampled"
    whole = WEIGHTS[seeds[0].weighting]
    is_part = fmean(own.covered for own in seeds) < 1 - _NOTABLE_SHARE
    return f"the {whole} analysed" if is_part and whole == "steps" else whole


def choices_text(seeds: Sequence[Chosen]) -> Iterator[str]:
    """What is played, what that is, and whether there was better."""
    if all(own.only_play is not None for own in seeds):
        yield from played_text(seeds)
    yield verdicts_text(seeds)
    yield from misjudged_text(seeds)
    yield from better_text(seeds)


def played_text(seeds: Sequence[Chosen]) -> Iterator[str]:
    """The actions: in the one state with their payoffs, and otherwise in the busiest states."""
    if all(own.only_play is not None for own in seeds):
        yield " ".join(_played_in_one_state(seeds))
        return
    holders = Counter(name for own in seeds for name in own.busiest)
    is_all = len(holders) <= _MOST_STATES and all(len(own.visited) <= _MOST_STATES for own in seeds)
    sentences = []
    for name in holders if is_all else [holders.most_common(1)[0][0]]:
        choices = Counter(own.busiest[name] for own in seeds if name in own.busiest)
        if not is_all and not any(choices):
            continue
        parts = [
            f"{seeds_that(count, len(seeds), 'play', first=not place)} "
            + (f"({printable(actions, 80)})" if actions else "a mix")
            for place, (actions, count) in enumerate(choices.most_common(_MOST_STATES))
        ]
        if others := sum(count for _, count in choices.most_common()[_MOST_STATES:]):
            parts.append(f"{seeds_that(others, len(seeds), 'play', first=False)} otherwise")
        where = f'{"At" if is_all else "In one of the busiest states,"} "{printable(name, 80)}"'
        sentences.append(f"{where}, {and_list(parts)}.")
        if absent := len(seeds) - holders[name]:
            how = "play never goes there" if is_all else "that state is not among the busiest"
            sentences.append(f"In {other_seeds(absent)}, {how}.")
    visited = pooled(seeds)
    mixes = (visited["actions"] == "") | (visited["outcome"] == "mixed equilibrium")
    if not is_all and (share := share_of(visited, mixes)) >= _NOTABLE_SHARE:
        sentences.append(
            f"Play is a mix of joint actions in {percent_text(share)} of {steps_of(seeds)}."
        )
    yield " ".join(sentences)


def verdicts_text(seeds: Sequence[Chosen]) -> str:
    """What the choices are in the stage games."""
    visited, first = pooled(seeds), seeds[0]
    if is_rough(visited):
        said = _roughly(visited, seeds)
    elif all(own.only_play is not None for own in seeds):
        said = _in_one_state(visited)
    else:
        said = _by_shares(seeds, visited)
    mixes = visited[visited["outcome"] == "mixed equilibrium"]
    if not is_rough(visited) and 0 < (margin := mixes["margin"].median()) < np.inf:
        said += f" Sampling could hide a gain of about {rounded_text(margin, 2)} in a mix."
    return f"{first.basis}, {said}{_limits(seeds)}"


def misjudged_text(seeds: Sequence[Chosen]) -> Iterator[str]:
    """Where the learned table gives another verdict than the true model, and why."""
    visited = pooled(seeds)
    differs, untried = visited["why"] != "", visited["believed_outcome"] == "untried"

    def where(rows: pd.Series) -> str:
        if all(own.only_play is not None for own in seeds):
            return in_seeds(int(rows.sum()), len(seeds))
        return f"in {percent_text(share_of(visited, rows))} of {steps_of(seeds)}"

    if share_of(visited, unknown := differs & untried) >= _NOTABLE_SHARE:
        yield sentence(
            f"{where(unknown)} the learned Q-table cannot judge the choice, which is "
            f"{OUTCOMES['untried'].phrase}.".lstrip()
        )
    if share_of(visited, wrong := differs & ~untried) >= _NOTABLE_SHARE:
        reasons, beliefs = (
            visited[wrong].groupby(column)["weight"].sum() for column in ("why", "believed_outcome")
        )
        belief, reason = OUTCOMES[str(beliefs.idxmax())].phrase, REASONS[str(reasons.idxmax())]
        often = ", most often" * (len(beliefs) > 1)
        yield sentence(
            f"{where(wrong)} the learned Q-table misjudges the choice{often} as {belief}. "
            f"That is {'mostly ' * (len(reasons) > 1)}because {reason}.".lstrip()
        )


def better_text(seeds: Sequence[Chosen]) -> Iterator[str]:
    """An equilibrium that beats the commonest of the choices that have one."""
    if not (found := [own.better for own in seeds if own.better]):
        return
    places = [(one.state, one.chosen) for one in found]
    better = found[places.index(max(places, key=places.count))]
    if any(own.only_play is None for own in seeds):
        yield f'There was a better equilibrium at "{printable(better.state, 80)}". {better}'
    elif len(seeds) > 1 and better.actions:
        reached = sum(
            own.busiest.get(better.state) == better.actions
            or np.allclose(np.asarray(own.only_worth), better.worth, atol=0)
            for own in seeds
        )
        who = some_seeds(reached, len(seeds)) if reached else "no seed"
        yield f"{better} {sentence(who)} did that well."
    else:
        yield str(better)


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


def _played_in_one_state(seeds: Sequence[Chosen]) -> Iterator[str]:
    groups: dict[str, list[Chosen]] = {}
    for own in seeds:
        groups.setdefault(own.visited["actions"].iloc[0], []).append(own)
    ranked = sorted(groups.items(), key=lambda pair: -len(pair[1]))
    for place, (actions, group) in enumerate(ranked[:_MOST_CHOICES]):
        who = sentence(seeds_that(len(group), len(seeds), "play", first=not place))
        paid = np.array([own.only_worth for own in group])
        worth = f", worth {to_each(paid.mean(axis=0))}" * bool(np.isfinite(paid).all())
        if actions:
            yield f"{who} ({printable(actions, 80)}){worth}."
        else:
            yield f"{who} a mix{worth}{' on average' * (bool(worth) and len(group) > 1)}."
            plays = [own.only_play for own in group if own.only_play is not None]
            yield f"{sentence(mix_text(plays, group[0].players, group[0].actions))}."
    if others := sum(len(group) for _, group in ranked[_MOST_CHOICES:]):
        yield f"{seeds_that(others, len(seeds), 'play', first=False)} otherwise."


def _in_one_state(visited: pd.DataFrame) -> str:
    sizes = visited.groupby(["actions", "outcome", "among"]).size()
    counts = sizes.sort_values(ascending=False, kind="stable").head(_MOST_CHOICES)
    choices: dict[str, list[str]] = {}  # By what they are.
    for (actions, outcome, among), count in counts.items():
        is_split = len(sizes.loc[actions]) > 1  # The seeds' games, or their chances, differ.
        verdict = verdict_of(outcome, among) + in_seeds(count, len(visited)) * is_split
        choices.setdefault(verdict, []).append(
            f"({printable(actions, 80)})" if actions else "the mix"
        )
    parts = [
        f"{and_list(names)} {'are each' if len(names) > 1 else 'is'} {verdict}."
        for verdict, names in choices.items()
    ]
    if len(visited) == 1 and visited["outcome"][0] in ("no equilibrium", "undecided"):
        parts.append(f"one player gains {rounded_text(visited['regret'][0])} by switching.")
    return " ".join([parts[0], *map(sentence, parts[1:])])


def _by_shares(seeds: Sequence[Chosen], visited: pd.DataFrame) -> str:
    among = "pure" if (visited["among"] == "pure").any() else "all"
    verdicts = visited["outcome"].map(lambda outcome: verdict_of(outcome, among))
    shares = visited.groupby(verdicts)["weight"].sum().sort_values(ascending=False, kind="stable")
    parts = [
        f"{verdict} in {percent_text(min(1, round(share, 12)))}"
        for verdict, share in shares[shares >= _NOTABLE_SHARE].items()
    ]
    parts[0] += f" of {steps_of(seeds)}"
    text = f"the choice is {and_list(parts)}."
    if visited["switch_pays"].any():
        regret = visited["weight"] @ visited["regret"]
        text += f" In the average step, one player gains {rounded_text(regret)} by switching once."
    return text


def _roughly(visited: pd.DataFrame, seeds: Sequence[Chosen]) -> str:
    """In roughly sampled games, only a clear gain can be told."""
    share, margin = share_of(visited, visited["regret"] > 0), visited["weight"] @ visited["margin"]
    unseen = f"gains below about {rounded_text(margin, 2)}" if np.isfinite(margin) else "rare gains"
    text = (
        f"one player clearly gains by switching once in {percent_text(share)} of {steps_of(seeds)}"
    )
    return (
        f"{text if share else 'no player clearly gains by switching once'}. The games are sampled, "
        f"so {unseen} go unseen. Equilibria cannot be counted."
    )


def _limits(seeds: Sequence[Chosen]) -> str:
    text = f" The sample has {counted(len(seeds[0].visited), 'state')}." * seeds[0].is_sample
    if (covered := fmean(own.covered for own in seeds)) < 1 - _NOTABLE_SHARE:
        whole = WEIGHTS[seeds[0].weighting]
        share = percent_text(covered)
        text += f" The states analysed hold {share} of {whole}."
    if cut := next((own.cut for own in seeds if own.cut), None):
        text += f" Each episode was followed for its first {counted(cut, 'step')}."
    return text
