"""One episode of the final policy as plain data, for `static/replay.js` and `figures/paths.py`."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from gametools.analysis.mixed import DECIDED
from gametools.errors import InputError
from gametools.games.bounds import point_text
from gametools.games.spec import Spec
from gametools.report.widgets.pictures import pictures_of
from gametools.report.widgets.point_pictures import BoxPictures
from gametools.report.widgets.scenes import Scene, scene_of
from gametools.scenarios.continuous import BoxGame
from gametools.scenarios.simple import SimpleWorld
from gametools.simulation.play.replay import GreedyPath, Place, greedy_path
from gametools.simulation.run import Run
from gametools.text.labels import distinct_numbers
from gametools.text.phrases import and_list, sentence
from gametools.text.words import counted

MOST_STEPS = 200
_MOST_NAMED_PLAYERS = 4

Step = dict[str, Any]


def replay_data(run: Run) -> dict[str, Any]:
    """An episode in which a player who is not DECIDED on one action draws from their policy.

    Each of the `steps` has the state, the `events` that led to it, and the actions taken there.
    The last has no actions. With a `board`, a step also has the `pieces` on it. With `pictures`,
    it has the place of its `picture` among them.
    """
    path, spec = greedy_path(run, draw_below=DECIDED), run.spec
    places = [(step.key, step.situation) for step in path.moments]
    places = [*places, (path.last_key, path.last_situation)][: MOST_STEPS + 1]
    steps = [_step(run, path, key) for key, _ in places]
    for step, taken in zip(steps[:-1], path.moments, strict=False):
        step |= {"actions": taken.actions, "rewards": taken.rewards}
    if path.ended and len(steps) > len(path.moments):
        steps[-1]["state"] = None  # Nobody acts there, even if its key is that of a state.
    data: dict[str, Any] = {"players": spec.players, "actions": spec.actions, "steps": steps}
    data |= {"board": None, "pictures": [], "caption": ""}
    if scene := scene_of(run.scenario):
        data |= _on_board(scene, steps, path, [situation for _, situation in places])
    if run.regions:
        data |= _at_points(run, steps, [place for _, place in places])
    if hasattr(run.scenario, "picture"):
        states = [_as_scenario_knows_it(path, *place) for place in places]
        data |= _pictured(run.scenario, steps, states)
    return data | {"outcome": _outcome(spec, path, steps), "returns": _returns(spec, path)}


def _step(run: Run, path: GreedyPath, key: int) -> Step:
    state = run.state_of(key)
    name = path.world.describe(key) if state is None else run.stage_games.name(state)
    return {"state": state, "name": name, "events": []}


def _on_board(
    scene: Scene, steps: list[Step], path: GreedyPath, situations: Sequence[Any]
) -> dict[str, Any]:
    steps[0] |= scene.at(situations[0])
    for number, taken in enumerate(path.moments[: len(steps) - 1]):
        steps[number]["actions"] = scene.actions(taken)
        steps[number + 1] |= scene.after(taken, situations[number + 1])
    board = scene.board
    if "reach" in board:  # Only as wide as this episode needs.
        board = board | {"reach": int(np.abs(np.cumsum([s["pieces"] for s in steps], 1)).max())}
    players = {"players": scene.players} if scene.players else {}
    return {"board": board, "caption": scene.caption} | players


def _at_points(run: Run, steps: list[Step], places: Sequence[Place]) -> dict[str, Any]:
    for step, place in zip(steps, places, strict=True):
        step |= {"point": place.point, "where": point_text(place.point, run.spec.bounds)}
    if not isinstance(run.scenario, BoxGame):
        if steps[-1]["state"] is None:  # It may have ended, and then has no point.
            steps[-1] |= {"point": None, "where": ""}
        return {}
    pictures = BoxPictures(run.scenario)
    drawn = _pictured(pictures, steps, [place.point for place in places])
    return drawn | {"caption": pictures.caption}


def _as_scenario_knows_it(path: GreedyPath, key: int, situation: Any) -> object:
    """A `SimpleScenario`'s own state; or else the situation, or the key if there is none."""
    if isinstance(situation, Place):
        return situation.state
    world = getattr(path.world, "world", path.world)  # A plain world is inside its guard.
    if isinstance(world, SimpleWorld):
        return world.states.values[key]
    return key if situation is None else situation


def _pictured(scenario: object, steps: list[Step], states: Sequence[object]) -> dict[str, Any]:
    """A fault in a picture must not cost the user their report, so the caption tells of it."""
    try:
        pictures, places = pictures_of(scenario, states)
    except InputError as error:
        return {"caption": f"There are no pictures. {error}"}
    for step, place in zip(steps, places, strict=False):
        step["picture"] = place
    caption = f"The page has room for {counted(len(places), 'picture')}."
    return {"pictures": pictures, "caption": caption * (len(places) < len(steps))}


def _outcome(spec: Spec, path: GreedyPath, steps: list[Step]) -> str:
    """How the episode ended. Its last step gets that as an event, if it has none of its own."""
    length, last = len(path.moments), steps[-1]
    ending = "The episode is truncated"
    if path.ended:
        ending = sentence(spec.success or spec.failure or "the episode ends")
    elif spec.failure:
        ending = f"The episode ends without a {spec.failure}"
    if length > MOST_STEPS:
        return f"{ending} at step {length:,}. The first {MOST_STEPS} steps are shown."
    if path.ended and last["events"]:
        ending = last["events"][-1].removesuffix(".")
    else:
        last["events"].append(f"{ending}.")
    return f"{ending} at step {length:,}."


def _returns(spec: Spec, path: GreedyPath) -> str:
    """What the players earned in the episode, as a sentence."""
    totals = np.sum([step.rewards for step in path.moments], axis=0).round(12).tolist()
    texts = distinct_numbers(totals)
    if len(set(texts)) == 1:
        return f"The return is {texts[0]}{' for each player' * (len(texts) > 1)}."
    if len(texts) > _MOST_NAMED_PLAYERS:
        return f"The returns are {' to '.join(distinct_numbers([min(totals), max(totals)]))}."
    pairs = zip(texts, spec.players, strict=True)
    return f"The return is {and_list([f'{text} for {player}' for text, player in pairs])}."
