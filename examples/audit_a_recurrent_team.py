"""Train a small recurrent team with Autograd, and audit it.

python examples/audit_a_recurrent_team.py
"""

import autograd.numpy as anp
import numpy as np
from autograd import grad
from autograd.misc.optimizers import adam

import gametools as gt

STEPS, WIDTH = 3, 6


class Meeting(gt.SimpleScenario):
    """A sign flashes left or right. Two steps later, a player who goes that way earns 1.

    A player may also wait at the first step, which costs 0.3 and does nothing.
    """

    spec = gt.Spec(actions=[["left", "right", "wait"]] * 2, players=["Ann", "Bo"], discount=1)

    def reset(self, rng):
        return 0, int(rng.integers(2))

    def observe(self, state, player):
        return sight(*state)

    def step(self, state, actions, rng):
        step, sign = state
        return (step + 1, sign), [pay(step, sign)[own] for own in actions], step + 1 == STEPS


def sight(step, sign):
    return np.array([(2 * sign - 1) * (step == 0), step == 0, step == STEPS - 1], float)


def pay(step, sign):
    return np.array([0, 0, -0.3]) * (step == 0) + np.eye(3)[sign] * (step == STEPS - 1)


def cell(weights, seen, hidden):
    """Logits, and the next hidden state. It takes one observation or a batch."""
    hidden = anp.tanh(seen @ weights["seen"] + hidden @ weights["hidden"])
    return hidden @ weights["logits"], hidden


def loss(weights, _):
    """Minus the expected return."""
    total, hidden = 0, np.zeros((2, WIDTH))
    for step in range(STEPS):
        logits, hidden = cell(weights, np.array([sight(step, 0), sight(step, 1)]), hidden)
        chances = anp.exp(logits) / anp.exp(logits).sum(axis=1, keepdims=True)
        total -= (chances * np.array([pay(step, 0), pay(step, 1)])).sum() / 2
    return total


def trained(seed, updates):
    rng, shapes = np.random.default_rng(seed), {"seen": 3, "hidden": WIDTH, "logits": WIDTH}
    start = {
        name: rng.normal(0, 0.4, (rows, 3 if name == "logits" else WIDTH))
        for name, rows in shapes.items()
    }
    return adam(grad(loss), start, num_iters=updates, step_size=0.03)


def as_policy(weights):
    def act(seen, hidden):
        logits, hidden = cell(weights, seen, np.array(hidden))
        return logits, list(hidden)

    return gt.Policy(act, gives="logits", start=lambda: np.zeros(WIDTH), batched=True)


def main():
    team = [trained(0, updates=150), trained(1, updates=5)]  # Bo has hardly begun.
    audit = gt.audit(Meeting(), [*map(as_policy, team)], budget=12_000)
    print(audit)
    return [-loss(weights, 0) for weights in team], audit


if __name__ == "__main__":
    main()
