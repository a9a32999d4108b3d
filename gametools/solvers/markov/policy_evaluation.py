"""What a stationary policy is worth in a Markov game: the solution of V = r + discount * P V."""

from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse import linalg

from gametools.arrays import Bools, Floats
from gametools.errors import InputError, NoAnswerError
from gametools.games.markov import MarkovGame
from gametools.games.policy import checked_policy
from gametools.solvers.markov.chains import recurrent_states

# A factorisation can fill in to states^2 numbers, so larger systems are first tried by iteration.
_MOST_FACTORED = 1_000
_RESIDUAL = 1e-13  # Of an accepted iterative answer, as a share of each state's own terms.
_REFINEMENTS = 4


def evaluate_policy(model: MarkovGame, policy: Any) -> Floats:
    """Compute each player's expected discounted return under a policy, from every state.

    Args:
        model: The game. At discount 1, play must end, or settle where nothing is paid.
        policy: A list with, for each player, (states, ai) probabilities or an action for each
            state. Or one array (states, a1, ..., an) of the probabilities of joint actions. What it
            says of terminal states is ignored.

    Returns:
        The values, of shape (states, players).

    Example:
        >>> model = gt.MarkovGame(np.ones((1, 2, 2, 1)), [gt.classic("chicken").payoffs], 0.5)
        >>> gt.evaluate_policy(model, [[0], [1]]).tolist()
        [[4.0, 14.0]]
    """
    require_markov_game(model)
    return policy_values(model, checked_policy(policy, model).chances())


def require_markov_game(model: object) -> None:
    """Refuse anything but a `MarkovGame`."""
    if not isinstance(model, MarkovGame):
        raise InputError(f"Expected a MarkovGame, not {model!r:.40}. See markov_game(scenario).")


def endless_states(model: MarkovGame) -> Bools:
    """The states from which some way of playing never ends."""
    endless = ~model.terminal
    while True:
        stays = (model.transitions @ (~endless).astype(float)).reshape(len(model), -1) == 0
        if np.array_equal(still := (stays & model.playable).any(axis=1), endless):
            return endless
        endless = still


def smallest_rewards(rewards: Floats) -> Floats:
    """(players,): the size of each player's smallest reward other than 0, or 0 if there is none.

    A tolerance is a share of a value, but a value can cancel or fade to nothing. This is the least
    that a value is taken to be.
    """
    sizes = np.abs(rewards)
    least = sizes.min(axis=(0, *range(2, sizes.ndim)), where=sizes > 0, initial=np.inf)
    return np.where(least < np.inf, least, 0.0)


@np.errstate(under="ignore")
def policy_values(model: MarkovGame, joint: Floats, players: slice = slice(None)) -> Floats:
    """(states, these players): the values of a checked joint policy.

    At discount 1, a policy under which one of them is paid for ever raises an `InputError`.
    """
    states = len(model)
    flat = joint.reshape(states, -1)
    cell_rewards = model.rewards.reshape(states, -1, flat.shape[1])[:, players]
    rewards = np.einsum("spj,sj->sp", cell_rewards, flat)
    chain = markov_chain(model, joint)
    if model.discount == 1:
        settled = recurrent_states(chain)
        if (paid := settled & (cell_rewards.any(axis=1) & (flat > 0)).any(axis=1)).any():
            raise NoAnswerError(
                f"The discount is 1 and rewards go on for ever from state {paid.argmax()}, so "
                "their sum has no limit. Use a discount below 1."
            )
        chain = sparse.diags_array(1.0 - settled) @ chain
    return solve_chain_system(sparse.eye_array(states) - model.discount * chain, rewards)


def solve_chain_system(system: sparse.csr_array, right: Floats) -> Floats:
    """Solve for each column of `right`, where `system` is the identity less a chain that fades."""
    if len(right) > _MOST_FACTORED and (values := _solve_iteratively(system, right)) is not None:
        return values
    # Pivots on the diagonal keep a huge value out of the states that cannot reach it.
    return np.asarray(linalg.splu(system.tocsc(), diag_pivot_thresh=0).solve(right))


def markov_chain(model: MarkovGame, joint: Floats) -> sparse.csr_array:
    """(states, states): the chance of each next state under a checked joint policy."""
    flat = joint.reshape(len(model), -1)
    played = np.flatnonzero(flat)
    mixing = sparse.csr_array(
        (flat.ravel()[played], (played // flat.shape[1], played)), (len(model), flat.size)
    )
    chain = mixing @ model.transitions
    # The tables may be off by 1e-12, which would pass for a chance that play ends.
    totals = chain.sum(axis=1)
    chain.data /= np.where(abs(totals - 1) < 1e-9, totals, 1).repeat(np.diff(chain.indptr))
    return chain


def _solve_iteratively(system: sparse.csr_array, rewards: Floats) -> Floats | None:
    """The solution by LGMRES, or None if that falls short of what a factorisation gives.

    One solve is accurate only beside the largest value, so each further one corrects the rest.
    """
    values, terms = np.zeros_like(rewards), abs(system)
    for own, paid, floor in zip(values.T, rewards.T, smallest_rewards(rewards), strict=True):
        for solves in range(_REFINEMENTS + 1):
            residual = paid - system @ own
            residual[abs(residual) <= _RESIDUAL * np.maximum(terms @ abs(own), floor)] = 0
            if not (scale := abs(residual).max()):
                break
            step, unfinished = linalg.lgmres(system, residual / scale, rtol=1e-14, maxiter=20)
            missed = abs(system @ step - residual / scale).max() > _RESIDUAL * abs(step).max()
            if solves == _REFINEMENTS or (unfinished and missed):
                return None
            own += step * scale
    return values
