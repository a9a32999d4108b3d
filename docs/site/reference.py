"""Writes the site's reference from the docstrings and the commands, and links the manual to it."""

import inspect
import re
import typing
from pathlib import Path

from typer.main import get_command

import gametools as gt
from gametools.cli.app import app as program
from gametools.simulation.listing import describe_built_ins

GENERATED = Path(__file__).parent.parent / "generated"
COMMANDS = get_command(program).commands
NAMES = [name for name in gt.__all__ if callable(getattr(gt, name))]
WITH_SETTINGS = "learners", "scenarios"
HIDDEN_COLON = "\N{RATIO}"
# A result shows the members of its bases, except for these.
INHERITED = ":inherited-members: object, tuple, dict, Sequence, Mapping, Game, StageGames"


def write(name, text):
    GENERATED.mkdir(exist_ok=True)
    (GENERATED / name).write_text(text, "utf-8")


def page_of(name):
    """`Policy` and `policy` would be one file on a disk that ignores case."""
    return f"{'class' if inspect.isclass(getattr(gt, name)) else 'function'}-{name}"


def api_pages():
    return [f"generated/{page_of(name)}" for name in sorted(NAMES, key=str.lower)]


def command_pages():
    return [f"generated/command-{name}" for name in COMMANDS]


def results_of(function):
    """The classes of gametools that it returns, and that have no page of their own."""
    returned = inspect.signature(function).return_annotation
    for kind in typing.get_args(returned) or [returned]:
        is_ours = inspect.isclass(kind) and kind.__module__.startswith("gametools.")
        if is_ours and kind.__name__ not in NAMES and ".scenarios." not in kind.__module__:
            yield kind


def class_text(path, *options):
    members = [":members:", ":exclude-members: printed", *options]
    return "\n   ".join([f".. autoclass:: {path}", *members]) + "\n\n"


def api_text(name):
    value = getattr(gt, name)
    text = f"gt.{name}\n{'=' * (len(name) + 3)}\n\n"
    if inspect.isclass(value):
        return text + class_text(f"gametools.{name}")
    text += f".. autofunction:: gametools.{name}\n\n"
    if results := list(results_of(value)):
        text += "The result\n----------\n\n"
    for kind in results:
        text += class_text(f"{kind.__module__}.{kind.__name__}()", ":no-index:", INHERITED)
    return text


def table(head, rows):
    lines = [head, ["---"] * len(head), *rows]
    return "".join(f"| {' | '.join(map(as_cell, line))} |\n" for line in lines)


def as_cell(text):
    return text.replace("|", r"\|")


def command_text(name, command):
    context = command.make_context(f"gametools {name}", [], resilient_parsing=True)
    records = filter(None, (one.get_help_record(context) for one in command.params))
    rows = [(f"`{option}`", meaning) for option, meaning in records]
    usage = " ".join([context.command_path, *command.collect_usage_pieces(context)])
    head = f"# gametools {name}\n\n{inspect.cleandoc(command.help)}\n\n```\n{usage}\n```\n\n"
    return head + table(["Argument or option", "Meaning"], rows)


def settings_text(group, entries):
    """What `gametools list NAME` says of each."""
    text = f"# Settings of the {group}\n"
    for entry in entries:
        rows = [
            (f"`{one.name}`", f"`{one.value}`", one.allowed, one.help) for one in entry.settings
        ]
        text += f"\n## `{entry.name}`\n\n{entry.description}\n\n"
        text += table(["Setting", "Default", "Allowed", "Meaning"], rows)
    return text


def write_pages(app):
    for old in GENERATED.glob("*-*"):
        old.unlink()
    for name in NAMES:
        write(f"{page_of(name)}.rst", api_text(name))
    for name, command in COMMANDS.items():
        write(f"command-{name}.md", command_text(name, command))
    built_in = describe_built_ins()
    for group in WITH_SETTINGS:
        write(f"settings-{group}.md", settings_text(group, built_in[group]))


def link_names(app, page, source):
    """Link `gt.nash` and `gametools run` to their pages. In the API's list, `nash` is enough."""
    prefix = r"(?:gt\.)?" if page == "api" else r"gt\."
    fenced_linked_or_heading = r"^```(?s:.*?)^```|\[[^\]\n]*\]\(|^#.*"
    quoted = rf"`(?:{prefix}(?P<name>\w+)|gametools (?P<command>\w+))?[^`]*`"

    def linked(match):
        if match["name"] in NAMES:
            return f"[{match[0]}](generated/{page_of(match['name'])}.rst)"
        if match["command"] in COMMANDS:
            return f"[{match[0]}](generated/command-{match['command']}.md)"
        return match[0]

    if not page.startswith("generated/"):
        source[0] = re.sub(f"{fenced_linked_or_heading}|{quoted}", linked, source[0], flags=re.M)


def link_pages(app, what, name, value, options, lines):
    """A docstring names a page of the manual as docs/NAME.md."""
    lines[:] = [re.sub(r"docs/([\w-]+)\.md", r":doc:`/\1`", line) for line in lines]


def hide_colons(app, what, name, value, options, lines):
    """Napoleon would take the words before a colon for the type of a property or a result."""
    for number, line in enumerate(lines):
        opens_property = number == 0 and what in ("property", "attribute")
        if opens_property or lines[number - 1] == "Returns:":
            lines[number] = line.replace(":", HIDDEN_COLON)


def show_colons(app, what, name, value, options, lines):
    lines[:] = [line.replace(HIDDEN_COLON, ":") for line in lines]


def setup(app):
    app.connect("autodoc-process-docstring", hide_colons, priority=400)
    app.connect("autodoc-process-docstring", show_colons, priority=600)
    app.connect("builder-inited", write_pages)
    app.connect("source-read", link_names)
    app.connect("autodoc-process-docstring", link_pages)
