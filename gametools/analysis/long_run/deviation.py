"""What follows when one player is forced, once, to take another action."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from gametools.arrays import Floats, Ints
from gametools.errors import NoAnswerError
from gametools.games.joint_actions import by_own_action, marginal
from gametools.games.markov import MarkovGame
from gametools.solvers.markov.chains import LimitShares
from gametools.solvers.markov.policy_evaluation import markov_chain
from gametools.solvers.markov.solved_play import SolvedPlay
from gametools.solvers.negligible import ROUNDING
from gametools.text.numbers import rounded_text
from gametools.text.phrases import in_seeds
from gametools.text.tables import Printed, TextPart, text_table
from gametools.text.words import counted, printable

_SAME_CHANCE = 1e-9
_MOST_STEPS_SHOWN = 6
_BACK = 0.95  # Play is back once it is there with this chance.


@dataclass(frozen=True, eq=False, repr=False)
class Deviation(Printed):
    """Row 0 is usual play, row 1 the forced step, and later rows the policy's own play after it.

    Every figure is a mean over the states of the long run in which the player could deviate.

    Attributes:
        players: Their names.
        player: The number of the one who is forced.
        rewards: (rows, players) each player's expected reward.
        play: (rows, players, max_actions) the chance of each of their actions.
        back: (rows,) the chance that the step begins in the ending that play was in before.
        away: (rows,) the chance that the step is the forced one, or leads out of that ending.
        gain: What the deviation adds to the deviator's discounted return, over all later steps.
        gain_now: What it adds to their reward in the forced step alone.
        is_answered: Whether some other player's next move is not what it would have been.
    """

    players: tuple[str, ...]
    player: int
    rewards: Floats
    play: Floats
    back: Floats
    away: Floats
    gain: float
    gain_now: float
    is_answered: bool

    @property
    def back_at(self) -> int | None:
        """The first step that is on play's usual course again, if one of those followed is."""
        steps = np.flatnonzero(self.away[2:] <= 1 - _BACK)
        return int(steps[0]) + 2 if len(steps) else None

    def to_pandas(self) -> pd.DataFrame:
        """A row for each step, with each player's reward and the chance of being `back`."""
        rewards = pd.DataFrame(self.rewards, columns=[f"reward of {who}" for who in self.players])
        return rewards.assign(back=self.back).rename_axis("step")

    def printed(self) -> list[TextPart]:
        rows = ([str(step), *paid] for step, paid in enumerate(self.rewards))
        headings = ["Step", *(f"Reward of {printable(who)}" for who in self.players)]
        return [deviations_text([self]), *text_table(headings, rows, _MOST_STEPS_SHOWN)]


def deviations_text(found: Sequence[Deviation]) -> str:
    """What one forced deviation gains, and what follows, in one seed or in several."""
    first, seeds = found[0], len(found)
    now, in_all = fmean(own.gain_now for own in found), fmean(own.gain for own in found)
    sentences = [
        f"Forced to deviate once where play ends up, {printable(first.players[first.player])} "
        f"{_signed(now)} in that step on average.",
        f"With the later steps counted, that player {_signed(in_all)}.",
    ]
    if (others := len(first.players) - 1) and not (
        answered := sum(own.is_answered for own in found)
    ):
        sentences.append("Nobody else changes their next move.")
    elif others:
        who = "The other player" if others == 1 else "Another player"
        sentences.append(f"{who} changes their next move{in_seeds(answered, seeds)}.")
    if times := [own.back_at for own in found if own.back_at]:
        later = counted(max(times) - 1, "step")
        when = f"{later} later" if len(set(times)) == 1 else f"within {later}"
        sentences.append(f"Play is back on course {when}{in_seeds(len(times), seeds)}.")
    if (lost := seeds - len(times)) and (last := len(first.away) - 1) > 1:
        sentences.append(
            f"Play is not back {counted(last - 1, 'step')} later{in_seeds(lost, seeds)}."
        )
    return " ".join(sentences)


def _signed(gain: float) -> str:
    return f"{'loses' if gain < 0 else 'gains'} {rounded_text(abs(gain)) if gain else 'nothing'}"


