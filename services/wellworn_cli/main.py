"""The `wellworn` command."""

import gc
import re
import sys
from collections.abc import Callable, Sequence
from itertools import pairwise

import typer

from wellworn.core.versions import NewerFormat
from wellworn.errors import InvalidInput, Unavailable
from wellworn_cli.commands import (
    backup,
    catalog,
    demo,
    evaluate,
    export,
    importing,
    model,
    serve,
    simulate,
    stays,
    up,
    user,
)

_MAY_BE_EMPTY = ("--name", "--category", "--label", "--id-prefix")

app = typer.Typer(
    help="Learn where to go from where people really went.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)


def _add(panel: str, *commands: Callable[..., None]) -> None:
    for command in commands:
        app.command(command.__name__.rstrip("_"), rich_help_panel=panel)(command)


_add("Run", demo.demo, up.up, serve.serve)
_add("Feed", importing.import_, catalog.catalog, simulate.simulate)
_add("Operate", model.status, model.rebuild, catalog.place, backup.backup, backup.restore)
_add("Study", stays.stays, evaluate.evaluate)
app.add_typer(export.app, name="export", rich_help_panel="Study")
app.add_typer(user.app, name="user", rich_help_panel="Operate")


def refuse_empty(arguments: Sequence[str]) -> None:
    """A shell's unset variable would else mean the current folder, every address, or no option at all."""
    for before, argument in pairwise(["wellworn", *arguments]):
        name, value = argument.split("=", 1) if re.match(r"--[\w-]+=", argument) else (before, argument)
        if not value and name not in _MAY_BE_EMPTY:
            raise InvalidInput(f"the argument after {name!r} is empty, so nothing was done")


def main() -> None:
    gc.set_threshold(20_000)  # by default it would walk the libraries' objects again and again as they load
    try:
        refuse_empty(sys.argv[1:])
        app()
    except (InvalidInput, Unavailable, NewerFormat, OSError) as error:
        sys.exit(f"wellworn: {error}")
    finally:
        gc.freeze()  # and several times more on the way out
