"""Which equilibrium did the team pick?"""

import math
from collections.abc import Iterator
from statistics import fmean

import numpy as np
import pandas as pd

from gametools.analysis.selection.outcomes import DECIDED, OUTCOMES
from gametools.analysis.selection.verdicts import REASONS
from gametools.games.joint_actions import marginal
from gametools.report.figures.equilibria import basin_bars
from gametools.report.figures.rows import share_bars
from gametools.report.layout import Block, Chart, Note, Section, Table
from gametools.report.mixed import play_text
from gametools.report.subject import Subject
from gametools.report.topics.convergence import Measures, charts
from gametools.report.topics.multiplicity import is_rough, several_coope
from gametools.report.words import and_list, sentence, some_seeds
from gametools.text.numbers import percent_text, rounded_text
from gametools.text.words import counted, printable

TITLE = "Selection"
_MOST_CHOICES, _MOST_SENTENCES = 12, 4
_MOST_BASIN_CELLS = 100
_NOTABLE_SHARE = 0.005
ON_COOPE = ["coope", "mixes among CoopE"]
_SHARES_OF = {
    "final_play": ("final play", "Each state counts as often as the team was in it."),
    "visits": ("visits", "Each state counts as often as the team was in it."),
    "weights": ("states by weight", "Each state counts by the weight that it was given."),
    "states": ("states", "Every state counts once."),
}
_MEASURES = (
    Measures(
        "Do they land on a pure equilibrium?",
        "To miscoordinate is for everyone to play their part of some pure equilibrium, yet not of "
        "the same one. A team that mixes on purpose does so too.",
        {"on_equilibrium": "On one", "miscoordination": "Miscoordinated"},
        "Chance",
        shares=True,
    ),
    Measures(
        "How often does the manager step in?",
        "The manager guides members who stray from its target CoopE. Where there is no CoopE, it "
        "falls back on another joint action.",
        {"guided_steps": "Guidance", "fallback_steps": "Fallback"},
        "Share of steps",
        shares=True,
    ),
)


def findings(subject: Subject) -> Iterator[str]:
    if subject.runs and is_rough(subject):
        yield _roughly(subject)
    elif subject.runs:
        describe = _on_the_routes if subject.fixed_routes else _shares_of_play
        yield (_choices if subject.one_state else describe)(subject)
        yield from _beliefs(subject)
    elif subject.first.has_policy and subject.first.outcomes is not None:
        yield _of_given_policy(subject, subject.first.outcomes)
    elif (outcomes := subject.first.outcomes) is not None:
        shares = outcomes["visits"]
        phrase = OUTCOMES[str(shares.idxmax())].phrase
        yield (
            f"If the visit counts are read as a policy, it plays {phrase} in states that hold "
            f"{percent_text(shares.max() * subject.first.summary['covered'])} of the visits."
        )


def _of_given_policy(subject: Subject, outcomes: pd.DataFrame) -> str:
    shares, summary = outcomes.iloc[:, 0].sort_values(ascending=False), subject.first.summary
    shown = shares[shares > 0].head(_MOST_SENTENCES - 1)
    parts = [OUTCOMES[str(outcome)].phrase for outcome in shown.index]
    if not subject.one_state:
        parts = [f"{a} in {percent_text(b)}" for a, b in zip(parts, shown, strict=True)]
        parts[0] += f" of {_SHARES_OF[outcomes.columns[0]][0]}"
    text = f"By the payoffs given, the policy plays {and_list(parts)}."
    if summary["regret"]:
        opening = "One" if subject.one_state else "On average, one"
        text += f" {opening} player gains {rounded_text(summary['regret'])} by switching."
    if summary["covered"] < 1:
        text += f" That is in the {percent_text(summary['covered'])} that was analysed."
    return text


def _choices(subject: Subject) -> str:
    table = subject.selection.frequencies.sort_values("seeds", ascending=False, kind="stable")
    parts: list[str] = []
    for row in table.head(_MOST_SENTENCES).to_dict("records"):
        who = f"{row['seeds']:,}" if parts else f"{some_seeds(row['seeds'], len(subject))} ended"
        choice = f"({printable(row['actions'], 80)}), " * bool(row["actions"])
        parts.append(f"{who} on {choice}{OUTCOMES[row['outcome']].phrase}")
    if others := table["seeds"][_MOST_SENTENCES:].sum():
        parts.append(f"{others:,} chose otherwise")
    text, first = sentence("; ".join(parts) + "."), table.iloc[0]
    if len(table) == 1 and (mix := _mix(subject, first["key"], first["outcome"])):
        text += f" {sentence(mix)}."
    return text


