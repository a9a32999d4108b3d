"""Calling a user's function, table, torch module or object with `reset()`, all in one way."""

import sys
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from numbers import Integral
from typing import Any, Self

import numpy as np

from gametools.errors import InputError
from gametools.games.policy.observations import as_tuples
from gametools.text.words import printable
from gametools.user_errors import BadAnswerError, UserCall, brief


def caller_of(given: Any, whose: str) -> tuple[Callable[..., Any], UserCall]:
    """A function that takes an observation first, and what to blame its errors on."""
    if not callable(given):
        if not isinstance(given, Mapping | list | tuple | np.ndarray):
            raise InputError(
                f"{whose.capitalize()} must be a function or a table, not {brief(given)}."
            )
        return partial(table_row, given), UserCall(given, "__getitem__", f"In asking {whose}")
    torch = sys.modules.get("torch")  # Nobody who holds a module has yet to import it.
    if torch and isinstance(given, torch.nn.Module):
        blame = UserCall(given, "forward", f"In asking {whose}")
        return partial(_in_torch, torch, given, next(given.parameters(), torch.zeros(0))), blame
    called = partial(_called, given)
    blame = UserCall(_author(given), "__call__", f"In asking {whose}")
    # Otherwise a recurrent network's memory would hold the gradients of the whole episode.
    return torch.no_grad()(lambda *a, **k: called(*a, **k)) if torch else called, blame


def _author(given: Any) -> Any:
    """The user's own function or table, and not the `partial` around it."""
    if not isinstance(given, partial):
        return given
    return given.args[0] if given.func is table_row else given.func


def as_plain(answer: Any) -> Any:
    """A tensor as an array, and a distribution over actions as its probabilities."""
    if type(answer) is np.ndarray:
        return answer
    answer = getattr(answer, "probs", answer)
    if hasattr(answer, "detach"):
        answer = answer.detach().cpu()
        return (answer.double() if answer.is_floating_point() else answer).numpy()
    return answer


def stacked(observations: Sequence[Any]) -> Any:
    """On a first axis. A dict's parts are each stacked, as vectorised environments do it."""
    if isinstance(first := observations[0], Mapping):
        return {name: stacked([own[name] for own in observations]) for name in first}
    return np.array(observations)


def table_row(table: Any, observation: Any) -> Any:
    """A dict's entry for the observation, or an array's row at its whole numbers."""
    key = as_tuples(observation)
    try:
        if isinstance(table, Mapping):
            return table[key]
        if isinstance(key, Integral) and int(key) >= 0:
            return table[key]
        if isinstance(table, np.ndarray) and isinstance(key, tuple) and min(key) >= 0:
            return table[key]
    except (LookupError, TypeError):
        pass
    raise BadAnswerError(
        f"has no row for the observation {printable(key, 80)}. An audit also goes where the team "
        "does not, so give a function or a defaultdict that says what is done there."
    )


class _Asked:
    """One call, after those `before` it in the episode. It never changes, so copies share it."""

    def __init__(self, before: Self | None, observation: Any, options: dict[str, Any]) -> None:
        self.before, self.observation, self.options = before, observation, options

    def __deepcopy__(self, memo: object) -> Self:
        return self


class KeptInside:
    """An object with `reset()`, as a function whose memory is all that it was asked so far.

    The object is never copied, since copies would repeat its random numbers. To go back to an
    earlier step, it is reset and asked the same again.
    """

    def __init__(self, reset: Callable[[], object], call: Callable[..., Any]) -> None:
        self._reset, self._call = reset, call
        self._last: _Asked | None = None

    def __call__(self, observation: Any, memory: _Asked | None, **options: Any) -> Any:
        if memory is None or memory is not self._last:
            self._reset()
            history, asked = [], memory
            while asked:
                history.append(asked)
                asked = asked.before
            for asked in reversed(history):
                self._call(asked.observation, **asked.options)
        self._last = _Asked(memory, observation, options)
        return self._call(observation, **options), self._last


def _called(function: Callable[..., Any], observation: Any, *memory: Any, **options: Any) -> Any:
    """An array is copied, since a function may rescale it in place."""
    own = observation.copy() if isinstance(observation, np.ndarray) else observation
    return function(own, *memory, **options)


def _in_torch(
    torch: Any, module: Any, weight: Any, observation: Any, *memory: Any, **options: Any
) -> Any:
    """Observations become tensors like the weights. For an embedding, integers stay whole."""

    def tensor(seen: Any) -> Any:
        if isinstance(seen, Mapping):
            return {name: tensor(part) for name, part in seen.items()}
        is_index = (seen := np.asarray(seen)).dtype == np.int64 and any(
            isinstance(part, torch.nn.Embedding) for part in module.modules()
        )
        return torch.tensor(seen, dtype=None if is_index else weight.dtype, device=weight.device)

    masks = {name: torch.tensor(mask, device=weight.device) for name, mask in options.items()}
    with torch.no_grad():
        return module(tensor(observation), *memory, **masks)
