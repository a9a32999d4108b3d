"""`Policy`: what a user says of their function, so that nothing about it has to be guessed."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal, get_args

from gametools.errors import InputError, unknown
from gametools.user_errors import brief

Gives = Literal["action", "probabilities", "logits", "values"]


@dataclass(frozen=True)
class Policy:
    """One player's policy, with what it gives, how its memory starts, and whether it takes batches.

    With no `start`, and no `reset()` of its own, it remembers nothing. It may draw random numbers.

    Args:
        act: A function of the observation, a torch module, or a table.
        gives: "action", "probabilities", "logits", or "values", of which the best legal one is
            played. None takes an action, or numbers that sum to one.
        start: Makes the memory for an episode. Then `act(observation, memory)` returns
            `(answer, memory)`.
        batched: Whether `act` takes observations stacked on a first axis, and a list of memories
            if it has any. Many episodes are then played in lockstep.
        masked: Whether `act` also takes `legal=`, an array that is true for each legal action.

    Returns:
        A policy that any function takes. Calling it calls `act`.

    Example:
        >>> def grim(other, angry):
        ...     return (angry := angry or other in (1, 3)), angry
        >>> model = gt.repeated(gt.classic("prisoners-dilemma"), memory=1, discount=0.5)
        >>> team = [gt.Policy(grim, start=bool), gt.Policy(lambda seen: [0, 5], gives="values")]
        >>> gt.exploitability(model, team, budget=2_000).verdict
        'exploitable'
    """

    act: Any
    gives: Gives | None = None
    start: Callable[[], Any] | None = None
    batched: bool = False
    masked: bool = False

    def __post_init__(self) -> None:
        if self.gives is not None and self.gives not in get_args(Gives):
            raise unknown("value for gives", str(self.gives), get_args(Gives))
        if self.start is not None and not callable(self.start):
            raise InputError(
                f"start must be a function that makes a memory, not {brief(self.start)}."
            )
        if isinstance(self.act, Policy):
            raise InputError("act is a Policy already. Give its settings to one Policy.")
        if not callable(self.act) and (self.start or self.batched or self.masked):
            raise InputError(f"act must be a function here, not {brief(self.act)}.")

    def __call__(self, *arguments: Any, **options: Any) -> Any:
        return self.act(*arguments, **options)
