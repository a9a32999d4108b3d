"""Where play ends up if a policy is followed for ever, and what it earns there."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from gametools.analysis.evaluators import Case, solved_evaluator
from gametools.analysis.evaluators.case import case_of
from gametools.analysis.evaluators.solved import SolvedEvaluator
from gametools.analysis.long_run.deviation import (
    Deviation,
    expected_rewards,
    forced_deviation,
    one_step_gains,
)
from gametools.analysis.mixed import DECIDED
from gametools.arrays import Floats, Ints
from gametools.errors import InputError, NoAnswerError, look_up
from gametools.games.joint_actions import action_names, joint_action
from gametools.games.markov import MarkovGame, checked_start
from gametools.settings import as_number
from gametools.solvers.markov.chains import LimitShares, limit_shares
from gametools.solvers.markov.policy_evaluation import markov_chain
from gametools.solvers.markov.solved_play import SolvedPlay
from gametools.text.numbers import percent_text
from gametools.text.phrases import and_list, to_each
from gametools.text.tables import Printed, TextPart, text_table
from gametools.text.words import counted, printable

_MOST_STEPS, _MOST_SHOWN, _NAMED_STEPS, MOST_ENDINGS = 1_000, 8, 4, 3


class Ending(NamedTuple):
    """One way in which play can end up."""

    chance: float
    course: str  # For example "stays at (Defect, Defect)".
    rewards: tuple[float, ...]  # Each player's mean for a step.

    def __str__(self) -> str:
        return f"{self.course}, which pays {to_each(self.rewards)} a step"


@dataclass(frozen=True, eq=False, repr=False)
class LongRun(Printed):
    """The states that play keeps coming back to. All the figures are exact, but for rounding.

    Attributes:
        states: Their numbers in the Markov game. A cycle is in the order of play. For a run, the
            game is `markov_game(run.scenario)`, and `run.state_of(key)` finds the run's own row.
        keys: The run's key for each.
        shares: The share of the steps that each has.
        endings: Two states have the same number if play goes from each to the other. Where there
            are several endings, the start and chance decide which one play stays in.
        is_cycle: Whether play goes round these states in one fixed order, or stays in one.
    """

    states: Ints
    keys: Ints
    shares: Floats
    endings: Ints
    is_cycle: bool
    _play: SolvedPlay
    _from: Callable[[Any], "LongRun"]  # The same from another start.

    @property
    def model(self) -> MarkovGame:
        """The game that is played."""
        return self._play.model

    @property
    def names(self) -> list[str]:
        """The name of each state."""
        return [self.model.name(state) for state in self.states.tolist()]

    @property
    @np.errstate(under="ignore")
    def rewards(self) -> Floats:
        """(players,): each player's mean reward for a step."""
        return np.asarray(self.shares @ self._state_rewards)

    @property
    @np.errstate(under="ignore")
    def play(self) -> Floats:
        """(a1, ..., an): the share of the steps in which each joint action is played."""
        return np.tensordot(self.shares, self._play.joint[self.states], 1)

    @cached_property
    @np.errstate(under="ignore")
    def regret(self) -> Floats:
        """(players,): the most discounted return that one deviation, in one of these states, gains.

        A player who changes their play afterwards too may gain more: see `exploitability`.
        """
        players = range(len(self.model.shape))
        return np.array(
            [one_step_gains(self._play, self.states, k).max(initial=0) for k in players]
        )

    def deviation(
        self, player: int | str = 0, action: int | str | None = None, steps: int = 20
    ) -> Deviation:
        """Force one player to take another action once, and follow the policy from there.

        Args:
            player: Their number or name.
            action: Its number or name. By default, the one that pays them most at once, apart
                from the one that they are likeliest to take.
            steps: How many steps to follow, the forced one included.

        Returns:
            The expected `rewards` and `play` at each step, and the deviator's `gain`.

        Example:
            >>> model, grim = gt.repeated(gt.classic("prisoners-dilemma")), [0, 1, 1, 1]
            >>> kept = gt.long_run(model, [grim, grim], start=0)
            >>> kept.deviation("Row", steps=3).rewards.tolist()
            [[3.0, 3.0], [5.0, 0.0], [1.0, 1.0], [1.0, 1.0]]
        """
        model = self.model
        if model.terminal.any():
            raise NoAnswerError("A deviation is followed only in a game that never ends.")
        who = _number_of("player", player, model.players)
        what = None if action is None else _number_of("action", action, model.actions[who])
        steps = as_number("steps", steps, int, within=(1, _MOST_STEPS))
        usual = LimitShares(self.states, self.shares, self.endings)
        return forced_deviation(self._play, usual, who, what, steps)

    def to_pandas(self) -> pd.DataFrame:
        """A row for each state: its name, share and likeliest joint action, and the rewards."""
        model = self.model
        likeliest = self._play.joint[self.states].reshape(len(self.states), -1).argmax(axis=1)
        joints = [joint_action(number, model.shape) for number in likeliest]
        columns = {"name": self.names, "share": self.shares, "ending": self.endings}
        columns["plays"] = [", ".join(action_names(model.actions, joint)) for joint in joints]
        paid = zip(model.players, self._state_rewards.T, strict=True)
        columns |= {f"reward of {player}": own for player, own in paid}
        return pd.DataFrame(columns, pd.Index(self.states, name="state"))

    def likeliest(self) -> list[tuple[float, "LongRun"]]:
        """The first few endings, the likeliest first: the chance of each, and its own long run."""
        chances = np.bincount(self.endings, self.shares)
        if (
            len(order := np.argsort(-chances.round(9), kind="stable")[: np.count_nonzero(chances)])
            == 1
        ):
            return [(1.0, self)]
        starts = (int(self.states[self.endings == k][0]) for k in order[:MOST_ENDINGS])
        return [
            (float(chances[k]), self._from(start)) for k, start in zip(order, starts, strict=False)
        ]

    def as_ending(self, chance: float) -> Ending:
        """A long run that has one ending, in words."""
        count, joint = len(self.states), self._play.joint[self.states]
        name = printable(self.model.name(self.states[0]), 60)
        course = f"wanders among {counted(count, 'state')}" if count > 1 else f'stays at "{name}"'
        if self.is_cycle and count > 1:
            course = f"goes round a cycle of {count:,} states"
        if count <= _NAMED_STEPS and (joint.reshape(count, -1).max(1) >= DECIDED).all():
            plays = [f"({printable(own, 60)})" for own in self.to_pandas()["plays"]]
            if count == 1 and plays[0][1:-1] in name:  # As where the state is the last move.
                course = f"stays at {plays[0]}"
            elif len(set(plays)) == 1:
                course += f", always playing {plays[0]}"
            elif self.is_cycle:
                plays = min(plays[k:] + plays[:k] for k in range(count))  # Wherever it is entered.
                course = f"repeats {' then '.join(plays)}"
            else:
                pairs = zip(plays, self.names, strict=True)
                course += ", playing " + and_list(
                    [f'{a} at "{printable(b, 60)}"' for a, b in pairs]
                )
        return Ending(chance, course, tuple(self.rewards.tolist()))

    def printed(self) -> list[TextPart]:
        endings = [own.as_ending(chance) for chance, own in self.likeliest()]
        order = np.argsort(
            np.zeros_like(self.shares) if self.is_cycle else -self.shares, kind="stable"
        )
        rows = (
            [percent_text(self.shares[k]), printable(self.model.name(self.states[k]), 80)]
            for k in order
        )
        text = endings_text(endings, len(set(self.endings)))
        return [text, *text_table(["Steps", "State"], rows, _MOST_SHOWN)]

    @property
    def _state_rewards(self) -> Floats:
        play = self._play
        return expected_rewards(play.model.rewards[self.states], play.joint[self.states])


