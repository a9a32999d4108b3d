"""The vertices of a best-response polyhedron, by the double description method.

Against an opponent with positive whole payoffs M (replies, actions), a player's cone is

    {(v, x): x >= 0, and v >= M[j] . x for each reply j}.

Its extreme rays are the vertices of the polyhedron, and the vertical ray (1, 0). Each inequality
has a *label*: that of the action or the reply. With one reply the rays are known. Each further
reply cuts some off, and makes a new one on every edge from a ray that is cut to one that is kept.

A ray that lies on a cut is kept, as if the cut were moved out a little. So the cone stays simple,
ties or not: each ray has a *cobasis* of as many labels as there are actions, and two rays share an
edge just if their cobases differ in one label. Rays that coincide are merged at the end.

A cut needs only the signs of slacks. `float_slacks.py` proves nearly all of them in doubles. Whole
numbers, from `exact_rays.py`, decide the rest, and give the vertices of the equilibria.
"""

from gametools.arrays import Array
from gametools.jit import kernel
from gametools.jit.intrinsics import bit_length, unsigned
from gametools.solvers.nash.two_player.exact_rays import address_of, exact_sign
from gametools.solvers.nash.two_player.float_slacks import (
    UNDECIDED,
    add_crossing_slacks,
    add_pure_slacks,
    float_sign,
)
from gametools.solvers.nash.two_player.label_table import ABSENT
from gametools.solvers.nash.two_player.rays import (
    KEPT,
    LOST,
    NOT_YET,
    UNFINISHED,
    VERTICAL,
    ConeWorkspace,
    Rays,
    count_labels,
    is_simple,
    lowest_label,
)


@kernel(inline=False)
def enumerate_vertices(
    cones: ConeWorkspace, rays: Rays, actions: int, replies: int, vertices: Array
) -> int:
    """Fill `vertices` with one ray for each vertex, and return how many there are, or UNFINISHED.

    `actions` and `replies` are the masks of the player's labels and of the opponent's. Meanwhile,
    `vertices` lists the rays that are not cut off, but for the vertical one.
    """
    stop = bit_length(replies)
    count = _start(cones, rays, actions, lowest_label(replies), stop, vertices)
    replies &= replies - 1
    while replies and count != UNFINISHED:
        count = _cut(cones, rays, actions, lowest_label(replies), stop, vertices, count)
        replies &= replies - 1
    if count == UNFINISHED:
        return UNFINISHED
    tied = 0
    for ray in vertices[:count]:
        tied += not is_simple(rays, ray)
    if not cones.edges.clear(tied):
        return UNFINISHED
    distinct = 0
    for ray in vertices[:count]:
        if is_simple(rays, ray) or cones.edges.put(rays.tight[ray], ray):
            vertices[distinct] = ray
            distinct += 1
    return distinct


@kernel
def _start(
    cones: ConeWorkspace, rays: Rays, actions: int, reply: int, stop: int, live: Array
) -> int:
    """The cone of one reply: the vertical ray, and a ray for each pure strategy."""
    rays.used[0] = cones.slacks_used[0] = cones.payoff_bits[0] = 0
    _append(rays, actions, actions, VERTICAL, VERTICAL)
    count = 0
    for action in range(lowest_label(actions), bit_length(actions)):
        for other in range(reply, stop):
            bits = cones.numbers.bits(cones.payoffs[other, action])
            cones.payoff_bits[0] = max(cones.payoff_bits[0], bits)
        if actions & cones.masks[action]:
            cobasis = actions ^ cones.masks[action] | cones.masks[reply]
            live[count] = _append(rays, cobasis, cobasis, VERTICAL, VERTICAL)
            count += 1
    for ray in live[:count]:
        add_pure_slacks(cones, rays, int(ray), actions, stop)
    return count


@kernel
def _cut(
    cones: ConeWorkspace, rays: Rays, actions: int, reply: int, stop: int, live: Array, count: int
) -> int:
    """Add one reply's inequality, and return how many rays are then `live`, or UNFINISHED."""
    kept = lost = 0
    for place in range(count):
        ray = unsigned(int(live[unsigned(place)]))
        sign = float_sign(cones, rays, ray, actions, reply)
        if sign == UNDECIDED:
            address = address_of(cones, rays, ray, actions)
            if address == UNFINISHED:
                return UNFINISHED
            sign = exact_sign(cones, address, reply)
        if sign == 0:
            rays.tight[ray] |= cones.masks[reply]
        live[unsigned(kept)] = cones.lost[unsigned(lost)] = ray  # With no branch to mispredict.
        kept, lost = kept + (sign >= 0), lost + (sign < 0)
    if lost == 0:
        return count
    if not cones.edges.clear(lost * count_labels(actions)):
        return UNFINISHED
    for ray in cones.lost[:lost]:
        labels = cobasis = rays.cobasis[ray]
        cones.edges.fetch_subsets(cobasis, labels)
        while labels:
            cones.edges.put(cobasis ^ (labels & -labels), ray)
            labels &= labels - 1
    count = kept
    for place in range(-1, kept):
        ray = VERTICAL if place < 0 else unsigned(int(live[unsigned(place)]))
        if _is_full(cones, rays):
            return UNFINISHED
        cobasis = rays.cobasis[ray]
        labels = cones.edges.likely_subsets(cobasis)
        cones.edges.fetch_subsets(cobasis, labels)
        while labels:
            other_end = cones.edges.get(cobasis ^ (labels & -labels))
            if other_end != ABSENT:
                live[unsigned(count)] = _crossing(cones, rays, actions, ray, other_end, reply, stop)
                count += 1
            labels &= labels - 1
    return count


@kernel
def _is_full(cones: ConeWorkspace, rays: Rays) -> bool:
    """Whether time has run out, or there may be no room for a ray on each of one ray's edges."""
    labels = len(cones.masks)
    has_rays = rays.used[0] + labels <= len(rays.cobasis)
    has_slacks = cones.slacks_used[0] + labels * labels <= len(cones.slacks)
    return bool(cones.stop[0] != 0 or not (has_rays and has_slacks))


@kernel
def _crossing(
    cones: ConeWorkspace, rays: Rays, actions: int, kept: int, lost: int, reply: int, stop: int
) -> int:
    """Append the ray where the cut crosses an edge."""
    cut = cones.masks[reply]
    on_cut = rays.tight[kept] & cut
    tight = rays.tight[kept] if on_cut else rays.tight[kept] & rays.tight[lost] | cut
    ray = _append(rays, rays.cobasis[kept] & rays.cobasis[lost] | cut, tight, kept, lost)
    if on_cut:  # It is the same point as its parent.
        rays.first_slack[ray] = rays.first_slack[kept]
    elif kept == VERTICAL:
        add_pure_slacks(cones, rays, ray, actions, stop)
    elif reply + 1 < stop:
        add_crossing_slacks(cones, rays, ray, kept, lost, reply, stop)
    return ray


@kernel
def _append(rays: Rays, cobasis: int, tight: int, kept: int, lost: int) -> int:
    ray = unsigned(rays.used[0])
    rays.cobasis[ray], rays.tight[ray], rays.address[ray] = cobasis, tight, NOT_YET
    rays.parents[ray, KEPT], rays.parents[ray, LOST] = kept, lost
    rays.used[0] = ray + 1
    return ray