def _mix(subject: Subject, key: int, outcome: str) -> str:
    """Each player's chances in a state, over the seeds that chose at random with this outcome."""
    chances = [
        play.chances[place]
        for play in subject.selection.plays
        for place in np.flatnonzero(play.keys == key)
        if key in play.choices.index
        and tuple(play.choices.loc[key, ["actions", "outcome"]]) == ("", outcome)
    ]
    if not chances:
        return ""
    spec, mean = subject.runs[0].spec, np.mean(chances, axis=0, keepdims=True)
    strategies = [marginal(mean, player)[0].tolist() for player in range(len(spec.shape))]
    opening = "by a draw that they share, " * subject.runs[0].play.correlated
    return (
        opening
        + "on average, " * (len(chances) > 1)
        + play_text(strategies, spec.players, spec.actions)
    )


def _on_the_routes(subject: Subject) -> str:
    """The finding for fixed routes. It counts states, since each is visited once."""
    visited, routes = subject.visited, "those routes" if len(subject) > 1 else "that route"
    if not (subject.runs[0].spec.success or subject.runs[0].spec.failure):
        routes = f"the fixed route{'s' * (len(subject) > 1)} of {subject.teams}"
    several, chosen = (visited["coopes"] > 1).sum(), visited["outcome"].isin(ON_COOPE).sum()
    where = "all" if chosen == len(visited) else f"{chosen:,} of the {len(visited):,}"
    text = (
        f"{subject.basis}, {several:,} of the {counted(len(visited), 'state')} on {routes} "
        f"{'has' if several == 1 else 'have'} several CoopE"
        f"{f' {several_coope(subject)}' * bool(several)}, and {subject.teams} "
        f"{subject.verb('choose')} a CoopE in {where}"
    )
    if not (others := visited["outcome"][~visited["outcome"].isin(ON_COOPE)]).size:
        return f"{text}{_coverage(subject)}."
    rest = "the other choice" if len(others) == 1 else f"the other {len(others):,} choices"
    if subject.finals[0].best_length is not None and min(subject.values("covered")) == 1:
        extra = round(sum(own.usual.length - (own.best_length or 0) for own in subject.finals))
        return f"{text}; {rest} cost{'s' * (len(others) == 1)} {counted(extra, 'extra step')}."
    commonest = others.mode()[0]
    most = "" if (others == commonest).all() else "most often "
    verb = "is" if len(others) == 1 else "are"
    return f"{text}; {rest} {verb} {most}{OUTCOMES[commonest].phrase}{_coverage(subject)}."


def _shares_of_play(subject: Subject) -> str:
    shares = subject.visited.groupby("outcome")["weight"].sum().sort_values(ascending=False)
    shown = shares[shares >= _NOTABLE_SHARE].head(_MOST_SENTENCES - 1)
    parts = [
        f"{OUTCOMES[str(outcome)].phrase} in {percent_text(min(1, round(share, 12)))}"
        for outcome, share in shown.items()
    ]
    parts[0] += " of steps"
    text = f"{subject.teams} {subject.verb('play')} {and_list(parts)}"
    if regret := subject.visited["weight"] @ subject.visited["regret"]:
        text += f"; on average, one player gains {rounded_text(regret)} by switching once"
    return sentence(f"{text}{_coverage(subject)}.")


def _roughly(subject: Subject) -> str:
    """The finding for roughly sampled games, in which only a clear gain can be told."""
    visited = subject.visited
    margin = rounded_text(visited["weight"] @ visited["margin"])
    return (
        f"{subject.basis}, one player clearly gains by switching once in "
        f"{percent_text(subject.share(visited['regret'] > 0))} of the steps. The games are "
        f"sampled, so gains below about {margin} go unseen, and equilibria cannot be counted"
        f"{_coverage(subject)}."
    )


def _coverage(subject: Subject) -> str:
    if (covered := fmean(subject.values("covered"))) > 0.99:
        return ""
    return f". That is in the busiest states, which hold {percent_text(covered)} of the final play"


