"""Which equilibrium of the whole Markov game did the team find?"""

from collections.abc import Iterator

from gametools.analysis.equilibria.nearest import seed_text
from gametools.analysis.seeds.subject import Subject
from gametools.analysis.unavailable import Unavailable

TITLE = "Markov equilibria"


def findings(subject: Subject) -> Iterator[str]:
    if not isinstance(found := subject.equilibria, Unavailable):
        yield (
            seed_text(found.seeds[0])
            if len(subject) == 1
            else f"{found.headline} {found.seeds[0].note}".rstrip()
        )
