"""Whether learning settled, and when. "Not converged" is an answer."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from gametools.analysis.convergence.checkpoint_measures import CheckpointMeasures, mean
from gametools.arrays import Floats
from gametools.errors import InputError
from gametools.exact import Number
from gametools.simulation.history import History, history
from gametools.simulation.recorders.timeline import policy_distance, policy_settled_at
from gametools.simulation.run import Run, own_test_of
from gametools.simulation.settling import HARDLY_MOVED, SPREADING
from gametools.solvers.pure.tolerance import checked_tolerance
from gametools.text.numbers import percent_text
from gametools.text.tables import Printed, TextPart

LEAST_COVERED = 0.5  # Of the last steps, for recorded states that are no fair sample.
_TIMES = "converged_at", "equilibria_settled_at", "policy_settled_at"


@dataclass(frozen=True, eq=False, repr=False)
class Convergence(Printed):
    """How learning went. docs/diagnostics.md defines each column. Times are in `unit`.

    Attributes:
        curves: A row for each checkpoint, and a column for each measure that could be taken.
        states: A row for each state of the last checkpoint: its `visits`, when it was
            `first_recorded`, how many `changes` its equilibria had, and the `last_change`.
        converged_at: A run's own `converged_at`. For a history, it is when both the equilibria
            and the policy had settled, unless the policy has hardly moved from uniform play.
        equilibria_settled_at: From when the pure Nash and CoopE sets stood still, or None.
        policy_settled_at: From when the policy stood still, or None.
        decidable: Whether the recorded states hold enough of the play to say what settled.
        unfinished: Why play that stood still has not converged, or else "".
        at_the_latest: The names of the times that are only the first checkpoint, and so may have
            come sooner.
    """

    curves: pd.DataFrame
    states: pd.DataFrame
    converged_at: int | None
    equilibria_settled_at: int | None
    policy_settled_at: int | None
    unit: str
    tol: Number
    decidable: bool
    unfinished: str
    at_the_latest: tuple[str, ...]

    @property
    def converged(self) -> bool:
        return self.converged_at is not None

    def summary(self) -> dict[str, Any]:
        """The three times, and each curve's last value, as plain data for JSON."""
        last = self.curves.iloc[-1].drop(
            ["states", "unsettled", "policy_distance"], errors="ignore"
        )
        found = {name: getattr(self, name) for name in _TIMES} | {"states": len(self.states)}
        return found | {name: float(x) if np.isfinite(x) else None for name, x in last.items()}

    def printed(self) -> list[TextPart]:
        def time(name: str) -> str:
            return f"{'by' if name in self.at_the_latest else 'at'} {getattr(self, name):,}"

        def when(subject: str, name: str) -> str:
            has_settled = getattr(self, name) is not None
            return (
                f"{subject} settled {time(name)}" if has_settled else f"{subject} had not settled"
            )

        text = f"Not converged in {self.curves.index[-1]:,} {self.unit}."
        if self.converged:
            text = f"Converged {time('converged_at')} {self.unit}."
        if self.unfinished:
            return [f"{text} Play stood still, but {self.unfinished}."]
        if self.decidable:
            parts = [when("The equilibria", "equilibria_settled_at")]
            if "policy_distance" in self.curves:
                parts.append(when("the policy", "policy_settled_at"))
            text += f" {', and '.join(parts)}."
        if "converged_at" in self.at_the_latest and "policy_distance" not in self.curves:
            text += " That is the first checkpoint, so it may be that nothing ever moved."
        if (covered := self.curves.iloc[-1].get("covered", 1.0)) < 1:
            share = percent_text(covered, 1)
            text += f" The {len(self.states):,} recorded states hold {share} of the last steps"
            text += "." if self.decidable else ", too little to say what settled."
        return [text]


