"""A scenario in tables, put together from the steps that were found in it."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy import sparse

from gametools.arrays import Bools, Floats, Ints
from gametools.errors import NoAnswerError
from gametools.games.markov import MarkovGame
from gametools.games.policy.table import by_player
from gametools.games.spec import Spec
from gametools.games.stores import StateNames
from gametools.scenarios.api import World
from gametools.simulation.rules.model import positions_in
from gametools.solvers.markov.solved_play import with_rewards

END_KEY = -1  # Of the one terminal state, which stands for every way in which an episode can end.


class TooManyStatesError(NoAnswerError):
    """The scenario reaches more states than were allowed. It is an `InputError`.

    Example:
        >>> from gametools.simulation.ground_truth import TooManyStatesError
        >>> try:
        ...     gt.markov_game("soccer", max_states=10)
        ... except TooManyStatesError as error:
        ...     print(error)
        The scenario has more than 10 states, the limit (max_states).
    """


def too_many(limit: int) -> TooManyStatesError:
    return TooManyStatesError(
        f"The scenario has more than {limit:,} states, the limit (max_states)."
    )


class WholeGame(NamedTuple):
    """A scenario in tables. If some steps had to be sampled, `model` is the mean of `samples`."""

    model: MarkovGame
    keys: Ints  # (states,) the key by which a run knows each state
    world: World | None = None  # One that has met every key. None if the tables were given.
    seen: Ints | None = None  # (live states, players) a number for each one's own observation
    ending: MarkovGame | None = None  # Where a step can cut an episode: the game that ends there.
    cut: int | None = None  # If states past so many steps were left out, and so are worth 0.
    samples: tuple[MarkovGame, ...] = ()
    draws: int = 0  # For each sampled cell, over all the samples.
    sampled_cells: Bools | None = None  # (states, joint actions)
    start_draws: int = 0  # How many resets stand for the starts, or 0 if those are exact.
    is_given: bool = False  # Whether the scenario brought these tables itself.
    by_looks: bool = False  # Whether states that look alike to everyone have keys of their own.

    @property
    def is_exact(self) -> bool:
        return not self.samples and not self.start_draws

    def at_discount(self, discount: float) -> "WholeGame":
        def changed(game: MarkovGame) -> MarkovGame:
            game = with_rewards(game, game.rewards)
            game.discount = discount
            return game

        return self if discount == self.model.discount else self._with_each(changed)

    def pooled(self, multiple: float) -> "WholeGame":
        """Each player is paid this multiple of the sum of all rewards."""

        def changed(game: MarkovGame) -> MarkovGame:
            total = multiple * game.rewards.sum(axis=1, keepdims=True)
            return with_rewards(game, total.repeat(len(game.shape), axis=1))

        return self._with_each(changed)

    def _with_each(self, changed: Callable[[MarkovGame], MarkovGame]) -> "WholeGame":
        ending, samples = self.ending and changed(self.ending), tuple(map(changed, self.samples))
        return self._replace(model=changed(self.model), ending=ending, samples=samples)


class Found(NamedTuple):
    """The situations that can be reached."""

    situations: Ints
    keys: Ints
    legal: Bools  # (situations, players, max_actions)
    start: Floats  # (situations,) the chance of starting in each


class Steps(NamedTuple):
    """Each result of each legal joint action."""

    cells: Ints  # The situation's place times the number of joint actions, plus the action's.
    chances: Floats
    successors: Ints  # Situations. One that was not found is the end.
    continues: Bools
    rewards: Floats  # (situations, players, joint actions) expected


def game_of(
    spec: Spec, found: Found, steps: Steps, describe: Callable[[int], str], can_end: bool
) -> MarkovGame:
    """The game on these situations, and then one terminal state if `can_end` or anything does."""
    count = len(found.situations)
    targets = np.where(steps.continues, positions_in(steps.successors, found.situations), count)
    ends = int(can_end or (targets == count).any())
    shape = (count + ends) * spec.joint_count, count + ends

    def padded(table: np.ndarray) -> np.ndarray:
        return np.pad(table, [(0, ends)] + [(0, 0)] * (table.ndim - 1))

    model = MarkovGame(
        sparse.csr_array((steps.chances, (steps.cells, targets)), shape),
        padded(steps.rewards).reshape(count + ends, -1, *spec.shape),
        spec.discount,
        terminal=[count] * ends,
        legal=by_player(padded(found.legal), spec.shape),
        start=padded(found.start),
        players=spec.players,
        actions=spec.actions,
        keys=np.append(found.keys, np.full(ends, END_KEY)),
    )
    model.states = StateNames(np.arange(len(model)), partial(_name, describe, found.keys))
    return model


def mean_game(games: tuple[MarkovGame, ...]) -> MarkovGame:
    """The game whose chances and rewards are the means of these, which share their states."""
    if len(games) == 1:
        return games[0]
    mean = with_rewards(games[0], np.mean([game.rewards for game in games], axis=0))
    mean.transitions = sum(game.transitions for game in games) / len(games)
    return mean


def _name(describe: Callable[[int], str], keys: Ints, state: int) -> str:
    return describe(int(keys[state])) if state < len(keys) else "the end"
