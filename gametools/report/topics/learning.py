"""Did the team learn?"""

from collections.abc import Iterator
from statistics import fmean, median

import numpy as np
import pandas as pd

from gametools.games.spec import Spec
from gametools.report.digest import Digest, RunDigest
from gametools.report.figures.curves import bands, learning_curves
from gametools.report.figures.rows import seed_dots
from gametools.report.layout import Block, Chart, Note, Section, Table, Tile
from gametools.report.subject import Subject
from gametools.report.topics import convergence
from gametools.report.words import (
    after,
    and_list,
    duration,
    in_seeds,
    median_time,
    sentence,
    some_seeds,
    steps_text,
)
from gametools.text.numbers import percent_text, rounded_text
from gametools.text.words import counted

TITLE = "Learning"
_FLUKE = 0.02  # So few successes can be luck.
_MOST_NAMED_PLAYERS = 4
_COUNTERS = {"guidance_messages": "Guidance messages", "fallback_steps": "Fallbacks"}
_RESIDUAL = convergence.Measures(
    "Do the values fit the rewards?",
    "Returns cannot show learning in a zero-sum game. The Bellman residual can: it is how far the "
    "Q-values are from the reward plus the discounted value of the next state. Lower is better.",
    {"bellman_residual": ""},
    "Bellman residual",
)


def learned_nothing(subject: Subject) -> bool:
    """Whether the task has an aim, no seed reaches it, and returns are no better than at first."""
    runs = subject.runs
    if not runs or not runs[0].spec.success or not all(r.final_end_rate <= _FLUKE for r in runs):
        return False
    return median(fmean(r.final_returns) - fmean(r.curve.returns[0]) for r in runs) <= 0


def findings(subject: Subject) -> Iterator[str]:
    if not (runs := subject.runs):
        return
    spec = runs[0].spec
    if learned_nothing(subject):
        rate = percent_text(fmean(run.final_end_rate for run in runs))
        yield (
            f"Nothing was learned: {rate} of the last {_scored(runs[0])} ended in {spec.success}, "
            "and returns were no better than at the start. The equilibria below are those of an "
            "untrained table."
        )
    yield _convergence(subject)
    if learned_nothing(subject):
        return
    if (gains := _gain_curves(subject)) is not None:
        yield _gain_finding(subject, gains)
    elif subject.finals and (spec.success or spec.failure):
        yield _fresh_score(subject)
    elif all(run.final_count for run in runs):
        yield _final_score(subject)


def tiles(subject: Subject) -> Iterator[Tile]:
    if not (runs := subject.runs):
        return
    spec, times = runs[0].spec, subject.values("converged_at")
    if len(runs) > 1:
        yield Tile(f"{len(times):,} of {len(runs):,}", "seeds converged")
    middle = median_time(times, len(runs))
    if np.isfinite(middle):
        unit = spec.unit.removesuffix("s") if middle == 1 else spec.unit
        yield Tile(rounded_text(middle), f"{unit} to converge" + " (median)" * (len(runs) > 1))
    elif len(runs) == 1:
        yield Tile("Not converged", f"in {spec.length:,} {spec.unit}")
    if spec.success or spec.failure:
        lengths = [own.usual.length for own in subject.finals] or [r.final_length for r in runs]
        length = rounded_text(fmean(lengths))
        yield Tile(length, f"steps in {'a trial' if spec.trial_every else 'an episode'} at the end")
    elif (gains := _gain_curves(subject)) is not None:
        gain = rounded_text(round(gains.median().iloc[-1], 12))
        yield Tile(gain, "to gain by a best response, at the end")
    elif not spec.zero_sum:
        yield Tile(
            rounded_text(fmean(fmean(r.final_returns) for r in runs)), "mean return at the end"
        )


def section(subject: Subject) -> Section:
    if not subject.runs:
        return Section(TITLE, "", [])
    introduction = "How the team's score changed as it trained."
    if len(subject) > 1:
        introduction += (
            " Here and below, a line is the median seed, and its band holds the middle half of the "
            "seeds. A paler band reaches from the lowest seed to the highest."
        )
    rows = [_row(own, own.run) for own in subject.digests if own.run]
    caption = f"Scores are means of the last {_scored(subject.runs[0])}."
    blocks: list[Block] = [*charts(subject), Table("Each seed", caption, rows)]
    if subject.runs[0].observed:
        blocks.append(
            Note(
                "This learner keeps no table of joint actions, so its learned stage games are "
                "those of an observer who learned from the same experience."
            )
        )
    return Section(TITLE, introduction, blocks)


def charts(subject: Subject) -> Iterator[Chart]:
    """The charts of learning. The first is also saved as the learning curve."""
    runs = subject.runs
    spec, curves = runs[0].spec, [run.curve for run in runs]
    each = "trial" if spec.trial_every else "episode"
    if spec.zero_sum:
        yield from _zero_sum_charts(subject)
    if end := spec.success or spec.failure:
        better = "Lower" if spec.success else "Higher"
        caption = f"{better} is better. The limit is {counted(spec.max_steps, 'step')}."
        title = f"Steps to {end}" if spec.success else f"Steps without a {end}"
        yield Chart(title, caption, learning_curves(curves, label=f"Steps in each {each}"))
        figure = learning_curves(curves, "end_rates", label=f"Share of {each}s")
        yield Chart(f"{sentence(end)} rate", f"The share of {each}s that ended this way.", figure)
    apart = _paid_apart(spec)
    figure = learning_curves(curves, "returns", players=spec.players if apart else None)
    whose = "Each player's" if apart else "The mean player's"
    caption = f"{whose} sum of rewards in each {each}, with no discount."
    caption += " It shows who is ahead, and not how well they play." * spec.zero_sum
    yield Chart("Return", caption, figure)
    if not end and len(runs) > 1:
        returns = np.array([run.final_returns for run in runs])
        ends = (
            dict(zip(spec.players, returns.T, strict=True)) if apart else {"Team": returns.mean(1)}
        )
        figure = seed_dots(ends, "Return")
        yield Chart("Where the seeds ended", "Each dot is one seed's return at the end.", figure)


