"""The `thermafield` command."""

import sys
import warnings
from collections.abc import Sequence
from importlib import import_module

import typer

from thermafield.cli.output import progress_bar, tell
from thermafield.core import progress
from thermafield.core.errors import InputError, ThermafieldWarning

# Each is the function `command` in the module of that name under `commands`, with "_" for the space.
COMMANDS = (
    "demo",
    "report",
    "init",
    "read",
    "field",
    "coldspots",
    "place",
    "humidity",
    "forecast",
    "tune",
    "serve",
    "fleet",
    "evaluate field",
    "evaluate vertical",
    "evaluate forecast",
    "study a",
    "study b",
)
GROUPS = {
    "evaluate": "Compare methods on readings that they never saw.",
    "study": "Run a paper's whole procedure on a site.",
}


def build_app(commands: Sequence[str] = COMMANDS) -> typer.Typer:
    app = typer.Typer(no_args_is_help=True, add_completion=False, rich_markup_mode=None, pretty_exceptions_enable=False)
    app.callback()(_root)
    groups = {"": app}
    for name in commands:
        group, _, leaf = name.rpartition(" ")
        module = f"thermafield.cli.commands.{name.replace(' ', '_')}"
        if group not in groups:
            groups[group] = typer.Typer(no_args_is_help=True, rich_markup_mode=None, help=GROUPS[group])
            app.add_typer(groups[group], name=group)
        groups[group].command(leaf)(import_module(module).command)
    return app


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"thermafield {version('thermafield')}")
        raise typer.Exit


def _root(version: bool = typer.Option(False, "--version", callback=_print_version, help="Show the version.")) -> None:
    """Where a greenhouse is cold or hot, how sure that is, and what tonight will bring."""


def main(arguments: Sequence[str] | None = None) -> None:
    arguments = list(sys.argv[1:] if arguments is None else arguments)
    asked_for = [name for name in COMMANDS if name.split()[:1] == arguments[:1]]
    try:
        with progress.shown_by(progress_bar if sys.stderr.isatty() else None), warnings.catch_warnings():
            # Every such warning is also a note on its result, which the command prints.
            warnings.simplefilter("ignore", ThermafieldWarning)
            build_app(asked_for or COMMANDS)(arguments, prog_name="thermafield")
    except InputError as error:
        tell(f"Error: {error}")
        sys.exit(2)