def endings_text(endings: Sequence[Ending], count: int) -> str:
    """Where one policy's play ends up. These are the likeliest of `count` endings."""
    if count == 1:
        return f"In the long run, play {endings[0]}."
    sentences = [f"Play can end up in {count:,} ways, by the start or by chance."]
    sentences += [f"With a chance of {percent_text(one.chance)}, it {one}." for one in endings]
    return " ".join(sentences)


def long_run(subject: object, policy: Any = None, *, start: Any = None, **settings: Any) -> LongRun:
    """Find the cycle or the distribution in which play ends up, with no exploration or learning.

    When an episode ends, play starts again. It is never cut for its length.

    Args:
        subject: A run or a scenario that has exact rules, as `markov_game` needs; or a Markov game.
        policy: For a scenario or a game: a policy in any form. See docs/policies.md.
        start: A state's number or name, or a probability for each. By default the game's own
            start; but in a scenario with no episodes, such as pricing, where a run's
            training stopped.
        settings: The scenario's.

    Returns:
        The `states` and their `shares`, and each player's mean `rewards` for a step.

    Example:
        >>> model = gt.repeated(gt.classic("prisoners-dilemma"))
        >>> gt.long_run(model, [[0, 1, 0, 1], [0, 0, 1, 1]], start=1)  # Tit for tat.
        In the long run, play repeats (Cooperate, Defect) then (Defect, Cooperate), which pays 2.5
          to each player a step.
        <BLANKLINE>
        Steps  State
        50%    after Cooperate, Defect
        50%    after Defect, Cooperate
    """
    case = case_of(subject, policy, settings)
    if case.horizon:
        raise InputError("The long run is never truncated, so it takes no max_steps.")
    return long_run_of(case, solved_evaluator(case, "The long run"), start)