def _gain_curves(subject: Subject) -> pd.DataFrame | None:
    """A row for each seed of a zero-sum game that has one, and a column for each time."""
    curves = [run.gain_curve for run in subject.runs if run.gain_curve is not None]
    return pd.DataFrame(curves).sort_index(axis=1).ffill(axis=1) if curves else None


def _gain_finding(subject: Subject, gains: pd.DataFrame) -> str:
    first, last = map(rounded_text, gains.median().round(12).iloc[[0, -1]])
    early = duration(gains.columns[0], subject.runs[0].spec.unit)
    change = f"{first} after {early}, and {last}" if first != last else f"{last} after {early} and"
    return (
        "The game is zero-sum, so returns cannot show learning. On average, a player who switched "
        f"to a best response would gain {change} at the end"
        f"{' (medians of the seeds)' * (len(subject) > 1)}. At an equilibrium that is 0."
    )


def _zero_sum_charts(subject: Subject) -> Iterator[Chart]:
    if (gains := _gain_curves(subject)) is None:
        yield from convergence.charts(subject, [_RESIDUAL])
        return
    caption = (
        "What a player would gain, by the rules, from the best response to the other's policy: the "
        "mean over the players, in discounted return. Lower is better, and 0 is an equilibrium."
    )
    if not subject.one_state:
        caption += " Before the end, a state that went unrecorded keeps its last recorded policy."
    unit, label = subject.runs[0].spec.unit, "Gain from a best response"
    figure = bands(gains.columns.to_numpy(), {"": gains}, unit, label)
    yield Chart("How easy is it to beat?", caption, figure)


def _paid_apart(spec: Spec) -> bool:
    return not spec.shared_reward and 1 < len(spec.players) <= _MOST_NAMED_PLAYERS


def _scored(run: RunDigest) -> str:
    noun = "trial" if run.spec.trial_every else "episode"
    return noun if run.final_count == 1 else counted(run.final_count, noun)


def _convergence(subject: Subject) -> str:
    spec, times = subject.runs[0].spec, subject.values("converged_at")
    when = f" within {duration(spec.length, spec.unit)}"
    if times:
        when = f", {after(times, len(subject), spec.unit)}"
    text = sentence(f"{some_seeds(len(times), len(subject))} converged{when}.")
    if not times and len(subject) == 1:
        text = f"The run did not converge{when}."
    if reasons := [run.unfinished for run in subject.runs if run.unfinished]:
        reason = max(reasons, key=reasons.count)
        text += f" Play stood still{in_seeds(reasons.count(reason), len(subject))}, but {reason}."
    return text


def _fresh_score(subject: Subject) -> str:
    """How the final policies do, in a task that has an end to seek or to avoid."""
    spec, finals = subject.runs[0].spec, subject.finals
    rate, lengths = fmean(own.usual.end_rate for own in finals), [f.usual.length for f in finals]
    end = spec.success or f"a {spec.failure}"
    how_often = "every time" if rate == 1 else f"{percent_text(rate)} of the time"
    text = f"{subject.teams} {subject.verb('end')} in {end} {how_often}"
    if subject.fixed_routes:
        text += f", {'each ' * (len(subject) > 1)}by one fixed route of {steps_text(*lengths)}"
    else:
        text += f", and {subject.verb('play')} {steps_text(fmean(lengths))} on average"
    best = finals[0].best_length
    return sentence(text + ("." if best is None else f"; best play takes {rounded_text(best)}."))


def _final_score(subject: Subject) -> str:
    runs = subject.runs
    spec, last = runs[0].spec, f"the last {_scored(runs[0])}" + " of each seed" * (len(runs) > 1)
    if spec.success or spec.failure:
        rate = percent_text(fmean(run.final_end_rate for run in runs))
        end = spec.success or f"a {spec.failure}"
        length = steps_text(fmean(run.final_length for run in runs))
        text = f"Of {last}, {rate} ended in {end}. The mean length was {length}"
        first = fmean(run.curve.lengths[0] for run in runs)
        return text + ("." if np.isnan(first) else f", against {rounded_text(first)} at the start.")
    returns = np.mean([run.final_returns for run in runs], axis=0)
    earned = rounded_text(returns.mean())
    if _paid_apart(spec):
        pairs = zip(returns, spec.players, strict=True)
        earned = and_list([f"{rounded_text(own)} for {player}" for own, player in pairs])
    return f"Over {last}, the mean return was {earned}."


def _row(own: Digest, run: RunDigest) -> dict[str, object]:
    spec = run.spec
    row: dict[str, object] = {"Seed": own.seed}
    row[f"Converged ({spec.unit})"] = (
        "never" if run.converged_at is None else f"{run.converged_at:,}"
    )
    if end := spec.success or spec.failure:
        row["Length"] = rounded_text(run.final_length)
        row[f"{sentence(end)} rate"] = percent_text(run.final_end_rate)
    returns = run.final_returns if _paid_apart(spec) else [fmean(run.final_returns)]
    row["Return"] = " / ".join(map(rounded_text, returns))
    row |= {"Steps": f"{run.steps:,}", "States": f"{own.summary['states']:,}"}
    counted_here = _COUNTERS.keys() & run.counters
    return row | {
        name: f"{run.counters[k]:,}" for k, name in _COUNTERS.items() if k in counted_here
    }
