"""Each line of the manual for torch and Stable-Baselines3. Neither is a dependency."""

import numpy as np
import pytest

import gametools as gt

torch = pytest.importorskip("torch")
pytestmark = pytest.mark.usefixtures("plain")
nn = torch.nn

SEEN = np.random.default_rng(0).normal(size=(6, 4)).astype(np.float32)


class Spelling(gt.SimpleScenario):
    """The observations are always `SEEN`, and the return spells the actions in base 3."""

    spec = gt.Spec(actions=[3], discount=1, max_steps=len(SEEN))

    def reset(self, rng):
        return 0

    def observe(self, state, player):
        return SEEN[state]

    def step(self, state, actions, rng):
        return (state + 1) % len(SEEN), [actions[0] * 3.0**state], state == len(SEEN) - 1


def spelled(actions):
    return sum(float(own) * 3**step for step, own in enumerate(actions))


def value_of(policy, use_rules=True):
    found = gt.audit(Spelling(), policy, players=[], states=0, budget=1_000, use_rules=use_rules)
    return found.gains["value"].item()


def sharpened(layer):
    """Its draws are then as good as certain."""
    layer.weight.data = 1e6 * torch.randn(layer.weight.shape)


@pytest.fixture(autouse=True)
def _seeded():
    torch.manual_seed(0)


class Drawing(nn.Linear):
    def forward(self, seen):
        return torch.distributions.Categorical(logits=super().forward(seen))


def test_modules_without_a_memory():
    net, drawing = nn.Linear(4, 3), Drawing(4, 3)
    drawing.load_state_dict(net.state_dict())
    outputs = net(torch.tensor(SEEN)).detach()
    mean = pytest.approx(spelled(outputs.softmax(1) @ torch.arange(3.0)), 1e-5)
    assert value_of(gt.Policy(net, gives="logits", batched=True)) == mean
    assert value_of(gt.Policy(drawing, batched=True)) == mean
    greedy = gt.Policy(net, gives="values", batched=True)
    assert value_of(greedy) == value_of(greedy, False) == spelled(outputs.argmax(1))


def test_a_recurrent_module():
    class Recurrent(nn.Module):
        def __init__(self):
            super().__init__()
            self.cell, self.head = nn.GRUCell(4, 64), nn.Linear(64, 3)

        def forward(self, seen, hidden):
            return self.head(hidden := self.cell(seen, hidden)), hidden

    net, hidden, actions = Recurrent(), torch.zeros(64), []
    sharpened(net.head)
    for seen in torch.tensor(SEEN):
        logits, hidden = net(seen, hidden)
        actions.append(logits.argmax().item())
    assert actions != net(torch.tensor(SEEN), None)[0].argmax(1).tolist()
    policy = gt.Policy(net, gives="logits", start=lambda: torch.zeros(64))
    assert value_of(policy) == spelled(actions)


def test_rare_exploring_by_torchs_generator_is_no_proved_equilibrium():
    policy = gt.Policy(lambda seen: int(torch.rand(()) < 1e-6))
    assert gt.audit("stag-hunt", policy, budget=1_000).exploitability.verdict == "open"


def untrained(library, algorithm, policy, shape=(4,), actions=3, **options):
    gymnasium = pytest.importorskip("gymnasium")
    env = gymnasium.Env()
    env.observation_space = gymnasium.spaces.Box(-9, 9, shape)
    env.action_space = gymnasium.spaces.Discrete(actions)
    model = getattr(pytest.importorskip(library), algorithm)(policy, env, seed=0, **options)
    sharpened(model.policy.action_net)
    return model


def test_a_stable_baselines_model():
    model = untrained("stable_baselines3", "PPO", "MlpPolicy")
    policy = gt.Policy(lambda seen: model.predict(seen)[0], batched=True)
    assert value_of(policy) == spelled(model.predict(SEEN, deterministic=True)[0])
    with pytest.raises(gt.InputError, match=r"PPO\.predict .* gave the pair"):
        value_of(model.predict)


def test_a_recurrent_stable_baselines_model():
    small = {"lstm_hidden_size": 16}
    model = untrained("sb3_contrib", "RecurrentPPO", "MlpLstmPolicy", policy_kwargs=small)
    model.policy.lstm_actor.weight_hh_l0.data *= 30  # So that its memory matters.
    state, actions = None, []
    for step, seen in enumerate(SEEN):
        action, state = model.predict(seen, state, np.array([not step]), deterministic=True)
        actions.append(action.item())
    assert actions != model.predict(SEEN, deterministic=True)[0].tolist()
    assert value_of(gt.Policy(model.predict, start=lambda: None)) == spelled(actions)


def test_a_masked_stable_baselines_model():
    model = untrained("sb3_contrib", "MaskablePPO", "MlpPolicy", (3, 3, 2), 9)
    model.policy.action_net.bias.data = -100 * torch.arange(9.0)
    model.policy.action_net.weight.data *= 0
    policy = gt.Policy(
        lambda seen, legal: model.predict(seen["observation"], action_masks=legal)[0],
        batched=True,
        masked=True,
    )
    pytest.importorskip("pettingzoo")
    # Each takes the first free cell, so the first player has a diagonal at the seventh move.
    found = gt.cross_play("pettingzoo:classic/tictactoe_v3", [policy, policy], 4)
    assert found.pairs["length"].tolist() == [7] * 4
