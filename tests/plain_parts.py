"""A scenario and a learner in plain Python, from the manual's examples."""

import runpy
from dataclasses import dataclass, replace
from pathlib import Path

EXAMPLES = Path(__file__).parents[1] / "examples"
Bridge = runpy.run_path(str(EXAMPLES / "my_scenario.py"))["Bridge"]
Optimist = runpy.run_path(str(EXAMPLES / "my_learner.py"))["Optimist"]


@dataclass
class TriedBridge(Bridge):
    """It has trials, and from some step on it does what `fault` does."""

    fault: object = None
    spec = replace(Bridge.spec, trial_every=50)

    def step(self, state, actions, rng):
        self.steps = getattr(self, "steps", 0) + 1
        if self.fault and self.steps >= 300:
            return self.fault()
        return super().step(state, actions, rng)
