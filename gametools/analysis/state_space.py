"""A plane through a run's continuous states, with what is played and believed on it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from gametools.analysis.multiplicity import multiplicity
from gametools.analysis.states.leading import states_within
from gametools.arrays import Floats, Ints
from gametools.errors import InputError, NoAnswerError, look_up
from gametools.exact import Number
from gametools.games.bounds import checked_points, corners, point_text
from gametools.games.spec import Spec
from gametools.simulation.by_points import ByMemory
from gametools.simulation.run import Run
from gametools.tables.regions import Regions

KINDS = "CoopE", "One pure Nash", "Several pure Nash", "No pure Nash", "Partly untried"
_MEMORY_PATCHES = 48  # Along each side.
_MOST_PAYOFFS = 2**22


@dataclass(frozen=True, eq=False)
class StatePlane:
    """Patches: the played regions that the plane cuts, or for MBCL a fine grid."""

    spec: Spec
    axes: tuple[int, ...]  # Two coordinates, or the only one.
    elsewhere: str  # Where the other coordinates are held.
    are_regions: bool
    low: Floats  # (patches, axes)
    high: Floats
    policy: Floats  # (patches, players, max_actions)
    values: Floats  # (patches, players) in the learned game, under the policy
    kinds: Ints  # (patches,) places in `KINDS`


def state_plane(
    run: Run,
    coordinates: Sequence[str] | None = None,
    at: Mapping[str, float] | None = None,
    tol: Number = 0,
) -> StatePlane:
    """By default, along the two coordinates that are cut most, and through the middle of play."""
    if not (regions := run.regions):
        raise NoAnswerError(f"The states of {run.scenario_name} are not continuous.")
    places = {own.name: axis for axis, own in enumerate(regions.bounds)}
    axes = _most_cut(regions)
    if coordinates is not None:
        named = coordinates.split(",") if isinstance(coordinates, str) else coordinates
        chosen = [look_up("coordinate", name, places) for name in named]
        if not len(chosen) == len(set(chosen)) == len(axes):
            raise InputError(f"coordinates must name {len(axes)} of {', '.join(places):.80}.")
        axes = chosen
    low, high = regions.boxes(run.keys)
    centre = np.average((low + high) / 2, axis=0, weights=run.stage_games.state_visits)
    if not (by_memory := isinstance(run.by_points, ByMemory)):
        # The nearest point of a played region, so that the plane cuts one at least.
        inside = centre.clip(low + (high - low) / 100, high - (high - low) / 100)
        ranges = np.subtract(*corners(regions.bounds))
        centre = inside[np.abs((inside - centre) / ranges).sum(axis=1).argmin()]
    for name, value in (at or {}).items():
        centre[look_up("coordinate", name, places)] = value
    checked_points([centre], regions.bounds)
    others = [axis for axis in places.values() if axis not in axes]
    if by_memory:
        low, high = _patches(low[:, axes].min(axis=0), high[:, axes].max(axis=0))
    else:
        is_below = (centre < high) | (high == corners(regions.bounds)[1])
        cut = np.flatnonzero(((low <= centre) & is_below)[:, others].all(axis=1))
        cut = cut[np.argsort(-run.stage_games.state_visits[cut], kind="stable")]  # type: ignore[index]
        low, high = low[cut][:, axes], high[cut][:, axes]
    if not len(low):
        raise NoAnswerError("The plane cuts no region that was played.")
    kept = slice(states_within(run.stage_games, _MOST_PAYOFFS))
    points = np.tile(centre, (len(low[kept]), 1))
    points[:, axes] = (low[kept] + high[kept]) / 2
    games, policy = run.stage_games_at(points), run.policy_at(points)
    counts = multiplicity(games, tol).counts
    nash, coope = counts["pure_nash"].played, counts["coope"].played
    untried = (np.reshape(games.visits, (len(games), -1)) == 0).any(axis=1)  # type: ignore[arg-type]
    return StatePlane(
        spec=run.spec,
        axes=tuple(axes),
        elsewhere=point_text(centre[others].tolist(), [regions.bounds[axis] for axis in others]),
        are_regions=not by_memory,
        low=low[kept],
        high=high[kept],
        policy=policy,
        values=np.einsum(
            "kpj,kj->kp", games.q.reshape(*policy.shape[:2], -1), run.by_points.solutions(points)
        ),
        kinds=np.select([untried, coope > 0, nash == 1, nash > 1], [4, 0, 1, 2], 3),
    )


def _most_cut(regions: Regions) -> list[int]:
    axes = np.array([axis for _, axis, _, _ in regions.splits], np.int64)
    cuts = np.array(regions.grid or np.bincount(axes, minlength=len(regions.bounds)))
    return sorted(np.argsort(-cuts, kind="stable")[:2].tolist())


def _patches(low: Floats, high: Floats) -> tuple[Floats, Floats]:
    cells = np.indices([_MEMORY_PATCHES] * len(low)).reshape(len(low), -1).T
    size = (high - low) / _MEMORY_PATCHES
    return low + cells * size, low + (cells + 1) * size
