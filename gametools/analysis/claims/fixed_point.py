"""The fixed point of value iteration with CoopE, and its stage games with rounding taken out."""

import copy
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gametools.arrays import Bools, Floats
from gametools.errors import NoAnswerError
from gametools.games.markov import MarkovGame
from gametools.games.stage_games import StageGames
from gametools.solvers.markov.chains import impatience
from gametools.solvers.markov.chains.fading import gains
from gametools.solvers.markov.policy_evaluation import markov_chain, passage_of
from gametools.solvers.markov.team_optimum import team_optimum

_TIE = 50  # In roundings. That is 1e-13 of the rewards and changes of value in a step.
_MOST_ROUNDS = 100


@dataclass(frozen=True, eq=False)
class Candidate:
    """A policy, (states, joint actions), and the stage games that its own values give."""

    model: MarkovGame
    joint: Floats

    @cached_property
    def _stages(self) -> tuple[Floats, Floats, Floats]:
        """The values; and for each player and cell, the payoff less the value, and its rounding."""
        model, joint = self.model, self.joint
        rewards = model.rewards.reshape(len(model), -1, joint.shape[1])
        paid = (rewards.any(axis=1) * joint).sum(axis=1) > 0
        play = passage_of(markov_chain(model, joint), model.discount, paid)
        states, exits, found = (
            np.arange(len(model)).repeat(joint.shape[1]),
            impatience(model.discount),
            [],
        )
        for own in rewards.swapaxes(0, 1):
            parts = play.fine_values((own * joint).sum(axis=1), None)
            by_cell = gains(model.transitions, exits, own.ravel(), states, parts, model.discount)
            found.append((parts[0], *(each.reshape(own.shape) for each in by_cell)))
        values, over, rounding = (np.stack(each, axis=1) for each in zip(*found, strict=True))
        return values, over, _TIE * rounding

    @cached_property
    def _tied(self) -> Floats:
        """The payoffs less the values, with those that differ only by rounding made equal."""
        _, over, rounding = self._stages
        over = np.where(self.model.playable[:, None], over, -np.inf)
        order = np.argsort(-over, axis=2)
        falling, rounding = (np.take_along_axis(each, order, 2) for each in (over, rounding))
        is_new = np.ones(over.shape, bool)
        is_new[..., 1:] = (
            falling[..., 1:] < falling[..., :-1] - rounding[..., 1:] - rounding[..., :-1]
        )
        leaders = np.maximum.accumulate(is_new * np.arange(over.shape[2]), axis=2)
        np.put_along_axis(over, order, np.take_along_axis(falling, leaders, 2), 2)
        return over

    @cached_property
    def coope(self) -> Bools:
        """(states, joint actions)."""
        best_for = self._tied == self._tied.max(axis=2, keepdims=True)
        return np.asarray(best_for.all(axis=1) & self.model.playable)

    @cached_property
    def answers(self) -> Bools:
        """(states, joint actions): the CoopE; or with none, the cells of highest welfare."""
        welfare, rounding = self._tied.sum(axis=1), self._stages[2].sum(axis=1)
        highest = welfare + rounding >= (welfare - rounding).max(axis=1, keepdims=True)
        return np.where(self.coope.any(axis=1, keepdims=True), self.coope, highest)

    @cached_property
    def is_fixed(self) -> Bools:
        """(states,): whether the policy solves the stage game there."""
        return np.asarray((self.answers | (self.joint == 0)).all(axis=1))

    @cached_property
    def games(self) -> StageGames:
        """The stage game of each state, with its names."""
        model = self.model
        q = np.where(model.playable[:, None], self._stages[0][..., None] + self._tied, 0)
        names = {"players": model.players, "actions": model.actions, "states": model.states}
        return StageGames(q.reshape(model.rewards.shape), model.legal, **names)


@np.errstate(under="ignore")
def polished(model: MarkovGame, policy: Floats) -> Candidate:
    """The fixed point that policy iteration finds from where value iteration stopped.

    A CoopE has the highest welfare, so a policy of the highest welfare in every state is one.
    """
    found = Candidate(model, policy.reshape(len(model), -1))
    if not found.is_fixed.all():
        team = copy.copy(model)
        team.rewards = model.rewards.sum(axis=1, keepdims=True)
        found = Candidate(model, team_optimum(team, policy).reshape(len(model), -1))
    for _ in range(_MOST_ROUNDS):  # The sum may have rounded away a player whose rewards are tiny.
        if found.is_fixed.all():
            return found
        answer = found.answers.argmax(axis=1)[:, None] == np.arange(found.joint.shape[1])
        found = Candidate(model, np.where(found.is_fixed[:, None], found.joint, answer))
    raise NoAnswerError("No fixed point was found.")
