"""The pictures of a continuous state space."""

from gametools.analysis.seeds.subject import Subject
from gametools.report.figures.state_space import choice_map, kind_map, value_map
from gametools.report.layout import Chart, Section
from gametools.text.words import printable

TITLE = "State space"
_MOST_PLAYERS = 4


def section(subject: Subject) -> Section:
    if not subject.detail or not (plane := subject.detail.plane):
        return Section(TITLE, "", [])
    spec = plane.spec
    players = list(enumerate(spec.players[:_MOST_PLAYERS]))
    caption = "The likeliest action. The paler the colour, the more the player mixes."
    charts = [Chart(f"What {name} chooses", caption, choice_map(plane, k)) for k, name in players]
    if spec.shared_reward or (spec.zero_sum and len(players) == 2):
        players = players[:1]
    caption = "The payoff of the final policy in the learned game."
    charts += [Chart(f"What {name} expects", caption, value_map(plane, k)) for k, name in players]
    caption = "Those of the learned game, which is what the team believes."
    charts.append(Chart("Kinds of equilibrium", caption, kind_map(plane)))
    text = "each point has the game of its nearest memories."
    if plane.are_regions:
        text = "each box is a region with one learned game. Blank ones were never played."
    text = f"In the final policy{subject.whose}, {text}"
    if plane.elsewhere:
        text += f" The other coordinates are held at {printable(plane.elsewhere, 200)}."
    return Section(TITLE, text, charts)
