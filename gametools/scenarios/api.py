"""What a scenario must offer."""

from collections.abc import Iterable
from typing import Protocol

from numpy.random import Generator

from gametools.arrays import Bools, Floats, Ints
from gametools.games.spec import Spec


class World(Protocol):
    """One running copy of an environment, which `Scenario.start` makes.

    A *key* is an integer for all that the players observe together. It must determine each
    player's own observation and legal actions.

    A world that is a NamedTuple marked `@compiled` runs compiled. One in plain Python may leave
    out `observe` and `describe`.

    If the spec has `bounds`, the states are continuous. The world then has a method `point(out)`,
    which writes its coordinates, and its keys mean nothing.

    Example:
        >>> from gametools.games.spec import ENDED
        >>> class MeetingWorld:
        ...     def reset(self, rng):
        ...         return 0
        ...     def step(self, actions, rewards, rng):
        ...         rewards[:] = actions[0] == actions[1]
        ...         return 0, ENDED
        >>> class Meeting:
        ...     spec = gt.Spec(actions=[2, 2])
        ...     def start(self):
        ...         return MeetingWorld()
        >>> gt.simulate(Meeting(), "independent-q", episodes=10).steps
        10
    """

    def reset(self, rng: Generator) -> int:
        """Begin an episode, and return its first key."""

    def step(self, actions: Ints, rewards: Floats, rng: Generator) -> tuple[int, int]:
        """Play one action for each player, and write each player's reward into `rewards`.

        Returns:
            The next key, and `RUNNING`, `ENDED` or `CUT` for the episode.
        """

    def observe(self, key: int, own: Ints, legal: Bools) -> None:
        """Write each player's own observation into `own`, and mark the illegal actions.

        It is called once for each key. On entry, `own` (players,) holds the key for everyone, and
        `legal` (players, max_actions) allows every action: set the illegal ones to False.
        """

    def describe(self, key: int) -> str:
        """What the key means, in one line."""


class Model(World, Protocol):
    """A world whose rules can be listed, so that `markov_game` and the verdicts can use them.

    A *situation* is an integer for the whole state, including whatever the key hides. Chance has a
    fixed list of outcomes, and `step` must do what `resolve` does at a draw from `chances`.

    Example:
        >>> from gametools.games.spec import ENDED
        >>> class CoinWorld:
        ...     chances = np.array([0.5, 0.5])
        ...     def resolve(self, actions, chance, rewards):
        ...         rewards[0] = actions[0] == chance  # The one player calls a coin.
        ...         return 0, ENDED
        ...     def step(self, actions, rewards, rng):
        ...         return self.resolve(actions, rng.integers(2), rewards)
        ...     def reset(self, rng):
        ...         return 0
        ...     def situation(self):
        ...         return 0
        ...     def enter(self, situation):
        ...         return 0
        ...     def starts(self):
        ...         return [0]
        >>> class Coin:
        ...     spec = gt.Spec(actions=[2])
        ...     def start(self):
        ...         return CoinWorld()
        >>> gt.markov_game(Coin()).rewards[0].tolist()
        [[0.5, 0.5]]
    """

    @property
    def chances(self) -> Floats:
        """The probability of each outcome of chance, whatever the state and actions."""

    def resolve(self, actions: Ints, chance: int, rewards: Floats) -> tuple[int, int]:
        """Do what `step` does if chance has the outcome with this index into `chances`."""

    def situation(self) -> int:
        """The situation that the world is in."""

    def enter(self, situation: int) -> int:
        """Go to a situation, and return its key."""

    def starts(self) -> Iterable[int]:
        """The equally likely situations in which an episode begins."""


class Scenario(Protocol):
    """An environment and its settings. A dataclass's fields are its settings.

    `SimpleScenario` is a shorter way to write one. A scenario may also have:

    - `converged_at(episodes)`: how many of the episodes or trials it took to converge, or None.
      Reports quote its docstring. Without one, a run has converged once learning has finished.
    - `model`: its rules as a `MarkovGame`, which are then used in place of enumerating a `Model`.
    - `value_range(situations)`: the least and the most that any player's discounted return can be
      from each. It gives a bound on exploitability where there are too many states to enumerate.
    - `best_values(situations)`: for a shared reward, the return of best play from each, or None.
    - `picture(situation)`: text, SVG, a matplotlib `Figure` or an image array, for the report's
      replay. It is given the key if the world has no situations.
    - `usual_learner` and `usual_settings`: a name and a dict, for when no learner is given.
    - `landmarks`: two named rewards for a step, between which the report places the long run's.
    """

    @property
    def spec(self) -> Spec: ...

    def start(self) -> World:
        """A new copy of the environment."""
