"""What every evaluator gives, however it gets it."""

from abc import ABC, abstractmethod
from collections.abc import Callable

from gametools.analysis.cells import Afterwards, Examined, Visits
from gametools.analysis.gains.result import Exploitability
from gametools.analysis.responses.found import Found
from gametools.arrays import Bools, Ints
from gametools.errors import NoAnswerError
from gametools.games.spec import Spec
from gametools.scenarios.adapters.environment import Turn


class Evaluator(ABC):
    """A policy in a scenario. States are known by the scenario's keys."""

    spec: Spec
    why_no_rules = ""
    is_saved = False

    @property
    @abstractmethod
    def visits(self) -> Visits: ...

    @property
    @abstractmethod
    def gains(self) -> Exploitability:
        """With rules, those of a deviator who sees the whole state; by play, their own view."""

    @abstractmethod
    def examine(self, keys: Ints, afterwards: Afterwards) -> Examined:
        """Those of these states that it can reach, in this order."""

    @abstractmethod
    def turn(self, key: int) -> Turn:
        """What the players have to go on in a state that was examined."""

    @property
    def keys(self) -> Ints:
        """The states that it offers unasked."""
        return self.visits.keys

    @property
    def has_one_state(self) -> bool:
        """Whether it knows of no second state, however few it can afford to examine."""
        return len(self.keys) == 1

    @property
    def partial_sight(self) -> list[int]:
        """The players who cannot tell apart all the states that their response does."""
        return []

    @property
    def has_best(self) -> bool:
        """Whether it is a team game whose best play is known."""
        return False

    @property
    def best_length(self) -> float | None:
        """The mean length of an episode of best play."""
        return None

    def affordable(self, keys: Ints) -> Ints:
        """As many of the first of these as the budget allows."""
        return keys

    def retrace(self, keys: Ints, played: Callable[[Ints], Bools]) -> None:  # noqa: B027
        """Find ways into states off the policy's route, along the cells `played` at each key."""

    def response(self, player: int) -> Found | None:
        """The response behind the player's gain, or None if keeping their policy is the best."""
        raise NoAnswerError("The search of the model keeps no response. Pass use_rules=False.")
