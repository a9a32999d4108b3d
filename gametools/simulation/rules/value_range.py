"""The limits that a scenario puts on any player's return, if it gives any."""

from collections.abc import Callable

import numpy as np

from gametools.arrays import Floats, Ints
from gametools.errors import InputError
from gametools.games.spec import Spec
from gametools.user_errors import are_numbers, brief

ValueRange = Callable[[Ints], tuple[Floats, Floats]]


def value_range_of(scenario: object, spec: Spec) -> ValueRange | None:
    """Its own `value_range`, or else what follows from its `reward_range`."""
    own: ValueRange | None = getattr(scenario, "value_range", None)
    if own and spec.discount == getattr(scenario, "spec").discount:  # noqa: B009
        return own
    if not (ends := reward_range_of(scenario)):
        return None
    steps = 1 / (1 - spec.discount) if spec.discount < 1 else spec.max_steps
    least, most = min(ends[0], 0) * steps, max(ends[1], 0) * steps  # An episode may end.
    return lambda situations: (np.full(len(situations), least), np.full(len(situations), most))


def reward_range_of(scenario: object) -> tuple[float, float] | None:
    """The least and the most that a step can pay, if the scenario says so and both are finite."""
    if (ends := getattr(scenario, "reward_range", None)) is None:
        return None
    if not are_numbers(ends, 2) or not ends[0] <= ends[1]:
        raise InputError(f"reward_range must be the least and the most reward, not {brief(ends)}.")
    return (float(ends[0]), float(ends[1])) if np.isfinite(ends).all() else None