def one_step_gains(play: SolvedPlay, states: Ints, player: int) -> Floats:
    """(states, ai): the discounted gain from taking an action once, and then the policy's.

    It is minus infinity for an illegal action, and zero where it is only rounding.
    """
    model = play.model
    q = _by_action(play, model.backup(play.values)[states, player], states, player)
    sizes = _by_action(play, play.unsigned.backup(play.sizes)[states, player], states, player)
    gains = q - play.values[states, player, None]
    gains[np.abs(gains) <= ROUNDING * (sizes + play.sizes[states, player, None])] = 0
    return np.where(model.legal[player][states], gains, -np.inf)


@np.errstate(under="ignore")
def forced_deviation(
    play: SolvedPlay, usual: LimitShares, player: int, action: int | None, steps: int
) -> Deviation:
    """See `LongRun.deviation`. Play never ends."""
    model, joint, (states, shares, endings) = play.model, play.joint, usual
    paid = _by_action(play, model.rewards[states, player], states, player)
    allowed, own = model.legal[player][states].copy(), marginal(joint[states], player)
    if action is None:
        allowed[np.arange(len(states)), own.argmax(axis=1)] = False
    else:
        allowed &= (np.arange(model.shape[player]) == action) & (own < 1)
    if not (can := allowed.any(axis=1)).any():
        name = printable(model.players[player])
        raise NoAnswerError(
            f"{name} has no such other legal action in the states where play ends up."
        )
    rows, chosen = np.flatnonzero(can), np.where(allowed, paid, -np.inf).argmax(axis=1)[can]
    weights = shares[can] / shares[can].sum()
    # Each ending is followed in a row of its own, to tell coming back from falling into another.
    now = sparse.csr_array((weights, (endings[can], states[can])), (endings.max() + 1, len(model)))

    forced = np.zeros(joint.shape)
    others = joint[states[can]].sum(axis=1 + player)
    np.moveaxis(forced, 1 + player, 1)[states[can], chosen] = others
    as_usual, once = _Moves.of(model, joint), _Moves.of(model, forced)
    rewards, chances, back, away = [], [], [], []
    for step in range(steps + 1):
        moves, where = once if step == 1 else as_usual, now.sum(axis=0)
        rewards.append(where @ moves.rewards)
        chances.append(np.tensordot(where, moves.chances, 1))
        back.append(now[endings, states].sum())
        now = now @ moves.chain if step else now
        away.append(1.0 if step == 1 else round(1 - now[endings, states].sum(), 12) + 0.0)
    # State by state, since changes could cancel in a mean over a cycle.
    replies = np.delete(as_usual.chances, player, axis=1).reshape(len(model), -1)
    changes = (once.chain - as_usual.chain)[states[can]] @ replies
    return Deviation(
        players=tuple(model.players),
        player=player,
        rewards=np.array(rewards),
        play=np.array(chances),
        back=np.array(back),
        away=np.array(away),
        gain=float(weights @ one_step_gains(play, states, player)[rows, chosen]),
        gain_now=float(rewards[1][player] - rewards[0][player]),
        is_answered=bool((abs(changes) > _SAME_CHANCE).any()),
    )


def expected_rewards(rewards: Floats, joint: Floats) -> Floats:
    """(states, players), from rewards (states, players, a1, ..., an) and the play in each state."""
    flat = joint.reshape(len(joint), -1)
    return np.asarray(np.einsum("spj,sj->sp", rewards.reshape(*rewards.shape[:2], -1), flat))


class _Moves(NamedTuple):
    """What a joint policy does in each state."""

    rewards: Floats  # (states, players)
    chances: Floats  # (states, players, max_actions)
    chain: sparse.csr_array

    @staticmethod
    def of(model: MarkovGame, joint: Floats) -> "_Moves":
        chances = np.zeros((len(model), len(model.shape), max(model.shape)))
        for player, count in enumerate(model.shape):
            chances[:, player, :count] = marginal(joint, player)
        return _Moves(expected_rewards(model.rewards, joint), chances, markov_chain(model, joint))


def _by_action(play: SolvedPlay, payoffs: Floats, states: Ints, player: int) -> Floats:
    """(states, ai): the mean of `payoffs` (states, a1, ..., an) over the others' play."""
    others = by_own_action(play.joint[states], player).sum(axis=1)
    return np.asarray(np.einsum("sao,so->sa", by_own_action(payoffs, player), others))
