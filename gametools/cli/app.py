"""The `gametools` program. Each module of this package with a `command` function is a command."""

import atexit
import gc
import logging
import pkgutil
import sys
from importlib import import_module

import typer
from rich.logging import RichHandler

from gametools import cli
from gametools.cli.output import stderr
from gametools.errors import InputError

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)


@app.callback()
def _program() -> None:
    """See what game a team of learners is really playing."""


for _found in pkgutil.iter_modules(cli.__path__):
    if _command := getattr(import_module(f"{cli.__name__}.{_found.name}"), "command", None):
        app.command(_found.name)(_command)


def main() -> None:
    """Run the program. Bad input ends in one message and no traceback."""
    # Imports make many lasting objects. Searching them for garbage took a sixth of a small run.
    gc.set_threshold(500_000)
    atexit.register(gc.freeze)
    sys.set_int_max_str_digits(0)  # Exact answers can be long.
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    log = logging.getLogger("gametools")
    log.handlers = [RichHandler(console=stderr, show_time=False, show_level=False, show_path=False)]
    log.setLevel(logging.INFO)
    try:
        app()
    except (InputError, OSError) as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(1)
