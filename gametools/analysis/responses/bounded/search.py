"""Sure bounds on a best response in a game too large to enumerate, by bounded RTDP.

Every situation has a least and a most that can be got from it: at first the scenario's
`value_range`. A wave of paths leaves the start, takes the actions of highest upper value, goes
where chance times the gap between the bounds is large, and stops at the first new situation. It is
then backed up from its far end. Each backup keeps both bounds true, so the search decides only how
tight they are.
"""

from collections.abc import Callable

import numpy as np

from gametools.analysis.responses.bounded.layers import (
    LEAST,
    MOST,
    Layer,
    add_up_actions,
    follow_gaps,
    look_up,
    place_successors,
)
from gametools.arrays import Floats, Ints
from gametools.errors import InputError
from gametools.jit import native, worth_compiling
from gametools.simulation.play.final_policy import FinalPolicy, policy_at
from gametools.simulation.rules.model import Rules
from gametools.simulation.rules.value_range import ValueRange
from gametools.tables.index import Index

_DEEPEST = 200
_KEPT_LAYERS = 32
_FIRST_PATHS = 8
_ROUNDING = 1e-13  # An action must be better by this share to replace the policy's own.
_LAYER_TRANSITIONS = 2**17
_LAYER_COST = 2**12  # What a layer costs apart from its transitions, in transitions.


