"""What a stationary policy is worth in a Markov game: the solution of V = r + discount * P V."""

import math
from typing import Any

import numpy as np
from scipy import sparse

from gametools.arrays import Bools, Floats, Ints
from gametools.errors import InputError, NoAnswerError
from gametools.games.markov import MarkovGame
from gametools.games.policy import checked_policy
from gametools.solvers.markov.chains import impatience, settled_states
from gametools.solvers.markov.chains.fading import Table
from gametools.solvers.markov.chains.passage import Passage

_SMALL_TABLE, _CACHED = 30_000, 150_000  # Entries.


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

    At discount 1, a policy under which one of them is paid for ever raises `NoAnswerError`.
    """
    flat = joint.reshape(len(model), -1)
    cell_rewards = model.rewards.reshape(len(model), -1, flat.shape[1])[:, players]
    paid = (cell_rewards.any(axis=1) * flat).sum(axis=1) > 0
    passage = passage_of(mixed_rows(flat[:, None], model.transitions), model.discount, paid)
    rewards = np.einsum("spj,sj->ps", cell_rewards, flat)
    return np.stack([passage.values(own) for own in rewards], axis=1)


def passage_of(chain: Table, discount: float, paid: Bools) -> Passage:
    """Play until the discount ends it, or until it settles in states where nothing is `paid`."""
    exits = np.full(len(paid), impatience(discount))
    if discount < 1:
        return Passage(chain, exits, discount)
    if (paid := paid & (settled := settled_states(chain))).any():
        raise NoAnswerError(
            f"The discount is 1 and rewards go on for ever from state {paid.argmax()}, so "
            "their sum has no limit. Use a discount below 1."
        )
    return Passage(mixed_rows(np.where(settled, 0.0, 1.0)[:, None, None], chain), exits + settled)


def markov_chain(model: MarkovGame, joint: Floats) -> sparse.csr_array:
    """(states, states): the chance of each next state under a checked joint policy."""
    weights = joint.reshape(len(model), 1, -1)
    chain = _mixing(weights, np.arange(weights.shape[2])[None]) @ model.transitions
    # The tables may be off by 1e-12, which would pass for a chance that play ends.
    totals = chain.sum(axis=1)
    chain.data /= np.where(abs(totals - 1) < 1e-9, totals, 1).repeat(np.diff(chain.indptr))
    return chain


def mixed_rows(weights: Floats, table: Table, cells: Ints | None = None) -> Table:
    """Weighted sums of a table's rows, of which each state has as many, in the quickest form.

    Args:
        weights: (states, sums, terms).
        table: (states * rows, states).
        cells: (sums, terms) the row of its own that each state weighs there. By default, each one.

    Returns:
        A table (states * sums, states).
    """
    states = len(weights)
    each = table.shape[0] // states
    cells = np.arange(each)[None] if cells is None else cells
    if table.shape[0] * states <= _SMALL_TABLE:
        blocks = quickest(table).reshape(states, each, states)[:, cells]
        return (weights[:, :, None] @ blocks).reshape(-1, states)
    if not (
        sparse.issparse(table) and _is_full(table) and 2 * np.count_nonzero(weights) > weights.size
    ):
        return quickest(_mixing(weights, cells) @ table)
    spread = np.zeros((states, len(cells), each))
    spread[:, np.arange(len(cells))[:, None], cells] = weights
    mixed, step = np.empty((states, len(cells), states)), 1 + _CACHED // (each * states)
    for first in range(0, states, step):  # A few states at a time stay in the processor's cache.
        starts = table.indptr[first * each : (first + step) * each + 1]
        stored, own = slice(starts[0], starts[-1]), slice(first, first + step)
        part = sparse.csr_array((len(starts) - 1, states))  # Given its arrays, it would copy them.
        part.data, part.indices = table.data[stored], table.indices[stored]
        part.indptr = starts - starts[0]
        np.matmul(spread[own], part.toarray().reshape(-1, each, states), out=mixed[own])
    return mixed.reshape(-1, states)


def quickest(table: Table) -> Table:
    """The table as a NumPy array, if it is so small or so full that this is quicker to use."""
    if sparse.issparse(table) and (math.prod(table.shape) <= _SMALL_TABLE or _is_full(table)):
        return table.toarray()
    return table


def _is_full(table: sparse.csr_array) -> bool:
    return bool(3 * table.nnz >= math.prod(table.shape))


def _mixing(weights: Floats, cells: Ints) -> sparse.csr_array:
    """The matrix that multiplies a table to give `mixed_rows`."""
    rows, used = cells + cells.size * np.arange(len(weights))[:, None, None], weights != 0
    starts = np.append(0, used.sum(axis=2).cumsum())
    kind = sparse.get_index_dtype(maxval=weights.size)  # A wider one would copy the table.
    arrays = weights[used], rows[used].astype(kind), starts.astype(kind)
    return sparse.csr_array(arrays, (len(starts) - 1, weights.size))
