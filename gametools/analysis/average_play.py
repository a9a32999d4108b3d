"""How often each action was played over all of training, and how near that is to an equilibrium.

A policy may cycle for ever while its frequencies settle, as in fictitious play.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from gametools.analysis.evaluators import Evaluator
from gametools.analysis.evaluators.solved import SolvedEvaluator
from gametools.arrays import Floats, Ints
from gametools.errors import NoAnswerError
from gametools.games.joint_actions import joint_product, marginal
from gametools.games.markov import MarkovGame
from gametools.games.policy import TablePolicy
from gametools.games.stage_games import StageGames
from gametools.simulation.history import has_history, history
from gametools.simulation.recorders.timeline import SETTLED_DISTANCE, policy_distance
from gametools.simulation.rules.model import positions_in
from gametools.simulation.run import Run
from gametools.solvers.markov.solved_play import SolvedPlay
from gametools.solvers.negligible import ROUNDING, beyond_rounding, spread_of
from gametools.solvers.table_regret import stage_regrets, switch_gains
from gametools.text.numbers import percent_text, rounded_text
from gametools.text.tables import Printed, TextPart

KINDS = "Nash", "correlated", "coarse correlated"
NEAR = 0.05  # Of the spread of the payoffs that a player meets.


class Regrets(NamedTuple):
    """What the analyses over seeds keep of an `AveragePlay`. Arrays follow the `KINDS`."""

    gains: Floats  # (kinds, players)
    allowed: Floats  # Like `gains`: the most that still counts as near.
    drift: float | None
    from_start: float | None  # With several states: the most that a whole other policy gains.

    @property
    def settled(self) -> bool:
        return self.drift is not None and self.drift <= SETTLED_DISTANCE

    @property
    def equilibrium(self) -> str | None:
        near = (self.gains <= self.allowed).all(axis=1)
        return KINDS[near.argmax()] if near.any() else None

    @property
    def gain(self) -> float:
        """The largest, by the kind of equilibrium that it is near; or else by the loosest."""
        return float(self.gains[KINDS.index(self.equilibrium or KINDS[-1])].max())


@dataclass(frozen=True, eq=False, repr=False)
class AveragePlay(Printed):
    """All of a run's play, exploration included, as one policy that is judged by the rules.

    Each regret is the most that any player gains at a step, on average over the run's steps.

    Attributes:
        joint: (states, a1, ..., an) the share of each state's steps that each joint action had.
            The states are those of `markov_game`. Play is uniform in any that was never played.
    """

    players: tuple[str, ...]
    joint: Floats
    regrets: Regrets

    @property
    def policy(self) -> list[Floats]:
        """For each player, the (states, ai) frequencies of their own actions."""
        return [marginal(self.joint, player) for player in range(len(self.players))]

    @property
    def regret(self) -> float:
        """By another action, if all draw from their own frequencies. It is 0 at Nash equilibria."""
        return float(self.regrets.gains[0].max())

    @property
    def correlated_regret(self) -> float:
        """By another action in place of each that they played, against the joint frequencies."""
        return float(self.regrets.gains[1].max())

    @property
    def coarse_regret(self) -> float:
        """By one action in place of all that they played in a state."""
        return float(self.regrets.gains[2].max())

    @property
    def drift(self) -> float | None:
        """How far the frequencies were from their last in the second half of training, at most."""
        return self.regrets.drift

    @property
    def settled(self) -> bool:
        """Whether `drift` is known, and at most 5%."""
        return self.regrets.settled

    @property
    def equilibrium(self) -> str | None:
        """The first of "Nash", "correlated" and "coarse correlated" that a mean step is near."""
        return self.regrets.equilibrium

    def to_pandas(self) -> pd.DataFrame:
        """Each player's three regrets."""
        columns = ["regret", "correlated_regret", "coarse_regret"]
        return pd.DataFrame(self.regrets.gains.T, pd.Index(self.players, name="player"), columns)

    def printed(self) -> list[TextPart]:
        return [f"Over all of training, {average_text([self.regrets])}"]


