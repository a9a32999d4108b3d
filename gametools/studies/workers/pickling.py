"""Sending a job to another process, which may not have the user's own files."""

import io
import pickle
import sys
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple, cast, get_type_hints

import cloudpickle  # type: ignore[import-untyped]

from gametools.errors import InputError
from gametools.jit import compiled, marks
from gametools.jit.fingerprints import is_users, users_code
from gametools.studies.jobs import Experiment, Finished, Job, execute
from gametools.user_errors import error_text


class UnsendableError(InputError):
    """An experiment cannot be pickled here, or cannot be rebuilt in a worker."""


class PickledJob(NamedTuple):
    experiment: bytes
    seed: int
    checkpoint: Path | None


def run_pickled(pickled: PickledJob) -> Finished:
    """Unpickle a job and do it. This is what workers run."""
    try:
        experiment = _unpickled(pickled.experiment)
    except Exception as error:
        raise UnsendableError(error_text(error)) from None
    return execute(Job(experiment, pickled.seed), pickled.checkpoint)


@lru_cache(maxsize=8)
def pickled_experiment(experiment: Experiment) -> bytes:
    """Pickle an experiment, with the user's own code and its `@compiled` and `@kernel` marks."""
    registered = cloudpickle.list_registry_pickle_by_value()
    modules = {
        module.__name__: module
        for name, module in list(sys.modules.items())
        if is_users(name) and module.__name__ == name and name not in registered
    }
    for module in modules.values():
        cloudpickle.register_pickle_by_value(module)
    try:
        code = users_code(experiment)
        reached = set(map(id, code))
        # Tables grow by their annotations, which may be text that only their module can read.
        tuples = (cls for cls in code if hasattr(cls, "_fields"))
        hints = {cls: get_type_hints(cls, include_extras=True) for cls in tuples}
        classes = [cls for cls in marks.classes if id(cls) in reached]
        kernels = {kernel: how for kernel, how in marks.kernels.items() if id(kernel) in reached}
        _Pickler(packed := io.BytesIO()).dump((experiment, classes, kernels, hints))
        return packed.getvalue()
    except Exception as error:
        raise UnsendableError(error_text(error)) from None
    finally:
        for module in modules.values():
            cloudpickle.unregister_pickle_by_value(module)


def why_not_sent(experiment: Experiment, error: BaseException) -> str:
    """A sentence for an `UnsendableError`."""
    plan = experiment.plan
    return f"{plan.learner_name} on {plan.scenario_name} cannot be sent to a worker ({error})."


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    def reducer_override(self, value: Any) -> Any:
        """A function under `functools.cache` would go by its name, which a worker may not have."""
        if type(value) is type(_unpickled) and is_users(value.__module__):
            return _with_cache, (value.__wrapped__, value.cache_parameters())
        return super().reducer_override(value)


def _with_cache(function: Any, parameters: dict[str, Any]) -> Any:
    return lru_cache(**parameters)(function)


@lru_cache(maxsize=8)
def _unpickled(packed: bytes) -> Experiment:
    experiment, classes, kernels, hints = pickle.loads(packed)
    for cls, own in hints.items():
        cls.__annotations__ = own
    for cls in classes:
        compiled(cls)
    marks.kernels.update(kernels)
    return cast(Experiment, experiment)
