"""A part of an analysis that cannot be had."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NoReturn, TypeVar

import numpy as np

from gametools.errors import NoAnswerError

T = TypeVar("T")


@dataclass(frozen=True)
class Unavailable:
    """Stands in for an analysis that cannot be made. It is false, and says why."""

    reason: str

    def __bool__(self) -> bool:
        return False

    def __getattr__(self, name: str) -> NoReturn:
        raise AttributeError(
            f"There is no {name}, as this is unavailable. {vars(self).get('reason')}"
        )

    def __repr__(self) -> str:
        return f"Unavailable. {self.reason}"


@np.errstate(under="ignore")
def or_why_not(work: Callable[[], T]) -> T | Unavailable:
    """The result of `work`, unless there is none. Any other error is raised."""
    try:
        return work()
    except NoAnswerError as reason:
        return Unavailable(str(reason))
