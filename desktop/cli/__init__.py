"""The command line. Results go to stdout, progress and errors to stderr."""

import io
import sys
from typing import Annotated

import typer

from desktop.cli import ask, assistants, batch, chats, check, models, runs, tools, tune
from engine.errors import ChainringError

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
app.command()(ask.ask)
app.command()(batch.batch)
app.add_typer(assistants.app, name="assistants")
app.add_typer(chats.app, name="chats")
models.app.command()(check.check)
app.add_typer(models.app, name="models")
app.add_typer(runs.app, name="runs")
app.add_typer(tools.app, name="tools")
app.add_typer(tune.app, name="tune")


@app.callback(invoke_without_command=True)
def window(
    context: typer.Context,
    extra_tools: Annotated[
        list[str] | None,
        typer.Option("--tools", metavar="FILE|TOOLKIT", help="Add a .py file, a folder or a built-in toolkit."),
    ] = None,
) -> None:
    """A local model that calls your Python functions. With no command, opens the window."""
    if context.invoked_subcommand is None:
        from desktop.app import open_window

        raise typer.Exit(open_window(extra_tools or ()))
    if extra_tools:
        raise ChainringError(f"Put --tools after the command: chainring {context.invoked_subcommand} ... --tools FILE")


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="replace")  # a pipe on Windows would refuse most of Unicode
    try:
        app(prog_name="chainring")
    except ChainringError as error:
        typer.echo(f"Error: {error}", err=True)
        sys.exit(1)