def _beliefs(subject: Subject) -> Iterator[str]:
    wrong = subject.visited["why"] != ""
    if (share := subject.share(wrong)) < _NOTABLE_SHARE:
        return
    reasons = subject.visited[wrong].groupby("why")["weight"].sum()
    where = f"for {percent_text(share)} of that play"
    if subject.one_state:
        where = f"in {some_seeds(int(wrong.sum()), len(subject))}" * (len(subject) > 1)
    why = "mostly because" if len(reasons) > 1 else "because"
    verdict = " ".join(filter(None, ["The learned table gives another verdict", where]))
    yield f"{verdict}, {why} {REASONS[str(reasons.idxmax())]}."


def _guidance(subject: Subject) -> Iterator[str]:
    if not (on_target := subject.values("on_target")):
        return
    text = (
        "In states whose CoopE clash, the team kept to the manager's target "
        f"{percent_text(fmean(on_target))} of the time."
    )
    coope = subject.selection.frequencies.query("outcome == 'coope'")
    contested = coope[coope["key"].duplicated(keep=False)]
    if len(contested) and not subject.one_state:
        rows = contested[contested["key"] == contested["key"].iloc[0]].head(_MOST_SENTENCES)
        name = printable(rows["name"].iloc[0], 80)
        taken = [f"({printable(r.actions, 80)}) in {r.seeds}" for r in rows.itertuples()]
        text += f' Seeds differ at "{name}": {and_list(taken)}.'
    yield text


def section(subject: Subject) -> Section:
    introduction = (
        f"What the team chose in each state. It has chosen a joint action if it plays it at least "
        f"{DECIDED:.0%} of the time. {subject.runs[0].play.note if subject.runs else ''}"
    )
    return Section(TITLE, introduction, list(_blocks(subject)))


def _blocks(subject: Subject) -> Iterator[Block]:
    if subject.first.outcomes is None:
        return
    yield _outcomes(subject, subject.first.outcomes)
    if not subject.runs:
        return
    yield from charts(subject, _MEASURES)
    spec = subject.runs[0].spec
    if len(spec.shape) > 1 and math.prod(spec.shape) <= _MOST_BASIN_CELLS:
        name = printable(subject.selection.name(subject.selection.busiest_key), 60)
        where = "" if subject.one_state else f" The state is the busiest: {name}."
        caption = (
            "Where simple dynamics lead from a random start, beside the learners' play. In best "
            "response, one player at a time switches to their best action."
        )
        caption += " In the replicator, better actions slowly gain weight." * (len(spec.shape) == 2)
        caption += " Each bar is a mean over the seeds' own games." * (len(subject) > 1)
        figure = basin_bars(subject.selection.basins())
        yield Chart("Basins of attraction", caption + where, figure)
    if len(subject) > 1:
        yield _frequencies(subject)
    yield from map(Note, _guidance(subject))


def _outcomes(subject: Subject, first: pd.DataFrame) -> Chart:
    labels = {key: outcome.label for key, outcome in OUTCOMES.items()}
    if len(subject) > 1:
        table = subject.selection.outcomes.reindex(list(labels)).rename(labels)
        caption = (
            "Each seed counts under its commonest choice at the end of training. The lines are 95% "
            "intervals."
        )
        return Chart("What was chosen", caption, share_bars(table, "Share of seeds"))
    whole, caption = _SHARES_OF[weighting := first.columns[0]]
    shares = first[weighting].reindex(list(labels)).rename(labels).to_frame("share")
    if (covered := subject.first.summary["covered"]) < 1:
        caption += f" The states that were analysed hold {percent_text(covered)} of that play."
    return Chart("What was chosen", caption, share_bars(shares, f"Share of {whole}"))


def _frequencies(subject: Subject) -> Table:
    table = subject.selection.frequencies
    table = table[table["of"] >= min(len(subject) / 2, table["of"].max())]
    shown = table[table["key"].isin(table["key"].head(_MOST_CHOICES))]
    rows = [
        ({} if subject.one_state else {"State": "" if repeated else row["name"]})
        | {
            "Choice": row["actions"]
            or sentence(_mix(subject, row["key"], row["outcome"]) or "random"),
            "Which is": OUTCOMES[row["outcome"]].label,
            "Seeds": f"{row['seeds']:,} of {row['of']:,}",
            "95% interval": f"{percent_text(row['low'])} to {percent_text(row['high'])}",
        }
        for row, repeated in zip(shown.to_dict("records"), shown["key"].duplicated(), strict=True)
    ]
    if subject.one_state:
        return Table("Choices over seeds", "", rows, labels=2)
    caption = "Out of the seeds in which the state is among the busiest."
    return Table("Choices in the busiest states", caption, rows, labels=3)
