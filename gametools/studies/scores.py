"""What makes one run better than another."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from gametools.arrays import Floats
from gametools.errors import InputError, unknown
from gametools.simulation.catalogue import Plan
from gametools.studies.results import BASICS, Result

_NAMED = {
    "convergence": "lowest:converged_at",
    "return": "highest:final_return",
    "exploitability": "lowest:exploitability_upper",
}
_LOWER = "exploitability_lower"
_SHOWN_GAIN = "the least that a player is shown to gain by changing alone"
_CHOICES = "auto", *_NAMED, "lowest:NAME", "highest:NAME"


@dataclass(frozen=True)
class Score:
    """The measure by which runs are ranked.

    A run that has no value, as when it failed or never converged, is infinitely bad.
    """

    name: str  # Of a `Result.value`.
    higher_is_better: bool
    description: str
    either_bound: bool = False  # On exploitability: the lower will do if there is no upper.

    @staticmethod
    def of(wanted: str, plan: Plan, diagnostics: bool) -> "Score":
        """The score that `wanted` names, for runs of this plan.

        By default, time to converge counts only where the scenario has its own test of it.
        Elsewhere converging means that the policy stopped moving, as it does at a bad equilibrium.
        In a zero-sum game the mean return says nothing, and exploitability takes its place.
        """
        own_test, spec = hasattr(plan.scenario, "converged_at"), plan.spec
        if wanted == "auto":
            otherwise = "exploitability" if spec.zero_sum and diagnostics else "return"
            wanted = "convergence" if own_test else otherwise
        if wanted == "exploitability" and not diagnostics:
            raise InputError("Scoring by exploitability needs the diagnostics.")
        direction, _, name = _NAMED.get(str(wanted), str(wanted)).partition(":")
        if direction not in ("lowest", "highest") or not name:
            raise unknown("score", wanted, _CHOICES)
        scored = "greedy trials" if spec.trial_every else "episodes"
        test = "the scenario's test of convergence is met" if own_test else "learning has finished"
        descriptions = {
            "converged_at": f"{spec.unit} until {test}",
            "final_return": f"the players' mean return over up to the last 100 {scored}",
            "exploitability_upper": "the most that a player could gain by changing policy alone",
            _LOWER: _SHOWN_GAIN,
        }
        description = descriptions.get(name, name)
        return Score(name, direction == "highest", description, wanted == "exploitability")

    def within_reach(self, results: Iterable[Result]) -> "Score":
        """The score that all these runs have. Only judging a run shows if it has an upper bound."""
        has_lower = (one for one in results if one.value(_LOWER) is not None)
        if self.either_bound and any(one.value(self.name) is None for one in has_lower):
            return Score(_LOWER, False, _SHOWN_GAIN)
        return self

    @property
    def needs_measures(self) -> bool:
        return self.name not in BASICS

    @property
    def worst(self) -> float:
        return -math.inf if self.higher_is_better else math.inf

    def check(self, results: Iterable[Result]) -> None:
        """Refuse a name that none of these runs was measured for."""
        sound = [result for result in results if not result.error]
        known = dict.fromkeys([*BASICS, *(name for result in sound for name in result.measures)])
        if sound and self.name not in known:
            raise unknown("measure", self.name, known)

    def values(self, results: Iterable[Result]) -> Floats:
        return np.array([self.value(result) for result in results], float)

    def merits(self, results: Iterable[Result]) -> Floats:
        """The values, with their sign such that higher is better."""
        return self.values(results) * (1 if self.higher_is_better else -1)

    def value(self, result: Result) -> float:
        if (value := result.value(self.name)) is None:
            return self.worst
        if not isinstance(value, int | float):
            raise InputError(f"A score is a number, and {self.name} is {value!r:.40}.")
        return float(value)