class BoundedSearch:
    """Bounds on `player`'s return: under a best response if `deviates`, or else the policy.

    A player hears a *signal*: their own part of a correlated draw, or else nothing.

    Attributes:
        met: The row of each situation that was backed up.
        bounds: (2, rows): the least and the most.
        replies: (rows, own actions): to get the least, what to play in place of each action.
        work: The transitions looked at so far.
    """

    def __init__(
        self,
        rules: Rules,
        policy: FinalPolicy,
        value_range: ValueRange,
        starts: Ints,
        player: int,
        *,
        deviates: bool,
    ) -> None:
        self.rules, self.policy, self.value_range = rules, policy, value_range
        self.player, self.deviates, self.work = player, deviates, 0
        self.starts, counts = np.unique(starts, return_counts=True)
        self.start_chances = counts / len(starts)
        self.met = Index.empty().holding(starts[:0])
        self.bounds: Floats = np.zeros((2, 0))
        self.replies: Ints = np.zeros((0, rules.spec.shape[player]), np.int64)
        self._start_limits = self._limits(self.starts)
        self._lone_layers: dict[int, Layer] = {}  # Every wave passes along the policy's route.
        joints = np.arange(rules.spec.joint_count).reshape(rules.spec.shape)
        by_own_action = np.moveaxis(joints, player, 0) if deviates else joints[None]
        self._joints = by_own_action.reshape(len(by_own_action), -1).copy()
        self._paths, self._rng = _FIRST_PATHS, np.random.default_rng(player)

    def begin_from(self, evaluated: "BoundedSearch") -> None:
        """Start from the policy's own lower bounds, which a best response can only better."""
        situations = evaluated.situations
        rows = self._rows(situations)
        self.bounds[:, rows] = evaluated.at(situations)[LEAST], self._limits(situations)[MOST]

    @property
    def situations(self) -> Ints:
        """Those that were backed up, by row."""
        return self.met.used()

    def at(self, situations: Ints, limits: Floats | None = None) -> Floats:
        """The bounds of any situations, (2, ...). `limits` is their `value_range`, if known."""
        found = self._limits(situations) if limits is None else limits.copy()
        _kernel(look_up, len(situations))(self.met, self.bounds, np.array(situations), found)
        return found

    @property
    def from_start(self) -> Floats:
        """The least and the most that can be got from the start."""
        return np.asarray(self.at(self.starts, self._start_limits) @ self.start_chances)

    def wave(self) -> None:
        """Send one wave of paths from the start, and back it up. Waves grow up to a limit."""
        low, high = self.at(self.starts, self._start_limits)
        situations, shares = self.starts, self.start_chances * np.maximum(high - low, 0)
        layers: list[Layer] = []
        paths, passed = self._paths, set[int]()
        while paths and shares.sum() > 0 and len(layers) < _DEEPEST:
            counts = self._rng.multinomial(paths, shares / shares.sum())
            taken = np.flatnonzero(counts)
            self.work += _LAYER_COST
            situations, owners = np.unique(situations[taken], return_inverse=True)
            fresh = np.array([one not in passed for one in situations.tolist()])
            situations, counts = situations[fresh], np.bincount(owners, counts[taken])[fresh]
            if not len(situations):
                break
            passed.update(situations.tolist())
            going = (self.met.find_all(situations) >= 0) | (not self.deviates)
            layers.append(layer := self._layer(situations))
            flows, onto = self._gaps(layer, *self._back_up(layer))
            totals = flows.sum(axis=1)
            going &= totals > 0
            paths = int(counts[going].sum())
            shares = (flows[going] / totals[going, None] * counts[going, None]).ravel()
            situations = onto[going].ravel()
        for layer in layers[-2::-1]:
            self._back_up(layer)
        # Wide waves cost less for each path, but go on long after an action has been ruled out.
        widest = max(_FIRST_PATHS, _LAYER_TRANSITIONS // self.rules.transitions_per_state)
        self._paths, self.work = min(2 * self._paths, widest), self.work + _LAYER_COST

    def _limits(self, situations: Ints) -> Floats:
        """The scenario's `value_range`. Its shape is checked, since kernels index it."""
        ends = self.value_range(situations)
        if len(ends) != 2 or any(np.shape(end) != situations.shape for end in ends):
            raise InputError(
                "value_range must return two arrays, each with a number for every situation."
            )
        return np.array(ends, float, order="C")

    def _rows(self, situations: Ints) -> Ints:
        """The rows of these situations. A new one has no limits, and replies as the policy does."""
        if len(self.situations) + len(situations) >= len(self.replies):
            self.met = self.met.holding(self.situations, spare=len(situations))
            more = len(self.met.keys) - len(self.replies)
            self.bounds = np.hstack([self.bounds, np.tile([[-np.inf], [np.inf]], more)])
            unchanged = np.tile(np.arange(self.replies.shape[1]), (more, 1))
            self.replies = np.vstack([self.replies, unchanged])
        self.met.add_all(situations)
        return self.met.find_all(situations)

    def _layer(self, situations: Ints) -> Layer:
        lone = int(situations[0]) if len(situations) == 1 else None
        if lone in self._lone_layers:
            return self._lone_layers[lone]
        layer = self._expanded(situations)
        if lone is not None and len(self._lone_layers) < _KEPT_LAYERS:
            self._lone_layers[lone] = layer
        return layer

    def _expanded(self, situations: Ints) -> Layer:
        rules, shape, count = self.rules, self.rules.spec.shape, len(situations)
        tables = rules.tables(situations)
        self.work += tables.successors.size
        table = policy_at(self.policy, rules.world, tables.keys)
        correlated, joint = table.joint is not None, table.chances().reshape(count, -1)
        told = joint[:, self._joints]
        usual = np.tile(np.arange(told.shape[1]), (count, 1))
        if not correlated:
            usual, told = told.sum(axis=2).argmax(axis=1)[:, None], told.sum(axis=1, keepdims=True)
        possible = np.empty(joint.shape, bool)
        possible[:, self._joints] = told.any(axis=1, keepdims=True)
        # Without discounting a loop has no closed form, and is just a step.
        homes = np.array(situations if rules.spec.discount < 1 else [], np.int64)
        places = np.empty_like(tables.successors)
        distinct = Index.empty().holding(homes[:0], int(possible.sum()) * len(rules.chances))
        _kernel(place_successors, places.size)(tables, possible, homes, distinct, places)
        beyond = distinct.used().copy()
        legal = tables.masks(shape)[self.player] if self.deviates else np.ones((count, 1), bool)
        return Layer(
            situations=situations,
            joints=self._joints,
            told=np.array(told, order="C"),
            usual=np.array(usual, order="C"),
            legal=np.array(legal, order="C"),
            rewards=np.array(tables.rewards[:, self.player], order="C"),
            chances=np.array(rules.chances),
            places=places,
            beyond=beyond,
            limits=self._limits(beyond),
        )

    def _back_up(self, layer: Layer) -> tuple[Floats, Ints]:
        """Tighten the layer's bounds. Returns those of `beyond`, and the most hopeful actions."""
        ahead = self.at(layer.beyond, layer.limits)
        worth = np.empty((2, *layer.usual.shape, len(layer.joints)))
        stays = np.empty(worth.shape[1:])
        discount = float(self.rules.spec.discount)
        _kernel(add_up_actions, layer.places.size)(layer, ahead, discount, worth, stays)
        worth = np.where(layer.legal[:, None], worth, -np.inf)
        low, cautious = _with_loops(worth[LEAST], stays, layer.usual)
        high, hopeful = _with_loops(worth[MOST], stays, layer.usual)
        self._store(layer.situations, low, high, cautious)
        return ahead, hopeful

    def _gaps(self, layer: Layer, ahead: Floats, hopeful: Ints) -> tuple[Floats, Ints]:
        """Chance times gap for each step of the hopeful actions, and where it leads, row by row."""
        flows = np.zeros((*layer.told.shape, len(layer.chances)))
        onto = np.zeros(flows.shape, np.int64)
        _kernel(follow_gaps, flows.size)(layer, ahead, np.array(hopeful, order="C"), flows, onto)
        return flows.reshape(len(flows), -1), onto.reshape(len(flows), -1)

    def _store(self, situations: Ints, low: Floats, high: Floats, replies: Ints) -> None:
        rows = self._rows(situations)
        better = low > self.bounds[LEAST, rows]
        self.bounds[LEAST, rows[better]], self.replies[rows[better]] = low[better], replies[better]
        self.bounds[MOST, rows] = np.minimum(self.bounds[MOST, rows], high)


def _kernel(function: Callable[..., None], transitions: int) -> Callable[..., None]:
    return native(function, when=worth_compiling("bounded search", transitions))


def _with_loops(rows: Floats, stays: Floats, usual: Ints) -> tuple[Floats, Ints]:
    """Solve for the value of situations in which a step may lead back to the same one.

    Returns:
        The V that is the sum over signals of the best `rows + stays * V`, and those best actions.
    """
    if rows.shape[1] == 1:  # One action is then kept until it leads elsewhere.
        worth, each = (rows / (1 - stays))[:, 0], np.arange(len(rows))
        held = worth[each, usual[:, 0]]
        better = worth.max(axis=1) > held + _ROUNDING * np.abs(held)
        return worth.max(axis=1), np.where(better, worth.argmax(axis=1), usual[:, 0])[:, None]
    actions = usual[..., None]
    for _ in range(rows[0].size + 1):
        paid, staying = (np.take_along_axis(t, actions, 2).sum(axis=(1, 2)) for t in (rows, stays))
        values = paid / (1 - staying)
        worth = rows + stays * values[:, None, None]
        held = np.take_along_axis(worth, actions, 2)
        better = worth.max(axis=2, keepdims=True) > held + _ROUNDING * np.abs(held)
        if not better.any():
            break
        actions = np.where(better, worth.argmax(axis=2, keepdims=True), actions)
    return values, actions[..., 0]
