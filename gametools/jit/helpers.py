"""Bounds checks for the helpers that users mark with Numba's own decorators, which have none."""

import sys
from typing import Any

from gametools.jit import marks
from gametools.jit.fingerprints import is_users, users_objects


def check_bounds_in_helpers(subject: object) -> None:
    """Have each `@njit` function of the user's that `subject` can reach check its indices."""
    if "numba" not in sys.modules:
        return
    from numba.core.caching import NullCache
    from numba.core.dispatcher import Dispatcher

    for helper in [found for found in users_objects(subject) if isinstance(found, Dispatcher)]:
        if turn_on_checks(helper):
            check_bounds_in_helpers(helper.py_func)  # First, as a callee's code is copied in.
            vars(helper)["_cache"] = NullCache()  # Its code on disk has no checks.
            helper.recompile()


def turn_on_checks(dispatcher: Any) -> bool:
    """Check what it compiles from now on, if it is the user's and they did not say otherwise."""
    options = dispatcher.targetoptions
    is_unsaid = options.get("boundscheck") is None and is_users(marks.module_of(dispatcher.py_func))
    if is_unsaid:
        options["boundscheck"] = True
    return is_unsaid
