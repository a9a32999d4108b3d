"""The table of how near each seed's average play is to each kind of equilibrium."""

from gametools.analysis.average_play import KINDS, NEAR
from gametools.analysis.findings.average_play import TITLE, findings, known
from gametools.analysis.seeds.subject import Subject
from gametools.report.layout import Section, Table
from gametools.text.numbers import percent_text, rounded_text

_MOST_ROWS = 20


def section(subject: Subject) -> Section:
    introduction = (
        "A policy can cycle for ever while the frequencies of its actions settle. Average play is "
        "those frequencies over all of training, exploration included. It is judged by the model."
    )
    introduction += (
        " The table is of the stage games, so it shows no equilibrium of the whole game."
    ) * (not subject.one_state)
    seeds = list(known(subject).items()) if any(findings(subject)) else []
    rows = [
        {"Seed": str(seed), "Is near": own.equilibrium or "none"}
        | {
            kind.capitalize(): rounded_text(gains.max())
            for kind, gains in zip(KINDS, own.gains, strict=True)
        }
        | {"Drift": "n/a" if own.drift is None else percent_text(own.drift, 1)}
        for seed, own in seeds[:_MOST_ROWS]
    ]
    caption = (
        "The most that a player gains at a step by a change that each kind of equilibrium rules "
        "out. For Nash, players draw apart from their own frequencies; the rest go by joint ones. "
        f"Play is near one if that is within {NEAR:.0%} of the spread of their payoffs. Drift "
        "is how far the frequencies moved in the second half of training. Seeds whose policy "
        "converged are left out."
    )
    caption += f" The first {_MOST_ROWS} are shown." * (len(seeds) > _MOST_ROWS)
    blocks = [Table("The regret of average play", caption, rows, labels=2)] if rows else []
    return Section(TITLE, introduction, blocks)
