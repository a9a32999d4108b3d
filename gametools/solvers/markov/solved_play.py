"""A policy in a game whose tables are known: its values, and what each player could gain."""

import copy
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from gametools.arrays import Floats
from gametools.games.markov import MarkovGame
from gametools.solvers.markov.best_response import BestResponse, solve_best_response
from gametools.solvers.markov.chains import discounted_visits, episode_visits
from gametools.solvers.markov.policy_evaluation import markov_chain, policy_values
from gametools.solvers.negligible import beyond_rounding, negligible_gain, spread_of, typical_size
from gametools.solvers.table_regret import switch_gains

SURE = 0.99  # Play is surely in a state if it is there with this chance.
MOST_DEPARTURES = 3


class Departure(NamedTuple):
    """Where a best response first leaves the policy."""

    state: int
    usual: int
    action: int
    step: int | None  # From 1, if every episode is there at the same step.
    gain: float  # From there on.


class Course(NamedTuple):
    """How one player's best response plays from the start."""

    cells: Floats  # (states, joint actions) discounted visits, by it and the policy together
    repeats: float  # As `negligible_gain` takes it.
    departures: list[Departure]  # For the largest parts of its gain, with the largest first.


@dataclass(frozen=True, eq=False)
class SolvedPlay:
    """A policy, given as the chance of each `joint` action. Play goes on until the game ends.

    At discount 1, a value with no finite limit raises a `NoAnswerError`.
    """

    model: MarkovGame
    joint: Floats  # (states, a1, ..., an)

    @cached_property
    def values(self) -> Floats:
        """(states, players): each player's discounted return under the policy."""
        return policy_values(self.model, self.joint)

    @cached_property
    def sizes(self) -> Floats:
        """The values if no reward cancelled another. Rounding errors are in proportion to these."""
        return policy_values(self.unsigned, self.joint)

    @property
    def q(self) -> Floats:
        """The true stage games: each cell's reward, and the policy's values afterwards."""
        return self.model.backup(self.values)

    @property
    def q_sizes(self) -> Floats:
        return self.unsigned.backup(self.sizes)

    @cached_property
    def unsigned(self) -> MarkovGame:
        return with_rewards(self.model, np.abs(self.model.rewards))

    @cached_property
    def responses(self) -> list[BestResponse]:
        each = enumerate(self.values.T)
        return [solve_best_response(self.model, self.joint, k, own) for k, own in each]

    @cached_property
    def gains(self) -> Floats:
        """(states, players): what a best response gains. Mere rounding is given as zero."""
        gains = np.zeros(self.values.shape)
        for player, response in enumerate(self.responses):
            gain = np.maximum(response.values - self.values[:, player], 0)
            if gain.any():
                sizes = policy_values(self.unsigned, response.policy, slice(player, player + 1))
                gains[:, player] = beyond_rounding(gain, sizes[:, 0] + self.sizes[:, player])
        return gains

    @cached_property
    def courses(self) -> dict[int, Course]:
        """For each player who can gain from the start."""
        gainers = np.flatnonzero(self.model.start @ self.gains).tolist()
        return {player: self._course(player) for player in gainers}

    @cached_property
    def negligible(self) -> Floats:
        """(players,): the largest gain from the start that is too small to matter."""
        spreads, repeats = np.full(len(self.model.shape), np.inf), np.ones(len(self.model.shape))
        for player, course in self.courses.items():
            spreads[player] = spread_of(self.model.rewards[:, player].ravel(), course.cells.ravel())
            repeats[player] = course.repeats
        return negligible_gain(self.model.start @ self.sizes, spreads, repeats)

    @property
    def is_equilibrium(self) -> bool:
        """Whether every gain from the start is negligible."""
        return bool((self.model.start @ self.gains <= self.negligible).all())

    def strategy(self, player: int, step: int, state: int) -> Floats:
        """The chance of each action of a best response, at a step from 0."""
        return np.asarray(self.responses[player].strategy[state])

    def visits(self, steps: int | None) -> Floats:
        """(states,): the expected visits in so many steps, or with None, until play ends."""
        model = self.model
        return episode_visits(markov_chain(model, self.joint), model.start, steps) * ~model.terminal

    def _course(self, player: int) -> Course:
        model, joint, response = self.model, self.joint, self.responses[player]

        def visits(chain: sparse.csr_array) -> Floats:
            return discounted_visits(chain, model.start, model.discount)

        chain, gains = markov_chain(model, joint), self.gains[:, player]
        sizes = 2 * self.sizes[:, player] + gains
        losses = beyond_rounding(np.maximum(gains - model.discount * (chain @ gains), 0), sizes)
        losses = losses if losses.any() else gains  # A gain too thin to show in any one step.
        leaves = (losses > 0).reshape(-1, *[1] * len(model.shape))
        responding = np.where(leaves, response.policy, joint)
        usual, shared = visits(chain), markov_chain(model, np.minimum(joint, responding))
        cells = usual[:, None] * joint.reshape(len(model), -1)
        cells += visits(markov_chain(model, responding))[:, None] * responding.reshape(cells.shape)

        q = model.backup(np.repeat(response.values[:, None], len(model.shape), axis=1))

        def departure(state: int) -> Departure:
            leads = switch_gains(q[[state], player], joint[[state]], player)[0]
            leads = np.where(model.legal[player][state], leads, -np.inf)
            told, action = map(int, np.unravel_index(leads.argmax(), leads.shape))
            step = _sure_step(chain, model.start, state)
            return Departure(state, told, action, step, gains[state])

        parts = visits(shared) * losses
        departures = [*map(departure, largest_parts(parts if parts.any() else losses))]
        return Course(cells, repeats_of(losses, usual), departures)


def largest_parts(parts: Floats) -> list[int]:
    """The places of the few largest, flat. Only the first may be zero."""
    order = np.argsort(-parts, axis=None, kind="stable")[:MOST_DEPARTURES].tolist()
    return [place for place in order if parts.flat[place] > 0] or order[:1]


def repeats_of(losses: Floats, visits: Floats) -> float:
    """At how many steps a gain is won, from what is lost at each visit to each place."""
    return max(float(losses @ visits / (typical_size(losses, visits) or np.inf)), 1.0)


def with_rewards(model: MarkovGame, rewards: Floats) -> MarkovGame:
    """The same states and moves, with other rewards of the same shape."""
    changed = copy.copy(model)
    changed.rewards = rewards
    vars(changed).pop("content_hash", None)  # It is cached, and was that of the old rewards.
    return changed


def _sure_step(chain: sparse.csr_array, start: Floats, state: int) -> int | None:
    """The first step at which play can be in this state, if it is surely there then."""
    steps = csgraph.dijkstra(chain, indices=np.flatnonzero(start), unweighted=True, min_only=True)
    if np.isinf(steps[state]):
        return None
    before, by_then = (episode_visits(chain, start, int(steps[state]) + k)[state] for k in (0, 1))
    return int(steps[state]) + 1 if by_then - before >= SURE else None
