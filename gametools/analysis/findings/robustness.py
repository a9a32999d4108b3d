"""Does the team cope with a wrong move, or with other partners?"""

from collections.abc import Iterator

import numpy as np

from gametools.analysis.final_episodes import EpisodeMeans
from gametools.analysis.seeds.subject import Subject
from gametools.games.spec import Spec
from gametools.text.labels import distinct_numbers
from gametools.text.numbers import percent_text, rounded_text
from gametools.text.phrases import sentence, steps_text

TITLE = "Robustness"


_LOST = 0.25  # A team that keeps less than this share of its successes knows only its route.


_NOTABLE = 0.05


def findings(subject: Subject) -> Iterator[str]:
    never_ends = subject.finals and not any(own.usual.end_rate for own in subject.finals)
    if never_ends and subject.runs[0].spec.success:
        return  # A team that never succeeds has nothing to lose.
    # In endless play one slip is lost among the steps, and the long run's findings tell of it.
    if (pairs := slips(subject)) and not subject.runs[0].long_run:
        usual, slipped = (
            EpisodeMeans(*np.mean(scores, axis=0)) for scores in zip(*pairs, strict=True)
        )
        spec = subject.runs[0].spec
        result = _result(spec, slipped, usual, subject, "without it")
        text = f"after one wrong move, {subject.teams} {result}"
        if spec.success and slipped.end_rate < _LOST * usual.end_rate:
            lesson = (
                "They know only their routes" if len(subject) > 1 else "It knows only its route"
            )
            text += f". {lesson}"
        yield sentence(f"{text}.")
    if (cross := subject.cross_play) and not _play_alike(subject):
        found = cross.summary()
        own, mixed = (
            EpisodeMeans(
                0, *(found[f"{kind}_play_{name}"] for name in ("end_rate", "length", "return"))
            )
            for kind in ("self", "cross")
        )
        unknown = percent_text(found["cross_play_unknown"])
        guesses = f"{unknown} of their moves are guesses, in states that they hardly met"
        causes = {
            "none": "",
            "shared draw": "A seed's own players lose as much without the draw that they share.",
            "clash": "The seeds' choices do not fit together.",
            "memorised": f"{guesses}. That shows memorised routes, not different equilibria.",
            "both": f"{guesses}. So the seeds' different choices are only part of the cause.",
        }
        result = _result(
            subject.runs[0].spec, mixed, own, subject, "for unmixed teams in that test"
        )
        yield f"Teams mixed from two seeds {result}. {causes[cross.cause]}".rstrip()


def _play_alike(subject: Subject) -> bool:
    """Seeds that take the same joint action wherever play goes are sure to fit together."""
    return bool(subject.chosen) and all(
        own.busiest == subject.chosen[0].busiest
        and len(own.busiest) == len(own.visited)
        and all(own.busiest.values())
        for own in subject.chosen
    )


def slips(subject: Subject) -> list[tuple[EpisodeMeans, EpisodeMeans]]:
    """Each seed's usual score, and its score after one wrong move. None in a zero-sum game."""
    if not subject.runs or subject.one_state or subject.runs[0].spec.zero_sum:
        return []
    return [(own.usual, own.after_slip) for own in subject.finals if own.after_slip]


def _result(
    spec: Spec, score: EpisodeMeans, usual: EpisodeMeans, subject: Subject, baseline: str
) -> str:
    """A score against the usual one, by the first measure in which they differ."""
    end = spec.success or (spec.failure and f"a {spec.failure}")
    if end and abs(score.end_rate - usual.end_rate) > _NOTABLE:
        text = f"{subject.verb('end')} in {end} {percent_text(score.end_rate)} of the time"
        if not score.end_rate:
            text = f"never {subject.verb('end')} in {end}"
        is_plain = usual.end_rate == 1 and spec.success  # That has been said.
        return text if is_plain else f"{text}, against {percent_text(usual.end_rate)} {baseline}"
    if end:
        verb = subject.verb("take" if spec.success else "last")
        return f"{verb} {steps_text(score.length)}, against {rounded_text(usual.length)} {baseline}"
    earned, usually = distinct_numbers(round(own.mean_return, 9) for own in (score, usual))
    return f"{subject.verb('earn')} {earned} an episode, against {usually} {baseline}"
