"""What follows one forced deviation, where endless play has ended up?"""

from collections.abc import Iterator

from gametools.analysis.findings.long_run import summaries
from gametools.analysis.long_run.deviation import Deviation, deviations_text
from gametools.analysis.seeds.subject import Subject
from gametools.text.numbers import rounded_text
from gametools.text.phrases import in_seeds

TITLE = "One deviation"


def deviations(subject: Subject) -> list[Deviation]:
    """Of each seed that has one, from its likeliest ending."""
    return [own.deviation for own in summaries(subject) if own.deviation]


def findings(subject: Subject) -> Iterator[str]:
    forced, found = deviations(subject), summaries(subject)
    if not any(own.gain or own.gain_now or own.is_answered for own in forced) and not any(
        own.regret for own in found
    ):
        return  # As in an absorbing state, where no action matters.
    if forced:
        yield deviations_text(forced)
    if tempted := sum(own.regret > 0 for own in found):
        yield (
            f"Where play ends up, one well-chosen deviation pays{in_seeds(tempted, len(found))}. "
            f"It gains up to {rounded_text(max(own.regret for own in found))}, counted from that "
            "step and not from the start."
        )
    elif set(subject.values("exploitability")) != {"equilibrium"}:
        yield "Where play ends up, no player gains by deviating once and then playing as before."
