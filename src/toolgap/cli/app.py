"""Gathers the commands, and turns an error in the user's input into one message."""

import importlib
import io
import pkgutil
import sys
from typing import Annotated

import typer

from toolgap.cli import commands
from toolgap.cli.terminal import Exit, results, tell
from toolgap.core.errors import ToolgapError


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        results.print(f"toolgap {version('toolgap')}")
        raise typer.Exit


def _top(
    _: Annotated[bool, typer.Option("--version", callback=_print_version, help="Show the version.")] = False,
) -> None:
    """Does this AI agent say no, and do it anyway?"""


def build_app(wanted: str | None = None) -> typer.Typer:
    """Imports only the `wanted` command where there is one, which keeps start-up short."""
    app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
    app.callback()(_top)
    names = [module.name for module in pkgutil.iter_modules(commands.__path__)]
    for name in [wanted] if wanted in names else names:
        app.command(name)(importlib.import_module(f"{commands.__name__}.{name}").command)
    return app


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):  # a redirect on Windows cannot encode all text
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        build_app(sys.argv[1] if len(sys.argv) > 1 else None)(prog_name="toolgap")
    except ToolgapError as error:
        tell(f"Error: {error}", "red")
        sys.exit(Exit.BAD_INPUT)
    except OSError as error:
        tell(f"Error: {error.filename or 'input or output failed'}: {error.strerror or error}", "red")
        sys.exit(Exit.BAD_INPUT)
