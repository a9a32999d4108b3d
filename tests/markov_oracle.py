"""Small random Markov games, and their values by brute force."""

import itertools
from fractions import Fraction

import numpy as np
from chain_cases import exact_chances, exact_solution, stiff_chances

from gametools import MarkovGame


def random_game(seed, shape=(2, 3), states=4, kind="general"):
    """The last state is terminal, and some actions are illegal."""
    rng = np.random.default_rng(seed)
    rewards = rng.normal(size=(states, len(shape), *shape))
    if kind != "general":
        rewards[:, 1:] = rewards[:, :1] * {"team": 1, "zero-sum": -1}[kind]
    draws = [rng.random((states, count)) for count in shape]
    return MarkovGame(
        rng.dirichlet(np.full(states, 0.5), (states, *shape)),
        rewards,
        0.8,
        terminal=[states - 1],
        legal=[(own > 0.2) | (own == own.max(axis=1, keepdims=True)) for own in draws],
    )


def random_policy(model, seed):
    rng = np.random.default_rng(seed)
    weights = [rng.random(mask.shape) * mask for mask in model.legal]
    return [own / own.sum(axis=1, keepdims=True) for own in weights]


def summed_values(model, policy):
    """(states, players), by a dense solve over every joint action in turn."""
    states = len(model)
    moves = model.transitions.toarray().reshape(states, *model.shape, states)
    chain, rewards = np.zeros((states, states)), np.zeros((states, len(model.shape)))
    for state in np.flatnonzero(~model.terminal):
        for cell in np.ndindex(model.shape):
            chance = np.prod([own[state, a] for own, a in zip(policy, cell, strict=True)])
            chain[state] += chance * moves[state][cell]
            rewards[state] += chance * model.rewards[state, :, *cell]
    return np.linalg.solve(np.eye(states) - model.discount * chain, rewards)


def best_values(model, policy, player):
    """The player's best value in each state, over all their deterministic policies."""
    found = []
    for choice in itertools.product(*map(np.flatnonzero, model.legal[player])):
        changed = list(policy)
        changed[player] = np.eye(model.shape[player])[list(choice)]
        found.append(summed_values(model, changed)[:, player])
    return np.max(found, axis=0)


def stiff_game(seed, discount, digits, shape=(2, 2)):
    """Rare moves and a rare end. With an odd seed, rewards differ only in the 9th digit."""
    rng = np.random.default_rng(seed)
    states = rng.integers(2, 6)
    moves = stiff_chances(rng, (states, *shape, states - 1), digits)
    ends = 10.0 ** -rng.uniform(digits / 2, digits + 1, (states, *[1] * len(shape), 1))
    moves = np.concatenate([moves * (1 - ends), np.broadcast_to(ends, (states, *shape, 1))], -1)
    rewards = rng.normal(size=(states, len(shape), *shape))
    if seed % 2:
        rewards = 1 + 1e-9 * rewards
    return MarkovGame(moves, rewards, discount, terminal=[states - 1])


def exact_values(model, joint, rewards):
    """(states,) Fractions: the values of rewards (states, a1, ..., an) under a joint policy."""
    flat = exact_chances(joint.reshape(len(model), -1))
    chain = (flat[..., None] * _exact_moves(model)).sum(axis=1)
    system = np.eye(len(model), dtype=object) - Fraction(str(model.discount)) * chain
    return exact_solution(system, (flat * _fractions(rewards).reshape(flat.shape)).sum(axis=1))


def exact_response(model, joint, player):
    """A best joint policy for a player who hears their own part of each draw, in Fractions."""
    exact = exact_chances(joint.reshape(len(model), -1)).reshape(joint.shape)
    told, rewards = np.moveaxis(exact, 1 + player, 1), model.rewards[:, player]
    policy, last = exact, None
    while not np.array_equal(values := exact_values(model, policy, rewards), last):
        ahead = Fraction(str(model.discount)) * (_exact_moves(model) @ values)
        q = np.moveaxis(_fractions(rewards) + ahead.reshape(joint.shape), 1 + player, 1)
        policy, last = np.zeros(joint.shape, object), values
        for state, heard in np.ndindex(told.shape[:2]):
            worth = (q[state] * told[state, heard]).reshape(told.shape[1], -1).sum(axis=1)
            best = np.where(model.legal[player][state], worth, -np.inf).argmax()
            np.moveaxis(policy, 1 + player, 1)[state, best] += told[state, heard]
    return policy


def _exact_moves(model):
    return exact_chances(model.transitions.toarray().reshape(len(model), -1, len(model)))


_fractions = np.vectorize(Fraction, otypes=[object])
