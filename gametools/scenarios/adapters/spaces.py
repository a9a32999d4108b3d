"""An agent's Gymnasium action space as numbered actions, and its masks as legal ones."""

from collections.abc import Iterable, Mapping
from itertools import product
from typing import Any

import numpy as np

from gametools.errors import InputError
from gametools.games.checks import check_size
from gametools.games.probabilities import real_array
from gametools.user_errors import BadAnswerError, brief


class Choices:
    """`sent` holds what to send the environment for each of the agent's actions."""

    def __init__(self, agent: Any, space: Any) -> None:
        from gymnasium.spaces import Box, Discrete, MultiDiscrete

        self.agent = agent
        self.space = space  # A checkpoint finds its random stream here, if the class caches it.
        self.sent: list[Any]
        self.sizes: list[int] = []  # Of a MultiDiscrete space's dimensions.
        if isinstance(space, Discrete):
            check_size([int(space.n)])
            self.sent = list(range(int(space.start), int(space.start + space.n)))
        elif isinstance(space, MultiDiscrete) and space.nvec.ndim == 1:
            self.sizes = space.nvec.tolist()
            check_size(self.sizes)
            self.sent = [(space.start + one).astype(space.dtype) for one in np.ndindex(*self.sizes)]
        elif isinstance(space, Box):
            self.sent = [space]  # It stands for the policy's own action, until others are offered.
        else:
            raise self.refusal()
        self.is_continuous = isinstance(space, Box)
        self.every = tuple(range(len(self.sent)))

    def refusal(self) -> InputError:
        return InputError(
            f"The actions of {self.agent} are {self.space}, and must be Discrete or MultiDiscrete. "
            "Policies can also be audited in a Box."
        )

    def offer(self, others: Any) -> None:
        """Let a deviator take these continuous actions: by default, the middle and each end."""
        space = self.space
        if others is None:
            if not space.is_bounded():
                raise InputError(
                    f"The actions of {self.agent} have no bounds. Pass actions=, with those that a "
                    "deviator may take."
                )
            axes = np.eye(space.low.size, dtype=bool).reshape(-1, *space.shape)
            middle = (space.low + space.high) / 2
            others = [
                middle,
                *np.where(axes, space.low, middle),
                *np.where(axes, space.high, middle),
            ]
        rows = real_array(others, "actions")
        if not rows.size or rows.size != len(np.atleast_1d(rows)) * space.low.size or not rows.ndim:
            raise InputError(f"actions must be a list of actions in {space}, not {brief(others)}.")
        self.sent[1:] = rows.astype(space.dtype).reshape(-1, *space.shape)
        if outside := [own for own in self.sent[1:] if not space.contains(own)]:
            raise InputError(f"The action {brief(outside[0])} is not in {space}.")
        self.every = tuple(range(len(self.sent)))

    def value(self, action: int) -> Any:
        """What to send for an action. The environment may do with it as it likes."""
        if self.is_continuous:
            return getattr(action, "sent", self.sent[action]).copy()
        return self.sent[action].copy() if self.sizes else self.sent[action]

    def legal(self, observation: Any, info: Mapping[str, Any]) -> tuple[int, ...]:
        """The actions that an `action_mask` in either allows, or all if there is none."""
        mask = observation["action_mask"] if has_mask(observation) else info.get("action_mask")
        if mask is None:
            return self.every
        if self.sizes:
            mask = _joint_mask(self.agent, mask, self.sizes)
        if np.shape(mask) != (len(self.sent),):
            raise BadAnswerError(
                f"gave {self.agent} the action mask {brief(mask)}, for {len(self.sent)} actions."
            )
        return tuple(np.flatnonzero(mask).tolist())


def has_mask(observation: Any) -> bool:
    if type(observation) is np.ndarray:  # Asking whether it is a Mapping takes far longer.
        return False
    return isinstance(observation, Mapping) and "action_mask" in observation


def without_mask(observation: Any) -> Any:
    """The rest of an observation that holds an action mask."""
    if not has_mask(observation):
        return observation
    rest = {name: part for name, part in observation.items() if name != "action_mask"}
    return rest["observation"] if list(rest) == ["observation"] else rest


def _joint_mask(agent: Any, mask: Any, sizes: list[int]) -> Any:
    """A MultiDiscrete mask as one entry for each combination of the dimensions' values.

    It may come in that form, or with a part for each dimension: in a tuple, or laid end to end.
    """

    def combined(parts: Iterable[Any]) -> list[bool]:
        return list(map(all, product(*parts)))

    if isinstance(mask, tuple | list) and any(map(np.ndim, mask)):
        if isinstance(mask, list) or list(map(np.shape, mask)) != [(size,) for size in sizes]:
            raise BadAnswerError(
                f"gave {agent} the action mask {brief(mask)}, which is not a tuple with an array "
                f"for each of the dimensions {sizes}."
            )
        return combined(mask)
    if np.shape(mask) != (sum(sizes),):
        return mask
    joint = combined(np.split(np.asarray(mask), np.cumsum(sizes)[:-1]))
    if len(joint) != len(mask):
        return joint
    if any(joint) and joint != list(map(bool, mask)):
        raise BadAnswerError(
            f"gave {agent} the action mask {brief(mask)}, which for the dimensions {sizes} may "
            "be one for each dimension, end to end, or one for the joint values. Give a tuple "
            "with an array for each dimension, or make the actions Discrete."
        )
    return mask
