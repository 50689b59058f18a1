"""`chainring assistants`: list them, and move them between computers."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from desktop.cli.terminal import AsJson, print_json, print_row, tell
from engine.assistants import AssistantLibrary

app = typer.Typer(help="List, export and import assistants.", no_args_is_help=True)


@app.command("list")
def list_assistants(as_json: AsJson = False) -> None:
    """List the assistants."""
    library = AssistantLibrary()
    assistants = library.all()
    if as_json:
        print_json(list(map(asdict, assistants)))
    else:
        width = max(len(assistant.name) for assistant in assistants)
        for assistant in assistants:
            print_row(assistant.name.ljust(width), assistant.description.partition("\n")[0])
    for problem in library.problems():
        tell(problem)


@app.command()
def export(name: Annotated[str, typer.Argument(help="The assistant's name.")]) -> None:
    """Print an assistant as TOML."""
    typer.echo(AssistantLibrary().get(name).to_toml(), nl=False)


@app.command("import")
def import_file(file: Annotated[Path, typer.Argument(help="A TOML file, as export prints it.")]) -> None:
    """Add an assistant, and print its name. If the name is taken by a different one, it becomes a copy."""
    typer.echo(AssistantLibrary().import_file(file).name)
