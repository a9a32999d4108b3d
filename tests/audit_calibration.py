"""How often an audit's `lower` exceeds the exact gain, and how near it comes.

python tests/audit_calibration.py [FIRST_SEED [AUDITS [BUDGET]]]
python tests/audit_calibration.py none [FIRST_SEED [AUDITS [BUDGET]]], where no gain exists
"""

import sys

import numpy as np
import pandas as pd

import gametools as gt

PLAY = "uniform", "mixed", "pure", "nearly best", "best"


def random_game(rng, shared):
    """3 to 10 states, 2 or 3 players and actions, and three successors. Half of them can end."""
    states, shape = rng.integers(3, 11), (rng.integers(2, 4),) * rng.choice([2, 2, 3])
    moves = np.zeros((states + 1, *shape, states + 1))
    for cell in np.ndindex(states, *shape):
        moves[cell][rng.choice(states, 3, replace=False)] = rng.dirichlet(np.ones(3))
    ending = rng.choice([0, 0.15])
    moves *= 1 - ending
    moves[..., -1] = ending
    rewards = rng.normal(size=(states + 1, len(shape), *shape))
    rewards = rewards[:, :1].repeat(len(shape), axis=1) if shared else rewards
    return gt.MarkovGame(moves, rewards, rng.choice([0.5, 0.8, 0.9]), terminal=[states])


def policy_for(model, play, rng):
    """The best play of a team is an equilibrium. Nearly best play slips a tenth of the time."""
    states, count = len(model), model.shape[0]
    if play in ("nearly best", "best"):
        q = gt.value_iteration(model, "friend").stage_games.q[:, 0].reshape(states, -1)
        slips = 0.1 * (play != "best")
        chosen = np.unravel_index(q.argmax(axis=1), model.shape)
        return [np.eye(count)[own] * (1 - slips) + slips / count for own in chosen]
    if play == "pure":
        return [np.eye(count)[rng.integers(count, size=states)] for _ in model.shape]
    if play == "mixed":
        return [rng.dirichlet(np.ones(count), states) for _ in model.shape]
    return [np.full((states, count), 1 / count) for _ in model.shape]


def trial(seed, budget):
    rng, play = np.random.default_rng(seed), PLAY[seed % len(PLAY)]
    model = random_game(rng, shared="best" in play)
    policy = policy_for(model, play, rng)
    exact = gt.exploitability(model, policy).lower
    found = gt.audit(model, policy, seed, budget=budget, use_rules=False, max_steps=1_000)
    lower = found.exploitability.lower
    share = lower.max() / exact.max() if exact.any() else np.nan
    return {"play": play, "exceeds": (lower > exact).any(), "share": share}


class Fair(gt.SimpleScenario):
    """Four steps, in which every action pays 0 on average, unless one sees the `hidden` coin."""

    spec = gt.Spec(actions=[3, 3], discount=1)

    def __init__(self, kind, is_smooth):
        self.kind, self.is_smooth = kind, is_smooth

    def reset(self, rng):
        return 0, rng.normal(), int(rng.random() < 0.5)

    def observe(self, state, player):
        return np.array([state[0], state[1] if self.is_smooth else state[1] > 0], float)

    def step(self, state, actions, rng):
        step, place, coin = state
        paid = {
            "noisy": rng.normal(size=3) * [0, 1, 3],
            "skewed": [rng.normal(), 1 - rng.exponential(), 1 - 20.0 * (rng.random() < 0.05)],
            "hidden": [2 * coin - 1, 1 - 2 * coin, 0],
        }[self.kind]
        after = step + 1, place + actions[0] - actions[1] + rng.normal(), int(rng.random() < 0.5)
        return after, [paid[own] for own in actions], step == 3


def drifting(seen, total):
    total = 0.7 * total + seen[1]
    return [total, -total, 0], total


def trial_without_gain(seed, budget):
    """Whether a gain is claimed, and whether a state is where all see everything."""
    kind, has_memory = ("noisy", "skewed", "hidden")[seed % 3], seed % 4 >= 2
    policy = gt.Policy(drifting, "logits", float) if has_memory else lambda seen: 0
    audit = gt.audit(Fair(kind, seed % 2), policy, seed, budget=budget)
    state = kind != "hidden" and audit.states["clear"].any()
    return {"kind": kind, "gain": audit.exploitability.lower.any(), "state": state}


def without_gain(first=1_000, audits=200, budget=20_000):
    table = pd.DataFrame(trial_without_gain(seed, budget) for seed in range(first, first + audits))
    print(table.assign(audits=1).groupby("kind").sum())


def main(first=1_000, audits=60, budget=200_000):
    table = pd.DataFrame([trial(seed, budget) for seed in range(first, first + audits)])
    table["near"] = table["share"] >= 0.8
    figures = {
        "audits": ("play", "size"),
        "exceeds": ("exceeds", "sum"),
        "within a fifth": ("near", "sum"),
        "median share": ("share", "median"),
    }
    print(pd.concat([table, table.assign(play="all")]).groupby("play", sort=False).agg(**figures))


if __name__ == "__main__":
    has_none = sys.argv[1:2] == ["none"]
    (without_gain if has_none else main)(*map(int, sys.argv[1 + has_none :]))