def long_run_of(case: Case, evaluator: SolvedEvaluator, start: Any = None) -> LongRun:
    """`long_run`, where the rules are worked out already."""
    whole = evaluator.whole
    if start is None and case.run and "last_key" in case.run.records:
        last = (whole.keys == case.run.records["last_key"]) & ~whole.model.terminal
        start = int(last.argmax()) if last.sum() == 1 else None  # A key may hide the state.
    play = SolvedPlay(whole.model, evaluator.table.chances())
    keys = whole.keys if case.run else whole.model.keys
    return _followed(play, whole.ending or whole.model, keys, start)


@np.errstate(under="ignore")
def _followed(play: SolvedPlay, model: MarkovGame, keys: Ints, start: Any) -> LongRun:
    if isinstance(start, str):
        start = _number_of("state", start, map(model.name, range(len(model))))
    first = model.start if start is None else checked_start(start, model.terminal)
    chain = markov_chain(model, play.joint)
    # A terminal state leads to the start. It takes no step, so its share is dropped.
    ends, restart = model.terminal[:, None] * 1.0, model.start[None]
    chain = (chain + sparse.csr_array(ends) @ sparse.csr_array(restart)).tocsr()
    states, shares, endings = limit_shares(chain, first)

    following = chain[states].indices
    is_cycle = len(following) == len(states) and not endings.any()
    order = np.arange(len(states))
    for place in range(1, len(states) if is_cycle else 0):
        order[place] = np.searchsorted(states, following[order[place - 1]])
    order = order[~model.terminal[states[order]]]
    shares = shares[order] / shares[order].sum()
    again = partial(_followed, play, model, keys)
    kept = states[order]
    return LongRun(kept, keys[kept], shares, endings[order], is_cycle, play, again)


def _number_of(kind: str, given: int | str, names: Any) -> int:
    if isinstance(given, str):
        return look_up(kind, given, {name: number for number, name in enumerate(names)})
    return int(as_number(kind, given, int, within=(0, len(names) - 1)))
