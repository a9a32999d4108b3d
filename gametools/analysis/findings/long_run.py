"""Where does endless play end up, and what follows one forced deviation?"""

from collections.abc import Iterator, Sequence
from statistics import fmean

import numpy as np

from gametools.analysis.long_run.deviation import Deviation
from gametools.analysis.long_run.summary import LongRunSummary, way_between
from gametools.analysis.seeds.subject import Subject
from gametools.games.spec import Spec
from gametools.text.numbers import rounded_text
from gametools.text.phrases import and_list, in_seeds, sentence, span
from gametools.text.words import printable

TITLE = "The long run"


MOST_NAMED_PLAYERS = 4


_BACK = 0.95  # Play is back once it is there with this chance.


def summaries(subject: Subject) -> list[LongRunSummary]:
    """One for each seed, or none."""
    return [run.long_run for run in subject.runs if run.long_run]


def findings(subject: Subject) -> Iterator[str]:
    if not (found := summaries(subject)):
        return
    yield f"In the long run, play {_where(found)}. {_earned(subject.runs[0].spec, found)}"
    if deviations := [own.deviation for own in found if own.deviation]:
        ending = " from the likeliest ending" * any(own.endings > 1 for own in found)
        yield f"{_gain(deviations, ending)} {_aftermath(deviations)} {_temptation(found)}"


def _course(own: LongRunSummary) -> str:
    if own.endings > 1:
        return "has several endings, by the start or by chance"
    if not own.is_cycle:
        return "wanders at random"
    return "stays in one state" if own.states == 1 else "goes round a cycle"


def described(own: LongRunSummary) -> str:
    if own.cycle:
        joints = " then ".join(f"({printable(joint, 60)})" for joint in own.cycle)
        return f"stays at {joints}" if own.states == 1 else f"repeats {joints}"
    if own.endings > 1:
        return f"has {own.endings:,} endings, by the start or by chance"
    among = f" {'of' if own.is_cycle else 'among'} {own.states:,} states"
    return _course(own) + among * (own.states > 1)


def _where(found: Sequence[LongRunSummary]) -> str:
    if len(set(texts := list(map(described, found)))) == 1:
        return texts[0] + in_seeds(len(found), len(found))
    courses = list(map(_course, found))
    commonest = sorted(dict.fromkeys(courses), key=courses.count, reverse=True)
    return and_list([one + in_seeds(courses.count(one), len(found)) for one in commonest])


def _earned(spec: Spec, found: Sequence[LongRunSummary]) -> str:
    rewards = np.mean([own.rewards for own in found], axis=0)
    paid = f"a player {rounded_text(rewards.mean())}"
    if len(set(map(rounded_text, rewards))) > 1 and len(rewards) <= MOST_NAMED_PLAYERS:
        pairs = zip(spec.players, rewards, strict=True)
        paid = and_list([f"{rounded_text(own)} to {printable(player)}" for player, own in pairs])
    text = f"On average, a step then pays {paid}"
    if not (landmarks := found[0].landmarks):
        return f"{text}."
    ways = [way_between(landmarks, own.rewards) for own in found]
    first, second = (f"{name} ({rounded_text(level)})" for name, level in landmarks.items())
    text += f": {fmean(ways):.0%} of the way from {first} to {second}"
    return text + f", with seeds from {min(ways):.0%} to {max(ways):.0%}" * (len(ways) > 1) + "."


def _signed(gain: float) -> str:
    return f"{'loses' if gain < 0 else 'gains'} {rounded_text(abs(gain)) if gain else 'nothing'}"


def _gain(deviations: Sequence[Deviation], ending: str) -> str:
    who = printable(deviations[0].players[deviations[0].player])
    now, in_all = fmean(d.gain_now for d in deviations), fmean(d.gain for d in deviations)
    return (
        f"Forced to deviate once{ending}, {who} {_signed(now)} in that step and "
        f"{_signed(in_all)} in all" + ", as a mean over the seeds" * (len(deviations) > 1) + "."
    )


def _steps_away(deviation: Deviation) -> int | None:
    """How many steps after the forced one begin outside the long run, if play comes back."""
    is_back = deviation.back[2:] >= _BACK
    return int(is_back.argmax()) if is_back.any() else None


def _aftermath(deviations: Sequence[Deviation]) -> str:
    seeds, parts = len(deviations), []
    if (others := len(deviations[0].players) - 1) > 0:
        answered = sum(own.is_answered for own in deviations)
        answer = f"changes their next move{in_seeds(answered, seeds)}"
        one = "the other player" if others == 1 else "another player"
        parts.append(f"{one} {answer}" if answered else "nobody else changes their next move")
    times = [time for time in map(_steps_away, deviations) if time is not None]
    if times:
        when = f"after {span(times)} more step{'s' * (set(times) != {1})}" if any(times) else ""
        parts.append(f"play is back {when or 'at once'}{in_seeds(len(times), seeds)}")
    else:
        parts.append(f"play is not back by step {len(deviations[0].back) - 1}")
    return sentence(", and ".join(parts) + ".")


def _temptation(found: Sequence[LongRunSummary]) -> str:
    if not (tempted := sum(own.regret > 0 for own in found)):
        return "Where play ends up, no player gains by deviating once and then playing as before."
    most = rounded_text(max(own.regret for own in found))
    seeds = in_seeds(tempted, len(found))
    return f"Some player can gain by one well-chosen deviation{seeds}: up to {most}."