@np.errstate(under="ignore")
def convergence(source: Run | History, *, tol: Number = 0) -> Convergence:
    """Measure whether learning settled, and when, from what training recorded.

    Args:
        source: A run that was trained with diagnostics on, or a `history`.
        tol: In payoff units. Near-ties within it do not count as changes of equilibrium.

    Returns:
        When the run converged, when its equilibria and its policy settled, and `curves`: a table
        with a row of measures for each checkpoint.

    Example:
        >>> result = gt.convergence(gt.simulate("prisoners-dilemma", "nash-q", episodes=5))
        >>> result.converged, result.curves["regret"].tolist()[-1]
        (True, 0.0)
    """
    if not isinstance(source, Run | History):
        raise InputError(
            f"Expected a Run, not {type(source).__name__}. One table has no history: feed your "
            "training loop to a SnapshotRecorder or a TransitionRecorder."
        )
    past = history(source) if isinstance(source, Run) else source
    curves, states = _measured(past, tol)
    weights = states["visits"].to_numpy()
    if past.sample_weights is not None:
        weights = past.sample_weights[np.argsort(past.state[past.frames_at(len(past) - 1)])]
    curves["unsettled"] = [mean(states["last_change"].to_numpy() > at, weights) for at in past.at]
    curves["policy_distance"] = _policy_distances(past, weights)
    decidable = past.sample_weights is not None or not curves["covered"].iloc[-1] < LEAST_COVERED

    def settled_at(curve: str) -> int | None:
        if len(past) < 2 or not decidable or curves[curve].isna().all():
            return None
        return policy_settled_at(past.at, curves[curve].to_numpy())

    equilibria, policy, unfinished = settled_at("unsettled"), settled_at("policy_distance"), ""
    finer: tuple[str, ...] = ()  # The times that do not come from the checkpoints.
    if isinstance(source, Run):
        converged_at = source.converged_at
        if "looks" in source.records or own_test_of(source):
            finer = ("converged_at",)
        if own_test_of(source) == "":
            # The run's own test was of the policy, so there is one answer and not two.
            policy, unfinished = converged_at, why_unfinished(source)
            finer += ("policy_settled_at",) if finer else ()
    elif equilibria is None or np.isnan(past.policy).all():
        converged_at = equilibria
    elif policy is not None and _moved(past, curves, weights) < HARDLY_MOVED:
        converged_at, unfinished = None, "the policy has hardly moved"
    else:
        converged_at = None if policy is None else max(equilibria, policy)
    times = zip(_TIMES, (converged_at, equilibria, policy), strict=True)
    at_the_latest = tuple(name for name, at in times if at == past.at[0] and name not in finer)
    curves = curves.dropna(axis="columns", how="all")
    return Convergence(
        curves=curves,
        states=states,
        converged_at=converged_at,
        equilibria_settled_at=equilibria,
        policy_settled_at=policy,
        unit=past.unit,
        tol=tol,
        decidable=decidable,
        unfinished=unfinished,
        at_the_latest=at_the_latest,
    )


def why_unfinished(run: Run) -> str:
    """Why a run whose policy stood still has not converged, or else ""."""
    if own_test_of(run) != "":
        return ""
    records = run.records
    at_rest = policy_settled_at(records["checkpoints"], records["policy_distance"])
    if run.converged_at is not None or at_rest is None:
        return ""
    if records.get("value_growth", np.zeros(1))[0] > SPREADING:
        return "the values were still spreading"
    return "the policy has hardly moved"


def _moved(past: History, curves: pd.DataFrame, weights: Floats) -> float:
    """How far the last policy is from the first, or from uniform play if that is further."""
    final = past.frames_at(len(past) - 1)
    games, order = past.games, np.argsort(past.state[final])
    legal = np.zeros(past.policy[final].shape)
    for player, count in enumerate(games.shape):
        legal[:, player, :count] = games.legal[player][final] if games.legal else 1
    uniform = legal / legal.sum(axis=2, keepdims=True)
    distance = policy_distance(past.policy[final][order], uniform[order], weights)
    return max(float(distance), curves["policy_distance"].iloc[0])


def _measured(past: History, tol: Number) -> tuple[pd.DataFrame, pd.DataFrame]:
    """One pass over the checkpoints, with two of them expanded at a time."""
    rows, sets, earlier = [], [], None
    for number in range(len(past)):
        now = CheckpointMeasures(past, number, checked_tolerance(tol))
        rows.append(now.row(earlier))
        sets += now.equilibrium_sets()
        earlier = now
    curves = pd.DataFrame(rows, pd.Index(past.at, name=past.unit)).assign(**past.curves)

    # A state's first record counts as a change, since what came before is unknown.
    frames = pd.DataFrame({"state": past.state, "at": past.at[past.checkpoint]})
    frames["set"] = pd.factorize(np.array(sets, object))[0]
    changes = frames[frames.groupby("state")["set"].diff() != 0].groupby("state")["at"]
    states = pd.DataFrame({"visits": now.visits}, pd.Index(now.states, name="state")).assign(
        first_recorded=changes.min(), changes=changes.size() - 1, last_change=changes.max()
    )
    return curves, states.loc[now.states].sort_index()


def _policy_distances(past: History, visits: Floats) -> Floats:
    """The total variation from the last policy, of the player who is furthest from it."""
    final = past.frames_at(len(past) - 1)
    order = np.argsort(past.state[final])
    states, policies = past.state[final][order], past.policy[final][order]
    if not visits.any() or np.isnan(policies).any():
        return np.full(len(past), np.nan)
    frames = np.flatnonzero(np.isin(past.state, states))
    places = np.searchsorted(states, past.state[frames])
    distances = np.ones((len(past), len(states)))  # A state that was not recorded is far off.
    gaps = np.abs(past.policy[frames] - policies[places]).sum(axis=2).max(axis=1) / 2
    distances[past.checkpoint[frames], places] = gaps
    return np.asarray(distances @ visits / visits.sum())
