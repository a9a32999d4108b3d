"""Where the policy never settled, did average play?"""

from collections.abc import Iterator

from gametools.analysis.average_play import KINDS, Regrets, average_text
from gametools.analysis.seeds.subject import Subject
from gametools.text.phrases import sentence, some_seeds

TITLE = "Average play"


def known(subject: Subject) -> dict[int | None, Regrets]:
    """By seed, for those whose policy did not converge."""
    return {own.seed: own.run.average for own in subject.digests if own.run and own.run.average}


def findings(subject: Subject) -> Iterator[str]:
    """Play that is near no equilibrium is told of only if it converged, in a game of one state."""
    seeds = known(subject).values()
    for kind in *KINDS, None:
        for settled in (True, False) if kind else (True,) * subject.one_state:
            if group := [own for own in seeds if (own.equilibrium, own.settled) == (kind, settled)]:
                who = f"in {some_seeds(len(group), len(subject))}, " * (len(subject) > 1)
                yield sentence(f"{who}over all of training, {average_text(group)}")
