"""The sections that have no findings: the replay, the state explorer, and the settings."""

import shlex
from typing import Any

from gametools.analysis.mixed import DECIDED
from gametools.analysis.seeds.subject import Subject
from gametools.analysis.seeds.summary import Summary
from gametools.games.game import Game
from gametools.report.layout import Note, Section, Table, Widget
from gametools.text.words import printable


def replay(subject: Subject) -> Section:
    if subject.runs and subject.runs[0].play.scenario is None:
        advice = "To replay it, and to mix seeds, give it again with --scenario."
        return Section("Replay", "", [Note(f"A saved run does not hold its scenario. {advice}")])
    if not subject.detail or not (data := subject.detail.replay):
        return Section("Replay", "", [])
    introduction = (
        f"One episode of the final policy{subject.whose}. A player who takes one action at least "
        f"{DECIDED:.0%} of the time takes it here, and any other draws from their policy. "
        f"{data['caption']}"
    )
    # The explorer holds the replay's states before all others.
    states = dict.fromkeys(step["state"] for step in data["steps"] if step["state"] is not None)
    held = [*states][: subject.detail.explorer["held"]]
    return Section("Replay", introduction, [Widget("replay.html", data | {"held": held})])


def explorer(subject: Subject) -> Section:
    if not subject.detail:
        return Section("States", "", [])
    return explorer_section(subject.detail.explorer, subject.detailed, is_game=subject.is_game)


def explorer_section(
    data: dict[str, Any], digest: Summary | None = None, *, is_game: bool = False
) -> Section:
    """The section for `explorer_data`. The `digest` tells it where the states are saved."""
    title, inspect = "Payoffs" if is_game else "States", _inspect_command(digest)
    if not data["held"]:
        command = shlex.join([*inspect["command"], "--state", "0"])
        advice = f" {inspect['first']} To see state 0: {command}" * (not is_game)
        return Section(title, "", [Note(data["coverage"] + advice)])
    widget = Widget("explorer.html", data | {"isGame": is_game, "inspect": inspect})
    return Section(title, "" if is_game else data["coverage"], [widget])


def _inspect_command(digest: Summary | None) -> dict[str, Any]:
    """The words of the `command` that opens the states, and what must be done `first`."""
    if digest and digest.path:
        seed = [] if digest.seed is None else ["--seed", str(digest.seed)]
        first, words = "", [str(digest.path), *seed]
    elif digest and digest.run:
        first, words = 'Save the run with run.save("my-run").', ["my-run"]
    else:
        first, words = 'Save the table with gt.write_stage_games(table, "q.npz").', ["q.npz"]
    return {"command": ["gametools", "inspect", *words], "first": first, "isSaved": not first}


def setup(subject: Subject) -> Section:
    if not subject.runs:
        return Section("Settings", "", [])
    run = subject.runs[0]
    names = {"scenario": run.scenario_name, "learner": run.learner_name}
    settings = {part: dict(own) for part, own in run.settings.items()}
    if "discount" in settings["scenario"]:  # None there stands for the scenario's own choice.
        settings["scenario"]["discount"] = run.spec.discount
    rows = [
        {
            "Part": part.capitalize(),
            "Name": names[part],
            "Settings": ", ".join(f"{key} = {_shown(value)}" for key, value in own.items()),
        }
        for part, own in settings.items()
    ]
    return Section("Settings", "", [Table("What was run", "", rows, labels=3)])


def _shown(value: object) -> str:
    if isinstance(value, Game):
        return value.title or "a game"
    simple = isinstance(value, str | int | float | tuple | None)
    return printable(value, 80) if simple else f"a {type(value).__name__}"
