"""What one heading says: what its column holds, and whose that is."""

import re
from collections.abc import Sequence

_SPECIAL = {
    "state": ("state", "states", "s", "state_id", "state_name", "obs", "observation"),
    "player": ("player", "agent", "player_id", "agent_id"),
    "visits": ("visits", "visit", "count", "counts", "n"),
    "legal": ("legal", "is_legal"),
}
USUAL_PAYOFF_WORDS = "payoff|reward|utility|q[ _-]?value|value"
_OTHER_PAYOFF_WORDS = "score|return|result|profit|pay|gain|point"


def _heading_pattern(words: str, letters: str) -> re.Pattern[str]:
    """Matches one of `words` anywhere in a heading, or one of `letters` alone at its start."""
    start, end = r"(?:(?<![A-Za-z])|(?<=[a-z])(?=[A-Z]))", r"(?:(?![A-Za-z])|(?<=[a-z])(?=[A-Z]))"
    return re.compile(rf"(?:{start}(?i:(?:{words})s?)|^(?i:[{letters}])){end}")


PAYOFF = _heading_pattern(f"{USUAL_PAYOFF_WORDS}|{_OTHER_PAYOFF_WORDS}", "qur")
ACTION = _heading_pattern("action|strategy|move", "a")
VISITS = _heading_pattern("visit", "n")

# Words that say neither whose a column is, nor that it holds anything else.
_FILLERS = {"player", "agent", "p", "of", "for", "to", "s", "team", "shared", "joint", "common"}
_FILLERS |= {"mean", "avg", "average", "expected", "total", "cumulative", "episode", "final"}


def role_of(heading: str) -> str:
    """What a heading says that its column holds, such as "payoff". Empty if it does not say."""
    for role, spellings in _SPECIAL.items():
        if heading.lower().replace(" ", "_") in spellings:
            return role
    if heading in ("", "Unnamed: 0"):  # The index that pandas writes.
        return "index"
    patterns = {"action": ACTION, "payoff": PAYOFF, "visits": VISITS}
    found = {
        role: match for role, pattern in patterns.items() if (match := word_in(heading, pattern))
    }
    # A whole word beats a letter, and the start beats the end: "A payoff", "payoff_action".
    return min(found, key=lambda role: (len(found[role][0]) == 1, found[role].start()), default="")


def word_in(heading: str, pattern: re.Pattern[str]) -> re.Match[str] | None:
    """The word that gives the heading a role. A letter counts only if there is no whole word."""
    return min(pattern.finditer(heading), key=lambda found: len(found[0]) == 1, default=None)


def owner(heading: str, pattern: re.Pattern[str]) -> str:
    """The rest of a heading: "1" for "q1", and "Alice" for "Alice's payoff"."""
    if len(heading) > 1 and (found := word_in(heading, pattern)):
        heading = heading[: found.start()] + heading[found.end() :]
    return heading.strip(" _-:.").removesuffix("'s")


def words_of(name: str) -> list[str]:
    """Its words and numbers in lower case: "firm" and "2" for "Firm2"."""
    return re.findall(r"[0-9]+|[^\W0-9_]+", re.sub("(?<=[a-z])(?=[A-Z])", " ", name).lower())


def telling_words(heading: str, pattern: re.Pattern[str]) -> list[str]:
    """The words that say whose the column is, or that it holds something else."""
    if len(heading) == 1 and word_in(heading, pattern):
        return []
    return [word for word in words_of(owner(heading, pattern)) if word not in _FILLERS]


def distinguishing_words(names: Sequence[str]) -> list[str]:
    """Each name without the words that all share: "a" and "b" for "Firm A" and "Firm B"."""
    words = list(map(words_of, names))
    shared = set(words[0]).intersection(*words)
    return [" ".join(word for word in own if word not in shared) for own in words]
