"""How far off the figures may be, in tables whose steps or starts could only be sampled."""

from collections.abc import Callable

import numpy as np

from gametools.arrays import Floats
from gametools.games.markov import MarkovGame
from gametools.intervals import half_width, quantile, unseen_share
from gametools.simulation.rules.value_range import ValueRange
from gametools.simulation.rules.whole_game import WholeGame, mean_game
from gametools.solvers.markov.policy_evaluation import policy_values
from gametools.solvers.markov.solved_play import SolvedPlay, with_rewards
from gametools.solvers.negligible import beyond_rounding


def cell_margins(
    whole: WholeGame, play: SolvedPlay, joint: Floats, averaged: Callable[[Floats], Floats]
) -> tuple[Floats, Floats]:
    """The margins of the `averaged` cells, and of their leads over the policy `joint`.

    A result that is in no sample is taken to be no larger than the largest surprise in any cell.
    """
    surprises = np.array([_step_error(play, sample) for sample in whole.samples])
    largest = np.abs(surprises).max(axis=(0, 1, *range(3, surprises.ndim)), keepdims=True)[0]
    unseen = averaged(largest * _sampled(whole) * (np.ptp(surprises, axis=0) == 0))
    errors = [_q_error(play, sample) for sample in whole.samples]
    cells = np.array([averaged(error) for error in errors])
    leads = np.array([averaged(_beyond_policy(error, joint)) for error in errors])
    return half_width(cells, 1, unseen), half_width(leads, cells[0, :1].size, unseen)


def gain_limits(
    whole: WholeGame, play: SolvedPlay, value_range: ValueRange | None
) -> tuple[Floats, Floats, Floats, Floats]:
    """The lower and upper limits on each gain: for each state, and then from the start.

    Any result may be too rare to be in the samples, so only a `value_range` gives an upper limit.
    """
    model, span = play.model, np.inf
    if value_range:
        span = float(np.ptp(value_range(whole.keys[~model.terminal])))
    lower = upper = play.gains
    if whole.samples:
        lower = _lower(whole, play)
        upper = np.maximum(_upper(whole, play, span), lower) if value_range else lower
    least, most = model.start @ lower, model.start @ upper
    if whole.start_draws:
        spreads = [np.sqrt(model.start @ (own - model.start @ own) ** 2) for own in (lower, upper)]
        below, above = quantile() * np.array(spreads) / np.sqrt(whole.start_draws)
        least, most = (
            np.maximum(least - below, 0),
            most + above + unseen_share(whole.start_draws) * span,
        )
    if not value_range:
        limit = np.where(np.array(model.shape) > 1, np.inf, 0)
        upper, most = upper + limit * bool(whole.samples), limit
    return lower, upper, least, most


def _lower(whole: WholeGame, play: SolvedPlay) -> Floats:
    """A response is found in half of the samples, and measured in the rest."""
    half, players = len(whole.samples) // 2, len(play.model.shape)
    found, fresh = whole.samples[:half], whole.samples[half:]
    tested = SolvedPlay(mean_game(fresh), play.joint)
    errors = np.array([_value_error(tested, sample) for sample in fresh])
    lower = np.zeros(play.values.shape)
    for player, response in enumerate(SolvedPlay(mean_game(found), play.joint).responses):
        other = SolvedPlay(tested.model, response.policy)
        differences = np.array([_value_error(other, sample) for sample in fresh]) - errors
        gains = np.maximum(other.values - tested.values - half_width(differences, players), 0)
        lower[:, player] = beyond_rounding(gains, other.sizes + tested.sizes)[:, player]
    return lower


def _upper(whole: WholeGame, play: SolvedPlay, span: float) -> Floats:
    """Every switch is paid as much as the samples allow, and the policy as little."""
    model = play.model
    leads = [_beyond_policy(_q_error(play, sample), play.joint) for sample in whole.samples]
    unseen = unseen_share(whole.draws) * span * _sampled(whole)
    bonus = half_width(np.array(leads), len(model.shape)) + unseen
    bonus *= model.playable.reshape(-1, 1, *model.shape)
    generous = SolvedPlay(with_rewards(model, model.rewards + bonus), play.joint)
    wary = policy_values(with_rewards(model, model.rewards - unseen), play.joint)
    return generous.gains + generous.values - wary


def _sampled(whole: WholeGame) -> Floats:
    assert whole.sampled_cells is not None
    return whole.sampled_cells.reshape(-1, 1, *whole.model.shape).astype(float)


def _step_error(play: SolvedPlay, sample: MarkovGame) -> Floats:
    """Shaped like Q: how far one sample of a step is from the mean of all, by the play's values."""
    return sample.backup(play.values) - play.q


def _value_error(play: SolvedPlay, sample: MarkovGame) -> Floats:
    """(states, players): how far the values are in one sample of the rules, to first order."""
    return policy_values(with_rewards(play.model, _step_error(play, sample)), play.joint)


def _q_error(play: SolvedPlay, sample: MarkovGame) -> Floats:
    """Shaped like Q: how far the cells are in one sample of the rules, to first order."""
    return with_rewards(play.model, _step_error(play, sample)).backup(_value_error(play, sample))


def _beyond_policy(q: Floats, joint: Floats) -> Floats:
    """Each cell, less what the policy expects in its state."""
    cells = tuple(range(2, q.ndim))
    return np.asarray(q - (q * joint[:, None]).sum(axis=cells, keepdims=True))
