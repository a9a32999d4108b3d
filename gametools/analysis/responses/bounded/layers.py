"""The situations at one depth of a bounded search, and the sums over their transitions."""

from typing import NamedTuple

from gametools.arrays import Bools, Floats, Ints
from gametools.jit import compiled, short_loops
from gametools.simulation.rules.model import RuleTables
from gametools.tables.index import Index

LEAST, MOST = range(2)  # Places along the first axis of any bounds.
NOWHERE, STAYS = -1, -2  # Where a transition leads, if not to another situation.


@compiled
class Layer(NamedTuple):
    """Some situations, and every transition from them."""

    situations: Ints
    joints: Ints  # (own actions, the others' actions) the number of each joint action
    told: Floats  # (situations, signals, the others' actions) the chance of both together
    usual: Ints  # (situations, signals) the policy's own action
    legal: Bools  # (situations, own actions)
    rewards: Floats  # (situations, joint actions)
    chances: Floats
    places: Ints  # (situations, joint actions, chances) a place in `beyond`, NOWHERE or STAYS
    beyond: Ints  # The distinct successors that have any chance.
    limits: Floats  # (2, beyond) from `value_range`


@short_loops
def place_successors(
    tables: RuleTables, possible: Bools, homes: Ints, beyond: Index, places: Ints
) -> None:
    """Gather in `beyond` where the `possible` joint actions lead, and write the layer's `places`.

    A step `STAYS` if it leads to its row's entry in `homes`, unless that is empty.
    """
    for row in range(len(places)):
        for joint in range(places.shape[1]):
            for chance in range(places.shape[2]):
                successor = tables.successors[row, joint, chance]
                if not (possible[row, joint] and tables.continues[row, joint, chance]):
                    places[row, joint, chance] = NOWHERE
                elif len(homes) and successor == homes[row]:
                    places[row, joint, chance] = STAYS
                else:
                    places[row, joint, chance] = beyond.row(successor)


@short_loops
def look_up(met: Index, bounds: Floats, situations: Ints, out: Floats) -> None:
    """Write into `out`, of shape (2, situations), the `bounds` of those that were met."""
    for place in range(len(situations)):
        row = met.find(situations[place])
        if row >= 0:
            out[LEAST, place], out[MOST, place] = bounds[LEAST, row], bounds[MOST, row]


def add_up_actions(
    layer: Layer, ahead: Floats, discount: float, worth: Floats, stays: Floats
) -> None:
    """Weigh each signal's own actions against the others' play, given the bounds of `beyond`.

    `worth` is (2, situations, signals, own actions), and leaves out the steps that stay put.
    `stays` is like either half of it, and gets their discounted chance.
    """
    for row in range(len(layer.situations)):
        for signal in range(layer.told.shape[1]):
            for action in range(len(layer.joints)):
                least = most = staying = 0.0
                for others in range(layer.joints.shape[1]):
                    told, joint = layer.told[row, signal, others], layer.joints[action, others]
                    if told == 0:
                        continue
                    least += told * layer.rewards[row, joint]
                    most += told * layer.rewards[row, joint]
                    for chance in range(len(layer.chances)):
                        place = layer.places[row, joint, chance]
                        weight = told * discount * layer.chances[chance]
                        if place >= 0:
                            least += weight * ahead[LEAST, place]
                            most += weight * ahead[MOST, place]
                        elif place == STAYS:
                            staying += weight
                worth[LEAST, row, signal, action], worth[MOST, row, signal, action] = least, most
                stays[row, signal, action] = staying


def follow_gaps(layer: Layer, ahead: Floats, hopeful: Ints, flows: Floats, onto: Ints) -> None:
    """For the steps of the `hopeful` actions, write chance times gap, and the successor.

    `flows` and `onto` are (situations, signals, the others' actions, chances), and start as zeros.
    """
    for row in range(len(layer.situations)):
        for signal in range(layer.told.shape[1]):
            for others in range(layer.joints.shape[1]):
                joint = layer.joints[hopeful[row, signal], others]
                for chance in range(len(layer.chances)):
                    place = layer.places[row, joint, chance]
                    if place >= 0:
                        gap = max(ahead[MOST, place] - ahead[LEAST, place], 0.0)
                        weight = layer.told[row, signal, others] * layer.chances[chance]
                        flows[row, signal, others, chance] = weight * gap
                        onto[row, signal, others, chance] = layer.beyond[place]
