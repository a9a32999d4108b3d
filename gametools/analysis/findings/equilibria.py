"""Which equilibrium of the whole Markov game did the team find?"""

from collections.abc import Iterator

from gametools.analysis.equilibria.nearest import better_text, seed_text
from gametools.analysis.seeds.subject import Subject
from gametools.analysis.unavailable import Unavailable

TITLE = "Markov equilibria"


def findings(subject: Subject) -> Iterator[str]:
    if isinstance(found := subject.equilibria, Unavailable):
        return
    zero_sum = subject.runs[0].spec.zero_sum
    if len(subject) == 1:
        yield seed_text(found.seeds[0], zero_sum)
        return
    # That exploitable seeds reached none is no news, and nor is the value of a zero-sum game.
    is_implied = set(subject.values("exploitability")) == {"exploitable"}
    is_implied |= zero_sum and not found.reached  # Its optimal policies need not look alike.
    sentences = [found.headline] * (not is_implied)
    sentences += [better_text(found.seeds, found.known)] * (not zero_sum)
    if sentences:
        yield " ".join([*sentences, found.seeds[0].note]).rstrip()