def average_text(seeds: list[Regrets]) -> str:
    """The rest of a sentence and some more, on seeds that are near one kind of equilibrium."""
    gain = rounded_text(max(own.gain for own in seeds))
    from_start = [own.from_start for own in seeds if own.from_start is not None]
    if from_start:  # Small gains at each step can add up, or lie where training seldom went.
        text = (
            f"a player gains up to {rounded_text(max(from_start))} from the start by a best "
            "response to average play. In the average step, one switch gains up to "
            f"{rounded_text(max(own.gains[0].max() for own in seeds))}."
        )
    elif kind := seeds[0].equilibrium:
        text = f"average play is near a {kind} equilibrium: a player gains at most {gain} a step."
        # Each player's own frequencies can be in equilibrium while the players miss each other.
        lost = [own.gains[-1].max() for own in seeds if (own.gains > own.allowed)[-1].any()]
        if lost and kind == KINDS[0]:
            text += (
                " That is if they drew their actions apart. As they really played, one gains up to "
                f"{rounded_text(max(lost))} a step by keeping to one action."
            )
    else:
        text = (
            f"average play is near no equilibrium: a player gains up to {gain} a step by keeping "
            "to one action."
        )
    if not (drifts := [own.drift for own in seeds if own.drift is not None]):
        return text
    state = "converged" if all(own.settled for own in seeds) else "not converged"
    moved = "up to " * (len(drifts) > 1) + percent_text(max(drifts), 1)
    return f"{text} The frequencies have {state}: in the second half, they moved by {moved}."


@np.errstate(under="ignore")
def average_play(run: Run, evaluator: Evaluator) -> AveragePlay:
    if not isinstance(evaluator, SolvedEvaluator):
        raise NoAnswerError("Average play is judged only where the scenario is solved whole.")
    model, keys = evaluator.whole.model, evaluator.whole.keys
    counts = _counts(run, model, keys)
    visits = counts.sum(axis=1)
    shares = np.where(visits[:, None] > 0, counts, model.playable)
    joint = (shares / np.maximum(shares.sum(axis=1, keepdims=True), 1)).reshape(-1, *model.shape)
    # Situations that share a key share its visits.
    _, alike, sharing = np.unique(keys, return_inverse=True, return_counts=True)
    weights = visits / sharing[alike]
    weights /= weights.sum()

    apart = joint_product([marginal(joint, player) for player in range(len(model.shape))])
    alone, together = SolvedPlay(model, apart), SolvedPlay(model, joint)
    gains = [_regrets(alone), _regrets(together), _coarse_regrets(together)]
    spreads = [_spreads(alone), *[_spreads(together)] * 2]
    from_start = None if len(evaluator.live) == 1 else float((model.start @ alone.gains).max())
    allowed = NEAR * weights @ np.array(spreads)
    regrets = Regrets(weights @ np.array(gains), allowed, _drift(run), from_start)
    return AveragePlay(model.players, joint, regrets)


def joint_visits(games: StageGames) -> Floats:
    """(states, a1, ..., an). Where each player counts by their own observation, the first one's."""
    visits = np.asarray(games.visits, float)
    return visits[:, 0] if visits.ndim > 1 + len(games.shape) else visits


def _counts(run: Run, model: MarkovGame, keys: Ints) -> Floats:
    """(states, joint actions): how often each was played under the state's key."""
    met, cells = run.tables["seen.states"], model.playable.shape[1]
    counts = np.zeros((len(met) + 1) * cells)
    counts[run.tables["seen.cells"]] = run.tables["seen.cell_visits"]
    return np.asarray(counts.reshape(-1, cells)[positions_in(keys, met)] * model.playable)


def _regrets(play: SolvedPlay) -> Floats:
    return stage_regrets(play.q, play.joint, play.model.legal, ROUNDING * play.q_sizes)


def _coarse_regrets(play: SolvedPlay) -> Floats:
    q, gains = play.q, []
    for player, legal in enumerate(play.model.legal):
        fixed = switch_gains(q[:, player], play.joint, player).sum(axis=1)
        gains.append(fixed.max(axis=1, where=legal, initial=0))
    return beyond_rounding(np.stack(gains, axis=1), 2 * play.sizes)


def _spreads(play: SolvedPlay) -> Floats:
    q = play.q.reshape(*play.values.shape, -1)
    return spread_of(q, play.joint.reshape(len(q), 1, -1))


def _drift(run: Run) -> float | None:
    """Over the states that were recorded both at a late checkpoint and at the last."""
    if not has_history(run) or len(recorded := history(run)) < 2:
        return None

    def frequencies(number: int) -> tuple[Ints, Floats]:
        at = recorded[number]
        visits = joint_visits(at.games)
        cells = visits.reshape(len(visits), -1)
        shares = cells / np.maximum(cells.sum(axis=1, keepdims=True), 1)
        return at.states, TablePolicy.correlated(shares.reshape(visits.shape)).own

    states, last = frequencies(-1)
    halfway = min(np.searchsorted(recorded.at, recorded.at[-1] / 2), len(recorded) - 2)
    distances, weights = [], np.asarray(run.stage_games.state_visits)[states]
    for number in range(halfway, len(recorded) - 1):
        earlier, own = frequencies(number)
        _, then, now = np.intersect1d(earlier, states, return_indices=True)
        if weights[now].any():
            distances.append(float(policy_distance(own[then], last[now], weights[now])))
    return max(distances, default=None)
